#include "store/index/elasticsearch/upkeep.h"

gboolean ds_elastic_refresh(DsElastic *elastic, const char *index, GError **error)
{
    g_autofree char *path = g_strdup_printf("/%s/_refresh", index);
    g_auto(DsElasticReply) reply = {0};
    /* An account that may only read has to do with the server's own refreshes. */
    return ds_elastic_send(elastic, "POST", path, "", &reply, error) &&
           (reply.status == 200 || reply.status == 403 || ds_elastic_fail(elastic, &reply, error));
}

gboolean ds_elastic_delete_matching(DsElastic *elastic, const char *index, const char *clause, GError **error)
{
    /* In rounds, each of which ends well before the connection counts as silent. */
    g_autofree char *path = g_strdup_printf("/%s/_delete_by_query?conflicts=proceed&max_docs=200000", index);
    g_autofree char *body = g_strdup_printf("{\"query\":%s}", clause);
    for (;;) {
        g_autoptr(json_object) reply =
            ds_elastic_refresh(elastic, index, error) ? ds_elastic_ask(elastic, "POST", path, body, error) : NULL;
        if (!reply || !ds_json_get_int(reply, "total"))
            return reply != NULL;
    }
}
