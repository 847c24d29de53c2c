#include "store/artifacts/barrier.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/statfs.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "engine/error.h"
#include "engine/files.h"
#include "engine/lock.h"
#include "engine/parallel.h"

enum {
    /* syncfs also waits for what other programs have written, which is not worth it for fewer. */
    FEWEST_FILES_FOR_SYNCFS = 256,
};

struct DsBarrier {
    const char *folder;
    int fd;
    gboolean trusts_syncfs;
    gboolean uses_syncfs;

    GMutex lock;
    gboolean is_due;
    GHashTable *paths; /* without syncfs */
};

/* Before Linux 5.8 it reports no failed write, and through FUSE or SMB it does not reach the server's disk. */
static gboolean is_syncfs_sound(int fd)
{
    static const guint32 sound[] = {EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC, F2FS_SUPER_MAGIC,
                                    TMPFS_MAGIC};
    struct utsname kernel;
    struct statfs system;
    if (uname(&kernel) != 0 || strverscmp(kernel.release, "5.8") < 0 || fstatfs(fd, &system) != 0)
        return FALSE;
    for (gsize i = 0; i < G_N_ELEMENTS(sound); i++)
        if ((guint32)system.f_type == sound[i])
            return TRUE;
    return FALSE;
}

DsBarrier *ds_barrier_new(const char *folder, GError **error)
{
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0) {
        ds_fail_errno(error, "cannot open %s", folder);
        return NULL;
    }
    DsBarrier barrier = {folder, fd, is_syncfs_sound(fd),
                         .paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return g_memdup2(&barrier, sizeof barrier);
}

void ds_barrier_free(DsBarrier *barrier)
{
    close(barrier->fd);
    g_hash_table_unref(barrier->paths);
    g_free(barrier);
}

void ds_barrier_expect(DsBarrier *barrier, gsize files)
{
    barrier->uses_syncfs = barrier->trusts_syncfs && files >= FEWEST_FILES_FOR_SYNCFS;
}

gboolean ds_barrier_uses_syncfs(const DsBarrier *barrier)
{
    return barrier->uses_syncfs;
}

void ds_barrier_add(DsBarrier *barrier, const char *folder, const char *name)
{
    DS_HOLD(&barrier->lock);
    barrier->is_due = TRUE;
    if (!barrier->uses_syncfs)
        g_hash_table_add(barrier->paths, g_strconcat(folder, "/", name, NULL));
}

static gboolean sync_file(const char *path, GError **error)
{
    g_auto(DsFd) fd = open(path, O_WRONLY | O_CLOEXEC);
    return (fd >= 0 && fsync(fd) == 0) || ds_fail_errno(error, "cannot write %s", path);
}

static gboolean sync_path(gpointer path, gpointer data, GError **error)
{
    return (g_str_has_suffix(path, "/") ? ds_sync_folder : sync_file)(path, error);
}

static gboolean sync_each(GHashTable *set, GError **error)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    GHashTableIter each;
    g_hash_table_iter_init(&each, set);
    for (gpointer path; g_hash_table_iter_next(&each, &path, NULL);)
        g_ptr_array_add(paths, path);
    gboolean synced = ds_each_on_disk(paths, sync_path, NULL, error);
    g_hash_table_remove_all(set);
    return synced;
}

gboolean ds_barrier_pass(DsBarrier *barrier, GError **error)
{
    if (!barrier->is_due)
        return TRUE;
    barrier->is_due = FALSE;
    return barrier->uses_syncfs ? ds_barrier_pass_all(barrier, error) : sync_each(barrier->paths, error);
}

gboolean ds_barrier_pass_all(DsBarrier *barrier, GError **error)
{
    /* Without a journal, syncfs writes the last metadata after it has flushed the disk's cache. A sync flushes it. */
    return (syncfs(barrier->fd) == 0 || ds_fail_errno(error, "cannot write in %s", barrier->folder)) &&
           ds_sync_folder(barrier->folder, error);
}
