/* Takes what a walker sends, none of which is trusted, into the index and the task's outcome. */
#include <errno.h>
#include <string.h>

#include "engine/error.h"
#include "engine/fault.h"
#include "engine/files.h"
#include "stages/index/indexer.h"
#include "store/mailbox.h"

static gboolean refuse(GError **error)
{
    return ds_fail(error, DS_ERROR_INVALID_VALUE, "a worker sent a frame that makes no sense");
}

/* Old offsets must never be used on new bytes, nor new bytes stored under the old id. */
static gboolean notice_change(DsTask *task)
{
    DsWork *work = task->data;
    work->changed |= !ds_fingerprint_holds(&work->fingerprint, task->input);
    if (work->changed)
        ds_task_cancel(task);
    return work->changed;
}

static gboolean belongs(const DsDocument *document, const DsRequest *request)
{
    gboolean is_root = g_str_equal(document->id, request->root_id);
    return document->content && document->content_type && document->language && is_root == !document->level &&
           is_root == !document->locator && is_root == !document->parent_id &&
           strlen(document->id) == strlen(request->root_id);
}

/* Sets `*stored` to the document that the job was queued for, if this reading gives its item another id. */
static gboolean find_predecessor(const DsWork *work, const char *locator, const char *id, DsDocument **stored,
                                 GError **error)
{
    DsIndex *index = work->indexer->index;
    const DsPart *first = work->first_part;
    return !first || first->kind == DS_PART_CHILDREN || !first->id || g_strcmp0(first->locator, locator) != 0 ||
           g_strcmp0(first->id, id) == 0 || index->get(index, first->id, work->request->root_id, stored, error);
}

/* OCR does not go on to an item's children, so an item whose name has changed keeps the id that they know it by. */
static void take_id(char **id, const DsDocument *predecessor)
{
    g_free(*id);
    *id = g_strdup(predecessor->id);
}

/* Sets `*wanted` unless the index has more of the item than this reading gave. An item that could not be decoded has
 * an id without its digest, so the document that the job was queued for may have to make way. */
static gboolean weigh_against_stored(const DsWork *work, DsDocument *document, gboolean *wanted, GError **error)
{
    DsIndex *index = work->indexer->index;
    g_autoptr(DsDocument) stored = NULL;
    if (!find_predecessor(work, document->locator, document->id, &stored, error))
        return FALSE;
    gboolean replaces = stored != NULL;
    if (!replaces && work->request->retry && document->state != DS_STATE_READ &&
        !index->get(index, document->id, document->root_id, &stored, error))
        return FALSE;
    *wanted = !stored || document->state == DS_STATE_READ ||
              (strlen(document->content) >= strlen(stored->content) && (document->digest || !stored->digest));
    /* A copy has taken the root over, and `ds prune` would drop what stays under the old path. */
    if (!*wanted && stored->level && !g_str_equal(stored->path, document->path)) {
        g_free(stored->path);
        stored->path = g_strdup(document->path);
        return index->write(index, stored, error);
    }
    if (!*wanted || !replaces)
        return TRUE;
    if (work->kind == DS_WORK_TEXT && g_strcmp0(stored->digest, document->digest) == 0) {
        take_id(&document->id, stored);
        return TRUE;
    }
    return (stored->tags && *stored->tags) || index->remove(index, stored->id, stored->root_id, error);
}

/* The walker has only looked at the item's own text. */
static gboolean settle_text(DsTask *task, DsDocument *document, GError **error)
{
    DsWork *work = task->data;
    if (!work->text_settled) {
        g_autofree char *key = ds_ledger_gap_key(work->root_key, work->request->parts->pdata[0]);
        ds_outcome_delete(task->outcome, DS_GAPS_TABLE, key);
    }
    work->text_settled = TRUE;
    DsTrouble *trouble = &work->own_trouble;
    if (!ds_ledger_gather(&work->indexer->ledger, work->root_key, document->locator ? document->locator : "", TRUE,
                          trouble, error))
        return FALSE;
    ds_fault_point("before-text-state");
    trouble->some_read |= *document->content != '\0';
    ds_trouble_apply(trouble, document);
    return TRUE;
}

