#include "store/document_json.h"

#include <string.h>

#include "store/category.h"
#include "store/fields.h"
#include "store/json.h"
#include "store/language.h"
#include "store/mailbox.h"

#define CREATED_KEY DS_METADATA_KEY_PREFIX "dcterms_created"
#define OCR_PARSER "org.apache.tika.parser.ocr.TesseractOCRParser"

typedef struct {
    char *key;
    const char *value;
} Field;

static void clear_field(gpointer field)
{
    g_free(((Field *)field)->key);
}

static gint compare_fields(gconstpointer a, gconstpointer b)
{
    return strcmp(((const Field *)a)->key, ((const Field *)b)->key);
}

static void add_field(GArray *fields, const char *name, const char *value)
{
    Field field = {.key = value ? ds_metadata_key(name) : NULL, .value = value};
    if (field.key)
        g_array_append_val(fields, field);
}

static const char *no_content_reason(const DsDocument *document)
{
    if (document->state == DS_STATE_LOCKED)
        return "encrypted";
    if (document->state == DS_STATE_UNSUPPORTED)
        return "unsupported-media-type";
    return document->length == 0 ? "empty-file" : NULL;
}

/* Sorted by key; the values of one key stay in their order. */
static GArray *metadata_fields(const DsDocument *document)
{
    const DsMetadata *metadata = document->metadata;
    GArray *fields = g_array_sized_new(FALSE, FALSE, sizeof(Field), metadata->len + 3);
    g_array_set_clear_func(fields, clear_field);
    for (guint i = 0; i < metadata->len; i++) {
        const DsMetadataEntry *entry = &g_array_index(metadata, DsMetadataEntry, i);
        add_field(fields, entry->name, entry->value);
    }
    const DsMetadataEntry implied[] = {
        {DS_META_RESOURCE_NAME, document->name},
        {DS_META_CONTENT_TYPE, document->content_type},
        {"X-EXTRACT:no-content-reason", (char *)no_content_reason(document)},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(implied); i++)
        if (!ds_metadata_get(metadata, implied[i].name))
            add_field(fields, implied[i].name, implied[i].value);
    g_array_sort(fields, compare_fields);
    return fields;
}

static gboolean is_instant(const char *value)
{
    gint64 milliseconds;
    return strspn(value, "0123456789") == 4 && value[4] == '-' && ds_parse_instant(value, &milliseconds);
}

static void append_instant(GString *out, gint64 milliseconds, gboolean with_fraction)
{
    gint64 fraction = (milliseconds % 1000 + 1000) % 1000;
    time_t seconds = (milliseconds - fraction) / 1000;
    struct tm utc = {0};
    gmtime_r(&seconds, &utc);
    char text[64];
    int size = g_snprintf(text, sizeof text, "\"%04d-%02d-%02dT%02d:%02d:%02d.%03d", utc.tm_year + 1900, utc.tm_mon + 1,
                          utc.tm_mday, utc.tm_hour, utc.tm_min, utc.tm_sec, (int)fraction);
    g_string_append_len(out, text, with_fraction ? size : size - 4);
    g_string_append(out, "Z\"");
}

static void append_date_twin(GString *out, const Field *field)
{
    static const char *const date_keys[] = {CREATED_KEY, DS_METADATA_KEY_PREFIX "dcterms_modified",
                                            DS_METADATA_KEY_PREFIX "meta_print_date", NULL};
    gint64 milliseconds;
    if (!g_strv_contains(date_keys, field->key) || !ds_parse_instant(field->value, &milliseconds))
        return;
    g_autofree char *key = g_strconcat(field->key, "_iso8601", NULL);
    ds_json_key(out, key);
    append_instant(out, milliseconds, FALSE);
}

/* The values of one key: several dates form an array, and anything else is joined by commas. */
static void append_values(GString *out, const Field *fields, guint count)
{
    /* Datashare cannot read a document whose creation date is an array. */
    if (count == 1 || g_str_equal(fields->key, CREATED_KEY)) {
        ds_json_member(out, fields->key, fields->value);
        return;
    }
    g_autofree const char **values = g_new0(const char *, count + 1);
    gboolean all_dates = TRUE;
    for (guint i = 0; i < count; i++) {
        values[i] = fields[i].value;
        all_dates = all_dates && is_instant(values[i]);
    }
    if (all_dates) {
        ds_json_member_strings(out, fields->key, values);
        return;
    }
    g_autofree char *joined = g_strjoinv(",", (char **)values);
    ds_json_member(out, fields->key, joined);
}

