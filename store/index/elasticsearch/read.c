/* The verbs that fetch, count and list records. */
#include "store/index/elasticsearch/reading.h"
#include "store/index/elasticsearch/record.h"
#include "store/index/elasticsearch/translate.h"

#define ALL_BUT_TEXT "{\"excludes\":[\"content\",\"content_translated\"]}"

typedef struct {
    union {
        DsDocumentFunc document;
        DsDuplicateFunc duplicate;
        DsEntityFunc entity;
    };
    gpointer data;
    gboolean with_content;
} Visitor;

static gboolean visit_document(json_object *hit, gpointer data)
{
    const Visitor *visitor = data;
    g_autoptr(DsDocument) document = ds_elastic_document(hit, visitor->with_content);
    return !document || visitor->document(document, visitor->data);
}

static gboolean scroll_documents(DsIndex *index, const DsScroll *wanted, DsDocumentFunc visit, gpointer data,
                                 GError **error)
{
    g_autofree char *clause = ds_elastic_select(DS_ELASTIC(index), wanted->query, error);
    g_autofree char *slice = g_strdup_printf("{\"id\":%u,\"max\":%u}", wanted->slice, wanted->slices);
    DsElasticScroll scroll = {
        .clause = clause,
        .source = wanted->with_content ? "true" : ALL_BUT_TEXT,
        .sort = wanted->by_language ? "[\"language\"]" : NULL,
        .slice = wanted->slices > 1 ? slice : NULL,
        .page_size = wanted->with_content ? MIN(DS_ELASTIC(index)->scroll_size, 2 * DS_TEXTS_AT_ONCE) : 0,
    };
    return clause && ds_elastic_scroll(DS_ELASTIC(index), &scroll, visit_document,
                                       &(Visitor){{.document = visit}, data, wanted->with_content}, error);
}

static gboolean visit_duplicate(json_object *hit, gpointer data)
{
    const Visitor *visitor = data;
    g_autofree char *path = ds_elastic_duplicate_path(hit);
    DsDuplicate duplicate = {ds_json_get_string(hit, "_id"), path, ds_json_get_string(hit, "_source.documentId")};
    return !duplicate.document_id || visitor->duplicate(&duplicate, visitor->data);
}

static gboolean scroll_duplicates(DsIndex *index, const char *document_id, DsDuplicateFunc visit, gpointer data,
                                  GError **error)
{
    g_autoptr(GString) clause = g_string_new("{\"bool\":{\"filter\":[{\"term\":{\"type\":\"Duplicate\"}}");
    if (document_id) {
        ds_json_member(g_string_append(clause, ",{\"term\":{"), "documentId", document_id);
        g_string_append(clause, "}}");
    }
    DsElasticScroll scroll = {g_string_append(clause, "]}}")->str, "true"};
    return ds_elastic_scroll(DS_ELASTIC(index), &scroll, visit_duplicate, &(Visitor){{.duplicate = visit}, data},
                             error);
}

static gboolean visit_entity(json_object *hit, gpointer data)
{
    const Visitor *visitor = data;
    DsEntity *entity = ds_elastic_entity(hit);
    gboolean goes_on = !entity->mention || !entity->category ||
                       visitor->entity(ds_json_get_string(hit, "_source.join.parent"), entity, visitor->data);
    ds_entity_free(entity);
    return goes_on;
}

static gboolean scroll_entities(DsIndex *index, const DsQuery *query, DsEntityFunc visit, gpointer data, GError **error)
{
    g_autofree char *documents = ds_elastic_select(DS_ELASTIC(index), query, error);
    g_autofree char *clause = documents ? ds_elastic_entity_clause(documents, NULL) : NULL;
    return clause && ds_elastic_scroll(DS_ELASTIC(index), &(DsElasticScroll){clause, "true"}, visit_entity,
                                       &(Visitor){{.entity = visit}, data}, error);
}

static gboolean keep_document(json_object *hit, gpointer document)
{
    *(DsDocument **)document = ds_elastic_document(hit, TRUE);
    return FALSE;
}

static gboolean get(DsIndex *index, const char *id, const char *root_id, DsDocument **document, GError **error)
{
    DsElasticIndex *self = DS_ELASTIC(index);
    *document = NULL;
    if (!*id)
        return TRUE;
    g_autofree char *escaped_id = g_uri_escape_string(id, NULL, FALSE);
    g_autofree char *routing = g_uri_escape_string(root_id ? root_id : id, NULL, FALSE);
    g_autofree char *path = g_strdup_printf("/%s/_doc/%s?routing=%s", self->name, escaped_id, routing);
    g_auto(DsElasticReply) reply = {0};
    if (!ds_elastic_revive(self, error) || !ds_elastic_send(self->elastic, "GET", path, NULL, &reply, error))
        return FALSE;
    if (!ds_json_get(reply.body, "found"))
        return ds_elastic_fail(self->elastic, &reply, error);
    *document = ds_elastic_document(reply.body, TRUE);
    if (*document || root_id)
        return TRUE;
    g_autoptr(DsQuery) query = ds_query_term(DS_FIELD_ID, id);
    g_autofree char *clause = ds_elastic_clause(query, NULL);
    return ds_elastic_scroll(self, &(DsElasticScroll){clause, "true"}, keep_document, document, error);
}

static gboolean count_documents(DsIndex *index, const DsQuery *query, guint64 *count, GError **error)
{
    g_autofree char *clause = ds_elastic_select(DS_ELASTIC(index), query, error);
    g_autoptr(json_object) reply =
        clause && ds_elastic_catch_up(DS_ELASTIC(index), error)
            ? ds_elastic_post(DS_ELASTIC(index), "_count", g_strdup_printf("{\"query\":%s}", clause), error)
            : NULL;
    *count = ds_json_get_int(reply, "count");
    return reply != NULL;
}

void ds_elastic_add_reading(DsIndex *index)
{
    index->get = get;
    index->scroll = scroll_documents;
    index->count = count_documents;
    index->search = ds_elastic_search;
    index->facet = ds_elastic_facet;
    index->scroll_duplicates = scroll_duplicates;
    index->scroll_entities = scroll_entities;
}
