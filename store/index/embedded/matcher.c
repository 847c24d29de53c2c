#include "store/index/embedded/matcher.h"

#include <math.h>

#include "engine/lock.h"
#include "store/document.h"
#include "store/index/embedded/schema.h"

#define RANGE_DOCUMENTS ((gint64)1 << 19)
#define RANGE_KEYS (RANGE_DOCUMENTS << DS_LENGTH_BITS)
#define SLICE_RANGE_KEYS ((gint64)256 << DS_LENGTH_BITS)

struct DsRarities {
    GMutex lock;
    GHashTable *found; /* from a leaf to its number of documents */
    gint64 sampled;
};

struct DsMatcher {
    DsKeyRange range;
    gint64 stride; /* from one range to the next */
    gint64 end;    /* above every key */
    const DsQuery *query;
    DsRarities *rarities;
    GHashTable *sampled; /* from a leaf to its DsMatches in the first range */
    DsMatches *current;
};

DsRarities *ds_rarities_new(void)
{
    DsRarities *rarities = g_new0(DsRarities, 1);
    g_mutex_init(&rarities->lock);
    rarities->found = g_hash_table_new(NULL, NULL);
    return rarities;
}

void ds_rarities_free(DsRarities *rarities)
{
    g_mutex_clear(&rarities->lock);
    g_hash_table_unref(rarities->found);
    g_free(rarities);
}

/* BM25's inverse document frequency. */
static float rarity_of(const DsRarities *rarities, const DsQuery *leaf)
{
    double found = (double)GPOINTER_TO_SIZE(g_hash_table_lookup(rarities->found, leaf));
    return (float)log(1 + (MAX((double)rarities->sampled - found, 0) + 0.5) / (found + 0.5));
}

static void sample(DsMatcher *matcher, const DsQuery *query)
{
    for (guint i = 0; query->children && i < query->children->len; i++)
        sample(matcher, query->children->pdata[i]);
    if (!ds_leaf_is_words(query))
        return;
    DsMatches *matches = ds_words_find(&matcher->range, query);
    g_hash_table_insert(matcher->sampled, (gpointer)query, matches);
    DsRarities *rarities = matcher->rarities;
    DS_HOLD(&rarities->lock);
    gsize found = GPOINTER_TO_SIZE(g_hash_table_lookup(rarities->found, query)) + matches->len;
    g_hash_table_insert(rarities->found, (gpointer)query, GSIZE_TO_POINTER(found));
}

static gint64 count_documents(DsConnection *connection)
{
    return ds_sql_run(connection, ds_sql(connection, "SELECT sum(value) FROM counters WHERE name != 'sequence'", ""));
}

DsMatcher *ds_matcher_new(DsShards *shards, DsConnection *connection, const DsQuery *query, DsRarities *rarities)
{
    gint64 first = ds_sql_run(connection, ds_sql(connection, "SELECT min(key) FROM documents", ""));
    DsMatcher *matcher = g_new(DsMatcher, 1);
    *matcher = (DsMatcher){
        .range.shards = shards,
        .range.connection = connection,
        .range.low = first,
        .range.high = first + RANGE_KEYS,
        .range.scored = rarities != NULL,
        .range.has_duplicates = ds_sql_run(connection, ds_sql(connection, "SELECT 1 FROM duplicates", "")) != 0,
        .range.expansions = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
        .end = first ? ds_sql_run(connection, ds_sql(connection, "SELECT max(key) FROM documents", "")) + 1 : 0,
        .stride = RANGE_KEYS,
        .query = query,
        .rarities = rarities,
        .sampled = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
    };
    if (rarities && query) {
        sample(matcher, query);
        gint64 documents = count_documents(connection);
        DS_HOLD(&rarities->lock);
        rarities->sampled += MIN(documents, RANGE_DOCUMENTS);
    }
    return matcher;
}

/* The slices take turns at short ranges, so a document stays in its slice while the shard grows. */
void ds_matcher_keep_slice(DsMatcher *matcher, guint slice, guint slices)
{
    DsKeyRange *range = &matcher->range;
    matcher->stride = slices * SLICE_RANGE_KEYS;
    range->low += (slice + range->connection->shard) % slices * SLICE_RANGE_KEYS - range->low % matcher->stride;
    range->high = range->low + SLICE_RANGE_KEYS;
}

void ds_matcher_free(DsMatcher *matcher)
{
    if (!matcher)
        return;
    g_hash_table_unref(matcher->range.expansions);
    g_hash_table_unref(matcher->sampled);
    g_clear_pointer(&matcher->current, g_array_unref);
    g_free(matcher);
}

static void scale(DsMatches *matches, float factor)
{
    for (guint i = 0; factor != 1 && i < matches->len; i++)
        ds_match_at(matches, i)->score *= factor;
}

static gboolean is_indexed(const DsQuery *query)
{
    if (!query->children)
        return ds_leaf_is_indexed(query);
    guint indexed = 0;
    for (guint i = 0; (query->kind == DS_QUERY_AND || query->kind == DS_QUERY_OR) && i < query->children->len; i++)
        indexed += is_indexed(query->children->pdata[i]);
    return query->kind == DS_QUERY_OR ? indexed == query->children->len : indexed > 0;
}

static DsMatches *evaluate(DsMatcher *matcher, const DsQuery *query, const DsMatches *candidates);

