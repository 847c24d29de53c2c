/* A stage, as the engine runs it. All stages of a run overlap. A job goes through
 *
 *     claim -> prepare -> [ a worker, whose frames go to absorb -> finish ] -> flush -> commit
 *
 * Every verb is optional, and all but `produce` and `end` are called from several threads at once. One that returns
 * FALSE stops the run with its error, and no job is lost by that. */
#pragma once

#include "engine/confine.h"
#include "engine/jobs.h"

typedef struct DsRun DsRun;
typedef struct DsStage DsStage;
typedef struct DsTask DsTask;
typedef struct DsBatch DsBatch;

typedef enum {
    DS_TASK_DONE,  /* commit its outcome */
    DS_TASK_WORK,  /* send its request to a worker */
    DS_TASK_ALONE, /* too slow to hold up a batch: prepare it again in a batch of its own */
} DsTaskStep;

/* A claimed job on its way through a stage. */
struct DsTask {
    DsJob *job;
    DsOutcome *outcome;       /* what the next commit will record; starts as "finished, nothing changed" */
    DsTaskStep step;          /* starts as DS_TASK_DONE */
    GBytes *request;          /* for the worker; the engine frees it */
    int input;                /* a descriptor lent to the worker, or -1; the engine closes it */
    gboolean light;           /* quick enough to wait in a worker's line behind others */
    gpointer data;            /* the stage's own */
    GDestroyNotify free_data; /* called once the last outcome is committed or dropped */
};

struct DsBatch {
    DsRun *run;
    DsTask **tasks; /* from one queue, in its order */
    guint count;
    gboolean alone; /* the second call, for a task that asked for DS_TASK_ALONE */
};

typedef enum {
    DS_WORKER_CRASHED,
    DS_WORKER_HUNG,
    DS_WORKER_OUT_OF_MEMORY,
    DS_WORKER_KILLED,         /* from outside, as by the kernel when the machine has no memory left */
    DS_WORKER_LOST_INPUT,     /* a file that it had mapped could not be read: the disk's fault, not the item's */
    DS_WORKER_LACKED_LIBRARY, /* never blamed: the next worker loads them all first, or says why it cannot */
} DsFailureKind;

/* A worker died twice at the same mark, the second time with nothing else to do. */
typedef struct {
    DsFailureKind kind;
    GBytes *mark; /* the last that it gave to its link; empty if nothing */
} DsFailure;

/* What a worker sent. Its bytes are untrusted, and last until the call returns. */
typedef struct {
    guint8 kind;
    const guint8 *data;
    gsize size;
} DsFrame;

#define DS_STAGE_MAX_QUEUES 4

struct DsStage {
    const char *name;
    const char *queues[DS_STAGE_MAX_QUEUES]; /* what it drains, most urgent first; none for a pure producer */
    const char *output;                      /* what it feeds, or NULL */
    guint batch_size;                        /* the most tasks that `prepare` gets at once */
    guint parallelism;                       /* threads that prepare, and workers */
    GBytes *worker_setup;                    /* sent to each new worker; NULL if the stage uses none */
    const char *worker_role;                 /* picks the worker's handler (stages/worker_main.c) */
    DsConfinement confinement;

    /* Runs once, on its own thread, and makes jobs with ds_run_submit(). It returns soon after ds_run_stopping(). */
    gboolean (*produce)(DsStage *stage, DsRun *run, GError **error);

    /* Asked once, when all is done and committed. If it says so, `produce` runs again, and its jobs are done too. */
    gboolean (*wants_second_round)(DsStage *stage);

    /* Sets each task's step. A stage that needs no worker does all its work here. */
    gboolean (*prepare)(DsStage *stage, DsBatch *batch, GError **error);

    /* Takes one frame of a task's worker. A frame that makes no sense is DS_ERROR_INVALID_VALUE, and counts as a
     * crash of the worker. */
    gboolean (*absorb)(DsStage *stage, DsTask *task, const DsFrame *frame, GError **error);

    /* The worker has answered the whole request. */
    gboolean (*finish)(DsStage *stage, DsTask *task, GError **error);

    /* The worker died, and the task's outcome is empty again. `failure` is NULL the first time at each mark. The stage
     * sets the step, and may change the request so that the next worker goes round the failure. */
    gboolean (*recover)(DsStage *stage, DsTask *task, const DsFailure *failure, GError **error);

    /* Makes durable all that was written so far. Called before each commit. */
    gboolean (*flush)(DsStage *stage, GError **error);

    /* The stage has run to its end: nothing is ready or claimed, and no producer is alive. */
    gboolean (*end)(DsStage *stage, GError **error);

    void (*free)(DsStage *stage);
};

/* Queues changes that belong to no job for the stage's next commit, and takes the outcome. Blocks while too much is
 * waiting. */
void ds_run_submit(DsRun *run, DsStage *stage, DsOutcome *outcome);

/* Tells every stage that a queue may have filled or a stage ended. */
void ds_run_wake(DsRun *run);

/* Whether the run was interrupted or has failed. Long loops check it, and give DS_ERROR_INTERRUPTED. */
gboolean ds_run_stopping(DsRun *run);

/* Waits until each batch that was claimed earlier has been prepared, so that what follows happens in queue order. */
void ds_batch_wait_turn(DsBatch *batch);

/* From `absorb`: queues the task's outcome, which must keep the job, for commit, and starts an empty one. `urgent`
 * asks for that commit now, because idle workers wait for what it pushes. */
void ds_task_yield(DsTask *task, gboolean urgent);

/* From `absorb`: replies to a worker that waits in its link's `ask`, and lends it `fd` unless that is -1. */
void ds_task_answer(DsTask *task, const void *data, gsize size, int fd);

/* From `absorb`: ends the worker's work on this task. `finish` is called next. */
void ds_task_cancel(DsTask *task);
