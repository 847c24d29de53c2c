/* The cache's folder. */
#include <string.h>
#include <unistd.h>

#include "store/artifacts/cache.h"

#define DRAFTS ".drafts"
#define HEX_DIGITS "0123456789abcdef"

DsArtifacts *ds_artifacts_open(const char *artifact_dir, const char *project, GError **error)
{
    g_autoptr(DsArtifacts) artifacts = g_new0(DsArtifacts, 1);
    artifacts->folder = g_build_filename(artifact_dir, project, NULL);
    artifacts->submitted = g_ptr_array_new_with_free_func((GDestroyNotify)ds_draft_free);
    artifacts->latest = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree char *drafts = g_build_filename(artifacts->folder, DRAFTS, NULL);
    /* Datashare's server reads these, often as another user, so the umask decides who may. */
    if (!ds_make_folder(drafts, 0777, error))
        return NULL;
    artifacts->drafts = ds_own_folder_new(drafts, error);
    artifacts->barrier = artifacts->drafts ? ds_barrier_new(artifacts->drafts->path, error) : NULL;
    /* A run that was killed may have published what it had yet to sync, and this one will skip that. */
    if (!artifacts->barrier || (artifacts->drafts->follows_death && !ds_barrier_pass_all(artifacts->barrier, error)))
        return NULL;
    return g_steal_pointer(&artifacts);
}

void ds_artifacts_close(DsArtifacts *artifacts)
{
    g_hash_table_unref(artifacts->latest);
    g_ptr_array_unref(artifacts->submitted);
    g_clear_pointer(&artifacts->barrier, ds_barrier_free);
    g_clear_pointer(&artifacts->drafts, ds_own_folder_free);
    g_clear_error(&artifacts->failure);
    g_free(artifacts->folder);
    g_free(artifacts);
}

static gboolean remove_tree(gpointer path, gpointer data, GError **error)
{
    return ds_remove_tree(path, error);
}

gboolean ds_artifacts_remove(const char *folder, GError **error)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    g_autoptr(GPtrArray) ours = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (g_str_equal(name, DRAFTS) || (strlen(name) == 2 && strspn(name, HEX_DIGITS) == 2))
            g_ptr_array_add(ours, g_steal_pointer(&path));
    }
    if (!ds_each_on_disk(ours, remove_tree, NULL, error))
        return FALSE;
    rmdir(folder);
    return TRUE;
}

static char *folder_in(const char *folder, const char *id)
{
    return g_strdup_printf("%s/%.2s/%.2s/%s", folder, id, id + 2, id);
}

char *ds_artifacts_folder_of(const DsArtifacts *artifacts, const char *id)
{
    return folder_in(artifacts->folder, id);
}

gboolean ds_artifacts_remove_documents(const char *folder, const GPtrArray *ids, GError **error)
{
    g_autoptr(GPtrArray) present = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < ids->len; i++) {
        /* Another program may have put any id in the index. */
        const char *id = ids->pdata[i];
        g_autofree char *path = strlen(id) >= 4 && !id[strspn(id, HEX_DIGITS)] ? folder_in(folder, id) : NULL;
        if (path && g_file_test(path, G_FILE_TEST_EXISTS))
            g_ptr_array_add(present, g_steal_pointer(&path));
    }
    if (!present->len)
        return TRUE;
    g_autoptr(DsBarrier) barrier = ds_barrier_new(folder, error);
    return barrier && ds_each_on_disk(present, remove_tree, NULL, error) && ds_barrier_pass_all(barrier, error);
}
