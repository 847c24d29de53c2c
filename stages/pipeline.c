#include "stages/pipeline.h"

#include <poll.h>
#include <signal.h>

#include "engine/error.h"
#include "engine/files.h"
#include "engine/run.h"
#include "stages/artifact/stage.h"
#include "stages/categorize.h"
#include "stages/deduplicate.h"
#include "stages/enqueueidx.h"
#include "stages/index/stage.h"
#include "stages/nlp/batches.h"
#include "stages/nlp/stage.h"
#include "stages/projects.h"
#include "stages/scan.h"
#include "stages/scanidx.h"
#include "stages/turns.h"
#include "store/index/printer.h"

typedef enum {
    NOTHING,
    PATHS,
    REFERENCES,
} Cargo;

static const struct {
    DsStageFactory create;
    Cargo takes, gives;
    gboolean reads_whole_index; /* so it starts when the stages before it have ended */
} stages[DS_STAGE_COUNT] = {
    [DS_STAGE_SCAN] = {ds_scan_stage_new, NOTHING, PATHS},
    [DS_STAGE_SCANIDX] = {ds_scanidx_stage_new, NOTHING, NOTHING},
    [DS_STAGE_DEDUPLICATE] = {ds_deduplicate_stage_new, PATHS, PATHS},
    [DS_STAGE_INDEX] = {ds_index_stage_new, PATHS, REFERENCES},
    [DS_STAGE_ENQUEUEIDX] = {ds_enqueueidx_stage_new, NOTHING, REFERENCES, TRUE},
    [DS_STAGE_CATEGORIZE] = {ds_categorize_stage_new, REFERENCES, REFERENCES},
    [DS_STAGE_NLP] = {ds_nlp_stage_new, REFERENCES, REFERENCES},
    [DS_STAGE_CREATENLPBATCHESFROMIDX] = {ds_nlp_batches_stage_new, NOTHING, NOTHING, TRUE},
    [DS_STAGE_ARTIFACT] = {ds_artifact_stage_new, REFERENCES, NOTHING},
};

static gboolean is_listed(const DsSettings *settings, DsStageId stage)
{
    return (settings->stages & 1u << stage) != 0;
}

static DsStageId next_taker(const DsSettings *settings, DsStageId stage)
{
    DsStageId next = stage + 1;
    while (next < DS_STAGE_COUNT && !(is_listed(settings, next) && stages[next].takes == stages[stage].gives))
        next++;
    return stages[stage].gives == NOTHING ? DS_STAGE_COUNT : next;
}

/* What a query selects has queues of its own, so that references left unread by earlier runs do not overrule it. */
static const char *input_of(const DsProject *project, DsStageId stage)
{
    const DsSettings *settings = project->settings;
    const char *queue = ds_project_queue(project, stage);
    if (!settings->search_query || !is_listed(settings, DS_STAGE_ENQUEUEIDX) || stages[stage].takes != REFERENCES)
        return queue;
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, settings->search_query, -1);
    g_autofree char *own = g_strdup_printf("%s:query-%.12s", queue, hash);
    return g_intern_string(own);
}

static DsStageContext context_of(DsProject *project, DsTally *tally, DsStageId stage)
{
    const DsSettings *settings = project->settings;
    DsStageContext context = {project, tally, input_of(project, stage), NULL, next_taker(settings, stage)};
    if (stage == DS_STAGE_INDEX && settings->search_query && is_listed(settings, DS_STAGE_ENQUEUEIDX))
        context.next = DS_STAGE_COUNT;
    if (context.next != DS_STAGE_COUNT)
        context.output = input_of(project, context.next);
    else if (stages[stage].gives != NOTHING && stage != DS_STAGE_NLP)
        context.output = ds_project_queue(project, stages[stage].gives == PATHS ? DS_STAGE_INDEX : DS_STAGE_NLP);
    return context;
}

typedef struct {
    DsWatcher *watcher;
    gint64 start;
} Watch;

static void show_progress(const GArray *activities, gpointer data)
{
    const Watch *watch = data;
    const DsActivity *slowest = activities && activities->len ? &g_array_index(activities, DsActivity, 0) : NULL;
    DsProgress progress = {&watch->watcher->tally, (double)(g_get_monotonic_time() - watch->start) / G_USEC_PER_SEC,
                           slowest ? slowest->label : NULL, slowest ? slowest->seconds : 0};
    if (watch->watcher->on_progress)
        watch->watcher->on_progress(&progress, watch->watcher->data);
}

/* After an interruption a path can be in the queue twice, or be there although this run did not find it. */
static void balance(DsTally *tally)
{
    guint64 handled = tally->files_indexed + tally->files_duplicate + tally->files_passed_over;
    tally->files_found = MAX(tally->files_found, handled);
    tally->files_unchanged = tally->files_found - handled;
}

static gboolean execute(DsRun *run, const DsSettings *settings, DsWatcher *watcher, GError **error)
{
    Watch watch = {watcher, g_get_monotonic_time()};
    gboolean ended = ds_run_execute(run, watcher->interrupted, show_progress, &watch, error);
    if (ended && is_listed(settings, DS_STAGE_SCAN) && is_listed(settings, DS_STAGE_INDEX))
        balance(&watcher->tally);
    show_progress(NULL, &watch);
    return ended;
}

