/* A stream of bytes to a server, over TCP or TLS. Every wait has a limit, and ends soon after an interruption. */
#pragma once

#include <glib.h>
#include <stdatomic.h>

/* Errors say only what went wrong: DS_ERROR_SURROUNDINGS where another try may help, otherwise DS_ERROR_FAILED. */
typedef struct DsChannel DsChannel;

typedef struct {
    const char *host;
    int port;
    gboolean tls;                   /* the server's certificate is always verified, with its name */
    const char *ca_file;            /* NULL for the system's authorities */
    const char *cert_file;          /* ours, with its key, for a server that asks for one; may be NULL */
    const atomic_bool *interrupted; /* may be NULL */
} DsChannelAddress;

DsChannel *ds_channel_open(const DsChannelAddress *address, GError **error);
void ds_channel_close(DsChannel *channel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DsChannel, ds_channel_close)

gboolean ds_channel_write(DsChannel *channel, const char *data, gsize size, GError **error);

/* Waits for at least one byte, and returns how many it has read. The end of the stream is an error, and gives 0. */
gsize ds_channel_read(DsChannel *channel, char *buffer, gsize size, GError **error);
