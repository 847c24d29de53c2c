#include "stages/push.h"

#include "engine/error.h"
#include "engine/fault.h"
#include "engine/pack.h"
#include "store/index/query.h"

#define PUSHED_TABLE "pushed"

enum {
    DOCUMENTS_A_SLICE = 5000,
    MOST_SLICES = 256,
    IDS_A_CHECK = 500,
};

typedef struct {
    DsIndex *source, *target;
    DsJobs *jobs;
    const atomic_bool *interrupted;
    DsPushed *pushed;
    DsQuery *unchecked; /* ids */
    guint64 missing;
    GError *error;
} Push;

typedef struct {
    const char *pipeline;
    GPtrArray *entities;
} Harvest;

static gboolean go_on(Push *push)
{
    return !*push->interrupted || ds_fail_interrupted(&push->error);
}

static gboolean keep_entity(const char *document_id, const DsEntity *entity, gpointer data)
{
    const Harvest *harvest = data;
    DsEntity copy = *entity;
    if (!g_str_equal(entity->extractor, harvest->pipeline))
        return TRUE;
    char **strings[] = {&copy.id, &copy.mention, &copy.category, &copy.extractor, &copy.header};
    for (gsize i = 0; i < G_N_ELEMENTS(strings); i++)
        *strings[i] = g_strdup(*strings[i]);
    copy.offsets = g_array_copy(entity->offsets);
    g_ptr_array_add(harvest->entities, g_memdup2(&copy, sizeof copy));
    return TRUE;
}

static gboolean send_document(DsDocument *document, gpointer data)
{
    Push *push = data;
    push->pushed->sent++;
    return push->target->write(push->target, document, &push->error) && go_on(push);
}

static gboolean send_entities(DsDocument *document, gpointer data)
{
    Push *push = data;
    g_autoptr(DsQuery) own = ds_query_term(DS_FIELD_ID, document->id);
    for (char **pipeline = document->ner_tags; pipeline && *pipeline; pipeline++) {
        g_autoptr(GPtrArray) entities = g_ptr_array_new_with_free_func((GDestroyNotify)ds_entity_free);
        if (!push->source->scroll_entities(push->source, own, keep_entity, &(Harvest){*pipeline, entities},
                                           &push->error) ||
            !push->target->write_entities(push->target, document, *pipeline, entities, &push->error))
            return FALSE;
    }
    return go_on(push);
}

static gboolean send_duplicate(const DsDuplicate *duplicate, gpointer data)
{
    Push *push = data;
    push->pushed->duplicates++;
    return push->target->write_duplicate(push->target, duplicate, &push->error) && go_on(push);
}

static gboolean check_ids(Push *push)
{
    g_autoptr(DsQuery) ids = g_steal_pointer(&push->unchecked);
    guint64 found = 0;
    if (ids && !push->target->count(push->target, ids, &found, &push->error))
        return FALSE;
    push->missing += ids ? ids->children->len - MIN(found, ids->children->len) : 0;
    return go_on(push);
}

static gboolean note_id(DsDocument *document, gpointer data)
{
    Push *push = data;
    if (!push->unchecked)
        push->unchecked = ds_query_branch(DS_QUERY_OR, NULL);
    ds_query_add(push->unchecked, ds_query_term(DS_FIELD_ID, document->id));
    return push->unchecked->children->len < IDS_A_CHECK || check_ids(push);
}

static gboolean scroll(Push *push, const DsScroll *what, DsDocumentFunc visit)
{
    GError *error = NULL;
    if (!push->source->scroll(push->source, what, visit, push, &error))
        g_propagate_error(&push->error, error);
    return !push->error;
}

static gboolean send_slice(Push *push, const char *prefix, guint slice, guint slices)
{
    g_autofree char *key = g_strdup_printf("%s%u of %u", prefix, slice, slices);
    g_autoptr(GBytes) done = NULL;
    if (!ds_jobs_get_one(push->jobs, PUSHED_TABLE, key, &done, &push->error) || done)
        return !push->error;
    g_autoptr(DsQuery) tagged = ds_query_exists(DS_FIELD_NER_TAGS);
    g_autoptr(DsOutcome) outcome = ds_outcome_new(0);
    ds_outcome_put(outcome, PUSHED_TABLE, key, ds_text_bytes("1"));
    /* Entities are checked against the stored text, so that must be there first. */
    gboolean sent = scroll(push, &(DsScroll){NULL, TRUE, .slice = slice, .slices = slices}, send_document) &&
                    push->target->sync(push->target, &push->error) &&
                    scroll(push, &(DsScroll){tagged, TRUE, .slice = slice, .slices = slices}, send_entities) &&
                    push->target->sync(push->target, &push->error) &&
                    ds_jobs_commit_one(push->jobs, outcome, &push->error);
    ds_fault_point("after-slice");
    return sent;
}

static gboolean push_all(Push *push)
{
    if (!push->source->count(push->source, NULL, &push->pushed->documents, &push->error))
        return FALSE;
    g_autofree char *prefix = g_strconcat(push->source->identity, " ", push->target->identity, " ", NULL);
    guint slices = (guint)MIN(push->pushed->documents / DOCUMENTS_A_SLICE + 1, MOST_SLICES);
    for (guint slice = 0; slice < slices; slice++)
        if (!send_slice(push, prefix, slice, slices))
            return FALSE;

    GError *error = NULL;
    if (!push->source->scroll_duplicates(push->source, NULL, send_duplicate, push, &error))
        g_propagate_error(&push->error, error);
    /* The next push starts afresh, and so brings what has changed or is missing. */
    g_autoptr(DsOutcome) outcome = ds_outcome_new(0);
    ds_outcome_delete_prefix(outcome, PUSHED_TABLE, prefix);
    return !push->error && push->target->sync(push->target, &push->error) && scroll(push, &(DsScroll){0}, note_id) &&
           check_ids(push) && ds_jobs_commit_one(push->jobs, outcome, &push->error);
}

gboolean ds_push(const DsProject *source, DsIndex *target, const atomic_bool *interrupted, DsPushed *pushed,
                 GError **error)
{
    *pushed = (DsPushed){0};
    Push push = {source->index, target, source->jobs, interrupted, pushed};
    gboolean sound = push_all(&push);
    g_clear_pointer(&push.unchecked, ds_query_free);
    if (!sound)
        g_propagate_error(error, push.error);
    return sound && (!push.missing ||
                     ds_fail(error, DS_ERROR_FAILED,
                             "%" G_GUINT64_FORMAT " documents did not arrive; repeat the command", push.missing));
}
