/* A root may be read with files beside it, such as the other parts of a split archive. Its id and fingerprint say
 * nothing of those, so the size of each that it asked for is kept, and it is read again when one has come or grown. */
#include <string.h>
#include <unistd.h>

#include "engine/files.h"
#include "stages/index/indexer.h"
#include "store/index/query.h"

enum {
    ABSENT = -1,
    LONGEST_NAME = 4096,
};

static gint64 size_of(int fd)
{
    return fd < 0 ? ABSENT : lseek(fd, 0, SEEK_END);
}

static const char *path_in_use(const DsWork *work)
{
    return work->copy ? work->copy : work->request->path;
}

void ds_siblings_lend(DsTask *task, const DsFrame *frame)
{
    const DsWork *work = task->data;
    g_autofree char *name = g_strndup((const char *)frame->data, MIN(frame->size, LONGEST_NAME));
    g_auto(DsFd) fd = ds_walk_site_open_sibling(path_in_use(work), name, strlen(name));
    DsRecord record;
    ds_record_start(&record);
    ds_record_string(&record, "root", work->request->root_id);
    ds_record_int(&record, "size", size_of(fd));
    g_autofree char *key = g_strconcat(work->root_key, "/", name, NULL);
    ds_outcome_put(task->outcome, DS_SIBLINGS_TABLE, key, ds_record_finish(&record));
    ds_task_answer(task, NULL, 0, fd);
}

static gboolean has_grown(const char *key, const msgpack_object *row, const char *beside)
{
    const char *slash = strchr(key, '/');
    g_auto(DsFd) fd = slash && beside ? ds_walk_site_open_sibling(beside, slash + 1, strlen(slash + 1)) : -1;
    return size_of(fd) > ds_field_int(row, "size");
}

typedef struct {
    DsIndexer *indexer;
    DsRun *run;
    GError *error;
} Search;

static gboolean queue_if_grown(const char *key, GBytes *value, gpointer data)
{
    Search *search = data;
    g_auto(DsUnpacked) unpacked = {0};
    const msgpack_object *row = ds_unpack_bytes(&unpacked, value);
    g_autofree char *root_id = ds_field_string(row, "root");
    g_autofree char *root_key = g_strndup(key, strcspn(key, "/"));
    g_autofree char *path = NULL;
    if (!ds_ledger_get_holder(&search->indexer->ledger, root_key, &path, &search->error))
        return FALSE;
    if (root_id && has_grown(key, row, path)) {
        DsOutcome *outcome = ds_outcome_new(0);
        ds_outcome_require(outcome, DS_PARTS_TABLE, root_key, NULL);
        ds_outcome_count(outcome, DS_PARTS_TABLE, root_key, 1, NULL, NULL);
        ds_outcome_push(outcome, search->indexer->parts_queue,
                        ds_settle_job(&(DsRequest){root_id, path}, DS_SETTLING_RETRY));
        ds_run_submit(search->run, &search->indexer->stage, outcome);
    }
    return !ds_run_stopping(search->run);
}

gboolean ds_siblings_find_due(DsIndexer *indexer, DsRun *run, GError **error)
{
    DsJobs *jobs = indexer->ledger.jobs;
    Search search = {indexer, run};
    if (!jobs->scan(jobs, DS_SIBLINGS_TABLE, indexer->ledger.tag, queue_if_grown, &search, error))
        return FALSE;
    if (search.error)
        g_propagate_error(error, search.error);
    return !search.error;
}

typedef struct {
    const DsWork *work;
    gboolean found;
    GError *error;
} Look;

static gboolean stop_if_grown(const char *key, GBytes *value, gpointer data)
{
    Look *look = data;
    g_auto(DsUnpacked) unpacked = {0};
    look->found = has_grown(key, ds_unpack_bytes(&unpacked, value), path_in_use(look->work));
    return !look->found;
}

static gboolean stop_at_hole(const char *key, GBytes *value, gpointer data)
{
    Look *look = data;
    g_auto(DsGapRow) row = {0};
    look->found = ds_gap_row_unpack(&row, value) &&
                  row.gap.trouble.causes & (DS_CAUSE_BIT(DS_CAUSE_MISSING_PART) | DS_CAUSE_BIT(DS_CAUSE_DAMAGED));
    return !look->found;
}

static gboolean remove_document(DsDocument *document, gpointer data)
{
    Look *look = data;
    DsIndex *index = look->work->indexer->index;
    return index->remove(index, document->id, document->root_id, &look->error);
}

/* Ids hang on digests, so what was read through a hole comes back under other ids, and would be there twice. */
static gboolean drop_stand_ins(const DsWork *work, GError **error)
{
    DsIndex *index = work->indexer->index;
    DsJobs *jobs = work->indexer->ledger.jobs;
    Look look = {work};
    g_autoptr(DsQuery) inside = ds_query_and(ds_query_term(DS_FIELD_ROOT, work->request->root_id),
                                             ds_query_range(DS_FIELD_LEVEL, 1, G_MAXINT32));
    ds_query_add(inside, ds_query_not(ds_query_exists(DS_FIELD_TAGS)));
    if (!jobs->scan(jobs, DS_GAPS_TABLE, work->root_key, stop_at_hole, &look, error) ||
        (look.found && !index->scroll(index, &(DsScroll){inside}, remove_document, &look, error)))
        return FALSE;
    if (look.error)
        g_propagate_error(error, look.error);
    return !look.error;
}

gboolean ds_siblings_take_in(DsTask *task, gboolean *grown, GError **error)
{
    const DsWork *work = task->data;
    DsIndexer *indexer = work->indexer;
    DsJobs *jobs = indexer->ledger.jobs;
    Look look = {work};
    gboolean looked = jobs->scan(jobs, DS_SIBLINGS_TABLE, work->root_key, stop_if_grown, &look, error);
    *grown = look.found;
    if (!looked || !*grown)
        return looked;
    DsPart root = {DS_PART_ITEM, "", work->request->root_id, .to = DS_TO_THE_END};
    DsGap gap = {&root, {DS_CAUSE_BIT(DS_CAUSE_REDO), "a file that belongs to it has come or grown", TRUE}};
    ds_ledger_put_gap(task->outcome, work->root_key, work->request, &gap, NULL);
    ds_outcome_delete_prefix(task->outcome, DS_SIBLINGS_TABLE, work->root_key);
    ds_outcome_push(task->outcome, indexer->parts_queue, ds_settle_job(work->request, DS_SETTLING_RETRY));
    return drop_stand_ins(work, error);
}
