/* The jobs that look at a root as a whole: one queues its gaps for another try, and one settles it after its last
 * part. */
#include <string.h>

#include "engine/error.h"
#include "engine/fault.h"
#include "stages/index/indexer.h"
#include "store/index/query.h"
#include "store/mailbox.h"

GBytes *ds_settle_job(const DsRequest *root, DsSettling settling)
{
    DsRecord record;
    ds_record_start(&record);
    ds_record_string(&record, "root", root->root_id);
    ds_record_string(&record, "path", root->path);
    ds_record_int(&record, "settling", settling);
    return ds_record_finish(&record);
}

DsSettling ds_settling_of(GBytes *payload)
{
    g_auto(DsUnpacked) unpacked = {0};
    return (DsSettling)ds_field_int(ds_unpack_bytes(&unpacked, payload), "settling");
}

typedef struct {
    DsIndexer *indexer;
    DsRun *run;
    DsTask *task;      /* NULL in the search for roots */
    char *covered;     /* rows with this prefix need no look */
    DsOutcome *again;  /* opens the containers that were settled, should that have to be repeated */
    gboolean has_root; /* among those */
    GError *error;
} Pass;

static gboolean run_pass(Pass *pass, const char *table, const char *prefix, DsRowFunc visit, GError **error)
{
    DsJobs *jobs = pass->indexer->ledger.jobs;
    gboolean scanned = jobs->scan(jobs, table, prefix, visit, pass, error);
    g_free(pass->covered);
    if (scanned && pass->error)
        g_propagate_error(error, pass->error);
    return scanned && !pass->error;
}

static gboolean is_wanted_in_a_copy(Pass *pass, const DsGapRow *row)
{
    DsIndexer *indexer = pass->indexer;
    g_auto(GStrv) copies = NULL;
    if (!ds_copies_of(indexer->copies, row->root_id, &copies, &pass->error))
        return FALSE;
    for (char **copy = copies; copy && *copy; copy++)
        if (ds_conditions_admit_copy(indexer->conditions, &row->gap, *copy, row->conditions))
            return TRUE;
    return FALSE;
}

/* The causes of a gap that are worth a try now. */
static guint32 due_causes(Pass *pass, const char *key, GBytes *value, DsGapRow *row)
{
    if ((pass->covered && g_str_has_prefix(key, pass->covered)) || !ds_gap_row_unpack(row, value))
        return 0;
    DsIndexer *indexer = pass->indexer;
    guint32 excluded = row->gap.trouble.causes & DS_CAUSE_BIT(DS_CAUSE_EXCLUDED);
    if (excluded)
        indexer->has_exclusions = TRUE;
    if (excluded && indexer->second_round && is_wanted_in_a_copy(pass, row))
        return excluded;
    gboolean has_had_its_try = indexer->second_round && !pass->task;
    return has_had_its_try ? 0 : ds_conditions_due(indexer->conditions, &row->gap, row->path, row->conditions);
}

static gboolean needs_only_text(const DsGapRow *row, guint32 due)
{
    return row->gap.part->kind == DS_PART_ITEM && due & DS_TEXT_CAUSES &&
           !(due & ~(DS_TEXT_CAUSES | DS_CAUSE_BIT(DS_CAUSE_REDO)));
}

/* Each gap has an outcome of its own, since a root can have millions. */
static DsOutcome *outcome_for_gap(const char *key, GBytes *value)
{
    DsOutcome *outcome = ds_outcome_new(0);
    ds_outcome_require(outcome, DS_GAPS_TABLE, key,
                       g_bytes_new(g_bytes_get_data(value, NULL), g_bytes_get_size(value)));
    return outcome;
}

static gboolean go_on(Pass *pass)
{
    return !pass->error && (!ds_run_stopping(pass->run) || ds_fail_interrupted(&pass->error));
}

static gboolean take_late_retry(DsIndexer *indexer, const char *root_key)
{
    DS_HOLD(&indexer->lock);
    return g_hash_table_remove(indexer->late_retries, root_key);
}

static void queue_root_retry(const DsIndexer *indexer, DsOutcome *outcome, const char *root_key, const DsRequest *root)
{
    ds_outcome_count(outcome, DS_PARTS_TABLE, root_key, 1, NULL, NULL);
    ds_outcome_push(outcome, indexer->parts_queue, ds_settle_job(root, DS_SETTLING_RETRY));
}

