#include "stages/sources.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "engine/files.h"

enum {
    PIECE_SIZE = 128 << 10
};

static gint64 nanoseconds(struct timespec time)
{
    return (gint64)((guint64)time.tv_sec * 1000000000 + time.tv_nsec);
}

DsFingerprint ds_fingerprint(const struct stat *status)
{
    return (DsFingerprint){status->st_size, nanoseconds(status->st_mtim), nanoseconds(status->st_ctim)};
}

gboolean ds_fingerprint_equal(const DsFingerprint *a, const DsFingerprint *b)
{
    return a->size == b->size && a->modified == b->modified && a->changed == b->changed;
}

gboolean ds_fingerprint_holds(const DsFingerprint *fingerprint, int fd)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return FALSE;
    DsFingerprint now = ds_fingerprint(&status);
    return ds_fingerprint_equal(&now, fingerprint);
}

/* Opens folders until what is left of `*path` is short enough. Returns where that rest starts from, or -1. */
static int approach(const char **path)
{
    int folder = AT_FDCWD;
    while (folder != -1 && strnlen(*path, PATH_MAX) == PATH_MAX) {
        const char *slash = memrchr(*path, '/', PATH_MAX - 1);
        if (!slash)
            break;
        g_autofree char *start = g_strndup(*path, slash + 1 - *path);
        g_auto(DsFd) outer = folder;
        folder = openat(outer, start, O_PATH | O_DIRECTORY | O_CLOEXEC);
        *path = slash + 1;
    }
    return folder;
}

gboolean ds_source_stat(const char *path, struct stat *status)
{
    g_auto(DsFd) folder = approach(&path);
    return folder != -1 && fstatat(folder, path, status, 0) == 0;
}

int ds_source_open(const char *path, DsFingerprint *fingerprint)
{
    g_auto(DsFd) folder = approach(&path);
    struct stat status;
    if (folder == -1 || fstatat(folder, path, &status, 0) != 0)
        return -1;
    errno = EISDIR;
    *fingerprint = ds_fingerprint(&status);
    /* Not blocking, in case a FIFO has just taken its place. */
    return S_ISREG(status.st_mode) ? openat(folder, path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC) : -1;
}

char *ds_source_digest(DsDigester *digester, int fd, gboolean (*stop)(gpointer data), gpointer data)
{
    g_autofree char *piece = g_malloc(PIECE_SIZE);
    ds_digester_begin(digester);
    for (off_t offset = 0; !stop || !stop(data);) {
        ssize_t got = pread(fd, piece, PIECE_SIZE, offset);
        if (got == 0)
            return ds_digester_end(digester);
        if (got < 0 && errno != EINTR)
            return NULL;
        ds_digester_add(digester, piece, MAX(got, 0));
        offset += MAX(got, 0);
    }
    errno = EINTR;
    return NULL;
}

gboolean ds_path_is_within(const char *path, const char *folder)
{
    gsize size = strlen(folder);
    return size && g_str_has_prefix(path, folder) && (!path[size] || path[size] == '/' || folder[size - 1] == '/');
}
