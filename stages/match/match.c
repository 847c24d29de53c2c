#include "stages/match/match.h"

#include <string.h>

#include "engine/lock.h"
#include "stages/extract/filter.h"
#include "stages/match/candidates.h"
#include "stages/match/finder.h"
#include "store/custom_properties.h"
#include "store/index/query.h"
#include "store/index/snippet.h"
#include "store/json.h"

enum {
    BATCH_SIZE = 256 * 1024, /* of text that a thread takes at once */
    DOCUMENT_OVERHEAD = 2048,
    IDS_IN_A_QUERY = 500, /* Elasticsearch takes 1,024 clauses */
};

static const struct {
    const char *name, *field;
} searched_metadata[] = {
    {DS_META_FROM, "sender"},       {DS_META_FROM_NAME, "sender"},        {DS_META_TO, "recipients"},
    {DS_META_CC, "recipients"},     {DS_META_BCC, "recipients"},          {DS_META_SUBJECT, "subject"},
    {DS_META_TITLE, "title"},       {DS_META_CREATOR, "author"},          {DS_META_LAST_AUTHOR, "author"},
    {DS_META_KEYWORDS, "keywords"}, {DS_META_DESCRIPTION, "description"}, {DS_META_FROM_EMAIL, "sender"},
    {DS_META_FOLDER, "folder"},     {DS_META_CUSTOM, "properties"},
};

typedef struct {
    const DsNames *names;
    DsSenses *known; /* the index's words that have a meaning; NULL if it cannot list its words */
    guint limit;
    GAsyncQueue *finders; /* idle */
    GThreadPool *pool;
    GPtrArray *batch; /* DsDocument */
    gsize batch_size;
    GMutex lock;
    GArray *results;
} Match;

typedef struct {
    DsDifference difference;
    const char *text, *field;
    DsSpan span;
} Place;

typedef struct {
    GHashTable *best; /* from a name's number to its Place */
    const char *text, *field;
} Reading;

char *ds_evidence_reason(const DsEvidence *evidence)
{
    static const char *const differences[] = {"accents",      "spacing",  "word order", "transliteration", "extra word",
                                              "missing word", "spelling", "OCR slip",   "initials"};
    GString *reason = g_string_new(evidence->difference ? "" : "exact");
    for (gsize i = 0; i < G_N_ELEMENTS(differences); i++)
        if (evidence->difference >> i & 1)
            g_string_append_printf(reason, "%s%s", reason->len ? ", " : "", differences[i]);
    if (evidence->field)
        g_string_append_printf(reason, "; in the %s", evidence->field);
    return g_string_free(reason, FALSE);
}

static int compare_evidence(gconstpointer left, gconstpointer right)
{
    const DsEvidence *a = left, *b = right;
    int order = (int)a->difference - (int)b->difference;
    if (!order)
        order = g_strcmp0(a->path, b->path);
    if (!order)
        order = g_strcmp0(a->location, b->location);
    return order ? order : strcmp(a->id, b->id);
}

static void clear_evidence(gpointer data)
{
    DsEvidence *evidence = data;
    g_free(evidence->variant);
    g_free(evidence->snippet);
    g_free(evidence->id);
    g_free(evidence->path);
    g_free(evidence->location);
}

static void keep_closest(GArray *evidence, guint limit)
{
    g_array_sort(evidence, compare_evidence);
    if (limit && evidence->len > limit)
        g_array_set_size(evidence, limit);
}

static void record(Match *match, guint name, const DsDocument *document, const Place *place)
{
    g_autoptr(GArray) shown = g_array_new(FALSE, FALSE, sizeof(DsSpan));
    DsEvidence evidence = {.difference = place->difference,
                           .field = place->field,
                           .snippet = ds_snippet(place->text, &place->span, 1, shown),
                           .page = place->field ? 0 : ds_document_page_at(document, place->span.start),
                           .id = g_strdup(document->id),
                           .path = g_strdup(document->path),
                           .location = g_strdup(document->location)};
    DsSpan variant = g_array_index(shown, DsSpan, 0);
    evidence.variant = g_strndup(evidence.snippet + variant.start, variant.end - variant.start);
    DS_HOLD(&match->lock);
    DsNameResult *result = &g_array_index(match->results, DsNameResult, name);
    result->documents++;
    g_array_append_val(result->evidence, evidence);
    if (match->limit && result->evidence->len / 2 > match->limit)
        keep_closest(result->evidence, match->limit);
}

