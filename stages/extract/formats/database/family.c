#include "stages/extract/formats/database/formats.h"
#include "stages/extract/formats/families.h"

const DsFormat *const ds_database_formats[] = {&ds_sqlite_format, &ds_access_format, &ds_dbf_format,
                                               &ds_dbf_memo_format, NULL};
