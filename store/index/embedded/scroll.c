/* The reads that hand over what is stored. */
#include <stdatomic.h>
#include <string.h>

#include "store/index/embedded/ids.h"
#include "store/index/embedded/matcher.h"
#include "store/index/embedded/reads.h"
#include "store/index/embedded/rows.h"
#include "store/index/embedded/vocabulary.h"
#include "store/index/words.h"

enum {
    /* Up to this many documents are put in an order that does not depend on the run. More are read as they lie on the
     * disk. */
    MOST_ORDERED = 25000,
    REMEMBERED_BITS = 22,
    WORDS_IN_BATCH = 64,
};

gboolean ds_embedded_get(DsIndex *index, const char *id, const char *root_id, DsDocument **document, GError **error)
{
    DsShards *shards = ds_shards_of(index);
    guint shard = ds_shard_of(shards, id);
    DsConnection *connection = ds_shard_read(shards, shard);
    g_autoptr(DsDocument) found = ds_document_load(connection, ds_key_of_id(connection, id), TRUE);
    gboolean done = ds_shard_done(shards, connection, error);
    *document = done ? g_steal_pointer(&found) : NULL;
    return done;
}

typedef struct {
    gint64 key, id_hash;
} Place;

static int compare_places(gconstpointer left, gconstpointer right)
{
    const Place *a = left, *b = right;
    return (a->id_hash > b->id_hash) - (a->id_hash < b->id_hash);
}

static void order_by_id(DsConnection *connection, DsMatches *matches)
{
    g_autoptr(GArray) places = g_array_sized_new(FALSE, FALSE, sizeof(Place), matches->len);
    DsRowReader reader = ds_row_reader(connection, "documents", "hash");
    for (guint i = 0; i < matches->len && ds_row_reader_seek(&reader, ds_match_at(matches, i)->key); i++)
        g_array_append_vals(places, &(Place){ds_match_at(matches, i)->key, sqlite3_column_int64(reader.row, 1)}, 1);
    g_array_sort(places, compare_places);
    for (guint i = 0; i < places->len; i++)
        ds_match_at(matches, i)->key = g_array_index(places, Place, i).key;
}

/* Work that is done on every shard. The first failure is kept. */
typedef struct {
    DsShards *shards;
    void (*work)(DsShards *shards, DsConnection *connection, gpointer data);
    gpointer data;
    GError *error;
} Round;

static void work_on_shard(guint shard, gpointer data)
{
    Round *round = data;
    if (g_atomic_pointer_get(&round->error))
        return;
    DsConnection *connection = ds_shard_read(round->shards, shard);
    round->work(round->shards, connection, round->data);
    GError *error = NULL;
    if (!ds_shard_done(round->shards, connection, &error) &&
        !g_atomic_pointer_compare_and_exchange(&round->error, NULL, error))
        g_error_free(error);
}

static gboolean run_round(Round round, gboolean in_parallel, GError **error)
{
    if (in_parallel)
        ds_in_parallel(ds_shards_count(round.shards), work_on_shard, &round);
    for (guint shard = 0; !in_parallel && shard < ds_shards_count(round.shards); shard++)
        work_on_shard(shard, &round);
    if (round.error)
        g_propagate_error(error, round.error);
    return !round.error;
}

typedef struct {
    const DsScroll *scroll;
    const DsQuery *query;
    DsDocumentFunc visit;
    gpointer data;
    gint stopped;
} Visit;

static void scroll_shard(DsShards *shards, DsConnection *connection, gpointer data)
{
    Visit *visit = data;
    g_autoptr(DsMatcher) matcher = ds_matcher_new(shards, connection, visit->query, NULL);
    if (visit->scroll->slices)
        ds_matcher_keep_slice(matcher, visit->scroll->slice, visit->scroll->slices);
    for (DsMatches *matches; !g_atomic_int_get(&visit->stopped) && (matches = ds_matcher_next(matcher));) {
        if (matches->len <= MOST_ORDERED)
            order_by_id(connection, matches);
        for (guint i = 0; i < matches->len && !g_atomic_int_get(&visit->stopped); i++) {
            g_autoptr(DsDocument) document =
                ds_document_load(connection, ds_match_at(matches, i)->key, visit->scroll->with_content);
            if (document && !visit->visit(document, visit->data))
                g_atomic_int_set(&visit->stopped, TRUE);
        }
    }
}

