/* Drops what was read from files that have since changed, or gone from a disk that is still there, and the
 * documents that a later reading has superseded. */
#pragma once

#include "stages/project.h"

typedef enum {
    DS_PRUNE_DROPPED,   /* a root, with all that is inside it */
    DS_PRUNE_INHERITED, /* a root that a copy takes over; one that may be unplugged becomes its Duplicate */
    DS_PRUNE_FORGOTTEN, /* a Duplicate, or the entry of a file that never had a document */
    DS_PRUNE_TAGGED,    /* spared */
    DS_PRUNE_BUSY,      /* spared, since it has jobs left */
    DS_PRUNE_UNMOUNTED, /* spared, since it may only be unplugged */

    /* Of one embedded document, not of a file: stages/index/superseded.h */
    DS_PRUNE_SUPERSEDED,
    DS_PRUNE_SUPERSEDED_KEPT,
    DS_PRUNE_ACTION_COUNT,
} DsPruneAction;

typedef void (*DsPruneFunc)(DsPruneAction action, const char *path, gpointer data);

/* `below`, unless NULL, is a file or folder to keep to. It waits for any run to end. If it is cut short, running it
 * again finishes it. */
gboolean ds_prune(const DsProject *project, const char *below, gboolean dry_run, DsPruneFunc visit, gpointer data,
                  GError **error);
