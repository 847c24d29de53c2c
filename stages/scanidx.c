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
    char *path;
    GBytes *entry;
} Mark;

typedef struct {
    ScanIndex *self;
    guint number;
    GArray *marks;
    GError *error;
} Slice;

static void clear_mark(gpointer mark)
{
    g_free(((Mark *)mark)->path);
    g_bytes_unref(((Mark *)mark)->entry);
}

static gboolean mark_in(const DsLedger *ledger, const char *table, const GArray *marks, GError **error)
{
    g_autofree DsReservation *rows = g_new0(DsReservation, marks->len);
    for (guint i = 0; i < marks->len; i++)
        rows[i] = (DsReservation){g_array_index(marks, Mark, i).path, g_array_index(marks, Mark, i).entry};
    gboolean reserved = ledger->jobs->reserve(ledger->jobs, table, rows, marks->len, error);
    ds_fault_point("after-marks");
    guint lesser = 0;
    for (guint i = 0; i < marks->len; i++) {
        DsEntry entry;
        ds_ledger_unpack_entry(ledger, rows[i].holder, &entry);
        if (entry.kind == DS_ENTRY_BARE && !ds_entry_knows_file(&entry) &&
            !g_bytes_equal(rows[i].holder, rows[i].value))
            rows[lesser++] = (DsReservation){rows[i].key, rows[i].value, .replaces = rows[i].holder};
        else
            g_bytes_unref(rows[i].holder);
    }
    reserved = reserved && (!lesser || ledger->jobs->reserve(ledger->jobs, table, rows, lesser, error));
    for (guint i = 0; i < lesser; i++) {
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
        !slice->marks->len || (mark_in(&self->ledger, self->ledger.report, slice->marks, &slice->error) &&
                               (!fallback || mark_in(&self->ledger, fallback, slice->marks, &slice->error)));
    self->marked += slice->marks->len;
    g_array_set_size(slice->marks, 0);
    return marked && (!ds_run_stopping(self->run) || ds_fail_interrupted(&slice->error));
}

/* The entry has the size that was read, unless that is unknown, and the file's present time. So a change shows. */
static GBytes *entry_for(const DsLedger *ledger, const char *path, gint64 size)
{
    struct stat status;
    if (!ds_source_stat(path, &status))
        return ds_text_bytes("0");
    DsEntry entry = {DS_ENTRY_BARE, DS_CODE_SUCCESS, .fingerprint = ds_fingerprint(&status)};
    if (size > 0)
        entry.fingerprint.size = size;
    return ds_ledger_pack_entry(ledger, &entry);
}

static gboolean add_path(Slice *slice, const char *path, gint64 size)
{
    Mark mark = {g_strdup(path), entry_for(&slice->self->ledger, path, size)};
    g_array_append_val(slice->marks, mark);
    return slice->marks->len < slice->self->project->settings->scroll_size || mark_page(slice);
}

/* A file of ours whose job is still there was written, but perhaps not with all that is inside it. */
static gboolean add_unless_in_progress(Slice *slice, const DsDocument *root)
{
    g_autoptr(GBytes) reservation = NULL;
    if (root->version >= slice->self->began || g_hash_table_contains(slice->self->queued, root->path)) {
        g_autofree char *key = ds_ledger_root_key(&slice->self->ledger, root->id, root->path);
        if (!ds_jobs_get_one(slice->self->ledger.jobs, DS_ROOTS_TABLE, key, &reservation, &slice->error))
            return FALSE;
    }
    return reservation || add_path(slice, root->path, root->length);
}

static gboolean add_root(DsDocument *root, gpointer slice)
{
    return root->state == DS_STATE_PENDING || add_unless_in_progress(slice, root);
}

static gboolean add_duplicate(const DsDuplicate *duplicate, gpointer slice)
{
    return add_unless_in_progress(slice,
                                  &(DsDocument){(char *)duplicate->document_id, .path = (char *)duplicate->path});
}

/* Returns its error. */
static gpointer scan_slice(gpointer data)
{
    g_autofree Slice *slice = data;
    DsIndex *index = slice->self->project->index;
    guint slices = (guint)slice->self->project->settings->scroll_slices;
    g_autoptr(DsQuery) roots = ds_query_range(DS_FIELD_LEVEL, 0, 0);
    slice->marks = g_array_new(FALSE, FALSE, sizeof(Mark));
    g_array_set_clear_func(slice->marks, clear_mark);
    DsScroll scroll = {roots, .slice = slice->number, .slices = slices > 1 ? slices : 0};
    GError *error = NULL;
    if (index->scroll(index, &scroll, add_root, slice, &error) && !slice->error &&
        (slice->number || index->scroll_duplicates(index, NULL, add_duplicate, slice, &error)) && !slice->error)
        mark_page(slice);
    g_array_unref(slice->marks);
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
