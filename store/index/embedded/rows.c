#include "store/index/embedded/rows.h"

#include <string.h>
#include <zstd.h>

#include "store/category.h"
#include "store/custom_properties.h"
#include "store/index/words.h"

enum {
    MAX_KEYWORD = 1024,
    /* Below this, building zstd's Huffman tables costs more than all the rest, and saves little. */
    WORTH_HUFFMAN = 2048,
    STEPS_WORTH_A_SEEK = 4,
};

static const struct {
    const char *name;
    DsColumn column;
} searched_metadata[] = {
    {DS_META_TITLE, DS_COLUMN_TITLE},       {DS_META_SUBJECT, DS_COLUMN_TITLE},
    {DS_META_FROM, DS_COLUMN_SENDER},       {DS_META_FROM_EMAIL, DS_COLUMN_SENDER},
    {DS_META_FROM_NAME, DS_COLUMN_SENDER},  {DS_META_TO, DS_COLUMN_RECIPIENTS},
    {DS_META_CC, DS_COLUMN_RECIPIENTS},     {DS_META_BCC, DS_COLUMN_RECIPIENTS},
    {DS_META_CREATOR, DS_COLUMN_AUTHOR},    {DS_META_LAST_AUTHOR, DS_COLUMN_AUTHOR},
    {DS_META_DESCRIPTION, DS_COLUMN_OTHER}, {DS_META_KEYWORDS, DS_COLUMN_OTHER},
    {DS_META_FOLDER, DS_COLUMN_PATH},       {DS_META_CUSTOM, DS_COLUMN_OTHER},
};

static const char keyword_letters[DS_FIELD_COUNT] = {
    [DS_FIELD_ROOT] = 'r',    [DS_FIELD_PARENT] = 'p',       [DS_FIELD_DIGEST] = 'd',   [DS_FIELD_PATH] = '/',
    [DS_FIELD_DIRNAME] = 'f', [DS_FIELD_CONTENT_TYPE] = 't', [DS_FIELD_CATEGORY] = 'c', [DS_FIELD_LANGUAGE] = 'l',
};

gboolean ds_keyword_word(GString *out, DsField field, const char *value)
{
    if (!keyword_letters[field] || !value || strlen(value) > MAX_KEYWORD)
        return FALSE;
    g_string_append_c(out, DS_KEYWORD_MARK);
    g_string_append_c(out, keyword_letters[field]);
    g_string_append(out, value);
    return TRUE;
}

static void append_keyword(GString *out, DsField field, const char *value)
{
    if (ds_keyword_word(out, field, value))
        g_string_append_c(out, '\0');
}

static void append_keywords(GString *out, const DsDocument *document)
{
    /* A root is its own root and digest, and is found as such by its id. */
    if (document->level)
        append_keyword(out, DS_FIELD_ROOT, document->root_id);
    if (g_strcmp0(document->digest, document->id) != 0)
        append_keyword(out, DS_FIELD_DIGEST, document->digest);
    g_autofree char *folder = document->path ? g_path_get_dirname(document->path) : NULL;
    append_keyword(out, DS_FIELD_PARENT, document->parent_id);
    append_keyword(out, DS_FIELD_PATH, document->path);
    append_keyword(out, DS_FIELD_DIRNAME, folder);
    append_keyword(out, DS_FIELD_CONTENT_TYPE, document->content_type);
    append_keyword(out, DS_FIELD_CATEGORY, ds_category(document->content_type));
    append_keyword(out, DS_FIELD_LANGUAGE, document->language);
}

static const char *base_name(const char *path)
{
    const char *slash = path ? strrchr(path, '/') : NULL;
    return slash ? slash + 1 : path;
}

static void append_metadata(GString *out, const DsMetadata *metadata, DsColumn column)
{
    for (gsize i = 0; i < G_N_ELEMENTS(searched_metadata); i++) {
        for (guint j = 0; searched_metadata[i].column == column && j < metadata->len; j++) {
            const DsMetadataEntry *entry = &g_array_index(metadata, DsMetadataEntry, j);
            if (g_str_equal(entry->name, searched_metadata[i].name))
                ds_words_append(out, entry->value, '\0');
        }
    }
}

DsTextRow ds_text_row(const DsDocument *document)
{
    DsTextRow row = {.words = g_string_sized_new((document->content ? strlen(document->content) : 0) + 512)};
    for (DsColumn column = 0; column < DS_COLUMN_COUNT; column++) {
        if (column == DS_COLUMN_CONTENT) {
            row.content_words = ds_words_append(row.words, document->content, '\0');
        } else if (column == DS_COLUMN_NAME) {
            ds_words_append(row.words, document->name || document->level ? document->name : base_name(document->path),
                            '\0');
        } else if (column == DS_COLUMN_PATH) {
            ds_words_append(row.words, document->path, '\0');
            ds_words_append(row.words, document->location, '\0');
        } else if (column == DS_COLUMN_KEYWORDS) {
            append_keywords(row.words, document);
        }
        append_metadata(row.words, document->metadata, column);
        row.ends[column] = row.words->len;
    }
    return row;
}

DsTextRow ds_duplicate_text_row(const char *path)
{
    DsTextRow row = {.words = g_string_new(NULL)};
    for (DsColumn column = 0; column < DS_COLUMN_COUNT; column++) {
        if (column == DS_COLUMN_NAME || column == DS_COLUMN_PATH)
            ds_words_append(row.words, column == DS_COLUMN_NAME ? base_name(path) : path, '\0');
        row.ends[column] = row.words->len;
    }
    return row;
}

