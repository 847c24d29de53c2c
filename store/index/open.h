/* Picks and opens an index. */
#pragma once

#include <stdatomic.h>

#include "store/index/index.h"

typedef struct {
    const char *folder; /* the project's; the embedded index lives in its index/ */
    const char *project;
    gboolean create; /* otherwise a missing index is DS_ERROR_NOT_FOUND */
    guint shards;    /* of a new index; 0 for the backend's default */

    const char *elasticsearch_address; /* NULL for the embedded index */
    const char *elasticsearch_api_key;
    const char *elasticsearch_ca_file;
    gint64 scroll_ms;
    guint scroll_size;
    const atomic_bool *interrupted; /* may be NULL; once it is set, a server that is away is not waited for */
} DsIndexAddress;

/* One in a newer format is refused by name. */
DsIndex *ds_index_open(const DsIndexAddress *address, GError **error);
