#include "store/jobs/lmdb/store.h"

#include <errno.h>
#include <sys/stat.h>

#include "engine/error.h"
#include "engine/files.h"
#include "store/jobs/lmdb/queues.h"
#include "store/jobs/lmdb/rows.h"

enum {
    SCAN_PAGE_ROWS = 1024,
    SCAN_PAGE_SIZE = 4 << 20,
};

#define STORE(jobs) ((DsLmdbJobs *)(jobs))

typedef struct {
    const char *queue;
    DsQueueStat *stat;
} Stat;

static void read_stat(DsLmdbTransaction *transaction, gpointer data)
{
    Stat *call = data;
    const DsLmdbTotals *totals = ds_lmdb_totals(transaction, DS_COLLECTION_QUEUE, call->queue);
    call->stat->ready = totals->size;
    call->stat->claimed = totals->claimed;
}

static gboolean stat_queue(DsJobs *jobs, const char *queue, DsQueueStat *stat, GError **error)
{
    /* Roles first: what a producer pushed before it left is then always counted. */
    stat->producers = ds_owner_count_others(&STORE(jobs)->owner, queue, DS_ROLE_PRODUCER);
    stat->consumers = ds_owner_count_others(&STORE(jobs)->owner, queue, DS_ROLE_CONSUMER);
    return ds_lmdb_read(STORE(jobs)->lmdb, read_stat, &(Stat){queue, stat}, error);
}

static gboolean announce(DsJobs *jobs, const char *queue, DsRole role, gboolean active, GError **error)
{
    return ds_owner_announce(&STORE(jobs)->owner, queue, role, active, error);
}

typedef struct {
    guint64 owner;
    const char *queue;
    guint max;
    GArray *taken;
} Claim;

static void take_jobs(DsLmdbTransaction *transaction, gpointer data)
{
    Claim *call = data;
    g_array_set_size(call->taken, 0);
    ds_queue_read_ready(transaction, call->queue, 0, call->max, call->taken);
    guint64 now = g_get_real_time();
    for (guint i = 0; i < call->taken->len; i++) {
        DsQueuedJob *job = &g_array_index(call->taken, DsQueuedJob, i);
        ds_queue_delete(transaction, job);
        job->owner = call->owner;
        job->token = transaction->counters.token = MAX(transaction->counters.token + 1, now);
        ds_queue_put(transaction, job);
    }
}

static GPtrArray *claim(DsJobs *jobs, const char *queue, guint max, GError **error)
{
    DsLmdbJobs *store = STORE(jobs);
    g_autoptr(GArray) taken = ds_queued_jobs_new();
    DsQueueStat stat;
    /* Idle consumers ask often, and should not wait for the writer. */
    if (!ds_lmdb_read(store->lmdb, read_stat, &(Stat){queue, &stat}, error) ||
        (stat.ready && !ds_lmdb_write(store->lmdb, take_jobs, &(Claim){store->owner.id, queue, max, taken}, error)))
        return NULL;
    GPtrArray *claimed = g_ptr_array_new_full(taken->len, (GDestroyNotify)ds_job_free);
    for (guint i = 0; i < taken->len; i++) {
        DsQueuedJob *job = &g_array_index(taken, DsQueuedJob, i);
        DsJob handed = {.queue = job->queue, .token = job->token, .payload = g_steal_pointer(&job->payload)};
        g_ptr_array_add(claimed, g_memdup2(&handed, sizeof handed));
    }
    return claimed;
}

static gboolean renew(DsJobs *jobs, GError **error)
{
    return ds_lmdb_tend(STORE(jobs)->lmdb, error);
}

static void release_orphans(DsLmdbTransaction *transaction, gpointer owner)
{
    g_autoptr(GArray) claims = ds_queued_jobs_new();
    ds_queue_read_claims(transaction, claims);
    guint64 last_alive = 0;
    for (guint i = 0; i < claims->len; i++) {
        DsQueuedJob *job = &g_array_index(claims, DsQueuedJob, i);
        if (job->owner == last_alive || ds_owner_is_alive(owner, job->owner)) {
            last_alive = job->owner;
            continue;
        }
        ds_queue_delete(transaction, job);
        job->token = 0;
        ds_queue_put(transaction, job);
    }
}

static gboolean reclaim(DsJobs *jobs, GError **error)
{
    return ds_lmdb_write(STORE(jobs)->lmdb, release_orphans, &STORE(jobs)->owner, error);
}

