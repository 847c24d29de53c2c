/* A confined worker process, from the supervisor's side. One thread uses it, and it dies with the thread that started
 * it. */
#pragma once

#include "engine/confine.h"
#include "engine/stage.h"

typedef struct DsWorker DsWorker;

/* Starts `ds-worker`, which lies beside this program or in ../libexec/docsieve. */
DsWorker *ds_worker_start(const char *role, GBytes *setup, const DsConfinement *confinement, GError **error);

/* Kills it and waits for it. */
void ds_worker_free(DsWorker *worker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DsWorker, ds_worker_free)

/* Requests are served in order. If the worker has died, the next wait says so. */
void ds_worker_request(DsWorker *worker, GBytes *request, int input);
void ds_worker_answer(DsWorker *worker, const void *data, gsize size, int fd);

typedef enum {
    DS_WORKER_FRAME,   /* `frame` is set, until the next wait */
    DS_WORKER_DONE,    /* with the oldest request */
    DS_WORKER_BUSY,    /* nothing came for a tenth of a second */
    DS_WORKER_DEAD,    /* see ds_worker_failure() */
    DS_WORKER_REFUSED, /* it cannot work on this machine, and `error` is set */
} DsWorkerEvent;

/* Only the time spent in here counts towards a hang, so neither sleep nor a slow index is charged to an item. */
DsWorkerEvent ds_worker_wait(DsWorker *worker, DsFrame *frame, GError **error);

/* How it died, killing it first if it has not. The caller frees `mark`. */
DsFailure ds_worker_failure(DsWorker *worker);

/* How many workers must die in this way at one place before that is charged to the item. */
guint ds_deaths_to_blame(DsFailureKind kind);

/* Any thread may call these two. */
void ds_worker_set_others_idle(DsWorker *worker, gboolean idle);

/* What it is on, as untrusted text, or NULL if nothing. */
char *ds_worker_label(DsWorker *worker);
