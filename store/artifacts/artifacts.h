/* The artifact cache, in Datashare's layout: <artifactDir>/<project>/<id[0:2]>/<id[2:4]>/<id>/. Any thread may call
 * it, and several machines may share it. Files are written as drafts, and a flush publishes all that wait. A payload is
 * durable before a manifest names it. */
#pragma once

#include "engine/outcome.h"
#include "store/document.h"
#include "store/json.h"

/* The job store's copy of each manifest, by id. It is for inspection: the files decide. */
#define DS_MANIFESTS_TABLE "manifests"

typedef struct DsArtifacts DsArtifacts;

DsArtifacts *ds_artifacts_open(const char *artifact_dir, const char *project, GError **error);

/* Drops the drafts that were not flushed. */
void ds_artifacts_close(DsArtifacts *artifacts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DsArtifacts, ds_artifacts_close)

/* Empties a project's artifact folder of all that has the layout's names. */
gboolean ds_artifacts_remove(const char *folder, GError **error);

/* Removes these documents' artifacts from a project's artifact folder, durably. A missing folder is no error. */
gboolean ds_artifacts_remove_documents(const char *folder, const GPtrArray *ids, GError **error);

/* What the cache has of one document, or will have after the next flush. The document must outlive it. */
typedef struct DsHoldings DsHoldings;

DsHoldings *ds_holdings_new(DsArtifacts *artifacts, const DsDocument *document);
void ds_holdings_free(DsHoldings *holdings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DsHoldings, ds_holdings_free)

gboolean ds_holdings_list(const DsHoldings *holdings, const char *type);

/* Whether the entry `type` is like `wanted`, and is either `empty` or has each of the files `names`. */
gboolean ds_holdings_have(const DsHoldings *holdings, const char *type, json_object *wanted, const char *const *names);

/* Whether two entries of a manifest have the same `status` and `taskInput`. */
gboolean ds_entries_alike(json_object *one, json_object *other);

/* A document's files on their way in, under the names that they will have. Freeing it drops them. */
typedef struct DsDraft DsDraft;

DsDraft *ds_draft_new(DsArtifacts *artifacts, GError **error);
void ds_draft_free(DsDraft *draft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DsDraft, ds_draft_free)

/* The descriptor of the file `name`, or -1. The draft closes it when it is asked for another. A file may be one folder
 * deep, and those of a folder come one after another. */
int ds_draft_file(DsDraft *draft, const char *name, GError **error);

/* Appends to that file. */
gboolean ds_draft_write(DsDraft *draft, const char *name, const void *data, gsize size, GError **error);

/* Takes the manifest's entry, as JSON, for the files that were begun since the last one. `type` is a static string. */
void ds_draft_add_entry(DsDraft *draft, const char *type, char *entry);

/* Takes the draft, and leaves it for the next flush. `outcome` must not be committed before that. */
gboolean ds_draft_submit(DsDraft *draft, const DsHoldings *holdings, DsOutcome *outcome, GError **error);

/* Asked, while the manifest is locked, before an entry replaces one that is not like it. Sets `*outdated` if the
 * document has changed since `entry` was drafted, and then the entry and its files are dropped. */
typedef gboolean (*DsOutdatedFunc)(const char *id, const char *root_id, const char *type, json_object *entry,
                                   gboolean *outdated, gpointer data, GError **error);

/* Publishes the drafts that were submitted, durably. One thread at a time may call it, and once it has failed it always
 * does. `is_outdated` may be NULL. */
gboolean ds_artifacts_flush(DsArtifacts *artifacts, DsOutdatedFunc is_outdated, gpointer data, GError **error);
