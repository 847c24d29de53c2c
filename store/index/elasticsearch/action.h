/* One action of a bulk request, and its answer. */
#pragma once

#include "store/index/elasticsearch/client.h"

/* Appends the line that starts an action, and leaves its object open for more members and DS_ACTION_END. */
void ds_action_begin(GString *lines, const char *verb, const char *id, const char *routing);
#define DS_ACTION_END "}}\n"

/* One of a reply's items. It borrows its body from `answers`. */
DsElasticReply ds_action_answer(json_object *answers, gsize index);

gboolean ds_action_succeeded(const DsElasticReply *answer);
