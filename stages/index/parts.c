/* Prepares and ends the jobs that go on with a root: the rest of a container, a retry, or OCR. */
#include <errno.h>

#include "engine/error.h"
#include "engine/files.h"
#include "stages/index/indexer.h"

/* The id of the open file: from its entry, from an earlier part of this run, or else by hashing it. */
static gboolean identify(DsWork *work, const char *path, int fd, char **id, GError **error)
{
    DsIndexer *indexer = work->indexer;
    const DsFingerprint *file = &work->fingerprint;
    DsEntry entry;
    if (!ds_ledger_get_entry(&indexer->ledger, path, &entry, error))
        return FALSE;
    if (*entry.id && ds_fingerprint_equal(&entry.fingerprint, file)) {
        *id = g_strdup(entry.id);
        return TRUE;
    }
    g_autofree char *key = g_strdup_printf("%" G_GINT64_FORMAT " %" G_GINT64_FORMAT " %" G_GINT64_FORMAT " %s",
                                           file->size, file->modified, file->changed, path);
    g_mutex_lock(&indexer->lock);
    *id = g_strdup(g_hash_table_lookup(indexer->digests, key));
    g_mutex_unlock(&indexer->lock);
    if (*id)
        return TRUE;

    g_autoptr(DsDigester) digester = ds_digester_new(indexer->scheme.algorithm, indexer->scheme.project);
    if (!ds_work_digest(work, digester, path, fd, id, error))
        return FALSE;
    DS_HOLD(&indexer->lock);
    g_hash_table_replace(indexer->digests, g_steal_pointer(&key), g_strdup(*id));
    return TRUE;
}

/* Makes `path` the task's input if it holds the root's bytes. */
static gboolean try_source(DsTask *task, const char *path, GError **error)
{
    DsWork *work = task->data;
    g_auto(DsFd) fd = ds_source_open(path, &work->fingerprint);
    if (fd < 0)
        return ds_mounts_blame_file(work->indexer->mounts, path, errno, error);
    g_autofree char *id = NULL;
    if (!identify(work, path, fd, &id, error))
        return FALSE;
    gboolean is_original = g_str_equal(path, work->request->path);
    if (g_strcmp0(id, work->request->root_id) == 0) {
        task->input = g_steal_fd(&fd);
        work->copy = is_original ? NULL : g_strdup(path);
    } else if (id && is_original) {
        ds_outcome_push_text(task->outcome, work->indexer->context.input, path);
    }
    return TRUE;
}

typedef struct {
    DsTask *task;
    GError *error;
} CopySearch;

static gboolean try_copy(const DsDuplicate *duplicate, gpointer data)
{
    CopySearch *search = data;
    return try_source(search->task, duplicate->path, &search->error) && search->task->input < 0;
}

static gboolean open_any_copy(DsTask *task, GError **error)
{
    DsWork *work = task->data;
    DsIndex *index = work->indexer->index;
    g_autofree char *holder = NULL;
    if (!try_source(task, work->request->path, error) ||
        (task->input < 0 && !ds_ledger_get_holder(&work->indexer->ledger, work->root_key, &holder, error)) ||
        (holder && !g_str_equal(holder, work->request->path) && !try_source(task, holder, error)))
        return FALSE;
    CopySearch search = {task};
    if (task->input < 0 && !index->scroll_duplicates(index, work->request->root_id, try_copy, &search, error))
        return FALSE;
    if (search.error)
        g_propagate_error(error, search.error);
    return !search.error;
}

static void conclude_text(DsTask *task, DsCause cause)
{
    DsWork *work = task->data;
    DsPart whole = *(DsPart *)work->request->parts->pdata[0];
    whole.from = 0;
    whole.to = DS_TO_THE_END;
    DsRequest last = {work->request->root_id, work->request->path, &(GPtrArray){(gpointer[]){&whole}, 1},
                      .last_pass = TRUE, .retry = work->request->retry};
    g_autofree char *key = ds_ledger_gap_key(work->root_key, &whole);
    gboolean settled = work->text_settled || cause != DS_CAUSE_COUNT;
    work->indexer->context.tally->ocr_done += settled;
    if (!work->request->last_pass)
        ds_outcome_count(task->outcome, DS_PARTS_TABLE, key, -1, work->indexer->ocr_queue,
                         settled ? NULL : ds_request_pack(&last));
}

void ds_parts_conclude(DsTask *task, DsCause cause, const char *reason)
{
    DsWork *work = task->data;
    DsIndexer *indexer = work->indexer;
    task->step = DS_TASK_DONE;
    /* A text's gap stays until its document has been written again. */
    if (work->kind == DS_WORK_TEXT) {
        conclude_text(task, cause);
        return;
    }
    for (guint i = 0; cause != DS_CAUSE_COUNT && i < work->request->parts->len; i++) {
        DsPart *part = work->request->parts->pdata[i];
        DsGap gap = {part, {DS_CAUSE_BIT(cause), (char *)reason, part->count > 0}, part->location};
        ds_ledger_put_gap(task->outcome, work->root_key, work->request, &gap, indexer->conditions);
    }
    ds_outcome_count(task->outcome, DS_PARTS_TABLE, work->root_key, -1, indexer->parts_queue,
                     ds_settle_job(work->request, DS_SETTLING_LAST));
}

static gboolean prepare_retry(DsTask *task, GError **error)
{
    gboolean grown = FALSE;
    return (task->input < 0 || ds_siblings_take_in(task, &grown, error)) && (grown || ds_settle_retry(task, error));
}

gboolean ds_parts_prepare(DsIndexer *indexer, DsBatch *batch, GError **error)
{
    /* Any of them may have to hash its root. */
    for (guint i = 0; !batch->alone && i < batch->count; i++)
        batch->tasks[i]->step = DS_TASK_ALONE;
    if (!batch->alone)
        return TRUE;

    DsTask *task = batch->tasks[0];
    DsRequest *request = ds_request_unpack(task->job->payload);
    if (!request)
        return ds_fail(error, DS_ERROR_FAILED, "a job in %s is damaged; see `ds-store dump`", task->job->queue);
    gboolean is_text = task->job->queue == indexer->ocr_queue && request->parts->len;
    ds_work_attach(indexer, batch->run, task, is_text ? DS_WORK_TEXT : DS_WORK_PART, request);
    DsSettling settling = ds_settling_of(task->job->payload);
    if (settling == DS_SETTLING_LAST)
        return ds_settle(task, error);
    if (!open_any_copy(task, error))
        return FALSE;
    indexer->context.tally->sources_missed += task->input < 0;
    if (settling == DS_SETTLING_RETRY)
        return prepare_retry(task, error);
    const DsWalkSetup *setup = &indexer->site->setup;
    if ((setup->include || setup->exclude) && !indexer->ledger.every_copy &&
        !ds_copies_of(indexer->copies, request->root_id, &request->copies, error))
        return FALSE;
    if (task->input >= 0)
        ds_work_start(task);
    else
        ds_parts_conclude(task, DS_CAUSE_VANISHED, "its file changed or went away while it was being read");
    return TRUE;
}
