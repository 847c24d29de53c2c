#include "store/jobs/redis/connection.h"

#include "engine/error.h"
#include "store/jobs/redis/channel.h"

enum {
    DEFAULT_PORT = 6379,
    PATIENCE_SECONDS = 60,
    RETRY_MICROSECONDS = 200000,
};

struct DsRedis {
    char *name, *host, *user, *password;
    char *ca_file, *cert_file;
    DsChannelAddress address; /* borrows those */
    guint64 database;
    const char *script;
    char *script_digest;
    DsChannel *channel; /* NULL while cut */
    gboolean given_up;  /* so that each step of a failed run's ending does not wait again */
    gboolean abandoned; /* for an interruption, and for good: a later commit must not pass one that was dropped */
};

void ds_redis_add_data(DsRedisArguments *arguments, const void *data, gsize size)
{
    char length[32];
    g_string_append_len(arguments->encoded, length, g_snprintf(length, sizeof length, "$%zu\r\n", size));
    g_string_append_len(arguments->encoded, data, (gssize)size);
    g_string_append_len(arguments->encoded, "\r\n", 2);
    arguments->count++;
}

void ds_redis_add(DsRedisArguments *arguments, const char *text)
{
    ds_redis_add_data(arguments, text, strlen(text));
}

void ds_redis_add_number(DsRedisArguments *arguments, gint64 number)
{
    char digits[24];
    ds_redis_add_data(arguments, digits, g_snprintf(digits, sizeof digits, "%" G_GINT64_FORMAT, number));
}

#ifdef DS_HAVE_HIREDIS

#include <hiredis.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(redisReply, freeReplyObject)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(redisReader, redisReaderFree)

static char *unescape(const char *start, const char *end)
{
    char *plain = g_uri_unescape_segment(start, end, NULL);
    return plain ? plain : g_strndup(start, end - start);
}

static gboolean parse_address(DsRedis *redis, const char *address, GError **error)
{
    if (!address)
        return ds_fail(error, DS_ERROR_USAGE, "a Redis queue needs --redisAddress redis://HOST:PORT");
    redis->address.tls = g_str_has_prefix(address, "rediss://");
    /* Passwords are rarely escaped, so they are cut out before the rest is parsed. */
    const char *start = redis->address.tls || g_str_has_prefix(address, "redis://") ? strchr(address, '/') + 2 : NULL;
    const char *at = start ? strrchr(start, '@') : NULL, *colon = at ? memchr(start, ':', at - start) : NULL;
    if (colon && colon > start)
        redis->user = unescape(start, colon);
    if (at)
        redis->password = unescape(colon ? colon + 1 : start, at);

    g_autofree char *rest = g_strconcat("redis://", at ? at + 1 : start, NULL);
    g_autofree char *path = NULL;
    int port = 0;
    if (!g_uri_split(rest, G_URI_FLAGS_NONE, NULL, NULL, &redis->host, &port, &path, NULL, NULL, NULL) ||
        !redis->host || !*redis->host ||
        (*path && path[1] && !g_ascii_string_to_unsigned(path + 1, 10, 0, G_MAXINT, &redis->database, NULL)))
        return ds_fail(error, DS_ERROR_USAGE,
                       "--redisAddress is not redis[s]://[USER:PASSWORD@]HOST[:PORT][/DATABASE]");
    redis->address.host = redis->host;
    redis->address.port = port < 0 ? DEFAULT_PORT : port;
    redis->name = g_strdup_printf("%s:%d", redis->host, redis->address.port);
    return TRUE;
}

static gboolean is_error(const redisReply *reply, const char *code)
{
    return reply && reply->type == REDIS_REPLY_ERROR && g_str_has_prefix(reply->str, code);
}

typedef enum {
    ANSWERED,
    AWAY, /* worth another try */
    REFUSED,
} Answer;

static Answer unreachable(const DsRedis *redis, const GError *cause, GError **error)
{
    ds_fail(error, DS_ERROR_SURROUNDINGS, "cannot reach Redis at %s: %s", redis->name, cause->message);
    return cause->code == DS_ERROR_SURROUNDINGS ? AWAY : REFUSED;
}

