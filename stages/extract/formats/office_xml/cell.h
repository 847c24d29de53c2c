/* Encodings that all of Excel's formats share. */
#pragma once

#include "stages/extract/cursor.h"
#include "stages/extract/text.h"

/* An RkNumber ([MS-XLS] 2.5.217). */
double ds_rk_number(guint32 rk);

/* How a BErr is shown: "#DIV/0!". */
const char *ds_cell_error_name(guint8 code);

/* Writes the day of an SXDtr or a PCDIDateTime. */
void ds_show_pivot_date(DsCursor date, DsText *text);

/* Writes a header or footer without its formatting codes, such as &L and &"Arial,Bold". */
void ds_show_header(const char *header, DsText *text);
