/* The order in which ARTIFACT gets documents. Fetched in any other, each original could cost a reading of its whole
 * container. */
#pragma once

#include "engine/stage.h"
#include "store/index/index.h"

/* Takes some references, which it must copy to keep. `is_all` says that there are no others. */
typedef void (*DsReferencesFunc)(const GPtrArray *references, gboolean is_all, gpointer data);

/* Whether ARTIFACT, given this document, goes on to its descendants. */
gboolean ds_artifact_takes_tree(const DsDocument *document);

/* Lists a root's descendants. Both listings give DS_ERROR_INTERRUPTED once the run is stopping. */
gboolean ds_artifact_list_tree(DsIndex *index, DsRun *run, const char *root_id, DsReferencesFunc take, gpointer data,
                               GError **error);

/* Lists the documents that match, but for those that come with a root which does. `*count` gets the number of both. */
gboolean ds_artifact_list_matches(DsIndex *index, DsRun *run, const DsQuery *query, DsReferencesFunc take,
                                  gpointer data, guint64 *count, GError **error);
