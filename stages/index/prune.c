#include "stages/index/prune.h"

#include <errno.h>

#include "engine/fault.h"
#include "engine/files.h"
#include "stages/extract/filter.h"
#include "stages/folders.h"
#include "stages/index/report.h"
#include "stages/index/scheme.h"
#include "stages/index/superseded.h"
#include "stages/projects.h"
#include "stages/turns.h"
#include "store/artifacts/artifacts.h"
#include "store/index/query.h"
#include "store/json.h"

enum {
    COMMIT_SIZE = 4 << 20,
    MOST_IDS_AT_ONCE = 20000,
};

typedef enum {
    PROVEN, /* it holds the bytes */
    UNKNOWN,
    UNMOUNTED,
    STALE,
} Condition;

/* The documents that were read from one path under one root id. */
typedef struct {
    char *root_id;
    char *path;
    Condition condition;
    DsPruneAction action;
    char *heir;
    DsFingerprint heir_file; /* zeroed unless it is proven */
} Tree;

typedef struct {
    DsIndex *index;
    DsLedger ledger;
    GArray *ledgers; /* one for each report map, since an entry in any of them says that its file is done */
    const char *below;
    DsScheme scheme;
    DsDigester *digester;
    DsFolders *folders;
    gboolean dry_run;
    DsPruneFunc visit;
    gpointer data;

    GHashTable *copied;       /* roots that have a Duplicate */
    GHashTable *seen;         /* trees that have been judged */
    GArray *trees;            /* Tree, of those that may have to go */
    Tree *tree;               /* in hand */
    GPtrArray *former_copies; /* the members of a DsDuplicate, as a GStrv */
    const DsSettings *settings;
    GStrv artifact_folders;
    GPtrArray *dropped_ids; /* whose artifacts have yet to go */
    DsIndex *embedded;      /* the project's other index, while Elasticsearch is pruned; may be NULL */
    DsOutcome *outcome;
    GError *error;
} Prune;

static void clear_tree(gpointer data)
{
    Tree *tree = data;
    g_free(tree->root_id);
    g_free(tree->path);
    g_free(tree->heir);
}

/* With `id` NULL, only a missing file is stale. */
static Condition judge(Prune *prune, const char *path, const char *id, DsFingerprint *file)
{
    g_auto(DsFd) fd = ds_source_open(path, file);
    if (fd < 0 && errno != ENOENT && errno != ENOTDIR)
        return errno == EISDIR && id ? STALE : UNKNOWN;
    /* A link that leads nowhere may lead to a disk that is unplugged. */
    if (fd < 0)
        return ds_folders_is_mounted(prune->folders, path) && !g_file_test(path, G_FILE_TEST_IS_SYMLINK) ? STALE
                                                                                                         : UNMOUNTED;
    DsEntry entry;
    if (!id || !ds_ledger_get_entry(&prune->ledger, path, &entry, NULL))
        return UNKNOWN;
    g_autofree char *now = *entry.id && ds_fingerprint_equal(&entry.fingerprint, file)
                               ? g_strdup(entry.id)
                               : ds_source_digest(prune->digester, fd, NULL, NULL);
    return !now ? UNKNOWN : g_str_equal(now, id) ? PROVEN : STALE;
}

static gboolean is_selected(const Prune *prune, const char *path)
{
    return !prune->below || ds_path_is_within(path, prune->below);
}

static gboolean commit(Prune *prune)
{
    g_autoptr(DsOutcome) outcome = prune->outcome;
    prune->outcome = ds_outcome_new(0);
    return prune->dry_run || !outcome->changes->len || ds_jobs_commit_one(prune->ledger.jobs, outcome, &prune->error);
}

static gboolean commit_if_large(Prune *prune)
{
    return prune->outcome->size < COMMIT_SIZE || commit(prune);
}

static gboolean sync_index(Prune *prune)
{
    return prune->index->sync(prune->index, &prune->error);
}

/* A scan's error and its visitor's end up in the same place. */
static gboolean checked(Prune *prune, gboolean scanned, GError **error)
{
    if (!scanned && !prune->error)
        prune->error = g_steal_pointer(error);
    return !prune->error;
}

