/* Writes a document's files aside, without waiting for the disk. */
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/error.h"
#include "engine/pack.h"
#include "store/artifacts/cache.h"

static gboolean fail_to_write(const DsArtifacts *artifacts, GError **error)
{
    return ds_fail_errno(error, "cannot write in %s", artifacts->folder);
}

static void clear_entry(gpointer entry)
{
    g_free(((DsDraftEntry *)entry)->json);
}

DsDraft *ds_draft_new(DsArtifacts *artifacts, GError **error)
{
    guint number = g_atomic_int_add(&artifacts->drafts_made, 1);
    g_autofree char *folder = g_strdup_printf("%s/%u", artifacts->drafts->path, number);
    if (mkdir(folder, 0777) != 0) {
        fail_to_write(artifacts, error);
        return NULL;
    }
    DsDraft draft = {artifacts, g_steal_pointer(&folder), g_ptr_array_new_with_free_func(g_free), -1,
                     g_array_new(FALSE, FALSE, sizeof(DsDraftEntry))};
    g_array_set_clear_func(draft.entries, clear_entry);
    return g_memdup2(&draft, sizeof draft);
}

void ds_draft_remove_folder(DsDraft *draft)
{
    if (draft->folder && rmdir(draft->folder) != 0)
        ds_remove_tree(draft->folder, NULL);
    g_clear_pointer(&draft->folder, g_free);
}

void ds_draft_free(DsDraft *draft)
{
    ds_fd_close(draft->fd);
    ds_draft_remove_folder(draft);
    g_ptr_array_unref(draft->names);
    g_array_unref(draft->entries);
    g_free(draft->id);
    g_free(draft->root_id);
    g_free(draft->destination);
    g_free(draft);
}

/* A network file system may say only now that it is full. */
static gboolean end_file(DsDraft *draft)
{
    int fd = g_steal_fd(&draft->fd);
    return fd < 0 || close(fd) == 0;
}

static const char *last_name(const DsDraft *draft)
{
    return draft->names->len ? draft->names->pdata[draft->names->len - 1] : "";
}

static gboolean begin_folder_of(DsDraft *draft, const char *name)
{
    const char *slash = strchr(name, '/');
    if (!slash || strncmp(last_name(draft), name, slash + 1 - name) == 0)
        return TRUE;
    g_ptr_array_add(draft->names, g_strndup(name, slash + 1 - name));
    g_autofree char *folder = g_strconcat(draft->folder, "/", last_name(draft), NULL);
    return mkdir(folder, 0777) == 0;
}

int ds_draft_file(DsDraft *draft, const char *name, GError **error)
{
    if (draft->fd >= 0 && g_str_equal(name, last_name(draft)))
        return draft->fd;
    if (end_file(draft) && begin_folder_of(draft, name)) {
        g_ptr_array_add(draft->names, g_strdup(name));
        g_autofree char *path = g_strconcat(draft->folder, "/", name, NULL);
        draft->fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    }
    if (draft->fd < 0)
        fail_to_write(draft->artifacts, error);
    return draft->fd;
}

gboolean ds_draft_write(DsDraft *draft, const char *name, const void *data, gsize size, GError **error)
{
    int fd = ds_draft_file(draft, name, error);
    return fd >= 0 && (ds_write_all(fd, data, size) || fail_to_write(draft->artifacts, error));
}

gboolean ds_draft_write_manifest(DsDraft *draft, const char *name, const char *text, GError **error)
{
    return ds_draft_write(draft, name, text, strlen(text), error) &&
           (end_file(draft) || fail_to_write(draft->artifacts, error));
}

void ds_draft_add_entry(DsDraft *draft, const char *type, char *entry)
{
    GArray *entries = draft->entries;
    guint first_name = entries->len ? g_array_index(entries, DsDraftEntry, entries->len - 1).end_name : 0;
    g_array_append_val(entries, ((DsDraftEntry){type, entry, first_name, draft->names->len}));
}

void ds_draft_put_entries(const DsDraft *draft, json_object *manifest)
{
    for (guint i = 0; i < draft->entries->len; i++) {
        const DsDraftEntry *entry = &g_array_index(draft->entries, DsDraftEntry, i);
        json_object_object_add(manifest, entry->type, ds_json_parse(entry->json, strlen(entry->json)));
    }
}

static gboolean make_whole(DsDraft *draft, const char *manifest, GError **error)
{
    g_autofree char *outer = g_path_get_dirname(draft->destination);
    return (g_mkdir_with_parents(outer, 0777) == 0 || ds_fail_errno(error, "cannot create %s", outer)) &&
           ds_draft_write_manifest(draft, DS_MANIFEST, manifest, error);
}

gboolean ds_draft_submit(DsDraft *draft, const DsHoldings *holdings, DsOutcome *outcome, GError **error)
{
    g_autoptr(DsDraft) owned = draft;
    DsArtifacts *artifacts = draft->artifacts;
    draft->id = g_strdup(holdings->document->id);
    draft->root_id = g_strdup(holdings->document->root_id);
    draft->destination = ds_artifacts_folder_of(artifacts, draft->id);
    draft->is_whole = holdings->folder < 0 && !json_object_object_length(holdings->waiting);

    g_autoptr(json_object) manifest = json_object_new_object();
    json_object_object_foreach(holdings->manifest, type, entry)
        json_object_object_add(manifest, type, json_object_get(entry));
    ds_draft_put_entries(draft, manifest);
    g_autofree char *text = ds_manifest_text(manifest);
    if (!end_file(draft))
        return fail_to_write(artifacts, error);
    if (draft->is_whole && !make_whole(draft, text, error))
        return FALSE;
    ds_outcome_put(outcome, DS_MANIFESTS_TABLE, draft->id, ds_text_bytes(text));

    DS_HOLD(&artifacts->lock);
    g_hash_table_replace(artifacts->latest, draft->id, draft);
    g_ptr_array_add(artifacts->submitted, g_steal_pointer(&owned));
    return TRUE;
}

void ds_draft_forget(const DsDraft *draft)
{
    DsArtifacts *artifacts = draft->artifacts;
    DS_HOLD(&artifacts->lock);
    if (g_hash_table_lookup(artifacts->latest, draft->id) == draft)
        g_hash_table_remove(artifacts->latest, draft->id);
}

void ds_draft_keep_way(const DsDraft *draft)
{
    const DsArtifacts *artifacts = draft->artifacts;
    /* Also the folders that were there already, since their maker may not have got as far as this. */
    g_autofree char *outer = g_strdup(draft->destination);
    while (strlen(outer) > strlen(artifacts->folder)) {
        *strrchr(outer, '/') = '\0';
        ds_barrier_add(artifacts->barrier, outer, NULL);
    }
}
