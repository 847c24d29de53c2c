#include "cli/web/folders.h"

#include <string.h>

#include "store/index/query.h"

enum {
    FEW_MATCHES = 10000, /* reading them all is quicker than picking out those with copies */
    ROOTS_IN_A_QUERY = 100000,
};

/* A file that has copies. */
typedef struct {
    GPtrArray *folders; /* of the copies; borrowed */
    char *read_in;      /* NULL unless it has a match */
    gint matches;
} Copied;

typedef struct {
    const char *top;
    GPtrArray *read;    /* DsBucket: the matches, by the folder where they were read */
    GHashTable *copied; /* Copied, by the root's id */
    GStringChunk *strings;
} Places;

/* Whether `folder` is the one in the first `length` bytes of `top`, or below it. */
static gboolean is_within(const char *folder, const char *top, gsize length)
{
    return strncmp(folder, top, length) == 0 && (!folder[length] || folder[length] == '/');
}

static gboolean is_wanted(const Places *places, const char *folder)
{
    return !places->top || is_within(folder, places->top, strlen(places->top) - g_str_has_suffix(places->top, "/"));
}

static void free_copied(gpointer data)
{
    Copied *file = data;
    g_ptr_array_unref(file->folders);
    g_free(file->read_in);
    g_free(file);
}

static gboolean add_copy(const DsDuplicate *duplicate, gpointer data)
{
    Places *places = data;
    g_autofree char *folder = g_path_get_dirname(duplicate->path);
    if (!is_wanted(places, folder))
        return TRUE;
    Copied *file = g_hash_table_lookup(places->copied, duplicate->document_id);
    if (!file) {
        file = g_memdup2(&(Copied){g_ptr_array_new()}, sizeof *file);
        g_hash_table_insert(places->copied, g_string_chunk_insert(places->strings, duplicate->document_id), file);
    }
    g_ptr_array_add(file->folders, g_string_chunk_insert_const(places->strings, folder));
    return TRUE;
}

static gboolean add_match(DsDocument *document, gpointer copied)
{
    Copied *file = g_hash_table_lookup(copied, document->root_id);
    if (file && g_atomic_int_add(&file->matches, 1) == 0)
        file->read_in = g_path_get_dirname(document->path);
    return TRUE;
}

static gboolean add_matches(DsIndex *index, const DsQuery *query, GHashTable *copied, GError **error)
{
    return index->scroll(index, &(DsScroll){query, .in_parallel = TRUE}, add_match, copied, error);
}

