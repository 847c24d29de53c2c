/* Queries as Elasticsearch's JSON. */
#pragma once

#include "store/index/query.h"

/* One clause that matches the query's documents, and no duplicate or entity. NULL matches every document.
 * A path is compared only with the one that was read. `text_fields` is ds_elastic_schema_text_fields(), and
 * may be NULL for a query without words. */
char *ds_elastic_clause(const DsQuery *query, GHashTable *text_fields);

/* One for a leaf of words, which looks at a record of any type and not at its duplicates. */
char *ds_elastic_words_clause(const DsQuery *leaf, GHashTable *text_fields);

/* One that matches the entities of the documents that such a clause matches, but for hidden ones. `category` may be
 * NULL. */
char *ds_elastic_entity_clause(const char *documents, const char *category);
