#include "store/jobs/lmdb/queues.h"

/* Set in the place of a job that was never claimed, so that one which comes back goes before it. */
#define FRESH (G_GUINT64_CONSTANT(1) << 63)

/* A claim's value: this, the queue's name, a NUL and the payload. */
typedef struct {
    guint64 owner;
    guint64 place;
} ClaimHeader;

typedef struct {
    guint64 queue_id, place;
} ReadyKey;

static MDB_val ready_key(ReadyKey *key, const DsLmdbTotals *queue, guint64 place)
{
    *key = (ReadyKey){GUINT64_TO_BE(queue->id), GUINT64_TO_BE(place)};
    return (MDB_val){sizeof *key, key};
}

void ds_queued_job_clear(DsQueuedJob *job)
{
    g_clear_pointer(&job->payload, g_bytes_unref);
}

static void clear_element(gpointer job)
{
    ds_queued_job_clear(job);
}

GArray *ds_queued_jobs_new(void)
{
    GArray *jobs = g_array_new(FALSE, FALSE, sizeof(DsQueuedJob));
    g_array_set_clear_func(jobs, clear_element);
    return jobs;
}

typedef struct {
    const char *queue;
    guint wanted;
    GArray *jobs;
} ReadyWalk;

static gboolean collect_ready(MDB_val key, MDB_val value, gpointer data)
{
    ReadyWalk *walk = data;
    DsQueuedJob job = {
        .place = ds_lmdb_number((const char *)key.mv_data + offsetof(ReadyKey, place)),
        .queue = walk->queue,
        .payload = g_bytes_new(value.mv_data, value.mv_size),
    };
    g_array_append_val(walk->jobs, job);
    return --walk->wanted > 0;
}

void ds_queue_read_ready(DsLmdbTransaction *transaction, const char *queue, guint64 from, guint max, GArray *jobs)
{
    const DsLmdbTotals *totals = ds_lmdb_totals(transaction, DS_COLLECTION_QUEUE, queue);
    ReadyKey key;
    if (max && totals->size)
        ds_lmdb_each(transaction, DS_LMDB_READY, sizeof key.queue_id, ready_key(&key, totals, from), collect_ready,
                     &(ReadyWalk){g_intern_string(queue), max, jobs});
}

static gboolean decode_claim(guint64 token, MDB_val value, DsQueuedJob *job)
{
    ClaimHeader header;
    const char *queue = (const char *)value.mv_data + sizeof header, *end = (const char *)value.mv_data + value.mv_size;
    const char *nul = queue < end ? memchr(queue, '\0', end - queue) : NULL;
    if (!nul)
        return FALSE;
    memcpy(&header, value.mv_data, sizeof header);
    *job =
        (DsQueuedJob){token, header.owner, header.place, g_intern_string(queue), g_bytes_new(nul + 1, end - nul - 1)};
    return TRUE;
}

static gboolean collect_claim(MDB_val key, MDB_val value, gpointer jobs)
{
    DsQueuedJob job;
    if (decode_claim(ds_lmdb_number(key.mv_data), value, &job))
        g_array_append_val((GArray *)jobs, job);
    return TRUE;
}

void ds_queue_read_claims(DsLmdbTransaction *transaction, GArray *jobs)
{
    ds_lmdb_each(transaction, DS_LMDB_CLAIMS, 0, (MDB_val){0}, collect_claim, jobs);
}

gboolean ds_queue_get_claim(DsLmdbTransaction *transaction, guint64 token, DsQueuedJob *job)
{
    guint64 key;
    MDB_val value;
    return ds_lmdb_get(transaction, DS_LMDB_CLAIMS, ds_lmdb_number_key(&key, token), &value) &&
           decode_claim(token, value, job);
}

static void put_ready(DsLmdbTransaction *transaction, const char *queue, guint64 place, GBytes *payload)
{
    DsLmdbTotals *totals = ds_lmdb_totals_to_grow(transaction, DS_COLLECTION_QUEUE, queue);
    ReadyKey key;
    MDB_val value = ds_lmdb_bytes(payload);
    totals->size += ds_lmdb_put(transaction, DS_LMDB_READY, ready_key(&key, totals, place), &value, 1);
}

void ds_queue_push(DsLmdbTransaction *transaction, const char *queue, GBytes *payload)
{
    put_ready(transaction, queue, FRESH | ++transaction->counters.place, payload);
}

void ds_queue_put(DsLmdbTransaction *transaction, const DsQueuedJob *job)
{
    if (!job->token) {
        put_ready(transaction, job->queue, job->place & ~FRESH, job->payload);
        return;
    }
    guint64 key;
    ClaimHeader header = {job->owner, job->place};
    MDB_val pieces[] = {
        {sizeof header, &header}, {strlen(job->queue) + 1, (void *)job->queue}, ds_lmdb_bytes(job->payload)};
    ds_lmdb_totals_to_grow(transaction, DS_COLLECTION_QUEUE, job->queue)->claimed +=
        ds_lmdb_put(transaction, DS_LMDB_CLAIMS, ds_lmdb_number_key(&key, job->token), pieces, G_N_ELEMENTS(pieces));
}

void ds_queue_delete(DsLmdbTransaction *transaction, const DsQueuedJob *job)
{
    DsLmdbTotals *totals = ds_lmdb_totals(transaction, DS_COLLECTION_QUEUE, job->queue);
    guint64 token;
    ReadyKey place;
    if (job->token)
        totals->claimed -= ds_lmdb_delete(transaction, DS_LMDB_CLAIMS, ds_lmdb_number_key(&token, job->token));
    else
        totals->size -= ds_lmdb_delete(transaction, DS_LMDB_READY, ready_key(&place, totals, job->place));
}
