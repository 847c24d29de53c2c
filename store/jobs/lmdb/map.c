#include "store/jobs/lmdb/map.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/files.h"
#include "store/jobs/lmdb/recent.h"
#include "store/jobs/lmdb/replace.h"

enum {
    FIRST_MAP_SIZE = 16 << 20,
    SMALLEST_GROWTH = 1 << 20,
    MAX_READERS = 2000,
    LOCK_FILE_SIZE = 128 << 10, /* room for that many */
    HEADER_PAGES = 2,
};

static gboolean has_address_space(gsize size)
{
    void *probe = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return probe != MAP_FAILED && munmap(probe, size) == 0;
}

/* LMDB drops the old map before it makes the new one, so the room is tried first. Under a limit on address space, half
 * of what is left stays free for the rest of the program. */
int ds_lmdb_map_grow(DsLmdbMap *map)
{
    struct stat file;
    if (fstat(map->fd, &file) != 0)
        return errno;
    gsize needed = MAX(map->size, (gsize)file.st_size);
    for (gsize spare = needed; spare >= SMALLEST_GROWTH; spare /= 2) {
        gsize size = (needed + spare) / SMALLEST_GROWTH * SMALLEST_GROWTH;
        if (!has_address_space(size - map->size + spare))
            continue;
        int status = mdb_env_set_mapsize(map->environment, size);
        map->size = status ? 0 : size;
        return status;
    }
    return ENOMEM;
}

/* LMDB maps its lock file without giving it blocks, which on a full disk ends in SIGBUS. */
static int allocate_lock_file(int folder)
{
    g_auto(DsFd) fd = openat(folder, "lock.mdb", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    return fd < 0 ? errno : posix_fallocate(fd, 0, LOCK_FILE_SIZE);
}

static int open_environment(DsLmdbMap *map, const char *folder, gboolean durable)
{
    map->folder = -1;
    int status = mdb_env_create(&map->environment);
    if (status)
        return status;
    mdb_env_set_userctx(map->environment, ds_recent_cache_new());
    mdb_env_set_maxdbs(map->environment, DS_LMDB_DATABASE_COUNT);
    mdb_env_set_maxreaders(map->environment, MAX_READERS);
    mdb_env_set_mapsize(map->environment, FIRST_MAP_SIZE);
    status = mdb_env_open(map->environment, folder, MDB_NOTLS | (durable ? 0 : MDB_NOSYNC), 0600);
    struct stat file = {0};
    if (!status && ((map->folder = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC)) < 0 ||
                    fstatat(map->folder, "data.mdb", &file, 0) != 0))
        status = errno;
    if (status) {
        ds_lmdb_map_close(map);
        return status;
    }
    map->inode = file.st_ino;
    MDB_envinfo info;
    mdb_env_info(map->environment, &info);
    map->size = info.me_mapsize;
    mdb_env_get_fd(map->environment, &map->fd);
    return fcntl(map->fd, F_SETFD, FD_CLOEXEC) == 0 ? mdb_reader_check(map->environment, NULL) : errno;
}

/* A creation that was cut short leaves a file that LMDB rejects, and that never held anything. */
static gboolean discard_unborn_file(int folder)
{
    struct stat file;
    g_auto(DsFd) fd = openat(folder, "data.mdb", O_WRONLY | O_CLOEXEC);
    return fd >= 0 && fstat(fd, &file) == 0 && file.st_size <= HEADER_PAGES * sysconf(_SC_PAGESIZE) &&
           ftruncate(fd, 0) == 0;
}

static int open_files(DsLmdbMap *map, const char *folder, gboolean durable)
{
    g_auto(DsFd) held = -1;
    int status = ds_lmdb_hold_files(folder, &held);
    if (!status)
        status = allocate_lock_file(held);
    if (!status)
        status = open_environment(map, folder, durable);
    return status == MDB_INVALID && discard_unborn_file(held) ? open_environment(map, folder, durable) : status;
}

static int try_databases(DsLmdbMap *map, gboolean create)
{
    static const char *const names[DS_LMDB_DATABASE_COUNT] = {"meta", "names", "ready", "claims", "rows", "recent"};
    MDB_txn *transaction;
    int status = mdb_txn_begin(map->environment, NULL, create ? 0 : MDB_RDONLY, &transaction);
    if (status)
        return status;
    for (guint i = 0; !status && i < DS_LMDB_DATABASE_COUNT; i++)
        status = mdb_dbi_open(transaction, names[i], create ? MDB_CREATE : 0, &map->databases[i]);
    if (!status)
        return mdb_txn_commit(transaction);
    mdb_txn_abort(transaction);
    return status;
}

static int open_databases(DsLmdbMap *map, gboolean create)
{
    int status;
    while ((status = try_databases(map, create)) == MDB_MAP_RESIZED || status == MDB_MAP_FULL)
        if (ds_lmdb_map_grow(map) != MDB_SUCCESS)
            return ENOMEM;
    return status;
}

int ds_lmdb_map_open(DsLmdbMap *map, const char *folder, gboolean durable)
{
    int status = open_files(map, folder, durable);
    if (!status)
        status = open_databases(map, FALSE);
    return status == MDB_NOTFOUND ? open_databases(map, TRUE) : status;
}

void ds_lmdb_map_close(DsLmdbMap *map)
{
    if (!map->environment)
        return;
    ds_fd_close(map->folder);
    ds_recent_cache_free(mdb_env_get_userctx(map->environment));
    g_clear_pointer(&map->environment, mdb_env_close);
}

/* Not by the number of its links: a backup may hold one. */
gboolean ds_lmdb_map_is_current(const DsLmdbMap *map)
{
    struct stat file;
    return fstatat(map->folder, "data.mdb", &file, 0) == 0 && file.st_ino == map->inode;
}