static void free_compressor(gpointer context)
{
    ZSTD_freeCCtx(context);
}

static void free_decompressor(gpointer context)
{
    ZSTD_freeDCtx(context);
}

GBytes *ds_compress(const void *data, gsize size)
{
    static GPrivate of_thread = G_PRIVATE_INIT(free_compressor);
    if (!size)
        return NULL;
    if (!g_private_get(&of_thread))
        g_private_set(&of_thread, ZSTD_createCCtx());
    gsize room = ZSTD_compressBound(size);
    char *frame = g_malloc(room);
    gsize used = ZSTD_compressCCtx(g_private_get(&of_thread), frame, room, data, size, size < WORTH_HUFFMAN ? -1 : 1);
    if (ZSTD_isError(used))
        g_error("zstd: %s", ZSTD_getErrorName(used)); /* only out of memory, on which GLib aborts too */
    return g_bytes_new_take(g_realloc(frame, used), used);
}

char *ds_decompress(const void *data, gsize size, gsize *result_size)
{
    static GPrivate of_thread = G_PRIVATE_INIT(free_decompressor);
    if (!g_private_get(&of_thread))
        g_private_set(&of_thread, ZSTD_createDCtx());
    *result_size = size ? ZSTD_getFrameContentSize(data, size) : 0;
    g_autofree char *bytes = *result_size <= G_MAXINT32 ? g_malloc(*result_size + 1) : NULL;
    if (!bytes || ZSTD_decompressDCtx(g_private_get(&of_thread), bytes, *result_size, data, size) != *result_size)
        return NULL;
    bytes[*result_size] = '\0';
    return g_steal_pointer(&bytes);
}

GBytes *ds_record_of(const DsDocument *document)
{
    DsDocument bare = *document;
    bare.content = NULL;
    bare.tags = bare.ner_tags = NULL;
    g_autoptr(GByteArray) record = g_byte_array_sized_new(1024);
    ds_document_pack(&bare, record);
    return ds_compress(record->data, record->len);
}

static char *decompress_column(sqlite3_stmt *row, int column, gsize *size)
{
    const void *frame = sqlite3_column_blob(row, column);
    return ds_decompress(frame, sqlite3_column_bytes(row, column), size);
}

DsDocument *ds_record_read(DsConnection *connection, sqlite3_stmt *row, int column)
{
    gsize size;
    g_autofree char *record = decompress_column(row, column, &size);
    DsDocument *document = record ? ds_document_unpack(record, size) : NULL;
    if (!document)
        ds_connection_damaged(connection);
    return document;
}

static char *read_content(DsConnection *connection, sqlite3_stmt *row, int column)
{
    gsize size;
    g_autofree char *content = decompress_column(row, column, &size);
    if (content && g_utf8_validate_len(content, size, NULL))
        return g_steal_pointer(&content);
    ds_connection_damaged(connection);
    return NULL;
}

char *ds_content_load(DsConnection *connection, gint64 key)
{
    sqlite3_stmt *row = ds_sql(connection, "SELECT content FROM bodies WHERE key = ?", "i", key);
    char *content = ds_sql_next(connection, row) ? read_content(connection, row, 0) : NULL;
    sqlite3_reset(row);
    return content;
}

DsDocument *ds_document_load(DsConnection *connection, gint64 key, gboolean with_content)
{
    sqlite3_stmt *row = ds_sql(connection,
                               "SELECT record, iif(?2, content, NULL), state, reason, children, ner_tags"
                               " FROM documents JOIN bodies USING (key) WHERE key = ?1",
                               "ii", key, (gint64)with_content);
    g_autoptr(DsDocument) document = ds_sql_next(connection, row) ? ds_record_read(connection, row, 0) : NULL;
    if (!document)
        return NULL;
    document->content = with_content ? read_content(connection, row, 1) : NULL;
    if (with_content && !document->content)
        return NULL;
    for (DsState state = 0; state < DS_STATE_COUNT; state++)
        if (g_strcmp0(ds_sql_text(row, 2), ds_state_name(state)) == 0)
            document->state = state;
    g_free(document->reason);
    document->reason = g_strdup(ds_sql_text(row, 3));
    document->children = sqlite3_column_int64(row, 4);
    document->ner_tags = ds_sql_text(row, 5) ? g_strsplit(ds_sql_text(row, 5), " ", -1) : NULL;
    sqlite3_reset(row);
    return g_steal_pointer(&document);
}

DsRowReader ds_row_reader(DsConnection *connection, const char *table, const char *columns)
{
    g_autofree char *sql = g_strdup_printf("SELECT key, %s FROM %s WHERE key >= ?", columns, table);
    return (DsRowReader){.connection = connection, .row = ds_sql(connection, sql, ""), .key = G_MININT32};
}

gboolean ds_row_reader_seek(DsRowReader *reader, gint64 key)
{
    if (reader->row && key - STEPS_WORTH_A_SEEK * (1 << DS_LENGTH_BITS) > reader->key) {
        sqlite3_reset(reader->row);
        sqlite3_bind_int64(reader->row, 1, key);
    }
    while (reader->key < key)
        reader->key = ds_sql_next(reader->connection, reader->row) ? sqlite3_column_int64(reader->row, 0) : G_MAXINT64;
    return reader->key != G_MAXINT64;
}
