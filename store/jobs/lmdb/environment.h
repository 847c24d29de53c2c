/* An LMDB environment: transactions that outlast its growth and compacting, and grouped writes. Any thread may call it.
 */
#pragma once

#include "store/jobs/lmdb/transaction.h"

typedef struct DsLmdb DsLmdb;

/* LMDB forbids a process to open one folder twice, so callers share the environment. One that is not `durable` never
 * syncs, and outlives the removal of its folder. */
DsLmdb *ds_lmdb_open(const char *folder, gboolean durable, GError **error);
void ds_lmdb_close(DsLmdb *lmdb);

gboolean ds_lmdb_read(DsLmdb *lmdb, DsLmdbWork work, gpointer data, GError **error);

/* Threads that write at the same time share one transaction, and so one sync. */
gboolean ds_lmdb_write(DsLmdb *lmdb, DsLmdbWork work, gpointer data, GError **error);

/* Frees the snapshots of dead processes, which would keep pages from being reused, and fails if the file is gone. */
gboolean ds_lmdb_tend(DsLmdb *lmdb, GError **error);

/* Replaces the file with a dense copy. Writers in every process wait meanwhile, and then go on in the copy. */
gboolean ds_lmdb_compact(DsLmdb *lmdb, GError **error);
