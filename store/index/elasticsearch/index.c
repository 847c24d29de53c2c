#include "store/index/elasticsearch/index.h"

#include "engine/error.h"
#include "engine/lock.h"
#include "store/index/elasticsearch/reading.h"
#include "store/index/elasticsearch/upkeep.h"

enum {
    DEFAULT_SCROLL_MS = 60000,
    DEFAULT_SCROLL_SIZE = 1000,
};

/* Called with the mutex held. Keeps `cause` as the handle's final failure unless it has one, and reports that. */
static gboolean is_sound(DsElasticIndex *self, const GError *cause, GError **error)
{
    if (cause && !self->failure)
        self->failure = g_error_copy(cause);
    if (self->failure)
        g_propagate_error(error, g_error_copy(self->failure));
    return !self->failure;
}

gboolean ds_elastic_revive(DsElasticIndex *self, GError **error)
{
    DS_HOLD(&self->mutex);
    if (!self->deleted)
        return TRUE;
    DsIndexAddress address = {.project = self->name, .create = TRUE, .shards = self->shards};
    DsElasticSchema *schema = ds_elastic_schema_open(self->elastic, &address, error);
    if (!schema)
        return FALSE;
    ds_elastic_schema_free(self->schema);
    self->schema = schema;
    self->deleted = FALSE;
    g_free(self->base.identity);
    self->base.identity = ds_elastic_schema_identity(schema);
    return TRUE;
}

static DsBulk *begin_writing(DsElasticIndex *self, GError **error)
{
    if (!ds_elastic_revive(self, error))
        return NULL;
    DS_HOLD(&self->mutex);
    g_autoptr(GError) cause = NULL;
    if (!self->bulk && !self->failure) {
        gboolean is_alias;
        g_autofree char *target = ds_elastic_schema_prepare(self->schema, &is_alias, &cause);
        self->bulk = target ? ds_bulk_new(self->elastic, target, is_alias) : NULL;
    }
    return is_sound(self, cause, error) ? self->bulk : NULL;
}

static gboolean submit(DsIndex *index, DsIndexChange *change, GError **error)
{
    DsBulk *bulk = begin_writing(DS_ELASTIC(index), error);
    if (!bulk)
        ds_index_change_free(change);
    return bulk && ds_bulk_add(bulk, change, error);
}

static gboolean admit_key(const char *key, gpointer data)
{
    DsElasticIndex *self = data;
    DS_HOLD(&self->mutex);
    return ds_elastic_schema_admit(self->schema, key);
}

static gboolean write_document(DsIndex *index, const DsDocument *document, GError **error)
{
    DsElasticIndex *self = DS_ELASTIC(index);
    if (!submit(index, ds_index_change_write(document, admit_key, self), error))
        return FALSE;
    DS_HOLD(&self->mutex);
    ds_witness_note_write(&self->witness, document);
    return TRUE;
}

static gboolean patch(DsIndex *index, const DsDocument *values, DsPatchFields fields, GError **error)
{
    return (!(fields & DS_PATCH_CATEGORY) || submit(index, ds_index_change_categorize(values), error)) &&
           (!(fields & ~DS_PATCH_CATEGORY) || submit(index, ds_index_change_patch(values, fields), error));
}

static gboolean write_duplicate(DsIndex *index, const DsDuplicate *duplicate, GError **error)
{
    return submit(index, ds_index_change_duplicate(duplicate), error);
}

static gboolean write_entities(DsIndex *index, const DsDocument *document, const char *pipeline, GPtrArray *entities,
                               GError **error)
{
    return submit(index, ds_index_change_entities(document, pipeline, entities), error);
}

static gboolean remove_document(DsIndex *index, const char *id, const char *root_id, GError **error)
{
    DsElasticIndex *self = DS_ELASTIC(index);
    g_autoptr(DsDocument) stored = NULL;
    if (!root_id && !index->get(index, id, NULL, &stored, error))
        return FALSE;
    g_mutex_lock(&self->mutex);
    ds_witness_note_removal(&self->witness, id);
    g_mutex_unlock(&self->mutex);
    return submit(index, ds_index_change_remove(id, stored ? stored->root_id : root_id), error);
}

