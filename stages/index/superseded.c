#include "stages/index/superseded.h"

#include <string.h>

#include "engine/hash.h"
#include "store/index/query.h"

typedef struct {
    DsIndex *index;
    GArray *hashes;     /* gpointer: of every document's place, which is all that most of them cost */
    GHashTable *shared; /* the hashes that occur twice */
    GHashTable *latest; /* by place, a DsDocument in `rivals` */
    GPtrArray *rivals;  /* DsDocument: those with a shared hash */
    GHashTable *going;  /* by the id of a parent, how many of its children go */
} Search;

static char *place_of(const DsDocument *document)
{
    return g_strconcat(document->root_id, document->locator, " ", document->digest, NULL);
}

static gpointer hash_of_place(const DsDocument *document)
{
    g_autofree char *place = place_of(document);
    return GSIZE_TO_POINTER(ds_hash_bytes(place, strlen(place)));
}

/* Datashare's documents have no locator. */
static gboolean note_hash(DsDocument *document, gpointer search)
{
    if (document->locator)
        g_array_append_vals(((Search *)search)->hashes, &(gpointer){hash_of_place(document)}, 1);
    return TRUE;
}

static int compare_hashes(gconstpointer left, gconstpointer right)
{
    return memcmp(left, right, sizeof(gpointer));
}

static gboolean note_rival(DsDocument *document, gpointer data)
{
    Search *search = data;
    if (!document->locator || !g_hash_table_contains(search->shared, hash_of_place(document)))
        return TRUE;
    DsDocument *rival = ds_document_copy(document);
    g_ptr_array_add(search->rivals, rival);
    g_autofree char *place = place_of(rival);
    const DsDocument *latest = g_hash_table_lookup(search->latest, place);
    if (!latest || latest->extracted < rival->extracted)
        g_hash_table_insert(search->latest, g_steal_pointer(&place), rival);
    return TRUE;
}

static gboolean find_rivals(Search *search, const DsQuery *query, GError **error)
{
    DsIndex *index = search->index;
    if (!index->scroll(index, &(DsScroll){query}, note_hash, search, error))
        return FALSE;
    g_array_sort(search->hashes, compare_hashes);
    for (guint i = 1; i < search->hashes->len; i++)
        if (g_array_index(search->hashes, gpointer, i) == g_array_index(search->hashes, gpointer, i - 1))
            g_hash_table_add(search->shared, g_array_index(search->hashes, gpointer, i));
    return !g_hash_table_size(search->shared) || index->scroll(index, &(DsScroll){query}, note_rival, search, error);
}

static int innermost_first(gconstpointer left, gconstpointer right)
{
    return (int)(*(DsDocument *const *)right)->level - (int)(*(DsDocument *const *)left)->level;
}

static gboolean judge(const Search *search, const DsDocument *earlier, const DsDocument *later, gboolean *spare,
                      GError **error)
{
    DsIndex *index = search->index;
    g_autoptr(DsQuery) inside =
        ds_query_and(ds_query_term(DS_FIELD_ROOT, earlier->root_id), ds_query_term(DS_FIELD_PARENT, earlier->id));
    g_autoptr(DsDocument) old = NULL;
    g_autoptr(DsDocument) new = NULL;
    guint64 children = 0;
    if (!index->get(index, earlier->id, earlier->root_id, &old, error) ||
        !index->get(index, later->id, later->root_id, &new, error) || !index->count(index, inside, &children, error))
        return FALSE;
    *spare = old && new && !(old->tags && *old->tags) &&
             children == GPOINTER_TO_SIZE(g_hash_table_lookup(search->going, old->id)) &&
             (new->state == DS_STATE_READ || strlen(new->content) >= strlen(old->content));
    return TRUE;
}

GPtrArray *ds_superseded_find(DsIndex *index, DsQuery *query, DsSupersededFunc decide, gpointer data, GError **error)
{
    g_autoptr(DsQuery) embedded = ds_query_and(query, ds_query_range(DS_FIELD_LEVEL, 1, G_MAXINT64));
    g_autoptr(GArray) hashes = g_array_new(FALSE, FALSE, sizeof(gpointer));
    g_autoptr(GHashTable) shared = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) latest = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) rivals = g_ptr_array_new_with_free_func((GDestroyNotify)ds_document_free);
    g_autoptr(GHashTable) going = g_hash_table_new(g_str_hash, g_str_equal);
    Search search = {index, hashes, shared, latest, rivals, going};
    if (!find_rivals(&search, embedded, error))
        return NULL;

    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func((GDestroyNotify)ds_document_free);
    g_ptr_array_sort(rivals, innermost_first);
    for (guint i = 0; i < rivals->len; i++) {
        const DsDocument *rival = rivals->pdata[i];
        g_autofree char *place = place_of(rival);
        const DsDocument *successor = g_hash_table_lookup(latest, place);
        gboolean spare = FALSE;
        if (rival->extracted == successor->extracted)
            continue;
        if (!judge(&search, rival, successor, &spare, error))
            return NULL;
        if (!decide(rival, spare, data))
            continue;
        gsize siblings = GPOINTER_TO_SIZE(g_hash_table_lookup(going, rival->parent_id));
        g_hash_table_insert(going, rival->parent_id, GSIZE_TO_POINTER(siblings + 1));
        g_ptr_array_add(found, ds_document_copy(rival));
    }
    return g_steal_pointer(&found);
}
