/* The artifact cache, in Datashare's layout: <artifactDir>/<project>/<id[0:2]>/<id[2:4]>/<id>/. Any thread may call
 * it, and several machines may share it. A payload is durable before the manifest names it. */
#pragma once

#include "engine/outcome.h"
#include "store/document.h"
#include "store/json.h"

/* The job store's copy of each manifest, by id. It is for inspection: the files decide. */
#define DS_MANIFESTS_TABLE "manifests"

typedef struct DsArtifacts DsArtifacts;

DsArtifacts *ds_artifacts_open(const char *artifact_dir, const char *project, GError **error);
void ds_artifacts_close(DsArtifacts *artifacts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DsArtifacts, ds_artifacts_close)

/* Empties a project's artifact folder of all that has the layout's names. */
gboolean ds_artifacts_remove(const char *folder, GError **error);

/* A document's files on their way in, under the names that they will have. Freeing it drops what was not published. */
typedef struct DsDraft DsDraft;

DsDraft *ds_draft_new(DsArtifacts *artifacts, GError **error);
void ds_draft_free(DsDraft *draft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DsDraft, ds_draft_free)

/* Appends to the file `name`, which may be one folder deep. A file's pieces come one after another. */
gboolean ds_draft_write(DsDraft *draft, const char *name, const void *data, gsize size, GError **error);

/* Moves the files into the document's folder, then adds the members of `entries` to its manifest. */
gboolean ds_draft_publish(DsDraft *draft, const char *id, json_object *entries, DsOutcome *outcome, GError **error);

/* Whether the manifest has `type` with this `taskInput`, and is either `empty` or has each of the files `names`. */
gboolean ds_artifacts_is_current(DsArtifacts *artifacts, const char *id, const char *type, const char *task_input,
                                 const char *const *names);
