#include "engine/run.h"

#include <malloc.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "engine/error.h"
#include "engine/pack.h"
#include "engine/runner.h"

enum {
    GLANCE_MICROS = 50 * 1000, /* a signal handler cannot wake this thread, so it looks */
    TICK_MICROS = 250 * 1000,
    RENEW_MICROS = 1000 * 1000,
};

/* Half of what the process may open, after asking for all that it is allowed. */
static guint claim_descriptors(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = MAX(limit.rlim_cur, MIN(limit.rlim_max, 1 << 16));
    setrlimit(RLIMIT_NOFILE, &limit);
    return limit.rlim_cur > 512 ? MIN(limit.rlim_cur, 1 << 16) / 2 : 2;
}

/* Each thread would otherwise reserve 64 MB for a heap of its own. */
static void spare_address_space(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
        mallopt(M_ARENA_MAX, 1);
}

DsRun *ds_run_new(DsJobs *jobs)
{
    DsRun *run = g_new0(DsRun, 1);
    run->jobs = jobs;
    run->runners = g_ptr_array_new_with_free_func((GDestroyNotify)ds_runner_free);
    run->descriptor_budget = claim_descriptors();
    spare_address_space();
    return run;
}

void ds_run_free(DsRun *run)
{
    g_ptr_array_unref(run->runners);
    g_clear_error(&run->error);
    g_free(run);
}

void ds_run_add(DsRun *run, DsStage *stage, gboolean after_earlier)
{
    DsRunner *runner = ds_runner_new(run, stage);
    runner->previous = run->runners->len ? run->runners->pdata[run->runners->len - 1] : NULL;
    runner->after_earlier = after_earlier;
    g_ptr_array_add(run->runners, runner);
}

gboolean ds_run_stopping(DsRun *run)
{
    return atomic_load_explicit(&run->stopping, memory_order_relaxed);
}

void ds_run_wake(DsRun *run)
{
    for (guint i = 0; i < run->runners->len; i++)
        ds_runner_wake(run->runners->pdata[i]);
}

void ds_run_fail(DsRun *run, GError *error)
{
    g_mutex_lock(&run->lock);
    /* A real failure during an interruption matters more than the interruption. */
    if (g_error_matches(run->error, DS_ERROR, DS_ERROR_INTERRUPTED) &&
        !g_error_matches(error, DS_ERROR, DS_ERROR_INTERRUPTED))
        g_clear_error(&run->error);
    if (run->error)
        g_error_free(error);
    else
        run->error = error;
    run->stopping = TRUE;
    g_mutex_unlock(&run->lock);
    ds_run_wake(run);
}

GThread *ds_run_start_thread(DsRun *run, const char *name, GThreadFunc function, gpointer data)
{
    GThread *thread = g_thread_try_new(name, function, data, NULL);
    if (!thread)
        ds_run_fail(run, g_error_new_literal(DS_ERROR, DS_ERROR_SURROUNDINGS,
                                             "cannot start a thread; raise `ulimit -v` or `ulimit -u`, or lower "
                                             "--parallelism"));
    return thread;
}

void ds_run_submit(DsRun *run, DsStage *stage, DsOutcome *outcome)
{
    DsRunner **runner = (DsRunner **)run->runners->pdata;
    while ((*runner)->stage != stage)
        runner++;
    DS_HOLD(&(*runner)->lock);
    ds_runner_add_pending(*runner, (DsPending){outcome});
}

static void clear_activity(gpointer activity)
{
    g_free(((DsActivity *)activity)->label);
}

static int longest_first(gconstpointer a, gconstpointer b)
{
    double difference = ((const DsActivity *)b)->seconds - ((const DsActivity *)a)->seconds;
    return (difference > 0) - (difference < 0);
}

GArray *ds_activities_new(void)
{
    GArray *activities = g_array_new(FALSE, FALSE, sizeof(DsActivity));
    g_array_set_clear_func(activities, clear_activity);
    return activities;
}

void ds_activities_sort(GArray *activities)
{
    g_array_sort(activities, longest_first);
}

