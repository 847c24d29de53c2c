/* Keeps one worker busy, hands its frames to the stage, and replaces it when it dies. */
#include "engine/error.h"
#include "engine/runner.h"

enum {
    /* Requests must fit the socket's buffer, or the lane and its worker could each wait for the other to read. */
    MOST_SENT = 32,
    LARGEST_QUEUED_REQUEST = 2 << 10,
};

static gboolean may_share(const DsTaskState *state)
{
    return state->task.light && !state->deaths && g_bytes_get_size(state->task.request) <= LARGEST_QUEUED_REQUEST;
}

static void set_worker(DsLane *lane, DsWorker *worker)
{
    DsRunner *runner = lane->runner;
    g_mutex_lock(&runner->lock);
    DsWorker *old = lane->worker;
    lane->worker = worker;
    if (worker)
        ds_worker_set_others_idle(worker, runner->others_idle);
    g_mutex_unlock(&runner->lock);
    ds_worker_free(old);
}

/* Moves this lane's share of the ready tasks to `sent`, waiting for some if it has none. Returns the first. */
static GList *take_tasks(DsLane *lane)
{
    DsRunner *runner = lane->runner;
    DS_HOLD(&runner->lock);
    if (!lane->sent.length && !runner->ready.length) {
        runner->busy_lanes--;
        g_cond_signal(&runner->for_feeders);
        ds_runner_review(runner);
        while (!runner->ready.length && !runner->drained && !ds_run_stopping(runner->run))
            g_cond_wait(&runner->for_lanes, &runner->lock);
        runner->busy_lanes++;
    }
    GList *last_sent = lane->sent.tail;
    for (guint share = runner->ready.length / runner->lane_count + !last_sent; share && runner->ready.length; share--) {
        DsTaskState *ahead = g_queue_peek_tail(&lane->sent);
        if (ahead && (lane->sent.length == MOST_SENT || !may_share(ahead) || !may_share(runner->ready.head->data)))
            break;
        g_queue_push_tail_link(&lane->sent, g_queue_pop_head_link(&runner->ready));
        runner->backlog--;
    }
    if (lane->sent.tail != last_sent) {
        ds_runner_review(runner);
        g_cond_signal(&runner->for_feeders);
    }
    return last_sent ? last_sent->next : lane->sent.head;
}

static gboolean send_tasks(DsLane *lane, GError **error)
{
    DsStage *stage = lane->runner->stage;
    for (GList *link = take_tasks(lane); link; link = link->next) {
        if (!lane->worker)
            set_worker(lane, ds_worker_start(stage->worker_role, stage->worker_setup, &stage->confinement, error));
        if (!lane->worker)
            return FALSE;
        DsTaskState *state = link->data;
        state->worker = lane->worker;
        ds_worker_request(lane->worker, state->task.request, state->task.input);
    }
    return TRUE;
}

static void conclude_oldest(DsLane *lane, gint64 micros)
{
    DsRunner *runner = lane->runner;
    DsTaskState *state = g_queue_pop_head(&lane->sent);
    DsPending pending = ds_task_conclude(state);
    DS_HOLD(&runner->lock);
    ds_runner_time_tasks(runner, state->queue, micros, 1);
    ds_runner_add_pending(runner, pending);
}

/* Ends the worker. What it had not finished goes to whichever lane is free first. */
static void dismiss_worker(DsLane *lane)
{
    DsRunner *runner = lane->runner;
    set_worker(lane, NULL);
    DS_HOLD(&runner->lock);
    runner->backlog += lane->sent.length;
    while (lane->sent.length)
        g_queue_push_head_link(&runner->ready, g_queue_pop_tail_link(&lane->sent));
    g_cond_broadcast(&runner->for_lanes);
}

static gboolean recover(DsLane *lane, GError **error)
{
    DsStage *stage = lane->runner->stage;
    DsTaskState *state = g_queue_peek_head(&lane->sent);
    DsTask *task = &state->task;
    DsFailure failure = ds_worker_failure(lane->worker);
    state->deaths = state->fatal_mark && g_bytes_equal(state->fatal_mark, failure.mark) ? state->deaths + 1 : 1;
    g_bytes_unref(state->fatal_mark);
    state->fatal_mark = failure.mark;
    gboolean blamed = state->deaths >= ds_deaths_to_blame(failure.kind);

    ds_outcome_free(task->outcome);
    task->outcome = ds_outcome_new(task->job->token);
    if (!stage->recover && blamed)
        return ds_fail(error, DS_ERROR_FAILED, "a worker of %s keeps dying", stage->name);
    if (stage->recover && !stage->recover(stage, task, blamed ? &failure : NULL, error))
        return FALSE;
    if (task->step == DS_TASK_DONE)
        conclude_oldest(lane, 0);
    dismiss_worker(lane);
    return TRUE;
}

/* Follows the oldest task until it has left this worker, or the run stops. */
static gboolean follow(DsLane *lane, GError **error)
{
    DsStage *stage = lane->runner->stage;
    DsTaskState *state = g_queue_peek_head(&lane->sent);
    gint64 start = g_get_monotonic_time();
    DsWorkerEvent event = DS_WORKER_BUSY;
    while (event != DS_WORKER_DONE && !state->cancelled) {
        if (ds_run_stopping(lane->runner->run))
            return TRUE;
        DsFrame frame;
        event = ds_worker_wait(lane->worker, &frame, error);
        if (event == DS_WORKER_REFUSED)
            return FALSE;
        if (event == DS_WORKER_FRAME && !stage->absorb(stage, &state->task, &frame, error)) {
            if (!g_error_matches(*error, DS_ERROR, DS_ERROR_INVALID_VALUE))
                return FALSE;
            g_clear_error(error);
            event = DS_WORKER_DEAD;
        }
        if (event == DS_WORKER_DEAD)
            return recover(lane, error);
    }
    if (stage->finish && !stage->finish(stage, &state->task, error))
        return FALSE;
    conclude_oldest(lane, g_get_monotonic_time() - start);
    if (event != DS_WORKER_DONE)
        dismiss_worker(lane);
    return TRUE;
}

gpointer ds_lane_main(gpointer data)
{
    DsLane *lane = data;
    DsRun *run = lane->runner->run;
    GError *error = NULL;
    while (!error && !ds_run_stopping(run)) {
        if (lane->sent.length <= MOST_SENT / 2 && (!send_tasks(lane, &error) || !lane->sent.length))
            break;
        follow(lane, &error);
    }
    if (error)
        ds_run_fail(run, error);
    dismiss_worker(lane);
    return NULL;
}