static void append_metadata(GString *out, const DsDocument *document, DsKeyFilter admit, gpointer data)
{
    g_autoptr(GArray) sorted = metadata_fields(document);
    const Field *fields = (const Field *)sorted->data;
    g_autoptr(GString) others = g_string_new(NULL);
    g_string_append(out, ",\"metadata\":{");
    for (guint first = 0, end = 0; first < sorted->len; first = end) {
        while (end < sorted->len && g_str_equal(fields[end].key, fields[first].key))
            end++;
        if (!admit || admit(fields[first].key, data)) {
            append_values(out, &fields[first], end - first);
            append_date_twin(out, &fields[first]);
            continue;
        }
        for (guint i = first; i < end; i++)
            g_string_append_printf(others, "%s: %s\n", fields[i].key, fields[i].value);
    }
    if (others->len)
        ds_json_member(out, "other", others->str);
    if (document->ocr)
        ds_json_member(out, "ocr_parser", OCR_PARSER);
    g_string_append_c(out, '}');
}

static void append_recovery(GString *out, const DsDocument *root)
{
    DsMailboxAccount account;
    if (root->children > 0)
        ds_json_member_int(out, "nbChildrenEmitted", root->children);
    if (ds_mailbox_get_account(root, &account)) {
        if (account.expected >= 0)
            ds_json_member_int(out, "pstExpected", account.expected);
        ds_json_member_int(out, "pstEmitted", account.emitted);
        ds_json_member_int(out, "pstUnrecovered", account.unrecovered);
        ds_json_member(out, "recoveryStatus", ds_mailbox_status(&account));
    } else if (root->children > 0 || (root->children < 0 && root->state == DS_STATE_PENDING)) {
        ds_json_member(out, "recoveryStatus", root->state == DS_STATE_READ ? "COMPLETE" : "PARTIAL");
    }
}

static void append_place(GString *out, const DsDocument *document)
{
    g_autofree char *folder = document->path ? g_path_get_dirname(document->path) : NULL;
    ds_json_member_path(out, "path", document->path);
    ds_json_member_path(out, "dirname", folder);
    ds_json_member(out, "parentDocument", document->parent_id);
    ds_json_member(out, "rootDocument", document->root_id ? document->root_id : document->id);
    ds_json_member_int(out, "extractionLevel", document->level);
    if (document->level == 0)
        append_recovery(out, document);
}

static void append_description(GString *out, const DsDocument *document)
{
    g_autofree char *title = ds_document_title(document);
    g_autofree char *title_norm = ds_norm(title);
    const char *type = document->content_type ? document->content_type : "unknown";
    ds_json_member(out, "title", title);
    ds_json_member(out, "titleNorm", title_norm);
    ds_json_member(out, "contentType", type);
    ds_json_member(out, "contentTypeOrDefault", type);
    ds_json_member(out, "contentTypeCategory", ds_category(type));
    ds_json_member(out, "contentEncoding", ds_java_charset(document->encoding));
    ds_json_member_int(out, "contentLength", document->length);
    ds_json_member(out, "language", ds_language_name(document->language));
    gint64 created;
    if (ds_document_created(document, &created))
        ds_json_member_int(out, "creationDate", created);
    else
        ds_json_member(out, "creationDate", NULL);
}

static void append_processing(GString *out, const DsDocument *document)
{
    ds_json_key(out, "extractionDate");
    append_instant(out, document->extracted, TRUE);
    g_string_append(out, ",\"extractorVersion\":\"Docsieve " DS_VERSION "\",\"projectId\":\"prj\"");
    ds_json_member(out, "ocrParser", document->ocr ? OCR_PARSER : NULL);
    ds_json_member(out, "status", document->ner_tags && *document->ner_tags ? "DONE" : "INDEXED");
    ds_json_member_strings(out, "tags", (const char *const *)document->tags);
    ds_json_member_strings(out, "nerTags", (const char *const *)document->ner_tags);
    ds_json_member_strings(out, "content_translated", NULL);
}

static void append_if_given(GString *out, const char *key, const char *text)
{
    if (text)
        ds_json_member(out, key, text);
}

