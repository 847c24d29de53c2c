#include "cli/run/run.h"
#include "engine/error.h"
#include "stages/nlp/tasks.h"

#define GLANCE_MICROS (100 * 1000)
#define GLANCES_BETWEEN_ROUNDS 10
#define PATIENCE_SECONDS 60

/* Runs the tasks in one job store until none is left. */
static gboolean drain(const DsSettings *settings, guint parallelism, const atomic_bool *interrupted, GError **error)
{
    g_autoptr(DsProject) project = ds_project_open(settings, DS_PROJECT_JOBS, error);
    DsQueueStat tasks;
    if (!project || !project->jobs->stat(project->jobs, ds_project_queue(project, DS_STAGE_BATCHNLP), &tasks, error))
        return FALSE;
    DsWatcher watcher = {.interrupted = interrupted};
    return tasks.ready + tasks.claimed + tasks.producers == 0 ||
           ds_pipeline_run_stage(project, ds_nlp_tasks_stage_new(project, parallelism), &watcher, error);
}

/* Redis holds the tasks of all projects together. On LMDB each project has its own, and may appear at any time. */
static gboolean drain_all(const DsSettings *settings, guint parallelism, const atomic_bool *interrupted, GError **error)
{
    if (settings->queue_type == DS_JOBS_REDIS)
        return drain(settings, parallelism, interrupted, error);
    g_autoptr(GDir) projects = g_dir_open(settings->state_dir, 0, NULL);
    DsSettings one = *settings;
    while (projects && (one.project = g_dir_read_name(projects))) {
        g_autofree char *store = g_build_filename(settings->state_dir, one.project, "jobs", NULL);
        gboolean wanted = !settings->project_named || g_str_equal(one.project, settings->project);
        if (wanted && g_file_test(store, G_FILE_TEST_IS_DIR) && !drain(&one, parallelism, interrupted, error))
            return FALSE;
    }
    return TRUE;
}

/* Each round connects anew, and a first connection is tried only once. So the waiting for a server is done here. */
static gboolean bears_with(const GError *failure, gint64 *failing_since)
{
    if (!g_error_matches(failure, DS_ERROR, DS_ERROR_SURROUNDINGS))
        return FALSE;
    if (!*failing_since) {
        *failing_since = g_get_monotonic_time();
        g_message("%s; trying again for %d s", failure->message, PATIENCE_SECONDS);
    }
    return g_get_monotonic_time() - *failing_since < (gint64)PATIENCE_SECONDS * G_USEC_PER_SEC;
}

static gboolean run(const DsArguments *arguments, GError **error)
{
    DsSettings settings = arguments->settings;
    ds_run_follow_bus(arguments, &settings);
    const atomic_bool *interrupted = ds_catch_interrupts();
    if (!arguments->until_idle)
        g_message("Waiting for tasks; Ctrl-C stops");
    gint64 failing_since = 0;
    for (gboolean first = TRUE; !*interrupted; first = FALSE) {
        g_autoptr(GError) failure = NULL;
        if (drain_all(&settings, (guint)arguments->task_workers, interrupted, &failure)) {
            failing_since = 0;
        } else if (first || !bears_with(failure, &failing_since)) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return FALSE;
        }
        if (arguments->until_idle)
            break;
        for (guint i = 0; i < GLANCES_BETWEEN_ROUNDS && !*interrupted; i++)
            g_usleep(GLANCE_MICROS);
    }
    return TRUE;
}

const DsCommand ds_command_worker_run = {
    .name = "worker run",
    .summary = "Execute the NLP tasks that CREATENLPBATCHESFROMIDX queues",
    .description = "Waits for tasks until it is stopped. It serves every project in the state directory, or the one "
                   "that -P names, or all that use one Redis. A task names its index; give --elasticsearchAddress "
                   "where that needs credentials or has another address from here.",
    .examples = "ds worker run --untilIdle\n"
                "ds worker run --busType REDIS --redisAddress redis://HOST:6379 --taskWorkers 4",
    .groups = DS_OPTIONS_PROJECT,
    .options = "untilIdle taskWorkers nlpDir itemTimeout",
    .run = run,
};
