#include "store/jobs/lmdb/environment.h"

#include <errno.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/error.h"
#include "engine/files.h"
#include "store/jobs/lmdb/map.h"
#include "store/jobs/lmdb/replace.h"

enum {
    FORMAT = 2, /* the first is the same with an empty log of recent rows */
};

typedef struct {
    DsLmdbWork work;
    gpointer data;
    int status;
    gboolean done;
} Request;

struct DsLmdb {
    char *folder, *file;
    gboolean durable;
    pid_t process;
    guint users;

    pthread_rwlock_t map_lock; /* shared by transactions, exclusive while the map moves or is replaced */
    DsLmdbMap map;

    GMutex mutex;
    GCond written;
    GPtrArray *waiting; /* Request */
    gboolean writing;
};

/* LMDB's locks belong to the process, so this list does too. */
static GSList *open_environments;
G_LOCK_DEFINE_STATIC(open_environments);

static gboolean report(const DsLmdb *lmdb, int status, GError **error)
{
    switch (status) {
    case MDB_SUCCESS:
        return TRUE;
    case ESTALE:
        return ds_fail(error, DS_ERROR_SURROUNDINGS, "the job store %s was deleted while in use", lmdb->folder);
    case EIO: /* how LMDB reports a short write */
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
        return ds_fail(error, DS_ERROR_SURROUNDINGS,
                       "cannot write the job store %s: the disk is full or failing; make room and run this again",
                       lmdb->folder);
    case ENOMEM:
        return ds_fail(error, DS_ERROR_SURROUNDINGS,
                       "the job store %s needs more address space than this process may have; raise `ulimit -v`",
                       lmdb->folder);
    case MDB_BAD_VALSIZE:
        return ds_fail(error, DS_ERROR_FAILED, "a queue or report name is too long for the job store %s", lmdb->folder);
    case MDB_INVALID:
    case MDB_CORRUPTED:
    case MDB_PAGE_NOTFOUND:
        return ds_fail(error, DS_ERROR_FAILED, "the job store %s is damaged (%s); remove that folder and index again",
                       lmdb->folder, mdb_strerror(status));
    default:
        return ds_fail(error, DS_ERROR_SURROUNDINGS, "job store %s: %s", lmdb->folder, mdb_strerror(status));
    }
}

static gboolean is_stale(const DsLmdb *lmdb)
{
    return lmdb->durable && !ds_lmdb_map_is_current(&lmdb->map);
}

typedef struct {
    const DsLmdb *lmdb;
    DsLmdbWork work;
    gpointer data;
} Attempt;

/* Asked inside the transaction, since the file can be replaced while a writer waits for its turn. */
static void work_if_current(DsLmdbTransaction *transaction, gpointer data)
{
    const Attempt *attempt = data;
    if (is_stale(attempt->lmdb))
        transaction->status = ESTALE;
    else
        attempt->work(transaction, attempt->data);
}

static void read_counters(DsLmdbTransaction *transaction, gpointer counters)
{
    *(DsLmdbCounters *)counters = transaction->counters;
}

static int get_counters(DsLmdbMap *map, DsLmdbCounters *counters)
{
    int status;
    while ((status = ds_lmdb_transact(map->environment, map->databases, FALSE, read_counters, counters)) ==
           MDB_MAP_RESIZED)
        if (ds_lmdb_map_grow(map) != MDB_SUCCESS)
            return ENOMEM;
    return status;
}

/* Moves on to the file that compacting has put in the place of this one. A store that was made anew is not that. */
static int follow(DsLmdb *lmdb)
{
    if (!is_stale(lmdb))
        return MDB_SUCCESS;
    DsLmdbCounters before = {0}, after = {0};
    int status = get_counters(&lmdb->map, &before);
    if (status || !before.lineage || access(lmdb->file, F_OK) != 0)
        return status ? status : ESTALE;
    g_auto(DsLmdbMap) next = {0};
    status = ds_lmdb_map_open(&next, lmdb->folder, TRUE);
    if (!status)
        status = get_counters(&next, &after);
    if (status || after.lineage != before.lineage)
        return status ? status : ESTALE;
    ds_lmdb_map_close(&lmdb->map);
    lmdb->map = next;
    next.environment = NULL;
    return MDB_SUCCESS;
}

