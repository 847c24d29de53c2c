/* Puts drafts into folders that documents have already, a round of many at a time, under their manifests' locks. Each
 * step is durable before the next: entries whose payload is to change are withdrawn, payloads move in, manifests name
 * them. So whenever it is cut short, no entry stands for other bytes than its own. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

#include "engine/error.h"
#include "engine/fault.h"
#include "store/artifacts/cache.h"

#define NEXT_MANIFEST DS_MANIFEST ".next"
#define SHORTER_MANIFEST DS_MANIFEST ".shorter"
#define REPLACED ".replaced"

enum {
    MOST_LOCKS_WITH_SYNCFS = 2048,
    /* Without it each document makes the round longer, and others wait for the locks. */
    MOST_LOCKS = 128,
    DESCRIPTORS_FOR_A_LOCK = 16, /* the rest are for the run's jobs and stores */
};

typedef struct {
    DsDraft *draft;
    int lock;
    json_object *manifest;
    guint outdated; /* a bit for each of the draft's entries */
    gboolean withdraws;
} Merge;

typedef struct {
    DsBarrier *barrier;
    DsOutdatedFunc is_outdated;
    gpointer data;
} Round;

static void free_merge(gpointer data)
{
    Merge *merge = data;
    ds_fd_close(merge->lock);
    json_object_put(merge->manifest);
    g_free(merge);
}

static gboolean draft_manifest(const Round *round, const Merge *merge, const char *name, GError **error)
{
    g_autofree char *text = ds_manifest_text(merge->manifest);
    ds_barrier_add(round->barrier, merge->draft->folder, name);
    return ds_draft_write_manifest(merge->draft, name, text, error);
}

static gboolean move_in(const Round *round, const DsDraft *draft, const char *name, const char *new_name,
                        GError **error)
{
    g_autofree char *from = g_strconcat(draft->folder, "/", name, NULL);
    g_autofree char *to = g_strconcat(draft->destination, "/", new_name, NULL);
    ds_barrier_add(round->barrier, draft->destination, NULL);
    return rename(from, to) == 0 || ds_fail_errno(error, "cannot write %s", to);
}

/* A folder is moved aside whole, so that none is ever left with some of its pages. It goes with the draft. */
static gboolean make_way(const DsDraft *draft, const char *name, GError **error)
{
    g_autofree char *path = g_strconcat(draft->destination, "/", name, NULL);
    g_autofree char *aside = g_strconcat(draft->folder, "/" REPLACED, name, NULL);
    return rename(path, aside) == 0 || errno == ENOENT || ds_fail_errno(error, "cannot replace %s", path);
}

static gboolean weigh_entry(const Round *round, Merge *merge, guint number, GError **error)
{
    const DsDraft *draft = merge->draft;
    const DsDraftEntry *entry = &g_array_index(draft->entries, DsDraftEntry, number);
    json_object *stored = ds_json_get(merge->manifest, entry->type);
    g_autoptr(json_object) drafted = stored ? ds_json_parse(entry->json, strlen(entry->json)) : NULL;
    if (!stored || ds_entries_alike(stored, drafted))
        return TRUE;
    ds_draft_forget(draft);
    gboolean outdated = FALSE;
    if (round->is_outdated &&
        !round->is_outdated(draft->id, draft->root_id, entry->type, drafted, &outdated, round->data, error))
        return FALSE;
    if (outdated) {
        merge->outdated |= 1u << number;
    } else if (ds_entry_is_complete(stored)) {
        json_object_object_del(merge->manifest, entry->type);
        merge->withdraws = TRUE;
    }
    return TRUE;
}

static gboolean lock_and_weigh(const Round *round, Merge *merge, GError **error)
{
    const char *folder = merge->draft->destination;
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return ds_fail_errno(error, "cannot create %s", folder);
    merge->lock = ds_manifest_lock(folder, error);
    if (merge->lock < 0)
        return FALSE;
    merge->manifest = ds_manifest_read(AT_FDCWD, folder);
    for (guint i = 0; i < merge->draft->entries->len; i++)
        if (!weigh_entry(round, merge, i, error))
            return FALSE;
    return !merge->withdraws || draft_manifest(round, merge, SHORTER_MANIFEST, error);
}

