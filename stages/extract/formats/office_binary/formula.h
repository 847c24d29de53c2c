/* Excel's parsed formulas ([MS-XLS] 2.5.198, [MS-XLSB] 2.5.97). */
#pragma once

#include "stages/extract/cursor.h"
#include "stages/extract/formats/office_xml/workbook.h"

#define DS_BIFF_XLSB 12

/* Keeps the strings among the tokens of a formula of BIFF `version`, and in the `extra` data that follows them, which
 * may be empty. `charset` is for versions before 8. */
void ds_formula_keep_strings(DsCursor tokens, DsCursor extra, guint version, const char *charset, DsWorkbook *workbook);
