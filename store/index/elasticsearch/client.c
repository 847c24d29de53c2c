#include "store/index/elasticsearch/client.h"

#include <curl/curl.h>

#include "engine/error.h"

enum {
    CONNECT_SECONDS = 5,
    SILENCE_SECONDS = 300,
    INTERRUPTED_SECONDS = 3, /* a sound server still gets to store what the run has finished */
    PATIENCE_SECONDS = 120,
    FIRST_PAUSE_MICROSECONDS = 50000,
    MOST_DOUBLINGS = 6,
    GLANCE_MICROSECONDS = 50000,
};

struct DsElastic {
    char *origin; /* scheme, host and port */
    char *credentials, *ca_file;
    struct curl_slist *headers;
    GAsyncQueue *idle_handles;
    gint patient; /* atomic, as is the next */
    gint stopped;
    const atomic_bool *interrupted;
};

typedef struct {
    DsElastic *elastic;
    gint64 start;
} Transfer;

static gboolean is_interrupted(const DsElastic *elastic)
{
    return elastic->interrupted && *elastic->interrupted;
}

static void free_handle(gpointer handle)
{
    curl_easy_cleanup(handle);
}

/* As in Datashare, credentials are taken as they are written, and a path is dropped. */
static gboolean parse_address(DsElastic *elastic, const char *address)
{
    const char *scheme = g_uri_peek_scheme(address), *slashes = strstr(address, "://");
    if (!slashes || (g_strcmp0(scheme, "http") != 0 && g_strcmp0(scheme, "https") != 0))
        return FALSE;
    const char *start = slashes + strlen("://"), *at = strrchr(start, '@');
    if (at)
        elastic->credentials = g_strndup(start, at - start);
    g_autofree char *rest = g_strconcat(scheme, "://", at ? at + 1 : start, NULL);
    g_autofree char *host = NULL;
    int port;
    if (!g_uri_split_network(rest, G_URI_FLAGS_NONE, NULL, &host, &port, NULL) || !*host)
        return FALSE;
    elastic->origin = g_uri_join(G_URI_FLAGS_NONE, scheme, NULL, host, port, "", NULL, NULL);
    return TRUE;
}

DsElastic *ds_elastic_new(const DsIndexAddress *address, GError **error)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
    DsElastic *elastic = g_new0(DsElastic, 1);
    elastic->idle_handles = g_async_queue_new_full(free_handle);
    elastic->ca_file = g_strdup(address->elasticsearch_ca_file);
    elastic->interrupted = address->interrupted;
    /* Bulk requests may have this type too. */
    elastic->headers = curl_slist_append(curl_slist_append(NULL, "Content-Type: application/json"), "Expect:");
    const char *key = address->elasticsearch_api_key;
    if (key && strpbrk(key, "\r\n")) {
        ds_fail(error, DS_ERROR_USAGE, "--elasticsearchApiKey has a line break in it");
    } else if (!parse_address(elastic, address->elasticsearch_address)) {
        ds_fail(error, DS_ERROR_USAGE, "--elasticsearchAddress is not http[s]://[USER:PASSWORD@]HOST:PORT");
    } else {
        g_autofree char *header = g_strconcat("Authorization: ApiKey ", key, NULL);
        if (key)
            curl_slist_append(elastic->headers, header);
        return elastic;
    }
    ds_elastic_free(elastic);
    return NULL;
}

void ds_elastic_free(DsElastic *elastic)
{
    if (!elastic)
        return;
    g_async_queue_unref(elastic->idle_handles);
    curl_slist_free_all(elastic->headers);
    g_free(elastic->origin);
    g_free(elastic->credentials);
    g_free(elastic->ca_file);
    g_free(elastic);
}

void ds_elastic_stop_waiting(DsElastic *elastic)
{
    g_atomic_int_set(&elastic->stopped, TRUE);
}

void ds_elastic_reply_clear(DsElasticReply *reply)
{
    g_clear_pointer(&reply->body, json_object_put);
}

static size_t receive(char *data, size_t one, size_t size, void *received)
{
    g_string_append_len(received, data, (gssize)size);
    return size;
}