static int transact(DsLmdb *lmdb, gboolean writes, DsLmdbWork work, gpointer data)
{
    DsLmdbMap *map = &lmdb->map;
    for (;;) {
        pthread_rwlock_rdlock(&lmdb->map_lock);
        gsize size = map->size;
        int status = size ? ds_lmdb_transact(map->environment, map->databases, writes, work_if_current,
                                             &(Attempt){lmdb, work, data})
                          : ENOMEM;
        pthread_rwlock_unlock(&lmdb->map_lock);
        if (status != MDB_MAP_FULL && status != MDB_MAP_RESIZED && status != ESTALE)
            return status;

        pthread_rwlock_wrlock(&lmdb->map_lock);
        if (status == ESTALE)
            status = follow(lmdb);
        else
            status = map->size == size ? ds_lmdb_map_grow(map) : MDB_SUCCESS;
        pthread_rwlock_unlock(&lmdb->map_lock);
        if (status)
            return status;
    }
}

gboolean ds_lmdb_read(DsLmdb *lmdb, DsLmdbWork work, gpointer data, GError **error)
{
    return report(lmdb, transact(lmdb, FALSE, work, data), error);
}

static void run_requests(DsLmdbTransaction *transaction, gpointer data)
{
    GPtrArray *requests = data;
    for (guint i = 0; i < requests->len; i++) {
        Request *request = requests->pdata[i];
        request->work(transaction, request->data);
    }
}

/* Called with the mutex held, which it gives up meanwhile. */
static void write_waiting(DsLmdb *lmdb)
{
    g_autoptr(GPtrArray) requests = lmdb->waiting;
    lmdb->waiting = g_ptr_array_new();
    lmdb->writing = TRUE;
    g_mutex_unlock(&lmdb->mutex);
    int status = transact(lmdb, TRUE, run_requests, requests);
    g_mutex_lock(&lmdb->mutex);
    for (guint i = 0; i < requests->len; i++)
        *(Request *)requests->pdata[i] = (Request){.status = status, .done = TRUE};
    lmdb->writing = FALSE;
    g_cond_broadcast(&lmdb->written);
}

gboolean ds_lmdb_write(DsLmdb *lmdb, DsLmdbWork work, gpointer data, GError **error)
{
    Request request = {.work = work, .data = data};
    g_mutex_lock(&lmdb->mutex);
    g_ptr_array_add(lmdb->waiting, &request);
    while (!request.done) {
        if (lmdb->writing)
            g_cond_wait(&lmdb->written, &lmdb->mutex);
        else
            write_waiting(lmdb);
    }
    g_mutex_unlock(&lmdb->mutex);
    return report(lmdb, request.status, error);
}

static void free_dead_readers(DsLmdbTransaction *transaction, gpointer unused)
{
    transaction->status = mdb_reader_check(mdb_txn_env(transaction->handle), NULL);
}

gboolean ds_lmdb_tend(DsLmdb *lmdb, GError **error)
{
    return ds_lmdb_read(lmdb, free_dead_readers, NULL, error);
}

static void begin_lineage(DsLmdbTransaction *transaction, gpointer unused)
{
    if (!transaction->counters.lineage)
        transaction->counters.lineage = (guint64)g_random_int() << 32 | g_random_int() | 1;
}

static void replace_files(DsLmdbTransaction *transaction, gpointer folder)
{
    transaction->status = ds_lmdb_replace_files(mdb_txn_env(transaction->handle), folder);
}