static gboolean queue_root(const char *key, GBytes *value, gpointer data)
{
    Pass *pass = data;
    DsIndexer *indexer = pass->indexer;
    g_auto(DsGapRow) row = {0};
    if (!due_causes(pass, key, value, &row))
        return go_on(pass);
    g_autoptr(GBytes) queued = NULL;
    if (!ds_jobs_get_one(indexer->ledger.jobs, DS_PARTS_TABLE, key, &queued, &pass->error))
        return FALSE;
    if (queued) {
        indexer->context.tally->ocr_queued++;
        return TRUE;
    }
    g_free(pass->covered);
    pass->covered = ds_ledger_root_key(&indexer->ledger, row.root_id, row.path);
    /* A root that is open gets its turn when it is settled, which could be at any moment. */
    g_mutex_lock(&indexer->lock);
    g_hash_table_add(indexer->late_retries, g_strdup(pass->covered));
    g_mutex_unlock(&indexer->lock);
    if (!ds_jobs_get_one(indexer->ledger.jobs, DS_PARTS_TABLE, pass->covered, &queued, &pass->error))
        return FALSE;
    if (queued || !take_late_retry(indexer, pass->covered))
        return go_on(pass);
    DsOutcome *outcome = outcome_for_gap(key, value);
    ds_outcome_require(outcome, DS_PARTS_TABLE, pass->covered, NULL);
    queue_root_retry(indexer, outcome, pass->covered, &(DsRequest){row.root_id, row.path});
    ds_run_submit(pass->run, &indexer->stage, outcome);
    return go_on(pass);
}

gboolean ds_settle_find_due(DsStage *stage, DsRun *run, GError **error)
{
    DsIndexer *indexer = (DsIndexer *)stage;
    return run_pass(&(Pass){indexer, run}, DS_GAPS_TABLE, indexer->ledger.tag, queue_root, error);
}

/* The gap is about to be forgotten, and with it the id of a document that only stood in for its item. */
static gboolean drop_stand_in(Pass *pass, GBytes *value)
{
    DsIndex *index = pass->indexer->index;
    g_auto(DsGapRow) row = {0};
    g_autoptr(DsDocument) stored = NULL;
    if (!ds_gap_row_unpack(&row, value) || !row.gap.part->id || row.gap.trouble.some_read)
        return TRUE;
    return index->get(index, row.gap.part->id, row.root_id, &stored, &pass->error) &&
           (!stored || stored->digest || *stored->content || stored->state == DS_STATE_PENDING ||
            index->remove(index, stored->id, stored->root_id, &pass->error));
}

static gboolean queue_retry(const char *key, GBytes *value, gpointer data)
{
    Pass *pass = data;
    DsIndexer *indexer = pass->indexer;
    const DsWork *work = pass->task->data;
    if (pass->covered && g_str_has_prefix(key, pass->covered))
        return drop_stand_in(pass, value);
    g_auto(DsGapRow) row = {0};
    guint32 due = due_causes(pass, key, value, &row);
    if (!due || needs_only_text(&row, due))
        return go_on(pass);

    DsPart *part = row.gap.part;
    DsOutcome *outcome = outcome_for_gap(key, value);
    if (part->kind == DS_PART_ITEM) {
        g_free(pass->covered);
        pass->covered = g_strconcat(work->root_key, part->locator, "/", NULL);
        ds_outcome_delete_prefix(outcome, DS_GAPS_TABLE, pass->covered);
        ds_outcome_delete_prefix(outcome, DS_GAPS_TABLE, key);
    } else {
        ds_outcome_delete(outcome, DS_GAPS_TABLE, key);
        ds_work_open_container(outcome, work->root_key, part->locator, part->id);
    }
    ds_work_open_container(outcome, work->root_key, "", row.root_id);
    ds_outcome_count(outcome, DS_PARTS_TABLE, work->root_key, 1, NULL, NULL);
    ds_outcome_push(outcome, indexer->parts_queue, ds_request_of_part(work->request, part));
    ds_run_submit(pass->run, &indexer->stage, outcome);
    return go_on(pass);
}

