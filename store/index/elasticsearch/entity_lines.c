#include "store/index/elasticsearch/entity_lines.h"

#include "store/document_json.h"
#include "store/index/elasticsearch/action.h"

typedef struct {
    char *id, *source;
    gboolean stored, exists, created;
    gint64 sequence_number, primary_term; /* of the last write from here */
} Entity;

struct DsEntityLines {
    char *routing;
    GArray *entities;
    GPtrArray *sent;
    guint most_at_once;
};

static void clear_entity(gpointer entity)
{
    g_free(((Entity *)entity)->id);
    g_free(((Entity *)entity)->source);
}

DsEntityLines *ds_entity_lines_new(const DsDocument *document, const GPtrArray *entities)
{
    DsEntityLines *self = g_new(DsEntityLines, 1);
    *self =
        (DsEntityLines){g_strdup(document->root_id ? document->root_id : document->id),
                        g_array_sized_new(FALSE, FALSE, sizeof(Entity), entities->len), g_ptr_array_new(), G_MAXUINT};
    g_array_set_clear_func(self->entities, clear_entity);
    for (guint i = 0; i < entities->len; i++) {
        const DsEntity *given = entities->pdata[i];
        GString *source = g_string_new(NULL);
        ds_entity_json(source, document, given);
        Entity entity = {g_strdup(given->id), g_string_free(source, FALSE)};
        g_array_append_val(self->entities, entity);
    }
    return self;
}

void ds_entity_lines_free(DsEntityLines *self)
{
    g_free(self->routing);
    g_array_unref(self->entities);
    g_ptr_array_unref(self->sent);
    g_free(self);
}

guint ds_entity_lines_store(DsEntityLines *self, GString *lines)
{
    g_string_truncate(lines, 0);
    g_ptr_array_set_size(self->sent, 0);
    for (guint i = 0; i < self->entities->len && self->sent->len < self->most_at_once; i++) {
        Entity *entity = &g_array_index(self->entities, Entity, i);
        if (entity->stored)
            continue;
        g_ptr_array_add(self->sent, entity);
        ds_action_begin(lines, entity->exists ? "update" : "create", entity->id, self->routing);
        g_string_append(lines, DS_ACTION_END);
        if (entity->exists)
            g_string_append_printf(lines, "{\"doc\":{},\"detect_noop\":false,\"upsert\":%s}\n", entity->source);
        else
            g_string_append_c(g_string_append(lines, entity->source), '\n');
    }
    return self->sent->len;
}

guint ds_entity_lines_take_back(const DsEntityLines *self, GString *lines)
{
    guint actions = 0;
    g_string_truncate(lines, 0);
    for (guint i = 0; i < self->entities->len; i++) {
        const Entity *entity = &g_array_index(self->entities, Entity, i);
        if (!entity->created)
            continue;
        ds_action_begin(lines, "delete", entity->id, self->routing);
        ds_json_member_int(lines, "if_seq_no", entity->sequence_number);
        ds_json_member_int(lines, "if_primary_term", entity->primary_term);
        g_string_append(lines, DS_ACTION_END);
        actions++;
    }
    return actions;
}

gboolean ds_entity_lines_note(DsEntityLines *self, guint action, const DsElasticReply *answer)
{
    Entity *entity = self->sent->pdata[action];
    if (answer->status == 409 && !entity->exists) {
        entity->exists = TRUE;
        return TRUE;
    }
    if (answer->status == 400)
        g_warning("the index refused the entity %.12s, in the root %.12s", entity->id, self->routing);
    if (ds_action_succeeded(answer)) {
        entity->created = answer->status == 201;
        entity->sequence_number = ds_json_get_int(answer->body, "_seq_no");
        entity->primary_term = ds_json_get_int(answer->body, "_primary_term");
    }
    entity->stored = ds_action_succeeded(answer) || answer->status == 400;
    return entity->stored;
}

gboolean ds_entity_lines_halve(DsEntityLines *self)
{
    self->most_at_once = MAX(self->sent->len / 2, 1);
    return self->sent->len > 1;
}

void ds_entity_lines_restart(DsEntityLines *self)
{
    for (guint i = 0; i < self->entities->len; i++) {
        Entity *entity = &g_array_index(self->entities, Entity, i);
        entity->exists |= entity->stored;
        entity->stored = FALSE;
    }
}
