#include "cli/run/run.h"

#include <errno.h>
#include <sys/stat.h>

#include "cli/options/suggest.h"
#include "cli/options/values.h"
#include "cli/output/figures.h"
#include "cli/output/terminal.h"
#include "cli/run/summary.h"
#include "engine/error.h"

/* A suggestion is not worth reading a huge folder for. */
#define MAX_NEIGHBOURS 2000

GStrv ds_run_take_paths(const DsArguments *arguments, DsSettings *settings)
{
    GStrv paths = g_new0(char *, arguments->operand_count + 1);
    for (guint i = 0; i < arguments->operand_count; i++)
        paths[i] = *arguments->operands[i] ? ds_absolute_path(arguments->operands[i]) : g_strdup("");
    if (paths[0])
        settings->data_paths = (const char *const *)paths;
    return paths;
}

static char *similar_path(const char *path)
{
    g_autofree char *parent = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    g_autoptr(GDir) folder = *path ? g_dir_open(parent, 0, NULL) : NULL;
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    for (const char *other; folder && names->len < MAX_NEIGHBOURS && (other = g_dir_read_name(folder));)
        if (!g_str_equal(other, name))
            g_ptr_array_add(names, g_strdup(other));
    const char *nearest = ds_nearest_word(name, (const char *const *)names->pdata);
    return nearest ? g_build_filename(parent, nearest, NULL) : NULL;
}

static gboolean check_path(const char *path, GError **error)
{
    struct stat status;
    if (stat(path, &status) == 0)
        return TRUE;
    if (errno != ENOENT)
        return ds_fail_errno(error, "cannot read %s", path);
    g_autofree char *similar = similar_path(path);
    return similar ? ds_fail(error, DS_ERROR_FAILED, "\"%s\" does not exist; did you mean %s?", path, similar)
                   : ds_fail(error, DS_ERROR_FAILED,
                             "\"%s\" does not exist; name a folder of documents, and check "
                             "that its disk is mounted",
                             path);
}

static gboolean has(const DsSettings *settings, DsStageId stage)
{
    return (settings->stages & 1U << stage) != 0;
}

void ds_run_follow_bus(const DsArguments *arguments, DsSettings *settings)
{
    gboolean wants_redis = arguments->bus_type && !g_str_equal(arguments->bus_type, "MEMORY");
    if (wants_redis && settings->redis_address)
        settings->queue_type = DS_JOBS_REDIS;
    else if (wants_redis)
        g_warning("no --redisAddress is given, so tasks are kept in %s", settings->state_dir);
    if (settings->queue_type == DS_JOBS_MEMORY)
        settings->queue_type = DS_JOBS_LMDB;
}

gboolean ds_run_check(const DsSettings *settings, GError **error)
{
    if (has(settings, DS_STAGE_NLP) && has(settings, DS_STAGE_CREATENLPBATCHESFROMIDX))
        return ds_fail(error, DS_ERROR_FAILED, "NLP and CREATENLPBATCHESFROMIDX do the same work; list one of them");
    if (!settings->artifact_dir &&
        (has(settings, DS_STAGE_ARTIFACT) || (has(settings, DS_STAGE_INDEX) && settings->artifacts)))
        return ds_fail(error, DS_ERROR_FAILED, "artifacts need a folder; add --artifactDir DIR");
    for (const char *const *path = settings->data_paths; has(settings, DS_STAGE_SCAN) && *path; path++)
        if (!check_path(*path, error))
            return FALSE;
    return TRUE;
}

void ds_run_watch(const DsArguments *arguments, DsWatcher *watcher, DsProgressView *view)
{
    view->live = arguments->log_level >= DS_LOG_INFO && ds_is_terminal(stderr);
    watcher->on_progress = ds_progress_show;
    watcher->data = view;
    watcher->interrupted = ds_catch_interrupts();
}

gboolean ds_run_stages(const DsArguments *arguments, DsSettings *settings, GError **error)
{
    if (!ds_run_check(settings, error))
        return FALSE;
    if (has(settings, DS_STAGE_CREATENLPBATCHESFROMIDX))
        ds_run_follow_bus(arguments, settings);
    DsWatcher watcher = {0};
    DsProgressView view = {0};
    ds_run_watch(arguments, &watcher, &view);
    g_autoptr(GError) failure = NULL;
    gboolean finished = ds_pipeline_run(settings, &watcher, &failure);
    ds_progress_end(&view);

    if (g_error_matches(failure, DS_ERROR, DS_ERROR_INTERRUPTED))
        return ds_fail(error, DS_ERROR_INTERRUPTED,
                       "interrupted; what was done is kept, and the same command goes on from here");
    if (!finished) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return FALSE;
    }
    if (has(settings, DS_STAGE_SCAN) && !has(settings, DS_STAGE_INDEX))
        g_message("SCAN: %s file%s queued; --stages INDEX reads them", ds_format_count(watcher.tally.files_queued).text,
                  ds_plural(watcher.tally.files_queued));
    if (has(settings, DS_STAGE_INDEX) && arguments->log_level >= DS_LOG_INFO)
        return ds_summary_print(arguments, settings, &watcher.tally, view.seconds, error);
    return TRUE;
}
