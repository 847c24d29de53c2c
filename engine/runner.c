/* Starts a stage's threads, and commits their outcomes in groups. */
#include "engine/runner.h"

#include "engine/error.h"
#include "engine/fault.h"

enum {
    /* A flush is costly, and what waits for one is repeated after a crash. */
    COMMIT_MICROS = 900 * 1000,
    QUICK_COMMIT_MICROS = 20 * 1000, /* with nothing to flush, or with workers that may wait for what is pushed */
    COMMIT_SIZE = 8 << 20,
    MOST_PENDING_SIZE = 16 << 20,
    FIRST_TASK_MICROS = 10 * 1000,
};

DsRunner *ds_runner_new(DsRun *run, DsStage *stage)
{
    DsRunner *runner = g_new0(DsRunner, 1);
    runner->run = run;
    runner->stage = stage;
    runner->lane_count = runner->busy_lanes = MAX(stage->parallelism, 1);
    runner->lanes = stage->worker_role ? g_new0(DsLane, runner->lane_count) : NULL;
    runner->pending = g_array_new(FALSE, FALSE, sizeof(DsPending));
    runner->producing = stage->produce != NULL;
    runner->last_claim_size = 1;
    for (guint i = 0; i < DS_STAGE_MAX_QUEUES; i++)
        runner->task_micros[i] = FIRST_TASK_MICROS;
    return runner;
}

static void drop_pending(GArray *group)
{
    for (guint i = 0; i < group->len; i++) {
        DsPending *pending = &g_array_index(group, DsPending, i);
        ds_outcome_free(pending->outcome);
        if (pending->last)
            ds_task_free(pending->task);
    }
    g_array_unref(group);
}

void ds_runner_free(DsRunner *runner)
{
    drop_pending(runner->pending);
    g_queue_clear_full(&runner->alone, (GDestroyNotify)ds_task_free);
    g_queue_clear_full(&runner->ready, (GDestroyNotify)ds_task_free);
    for (guint i = 0; runner->lanes && i < runner->lane_count; i++)
        g_free(runner->lanes[i].label);
    g_free(runner->lanes);
    if (runner->stage->free)
        runner->stage->free(runner->stage);
    g_free(runner);
}

static void wake_locked(DsRunner *runner)
{
    GCond *conditions[] = {&runner->for_feeders, &runner->for_lanes, &runner->for_commit, &runner->for_room,
                           &runner->for_turn};
    for (gsize i = 0; i < G_N_ELEMENTS(conditions); i++)
        g_cond_broadcast(conditions[i]);
}

void ds_runner_wake(DsRunner *runner)
{
    DS_HOLD(&runner->lock);
    runner->wakes++;
    runner->next_claim = 0;
    wake_locked(runner);
}

static gboolean is_starving(const DsRunner *runner)
{
    return runner->dry && !runner->backlog && (!runner->lanes || runner->busy_lanes < runner->lane_count);
}

void ds_runner_review(DsRunner *runner)
{
    if (runner->drained)
        wake_locked(runner);
    if (is_starving(runner))
        g_cond_signal(&runner->for_commit);
    gboolean others_idle = is_starving(runner) || (runner->dry && !runner->backlog && runner->shared);
    if (others_idle == runner->others_idle)
        return;
    runner->others_idle = others_idle;
    for (guint i = 0; runner->lanes && i < runner->lane_count; i++)
        if (runner->lanes[i].worker)
            ds_worker_set_others_idle(runner->lanes[i].worker, others_idle);
}

void ds_runner_time_tasks(DsRunner *runner, guint queue, gint64 micros, guint count)
{
    double weight = MIN(count / 8.0, 1);
    runner->task_micros[queue] += weight * (MAX((double)micros / count, 1) - runner->task_micros[queue]);
}

void ds_runner_add_pending(DsRunner *runner, DsPending pending)
{
    if (!runner->pending->len)
        runner->pending_since = g_get_monotonic_time();
    g_array_append_val(runner->pending, pending);
    runner->pending_size += sizeof(DsTaskState) + pending.outcome->size;
    if (runner->pending->len == 1 || runner->urgent || runner->pending_size >= COMMIT_SIZE)
        g_cond_signal(&runner->for_commit);
    while (runner->pending_size > MOST_PENDING_SIZE && !ds_run_stopping(runner->run))
        g_cond_wait(&runner->for_room, &runner->lock);
}

static gint64 commit_time(const DsRunner *runner)
{
    gboolean all_done =
        !runner->producing && (!runner->stage->queues[0] || (is_starving(runner) && !runner->busy_lanes));
    if (runner->urgent || all_done || runner->pending_size >= COMMIT_SIZE)
        return 0;
    gboolean quick = !runner->stage->flush || is_starving(runner);
    return runner->pending_since + (quick ? QUICK_COMMIT_MICROS : COMMIT_MICROS);
}

static gboolean commit_group(DsRunner *runner, GArray *group, GError **error)
{
    DsStage *stage = runner->stage;
    DsJobs *jobs = runner->run->jobs;
    g_autofree DsOutcome **outcomes = g_new(DsOutcome *, group->len);
    for (guint i = 0; i < group->len; i++)
        outcomes[i] = g_array_index(group, DsPending, i).outcome;

    /* Flush first: a crash between the two only repeats work. */
    if (stage->flush) {
        ds_fault_point("before-flush");
        if (!stage->flush(stage, error))
            return FALSE;
        ds_fault_point("after-flush");
    }
    if (!jobs->commit(jobs, outcomes, group->len, error))
        return FALSE;
    ds_fault_point("after-commit");

    for (guint i = 0; i < group->len; i++) {
        DsPending *pending = &g_array_index(group, DsPending, i);
        if (pending->task && pending->outcome->result != DS_OUTCOME_APPLIED)
            pending->task->cancelled = TRUE;
    }
    return TRUE;
}

