/* Takes the transfer encoding off a part. */
#include <string.h>

#include "stages/extract/formats/mail/mime.h"

enum {
    PIECE_SIZE = 48 << 10
};

typedef struct {
    GBytes *encoded;
    gsize used;
    gboolean flushed;
    gboolean is_regular; /* base64 that has so far been whole groups and line ends */
    GMimeEncoding state;
    char *decoded;
    gsize size, given;
} Decoder;

static gboolean is_encoded(const DsMimePart *part)
{
    return part->encoding == GMIME_CONTENT_ENCODING_BASE64 || part->encoding == GMIME_CONTENT_ENCODING_UUENCODE ||
           part->encoding == GMIME_CONTENT_ENCODING_QUOTEDPRINTABLE;
}

/* For each place in a group, the bits that each character gives there; all of them set if it is no digit. */
typedef guint32 DigitBits[4][256];

static gpointer make_digit_bits(gpointer unused)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    DigitBits *bits = memset(g_new(DigitBits, 1), 0xff, sizeof *bits);
    for (guint place = 0; place < 4; place++)
        for (guint32 value = 0; digits[value]; value++)
            (*bits)[place][(guchar)digits[value]] = value << (26 - 6 * place);
    return bits;
}

/* Most of a mailbox is such base64, and GMime takes several times as long. It gets the padding, and all from the first
 * thing that is odd. Fills the buffer with up to a piece. */
static void decode_regular(Decoder *self, const guchar *encoded, gsize whole)
{
    static GOnce once = G_ONCE_INIT;
    DigitBits *bits = g_once(&once, make_digit_bits, NULL);
    const guchar *at = encoded + self->used, *stop = encoded + MIN(whole - MIN(whole, 3), self->used + PIECE_SIZE);
    char *out = self->decoded;
    while (at < stop) {
        guint32 group = (*bits)[0][at[0]] | (*bits)[1][at[1]] | (*bits)[2][at[2]] | (*bits)[3][at[3]];
        if (G_LIKELY(group != G_MAXUINT32)) {
            memcpy(out, &(guint32){GUINT32_TO_BE(group)}, sizeof group);
            out += 3;
            at += 4;
        } else if (*at == '\n' || *at == '\r') {
            at++;
        } else {
            break;
        }
    }
    self->is_regular = (gsize)(at - encoded) >= self->used + PIECE_SIZE;
    self->used = at - encoded;
    self->size = out - self->decoded;
}

static void decode_piece(Decoder *self)
{
    gsize whole = 0;
    const char *encoded = g_bytes_get_data(self->encoded, &whole);
    self->given = 0;
    if (self->is_regular) {
        decode_regular(self, (const guchar *)encoded, whole);
        return;
    }
    gsize piece = MIN(whole - self->used, PIECE_SIZE);
    self->flushed = self->used + piece == whole;
    self->size = (self->flushed ? g_mime_encoding_flush : g_mime_encoding_step)(&self->state, encoded + self->used,
                                                                                piece, self->decoded);
    self->used += piece;
}

static gssize read_decoded(gpointer state, void *buffer, gsize size, GError **error)
{
    Decoder *self = state;
    while (self->given == self->size && !self->flushed)
        decode_piece(self);
    size = MIN(size, self->size - self->given);
    memcpy(buffer, self->decoded + self->given, size);
    self->given += size;
    return (gssize)size;
}

static void free_decoder(gpointer state)
{
    g_autofree Decoder *self = state;
    g_bytes_unref(self->encoded);
    g_free(self->decoded);
}

DsStream *ds_mime_part_open(const DsMimePart *part)
{
    gsize size = g_bytes_get_size(part->encoded);
    if (!is_encoded(part) || !size)
        return ds_stream_new_bytes(part->encoded);
    Decoder *self = g_new0(Decoder, 1);
    self->encoded = g_bytes_ref(part->encoded);
    g_mime_encoding_init_decode(&self->state, part->encoding);
    self->is_regular = part->encoding == GMIME_CONTENT_ENCODING_BASE64;
    self->decoded = g_malloc(g_mime_encoding_outlen(&self->state, MIN(size, PIECE_SIZE)));
    return ds_stream_new(read_decoded, self, free_decoder);
}

GBytes *ds_mime_part_bytes(const DsMimePart *part)
{
    g_autoptr(DsStream) stream = ds_mime_part_open(part);
    return ds_stream_read_all(stream, G_MAXSSIZE, NULL);
}
