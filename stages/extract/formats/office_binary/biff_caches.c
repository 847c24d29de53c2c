/* The values that a workbook holds outside its sheets. Often they are all that is left of their source. */
#include "stages/extract/formats/office_binary/biff.h"

/* SerAr, 2.5.224 */
enum {
    SER_NUM = 1,
    SER_STR = 2,
};

static void show_number(double value, DsWorkbook *workbook)
{
    ds_workbook_show_number(workbook, DS_NUMBER_FORMAT_GENERAL, value);
}

static void show_string(DsBiff *biff, guint length_size, DsWorkbook *workbook)
{
    g_autoptr(GString) string = g_string_new(NULL);
    ds_biff_string(biff, length_size, string);
    ds_text_append(workbook->text, string->str, (gssize)string->len);
}

/* FALSE for a formula, which is not stepped over. */
static gboolean show_changed_value(DsBiff *biff, guint kind, DsWorkbook *workbook)
{
    enum {
        BLANK,
        RK,
        XNUM,
        STRING,
        BOOL_ERROR
    };
    ds_text_separate(workbook->text, '\n');
    if (kind == RK)
        show_number(ds_rk_number(ds_cursor_u32(&biff->body)), workbook);
    else if (kind == XNUM)
        show_number(ds_cursor_double(&biff->body), workbook);
    else if (kind == STRING)
        show_string(biff, 2, workbook);
    else if (kind == BOOL_ERROR)
        ds_cursor_skip(&biff->body, 2);
    return kind <= BOOL_ERROR;
}

/* RRDChgCell, 2.4.223: the old value and then the new, after any formats. */
static void read_changed_cell(DsBiff *biff, DsWorkbook *workbook)
{
    DsCursor *body = &biff->body;
    guint flags = ds_u16_at(*body, 14);
    ds_cursor_seek(body, 28);
    for (guint has_format = 0x100; has_format <= 0x1000; has_format <<= 4)
        ds_cursor_skip(body, flags & has_format && !(flags & has_format << 1) ? 8 : 0);
    /* The cells of a deleted row are held as new values. */
    if (show_changed_value(biff, flags >> 3 & 7, workbook))
        show_changed_value(biff, flags & 7, workbook);
}

/* CRN, 2.4.65 */
static void read_linked_cells(DsBiff *biff, DsWorkbook *workbook)
{
    ds_text_separate(workbook->text, '\n');
    for (ds_cursor_skip(&biff->body, 4); ds_cursor_left(&biff->body);) {
        guint kind = ds_cursor_u8(&biff->body);
        if (kind == SER_STR)
            show_string(biff, biff->version == 8 ? 2 : 1, workbook);
        else if (kind == SER_NUM)
            show_number(ds_cursor_double(&biff->body), workbook);
        else
            ds_cursor_skip(&biff->body, 8);
        ds_text_separate(workbook->text, '\t');
    }
}

void ds_biff_read_cached(DsBiff *biff, DsWorkbook *workbook)
{
    switch (biff->type) {
    case BIFF_RRD_CHG_CELL:
        read_changed_cell(biff, workbook);
        break;
    case BIFF_CRN:
        read_linked_cells(biff, workbook);
        break;
    case BIFF_SX_FDB:
        ds_text_separate(workbook->text, '\n');
        ds_cursor_skip(&biff->body, 14);
        show_string(biff, 2, workbook);
        break;
    case BIFF_SX_DBB:
        ds_text_separate(workbook->text, '\n');
        break;
    case BIFF_SX_STRING:
        show_string(biff, 2, workbook);
        break;
    case BIFF_SX_NUM:
        show_number(ds_cursor_double(&biff->body), workbook);
        break;
    case BIFF_SX_DTR:
        ds_show_pivot_date(biff->body, workbook->text);
        break;
    default:
        return;
    }
    ds_text_separate(workbook->text, '\t');
}
