#include "store/index/elasticsearch/action.h"

void ds_action_begin(GString *lines, const char *verb, const char *id, const char *routing)
{
    g_string_append_printf(lines, "{\"%s\":{", verb);
    ds_json_member(lines, "_id", id);
    if (!g_str_equal(id, routing))
        ds_json_member(lines, "routing", routing);
}

/* An item has one member, named after its verb. */
DsElasticReply ds_action_answer(json_object *answers, gsize index)
{
    json_object *item = json_object_array_get_idx(answers, index);
    struct lh_entry *member = json_object_is_type(item, json_type_object) ? json_object_get_object(item)->head : NULL;
    json_object *body = member ? lh_entry_v(member) : NULL;
    long status = ds_json_get_int(body, "status");
    return (DsElasticReply){status ? status : 500, body};
}

gboolean ds_action_succeeded(const DsElasticReply *answer)
{
    return answer->status == 200 || answer->status == 201;
}
