#include "store/index/elasticsearch/bulk.h"

#include "engine/error.h"
#include "engine/lock.h"
#include "store/index/elasticsearch/upkeep.h"

enum {
    SENDERS = 4,
    REQUEST_SIZE = 2 << 20,
    REQUEST_CHANGES = 1000,
    MOST_UNFINISHED_SIZE = 4 * SENDERS * REQUEST_SIZE,
};

typedef struct {
    DsIndexChange *change;
    guint64 number;
    gsize size;
    gboolean taken;
    GList link;
} Entry;

struct DsBulk {
    DsElastic *elastic;
    char *target, *path;
    GThread *senders[SENDERS];

    GMutex mutex;
    GCond work, progress;
    GQueue unfinished;    /* Entry, in order */
    GHashTable *busy_ids; /* of the taken ones */
    gsize unfinished_size, waiting_size;
    guint64 last_added, last_awaited;
    gboolean closing;
    GError *failure;
};

/* A batch on its way. */
typedef struct {
    DsBulk *bulk;
    GError *setback; /* why some change has to be sent again */
} Delivery;

static gboolean take_answer(Delivery *delivery, DsIndexChange *change, json_object *answers, gsize first,
                            GError **error)
{
    DsElasticReply failure;
    if (ds_index_change_advance(change, answers, first, &failure))
        return TRUE;
    ds_elastic_notice_too_large(&failure);
    if ((failure.status == 400 || failure.status == 413) && ds_index_change_reduce(change, &failure))
        return TRUE;
    if (!ds_elastic_is_temporary(failure.status) && failure.status != 409 && failure.status != 500)
        return ds_elastic_fail(delivery->bulk->elastic, &failure, error);
    if (!delivery->setback)
        ds_elastic_fail(delivery->bulk->elastic, &failure, &delivery->setback);
    return TRUE;
}

static gboolean send_changes(Delivery *delivery, DsIndexChange **changes, guint count, GError **error)
{
    DsBulk *bulk = delivery->bulk;
    g_autoptr(GString) body = g_string_new(NULL);
    gsize items = 0;
    for (guint i = 0; i < count; i++) {
        g_string_append_len(body, changes[i]->lines->str, (gssize)changes[i]->lines->len);
        items += changes[i]->items;
    }
    g_auto(DsElasticReply) reply = {0};
    if (!ds_elastic_send(bulk->elastic, "POST", bulk->path, body->str, &reply, error))
        return FALSE;
    if (reply.status == 413 && count > 1)
        return send_changes(delivery, changes, count / 2, error) &&
               send_changes(delivery, changes + count / 2, count - count / 2, error);
    if (reply.status == 413 && ds_index_change_reduce(changes[0], &reply))
        return TRUE;
    json_object *answers = ds_json_get(reply.body, "items");
    if (reply.status != 200 || ds_json_length(answers) != items)
        return ds_elastic_fail(bulk->elastic, &reply, error);
    for (gsize i = 0, first = 0; i < count; i++) {
        gsize answered = changes[i]->items;
        if (!take_answer(delivery, changes[i], answers, first, error))
            return FALSE;
        first += answered;
    }
    return TRUE;
}

/* A mention that a user has hidden stays while its document does, so that it is still hidden when found again. */
static gboolean drop_old_entities(DsBulk *bulk, GPtrArray *changes, gboolean of_removed, GError **error)
{
    g_autoptr(GString) ids = g_string_new(NULL);
    for (guint i = 0; i < changes->len; i++) {
        DsIndexChange *change = changes->pdata[i];
        if (change->step != DS_STEP_DROP_OLD_ENTITIES || change->removes != of_removed)
            continue;
        ds_json_comma(ids);
        ds_json_string(ids, change->id);
        ds_index_change_resume(change);
    }
    g_autofree char *clause = g_strdup_printf(
        "{\"bool\":{\"filter\":[{\"term\":{\"type\":\"NamedEntity\"}},"
        "{\"has_parent\":{\"parent_type\":\"Document\",\"query\":{\"ids\":{\"values\":[%s]}}}}],\"must_not\":[%s]}}",
        ids->str, of_removed ? "" : "{\"term\":{\"isHidden\":true}}");
    return !ids->len || ds_elastic_delete_matching(bulk->elastic, bulk->target, clause, error);
}

static gboolean deliver(DsBulk *bulk, const GPtrArray *entries, GError **error)
{
    for (DsBackOff back_off = {0};;) {
        g_autoptr(GPtrArray) changes = g_ptr_array_new();
        for (guint i = 0; i < entries->len; i++)
            if (((Entry *)entries->pdata[i])->change->step != DS_STEP_DONE)
                g_ptr_array_add(changes, ((Entry *)entries->pdata[i])->change);
        if (!changes->len)
            return TRUE;
        Delivery delivery = {bulk};
        gboolean sent = drop_old_entities(bulk, changes, FALSE, error) &&
                        drop_old_entities(bulk, changes, TRUE, error) &&
                        send_changes(&delivery, (DsIndexChange **)changes->pdata, changes->len, error);
        g_autoptr(GError) setback = delivery.setback;
        if (!sent || (setback && !ds_elastic_back_off(bulk->elastic, &back_off, setback, error)))
            return FALSE;
    }
}

