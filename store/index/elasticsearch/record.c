#include "store/index/elasticsearch/record.h"

#include "store/custom_properties.h"
#include "store/fields.h"

static char *copy_string(json_object *object, const char *keys)
{
    const char *text = ds_json_get_string(object, keys);
    return text ? g_utf8_make_valid(text, -1) : NULL;
}

static const char *text_at(json_object *array, gsize index)
{
    const char *text = json_object_get_string(json_object_array_get_idx(array, index));
    return text ? text : "";
}

static GStrv copy_strings(json_object *array)
{
    gsize count = ds_json_length(array);
    GStrv strings = count ? g_new0(char *, count + 1) : NULL;
    for (gsize i = 0; i < count; i++)
        strings[i] = g_utf8_make_valid(text_at(array, i), -1);
    return strings;
}

static GArray *copy_numbers(json_object *array)
{
    GArray *numbers = g_array_new(FALSE, FALSE, sizeof(gint32));
    for (gsize i = 0; i < ds_json_length(array); i++) {
        gint32 number = json_object_get_int(json_object_array_get_idx(array, i));
        g_array_append_val(numbers, number);
    }
    return numbers;
}

static gpointer list_names_by_key(gpointer unused)
{
    static const char *const names[] = {
        DS_META_TITLE,    DS_META_SUBJECT,     DS_META_CREATOR,       DS_META_DESCRIPTION,
        DS_META_KEYWORDS, DS_META_LAST_AUTHOR, DS_META_CREATED,       DS_META_MODIFIED,
        DS_META_PAGES,    DS_META_FOLDER,      DS_META_RESOURCE_NAME, DS_META_CONTENT_TYPE,
        DS_META_FROM,     DS_META_FROM_EMAIL,  DS_META_FROM_NAME,     DS_META_TO,
        DS_META_CC,       DS_META_BCC,         DS_META_CUSTOM,
    };
    GHashTable *by_key = g_hash_table_new(g_str_hash, g_str_equal);
    for (gsize i = 0; i < G_N_ELEMENTS(names); i++)
        g_hash_table_insert(by_key, ds_metadata_key(names[i]), (char *)names[i]);
    return by_key;
}

/* Datashare keeps only the flattened keys. Any name that is not restored here flattens to the same key again. */
static const char *name_of_key(const char *key)
{
    static GOnce once = G_ONCE_INIT;
    const char *name = g_hash_table_lookup(g_once(&once, list_names_by_key, NULL), key);
    return name ? name : key + strlen(DS_METADATA_KEY_PREFIX);
}

static void read_flat_metadata(DsDocument *document, json_object *metadata)
{
    if (!json_object_is_type(metadata, json_type_object))
        return;
    json_object_iter member;
    json_object_object_foreachC(metadata, member)
    {
        if (!g_str_has_prefix(member.key, DS_METADATA_KEY_PREFIX) || g_str_has_suffix(member.key, "_iso8601"))
            continue;
        const char *name = name_of_key(member.key);
        if (!json_object_is_type(member.val, json_type_array))
            ds_metadata_add(document->metadata, name, json_object_get_string(member.val));
        for (gsize i = 0; i < ds_json_length(member.val); i++)
            ds_metadata_add(document->metadata, name, text_at(member.val, i));
    }
}

static void read_datashares(DsDocument *document, json_object *source)
{
    read_flat_metadata(document, ds_json_get(source, "metadata"));
    document->name = g_strdup(ds_metadata_get(document->metadata, DS_META_RESOURCE_NAME));
    document->encoding = copy_string(source, "contentEncoding");
    document->children = ds_json_get_int(source, "nbChildrenEmitted");
    if (g_strcmp0(ds_json_get_string(source, "recoveryStatus"), "PARTIAL") == 0 &&
        !ds_json_get(source, "pstExpected")) {
        document->state = DS_STATE_PENDING;
        document->reason = g_strdup("Datashare did not finish it; index it again");
    }
}

