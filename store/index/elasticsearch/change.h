/* One change to the index, as lines of a bulk request. The answer to one step can call for another: a document that
 * turns out to exist is updated, and one that is refused is sent again with less. Any step can safely be repeated. */
#pragma once

#include "store/document_json.h"
#include "store/index/elasticsearch/entity_lines.h"

typedef enum {
    DS_STEP_CREATE,
    DS_STEP_UPDATE,
    DS_STEP_EXPECT_ENTITIES,
    DS_STEP_STORE_ENTITIES,
    DS_STEP_TAG,
    DS_STEP_TAKE_BACK_ENTITIES, /* the text is no longer the one that they were found in */
    DS_STEP_REMOVE,
    DS_STEP_DROP_OLD_ENTITIES, /* by a query, which the caller sends; then ds_index_change_resume() */
    DS_STEP_LAST,
    DS_STEP_DONE,
} DsIndexStep;

typedef struct {
    char *id, *routing;
    DsIndexStep step;
    GString *lines;
    guint items; /* actions in `lines` */

    gsize source_start; /* where `lines` has the document */
    gboolean removes;
    guint refusals;
    guint lost_races; /* to give a new field its type */

    DsEntityLines *entities; /* NULL unless it tags */
    char *tagging;           /* the parameters of DS_STEP_TAG */
    gint64 drops;            /* how often the document's entities were dropped, as far as is known */
} DsIndexChange;

DsIndexChange *ds_index_change_write(const DsDocument *document, DsKeyFilter admit, gpointer data);
DsIndexChange *ds_index_change_patch(const DsDocument *values, DsPatchFields fields);
DsIndexChange *ds_index_change_categorize(const DsDocument *values);
DsIndexChange *ds_index_change_entities(const DsDocument *document, const char *pipeline, GPtrArray *entities);
DsIndexChange *ds_index_change_duplicate(const DsDuplicate *duplicate);
DsIndexChange *ds_index_change_remove(const char *id, const char *routing);
void ds_index_change_free(DsIndexChange *change);

/* Moves on by the answers to its `items` actions. On FALSE it is to be sent again, and `failure` borrows the answer to
 * blame. */
gboolean ds_index_change_advance(DsIndexChange *change, json_object *answers, gsize first, DsElasticReply *failure);

/* The server will never take this step as it is. Returns FALSE if there is nothing less to send. */
gboolean ds_index_change_reduce(DsIndexChange *change, const DsElasticReply *refusal);

void ds_index_change_resume(DsIndexChange *change);
