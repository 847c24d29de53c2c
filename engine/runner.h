/* One stage in motion: the state that its threads share. Private to the engine.
 *
 *     feeders (claim, prepare) -> ready -> lanes (one worker each) -> pending -> the runner's own thread (commit)
 */
#pragma once

#include "engine/lock.h"
#include "engine/run.h"
#include "engine/worker.h"

typedef struct DsRunner DsRunner;

typedef struct {
    DsTask task;
    DsRunner *runner;
    guint queue;           /* its place in the stage's list */
    atomic_bool cancelled; /* by the stage, or because its claim was lost */
    DsWorker *worker;      /* while it is with one */
    GBytes *fatal_mark;    /* where a worker last died on it */
    guint deaths;          /* at that mark */
} DsTaskState;

typedef struct {
    DsRunner *runner;
    DsWorker *worker; /* changed under the runner's lock; NULL until there is work */
    GQueue sent;      /* DsTaskState, oldest first */
    char *label;      /* with `since`, the run's own note of what the worker was last seen on */
    gint64 since;
} DsLane;

typedef struct {
    DsOutcome *outcome;
    DsTaskState *task; /* NULL for a submitted outcome */
    gboolean last;     /* the task ends with it */
} DsPending;

struct DsRunner {
    DsRun *run;
    DsStage *stage;
    DsRunner *previous;
    gboolean after_earlier;
    GThread *thread;
    DsLane *lanes;
    guint lane_count;
    atomic_bool ended; /* with all earlier stages */

    GMutex lock;
    GCond for_feeders, for_lanes, for_commit, for_room, for_turn;
    GQueue alone;  /* DsTaskState, to be prepared again */
    GQueue ready;  /* DsTaskState, waiting for a worker */
    guint backlog; /* tasks claimed and not yet with a worker or done */
    guint busy_lanes;
    gboolean producing;
    gboolean drained;

    gboolean claiming;
    gboolean dry;         /* the last claim found nothing */
    gboolean scarce;      /* the last look at the queues found few jobs or none */
    gboolean shared;      /* other processes drain the same queues */
    gboolean others_idle; /* as the workers were last told */
    gint64 next_claim;    /* while dry */
    guint64 wakes;
    guint last_claim_size;
    double task_micros[DS_STAGE_MAX_QUEUES]; /* a moving average for each queue */
    guint64 next_turn, turn;

    GArray *pending; /* DsPending */
    gsize pending_size;
    gint64 pending_since;
    gboolean urgent;
    gboolean committing;
};

struct DsRun {
    DsJobs *jobs;
    GPtrArray *runners;
    guint descriptor_budget; /* how many prepared tasks may hold an open file */
    atomic_bool stopping;

    GMutex lock;
    GCond changed;
    guint running;
    GError *error; /* the first */
};

/* run.c. Takes the error, and stops every stage. */
void ds_run_fail(DsRun *run, GError *error);

/* NULL if it cannot, and then the run has failed. */
GThread *ds_run_start_thread(DsRun *run, const char *name, GThreadFunc function, gpointer data);

/* runner.c */
DsRunner *ds_runner_new(DsRun *run, DsStage *stage);
void ds_runner_free(DsRunner *runner);
gpointer ds_runner_main(gpointer data);
void ds_runner_wake(DsRunner *runner);

/* The next three need the runner's lock. */

/* Queues an outcome for commit. It may wait for room, and releases the lock meanwhile. */
void ds_runner_add_pending(DsRunner *runner, DsPending pending);

/* Acts on a change in who is idle. */
void ds_runner_review(DsRunner *runner);
void ds_runner_time_tasks(DsRunner *runner, guint queue, gint64 micros, guint count);

/* task.c */
DsTaskState *ds_task_new(DsRunner *runner, DsJob *job, guint queue);
void ds_task_free(DsTaskState *state);

/* Lets go of all but the outcome, which it returns for commit. */
DsPending ds_task_conclude(DsTaskState *state);

/* feeder.c and lane.c: the threads' main functions, given the runner and the lane. */
gpointer ds_feeder_main(gpointer data);
gpointer ds_lane_main(gpointer data);
