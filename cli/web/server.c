#include "cli/web/server.h"

#include <microhttpd.h>
#include <netinet/in.h>
#include <openssl/crypto.h>
#include <openssl/rand.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/output/safe.h"
#include "cli/web/handlers.h"
#include "engine/error.h"
#include "engine/files.h"
#include "stages/extract/cause.h"
#include "stages/fetch.h"

enum {
    MOST_CONNECTIONS = 64,
    IDLE_SECONDS = 120,
    LONGEST_REQUEST = 256 * 1024,
};

struct DsServer {
    const DsArguments *arguments;
    const DsProject *project;
    GAsyncQueue *idle_fetchers;
    char *root; /* "/TOKEN/" */
    struct MHD_Daemon *daemon;
};

static const struct {
    const char *path;
    DsHandler handler;
} routes[] = {
    {"api/search", ds_answer_search}, {"api/facet", ds_answer_facet},       {"api/document", ds_answer_document},
    {"api/text", ds_answer_text},     {"api/original", ds_answer_original}, {"api/page", ds_answer_page},
    {"api/status", ds_answer_status}, {"api/report", ds_answer_report},
};

/* On every answer. Trusted Types make the browser refuse any string as markup, even from the page's own scripts. */
static const struct {
    const char *name, *value;
} guard_headers[] = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
     "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Referrer-Policy", "no-referrer"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Cross-Origin-Opener-Policy", "same-origin"},
    {"Cache-Control", "no-store"},
};

/* Takes over the response. */
static enum MHD_Result send_response(struct MHD_Connection *connection, guint status, const char *type,
                                     struct MHD_Response *response)
{
    if (!response)
        return MHD_NO;
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
    for (gsize i = 0; i < G_N_ELEMENTS(guard_headers); i++)
        MHD_add_response_header(response, guard_headers[i].name, guard_headers[i].value);
    enum MHD_Result queued = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return queued;
}

static enum MHD_Result refuse(struct MHD_Connection *connection, guint status, const char *message)
{
    g_autofree char *hidden = ds_hide_credentials(message), *text = ds_safe_text(hidden);
    return send_response(connection, status, "text/plain; charset=utf-8",
                         MHD_create_response_from_buffer(strlen(text), text, MHD_RESPMEM_MUST_COPY));
}

static guint status_of(const GError *error)
{
    if (error->domain == DS_CAUSE)
        return MHD_HTTP_UNPROCESSABLE_CONTENT;
    if (g_error_matches(error, DS_ERROR, DS_ERROR_USAGE) || g_error_matches(error, DS_ERROR, DS_ERROR_INVALID_VALUE))
        return MHD_HTTP_BAD_REQUEST;
    return g_error_matches(error, DS_ERROR, DS_ERROR_NOT_FOUND) ? MHD_HTTP_NOT_FOUND : MHD_HTTP_INTERNAL_SERVER_ERROR;
}

/* Never under its own type, so that no browser shows or runs it. */
static enum MHD_Result send_download(struct MHD_Connection *connection, DsExchange *exchange)
{
    struct stat file;
    struct MHD_Response *response =
        fstat(exchange->download, &file) == 0 ? MHD_create_response_from_fd64(file.st_size, exchange->download) : NULL;
    if (!response)
        return MHD_NO;
    exchange->download = -1;
    g_autofree char *name = g_uri_escape_string(exchange->download_name, NULL, FALSE);
    g_autofree char *disposition = g_strconcat("attachment; filename*=UTF-8''", name, NULL);
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_DISPOSITION, disposition);
    return send_response(connection, MHD_HTTP_OK, "application/octet-stream", response);
}

static enum MHD_Result add_parameter(void *exchange, enum MHD_ValueKind kind, const char *name, const char *value)
{
    ds_exchange_add_parameter(exchange, name, value);
    return MHD_YES;
}

static enum MHD_Result answer(const DsServer *server, struct MHD_Connection *connection, const char *path)
{
    g_auto(DsExchange) exchange = {server->arguments, server->project, server->idle_fetchers, path};
    ds_exchange_init(&exchange);
    MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, add_parameter, &exchange);
    DsHandler handler = ds_answer_asset;
    for (gsize i = 0; i < G_N_ELEMENTS(routes); i++)
        if (g_str_equal(path, routes[i].path))
            handler = routes[i].handler;

    g_autoptr(GError) error = NULL;
    if (!handler(&exchange, &error))
        return refuse(connection, status_of(error), error->message);
    if (exchange.download >= 0)
        return send_download(connection, &exchange);
    return send_response(
        connection, MHD_HTTP_OK, exchange.content_type,
        MHD_create_response_from_buffer(exchange.body->len, exchange.body->str, MHD_RESPMEM_MUST_COPY));
}