/* Called and left with the lock held. */
static void commit_pending(DsRunner *runner)
{
    GArray *group = runner->pending;
    runner->pending = g_array_new(FALSE, FALSE, sizeof(DsPending));
    runner->pending_size = 0;
    runner->urgent = FALSE;
    runner->committing = TRUE;
    g_cond_broadcast(&runner->for_room);
    g_mutex_unlock(&runner->lock);

    GError *error = NULL;
    if (!commit_group(runner, group, &error))
        ds_run_fail(runner->run, error);
    drop_pending(group);

    g_mutex_lock(&runner->lock);
    runner->committing = FALSE;
    g_mutex_unlock(&runner->lock);
    ds_run_wake(runner->run);
    g_mutex_lock(&runner->lock);
}

static void commit_until_drained(DsRunner *runner)
{
    DS_HOLD(&runner->lock);
    while (!runner->drained && !ds_run_stopping(runner->run)) {
        if (runner->pending->len && g_get_monotonic_time() >= commit_time(runner))
            commit_pending(runner);
        else if (runner->pending->len)
            g_cond_wait_until(&runner->for_commit, &runner->lock, commit_time(runner));
        else if (!runner->stage->queues[0] && !runner->producing)
            runner->drained = TRUE;
        else
            g_cond_wait(&runner->for_commit, &runner->lock);
    }
}

static void commit_the_rest(DsRunner *runner)
{
    DsRun *run = runner->run;
    g_mutex_lock(&run->lock);
    /* After a failure, what was written for these outcomes may be gone. */
    gboolean sound = !run->error || g_error_matches(run->error, DS_ERROR, DS_ERROR_INTERRUPTED);
    g_mutex_unlock(&run->lock);
    DS_HOLD(&runner->lock);
    if (sound && runner->pending->len)
        commit_pending(runner);
}

static gpointer produce(gpointer data)
{
    DsRunner *runner = data;
    GError *error = NULL;
    if (!runner->stage->produce(runner->stage, runner->run, &error))
        ds_run_fail(runner->run, error);
    g_mutex_lock(&runner->lock);
    runner->producing = FALSE;
    g_mutex_unlock(&runner->lock);
    ds_runner_wake(runner);
    return NULL;
}

static void start_thread(DsRunner *runner, GPtrArray *threads, const char *name, GThreadFunc function, gpointer data)
{
    GThread *thread = ds_run_start_thread(runner->run, name, function, data);
    if (thread)
        g_ptr_array_add(threads, thread);
}

static void work(DsRunner *runner)
{
    DsStage *stage = runner->stage;
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    if (stage->produce)
        start_thread(runner, threads, "produce", produce, runner);
    for (guint i = 0; stage->queues[0] && i < runner->lane_count; i++) {
        start_thread(runner, threads, "feeder", ds_feeder_main, runner);
        if (runner->lanes) {
            runner->lanes[i].runner = runner;
            start_thread(runner, threads, "lane", ds_lane_main, &runner->lanes[i]);
        }
    }
    commit_until_drained(runner);
    for (guint i = 0; i < threads->len; i++)
        g_thread_join(threads->pdata[i]);
    commit_the_rest(runner);
}

static void start_again(DsRunner *runner)
{
    DS_HOLD(&runner->lock);
    runner->drained = FALSE;
    runner->producing = TRUE;
}

static gboolean announce(DsRunner *runner, gboolean active, GError **error)
{
    DsJobs *jobs = runner->run->jobs;
    DsStage *stage = runner->stage;
    return (!stage->output || jobs->announce(jobs, stage->output, DS_ROLE_PRODUCER, active, error)) &&
           (!stage->queues[0] || jobs->announce(jobs, stage->queues[0], DS_ROLE_CONSUMER, active, error));
}

static void wait_for_earlier(DsRunner *runner)
{
    DS_HOLD(&runner->lock);
    while (runner->previous && !runner->previous->ended && !ds_run_stopping(runner->run))
        g_cond_wait(&runner->for_commit, &runner->lock);
}

gpointer ds_runner_main(gpointer data)
{
    DsRunner *runner = data;
    DsRun *run = runner->run;
    DsStage *stage = runner->stage;
    GError *error = NULL;
    if (announce(runner, TRUE, &error)) {
        if (runner->after_earlier)
            wait_for_earlier(runner);
        if (!ds_run_stopping(run))
            work(runner);
        if (!ds_run_stopping(run) && stage->wants_second_round && stage->wants_second_round(stage)) {
            start_again(runner);
            work(runner);
        }
        if (!ds_run_stopping(run) && (!stage->end || stage->end(stage, &error)))
            announce(runner, FALSE, &error);
    }
    if (error)
        ds_run_fail(run, error);
    wait_for_earlier(runner);
    runner->ended = TRUE;
    ds_run_wake(run);

    DS_HOLD(&run->lock);
    run->running--;
    g_cond_signal(&run->changed);
    return NULL;
}
