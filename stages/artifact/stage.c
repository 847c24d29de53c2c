#include "stages/artifact/stage.h"

#include "engine/error.h"
#include "engine/pack.h"
#include "stages/artifact/kinds.h"
#include "stages/artifact/order.h"
#include "stages/extract/filter.h"
#include "stages/fetch.h"
#include "stages/reference.h"

enum {
    BATCH_SIZE = 512,
    MOST_WITH_THEIR_ROOT = 64,
};

typedef struct {
    DsStage stage;
    const DsProject *project;
    DsArtifacts *artifacts;
    DsArtifactTypes kinds;
    GAsyncQueue *idle_fetchers;
    atomic_uint_fast64_t written, skipped, failed;
} Artifact;

/* One thread's work on a batch. */
typedef struct {
    Artifact *self;
    DsRun *run;
    DsFetcher *fetcher;
} Hand;

/* Sets `*had` unless the document is to blame. */
static gboolean draft_original(Hand *hand, const DsDocument *document, DsDraft *draft, gboolean *had, GError **error)
{
    DsFetchTarget target = {ds_draft_file(draft, DS_RAW_FILE, error), hand->self->project->settings->artifact_dir};
    if (target.fd < 0)
        return FALSE;
    g_autoptr(GError) problem = NULL;
    *had = ds_fetch_embedded(hand->fetcher, document, &target, &problem);
    if (g_error_matches(problem, DS_ERROR, DS_ERROR_SURROUNDINGS)) {
        g_propagate_error(error, g_steal_pointer(&problem));
        return FALSE;
    }
    if (problem) {
        g_autofree char *place = ds_place_text(document->path, document->location);
        g_warning("%s: no raw artifact: %s", place, problem->message);
    }
    return TRUE;
}

/* A draft of the kinds `*due`, less `raw` if the original cannot be had. */
static DsDraft *draft_kinds(Hand *hand, const DsDocument *document, DsArtifactTypes *due, GError **error)
{
    g_autoptr(DsDraft) draft = ds_draft_new(hand->self->artifacts, error);
    gboolean had = TRUE;
    if (!draft || (*due & DS_ARTIFACT_RAW && document->level && !draft_original(hand, document, draft, &had, error)))
        return NULL;
    if (had)
        return ds_artifact_add_kinds(draft, *due, document, error) ? g_steal_pointer(&draft) : NULL;
    hand->self->failed++;
    *due &= ~DS_ARTIFACT_RAW;
    return draft_kinds(hand, document, due, error);
}

static gboolean make_all(Hand *hand, const DsDocument *document, GError **error)
{
    Artifact *self = hand->self;
    if (ds_run_stopping(hand->run))
        return ds_fail_interrupted(error);
    g_autoptr(DsHoldings) holdings = ds_holdings_new(self->artifacts, document);
    DsArtifactTypes due =
        self->project->settings->artifacts_force ? self->kinds : ds_artifact_kinds_due(holdings, self->kinds, document);
    self->skipped += __builtin_popcount(self->kinds & ~due);
    if (!due)
        return TRUE;
    g_autoptr(DsDraft) draft = draft_kinds(hand, document, &due, error);
    if (!draft || !due)
        return draft != NULL;
    /* Each document has an outcome of its own, since a root can have millions. */
    g_autoptr(DsOutcome) outcome = ds_outcome_new(0);
    if (!ds_draft_submit(g_steal_pointer(&draft), holdings, outcome, error))
        return FALSE;
    self->written += __builtin_popcount(due);
    ds_run_submit(hand->run, &self->stage, g_steal_pointer(&outcome));
    return TRUE;
}

typedef struct {
    Hand *hand;
    GPtrArray *kept; /* references */
} Tree;

/* Those of a large tree become jobs, so that all threads and machines share them and an interruption repeats few. */
static void take_descendants(const GPtrArray *references, gboolean is_all, gpointer data)
{
    const Tree *tree = data;
    if (is_all && references->len <= MOST_WITH_THEIR_ROOT) {
        for (guint i = 0; i < references->len; i++)
            g_ptr_array_add(tree->kept, g_strdup(references->pdata[i]));
        return;
    }
    DsStage *stage = &tree->hand->self->stage;
    DsOutcome *outcome = ds_outcome_new(0);
    for (guint i = 0; i < references->len; i++)
        ds_outcome_push_text(outcome, stage->queues[0], references->pdata[i]);
    ds_run_submit(tree->hand->run, stage, outcome);
}