static gboolean add_stage(DsRun *run, DsStageId id, const DsStageContext *context, GError **error)
{
    if (!stages[id].create) {
        g_warning("no task class for stage %s, skipping it", ds_stage_name(id));
        return TRUE;
    }
    DsStage *stage = stages[id].create(context, error);
    gboolean needs_report = id == DS_STAGE_INDEX && is_listed(context->project->settings, DS_STAGE_SCANIDX);
    if (stage)
        ds_run_add(run, stage, stages[id].reads_whole_index || needs_report);
    return stage != NULL;
}

/* Whether the run records files as done. */
static gboolean marks_files(const DsSettings *settings)
{
    return is_listed(settings, DS_STAGE_INDEX) || is_listed(settings, DS_STAGE_SCANIDX);
}

static DsProjectNeeds needs_of(const DsSettings *settings)
{
    guint without_index = 1u << DS_STAGE_SCAN | 1u << DS_STAGE_DEDUPLICATE | 1u << DS_STAGE_BATCHNLP;
    if (!(settings->stages & ~without_index))
        return DS_PROJECT_JOBS | DS_PROJECT_CREATE;
    return DS_PROJECT_JOBS | DS_PROJECT_INDEX | (marks_files(settings) ? DS_PROJECT_CREATE : 0);
}

static gboolean create_named_index(const DsSettings *settings, GError **error)
{
    DsSettings named = *settings;
    named.project = settings->create_index;
    g_autoptr(DsProject) project = ds_project_open(&named, DS_PROJECT_INDEX | DS_PROJECT_CREATE, error);
    return project && ds_projects_note_uses(project, error);
}

static gboolean run_from(DsProject *project, DsStageId first, DsWatcher *watcher, GError **error)
{
    g_autoptr(DsRun) run = ds_run_new(project->jobs);
    for (DsStageId id = first; id < DS_STAGE_COUNT; id++) {
        DsStageContext context = context_of(project, &watcher->tally, id);
        if (is_listed(project->settings, id) && !add_stage(run, id, &context, error))
            return FALSE;
    }
    return execute(run, project->settings, watcher, error);
}

gboolean ds_pipeline_run(const DsSettings *settings, DsWatcher *watcher, GError **error)
{
    if (settings->create_index && !create_named_index(settings, error))
        return FALSE;
    g_autoptr(DsProject) project = ds_project_open(settings, needs_of(settings), error);
    if (!project || !ds_projects_note_uses(project, error) ||
        (marks_files(settings) && !ds_turn_for_run(project, error)) ||
        !run_from(project, DS_STAGE_SCAN, watcher, error))
        return FALSE;
    /* After a folder has moved, the copies that this run found can serve the jobs that came too early for them. */
    const DsTally *tally = &watcher->tally;
    return !tally->sources_missed || !tally->files_duplicate || run_from(project, DS_STAGE_INDEX, watcher, error);
}

static gboolean extract_in(const DsSettings *settings, FILE *out, DsWatcher *watcher, GError **error)
{
    g_autoptr(DsProject) project = ds_project_open(settings, DS_PROJECT_JOBS | DS_PROJECT_CREATE, error);
    if (!project)
        return FALSE;
    project->index = ds_printer_index_new(out);
    project->stateless = TRUE;
    g_autoptr(DsRun) run = ds_run_new(project->jobs);
    DsStageContext scan = context_of(project, &watcher->tally, DS_STAGE_SCAN);
    DsStageContext index = {project, &watcher->tally, scan.output, NULL, DS_STAGE_COUNT};
    return add_stage(run, DS_STAGE_SCAN, &scan, error) && add_stage(run, DS_STAGE_INDEX, &index, error) &&
           execute(run, settings, watcher, error) && ds_printer_index_finish(project->index, error);
}

gboolean ds_pipeline_extract(const DsSettings *settings, FILE *out, DsWatcher *watcher, GError **error)
{
    g_autofree char *folder = g_dir_make_tmp("docsieve-XXXXXX", error);
    if (!folder)
        return FALSE;
    DsSettings own = *settings;
    own.state_dir = folder;
    own.stages = 1u << DS_STAGE_SCAN | 1u << DS_STAGE_INDEX;
    own.queue_type = DS_JOBS_MEMORY;
    own.queue_capacity = 0;
    own.artifacts = 0;
    /* Opening the project would make this folder too, but wait for the disk to keep it. */
    g_autofree char *project_folder = g_build_filename(folder, own.project, NULL);
    g_mkdir_with_parents(project_folder, 0700);

    /* A reader that has had enough ends this program as it ends any, but only after the spool is gone. */
    sigset_t broken_pipe, before;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
    gboolean extracted = extract_in(&own, out, watcher, error);
    ds_remove_tree(folder, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (ferror(out) && poll(&(struct pollfd){fileno(out)}, 1, 0) > 0)
        raise(SIGPIPE);
    return extracted;
}

gboolean ds_pipeline_run_stage(DsProject *project, DsStage *stage, DsWatcher *watcher, GError **error)
{
    g_autoptr(DsRun) run = ds_run_new(project->jobs);
    ds_run_add(run, stage, FALSE);
    return execute(run, project->settings, watcher, error);
}
