#include "stages/extract/formats/archive/formats.h"
#include "stages/extract/formats/families.h"

/* A tar starts with a member's name, which could be any signature, so its checksum is tried first. */
const DsFormat *const ds_archive_formats[] = {
    &ds_volume_format, &ds_numbered_parts_format,
    &ds_tar_format,    &ds_compressed_format,
    &ds_rar_format,    &ds_packed_format,
    &ds_zip_format,    &ds_self_extracting_format,
    &ds_iso_format,    NULL,
};
