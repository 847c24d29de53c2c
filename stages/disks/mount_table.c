#include "stages/disks/mount_table.h"

#include <limits.h>
#include <mntent.h>
#include <stdlib.h>
#include <string.h>

#include "stages/sources.h"

static void free_mount(gpointer data)
{
    DsMount *mount = data;
    g_free(mount->point);
    g_free(mount->kind);
    g_free(mount);
}

GPtrArray *ds_mount_table(void)
{
    GPtrArray *table = g_ptr_array_new_with_free_func(free_mount);
    FILE *file = setmntent("/proc/self/mounts", "re");
    char line[3 * PATH_MAX];
    for (struct mntent entry; file && getmntent_r(file, &entry, line, sizeof line);) {
        DsMount mount = {g_strdup(entry.mnt_dir), g_strdup(entry.mnt_type)};
        g_ptr_array_add(table, g_memdup2(&mount, sizeof mount));
    }
    if (file)
        endmntent(file);
    return table;
}

char *ds_nearest_real_path(const char *path)
{
    g_autofree char *start = g_canonicalize_filename(path, NULL);
    char *real = realpath(path, NULL);
    for (char *slash; !real && (slash = strrchr(start, '/'));) {
        *slash = '\0';
        real = realpath(start, NULL);
    }
    return real ? real : g_strdup("/");
}

const DsMount *ds_mount_holding(const GPtrArray *table, const char *path)
{
    g_autofree char *real = ds_nearest_real_path(path);
    const DsMount *innermost = NULL;
    for (guint i = 0; i < table->len; i++) {
        const DsMount *mount = table->pdata[i];
        if (ds_path_is_within(real, mount->point) && (!innermost || strlen(mount->point) >= strlen(innermost->point)))
            innermost = mount;
    }
    return innermost;
}
