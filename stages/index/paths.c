/* Prepares a path's job: decides whether the file is done, a copy, or a root to read. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "engine/error.h"
#include "engine/fault.h"
#include "engine/files.h"
#include "stages/index/indexer.h"

enum {
    /* A file that is hashed alone costs a sync of its own, and one that is hashed in its batch holds that up. */
    LARGEST_SMALL_FILE = 1 << 20,
    BATCH_ROOM_FOR_LARGE = 32 << 20,
    READ_AHEAD_SIZE = 256 << 10,
    WAIT_MICROS = 100 * 1000,
};

static DsTally *tally_of(const DsWork *work)
{
    return work->indexer->context.tally;
}

void ds_paths_pass_over(DsTask *task, DsCause cause, const char *reason)
{
    DsWork *work = task->data;
    ds_ledger_pass_over(&work->indexer->ledger, task->outcome, work->request->path, cause, reason);
    tally_of(work)->files_passed_over++;
    task->step = DS_TASK_DONE;
}

static void pass_over_errno(DsTask *task, int code)
{
    if (code == ENOENT || code == ENOTDIR)
        ds_paths_pass_over(task, DS_CAUSE_VANISHED, "it went away before it was read");
    else if (code == EISDIR)
        ds_paths_pass_over(task, DS_CAUSE_SPECIAL_FILE, "it is not a regular file");
    else
        ds_paths_pass_over(task, DS_CAUSE_UNREADABLE, g_strerror(code));
}

static gboolean take_in_hand(DsWork *work)
{
    DS_HOLD(&work->indexer->lock);
    GHashTable *paths = work->indexer->paths_in_hand;
    work->in_hand =
        !g_hash_table_contains(paths, work->request->path) && g_hash_table_insert(paths, work->request->path, NULL);
    return work->in_hand;
}

static void note_id_in_hand(const DsWork *work)
{
    DS_HOLD(&work->indexer->lock);
    g_hash_table_insert(work->indexer->paths_in_hand, work->request->path, work->request->root_id);
}

static gboolean is_in_hand(DsIndexer *indexer, const char *path, const char *id)
{
    DS_HOLD(&indexer->lock);
    return g_strcmp0(g_hash_table_lookup(indexer->paths_in_hand, path), id) == 0;
}

/* Opens the file, and leaves it open if it needs hashing. */
static gboolean open_if_due(DsTask *task, GError **error)
{
    DsWork *work = task->data;
    DsIndexer *indexer = work->indexer;
    if (ds_run_stopping(work->run))
        return ds_fail_interrupted(error);
    g_auto(DsFd) fd = ds_source_open(work->request->path, &work->fingerprint);
    if (fd < 0) {
        int code = errno;
        if (!ds_mounts_blame_file(indexer->mounts, work->request->path, code, error))
            return FALSE;
        pass_over_errno(task, code);
        return TRUE;
    }
    gboolean done = FALSE;
    if (!ds_ledger_is_done(&indexer->ledger, &work->before, &work->fingerprint, &done, error))
        return FALSE;
    if (done) {
        tally_of(work)->files_unchanged++;
        return TRUE;
    }
    /* The disk gets a whole batch's reads at once, rather than one after each hash. */
    posix_fadvise(fd, 0, READ_AHEAD_SIZE, POSIX_FADV_WILLNEED);
    task->input = g_steal_fd(&fd);
    return TRUE;
}

/* Gives the work a root key, unless its hash settles it. */
static gboolean hash(DsTask *task, DsDigester *digester, GError **error)
{
    DsWork *work = task->data;
    DsRequest *request = work->request;
    if (!ds_work_digest(work, digester, request->path, task->input, &request->root_id, error))
        return FALSE;
    if (!request->root_id) {
        pass_over_errno(task, errno);
    } else if (!ds_fingerprint_holds(&work->fingerprint, task->input)) {
        if (!ds_work_restart(task))
            ds_paths_pass_over(task, DS_CAUSE_UNREADABLE, DS_RESTARTS_REASON);
    } else if (ds_entry_is_root(&work->before, request->root_id) && work->before.kind == DS_ENTRY_ROOT) {
        ds_work_put_entry(task, DS_ENTRY_ROOT, work->before.code);
        tally_of(work)->files_unchanged++;
    } else {
        work->root_key = ds_ledger_root_key(&work->indexer->ledger, request->root_id, request->path);
        note_id_in_hand(work);
    }
    return TRUE;
}

