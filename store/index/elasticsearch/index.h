/* The index on Elasticsearch 7.10 or later, or OpenSearch, in Datashare's form. */
#pragma once

#include "store/index/elasticsearch/bulk.h"
#include "store/index/elasticsearch/witness.h"

typedef struct {
    DsIndex base;
    DsElastic *elastic;
    char *name;
    guint shards;
    gint64 scroll_ms;
    guint scroll_size;

    GMutex mutex; /* for the rest */
    DsElasticSchema *schema;
    DsBulk *bulk; /* NULL before the first change */
    DsWitness witness;
    gboolean deleted; /* by `clear` */
    GError *failure;
} DsElasticIndex;

#define DS_ELASTIC(index) ((DsElasticIndex *)(index))

DsIndex *ds_elasticsearch_open(const DsIndexAddress *address, GError **error);

/* Creates the index again if this handle deleted it, and is used after that. */
gboolean ds_elastic_revive(DsElasticIndex *self, GError **error);
