#include "store/index/embedded/shards.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/error.h"
#include "engine/fault.h"
#include "engine/files.h"
#include "engine/lock.h"
#include "engine/parallel.h"
#include "store/index/embedded/schema.h"

enum {
    BATCH_SIZE = 6 << 20,
    MOST_HELD_BATCHES = 2, /* a shard, on average */
};

typedef struct {
    char *path;
    GAsyncQueue *readers; /* idle DsConnection */

    GMutex writing; /* held from taking the waiting changes until they are durable */
    DsConnection *writer;
    atomic_bool is_committing;

    GMutex queueing;
    GPtrArray *waiting; /* DsChange */
    gsize waiting_size;
} Shard;

struct DsShards {
    char *folder;
    DsFd lock;          /* byte N is locked by the process that writes shard N */
    atomic_size_t held; /* the size of the changes that are not yet durable */
    GError *failure;
    guint count;
    Shard all[];
};

static char *shard_path(const char *folder, guint number)
{
    return g_strdup_printf("%s/%u.db", folder, number);
}

/* A shard has its header from the start, so that one cut to nothing is not taken for one that was never written. */
static gboolean write_header(const char *path, GError **error)
{
    DsConnection *connection = ds_connection_open(path);
    ds_sql_script(connection, "PRAGMA page_size = 8192; PRAGMA journal_mode = OFF; BEGIN; PRAGMA user_version = 0");
    gboolean written = ds_connection_end(connection, error);
    ds_connection_close(connection);
    return written;
}

gboolean ds_shards_create(const char *folder, guint count, GError **error)
{
    if (g_mkdir_with_parents(folder, 0700) != 0)
        return ds_fail_errno(error, "cannot create %s", folder);
    for (guint i = 0; i <= count; i++) {
        g_autofree char *path = i < count ? shard_path(folder, i) : g_build_filename(folder, "lock", NULL);
        g_auto(DsFd) file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
        if (file < 0)
            return ds_fail_errno(error, "cannot create %s", path);
        if (i < count && !write_header(path, error))
            return FALSE;
    }
    return ds_sync_folder(folder, error);
}

static GPtrArray *new_changes(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)ds_change_free);
}

DsShards *ds_shards_open(const char *folder, guint count, GError **error)
{
    g_autofree char *lock_path = g_build_filename(folder, "lock", NULL);
    DsFd lock = open(lock_path, O_RDWR | O_CLOEXEC);
    if (lock < 0) {
        ds_fail_errno(error, "cannot open %s", lock_path);
        return NULL;
    }
    DsShards *shards = g_malloc0(sizeof *shards + count * sizeof(Shard));
    shards->folder = g_strdup(folder);
    shards->lock = lock;
    shards->count = count;
    for (guint i = 0; i < count; i++) {
        Shard *shard = &shards->all[i];
        shard->path = shard_path(folder, i);
        shard->readers = g_async_queue_new_full((GDestroyNotify)ds_connection_close);
        shard->waiting = new_changes();
        g_mutex_init(&shard->writing);
        g_mutex_init(&shard->queueing);
    }
    return shards;
}

static void close_shard(guint number, gpointer shards)
{
    Shard *shard = &((DsShards *)shards)->all[number];
    g_async_queue_unref(shard->readers);
    g_clear_pointer(&shard->writer, ds_connection_close);
    g_ptr_array_unref(shard->waiting);
    g_mutex_clear(&shard->writing);
    g_mutex_clear(&shard->queueing);
    g_free(shard->path);
}

void ds_shards_close(DsShards *shards)
{
    /* Closing a shard copies its log into it. */
    ds_in_parallel(shards->count, close_shard, shards);
    ds_fd_close(shards->lock);
    g_clear_error(&shards->failure);
    g_free(shards->folder);
    g_free(shards);
}

guint ds_shards_count(const DsShards *shards)
{
    return shards->count;
}

/* Shards hold ranges of the hash, so the order of documents by hash does not depend on their number. */
guint ds_shard_of(const DsShards *shards, const char *document_id)
{
    return (guint)((guint64)(ds_id_hash(document_id) >> 31) * shards->count >> 32);
}

/* SQLite would go on using a file that is open but deleted. */
static gboolean still_exists(const char *path, GError **error)
{
    struct stat status;
    return (stat(path, &status) == 0 && (S_ISDIR(status.st_mode) || status.st_size > 0)) ||
           ds_fail(error, DS_ERROR_SURROUNDINGS,
                   "%s is gone or empty: the index was deleted, emptied, unplugged or copied in part", path);
}

/* Unlike SQLite's own lock, this one is waited for without polling, so a busy process cannot starve another. */
static gboolean lock_shard(DsShards *shards, guint number, short type, GError **error)
{
    struct flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = number, .l_len = 1};
    return TEMP_FAILURE_RETRY(fcntl(shards->lock, F_OFD_SETLKW, &range)) == 0 ||
           ds_fail_errno(error, "cannot lock %s", shards->all[number].path);
}