static DsDuplicate duplicate_of(const DsWork *work, const char *document_id, char **id)
{
    *id = ds_duplicate_id(work->indexer->scheme.algorithm, work->request->path);
    return (DsDuplicate){*id, work->request->path, document_id};
}

static gboolean was_copy_of_its_id(const DsWork *work)
{
    return work->before.kind == DS_ENTRY_DUPLICATE && g_str_equal(work->before.id, work->request->root_id);
}

/* A path that was a copy of something else, or is a copy no longer, must not be listed as one. */
static gboolean retire_duplicate(const DsWork *work, gboolean is_copy, GError **error)
{
    if (work->before.kind != DS_ENTRY_DUPLICATE || (is_copy && was_copy_of_its_id(work)))
        return TRUE;
    g_autofree char *id = NULL;
    DsDuplicate stale = duplicate_of(work, work->before.id, &id);
    return work->indexer->index->remove_duplicate(work->indexer->index, &stale, error);
}

static gboolean become_duplicate(DsTask *task, GError **error)
{
    DsWork *work = task->data;
    g_autofree char *id = NULL;
    DsDuplicate duplicate = duplicate_of(work, work->request->root_id, &id);
    ds_work_put_entry(task, DS_ENTRY_DUPLICATE, DS_CODE_SUCCESS);
    tally_of(work)->files_duplicate++;
    return retire_duplicate(work, TRUE, error) &&
           work->indexer->index->write_duplicate(work->indexer->index, &duplicate, error);
}

/* That job would put the state of the earlier reading on the documents of a new one. */
static gboolean is_being_settled(const DsWork *work, gboolean *settling, GError **error)
{
    DsJobs *jobs = work->indexer->ledger.jobs;
    g_autoptr(GBytes) unsettled = NULL;
    DsQueueStat parts = {0};
    if (!ds_jobs_get_one(jobs, DS_OPEN_TABLE, work->root_key, &unsettled, error) ||
        (unsettled && !jobs->stat(jobs, work->indexer->parts_queue, &parts, error)))
        return FALSE;
    *settling = parts.ready || parts.claimed;
    return TRUE;
}

static gboolean become_root(DsTask *task, GError **error)
{
    DsWork *work = task->data;
    g_autoptr(GBytes) open_parts = NULL;
    gboolean settling = FALSE;
    if (work->repeated &&
        (!ds_jobs_get_one(work->indexer->ledger.jobs, DS_PARTS_TABLE, work->root_key, &open_parts, error) ||
         (!open_parts && !is_being_settled(work, &settling, error))))
        return FALSE;
    if (settling) {
        ds_work_put_back(task);
        return TRUE;
    }
    if (open_parts) {
        /* Should they end before this commit, nothing would close the entry. */
        ds_outcome_require(task->outcome, DS_PARTS_TABLE, work->root_key, g_steal_pointer(&open_parts));
        ds_work_put_entry(task, DS_ENTRY_OPEN_ROOT, DS_CODE_UNKNOWN);
        tally_of(work)->files_unchanged++;
    } else {
        /* What its original gave may have been read under better settings. */
        work->request->retry = was_copy_of_its_id(work);
        g_ptr_array_add(work->request->parts, ds_part_copy(&(DsPart){DS_PART_ITEM, "", .to = DS_TO_THE_END}));
        ds_work_start(task);
    }
    return retire_duplicate(work, FALSE, error);
}

/* Whether the path that reserved this id has given it a document, or still can. */
static gboolean holder_serves(DsWork *work, const char *holder, DsDigester *digester, gboolean *serves, GError **error)
{
    const char *id = work->request->root_id;
    *serves = is_in_hand(work->indexer, holder, id);
    if (!*serves && !ds_ledger_has_original(&work->indexer->ledger, id, serves, error))
        return FALSE;
    DsFingerprint file;
    g_auto(DsFd) fd = *serves ? -1 : ds_source_open(holder, &file);
    g_autofree char *digest = NULL;
    if (fd >= 0 && file.size == work->fingerprint.size && !ds_work_digest(work, digester, holder, fd, &digest, error))
        return FALSE;
    *serves |= g_strcmp0(digest, id) == 0;
    return TRUE;
}