static int should_abort(void *data, curl_off_t to_get, curl_off_t got, curl_off_t to_send, curl_off_t sent)
{
    const Transfer *transfer = data;
    return g_atomic_int_get(&transfer->elastic->stopped) ||
           (is_interrupted(transfer->elastic) &&
            g_get_monotonic_time() - transfer->start > (gint64)INTERRUPTED_SECONDS * G_USEC_PER_SEC);
}

static CURL *new_handle(DsElastic *elastic)
{
    CURL *handle = curl_easy_init();
    curl_easy_setopt(handle, CURLOPT_PROXY, ""); /* documents go only to the address that the user gave */
    curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(handle, CURLOPT_LOW_SPEED_TIME, (long)SILENCE_SECONDS);
    curl_easy_setopt(handle, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(handle, CURLOPT_HTTPHEADER, elastic->headers);
    curl_easy_setopt(handle, CURLOPT_USERAGENT, "docsieve/" DS_VERSION);
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(handle, CURLOPT_XFERINFOFUNCTION, should_abort);
    curl_easy_setopt(handle, CURLOPT_NOPROGRESS, 0L);
    if (elastic->ca_file) {
        curl_easy_setopt(handle, CURLOPT_CAINFO, elastic->ca_file);
        curl_easy_setopt(handle, CURLOPT_CAPATH, NULL);
    }
    if (elastic->credentials) {
        g_auto(GStrv) parts = g_strsplit(elastic->credentials, ":", 2);
        curl_easy_setopt(handle, CURLOPT_USERNAME, parts[0]);
        curl_easy_setopt(handle, CURLOPT_PASSWORD, parts[0] ? parts[1] : NULL);
    }
    return handle;
}

/* The server answers 429 also to what alone needs more memory than it allows for all, and so never passes. */
void ds_elastic_notice_too_large(DsElasticReply *reply)
{
    const char *reason = reply->status == 429 ? ds_json_get_string(reply->body, "error.reason") : NULL;
    const char *needed = reason ? strstr(reason, "_operation_bytes=") : NULL;
    const char *limit = needed ? strstr(needed, "max_") : NULL, *allowed = limit ? strchr(limit, '=') : NULL;
    if (allowed && g_ascii_strtoull(strchr(needed, '=') + 1, NULL, 10) > g_ascii_strtoull(allowed + 1, NULL, 10))
        reply->status = 413;
}

static CURLcode exchange(DsElastic *elastic, const char *method, const char *path, const char *body,
                         DsElasticReply *reply)
{
    CURL *handle = g_async_queue_try_pop(elastic->idle_handles);
    if (!handle)
        handle = new_handle(elastic);
    g_autofree char *url = g_strconcat(elastic->origin, path, NULL);
    g_autoptr(GString) received = g_string_new(NULL);
    Transfer transfer = {elastic, g_get_monotonic_time()};
    curl_easy_setopt(handle, CURLOPT_XFERINFODATA, &transfer);
    curl_easy_setopt(handle, CURLOPT_URL, url);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, received);
    if (body)
        curl_easy_setopt(handle, CURLOPT_POSTFIELDS, body);
    else
        curl_easy_setopt(handle, CURLOPT_HTTPGET, 1L);
    curl_easy_setopt(handle, CURLOPT_CUSTOMREQUEST, method);
    CURLcode code = curl_easy_perform(handle);
    ds_elastic_reply_clear(reply);
    curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &reply->status);
    reply->body = ds_json_parse(received->str, received->len);
    g_async_queue_push(elastic->idle_handles, handle);
    ds_elastic_notice_too_large(reply);
    /* A proxy that refuses a large request may hang up before it has all been sent. */
    return reply->status == 413 ? CURLE_OK : code;
}

gboolean ds_elastic_is_temporary(long status)
{
    return status == 408 || status == 429 || (status >= 502 && status <= 504);
}

