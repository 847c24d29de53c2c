#include "cli/command.h"
#include "cli/output/csv.h"
#include "cli/output/figures.h"
#include "cli/output/safe.h"
#include "cli/output/table.h"
#include "cli/output/terminal.h"
#include "cli/views/gap_groups.h"
#include "cli/views/selection.h"
#include "cli/views/status_json.h"
#include "store/json.h"

enum {
    EXAMPLES = 3
};

typedef struct {
    const DsArguments *arguments;
    gint64 printed;
} Listing;

static gboolean print_gap(const DsListedGap *gap, gpointer data)
{
    Listing *listing = data;
    if (listing->arguments->json) {
        g_autoptr(GString) line = g_string_new(NULL);
        ds_listed_gap_json(line, gap);
        puts(line->str);
    } else {
        g_autofree char *path = ds_path_escape(gap->path);
        DS_CSV_ROW(stdout, ds_cause_name(gap->cause), ds_state_name(gap->state), gap->reason, path, gap->location,
                   gap->id, gap->type, gap->remedy);
    }
    return ++listing->printed != listing->arguments->limit && ds_output_check(NULL);
}

static void add_row(DsTable *table, const char *label, guint64 files, guint64 items)
{
    ds_table_row(table, label, ds_format_count(files).text, ds_format_count(items).text);
}

static void print_totals(const DsTotals *totals)
{
    const DsBalance *files = &totals->files;
    const DsBalance *items = &totals->items;
    g_autoptr(DsTable) table = ds_table_new("lrr", 0);
    ds_table_heading(table, "", "Files", "Items inside");
    add_row(table, "found", files->found, items->found);
    add_row(table, "= read", files->read, items->read);
    if (files->duplicates)
        add_row(table, "+ duplicates", files->duplicates, 0);
    if (files->waiting)
        add_row(table, "+ waiting", files->waiting, 0);
    for (DsCause cause = 0; cause < DS_CAUSE_COUNT; cause++) {
        g_autofree char *label = g_strconcat("+ ", ds_cause_name(cause), NULL);
        if (files->gaps[cause] || items->gaps[cause])
            add_row(table, label, files->gaps[cause], items->gaps[cause]);
    }
    ds_table_print(table, stdout);
}

static void print_group(const DsGapGroup *group)
{
    printf("\n%s%s%s: %s\n", ds_style(stdout, DS_STYLE_BOLD), ds_cause_name(group->cause),
           ds_style(stdout, DS_STYLE_PLAIN), ds_format_count(group->count).text);
    for (guint i = 0; i < group->places->len; i++) {
        g_autofree char *place = ds_safe_line(group->places->pdata[i]);
        g_autofree char *reason = ds_safe_line(group->reasons->pdata[i]);
        printf("  %s: %s%s%s\n", place, ds_style(stdout, DS_STYLE_DIM), reason, ds_style(stdout, DS_STYLE_PLAIN));
    }
    if (group->count > group->places->len)
        printf("  and %s more\n", ds_format_count(group->count - group->places->len).text);
    printf("  %s: %s\n", group->mends ? "To mend" : "To look at one", group->command);
}

static gboolean print_report(const DsArguments *arguments, const DsProject *project, const DsSelection *selection,
                             gboolean blind, GError **error)
{
    DsTotals totals;
    if (!ds_report_totals(project, selection, &totals, error))
        return FALSE;
    if (arguments->json) {
        g_autoptr(GString) line = g_string_new(NULL);
        ds_totals_json(line, &totals);
        puts(line->str);
        return TRUE;
    }
    print_totals(&totals);
    if (arguments->count)
        return TRUE;
    guint examples = arguments->limit < 0 ? EXAMPLES : arguments->limit ? (guint)arguments->limit : G_MAXUINT;
    g_autoptr(GPtrArray) groups = ds_gap_groups(arguments, project, selection, examples, error);
    for (guint i = 0; groups && i < groups->len; i++)
        print_group(groups->pdata[i]);
    if (groups && !groups->len && !blind)
        puts("\nThere are no gaps.");
    return groups != NULL;
}

static gboolean run(const DsArguments *arguments, GError **error)
{
    g_autoptr(DsProject) project =
        ds_project_open(&arguments->settings, DS_PROJECT_JOBS | DS_PROJECT_INDEX_IF_ANY, error);
    DsSelection selection;
    g_autoptr(DsDocument) item = NULL;
    gboolean blind = FALSE;
    if (!project || !ds_selection_from(arguments, project, &selection, &item, error) ||
        !ds_report_is_blind(project, &blind, error))
        return FALSE;
    if (blind)
        g_warning("the index has documents that this report knows nothing of; give the --queueType, --redisAddress and "
                  "--reportName of their run, or search for NOT state:read");
    if (arguments->count || !(arguments->json || arguments->csv))
        return print_report(arguments, project, &selection, blind, error);
    if (!arguments->json)
        DS_CSV_ROW(stdout, "cause", "state", "reason", "path", "location", "id", "contentType", "remedy");
    return ds_report_gaps(project, &selection, print_gap, &(Listing){arguments}, error);
}

const DsCommand ds_command_report = {
    .name = "report",
    .summary = "Account for every file and item, and say what could not be read",
    .description =
        "Prints totals that balance, then the gaps by cause, each group with the command that would mend it. "
        "--path or --id gives the same for one folder or container.\n\n"
        "--json and --csv list every gap. --count prints only the totals, and with --json as one object.",
    .examples = "ds report\nds report --path ~/leak/board.pst\nds report --cause locked --csv",
    .groups = DS_OPTIONS_PROJECT,
    .options = "json csv count limit " DS_SELECTION_OPTIONS,
    .run = run,
};
