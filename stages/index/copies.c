#include "stages/index/copies.h"

#include <string.h>

#include "engine/lock.h"
#include "stages/extract/filter.h"
#include "stages/sources.h"

struct DsCopies {
    const DsProject *project;
    GMutex lock;
    GHashTable *by_root; /* a GPtrArray of paths; NULL until they are read */
};

DsCopies *ds_copies_new(const DsProject *project)
{
    DsCopies *copies = g_new0(DsCopies, 1);
    copies->project = project;
    return copies;
}

void ds_copies_forget(DsCopies *copies)
{
    DS_HOLD(&copies->lock);
    g_clear_pointer(&copies->by_root, g_hash_table_unref);
}

void ds_copies_free(DsCopies *copies)
{
    ds_copies_forget(copies);
    g_free(copies);
}

/* It may have become a Duplicate in a run with other patterns. */
static gboolean is_excluded(const DsSettings *settings, const char *path)
{
    for (const char *const *given = settings->data_paths; given && *given; given++)
        if (ds_path_is_within(path, *given))
            return ds_filter_match(settings->exclude,
                                   g_str_equal(path, *given) ? strrchr(path, '/') : path + strlen(*given)) != NULL;
    return ds_filter_match(settings->exclude, path) != NULL;
}

static gboolean note_copy(const DsDuplicate *duplicate, gpointer data)
{
    DsCopies *copies = data;
    if (is_excluded(copies->project->settings, duplicate->path))
        return TRUE;
    gpointer key = ds_id_as_key(duplicate->document_id);
    GPtrArray *paths = g_hash_table_lookup(copies->by_root, key);
    if (!paths) {
        paths = g_ptr_array_new_null_terminated(1, g_free, TRUE);
        g_hash_table_insert(copies->by_root, key, paths);
    }
    g_ptr_array_add(paths, g_strdup(duplicate->path));
    return TRUE;
}

gboolean ds_copies_of(DsCopies *copies, const char *root_id, GStrv *paths, GError **error)
{
    DS_HOLD(&copies->lock);
    DsIndex *index = copies->project->index;
    if (!copies->by_root) {
        copies->by_root = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
        if (!index->scroll_duplicates(index, NULL, note_copy, copies, error)) {
            g_clear_pointer(&copies->by_root, g_hash_table_unref);
            return FALSE;
        }
    }
    const GPtrArray *known = g_hash_table_lookup(copies->by_root, ds_id_as_key(root_id));
    *paths = known ? g_strdupv((GStrv)known->pdata) : NULL;
    return TRUE;
}
