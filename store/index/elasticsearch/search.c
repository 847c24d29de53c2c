/* A search first ranks bare ids, and then fetches the texts of the few that it shows. */
#include "engine/error.h"
#include "store/index/elasticsearch/reading.h"
#include "store/index/elasticsearch/record.h"
#include "store/index/snippet.h"

typedef struct {
    const DsSearch *search;
    guint passed;
    GHashTable *digests;
    GPtrArray *chosen; /* json_object */
} Ranking;

static gboolean choose_hit(json_object *hit, gpointer data)
{
    Ranking *ranking = data;
    const char *digest = ds_json_get_string(hit, "_source.ds.digest");
    if (ranking->search->fold_copies && digest && !g_hash_table_add(ranking->digests, g_strdup(digest)))
        return TRUE;
    if (ranking->passed++ >= ranking->search->offset)
        g_ptr_array_add(ranking->chosen, json_object_get(hit));
    return !ranking->search->limit || ranking->chosen->len < ranking->search->limit;
}

static json_object *count_copies(DsElasticIndex *self, json_object **chosen, guint count, GError **error)
{
    GString *body = g_string_new("{\"size\":0,\"query\":{\"terms\":{\"ds.digest\":[");
    for (guint i = 0; i < count; i++) {
        const char *digest = ds_json_get_string(chosen[i], "_source.ds.digest");
        ds_json_comma(body);
        ds_json_string(body, digest ? digest : "");
    }
    g_string_append_printf(body,
                           "]}},\"aggs\":{\"copies\":{\"terms\":{\"field\":\"ds.digest\",\"size\":%u},"
                           "\"aggs\":{\"duplicates\":{\"children\":{\"type\":\"Duplicate\"}}}}}}",
                           count);
    return ds_elastic_post(self, "_search", g_string_free(body, FALSE), error);
}

static guint copies_of(json_object *counts, const char *digest)
{
    json_object *buckets = ds_json_get(counts, "aggregations.copies.buckets");
    for (gsize i = 0; i < ds_json_length(buckets); i++) {
        json_object *bucket = json_object_array_get_idx(buckets, i);
        if (g_strcmp0(ds_json_get_string(bucket, "key"), digest) == 0)
            return (guint)(ds_json_get_int(bucket, "doc_count") - 1 + ds_json_get_int(bucket, "duplicates.doc_count"));
    }
    return 0;
}

static gboolean add_hits(DsElasticIndex *self, const DsQuery *query, json_object **chosen, guint count, GPtrArray *hits,
                         GError **error)
{
    GString *body = g_string_new("{\"docs\":[");
    for (guint i = 0; i < count; i++) {
        const char *id = ds_json_get_string(chosen[i], "_id"), *routing = ds_json_get_string(chosen[i], "_routing");
        ds_json_comma(body);
        ds_json_member(g_string_append_c(body, '{'), "_id", id);
        ds_json_member(body, "routing", routing ? routing : id);
        g_string_append_c(body, '}');
    }
    g_autoptr(json_object) reply =
        ds_elastic_post(self, "_mget", g_string_free(g_string_append(body, "]}"), FALSE), error);
    g_autoptr(json_object) copies = reply ? count_copies(self, chosen, count, error) : NULL;
    json_object *documents = ds_json_get(reply, "docs");
    for (gsize i = 0; copies && i < MIN(count, ds_json_length(documents)); i++) {
        DsElasticReply found = {503, json_object_array_get_idx(documents, i)};
        if (ds_json_get(found.body, "error"))
            return ds_elastic_fail(self->elastic, &found, error);
        DsHit hit = {ds_elastic_document(found.body, TRUE), json_object_get_double(ds_json_get(chosen[i], "_score"))};
        if (!hit.document)
            continue;
        hit.copies = copies_of(copies, hit.document->digest);
        ds_hit_set_snippet(&hit, query);
        g_ptr_array_add(hits, g_memdup2(&hit, sizeof hit));
    }
    return copies != NULL;
}

static char *sort_order(const char *sort, GError **error)
{
    static const char *const keys[][2] = {
        {"date", "creationDate"}, {"size", "contentLength"}, {"path", "path"}, {"title", "titleNorm"}};
    if (!sort)
        return g_strdup("[\"_score\"]");
    gboolean descending = sort[0] == '-';
    for (gsize i = 0; i < G_N_ELEMENTS(keys); i++)
        if (g_str_equal(sort + descending, keys[i][0]))
            return g_strdup_printf("[{\"%s\":{\"order\":\"%s\",\"unmapped_type\":\"long\"}}]", keys[i][1],
                                   descending ? "desc" : "asc");
    ds_fail(error, DS_ERROR_USAGE, "cannot sort by \"%s\"; choose date, size, path or title", sort);
    return NULL;
}

static void free_json(gpointer object)
{
    json_object_put(object);
}

GPtrArray *ds_elastic_search(DsIndex *index, const DsSearch *search, guint64 *total, GError **error)
{
    g_autofree char *sort = sort_order(search->sort, error);
    g_autofree char *clause = sort ? ds_elastic_select(DS_ELASTIC(index), search->query, error) : NULL;
    g_autoptr(GHashTable) digests = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) chosen = g_ptr_array_new_with_free_func(free_json);
    DsElasticScroll scroll = {clause, "[\"ds.digest\"]", sort,
                              .page_size = search->limit ? MAX(search->offset + search->limit, DS_TEXTS_AT_ONCE) : 0};
    if (!clause ||
        !ds_elastic_scroll(DS_ELASTIC(index), &scroll, choose_hit, &(Ranking){search, 0, digests, chosen}, error))
        return NULL;
    if (total)
        *total = scroll.total;
    g_autoptr(GPtrArray) hits = g_ptr_array_new_with_free_func((GDestroyNotify)ds_hit_free);
    for (guint done = 0; done < chosen->len; done += DS_TEXTS_AT_ONCE) {
        if (search->take_early && hits->len) {
            gboolean goes_on = search->take_early(hits, search->data);
            g_ptr_array_set_size(hits, 0);
            if (!goes_on)
                break;
        }
        if (!add_hits(DS_ELASTIC(index), search->query, (json_object **)chosen->pdata + done,
                      MIN(DS_TEXTS_AT_ONCE, chosen->len - done), hits, error))
            return NULL;
    }
    return g_steal_pointer(&hits);
}
