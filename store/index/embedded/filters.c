/* The leaves on keywords, numbers and metadata. */
#include <string.h>

#include "store/fields.h"
#include "store/index/embedded/ids.h"
#include "store/index/embedded/leaves.h"
#include "store/index/embedded/rows.h"
#include "store/index/phrase.h"

enum {
    SELECTIVE_DIGITS = 3 /* of an id; fewer match so many that it is quicker to look at every document */
};

static const char *const columns[DS_FIELD_COUNT] = {
    [DS_FIELD_ANY] = "1",
    [DS_FIELD_CONTENT] = "nullif(text_length, 0)",
    [DS_FIELD_TITLE] = "title",
    [DS_FIELD_PATH_WORDS] = "path",
    [DS_FIELD_ID] = "id",
    [DS_FIELD_DIGEST] = "iif(digest = '', id, digest)",
    [DS_FIELD_PATH] = "path",
    [DS_FIELD_DIRNAME] = "dirname(path)",
    [DS_FIELD_STATE] = "state",
    [DS_FIELD_CONTENT_TYPE] = "type",
    [DS_FIELD_CATEGORY] = "category",
    [DS_FIELD_LANGUAGE] = "language",
    [DS_FIELD_TAGS] = "NULL", /* only Datashare sets tags */
    [DS_FIELD_NER_TAGS] = "ner_tags",
    [DS_FIELD_LEVEL] = "level",
    [DS_FIELD_LENGTH] = "length",
    [DS_FIELD_TEXT_LENGTH] = "text_length",
    [DS_FIELD_CREATED] = "created",
    [DS_FIELD_MODIFIED] = "modified",
    [DS_FIELD_EXTRACTED] = "extracted",
};

const char *ds_field_column(DsField field)
{
    return columns[field];
}

static gboolean is_start_of_id(const DsQuery *leaf)
{
    gsize digits = leaf->field == DS_FIELD_ID && leaf->kind == DS_QUERY_WILDCARD ? strcspn(leaf->text, "*?\\") : 0;
    return digits >= SELECTIVE_DIGITS && g_str_equal(leaf->text + digits, "*");
}

gboolean ds_leaf_is_indexed(const DsQuery *leaf)
{
    if (ds_leaf_is_words(leaf) || leaf->field == DS_FIELD_MENTION || is_start_of_id(leaf))
        return TRUE;
    if (leaf->kind != DS_QUERY_TERM)
        return FALSE;
    if (leaf->field == DS_FIELD_STATE)
        return !g_str_equal(leaf->text, ds_state_name(DS_STATE_READ));
    g_autoptr(GString) word = g_string_new(NULL);
    return leaf->field == DS_FIELD_ID || ds_keyword_word(word, leaf->field, leaf->text);
}

/* The statement's first two parameters are the range. */
static DsMatches *select_keys(DsKeyRange *range, const char *sql, const char *value, const char *other)
{
    DsMatches *matches = ds_matches_new();
    sqlite3_stmt *rows =
        ds_sql(range->connection, sql, strstr(sql, "?4") ? "iiss" : "iis", range->low, range->high - 1, value, other);
    while (ds_sql_next(range->connection, rows))
        ds_matches_add(matches, sqlite3_column_int64(rows, 0), 0);
    return matches;
}

/* SQLite's GLOB has no backslash, but takes a character in brackets as it is. */
static char *sql_glob(const char *pattern)
{
    GString *glob = g_string_new(NULL);
    for (const char *c = pattern; *c; c++) {
        gboolean is_escaped = c[0] == '\\' && c[1];
        c += is_escaped;
        g_string_append_printf(glob, *c == '[' || (is_escaped && strchr("*?", *c)) ? "[%c]" : "%c", *c);
    }
    return g_string_free(glob, FALSE);
}

static DsMatches *find_mention(DsKeyRange *range, const DsQuery *leaf)
{
    g_autofree char *norm = ds_norm(leaf->text ? leaf->text : "*");
    g_autofree char *glob = leaf->kind == DS_QUERY_TERM ? NULL : sql_glob(norm);
    g_autofree char *sql =
        g_strdup_printf("WITH RECURSIVE blocks(number) AS (VALUES(?1 >> " DS_BLOCK_BITS ") UNION ALL"
                        " SELECT number + 1 FROM blocks WHERE number < ?2 >> " DS_BLOCK_BITS ")"
                        " SELECT DISTINCT document FROM blocks CROSS JOIN entities INDEXED BY entities_by_norm"
                        " WHERE document >> " DS_BLOCK_BITS " = number AND norm %s ?3 AND document BETWEEN ?1 AND ?2"
                        " AND (?4 IS NULL OR category = ?4) ORDER BY 1",
                        glob ? "GLOB" : "=");
    return select_keys(range, sql, glob ? glob : norm, leaf->key);
}

/* The document with this id, if it is also its own root or digest. */
static DsMatches *find_own(DsKeyRange *range, const DsQuery *leaf)
{
    gboolean is_here = ds_shard_of(range->shards, leaf->text) == range->connection->shard;
    gint64 key = is_here ? ds_key_of_id(range->connection, leaf->text) : 0;
    const char *sql = leaf->field == DS_FIELD_ROOT     ? "SELECT level = 0 FROM documents WHERE key = ?"
                      : leaf->field == DS_FIELD_DIGEST ? "SELECT digest = '' FROM documents WHERE key = ?"
                                                       : "SELECT ?";
    DsMatches *matches = ds_matches_new();
    if (key && key >= range->low && key < range->high &&
        ds_sql_run(range->connection, ds_sql(range->connection, sql, "i", key)))
        ds_matches_add(matches, key, 0);
    return matches;
}

