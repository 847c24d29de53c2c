#include "stages/push.h"
#include "cli/command.h"
#include "cli/output/figures.h"
#include "engine/error.h"
#include "stages/projects.h"

static gboolean run(const DsArguments *arguments, GError **error)
{
    if (!arguments->settings.elasticsearch_address)
        return ds_fail(error, DS_ERROR_USAGE, "say where to, with --elasticsearchAddress http://HOST:9200");
    DsSettings embedded = arguments->settings;
    embedded.elasticsearch_address = NULL;
    g_autoptr(DsProject) source = ds_project_open(&embedded, DS_PROJECT_JOBS | DS_PROJECT_INDEX, error);
    g_autoptr(DsProject) target =
        source ? ds_project_open(&arguments->settings, DS_PROJECT_INDEX | DS_PROJECT_CREATE, error) : NULL;
    DsPushed pushed;
    if (!target || !ds_projects_note_uses(target, error) ||
        !ds_push(source, target->index, ds_catch_interrupts(), &pushed, error))
        return FALSE;
    g_message("Sent %s document%s and %s duplicate%s; checked that all %s have arrived.",
              ds_format_count(pushed.sent).text, ds_plural(pushed.sent), ds_format_count(pushed.duplicates).text,
              ds_plural(pushed.duplicates), ds_format_count(pushed.documents).text);
    return TRUE;
}

const DsCommand ds_command_push = {
    .name = "push",
    .summary = "Send the embedded index to Elasticsearch, without reading the files again",
    .description =
        "Sends documents, duplicates and entities, then checks that each has arrived as it is now. Tags that the "
        "documents have there are kept. If it is cut short, the same command goes on from there.",
    .examples = "ds push -P leak --elasticsearchAddress http://search.example.org:9200",
    .groups = DS_OPTIONS_PROJECT,
    .run = run,
};