static gboolean queue_text(const char *key, GBytes *value, gpointer data)
{
    Pass *pass = data;
    const DsWork *work = pass->task->data;
    g_auto(DsGapRow) row = {0};
    if (needs_only_text(&row, due_causes(pass, key, value, &row) & DS_TEXT_CAUSES)) {
        DsOutcome *outcome = outcome_for_gap(key, value);
        ds_outcome_require(outcome, DS_PARTS_TABLE, key, NULL);
        work->request->retry = row.gap.recognised;
        ds_work_queue_text(pass->indexer, outcome, work->root_key, work->request, row.gap.part);
        pass->indexer->context.tally->ocr_queued++;
        ds_run_submit(pass->run, &pass->indexer->stage, outcome);
    }
    return go_on(pass);
}

static gboolean close_entry(const DsWork *work, const DsTrouble *trouble, GError **error)
{
    const DsLedger *ledger = &work->indexer->ledger;
    g_autofree char *holder = NULL;
    if (!ds_ledger_get_holder(ledger, work->root_key, &holder, error))
        return FALSE;
    const char *path = holder ? holder : work->request->path;
    g_autoptr(GBytes) value = NULL;
    if (!ds_jobs_get_one(ledger->jobs, ledger->report, path, &value, error))
        return FALSE;
    DsEntry entry;
    ds_ledger_unpack_entry(ledger, value, &entry);
    if (!ds_entry_is_root(&entry, work->request->root_id))
        return TRUE;
    if (entry.kind == DS_ENTRY_OPEN_ROOT) {
        work->indexer->context.tally->files_indexed++;
        work->indexer->context.tally->bytes_done += entry.fingerprint.size;
    }
    entry.kind = DS_ENTRY_ROOT;
    entry.code = ds_code_of(trouble);
    DsOutcome *outcome = ds_outcome_new(0);
    ds_outcome_require(outcome, ledger->report, path, g_steal_pointer(&value));
    ds_ledger_put_entry(ledger, outcome, path, &entry);
    ds_run_submit(work->run, &work->indexer->stage, outcome);
    return TRUE;
}

/* Takes `condition`, which may be NULL. */
static DsQuery *in_root(const DsWork *work, DsQuery *condition)
{
    return ds_query_and(ds_query_and(ds_query_term(DS_FIELD_ROOT, work->request->root_id),
                                     ds_query_term(DS_FIELD_PATH, work->request->path)),
                        condition);
}

static gboolean count_down_to(const DsWork *work, gint64 deepest_level, gint64 *descendants, GError **error)
{
    g_autoptr(DsQuery) query = in_root(work, ds_query_range(DS_FIELD_LEVEL, 1, deepest_level));
    guint64 count = 0;
    gboolean counted = work->indexer->index->count(work->indexer->index, query, &count, error);
    *descendants = (gint64)count;
    return counted;
}

static gboolean keep_mailbox(DsDocument *root, gpointer kept)
{
    /* Writing it again would hide that the index has refused its text. */
    if (ds_is_mailbox(root) && !(root->reason && g_str_has_prefix(root->reason, DS_REFUSAL)))
        *(DsDocument **)kept = ds_document_copy(root);
    return FALSE;
}

static gboolean note_loss(DsDocument *document, gpointer data)
{
    DsMailboxAccount *account = data;
    if (ds_mailbox_has_lost(document)) {
        account->emitted -= document->level == 1;
        account->unrecovered += document->level > 1;
    }
    return TRUE;
}

/* From what the index holds, so that it does not matter how the reading was split, or how often it was begun. */
static gboolean account_for_mailbox(const DsWork *work, const DsTrouble *trouble, GError **error)
{
    DsIndex *index = work->indexer->index;
    g_autoptr(DsDocument) root = NULL;
    g_autoptr(DsQuery) own = in_root(work, ds_query_term(DS_FIELD_ID, work->request->root_id));
    if (!index->scroll(index, &(DsScroll){own, .with_content = TRUE}, keep_mailbox, &root, error))
        return FALSE;
    if (!root)
        return TRUE;
    DsMailboxAccount account = {0};
    g_autoptr(DsQuery) unread =
        in_root(work, ds_query_not(ds_query_term(DS_FIELD_STATE, ds_state_name(DS_STATE_READ))));
    if (!count_down_to(work, 1, &account.expected, error))
        return FALSE;
    account.emitted = account.expected;
    if (trouble->causes & ~DS_CAUSE_BIT(DS_CAUSE_CONTENT_LENGTH))
        account.expected = -1;
    if (!index->scroll(index, &(DsScroll){unread}, note_loss, &account, error))
        return FALSE;
    ds_mailbox_set_account(root, &account);
    root->provisional = TRUE;
    return index->write(index, root, error);
}