/* An index that was filled through another job store may have the document, under another path. */
static gboolean defer_to_index(DsTask *task, gboolean *deferred, GError **error)
{
    DsWork *work = task->data;
    DsIndex *index = work->indexer->index;
    g_autoptr(DsDocument) stored = NULL;
    if (!index->get(index, work->request->root_id, work->request->root_id, &stored, error))
        return FALSE;
    *deferred = stored && stored->state != DS_STATE_PENDING && !g_str_equal(stored->path, work->request->path);
    if (*deferred)
        ds_outcome_put(task->outcome, DS_ROOTS_TABLE, work->root_key, ds_text_bytes(stored->path));
    return TRUE;
}

static gboolean act_on_reservation(DsTask *task, DsReservation *row, DsDigester *digester, GError **error)
{
    DsWork *work = task->data;
    DsIndexer *indexer = work->indexer;
    gboolean is_copy = FALSE;
    work->repeated = row->holder != NULL;
    while (row->holder && !g_bytes_equal(row->holder, row->value)) {
        g_autofree char *holder = ds_bytes_text(row->holder);
        if (!holder_serves(work, holder, digester, &is_copy, error))
            return FALSE;
        if (is_copy)
            break;
        g_autoptr(GBytes) replaced = g_steal_pointer(&row->holder);
        row->replaces = replaced;
        if (!indexer->ledger.jobs->reserve(indexer->ledger.jobs, DS_ROOTS_TABLE, row, 1, error))
            return FALSE;
    }
    if (!is_copy && !row->replaces && indexer->scheme.inherited && !defer_to_index(task, &is_copy, error))
        return FALSE;
    return is_copy ? become_duplicate(task, error) : become_root(task, error);
}

static gboolean reserve(DsIndexer *indexer, GPtrArray *tasks, DsDigester *digester, GError **error)
{
    g_autofree DsReservation *rows = g_new0(DsReservation, tasks->len);
    for (guint i = 0; i < tasks->len; i++) {
        const DsWork *work = ((DsTask *)tasks->pdata[i])->data;
        rows[i] = (DsReservation){work->root_key, ds_text_bytes(work->request->path)};
    }
    DsJobs *jobs = indexer->ledger.jobs;
    gboolean sound =
        !tasks->len || indexer->ledger.every_copy || jobs->reserve(jobs, DS_ROOTS_TABLE, rows, tasks->len, error);
    if (tasks->len)
        ds_fault_point("after-reserve");
    for (guint i = 0; i < tasks->len; i++) {
        sound = sound && act_on_reservation(tasks->pdata[i], &rows[i], digester, error);
        g_bytes_unref(rows[i].value);
        g_bytes_unref(rows[i].holder);
    }
    return sound;
}

/* Large files are hashed side by side, but those of one size reserve in queue order. So the first copy is the
 * original, however many workers there are. */
static gboolean joins_line(DsTask *task)
{
    DsWork *work = task->data;
    if (work->fingerprint.size <= LARGEST_SMALL_FILE)
        return FALSE;
    DS_HOLD(&work->indexer->lock);
    GQueue *line = g_hash_table_lookup(work->indexer->lines, &work->fingerprint.size);
    if (!line && work->root_key)
        return FALSE;
    if (!line) {
        line = g_queue_new();
        g_hash_table_insert(work->indexer->lines, g_memdup2(&work->fingerprint.size, sizeof(gint64)), line);
    }
    g_queue_push_tail(line, work);
    work->in_line = TRUE;
    task->step = DS_TASK_ALONE;
    return TRUE;
}

