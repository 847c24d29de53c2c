/* What the sheets of a workbook share, in any format: strings, number formats, and what cells hold but do not show. */
#pragma once

#include "stages/extract/formats/office_xml/cell.h"
#include "stages/extract/formats/office_xml/number_format.h"
#include "stages/extract/formats/office_xml/parts.h"

#define DS_RECENTLY_KEPT 1024

struct DsWorkbook {
    DsText *text;
    DsNumberFormats *formats;
    GArray *style_formats;                   /* guint32: the format id of each cell style */
    GString *strings;                        /* the shared strings, end to end */
    GArray *string_ends;                     /* guint32 */
    GString *kept;                           /* values, each followed by a tab */
    guint32 recently_kept[DS_RECENTLY_KEPT]; /* offsets in `kept`, by hash */
    GString *pivot_fields;                   /* how the records of an XLSB's last pivot cache hold each field */
};

DsWorkbook *ds_workbook_new(DsText *text);
void ds_workbook_free(DsWorkbook *workbook);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DsWorkbook, ds_workbook_free)

/* Reads the styles and the shared strings of the workbook part `part`. */
typedef gboolean (*DsReadShared)(DsWorkbook *workbook, DsStream *stream, GError **error);
void ds_workbook_load(DsPart *part, DsReadShared read);

/* Makes a shared string of what was appended to `strings`. Returns FALSE, with a problem noted, if there are too
 * many to go on. */
gboolean ds_workbook_end_string(DsWorkbook *workbook);

void ds_workbook_show_string(DsWorkbook *workbook, guint64 index);
guint ds_workbook_format_of(const DsWorkbook *workbook, guint64 style);

/* Writes the strings that no cell has shown: all that is left of a sheet that was lost. */
void ds_workbook_show_unused_strings(DsWorkbook *workbook);

/* Shows a number, and keeps its plain form. */
void ds_workbook_show_number(DsWorkbook *workbook, guint format, double value);

/* The same for a number that XML holds. Anything else is written as it is. */
void ds_workbook_show_numeral(DsWorkbook *workbook, guint format, const GString *numeral);

/* Keeps a value, or the strings in the text of a formula, for the end of the text. Most repeats are dropped. Each
 * may be NULL. */
void ds_workbook_keep(DsWorkbook *workbook, const char *value);
void ds_workbook_keep_formula(DsWorkbook *workbook, const char *formula);

/* The same for a defined name, unless it is Excel's own. */
void ds_workbook_keep_name(DsWorkbook *workbook, const char *name);

/* Writes what was kept. This comes after all other text, so that --maxContentLength cuts it first. */
void ds_workbook_show_kept(DsWorkbook *workbook);

/* Starts a page with the sheet's name, which may be NULL. */
void ds_workbook_start_sheet(DsWorkbook *workbook, const char *name);

/* Decodes the _x000D_ escapes of an ST_Xstring in place. */
GString *ds_xstring_unescape(GString *string);

gboolean ds_xlsx_read_workbook(DsPart *part, GError **error);
gboolean ds_xlsx_read_sheet(DsPart *part, GError **error);
gboolean ds_xlsb_read_part(DsPart *part, GError **error);
