#include "store/document.h"

#include <string.h>

#include "engine/pack.h"
#include "store/utf8.h"

static const char *const state_names[DS_STATE_COUNT] = {"read",        "partial",  "pending", "locked",
                                                        "unsupported", "excluded", "failed"};

typedef enum {
    HEX,
    TEXT,
    BYTES,
} Alphabet;

static const struct {
    const char *key;
    glong offset;
    Alphabet alphabet;
} string_fields[] = {
    {"id", G_STRUCT_OFFSET(DsDocument, id), HEX},
    {"parent", G_STRUCT_OFFSET(DsDocument, parent_id), HEX},
    {"root", G_STRUCT_OFFSET(DsDocument, root_id), HEX},
    {"digest", G_STRUCT_OFFSET(DsDocument, digest), HEX},
    {"path", G_STRUCT_OFFSET(DsDocument, path), BYTES},
    {"name", G_STRUCT_OFFSET(DsDocument, name), TEXT},
    {"location", G_STRUCT_OFFSET(DsDocument, location), TEXT},
    {"locator", G_STRUCT_OFFSET(DsDocument, locator), TEXT},
    {"type", G_STRUCT_OFFSET(DsDocument, content_type), TEXT},
    {"encoding", G_STRUCT_OFFSET(DsDocument, encoding), TEXT},
    {"language", G_STRUCT_OFFSET(DsDocument, language), TEXT},
    {"reason", G_STRUCT_OFFSET(DsDocument, reason), TEXT},
    {"content", G_STRUCT_OFFSET(DsDocument, content), TEXT},
};

#define STRING_FIELD(document, i) G_STRUCT_MEMBER(char *, document, string_fields[i].offset)

const char *ds_state_name(DsState state)
{
    return state_names[state];
}

DsDocument *ds_document_new(void)
{
    DsDocument *document = g_new0(DsDocument, 1);
    document->metadata = ds_metadata_new();
    document->length = -1;
    document->children = -1;
    return document;
}

DsDocument *ds_document_copy(const DsDocument *document)
{
    DsDocument *copy = g_memdup2(document, sizeof *document);
    for (gsize i = 0; i < G_N_ELEMENTS(string_fields); i++)
        STRING_FIELD(copy, i) = g_strdup(STRING_FIELD(document, i));
    copy->pages = document->pages ? g_array_copy(document->pages) : NULL;
    copy->tags = g_strdupv(document->tags);
    copy->ner_tags = g_strdupv(document->ner_tags);
    copy->metadata = ds_metadata_new();
    for (guint i = 0; i < document->metadata->len; i++) {
        const DsMetadataEntry *entry = &g_array_index(document->metadata, DsMetadataEntry, i);
        ds_metadata_add(copy->metadata, entry->name, entry->value);
    }
    return copy;
}

void ds_document_free(DsDocument *document)
{
    if (!document)
        return;
    for (gsize i = 0; i < G_N_ELEMENTS(string_fields); i++)
        g_free(STRING_FIELD(document, i));
    g_clear_pointer(&document->pages, g_array_unref);
    g_array_unref(document->metadata);
    g_strfreev(document->tags);
    g_strfreev(document->ner_tags);
    g_free(document);
}

void ds_document_pack(const DsDocument *document, GByteArray *out)
{
    DsRecord record;
    ds_record_begin(&record, out);
    for (gsize i = 0; i < G_N_ELEMENTS(string_fields); i++)
        ds_record_string(&record, string_fields[i].key, STRING_FIELD(document, i));
    ds_record_int(&record, "level", document->level);
    ds_record_int(&record, "length", document->length);
    ds_record_int(&record, "extracted", document->extracted);
    ds_record_int(&record, "ocr", document->ocr);
    ds_record_int(&record, "ownId", document->own_id);
    ds_record_int(&record, "state", document->state);
    ds_record_int(&record, "children", document->children);
    ds_record_int(&record, "version", (gint64)document->version);
    ds_record_strings(&record, "tags", (const char *const *)document->tags);
    ds_record_strings(&record, "nerTags", (const char *const *)document->ner_tags);
    if (document->pages) {
        ds_record_key(&record, "pages");
        msgpack_pack_array(&record.packer, document->pages->len);
        for (guint i = 0; i < document->pages->len; i++)
            msgpack_pack_uint32(&record.packer, g_array_index(document->pages, guint32, i));
    }
    ds_metadata_pack(document->metadata, &record);
    ds_record_end(&record);
}

static gboolean fits(const char *value, Alphabet alphabet)
{
    if (!value || alphabet == BYTES)
        return TRUE;
    if (alphabet == TEXT)
        return ds_utf8_is_valid(value);
    gsize digits = strspn(value, "0123456789abcdef");
    return !value[digits] && digits >= 32 && digits <= 128;
}

static gboolean unpack_pages(DsDocument *document, msgpack_object_array starts)
{
    if (!starts.size)
        return TRUE;
    document->pages = g_array_sized_new(FALSE, FALSE, sizeof(guint32), starts.size);
    guint64 limit = document->content ? strlen(document->content) : G_MAXUINT32;
    guint32 previous = 0;
    for (guint32 i = 0; i < starts.size; i++) {
        const msgpack_object *start = &starts.ptr[i];
        if (start->type != MSGPACK_OBJECT_POSITIVE_INTEGER || start->via.u64 < previous || start->via.u64 > limit)
            return FALSE;
        previous = (guint32)start->via.u64;
        if (document->content && (document->content[previous] & 0xc0) == 0x80)
            return FALSE;
        g_array_append_val(document->pages, previous);
    }
    return TRUE;
}

DsDocument *ds_document_unpack(const void *data, gsize size)
{
    g_auto(DsUnpacked) unpacked = {0};
    const msgpack_object *record = ds_unpack(&unpacked, data, size);
    g_autoptr(DsDocument) document = ds_document_new();
    for (gsize i = 0; i < G_N_ELEMENTS(string_fields); i++) {
        STRING_FIELD(document, i) = ds_field_string(record, string_fields[i].key);
        if (!fits(STRING_FIELD(document, i), string_fields[i].alphabet))
            return NULL;
    }
    gint64 state = ds_field_int(record, "state");
    if (!document->id || state < 0 || state >= DS_STATE_COUNT ||
        !unpack_pages(document, ds_field_array(record, "pages")))
        return NULL;
    document->state = (DsState)state;
    document->level = (guint)ds_field_int(record, "level");
    document->length = ds_field_int(record, "length");
    document->extracted = ds_field_int(record, "extracted");
    document->ocr = ds_field_int(record, "ocr") != 0;
    document->own_id = ds_field_int(record, "ownId") != 0;
    document->children = ds_field_int(record, "children");
    document->version = (guint64)ds_field_int(record, "version");
    document->tags = ds_field_strings(record, "tags");
    document->ner_tags = ds_field_strings(record, "nerTags");
    ds_metadata_unpack(document->metadata, record);
    return g_steal_pointer(&document);
}

gpointer ds_id_as_key(const char *id)
{
    char start[17];
    g_strlcpy(start, id, sizeof start);
    return GSIZE_TO_POINTER(g_ascii_strtoull(start, NULL, 16));
}

void ds_entity_free(DsEntity *entity)
{
    if (!entity)
        return;
    g_free(entity->id);
    g_free(entity->mention);
    g_free(entity->category);
    g_free(entity->extractor);
    g_clear_pointer(&entity->offsets, g_array_unref);
    g_free(entity->header);
    g_free(entity);
}
