/* The entities that one pipeline found in one document, as actions of bulk requests.
 *
 * An entity's id does not depend on the text, so a writer that is late and one that is not may both want the same. One
 * that exists is never replaced, since a user may have hidden it. It is touched, which keeps whoever created it from
 * taking it back. */
#pragma once

#include "store/document.h"
#include "store/index/elasticsearch/client.h"

typedef struct DsEntityLines DsEntityLines;

DsEntityLines *ds_entity_lines_new(const DsDocument *document, const GPtrArray *entities);
void ds_entity_lines_free(DsEntityLines *self);

/* Each replaces `lines` and returns their number of actions: for the next entities that are not stored yet, or to
 * delete those that were created here and that nobody has touched since. */
guint ds_entity_lines_store(DsEntityLines *self, GString *lines);
guint ds_entity_lines_take_back(const DsEntityLines *self, GString *lines);

/* Takes the answer to an action of the last ds_entity_lines_store(). FALSE if it is a failure. */
gboolean ds_entity_lines_note(DsEntityLines *self, guint action, const DsElasticReply *answer);

/* From now on half as many are sent at once. FALSE if it was only one. */
gboolean ds_entity_lines_halve(DsEntityLines *self);

/* Counts none of them as stored. */
void ds_entity_lines_restart(DsEntityLines *self);