/* Leaves both the document and its `ds` object open. */
static void append_document(GString *out, const DsDocument *document, DsKeyFilter admit, gpointer data)
{
    g_string_append_c(out, '{');
    ds_json_member(out, "id", document->id);
    g_string_append(out, ",\"type\":\"Document\",\"join\":{\"name\":\"Document\"}");
    append_place(out, document);
    append_description(out, document);
    append_processing(out, document);
    append_metadata(out, document, admit, data);
    if (document->content) {
        gsize size = strlen(document->content);
        ds_json_member_int(out, "contentTextLength", (gint64)ds_utf16_length(document->content, size));
        ds_json_key(out, "content");
        ds_json_valid_string(out, document->content, size);
    }
    g_string_append(out, ",\"ds\":{");
    ds_json_member(out, "name", document->name);
    ds_json_member(out, "state", ds_state_name(document->state));
    append_if_given(out, "reason", document->reason);
    append_if_given(out, "location", document->location);
    append_if_given(out, "digest", document->digest);
}

void ds_document_json(GString *out, const DsDocument *document)
{
    append_document(out, document, NULL, NULL);
    g_string_append(out, "}}");
}

void ds_document_stored_json(GString *out, const DsDocument *document, DsKeyFilter admit, gpointer data)
{
    append_document(out, document, admit, data);
    append_if_given(out, "locator", document->locator);
    append_if_given(out, "encoding", document->encoding);
    ds_json_member_int(out, "version", (gint64)document->version);
    ds_json_member_int(out, "children", document->children);
    g_string_append(out, ",\"pages\":[");
    for (guint i = 0; document->pages && i < document->pages->len; i++)
        g_string_append_printf(out, i ? ",%u" : "%u", g_array_index(document->pages, guint32, i));
    g_string_append(out, "],\"metadata\":[");
    for (guint i = 0; i < document->metadata->len; i++) {
        const DsMetadataEntry *entry = &g_array_index(document->metadata, DsMetadataEntry, i);
        ds_json_comma(out);
        ds_json_string(out, entry->name);
        ds_json_comma(out);
        ds_json_string(out, entry->value);
    }
    g_string_append(out, "]}}");
}

static void append_join(GString *out, const char *id, const char *type, const char *parent)
{
    g_string_append_c(out, '{');
    ds_json_member(out, "id", id);
    ds_json_member(out, "type", type);
    g_string_append(out, ",\"join\":{");
    ds_json_member(out, "name", type);
    ds_json_member(out, "parent", parent);
    g_string_append_c(out, '}');
}

void ds_duplicate_json(GString *out, const DsDuplicate *duplicate)
{
    g_autofree char *escaped = g_uri_escape_string(duplicate->path, G_URI_RESERVED_CHARS_ALLOWED_IN_PATH, FALSE);
    g_autofree char *uri = g_strconcat("file://", escaped, NULL);
    append_join(out, duplicate->id, "Duplicate", duplicate->document_id);
    ds_json_member(out, "documentId", duplicate->document_id);
    ds_json_member(out, "path", uri);
    g_string_append_c(out, '}');
}

void ds_entity_json(GString *out, const DsDocument *document, const DsEntity *entity)
{
    g_autofree char *norm = ds_norm(entity->mention);
    append_join(out, entity->id, "NamedEntity", document->id);
    ds_json_member(out, "mention", entity->mention);
    ds_json_member(out, "mentionNorm", norm);
    ds_json_member_int(out, "mentionNormTextLength", (gint64)strlen(norm));
    ds_json_member(out, "category", entity->category);
    ds_json_member(out, "extractor", entity->extractor);
    ds_json_member(out, "extractorLanguage", ds_language_name(document->language));
    g_string_append(out, ",\"offsets\":[");
    for (guint i = 0; entity->offsets && i < entity->offsets->len; i++)
        g_string_append_printf(out, i ? ",%d" : "%d", g_array_index(entity->offsets, gint32, i));
    g_string_append(out, "],\"isHidden\":false,\"partsOfSpeech\":null,\"metadata\":");
    if (entity->header) {
        g_string_append_c(out, '{');
        ds_json_member(out, "emailHeaderField", entity->header);
    }
    g_string_append(out, entity->header ? "}}" : "null}");
}
