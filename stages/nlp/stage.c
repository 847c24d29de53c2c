#include "stages/nlp/stage.h"

#include "stages/nlp/tagger.h"
#include "store/index/query.h"

#define BATCH_SIZE 512

typedef struct {
    DsStage stage;
    DsProject *project;
    DsTally *tally;
    DsTagger *tagger;
} Nlp;

static gboolean prepare(DsStage *stage, DsBatch *batch, GError **error)
{
    Nlp *nlp = (Nlp *)stage;
    g_auto(GStrv) references = g_new0(char *, batch->count + 1);
    for (guint i = 0; i < batch->count; i++) {
        DsTask *task = batch->tasks[i];
        gsize size = 0;
        const char *payload = g_bytes_get_data(task->job->payload, &size);
        references[i] = g_strndup(payload ? payload : "", size);
        if (stage->output)
            ds_outcome_push(task->outcome, stage->output, g_bytes_ref(task->job->payload));
    }
    if (!ds_tagger_tag(nlp->tagger, nlp->project->index, (const char *const *)references,
                       (gsize)MAX(nlp->project->settings->max_content_length, 0), batch->run, error))
        return FALSE;
    nlp->tally->nlp_done += batch->count;
    return TRUE;
}

static gboolean flush(DsStage *stage, GError **error)
{
    DsIndex *index = ((Nlp *)stage)->project->index;
    return index->sync(index, error);
}

static gboolean end(DsStage *stage, GError **error)
{
    Nlp *nlp = (Nlp *)stage;
    gsize left = ds_tagger_report(nlp->tagger);
    const DsSettings *settings = nlp->project->settings;
    if (settings->stages & 1 << DS_STAGE_ENQUEUEIDX)
        return TRUE;

    /* INDEX queues only what it has just read. */
    DsIndex *index = nlp->project->index;
    g_autoptr(DsQuery) untagged = ds_query_not(ds_query_term(DS_FIELD_NER_TAGS, settings->nlp_pipeline));
    guint64 count = 0;
    if (!index->count(index, untagged, &count, error))
        return FALSE;
    if (count > left)
        g_message("%s: other documents of the project that are untagged: %" G_GUINT64_FORMAT
                  "; --stages ENQUEUEIDX,NLP takes them",
                  settings->nlp_pipeline, count - left);
    return TRUE;
}

static void free_stage(DsStage *stage)
{
    ds_tagger_free(((Nlp *)stage)->tagger);
    g_free(stage);
}

DsStage *ds_nlp_stage_new(const DsStageContext *context, GError **error)
{
    const DsSettings *settings = context->project->settings;
    DsTagger *tagger = ds_tagger_new(settings->nlp_pipeline, context->project, error);
    if (!tagger)
        return NULL;
    Nlp *nlp = g_new(Nlp, 1);
    nlp->project = context->project;
    nlp->tally = context->tally;
    nlp->tagger = tagger;
    nlp->stage = (DsStage){
        .name = ds_stage_name(DS_STAGE_NLP),
        .queues = {context->input},
        .output = context->next != DS_STAGE_COUNT ? context->output : NULL,
        .batch_size = BATCH_SIZE,
        .parallelism = MIN((guint)settings->parallelism, ds_tagger_capacity(tagger)),
        .prepare = prepare,
        .flush = flush,
        .end = end,
        .free = free_stage,
    };
    return &nlp->stage;
}