/* Another name is a site that has pointed its DNS at this machine. The port may differ, as through an SSH tunnel. */
static gboolean is_own_host(const char *host)
{
    return host &&
           g_regex_match_simple("\\A(127\\.0\\.0\\.1|localhost)(:[0-9]+)?\\z", host, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static enum MHD_Result on_request(void *data, struct MHD_Connection *connection, const char *path, const char *method,
                                  const char *version, const char *upload, size_t *upload_size, void **admitted)
{
    const DsServer *server = data;
    gsize root_size = strlen(server->root);
    if (*admitted)
        return *upload_size ? MHD_NO : answer(server, connection, path + root_size);
    if (!is_own_host(MHD_lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_HOST)))
        return refuse(connection, MHD_HTTP_FORBIDDEN, "This server answers only as 127.0.0.1 or localhost.");
    if (strlen(path) < root_size || CRYPTO_memcmp(path, server->root, root_size) != 0)
        return refuse(connection, MHD_HTTP_FORBIDDEN,
                      "Open the whole address that `ds serve` printed. Its token changes at each start.");
    if (!g_str_equal(method, MHD_HTTP_METHOD_GET) && !g_str_equal(method, MHD_HTTP_METHOD_HEAD))
        return refuse(connection, MHD_HTTP_NOT_IMPLEMENTED, "This server only reads.");
    /* The library keeps a connection open only if the answer comes on its second call. */
    *admitted = data;
    return MHD_YES;
}

static DsFd listen_on_loopback(guint16 port, GError **error)
{
    struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    g_auto(DsFd) fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){TRUE}, sizeof(int)) == 0 &&
        bind(fd, (struct sockaddr *)&address, sizeof address) == 0 && listen(fd, SOMAXCONN) == 0)
        return g_steal_fd(&fd);
    ds_fail(error, DS_ERROR_SURROUNDINGS, "cannot listen on 127.0.0.1:%u: %s; give another --port, or 0 for a free one",
            port, g_strerror(errno));
    return -1;
}

DsServer *ds_server_start(const DsArguments *arguments, const DsProject *project, GError **error)
{
    guint64 token[2];
    if (RAND_bytes((guchar *)token, sizeof token) != 1) {
        ds_fail(error, DS_ERROR_SURROUNDINGS, "the system gives no random numbers for a token");
        return NULL;
    }
    DsFd listener = listen_on_loopback((guint16)arguments->port, error);
    if (listener < 0)
        return NULL;
    g_autoptr(DsServer) server = g_new(DsServer, 1);
    *server = (DsServer){arguments, project, g_async_queue_new_full((GDestroyNotify)ds_fetcher_free),
                         g_strdup_printf("/%016" G_GINT64_MODIFIER "x%016" G_GINT64_MODIFIER "x/", token[0], token[1])};
    server->daemon =
        MHD_start_daemon(MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD, 0, NULL, NULL, on_request,
                         server, MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_CONNECTION_LIMIT, MOST_CONNECTIONS,
                         MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, MHD_OPTION_CONNECTION_MEMORY_LIMIT,
                         (size_t)LONGEST_REQUEST, MHD_OPTION_END);
    if (server->daemon)
        return g_steal_pointer(&server);
    ds_fail_errno(error, "cannot start the web server");
    return NULL;
}

void ds_server_stop(DsServer *server)
{
    g_clear_pointer(&server->daemon, MHD_stop_daemon);
    g_async_queue_unref(server->idle_fetchers);
    g_free(server->root);
    g_free(server);
}

char *ds_server_address(const DsServer *server)
{
    struct sockaddr_in address = {0};
    getsockname(MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_LISTEN_FD)->listen_fd, (struct sockaddr *)&address,
                &(socklen_t){sizeof address});
    return g_strdup_printf("http://127.0.0.1:%u%s", ntohs(address.sin_port), server->root);
}
