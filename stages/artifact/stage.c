#include "stages/artifact/stage.h"

#include <string.h>

#include "engine/error.h"
#include "engine/files.h"
#include "engine/pack.h"
#include "stages/artifact/kinds.h"
#include "stages/extract/filter.h"
#include "stages/fetch.h"
#include "stages/reference.h"
#include "store/index/query.h"

enum {
    BATCH_SIZE = 64,
    MOST_SORTED = 100 * 1000,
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
    g_autoptr(GError) problem = NULL;
    g_auto(DsFd) original = ds_fetch_original(hand->fetcher, document, &problem);
    *had = original >= 0;
    if (g_error_matches(problem, DS_ERROR, DS_ERROR_SURROUNDINGS)) {
        g_propagate_error(error, g_steal_pointer(&problem));
        return FALSE;
    }
    if (problem) {
        g_autofree char *place = ds_place_text(document->path, document->location);
        g_warning("%s: no raw artifact: %s", place, problem->message);
        return TRUE;
    }
    g_autoptr(GMappedFile) bytes = g_mapped_file_new_from_fd(original, FALSE, error);
    return bytes && ds_draft_write(draft, DS_RAW_FILE, g_mapped_file_get_contents(bytes),
                                   g_mapped_file_get_length(bytes), error);
}

static DsArtifactTypes kinds_due(Artifact *self, const DsDocument *document)
{
    DsArtifactTypes due = self->kinds;
    for (DsArtifactTypes kind = DS_ARTIFACT_RAW; kind <= DS_ARTIFACT_PAGE; kind <<= 1) {
        if (due & kind && !self->project->settings->artifacts_force &&
            ds_artifact_is_current(self->artifacts, kind, document)) {
            due &= ~kind;
            self->skipped++;
        }
    }
    return due;
}

static gboolean make_again_if_changed(Hand *hand, const DsDocument *document, DsArtifactTypes made, GError **error);

static gboolean make(Hand *hand, const DsDocument *document, DsArtifactTypes due, GError **error)
{
    Artifact *self = hand->self;
    if (ds_run_stopping(hand->run))
        return ds_fail_interrupted(error);
    if (!due)
        return TRUE;
    g_autoptr(DsDraft) draft = ds_draft_new(self->artifacts, error);
    gboolean had = TRUE;
    if (!draft || (due & DS_ARTIFACT_RAW && document->level && !draft_original(hand, document, draft, &had, error)))
        return FALSE;
    if (!had) {
        due &= ~DS_ARTIFACT_RAW;
        self->failed++;
    }
    if (!due)
        return TRUE;
    /* Each document has an outcome of its own, since a root can have millions. */
    g_autoptr(DsOutcome) outcome = ds_outcome_new(0);
    if (!ds_artifact_publish(draft, due, document, outcome, error))
        return FALSE;
    self->written += __builtin_popcount(due);
    ds_run_submit(hand->run, &self->stage, g_steal_pointer(&outcome));
    return make_again_if_changed(hand, document, due, error);
}

/* INDEX may have written the document again meanwhile, and its newer pages may be what was just replaced. */
static gboolean make_again_if_changed(Hand *hand, const DsDocument *document, DsArtifactTypes made, GError **error)
{
    DsIndex *index = hand->self->project->index;
    g_autoptr(DsDocument) now = NULL;
    if (!index->get(index, document->id, document->root_id, &now, error))
        return FALSE;
    DsArtifactTypes due = 0;
    for (DsArtifactTypes kind = DS_ARTIFACT_STRUCTURE; now && kind <= DS_ARTIFACT_PAGE; kind <<= 1)
        if (made & kind && !ds_artifact_is_current(hand->self->artifacts, kind, now))
            due |= kind;
    return make(hand, now, due, error);
}

typedef struct {
    Hand *hand;
    const char *root_id;
    GPtrArray *places; /* a locator, a space and an id */
} Tree;

static int in_walking_order(gconstpointer a, gconstpointer b)
{
    return g_strcmp0(*(const char *const *)a, *(const char *const *)b);
}

/* Takes them out of the tree, in the order in which a worker meets them. */
static GPtrArray *take_references(Tree *tree)
{
    GPtrArray *references = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_sort(tree->places, in_walking_order);
    for (guint i = 0; i < tree->places->len; i++)
        g_ptr_array_add(references, ds_reference_new(strrchr(tree->places->pdata[i], ' ') + 1, tree->root_id));
    g_ptr_array_set_size(tree->places, 0);
    return references;
}

static void queue_descendants(Tree *tree)
{
    DsStage *stage = &tree->hand->self->stage;
    g_autoptr(GPtrArray) references = take_references(tree);
    DsOutcome *outcome = ds_outcome_new(0);
    for (guint i = 0; i < references->len; i++)
        ds_outcome_push_text(outcome, stage->queues[0], references->pdata[i]);
    ds_run_submit(tree->hand->run, stage, outcome);
}

static gboolean note_descendant(DsDocument *document, gpointer data)
{
    Tree *tree = data;
    g_ptr_array_add(tree->places, g_strconcat(document->locator ? document->locator : "", " ", document->id, NULL));
    if (tree->places->len == MOST_SORTED)
        queue_descendants(tree);
    return TRUE;
}

static gboolean make_for_reference(Hand *hand, const char *reference, GError **error);

/* Those of a large tree become jobs, so that all threads and machines share them and an interruption repeats few. */
static gboolean make_for_descendants(Hand *hand, const DsDocument *root, GError **error)
{
    DsIndex *index = hand->self->project->index;
    g_autoptr(DsQuery) query =
        ds_query_and(ds_query_term(DS_FIELD_ROOT, root->id), ds_query_range(DS_FIELD_LEVEL, 1, G_MAXINT64));
    g_autoptr(GPtrArray) places = g_ptr_array_new_with_free_func(g_free);
    Tree tree = {hand, root->id, places};
    if (!index->scroll(index, &(DsScroll){query}, note_descendant, &tree, error))
        return FALSE;
    if (places->len > BATCH_SIZE)
        queue_descendants(&tree);
    g_autoptr(GPtrArray) references = take_references(&tree);
    for (guint i = 0; i < references->len; i++)
        if (!make_for_reference(hand, references->pdata[i], error))
            return FALSE;
    return TRUE;
}

static gboolean make_for_reference(Hand *hand, const char *reference, GError **error)
{
    g_autoptr(DsDocument) document = NULL;
    if (!ds_reference_get(hand->self->project->index, reference, &document, error))
        return FALSE;
    return !document || (make(hand, document, kinds_due(hand->self, document), error) &&
                         (document->level || !document->children || make_for_descendants(hand, document, error)));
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
         .end = end,
         .free = free_stage},
        context->project,
        artifacts,
        settings->artifacts ? settings->artifacts : DS_ARTIFACT_RAW | DS_ARTIFACT_STRUCTURE | DS_ARTIFACT_PAGE,
        g_async_queue_new_full((GDestroyNotify)ds_fetcher_free),
    };
    return &self->stage;
}
