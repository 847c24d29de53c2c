#include "stages/extract/formats/archive/decoder.h"

#include <bzlib.h>
#include <isa-l/igzip_lib.h>
#include <lz4frame.h>
#include <lzma.h>
#include <string.h>
#include <zstd.h>

#include "stages/extract/cause.h"
#include "stages/extract/cursor.h"

enum {
    INPUT_SIZE = 64 << 10,
    LONGEST_SIGNATURE = 4,
    LARGEST_STEP = 1 << 30, /* some of the libraries count in 32 bits */
    LARGEST_ZSTD_WINDOW_LOG = 31,
};

typedef enum {
    STEP_MORE,
    STEP_MEMBER_END,
    STEP_DAMAGED,
    STEP_NO_MEMORY,
    STEP_CUT_SHORT,
} Step;

typedef struct Codec Codec;

typedef struct {
    const Codec *codec;
    DsStream *coded;
    guint8 *input;
    guint8 *in, *out;
    gsize in_left, out_left;
    gboolean input_ended;
    GError *input_error;
    Step step;
    union {
        struct inflate_state *inflate;
        bz_stream bzip2;
        lzma_stream xz;
        ZSTD_DCtx *zstd;
        LZ4F_dctx *lz4;
    };
} Decoder;

struct Codec {
    const char *name;
    void (*start)(Decoder *self);
    Step (*step)(Decoder *self);
    void (*finish)(Decoder *self);
    gboolean (*member_follows)(DsCursor *ahead); /* NULL if the library sees to that, or none can */
};

static void advance(Decoder *self, gsize read, gsize written)
{
    self->in += read;
    self->in_left -= read;
    self->out += written;
    self->out_left -= written;
}

static void start_deflate(Decoder *self)
{
    self->inflate = g_new(struct inflate_state, 1);
    isal_inflate_init(self->inflate);
}

static void start_gzip(Decoder *self)
{
    start_deflate(self);
    self->inflate->crc_flag = ISAL_GZIP;
}

static void start_zlib(Decoder *self)
{
    start_deflate(self);
    self->inflate->crc_flag = ISAL_ZLIB_NO_HDR_VER;
}

static Step step_deflate(Decoder *self)
{
    struct inflate_state *state = self->inflate;
    state->next_in = self->in;
    state->avail_in = self->in_left;
    state->next_out = self->out;
    state->avail_out = self->out_left;
    int status = isal_inflate(state);
    /* After an error its counts are wrong, and only its pointers are right. */
    advance(self, status == ISAL_DECOMP_OK ? state->next_in - self->in : 0, state->next_out - self->out);
    return status != ISAL_DECOMP_OK                  ? STEP_DAMAGED
           : state->block_state == ISAL_BLOCK_FINISH ? STEP_MEMBER_END
                                                     : STEP_MORE;
}

static Step step_zlib(Decoder *self)
{
    Step step = step_deflate(self);
    gboolean lacks_checksum = self->input_ended && self->inflate->block_state == ISAL_CHECKSUM_CHECK;
    return step == STEP_MORE && lacks_checksum ? STEP_MEMBER_END : step;
}

static void finish_deflate(Decoder *self)
{
    g_free(self->inflate);
}

static gboolean gzip_follows(DsCursor *ahead)
{
    return ds_cursor_match(ahead, "\x1f\x8b\x08", 3);
}

static void start_bzip2(Decoder *self)
{
    self->bzip2 = (bz_stream){0};
    if (BZ2_bzDecompressInit(&self->bzip2, 0, FALSE) != BZ_OK)
        self->step = STEP_NO_MEMORY;
}

static Step step_bzip2(Decoder *self)
{
    bz_stream *state = &self->bzip2;
    state->next_in = (char *)self->in;
    state->avail_in = self->in_left;
    state->next_out = (char *)self->out;
    state->avail_out = self->out_left;
    int status = BZ2_bzDecompress(state);
    advance(self, self->in_left - state->avail_in, self->out_left - state->avail_out);
    return status == BZ_OK ? STEP_MORE : status == BZ_STREAM_END ? STEP_MEMBER_END : STEP_DAMAGED;
}

static void finish_bzip2(Decoder *self)
{
    BZ2_bzDecompressEnd(&self->bzip2);
}

static gboolean bzip2_follows(DsCursor *ahead)
{
    return ds_cursor_match(ahead, "BZh", 3);
}

static void start_xz(Decoder *self)
{
    self->xz = (lzma_stream)LZMA_STREAM_INIT;
    if (lzma_auto_decoder(&self->xz, UINT64_MAX, LZMA_CONCATENATED) != LZMA_OK)
        self->step = STEP_NO_MEMORY;
}

static Step step_xz(Decoder *self)
{
    lzma_stream *state = &self->xz;
    state->next_in = self->in;
    state->avail_in = self->in_left;
    state->next_out = self->out;
    state->avail_out = self->out_left;
    lzma_ret status = lzma_code(state, self->input_ended ? LZMA_FINISH : LZMA_RUN);
    advance(self, self->in_left - state->avail_in, self->out_left - state->avail_out);
    if (status == LZMA_OK || status == LZMA_BUF_ERROR)
        return STEP_MORE;
    return status == LZMA_STREAM_END ? STEP_MEMBER_END : status == LZMA_MEM_ERROR ? STEP_NO_MEMORY : STEP_DAMAGED;
}

static void finish_xz(Decoder *self)
{
    lzma_end(&self->xz);
}