/* Takes nothing until a request would be full, or someone waits for what is there. */
static GPtrArray *take_batch(DsBulk *bulk)
{
    GPtrArray *batch = g_ptr_array_new();
    gsize size = 0;
    gboolean is_full = bulk->waiting_size >= REQUEST_SIZE;
    for (GList *link = bulk->unfinished.head; link && batch->len < REQUEST_CHANGES; link = link->next) {
        Entry *entry = link->data;
        if (entry->taken || g_hash_table_contains(bulk->busy_ids, entry->change->id))
            continue;
        if (size ? size + entry->size > REQUEST_SIZE : !is_full && entry->number > bulk->last_awaited)
            break;
        entry->taken = TRUE;
        g_hash_table_add(bulk->busy_ids, entry->change->id);
        g_ptr_array_add(batch, entry);
        size += entry->size;
    }
    bulk->waiting_size -= size;
    return batch;
}

static void forget(DsBulk *bulk, Entry *entry)
{
    g_queue_unlink(&bulk->unfinished, &entry->link);
    g_hash_table_remove(bulk->busy_ids, entry->change->id);
    bulk->unfinished_size -= entry->size;
    ds_index_change_free(entry->change);
    g_free(entry);
}

static gpointer run_sender(gpointer data)
{
    DsBulk *bulk = data;
    DS_HOLD(&bulk->mutex);
    while (!bulk->closing && !bulk->failure) {
        g_autoptr(GPtrArray) batch = take_batch(bulk);
        if (!batch->len) {
            g_cond_wait(&bulk->work, &bulk->mutex);
            continue;
        }
        g_autoptr(GError) error = NULL;
        g_mutex_unlock(&bulk->mutex);
        deliver(bulk, batch, &error);
        g_mutex_lock(&bulk->mutex);
        if (!bulk->failure)
            bulk->failure = g_steal_pointer(&error);
        for (guint i = 0; i < batch->len; i++)
            forget(bulk, batch->pdata[i]);
        g_cond_broadcast(&bulk->progress);
        g_cond_broadcast(&bulk->work);
    }
    return NULL;
}

static gboolean is_sound(const DsBulk *bulk, GError **error)
{
    if (bulk->failure)
        g_propagate_error(error, g_error_copy(bulk->failure));
    return !bulk->failure;
}

gboolean ds_bulk_add(DsBulk *bulk, DsIndexChange *change, GError **error)
{
    DS_HOLD(&bulk->mutex);
    while (bulk->unfinished_size > MOST_UNFINISHED_SIZE && !bulk->failure)
        g_cond_wait(&bulk->progress, &bulk->mutex);
    Entry *entry = g_new(Entry, 1);
    *entry = (Entry){change, ++bulk->last_added, change->lines->len, .link.data = entry};
    g_queue_push_tail_link(&bulk->unfinished, &entry->link);
    bulk->unfinished_size += entry->size;
    bulk->waiting_size += entry->size;
    if (bulk->waiting_size >= REQUEST_SIZE)
        g_cond_signal(&bulk->work);
    return is_sound(bulk, error);
}

gboolean ds_bulk_wait(DsBulk *bulk, GError **error)
{
    DS_HOLD(&bulk->mutex);
    guint64 awaited = bulk->last_awaited = bulk->last_added;
    g_cond_broadcast(&bulk->work);
    while (!bulk->failure && bulk->unfinished.head && ((Entry *)bulk->unfinished.head->data)->number <= awaited)
        g_cond_wait(&bulk->progress, &bulk->mutex);
    return is_sound(bulk, error);
}

DsBulk *ds_bulk_new(DsElastic *elastic, const char *target, gboolean is_alias)
{
    DsBulk *bulk = g_new0(DsBulk, 1);
    bulk->elastic = elastic;
    bulk->target = g_strdup(target);
    bulk->path = g_strdup_printf("/%s/_bulk?%sfilter_path=error,items.*.status,items.*.result,items.*.error,"
                                 "items.*._seq_no,items.*._primary_term,items.*.get._source",
                                 target, is_alias ? "require_alias=true&" : "");
    bulk->busy_ids = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < SENDERS; i++)
        bulk->senders[i] = g_thread_new("bulk", run_sender, bulk);
    return bulk;
}

void ds_bulk_free(DsBulk *bulk)
{
    if (!bulk)
        return;
    g_mutex_lock(&bulk->mutex);
    bulk->closing = TRUE;
    g_cond_broadcast(&bulk->work);
    g_mutex_unlock(&bulk->mutex);
    for (guint i = 0; i < SENDERS; i++)
        g_thread_join(bulk->senders[i]);
    while (bulk->unfinished.head)
        forget(bulk, bulk->unfinished.head->data);
    g_hash_table_unref(bulk->busy_ids);
    g_clear_error(&bulk->failure);
    g_free(bulk->target);
    g_free(bulk->path);
    g_free(bulk);
}