static gboolean withdraw(gpointer item, gpointer round, GError **error)
{
    const Merge *merge = item;
    return !merge->withdraws || move_in(round, merge->draft, SHORTER_MANIFEST, DS_MANIFEST, error);
}

static gboolean move_payload(const Round *round, const DsDraft *draft, const DsDraftEntry *entry, GError **error)
{
    for (guint i = entry->first_name; i < entry->end_name; i++) {
        const char *name = draft->names->pdata[i], *slash = strchr(name, '/');
        gboolean is_in_folder = slash && slash[1];
        if (!is_in_folder && ((slash && !make_way(draft, name, error)) || !move_in(round, draft, name, name, error)))
            return FALSE;
    }
    return TRUE;
}

static gboolean move_payloads(gpointer item, gpointer round, GError **error)
{
    const Merge *merge = item;
    const DsDraft *draft = merge->draft;
    for (guint i = 0; i < draft->entries->len; i++) {
        const DsDraftEntry *entry = &g_array_index(draft->entries, DsDraftEntry, i);
        if (merge->outdated & 1u << i)
            continue;
        if (!move_payload(round, draft, entry, error))
            return FALSE;
        json_object_object_add(merge->manifest, entry->type, ds_json_parse(entry->json, strlen(entry->json)));
    }
    ds_draft_keep_way(draft);
    return draft_manifest(round, merge, NEXT_MANIFEST, error);
}

static gboolean name_payloads(gpointer item, gpointer round, GError **error)
{
    const Merge *merge = item;
    ds_fault_point("before-manifest");
    return move_in(round, merge->draft, NEXT_MANIFEST, DS_MANIFEST, error);
}

static gboolean play(Round *round, const GPtrArray *merges, GError **error)
{
    for (guint i = 0; i < merges->len; i++)
        if (!lock_and_weigh(round, merges->pdata[i], error))
            return FALSE;
    static const DsActFunc steps[] = {withdraw, move_payloads, name_payloads};
    for (gsize i = 0; i < G_N_ELEMENTS(steps); i++)
        if (!ds_barrier_pass(round->barrier, error) || !ds_each_on_disk(merges, steps[i], round, error))
            return FALSE;
    return ds_barrier_pass(round->barrier, error);
}

static gboolean clear_away(gpointer draft, gpointer data, GError **error)
{
    ds_draft_remove_folder(draft);
    return TRUE;
}

static int by_id(gconstpointer a, gconstpointer b)
{
    return strcmp((*(const DsDraft *const *)a)->id, (*(const DsDraft *const *)b)->id);
}

static guint round_size(const DsBarrier *barrier)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    guint most = ds_barrier_uses_syncfs(barrier) ? MOST_LOCKS_WITH_SYNCFS : MOST_LOCKS;
    return CLAMP(limit.rlim_cur / DESCRIPTORS_FOR_A_LOCK, 1, most);
}

/* Takes at most one draft of each document out of `drafts`. */
static GPtrArray *take_merges(GPtrArray *drafts, guint most)
{
    guint left = 0;
    GPtrArray *merges = g_ptr_array_new_with_free_func(free_merge);
    const char *last_id = "";
    for (guint i = 0; i < drafts->len; i++) {
        DsDraft *draft = drafts->pdata[i];
        if (merges->len < most && !g_str_equal(draft->id, last_id))
            g_ptr_array_add(merges, g_memdup2(&(Merge){draft, -1}, sizeof(Merge)));
        else
            drafts->pdata[left++] = draft;
        last_id = draft->id;
    }
    g_ptr_array_set_size(drafts, (gint)left);
    return merges;
}

gboolean ds_drafts_merge(DsArtifacts *artifacts, GPtrArray *drafts, DsOutdatedFunc is_outdated, gpointer data,
                         GError **error)
{
    /* All processes lock in this order, so none waits for one that waits for it. */
    g_ptr_array_sort(drafts, by_id);
    g_autoptr(GPtrArray) left = g_ptr_array_copy(drafts, NULL, NULL);
    while (left->len) {
        g_autoptr(GPtrArray) merges = take_merges(left, round_size(artifacts->barrier));
        if (!play(&(Round){artifacts->barrier, is_outdated, data}, merges, error))
            return FALSE;
    }
    return ds_each_on_disk(drafts, clear_away, NULL, error);
}
