/* The folder facet. A file is in every folder that has a copy of it, as it is for `path:`. */
#pragma once

#include "store/index/index.h"

/* The folders at the first level where the documents that match `query` part ways, as DsBucket with the largest first.
 * Each counts once every match that is below it. Unless `top` is NULL, only places in that folder count. */
GPtrArray *ds_count_folders(DsIndex *index, const DsQuery *query, const char *top, guint limit, GError **error);
