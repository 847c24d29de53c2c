/* The reads that count, on all the shards at once. */
#include <string.h>

#include "engine/error.h"
#include "engine/lock.h"
#include "store/index/embedded/matcher.h"
#include "store/index/embedded/reads.h"
#include "store/index/embedded/rows.h"

#define ENTITY_FACET "entity:"

typedef struct {
    DsShards *shards;
    const DsQuery *query;
    const char *column;   /* SQL for the value that is counted, or NULL */
    const char *category; /* of the entities that are counted, or NULL */

    GMutex lock;
    guint64 count;
    GHashTable *buckets;
    GError *error;
} Tally;

static void end_shard(Tally *tally, DsConnection *connection)
{
    ds_shard_done(tally->shards, connection, tally->error ? NULL : &tally->error);
}

static gboolean run_tally(Tally *tally, void (*work)(guint shard, gpointer tally), GError **error)
{
    g_mutex_init(&tally->lock);
    ds_in_parallel(ds_shards_count(tally->shards), work, tally);
    g_mutex_clear(&tally->lock);
    if (tally->error)
        g_propagate_error(error, tally->error);
    return !tally->error;
}

static void count_shard(guint shard, gpointer data)
{
    Tally *tally = data;
    DsConnection *connection = ds_shard_read(tally->shards, shard);
    guint64 count = ds_count_matches(tally->shards, connection, tally->query);
    DS_HOLD(&tally->lock);
    tally->count += count;
    end_shard(tally, connection);
}

gboolean ds_embedded_count(DsIndex *index, const DsQuery *query, guint64 *count, GError **error)
{
    Tally tally = {.shards = ds_shards_of(index), .query = query};
    gboolean counted = run_tally(&tally, count_shard, error);
    *count = tally.count;
    return counted;
}

static GHashTable *new_buckets(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)ds_bucket_free);
}

/* Of the values that share a key, the bucket shows the first in the order of bytes. */
static void add_to_bucket(GHashTable *buckets, const char *key, const char *value, guint64 count)
{
    if (!key || !value || !count)
        return;
    DsBucket *bucket = g_hash_table_lookup(buckets, key);
    if (!bucket)
        g_hash_table_insert(buckets, g_strdup(key), bucket = g_new0(DsBucket, 1));
    if (!bucket->value || strcmp(value, bucket->value) < 0) {
        g_free(bucket->value);
        bucket->value = g_strdup(value);
    }
    bucket->count += count;
}

static void count_values(DsConnection *connection, const DsMatches *matches, const char *column, GHashTable *buckets)
{
    DsRowReader reader = ds_row_reader(connection, "documents", column);
    for (guint i = 0; i < matches->len && ds_row_reader_seek(&reader, ds_match_at(matches, i)->key); i++)
        add_to_bucket(buckets, ds_sql_text(reader.row, 1), ds_sql_text(reader.row, 1), 1);
}

static void count_entities(DsConnection *connection, const DsMatches *matches, const char *category,
                           GHashTable *buckets)
{
    gboolean has_entities = ds_sql_run(connection, ds_sql(connection, "SELECT 1 FROM entities", "")) != 0;
    for (guint i = 0; has_entities && i < matches->len; i++) {
        sqlite3_stmt *rows = ds_sql(
            connection, "SELECT norm, min(mention) FROM entities WHERE document = ? AND category = ? GROUP BY +norm",
            "is", ds_match_at(matches, i)->key, category);
        while (ds_sql_next(connection, rows))
            add_to_bucket(buckets, ds_sql_text(rows, 0), ds_sql_text(rows, 1), 1);
    }
}

/* In the order of the index, so nothing is sorted. */
static void count_all_entities(DsConnection *connection, const char *category, GHashTable *buckets)
{
    sqlite3_stmt *rows = ds_sql(connection,
                                "SELECT norm, min(mention), count(DISTINCT document) FROM entities"
                                " INDEXED BY entities_by_norm WHERE category = ?"
                                " GROUP BY document >> " DS_BLOCK_BITS ", norm",
                                "s", category);
    while (ds_sql_next(connection, rows))
        add_to_bucket(buckets, ds_sql_text(rows, 0), ds_sql_text(rows, 1), sqlite3_column_int64(rows, 2));
}

static void fill_buckets(const Tally *tally, DsConnection *connection, GHashTable *buckets)
{
    if (!tally->query && tally->column == ds_field_column(DS_FIELD_STATE)) {
        for (DsState state = 0; state < DS_STATE_COUNT; state++) {
            const char *name = ds_state_name(state);
            add_to_bucket(buckets, name, name, ds_counter(connection, name));
        }
        return;
    }
    if (!tally->query && tally->category) {
        count_all_entities(connection, tally->category, buckets);
        return;
    }
    g_autoptr(DsMatcher) matcher = ds_matcher_new(tally->shards, connection, tally->query, NULL);
    for (const DsMatches *matches; (matches = ds_matcher_next(matcher));) {
        if (tally->category)
            count_entities(connection, matches, tally->category, buckets);
        else
            count_values(connection, matches, tally->column, buckets);
    }
}

static void facet_shard(guint shard, gpointer data)
{
    Tally *tally = data;
    DsConnection *connection = ds_shard_read(tally->shards, shard);
    g_autoptr(GHashTable) buckets = new_buckets();
    fill_buckets(tally, connection, buckets);

    DS_HOLD(&tally->lock);
    GHashTableIter each;
    g_hash_table_iter_init(&each, buckets);
    for (gpointer key, bucket; g_hash_table_iter_next(&each, &key, &bucket);)
        add_to_bucket(tally->buckets, key, ((DsBucket *)bucket)->value, ((DsBucket *)bucket)->count);
    end_shard(tally, connection);
}

static const char *facet_column(const char *name)
{
    static const struct {
        const char *name;
        DsField field;
    } facets[] = {
        {"state", DS_FIELD_STATE},
        {"contentType", DS_FIELD_CONTENT_TYPE},
        {"language", DS_FIELD_LANGUAGE},
        {"dirname", DS_FIELD_DIRNAME},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(facets); i++)
        if (g_str_equal(name, facets[i].name))
            return ds_field_column(facets[i].field);
    return g_str_equal(name, "month") ? "strftime('%Y-%m', created / 1000.0, 'unixepoch')" : NULL;
}

GPtrArray *ds_embedded_facet(DsIndex *index, const DsQuery *query, const char *field, guint limit, GError **error)
{
    g_autoptr(GHashTable) buckets = new_buckets();
    Tally tally = {.shards = ds_shards_of(index), .query = query, .column = facet_column(field), .buckets = buckets};
    tally.category = g_str_has_prefix(field, ENTITY_FACET) ? field + strlen(ENTITY_FACET) : NULL;
    if (!tally.column && !tally.category) {
        ds_fail(error, DS_ERROR_USAGE, "there is no facet \"%s\"", field);
        return NULL;
    }
    if (!run_tally(&tally, facet_shard, error))
        return NULL;
    GPtrArray *sorted = g_ptr_array_new_with_free_func((GDestroyNotify)ds_bucket_free);
    GHashTableIter each;
    g_hash_table_iter_init(&each, buckets);
    for (gpointer key, bucket; g_hash_table_iter_next(&each, &key, &bucket);) {
        g_hash_table_iter_steal(&each);
        g_free(key);
        g_ptr_array_add(sorted, bucket);
    }
    return ds_buckets_keep_largest(sorted, limit);
}
