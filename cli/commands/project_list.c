#include <stdio.h>

#include "cli/command.h"
#include "cli/output/safe.h"
#include "stages/projects.h"
#include "store/json.h"

static gboolean run(const DsArguments *arguments, GError **error)
{
    g_auto(GStrv) names = ds_projects_list(&arguments->settings, error);
    for (char **name = names; name && *name; name++) {
        g_autoptr(GString) object = g_string_new("{");
        ds_json_member(object, "name", *name);
        g_autofree char *line = ds_safe_line(*name);
        puts(arguments->json ? g_string_append_c(object, '}')->str : line);
    }
    return names != NULL;
}

const DsCommand ds_command_project_list = {
    .name = "project list",
    .summary = "List the projects of the state folder, and with --dataSourceUrl Datashare's",
    .groups = DS_OPTIONS_PROJECT,
    .options = "json",
    .run = run,
};