static void start_zstd(Decoder *self)
{
    self->zstd = ZSTD_createDCtx();
    if (self->zstd)
        ZSTD_DCtx_setParameter(self->zstd, ZSTD_d_windowLogMax, LARGEST_ZSTD_WINDOW_LOG);
    else
        self->step = STEP_NO_MEMORY;
}

static Step step_zstd(Decoder *self)
{
    ZSTD_inBuffer in = {self->in, self->in_left, 0};
    ZSTD_outBuffer out = {self->out, self->out_left, 0};
    gsize status = ZSTD_decompressStream(self->zstd, &out, &in);
    advance(self, in.pos, out.pos);
    return ZSTD_isError(status) ? STEP_DAMAGED : status ? STEP_MORE : STEP_MEMBER_END;
}

static void finish_zstd(Decoder *self)
{
    ZSTD_freeDCtx(self->zstd);
}

/* Zstandard and LZ4 share their skippable frames (RFC 8878, 3.1.2). */
static gboolean frame_follows(DsCursor *ahead)
{
    guint32 magic = ds_cursor_u32(ahead);
    return magic == ZSTD_MAGICNUMBER || magic == 0x184D2204 ||
           (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

static void start_lz4(Decoder *self)
{
    if (LZ4F_isError(LZ4F_createDecompressionContext(&self->lz4, LZ4F_VERSION)))
        self->step = STEP_NO_MEMORY;
}

static Step step_lz4(Decoder *self)
{
    gsize read = self->in_left, written = self->out_left;
    gsize status = LZ4F_decompress(self->lz4, self->out, &written, self->in, &read, NULL);
    advance(self, read, written);
    return LZ4F_isError(status) ? STEP_DAMAGED : status ? STEP_MORE : STEP_MEMBER_END;
}

static void finish_lz4(Decoder *self)
{
    LZ4F_freeDecompressionContext(self->lz4);
}

static const Codec codecs[] = {
    [DS_CODEC_DEFLATE] = {"deflate", start_deflate, step_deflate, finish_deflate, NULL},
    [DS_CODEC_ZLIB] = {"deflate", start_zlib, step_zlib, finish_deflate, NULL},
    [DS_CODEC_GZIP] = {"gzip", start_gzip, step_deflate, finish_deflate, gzip_follows},
    [DS_CODEC_BZIP2] = {"bzip2", start_bzip2, step_bzip2, finish_bzip2, bzip2_follows},
    [DS_CODEC_XZ] = {"LZMA", start_xz, step_xz, finish_xz, NULL},
    [DS_CODEC_ZSTD] = {"Zstandard", start_zstd, step_zstd, finish_zstd, frame_follows},
    [DS_CODEC_LZ4] = {"LZ4", start_lz4, step_lz4, finish_lz4, frame_follows},
};

static void refill(Decoder *self)
{
    while (self->in_left < LONGEST_SIGNATURE && !self->input_ended) {
        self->in = memmove(self->input, self->in, self->in_left);
        gssize got =
            ds_stream_read(self->coded, self->in + self->in_left, INPUT_SIZE - self->in_left, &self->input_error);
        self->input_ended = got <= 0;
        self->in_left += MAX(got, 0);
    }
}

/* Returns FALSE when nothing more will come. */
static gboolean decode_some(Decoder *self)
{
    refill(self);
    if (self->step == STEP_MEMBER_END) {
        DsCursor ahead = ds_cursor(self->in, self->in_left);
        if (!self->codec->member_follows || !self->codec->member_follows(&ahead))
            return FALSE;
        self->codec->finish(self);
        self->step = STEP_MORE;
        self->codec->start(self);
    }
    if (self->step != STEP_MORE)
        return FALSE;
    gsize left = self->in_left + self->out_left;
    self->step = self->codec->step(self);
    if (self->step == STEP_MORE && left == self->in_left + self->out_left)
        self->step = self->input_ended ? STEP_CUT_SHORT : STEP_DAMAGED;
    return TRUE;
}

static gssize read_decoded(gpointer state, void *buffer, gsize size, GError **error)
{
    Decoder *self = state;
    self->out = buffer;
    self->out_left = size = MIN(size, LARGEST_STEP);
    while (self->out_left && decode_some(self))
        continue;
    if (self->out_left < size || !size || (self->step == STEP_MEMBER_END && !self->input_error))
        return (gssize)(size - self->out_left);
    if (self->input_error)
        g_propagate_error(error, g_error_copy(self->input_error));
    else if (self->step == STEP_NO_MEMORY)
        ds_fail_cause(error, DS_CAUSE_MEMORY, "its %s data needs more memory than a worker has", self->codec->name);
    else
        ds_fail_cause(error, DS_CAUSE_DAMAGED, "its %s data is %s", self->codec->name,
                      self->step == STEP_CUT_SHORT ? "cut short" : "damaged");
    return -1;
}

static void free_decoder(gpointer state)
{
    g_autofree Decoder *self = state;
    self->codec->finish(self);
    ds_stream_free(self->coded);
    g_clear_error(&self->input_error);
    g_free(self->input);
}

DsStream *ds_decoder_new(DsCodec codec, DsStream *coded)
{
    Decoder *self = g_new0(Decoder, 1);
    self->codec = &codecs[codec];
    self->coded = coded;
    self->in = self->input = g_malloc(INPUT_SIZE);
    self->codec->start(self);
    return ds_stream_new(read_decoded, self, free_decoder);
}

DsStream *ds_decoder_new_zlib(DsStream *coded)
{
    char header[2];
    gboolean is_empty = ds_stream_read(coded, header, sizeof header, NULL) < (gssize)sizeof header;
    return is_empty ? coded : ds_decoder_new(DS_CODEC_ZLIB, coded);
}