static gboolean count_copied_matches(DsIndex *index, const DsQuery *query, const Places *places, GError **error)
{
    guint64 matches = 0;
    for (guint i = 0; i < places->read->len; i++)
        matches += ((const DsBucket *)places->read->pdata[i])->count;
    guint count;
    g_autofree gpointer *ids = g_hash_table_get_keys_as_array(places->copied, &count);
    if (count && matches <= MAX(count, FEW_MATCHES))
        return add_matches(index, query, places->copied, error);
    for (guint first = 0; first < count; first += ROOTS_IN_A_QUERY) {
        DsQuery *roots = ds_query_branch(DS_QUERY_OR, NULL);
        for (guint i = first; i < MIN(count, first + ROOTS_IN_A_QUERY); i++)
            ds_query_add(roots, ds_query_term(DS_FIELD_ROOT, ids[i]));
        g_autoptr(DsQuery) narrowed = ds_query_and(roots, ds_query_copy(query));
        if (!add_matches(index, narrowed, places->copied, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean has_no_match(gpointer id, gpointer file, gpointer unused)
{
    return !((const Copied *)file)->matches;
}

/* The deepest folder that holds all those that it was shown. */
typedef struct {
    const char *first;
    gsize length;
    gboolean forks; /* otherwise they were all `first` */
} Trunk;

static void widen(Trunk *trunk, const char *folder)
{
    if (!trunk->first)
        *trunk = (Trunk){folder, strlen(folder)};
    trunk->forks |= !g_str_equal(folder, trunk->first);
    while (trunk->length && !is_within(folder, trunk->first, trunk->length))
        do
            trunk->length--;
        while (trunk->length && trunk->first[trunk->length] != '/');
}

static Trunk trunk_of(const Places *places)
{
    Trunk trunk = {0};
    for (guint i = 0; i < places->read->len; i++)
        widen(&trunk, ((const DsBucket *)places->read->pdata[i])->value);
    GHashTableIter each;
    g_hash_table_iter_init(&each, places->copied);
    for (const Copied *file; g_hash_table_iter_next(&each, NULL, (gpointer *)&file);)
        for (guint i = 0; i < file->folders->len; i++)
            widen(&trunk, file->folders->pdata[i]);
    return trunk;
}

typedef struct {
    Trunk trunk;
    GPtrArray *buckets;
    GHashTable *by_path;
} Branches;

/* The bucket of the branch that holds the folder; NULL for the trunk itself, unless that is all there is. */
static DsBucket *branch_of(Branches *branches, const char *folder)
{
    const char *rest = folder + branches->trunk.length;
    if (branches->trunk.forks && (!rest[0] || !rest[1]))
        return NULL;
    g_autofree char *path = g_strndup(folder, *rest ? strchrnul(rest + 1, '/') - folder : rest - folder);
    DsBucket *bucket = g_hash_table_lookup(branches->by_path, path);
    if (!bucket) {
        bucket = g_memdup2(&(DsBucket){g_steal_pointer(&path)}, sizeof *bucket);
        g_ptr_array_add(branches->buckets, bucket);
        g_hash_table_insert(branches->by_path, bucket->value, bucket);
    }
    return bucket;
}

/* Adds the file's matches to each branch that has a copy, but for the one that has counted them as read there. */
static void count_copies(Branches *branches, const Places *places, const Copied *file)
{
    g_autoptr(GHashTable) counted = g_hash_table_new(NULL, NULL);
    /* During a run the file may have been written after the matches were counted. */
    if (is_wanted(places, file->read_in) && is_within(file->read_in, branches->trunk.first, branches->trunk.length))
        g_hash_table_add(counted, branch_of(branches, file->read_in));
    for (guint i = 0; i < file->folders->len; i++) {
        DsBucket *branch = branch_of(branches, file->folders->pdata[i]);
        if (branch && g_hash_table_add(counted, branch))
            branch->count += (guint)file->matches;
    }
}

static GPtrArray *branches_of(const Places *places)
{
    g_autoptr(GHashTable) by_path = g_hash_table_new(g_str_hash, g_str_equal);
    Branches branches = {trunk_of(places), g_ptr_array_new_with_free_func((GDestroyNotify)ds_bucket_free), by_path};
    for (guint i = 0; i < places->read->len; i++) {
        const DsBucket *folder = places->read->pdata[i];
        DsBucket *branch = branch_of(&branches, folder->value);
        if (branch)
            branch->count += folder->count;
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, places->copied);
    for (gpointer file; g_hash_table_iter_next(&each, NULL, &file);)
        count_copies(&branches, places, file);
    return branches.buckets;
}

GPtrArray *ds_count_folders(DsIndex *index, const DsQuery *query, const char *top, guint limit, GError **error)
{
    g_autoptr(GPtrArray) read = index->facet(index, query, "dirname", 0, error);
    g_autoptr(GHashTable) copied = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_copied);
    g_autoptr(GStringChunk) strings = g_string_chunk_new(1 << 16);
    Places places = {top, read, copied, strings};
    if (!read || (read->len && !index->scroll_duplicates(index, NULL, add_copy, &places, error)) ||
        !count_copied_matches(index, query, &places, error))
        return NULL;
    g_hash_table_foreach_remove(copied, has_no_match, NULL);
    for (guint i = read->len; i-- > 0;)
        if (!is_wanted(&places, ((const DsBucket *)read->pdata[i])->value))
            g_ptr_array_remove_index_fast(read, i);
    return ds_buckets_keep_largest(branches_of(&places), limit);
}
