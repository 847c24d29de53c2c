#include "stages/provenance.h"

#include <string.h>

#include "engine/error.h"
#include "store/index/query.h"

enum {
    LONGEST_NAME = 160,
    KEPT_ENDING = 24,
};

static gboolean collect_two(DsDocument *document, gpointer ids)
{
    g_ptr_array_add(ids, g_strdup(document->id));
    return ((GPtrArray *)ids)->len < 2;
}

typedef struct {
    const char *id;
    GPtrArray *ids;
} DuplicateSearch;

static gboolean match_duplicate(const DsDuplicate *duplicate, gpointer data)
{
    const DuplicateSearch *search = data;
    if (g_str_equal(duplicate->id, search->id))
        g_ptr_array_add(search->ids, g_strdup(duplicate->document_id));
    return !search->ids->len;
}

DsDocument *ds_find_document(DsIndex *index, const char *given, GError **error)
{
    g_autofree char *id = g_strstrip(g_ascii_strdown(given, -1));
    if (strlen(id) < DS_SHORTEST_ID || id[strspn(id, "0123456789abcdef")]) {
        ds_fail(error, DS_ERROR_USAGE,
                "\"%s\" is no id: give one that `ds search` printed, or at least its first %d digits", given,
                DS_SHORTEST_ID);
        return NULL;
    }
    DsDocument *document = NULL;
    if (!index->get(index, id, NULL, &document, error) || document)
        return document;

    g_autofree char *pattern = g_strconcat(id, "*", NULL);
    g_autoptr(DsQuery) query = ds_query_leaf(DS_QUERY_WILDCARD, DS_FIELD_ID, pattern);
    g_autoptr(GPtrArray) ids = g_ptr_array_new_with_free_func(g_free);
    if (!index->scroll(index, &(DsScroll){query}, collect_two, ids, error) ||
        (!ids->len && !index->scroll_duplicates(index, NULL, match_duplicate, &(DuplicateSearch){id, ids}, error)) ||
        (ids->len == 1 && !index->get(index, ids->pdata[0], NULL, &document, error)))
        return NULL;
    if (ids->len > 1)
        ds_fail(error, DS_ERROR_USAGE, "several ids start with %s; give more of it", id);
    else if (!document)
        ds_fail(error, DS_ERROR_NOT_FOUND, "no document has the id %s", id);
    return document;
}

GPtrArray *ds_find_parents(DsIndex *index, const DsDocument *document, GError **error)
{
    g_autoptr(GPtrArray) parents = g_ptr_array_new_with_free_func((GDestroyNotify)ds_document_free);
    for (const DsDocument *child = document; child && child->parent_id && parents->len < document->level;) {
        DsDocument *parent = NULL;
        if (!index->get(index, child->parent_id, document->root_id, &parent, error))
            return NULL;
        if (parent)
            g_ptr_array_insert(parents, 0, parent);
        child = parent;
    }
    return g_steal_pointer(&parents);
}

typedef struct {
    DsIndex *index;
    const DsDocument *original;
    const DsDocument *twin;
    GPtrArray *places;
    guint limit;
    GError *error;
} CopySearch;

static void free_place(gpointer data)
{
    DsPlace *place = data;
    g_free(place->id);
    g_free(place->path);
    g_free(place->location);
    g_free(place);
}

static gboolean add_place(CopySearch *search, const char *path)
{
    DsPlace place = {g_strdup(search->twin->id), g_strdup(path), g_strdup(search->twin->location)};
    g_ptr_array_add(search->places, g_memdup2(&place, sizeof place));
    return search->places->len != search->limit;
}

static gboolean add_duplicate(const DsDuplicate *duplicate, gpointer search)
{
    return add_place(search, duplicate->path);
}

static gboolean add_twin(DsDocument *twin, gpointer data)
{
    CopySearch *search = data;
    search->twin = twin;
    return (g_str_equal(twin->id, search->original->id) || add_place(search, twin->path)) &&
           search->index->scroll_duplicates(search->index, twin->root_id, add_duplicate, search, &search->error) &&
           (!search->limit || search->places->len < search->limit);
}

static int by_place(gconstpointer a, gconstpointer b)
{
    const DsPlace *left = *(const DsPlace *const *)a;
    const DsPlace *right = *(const DsPlace *const *)b;
    int order = strcmp(left->path, right->path);
    return order ? order : g_strcmp0(left->location, right->location);
}

GPtrArray *ds_find_copies(DsIndex *index, const DsDocument *document, guint limit, GError **error)
{
    g_autoptr(GPtrArray) places = g_ptr_array_new_with_free_func(free_place);
    g_autoptr(DsQuery) query =
        document->digest ? ds_query_term(DS_FIELD_DIGEST, document->digest) : ds_query_term(DS_FIELD_ID, document->id);
    CopySearch search = {index, document, NULL, places, limit};
    if (!index->scroll(index, &(DsScroll){query}, add_twin, &search, error))
        return NULL;
    if (search.error) {
        g_propagate_error(error, search.error);
        return NULL;
    }
    g_ptr_array_sort(places, by_place);
    return g_steal_pointer(&places);
}

char *ds_original_name(const DsDocument *document)
{
    const char *given = document->name ? document->name : ds_metadata_get(document->metadata, DS_META_RESOURCE_NAME);
    GString *name = g_string_new(NULL);
    for (const char *at = given ? given : ""; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        gboolean plain = g_unichar_isalnum(character) || g_unichar_ismark(character) ||
                         (name->len && character < 128 && strchr(" .,+-()", (int)character));
        g_string_append_unichar(name, plain ? character : '_');
    }
    /* A message inside an Outlook file has no bytes of its own, and comes out as MIME. */
    if (!document->digest && g_str_has_suffix(name->str, ".msg"))
        g_string_overwrite(name, name->len - strlen("msg"), "eml");
    if (name->len > LONGEST_NAME) {
        const char *from = g_utf8_find_prev_char(name->str, name->str + LONGEST_NAME - KEPT_ENDING);
        const char *to = g_utf8_find_next_char(name->str + name->len - KEPT_ENDING, NULL);
        g_string_erase(name, from - name->str, to - from);
    }
    return g_string_free(name->len ? name : g_string_assign(name, "unnamed"), FALSE);
}
