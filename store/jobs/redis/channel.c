#include "store/jobs/redis/channel.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>

#include "engine/error.h"
#include "engine/files.h"

enum {
    CONNECT_SECONDS = 5,
    SILENCE_SECONDS = 60,
    INTERRUPTED_SILENCE_SECONDS = 2, /* a sound server still gets to store what the run has finished */
    GLANCE_MILLISECONDS = 100,
};

struct DsChannel {
    int fd;
    BIO *stream;
    const char *advice; /* for a failure before the server's first answer */
    const atomic_bool *interrupted;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(SSL_CTX, SSL_CTX_free)

/* FALSE with errno set. */
static gboolean wait_until_ready(const DsChannel *channel, short events, gint64 seconds)
{
    for (gint64 start = g_get_monotonic_time();;) {
        if (poll(&(struct pollfd){channel->fd, events}, 1, GLANCE_MILLISECONDS) > 0)
            return TRUE;
        gboolean hurried = channel->interrupted && *channel->interrupted;
        if (g_get_monotonic_time() - start > (hurried ? INTERRUPTED_SILENCE_SECONDS : seconds) * G_USEC_PER_SEC) {
            errno = ETIMEDOUT;
            return FALSE;
        }
    }
}

/* Returns 0 or errno. */
static int connect_to(DsChannel *channel, const struct addrinfo *place)
{
    ds_fd_close(channel->fd);
    channel->fd = socket(place->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (channel->fd < 0 || (connect(channel->fd, place->ai_addr, place->ai_addrlen) != 0 && errno != EINPROGRESS) ||
        !wait_until_ready(channel, POLLOUT, CONNECT_SECONDS))
        return errno;
    int status = 0, on = 1;
    getsockopt(channel->fd, SOL_SOCKET, SO_ERROR, &status, &(socklen_t){sizeof status});
    setsockopt(channel->fd, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
    setsockopt(channel->fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    return status;
}

static gboolean connect_to_host(DsChannel *channel, const DsChannelAddress *address, GError **error)
{
    g_autofree char *port = g_strdup_printf("%d", address->port);
    struct addrinfo *places = NULL;
    int status = getaddrinfo(address->host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &places);
    if (status)
        return ds_fail(error, DS_ERROR_SURROUNDINGS, "%s", gai_strerror(status));
    status = EHOSTUNREACH;
    for (const struct addrinfo *place = places; place && status; place = place->ai_next)
        status = connect_to(channel, place);
    freeaddrinfo(places);
    if (status)
        return ds_fail(error, DS_ERROR_SURROUNDINGS, "%s", g_strerror(status));
    channel->stream = BIO_new_socket(channel->fd, BIO_NOCLOSE);
    return TRUE;
}

/* The earliest of this thread's OpenSSL errors is the cause of the rest. */
static const char *take_tls_error(void)
{
    unsigned long code = ERR_get_error();
    ERR_clear_error();
    if (ERR_SYSTEM_ERROR(code))
        return g_strerror(ERR_GET_REASON(code));
    return ERR_reason_error_string(code);
}

/* After a call on the stream that did nothing: waits until it may be repeated, or says why it may not. */
static gboolean may_repeat(DsChannel *channel, gint64 seconds, GError **error)
{
    if (BIO_should_retry(channel->stream) &&
        wait_until_ready(channel, BIO_should_write(channel->stream) ? POLLOUT : POLLIN, seconds))
        return TRUE;
    const char *system_reason = errno ? g_strerror(errno) : "the server hung up";
    const char *tls_reason = take_tls_error();
    return ds_fail(error, DS_ERROR_SURROUNDINGS, "%s%s", tls_reason ? tls_reason : system_reason, channel->advice);
}

/* OpenSSL calls this when we have no certificate to show. The server's refusal may be lost when it hangs up. */
static int note_certificate_request(SSL *tls, X509 **certificate, EVP_PKEY **key)
{
    DsChannel *channel = SSL_get_app_data(tls);
    channel->advice = "; it asks for a certificate, so give one with its key in --redisCertFile";
    return 0;
}

static SSL_CTX *new_tls_context(const DsChannelAddress *address, GError **error)
{
    g_autoptr(SSL_CTX) context = SSL_CTX_new(TLS_client_method());
    const char *authorities = address->ca_file, *own = address->cert_file;
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    SSL_CTX_set_client_cert_cb(context, note_certificate_request);
    if (!(authorities ? SSL_CTX_load_verify_file(context, authorities) : SSL_CTX_set_default_verify_paths(context)))
        ds_fail(error, DS_ERROR_FAILED, "--redisCaFile %s: %s", authorities, take_tls_error());
    else if (own && (!SSL_CTX_use_certificate_chain_file(context, own) ||
                     !SSL_CTX_use_PrivateKey_file(context, own, SSL_FILETYPE_PEM)))
        ds_fail(error, DS_ERROR_FAILED, "--redisCertFile %s must hold a certificate and its key, as PEM: %s", own,
                take_tls_error());
    else
        return g_steal_pointer(&context);
    return NULL;
}

static gboolean start_tls(DsChannel *channel, const DsChannelAddress *address, GError **error)
{
    g_autoptr(SSL_CTX) context = new_tls_context(address, error);
    if (!context)
        return FALSE;
    channel->stream = BIO_push(BIO_new_ssl(context, TRUE), channel->stream);
    SSL *tls = NULL;
    BIO_get_ssl(channel->stream, &tls);
    SSL_set_app_data(tls, channel);
    SSL_set1_host(tls, address->host);
    if (!g_hostname_is_ip_address(address->host))
        SSL_set_tlsext_host_name(tls, address->host);

    static const char is_it_tls[] = "; if that port has no TLS, use redis://";
    channel->advice = is_it_tls;
    g_autoptr(GError) failure = NULL;
    for (errno = 0; BIO_do_handshake(channel->stream) <= 0 && may_repeat(channel, CONNECT_SECONDS, &failure);)
        errno = 0;
    long verdict = SSL_get_verify_result(tls);
    if (verdict == X509_V_ERR_HOSTNAME_MISMATCH || verdict == X509_V_ERR_IP_ADDRESS_MISMATCH)
        return ds_fail(error, DS_ERROR_FAILED, "its certificate is not for %s; use the name that it is for",
                       address->host);
    if (verdict != X509_V_OK)
        return ds_fail(error, DS_ERROR_FAILED,
                       "its certificate is not trusted (%s); name its authority in --redisCaFile",
                       X509_verify_cert_error_string(verdict));
    if (channel->advice == is_it_tls)
        channel->advice = "";
    return !failure || ds_fail(error, DS_ERROR_SURROUNDINGS, "%s", failure->message);
}

DsChannel *ds_channel_open(const DsChannelAddress *address, GError **error)
{
    g_autoptr(DsChannel) channel = g_new(DsChannel, 1);
    *channel = (DsChannel){.fd = -1, .advice = "", .interrupted = address->interrupted};
    if (!connect_to_host(channel, address, error) || (address->tls && !start_tls(channel, address, error)))
        return NULL;
    return g_steal_pointer(&channel);
}

void ds_channel_close(DsChannel *channel)
{
    if (!channel)
        return;
    BIO_free_all(channel->stream);
    /* Saying goodbye to a server that is gone leaves an error, which libcurl would take for its own. */
    ERR_clear_error();
    ds_fd_close(channel->fd);
    g_free(channel);
}

gboolean ds_channel_write(DsChannel *channel, const char *data, gsize size, GError **error)
{
    for (gsize done = 0, written = 0; done < size; done += written, written = 0) {
        errno = 0;
        if (!BIO_write_ex(channel->stream, data + done, MIN(size - done, SSL3_RT_MAX_PLAIN_LENGTH * 16), &written) &&
            !may_repeat(channel, SILENCE_SECONDS, error))
            return FALSE;
    }
    return TRUE;
}

gsize ds_channel_read(DsChannel *channel, char *buffer, gsize size, GError **error)
{
    gsize got = 0;
    for (errno = 0; !BIO_read_ex(channel->stream, buffer, size, &got); errno = 0)
        if (!may_repeat(channel, SILENCE_SECONDS, error))
            return 0;
    channel->advice = "";
    return got;
}