static DsMatches *find_by_start_of_id(DsKeyRange *range, const DsQuery *leaf)
{
    g_autofree char *start = g_strndup(leaf->text, strlen(leaf->text) - 1);
    return ds_ids_starting(range->connection, start, range->low, range->high);
}

DsMatches *ds_indexed_find(DsKeyRange *range, const DsQuery *leaf)
{
    if (is_start_of_id(leaf))
        return find_by_start_of_id(range, leaf);
    if (leaf->field == DS_FIELD_MENTION)
        return find_mention(range, leaf);
    if (leaf->field == DS_FIELD_STATE)
        return select_keys(range,
                           "SELECT key FROM documents INDEXED BY documents_not_read"
                           " WHERE key BETWEEN ? AND ? AND state = ? AND state != 'read' ORDER BY key",
                           leaf->text, NULL);
    DsUnion found = {.keep = DS_KEEP_ALL};
    g_autoptr(GString) word = g_string_new(NULL);
    if (ds_keyword_word(word, leaf->field, leaf->text)) {
        g_string_replace(word, "\"", "\"\"", 0);
        g_string_append_c(g_string_prepend_c(word, '"'), '"');
        ds_union_add(&found,
                     select_keys(range, "SELECT rowid FROM words(?3) WHERE rowid BETWEEN ?1 AND ?2", word->str, NULL));
    }
    if (leaf->field == DS_FIELD_ID || leaf->field == DS_FIELD_ROOT || leaf->field == DS_FIELD_DIGEST)
        ds_union_add(&found, find_own(range, leaf));
    return ds_union_finish(&found);
}

gboolean ds_keyword_passes(const DsQuery *leaf, const char *value)
{
    if (!value || leaf->kind == DS_QUERY_EXISTS)
        return value != NULL;
    return leaf->kind == DS_QUERY_WILDCARD ? ds_glob_matches(leaf->text, value) : g_str_equal(leaf->text, value);
}

static gboolean column_passes(const DsQuery *leaf, sqlite3_stmt *row)
{
    if (sqlite3_column_type(row, 1) == SQLITE_NULL)
        return FALSE;
    if (leaf->kind == DS_QUERY_RANGE) {
        gint64 number = sqlite3_column_int64(row, 1);
        return number >= leaf->low && number <= leaf->high;
    }
    if (leaf->field != DS_FIELD_NER_TAGS)
        return ds_keyword_passes(leaf, ds_sql_text(row, 1));
    g_auto(GStrv) tags = g_strsplit(ds_sql_text(row, 1), " ", -1);
    for (char **tag = tags; *tag; tag++)
        if (ds_keyword_passes(leaf, *tag))
            return TRUE;
    return FALSE;
}

static gboolean metadata_passes(const DsQuery *leaf, const GPtrArray *phrases, const DsMetadata *metadata)
{
    for (guint i = 0; i < metadata->len; i++) {
        const DsMetadataEntry *entry = &g_array_index(metadata, DsMetadataEntry, i);
        g_autofree char *key = ds_metadata_key(entry->name);
        if (g_strcmp0(key, leaf->key) == 0 &&
            (!phrases || ds_phrases_occur(phrases, leaf->kind == DS_QUERY_PHRASE ? leaf->distance : 0, entry->value)))
            return TRUE;
    }
    return FALSE;
}

static gboolean record_passes(const DsQuery *leaf, const GPtrArray *phrases, const DsDocument *document)
{
    const DsMetadata *metadata = document->metadata;
    switch (leaf->field) {
    case DS_FIELD_METADATA:
        return metadata_passes(leaf, phrases, metadata);
    case DS_FIELD_NAME:
        return document->name != NULL;
    case DS_FIELD_FROM:
        return ds_metadata_get(metadata, DS_META_FROM) != NULL;
    case DS_FIELD_TO:
        return ds_metadata_get(metadata, DS_META_TO) || ds_metadata_get(metadata, DS_META_CC) ||
               ds_metadata_get(metadata, DS_META_BCC);
    case DS_FIELD_AUTHOR:
        return ds_metadata_get(metadata, DS_META_CREATOR) != NULL;
    case DS_FIELD_ROOT:
        return ds_keyword_passes(leaf, document->root_id);
    case DS_FIELD_PARENT:
        return ds_keyword_passes(leaf, document->parent_id);
    default:
        return ds_keyword_passes(leaf, ds_java_charset(document->encoding));
    }
}

DsMatches *ds_filter_find(DsKeyRange *range, const DsQuery *leaf, const DsMatches *candidates)
{
    const char *column = leaf ? columns[leaf->field] : "1";
    DsRowReader reader = column ? ds_row_reader(range->connection, "documents", column)
                                : ds_row_reader(range->connection, "bodies", "record");
    g_autoptr(GPtrArray) phrases = leaf && leaf->field == DS_FIELD_METADATA && leaf->text ? ds_phrases_of(leaf) : NULL;
    DsMatches *matches = ds_matches_new();
    for (guint i = 0; !candidates || i < candidates->len; i++) {
        gint64 wanted = candidates ? ds_match_at(candidates, i)->key : MAX(range->low, reader.key + 1);
        if (!ds_row_reader_seek(&reader, wanted) || reader.key >= range->high)
            break;
        if (candidates && reader.key != wanted)
            continue;
        g_autoptr(DsDocument) document = column ? NULL : ds_record_read(range->connection, reader.row, 1);
        if (column ? !leaf || column_passes(leaf, reader.row) : document && record_passes(leaf, phrases, document))
            ds_matches_add(matches, reader.key, 0);
    }
    return matches;
}
