#include "stages/extract/formats/office_binary/formula.h"

#include "stages/extract/formats/office_binary/records.h"

enum {
    PTG_FIRST_OPERATOR = 0x03,
    PTG_LAST_OPERATOR = 0x16,
    PTG_STR = 0x17,
    PTG_ATTR = 0x19,
    PTG_FIRST_CLASSED = 0x20, /* from here on, two bits say whether it is a reference, a value or an array */
    PTG_ARRAY = 0x20,
    PTG_MEM_AREA = 0x26,
    ATTR_CHOOSE = 0x04,
    VALUE_STRING = 0x02,
    XLSB_VALUE_STRING = 0x01,
    XLSB_VALUE_BOOL = 0x02,
    XLSB_VALUE_ERROR = 0x04,
};

/* The size of what follows a token's first byte, in BIFF 2, 3, 4, 5, 8 and XLSB; 0 where it is not known. */
static const guint8 operand_sizes[0x40][6] = {
    [0x18] = {0, 0, 0, 0, 5, 13},   /* PtgElf, PtgList */
    [0x19] = {2, 3, 3, 3, 3, 3},    /* PtgAttr */
    [0x1a] = {7, 10, 10},           /* the start of a reference to another sheet */
    [0x1b] = {3, 4, 4},             /* its end */
    [0x1c] = {1, 1, 1, 1, 1, 1},    /* PtgErr */
    [0x1d] = {1, 1, 1, 1, 1, 1},    /* PtgBool */
    [0x1e] = {2, 2, 2, 2, 2, 2},    /* PtgInt */
    [0x1f] = {8, 8, 8, 8, 8, 8},    /* PtgNum */
    [0x20] = {6, 7, 7, 7, 7, 14},   /* PtgArray */
    [0x21] = {1, 1, 2, 2, 2, 2},    /* PtgFunc */
    [0x22] = {2, 2, 3, 3, 3, 3},    /* PtgFuncVar */
    [0x23] = {7, 10, 10, 14, 4, 4}, /* PtgName */
    [0x24] = {3, 3, 3, 3, 4, 6},    /* PtgRef */
    [0x25] = {6, 6, 6, 6, 8, 12},   /* PtgArea */
    [0x26] = {4, 6, 6, 6, 6, 6},    /* PtgMemArea */
    [0x27] = {4, 6, 6, 6, 6, 6},    /* PtgMemErr */
    [0x28] = {4, 6, 6, 6, 6, 6},    /* PtgMemNoMem */
    [0x29] = {1, 2, 2, 2, 2, 2},    /* PtgMemFunc */
    [0x2a] = {3, 3, 3, 3, 4, 6},    /* PtgRefErr */
    [0x2b] = {6, 6, 6, 6, 8, 12},   /* PtgAreaErr */
    [0x2c] = {3, 3, 3, 3, 4, 6},    /* PtgRefN */
    [0x2d] = {6, 6, 6, 6, 8, 12},   /* PtgAreaN */
    [0x2e] = {1, 2, 2, 2, 2, 2},    /* PtgMemAreaN */
    [0x2f] = {1, 2, 2, 2, 2, 2},    /* PtgMemNoMemN */
    [0x38] = {2, 2},                /* a command of a macro sheet */
    [0x39] = {0, 0, 0, 24, 6, 6},   /* PtgNameX */
    [0x3a] = {0, 0, 0, 17, 6, 8},   /* PtgRef3d */
    [0x3b] = {0, 0, 0, 20, 10, 14}, /* PtgArea3d */
    [0x3c] = {0, 0, 0, 17, 6, 8},   /* PtgRefErr3d */
    [0x3d] = {0, 0, 0, 20, 10, 14}, /* PtgAreaErr3d */
};

static void keep_string(DsCursor *bytes, guint length_size, guint version, const char *charset, DsWorkbook *workbook)
{
    guint count = length_size == 2 ? ds_cursor_u16(bytes) : ds_cursor_u8(bytes);
    gboolean wide = version == DS_BIFF_XLSB || (version == 8 && ds_cursor_u8(bytes) & 1);
    g_autofree char *string = ds_decode(ds_cursor_sub(bytes, count << wide), wide           ? DS_UTF16LE
                                                                             : version == 8 ? DS_WINDOWS_1252
                                                                                            : charset);
    if (!bytes->overrun)
        ds_workbook_keep(workbook, string);
}

/* PtgExtraArray: the values of a constant such as {"a","b"}. BIFF 8 counts its rows and columns from 0. */
static void keep_array(DsCursor *extra, guint version, const char *charset, DsWorkbook *workbook)
{
    guint columns = ds_cursor_u8(extra) + (version == 8), rows = ds_cursor_u16(extra) + (version == 8);
    for (guint left = (columns ? columns : 256) * rows; left && ds_cursor_left(extra); left--) {
        if (ds_cursor_u8(extra) == VALUE_STRING)
            keep_string(extra, version == 8 ? 2 : 1, version, charset, workbook);
        else
            ds_cursor_skip(extra, sizeof(double));
    }
}

static void keep_xlsb_array(DsCursor *extra, DsWorkbook *workbook)
{
    guint64 rows = ds_cursor_u32(extra), columns = ds_cursor_u32(extra);
    for (guint64 left = rows * columns; left && ds_cursor_left(extra); left--) {
        guint kind = ds_cursor_u8(extra);
        if (kind == XLSB_VALUE_STRING)
            keep_string(extra, 2, DS_BIFF_XLSB, NULL, workbook);
        else
            ds_cursor_skip(extra, kind == XLSB_VALUE_BOOL ? 1 : kind == XLSB_VALUE_ERROR ? 4 : sizeof(double));
    }
}

void ds_formula_keep_strings(DsCursor tokens, DsCursor extra, guint version, const char *charset, DsWorkbook *workbook)
{
    guint column = version <= 5 ? version - 2 : version == 8 ? 4 : 5;
    while (ds_cursor_left(&tokens)) {
        guint ptg = ds_cursor_u8(&tokens);
        ptg = ptg < PTG_FIRST_CLASSED ? ptg : PTG_FIRST_CLASSED | (ptg & 0x1f);
        if (ptg == PTG_STR) {
            keep_string(&tokens, version == DS_BIFF_XLSB ? 2 : 1, version, charset, workbook);
        } else if (ptg < PTG_FIRST_OPERATOR || ptg > PTG_LAST_OPERATOR) {
            if (!operand_sizes[ptg][column])
                return;
            DsCursor operand = ds_cursor_sub(&tokens, operand_sizes[ptg][column]);
            if (ptg == PTG_ATTR && ds_cursor_u8(&operand) & ATTR_CHOOSE)
                ds_cursor_skip(&tokens, version == 2 ? ds_cursor_u8(&operand) + 1 : 2 * (ds_cursor_u16(&operand) + 1));
            else if (ptg == PTG_ARRAY && version == DS_BIFF_XLSB)
                keep_xlsb_array(&extra, workbook);
            else if (ptg == PTG_MEM_AREA && version == DS_BIFF_XLSB)
                ds_cursor_skip(&extra, 16 * (guint64)ds_cursor_u32(&extra));
            else if (ptg == PTG_ARRAY)
                keep_array(&extra, version, charset, workbook);
            else if (ptg == PTG_MEM_AREA)
                ds_cursor_skip(&extra, ds_cursor_u16(&extra) * (version == 8 ? 8 : 6));
        }
    }
}
