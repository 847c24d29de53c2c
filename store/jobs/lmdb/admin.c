#include "engine/files.h"
#include "store/jobs/lmdb/queues.h"
#include "store/jobs/lmdb/recent.h"
#include "store/jobs/lmdb/store.h"

enum {
    PAGE_JOBS = 4096
};

static DsLmdb *lmdb_of(DsJobs *jobs)
{
    return ((DsLmdbJobs *)jobs)->lmdb;
}

static gboolean add_collection(MDB_val key, MDB_val value, gpointer collections)
{
    const char *kind = key.mv_data;
    g_autofree char *name = g_strndup(kind + 1, key.mv_size - 1);
    DsLmdbTotals totals = {0};
    memcpy(&totals, value.mv_data, MIN(value.mv_size, sizeof totals));
    DsCollection collection = {(DsCollectionKind)*kind, g_intern_string(name), totals.size, totals.claimed};
    g_array_append_val((GArray *)collections, collection);
    return TRUE;
}

static void read_collections(DsLmdbTransaction *transaction, gpointer collections)
{
    ds_lmdb_each(transaction, DS_LMDB_NAMES, 0, (MDB_val){0}, add_collection, collections);
}

static GArray *list(DsJobs *jobs, GError **error)
{
    g_autoptr(GArray) collections = g_array_new(FALSE, FALSE, sizeof(DsCollection));
    return ds_lmdb_read(lmdb_of(jobs), read_collections, collections, error) ? g_steal_pointer(&collections) : NULL;
}

typedef struct {
    const char *queue; /* interned */
    guint64 from;
    GArray *jobs;
    GBytes *unwanted;
    guint64 removed;
} Page;

static void read_page(DsLmdbTransaction *transaction, gpointer data)
{
    Page *page = data;
    g_array_set_size(page->jobs, 0);
    if (!page->from)
        ds_queue_read_claims(transaction, page->jobs);
    ds_queue_read_ready(transaction, page->queue, page->from, PAGE_JOBS, page->jobs);
}

/* Returns FALSE after the last page. */
static gboolean turn_page(Page *page)
{
    const DsQueuedJob *last = page->jobs->len ? &g_array_index(page->jobs, DsQueuedJob, page->jobs->len - 1) : NULL;
    page->from = last && !last->token ? last->place + 1 : 0;
    return page->from != 0;
}

static gboolean scan_queue(DsJobs *jobs, const char *queue, DsJobFunc visit, gpointer data, GError **error)
{
    g_autoptr(GArray) found = ds_queued_jobs_new();
    Page page = {.queue = g_intern_string(queue), .jobs = found};
    do {
        if (!ds_lmdb_read(lmdb_of(jobs), read_page, &page, error))
            return FALSE;
        for (guint i = 0; i < found->len; i++) {
            const DsQueuedJob *job = &g_array_index(found, DsQueuedJob, i);
            if (job->queue == page.queue && !visit(job->payload, job->token, data))
                return TRUE;
        }
    } while (turn_page(&page));
    return TRUE;
}

static void remove_from_page(DsLmdbTransaction *transaction, gpointer data)
{
    Page *page = data;
    read_page(transaction, page);
    page->removed = 0;
    for (guint i = 0; i < page->jobs->len; i++) {
        const DsQueuedJob *job = &g_array_index(page->jobs, DsQueuedJob, i);
        if (job->token || (page->unwanted && !g_bytes_equal(job->payload, page->unwanted)))
            continue;
        ds_queue_delete(transaction, job);
        page->removed++;
    }
}

static gboolean remove_jobs(DsJobs *jobs, const char *queue, GBytes *payload, guint64 *removed, GError **error)
{
    g_autoptr(GArray) found = ds_queued_jobs_new();
    Page page = {.queue = g_intern_string(queue), .jobs = found, .unwanted = payload};
    *removed = 0;
    do {
        if (!ds_lmdb_write(lmdb_of(jobs), remove_from_page, &page, error))
            return FALSE;
        *removed += page.removed;
    } while (turn_page(&page));
    return TRUE;
}

