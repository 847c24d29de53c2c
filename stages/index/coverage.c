#include "stages/index/coverage.h"

#include "stages/index/ledger.h"
#include "store/index/query.h"
#include "store/jobs/admin.h"

gboolean ds_count_waiting_files(const DsProject *project, guint64 *count, GError **error)
{
    static const DsStageId path_takers[] = {DS_STAGE_DEDUPLICATE, DS_STAGE_INDEX};
    *count = 0;
    for (gsize i = 0; i < G_N_ELEMENTS(path_takers); i++) {
        DsQueueStat queue;
        if (!project->jobs->stat(project->jobs, ds_project_queue(project, path_takers[i]), &queue, error))
            return FALSE;
        *count += queue.ready + queue.claimed;
    }
    return TRUE;
}

static gboolean count_files(const DsProject *project, DsCoverage *coverage, GError **error)
{
    g_autoptr(GArray) collections = project->jobs->admin->list(project->jobs, error);
    for (guint i = 0; collections && i < collections->len; i++)
        if (g_str_equal(g_array_index(collections, DsCollection, i).name, DS_PASSED_TABLE))
            coverage->files_passed_over = g_array_index(collections, DsCollection, i).size;
    return collections && ds_count_waiting_files(project, &coverage->files_waiting, error);
}

gboolean ds_coverage_measure(const DsProject *project, DsCoverage *coverage, GError **error)
{
    *coverage = (DsCoverage){0};
    g_autoptr(GPtrArray) states = project->index->facet(project->index, NULL, "state", 0, error);
    for (guint i = 0; states && i < states->len; i++) {
        const DsBucket *bucket = states->pdata[i];
        for (DsState state = 0; state < DS_STATE_COUNT; state++)
            if (g_str_equal(bucket->value, ds_state_name(state)))
                coverage->documents[state] = bucket->count;
    }
    return states && (!project->jobs || count_files(project, coverage, error));
}

gboolean ds_coverage_note_recordings(const DsProject *project, char **note, GError **error)
{
    g_autoptr(DsQuery) recordings =
        ds_query_or(ds_query_term(DS_FIELD_CATEGORY, "AUDIO"), ds_query_term(DS_FIELD_CATEGORY, "VIDEO"));
    guint64 count = 0;
    gboolean counted = project->index->count(project->index, recordings, &count, error);
    *note = count ? g_strdup_printf("Not searched: what is said or shown in %" G_GUINT64_FORMAT
                                    " %s. To list %s, search for: type:audio OR type:video",
                                    count, count == 1 ? "recording" : "recordings", count == 1 ? "it" : "them")
                  : NULL;
    return counted;
}

static void append_files(GString *line, guint64 count, const char *state)
{
    if (count)
        g_string_append_printf(line, ", %" G_GUINT64_FORMAT " %s %s", count, count == 1 ? "file" : "files", state);
}

char *ds_coverage_missing(const DsCoverage *coverage)
{
    g_autoptr(GString) line = g_string_new(NULL);
    for (DsState state = DS_STATE_READ + 1; state < DS_STATE_COUNT; state++)
        if (coverage->documents[state])
            g_string_append_printf(line, ", %" G_GUINT64_FORMAT " %s", coverage->documents[state],
                                   ds_state_name(state));
    append_files(line, coverage->files_passed_over, "passed over");
    append_files(line, coverage->files_waiting, "not read yet");
    return line->len ? g_strdup(line->str + 2) : NULL;
}
