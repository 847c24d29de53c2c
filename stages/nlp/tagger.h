/* Finds the entities of indexed documents with one pipeline, and writes them. Any thread may call it. */
#pragma once

#include "engine/stage.h"
#include "stages/project.h"

typedef struct DsTagger DsTagger;

/* Fails if the pipeline cannot run. The project gives the settings and the spool, and must outlive the tagger. */
DsTagger *ds_tagger_new(const char *pipeline, const DsProject *project, GError **error);
void ds_tagger_free(DsTagger *tagger);

/* How many calls at once the machine's memory has room for; at least 1. */
guint ds_tagger_capacity(const DsTagger *tagger);

/* Tags the documents that `references` name, up to a NULL, in pieces of at most `max_characters` (0 for the largest).
 * Those that are tagged already or gone are passed over; those without a model, or that cost a helper its life, are
 * counted and left untagged. The caller syncs the index. */
gboolean ds_tagger_tag(DsTagger *tagger, DsIndex *index, const char *const *references, gsize max_characters,
                       DsRun *run, GError **error);

/* Logs what was done and what was left, and returns the number of documents that were left untagged. */
gsize ds_tagger_report(DsTagger *tagger);
