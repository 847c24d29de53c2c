#include "stages/disks/mounts.h"

#include <errno.h>

#include "engine/error.h"
#include "engine/lock.h"
#include "stages/disks/mount_table.h"
#include "stages/disks/probe.h"
#include "stages/sources.h"

typedef struct {
    char *witness; /* the file that last showed it to work */
    gboolean fails;
} Health;

struct DsMounts {
    const char *const *paths;
    struct stat *at_start; /* zeroed for a path that was missing */
    GPtrArray *table;
    const atomic_bool *interrupted;

    GMutex lock;
    GHashTable *health; /* by mount point */
};

static void free_health(gpointer health)
{
    g_free(((Health *)health)->witness);
    g_free(health);
}

DsMounts *ds_mounts_new(const DsSettings *settings)
{
    DsMounts *mounts = g_new0(DsMounts, 1);
    mounts->paths = settings->data_paths;
    mounts->table = ds_mount_table();
    mounts->interrupted = settings->interrupted;
    mounts->health = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_health);
    guint count = mounts->paths ? g_strv_length((char **)mounts->paths) : 0;
    mounts->at_start = g_new0(struct stat, count);
    for (guint i = 0; i < count; i++)
        stat(mounts->paths[i], &mounts->at_start[i]);
    return mounts;
}

void ds_mounts_free(DsMounts *mounts)
{
    g_ptr_array_unref(mounts->table);
    g_hash_table_unref(mounts->health);
    g_free(mounts->at_start);
    g_free(mounts);
}

static gboolean fail_for_lack_of(const char *folder, GError **error)
{
    return ds_fail(error, DS_ERROR_SURROUNDINGS, "%s has gone; plug it in or mount it again, and repeat the command",
                   folder);
}

static gboolean check_data_folders(const DsMounts *mounts, const char *path, GError **error)
{
    for (guint i = 0; mounts->paths && mounts->paths[i]; i++) {
        const char *folder = mounts->paths[i];
        struct stat now;
        if (!S_ISREG(mounts->at_start[i].st_mode) && ds_path_is_within(path, folder) &&
            (stat(folder, &now) != 0 || now.st_dev != mounts->at_start[i].st_dev))
            return fail_for_lack_of(folder, error);
    }
    return TRUE;
}

static gboolean has_same_point(gconstpointer a, gconstpointer b)
{
    return g_str_equal(((const DsMount *)a)->point, ((const DsMount *)b)->point);
}

/* The file may be on a disk inside a data folder, or have been queued by another run. */
static gboolean check_still_mounted(const DsMounts *mounts, const char *path, GError **error)
{
    g_autoptr(GPtrArray) now = ds_mount_table();
    for (guint i = 0; i < mounts->table->len; i++) {
        const DsMount *mount = mounts->table->pdata[i];
        if (ds_path_is_within(path, mount->point) &&
            !g_ptr_array_find_with_equal_func(now, mount, has_same_point, NULL))
            return fail_for_lack_of(mount->point, error);
    }
    return TRUE;
}

static gboolean check_disk_reads(DsMounts *mounts, const char *path, int code, GError **error)
{
    g_autoptr(GPtrArray) now = ds_mount_table();
    g_autofree char *real = ds_nearest_real_path(path);
    const DsMount *mount = ds_mount_holding(now, real);
    const char *point = mount ? mount->point : "/";

    DS_HOLD(&mounts->lock);
    if (!g_hash_table_contains(mounts->health, point))
        g_hash_table_insert(mounts->health, g_strdup(point), g_new0(Health, 1));
    Health *health = g_hash_table_lookup(mounts->health, point);
    health->fails = health->fails || !ds_disk_reads(point, real, &health->witness, mounts->interrupted);
    if (mounts->interrupted && *mounts->interrupted)
        return ds_fail_interrupted(error);
    return !health->fails || ds_fail(error, DS_ERROR_SURROUNDINGS,
                                     "the disk at %s fails every read (%s); connect it again and repeat the command, "
                                     "or unmount it to go on without its files",
                                     point, g_strerror(code));
}

gboolean ds_mounts_blame_file(DsMounts *mounts, const char *path, int code, GError **error)
{
    static const int not_the_file[] = {EMFILE, ENFILE, ENOMEM, ESTALE, ENOTCONN, ENODEV, EHOSTDOWN, ETIMEDOUT};
    for (gsize i = 0; i < G_N_ELEMENTS(not_the_file); i++)
        if (code == not_the_file[i])
            return ds_fail(error, DS_ERROR_SURROUNDINGS, "cannot read %s: %s", path, g_strerror(code));
    return check_data_folders(mounts, path, error) && (code != ENOENT || check_still_mounted(mounts, path, error)) &&
           (!ds_is_disk_error(code) || check_disk_reads(mounts, path, code, error));
}
