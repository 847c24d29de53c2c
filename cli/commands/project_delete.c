#include <stdio.h>

#include "cli/command.h"
#include "cli/views/project_name.h"
#include "engine/error.h"
#include "stages/projects.h"

static gboolean is_confirmed(const char *name)
{
    fprintf(stderr, "This deletes the index, queues, report and artifacts of %s. Type its name to go on: ", name);
    char answer[128];
    return fgets(answer, sizeof answer, stdin) && g_str_equal(g_strstrip(answer), name);
}

static gboolean run(const DsArguments *arguments, GError **error)
{
    DsSettings settings;
    gboolean exists = FALSE;
    if (!ds_named_project(arguments, &settings, error) || !ds_projects_has(&settings, TRUE, &exists, error))
        return FALSE;
    if (!exists && !arguments->project.if_exists)
        return ds_fail(error, DS_ERROR_NOT_FOUND, "there is no project %s; see `ds project list`", settings.project);
    gboolean deletes = exists && (arguments->yes || arguments->project.no_input || is_confirmed(settings.project));
    if (deletes && !ds_projects_delete(&settings, arguments->project.keep_index, error))
        return FALSE;
    ds_announce_project(arguments, settings.project,
                        deletes  ? DS_PROJECT_DELETED
                        : exists ? DS_PROJECT_KEPT
                                 : DS_PROJECT_MISSING);
    return TRUE;
}

const DsCommand ds_command_project_delete = {
    .name = "project delete",
    .operands = "[NAME]",
    .max_operands = 1,
    .summary = "Delete a project's index, queues, report and artifacts",
    .description = "Source files are never touched. Addresses are not remembered, so give those of the servers that "
                   "the project used; it names what it could not reach.",
    .examples = "ds project delete my-project --yes",
    .groups = DS_OPTIONS_PROJECT,
    .options = "name yes no-input keep-index if-exists json artifactDir",
    .run = run,
};