static gboolean remove_duplicate(DsIndex *index, const DsDuplicate *duplicate, GError **error)
{
    return submit(index, ds_index_change_remove(duplicate->id, duplicate->document_id), error);
}

static gboolean sync_index(DsIndex *index, GError **error)
{
    DsElasticIndex *self = DS_ELASTIC(index);
    g_mutex_lock(&self->mutex);
    DsBulk *bulk = self->failure ? NULL : self->bulk;
    g_auto(DsWitness) witness = ds_witness_copy(&self->witness);
    g_mutex_unlock(&self->mutex);

    g_autoptr(GError) cause = NULL;
    gboolean gone = FALSE;
    gboolean sent =
        bulk && ds_bulk_wait(bulk, &cause) && ds_witness_look(&witness, self->elastic, self->name, &gone, &cause);

    DS_HOLD(&self->mutex);
    if (sent && !self->failure)
        ds_witness_conclude(&self->witness, &witness, gone, self->schema, self->name, &cause);
    return is_sound(self, cause, error);
}

static gboolean clear(DsIndex *index, GError **error)
{
    DsElasticIndex *self = DS_ELASTIC(index);
    DS_HOLD(&self->mutex);
    g_clear_pointer(&self->bulk, ds_bulk_free);
    ds_witness_clear(&self->witness);
    g_autofree char *path = g_strconcat("/", self->name, NULL);
    g_auto(DsElasticReply) reply = {0};
    if (!ds_elastic_send(self->elastic, "DELETE", path, NULL, &reply, error))
        return FALSE;
    self->deleted = reply.status == 200 || reply.status == 404;
    /* An index behind an alias, or that this account may not delete, is emptied instead. Its identity goes first: a
     * clearing that is cut short must not leave files that count as done. */
    if (!self->deleted && (!ds_elastic_schema_renew(self->schema, error) ||
                           !ds_elastic_delete_matching(self->elastic, self->name, "{\"match_all\":{}}", error)))
        return FALSE;
    g_free(index->identity);
    index->identity = self->deleted ? g_uuid_string_random() : ds_elastic_schema_identity(self->schema);
    return TRUE;
}

static void close_index(DsIndex *index)
{
    DsElasticIndex *self = DS_ELASTIC(index);
    ds_elastic_stop_waiting(self->elastic);
    ds_bulk_free(self->bulk);
    ds_elastic_schema_free(self->schema);
    ds_elastic_free(self->elastic);
    ds_witness_clear(&self->witness);
    g_clear_error(&self->failure);
    g_free(self->name);
    g_free(index->identity);
    g_free(self);
}

DsIndex *ds_elasticsearch_open(const DsIndexAddress *address, GError **error)
{
    DsElastic *elastic = ds_elastic_new(address, error);
    if (!elastic)
        return NULL;
    DsElasticIndex *self = g_new(DsElasticIndex, 1);
    *self = (DsElasticIndex){
        .base = {.write = write_document,
                 .patch = patch,
                 .write_duplicate = write_duplicate,
                 .write_entities = write_entities,
                 .sync = sync_index,
                 .remove = remove_document,
                 .remove_duplicate = remove_duplicate,
                 .clear = clear,
                 .close = close_index},
        .elastic = elastic,
        .name = g_uri_escape_string(address->project, NULL, FALSE),
        .shards = address->shards,
        .scroll_ms = address->scroll_ms > 0 ? address->scroll_ms : DEFAULT_SCROLL_MS,
        .scroll_size = address->scroll_size ? address->scroll_size : DEFAULT_SCROLL_SIZE,
        .schema = ds_elastic_schema_open(elastic, address, error),
    };
    g_autoptr(DsIndex) index = &self->base;
    if (!self->schema || (address->create && !begin_writing(self, error)))
        return NULL;
    ds_elastic_add_reading(index);
    index->identity = ds_elastic_schema_identity(self->schema);
    return g_steal_pointer(&index);
}