static gboolean scroll(Prune *prune, const DsScroll *what, DsDocumentFunc visit)
{
    g_autoptr(GError) error = NULL;
    return checked(prune, prune->index->scroll(prune->index, what, visit, prune, &error), &error);
}

static gboolean scroll_duplicates(Prune *prune, const char *root_id, DsDuplicateFunc visit)
{
    g_autoptr(GError) error = NULL;
    return checked(prune, prune->index->scroll_duplicates(prune->index, root_id, visit, prune, &error), &error);
}

static gboolean scan(Prune *prune, const char *table, const char *prefix, DsRowFunc visit)
{
    g_autoptr(GError) error = NULL;
    return checked(prune, prune->ledger.jobs->scan(prune->ledger.jobs, table, prefix, visit, prune, &error), &error);
}

static DsQuery *query_for(const Tree *tree)
{
    return ds_query_and(ds_query_term(DS_FIELD_ROOT, tree->root_id), ds_query_term(DS_FIELD_PATH, tree->path));
}

/* Finding the trees */

static gboolean note_copied(const DsDuplicate *duplicate, gpointer prune)
{
    g_hash_table_add(((Prune *)prune)->copied, ds_id_as_key(duplicate->document_id));
    return TRUE;
}

/* Documents of every level count: a root that changed while it was read left some, and none of its own. */
static gboolean find_tree(DsDocument *document, gpointer data)
{
    Prune *prune = data;
    g_autofree char *both = g_strconcat(document->root_id, document->path, NULL);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, both, -1);
    if (!g_hash_table_add(prune->seen, ds_id_as_key(hash)))
        return TRUE;
    Condition condition = judge(prune, document->path, document->root_id, &(DsFingerprint){0});
    if (condition == UNMOUNTED && !g_hash_table_contains(prune->copied, ds_id_as_key(document->root_id)))
        prune->visit(DS_PRUNE_UNMOUNTED, document->path, prune->data);
    else if (condition >= UNMOUNTED)
        g_array_append_vals(prune->trees, &(Tree){g_strdup(document->root_id), g_strdup(document->path), condition}, 1);
    return TRUE;
}

/* Deciding on a tree */

/* For a file that has gone, a copy that may only be unplugged will do. FALSE once no better one can come. */
static gboolean consider_heir(Prune *prune, const char *path)
{
    Tree *tree = prune->tree;
    DsFingerprint file;
    Condition condition = g_str_equal(path, tree->path) ? STALE : judge(prune, path, tree->root_id, &file);
    if (condition == PROVEN || (condition != STALE && tree->condition == STALE && !tree->heir)) {
        g_free(tree->heir);
        tree->heir = g_strdup(path);
    }
    if (condition == PROVEN)
        tree->heir_file = file;
    return condition != PROVEN;
}

static gboolean consider_duplicate(const DsDuplicate *duplicate, gpointer prune)
{
    return consider_heir(prune, duplicate->path);
}

static gboolean note_busy(const char *key, GBytes *value, gpointer prune)
{
    ((Prune *)prune)->tree->action = DS_PRUNE_BUSY;
    return FALSE;
}

/* `holder` is the path that the id is reserved for, which is no Duplicate even if it is another. */
static gboolean choose_action(Prune *prune, const char *root_key, const char *holder, gboolean *owns_id)
{
    Tree *tree = prune->tree;
    DsIndex *index = prune->index;
    /* A job that is still queued would write the old path again. */
    if (!scan(prune, DS_PARTS_TABLE, root_key, note_busy) || tree->action == DS_PRUNE_BUSY)
        return !prune->error;

    g_autoptr(DsDocument) root = NULL;
    if (!index->get(index, tree->root_id, tree->root_id, &root, &prune->error))
        return FALSE;
    *owns_id = !root || g_str_equal(root->path, tree->path);
    if (root && *owns_id && (!holder || consider_heir(prune, holder)) &&
        !scroll_duplicates(prune, tree->root_id, consider_duplicate))
        return FALSE;
    if (tree->heir || tree->condition == UNMOUNTED) {
        tree->action = tree->heir ? DS_PRUNE_INHERITED : DS_PRUNE_UNMOUNTED;
        return TRUE;
    }
    g_autoptr(DsQuery) query = ds_query_and(query_for(tree), ds_query_exists(DS_FIELD_TAGS));
    guint64 tagged = 0;
    gboolean counted = index->count(index, query, &tagged, &prune->error);
    tree->action = tagged ? DS_PRUNE_TAGGED : DS_PRUNE_DROPPED;
    return counted;
}

