#include "cli/command.h"
#include "cli/views/project_name.h"
#include "engine/error.h"
#include "stages/projects.h"
#include "store/fields.h"
#include "store/project_table.h"

static gboolean check_date(const char *option, const char *value, GError **error)
{
    return !value || ds_parse_instant(value, &(gint64){0}) ||
           ds_fail(error, DS_ERROR_INVALID_VALUE, "%s takes an instant such as 2026-01-31T09:00:00Z, not \"%s\"",
                   option, value);
}

static gboolean check_url(const char *option, const char *value, GError **error)
{
    return !value || g_uri_is_valid(value, G_URI_FLAGS_ENCODED, NULL) ||
           ds_fail(error, DS_ERROR_INVALID_VALUE, "%s takes a whole URL such as https://example.org/a, not \"%s\"",
                   option, value);
}

static gboolean check_details(const DsProjectArguments *given, GError **error)
{
    const char *mask = given->allow_from_mask;
    if (mask && !g_regex_match_simple("\\A[0-9*]{1,3}(\\.[0-9*]{1,3}){3}\\z", mask, G_REGEX_RAW, 0))
        return ds_fail(error, DS_ERROR_INVALID_VALUE, "--allow-from-mask takes a mask such as 10.0.*.*, not \"%s\"",
                       mask);
    return check_date("--creation-date", given->creation_date, error) &&
           check_date("--update-date", given->update_date, error) &&
           check_url("--source-url", given->source_url, error) && check_url("--logo-url", given->logo_url, error);
}

/* With Datashare's database only its row counts, so that a project can be indexed first and listed there later. */
static gboolean find(const DsSettings *settings, DsProjectTable *table, gboolean *exists, GError **error)
{
    if (!table)
        return ds_projects_has(settings, FALSE, exists, error);
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    gboolean listed = ds_project_table_list(table, names, error);
    *exists = g_hash_table_contains(names, settings->project);
    return listed;
}

/* As in Datashare, the project stands without it, and a default user who is unknown is not worth a word. */
static void grant_role(const DsProjectArguments *given, const char *name, DsProjectTable *table)
{
    const char *user = given->creator ? given->creator : given->default_user;
    g_autoptr(GError) error = NULL;
    if (given->creator && !table)
        g_warning("%s gets no role: roles are kept in Datashare's database, which --dataSourceUrl names", user);
    else if (user && table && ds_project_table_make_admin(table, name, user, &error))
        g_message("%s is the admin of %s.", user, name);
    else if (error && (given->creator || error->code != DS_ERROR_NOT_FOUND))
        g_warning("%s; to grant the role, run `datashare project grant`", error->message);
}

static gboolean run(const DsArguments *arguments, GError **error)
{
    const DsProjectArguments *given = &arguments->project;
    DsSettings settings;
    gboolean exists = FALSE;
    if (!ds_named_project(arguments, &settings, error) || !check_details(given, error))
        return FALSE;
    g_autoptr(DsProjectTable) table =
        settings.data_source_url ? ds_project_table_open(settings.data_source_url, error) : NULL;
    if ((settings.data_source_url && !table) || !find(&settings, table, &exists, error))
        return FALSE;
    if (exists && !given->if_not_exists)
        return ds_fail(error, DS_ERROR_EXISTS, "project %s exists already", settings.project);

    g_autoptr(GDateTime) time = g_date_time_new_now_utc();
    g_autofree char *now = g_date_time_format_iso8601(time);
    /* clang-format off */
    const char *row[] = {
        "id", settings.project,
        "label", given->label ? given->label : settings.project,
        "description", given->description,
        "path", given->source_path ? given->source_path : settings.data_paths[0],
        "source_url", given->source_url,
        "maintainer_name", given->maintainer_name,
        "publisher_name", given->publisher_name,
        "logo_url", given->logo_url,
        "allow_from_mask", given->allow_from_mask ? given->allow_from_mask : "*.*.*.*",
        "creation_date", given->creation_date ? given->creation_date : now,
        "update_date", given->update_date ? given->update_date : now,
        NULL,
    };
    /* clang-format on */
    if (!exists && !ds_projects_create(&settings, row, !given->no_index, error))
        return FALSE;
    if (!exists)
        grant_role(given, settings.project, table);
    ds_announce_project(arguments, settings.project, exists ? DS_PROJECT_EXISTED : DS_PROJECT_CREATED);
    return TRUE;
}

const DsCommand ds_command_project_create = {
    .name = "project create",
    .operands = "[NAME]",
    .max_operands = 1,
    .summary = "Create a project and its empty index",
    .description =
        "`ds index` creates a project by itself. This is for Datashare, which lists only the projects in its "
        "database: --dataSourceUrl adds the row there, with the label and the other details, and makes --creator its "
        "admin.",
    .examples = "ds project create my-project --label 'My Project'",
    .groups = DS_OPTIONS_PROJECT,
    .options = "name label description source-path allow-from-mask source-url logo-url maintainer-name publisher-name "
               "creation-date update-date creator no-index if-not-exists no-input json dataDir",
    .run = run,
};
