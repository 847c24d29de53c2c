#include "store/index/elasticsearch/change.h"

#include "store/category.h"
#include "store/fields.h"
#include "store/index/elasticsearch/action.h"

enum {
    MOST_LOST_RACES = 3
};

static const unsigned char script[] = {
#include "store/index/elasticsearch/update.painless.inc"
};

static DsIndexChange *new_change(const char *id, const char *routing)
{
    DsIndexChange *change = g_new0(DsIndexChange, 1);
    change->id = g_strdup(id);
    change->routing = g_strdup(routing ? routing : id);
    change->lines = g_string_new(NULL);
    return change;
}

void ds_index_change_free(DsIndexChange *change)
{
    g_free(change->id);
    g_free(change->routing);
    g_string_free(change->lines, TRUE);
    g_free(change->tagging);
    g_clear_pointer(&change->entities, ds_entity_lines_free);
    g_free(change);
}

static void begin_step(DsIndexChange *change, DsIndexStep step, const char *verb)
{
    change->step = step;
    change->items = 1;
    ds_action_begin(g_string_truncate(change->lines, 0), verb, change->id, change->routing);
    g_string_append(change->lines, DS_ACTION_END);
}

#define SCRIPT_END "}}}\n"

/* Leaves the parameters open, for SCRIPT_END. */
static void begin_script(DsIndexChange *change, DsIndexStep step, const char *action)
{
    begin_step(change, step, "update");
    g_string_append(change->lines, "{\"_source\":[\"ds.staleEntities\",\"ds.drops\"],\"script\":{");
    ds_json_member(change->lines, "source", (const char *)script);
    g_string_append(change->lines, ",\"params\":{");
    ds_json_member(change->lines, "action", action);
}

static void begin_write(DsIndexChange *change, DsIndexStep step, const char *source)
{
    if (step == DS_STEP_CREATE) {
        begin_step(change, step, "create");
    } else {
        begin_script(change, step, "write");
        ds_json_key(change->lines, "document");
    }
    change->source_start = change->lines->len;
    g_string_append(g_string_append(change->lines, source), step == DS_STEP_CREATE ? "\n" : SCRIPT_END);
}

static char *source_of(const DsIndexChange *change)
{
    gsize end = change->lines->len - strlen(change->step == DS_STEP_CREATE ? "\n" : SCRIPT_END);
    return g_strndup(change->lines->str + change->source_start, end - change->source_start);
}

DsIndexChange *ds_index_change_write(const DsDocument *document, DsKeyFilter admit, gpointer data)
{
    DsDocument extracted = *document;
    extracted.tags = extracted.ner_tags = NULL;
    extracted.content = document->content ? document->content : "";
    DsIndexChange *change = new_change(document->id, document->root_id);
    begin_step(change, DS_STEP_CREATE, "create");
    change->source_start = change->lines->len;
    ds_document_stored_json(change->lines, &extracted, admit, data);
    g_string_append_c(change->lines, '\n');
    return change;
}

DsIndexChange *ds_index_change_patch(const DsDocument *values, DsPatchFields fields)
{
    DsIndexChange *change = new_change(values->id, values->root_id);
    begin_script(change, DS_STEP_LAST, "patch");
    if (fields & DS_PATCH_STATE) {
        ds_json_member(change->lines, "state", ds_state_name(values->state));
        ds_json_member(change->lines, "reason", values->reason);
    }
    if (fields & DS_PATCH_CHILDREN)
        ds_json_member_int(change->lines, "children", values->children);
    g_string_append(change->lines, SCRIPT_END);
    return change;
}

DsIndexChange *ds_index_change_categorize(const DsDocument *values)
{
    DsIndexChange *change = new_change(values->id, values->root_id);
    begin_script(change, DS_STEP_LAST, "categorize");
    ds_json_member(change->lines, "type", values->content_type);
    ds_json_member(change->lines, "category", ds_category(values->content_type));
    g_string_append(change->lines, SCRIPT_END);
    return change;
}

/* String.hashCode(), which is the one digest that an update script can compute. */
static gint32 java_hash(const char *text)
{
    guint32 hash = 0;
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar character = g_utf8_get_char(text);
        if (character > 0xffff) {
            hash = 31 * hash + 0xd800 + ((character - 0x10000) >> 10);
            character = 0xdc00 + (character & 0x3ff);
        }
        hash = 31 * hash + character;
    }
    return (gint32)hash;
}

