/* Streaming decompression in bounded memory. What was decoded before damage or an early end is given first. */
#pragma once

#include "stages/extract/source.h"

typedef enum {
    DS_CODEC_DEFLATE, /* bare, as in a zip */
    DS_CODEC_ZLIB,    /* for ds_decoder_new_zlib() */
    DS_CODEC_GZIP,
    DS_CODEC_BZIP2,
    DS_CODEC_XZ, /* also .lzma and lzip */
    DS_CODEC_ZSTD,
    DS_CODEC_LZ4,
} DsCodec;

/* Takes `coded`. Members or frames that follow each other are read as one; other bytes after one are ignored. */
DsStream *ds_decoder_new(DsCodec codec, DsStream *coded);

/* The same for zlib's wrapping as writers make it: any header will do, and the checksum may be missing. */
DsStream *ds_decoder_new_zlib(DsStream *coded);
