/* Finds the documents that match one leaf of a query, in a range of a shard's keys. */
#pragma once

#include "store/index/embedded/connection.h"
#include "store/index/embedded/matches.h"
#include "store/index/embedded/shards.h"
#include "store/index/query.h"

typedef struct {
    DsShards *shards;
    DsConnection *connection;
    gint64 low, high; /* `high` is outside */
    gboolean scored;
    gboolean has_duplicates;
    GHashTable *expansions; /* what wildcards, fuzzy words and paths stood for in an earlier range */
} DsKeyRange;

/* Whether it is looked up in the full-text table, and gets a score there: BM25's, but for the rarity of the words. */
gboolean ds_leaf_is_words(const DsQuery *leaf);
DsMatches *ds_words_find(DsKeyRange *range, const DsQuery *leaf);

/* FTS5's expressions for such a leaf in one shard, of which any may match, in an array that frees them. */
GPtrArray *ds_words_expressions(DsConnection *connection, const DsQuery *leaf);

/* A row with the root's id for each duplicate whose path matches the expression. */
sqlite3_stmt *ds_duplicates_with_words(DsConnection *connection, const char *expression);

/* Whether an index gives its documents without a look at the others. */
gboolean ds_leaf_is_indexed(const DsQuery *leaf);

/* For leaves that are not words. */
DsMatches *ds_indexed_find(DsKeyRange *range, const DsQuery *leaf);

/* For leaves that are not indexed: tests each of the `candidates`, or with NULL each document. A NULL leaf passes
 * them all. */
DsMatches *ds_filter_find(DsKeyRange *range, const DsQuery *leaf, const DsMatches *candidates);

/* For a leaf `with_copies`: the documents that it matches only through a duplicate of their root. */
DsMatches *ds_copies_find(DsKeyRange *range, const DsQuery *leaf);

/* Whether a keyword's value, which may be NULL, is one that the leaf asks for. */
gboolean ds_keyword_passes(const DsQuery *leaf, const char *value);

/* The SQL for a field's value in the documents table, or NULL. */
const char *ds_field_column(DsField field);
