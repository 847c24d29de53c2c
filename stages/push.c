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
    GHashTable *unchecked; /* documents of the source, without their text, by id */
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
    ds_fault_point("before-pushed-entities");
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

static gboolean scroll_in(DsIndex *index, Push *push, const DsScroll *what, DsDocumentFunc visit)
{
    GError *error = NULL;
    if (!index->scroll(index, what, visit, push, &error))
        g_propagate_error(&push->error, error);
    return !push->error;
}

static gboolean scroll(Push *push, const DsScroll *what, DsDocumentFunc visit)
{
    return scroll_in(push->source, push, what, visit);
}

static gboolean is_as_new(const DsDocument *copy, const DsDocument *original)
{
    if (copy->version != original->version)
        return copy->version > original->version;
    for (char **pipeline = original->ner_tags; pipeline && *pipeline; pipeline++)
        if (!copy->ner_tags || !g_strv_contains((const char *const *)copy->ner_tags, *pipeline))
            return FALSE;
    return copy->state == original->state && copy->extracted == original->extracted &&
           (original->children < 0 || copy->children == original->children) && g_str_equal(copy->path, original->path);
}

/* Its entities are read apart from its text, so it goes once more if that has been written in between. */
static gboolean send_again(Push *push, const DsDocument *listed)
{
    for (g_autoptr(DsDocument) sent = NULL;;) {
        g_autoptr(DsDocument) now = NULL;
        if (!push->source->get(push->source, listed->id, listed->root_id, &now, &push->error))
            return FALSE;
        if (!now || (sent && is_as_new(sent, now)))
            return TRUE;
        if (!send_document(now, push) || !send_entities(now, push))
            return FALSE;
        g_clear_pointer(&sent, ds_document_free);
        sent = g_steal_pointer(&now);
    }
}

static gboolean tick_off(DsDocument *copy, gpointer data)
{
    GHashTable *unchecked = ((Push *)data)->unchecked;
    const DsDocument *original = g_hash_table_lookup(unchecked, copy->id);
    if (original && is_as_new(copy, original))
        g_hash_table_remove(unchecked, copy->id);
    return TRUE;
}

static DsQuery *query_unchecked(const Push *push)
{
    DsQuery *ids = ds_query_branch(DS_QUERY_OR, NULL);
    g_autofree gpointer *keys = g_hash_table_get_keys_as_array(push->unchecked, NULL);
    for (gpointer *id = keys; *id; id++)
        ds_query_add(ids, ds_query_term(DS_FIELD_ID, *id));
    return ids;
}

/* A run may have written a document after its slice was sent, in this push or in one that was cut short. */
static gboolean check_batch(Push *push)
{
    g_autoptr(DsQuery) all = query_unchecked(push);
    if (!scroll_in(push->target, push, &(DsScroll){all}, tick_off))
        return FALSE;
    g_autoptr(DsQuery) behind = query_unchecked(push);
    g_autoptr(GList) documents = g_hash_table_get_values(push->unchecked);
    for (const GList *link = documents; link; link = link->next)
        if (!send_again(push, link->data))
            return FALSE;
    guint64 found = 0;
    if (documents && (!push->target->sync(push->target, &push->error) ||
                      !push->target->count(push->target, behind, &found, &push->error)))
        return FALSE;
    push->missing += behind->children->len - MIN(found, behind->children->len);
    g_hash_table_remove_all(push->unchecked);
    return go_on(push);
}

static gboolean check_document(DsDocument *document, gpointer data)
{
    Push *push = data;
    DsDocument *kept = ds_document_copy(document);
    g_hash_table_replace(push->unchecked, kept->id, kept);
    return g_hash_table_size(push->unchecked) < IDS_A_CHECK || check_batch(push);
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
    return !push->error && push->target->sync(push->target, &push->error) &&
           scroll(push, &(DsScroll){0}, check_document) && check_batch(push) &&
           ds_jobs_commit_one(push->jobs, outcome, &push->error);
}

gboolean ds_push(const DsProject *source, DsIndex *target, const atomic_bool *interrupted, DsPushed *pushed,
                 GError **error)
{
    *pushed = (DsPushed){0};
    g_autoptr(GHashTable) unchecked =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)ds_document_free);
    Push push = {source->index, target, source->jobs, interrupted, pushed, unchecked};
    gboolean sound = push_all(&push);
    if (!sound)
        g_propagate_error(error, push.error);
    return sound && (!push.missing ||
                     ds_fail(error, DS_ERROR_FAILED,
                             "%" G_GUINT64_FORMAT " documents did not arrive; repeat the command", push.missing));
}
