/* Evaluates a query on one shard, a range of keys at a time, so that memory does not grow with the shard. */
#pragma once

#include "store/index/embedded/leaves.h"

/* How many documents have each word or phrase of a query, over all the shards. Scores depend on it. */
typedef struct DsRarities DsRarities;

DsRarities *ds_rarities_new(void);
void ds_rarities_free(DsRarities *rarities);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DsRarities, ds_rarities_free)

typedef struct DsMatcher DsMatcher;

/* A NULL query matches all. Without `rarities`, scores are 0. With them, this adds the shard's share, and the matchers
 * of all shards must be made before any is asked for matches. Failures are the connection's. */
DsMatcher *ds_matcher_new(DsShards *shards, DsConnection *connection, const DsQuery *query, DsRarities *rarities);
void ds_matcher_free(DsMatcher *matcher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DsMatcher, ds_matcher_free)

/* Keeps it to one of several disjoint parts of the shard, at that part's cost. For a matcher without rarities that has
 * given no matches yet. */
void ds_matcher_keep_slice(DsMatcher *matcher, guint slice, guint slices);

/* The matches in the next range, which last until the next call; NULL after the last range. */
DsMatches *ds_matcher_next(DsMatcher *matcher);

guint64 ds_count_matches(DsShards *shards, DsConnection *connection, const DsQuery *query);
