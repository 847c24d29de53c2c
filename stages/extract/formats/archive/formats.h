#pragma once

#include "stages/extract/format.h"

extern const DsFormat ds_volume_format, ds_numbered_parts_format, ds_zip_format, ds_tar_format, ds_compressed_format,
    ds_iso_format, ds_rar_format, ds_packed_format, ds_self_extracting_format;

#define DS_SEVEN_Z_SIGNATURE "7z\xBC\xAF\x27\x1C"

/* A format that is told by bytes at a fixed place. */
typedef struct {
    const char *type;
    guint offset;
    const char *bytes;
    gsize size;
} DsSignature;

#define DS_SIGNATURE(type, offset, literal)        \
    {                                              \
        type, offset, literal, sizeof(literal) - 1 \
    }

static inline gboolean ds_signature_matches(const DsSignature *signature, const DsInput *input)
{
    return ds_input_has(input, signature->offset, signature->bytes, signature->size);
}
