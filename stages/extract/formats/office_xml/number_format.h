/* Shows a spreadsheet cell's number as its format code does (ECMA-376 part 1, 18.8.30 and 18.8.31), in English. */
#pragma once

#include "stages/extract/text.h"

/* A workbook's format codes by id. Ids that it does not define have their built-in meaning, or else are General. */
typedef struct DsNumberFormats DsNumberFormats;

DsNumberFormats *ds_number_formats_new(void);
void ds_number_formats_free(DsNumberFormats *formats);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DsNumberFormats, ds_number_formats_free)

/* `code` is UTF-8. */
void ds_number_formats_define(DsNumberFormats *formats, guint id, const char *code);

/* Dates count from 1904-01-01, not from 1900. */
void ds_number_formats_use_1904(DsNumberFormats *formats);

#define DS_NUMBER_FORMAT_GENERAL 0

/* Appends `value`. General keeps all 15 digits, and a number that its code would hide is shown as General. Returns the
 * value as someone would search for it, such as "1599.5" or "2007-05-17", or NULL if that is what was shown. It is
 * borrowed until the next call. */
const char *ds_number_formats_show(DsNumberFormats *formats, guint id, double value, DsText *text);

/* The same result for a number that another program has shown. */
const char *ds_number_formats_plain(DsNumberFormats *formats, double value, const char *shown);