static void note_place(guint name, DsSpan span, DsDifference difference, gpointer data)
{
    Reading *reading = data;
    const Place *best = g_hash_table_lookup(reading->best, GUINT_TO_POINTER(name));
    Place place = {difference, reading->text, reading->field, span};
    if (!best || difference < best->difference)
        g_hash_table_insert(reading->best, GUINT_TO_POINTER(name), g_memdup2(&place, sizeof place));
}

static void read_text(DsFinder *finder, GHashTable *best, const char *text, const char *field)
{
    if (text)
        ds_finder_scan(finder, text, note_place, &(Reading){best, text, field});
}

static void record_all(Match *match, GHashTable *best, const DsDocument *document)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, best);
    for (gpointer name, place; g_hash_table_iter_next(&each, &name, &place);)
        record(match, GPOINTER_TO_UINT(name), document, place);
}

/* The part of its place that its containers do not have. */
static char *own_path(const DsDocument *document)
{
    if (!document->level)
        return document->path ? ds_path_escape(document->path) : NULL;
    const char *last_step =
        document->location && document->level > 1 ? g_strrstr(document->location, DS_LOCATION_SEPARATOR) : NULL;
    return g_strdup(last_step ? last_step + strlen(DS_LOCATION_SEPARATOR) : document->location);
}

static void read_document(Match *match, DsFinder *finder, const DsDocument *document)
{
    g_autoptr(GHashTable) best = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    read_text(finder, best, document->content, NULL);
    for (guint i = 0; i < document->metadata->len; i++) {
        const DsMetadataEntry *entry = &g_array_index(document->metadata, DsMetadataEntry, i);
        for (gsize j = 0; j < G_N_ELEMENTS(searched_metadata); j++)
            if (g_str_equal(entry->name, searched_metadata[j].name))
                read_text(finder, best, entry->value, searched_metadata[j].field);
    }
    g_autofree char *path = own_path(document);
    read_text(finder, best, document->name, "file name");
    read_text(finder, best, path, "path");
    record_all(match, best, document);
}

static DsFinder *take_finder(Match *match)
{
    DsFinder *finder = g_async_queue_try_pop(match->finders);
    return finder ? finder : ds_finder_new(match->names, match->known);
}

static gboolean read_at_once(DsDocument *document, gpointer data)
{
    Match *match = data;
    DsFinder *finder = take_finder(match);
    read_document(match, finder, document);
    g_async_queue_push(match->finders, finder);
    return TRUE;
}

static void read_batch(gpointer batch, gpointer data)
{
    Match *match = data;
    g_autoptr(GPtrArray) documents = batch;
    DsFinder *finder = take_finder(match);
    for (guint i = 0; i < documents->len; i++)
        read_document(match, finder, documents->pdata[i]);
    g_async_queue_push(match->finders, finder);
}

static GPtrArray *new_batch(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)ds_document_free);
}

static gboolean take_document(DsDocument *document, gpointer data)
{
    Match *match = data;
    g_ptr_array_add(match->batch, ds_document_copy(document));
    match->batch_size += DOCUMENT_OVERHEAD + (document->content ? strlen(document->content) : 0);
    if (match->batch_size < BATCH_SIZE)
        return TRUE;
    /* When the pool is behind, this thread helps it instead of fetching more. */
    if (g_thread_pool_unprocessed(match->pool) > (guint)g_thread_pool_get_max_threads(match->pool))
        read_batch(match->batch, match);
    else
        g_thread_pool_push(match->pool, match->batch, NULL);
    match->batch = new_batch();
    match->batch_size = 0;
    return TRUE;
}

/* For an index that lists its words, and has threads of its own. */
static gboolean read_candidates(Match *match, DsIndex *index, const DsQuery *within, GError **error)
{
    g_autoptr(DsSenses) known = ds_senses_new();
    match->known = known;
    DsQuery *candidates = ds_candidates(index, match->names, known, error);
    if (!candidates)
        return FALSE;
    g_autoptr(DsQuery) query = ds_query_and(candidates, within ? ds_query_copy(within) : NULL);
    DsScroll scroll = {.query = query, .with_content = TRUE, .in_parallel = TRUE};
    return index->scroll(index, &scroll, read_at_once, match, error);
}

static gboolean read_all(Match *match, DsIndex *index, const DsQuery *within, GError **error)
{
    match->pool = g_thread_pool_new(read_batch, match, (gint)MAX(g_get_num_processors() - 1, 1), FALSE, NULL);
    match->batch = new_batch();
    gboolean done =
        index->scroll(index, &(DsScroll){.query = within, .with_content = TRUE}, take_document, match, error);
    read_batch(match->batch, match);
    g_thread_pool_free(match->pool, FALSE, TRUE);
    return done;
}

