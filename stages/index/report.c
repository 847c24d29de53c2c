#include "stages/index/report.h"

#include <string.h>

#include "engine/error.h"
#include "stages/index/conditions.h"
#include "stages/index/coverage.h"
#include "store/index/query.h"

gboolean ds_selection_check(const DsSelection *selection, GError **error)
{
    if (!selection->cause || ds_cause_from_name(selection->cause) != DS_CAUSE_COUNT)
        return TRUE;
    g_autoptr(GString) names = g_string_new(NULL);
    for (DsCause cause = 0; cause < DS_CAUSE_COUNT; cause++)
        g_string_append_printf(names, "%s%s", cause ? ", " : "", ds_cause_name(cause));
    return ds_fail(error, DS_ERROR_USAGE, "there is no cause \"%s\"; they are %s", selection->cause, names->str);
}

DsQuery *ds_selection_query(const DsSelection *selection, gboolean with_copies)
{
    DsQuery *query = ds_query_branch(DS_QUERY_AND, NULL);
    if (selection->path) {
        DsQuery *file = ds_query_term(DS_FIELD_PATH, selection->path);
        DsQuery *folder = ds_query_below(selection->path);
        file->with_copies = folder->with_copies = with_copies;
        ds_query_add(query, ds_query_or(file, folder));
    }
    if (selection->type)
        ds_query_add(query, ds_query_leaf(DS_QUERY_WILDCARD, DS_FIELD_CONTENT_TYPE, selection->type));
    if (selection->item)
        ds_query_add(query, ds_query_term(DS_FIELD_ROOT, selection->item->root_id));
    return query;
}

static gboolean is_in_item(const DsSelection *selection, const char *locator)
{
    const char *outer = selection->item ? selection->item->locator : NULL;
    return !outer || (locator && ds_path_is_within(locator, outer));
}

static gboolean is_in_path(const DsSelection *selection, const char *path)
{
    return !selection->path || ds_path_is_within(path, selection->path);
}

typedef struct {
    DsLedger ledger;
    const DsSelection *selection;
    DsGapFunc visit;
    gpointer data;
    GHashTable *copied; /* roots that have a Duplicate in the selection's path; may be NULL */
    gboolean stopped;
} Listing;

static gboolean offer(Listing *listing, DsListedGap *gap, guint32 causes)
{
    const DsSelection *selection = listing->selection;
    if (selection->cause)
        gap->cause = ds_cause_from_name(selection->cause);
    gboolean has_copy_there =
        gap->row && listing->copied && g_hash_table_contains(listing->copied, ds_id_as_key(gap->row->root_id));
    if (!(causes & DS_CAUSE_BIT(gap->cause)) || !(has_copy_there || is_in_path(selection, gap->path)) ||
        (selection->type && !(gap->type && g_pattern_match_simple(selection->type, gap->type))))
        return TRUE;
    g_autofree char *remedy = ds_conditions_remedy(gap->cause, gap->row ? gap->row->conditions : NULL);
    gap->remedy = remedy;
    listing->stopped = !listing->visit(gap, listing->data);
    return !listing->stopped;
}

static gboolean list_entry(const char *path, GBytes *value, gpointer data)
{
    Listing *listing = data;
    DsEntry entry;
    ds_ledger_unpack_entry(&listing->ledger, value, &entry);
    if (entry.kind == DS_ENTRY_DUPLICATE && listing->selection->path && is_in_path(listing->selection, path))
        g_hash_table_add(listing->copied, ds_id_as_key(entry.id));
    if (entry.kind == DS_ENTRY_BARE && entry.code != DS_CODE_SUCCESS) {
        entry.cause = ds_cause_of_code(entry.code);
        g_snprintf(entry.reason, sizeof entry.reason, "Datashare reported status %d for it", entry.code);
    } else if (entry.kind != DS_ENTRY_PASSED_OVER) {
        return TRUE;
    }
    DsListedGap gap = {entry.cause, ds_cause_state(entry.cause, FALSE), entry.reason, path};
    return offer(listing, &gap, DS_CAUSE_BIT(entry.cause));
}

static gboolean list_row(const char *key, GBytes *value, gpointer data)
{
    Listing *listing = data;
    g_auto(DsGapRow) row = {0};
    if (!ds_gap_row_unpack(&row, value) || !is_in_item(listing->selection, row.gap.part->locator))
        return TRUE;
    const DsTrouble *trouble = &row.gap.trouble;
    DsCause cause = ds_trouble_cause(trouble);
    DsListedGap gap = {cause,
                       ds_cause_state(cause, trouble->some_read),
                       trouble->reason,
                       row.path,
                       row.gap.location,
                       row.gap.part->id,
                       row.gap.type,
                       .key = key,
                       .row = &row};
    return offer(listing, &gap, trouble->causes);
}

static gboolean list_rows(Listing *listing, GError **error)
{
    const DsLedger *ledger = &listing->ledger;
    const DsDocument *item = listing->selection->item;
    g_autofree char *prefix =
        item ? ds_ledger_root_key(ledger, item->root_id, item->path) : g_strconcat(ledger->tag, ":", NULL);
    return ledger->jobs->scan(ledger->jobs, DS_GAPS_TABLE, prefix, list_row, listing, error);
}

static gboolean scan_entries(const DsLedger *ledger, const DsSelection *selection, DsRowFunc visit, gpointer data,
                             GError **error)
{
    return selection->item ||
           ledger->jobs->scan(ledger->jobs, ledger->report, selection->path ? selection->path : "", visit, data, error);
}

