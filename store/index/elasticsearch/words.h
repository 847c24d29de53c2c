/* A leaf of a query that compares words, as Elasticsearch's JSON. */
#pragma once

#include "store/index/query.h"

typedef struct {
    GHashTable *text_fields; /* ds_elastic_schema_text_fields() */
    gboolean sparing;        /* leaves out the clauses that would only rank the same hits */
} DsWordsManner;

/* Appends one clause that looks in `fields`, up to a NULL. */
void ds_elastic_append_words(GString *out, const DsQuery *query, const char *const *fields,
                             const DsWordsManner *manner);