static gboolean same_value(GBytes *a, GBytes *b)
{
    return a && b ? g_bytes_equal(a, b) : a == b;
}

static gboolean meets_requirements(DsLmdbTransaction *transaction, const DsOutcome *outcome)
{
    for (guint i = 0; i < outcome->changes->len; i++) {
        const DsChange *change = &g_array_index(outcome->changes, DsChange, i);
        if (change->kind != DS_CHANGE_REQUIRE)
            continue;
        g_autoptr(GBytes) value = ds_rows_get(transaction, change->name, change->key);
        if (!same_value(value, change->value))
            return FALSE;
    }
    return TRUE;
}

static void add_to_counter(DsLmdbTransaction *transaction, const DsChange *change)
{
    char digits[24] = "";
    g_autoptr(GBytes) before = ds_rows_get(transaction, change->name, change->key);
    if (before && g_bytes_get_size(before))
        memcpy(digits, g_bytes_get_data(before, NULL), MIN(g_bytes_get_size(before), sizeof digits - 1));
    gint64 total = g_ascii_strtoll(digits, NULL, 10) + change->amount;
    if (total) {
        g_autoptr(GBytes) after = g_bytes_new(digits, g_snprintf(digits, sizeof digits, "%" G_GINT64_FORMAT, total));
        ds_rows_put(transaction, change->name, change->key, after);
        return;
    }
    ds_rows_delete(transaction, change->name, change->key);
    if (change->value)
        ds_queue_push(transaction, change->queue, change->value);
}

static void apply_change(DsLmdbTransaction *transaction, const DsChange *change)
{
    switch (change->kind) {
    case DS_CHANGE_PUSH:
        ds_queue_push(transaction, change->name, change->value);
        break;
    case DS_CHANGE_PUT:
        ds_rows_put(transaction, change->name, change->key, change->value);
        break;
    case DS_CHANGE_DELETE:
        ds_rows_delete(transaction, change->name, change->key);
        break;
    case DS_CHANGE_DELETE_PREFIX:
        ds_rows_delete_prefix(transaction, change->name, change->key);
        break;
    case DS_CHANGE_COUNT:
        add_to_counter(transaction, change);
        break;
    case DS_CHANGE_REQUIRE:
        break;
    }
}

static DsOutcomeResult apply_outcome(DsLmdbTransaction *transaction, const DsOutcome *outcome)
{
    g_auto(DsQueuedJob) job = {0};
    if (outcome->token && !ds_queue_get_claim(transaction, outcome->token, &job))
        return DS_OUTCOME_STALE;
    if (job.token)
        ds_queue_delete(transaction, &job);
    if (!meets_requirements(transaction, outcome))
        return DS_OUTCOME_UNMET;
    for (guint i = 0; i < outcome->changes->len; i++)
        apply_change(transaction, &g_array_index(outcome->changes, DsChange, i));

    if (job.token && outcome->fate == DS_JOB_KEPT)
        ds_queue_put(transaction,
                     &(DsQueuedJob){job.token, job.owner, job.place, outcome->next_queue, outcome->next_payload});
    if (job.token && outcome->fate == DS_JOB_RELEASED)
        ds_queue_put(transaction, &(DsQueuedJob){.place = job.place, .queue = job.queue, .payload = job.payload});
    return DS_OUTCOME_APPLIED;
}

typedef struct {
    DsOutcome *const *outcomes;
    guint count;
} Commit;

static void apply_outcomes(DsLmdbTransaction *transaction, gpointer data)
{
    const Commit *call = data;
    for (guint i = 0; i < call->count; i++)
        call->outcomes[i]->result = apply_outcome(transaction, call->outcomes[i]);
}

static gboolean commit(DsJobs *jobs, DsOutcome *const *outcomes, guint count, GError **error)
{
    return ds_lmdb_write(STORE(jobs)->lmdb, apply_outcomes, &(Commit){outcomes, count}, error);
}

typedef struct {
    const char *table;
    DsReservation *rows;
    guint count;
} Reserve;

