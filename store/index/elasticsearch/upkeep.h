/* Requests about a whole index, which its schema, its writer and its readers share. */
#pragma once

#include "store/index/elasticsearch/client.h"

/* Lets searches see all that is stored. */
gboolean ds_elastic_refresh(DsElastic *elastic, const char *index, GError **error);

/* Deletes what matches the clause, also if it was stored a moment ago. */
gboolean ds_elastic_delete_matching(DsElastic *elastic, const char *index, const char *clause, GError **error);
