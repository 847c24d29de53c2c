/* What `ds-store` and `project delete` need of a job store, beyond what a run does. */
#pragma once

#include "engine/jobs.h"

typedef enum {
    DS_COLLECTION_QUEUE,
    DS_COLLECTION_TABLE,
} DsCollectionKind;

typedef struct {
    DsCollectionKind kind;
    const char *name; /* interned */
    guint64 size;     /* rows, or ready jobs */
    guint64 claimed;
} DsCollection;

/* `token` is 0 for a ready job. Returns FALSE to stop. */
typedef gboolean (*DsJobFunc)(GBytes *payload, guint64 token, gpointer data);

struct DsJobsAdmin {
    /* The queues and tables that hold something, as DsCollection. */
    GArray *(*list)(DsJobs *jobs, GError **error);

    /* Visits the claimed jobs, then the ready ones in their order. A job that a run moves meanwhile can be missed. */
    gboolean (*scan_queue)(DsJobs *jobs, const char *queue, DsJobFunc visit, gpointer data, GError **error);

    /* Drops the ready jobs with this payload, or with NULL all of them, and counts them in `removed`. */
    gboolean (*remove_jobs)(DsJobs *jobs, const char *queue, GBytes *payload, guint64 *removed, GError **error);

    /* Adds a sentence to `faults` for each broken invariant. The claims of a dead owner are no fault. */
    gboolean (*check)(DsJobs *jobs, GPtrArray *faults, GError **error);

    /* Gives unused space back. Other owners wait meanwhile. */
    gboolean (*compact)(DsJobs *jobs, GError **error);

    /* Removes all that belongs to the project, and nothing of another's. The handle can then only be closed. */
    gboolean (*erase)(DsJobs *jobs, GError **error);
};
