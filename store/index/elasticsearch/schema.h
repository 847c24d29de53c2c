/* What an index is, apart from its documents: its mapping, its identity, and the alias that writes go through. Not for
 * two threads at once. */
#pragma once

#include "store/index/elasticsearch/client.h"

typedef struct DsElasticSchema DsElasticSchema;

/* Creates the index if the address allows it. Changes nothing in one that exists. */
DsElasticSchema *ds_elastic_schema_open(DsElastic *elastic, const DsIndexAddress *address, GError **error);
void ds_elastic_schema_free(DsElasticSchema *schema);

char *ds_elastic_schema_identity(const DsElasticSchema *schema);

/* The text fields that were mapped when it was opened: by name, whether each keeps accents. It never changes. */
GHashTable *ds_elastic_schema_text_fields(const DsElasticSchema *schema);

/* Adds our fields to the mapping, and returns where to write. That is an alias, which vanishes with the index, so that
 * no write can create the index anew; or the index itself, for an account that may not add one. */
char *ds_elastic_schema_prepare(DsElasticSchema *schema, gboolean *is_alias, GError **error);

/* Records that the index holds our documents. One that is later found without any has been emptied. */
gboolean ds_elastic_schema_note_filled(DsElasticSchema *schema, GError **error);

/* Gives the index another identity, and cuts off those that write under the old one. */
gboolean ds_elastic_schema_renew(DsElasticSchema *schema, GError **error);

/* Whether a metadata key may be a field: one that is mapped already, or one more while there is room. */
gboolean ds_elastic_schema_admit(DsElasticSchema *schema, const char *key);
