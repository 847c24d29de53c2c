#include "store/jobs/lmdb/transaction.h"

#include "store/jobs/lmdb/recent.h"

typedef struct {
    DsLmdbTotals totals, stored;
    MDB_val key;
    char key_bytes[]; /* the kind, then the name */
} Collection;

static const MDB_val counters_key = {sizeof "counters" - 1, "counters"};

/* Returns whether the call succeeded. Finding nothing is no failure. */
static gboolean note(DsLmdbTransaction *transaction, int status)
{
    if (status != MDB_NOTFOUND)
        transaction->status = status;
    return status == MDB_SUCCESS;
}

gboolean ds_lmdb_get(DsLmdbTransaction *transaction, DsLmdbDatabase database, MDB_val key, MDB_val *value)
{
    return !transaction->status &&
           note(transaction, mdb_get(transaction->handle, transaction->databases[database], &key, value));
}

void ds_lmdb_each(DsLmdbTransaction *transaction, DsLmdbDatabase database, gsize shared, MDB_val from,
                  DsLmdbVisit visit, gpointer data)
{
    MDB_cursor *cursor;
    if (transaction->status ||
        !note(transaction, mdb_cursor_open(transaction->handle, transaction->databases[database], &cursor)))
        return;
    MDB_val key = from, value;
    MDB_cursor_op step = from.mv_size ? MDB_SET_RANGE : MDB_FIRST;
    while (note(transaction, mdb_cursor_get(cursor, &key, &value, step)) &&
           ds_lmdb_starts_with(key, (MDB_val){shared, from.mv_data}) && visit(key, value, data))
        step = MDB_NEXT;
    mdb_cursor_close(cursor);
}

gsize ds_lmdb_count(DsLmdbTransaction *transaction, DsLmdbDatabase database)
{
    MDB_stat stat = {0};
    mdb_stat(transaction->handle, transaction->databases[database], &stat);
    return stat.ms_entries;
}

gboolean ds_lmdb_put(DsLmdbTransaction *transaction, DsLmdbDatabase database, MDB_val key, const MDB_val *pieces,
                     guint count)
{
    if (transaction->status)
        return FALSE;
    MDB_val room = {0};
    for (guint i = 0; i < count; i++)
        room.mv_size += pieces[i].mv_size;
    gsize before = ds_lmdb_count(transaction, database);
    if (!note(transaction, mdb_put(transaction->handle, transaction->databases[database], &key, &room, MDB_RESERVE)))
        return FALSE;
    char *to = room.mv_data;
    for (guint i = 0; i < count; i++)
        if (pieces[i].mv_size)
            to = mempcpy(to, pieces[i].mv_data, pieces[i].mv_size);
    return ds_lmdb_count(transaction, database) > before;
}

gboolean ds_lmdb_delete(DsLmdbTransaction *transaction, DsLmdbDatabase database, MDB_val key)
{
    return !transaction->status &&
           note(transaction, mdb_del(transaction->handle, transaction->databases[database], &key, NULL));
}

DsLmdbTotals *ds_lmdb_totals(DsLmdbTransaction *transaction, DsCollectionKind kind, const char *name)
{
    for (guint i = 0; i < transaction->collections->len; i++) {
        Collection *known = transaction->collections->pdata[i];
        if (known->key_bytes[0] == (char)kind && g_str_equal(known->key_bytes + 1, name))
            return &known->totals;
    }
    gsize size = strlen(name);
    Collection *collection = g_malloc0(sizeof *collection + size + 2);
    collection->key_bytes[0] = (char)kind;
    memcpy(collection->key_bytes + 1, name, size + 1);
    collection->key = (MDB_val){size + 1, collection->key_bytes};
    MDB_val value;
    if (ds_lmdb_get(transaction, DS_LMDB_NAMES, collection->key, &value))
        memcpy(&collection->stored, value.mv_data, MIN(value.mv_size, sizeof collection->stored));
    collection->totals = collection->stored;
    g_ptr_array_add(transaction->collections, collection);
    return &collection->totals;
}

DsLmdbTotals *ds_lmdb_totals_to_grow(DsLmdbTransaction *transaction, DsCollectionKind kind, const char *name)
{
    DsLmdbTotals *totals = ds_lmdb_totals(transaction, kind, name);
    if (!totals->id)
        totals->id = ++transaction->counters.collection_id;
    return totals;
}

static void save_totals(DsLmdbTransaction *transaction)
{
    for (guint i = 0; i < transaction->collections->len; i++) {
        Collection *collection = transaction->collections->pdata[i];
        MDB_val value = {sizeof collection->totals, &collection->totals};
        if (memcmp(&collection->totals, &collection->stored, value.mv_size) == 0)
            continue;
        if (collection->totals.size || collection->totals.claimed)
            ds_lmdb_put(transaction, DS_LMDB_NAMES, collection->key, &value, 1);
        else
            ds_lmdb_delete(transaction, DS_LMDB_NAMES, collection->key);
    }
}

int ds_lmdb_transact(MDB_env *environment, const MDB_dbi *databases, gboolean writes, DsLmdbWork work, gpointer data)
{
    g_autoptr(GPtrArray) collections = g_ptr_array_new_with_free_func(g_free);
    DsLmdbTransaction transaction = {
        .databases = databases, .collections = collections, .recent_cache = mdb_env_get_userctx(environment)};
    int status = mdb_txn_begin(environment, NULL, writes ? 0 : MDB_RDONLY, &transaction.handle);
    if (status)
        return status;

    MDB_val value;
    if (ds_lmdb_get(&transaction, DS_LMDB_META, counters_key, &value))
        memcpy(&transaction.committed, value.mv_data, MIN(value.mv_size, sizeof(DsLmdbCounters)));
    transaction.counters = transaction.committed;
    work(&transaction, data);
    ds_recent_end_transaction(&transaction);

    if (writes)
        save_totals(&transaction);
    if (writes && memcmp(&transaction.committed, &transaction.counters, sizeof(DsLmdbCounters)) != 0)
        ds_lmdb_put(&transaction, DS_LMDB_META, counters_key, &(MDB_val){sizeof(DsLmdbCounters), &transaction.counters},
                    1);
    if (writes && !transaction.status)
        return mdb_txn_commit(transaction.handle);
    mdb_txn_abort(transaction.handle);
    return transaction.status;
}
