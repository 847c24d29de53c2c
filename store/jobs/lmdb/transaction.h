/* The layout of the LMDB job store, and what one transaction can do to it. */
#pragma once

#include <lmdb.h>

#include "store/jobs/admin.h"

/* Numbers in keys are big-endian, so that they sort. */
typedef enum {
    DS_LMDB_META,   /* "counters" -> DsLmdbCounters */
    DS_LMDB_NAMES,  /* kind, name -> DsLmdbTotals */
    DS_LMDB_READY,  /* queue id, place -> payload */
    DS_LMDB_CLAIMS, /* token -> owner, place, queue name, payload */
    DS_LMDB_ROWS,   /* table id, key -> value */
    DS_LMDB_RECENT, /* number -> a row on its way to DS_LMDB_ROWS (recent.h) */
    DS_LMDB_DATABASE_COUNT,
} DsLmdbDatabase;

/* The log holds the numbers after `dropped`, up to `last`. Those up to `moving_end` are being copied to the tree in the
 * order of their keys, and `moved` of them have been. */
typedef struct {
    guint64 dropped, moving_end, last, moved;
} DsRecentCounters;

/* Each counter is the last number given out. */
typedef struct {
    guint64 format; /* stays first in every version */
    guint64 collection_id;
    guint64 place;
    guint64 token;
    guint64 lineage; /* a random number that a file shares with its compacted copies; 0 before the first */
    DsRecentCounters recent;
} DsLmdbCounters;

typedef struct {
    guint64 id; /* 0 while the collection is empty */
    guint64 size;
    guint64 claimed;
    guint64 last_recent; /* the number of a table's last entry in the log */
} DsLmdbTotals;

typedef struct DsRecentCache DsRecentCache;
typedef struct DsRecentIndex DsRecentIndex;

/* The first failure sticks in `status`. Later calls then do and find nothing, and nothing is committed. */
typedef struct {
    MDB_txn *handle;
    const MDB_dbi *databases;
    int status;
    DsLmdbCounters counters;  /* in a write, saved with it */
    DsLmdbCounters committed; /* as they were at its start */
    GPtrArray *collections;
    DsRecentCache *recent_cache;
    DsRecentIndex *recent_index; /* NULL until it is needed */
} DsLmdbTransaction;

/* Runs again from the start if the map has to grow, so it resets what it produces. It must not start a transaction. */
typedef void (*DsLmdbWork)(DsLmdbTransaction *transaction, gpointer data);

/* Runs `work` in one transaction, and returns LMDB's status. The environment's user context is its DsRecentCache. */
int ds_lmdb_transact(MDB_env *environment, const MDB_dbi *databases, gboolean writes, DsLmdbWork work, gpointer data);

/* What these find lasts until the transaction's next change. */
gboolean ds_lmdb_get(DsLmdbTransaction *transaction, DsLmdbDatabase database, MDB_val key, MDB_val *value);

/* Visits the entries from the key `from` on that share its first `shared` bytes, until `visit`, which changes nothing,
 * returns FALSE. */
typedef gboolean (*DsLmdbVisit)(MDB_val key, MDB_val value, gpointer data);
void ds_lmdb_each(DsLmdbTransaction *transaction, DsLmdbDatabase database, gsize shared, MDB_val from,
                  DsLmdbVisit visit, gpointer data);

gsize ds_lmdb_count(DsLmdbTransaction *transaction, DsLmdbDatabase database);

/* Stores the pieces end to end. They must not point into the map. Returns whether the key is new. */
gboolean ds_lmdb_put(DsLmdbTransaction *transaction, DsLmdbDatabase database, MDB_val key, const MDB_val *pieces,
                     guint count);

/* Returns whether the key was there. */
gboolean ds_lmdb_delete(DsLmdbTransaction *transaction, DsLmdbDatabase database, MDB_val key);

/* A queue's or table's totals. In a write, the caller's changes to them are saved. */
DsLmdbTotals *ds_lmdb_totals(DsLmdbTransaction *transaction, DsCollectionKind kind, const char *name);

/* The same, with an id, for a caller that is about to add to the collection. */
DsLmdbTotals *ds_lmdb_totals_to_grow(DsLmdbTransaction *transaction, DsCollectionKind kind, const char *name);

static inline MDB_val ds_lmdb_bytes(GBytes *bytes)
{
    return (MDB_val){g_bytes_get_size(bytes), (void *)g_bytes_get_data(bytes, NULL)};
}

static inline guint64 ds_lmdb_number(const void *big_endian)
{
    guint64 number;
    memcpy(&number, big_endian, sizeof number);
    return GUINT64_FROM_BE(number);
}

static inline MDB_val ds_lmdb_number_key(guint64 *room, guint64 number)
{
    *room = GUINT64_TO_BE(number);
    return (MDB_val){sizeof *room, room};
}

/* In LMDB's order. */
static inline int ds_lmdb_compare(MDB_val a, MDB_val b)
{
    int order = memcmp(a.mv_data, b.mv_data, MIN(a.mv_size, b.mv_size));
    return order ? order : (a.mv_size > b.mv_size) - (a.mv_size < b.mv_size);
}

static inline gboolean ds_lmdb_starts_with(MDB_val key, MDB_val prefix)
{
    return !prefix.mv_size ||
           (key.mv_size >= prefix.mv_size && memcmp(key.mv_data, prefix.mv_data, prefix.mv_size) == 0);
}
