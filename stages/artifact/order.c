#include "stages/artifact/order.h"

#include <string.h>

#include "engine/error.h"
#include "stages/reference.h"
#include "store/index/query.h"

enum {
    MOST_SORTED = 100 * 1000,
};

typedef struct {
    DsRun *run;
    DsReferencesFunc take;
    gpointer data;
    GHashTable *trees; /* ids of the roots that bring their descendants; may be NULL */
    GPtrArray *places; /* the start of a root's id, a locator, a space and a reference */
    guint64 count;
    gboolean has_given;
} Listing;

gboolean ds_artifact_takes_tree(const DsDocument *document)
{
    return !document->level && document->children;
}

static int in_walking_order(gconstpointer a, gconstpointer b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void give(Listing *listing, gboolean is_last)
{
    GPtrArray *places = listing->places;
    g_ptr_array_sort(places, in_walking_order);
    g_autoptr(GPtrArray) references = g_ptr_array_sized_new(places->len);
    for (guint i = 0; i < places->len; i++)
        g_ptr_array_add(references, strrchr(places->pdata[i], ' ') + 1);
    listing->take(references, is_last && !listing->has_given, listing->data);
    listing->has_given = TRUE;
    g_ptr_array_set_size(places, 0);
}

static gboolean note(DsDocument *document, gpointer data)
{
    Listing *listing = data;
    listing->count++;
    if (listing->trees && ds_artifact_takes_tree(document))
        g_hash_table_add(listing->trees, ds_id_as_key(document->id));
    if (listing->trees && document->level && g_hash_table_contains(listing->trees, ds_id_as_key(document->root_id)))
        return !ds_run_stopping(listing->run);
    g_autofree char *reference = ds_reference_new(document->id, document->root_id);
    const char *locator = document->locator ? document->locator : "";
    g_ptr_array_add(listing->places, g_strdup_printf("%.16s%s %s", document->root_id, locator, reference));
    if (listing->places->len == MOST_SORTED)
        give(listing, FALSE);
    return !ds_run_stopping(listing->run);
}

/* Takes the query. */
static gboolean list(DsIndex *index, DsQuery *given, Listing *listing, GError **error)
{
    g_autoptr(DsQuery) query = given;
    g_autoptr(GPtrArray) places = listing->places = g_ptr_array_new_with_free_func(g_free);
    if (!index->scroll(index, &(DsScroll){query}, note, listing, error))
        return FALSE;
    if (ds_run_stopping(listing->run))
        return ds_fail_interrupted(error);
    if (places->len)
        give(listing, !listing->trees);
    return TRUE;
}

static DsQuery *embedded(void)
{
    return ds_query_range(DS_FIELD_LEVEL, 1, G_MAXINT64);
}

gboolean ds_artifact_list_tree(DsIndex *index, DsRun *run, const char *root_id, DsReferencesFunc take, gpointer data,
                               GError **error)
{
    return list(index, ds_query_and(ds_query_term(DS_FIELD_ROOT, root_id), embedded()), &(Listing){run, take, data},
                error);
}

gboolean ds_artifact_list_matches(DsIndex *index, DsRun *run, const DsQuery *query, DsReferencesFunc take,
                                  gpointer data, guint64 *count, GError **error)
{
    g_autoptr(GHashTable) trees = g_hash_table_new(NULL, NULL);
    Listing listing = {run, take, data, trees};
    gboolean listed = list(index, ds_query_and(ds_query_copy(query), ds_query_not(embedded())), &listing, error) &&
                      list(index, ds_query_and(ds_query_copy(query), embedded()), &listing, error);
    *count = listing.count;
    return listed;
}