/* The tag comes last, so that it is never there without its entities. */
static void go_on_tagging(DsIndexChange *change)
{
    change->step = DS_STEP_STORE_ENTITIES;
    change->items = ds_entity_lines_store(change->entities, change->lines);
    if (change->items)
        return;
    begin_script(change, DS_STEP_TAG, "tag");
    ds_json_member_int(change->lines, "drops", change->drops);
    g_string_append_printf(change->lines, ",%s" SCRIPT_END, change->tagging);
}

DsIndexChange *ds_index_change_entities(const DsDocument *document, const char *pipeline, GPtrArray *entities)
{
    DsIndexChange *change = new_change(document->id, document->root_id);
    const char *text = document->content ? document->content : "";
    GString *tagging = g_string_new(NULL);
    ds_json_member(tagging, "pipeline", pipeline);
    ds_json_member_int(tagging, "length", (gint64)ds_utf16_length(text, strlen(text)));
    ds_json_member_int(tagging, "hash", java_hash(text));
    change->tagging = g_string_free(tagging, FALSE);
    change->entities = ds_entity_lines_new(document, entities);
    if (document->state == DS_STATE_READ || !entities->len) {
        go_on_tagging(change);
        return change;
    }
    /* Its text is likely to be replaced, and that must drop these even if a kill has kept their tag away. */
    begin_script(change, DS_STEP_EXPECT_ENTITIES, "expect-entities");
    g_string_append(change->lines, SCRIPT_END);
    return change;
}

DsIndexChange *ds_index_change_duplicate(const DsDuplicate *duplicate)
{
    DsIndexChange *change = new_change(duplicate->id, duplicate->document_id);
    begin_step(change, DS_STEP_LAST, "index");
    ds_duplicate_json(change->lines, duplicate);
    /* Its URI hides the words of its path from a search. */
    g_autofree char *name = g_path_get_basename(duplicate->path);
    g_string_append(g_string_truncate(change->lines, change->lines->len - 1), ",\"ds\":{");
    ds_json_member_path(change->lines, "name", name);
    ds_json_member_path(change->lines, "location", duplicate->path);
    g_string_append(change->lines, "}}\n");
    return change;
}

DsIndexChange *ds_index_change_remove(const char *id, const char *routing)
{
    DsIndexChange *change = new_change(id, routing);
    change->removes = TRUE;
    begin_script(change, DS_STEP_REMOVE, "remove");
    g_string_append(change->lines, SCRIPT_END);
    return change;
}

void ds_index_change_resume(DsIndexChange *change)
{
    if (change->removes) {
        begin_step(change, DS_STEP_LAST, "delete");
        return;
    }
    begin_script(change, DS_STEP_LAST, "entities-dropped");
    g_string_append(change->lines, SCRIPT_END);
}

static gboolean advance_entities(DsIndexChange *change, json_object *answers, gsize first, DsElasticReply *failure)
{
    *failure = (DsElasticReply){0};
    for (guint i = 0; i < change->items; i++) {
        DsElasticReply answer = ds_action_answer(answers, first + i);
        if (!ds_entity_lines_note(change->entities, i, &answer))
            *failure = answer;
    }
    go_on_tagging(change);
    return !failure->status;
}

static void after_tag(DsIndexChange *change, const DsElasticReply *answer)
{
    gint64 drops = ds_json_get_int(answer->body, "get._source.ds.drops");
    if (g_strcmp0(ds_json_get_string(answer->body, "result"), "updated") != 0) {
        /* The text has changed, or the document has gone. */
        change->items = ds_entity_lines_take_back(change->entities, change->lines);
        change->step = change->items ? DS_STEP_TAKE_BACK_ENTITIES : DS_STEP_DONE;
    } else if (drops != change->drops) {
        /* It was not tagged, since these may have been dropped with those of an earlier text. */
        change->drops = drops;
        ds_entity_lines_restart(change->entities);
        go_on_tagging(change);
    } else {
        change->step = DS_STEP_DONE;
    }
}

