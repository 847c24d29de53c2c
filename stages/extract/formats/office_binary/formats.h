/* The formats of this family. */
#pragma once

#include "stages/extract/format.h"

extern const DsFormat ds_rtf_format;
extern const DsFormat ds_doc_format;
extern const DsFormat ds_xls_format;
extern const DsFormat ds_ppt95_format;
extern const DsFormat ds_ppt_format;
extern const DsFormat ds_imported_format;
extern const DsFormat ds_onenote_format;
extern const DsFormat ds_metafile_format;
extern const DsFormat ds_compound_format;
