#include "cli/output/findings.h"

#include <stdio.h>

#include "engine/error.h"
#include "stages/extract/filter.h"
#include "stages/index/coverage.h"
#include "store/index/query.h"
#include "store/json.h"

gboolean ds_query_of_arguments(const DsArguments *arguments, DsQuery **query, GError **error)
{
    g_autofree char *words = g_strjoinv(" ", (GStrv)arguments->operands);
    const char *texts[] = {words, arguments->query};
    *query = NULL;
    for (gsize i = 0; i < G_N_ELEMENTS(texts); i++) {
        if (!texts[i] || !*texts[i])
            continue;
        DsQuery *part = ds_query_parse(texts[i], error);
        if (!part)
            return FALSE;
        *query = ds_query_and(*query, part);
    }
    return TRUE;
}

DsProject *ds_open_for_search(const DsArguments *arguments, GError **error)
{
    g_autoptr(GError) cause = NULL;
    DsProject *project = ds_project_open(&arguments->settings, DS_PROJECT_INDEX | DS_PROJECT_JOBS, &cause);
    /* An index on Elasticsearch may have been filled from another machine. */
    if (g_error_matches(cause, DS_ERROR, DS_ERROR_NOT_FOUND))
        return ds_project_open(&arguments->settings, DS_PROJECT_INDEX, error);
    if (!project)
        g_propagate_error(error, g_steal_pointer(&cause));
    return project;
}

gboolean ds_note_coverage(const DsArguments *arguments, const DsProject *project, GError **error)
{
    DsCoverage coverage;
    g_autofree char *recordings = NULL;
    if (!ds_coverage_measure(project, &coverage, error) || !ds_coverage_note_recordings(project, &recordings, error))
        return FALSE;
    g_autofree char *missing = ds_coverage_missing(&coverage), *options = ds_arguments_project_options(arguments);
    fflush(stdout);
    if (recordings)
        g_message("%s", recordings);
    if (missing)
        g_message("Not fully searched: %s. `ds report%s` says why.", missing, options);
    return TRUE;
}

char *ds_escaped_place(const char *path, const char *location)
{
    g_autofree char *file = ds_path_escape(path ? path : "");
    return ds_place_text(file, location);
}