static gboolean take_document(DsTask *task, const DsFrame *frame, GError **error)
{
    DsWork *work = task->data;
    DsIndexer *indexer = work->indexer;
    g_autoptr(DsDocument) document = ds_document_unpack(frame->data, frame->size);
    if (!document || !belongs(document, work->request))
        return refuse(error);
    if (notice_change(task))
        return TRUE;
    g_free(document->root_id);
    g_free(document->path);
    document->root_id = g_strdup(work->request->root_id);
    document->path = g_strdup(work->request->path);
    document->version = task->job->token;
    document->extracted = g_get_real_time() / 1000;
    document->provisional = frame->kind != DS_FRAME_DOCUMENT;
    if (work->kind == DS_WORK_PATH && ds_is_mailbox(document))
        work->mailbox = document->provisional = TRUE;

    if (work->kind == DS_WORK_TEXT && !settle_text(task, document, error))
        return FALSE;
    if (frame->kind == DS_FRAME_DOCUMENT_OPEN)
        ds_work_open_container(task->outcome, work->root_key, document->locator ? document->locator : "", document->id);
    gboolean wanted = FALSE;
    if (!weigh_against_stored(work, document, &wanted, error) || !wanted)
        return !*error;
    if (!document->provisional)
        ds_work_pass_on(indexer, task->outcome, document->id, document->root_id);
    indexer->context.tally->documents += work->kind != DS_WORK_TEXT;
    const char *project = indexer->context.project->settings->project;
    indexer->unfindable += document->own_id || (document->level && !ds_scheme_is_datashares(&indexer->scheme, project));
    if (!ds_originals_publish(task, document, error) || !indexer->index->write(indexer->index, document, error))
        return FALSE;
    ds_fault_point("after-write");
    return TRUE;
}

static gboolean take_gap(DsTask *task, const DsFrame *frame, GError **error)
{
    DsWork *work = task->data;
    DsIndexer *indexer = work->indexer;
    g_auto(DsUnpacked) unpacked = {0};
    g_auto(DsGap) gap = {0};
    if (!ds_gap_unpack(&gap, ds_unpack(&unpacked, frame->data, frame->size)))
        return refuse(error);
    g_autoptr(DsDocument) kept = NULL;
    if (work->kind == DS_WORK_TEXT && !find_predecessor(work, gap.part->locator, gap.part->id, &kept, error))
        return FALSE;
    if (kept)
        take_id(&gap.part->id, kept);
    ds_ledger_put_gap(task->outcome, work->root_key, work->request, &gap, indexer->conditions);
    if (gap.trouble.causes & DS_CAUSE_BIT(DS_CAUSE_EXCLUDED))
        indexer->has_exclusions = TRUE;
    work->text_settled = TRUE;
    if (work->kind == DS_WORK_TEXT || !*gap.part->locator)
        ds_trouble_merge(&work->own_trouble, &gap.trouble);
    if (work->kind == DS_WORK_PATH && indexer->site->setup.ocr && gap.trouble.causes & DS_CAUSE_BIT(DS_CAUSE_OCR_OWED))
        g_ptr_array_add(work->owed, g_steal_pointer(&gap.part));
    return TRUE;
}

static gboolean are_of_kind(const GPtrArray *parts, DsWorkKind kind)
{
    for (guint i = 0; parts && i < parts->len; i++) {
        DsPartKind part = ((const DsPart *)parts->pdata[i])->kind;
        if (kind == DS_WORK_TEXT ? part != DS_PART_TEXT : part > DS_PART_CHILDREN)
            return FALSE;
    }
    return parts != NULL;
}

static void open_root(DsTask *task)
{
    DsWork *work = task->data;
    /* Of two processes that read the same path, only one gets this far. */
    ds_outcome_require(task->outcome, DS_PARTS_TABLE, work->root_key, NULL);
    ds_outcome_count(task->outcome, DS_PARTS_TABLE, work->root_key, 1, NULL, NULL);
    ds_work_put_entry(task, DS_ENTRY_OPEN_ROOT, DS_CODE_UNKNOWN);
    work->kind = DS_WORK_PART;
}

