#include "store/index/embedded/schema.h"

#include <math.h>
#include <string.h>

#include "engine/hash.h"
#include "store/index/embedded/ids.h"

#define LOOKUPS                                                                                             \
    "CREATE TABLE ids(tier INTEGER, start TEXT, key INTEGER, PRIMARY KEY(tier, start, key)) WITHOUT ROWID;" \
    "CREATE INDEX entities_by_norm ON entities(document >> " DS_BLOCK_BITS ", norm, document, category);"
#define LAST_TIER G_STRINGIFY(DS_LAST_ID_TIER)
#define FINISH "PRAGMA user_version = " G_STRINGIFY(DS_INDEX_FORMAT) "; COMMIT"

/* The column's new name stops a run of the earlier version, which would not keep `ids`. */
static const char from_format_1[] =
    "BEGIN IMMEDIATE; DROP INDEX documents_by_id; DROP INDEX entities_by_norm;"
    "ALTER TABLE documents RENAME id_hash TO hash;" LOOKUPS
    /* Sorted, so that the table is written from one end to the other. */
    "INSERT INTO ids SELECT " LAST_TIER ", substr(id, 1, " DS_ID_DIGITS "), key FROM documents ORDER BY 2;" FINISH;

static const char tables[] =
    "BEGIN IMMEDIATE;"
    "CREATE TABLE counters(name TEXT PRIMARY KEY, value INTEGER) WITHOUT ROWID;"
    /* What filters, sorts and patches need, kept narrow. `digest` is empty when it is the id. */
    "CREATE TABLE documents(key INTEGER PRIMARY KEY, hash INTEGER, state TEXT, level INTEGER, length INTEGER,"
    " text_length INTEGER, created INTEGER, modified INTEGER, extracted INTEGER, type TEXT, category TEXT,"
    " language TEXT, ner_tags TEXT, version INTEGER, children INTEGER, id TEXT, digest TEXT, title TEXT, path TEXT,"
    " reason TEXT);"
    "CREATE INDEX documents_not_read ON documents(state) WHERE state != 'read';"
    "CREATE TABLE bodies(key INTEGER PRIMARY KEY, record BLOB, content BLOB);"
    "CREATE TABLE duplicates(key INTEGER PRIMARY KEY, document_hash INTEGER, document_id TEXT, id TEXT, path TEXT);"
    "CREATE INDEX duplicates_by_document ON duplicates(document_hash, id);"
    "CREATE TABLE entities(document INTEGER, id TEXT, norm TEXT, category TEXT, mention TEXT, extractor TEXT,"
    " header TEXT, offsets BLOB, UNIQUE(document, id));"
    "CREATE VIRTUAL TABLE words USING fts5(" DS_COLUMNS ", content='', columnsize=0, tokenize=split);"
    "INSERT INTO words(words, rank) VALUES('hashsize', 33554432);"
    "INSERT INTO words(words, rank) VALUES('automerge', 8);"
    "INSERT INTO words(words, rank) VALUES('crisismerge', 32);"
    "INSERT INTO words(words, rank) VALUES('pgsz', 4000);" LOOKUPS FINISH;

/* How much one occurrence of a word counts in each column. */
static const double column_weights[DS_COLUMN_COUNT] = {
    [DS_COLUMN_CONTENT] = 1, [DS_COLUMN_TITLE] = 2,      [DS_COLUMN_NAME] = 2,   [DS_COLUMN_PATH] = 0.2,
    [DS_COLUMN_SENDER] = 1,  [DS_COLUMN_RECIPIENTS] = 1, [DS_COLUMN_AUTHOR] = 1, [DS_COLUMN_OTHER] = 1,
};

enum {
    LENGTH_MASK = (1 << DS_LENGTH_BITS) - 1,
    ENOUGH_OCCURRENCES = 32, /* more would hardly change the score */
};

