#include "stages/index/status.h"
#include "cli/command.h"
#include "cli/output/figures.h"
#include "cli/output/table.h"
#include "cli/views/status_json.h"
#include "stages/extract/filter.h"
#include "store/jobs/admin.h"

static void print_documents(const DsCoverage *coverage)
{
    guint64 all = 0;
    g_autoptr(DsTable) table = ds_table_new("rl", 2);
    for (DsState state = 0; state < DS_STATE_COUNT; state++) {
        all += coverage->documents[state];
        if (coverage->documents[state])
            ds_table_row(table, ds_format_count(coverage->documents[state]).text, ds_state_name(state));
    }
    printf("%s document%s\n", ds_format_count(all).text, ds_plural(all));
    ds_table_print(table, stdout);
}

static void print_queues(const DsStatus *status)
{
    g_autoptr(DsTable) table = ds_table_new("rrl", 2);
    ds_table_heading(table, "Queued", "Claimed", "Queue");
    for (guint i = 0; i < status->queues->len; i++) {
        const DsCollection *queue = &g_array_index(status->queues, DsCollection, i);
        ds_table_row(table, ds_format_count(queue->size).text, ds_format_count(queue->claimed).text, queue->name);
    }
    putchar('\n');
    ds_table_print(table, stdout);
}

static void print_containers(const DsStatus *status)
{
    g_autoptr(DsTable) table = ds_table_new("rrl", 2);
    ds_table_heading(table, "Read", "Parts left", "Container");
    for (guint i = 0; i < status->containers->len; i++) {
        const DsOpenContainer *container = status->containers->pdata[i];
        g_autofree char *done =
            container->left < 0 ? g_strdup("?") : g_strdup_printf("%.0f%%", 100 * (1 - container->left));
        g_autofree char *place = ds_place_text(container->path, container->location);
        ds_table_row(table, done, ds_format_count(container->parts).text, place);
    }
    putchar('\n');
    ds_table_print(table, stdout);
}

static void print_activities(const DsStatus *status)
{
    g_autoptr(DsTable) table = ds_table_new("rl", 2);
    ds_table_heading(table, "For", "Reading");
    for (guint i = 0; i < status->activities->len; i++) {
        const DsActivity *activity = &g_array_index(status->activities, DsActivity, i);
        ds_table_row(table, ds_format_duration(activity->seconds).text, activity->label);
    }
    putchar('\n');
    ds_table_print(table, stdout);
}

static gboolean has_nlp_tasks(const DsProject *project, const DsStatus *status)
{
    for (guint i = 0; i < status->queues->len; i++)
        if (g_array_index(status->queues, DsCollection, i).name == ds_project_queue(project, DS_STAGE_BATCHNLP))
            return TRUE;
    return FALSE;
}

static gboolean run(const DsArguments *arguments, GError **error)
{
    g_autoptr(DsProject) project =
        ds_project_open(&arguments->settings, DS_PROJECT_JOBS | DS_PROJECT_INDEX_IF_ANY, error);
    g_auto(DsStatus) status = {0};
    if (!project || !ds_status_read(project, &status, error))
        return FALSE;
    if (arguments->json) {
        g_autoptr(GString) line = g_string_new(NULL);
        ds_status_json(line, &status);
        puts(line->str);
        return TRUE;
    }
    print_documents(&status.coverage);
    if (status.queued || status.claimed)
        print_queues(&status);
    if (status.containers->len)
        print_containers(&status);
    if (status.activities->len)
        print_activities(&status);
    if (status.runs)
        printf("\n%u run%s at work.\n", status.runs, status.runs == 1 ? " is" : "s are");
    else if (has_nlp_tasks(project, &status))
        puts("\nNLP tasks are waiting; `ds worker run` executes them.");
    else if (status.queued || status.claimed)
        puts("\nWork is left. If no run has just started, repeat your command to finish it.");
    else
        puts("\nNo work is left.");
    return TRUE;
}

const DsCommand ds_command_status = {
    .name = "status",
    .summary = "Show how far the project is, and what is being read now",
    .description = "Counts the documents by state and the jobs that are left, and shows the position inside each large "
                   "container and what each worker is on. It works from another terminal during a run.",
    .examples = "ds status\nwatch ds status",
    .groups = DS_OPTIONS_PROJECT,
    .options = "json",
    .run = run,
};