static void reserve_rows(DsLmdbTransaction *transaction, gpointer data)
{
    const Reserve *call = data;
    for (DsReservation *row = call->rows; row < call->rows + call->count; row++) {
        g_clear_pointer(&row->holder, g_bytes_unref);
        g_autoptr(GBytes) held = ds_rows_get(transaction, call->table, row->key);
        if (held && !same_value(held, row->replaces))
            row->holder = g_steal_pointer(&held);
        else
            (held ? ds_rows_put : ds_rows_add)(transaction, call->table, row->key, row->value);
    }
}

static gboolean reserve(DsJobs *jobs, const char *table, DsReservation *rows, guint count, GError **error)
{
    for (guint i = 0; i < count; i++)
        rows[i].holder = NULL;
    if (!count || ds_lmdb_write(STORE(jobs)->lmdb, reserve_rows, &(Reserve){table, rows, count}, error))
        return TRUE;
    for (guint i = 0; i < count; i++)
        g_clear_pointer(&rows[i].holder, g_bytes_unref);
    return FALSE;
}

typedef struct {
    const char *table;
    const char *const *keys;
    guint count;
    GBytes **values;
} Get;

static void get_rows(DsLmdbTransaction *transaction, gpointer data)
{
    const Get *call = data;
    for (guint i = 0; i < call->count; i++)
        call->values[i] = ds_rows_get(transaction, call->table, call->keys[i]);
}

static gboolean get(DsJobs *jobs, const char *table, const char *const *keys, guint count, GBytes **values,
                    GError **error)
{
    for (guint i = 0; i < count; i++)
        values[i] = NULL;
    return ds_lmdb_read(STORE(jobs)->lmdb, get_rows, &(Get){table, keys, count, values}, error);
}

typedef struct {
    DsRowCursor *cursor;
    GPtrArray *keys, *values;
    gsize size;
    gboolean is_last;
} Page;

static gboolean add_to_page(const char *key, GBytes *value, gpointer data)
{
    Page *page = data;
    g_ptr_array_add(page->keys, g_strdup(key));
    g_ptr_array_add(page->values, g_bytes_ref(value));
    page->size += g_bytes_get_size(value);
    return page->keys->len < SCAN_PAGE_ROWS && page->size <= SCAN_PAGE_SIZE;
}

static void read_page(DsLmdbTransaction *transaction, gpointer data)
{
    Page *page = data;
    page->is_last = ds_rows_each(transaction, page->cursor, add_to_page, page);
}

/* By pages, so that a slow visitor holds no snapshot, which would make the file grow. */
static gboolean scan(DsJobs *jobs, const char *table, const char *prefix, DsRowFunc visit, gpointer data,
                     GError **error)
{
    g_auto(DsRowCursor) cursor = {table, prefix};
    for (;;) {
        g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(g_free);
        g_autoptr(GPtrArray) values = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
        Page page = {&cursor, keys, values};
        if (!ds_lmdb_read(STORE(jobs)->lmdb, read_page, &page, error))
            return FALSE;
        for (guint i = 0; i < keys->len; i++)
            if (!visit(keys->pdata[i], values->pdata[i], data))
                return TRUE;
        if (page.is_last)
            return TRUE;
    }
}

static void close_store(DsJobs *jobs)
{
    DsLmdbJobs *store = STORE(jobs);
    ds_lmdb_close(store->lmdb);
    ds_owner_end(&store->owner);
    g_free(store->folder);
    g_free(store);
}

DsJobs *ds_lmdb_jobs_open(const DsJobsAddress *address, GError **error)
{
    DsLmdbJobs *store = g_new0(DsLmdbJobs, 1);
    store->base =
        (DsJobs){claim, renew, reclaim, commit, reserve, get, scan, stat_queue, announce, close_store, &ds_lmdb_admin};
    store->owner.fd = -1;
    g_autoptr(DsJobs) jobs = &store->base;

    gboolean durable = address->kind == DS_JOBS_LMDB;
    store->folder = g_build_filename(address->folder, durable ? "jobs" : "jobs-XXXXXX", NULL);
    if (durable ? mkdir(store->folder, 0700) != 0 && errno != EEXIST : !g_mkdtemp(store->folder)) {
        ds_fail_errno(error, "cannot create %s", store->folder);
        return NULL;
    }
    if (ds_owner_begin(&store->owner, store->folder, error))
        store->lmdb = ds_lmdb_open(store->folder, durable, error);
    if (!durable)
        ds_remove_tree(store->folder, NULL);
    return store->lmdb ? g_steal_pointer(&jobs) : NULL;
}
