/* Counts documents by the values of a field. */
#include "engine/error.h"
#include "store/index/elasticsearch/reading.h"
#include "store/index/elasticsearch/translate.h"

enum {
    BUCKETS_AT_ONCE = 1000
};

typedef struct {
    const char *name;
    const char *kind; /* of aggregation */
    const char *source;
    const char *details; /* further aggregations in each bucket */
} Facet;

static const Facet facets[] = {
    {"state", "terms", "\"field\":\"ds.state\",\"missing\":\"read\"", ""},
    {"contentType", "terms", "\"field\":\"contentType\"", ""},
    {"language", "terms", "\"field\":\"language\"", ""},
    {"dirname", "terms", "\"field\":\"dirname\"", ""},
    {"month", "date_histogram",
     "\"field\":\"metadata.tika_metadata_dcterms_created\",\"calendar_interval\":\"month\",\"format\":\"uuuu-MM\","
     "\"min_doc_count\":1",
     ""},
    {"entity:", "terms", "\"field\":\"mentionNorm\"",
     "\"documents\":{\"parent\":{\"type\":\"NamedEntity\"}},"
     "\"example\":{\"top_hits\":{\"size\":1,\"_source\":[\"mention\"]}}"},
};

static void add_buckets(GPtrArray *buckets, json_object *found)
{
    for (gsize i = 0; i < ds_json_length(found); i++) {
        json_object *bucket = json_object_array_get_idx(found, i), *examples = ds_json_get(bucket, "example.hits.hits");
        const char *value = ds_json_length(examples)
                                ? ds_json_get_string(json_object_array_get_idx(examples, 0), "_source.mention")
                                : NULL;
        static const char *const keys[] = {"key_as_string", "key.value", "key"};
        for (gsize k = 0; !value && k < G_N_ELEMENTS(keys); k++)
            value = ds_json_get_string(bucket, keys[k]);
        DsBucket made = {ds_path_unescape(value ? value : ""),
                         ds_json_get_int(bucket, examples ? "documents.doc_count" : "doc_count")};
        g_ptr_array_add(buckets, g_memdup2(&made, sizeof made));
    }
}

/* `after` is NULL for the first page. Only a composite aggregation can list any number of values. */
static char *aggregation(const Facet *facet, guint limit, json_object *after)
{
    if (!g_str_equal(facet->kind, "terms"))
        return g_strdup_printf("\"%s\":{%s}", facet->kind, facet->source);
    if ((limit && limit <= BUCKETS_AT_ONCE) || g_str_equal(facet->name, "state"))
        return g_strdup_printf("\"terms\":{%s,\"size\":%u}", facet->source,
                               2 * MIN(limit, BUCKETS_AT_ONCE) + DS_STATE_COUNT);
    return g_strdup_printf("\"composite\":{\"size\":%d,\"sources\":[{\"value\":{\"terms\":{%s}}}]%s%s}",
                           BUCKETS_AT_ONCE, facet->source, after ? ",\"after\":" : "",
                           after ? json_object_to_json_string(after) : "");
}

static const Facet *find_facet(const char *field, GError **error)
{
    for (const Facet *facet = facets; facet < facets + G_N_ELEMENTS(facets); facet++)
        if (g_str_has_suffix(facet->name, ":") ? g_str_has_prefix(field, facet->name) : g_str_equal(field, facet->name))
            return facet;
    ds_fail(error, DS_ERROR_USAGE, "documents cannot be counted by \"%s\"", field);
    return NULL;
}

GPtrArray *ds_elastic_facet(DsIndex *index, const DsQuery *query, const char *field, guint limit, GError **error)
{
    const Facet *facet = find_facet(field, error);
    g_autofree char *documents = facet ? ds_elastic_select(DS_ELASTIC(index), query, error) : NULL;
    if (!documents)
        return NULL;
    g_autofree char *clause =
        *facet->details ? ds_elastic_entity_clause(documents, field + strlen(facet->name)) : g_strdup(documents);
    g_autoptr(GPtrArray) buckets = g_ptr_array_new_with_free_func((GDestroyNotify)ds_bucket_free);
    g_autoptr(json_object) reply = NULL;
    if (!ds_elastic_catch_up(DS_ELASTIC(index), error))
        return NULL;
    do {
        g_autofree char *wanted = aggregation(facet, limit, ds_json_get(reply, "aggregations.values.after_key"));
        json_object_put(reply);
        reply = ds_elastic_post(DS_ELASTIC(index), "_search",
                                g_strdup_printf("{\"size\":0,\"query\":%s,\"aggs\":{\"values\":{%s,\"aggs\":{%s}}}}",
                                                clause, wanted, facet->details),
                                error);
        if (!reply)
            return NULL;
        add_buckets(buckets, ds_json_get(reply, "aggregations.values.buckets"));
    } while (ds_json_get(reply, "aggregations.values.after_key"));
    return ds_buckets_keep_largest(g_steal_pointer(&buckets), limit);
}
