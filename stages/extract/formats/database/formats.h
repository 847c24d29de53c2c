/* A table is written as a page: its name, its columns' names, and a line for each row, with tabs between cells. */
#pragma once

#include "stages/extract/format.h"

extern const DsFormat ds_sqlite_format, ds_access_format, ds_dbf_format, ds_dbf_memo_format;
