#include "stages/extract/formats/families.h"
#include "stages/extract/formats/office_binary/formats.h"

const DsFormat *const ds_office_binary_formats[] = {
    &ds_doc_format,     &ds_xls_format,      &ds_ppt95_format,    &ds_ppt_format,      &ds_rtf_format,
    &ds_onenote_format, &ds_imported_format, &ds_metafile_format, &ds_compound_format, NULL,
};
