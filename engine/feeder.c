/* Claims jobs and prepares them. */
#include "engine/fault.h"
#include "engine/runner.h"

enum {
    POLL_MICROS = 200 * 1000, /* how often an empty queue is asked for what other processes have pushed */
    /* The work that one claim should bring: enough to share its sync, too little to hoard from other machines. */
    CLAIM_MICROS_FOR_WORKERS = 250 * 1000,
    CLAIM_MICROS_IN_PLACE = 500 * 1000,
    FEW_JOBS = 32,
};

typedef struct {
    DsBatch batch;
    DsRunner *runner;
    guint64 turn;
} Batch;

static void wait_turn_locked(Batch *batch)
{
    DsRunner *runner = batch->runner;
    while (!batch->batch.alone && runner->turn != batch->turn && !ds_run_stopping(runner->run))
        g_cond_wait(&runner->for_turn, &runner->lock);
}

void ds_batch_wait_turn(DsBatch *batch)
{
    DS_HOLD(&((Batch *)batch)->runner->lock);
    wait_turn_locked((Batch *)batch);
}

static void route(DsRunner *runner, DsTaskState *state)
{
    if (state->task.step == DS_TASK_WORK) {
        g_queue_push_tail(&runner->ready, state);
    } else if (state->task.step == DS_TASK_ALONE) {
        g_queue_push_tail(&runner->alone, state);
    } else {
        ds_runner_add_pending(runner, ds_task_conclude(state));
        runner->backlog--;
    }
}

/* Called and left with the lock held. */
static void prepare(Batch *batch)
{
    DsRunner *runner = batch->runner;
    DsStage *stage = runner->stage;
    DsTaskState **tasks = (DsTaskState **)batch->batch.tasks;
    guint count = batch->batch.count;

    g_mutex_unlock(&runner->lock);
    gint64 start = g_get_monotonic_time();
    GError *error = NULL;
    gboolean prepared = !stage->prepare || stage->prepare(stage, &batch->batch, &error);
    if (!prepared) {
        ds_run_fail(runner->run, error);
        for (guint i = 0; i < count; i++)
            ds_task_free(tasks[i]);
    }
    g_mutex_lock(&runner->lock);
    if (!prepared)
        return;

    guint done = 0;
    for (guint i = 0; i < count; i++)
        done += tasks[i]->task.step == DS_TASK_DONE;
    if (done == count)
        ds_runner_time_tasks(runner, tasks[0]->queue, g_get_monotonic_time() - start, count);
    /* Slow tasks must be prepared again in queue order. Nothing else waits for a turn that it did not ask for. */
    if (stage->worker_role)
        wait_turn_locked(batch);
    for (guint i = 0; i < count; i++)
        route(runner, tasks[i]);
    if (!batch->batch.alone)
        runner->turn++;
    g_cond_broadcast(&runner->for_turn);
    g_cond_broadcast(&runner->for_lanes);
    g_cond_broadcast(&runner->for_feeders);
    ds_runner_review(runner);
}

static guint claim_size(const DsRunner *runner, guint queue)
{
    const DsStage *stage = runner->stage;
    double micros = stage->worker_role ? CLAIM_MICROS_FOR_WORKERS : CLAIM_MICROS_IN_PLACE;
    guint most = stage->worker_role ? MIN(stage->batch_size, runner->run->descriptor_budget / 2) : stage->batch_size;
    return (guint)CLAMP(micros / runner->task_micros[queue], 1, MAX(most, 1));
}

static gboolean wants_more(const DsRunner *runner)
{
    guint most = runner->lane_count * runner->last_claim_size;
    return !runner->lanes || runner->backlog < MAX(MIN(most, runner->run->descriptor_budget / 2), 1);
}

typedef struct {
    guint64 ready;
    gboolean empty;  /* nothing is ready or claimed anywhere, and nobody may push more */
    gboolean shared; /* other processes drain the same queues */
} Survey;

static gboolean survey(DsRunner *runner, Survey *found, GError **error)
{
    DsJobs *jobs = runner->run->jobs;
    const char *const *queues = runner->stage->queues;
    found->empty = TRUE;
    /* Twice, since a job can move to a queue that was already looked at. */
    for (guint pass = 0; pass < 2 && found->empty; pass++) {
        for (guint i = 0; i < DS_STAGE_MAX_QUEUES && queues[i]; i++) {
            DsQueueStat stat;
            if (!jobs->stat(jobs, queues[i], &stat, error))
                return FALSE;
            found->ready += stat.ready;
            found->empty &= !stat.ready && !stat.claimed && !stat.producers;
            found->shared |= stat.consumers > 0;
        }
    }
    return TRUE;
}

