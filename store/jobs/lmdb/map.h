/* One data file, open and mapped. Each function returns LMDB's status. */
#pragma once

#include "store/jobs/lmdb/transaction.h"

typedef struct {
    MDB_env *environment;
    int fd;
    int folder;
    guint64 inode;
    MDB_dbi databases[DS_LMDB_DATABASE_COUNT];
    gsize size; /* 0 once the map is lost */
} DsLmdbMap;

/* Into a zeroed map, which must be closed either way. Creates the files if need be. */
int ds_lmdb_map_open(DsLmdbMap *map, const char *folder, gboolean durable);
void ds_lmdb_map_close(DsLmdbMap *map);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DsLmdbMap, ds_lmdb_map_close)

/* Whether the folder's data file is still this one, and was neither deleted nor replaced. */
gboolean ds_lmdb_map_is_current(const DsLmdbMap *map);

/* No transaction of this process may be open. */
int ds_lmdb_map_grow(DsLmdbMap *map);
