/* Ranks the matches of all the shards, and makes hits of the best. */
#include <string.h>

#include "engine/error.h"
#include "store/index/embedded/matcher.h"
#include "store/index/embedded/reads.h"
#include "store/index/embedded/rows.h"
#include "store/index/snippet.h"

enum {
    SPARE_FOR_COPIES = 64,
    MORE_FOR_COPIES = 16, /* times as many, when the spare ones were not enough */
    HITS_AT_ONCE = 2048,
};

typedef struct {
    gint64 key;
    guint shard;
    float score;
    gboolean lacks_value; /* to sort by */
    gint64 number;
    char *text;
    char *digest;
} Ranked;

typedef struct {
    DsConnection *connection;
    DsMatcher *matcher;
    GArray *best; /* Ranked */
    guint64 total;
} Part;

typedef struct {
    const DsSearch *search;
    DsShards *shards;
    const char *sort_column; /* NULL to sort by score */
    int direction;
    guint64 wanted; /* from each shard */
    DsRarities *rarities;
    Part *parts;
    GArray *page; /* Ranked */
    guint taken;  /* of the page, before `hits` */
    GPtrArray *hits;
} Search;

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_ranked(gconstpointer left, gconstpointer right, gpointer data)
{
    const Ranked *a = left, *b = right;
    const Search *search = data;
    int order = COMPARE(a->lacks_value, b->lacks_value);
    if (!order && search->sort_column) {
        order = a->text && b->text ? strcmp(a->text, b->text) : COMPARE(a->number, b->number);
        order *= search->direction;
    }
    if (!order)
        order = COMPARE(b->score, a->score);
    return order ? order : a->key != b->key ? COMPARE(a->key, b->key) : COMPARE(a->shard, b->shard);
}

static void clear_ranked(gpointer data)
{
    Ranked *ranked = data;
    g_free(ranked->text);
    g_free(ranked->digest);
}

static void keep_best(Search *search, GArray *ranked)
{
    g_array_sort_with_data(ranked, compare_ranked, search);
    g_array_set_size(ranked, (guint)MIN(ranked->len, search->wanted));
}

static void rank_matches(Search *search, guint shard, const DsMatches *matches)
{
    Part *part = &search->parts[shard];
    DsRowReader reader = {0};
    if (search->sort_column)
        reader = ds_row_reader(part->connection, "documents", search->sort_column);
    gboolean is_full = FALSE;
    for (guint i = 0; i < matches->len; i++) {
        Ranked one = {.key = ds_match_at(matches, i)->key, .shard = shard, .score = ds_match_at(matches, i)->score};
        if (search->sort_column && ds_row_reader_seek(&reader, one.key)) {
            int type = sqlite3_column_type(reader.row, 1);
            one.lacks_value = type == SQLITE_NULL;
            one.text = type == SQLITE_TEXT ? (char *)ds_sql_text(reader.row, 1) : NULL;
            one.number = one.text ? 0 : sqlite3_column_int64(reader.row, 1);
        }
        if (is_full && compare_ranked(&one, &g_array_index(part->best, Ranked, search->wanted - 1), search) > 0)
            continue;
        one.text = g_strdup(one.text);
        g_array_append_val(part->best, one);
        if (part->best->len >= 2 * search->wanted) {
            keep_best(search, part->best);
            is_full = TRUE;
        }
    }
}

static void start_shard(guint shard, gpointer data)
{
    Search *search = data;
    Part *part = &search->parts[shard];
    if (!part->connection)
        part->connection = ds_shard_read(search->shards, shard);
    part->matcher = ds_matcher_new(search->shards, part->connection, search->search->query, search->rarities);
}

static void rank_shard(guint shard, gpointer data)
{
    Search *search = data;
    Part *part = &search->parts[shard];
    g_autoptr(DsMatcher) matcher = g_steal_pointer(&part->matcher);
    part->total = 0;
    part->best = g_array_new(FALSE, FALSE, sizeof(Ranked));
    g_array_set_clear_func(part->best, clear_ranked);
    for (const DsMatches *matches; (matches = ds_matcher_next(matcher));) {
        part->total += matches->len;
        rank_matches(search, shard, matches);
    }
    keep_best(search, part->best);
}

static const char *load_digest(Search *search, Ranked *ranked)
{
    DsRowReader reader =
        ds_row_reader(search->parts[ranked->shard].connection, "documents", ds_field_column(DS_FIELD_DIGEST));
    if (ds_row_reader_seek(&reader, ranked->key))
        ranked->digest = g_strdup(ds_sql_text(reader.row, 1));
    return ranked->digest;
}

/* Fills `page`. Returns FALSE if copies have folded into too few hits, and more documents must be ranked. */
static gboolean rank(Search *search, guint64 *total)
{
    const DsSearch *asked = search->search;
    guint count = ds_shards_count(search->shards);
    g_autoptr(DsRarities) rarities = ds_rarities_new();
    search->rarities = search->sort_column ? NULL : rarities;
    ds_in_parallel(count, start_shard, search);
    ds_in_parallel(count, rank_shard, search);

    g_autoptr(GArray) best = g_array_new(FALSE, FALSE, sizeof(Ranked));
    g_array_set_clear_func(best, clear_ranked);
    *total = 0;
    for (Part *part = search->parts; part < search->parts + count; part++) {
        *total += part->total;
        g_array_append_vals(best, part->best->data, part->best->len);
        g_free(g_array_free(part->best, FALSE));
    }
    keep_best(search, best);

    g_autoptr(GHashTable) digests = g_hash_table_new(g_str_hash, g_str_equal);
    g_array_set_size(search->page, 0);
    for (guint i = 0, place = 0; i < best->len; i++) {
        Ranked *ranked = &g_array_index(best, Ranked, i);
        if (asked->fold_copies && load_digest(search, ranked) && !g_hash_table_add(digests, ranked->digest))
            continue;
        Ranked shown = {.key = ranked->key, .shard = ranked->shard, .score = ranked->score};
        if (place++ >= asked->offset)
            g_array_append_val(search->page, shown);
        if (asked->limit && search->page->len == asked->limit)
            return TRUE;
    }
    return best->len == *total;
}