/* Changing the job store */

static gboolean forget_entries(Prune *prune, const char *path, const char *id)
{
    for (guint i = 0; i < prune->ledgers->len; i++) {
        const DsLedger *ledger = &g_array_index(prune->ledgers, DsLedger, i);
        DsEntry entry;
        if (!ds_ledger_get_entry(ledger, path, &entry, &prune->error))
            return FALSE;
        if (entry.kind == DS_ENTRY_BARE || g_str_equal(entry.id, id))
            ds_ledger_forget(ledger, prune->outcome, path);
    }
    return TRUE;
}

static void put_entry(Prune *prune, const DsLedger *ledger, const char *path, DsEntry entry)
{
    g_strlcpy(entry.id, prune->tree->root_id, sizeof entry.id);
    ds_ledger_put_entry(ledger, prune->outcome, path, &entry);
}

/* The heir is done only if the old path was: otherwise a kill may have cut the tree short, and a run reads it again. */
static gboolean pass_entries_on(Prune *prune)
{
    const Tree *tree = prune->tree;
    for (guint i = 0; i < prune->ledgers->len; i++) {
        const DsLedger *ledger = &g_array_index(prune->ledgers, DsLedger, i);
        DsEntry old;
        if (!ds_ledger_get_entry(ledger, tree->path, &old, &prune->error))
            return FALSE;
        if (!ds_entry_is_root(&old, tree->root_id))
            continue;
        put_entry(prune, ledger, tree->heir, (DsEntry){DS_ENTRY_ROOT, old.code, .fingerprint = tree->heir_file});
        if (tree->condition == UNMOUNTED)
            put_entry(prune, ledger, tree->path, (DsEntry){DS_ENTRY_DUPLICATE, .fingerprint = old.fingerprint});
    }
    return TRUE;
}

static gboolean move_gap(const char *key, GBytes *value, gpointer data)
{
    Prune *prune = data;
    ds_outcome_put(prune->outcome, DS_GAPS_TABLE, key, ds_gap_row_moved(value, prune->tree->heir));
    return TRUE;
}

static gboolean plan_tree(Prune *prune)
{
    const Tree *tree = prune->tree;
    g_autofree char *root_key = ds_ledger_root_key(&prune->ledger, tree->root_id, tree->path);
    g_autofree char *holder = NULL;
    gboolean owns_id = FALSE;
    if (!ds_ledger_get_holder(&prune->ledger, root_key, &holder, &prune->error) ||
        !choose_action(prune, root_key, holder, &owns_id))
        return FALSE;
    prune->visit(tree->action, tree->path, prune->data);
    if (tree->action != DS_PRUNE_DROPPED && tree->action != DS_PRUNE_INHERITED)
        return TRUE;
    if (!forget_entries(prune, tree->path, tree->root_id))
        return FALSE;
    if (tree->heir) {
        ds_outcome_put(prune->outcome, DS_ROOTS_TABLE, root_key, ds_text_bytes(tree->heir));
        return pass_entries_on(prune) && scan(prune, DS_GAPS_TABLE, root_key, move_gap) && commit_if_large(prune);
    }
    if (owns_id) {
        ds_outcome_delete(prune->outcome, DS_ROOTS_TABLE, root_key);
        ds_outcome_delete_prefix(prune->outcome, DS_GAPS_TABLE, root_key);
        ds_outcome_delete_prefix(prune->outcome, DS_SIBLINGS_TABLE, root_key);
    }
    return (!owns_id || !holder || forget_entries(prune, holder, tree->root_id)) && commit_if_large(prune);
}

/* Changing the index */

static gboolean remove_document(DsDocument *document, gpointer data)
{
    Prune *prune = data;
    ds_fault_point("before-removal");
    return prune->index->remove(prune->index, document->id, document->root_id, &prune->error);
}

