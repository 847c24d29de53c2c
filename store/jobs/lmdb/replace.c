#include "store/jobs/lmdb/replace.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "engine/fault.h"
#include "engine/files.h"

#define NEW_DATA "data.mdb.new"
#define NEW_LOCK "lock.mdb.new"

/* A new lock file without a new data file beside it means that the data file has been replaced. */
static int finish_replacing(int folder)
{
    if (faccessat(folder, NEW_LOCK, F_OK, 0) != 0)
        return 0;
    if (faccessat(folder, NEW_DATA, F_OK, 0) == 0)
        return unlinkat(folder, NEW_LOCK, 0) == 0 ? 0 : errno;
    /* Nothing may be committed to the copy before its name is durable. */
    return fsync(folder) == 0 && renameat(folder, NEW_LOCK, folder, "lock.mdb") == 0 ? 0 : errno;
}

int ds_lmdb_hold_files(const char *folder, int *fd)
{
    *fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return *fd >= 0 && TEMP_FAILURE_RETRY(flock(*fd, LOCK_EX)) == 0 ? finish_replacing(*fd) : errno;
}

static int put_in_place(const char *path)
{
    g_auto(DsFd) folder = -1;
    int status = ds_lmdb_hold_files(path, &folder);
    if (status)
        return status;
    g_auto(DsFd) lock = openat(folder, NEW_LOCK, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    ds_fault_point("before-replacing");
    if (lock < 0 || renameat(folder, NEW_DATA, folder, "data.mdb") != 0)
        return errno;
    ds_fault_point("half-replaced");
    return finish_replacing(folder);
}

int ds_lmdb_replace_files(MDB_env *environment, const char *folder)
{
    g_autofree char *path = g_build_filename(folder, NEW_DATA, NULL);
    g_auto(DsFd) copy = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    int status = copy < 0 ? errno : mdb_env_copyfd2(environment, copy, MDB_CP_COMPACT);
    if (!status && fsync(copy) != 0)
        status = errno;
    if (!status)
        return put_in_place(folder);
    /* Holding the files drops a new lock file that an earlier attempt left, which must not outlast the copy. */
    g_auto(DsFd) held = -1;
    if (ds_lmdb_hold_files(folder, &held) == 0)
        unlink(path);
    return status;
}