/* Offsets are of no use once another program has changed the text. */
static gboolean pages_fit(const GArray *pages, const char *content)
{
    gsize size = content ? strlen(content) : G_MAXINT32;
    for (guint32 i = 0, previous = 0; i < pages->len; previous = g_array_index(pages, guint32, i++)) {
        guint32 start = g_array_index(pages, guint32, i);
        if (start < previous || start > size || (content && (content[start] & 0xc0) == 0x80))
            return FALSE;
    }
    return pages->len > 0;
}

static void read_own(DsDocument *document, json_object *ds)
{
    document->name = copy_string(ds, "name");
    document->location = copy_string(ds, "location");
    document->locator = copy_string(ds, "locator");
    document->digest = copy_string(ds, "digest");
    document->encoding = copy_string(ds, "encoding");
    document->reason = copy_string(ds, "reason");
    document->version = ds_json_get_int(ds, "version");
    document->children = ds_json_get_int(ds, "children");
    for (DsState state = 0; state < DS_STATE_COUNT; state++)
        if (g_strcmp0(ds_json_get_string(ds, "state"), ds_state_name(state)) == 0)
            document->state = state;
    g_autoptr(GArray) pages = copy_numbers(ds_json_get(ds, "pages"));
    if (pages_fit(pages, document->content))
        document->pages = g_steal_pointer(&pages);
    json_object *metadata = ds_json_get(ds, "metadata");
    for (gsize i = 0; i + 1 < ds_json_length(metadata); i += 2)
        ds_metadata_add(document->metadata, text_at(metadata, i), text_at(metadata, i + 1));
}

DsDocument *ds_elastic_document(json_object *hit, gboolean with_content)
{
    json_object *source = ds_json_get(hit, "_source");
    if (g_strcmp0(ds_json_get_string(source, "type"), "Document") != 0)
        return NULL;
    const char *path = ds_json_get_string(source, "path"), *content = ds_json_get_string(source, "content");
    DsDocument *document = ds_document_new();
    document->id = copy_string(hit, "_id");
    document->parent_id = copy_string(source, "parentDocument");
    document->root_id = copy_string(hit, ds_json_get_string(source, "rootDocument") ? "_source.rootDocument" : "_id");
    document->path = ds_path_unescape(path ? path : "");
    document->level = (guint)ds_json_get_int(source, "extractionLevel");
    document->length = ds_json_get_int(source, "contentLength");
    document->content_type = copy_string(source, "contentType");
    document->language = copy_string(source, "language");
    document->content = with_content ? g_utf8_make_valid(content ? content : "", -1) : NULL;
    document->ocr = ds_json_get_string(source, "ocrParser") != NULL;
    document->tags = copy_strings(ds_json_get(source, "tags"));
    document->ner_tags = copy_strings(ds_json_get(source, "nerTags"));
    ds_parse_instant(ds_json_get_string(source, "extractionDate"), &document->extracted);
    if (ds_json_get(source, "ds.version"))
        read_own(document, ds_json_get(source, "ds"));
    else
        read_datashares(document, source);
    return document;
}

DsEntity *ds_elastic_entity(json_object *hit)
{
    DsEntity *entity = g_new0(DsEntity, 1);
    entity->id = copy_string(hit, "_id");
    entity->mention = copy_string(hit, "_source.mention");
    entity->category = copy_string(hit, "_source.category");
    entity->extractor = copy_string(hit, "_source.extractor");
    entity->offsets = copy_numbers(ds_json_get(hit, "_source.offsets"));
    entity->header = copy_string(hit, "_source.metadata.emailHeaderField");
    return entity;
}

char *ds_elastic_duplicate_path(json_object *hit)
{
    const char *stored = ds_json_get_string(hit, "_source.path");
    char *path =
        stored && g_str_has_prefix(stored, "file://") ? g_uri_unescape_string(stored + strlen("file://"), NULL) : NULL;
    return path ? path : g_strdup(stored ? stored : "");
}
