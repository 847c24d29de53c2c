/* The paths in a query that also stand for the duplicates there. A join leads from a duplicate to its root, but not on
 * to what is inside that, so the roots are looked up first. */
#include "engine/error.h"
#include "store/index/elasticsearch/reading.h"
#include "store/index/elasticsearch/record.h"
#include "store/index/elasticsearch/translate.h"
#include "store/index/phrase.h"

enum {
    MOST_ROOTS = 500000 /* their ids fit in one request */
};

/* A duplicate's path is stored as a URI, where one character can take twelve. So this can match too much. */
static char *uri_pattern(const DsQuery *leaf)
{
    GString *pattern = g_string_new("file://");
    for (const char *c = leaf->text; *c; c++) {
        gboolean is_escaped = leaf->kind == DS_QUERY_WILDCARD && c[0] == '\\' && c[1];
        c += is_escaped;
        if (*c == '*' || *c == '?')
            g_string_append_c(pattern, '*');
        else
            g_string_append_uri_escaped(pattern, (char[]){*c, '\0'}, G_URI_RESERVED_CHARS_ALLOWED_IN_PATH, FALSE);
    }
    return g_string_free(g_string_append(pattern, leaf->field == DS_FIELD_DIRNAME ? "*" : ""), FALSE);
}

static char *uri_clause(const DsQuery *leaf)
{
    g_autofree char *pattern = uri_pattern(leaf);
    GString *clause = g_string_new("{\"wildcard\":{");
    ds_json_member(clause, "path", pattern);
    return g_string_free(g_string_append(clause, "}}"), FALSE);
}

/* Leaves out those of a root that was read in such a place itself, since its own path finds it. */
static char *duplicates_clause(const DsQuery *leaf, GHashTable *text_fields)
{
    gboolean is_words = ds_field_is_text(leaf->field);
    g_autofree char *there = is_words ? ds_elastic_words_clause(leaf, text_fields) : uri_clause(leaf);
    g_autofree char *own = is_words ? g_strdup(there) : ds_elastic_clause(leaf, NULL);
    return g_strdup_printf("{\"bool\":{\"filter\":[{\"term\":{\"type\":\"Duplicate\"}},%s],"
                           "\"must_not\":{\"has_parent\":{\"parent_type\":\"Document\",\"query\":%s}}}}",
                           there, own);
}

/* Whether a duplicate that the clause found is one that the leaf asks for. */
static gboolean is_in_place(const DsQuery *leaf, json_object *hit)
{
    if (ds_field_is_text(leaf->field))
        return TRUE;
    g_autofree char *path = ds_elastic_duplicate_path(hit);
    g_autofree char *folder = leaf->field == DS_FIELD_DIRNAME ? g_path_get_dirname(path) : NULL;
    const char *place = folder ? folder : path;
    return leaf->kind == DS_QUERY_WILDCARD ? ds_glob_matches(leaf->text, place) : g_str_equal(leaf->text, place);
}

typedef struct {
    DsElasticIndex *index;
    const DsQuery *leaf;
    DsQuery *roots;
    GHashTable *seen; /* borrows the ids of `roots` */
    guint room;       /* for more roots in the whole query */
} Lookup;

static gboolean add_root(json_object *hit, gpointer data)
{
    Lookup *lookup = data;
    const char *root = ds_json_get_string(hit, "_source.documentId");
    if (root && !g_hash_table_contains(lookup->seen, root) && is_in_place(lookup->leaf, hit)) {
        DsQuery *term = ds_query_term(DS_FIELD_ROOT, root);
        ds_query_add(lookup->roots, term);
        g_hash_table_add(lookup->seen, term->text);
        lookup->room--;
    }
    return lookup->room > 0;
}

/* Replaces each leaf `with_copies` by the choice between itself and the roots that it finds through them. */
static gboolean resolve(Lookup *lookup, DsQuery **query, GError **error)
{
    const GPtrArray *children = (*query)->children;
    for (guint i = 0; children && i < children->len; i++)
        if (!resolve(lookup, (DsQuery **)&children->pdata[i], error))
            return FALSE;
    if (!(*query)->with_copies)
        return TRUE;

    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree char *clause = duplicates_clause(*query, ds_elastic_schema_text_fields(lookup->index->schema));
    lookup->leaf = *query;
    lookup->seen = seen;
    lookup->roots = ds_query_branch(DS_QUERY_OR, NULL);
    lookup->roots->boost = lookup->leaf->boost;
    *query = ds_query_or(*query, lookup->roots);
    return ds_elastic_scroll(lookup->index, &(DsElasticScroll){clause, "[\"path\",\"documentId\"]"}, add_root, lookup,
                             error) &&
           (lookup->room || ds_fail(error, DS_ERROR_USAGE,
                                    "%s holds copies of over %d files that were read elsewhere; name a smaller folder",
                                    lookup->leaf->text, MOST_ROOTS));
}

char *ds_elastic_select(DsElasticIndex *self, const DsQuery *query, GError **error)
{
    g_autoptr(DsQuery) resolved = ds_query_copy(query);
    if (!ds_elastic_revive(self, error) || !resolve(&(Lookup){self, .room = MOST_ROOTS + 1}, &resolved, error))
        return NULL;
    return ds_elastic_clause(resolved, ds_elastic_schema_text_fields(self->schema));
}
