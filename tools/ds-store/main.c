/* ds-store: inspects and repairs a project's job store. */
#include "cli/command.h"
#include "cli/output/figures.h"
#include "cli/output/safe.h"
#include "cli/output/table.h"
#include "engine/error.h"
#include "stages/index/status.h"
#include "stages/project.h"
#include "store/json.h"
#include "tools/ds-store/dump.h"

static const char *const kind_names[] = {[DS_COLLECTION_QUEUE] = "queue", [DS_COLLECTION_TABLE] = "table"};

static DsProject *open_project(const DsArguments *arguments, GError **error)
{
    return ds_project_open(&arguments->settings, DS_PROJECT_JOBS, error);
}

static gint compare_collections(gconstpointer left, gconstpointer right)
{
    const DsCollection *a = left, *b = right;
    return a->kind != b->kind ? (gint)a->kind - (gint)b->kind : strcmp(a->name, b->name);
}

/* Those that hold something, in order. With a `name`, only that one; a report's needs no prefix. */
static GArray *list_collections(DsProject *project, const char *name, GError **error)
{
    GArray *collections = project ? project->jobs->admin->list(project->jobs, error) : NULL;
    if (!collections)
        return NULL;
    g_autofree char *report = g_strconcat(DS_REPORT_TABLE_PREFIX, name, NULL);
    for (guint i = collections->len; name && i-- > 0;) {
        const char *found = g_array_index(collections, DsCollection, i).name;
        if (!g_str_equal(found, name) && !g_str_equal(found, report))
            g_array_remove_index_fast(collections, i);
    }
    g_array_sort(collections, compare_collections);
    if (name && !collections->len)
        g_message("%s holds nothing; `ds-store stat` lists the queues and tables that do", name);
    return collections;
}

static gboolean run_dump(const DsArguments *arguments, GError **error)
{
    g_autoptr(DsProject) project = open_project(arguments, error);
    g_autoptr(GArray) collections = list_collections(project, arguments->operands[0], error);
    for (guint i = 0; collections && i < collections->len; i++)
        if (!ds_dump(project->jobs, &g_array_index(collections, DsCollection, i), error))
            return FALSE;
    g_auto(DsStatus) status = {0};
    if (collections && !arguments->operands[0] && ds_status_read(project, &status, NULL) && status.runs)
        g_warning("a run moved jobs while this was printed; for a dump to load elsewhere, stop the run first");
    return collections != NULL;
}

static void print_stat_line(const DsCollection *collection)
{
    gboolean is_queue = collection->kind == DS_COLLECTION_QUEUE;
    g_autoptr(GString) line = g_string_new("{");
    ds_json_member_path(line, kind_names[collection->kind], collection->name);
    ds_json_member_int(line, is_queue ? "ready" : "rows", (gint64)collection->size);
    if (is_queue)
        ds_json_member_int(line, "claimed", (gint64)collection->claimed);
    printf("%s}\n", line->str);
}

static gboolean run_stat(const DsArguments *arguments, GError **error)
{
    g_autoptr(DsProject) project = open_project(arguments, error);
    g_autoptr(GArray) collections = list_collections(project, NULL, error);
    if (!collections)
        return FALSE;
    g_autoptr(DsTable) table = ds_table_new("llrr", 0);
    ds_table_heading(table, "Kind", "Name", "Ready or rows", "Claimed");
    for (guint i = 0; i < collections->len; i++) {
        const DsCollection *collection = &g_array_index(collections, DsCollection, i);
        DsFigure size = ds_format_count(collection->size), claimed = ds_format_count(collection->claimed);
        if (arguments->json)
            print_stat_line(collection);
        ds_table_row(table, kind_names[collection->kind], collection->name, size.text,
                     collection->kind == DS_COLLECTION_QUEUE ? claimed.text : NULL);
    }
    if (!arguments->json)
        ds_table_print(table, stdout);
    return TRUE;
}

static gboolean run_check(const DsArguments *arguments, GError **error)
{
    g_autoptr(DsProject) project = open_project(arguments, error);
    g_autoptr(GPtrArray) faults = g_ptr_array_new_with_free_func(g_free);
    if (!project || !project->jobs->admin->check(project->jobs, faults, error))
        return FALSE;
    for (guint i = 0; i < faults->len; i++) {
        g_autofree char *line = ds_safe_line(faults->pdata[i]);
        puts(line);
    }
    if (faults->len)
        return ds_fail(error, DS_ERROR_FAILED, "the job store has %u fault%s; dump it, and load that into a new one",
                       faults->len, ds_plural(faults->len));
    g_message("the job store is sound");
    return TRUE;
}

