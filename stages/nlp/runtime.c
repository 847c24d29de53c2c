#include "stages/nlp/runtime.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

#include "stages/sources.h"

static const char *const system_facts[] = {
    "/dev/random",    "/dev/urandom",   "/proc/self", "/proc/meminfo", "/proc/stat", "/proc/cgroups",
    "/sys/fs/cgroup", "/sys/kernel/mm", NULL,
};

/* For a `java` that is a script. */
static char *ask_for_home(const char *java)
{
    static const char key[] = "java.home = ";
    g_autofree char *settings = NULL;
    g_spawn_sync(NULL, (char *[]){(char *)java, "-XshowSettings:properties", "-version", NULL}, NULL,
                 G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, NULL, &settings, NULL, NULL);
    const char *line = settings ? strstr(settings, key) : NULL;
    return line ? g_strndup(line + strlen(key), strcspn(line + strlen(key), "\n")) : NULL;
}

char *ds_java_home(void)
{
    g_autofree char *java = g_find_program_in_path("java");
    g_autofree char *real = java ? realpath(java, NULL) : NULL;
    if (!real)
        return NULL;
    g_autofree char *home = g_canonicalize_filename("../..", real);
    g_autofree char *modules = g_build_filename(home, "lib/modules", NULL);
    return g_file_test(modules, G_FILE_TEST_IS_REGULAR) ? g_steal_pointer(&home) : ask_for_home(java);
}

static gboolean is_covered(const GPtrArray *places, const char *path)
{
    for (guint i = 0; i < places->len; i++)
        if (ds_path_is_within(path, places->pdata[i]))
            return TRUE;
    return FALSE;
}

static void add_place(GPtrArray *places, const char *path);

static void follow_links_in(GPtrArray *places, const char *folder)
{
    DIR *listing = opendir(folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        if (entry->d_type == DT_REG || g_str_equal(entry->d_name, ".") || g_str_equal(entry->d_name, ".."))
            continue;
        g_autofree char *path = g_build_filename(folder, entry->d_name, NULL);
        g_autofree char *target = g_file_read_link(path, NULL);
        g_autofree char *absolute = target ? g_canonicalize_filename(target, folder) : NULL;
        if (absolute)
            add_place(places, absolute);
        else
            follow_links_in(places, path);
    }
    if (listing)
        closedir(listing);
}

/* Under its real name too: a mount namespace holds only the names that it is given. */
static void add_place(GPtrArray *places, const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    if (real && !is_covered(places, real)) {
        g_ptr_array_add(places, g_strdup(real));
        follow_links_in(places, real);
    }
    if (real && !is_covered(places, path))
        g_ptr_array_add(places, g_strdup(path));
}

GStrv ds_runtime_files(const char *const *folders)
{
    GPtrArray *places = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    for (; *folders; folders++)
        add_place(places, *folders);
    for (const char *const *fact = system_facts; *fact; fact++)
        g_ptr_array_add(places, g_strdup(*fact));
    return (GStrv)g_ptr_array_free(places, FALSE);
}
