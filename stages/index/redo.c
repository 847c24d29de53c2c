#include "stages/index/redo.h"

#include "store/index/query.h"

enum {
    COMMIT_SIZE = 4 << 20
};

typedef struct {
    const DsProject *project;
    DsLedger ledger;
    const DsSelection *selection;
    gboolean dry_run;
    DsRedoFunc visit;
    gpointer data;
    DsOutcome *outcome;
    DsCause cause;      /* that it adds */
    DsDocument *parent; /* the last that was looked up */
    GError *error;
} Redo;

static gboolean commit(Redo *redo)
{
    g_autoptr(DsOutcome) outcome = redo->outcome;
    redo->outcome = ds_outcome_new(0);
    return redo->dry_run || !outcome->changes->len || ds_jobs_commit_one(redo->ledger.jobs, outcome, &redo->error);
}

static gboolean note(Redo *redo, const char *path, const char *location)
{
    if (redo->visit)
        redo->visit(path, location, redo->data);
    return redo->outcome->size < COMMIT_SIZE || commit(redo);
}

static gboolean mark_gap(Redo *redo, const DsGapRow *row)
{
    DsGap gap = row->gap;
    gap.trouble.causes |= DS_CAUSE_BIT(redo->cause);
    g_autofree char *root_key = ds_ledger_root_key(&redo->ledger, row->root_id, row->path);
    ds_ledger_put_gap(redo->outcome, root_key, &(DsRequest){row->root_id, row->path}, &gap, NULL);
    return note(redo, row->path, gap.location);
}

static gboolean redo_listed(const DsListedGap *gap, gpointer data)
{
    Redo *redo = data;
    if (gap->row)
        return !redo->selection->cause || mark_gap(redo, gap->row);
    /* Only SCAN may decide to follow a link, or to enter a folder. */
    if (gap->state == DS_STATE_EXCLUDED || !g_file_test(gap->path, G_FILE_TEST_IS_REGULAR))
        return TRUE;
    ds_ledger_forget(&redo->ledger, redo->outcome, gap->path);
    ds_outcome_push_text(redo->outcome, ds_project_queue(redo->project, DS_STAGE_INDEX), gap->path);
    return note(redo, gap->path, NULL);
}

static gboolean find_parent(Redo *redo, const DsDocument *document)
{
    if (redo->parent && g_strcmp0(redo->parent->id, document->parent_id) == 0)
        return TRUE;
    g_clear_pointer(&redo->parent, ds_document_free);
    DsIndex *index = redo->project->index;
    return !document->parent_id ||
           index->get(index, document->parent_id, document->root_id, &redo->parent, &redo->error);
}

static gboolean redo_document(DsDocument *document, gpointer data)
{
    Redo *redo = data;
    const DsDocument *item = redo->selection->item;
    if (document->level &&
        (!document->locator || (item && item->level && !ds_path_is_within(document->locator, item->locator))))
        return TRUE;
    if (!find_parent(redo, document))
        return FALSE;
    DsPart part = {DS_PART_ITEM,        document->locator ? document->locator : "",   document->id,
                   document->parent_id, redo->parent ? redo->parent->location : NULL, .to = DS_TO_THE_END};
    DsGap gap = {&part, {0, "it is to be read again", TRUE}, document->location, document->content_type, document->ocr};
    if (redo->cause == DS_CAUSE_REFUSED)
        gap.trouble = (DsTrouble){0, document->reason, document->state == DS_STATE_PARTIAL};
    return mark_gap(redo, &(DsGapRow){gap, document->root_id, document->path});
}

static gboolean redo_documents(Redo *redo, GError **error)
{
    const DsSelection *selection = redo->selection;
    DsIndex *index = redo->project->index;
    g_autoptr(DsQuery) query = ds_selection_query(selection, TRUE);
    /* What is inside an item is read with it. */
    if (!selection->type)
        ds_query_add(query, selection->item ? ds_query_term(DS_FIELD_ID, selection->item->id)
                                            : ds_query_range(DS_FIELD_LEVEL, 0, 0));
    return index->scroll(index, &(DsScroll){query}, redo_document, redo, error);
}

static gboolean finish(Redo *redo, gboolean marked, GError **error)
{
    gboolean committed = marked && !redo->error && commit(redo);
    if (redo->error)
        g_propagate_error(error, redo->error);
    ds_outcome_free(redo->outcome);
    ds_document_free(redo->parent);
    return committed;
}

gboolean ds_redo_mark(const DsProject *project, const DsSelection *selection, gboolean dry_run, DsRedoFunc visit,
                      gpointer data, GError **error)
{
    Redo redo = {project, ds_ledger(project), selection, dry_run, visit, data, ds_outcome_new(0), DS_CAUSE_REDO};
    gboolean marked = ds_report_gaps(project, selection, redo_listed, &redo, error) && !redo.error &&
                      (selection->cause || redo_documents(&redo, error));
    return finish(&redo, marked, error);
}

static gboolean mark_if_refused(DsDocument *document, gpointer redo)
{
    return !document->reason || !g_str_has_prefix(document->reason, DS_REFUSAL) || redo_document(document, redo);
}

gboolean ds_redo_mark_refused(const DsProject *project, GError **error)
{
    Redo redo = {project, ds_ledger(project), &(DsSelection){0}, .outcome = ds_outcome_new(0),
                 .cause = DS_CAUSE_REFUSED};
    g_autoptr(DsQuery) query = ds_query_or(ds_query_term(DS_FIELD_STATE, ds_state_name(DS_STATE_FAILED)),
                                           ds_query_term(DS_FIELD_STATE, ds_state_name(DS_STATE_PARTIAL)));
    return finish(&redo, project->index->scroll(project->index, &(DsScroll){query}, mark_if_refused, &redo, error),
                  error);
}