typedef struct {
    Match *match;
    DsFinder *finder;
    DsIndex *index;
    const DsQuery *within;
    GHashTable *waiting; /* from a root's id to the paths of those of its copies that have a name */
    GError *error;
} CopyReading;

/* Returns whether the path has a name, and records it for the root unless that is NULL. */
static gboolean read_copy(const CopyReading *reading, const char *path, const DsDocument *root)
{
    g_autoptr(GHashTable) best = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autofree char *text = ds_path_escape(path);
    read_text(reading->finder, best, text, "path of a copy");
    if (root)
        record_all(reading->match, best, &(DsDocument){.id = root->id, .path = (char *)path});
    return g_hash_table_size(best) > 0;
}

static gboolean record_copies(DsDocument *root, gpointer data)
{
    const CopyReading *reading = data;
    const GPtrArray *paths = g_hash_table_lookup(reading->waiting, root->id);
    for (guint i = 0; i < paths->len; i++)
        read_copy(reading, paths->pdata[i], root);
    return TRUE;
}

static gboolean record_waiting(CopyReading *reading)
{
    DsQuery *ids = ds_query_branch(DS_QUERY_OR, NULL);
    GHashTableIter each;
    g_hash_table_iter_init(&each, reading->waiting);
    for (gpointer id; g_hash_table_iter_next(&each, &id, NULL);)
        ds_query_add(ids, ds_query_term(DS_FIELD_ID, id));
    g_autoptr(DsQuery) query = ds_query_and(ids, ds_query_copy(reading->within));
    gboolean done = !ids->children->len ||
                    reading->index->scroll(reading->index, &(DsScroll){query}, record_copies, reading, &reading->error);
    g_hash_table_remove_all(reading->waiting);
    return done;
}

static gboolean take_copy(const DsDuplicate *duplicate, gpointer data)
{
    CopyReading *reading = data;
    if (!read_copy(reading, duplicate->path, NULL))
        return TRUE;
    GPtrArray *paths = g_hash_table_lookup(reading->waiting, duplicate->document_id);
    if (!paths)
        g_hash_table_insert(reading->waiting, g_strdup(duplicate->document_id),
                            paths = g_ptr_array_new_with_free_func(g_free));
    g_ptr_array_add(paths, g_strdup(duplicate->path));
    return g_hash_table_size(reading->waiting) < IDS_IN_A_QUERY || record_waiting(reading);
}

/* A name may be only in what a copy of a file was called. */
static gboolean read_copies(Match *match, DsIndex *index, const DsQuery *within, GError **error)
{
    g_autoptr(GHashTable) waiting =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    CopyReading reading = {match, ds_finder_new(match->names, NULL), index, within, waiting};
    gboolean done =
        index->scroll_duplicates(index, NULL, take_copy, &reading, error) && !reading.error && record_waiting(&reading);
    ds_finder_free(reading.finder);
    if (reading.error)
        g_propagate_error(error, reading.error);
    return done;
}

static void clear_result(gpointer result)
{
    g_array_unref(((DsNameResult *)result)->evidence);
}

static GArray *empty_results(const DsNames *names)
{
    GArray *results = g_array_new(FALSE, FALSE, sizeof(DsNameResult));
    g_array_set_clear_func(results, clear_result);
    for (guint i = 0; i < names->all->len; i++) {
        const DsName *name = &g_array_index(names->all, DsName, i);
        DsNameResult result = {.evidence = g_array_new(FALSE, FALSE, sizeof(DsEvidence))};
        g_array_set_clear_func(result.evidence, clear_evidence);
        if (!name->parts->len)
            result.refusal = ds_words_next(&(DsWords){.text = name->text}) ? "it is too long for a name"
                                                                           : "it has no letter or digit";
        g_array_append_val(results, result);
    }
    return results;
}

GArray *ds_match_names(DsIndex *index, const GPtrArray *names, const DsQuery *within, guint limit, GError **error)
{
    g_autoptr(DsNames) parsed = ds_names_new(names);
    g_autoptr(GArray) results = empty_results(parsed);
    g_autoptr(GAsyncQueue) finders = g_async_queue_new_full((GDestroyNotify)ds_finder_free);
    Match match = {.names = parsed, .limit = limit, .finders = finders, .results = results};
    g_mutex_init(&match.lock);
    gboolean done = (index->scroll_words ? read_candidates : read_all)(&match, index, within, error) &&
                    read_copies(&match, index, within, error);
    g_mutex_clear(&match.lock);
    if (!done)
        return NULL;
    for (guint i = 0; i < results->len; i++)
        keep_closest(g_array_index(results, DsNameResult, i).evidence, limit);
    return g_steal_pointer(&results);
}
