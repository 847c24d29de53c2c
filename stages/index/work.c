/* A task's data, and the steps that every kind of job shares. */
#include <errno.h>

#include "engine/error.h"
#include "stages/index/indexer.h"
#include "stages/reference.h"

enum {
    LARGEST_LIGHT_FILE = 64 << 10,
    MOST_RESTARTS = 3,
};

static void let_go(DsWork *work)
{
    if (!work->in_hand)
        return;
    DS_HOLD(&work->indexer->lock);
    g_hash_table_remove(work->indexer->paths_in_hand, work->request->path);
    work->in_hand = FALSE;
}

void ds_work_leave_line(DsWork *work)
{
    if (!work->in_line)
        return;
    DsIndexer *indexer = work->indexer;
    DS_HOLD(&indexer->lock);
    GQueue *line = g_hash_table_lookup(indexer->lines, &work->fingerprint.size);
    g_queue_remove(line, work);
    if (!line->length)
        g_hash_table_remove(indexer->lines, &work->fingerprint.size);
    work->in_line = FALSE;
    g_cond_broadcast(&indexer->line_moved);
}

static void free_work(gpointer data)
{
    DsWork *work = data;
    let_go(work);
    ds_work_leave_line(work);
    if (work->kind == DS_WORK_TEXT)
        ds_ocr_cache_release(work->indexer->ocr_cache, work);
    ds_originals_drop(work);
    ds_request_free(work->request);
    ds_part_free(work->first_part);
    ds_trouble_clear(&work->own_trouble);
    g_ptr_array_unref(work->owed);
    g_free(work->root_key);
    g_free(work->copy);
    g_free(work);
}

DsWork *ds_work_attach(DsIndexer *indexer, DsRun *run, DsTask *task, DsWorkKind kind, DsRequest *request)
{
    DsWork *work = g_new(DsWork, 1);
    *work = (DsWork){indexer, run, kind, request, .owed = ds_parts_new()};
    if (request->root_id)
        work->root_key = ds_ledger_root_key(&indexer->ledger, request->root_id, request->path);
    if (request->parts->len)
        work->first_part = ds_part_copy(request->parts->pdata[0]);
    task->data = work;
    task->free_data = free_work;
    return work;
}

void ds_work_start(DsTask *task)
{
    DsWork *work = task->data;
    g_bytes_unref(task->request);
    task->request = ds_request_pack(work->request);
    task->step = DS_TASK_WORK;
    task->light = work->kind == DS_WORK_PATH && work->fingerprint.size <= LARGEST_LIGHT_FILE;
    ds_trouble_clear(&work->own_trouble);
    g_ptr_array_set_size(work->owed, 0);
    work->text_settled = FALSE;
    ds_originals_drop(work);
    if (work->kind == DS_WORK_PATH && work->repeated) {
        ds_outcome_require(task->outcome, DS_PARTS_TABLE, work->root_key, NULL);
        ds_outcome_delete_prefix(task->outcome, DS_GAPS_TABLE, work->root_key);
    }
}

void ds_work_put_back(DsTask *task)
{
    /* The job may be claimed again before this task is freed. */
    let_go(task->data);
    task->outcome->fate = DS_JOB_RELEASED;
}

gboolean ds_work_restart(DsTask *task)
{
    DsWork *work = task->data;
    DsIndexer *indexer = work->indexer;
    g_mutex_lock(&indexer->lock);
    guint restarts = GPOINTER_TO_UINT(g_hash_table_lookup(indexer->restarts, work->request->path)) + 1;
    g_hash_table_replace(indexer->restarts, g_strdup(work->request->path), GUINT_TO_POINTER(restarts));
    g_mutex_unlock(&indexer->lock);
    if (restarts > MOST_RESTARTS * indexer->stage.parallelism)
        return FALSE;
    ds_work_put_back(task);
    return TRUE;
}

static gboolean is_stopping(gpointer run)
{
    return ds_run_stopping(run);
}

gboolean ds_work_digest(DsWork *work, DsDigester *digester, const char *path, int fd, char **digest, GError **error)
{
    *digest = ds_source_digest(digester, fd, is_stopping, work->run);
    int code = errno;
    if (!*digest && code == EINTR)
        return ds_fail_interrupted(error);
    gboolean goes_on = *digest || ds_mounts_blame_file(work->indexer->mounts, path, code, error);
    errno = code;
    return goes_on;
}

void ds_work_queue_text(DsIndexer *indexer, DsOutcome *outcome, const char *root_key, const DsRequest *root,
                        const DsPart *part)
{
    DsPart text = *part;
    text.kind = DS_PART_TEXT;
    g_autofree char *key = ds_ledger_gap_key(root_key, &text);
    ds_outcome_count(outcome, DS_PARTS_TABLE, key, 1, NULL, NULL);
    ds_outcome_push(outcome, indexer->ocr_queue, ds_request_of_part(root, &text));
}

void ds_work_pass_on(DsIndexer *indexer, DsOutcome *outcome, const char *id, const char *root_id)
{
    if (!indexer->context.output)
        return;
    g_autofree char *reference = ds_reference_new(id, root_id);
    ds_outcome_push_text(outcome, indexer->context.output, reference);
}

void ds_work_put_entry(DsTask *task, DsEntryKind kind, DsCode code)
{
    DsWork *work = task->data;
    DsEntry entry = {kind, code, .fingerprint = work->fingerprint};
    g_strlcpy(entry.id, work->request->root_id, sizeof entry.id);
    ds_ledger_put_entry(&work->indexer->ledger, task->outcome, work->request->path, &entry);
    if (kind != DS_ENTRY_OPEN_ROOT)
        work->indexer->context.tally->bytes_done += work->fingerprint.size;
}

void ds_work_open_container(DsOutcome *outcome, const char *root_key, const char *locator, const char *id)
{
    g_autofree char *key = g_strconcat(root_key, locator, NULL);
    ds_outcome_put(outcome, DS_OPEN_TABLE, key, ds_text_bytes(id));
}