static gboolean commit(DsShards *shards, guint number, GPtrArray *changes, GError **error)
{
    Shard *shard = &shards->all[number];
    if (!still_exists(shard->path, error) || !lock_shard(shards, number, F_WRLCK, error))
        return FALSE;
    if (!shard->writer) {
        shard->writer = ds_connection_open(shard->path);
        ds_schema_teach(shard->writer);
        ds_schema_prepare_writer(shard->writer);
    }
    ds_sql_script(shard->writer, "BEGIN IMMEDIATE");
    ds_changes_apply(shard->writer, changes);
    gboolean committed = ds_connection_end(shard->writer, error);
    lock_shard(shards, number, F_UNLCK, NULL);
    return committed && still_exists(shard->path, error);
}

gboolean ds_shards_upgrade(DsShards *shards, GError **error)
{
    g_autoptr(GPtrArray) nothing = new_changes();
    for (guint i = 0; i < shards->count; i++) {
        if (!commit(shards, i, nothing, error))
            return FALSE;
        ds_fault_point("shard-upgraded");
    }
    return TRUE;
}

/* NULL if they are smaller than `least_size`. */
static GPtrArray *take_waiting(Shard *shard, gsize least_size, gsize *size)
{
    DS_HOLD(&shard->queueing);
    if (shard->waiting_size < least_size)
        return NULL;
    GPtrArray *changes = shard->waiting;
    *size = shard->waiting_size;
    shard->waiting = new_changes();
    shard->waiting_size = 0;
    return changes;
}

static void commit_waiting(DsShards *shards, guint number, gsize least_size)
{
    Shard *shard = &shards->all[number];
    g_autoptr(GPtrArray) changes = NULL;
    DS_HOLD(&shard->writing);
    gsize size = 0;
    changes = take_waiting(shard, least_size, &size);
    if (!changes || g_atomic_pointer_get(&shards->failure))
        return;
    GError *error = NULL;
    shard->is_committing = TRUE;
    if (commit(shards, number, changes, &error))
        shards->held -= size;
    else if (!g_atomic_pointer_compare_and_exchange(&shards->failure, NULL, error))
        g_error_free(error);
    shard->is_committing = FALSE;
}

static gboolean never_failed(DsShards *shards, GError **error)
{
    const GError *failure = g_atomic_pointer_get(&shards->failure);
    if (failure)
        g_propagate_error(error, g_error_copy(failure));
    return !failure;
}

gboolean ds_shards_change(DsShards *shards, const char *document_id, DsChange *change, GError **error)
{
    guint number = ds_shard_of(shards, document_id);
    Shard *shard = &shards->all[number];
    gsize size = ds_change_size(change);
    gsize held = atomic_fetch_add(&shards->held, size) + size;
    g_mutex_lock(&shard->queueing);
    g_ptr_array_add(shard->waiting, change);
    size = shard->waiting_size += size;
    g_mutex_unlock(&shard->queueing);
    /* Every writer soon has a change for every shard, so one long commit would otherwise stop them all. */
    gboolean has_room = held < (gsize)MOST_HELD_BATCHES * BATCH_SIZE * shards->count;
    if (size >= BATCH_SIZE && !(shard->is_committing && has_room))
        commit_waiting(shards, number, BATCH_SIZE);
    return never_failed(shards, error);
}

static void sync_shard(guint number, gpointer shards)
{
    commit_waiting(shards, number, 1);
}

gboolean ds_shards_sync(DsShards *shards, GError **error)
{
    if (shards->held)
        ds_in_parallel(shards->count, sync_shard, shards);
    return never_failed(shards, error) && still_exists(shards->folder, error);
}

DsConnection *ds_shard_read(DsShards *shards, guint shard)
{
    DsConnection *connection = g_async_queue_try_pop(shards->all[shard].readers);
    if (!connection) {
        connection = ds_connection_open(shards->all[shard].path);
        connection->shard = shard;
        ds_schema_teach(connection);
    }
    if (!connection->error)
        still_exists(connection->path, &connection->error);
    ds_sql_run(connection, ds_sql(connection, "BEGIN", ""));
    connection->is_empty = !ds_sql_run(connection, ds_sql(connection, "PRAGMA user_version", ""));
    /* Until it has tables a shard has no log, and a reader would keep its first writer out. */
    if (connection->is_empty)
        ds_sql_script(connection, "COMMIT; BEGIN");
    return connection;
}

gboolean ds_shard_done(DsShards *shards, DsConnection *connection, GError **error)
{
    if (!ds_connection_end(connection, error)) {
        ds_connection_close(connection);
        return FALSE;
    }
    g_async_queue_push(shards->all[connection->shard].readers, connection);
    return TRUE;
}

void ds_in_parallel(guint count, void (*work)(guint number, gpointer data), gpointer data)
{
    ds_in_threads("shard", g_get_num_processors(), count, work, data);
}