static gboolean run_load(const DsArguments *arguments, GError **error)
{
    const char *path = arguments->operands[0];
    if (path && !g_str_equal(path, "-") && !freopen(path, "r", stdin))
        return ds_fail_errno(error, "cannot read %s", path);
    g_autoptr(DsProject) project = ds_project_open(&arguments->settings, DS_PROJECT_JOBS | DS_PROJECT_CREATE, error);
    guint64 count;
    if (!project || !ds_load(project->jobs, stdin, &count, error))
        return FALSE;
    g_message("loaded %s line%s", ds_format_count(count).text, ds_plural(count));
    return TRUE;
}

/* A NULL key removes everything. */
static gboolean remove_entry(DsJobs *jobs, const DsCollection *collection, const char *key, guint64 *removed,
                             GError **error)
{
    if (collection->kind == DS_COLLECTION_QUEUE) {
        g_autoptr(GBytes) payload = key ? g_bytes_new(key, strlen(key)) : NULL;
        return jobs->admin->remove_jobs(jobs, collection->name, payload, removed, error);
    }
    g_autoptr(GBytes) value = NULL;
    g_autoptr(DsOutcome) outcome = ds_outcome_new(0);
    if (key && !ds_jobs_get_one(jobs, collection->name, key, &value, error))
        return FALSE;
    if (key)
        ds_outcome_delete(outcome, collection->name, key);
    else
        ds_outcome_delete_prefix(outcome, collection->name, "");
    *removed = key ? value != NULL : collection->size;
    return ds_jobs_commit_one(jobs, outcome, error);
}

static gboolean run_remove(const DsArguments *arguments, GError **error)
{
    if (arguments->all == (arguments->operand_count > 1))
        return ds_fail(error, DS_ERROR_USAGE, "give either the keys to remove, or --all");
    g_autoptr(DsProject) project = open_project(arguments, error);
    g_autoptr(GArray) named = list_collections(project, arguments->operands[0], error);
    if (!named)
        return FALSE;
    guint64 total = 0;
    for (guint i = 1; named->len && i < MAX(arguments->operand_count, 2); i++) {
        g_autofree char *key = arguments->all ? NULL : ds_path_unescape(arguments->operands[i]);
        guint64 removed = 0;
        if (!remove_entry(project->jobs, (DsCollection *)named->data, key, &removed, error))
            return FALSE;
        total += removed;
    }
    g_message("removed %s", ds_format_count(total).text);
    return total || arguments->all || ds_fail(error, DS_ERROR_FAILED, "no row or ready job has such a key");
}

static gboolean run_compact(const DsArguments *arguments, GError **error)
{
    g_autoptr(DsProject) project = open_project(arguments, error);
    return project && project->jobs->admin->compact(project->jobs, error);
}

static const DsCommand *const commands[] = {
    &(const DsCommand){
        .name = "dump",
        .operands = "[TABLE]",
        .max_operands = 1,
        .summary = "Print every job and row as JSON Lines, or those of one queue or table",
        .examples = "ds-store dump extract:queue:index",
        .groups = DS_OPTIONS_PROJECT,
        .run = run_dump,
    },
    &(const DsCommand){
        .name = "stat",
        .summary = "List the queues and tables with their sizes",
        .groups = DS_OPTIONS_PROJECT,
        .options = "json",
        .run = run_stat,
    },
    &(const DsCommand){
        .name = "check",
        .summary = "Check that the store is sound",
        .groups = DS_OPTIONS_PROJECT,
        .run = run_check,
    },
    &(const DsCommand){
        .name = "load",
        .operands = "[FILE]",
        .max_operands = 1,
        .summary = "Store what `dump` printed, from a file or standard input",
        .examples = "ds-store dump | ds-store load --queueType REDIS --redisAddress redis://queue:6379",
        .groups = DS_OPTIONS_PROJECT,
        .run = run_load,
    },
    &(const DsCommand){
        .name = "remove",
        .operands = "TABLE [KEY...]",
        .min_operands = 1,
        .max_operands = DS_ANY_NUMBER,
        .summary = "Remove rows by key, ready jobs by value, or with --all everything in a table or queue",
        .examples = "ds-store remove extract:report:leak /leak/board.pst\nds-store remove extract:queue:nlp --all",
        .groups = DS_OPTIONS_PROJECT,
        .options = "all",
        .run = run_remove,
    },
    &(const DsCommand){
        .name = "compact",
        .summary = "Give the store's unused space back",
        .groups = DS_OPTIONS_PROJECT,
        .run = run_compact,
    },
    NULL,
};

int main(int argc, char **argv)
{
    return ds_program_main(&(DsProgram){"ds-store", "Inspect and repair a project's job store", commands}, argc, argv);
}
