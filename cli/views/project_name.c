#include "cli/views/project_name.h"

#include <stdio.h>

#include "engine/error.h"

gboolean ds_named_project(const DsArguments *arguments, DsSettings *settings, GError **error)
{
    const char *name = arguments->operand_count ? arguments->operands[0] : arguments->project.name;
    if (!name)
        return ds_fail(error, DS_ERROR_USAGE, "give the project's name");
    if (!g_regex_match_simple("\\A[a-z0-9][a-z0-9-]{1,63}\\z", name, G_REGEX_RAW, 0))
        return ds_fail(error, DS_ERROR_INVALID_VALUE,
                       "\"%s\" is no project name: use 2 to 64 lower-case letters, digits and dashes", name);
    *settings = arguments->settings;
    settings->project = name;
    settings->project_named = TRUE;
    return TRUE;
}

void ds_announce_project(const DsArguments *arguments, const char *name, DsProjectFate fate)
{
    /* The members after `status` are those that scripts written for Datashare look at. */
    static const char *const words[][2] = {
        [DS_PROJECT_CREATED] = {"created", "\"created\":true,\"noop\":false"},
        [DS_PROJECT_EXISTED] = {"exists already", "\"created\":false,\"noop\":true"},
        [DS_PROJECT_DELETED] = {"deleted", "\"deleted\":true,\"noop\":false"},
        [DS_PROJECT_KEPT] = {"kept", "\"deleted\":false,\"noop\":false,\"aborted\":true"},
        [DS_PROJECT_MISSING] = {"not found", "\"deleted\":false,\"noop\":true"},
    };
    if (arguments->json)
        printf("{\"name\":\"%s\",\"status\":\"%s\",%s}\n", name, words[fate][0], words[fate][1]);
    else
        g_message("Project %s: %s.", name, words[fate][0]);
}