static gboolean scroll_shards(DsShards *shards, const DsQuery *query, Visit *visit, GError **error)
{
    visit->query = query;
    return run_round((Round){shards, scroll_shard, visit}, visit->scroll->in_parallel, error);
}

gboolean ds_embedded_scroll(DsIndex *index, const DsScroll *scroll, DsDocumentFunc visit, gpointer data, GError **error)
{
    Visit state = {.scroll = scroll, .visit = visit, .data = data};
    if (!scroll->by_language)
        return scroll_shards(ds_shards_of(index), scroll->query, &state, error);
    g_autoptr(GPtrArray) languages = ds_embedded_facet(index, scroll->query, "language", 0, error);
    for (guint i = 0; languages && i <= languages->len; i++) {
        DsQuery *language = i < languages->len
                                ? ds_query_term(DS_FIELD_LANGUAGE, ((DsBucket *)languages->pdata[i])->value)
                                : ds_query_not(ds_query_exists(DS_FIELD_LANGUAGE));
        g_autoptr(DsQuery) query = ds_query_and(language, ds_query_copy(scroll->query));
        if (!scroll_shards(ds_shards_of(index), query, &state, error))
            return FALSE;
    }
    return languages != NULL;
}

typedef struct {
    guint first, end;
} ShardSpan;

/* The shard of one document, or with NULL all of them. */
static ShardSpan shards_holding(const DsShards *shards, const char *id)
{
    guint first = id ? ds_shard_of(shards, id) : 0;
    return (ShardSpan){first, id ? first + 1 : ds_shards_count(shards)};
}

gboolean ds_embedded_scroll_duplicates(DsIndex *index, const char *document_id, DsDuplicateFunc visit, gpointer data,
                                       GError **error)
{
    DsShards *shards = ds_shards_of(index);
    ShardSpan span = shards_holding(shards, document_id);
    gboolean stopped = FALSE;
    for (guint shard = span.first; shard < span.end && !stopped; shard++) {
        DsConnection *connection = ds_shard_read(shards, shard);
        sqlite3_stmt *rows = ds_sql(connection,
                                    "SELECT id, path, document_id FROM duplicates WHERE document_hash BETWEEN ?1 AND ?2"
                                    " AND (?3 IS NULL OR document_id = ?3) ORDER BY document_hash, id",
                                    "iis", document_id ? ds_id_hash(document_id) : 0,
                                    document_id ? ds_id_hash(document_id) : G_MAXINT64, document_id);
        while (!stopped && ds_sql_next(connection, rows))
            stopped = !visit(&(DsDuplicate){ds_sql_text(rows, 0), ds_sql_text(rows, 1), ds_sql_text(rows, 2)}, data);
        if (!ds_shard_done(shards, connection, error))
            return FALSE;
    }
    return TRUE;
}

/* Returns FALSE to stop. */
static gboolean visit_entities(DsConnection *connection, gint64 key, DsEntityFunc visit, gpointer data)
{
    sqlite3_stmt *rows =
        ds_sql(connection,
               "SELECT documents.id, entities.id, mention, entities.category, extractor, header, offsets"
               " FROM entities CROSS JOIN documents ON key = document WHERE document = ?",
               "i", key);
    while (ds_sql_next(connection, rows)) {
        g_autoptr(GArray) offsets = g_array_new(FALSE, FALSE, sizeof(gint32));
        const void *stored = sqlite3_column_blob(rows, 6);
        g_array_append_vals(offsets, stored, sqlite3_column_bytes(rows, 6) / sizeof(gint32));
        for (guint i = 0; i < offsets->len; i++)
            g_array_index(offsets, gint32, i) = GINT32_FROM_LE(g_array_index(offsets, gint32, i));
        DsEntity entity = {.id = (char *)ds_sql_text(rows, 1),
                           .mention = (char *)ds_sql_text(rows, 2),
                           .category = (char *)ds_sql_text(rows, 3),
                           .extractor = (char *)ds_sql_text(rows, 4),
                           .header = (char *)ds_sql_text(rows, 5),
                           .offsets = offsets};
        if (!visit(ds_sql_text(rows, 0), &entity, data))
            return FALSE;
    }
    return TRUE;
}

