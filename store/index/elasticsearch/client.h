/* HTTP to one Elasticsearch or OpenSearch server. Any thread may call it. No message holds a credential. */
#pragma once

#include "store/index/open.h"
#include "store/json.h"

typedef struct DsElastic DsElastic;

DsElastic *ds_elastic_new(const DsIndexAddress *address, GError **error);
void ds_elastic_free(DsElastic *elastic);

/* A server that has never answered gets one try. After that, what is temporary is tried again for two minutes, unless
 * the user has interrupted or this was called. */
void ds_elastic_stop_waiting(DsElastic *elastic);

typedef struct {
    long status;
    json_object *body; /* NULL unless it is JSON */
} DsElasticReply;

void ds_elastic_reply_clear(DsElasticReply *reply);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DsElasticReply, ds_elastic_reply_clear)

/* Replaces `reply` with any answer that is not a temporary failure. `path` starts with a slash; `body` may be NULL. */
gboolean ds_elastic_send(DsElastic *elastic, const char *method, const char *path, const char *body,
                         DsElasticReply *reply, GError **error);

/* The same, but only whole success will do. */
json_object *ds_elastic_ask(DsElastic *elastic, const char *method, const char *path, const char *body, GError **error);

/* Sets `error` from a reply, or from one item of a bulk reply, and returns FALSE. */
gboolean ds_elastic_fail(const DsElastic *elastic, const DsElasticReply *reply, GError **error);

gboolean ds_elastic_is_temporary(long status);

/* Gives the status 413 to a reply, or to an item of one, that means just that. */
void ds_elastic_notice_too_large(DsElasticReply *reply);

typedef struct {
    gint64 since; /* 0 before the first failure */
    guint tries;
} DsBackOff;

/* Sleeps, longer each time. Fails at once when it is time to give up: with `cause`, or as interrupted. */
gboolean ds_elastic_back_off(DsElastic *elastic, DsBackOff *back_off, const GError *cause, GError **error);