static gboolean move_document(DsDocument *document, gpointer data)
{
    Prune *prune = data;
    g_free(document->path);
    document->path = g_strdup(prune->tree->heir);
    if (!document->level) {
        g_autofree char *base = g_path_get_basename(document->path);
        g_autofree char *old_name = document->name;
        document->name = ds_path_escape(base);
        if (g_strcmp0(ds_metadata_get(document->metadata, DS_META_RESOURCE_NAME), old_name) == 0)
            ds_metadata_set(document->metadata, DS_META_RESOURCE_NAME, document->name);
    }
    return prune->index->write(prune->index, document, &prune->error);
}

/* All but an inherited root, by which an interrupted prune knows that its tree is not to be dropped. */
static gboolean change_contents(Prune *prune)
{
    const Tree *tree = prune->tree;
    g_autoptr(DsQuery) query = query_for(tree);
    if (!tree->heir)
        return tree->action != DS_PRUNE_DROPPED || scroll(prune, &(DsScroll){query}, remove_document);
    g_autofree char *id = ds_duplicate_id(prune->scheme.algorithm, tree->path);
    ds_query_add(query, ds_query_range(DS_FIELD_LEVEL, 1, G_MAXINT64));
    return scroll(prune, &(DsScroll){query, .with_content = TRUE}, move_document) &&
           (tree->condition != UNMOUNTED ||
            prune->index->write_duplicate(prune->index, &(DsDuplicate){id, tree->path, tree->root_id}, &prune->error));
}

static gboolean move_root(Prune *prune)
{
    const Tree *tree = prune->tree;
    g_autoptr(DsDocument) root = NULL;
    return !tree->heir || (prune->index->get(prune->index, tree->root_id, tree->root_id, &root, &prune->error) &&
                           (!root || move_document(root, prune)));
}

static gboolean each_tree(Prune *prune, gboolean (*step)(Prune *prune))
{
    for (guint i = 0; i < prune->trees->len; i++) {
        prune->tree = &g_array_index(prune->trees, Tree, i);
        if (!step(prune))
            return FALSE;
    }
    return TRUE;
}

/* Removing artifacts */

static gboolean remove_noted_artifacts(Prune *prune)
{
    for (char **folder = prune->artifact_folders; *folder; folder++)
        if (!ds_artifacts_remove_documents(*folder, prune->dropped_ids, &prune->error))
            return FALSE;
    g_ptr_array_set_size(prune->dropped_ids, 0);
    return commit(prune);
}

static gboolean note_artifacts(DsDocument *document, gpointer data)
{
    Prune *prune = data;
    DsIndex *other = prune->embedded;
    g_autoptr(DsDocument) survivor = NULL;
    if (other && (!other->get(other, document->id, document->root_id, &survivor, &prune->error) || survivor))
        return !prune->error;
    g_ptr_array_add(prune->dropped_ids, g_strdup(document->id));
    ds_outcome_delete(prune->outcome, DS_MANIFESTS_TABLE, document->id);
    return prune->dropped_ids->len < MOST_IDS_AT_ONCE || remove_noted_artifacts(prune);
}

static gboolean note_artifacts_of_tree(Prune *prune)
{
    g_autoptr(DsQuery) query = query_for(prune->tree);
    return prune->tree->action != DS_PRUNE_DROPPED || scroll(prune, &(DsScroll){query}, note_artifacts);
}

/* Of `documents`, or with NULL of the dropped trees. They go before their documents, which alone give their ids. A
 * project's two indexes share one cache. */
static gboolean remove_artifacts(Prune *prune, const GPtrArray *documents)
{
    const DsSettings *settings = prune->settings;
    g_auto(GStrv) folders = prune->artifact_folders = ds_projects_artifact_folders(settings);
    if (!*folders || !(documents ? documents->len : prune->trees->len))
        return TRUE;
    if (ds_projects_has_unnamed_index(settings)) {
        g_message("Artifacts stay, since Elasticsearch may still have their documents; prune it too, with "
                  "--elasticsearchAddress.");
        return TRUE;
    }
    DsSettings local = *settings;
    local.elasticsearch_address = NULL;
    g_autoptr(DsProject) other =
        settings->elasticsearch_address ? ds_project_open(&local, DS_PROJECT_INDEX_IF_ANY, &prune->error) : NULL;
    prune->embedded = other ? other->index : NULL;
    g_autoptr(GPtrArray) ids = g_ptr_array_new_with_free_func(g_free);
    prune->dropped_ids = ids;
    for (guint i = 0; documents && i < documents->len && !prune->error; i++)
        note_artifacts(documents->pdata[i], prune);
    return !prune->error && (documents || each_tree(prune, note_artifacts_of_tree)) && remove_noted_artifacts(prune);
}

