/* --artifacts raw during INDEX: each original comes before its document, and waits as a draft for its id. */
#include "engine/error.h"
#include "stages/artifact/kinds.h"
#include "stages/index/indexer.h"

gboolean ds_originals_take(DsTask *task, const DsFrame *frame, GError **error)
{
    DsWork *work = task->data;
    if (!work->indexer->artifacts)
        return ds_fail(error, DS_ERROR_INVALID_VALUE, "a worker sent bytes that nobody asked for");
    if (!work->draft)
        work->draft = ds_draft_new(work->indexer->artifacts, error);
    gboolean ends = frame->kind == DS_FRAME_BYTES_END;
    if (!work->draft || !ds_draft_write(work->draft, DS_RAW_FILE, frame->data, ends ? 0 : frame->size, error))
        return FALSE;
    if (!ends)
        return TRUE;
    if (!work->drafts)
        work->drafts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)ds_draft_free);
    g_hash_table_replace(work->drafts, g_strndup((const char *)frame->data, frame->size),
                         g_steal_pointer(&work->draft));
    return TRUE;
}

gboolean ds_originals_publish(DsTask *task, const DsDocument *document, GError **error)
{
    DsWork *work = task->data;
    DsArtifacts *artifacts = work->indexer->artifacts;
    g_autofree char *locator = NULL;
    g_autoptr(DsDraft) draft = NULL;
    if (document->locator && work->drafts)
        g_hash_table_steal_extended(work->drafts, document->locator, (gpointer *)&locator, (gpointer *)&draft);
    if (!artifacts || (document->level && !draft))
        return TRUE;
    g_autoptr(DsHoldings) holdings = ds_holdings_new(artifacts, document);
    if (!work->indexer->context.project->settings->artifacts_force &&
        !ds_artifact_kinds_due(holdings, DS_ARTIFACT_RAW, document))
        return TRUE;
    if (!draft)
        draft = ds_draft_new(artifacts, error);
    return draft && ds_artifact_add_kinds(draft, DS_ARTIFACT_RAW, document, error) &&
           ds_draft_submit(g_steal_pointer(&draft), holdings, task->outcome, error);
}

void ds_originals_drop(DsWork *work)
{
    g_clear_pointer(&work->draft, ds_draft_free);
    g_clear_pointer(&work->drafts, g_hash_table_unref);
}