static gboolean count_entry(MDB_val key, MDB_val value, gpointer count)
{
    ++*(guint64 *)count;
    return TRUE;
}

static guint64 count_entries(DsLmdbTransaction *transaction, DsLmdbDatabase database, MDB_val prefix)
{
    guint64 count = 0;
    ds_lmdb_each(transaction, database, prefix.mv_size, prefix, count_entry, &count);
    g_autoptr(GArray) recent = database == DS_LMDB_ROWS ? ds_recent_sorted(transaction, prefix) : NULL;
    MDB_val key, value;
    for (guint i = 0; recent && i < recent->len; i++)
        count += ds_recent_read(transaction, g_array_index(recent, guint64, i), &key, &value);
    return count;
}

static void expect(GPtrArray *faults, const char *name, const char *what, guint64 recorded, guint64 found)
{
    if (recorded != found)
        g_ptr_array_add(faults,
                        g_strdup_printf("%s: %" G_GUINT64_FORMAT " %s are recorded, but it has %" G_GUINT64_FORMAT,
                                        name, recorded, what, found));
}

static void check_totals(DsLmdbTransaction *transaction, gpointer faults)
{
    g_autoptr(GArray) collections = g_array_new(FALSE, FALSE, sizeof(DsCollection));
    g_autoptr(GArray) claims = ds_queued_jobs_new();
    read_collections(transaction, collections);
    ds_queue_read_claims(transaction, claims);

    guint64 recorded[DS_LMDB_DATABASE_COUNT] = {0};
    for (guint i = 0; i < collections->len; i++) {
        const DsCollection *collection = &g_array_index(collections, DsCollection, i);
        gboolean is_queue = collection->kind == DS_COLLECTION_QUEUE;
        DsLmdbDatabase database = is_queue ? DS_LMDB_READY : DS_LMDB_ROWS;
        guint64 id = GUINT64_TO_BE(ds_lmdb_totals(transaction, collection->kind, collection->name)->id), claimed = 0;
        for (guint j = 0; is_queue && j < claims->len; j++)
            claimed += g_array_index(claims, DsQueuedJob, j).queue == collection->name;
        expect(faults, collection->name, is_queue ? "ready jobs" : "rows", collection->size,
               count_entries(transaction, database, (MDB_val){sizeof id, &id}));
        expect(faults, collection->name, "claims", collection->claimed, claimed);
        recorded[database] += collection->size;
        recorded[DS_LMDB_CLAIMS] += collection->claimed;
    }
    static const char *const contents[] = {
        [DS_LMDB_READY] = "ready jobs", [DS_LMDB_CLAIMS] = "claims", [DS_LMDB_ROWS] = "rows"};
    for (DsLmdbDatabase database = DS_LMDB_READY; database <= DS_LMDB_ROWS; database++)
        expect(faults, "the store", contents[database], recorded[database],
               count_entries(transaction, database, (MDB_val){0}));
    if (claims->len && g_array_index(claims, DsQueuedJob, claims->len - 1).token > transaction->counters.token)
        g_ptr_array_add(faults, g_strdup("a claim has a token that was never given out"));
}

static gboolean check(DsJobs *jobs, GPtrArray *faults, GError **error)
{
    return ds_lmdb_read(lmdb_of(jobs), check_totals, faults, error);
}

static gboolean compact(DsJobs *jobs, GError **error)
{
    return ds_lmdb_compact(lmdb_of(jobs), error);
}

static gboolean erase(DsJobs *jobs, GError **error)
{
    return ds_remove_tree(((DsLmdbJobs *)jobs)->folder, error);
}

const DsJobsAdmin ds_lmdb_admin = {list, scan_queue, remove_jobs, check, compact, erase};