/* The job store changes first: were it to say that a file is done when its documents are gone, they would stay gone. */
static gboolean prune_trees(Prune *prune)
{
    g_autoptr(DsQuery) query = ds_selection_query(&(DsSelection){.path = prune->below}, FALSE);
    return scroll_duplicates(prune, NULL, note_copied) && scroll(prune, &(DsScroll){query}, find_tree) &&
           each_tree(prune, plan_tree) && commit(prune) &&
           (prune->dry_run || (remove_artifacts(prune, NULL) && each_tree(prune, change_contents) &&
                               sync_index(prune) && each_tree(prune, move_root) && sync_index(prune)));
}

/* What was read again under another id */

static gboolean decide_on_superseded(const DsDocument *document, gboolean spare, gpointer data)
{
    Prune *prune = data;
    g_autofree char *root_key = ds_ledger_root_key(&prune->ledger, document->root_id, document->path);
    Tree tree = {.action = spare ? DS_PRUNE_SUPERSEDED : DS_PRUNE_SUPERSEDED_KEPT};
    prune->tree = &tree;
    gboolean goes = scan(prune, DS_PARTS_TABLE, root_key, note_busy) && tree.action == DS_PRUNE_SUPERSEDED;
    prune->tree = NULL;
    g_autofree char *place = ds_place_text(document->path, document->location);
    prune->visit(goes ? DS_PRUNE_SUPERSEDED : DS_PRUNE_SUPERSEDED_KEPT, place, prune->data);
    return goes;
}

/* Before they go, since nothing would then bring an interrupted prune back to their roots. */
static gboolean recount_without(Prune *prune, const GPtrArray *going)
{
    g_autoptr(GHashTable) losses = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < going->len; i++) {
        char *root_id = ((const DsDocument *)going->pdata[i])->root_id;
        g_hash_table_insert(losses, root_id,
                            GSIZE_TO_POINTER(GPOINTER_TO_SIZE(g_hash_table_lookup(losses, root_id)) + 1));
    }
    DsIndex *index = prune->index;
    GHashTableIter roots;
    g_hash_table_iter_init(&roots, losses);
    for (gpointer id, loss; g_hash_table_iter_next(&roots, &id, &loss);) {
        g_autoptr(DsQuery) inside =
            ds_query_and(ds_query_term(DS_FIELD_ROOT, id), ds_query_range(DS_FIELD_LEVEL, 1, G_MAXINT64));
        guint64 count = 0;
        if (!index->count(index, inside, &count, &prune->error))
            return FALSE;
        DsDocument root = {.id = id, .root_id = id, .children = (gint64)(count - GPOINTER_TO_SIZE(loss))};
        if (!index->patch(index, &root, DS_PATCH_CHILDREN, &prune->error))
            return FALSE;
    }
    return !going->len || sync_index(prune);
}

static gboolean prune_superseded(Prune *prune)
{
    g_autoptr(GError) error = NULL;
    DsQuery *query = ds_selection_query(&(DsSelection){.path = prune->below}, FALSE);
    g_autoptr(GPtrArray) found = ds_superseded_find(prune->index, query, decide_on_superseded, prune, &error);
    if (!checked(prune, found != NULL, &error) || !found || prune->dry_run)
        return !prune->error;
    gboolean sound = remove_artifacts(prune, found) && recount_without(prune, found);
    for (guint i = 0; sound && i < found->len; i++)
        sound = remove_document(found->pdata[i], prune);
    return sound;
}

/* What has no document */