gboolean ds_report_gaps(const DsProject *project, const DsSelection *selection, DsGapFunc visit, gpointer data,
                        GError **error)
{
    g_autoptr(GHashTable) copied = g_hash_table_new(NULL, NULL);
    Listing listing = {ds_ledger(project), selection, visit, data, copied};
    return scan_entries(&listing.ledger, selection, list_entry, &listing, error) &&
           (listing.stopped || list_rows(&listing, error));
}

typedef struct {
    DsLedger ledger;
    const DsSelection *selection;
    DsTotals *totals;
    /* By the start of a document's id, one more than the cause that gives its state. */
    GHashTable *root_causes;
    GHashTable *item_causes;
} Sum;

static gboolean note_cause(const DsListedGap *gap, gpointer data)
{
    const Sum *sum = data;
    const DsDocument *item = sum->selection->item;
    /* A gap that names no document is on a path's entry, and a selected container is not inside itself. */
    if (!gap->id || (item && g_str_equal(gap->id, item->id)) ||
        gap->row->gap.trouble.causes == DS_CAUSE_BIT(DS_CAUSE_REDO))
        return TRUE;
    GHashTable *causes = *gap->row->gap.part->locator ? sum->item_causes : sum->root_causes;
    guint earlier = GPOINTER_TO_UINT(g_hash_table_lookup(causes, ds_id_as_key(gap->id)));
    if (!earlier || gap->cause + 1 < earlier)
        g_hash_table_insert(causes, ds_id_as_key(gap->id), GUINT_TO_POINTER(gap->cause + 1));
    return TRUE;
}

static gboolean add_entry(const char *path, GBytes *value, gpointer data)
{
    const Sum *sum = data;
    DsBalance *files = &sum->totals->files;
    DsEntry entry;
    ds_ledger_unpack_entry(&sum->ledger, value, &entry);
    if (entry.kind == DS_ENTRY_NONE || !is_in_path(sum->selection, path))
        return TRUE;
    files->found++;
    guint cause = *entry.id ? GPOINTER_TO_UINT(g_hash_table_lookup(sum->root_causes, ds_id_as_key(entry.id))) : 0;
    if (entry.kind == DS_ENTRY_DUPLICATE)
        files->duplicates++;
    else if (entry.kind == DS_ENTRY_OPEN_ROOT)
        files->waiting++;
    else if (entry.kind == DS_ENTRY_PASSED_OVER)
        files->gaps[entry.cause]++;
    else if (entry.kind == DS_ENTRY_BARE && entry.code != DS_CODE_SUCCESS)
        files->gaps[ds_cause_of_code(entry.code)]++;
    else if (cause)
        files->gaps[cause - 1]++;
    else
        files->read++;
    return TRUE;
}

static gboolean add_descendant(DsDocument *document, gpointer data)
{
    const Sum *sum = data;
    if (is_in_item(sum->selection, document->locator) && !g_str_equal(document->id, sum->selection->item->id))
        sum->totals->items.found++;
    return TRUE;
}

static gboolean count_items(const DsProject *project, Sum *sum, GError **error)
{
    DsIndex *index = project->index;
    DsBalance *items = &sum->totals->items;
    const DsDocument *item = sum->selection->item;
    g_autoptr(DsQuery) query = ds_selection_query(sum->selection, FALSE);
    ds_query_add(query, ds_query_range(DS_FIELD_LEVEL, 1, G_MAXINT64));
    if (!(item && item->level ? index->scroll(index, &(DsScroll){query}, add_descendant, sum, error)
                              : index->count(index, query, &items->found, error)))
        return FALSE;
    GHashTableIter each;
    g_hash_table_iter_init(&each, sum->item_causes);
    for (gpointer cause; g_hash_table_iter_next(&each, NULL, &cause);)
        items->gaps[GPOINTER_TO_UINT(cause) - 1]++;
    items->found = MAX(items->found, g_hash_table_size(sum->item_causes));
    items->read = items->found - g_hash_table_size(sum->item_causes);
    return TRUE;
}

gboolean ds_report_totals(const DsProject *project, const DsSelection *selection, DsTotals *totals, GError **error)
{
    *totals = (DsTotals){0};
    DsSelection place = {.path = selection->path, .item = selection->item};
    g_autoptr(GHashTable) root_causes = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) item_causes = g_hash_table_new(NULL, NULL);
    Sum sum = {ds_ledger(project), &place, totals, root_causes, item_causes};
    if (!list_rows(&(Listing){sum.ledger, &place, note_cause, &sum}, error) ||
        !scan_entries(&sum.ledger, &place, add_entry, &sum, error) ||
        (project->index && !count_items(project, &sum, error)))
        return FALSE;
    guint64 queued = 0;
    if (!place.path && !place.item && !ds_count_waiting_files(project, &queued, error))
        return FALSE;
    totals->files.waiting += queued;
    totals->files.found += queued;
    return TRUE;
}

static gboolean stop_at_entry(const char *path, GBytes *value, gpointer data)
{
    Listing *listing = data;
    DsEntry entry;
    ds_ledger_unpack_entry(&listing->ledger, value, &entry);
    listing->stopped = entry.kind != DS_ENTRY_NONE;
    return !listing->stopped;
}

gboolean ds_report_is_blind(const DsProject *project, gboolean *blind, GError **error)
{
    Listing listing = {ds_ledger(project)};
    guint64 documents = 0;
    gboolean known =
        project->jobs->scan(project->jobs, listing.ledger.report, "", stop_at_entry, &listing, error) &&
        (listing.stopped || !project->index || project->index->count(project->index, NULL, &documents, error));
    *blind = documents > 0;
    return known;
}