static Answer judge(DsRedis *redis, const redisReply *reply, GError **error)
{
    if (reply->type != REDIS_REPLY_ERROR)
        return ANSWERED;
    const char *words = strchr(reply->str, ' ');
    if (is_error(reply, "REFUSED ") || is_error(reply, "LOST "))
        ds_fail(error, is_error(reply, "LOST") ? DS_ERROR_SURROUNDINGS : DS_ERROR_FAILED, "Redis at %s:%s", redis->name,
                words);
    else if (is_error(reply, "NOAUTH") || is_error(reply, "WRONGPASS"))
        ds_fail(error, DS_ERROR_SURROUNDINGS, "Redis at %s wants another user or password in --redisAddress",
                redis->name);
    else
        ds_fail(error, DS_ERROR_SURROUNDINGS, "Redis at %s answers: %s", redis->name, reply->str);
    return is_error(reply, "LOADING") || is_error(reply, "BUSY") || is_error(reply, "NOSCRIPT") ? AWAY : REFUSED;
}

static redisReply *read_reply(DsRedis *redis, GError **error)
{
    g_autoptr(redisReader) reader = redisReaderCreate();
    void *reply = NULL;
    while (!reply) {
        char buffer[16 << 10];
        gsize size = ds_channel_read(redis->channel, buffer, sizeof buffer, error);
        if (!size)
            return NULL;
        if (redisReaderFeed(reader, buffer, size) != REDIS_OK || redisReaderGetReply(reader, &reply) != REDIS_OK) {
            ds_fail(error, DS_ERROR_SURROUNDINGS, "what answers there does not speak its protocol");
            return NULL;
        }
    }
    return reply;
}

/* `*reply` is the caller's to free. */
static Answer exchange(DsRedis *redis, const GString *request, redisReply **reply, GError **error)
{
    g_autoptr(GError) cause = NULL;
    *reply = ds_channel_write(redis->channel, request->str, request->len, &cause) ? read_reply(redis, &cause) : NULL;
    return *reply ? judge(redis, *reply, error) : unreachable(redis, cause, error);
}

/* `words` end at a NULL. The request is for them, and for `more` arguments that the caller appends. */
static GString *begin_request(const char *const *words, guint more)
{
    DsRedisArguments command = {g_string_new(NULL)};
    g_string_printf(command.encoded, "*%u\r\n", g_strv_length((char **)words) + more);
    for (; *words; words++)
        ds_redis_add(&command, *words);
    return command.encoded;
}

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

static Answer command(DsRedis *redis, const char *const *words, GError **error)
{
    g_autoptr(GString) request = begin_request(words, 0);
    g_autoptr(redisReply) reply = NULL;
    return exchange(redis, request, &reply, error);
}

static Answer log_in(DsRedis *redis, GError **error)
{
    if (!redis->user)
        return command(redis, WORDS("AUTH", redis->password), error);
    g_autoptr(GString) request = begin_request(WORDS("AUTH", redis->user, redis->password), 0);
    g_autoptr(redisReply) reply = NULL;
    Answer answer = exchange(redis, request, &reply, error);
    if (answer == ANSWERED || !reply)
        return answer;
    /* Datashare sends the password alone, so an address that was written for it may name any user. */
    g_clear_error(error);
    return command(redis, WORDS("AUTH", redis->password), error);
}

static Answer open_channel(DsRedis *redis, GError **error)
{
    g_autoptr(GError) cause = NULL;
    redis->channel = ds_channel_open(&redis->address, &cause);
    if (!redis->channel)
        return unreachable(redis, cause, error);
    g_autofree char *database = g_strdup_printf("%" G_GUINT64_FORMAT, redis->database);
    Answer answer = redis->password ? log_in(redis, error) : ANSWERED;
    if (answer == ANSWERED && redis->database)
        answer = command(redis, WORDS("SELECT", database), error);
    /* A server that wants a password hangs up on a long command, and says why only to a short one. */
    if (answer == ANSWERED)
        answer = command(redis, WORDS("PING"), error);
    if (answer == ANSWERED)
        answer = command(redis, WORDS("SCRIPT", "LOAD", redis->script), error);
    return answer;
}