static gboolean find_former_copy(const DsDuplicate *duplicate, gpointer data)
{
    Prune *prune = data;
    g_autofree char *root_key = ds_ledger_root_key(&prune->ledger, duplicate->document_id, duplicate->path);
    g_autofree char *holder = NULL;
    g_autoptr(DsDocument) root = NULL;
    if (!ds_ledger_get_holder(&prune->ledger, root_key, &holder, &prune->error) ||
        (g_strcmp0(holder, duplicate->path) == 0 &&
         !prune->index->get(prune->index, duplicate->document_id, duplicate->document_id, &root, &prune->error)))
        return FALSE;
    gboolean has_inherited = root && g_str_equal(root->path, duplicate->path);
    if (!has_inherited) {
        if (!is_selected(prune, duplicate->path) ||
            judge(prune, duplicate->path, duplicate->document_id, &(DsFingerprint){0}) != STALE)
            return TRUE;
        prune->visit(DS_PRUNE_FORGOTTEN, duplicate->path, prune->data);
        if (!forget_entries(prune, duplicate->path, duplicate->document_id) || !commit_if_large(prune))
            return FALSE;
    }
    g_ptr_array_add(prune->former_copies, g_strdupv((char *[]){(char *)duplicate->id, (char *)duplicate->path,
                                                               (char *)duplicate->document_id, NULL}));
    return TRUE;
}

static gboolean prune_duplicates(Prune *prune)
{
    g_autoptr(GPtrArray) former = prune->former_copies = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    gboolean sound = scroll_duplicates(prune, NULL, find_former_copy) && commit(prune);
    for (guint i = 0; sound && !prune->dry_run && i < former->len; i++) {
        GStrv fields = former->pdata[i];
        sound = prune->index->remove_duplicate(prune->index, &(DsDuplicate){fields[0], fields[1], fields[2]},
                                               &prune->error);
    }
    return sound;
}

static gboolean prune_entry(const char *path, GBytes *value, gpointer data)
{
    Prune *prune = data;
    DsEntry entry;
    ds_ledger_unpack_entry(&prune->ledger, value, &entry);
    /* A kill can leave a copy's entry without its Duplicate. */
    if ((entry.kind != DS_ENTRY_PASSED_OVER && entry.kind != DS_ENTRY_DUPLICATE) || !is_selected(prune, path) ||
        judge(prune, path, NULL, &(DsFingerprint){0}) != STALE)
        return TRUE;
    if (entry.kind == DS_ENTRY_PASSED_OVER)
        prune->visit(DS_PRUNE_FORGOTTEN, path, prune->data);
    ds_ledger_forget(&prune->ledger, prune->outcome, path);
    return commit_if_large(prune);
}

gboolean ds_prune(const DsProject *project, const char *below, gboolean dry_run, DsPruneFunc visit, gpointer data,
                  GError **error)
{
    g_autoptr(DsPruneTurn) turn = dry_run ? NULL : ds_turn_for_prune(project, error);
    if (!dry_run && !turn)
        return FALSE;
    DsLedger ledger = ds_ledger(project);
    g_auto(DsScheme) scheme = {0};
    g_autoptr(GArray) ledgers = ds_scheme_settle(project, &ledger, &scheme, error) ? ds_ledgers(&ledger, error) : NULL;
    g_autoptr(DsFolders) folders = ledgers ? ds_folders_load(project->jobs, error) : NULL;
    if (!folders)
        return FALSE;
    g_autoptr(DsDigester) digester = ds_digester_new(scheme.algorithm, scheme.project);
    g_autoptr(GHashTable) copied = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) trees = g_array_new(FALSE, FALSE, sizeof(Tree));
    g_array_set_clear_func(trees, clear_tree);
    Prune prune = {project->index, ledger, ledgers, below,  scheme, digester, folders,
                   dry_run,        visit,  data,    copied, seen,   trees,    .outcome = ds_outcome_new(0)};
    prune.settings = project->settings;
    gboolean pruned = prune_trees(&prune) && prune_superseded(&prune) && prune_duplicates(&prune) &&
                      scan(&prune, ledger.report, "", prune_entry) && commit(&prune) && sync_index(&prune);
    if (prune.error)
        g_propagate_error(error, prune.error);
    ds_outcome_free(prune.outcome);
    return pruned;
}
