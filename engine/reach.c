#include "engine/reach.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/landlock.h>
#include <sched.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "engine/error.h"
#include "engine/files.h"
#include "engine/modules/modules.h"

/* Any folder will do for building the new root on: what it covers has been opened already. */
#define NEW_ROOT "/tmp"

/* Libraries, fonts, character sets and type signatures. Not all of /usr, where people keep files too. */
static const char *const system_data[] = {
    "/lib",
    "/lib64",
    "/usr/lib",
    "/usr/local/lib",
    "/usr/libexec",
    "/usr/share",
    "/usr/local/share/fonts",
    "/etc/fonts",
    "/etc/ld.so.cache",
    "/etc/magic",
    "/etc/ssl/openssl.cnf",
    "/var/cache/fontconfig",
    "/sys/devices/system/cpu",
    "/proc/cpuinfo",
#ifdef DS_SANITIZED
    "/proc/self",
#endif
    NULL,
};

typedef struct {
    const char *path;
    gboolean writable;
    gboolean is_folder;
    DsFd fd;
} Place;

static void close_place(gpointer place)
{
    close(((Place *)place)->fd);
}

static void add_places(GArray *places, const char *const *paths, gboolean writable)
{
    for (; paths && *paths; paths++) {
        Place place = {*paths, writable, g_file_test(*paths, G_FILE_TEST_IS_DIR), open(*paths, O_PATH | O_CLOEXEC)};
        if (place.fd >= 0)
            g_array_append_val(places, place);
    }
}

/* Those that exist. */
static GArray *open_places(const char *scratch, const char *const *readable)
{
    GArray *places = g_array_new(FALSE, FALSE, sizeof(Place));
    g_array_set_clear_func(places, close_place);
    add_places(places, system_data, FALSE);
    add_places(places, (const char *const[]){ds_modules_folder(), NULL}, FALSE);
    add_places(places, readable, FALSE);
    add_places(places, (const char *const[]){"/dev/null", scratch, NULL}, TRUE);
    return places;
}

static gboolean allow(int ruleset, const Place *place)
{
    /* Whether it may run programs or make folders at all is left to the system call filter. */
    guint64 access = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR;
    if (place->writable)
        access |= LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_REMOVE_FILE |
                  LANDLOCK_ACCESS_FS_MAKE_DIR | LANDLOCK_ACCESS_FS_REMOVE_DIR;
    else
        access |= LANDLOCK_ACCESS_FS_EXECUTE;
    if (!place->is_folder)
        access &= LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_EXECUTE;
    struct landlock_path_beneath_attr rule = {access, place->fd};
    return syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0;
}

static gboolean limit_by_landlock(const char *scratch, const char *const *readable, GError **error)
{
    g_autoptr(GArray) places = open_places(scratch, readable);
    /* Every right of the first version. Truncation by name, which came later, is left to the system call filter. */
    struct landlock_ruleset_attr rights = {.handled_access_fs = (LANDLOCK_ACCESS_FS_MAKE_SYM << 1) - 1};
    g_auto(DsFd) ruleset = (int)syscall(SYS_landlock_create_ruleset, &rights, sizeof rights, 0);
    gboolean sound = ruleset >= 0;
    for (guint i = 0; sound && i < places->len; i++)
        sound = allow(ruleset, &g_array_index(places, Place, i));
    return (sound && syscall(SYS_landlock_restrict_self, ruleset, 0) == 0) ||
           ds_fail_errno(error, "cannot limit a worker's files");
}

static gboolean write_setting(const char *path, const char *text)
{
    g_auto(DsFd) fd = open(path, O_WRONLY | O_CLOEXEC);
    return fd >= 0 && ds_write_all(fd, text, strlen(text));
}

/* In a user namespace of its own, any user may mount. See user_namespaces(7). */
static gboolean enter_namespaces(void)
{
    g_autofree char *users = g_strdup_printf("%u %u 1", geteuid(), geteuid());
    g_autofree char *groups = g_strdup_printf("%u %u 1", getegid(), getegid());
    return unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 && write_setting("/proc/self/setgroups", "deny") &&
           write_setting("/proc/self/uid_map", users) && write_setting("/proc/self/gid_map", groups);
}

static gboolean make_read_only(const char *mount_point)
{
    struct statvfs volume;
    /* Restrictions that came from outside the namespace must be repeated. */
    return statvfs(mount_point, &volume) == 0 &&
           mount(NULL, mount_point, NULL,
                 MS_REMOUNT | MS_BIND | MS_RDONLY | (volume.f_flag & (ST_NOSUID | ST_NODEV | ST_NOEXEC)), NULL) == 0;
}

static gboolean bind_in_new_root(const Place *place)
{
    g_autofree char *source = g_strdup_printf("/proc/self/fd/%d", place->fd);
    g_autofree char *absolute = g_canonicalize_filename(place->path, NULL);
    g_autofree char *target = g_strconcat(NEW_ROOT, absolute, NULL);
    g_autofree char *folder = place->is_folder ? g_strdup(target) : g_path_get_dirname(target);
    return g_mkdir_with_parents(folder, 0700) == 0 && (access(target, F_OK) == 0 || mknod(target, S_IFREG, 0) == 0) &&
           mount(source, target, NULL, MS_BIND | MS_REC, NULL) == 0 && (place->writable || make_read_only(target));
}

static gboolean limit_by_namespace(const char *scratch, const char *const *readable, GError **error)
{
    g_autofree char *here = g_get_current_dir();
    gboolean sound = enter_namespaces();
    g_autoptr(GArray) places = sound ? open_places(scratch, readable) : NULL;
    sound = sound && mount("tmpfs", NEW_ROOT, "tmpfs", MS_NOSUID, NULL) == 0;
    for (guint i = 0; sound && i < places->len; i++)
        sound = bind_in_new_root(&g_array_index(places, Place, i));
    /* This stacks the old root on the new one, from where it can be taken off. See pivot_root(2). */
    sound = sound && chdir(NEW_ROOT) == 0 && syscall(SYS_pivot_root, ".", ".") == 0 && umount2(".", MNT_DETACH) == 0;
    return (sound && g_mkdir_with_parents(here, 0700) == 0 && chdir(here) == 0 && make_read_only("/")) ||
           ds_fail(error, DS_ERROR_SURROUNDINGS,
                   "cannot keep the parsers from your files: this kernel has no Landlock, and gives them no namespace "
                   "(%s). Use Linux 5.13 or later with landlock in its lsm= list, or allow user namespaces; or, if "
                   "you trust the documents, set " DS_UNLIMITED_REACH_VARIABLE "=1",
                   g_strerror(errno));
}

DsReachMeans ds_reach_means(void)
{
    if (syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION) > 0)
        return DS_REACH_BY_LANDLOCK;
    return g_strcmp0(g_getenv(DS_UNLIMITED_REACH_VARIABLE), "1") == 0 ? DS_REACH_UNLIMITED : DS_REACH_BY_NAMESPACE;
}

void ds_warn_of_unlimited_reach(void)
{
    if (ds_reach_means() == DS_REACH_UNLIMITED)
        g_warning("this kernel has no Landlock, so workers are kept from the network but not from your files");
}

gboolean ds_limit_reach(const char *scratch, const char *const *readable, GError **error)
{
    DsReachMeans means = ds_reach_means();
    return means == DS_REACH_UNLIMITED ||
           (means == DS_REACH_BY_LANDLOCK ? limit_by_landlock : limit_by_namespace)(scratch, readable, error);
}