static gboolean make_for_reference(Hand *hand, const char *reference, GError **error);

static gboolean make_for_descendants(Hand *hand, const DsDocument *root, GError **error)
{
    g_autoptr(GPtrArray) kept = g_ptr_array_new_with_free_func(g_free);
    if (!ds_artifact_list_tree(hand->self->project->index, hand->run, root->id, take_descendants, &(Tree){hand, kept},
                               error))
        return FALSE;
    for (guint i = 0; i < kept->len; i++)
        if (!make_for_reference(hand, kept->pdata[i], error))
            return FALSE;
    return TRUE;
}

static gboolean make_for_reference(Hand *hand, const char *reference, GError **error)
{
    g_autoptr(DsDocument) document = NULL;
    if (!ds_reference_get(hand->self->project->index, reference, &document, error))
        return FALSE;
    return !document || (make_all(hand, document, error) &&
                         (!ds_artifact_takes_tree(document) || make_for_descendants(hand, document, error)));
}

static gboolean prepare(DsStage *stage, DsBatch *batch, GError **error)
{
    Artifact *self = (Artifact *)stage;
    Hand hand = {self, batch->run, g_async_queue_try_pop(self->idle_fetchers)};
    if (!hand.fetcher)
        hand.fetcher = ds_fetcher_new(self->project, error);
    gboolean sound = hand.fetcher != NULL;
    for (guint i = 0; i < batch->count && sound; i++) {
        g_autofree char *reference = ds_bytes_text(batch->tasks[i]->job->payload);
        sound = make_for_reference(&hand, reference, error);
    }
    if (hand.fetcher)
        g_async_queue_push(self->idle_fetchers, hand.fetcher);
    return sound;
}

/* INDEX may have written the document again since it was read, and what the entry would replace may be the newer. */
static gboolean is_outdated(const char *id, const char *root_id, const char *type, json_object *entry,
                            gboolean *outdated, gpointer data, GError **error)
{
    DsIndex *index = data;
    g_autoptr(DsDocument) document = NULL;
    if (!index->get(index, id, root_id, &document, error))
        return FALSE;
    *outdated = !document || !ds_artifact_entry_fits(type, entry, document);
    return TRUE;
}

static gboolean flush(DsStage *stage, GError **error)
{
    Artifact *self = (Artifact *)stage;
    return ds_artifacts_flush(self->artifacts, is_outdated, self->project->index, error);
}

static gboolean end(DsStage *stage, GError **error)
{
    Artifact *self = (Artifact *)stage;
    g_message("ARTIFACT: %" G_GUINT64_FORMAT " written, %" G_GUINT64_FORMAT " skipped, %" G_GUINT64_FORMAT " failed",
              (guint64)self->written, (guint64)self->skipped, (guint64)self->failed);
    return TRUE;
}

static void free_stage(DsStage *stage)
{
    Artifact *self = (Artifact *)stage;
    g_async_queue_unref(self->idle_fetchers);
    ds_artifacts_close(self->artifacts);
    g_free(self);
}

DsStage *ds_artifact_stage_new(const DsStageContext *context, GError **error)
{
    const DsSettings *settings = context->project->settings;
    DsArtifacts *artifacts = ds_artifacts_open(settings->artifact_dir, settings->project, error);
    if (!artifacts)
        return NULL;
    Artifact *self = g_new(Artifact, 1);
    *self = (Artifact){
        {"ARTIFACT",
         {context->input},
         NULL,
         BATCH_SIZE,
         (guint)settings->parallelism,
         .prepare = prepare,
         .flush = flush,
         .end = end,
         .free = free_stage},
        context->project,
        artifacts,
        settings->artifacts ? settings->artifacts : DS_ARTIFACT_RAW | DS_ARTIFACT_STRUCTURE | DS_ARTIFACT_PAGE,
        g_async_queue_new_full((GDestroyNotify)ds_fetcher_free),
    };
    return &self->stage;
}
