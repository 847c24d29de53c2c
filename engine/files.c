#include "engine/files.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/error.h"

#define LOCK_SUFFIX ".lock"

void ds_fd_close(DsFd fd)
{
    if (fd >= 0)
        close(fd);
}

gboolean ds_write_all(int fd, const void *data, gsize size)
{
    for (gsize done = 0; done < size;) {
        ssize_t written = write(fd, (const char *)data + done, size - done);
        if (written < 0 && errno != EINTR)
            return FALSE;
        done += MAX(written, 0);
    }
    return TRUE;
}

gboolean ds_sync_folder(const char *folder, GError **error)
{
    g_auto(DsFd) fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    /* A folder that may be written but not listed cannot be synced, nor can any on some network file systems. */
    return (fd >= 0 && fsync(fd) == 0) || errno == EACCES || errno == EINVAL ||
           ds_fail_errno(error, "cannot sync %s", folder);
}

gboolean ds_make_folder(const char *folder, int mode, GError **error)
{
    if (g_file_test(folder, G_FILE_TEST_IS_DIR))
        return TRUE;
    g_autofree char *outer = g_path_get_dirname(folder);
    if (!g_str_equal(outer, folder) && !ds_make_folder(outer, mode, error))
        return FALSE;
    return (mkdir(folder, mode) == 0 || errno == EEXIST || ds_fail_errno(error, "cannot create %s", folder)) &&
           ds_sync_folder(outer, error);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    return remove(path) == 0 || errno == ENOENT ? 0 : -1;
}

gboolean ds_remove_tree(const char *path, GError **error)
{
    return nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS) == 0 || errno == ENOENT ||
           ds_fail_errno(error, "cannot remove %s", path);
}

char *ds_installed_path(const char *name, GError **error)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", error);
    if (!self)
        return NULL;
    g_autofree char *folder = g_path_get_dirname(self);
    g_autofree char *beside = g_build_filename(folder, name, NULL);
    return access(beside, F_OK) == 0 ? g_steal_pointer(&beside)
                                     : g_build_filename(folder, "../libexec/docsieve", name, NULL);
}

gboolean ds_copy_file(int from, int to)
{
    char piece[64 << 10];
    for (off_t offset = 0;;) {
        ssize_t got = pread(from, piece, sizeof piece, offset);
        if (got <= 0 || !ds_write_all(to, piece, got))
            return got == 0;
        offset += got;
    }
}

/* The lock is on a file beside the folder, since NFS shows the lock of a folder to no other machine. */
static char *lock_path_of(const char *folder)
{
    return g_strconcat(folder, LOCK_SUFFIX, NULL);
}

static void remove_with_lock(const char *folder)
{
    g_autofree char *lock_path = lock_path_of(folder);
    if (ds_remove_tree(folder, NULL))
        unlink(lock_path);
}

/* A folder whose lock nobody holds was left by a run that died. Where there are no locks, none is taken for that. */
static gboolean remove_abandoned(const char *outer)
{
    gboolean found = FALSE;
    g_autoptr(GDir) listing = g_dir_open(outer, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *folder = g_build_filename(outer, name, NULL);
        if (!g_file_test(folder, G_FILE_TEST_IS_DIR))
            continue;
        g_autofree char *lock_path = lock_path_of(folder);
        g_auto(DsFd) lock = open(lock_path, O_RDWR | O_CLOEXEC);
        if (lock < 0 ? errno == ENOENT : flock(lock, LOCK_EX | LOCK_NB) == 0) {
            remove_with_lock(folder);
            found = TRUE;
        }
    }
    return found;
}

DsOwnFolder *ds_own_folder_new(const char *outer, GError **error)
{
    gboolean follows_death = remove_abandoned(outer);
    g_autofree char *lock_path = g_build_filename(outer, "XXXXXX" LOCK_SUFFIX, NULL);
    g_auto(DsFd) lock =
        g_mkdir_with_parents(outer, 0700) == 0 ? g_mkstemp_full(lock_path, O_RDWR | O_CLOEXEC, 0600) : -1;
    g_autofree char *path = g_strndup(lock_path, strlen(lock_path) - strlen(LOCK_SUFFIX));
    if (lock >= 0) {
        flock(lock, LOCK_EX);
        if (mkdir(path, 0700) == 0)
            return g_memdup2(&(DsOwnFolder){g_steal_pointer(&path), g_steal_fd(&lock), follows_death},
                             sizeof(DsOwnFolder));
    }
    ds_fail_errno(error, "cannot write in %s", outer);
    if (lock >= 0)
        unlink(lock_path);
    return NULL;
}

void ds_own_folder_free(DsOwnFolder *folder)
{
    remove_with_lock(folder->path);
    ds_fd_close(folder->lock);
    g_free(folder->path);
    g_free(folder);
}
