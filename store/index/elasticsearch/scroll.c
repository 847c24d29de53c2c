/* Visits any number of hits, a page at a time. */
#include "engine/error.h"
#include "store/index/elasticsearch/reading.h"

enum {
    LARGEST_PAGE = 10000 /* the server's default limit */
};

static json_object *next_page(DsElasticIndex *self, const char *method, json_object *page, GError **error)
{
    g_autoptr(GString) body = g_string_new("{");
    g_autofree char *keep = g_strdup_printf("%" G_GINT64_FORMAT "ms", self->scroll_ms);
    ds_json_member(body, "scroll_id", ds_json_get_string(page, "_scroll_id"));
    if (g_str_equal(method, "POST"))
        ds_json_member(body, "scroll", keep);
    return ds_elastic_ask(self->elastic, method, "/_search/scroll", g_string_append_c(body, '}')->str, error);
}

gboolean ds_elastic_scroll(DsElasticIndex *self, DsElasticScroll *scroll, DsElasticHitFunc visit, gpointer data,
                           GError **error)
{
    if (!ds_elastic_catch_up(self, error))
        return FALSE;
    g_autofree char *endpoint = g_strdup_printf("_search?scroll=%" G_GINT64_FORMAT "ms", self->scroll_ms);
    guint size = MIN(scroll->page_size ? scroll->page_size : self->scroll_size, LARGEST_PAGE);
    g_autoptr(json_object) page =
        ds_elastic_post(self, endpoint,
                        g_strdup_printf("{\"query\":%s,\"_source\":%s,\"sort\":%s,\"size\":%u%s%s}", scroll->clause,
                                        scroll->source, scroll->sort ? scroll->sort : "[\"_doc\"]", size,
                                        scroll->slice ? ",\"slice\":" : "", scroll->slice ? scroll->slice : ""),
                        error);
    scroll->total = ds_json_get_int(page, "hits.total.value");
    for (guint64 seen = 0; page;) {
        json_object *hits = ds_json_get(page, "hits.hits");
        gboolean goes_on = TRUE;
        for (gsize i = 0; goes_on && i < ds_json_length(hits); i++, seen++)
            goes_on = visit(json_object_array_get_idx(hits, i), data);
        if (!goes_on || seen >= scroll->total) {
            json_object_put(next_page(self, "DELETE", page, NULL));
            return TRUE;
        }
        /* The server moves on even if its answer is lost, so a repeated request skips a page. */
        if (!ds_json_length(hits))
            return ds_fail(error, DS_ERROR_SURROUNDINGS, "part of the index %s was lost on its way; run this again",
                           self->name);
        g_autoptr(json_object) previous = page;
        page = next_page(self, "POST", previous, error);
    }
    return FALSE;
}
