#include "cli/run/summary.h"

#include "cli/output/figures.h"
#include "cli/output/table.h"
#include "cli/output/terminal.h"
#include "stages/index/coverage.h"

typedef struct {
    guint64 count;
    const char *name;
} Share;

/* "1,204 files: 1,100 indexed, 104 unchanged". The total is the sum of what is shown. */
static void print_sum(const char *label, const char *noun, const Share *shares, gsize count)
{
    guint64 total = 0;
    g_autoptr(GString) parts = g_string_new(NULL);
    for (gsize i = 0; i < count; i++) {
        total += shares[i].count;
        if (shares[i].count > 0)
            g_string_append_printf(parts, "%s %s %s", parts->len ? "," : ":", ds_format_count(shares[i].count).text,
                                   shares[i].name);
    }
    fprintf(stderr, "  %-10s%s%s %s%s%s%s\n", label, ds_style(stderr, DS_STYLE_BOLD), ds_format_count(total).text, noun,
            ds_plural(total), ds_style(stderr, DS_STYLE_PLAIN), parts->str);
}

static void print_run(const DsTally *tally, double seconds)
{
    fprintf(stderr, "%sDone%s in %s", ds_style(stderr, DS_STYLE_GOOD), ds_style(stderr, DS_STYLE_PLAIN),
            ds_format_duration(seconds).text);
    if (tally->files_indexed > 0)
        fprintf(stderr, ", %s read", ds_format_size(tally->bytes_done).text);
    if (tally->pictures_recognised > 0)
        fprintf(stderr, ", %s picture%s recognised", ds_format_count(tally->pictures_recognised).text,
                ds_plural(tally->pictures_recognised));
    fputs(".\n", stderr);
    const Share files[] = {
        {tally->files_indexed, "indexed"},
        {tally->files_duplicate, "duplicate"},
        {tally->files_unchanged, "unchanged"},
        {tally->files_passed_over, "passed over"},
    };
    print_sum("This run", "file", files, G_N_ELEMENTS(files));
}

static void print_next_steps(const DsArguments *arguments, gboolean has_gaps)
{
    g_autofree char *options = ds_arguments_project_options(arguments);
    g_autofree char *search = g_strconcat("ds search", options, " WORDS", NULL);
    g_autofree char *report = g_strconcat("ds report", options, NULL);
    g_autoptr(DsTable) steps = ds_table_new("ll", 2);
    ds_table_row(steps, search, "# find documents");
    if (has_gaps)
        ds_table_row(steps, report, "# what was not fully read, and how to mend it");
    fputs("Next:\n", stderr);
    ds_table_print(steps, stderr);
}

gboolean ds_summary_print(const DsArguments *arguments, const DsSettings *settings, const DsTally *tally,
                          double seconds, GError **error)
{
    print_run(tally, seconds);
    g_autoptr(DsProject) project = ds_project_open(settings, DS_PROJECT_INDEX, error);
    DsCoverage coverage;
    if (!project || !ds_coverage_measure(project, &coverage, error))
        return FALSE;
    Share states[DS_STATE_COUNT];
    gboolean has_gaps = tally->files_passed_over > 0;
    for (DsState state = 0; state < DS_STATE_COUNT; state++) {
        states[state] = (Share){coverage.documents[state], ds_state_name(state)};
        has_gaps |= state != DS_STATE_READ && coverage.documents[state] > 0;
    }
    print_sum("Project", "document", states, DS_STATE_COUNT);
    print_next_steps(arguments, has_gaps);
    return TRUE;
}