gboolean ds_lmdb_compact(DsLmdb *lmdb, GError **error)
{
    return !lmdb->durable || (ds_lmdb_write(lmdb, begin_lineage, NULL, error) &&
                              report(lmdb, transact(lmdb, TRUE, replace_files, lmdb->folder), error));
}

static void stamp_format(DsLmdbTransaction *transaction, gpointer unused)
{
    transaction->counters.format = FORMAT;
}

static gboolean check_format(DsLmdb *lmdb, GError **error)
{
    DsLmdbCounters counters = {0};
    if (!ds_lmdb_read(lmdb, read_counters, &counters, error))
        return FALSE;
    guint64 format = counters.format;
    if (format > FORMAT)
        return ds_fail(error, DS_ERROR_FAILED,
                       "the job store %s has format %" G_GUINT64_FORMAT
                       ", and this Docsieve reads format %d; upgrade it",
                       lmdb->folder, format, FORMAT);
    g_autofree char *parent = g_path_get_dirname(lmdb->folder);
    return format == FORMAT ||
           ((!lmdb->durable || (ds_sync_folder(lmdb->folder, error) && ds_sync_folder(parent, error))) &&
            ds_lmdb_write(lmdb, stamp_format, NULL, error));
}

static void free_lmdb(DsLmdb *lmdb)
{
    ds_lmdb_map_close(&lmdb->map);
    g_ptr_array_unref(lmdb->waiting);
    pthread_rwlock_destroy(&lmdb->map_lock);
    g_free(lmdb->folder);
    g_free(lmdb->file);
    g_free(lmdb);
}

static gboolean has_open(DsLmdb *lmdb, const char *file)
{
    struct stat wanted, opened;
    pthread_rwlock_wrlock(&lmdb->map_lock);
    gboolean is_current = follow(lmdb) == MDB_SUCCESS;
    gboolean same = is_current && stat(file, &wanted) == 0 && fstat(lmdb->map.fd, &opened) == 0 &&
                    opened.st_dev == wanted.st_dev && opened.st_ino == wanted.st_ino;
    pthread_rwlock_unlock(&lmdb->map_lock);
    /* The file may have been replaced once more in that moment. */
    return same || (is_current && lmdb->durable && g_str_equal(lmdb->file, file));
}

static DsLmdb *find_open(const char *file)
{
    for (GSList *link = open_environments; link; link = link->next) {
        DsLmdb *lmdb = link->data;
        if (lmdb->process == getpid() && has_open(lmdb, file))
            return lmdb;
    }
    return NULL;
}

static DsLmdb *open_new(const char *folder, const char *file, gboolean durable, GError **error)
{
    DsLmdb *lmdb = g_new(DsLmdb, 1);
    *lmdb = (DsLmdb){
        .folder = g_strdup(folder),
        .file = g_strdup(file),
        .durable = durable,
        .process = getpid(),
        .map_lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP,
        .waiting = g_ptr_array_new(),
    };
    if (!report(lmdb, ds_lmdb_map_open(&lmdb->map, folder, durable), error) || !check_format(lmdb, error)) {
        free_lmdb(lmdb);
        return NULL;
    }
    open_environments = g_slist_prepend(open_environments, lmdb);
    return lmdb;
}

DsLmdb *ds_lmdb_open(const char *folder, gboolean durable, GError **error)
{
    g_autofree char *file = g_build_filename(folder, "data.mdb", NULL);
    G_LOCK(open_environments);
    DsLmdb *lmdb = find_open(file);
    if (!lmdb)
        lmdb = open_new(folder, file, durable, error);
    if (lmdb)
        lmdb->users++;
    G_UNLOCK(open_environments);
    return lmdb;
}

void ds_lmdb_close(DsLmdb *lmdb)
{
    G_LOCK(open_environments);
    if (lmdb && --lmdb->users == 0) {
        open_environments = g_slist_remove(open_environments, lmdb);
        free_lmdb(lmdb);
    }
    G_UNLOCK(open_environments);
}
