#include "store/jobs/lmdb/rows.h"

#include "store/jobs/lmdb/recent.h"

/* LMDB's keys end at 511 bytes. A longer one is stored as its start, a NUL and its hash, and its row's value begins
 * with the whole key and a NUL. */
enum {
    ID_SIZE = sizeof(guint64),
    SHORT_KEY_SIZE = 464,
    HASH_SIZE = 32,
    LONG_KEY_SIZE = ID_SIZE + SHORT_KEY_SIZE + 1 + HASH_SIZE,
};

typedef struct {
    guint8 bytes[LONG_KEY_SIZE];
    gsize size;
    gsize header_size; /* at the start of the value */
} RowKey;

static MDB_val encode_start(RowKey *encoded, const DsLmdbTotals *table, const char *key)
{
    guint64 id = GUINT64_TO_BE(table->id);
    gsize size = strnlen(key, SHORT_KEY_SIZE);
    memcpy(encoded->bytes, &id, ID_SIZE);
    memcpy(encoded->bytes + ID_SIZE, key, size);
    encoded->size = ID_SIZE + size;
    encoded->header_size = 0;
    return (MDB_val){encoded->size, encoded->bytes};
}

static MDB_val encode(RowKey *encoded, const DsLmdbTotals *table, const char *key)
{
    MDB_val start = encode_start(encoded, table, key);
    if (!key[encoded->size - ID_SIZE])
        return start;
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(hash, (const guchar *)key, -1);
    encoded->bytes[encoded->size] = '\0';
    g_checksum_get_digest(hash, encoded->bytes + encoded->size + 1, &(gsize){HASH_SIZE});
    encoded->size = LONG_KEY_SIZE;
    encoded->header_size = strlen(key) + 1;
    return (MDB_val){encoded->size, encoded->bytes};
}

static GBytes *copy_value(MDB_val stored, gsize header_size)
{
    header_size = MIN(header_size, stored.mv_size);
    return g_bytes_new((const char *)stored.mv_data + header_size, stored.mv_size - header_size);
}

static gboolean has_recent(const DsLmdbTransaction *transaction, const DsLmdbTotals *table)
{
    return table->last_recent > transaction->counters.recent.dropped;
}

GBytes *ds_rows_get(DsLmdbTransaction *transaction, const char *table, const char *key)
{
    const DsLmdbTotals *totals = ds_lmdb_totals(transaction, DS_COLLECTION_TABLE, table);
    RowKey encoded;
    MDB_val stored_key = encode(&encoded, totals, key), value;
    gboolean found =
        totals->size && (ds_lmdb_get(transaction, DS_LMDB_ROWS, stored_key, &value) ||
                         (has_recent(transaction, totals) && ds_recent_get(transaction, stored_key, &value)));
    return found ? copy_value(value, encoded.header_size) : NULL;
}

void ds_rows_add(DsLmdbTransaction *transaction, const char *table, const char *key, GBytes *value)
{
    DsLmdbTotals *totals = ds_lmdb_totals_to_grow(transaction, DS_COLLECTION_TABLE, table);
    RowKey encoded;
    MDB_val stored_key = encode(&encoded, totals, key);
    totals->last_recent =
        ds_recent_add(transaction, stored_key, (MDB_val){encoded.header_size, (void *)key}, ds_lmdb_bytes(value));
    ds_recent_sweep(transaction, ++totals->size);
}

void ds_rows_put(DsLmdbTransaction *transaction, const char *table, const char *key, GBytes *value)
{
    DsLmdbTotals *totals = ds_lmdb_totals_to_grow(transaction, DS_COLLECTION_TABLE, table);
    RowKey encoded;
    MDB_val stored_key = encode(&encoded, totals, key);
    MDB_val pieces[] = {{encoded.header_size, (void *)key}, ds_lmdb_bytes(value)};
    gboolean was_recent = has_recent(transaction, totals) && ds_recent_delete(transaction, stored_key);
    totals->size += ds_lmdb_put(transaction, DS_LMDB_ROWS, stored_key, pieces, G_N_ELEMENTS(pieces)) && !was_recent;
}

