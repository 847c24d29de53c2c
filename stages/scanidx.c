#include "stages/scanidx.h"

#include "engine/error.h"
#include "engine/fault.h"
#include "stages/index/ledger.h"
#include "store/index/query.h"
#include "store/jobs/admin.h"

/* Jobs that a dead run had claimed are at the front of their queue. */
enum {
    MOST_JOBS_LOOKED_AT = 100 * 1000
};

typedef struct {
    DsStage stage;
    const DsProject *project;
    DsLedger ledger;
    GHashTable *queued; /* paths that waited for INDEX when the run began */
    guint64 began;      /* a later version was written by a job that `queued` cannot know */
    DsRun *run;
    atomic_uint_fast64_t marked;
} ScanIndex;

typedef struct {
    ScanIndex *self;
    guint number;
    GPtrArray *paths;
    GError *error;
} Slice;

static gboolean mark_in(const DsLedger *ledger, const char *table, const GPtrArray *paths, GError **error)
{
    g_autoptr(GBytes) success = ds_text_bytes("0");
    g_autofree DsReservation *rows = g_new0(DsReservation, paths->len);
    for (guint i = 0; i < paths->len; i++)
        rows[i] = (DsReservation){paths->pdata[i], success};
    gboolean reserved = ledger->jobs->reserve(ledger->jobs, table, rows, paths->len, error);
    ds_fault_point("after-marks");
    guint failures = 0;
    for (guint i = 0; i < paths->len; i++) {
        DsEntry entry;
        ds_ledger_unpack_entry(ledger, rows[i].holder, &entry);
        if (entry.kind == DS_ENTRY_BARE && entry.code != DS_CODE_SUCCESS)
            rows[failures++] = (DsReservation){rows[i].key, success, .replaces = rows[i].holder};
        else
            g_bytes_unref(rows[i].holder);
    }
    reserved = reserved && (!failures || ledger->jobs->reserve(ledger->jobs, table, rows, failures, error));
    for (guint i = 0; i < failures; i++) {
        g_bytes_unref(rows[i].replaces);
        g_bytes_unref(rows[i].holder);
    }
    return reserved;
}

static gboolean mark_page(Slice *slice)
{
    ScanIndex *self = slice->self;
    /* Datashare's own default, which its later runs would look in. */
    const char *fallback = self->project->settings->report_name ? NULL : DS_REPORT_TABLE_PREFIX "extract:report";
    gboolean marked =
        !slice->paths->len || (mark_in(&self->ledger, self->ledger.report, slice->paths, &slice->error) &&
                               (!fallback || mark_in(&self->ledger, fallback, slice->paths, &slice->error)));
    self->marked += slice->paths->len;
    g_ptr_array_set_size(slice->paths, 0);
    return marked && (!ds_run_stopping(self->run) || ds_fail_interrupted(&slice->error));
}

static gboolean add_path(Slice *slice, const char *path)
{
    g_ptr_array_add(slice->paths, g_strdup(path));
    return slice->paths->len < slice->self->project->settings->scroll_size || mark_page(slice);
}

/* A file of ours whose job is still there was written, but perhaps not with all that is inside it, and it has no entry
 * yet that would notice a change. */
static gboolean add_unless_in_progress(Slice *slice, const char *root_id, const char *path, guint64 version)
{
    g_autoptr(GBytes) reservation = NULL;
    if (version >= slice->self->began || g_hash_table_contains(slice->self->queued, path)) {
        g_autofree char *key = ds_ledger_root_key(&slice->self->ledger, root_id, path);
        if (!ds_jobs_get_one(slice->self->ledger.jobs, DS_ROOTS_TABLE, key, &reservation, &slice->error))
            return FALSE;
    }
    return reservation || add_path(slice, path);
}

static gboolean add_root(DsDocument *root, gpointer slice)
{
    return root->state == DS_STATE_PENDING || add_unless_in_progress(slice, root->id, root->path, root->version);
}

static gboolean add_duplicate(const DsDuplicate *duplicate, gpointer slice)
{
    return add_unless_in_progress(slice, duplicate->document_id, duplicate->path, 0);
}

/* Returns its error. */
static gpointer scan_slice(gpointer data)
{
    g_autofree Slice *slice = data;
    DsIndex *index = slice->self->project->index;
    guint slices = (guint)slice->self->project->settings->scroll_slices;
    g_autoptr(DsQuery) roots = ds_query_range(DS_FIELD_LEVEL, 0, 0);
    slice->paths = g_ptr_array_new_with_free_func(g_free);
    DsScroll scroll = {roots, .slice = slice->number, .slices = slices > 1 ? slices : 0};
    GError *error = NULL;
    if (index->scroll(index, &scroll, add_root, slice, &error) && !slice->error &&
        (slice->number || index->scroll_duplicates(index, NULL, add_duplicate, slice, &error)) && !slice->error)
        mark_page(slice);
    g_ptr_array_unref(slice->paths);
    return error ? error : slice->error;
}

static gboolean produce(DsStage *stage, DsRun *run, GError **error)
{
    ScanIndex *self = (ScanIndex *)stage;
    self->run = run;
    ds_fault_point("before-scanidx");
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    for (guint i = 0; i < MAX(self->project->settings->scroll_slices, 1); i++)
        g_ptr_array_add(threads, g_thread_new("slice", scan_slice, g_memdup2(&(Slice){self, i}, sizeof(Slice))));
    for (guint i = 0; i < threads->len; i++) {
        g_autoptr(GError) failure = g_thread_join(threads->pdata[i]);
        if (failure && !*error)
            *error = g_steal_pointer(&failure);
    }
    if (!*error)
        g_message("SCANIDX: paths in the index: %" G_GUINT64_FORMAT, (guint64)self->marked);
    return !*error;
}

static gboolean note_queued(GBytes *payload, guint64 token, gpointer queued)
{
    g_hash_table_add(queued, ds_bytes_text(payload));
    return g_hash_table_size(queued) < MOST_JOBS_LOOKED_AT;
}

static void free_stage(DsStage *stage)
{
    g_hash_table_unref(((ScanIndex *)stage)->queued);
    g_free(stage);
}

DsStage *ds_scanidx_stage_new(const DsStageContext *context, GError **error)
{
    const DsProject *project = context->project;
    guint64 began = g_get_real_time();
    g_autoptr(GHashTable) queued = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (!project->jobs->admin->scan_queue(project->jobs, ds_project_queue(project, DS_STAGE_INDEX), note_queued, queued,
                                          error))
        return NULL;
    ScanIndex *self = g_new(ScanIndex, 1);
    *self = (ScanIndex){{"SCANIDX", .produce = produce, .free = free_stage},
                        project,
                        ds_ledger(project),
                        g_steal_pointer(&queued),
                        began};
    return &self->stage;
}
