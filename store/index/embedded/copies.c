/* The leaves on a path that also stand for the duplicates there. A duplicate is kept in its root's shard, but what is
 * inside that root may be in any. */
#include "store/index/embedded/ids.h"
#include "store/index/embedded/leaves.h"
#include "store/index/phrase.h"

typedef struct {
    GPtrArray *ids;
    GHashTable *seen; /* a root may have thousands of copies in one place */
} Roots;

/* `phrases` are the leaf's if it is of words, and otherwise NULL. */
static gboolean is_in_place(const DsQuery *leaf, const GPtrArray *phrases, const char *path)
{
    if (phrases)
        return path && ds_phrases_occur(phrases, leaf->kind == DS_QUERY_PHRASE ? leaf->distance : 0, path);
    g_autofree char *folder = path && leaf->field == DS_FIELD_DIRNAME ? g_path_get_dirname(path) : NULL;
    return ds_keyword_passes(leaf, folder ? folder : path);
}

/* Leaves out a root that was read in such a place itself, since its own path finds it. */
static void add_root(DsConnection *connection, const DsQuery *leaf, const GPtrArray *phrases, const char *id,
                     Roots *roots)
{
    if (!g_hash_table_add(roots->seen, g_strdup(id)))
        return;
    sqlite3_stmt *root =
        ds_sql(connection, "SELECT path FROM documents WHERE key = ?", "i", ds_key_of_id(connection, id));
    if (!ds_sql_next(connection, root) || !is_in_place(leaf, phrases, ds_sql_text(root, 0)))
        g_ptr_array_add(roots->ids, g_strdup(id));
}

static void add_roots_by_path(DsConnection *connection, const DsQuery *leaf, Roots *roots)
{
    sqlite3_stmt *rows = ds_sql(connection, "SELECT path, document_id FROM duplicates", "");
    while (ds_sql_next(connection, rows))
        if (is_in_place(leaf, NULL, ds_sql_text(rows, 0)))
            add_root(connection, leaf, NULL, ds_sql_text(rows, 1), roots);
}

static void add_roots_by_words(DsConnection *connection, const DsQuery *leaf, Roots *roots)
{
    if (!ds_sql_run(connection, ds_sql(connection, "SELECT 1 FROM duplicates", "")))
        return;
    g_autoptr(GPtrArray) phrases = ds_phrases_of(leaf), expressions = ds_words_expressions(connection, leaf);
    for (guint i = 0; i < expressions->len; i++) {
        sqlite3_stmt *rows = ds_duplicates_with_words(connection, expressions->pdata[i]);
        while (ds_sql_next(connection, rows))
            add_root(connection, leaf, phrases, ds_sql_text(rows, 0), roots);
    }
}

static GPtrArray *copied_roots(DsKeyRange *range, const DsQuery *leaf)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Roots roots = {g_ptr_array_new_with_free_func(g_free), seen};
    for (guint shard = 0; shard < ds_shards_count(range->shards) && !range->connection->error; shard++) {
        DsConnection *connection = ds_shard_read(range->shards, shard);
        (ds_leaf_is_words(leaf) ? add_roots_by_words : add_roots_by_path)(connection, leaf, &roots);
        ds_shard_done(range->shards, connection, &range->connection->error);
    }
    return roots.ids;
}

DsMatches *ds_copies_find(DsKeyRange *range, const DsQuery *leaf)
{
    /* The leaf itself is the key of its words. */
    gconstpointer key = &leaf->with_copies;
    if (!g_hash_table_contains(range->expansions, key))
        g_hash_table_insert(range->expansions, (gpointer)key, copied_roots(range, leaf));
    const GPtrArray *roots = g_hash_table_lookup(range->expansions, key);
    DsUnion found = {.keep = DS_KEEP_ALL};
    for (guint i = 0; i < roots->len; i++) {
        DsQuery tree = {.kind = DS_QUERY_TERM, .field = DS_FIELD_ROOT, .text = roots->pdata[i]};
        ds_union_add(&found, ds_indexed_find(range, &tree));
    }
    return ds_union_finish(&found);
}
