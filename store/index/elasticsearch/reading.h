/* What the files that read the index share. Private to them. */
#pragma once

#include "store/index/elasticsearch/index.h"

#define DS_TEXTS_AT_ONCE 50

/* read.c: fills in the verbs that only read. */
void ds_elastic_add_reading(DsIndex *index);

/* request.c */

/* `endpoint` is below the index. Takes `body`. */
json_object *ds_elastic_post(DsElasticIndex *self, const char *endpoint, char *body, GError **error);

/* Lets searches see all that is stored. */
gboolean ds_elastic_catch_up(DsElasticIndex *self, GError **error);

/* scroll.c */

/* Returns FALSE to stop. */
typedef gboolean (*DsElasticHitFunc)(json_object *hit, gpointer data);

typedef struct {
    const char *clause;
    const char *source; /* JSON, like the next two */
    const char *sort;   /* NULL for any order */
    const char *slice;  /* may be NULL */
    guint page_size;    /* 0 for the user's */
    guint64 total;      /* out */
} DsElasticScroll;

gboolean ds_elastic_scroll(DsElasticIndex *self, DsElasticScroll *scroll, DsElasticHitFunc visit, gpointer data,
                           GError **error);

/* copies.c: as ds_elastic_clause(), but a path also finds all that is in a root which has a duplicate there. */
char *ds_elastic_select(DsElasticIndex *self, const DsQuery *query, GError **error);

/* The index's verbs in search.c and facets.c. */
GPtrArray *ds_elastic_search(DsIndex *index, const DsSearch *search, guint64 *total, GError **error);
GPtrArray *ds_elastic_facet(DsIndex *index, const DsQuery *query, const char *field, guint limit, GError **error);
