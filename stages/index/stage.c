#include "stages/index/stage.h"

#include "engine/reach.h"
#include "stages/extract/ocr/models.h"
#include "stages/index/indexer.h"
#include "stages/index/redo.h"

enum {
    BATCH_SIZE = 256
};

static gboolean produce(DsStage *stage, DsRun *run, GError **error)
{
    DsIndexer *indexer = (DsIndexer *)stage;
    return (indexer->second_round || ds_siblings_find_due(indexer, run, error)) &&
           ds_settle_find_due(stage, run, error);
}

/* A root is read before its copies are found, so it was judged by its own name alone. */
static gboolean wants_second_round(DsStage *stage)
{
    DsIndexer *indexer = (DsIndexer *)stage;
    ds_copies_forget(indexer->copies);
    indexer->second_round = indexer->has_exclusions;
    return indexer->second_round;
}

static gboolean prepare(DsStage *stage, DsBatch *batch, GError **error)
{
    DsIndexer *indexer = (DsIndexer *)stage;
    return batch->tasks[0]->job->queue == indexer->context.input ? ds_paths_prepare(indexer, batch, error)
                                                                 : ds_parts_prepare(indexer, batch, error);
}

static gboolean flush(DsStage *stage, GError **error)
{
    DsIndexer *indexer = (DsIndexer *)stage;
    return indexer->index->sync(indexer->index, error) &&
           (!indexer->artifacts || ds_artifacts_flush(indexer->artifacts, NULL, NULL, error));
}

static gboolean has_artifact_stage(const DsSettings *settings)
{
    return (settings->stages & 1u << DS_STAGE_ARTIFACT) != 0;
}

static gboolean end(DsStage *stage, GError **error)
{
    DsIndexer *indexer = (DsIndexer *)stage;
    const DsSettings *settings = indexer->context.project->settings;
    if (indexer->unfindable && settings->elasticsearch_address && !indexer->artifacts && !has_artifact_stage(settings))
        g_message("Datashare can download %" G_GUINT64_FORMAT
                  " of these documents only from its artifact cache. To fill "
                  "it, run with the same servers: ds stage run --stages ENQUEUEIDX,ARTIFACT -P %s --searchQuery "
                  "extractionLevel:0 --artifacts raw --artifactDir DIR",
                  (guint64)indexer->unfindable, settings->project);
    return !settings->elasticsearch_address || ds_redo_mark_refused(indexer->context.project, error);
}

static gboolean open_artifacts(DsIndexer *indexer, GError **error)
{
    const DsSettings *settings = indexer->context.project->settings;
    if (settings->artifacts & ~DS_ARTIFACT_RAW && !has_artifact_stage(settings))
        g_warning("INDEX writes only raw artifacts; structure and page need the ARTIFACT stage");
    indexer->site->setup.send_bytes = (settings->artifacts & DS_ARTIFACT_RAW) != 0;
    if (indexer->site->setup.send_bytes)
        indexer->artifacts = ds_artifacts_open(settings->artifact_dir, settings->project, error);
    return indexer->artifacts || !indexer->site->setup.send_bytes;
}

static void free_indexer(DsStage *stage)
{
    DsIndexer *indexer = (DsIndexer *)stage;
    g_clear_pointer(&indexer->ocr_cache, ds_ocr_cache_free);
    g_clear_pointer(&indexer->conditions, ds_conditions_free);
    g_clear_pointer(&indexer->site, ds_walk_site_free);
    g_clear_pointer(&indexer->artifacts, ds_artifacts_close);
    ds_copies_free(indexer->copies);
    ds_mounts_free(indexer->mounts);
    ds_scheme_clear(&indexer->scheme);
    GHashTable *tables[] = {indexer->paths_in_hand, indexer->lines, indexer->restarts, indexer->digests,
                            indexer->late_retries};
    for (gsize i = 0; i < G_N_ELEMENTS(tables); i++)
        g_hash_table_unref(tables[i]);
    g_bytes_unref(stage->worker_setup);
    g_free(indexer);
}

static gboolean set_up_workers(DsIndexer *indexer, GError **error)
{
    const DsProject *project = indexer->context.project;
    const DsSettings *settings = project->settings;
    if ((settings->ocr && !ds_ocr_check_languages(settings->ocr_language, error)) ||
        !ds_scheme_settle(project, &indexer->ledger, &indexer->scheme, error) ||
        (!project->stateless && !ds_ledger_drop_bare_entries(&indexer->ledger, indexer->index, error)))
        return FALSE;
    indexer->site = ds_walk_site_new(project, indexer->scheme.algorithm, indexer->scheme.project, error);
    if (!indexer->site || !open_artifacts(indexer, error))
        return FALSE;
    indexer->conditions = ds_conditions_new(settings, indexer->site);
    indexer->ocr_cache = ds_ocr_cache_new(project->jobs, ds_conditions_ocr_tag(indexer->conditions));
    indexer->stage.worker_setup = ds_walk_setup_pack(&indexer->site->setup);
    indexer->stage.confinement = indexer->site->confinement;
    ds_warn_of_unlimited_reach();
    return TRUE;
}

DsStage *ds_index_stage_new(const DsStageContext *context, GError **error)
{
    const DsProject *project = context->project;
    const char *parts = ds_ledger_queue(project, DS_PARTS_QUEUE);
    const char *ocr = ds_ledger_queue(project, DS_OCR_QUEUE);
    gboolean stateless = project->stateless;
    DsIndexer *indexer = g_new(DsIndexer, 1);
    *indexer = (DsIndexer){
        .stage = {.name = "INDEX",
                  .queues = {parts, stateless ? ocr : context->input, stateless ? context->input : ocr},
                  .output = context->output,
                  .batch_size = BATCH_SIZE,
                  .parallelism = (guint)project->settings->parallelism,
                  .worker_role = DS_WALKER_ROLE,
                  .produce = stateless ? NULL : produce,
                  .wants_second_round = stateless ? NULL : wants_second_round,
                  .prepare = prepare,
                  .absorb = ds_indexer_absorb,
                  .finish = ds_indexer_finish,
                  .recover = ds_indexer_recover,
                  .flush = flush,
                  .end = end,
                  .free = free_indexer},
        .context = *context,
        .index = project->index,
        .ledger = ds_ledger(project),
        .copies = ds_copies_new(project),
        .mounts = ds_mounts_new(project->settings),
        .parts_queue = parts,
        .ocr_queue = ocr,
        .paths_in_hand = g_hash_table_new(g_str_hash, g_str_equal),
        .lines = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, (GDestroyNotify)g_queue_free),
        .restarts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .late_retries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .digests = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    if (set_up_workers(indexer, error))
        return &indexer->stage;
    free_indexer(&indexer->stage);
    return NULL;
}