static GPtrArray *flatten(const redisReply *reply)
{
    GPtrArray *values = g_ptr_array_new_full(reply->elements, (GDestroyNotify)g_bytes_unref);
    for (gsize i = 0; i < reply->elements; i++) {
        const redisReply *value = reply->element[i];
        g_ptr_array_add(values,
                        value->str ? g_bytes_new_take(g_memdup2(value->str, value->len + 1), value->len) : NULL);
    }
    return values;
}

static Answer try_once(DsRedis *redis, const GString *request, GPtrArray **values, GError **error)
{
    Answer answer = redis->channel ? ANSWERED : open_channel(redis, error);
    g_autoptr(redisReply) reply = NULL;
    if (answer == ANSWERED)
        answer = exchange(redis, request, &reply, error);
    if (answer == ANSWERED)
        *values = flatten(reply);
    else
        g_clear_pointer(&redis->channel, ds_channel_close);
    return answer;
}

GPtrArray *ds_redis_run(DsRedis *redis, const DsRedisArguments *header, const DsRedisArguments *arguments,
                        gboolean patient, GError **error)
{
    g_autoptr(GString) request =
        begin_request(WORDS("EVALSHA", redis->script_digest, "0"), header->count + arguments->count);
    g_string_append_len(request, header->encoded->str, (gssize)header->encoded->len);
    g_string_append_len(request, arguments->encoded->str, (gssize)arguments->encoded->len);

    gint64 deadline = g_get_monotonic_time() + (patient && !redis->given_up ? PATIENCE_SECONDS * G_USEC_PER_SEC : 0);
    for (guint tries = 1; !redis->abandoned; tries++) {
        g_autoptr(GError) failure = NULL;
        GPtrArray *values = NULL;
        Answer answer = try_once(redis, request, &values, &failure);
        redis->abandoned = answer == AWAY && redis->address.interrupted && *redis->address.interrupted;
        if (redis->abandoned)
            break;
        if (answer != AWAY || g_get_monotonic_time() >= deadline) {
            redis->given_up = answer == AWAY;
            if (failure)
                g_propagate_error(error, g_steal_pointer(&failure));
            return values;
        }
        if (tries == 2)
            g_message("%s; trying again for %d s", failure->message, PATIENCE_SECONDS);
        g_usleep(tries > 1 ? RETRY_MICROSECONDS : 0);
    }
    ds_fail_interrupted(error);
    return NULL;
}

DsRedis *ds_redis_connect(const DsJobsAddress *address, const char *script, GError **error)
{
    DsRedis *redis = g_new0(DsRedis, 1);
    redis->script = script;
    redis->script_digest = g_compute_checksum_for_string(G_CHECKSUM_SHA1, script, -1);
    redis->address.ca_file = redis->ca_file = g_strdup(address->redis_ca_file);
    redis->address.cert_file = redis->cert_file = g_strdup(address->redis_cert_file);
    redis->address.interrupted = address->interrupted;
    if (parse_address(redis, address->redis_address, error) && open_channel(redis, error) == ANSWERED)
        return redis;
    ds_redis_close(redis);
    return NULL;
}

void ds_redis_close(DsRedis *redis)
{
    if (!redis)
        return;
    ds_channel_close(redis->channel);
    g_free(redis->ca_file);
    g_free(redis->cert_file);
    g_free(redis->name);
    g_free(redis->host);
    g_free(redis->user);
    g_free(redis->password);
    g_free(redis->script_digest);
    g_free(redis);
}

#else

DsRedis *ds_redis_connect(const DsJobsAddress *address, const char *script, GError **error)
{
    ds_fail(error, DS_ERROR_FAILED, "this build has no Redis support; install libhiredis-dev and build again");
    return NULL;
}

GPtrArray *ds_redis_run(DsRedis *redis, const DsRedisArguments *header, const DsRedisArguments *arguments,
                        gboolean patient, GError **error)
{
    g_return_val_if_reached(NULL);
}

void ds_redis_close(DsRedis *redis)
{
}

#endif
