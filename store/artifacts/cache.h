/* What the artifact cache's files share. Private to them. */
#pragma once

#include "engine/files.h"
#include "engine/lock.h"
#include "engine/parallel.h"
#include "store/artifacts/artifacts.h"
#include "store/artifacts/barrier.h"

#define DS_MANIFEST "manifest.json"

struct DsArtifacts {
    char *folder;
    DsOwnFolder *drafts;
    gint drafts_made;
    DsBarrier *barrier;
    GError *failure; /* of a flush */

    GMutex lock;
    GPtrArray *submitted; /* DsDraft, for the next flush */
    GHashTable *latest;   /* by id, the last draft of each document, until it is published */
};

struct DsHoldings {
    const DsDocument *document;
    int folder;            /* -1 if the document has none */
    json_object *manifest; /* with the entries that wait for a flush */
    json_object *waiting;  /* those alone */
    gboolean is_changing;  /* someone holds the manifest's lock */
};

typedef struct {
    const char *type;
    char *json;
    guint first_name, end_name; /* its payload, among the draft's names */
} DsDraftEntry;

struct DsDraft {
    DsArtifacts *artifacts;
    char *folder;     /* NULL once it has become the document's, or is removed */
    GPtrArray *names; /* of its files; and before those in a folder that folder's, with a slash */
    int fd;           /* of the last file, while that is open */
    GArray *entries;  /* DsDraftEntry */

    /* Once it is submitted. */
    char *id;
    char *root_id;
    char *destination;
    gboolean is_whole; /* it has a manifest, since the document had no folder */
};

/* artifacts.c */
char *ds_artifacts_folder_of(const DsArtifacts *artifacts, const char *id);

/* draft.c. Sets each of the draft's entries in `manifest`. */
void ds_draft_put_entries(const DsDraft *draft, json_object *manifest);

/* Writes the whole of a manifest into the draft as `name`. */
gboolean ds_draft_write_manifest(DsDraft *draft, const char *name, const char *text, GError **error);

void ds_draft_remove_folder(DsDraft *draft);

/* From now on nothing is skipped on the strength of this draft. */
void ds_draft_forget(const DsDraft *draft);

/* Has the next pass of the barrier make the way to the document's folder durable. */
void ds_draft_keep_way(const DsDraft *draft);

/* manifest.c. An object, also for a manifest that is missing or damaged. `folder` is as for openat(). */
json_object *ds_manifest_read(int at, const char *folder);

/* The same bytes for the same entries, in whatever order they came. */
char *ds_manifest_text(json_object *manifest);

/* A descriptor that holds the lock which Datashare also takes, or -1. */
int ds_manifest_lock(const char *folder, GError **error);
gboolean ds_manifest_is_locked(int folder);

gboolean ds_entry_is_complete(json_object *entry);

/* merge.c. Puts drafts into folders that documents have already. Those of one document must be in their order. */
gboolean ds_drafts_merge(DsArtifacts *artifacts, GPtrArray *drafts, DsOutdatedFunc is_outdated, gpointer data,
                         GError **error);