gboolean ds_elastic_fail(const DsElastic *elastic, const DsElasticReply *reply, GError **error)
{
    const char *reason = ds_json_get_string(reply->body, "error.reason");
    json_object *causes = ds_json_get(reply->body, "error.root_cause");
    if (ds_json_length(causes))
        reason = ds_json_get_string(json_object_array_get_idx(causes, 0), "reason");
    const char *remedy = "";
    if (reply->status == 401)
        remedy = "; check the user and password in --elasticsearchAddress, or --elasticsearchApiKey";
    else if (g_strcmp0(ds_json_get_string(reply->body, "error.type"), "index_not_found_exception") == 0)
        reason = "the index was deleted or emptied while in use";
    else if (reason && g_str_has_prefix(reason, "No search context"))
        remedy = "; give a longer --scroll";
    else if (reason && strstr(reason, "maxClauseCount"))
        remedy = "; search for fewer words at once, or give them to `ds match` as a list";
    return ds_fail(error, reply->status == 400 ? DS_ERROR_FAILED : DS_ERROR_SURROUNDINGS,
                   "Elasticsearch at %s answers %ld%s%.300s%s", elastic->origin, reply->status, reason ? ": " : "",
                   reason ? reason : "", remedy);
}

gboolean ds_elastic_back_off(DsElastic *elastic, DsBackOff *back_off, const GError *cause, GError **error)
{
    if (is_interrupted(elastic)) {
        ds_elastic_stop_waiting(elastic);
        return ds_fail_interrupted(error);
    }
    gint64 now = g_get_monotonic_time();
    if (!back_off->since)
        back_off->since = now;
    if (now - back_off->since > (gint64)PATIENCE_SECONDS * G_USEC_PER_SEC)
        g_atomic_int_set(&elastic->patient, FALSE);
    if (!g_atomic_int_get(&elastic->patient) || g_atomic_int_get(&elastic->stopped)) {
        g_propagate_error(error, g_error_copy(cause));
        return FALSE;
    }
    if (back_off->tries == MOST_DOUBLINGS - 1)
        g_message("%s; trying again for %d s", cause->message, PATIENCE_SECONDS);
    gint64 pause = (gint64)FIRST_PAUSE_MICROSECONDS << MIN(back_off->tries, MOST_DOUBLINGS);
    back_off->tries++;
    gint64 end = now + (gint64)((double)pause * g_random_double_range(0.5, 1));
    while (g_get_monotonic_time() < end && !is_interrupted(elastic))
        g_usleep(GLANCE_MICROSECONDS);
    return TRUE;
}

gboolean ds_elastic_send(DsElastic *elastic, const char *method, const char *path, const char *body,
                         DsElasticReply *reply, GError **error)
{
    for (DsBackOff back_off = {0};;) {
        g_autoptr(GError) failure = NULL;
        CURLcode code = exchange(elastic, method, path, body, reply);
        if (code == CURLE_OK && !ds_elastic_is_temporary(reply->status)) {
            g_atomic_int_set(&elastic->patient, TRUE);
            return TRUE;
        }
        if (code == CURLE_OK)
            ds_elastic_fail(elastic, reply, &failure);
        else
            ds_fail(&failure, DS_ERROR_SURROUNDINGS, "cannot reach Elasticsearch at %s: %s%s", elastic->origin,
                    curl_easy_strerror(code),
                    code == CURLE_PEER_FAILED_VERIFICATION ? "; name its authority in --elasticsearchCaFile" : "");
        if (reply->status == 429)
            g_atomic_int_set(&elastic->patient, TRUE);
        if (!ds_elastic_back_off(elastic, &back_off, failure, error))
            return FALSE;
    }
}

static gboolean is_whole(json_object *body)
{
    return !ds_json_get_int(body, "_shards.failed") && !ds_json_get_int(body, "timed_out") &&
           !ds_json_length(ds_json_get(body, "failures"));
}

json_object *ds_elastic_ask(DsElastic *elastic, const char *method, const char *path, const char *body, GError **error)
{
    g_auto(DsElasticReply) reply = {0};
    if (!ds_elastic_send(elastic, method, path, body, &reply, error))
        return NULL;
    if (reply.status >= 300 || !reply.body)
        ds_elastic_fail(elastic, &reply, error);
    else if (!is_whole(reply.body))
        ds_fail(error, DS_ERROR_SURROUNDINGS, "Elasticsearch at %s answers for only some shards; check its health",
                elastic->origin);
    else
        return g_steal_pointer(&reply.body);
    return NULL;
}
