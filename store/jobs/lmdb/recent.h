/* The log of recent rows. Reserved keys come in no order, so in the tree of rows each would dirty a page of its own at
 * every commit. They are appended here instead, and found through a hash table that each process keeps. Once there are
 * many, later commits copy them to the tree in the order of their keys, and then drop them from the log.
 *
 * Keys and values are as the tree holds them. A row may be in both, with the same value. */
#pragma once

#include "store/jobs/lmdb/transaction.h"

/* What a process knows of the log. Any of its transactions may use it. */
DsRecentCache *ds_recent_cache_new(void);
void ds_recent_cache_free(DsRecentCache *cache);
void ds_recent_end_transaction(DsLmdbTransaction *transaction);

gboolean ds_recent_get(DsLmdbTransaction *transaction, MDB_val key, MDB_val *value);

/* For a key that is in neither the log nor the tree. Returns its number. */
guint64 ds_recent_add(DsLmdbTransaction *transaction, MDB_val key, MDB_val header, MDB_val value);

/* Returns whether the key was there. */
gboolean ds_recent_delete(DsLmdbTransaction *transaction, MDB_val key);

/* The upkeep that is due after a row has been added to a table of that size. */
void ds_recent_sweep(DsLmdbTransaction *transaction, guint64 table_size);

/* The numbers (guint64) of the entries whose keys start with `prefix`, in the order of their keys. */
GArray *ds_recent_sorted(DsLmdbTransaction *transaction, MDB_val prefix);

/* FALSE if that entry has since been deleted, or is in the tree. */
gboolean ds_recent_read(DsLmdbTransaction *transaction, guint64 number, MDB_val *key, MDB_val *value);