static DsMatches *every(DsMatcher *matcher, const DsMatches *candidates)
{
    if (!candidates)
        return ds_filter_find(&matcher->range, NULL, NULL);
    DsMatches *all = g_array_copy((GArray *)candidates);
    scale(all, 0);
    return all;
}

/* What CATEGORIZE asks. No document does, since each write derives its category. */
static gboolean asks_for_no_category(const DsQuery *query)
{
    const DsQuery *negated = query->kind == DS_QUERY_NOT ? query->children->pdata[0] : NULL;
    return negated && negated->kind == DS_QUERY_EXISTS && negated->field == DS_FIELD_CATEGORY;
}

/* Children that have an index go first, and leave the others few documents to test. */
static DsMatches *evaluate_and(DsMatcher *matcher, const GPtrArray *children, const DsMatches *candidates)
{
    for (guint i = 0; i < children->len; i++)
        if (asks_for_no_category(children->pdata[i]))
            return ds_matches_new();
    DsMatches *kept = NULL;
    for (guint pass = 0; pass < 2; pass++) {
        for (guint i = 0; i < children->len && (!kept || kept->len); i++) {
            if (is_indexed(children->pdata[i]) != (pass == 0))
                continue;
            g_autoptr(DsMatches) before = g_steal_pointer(&kept);
            g_autoptr(DsMatches) found = evaluate(matcher, children->pdata[i], before ? before : candidates);
            kept = before ? ds_matches_merge(found, before, DS_KEEP_BOTH) : g_steal_pointer(&found);
        }
    }
    return kept ? kept : every(matcher, candidates);
}

static DsMatches *evaluate_branch(DsMatcher *matcher, const DsQuery *query, const DsMatches *candidates)
{
    if (query->kind == DS_QUERY_AND)
        return evaluate_and(matcher, query->children, candidates);
    if (query->kind == DS_QUERY_OPTIONAL && !matcher->rarities)
        return every(matcher, candidates);
    DsUnion sum = {.keep = DS_KEEP_ALL};
    for (guint i = 0; i < query->children->len; i++)
        ds_union_add(&sum, evaluate(matcher, query->children->pdata[i], candidates));
    g_autoptr(DsMatches) any = ds_union_finish(&sum);
    if (query->kind == DS_QUERY_OR)
        return g_steal_pointer(&any);
    g_autoptr(DsMatches) all = every(matcher, candidates);
    return ds_matches_merge(all, any, query->kind == DS_QUERY_NOT ? DS_KEEP_LEFT : DS_KEEP_LEFT | DS_KEEP_BOTH);
}

/* Takes over `found`. */
static DsMatches *keep_candidates(DsMatcher *matcher, DsMatches *found, const DsMatches *candidates)
{
    if (!candidates)
        return found;
    g_autoptr(DsMatches) anywhere = found, all = every(matcher, candidates);
    return ds_matches_merge(anywhere, all, DS_KEEP_BOTH);
}

static DsMatches *evaluate_leaf(DsMatcher *matcher, const DsQuery *leaf, const DsMatches *candidates)
{
    if (!ds_leaf_is_indexed(leaf))
        return ds_filter_find(&matcher->range, leaf, candidates);
    g_autoptr(DsMatches) found = NULL;
    if (!g_hash_table_steal_extended(matcher->sampled, leaf, NULL, (gpointer *)&found))
        found = ds_leaf_is_words(leaf) ? ds_words_find(&matcher->range, leaf) : ds_indexed_find(&matcher->range, leaf);
    if (matcher->rarities)
        scale(found, rarity_of(matcher->rarities, leaf));
    return keep_candidates(matcher, g_steal_pointer(&found), candidates);
}

/* Those of the `candidates` that match, or with NULL of the whole range, each with only this query's score. */
static DsMatches *evaluate(DsMatcher *matcher, const DsQuery *query, const DsMatches *candidates)
{
    DsMatches *found =
        query->children ? evaluate_branch(matcher, query, candidates) : evaluate_leaf(matcher, query, candidates);
    if (query->with_copies) {
        g_autoptr(DsMatches) own = found;
        g_autoptr(DsMatches) copied = keep_candidates(matcher, ds_copies_find(&matcher->range, query), candidates);
        found = ds_matches_merge(own, copied, DS_KEEP_ALL);
    }
    scale(found, (float)query->boost);
    return found;
}

DsMatches *ds_matcher_next(DsMatcher *matcher)
{
    DsKeyRange *range = &matcher->range;
    g_clear_pointer(&matcher->current, g_array_unref);
    if (range->low >= matcher->end || range->connection->error)
        return NULL;
    matcher->current = matcher->query ? evaluate(matcher, matcher->query, NULL) : every(matcher, NULL);
    g_hash_table_remove_all(matcher->sampled);
    range->low += matcher->stride;
    range->high += matcher->stride;
    return matcher->current;
}

guint64 ds_count_matches(DsShards *shards, DsConnection *connection, const DsQuery *query)
{
    if (!query)
        return count_documents(connection);
    if (query->kind == DS_QUERY_TERM && query->field == DS_FIELD_STATE && !g_str_equal(query->text, "sequence"))
        return ds_counter(connection, query->text);
    g_autoptr(DsMatcher) matcher = ds_matcher_new(shards, connection, query, NULL);
    guint64 count = 0;
    for (const DsMatches *matches; (matches = ds_matcher_next(matcher));)
        count += matches->len;
    return count;
}
