/* The requests that all reading is made of. */
#include "store/index/elasticsearch/reading.h"
#include "store/index/elasticsearch/upkeep.h"

json_object *ds_elastic_post(DsElasticIndex *self, const char *endpoint, char *body, GError **error)
{
    g_autofree char *taken = body;
    g_autofree char *path = g_strdup_printf("/%s/%s", self->name, endpoint);
    return ds_elastic_ask(self->elastic, "POST", path, taken, error);
}

gboolean ds_elastic_catch_up(DsElasticIndex *self, GError **error)
{
    return ds_elastic_revive(self, error) && ds_elastic_refresh(self->elastic, self->name, error);
}