static gboolean take_yield(DsTask *task, const DsFrame *frame, GError **error)
{
    DsWork *work = task->data;
    DsIndexer *indexer = work->indexer;
    DsRequest *request = work->request;
    g_auto(DsUnpacked) unpacked = {0};
    const msgpack_object *record = ds_unpack(&unpacked, frame->data, frame->size);
    g_autoptr(GPtrArray) kept = ds_parts_unpack(record, "kept");
    g_autoptr(GPtrArray) given = ds_parts_unpack(record, "given");
    gboolean is_text = work->kind == DS_WORK_TEXT;
    if (!record || !are_of_kind(kept, work->kind) || !are_of_kind(given, work->kind) || (is_text && kept->len != 1))
        return refuse(error);
    if (notice_change(task))
        return TRUE;

    if (work->kind == DS_WORK_PATH)
        open_root(task);
    g_ptr_array_unref(request->parts);
    request->parts = g_steal_pointer(&kept);
    request->spent_ms = ds_field_int(record, "spent");
    for (guint i = 0; i < given->len; i++) {
        if (is_text) {
            ds_work_queue_text(indexer, task->outcome, work->root_key, request, given->pdata[i]);
        } else {
            ds_outcome_count(task->outcome, DS_PARTS_TABLE, work->root_key, 1, NULL, NULL);
            ds_outcome_push(task->outcome, indexer->parts_queue, ds_request_of_part(request, given->pdata[i]));
        }
    }
    /* What killed a worker may not kill one under another run's limits, so skips are not stored. */
    DsRequest stored = {request->root_id, request->path, request->parts, request->spent_ms, .retry = request->retry};
    ds_outcome_keep(task->outcome, is_text ? indexer->ocr_queue : indexer->parts_queue, ds_request_pack(&stored));
    ds_task_yield(task, given->len > 0);
    return TRUE;
}

static char *picture_key(const void *data, gsize size)
{
    g_autofree char *key = g_strndup(data, size);
    return size == 64 && strspn(key, "0123456789abcdef") == size ? g_steal_pointer(&key) : NULL;
}

static gboolean answer_from_ocr_cache(DsTask *task, const DsFrame *frame, GError **error)
{
    DsWork *work = task->data;
    g_autofree char *key = picture_key(frame->data, frame->size);
    g_autoptr(GBytes) result = NULL;
    if (!key || work->kind != DS_WORK_TEXT)
        return refuse(error);
    if (!ds_ocr_cache_get(work->indexer->ocr_cache, work->run, work, key, frame->kind == DS_FRAME_CLAIM_OCR, &result,
                          error))
        return FALSE;
    gsize size = 0;
    const void *data = result ? g_bytes_get_data(result, &size) : NULL;
    ds_task_answer(task, data, size, -1);
    return TRUE;
}

static gboolean take_ocr(DsTask *task, const DsFrame *frame, GError **error)
{
    DsWork *work = task->data;
    g_auto(DsUnpacked) unpacked = {0};
    const msgpack_object *record = ds_unpack(&unpacked, frame->data, frame->size);
    g_autofree char *given = ds_field_string(record, "key");
    g_autofree char *key = given ? picture_key(given, strlen(given)) : NULL;
    g_autoptr(GBytes) result = ds_field_bytes(record, "value");
    if (!key || work->kind != DS_WORK_TEXT)
        return refuse(error);
    if (notice_change(task))
        return TRUE;
    /* Its own outcome, so that it survives a crash on the next page. */
    DsOutcome *outcome = ds_outcome_new(0);
    if (ds_ocr_cache_put(work->indexer->ocr_cache, work, outcome, key, result)) {
        work->indexer->context.tally->pictures_recognised++;
        g_debug("recognised a picture in %s", work->request->path);
    }
    ds_run_submit(work->run, &work->indexer->stage, outcome);
    return TRUE;
}

static const char *input_path(const DsWork *work)
{
    return work->copy ? work->copy : work->request->path;
}

static gboolean stop_for_fault(DsTask *task, const DsFrame *frame, GError **error)
{
    const DsWork *work = task->data;
    int size = (int)MIN(frame->size, 200);
    if (frame->kind == DS_FRAME_SPOOL_FAULT)
        return ds_fail(error, DS_ERROR_SURROUNDINGS,
                       "cannot use the spool in %s: %.*s; make room there and repeat the command",
                       work->indexer->context.project->folder, size, frame->data);
    if (!ds_mounts_blame_file(work->indexer->mounts, input_path(work), EIO, error))
        return FALSE;
    /* Hashing it again tells a file that changed from one with a bad sector. */
    ((DsWork *)task->data)->changed = TRUE;
    return TRUE;
}