void ds_rows_delete(DsLmdbTransaction *transaction, const char *table, const char *key)
{
    DsLmdbTotals *totals = ds_lmdb_totals(transaction, DS_COLLECTION_TABLE, table);
    if (!totals->size)
        return;
    RowKey encoded;
    MDB_val stored_key = encode(&encoded, totals, key);
    gboolean was_recent = has_recent(transaction, totals) && ds_recent_delete(transaction, stored_key);
    totals->size -= ds_lmdb_delete(transaction, DS_LMDB_ROWS, stored_key) || was_recent;
}

void ds_row_cursor_clear(DsRowCursor *cursor)
{
    g_free(cursor->after);
    g_clear_pointer(&cursor->recent, g_array_unref);
}

typedef struct {
    DsLmdbTransaction *transaction;
    DsRowCursor *cursor;
    DsRowFunc visit;
    gpointer data;
    gboolean stopped;
} Walk;

static gboolean visit_row(Walk *walk, MDB_val stored_key, MDB_val stored)
{
    DsRowCursor *cursor = walk->cursor;
    gboolean is_long = stored_key.mv_size == LONG_KEY_SIZE;
    g_autofree char *key = is_long ? g_strndup(stored.mv_data, strnlen(stored.mv_data, stored.mv_size))
                                   : g_strndup((char *)stored_key.mv_data + ID_SIZE, stored_key.mv_size - ID_SIZE);
    if (!g_str_has_prefix(key, cursor->prefix) || g_strcmp0(key, cursor->after) == 0)
        return TRUE;
    g_autoptr(GBytes) value = copy_value(stored, is_long ? strlen(key) + 1 : 0);
    walk->stopped = !walk->visit(key, value, walk->data);
    g_free(cursor->after);
    cursor->after = g_steal_pointer(&key);
    return !walk->stopped;
}

/* Those that come before `end`, or with NULL all that are left. */
static gboolean visit_recent(Walk *walk, const MDB_val *end)
{
    DsRowCursor *cursor = walk->cursor;
    for (; !walk->stopped && cursor->next_recent < cursor->recent->len; cursor->next_recent++) {
        MDB_val key, value;
        if (!ds_recent_read(walk->transaction, g_array_index(cursor->recent, guint64, cursor->next_recent), &key,
                            &value))
            continue;
        if (end && ds_lmdb_compare(key, *end) > 0)
            break;
        visit_row(walk, key, value);
    }
    return !walk->stopped;
}

static gboolean visit_entry(MDB_val key, MDB_val value, gpointer walk)
{
    return visit_recent(walk, &key) && visit_row(walk, key, value);
}

gboolean ds_rows_each(DsLmdbTransaction *transaction, DsRowCursor *cursor, DsRowFunc visit, gpointer data)
{
    const DsLmdbTotals *totals = ds_lmdb_totals(transaction, DS_COLLECTION_TABLE, cursor->table);
    RowKey encoded;
    MDB_val start = encode_start(&encoded, totals, cursor->prefix);
    if (!cursor->recent)
        cursor->recent = has_recent(transaction, totals) ? ds_recent_sorted(transaction, start)
                                                         : g_array_new(FALSE, FALSE, sizeof(guint64));
    MDB_val from = cursor->after ? encode(&encoded, totals, cursor->after) : start;
    Walk walk = {transaction, cursor, visit, data};
    ds_lmdb_each(transaction, DS_LMDB_ROWS, start.mv_size, from, visit_entry, &walk);
    return visit_recent(&walk, NULL);
}

enum {
    KEYS_AT_ONCE = 1024
};

static gboolean collect_key(const char *key, GBytes *value, gpointer data)
{
    GPtrArray *keys = data;
    g_ptr_array_add(keys, g_strdup(key));
    return keys->len < KEYS_AT_ONCE;
}

void ds_rows_delete_prefix(DsLmdbTransaction *transaction, const char *table, const char *prefix)
{
    g_auto(DsRowCursor) cursor = {table, prefix};
    for (gboolean ended = FALSE; !ended;) {
        g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(g_free);
        ended = ds_rows_each(transaction, &cursor, collect_key, keys);
        for (guint i = 0; i < keys->len; i++)
            ds_rows_delete(transaction, table, keys->pdata[i]);
    }
}