/* Each length class holds texts √2 times as long as the one before. */
gint64 ds_document_key(gint64 sequence, gsize words)
{
    return sequence << DS_LENGTH_BITS | MIN((int)(2 * log2(1 + (double)words / 8)), LENGTH_MASK);
}

float ds_key_words(gint64 key)
{
    return (float)(8 << (key & LENGTH_MASK) / 2) * (key & 1 ? (float)G_SQRT2 : 1);
}

/* The last round carries every byte into the high bits. */
gint64 ds_id_hash(const char *id)
{
    guint64 hash = ds_hash_bytes(id, strlen(id));
    return (gint64)((hash ^ hash >> 32) * 0x9e3779b97f4a7c15 >> 1);
}

static int create_splitter(void *context, const char **arguments, int count, Fts5Tokenizer **tokenizer)
{
    *tokenizer = context;
    return SQLITE_OK;
}

static void delete_splitter(Fts5Tokenizer *tokenizer)
{
}

/* Words are made before any lock is taken, so SQLite only has to find where each ends. */
static int split(Fts5Tokenizer *tokenizer, void *context, int flags, const char *text, int size,
                 int (*take)(void *, int, const char *, int, int, int))
{
    int status = SQLITE_OK;
    for (int at = 0, length; at < size && status == SQLITE_OK; at += length + 1) {
        length = (int)strnlen(text + at, size - at);
        status = take(context, 0, text + at, length, at, at + length);
    }
    return status;
}

static void frequency(const Fts5ExtensionApi *api, Fts5Context *row, sqlite3_context *result, int count,
                      sqlite3_value **arguments)
{
    Fts5PhraseIter occurrences;
    int column = -1, offset;
    double sum = 0;
    api->xPhraseFirst(row, 0, &occurrences, &column, &offset);
    for (int seen = 0; column >= 0 && column < DS_COLUMN_COUNT && seen < ENOUGH_OCCURRENCES; seen++) {
        sum += column_weights[column];
        api->xPhraseNext(row, &occurrences, &column, &offset);
    }
    sqlite3_result_double(result, sum);
}

static void folder_of(sqlite3_context *result, int count, sqlite3_value **arguments)
{
    const char *path = (const char *)sqlite3_value_text(arguments[0]);
    if (path)
        sqlite3_result_text(result, g_path_get_dirname(path), -1, g_free);
}

void ds_schema_teach(DsConnection *connection)
{
    fts5_api *api = NULL;
    sqlite3_stmt *statement = ds_sql(connection, "SELECT fts5(?)", "");
    if (!statement)
        return;
    sqlite3_bind_pointer(statement, 1, &api, "fts5_api_ptr", NULL);
    ds_sql_run(connection, statement);
    if (!api)
        return;
    fts5_tokenizer splitter = {create_splitter, delete_splitter, split};
    api->xCreateTokenizer(api, "split", connection, &splitter, NULL);
    api->xCreateFunction(api, "frequency", NULL, frequency, NULL);
    sqlite3_create_function(connection->db, "dirname", 1, SQLITE_UTF8, NULL, folder_of, NULL, NULL);
    /* Whichever connection closes last empties the log. */
    ds_sql_script(connection, "PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 67108864");
}

void ds_schema_prepare_writer(DsConnection *connection)
{
    gint64 format = ds_sql_run(connection, ds_sql(connection, "PRAGMA user_version", ""));
    ds_sql_script(connection, "PRAGMA secure_delete = 0; PRAGMA cache_size = -8192; PRAGMA wal_autocheckpoint = 4096");
    if (!format) {
        ds_sql_script(connection, "PRAGMA journal_mode = WAL");
        ds_sql_script(connection, tables);
    } else if (format == 1) {
        ds_sql_script(connection, from_format_1);
    }
}

gint64 ds_counter(DsConnection *connection, const char *name)
{
    return ds_sql_run(connection, ds_sql(connection, "SELECT value FROM counters WHERE name = ?", "s", name));
}
