#include "store/index/elasticsearch/schema.h"

#include "engine/error.h"
#include "store/fields.h"
#include "store/index/elasticsearch/upkeep.h"

static const unsigned char mapping[] = {
#include "store/index/elasticsearch/mapping.json.inc"
};

enum {
    FORMAT = 1,
    MOST_HEADER_FIELDS = 100, /* mail headers have room of their own, or they would take it all */
    MOST_OTHER_FIELDS = 500,
    LONGEST_KEY = 128,
};

struct DsElasticSchema {
    DsElastic *elastic;
    char *name, *uuid;
    json_object *wanted; /* mapping.json */
    json_object *meta;   /* the mapping's _meta, where other programs may keep things too */
    GHashTable *text_fields;
    gint64 generation; /* how often the index has been emptied */
    gboolean filled;
    gboolean saved; /* the server has our mapping, and those two */
    GHashTable *keys;
    guint header_keys, other_keys;
};

void ds_elastic_schema_free(DsElasticSchema *schema)
{
    if (!schema)
        return;
    g_free(schema->name);
    g_free(schema->uuid);
    json_object_put(schema->wanted);
    json_object_put(schema->meta);
    g_hash_table_unref(schema->text_fields);
    g_hash_table_unref(schema->keys);
    g_free(schema);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(DsElasticSchema, ds_elastic_schema_free)

static guint *key_count(DsElasticSchema *schema, const char *key)
{
    gboolean is_header = g_str_has_prefix(key, DS_METADATA_KEY_PREFIX "message_raw_header_");
    return is_header ? &schema->header_keys : &schema->other_keys;
}

gboolean ds_elastic_schema_admit(DsElasticSchema *schema, const char *key)
{
    if (g_hash_table_contains(schema->keys, key))
        return TRUE;
    guint *count = key_count(schema, key);
    if (*count >= (count == &schema->header_keys ? MOST_HEADER_FIELDS : MOST_OTHER_FIELDS) || strlen(key) > LONGEST_KEY)
        return FALSE;
    ++*count;
    return g_hash_table_add(schema->keys, g_strdup(key));
}

static void learn_keys(DsElasticSchema *schema, json_object *description)
{
    json_object *fields = ds_json_get(description, "mappings.properties.metadata.properties");
    if (!json_object_is_type(fields, json_type_object))
        return;
    json_object_iter field;
    json_object_object_foreachC(fields, field)
    {
        *key_count(schema, field.key) += g_hash_table_add(schema->keys, g_strdup(field.key));
    }
}

static void learn_text_fields(DsElasticSchema *schema, json_object *fields, const char *outer)
{
    if (!json_object_is_type(fields, json_type_object))
        return;
    json_object_iter field;
    json_object_object_foreachC(fields, field)
    {
        g_autofree char *name = g_strconcat(outer, *outer ? "." : "", field.key, NULL);
        learn_text_fields(schema, ds_json_get(field.val, "properties"), name);
        learn_text_fields(schema, ds_json_get(field.val, "fields"), name);
        gboolean keeps_accents = g_strcmp0(ds_json_get_string(field.val, "analyzer"), "folding") != 0;
        if (g_strcmp0(ds_json_get_string(field.val, "type"), "text") == 0)
            g_hash_table_insert(schema->text_fields, g_steal_pointer(&name), GINT_TO_POINTER(keeps_accents));
    }
}

GHashTable *ds_elastic_schema_text_fields(const DsElasticSchema *schema)
{
    return schema->text_fields;
}

char *ds_elastic_schema_identity(const DsElasticSchema *schema)
{
    g_autofree char *both = g_strdup_printf("%s %" G_GINT64_FORMAT, schema->uuid, schema->generation);
    return g_compute_checksum_for_string(G_CHECKSUM_MD5, both, -1);
}

static gboolean create(DsElasticSchema *schema, guint shards, GError **error)
{
    json_object_object_add(ds_json_get(schema->wanted, "settings"), "index.number_of_shards",
                           json_object_new_int64(MAX(shards, 1)));
    g_autofree char *path = g_strconcat("/", schema->name, NULL);
    g_auto(DsElasticReply) reply = {0};
    return ds_elastic_send(schema->elastic, "PUT", path, json_object_to_json_string(schema->wanted), &reply, error) &&
           (reply.status == 200 ||
            g_strcmp0(ds_json_get_string(reply.body, "error.type"), "resource_already_exists_exception") == 0 ||
            ds_elastic_fail(schema->elastic, &reply, error));
}

static json_object *describe(DsElasticSchema *schema, const DsIndexAddress *address, GError **error)
{
    g_autofree char *path = g_strconcat("/", schema->name, NULL);
    g_auto(DsElasticReply) reply = {0};
    if (!ds_elastic_send(schema->elastic, "GET", path, NULL, &reply, error))
        return NULL;
    if (reply.status == 404 && address->create &&
        (!create(schema, address->shards, error) ||
         !ds_elastic_send(schema->elastic, "GET", path, NULL, &reply, error)))
        return NULL;
    /* The reply is keyed by the index's own name, which differs when the project's is an alias. */
    gboolean is_one = json_object_is_type(reply.body, json_type_object) && json_object_object_length(reply.body) == 1;
    if (reply.status == 404)
        ds_fail(error, DS_ERROR_NOT_FOUND, "Elasticsearch has no index %s; run `ds index FOLDER`", schema->name);
    else if (reply.status != 200)
        ds_elastic_fail(schema->elastic, &reply, error);
    else if (!is_one)
        ds_fail(error, DS_ERROR_FAILED, "%s is not one index at --elasticsearchAddress", schema->name);
    else
        return json_object_get(lh_entry_v(json_object_get_object(reply.body)->head));
    return NULL;
}

/* Datashare's `project delete` removes the documents and leaves the index. */
static gboolean notice_emptying(DsElasticSchema *schema, GError **error)
{
    g_autofree char *path = g_strdup_printf("/%s/_count?terminate_after=1&q=_exists_:ds.version", schema->name);
    for (gboolean refreshed = FALSE;; refreshed = TRUE) {
        g_autoptr(json_object) reply = ds_elastic_ask(schema->elastic, "GET", path, NULL, error);
        if (!reply || ds_json_get_int(reply, "count"))
            return reply != NULL;
        if (refreshed)
            break;
        if (!ds_elastic_refresh(schema->elastic, schema->name, error))
            return FALSE;
    }
    schema->generation++;
    schema->filled = schema->saved = FALSE;
    return TRUE;
}

DsElasticSchema *ds_elastic_schema_open(DsElastic *elastic, const DsIndexAddress *address, GError **error)
{
    g_autoptr(DsElasticSchema) schema = g_new0(DsElasticSchema, 1);
    schema->elastic = elastic;
    schema->name = g_uri_escape_string(address->project, NULL, FALSE);
    schema->wanted = ds_json_parse((const char *)mapping, sizeof mapping - 1);
    schema->keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    schema->text_fields = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(json_object) description = describe(schema, address, error);
    if (!description)
        return NULL;

    json_object *all_meta = ds_json_get(description, "mappings._meta"), *meta = ds_json_get(all_meta, "docsieve");
    schema->meta = all_meta ? json_object_get(all_meta) : json_object_new_object();
    if (ds_json_get_int(meta, "format") > FORMAT) {
        ds_fail(error, DS_ERROR_FAILED, "the index %s has format %d, and this Docsieve reads format %d; upgrade it",
                schema->name, (int)ds_json_get_int(meta, "format"), FORMAT);
        return NULL;
    }
    if (g_strcmp0(ds_json_get_string(description, "mappings.properties.join.type"), "join") != 0) {
        ds_fail(error, DS_ERROR_FAILED, "the index %s lacks Datashare's mapping; delete it, or name another project",
                schema->name);
        return NULL;
    }
    schema->uuid = g_strdup(ds_json_get_string(description, "settings.index.uuid"));
    schema->generation = ds_json_get_int(meta, "generation");
    schema->filled = ds_json_get_int(meta, "filled") != 0;
    schema->saved = meta != NULL;
    learn_text_fields(schema, ds_json_get(description, "mappings.properties"), "");
    learn_keys(schema, description);
    learn_keys(schema, schema->wanted);
    return !schema->filled || notice_emptying(schema, error) ? g_steal_pointer(&schema) : NULL;
}

static gboolean save(DsElasticSchema *schema, GError **error)
{
    g_autofree char *path = g_strdup_printf("/%s/_mapping", schema->name);
    json_object *own = json_object_new_object();
    json_object_object_add(own, "format", json_object_new_int(FORMAT));
    json_object_object_add(own, "generation", json_object_new_int64(schema->generation));
    json_object_object_add(own, "filled", json_object_new_boolean(schema->filled));
    json_object_object_add(schema->meta, "docsieve", own);
    g_autofree char *body =
        g_strdup_printf("{\"_meta\":%s,\"properties\":{\"ds\":%s}}", json_object_to_json_string(schema->meta),
                        json_object_to_json_string(ds_json_get(schema->wanted, "mappings.properties.ds")));
    g_autoptr(json_object) reply = ds_elastic_ask(schema->elastic, "PUT", path, body, error);
    schema->saved = reply != NULL;
    return schema->saved;
}

/* No project's name has a dot, so this is never another's index. */
static char *alias_of(const DsElasticSchema *schema)
{
    g_autofree char *identity = ds_elastic_schema_identity(schema);
    return g_strdup_printf("%s.docsieve-%.12s", schema->name, identity);
}

static gboolean change_alias(DsElasticSchema *schema, const char *method, gboolean *done, GError **error)
{
    g_autofree char *alias = alias_of(schema);
    g_autofree char *path = g_strdup_printf("/%s/_alias/%s", schema->name, alias);
    g_auto(DsElasticReply) reply = {0};
    if (!ds_elastic_send(schema->elastic, method, path, NULL, &reply, error))
        return FALSE;
    *done = reply.status == 200;
    /* 400 is the answer when the project's name is an alias itself. */
    return *done || reply.status == 403 || reply.status == 400 || g_str_equal(method, "DELETE") ||
           ds_elastic_fail(schema->elastic, &reply, error);
}

char *ds_elastic_schema_prepare(DsElasticSchema *schema, gboolean *is_alias, GError **error)
{
    if ((!schema->saved && !save(schema, error)) || !change_alias(schema, "PUT", is_alias, error))
        return NULL;
    return *is_alias ? alias_of(schema) : g_strdup(schema->name);
}

gboolean ds_elastic_schema_note_filled(DsElasticSchema *schema, GError **error)
{
    if (schema->filled)
        return TRUE;
    schema->filled = TRUE;
    return save(schema, error);
}

gboolean ds_elastic_schema_renew(DsElasticSchema *schema, GError **error)
{
    if (!change_alias(schema, "DELETE", &(gboolean){FALSE}, error))
        return FALSE;
    schema->generation++;
    schema->filled = FALSE;
    return save(schema, error);
}
