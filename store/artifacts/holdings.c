/* Tells what need not be made again. */
#include <fcntl.h>
#include <unistd.h>

#include "store/artifacts/cache.h"

static json_object *waiting_entries(DsArtifacts *artifacts, const char *id)
{
    json_object *entries = json_object_new_object();
    DS_HOLD(&artifacts->lock);
    const DsDraft *draft = g_hash_table_lookup(artifacts->latest, id);
    if (draft)
        ds_draft_put_entries(draft, entries);
    return entries;
}

/* Each thing is looked at before the one that an entry moves on to: the drafts, the lock, the manifest. */
DsHoldings *ds_holdings_new(DsArtifacts *artifacts, const DsDocument *document)
{
    DsHoldings *holdings = g_new(DsHoldings, 1);
    holdings->document = document;
    holdings->waiting = waiting_entries(artifacts, document->id);
    g_autofree char *folder = ds_artifacts_folder_of(artifacts, document->id);
    holdings->folder = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    holdings->is_changing = holdings->folder >= 0 && ds_manifest_is_locked(holdings->folder);
    holdings->manifest = holdings->folder >= 0 ? ds_manifest_read(holdings->folder, ".") : json_object_new_object();
    json_object_object_foreach(holdings->waiting, type, entry)
        json_object_object_add(holdings->manifest, type, json_object_get(entry));
    return holdings;
}

void ds_holdings_free(DsHoldings *holdings)
{
    ds_fd_close(holdings->folder);
    json_object_put(holdings->manifest);
    json_object_put(holdings->waiting);
    g_free(holdings);
}

gboolean ds_holdings_list(const DsHoldings *holdings, const char *type)
{
    return ds_json_get(holdings->manifest, type) != NULL;
}

gboolean ds_holdings_have(const DsHoldings *holdings, const char *type, json_object *wanted, const char *const *names)
{
    if (!ds_entries_alike(ds_json_get(holdings->manifest, type), wanted))
        return FALSE;
    if (ds_json_get(holdings->waiting, type))
        return TRUE;
    /* Whoever holds the lock may have read the document before its last change. */
    if (holdings->is_changing)
        return FALSE;
    for (gboolean complete = ds_entry_is_complete(wanted); complete && *names; names++)
        if (faccessat(holdings->folder, *names, F_OK, 0) != 0)
            return FALSE;
    return TRUE;
}