static GArray *observe_workers(DsRun *run, gint64 now)
{
    GArray *activities = ds_activities_new();
    for (guint i = 0; i < run->runners->len; i++) {
        DsRunner *runner = run->runners->pdata[i];
        DS_HOLD(&runner->lock);
        for (guint j = 0; runner->lanes && j < runner->lane_count; j++) {
            DsLane *lane = &runner->lanes[j];
            char *label = lane->worker ? ds_worker_label(lane->worker) : NULL;
            if (g_strcmp0(label, lane->label) != 0)
                lane->since = now;
            g_free(lane->label);
            lane->label = label;
            if (label)
                g_array_append_vals(activities, &(DsActivity){g_strdup(label), (now - lane->since) / 1e6}, 1);
        }
    }
    ds_activities_sort(activities);
    return activities;
}

static GBytes *pack_activity(const GArray *activities)
{
    DsRecord record;
    ds_record_start(&record);
    ds_record_int(&record, "time", time(NULL));
    ds_record_key(&record, "items");
    msgpack_pack_array(&record.packer, activities->len);
    for (guint i = 0; i < activities->len; i++) {
        const DsActivity *activity = &g_array_index(activities, DsActivity, i);
        DsRecord item;
        ds_record_begin(&item, record.out);
        ds_record_string(&item, "label", activity->label);
        ds_record_int(&item, "seconds", (gint64)activity->seconds);
        ds_record_end(&item);
    }
    return ds_record_finish(&record);
}

/* Without activities, it withdraws the row. */
static gboolean publish(DsRun *run, const GArray *activities, GError **error)
{
    g_autofree char *key = g_strdup_printf("%s:%d", g_get_host_name(), getpid());
    g_autoptr(DsOutcome) outcome = ds_outcome_new(0);
    if (activities)
        ds_outcome_put(outcome, DS_ACTIVITY_TABLE, key, pack_activity(activities));
    else
        ds_outcome_delete(outcome, DS_ACTIVITY_TABLE, key);
    return ds_jobs_commit_one(run->jobs, outcome, error);
}

static gboolean wait_for_end(DsRun *run)
{
    DS_HOLD(&run->lock);
    if (run->running)
        g_cond_wait_until(&run->changed, &run->lock, g_get_monotonic_time() + GLANCE_MICROS);
    return !run->running;
}

static void supervise(DsRun *run, const atomic_bool *interrupted, DsTickFunc tick, gpointer data)
{
    DsJobs *jobs = run->jobs;
    gint64 last_tick = g_get_monotonic_time();
    gint64 last_renewal = last_tick;
    gboolean published = FALSE;
    while (!wait_for_end(run)) {
        if (interrupted && *interrupted && !ds_run_stopping(run))
            ds_run_fail(run, g_error_new_literal(DS_ERROR, DS_ERROR_INTERRUPTED, "interrupted"));
        gint64 now = g_get_monotonic_time();
        if (now - last_tick < TICK_MICROS || ds_run_stopping(run))
            continue;
        last_tick = now;
        g_autoptr(GArray) activities = observe_workers(run, now);
        if (tick)
            tick(activities, data);
        if (now - last_renewal < RENEW_MICROS)
            continue;
        last_renewal = now;
        published = TRUE;
        GError *error = NULL;
        if (!jobs->renew(jobs, &error) || !jobs->reclaim(jobs, &error) || !publish(run, activities, &error))
            ds_run_fail(run, error);
    }
    /* A row that stays is harmless: readers go by its time. */
    if (published && (!run->error || g_error_matches(run->error, DS_ERROR, DS_ERROR_INTERRUPTED)))
        publish(run, NULL, NULL);
}

gboolean ds_run_execute(DsRun *run, const atomic_bool *interrupted, DsTickFunc tick, gpointer data, GError **error)
{
    if (!run->jobs->reclaim(run->jobs, error))
        return FALSE;
    run->running = run->runners->len;
    for (guint i = 0; i < run->runners->len; i++) {
        DsRunner *runner = run->runners->pdata[i];
        runner->thread = ds_run_start_thread(run, runner->stage->name, ds_runner_main, runner);
        DS_HOLD(&run->lock);
        run->running -= !runner->thread;
    }
    supervise(run, interrupted, tick, data);
    for (guint i = 0; i < run->runners->len; i++)
        g_clear_pointer(&((DsRunner *)run->runners->pdata[i])->thread, g_thread_join);
    if (!run->error)
        return TRUE;
    g_propagate_error(error, g_steal_pointer(&run->error));
    return FALSE;
}