static gboolean wait_in_line(DsWork *work, GError **error)
{
    DsIndexer *indexer = work->indexer;
    DS_HOLD(&indexer->lock);
    while (g_queue_peek_head(g_hash_table_lookup(indexer->lines, &work->fingerprint.size)) != work) {
        if (ds_run_stopping(work->run))
            return ds_fail_interrupted(error);
        g_cond_wait_until(&indexer->line_moved, &indexer->lock, g_get_monotonic_time() + WAIT_MICROS);
    }
    return TRUE;
}

static gboolean prepare_large(DsIndexer *indexer, DsTask *task, DsDigester *digester, GError **error)
{
    DsWork *work = task->data;
    gboolean prepared = (work->root_key || hash(task, digester, error)) && wait_in_line(work, error) &&
                        (!work->root_key || reserve(indexer, &(GPtrArray){(gpointer[]){task}, 1}, digester, error));
    ds_work_leave_line(work);
    return prepared;
}

/* The batch's tasks, with their entries, but for a path that is already being worked on. */
static GPtrArray *take_up(DsIndexer *indexer, DsBatch *batch, GError **error)
{
    g_autoptr(GPtrArray) tasks = g_ptr_array_new();
    g_autofree const char **paths = g_new(const char *, batch->count);
    for (guint i = 0; i < batch->count; i++) {
        g_autofree char *path = ds_bytes_text(batch->tasks[i]->job->payload);
        DsWork *work = ds_work_attach(indexer, batch->run, batch->tasks[i], DS_WORK_PATH, ds_request_new(NULL, path));
        /* Old versions of Datashare ended a queue with that word. */
        if (*path && !g_str_equal(path, "POISON") && take_in_hand(work)) {
            paths[tasks->len] = work->request->path;
            g_ptr_array_add(tasks, batch->tasks[i]);
        }
    }
    const DsLedger *ledger = &indexer->ledger;
    g_autofree GBytes **entries = g_new0(GBytes *, batch->count);
    if (tasks->len && !ledger->jobs->get(ledger->jobs, ledger->report, paths, tasks->len, entries, error))
        return NULL;
    for (guint i = 0; i < tasks->len; i++) {
        ds_ledger_unpack_entry(ledger, entries[i], &((DsWork *)((DsTask *)tasks->pdata[i])->data)->before);
        g_bytes_unref(entries[i]);
    }
    return g_steal_pointer(&tasks);
}

/* The tasks that have yet to reserve an id: hashed, but for the large ones that the batch had no room for. */
static GPtrArray *hash_batch(GPtrArray *tasks, DsDigester *digester, GError **error)
{
    g_autoptr(GPtrArray) left = g_ptr_array_new();
    gint64 room = BATCH_ROOM_FOR_LARGE;
    for (guint i = 0; i < tasks->len; i++) {
        DsTask *task = tasks->pdata[i];
        const DsWork *work = task->data;
        if (task->input < 0)
            continue;
        gint64 cost = work->fingerprint.size > LARGEST_SMALL_FILE ? work->fingerprint.size : 0;
        gboolean fits = cost <= room;
        room -= fits ? cost : 0;
        if (fits && !hash(task, digester, error))
            return NULL;
        if (!fits || work->root_key)
            g_ptr_array_add(left, task);
    }
    return g_steal_pointer(&left);
}

gboolean ds_paths_prepare(DsIndexer *indexer, DsBatch *batch, GError **error)
{
    g_autoptr(DsDigester) digester = ds_digester_new(indexer->scheme.algorithm, indexer->scheme.project);
    if (batch->alone)
        return prepare_large(indexer, batch->tasks[0], digester, error);

    g_autoptr(GPtrArray) tasks = take_up(indexer, batch, error);
    for (guint i = 0; tasks && i < tasks->len; i++)
        if (!open_if_due(tasks->pdata[i], error))
            return FALSE;
    g_autoptr(GPtrArray) left = tasks ? hash_batch(tasks, digester, error) : NULL;
    if (!left)
        return FALSE;
    ds_batch_wait_turn(batch);
    g_autoptr(GPtrArray) unreserved = g_ptr_array_new();
    for (guint i = 0; i < left->len; i++)
        if (!joins_line(left->pdata[i]))
            g_ptr_array_add(unreserved, left->pdata[i]);
    return reserve(indexer, unreserved, digester, error);
}
