#include "stages/folders.h"

#include <string.h>

#include "engine/pack.h"

#define FOLDERS_TABLE "folders"

typedef struct {
    dev_t device;
    gboolean given;
    gboolean is_file;
    GStrv choices; /* may be NULL */
} Folder;

struct DsFolders {
    GHashTable *by_path;
};

static gboolean is_empty_folder(const char *path)
{
    g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);
    return listing && !g_dir_read_name(listing);
}

static GStrv choices_of(const DsSettings *settings)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (const char *const *pattern = settings->include; pattern && *pattern; pattern++)
        g_strv_builder_add_many(words, "--include", *pattern, NULL);
    for (const char *const *pattern = settings->exclude; pattern && *pattern; pattern++)
        g_strv_builder_add_many(words, "--exclude", *pattern, NULL);
    if (settings->links == DS_LINKS_NONE)
        g_strv_builder_add_many(words, "--followSymlinks", "false", NULL);
    return g_strv_builder_end(words);
}

void ds_folders_note(DsOutcome *outcome, const char *path, const struct stat *status, const DsSettings *given)
{
    /* It may be a mount point without its disk, which must not be taken for that disk. */
    if (is_empty_folder(path))
        return;
    g_auto(GStrv) choices = given ? choices_of(given) : NULL;
    DsRecord record;
    ds_record_start(&record);
    ds_record_int(&record, "device", (gint64)status->st_dev);
    ds_record_int(&record, "given", given != NULL);
    if (choices)
        ds_record_strings(&record, "choices", (const char *const *)choices);
    ds_record_int(&record, "file", !S_ISDIR(status->st_mode));
    g_autofree char *key = g_strdup(path);
    for (gsize end = strlen(key); end > 1 && key[end - 1] == '/'; end--)
        key[end - 1] = '\0';
    ds_outcome_put(outcome, FOLDERS_TABLE, key, ds_record_finish(&record));
}

static gboolean add_folder(const char *path, GBytes *value, gpointer by_path)
{
    g_auto(DsUnpacked) unpacked = {0};
    const msgpack_object *record = ds_unpack_bytes(&unpacked, value);
    Folder folder = {ds_field_int(record, "device"), ds_field_int(record, "given") != 0,
                     ds_field_int(record, "file") != 0, ds_field_strings(record, "choices")};
    g_hash_table_insert(by_path, g_strdup(path), g_memdup2(&folder, sizeof folder));
    return TRUE;
}

static void free_folder(gpointer folder)
{
    g_strfreev(((Folder *)folder)->choices);
    g_free(folder);
}

DsFolders *ds_folders_load(DsJobs *jobs, GError **error)
{
    g_autoptr(DsFolders) folders = g_new(DsFolders, 1);
    folders->by_path = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_folder);
    return jobs->scan(jobs, FOLDERS_TABLE, "", add_folder, folders->by_path, error) ? g_steal_pointer(&folders) : NULL;
}

void ds_folders_free(DsFolders *folders)
{
    g_hash_table_unref(folders->by_path);
    g_free(folders);
}

static const Folder *innermost(const DsFolders *folders, const char *path, gboolean given, const char **found)
{
    g_autofree char *start = g_strdup(path);
    for (char *end = strchr(start, '\0'); end; end = strrchr(start, '/')) {
        *end = '\0';
        const Folder *folder = NULL;
        if (g_hash_table_lookup_extended(folders->by_path, *start ? start : "/", (gpointer *)found,
                                         (gpointer *)&folder) &&
            (given ? folder->given : !folder->is_file))
            return folder;
    }
    *found = NULL;
    return NULL;
}

const char *ds_folders_holder(const DsFolders *folders, const char *path)
{
    const char *found = NULL;
    innermost(folders, path, TRUE, &found);
    return found;
}

const char *const *ds_folders_choices(const DsFolders *folders, const char *holder)
{
    static const char *const none[] = {NULL};
    const Folder *folder = g_hash_table_lookup(folders->by_path, holder);
    return folder->choices ? (const char *const *)folder->choices : none;
}

gboolean ds_folders_is_mounted(const DsFolders *folders, const char *path)
{
    const char *found = NULL;
    const Folder *folder = innermost(folders, path, FALSE, &found);
    g_autofree char *place = folder ? g_strdup(found) : g_path_get_dirname(path);
    struct stat status;
    g_autoptr(GDir) listing = stat(place, &status) == 0 ? g_dir_open(place, 0, NULL) : NULL;
    /* Device numbers change between boots, but a mount point without its disk is empty. */
    return listing && ((folder && folder->device == status.st_dev) || g_dir_read_name(listing));
}
