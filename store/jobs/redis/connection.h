/* One connection to Redis that runs one Lua script, and connects again when it is cut. Not for two threads at once. */
#pragma once

#include "store/jobs/open.h"

typedef struct DsRedis DsRedis;

/* The address is redis[s]://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE]. `script` must outlive the connection. */
DsRedis *ds_redis_connect(const DsJobsAddress *address, const char *script, GError **error);
void ds_redis_close(DsRedis *redis);

/* A call's arguments, in Redis's wire format. */
typedef struct {
    GString *encoded;
    guint count;
} DsRedisArguments;

void ds_redis_add_data(DsRedisArguments *arguments, const void *data, gsize size);
void ds_redis_add(DsRedisArguments *arguments, const char *text);
void ds_redis_add_number(DsRedisArguments *arguments, gint64 number);

/* Runs the script, which returns a flat list: GBytes here, each followed by a NUL, and NULL for a nil. A `patient` call
 * is sent again for a minute while the server is away, unless the user interrupts, so the script must know a repeat. An
 * error that the script raises as "REFUSED ..." or "LOST ..." is passed on in its own words. */
GPtrArray *ds_redis_run(DsRedis *redis, const DsRedisArguments *header, const DsRedisArguments *arguments,
                        gboolean patient, GError **error);