gboolean ds_embedded_scroll_entities(DsIndex *index, const DsQuery *query, DsEntityFunc visit, gpointer data,
                                     GError **error)
{
    DsShards *shards = ds_shards_of(index);
    gboolean is_of_one = query && query->kind == DS_QUERY_TERM && query->field == DS_FIELD_ID;
    ShardSpan span = shards_holding(shards, is_of_one ? query->text : NULL);
    gboolean stopped = FALSE;
    for (guint shard = span.first; shard < span.end && !stopped; shard++) {
        DsConnection *connection = ds_shard_read(shards, shard);
        g_autoptr(DsMatcher) matcher = ds_matcher_new(shards, connection, query, NULL);
        for (const DsMatches *matches; !stopped && (matches = ds_matcher_next(matcher));)
            for (guint i = 0; i < matches->len && !stopped; i++)
                stopped = !visit_entities(connection, ds_match_at(matches, i)->key, visit, data);
        if (!ds_shard_done(shards, connection, error))
            return FALSE;
    }
    return TRUE;
}

typedef struct {
    DsWordFunc visit;
    gpointer data;
    _Atomic gint64 *remembered; /* hashes of words that were visited, which spare most repeats */
} WordVisit;

/* Words wait here while their slots, which are seldom in the processor's cache, are fetched. */
typedef struct {
    const WordVisit *words;
    guint count;
    gint64 hashes[WORDS_IN_BATCH];
    char texts[WORDS_IN_BATCH][DS_MAX_WORD + 1];
} WordBatch;

static _Atomic gint64 *slot_of(const WordVisit *words, gint64 hash)
{
    return &words->remembered[hash >> (63 - REMEMBERED_BITS)];
}

static void visit_unless_remembered(WordBatch *batch)
{
    for (guint i = 0; i < batch->count; i++) {
        _Atomic gint64 *slot = slot_of(batch->words, batch->hashes[i]);
        if (atomic_load_explicit(slot, memory_order_relaxed) == batch->hashes[i])
            continue;
        atomic_store_explicit(slot, batch->hashes[i], memory_order_relaxed);
        batch->words->visit(batch->texts[i], batch->words->data);
    }
    batch->count = 0;
}

static gsize add_to_batch(const char *word, gsize length, gpointer data)
{
    WordBatch *batch = data;
    batch->hashes[batch->count] = ds_id_hash(word);
    __builtin_prefetch(slot_of(batch->words, batch->hashes[batch->count]));
    memcpy(batch->texts[batch->count], word, length + 1);
    if (++batch->count == WORDS_IN_BATCH)
        visit_unless_remembered(batch);
    return 0;
}

static void scroll_shard_words(DsShards *shards, DsConnection *connection, gpointer words)
{
    WordBatch batch = {.words = words};
    ds_vocabulary_scan(connection, "", add_to_batch, &batch);
    visit_unless_remembered(&batch);
}

gboolean ds_embedded_scroll_words(DsIndex *index, DsWordFunc visit, gpointer data, GError **error)
{
    g_autofree gpointer remembered = g_new0(_Atomic gint64, 1 << REMEMBERED_BITS);
    return run_round((Round){ds_shards_of(index), scroll_shard_words, &(WordVisit){visit, data, remembered}}, TRUE,
                     error);
}