static void load_hits(guint shard, gpointer data)
{
    Search *search = data;
    for (guint i = 0; i < search->hits->len; i++) {
        const Ranked *ranked = &g_array_index(search->page, Ranked, search->taken + i);
        if (ranked->shard != shard)
            continue;
        DsDocument *document = ds_document_load(search->parts[shard].connection, ranked->key, TRUE);
        if (!document) {
            ds_connection_damaged(search->parts[shard].connection);
            return;
        }
        DsHit *hit = search->hits->pdata[i] = g_new0(DsHit, 1);
        hit->document = document;
        hit->score = ranked->score;
        ds_hit_set_snippet(hit, search->search->query);
    }
}

static guint64 count_duplicates(DsConnection *connection, const char *id)
{
    return ds_sql_run(
        connection, ds_sql(connection, "SELECT count(*) FROM duplicates WHERE document_hash = ?", "i", ds_id_hash(id)));
}

/* Adds the shard's documents and duplicates that have each hit's bytes, the hit itself aside. */
static void count_copies(guint shard, gpointer data)
{
    Search *search = data;
    DsConnection *connection = search->parts[shard].connection;
    for (guint i = 0; i < search->hits->len; i++) {
        DsHit *hit = search->hits->pdata[i];
        if (!hit)
            continue;
        const DsDocument *document = hit->document;
        gboolean is_here = ds_shard_of(search->shards, document->id) == shard;
        guint64 copies = is_here ? count_duplicates(connection, document->id) : 0;
        if (document->digest) {
            g_autoptr(DsQuery) same = ds_query_term(DS_FIELD_DIGEST, document->digest);
            copies += ds_count_matches(search->shards, connection, same) - is_here;
            if (!g_str_equal(document->digest, document->id))
                copies += count_duplicates(connection, document->digest);
        }
        g_atomic_int_add(&hit->copies, (guint)copies);
    }
}

static void make_hits(Search *search)
{
    const DsSearch *asked = search->search;
    for (guint count;; search->taken += count) {
        guint left = search->page->len - search->taken;
        count = asked->take_early ? MIN(left, HITS_AT_ONCE) : left;
        g_ptr_array_set_size(search->hits, (gint)count);
        ds_in_parallel(ds_shards_count(search->shards), load_hits, search);
        ds_in_parallel(ds_shards_count(search->shards), count_copies, search);
        /* A hit is missing only when its shard has failed. */
        if (count == left || g_ptr_array_find(search->hits, NULL, NULL))
            return;
        gboolean goes_on = asked->take_early(search->hits, asked->data);
        g_ptr_array_set_size(search->hits, 0);
        if (!goes_on)
            return;
    }
}

static gboolean choose_order(Search *search, const char *sort, GError **error)
{
    static const struct {
        const char *name;
        DsField field;
    } orders[] = {
        {"date", DS_FIELD_CREATED},
        {"size", DS_FIELD_LENGTH},
        {"path", DS_FIELD_PATH},
        {"title", DS_FIELD_TITLE},
    };
    if (!sort)
        return TRUE;
    search->direction = sort[0] == '-' ? -1 : 1;
    for (gsize i = 0; i < G_N_ELEMENTS(orders); i++)
        if (g_str_equal(sort + (sort[0] == '-'), orders[i].name))
            search->sort_column = ds_field_column(orders[i].field);
    return search->sort_column ||
           ds_fail(error, DS_ERROR_USAGE, "cannot sort by \"%s\"; use date, size, path or title", sort);
}

GPtrArray *ds_embedded_search(DsIndex *index, const DsSearch *search, guint64 *total, GError **error)
{
    DsShards *shards = ds_shards_of(index);
    guint count = ds_shards_count(shards);
    g_autofree Part *parts = g_new0(Part, count);
    g_autoptr(GArray) page = g_array_new(FALSE, FALSE, sizeof(Ranked));
    g_autoptr(GPtrArray) hits = g_ptr_array_new_with_free_func((GDestroyNotify)ds_hit_free);
    Search state = {.search = search, .shards = shards, .parts = parts, .page = page, .hits = hits};
    if (!choose_order(&state, search->sort, error))
        return NULL;
    state.wanted = search->limit ? (guint64)search->offset + search->limit : G_MAXUINT;
    if (search->fold_copies)
        state.wanted = 2 * state.wanted + SPARE_FOR_COPIES;
    guint64 matching;
    while (!rank(&state, &matching))
        state.wanted *= MORE_FOR_COPIES;
    make_hits(&state);

    gboolean done = TRUE;
    for (guint shard = 0; shard < count; shard++)
        done = ds_shard_done(shards, parts[shard].connection, done ? error : NULL) && done;
    if (total)
        *total = matching;
    return done ? g_steal_pointer(&hits) : NULL;
}