static gboolean settle_root(const DsWork *work, const DsTrouble *trouble, gint64 *descendants, GError **error)
{
    return count_down_to(work, G_MAXINT32, descendants, error) && account_for_mailbox(work, trouble, error) &&
           close_entry(work, trouble, error);
}

static gboolean settle_container(const char *key, GBytes *value, gpointer data)
{
    Pass *pass = data;
    DsIndexer *indexer = pass->indexer;
    const DsWork *work = pass->task->data;
    const char *locator = key + strlen(work->root_key);
    g_auto(DsTrouble) trouble = {0};
    g_autoptr(DsDocument) values = ds_document_new();
    if (!ds_ledger_gather(&indexer->ledger, work->root_key, locator, FALSE, &trouble, &pass->error) ||
        (!*locator && !settle_root(work, &trouble, &values->children, &pass->error)))
        return FALSE;

    ds_fault_point("before-settled-state");
    values->id = ds_bytes_text(value);
    values->root_id = g_strdup(work->request->root_id);
    values->path = g_strdup(work->request->path);
    values->provisional = indexer->site->setup.ocr && trouble.causes & DS_CAUSE_BIT(DS_CAUSE_OCR_OWED);
    ds_trouble_apply(&trouble, values);
    ds_outcome_delete(pass->task->outcome, DS_OPEN_TABLE, key);
    ds_work_open_container(pass->again, work->root_key, locator, values->id);
    if (!*locator) {
        pass->has_root = TRUE;
        ds_outcome_require(pass->again, DS_OPEN_TABLE, key, NULL);
        queue_root_retry(indexer, pass->again, work->root_key, work->request);
    }
    if (!values->provisional)
        ds_work_pass_on(indexer, pass->task->outcome, values->id, values->root_id);
    /* The job that recognises its pictures gives it its state, and may have done so just now. */
    DsPatchFields fields = (values->provisional ? 0 : DS_PATCH_STATE) | (*locator ? 0 : DS_PATCH_CHILDREN);
    return !fields || indexer->index->patch(indexer->index, values, fields, &pass->error);
}

/* A retry can open the root while this goes on. If it is still open at the commit, its own settling does it all again.
 * If that has been done already, these states may have replaced newer ones, and one more retry brings a third. */
static gboolean settle_containers(DsTask *task, GError **error)
{
    DsWork *work = task->data;
    g_autoptr(DsOutcome) again = ds_outcome_new(0);
    Pass pass = {work->indexer, work->run, task, .again = again};
    ds_outcome_require(task->outcome, DS_PARTS_TABLE, work->root_key, NULL);
    if (!run_pass(&pass, DS_OPEN_TABLE, work->root_key, settle_container, error))
        return FALSE;
    if (pass.has_root)
        ds_run_submit(work->run, &work->indexer->stage, g_steal_pointer(&again));
    return TRUE;
}

gboolean ds_settle_retry(DsTask *task, GError **error)
{
    DsWork *work = task->data;
    g_autoptr(GBytes) unsettled = NULL;
    if (task->input < 0 &&
        !ds_jobs_get_one(work->indexer->ledger.jobs, DS_OPEN_TABLE, work->root_key, &unsettled, error))
        return FALSE;
    if (task->input < 0 && !unsettled) {
        ds_outcome_count(task->outcome, DS_PARTS_TABLE, work->root_key, -1, NULL, NULL);
        return TRUE;
    }
    ds_parts_conclude(task, DS_CAUSE_COUNT, NULL);
    work->request->retry = TRUE;
    return task->input < 0 ||
           run_pass(&(Pass){work->indexer, work->run, task}, DS_GAPS_TABLE, work->root_key, queue_retry, error);
}

gboolean ds_settle(DsTask *task, GError **error)
{
    DsWork *work = task->data;
    DsIndexer *indexer = work->indexer;
    ds_walk_site_forget(indexer->site, work->request->root_id);
    if (!settle_containers(task, error))
        return FALSE;
    if (!take_late_retry(indexer, work->root_key))
        return run_pass(&(Pass){indexer, work->run, task}, DS_GAPS_TABLE, work->root_key, queue_text, error);
    queue_root_retry(indexer, task->outcome, work->root_key, work->request);
    return TRUE;
}
