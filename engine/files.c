#include "engine/files.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/error.h"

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

static int lock_folder(const char *folder, int manner)
{
    g_auto(DsFd) fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return fd >= 0 && flock(fd, LOCK_EX | manner) == 0 ? g_steal_fd(&fd) : -1;
}

/* A folder that nobody holds a lock on was left by a run that died. */
static void remove_abandoned(const char *outer)
{
    g_autoptr(GDir) folder = g_dir_open(outer, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(outer, name, NULL);
        g_auto(DsFd) lock = lock_folder(path, LOCK_NB);
        if (lock >= 0)
            ds_remove_tree(path, NULL);
    }
}

DsOwnFolder *ds_own_folder_new(const char *outer, GError **error)
{
    /* Where folders cannot be locked, as on NFS, none is taken for abandoned. */
    g_auto(DsFd) turn = g_mkdir_with_parents(outer, 0700) == 0 ? lock_folder(outer, 0) : -1;
    if (turn >= 0)
        remove_abandoned(outer);
    g_autofree char *path = g_build_filename(outer, "XXXXXX", NULL);
    if (!g_mkdtemp(path)) {
        ds_fail_errno(error, "cannot write in %s", outer);
        return NULL;
    }
    int lock = lock_folder(path, 0);
    return g_memdup2(&(DsOwnFolder){g_steal_pointer(&path), lock}, sizeof(DsOwnFolder));
}

void ds_own_folder_free(DsOwnFolder *folder)
{
    ds_remove_tree(folder->path, NULL);
    ds_fd_close(folder->lock);
    g_free(folder->path);
    g_free(folder);
}
