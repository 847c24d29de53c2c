#include "stages/enqueueidx.h"

#include "engine/error.h"
#include "stages/artifact/order.h"
#include "stages/reference.h"
#include "store/index/query.h"

enum {
    BATCH_SIZE = 1000
};

typedef struct {
    DsStage stage;
    DsIndex *index;
    DsQuery *query;
    gboolean for_nlp;
    gboolean for_artifact;
    DsRun *run;
    DsOutcome *batch;
    guint64 queued;
} Enqueue;

static void add_reference(Enqueue *self, const char *reference)
{
    ds_outcome_push_text(self->batch, self->stage.output, reference);
    if (++self->queued % BATCH_SIZE == 0) {
        ds_run_submit(self->run, &self->stage, self->batch);
        self->batch = ds_outcome_new(0);
    }
}

static gboolean add_document(DsDocument *document, gpointer data)
{
    Enqueue *self = data;
    g_autofree char *reference = ds_reference_new(document->id, document->root_id);
    add_reference(self, reference);
    return !ds_run_stopping(self->run);
}

static void add_references(const GPtrArray *references, gboolean is_all, gpointer data)
{
    for (guint i = 0; i < references->len; i++)
        add_reference(data, references->pdata[i]);
}

static gboolean produce(DsStage *stage, DsRun *run, GError **error)
{
    Enqueue *self = (Enqueue *)stage;
    self->run = run;
    self->batch = ds_outcome_new(0);
    DsScroll scroll = {self->query, .by_language = self->for_nlp};
    gboolean scrolled = self->for_artifact ? ds_artifact_list_matches(self->index, run, self->query, add_references,
                                                                      self, &self->queued, error)
                                           : self->index->scroll(self->index, &scroll, add_document, self, error);
    ds_run_submit(run, stage, self->batch);
    if (!scrolled || ds_run_stopping(run))
        return scrolled && ds_fail_interrupted(error);
    g_message("ENQUEUEIDX: documents queued in %s: %" G_GUINT64_FORMAT, stage->output, self->queued);
    return TRUE;
}

static void free_stage(DsStage *stage)
{
    ds_query_free(((Enqueue *)stage)->query);
    g_free(stage);
}

DsStage *ds_enqueueidx_stage_new(const DsStageContext *context, GError **error)
{
    const DsSettings *settings = context->project->settings;
    gboolean for_nlp = context->next == DS_STAGE_NLP || context->next == DS_STAGE_COUNT;
    DsQuery *query = settings->search_query ? ds_query_parse(settings->search_query, error)
                     : for_nlp              ? ds_query_not(ds_query_term(DS_FIELD_NER_TAGS, settings->nlp_pipeline))
                                            : ds_query_copy(NULL);
    if (!query)
        return NULL;
    Enqueue *self = g_new(Enqueue, 1);
    *self = (Enqueue){{"ENQUEUEIDX", .output = context->output, .produce = produce, .free = free_stage},
                      context->project->index,
                      query,
                      for_nlp,
                      context->next == DS_STAGE_ARTIFACT};
    return &self->stage;
}