/* While jobs are few, a process whose workers are busy leaves them to the others. Otherwise it would take back each
 * half of a container that it gave away. */
static gboolean holds_back(const DsRunner *runner)
{
    return runner->scarce && runner->shared && runner->lanes &&
           runner->busy_lanes + runner->backlog >= runner->lane_count;
}

/* The first jobs of the most urgent queue that has any. */
static GPtrArray *claim_most_urgent(DsRunner *runner, const guint *sizes, guint *queue, GError **error)
{
    DsJobs *jobs = runner->run->jobs;
    const char *const *queues = runner->stage->queues;
    for (*queue = 0;; ++*queue) {
        GPtrArray *claimed = jobs->claim(jobs, queues[*queue], sizes[*queue], error);
        if (!claimed || claimed->len || *queue + 1 == DS_STAGE_MAX_QUEUES || !queues[*queue + 1])
            return claimed;
        g_ptr_array_unref(claimed);
    }
}

static void prepare_claimed(DsRunner *runner, GPtrArray *claimed, guint queue)
{
    gsize count = 0;
    g_autofree gpointer *tasks = g_ptr_array_steal(claimed, &count);
    for (gsize i = 0; i < count; i++)
        tasks[i] = ds_task_new(runner, tasks[i], queue);
    runner->backlog += count;
    ds_runner_review(runner);
    g_cond_signal(&runner->for_feeders);
    prepare(&(Batch){{runner->run, (DsTask **)tasks, count, FALSE}, runner, runner->next_turn++});
}

/* Called and left with the lock held. */
static void claim(DsRunner *runner)
{
    guint sizes[DS_STAGE_MAX_QUEUES];
    for (guint i = 0; i < DS_STAGE_MAX_QUEUES; i++)
        sizes[i] = claim_size(runner, i);
    guint64 wakes = runner->wakes;
    gboolean may_end = !runner->producing && !runner->pending->len && !runner->committing &&
                       (!runner->previous || runner->previous->ended);
    gboolean only_looks = holds_back(runner);
    runner->claiming = TRUE;
    g_mutex_unlock(&runner->lock);

    GError *error = NULL;
    guint queue = 0;
    Survey found = {0};
    g_autoptr(GPtrArray) claimed = only_looks ? g_ptr_array_new() : claim_most_urgent(runner, sizes, &queue, &error);
    if (!claimed || (!claimed->len && !survey(runner, &found, &error)))
        ds_run_fail(runner->run, error);
    else if (claimed->len)
        ds_fault_point("after-claim");

    g_mutex_lock(&runner->lock);
    runner->claiming = FALSE;
    if (claimed && claimed->len) {
        runner->dry = FALSE;
        runner->next_claim = 0;
        runner->last_claim_size = sizes[queue];
        prepare_claimed(runner, claimed, queue);
        return;
    }
    runner->dry = !only_looks || !found.ready;
    runner->scarce = found.ready <= FEW_JOBS;
    runner->shared = found.shared;
    runner->drained = may_end && found.empty && !error;
    runner->next_claim = wakes == runner->wakes && runner->scarce ? g_get_monotonic_time() + POLL_MICROS : 0;
    ds_runner_review(runner);
}

gpointer ds_feeder_main(gpointer data)
{
    DsRunner *runner = data;
    DS_HOLD(&runner->lock);
    while (!runner->drained && !ds_run_stopping(runner->run)) {
        DsTask *slow = g_queue_pop_head(&runner->alone);
        if (slow) {
            slow->step = DS_TASK_DONE;
            prepare(&(Batch){{runner->run, &slow, 1, TRUE}, runner});
        } else if (runner->claiming || !wants_more(runner)) {
            g_cond_wait(&runner->for_feeders, &runner->lock);
        } else if ((runner->dry || holds_back(runner)) && g_get_monotonic_time() < runner->next_claim) {
            g_cond_wait_until(&runner->for_feeders, &runner->lock, runner->next_claim);
        } else {
            claim(runner);
        }
    }
    return NULL;
}
