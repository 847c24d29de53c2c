/* The shards of one index, for any thread. A shard gathers changes in memory, and commits them in one short
 * transaction when there are many or when asked. No thread ever writes two shards at once, so processes cannot
 * deadlock. */
#pragma once

#include "store/index/embedded/changes.h"

typedef struct DsShards DsShards;

/* Makes `count` empty shards in a new folder, durably. */
gboolean ds_shards_create(const char *folder, guint count, GError **error);

/* Shards are connected to only when they are used. */
DsShards *ds_shards_open(const char *folder, guint count, GError **error);
void ds_shards_close(DsShards *shards);

/* Brings every shard to the present format. If it is cut short, it can be repeated. */
gboolean ds_shards_upgrade(DsShards *shards, GError **error);

guint ds_shards_count(const DsShards *shards);
guint ds_shard_of(const DsShards *shards, const char *document_id);

/* Takes over the change. Once a commit has failed, changes are lost, so these two fail ever after. */
gboolean ds_shards_change(DsShards *shards, const char *document_id, DsChange *change, GError **error);
gboolean ds_shards_sync(DsShards *shards, GError **error);

/* A connection that sees the shard as it is now, until it is given back. Giving it back reports its failure. */
DsConnection *ds_shard_read(DsShards *shards, guint shard);
gboolean ds_shard_done(DsShards *shards, DsConnection *connection, GError **error);

/* Calls `work` for each number below `count`, on as many threads as there are cores. */
void ds_in_parallel(guint count, void (*work)(guint number, gpointer data), gpointer data);