gboolean ds_indexer_absorb(DsStage *stage, DsTask *task, const DsFrame *frame, GError **error)
{
    switch (frame->kind) {
    case DS_FRAME_DOCUMENT:
    case DS_FRAME_DOCUMENT_BEFORE_OCR:
    case DS_FRAME_DOCUMENT_OPEN:
        return take_document(task, frame, error);
    case DS_FRAME_GAP:
        return take_gap(task, frame, error);
    case DS_FRAME_YIELD:
        return take_yield(task, frame, error);
    case DS_FRAME_BYTES:
    case DS_FRAME_BYTES_END:
        return ds_originals_take(task, frame, error);
    case DS_FRAME_ASK_OCR:
    case DS_FRAME_CLAIM_OCR:
        return answer_from_ocr_cache(task, frame, error);
    case DS_FRAME_OCR:
        return take_ocr(task, frame, error);
    case DS_FRAME_ASK_SIBLING:
        ds_siblings_lend(task, frame);
        return TRUE;
    case DS_FRAME_SOURCE_FAULT:
    case DS_FRAME_SPOOL_FAULT:
        return stop_for_fault(task, frame, error);
    default:
        return refuse(error);
    }
}

/* Drops what the task has gathered since its last yield, and has it prepared again. */
static void start_over(DsTask *task)
{
    DsWork *work = task->data;
    ds_outcome_free(task->outcome);
    task->outcome = ds_outcome_new(task->job->token);
    task->step = DS_TASK_DONE;
    if (ds_work_restart(task))
        return;
    if (work->kind == DS_WORK_PATH)
        ds_paths_pass_over(task, DS_CAUSE_UNREADABLE, DS_RESTARTS_REASON);
    else
        ds_parts_conclude(task, DS_CAUSE_UNREADABLE, DS_RESTARTS_REASON);
}

gboolean ds_indexer_finish(DsStage *stage, DsTask *task, GError **error)
{
    DsWork *work = task->data;
    DsTally *tally = work->indexer->context.tally;
    if (work->mailbox && work->kind == DS_WORK_PATH && !work->changed) {
        open_root(task);
        ds_work_open_container(task->outcome, work->root_key, "", work->request->root_id);
    }
    if (work->changed) {
        start_over(task);
    } else if (work->kind != DS_WORK_PATH) {
        ds_parts_conclude(task, DS_CAUSE_COUNT, NULL);
    } else {
        ds_work_put_entry(task, DS_ENTRY_ROOT, ds_code_of(&work->own_trouble));
        for (guint i = 0; i < work->owed->len; i++)
            ds_work_queue_text(work->indexer, task->outcome, work->root_key, work->request, work->owed->pdata[i]);
        tally->ocr_queued += work->owed->len;
        tally->files_indexed++;
    }
    return TRUE;
}

static DsCause cause_of_death(const DsWalkSetup *setup, const DsFailure *failure)
{
    if (failure->kind != DS_WORKER_HUNG)
        return failure->kind == DS_WORKER_CRASHED ? DS_CAUSE_CRASH : DS_CAUSE_MEMORY;
    gboolean root_first =
        setup->parse_timeout_ms && (!setup->item_timeout_ms || setup->parse_timeout_ms < setup->item_timeout_ms);
    return root_first ? DS_CAUSE_PARSE_TIMEOUT : DS_CAUSE_ITEM_TIMEOUT;
}

gboolean ds_indexer_recover(DsStage *stage, DsTask *task, const DsFailure *failure, GError **error)
{
    DsWork *work = task->data;
    DsRequest *request = work->request;
    ds_ocr_cache_release(work->indexer->ocr_cache, work);
    gboolean lost_input = failure && failure->kind == DS_WORKER_LOST_INPUT;
    if (!ds_mounts_blame_file(work->indexer->mounts, input_path(work), lost_input ? EIO : 0, error))
        return FALSE;
    if (!ds_fingerprint_holds(&work->fingerprint, task->input) || lost_input) {
        start_over(task);
        return TRUE;
    }
    g_autofree char *mark = failure ? ds_bytes_text(failure->mark) : NULL;
    DsCause cause = failure ? cause_of_death(&work->indexer->site->setup, failure) : DS_CAUSE_COUNT;
    gboolean no_way_round = mark && (!*mark || (request->skips && g_hash_table_contains(request->skips, mark)));
    if (no_way_round && work->kind == DS_WORK_PATH) {
        ds_paths_pass_over(task, cause, "workers die on it before they can say where");
    } else if (no_way_round) {
        ds_parts_conclude(task, cause, "workers die on it before they can say where");
    } else {
        if (mark)
            ds_request_skip(request, mark, cause);
        ds_work_start(task);
    }
    return TRUE;
}
