/* Publishes all drafts together: their files become durable, and only then get their names. */
#include <stdio.h>

#include "engine/fault.h"
#include "store/artifacts/cache.h"

static gboolean sync_drafts(DsBarrier *barrier, const GPtrArray *drafts, GError **error)
{
    gsize files = 0;
    for (guint i = 0; i < drafts->len; i++)
        files += ((const DsDraft *)drafts->pdata[i])->names->len + 1;
    ds_barrier_expect(barrier, files);
    for (guint i = 0; i < drafts->len; i++) {
        const DsDraft *draft = drafts->pdata[i];
        for (guint name = 0; name < draft->names->len; name++)
            ds_barrier_add(barrier, draft->folder, draft->names->pdata[name]);
        if (draft->is_whole)
            ds_barrier_add(barrier, draft->folder, NULL);
    }
    return ds_barrier_pass(barrier, error);
}

/* It needs no lock, since it fails if anyone has put something in a folder of that name. */
static gboolean move_whole(DsDraft *draft)
{
    ds_fault_point("before-manifest");
    if (rename(draft->folder, draft->destination) != 0)
        return FALSE;
    g_clear_pointer(&draft->folder, g_free);
    ds_draft_keep_way(draft);
    /* Without a journal, a folder that kept its old name too could be left with only that. */
    ds_barrier_add(draft->artifacts->barrier, draft->artifacts->drafts->path, NULL);
    return TRUE;
}

static gboolean publish(DsArtifacts *artifacts, const GPtrArray *drafts, DsOutdatedFunc is_outdated, gpointer data,
                        GError **error)
{
    if (!sync_drafts(artifacts->barrier, drafts, error))
        return FALSE;
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    for (guint i = 0; i < drafts->len; i++) {
        DsDraft *draft = drafts->pdata[i];
        if (!draft->is_whole || !move_whole(draft))
            g_ptr_array_add(others, draft);
    }
    return ds_drafts_merge(artifacts, others, is_outdated, data, error) && ds_barrier_pass(artifacts->barrier, error);
}

static GPtrArray *take_submitted(DsArtifacts *artifacts)
{
    DS_HOLD(&artifacts->lock);
    GPtrArray *drafts = artifacts->submitted;
    artifacts->submitted = g_ptr_array_new_with_free_func((GDestroyNotify)ds_draft_free);
    return drafts;
}

gboolean ds_artifacts_flush(DsArtifacts *artifacts, DsOutdatedFunc is_outdated, gpointer data, GError **error)
{
    g_autoptr(GPtrArray) drafts = take_submitted(artifacts);
    /* Later jobs may have skipped what a failed flush dropped. */
    gboolean published = !artifacts->failure && publish(artifacts, drafts, is_outdated, data, &artifacts->failure);
    for (guint i = 0; i < drafts->len; i++)
        ds_draft_forget(drafts->pdata[i]);
    if (!published)
        g_propagate_error(error, g_error_copy(artifacts->failure));
    return published;
}
