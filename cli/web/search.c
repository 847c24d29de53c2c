#include "cli/views/hit_json.h"
#include "cli/views/unwritten_or.h"
#include "cli/web/filters.h"
#include "cli/web/folders.h"
#include "cli/web/handlers.h"
#include "stages/index/coverage.h"
#include "store/index/query.h"
#include "store/json.h"

enum {
    HITS_ON_A_PAGE = 20,
    LAST_OFFSET = 100000,
    MOST_BUCKETS = 100,
};

gboolean ds_answer_search(DsExchange *exchange, GError **error)
{
    DsIndex *index = exchange->project->index;
    g_autoptr(DsQuery) query = NULL;
    /* One more than is shown tells whether there are more. */
    DsSearch search = {.sort = ds_exchange_value(exchange, "sort", 0),
                       .limit = HITS_ON_A_PAGE + 1,
                       .fold_copies = !ds_exchange_value(exchange, "all", 0)};
    if (!ds_filtered_query(exchange, NULL, &query, error) ||
        !ds_exchange_number(exchange, "offset", 0, LAST_OFFSET, &search.offset, error))
        return FALSE;
    search.query = query;
    guint64 total = 0;
    DsCoverage coverage;
    g_autoptr(GPtrArray) hits = index->search(index, &search, &total, error);
    g_autofree char *recordings = NULL;
    if (!hits || !ds_coverage_measure(exchange->project, &coverage, error) ||
        (!total && !ds_coverage_note_recordings(exchange->project, &recordings, error)))
        return FALSE;

    GString *out = g_string_append_c(exchange->body, '{');
    g_autofree char *missing = ds_coverage_missing(&coverage);
    ds_json_member_int(out, "total", (gint64)total);
    ds_json_member(out, "missing", missing);
    ds_json_member(out, "recordings", recordings);
    const char *typed = ds_exchange_value(exchange, "q", 0);
    if (typed && total > 1 && ds_has_unwritten_or(typed, query))
        g_string_append(out, ",\"anyTerm\":true");
    if (search.offset)
        ds_json_member_int(out, "previous", search.offset - MIN(search.offset, HITS_ON_A_PAGE));
    if (hits->len > HITS_ON_A_PAGE)
        ds_json_member_int(out, "next", search.offset + HITS_ON_A_PAGE);
    g_string_append(out, ",\"hits\":[");
    for (guint i = 0; i < MIN(hits->len, HITS_ON_A_PAGE); i++) {
        ds_json_comma(out);
        ds_hit_json(out, hits->pdata[i]);
    }
    g_string_append(out, "]}");
    return TRUE;
}

gboolean ds_answer_facet(DsExchange *exchange, GError **error)
{
    DsIndex *index = exchange->project->index;
    const DsFacet *facet = ds_facet_named(ds_exchange_value(exchange, "facet", 0), error);
    g_autoptr(DsQuery) query = NULL;
    if (!facet || !ds_filtered_query(exchange, facet->kind == DS_FACET_ANY_OF ? facet : NULL, &query, error))
        return FALSE;
    gboolean of_folders = facet->kind == DS_FACET_FOLDERS;
    const char *chosen = ds_exchange_value(exchange, facet->name, 0);
    g_autofree char *top = of_folders && chosen ? ds_path_unescape(chosen) : NULL;
    guint limit = facet->kind == DS_FACET_MONTHS ? 0 : MOST_BUCKETS;
    g_autoptr(GPtrArray) buckets = of_folders ? ds_count_folders(index, query, top, limit, error)
                                              : index->facet(index, query, facet->counted, limit, error);
    if (!buckets)
        return FALSE;

    GString *out = g_string_append_c(exchange->body, '[');
    for (guint i = 0; i < buckets->len; i++) {
        const DsBucket *bucket = buckets->pdata[i];
        g_string_append(out, i ? ",{" : "{");
        (of_folders ? ds_json_member_path : ds_json_member)(out, "value", bucket->value);
        ds_json_member_int(out, "count", (gint64)bucket->count);
        g_string_append_c(out, '}');
    }
    g_string_append_c(out, ']');
    return TRUE;
}