static gboolean is_missing(const DsElasticReply *answer)
{
    return answer->status == 404 &&
           g_strcmp0(ds_json_get_string(answer->body, "error.type"), "index_not_found_exception") != 0;
}

static gboolean will_do(DsIndexStep step, const DsElasticReply *answer)
{
    return ds_action_succeeded(answer) || (is_missing(answer) && step != DS_STEP_CREATE) ||
           (answer->status == 409 && step == DS_STEP_TAKE_BACK_ENTITIES);
}

gboolean ds_index_change_advance(DsIndexChange *change, json_object *answers, gsize first, DsElasticReply *failure)
{
    if (change->step == DS_STEP_STORE_ENTITIES)
        return advance_entities(change, answers, first, failure);
    DsElasticReply answer = ds_action_answer(answers, first);
    if ((change->step == DS_STEP_CREATE && answer.status == 409) ||
        (change->step == DS_STEP_UPDATE && is_missing(&answer))) {
        g_autofree char *source = source_of(change);
        begin_write(change, change->step == DS_STEP_CREATE ? DS_STEP_UPDATE : DS_STEP_CREATE, source);
        return TRUE;
    }
    for (guint i = 0; i < change->items; i++) {
        *failure = ds_action_answer(answers, first + i);
        if (!will_do(change->step, failure))
            return FALSE;
    }

    if (change->step == DS_STEP_EXPECT_ENTITIES) {
        go_on_tagging(change);
    } else if (change->step == DS_STEP_TAG) {
        after_tag(change, &answer);
    } else if ((change->step == DS_STEP_UPDATE || change->step == DS_STEP_REMOVE) &&
               ds_json_get_int(answer.body, "get._source.ds.staleEntities")) {
        change->step = DS_STEP_DROP_OLD_ENTITIES;
    } else {
        change->step = DS_STEP_DONE;
    }
    return TRUE;
}

gboolean ds_index_change_reduce(DsIndexChange *change, const DsElasticReply *refusal)
{
    if (change->step == DS_STEP_STORE_ENTITIES && ds_entity_lines_halve(change->entities)) {
        go_on_tagging(change);
        return TRUE;
    }
    if ((change->step != DS_STEP_CREATE && change->step != DS_STEP_UPDATE) || change->refusals >= 2)
        return FALSE;
    const char *cause = ds_json_get_string(refusal->body, "error.reason");
    /* Two requests brought a new field at once, one as a date and one as text. Whichever it became takes both. */
    if (cause && strstr(cause, "cannot be changed from type") && change->lost_races++ < MOST_LOST_RACES)
        return TRUE;
    /* Metadata that conflicts with the mapping is the usual cause, and the text should not go with it. */
    gboolean keeps_text = refusal->status != 413 && !change->refusals;
    change->refusals = keeps_text ? 1 : 2;
    g_autofree char *reason =
        refusal->status == 413
            ? g_strdup(DS_REFUSAL "it as too large; raise the limit on requests, or lower --maxContentLength")
            : g_strdup_printf(DS_REFUSAL "its %s: %.200s", keeps_text ? "metadata" : "text", cause ? cause : "");
    g_autofree char *valid_reason = g_utf8_make_valid(reason, -1);
    g_warning("document %.12s: %s", change->id, valid_reason);

    g_autofree char *source = source_of(change);
    g_autoptr(json_object) document = ds_json_parse(source, strlen(source));
    json_object *ds = ds_json_get(document, "ds");
    json_object_object_add(document, "metadata", json_object_new_object());
    json_object_object_add(ds, "refused", json_object_new_boolean(TRUE));
    json_object_object_add(ds, "reason", json_object_new_string(valid_reason));
    json_object_object_add(ds, "state",
                           json_object_new_string(ds_state_name(keeps_text ? DS_STATE_PARTIAL : DS_STATE_FAILED)));
    if (!keeps_text) {
        json_object_object_add(document, "content", json_object_new_string(""));
        json_object_object_add(document, "contentTextLength", json_object_new_int(0));
        json_object_object_del(ds, "metadata");
        json_object_object_del(ds, "pages");
    }
    begin_write(change, change->step, json_object_to_json_string_ext(document, JSON_C_TO_STRING_PLAIN));
    return TRUE;
}
