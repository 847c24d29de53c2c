/* Excel's binary workbooks ([MS-XLSB]): the parts of an XLSX, each as a run of records. */
#include "stages/extract/formats/office_binary/formula.h"
#include "stages/extract/formats/office_binary/records.h"
#include "stages/extract/formats/office_xml/workbook.h"
#include "stages/extract/formats/plain/window.h"

/* 2.3.2, and the cells without a column that some writers use. */
enum {
    BRT_ROW_HDR = 0,
    BRT_CELL_RK = 2,
    BRT_CELL_ERROR = 3,
    BRT_CELL_BOOL = 4,
    BRT_CELL_REAL = 5,
    BRT_CELL_ST = 6,
    BRT_CELL_ISST = 7,
    BRT_FMLA_STRING = 8,
    BRT_FMLA_NUM = 9,
    BRT_FMLA_BOOL = 10,
    BRT_FMLA_ERROR = 11,
    BRT_SHORT_RK = 13,
    BRT_SHORT_ISST = 18,
    BRT_SST_ITEM = 19,
    BRT_PCDI_NUMBER = 21,
    BRT_PCDI_STRING = 24,
    BRT_PCDI_DATETIME = 25,
    BRT_PCR_RECORD = 33,
    BRT_NAME = 39,
    BRT_FMT = 44,
    BRT_XF = 47,
    BRT_CELL_RSTRING = 62,
    BRT_DVAL = 64,
    BRT_WB_PROP = 153,
    BRT_BUNDLE_SH = 156,
    BRT_BEGIN_PIVOT_CACHE_DEF = 179,
    BRT_BEGIN_PCD_FIELD = 183,
    BRT_BEGIN_PCDF_ATBL = 189,
    BRT_BEGIN_PCDI_RUN = 191,
    BRT_BEGIN_EC_DB_PROPS = 203,
    BRT_EXTERN_CELL_REAL = 368,
    BRT_EXTERN_CELL_STRING = 371,
    BRT_RR_HEADER = 411,
    BRT_ARR_FMLA = 426,
    BRT_SHR_FMLA = 427,
    BRT_BEGIN_HEADER_FOOTER = 479,
    BRT_BEGIN_CELL_XFS = 617,
    BRT_COMMENT_AUTHOR = 632,
    BRT_COMMENT_TEXT = 637,
};

/* BrtBeginPCDFAtbl's flags, and BrtBeginPCDIRun's kinds. */
enum {
    FIELD_DATES = 0x04,
    FIELD_TEXT = 0x08,
    FIELD_NUMBERS = 0x40,
    RUN_NUMBERS = 0x01,
    RUN_STRINGS = 0x02,
    RUN_ERRORS = 0x10,
};

/* Far more than a record with the longest string that Excel allows. */
#define MAX_RECORD_SIZE (1 << 20)
#define MAX_STYLES (1 << 20)
#define NAME_BUILT_IN 0x20
#define NULL_STRING 0xffffffff

/* Returns whether to go on. */
typedef gboolean (*OnRecord)(gpointer data, guint type, DsCursor record);

/* 2.1.4: seven bits a byte, while the top bit is set. */
static guint32 read_variable(DsCursor *header, guint most_bytes)
{
    guint32 value = 0;
    guint8 byte = 0x80;
    for (guint i = 0; i < most_bytes && (byte & 0x80); i++) {
        byte = ds_cursor_u8(header);
        value |= (guint32)(byte & 0x7f) << 7 * i;
    }
    return value;
}

static gboolean read_records(DsStream *stream, OnRecord on_record, gpointer data, GError **error)
{
    g_auto(DsWindow) window = ds_window(stream);
    g_autoptr(GString) record = g_string_new(NULL);
    for (gsize in_view; (in_view = ds_window_fill(&window, 6));) {
        DsCursor header = ds_cursor(window.at, in_view);
        guint type = read_variable(&header, 2);
        gsize left = read_variable(&header, 4);
        window.at += header.offset;
        g_string_truncate(record, 0);
        while (left && (in_view = ds_window_fill(&window, 1))) {
            gsize piece = MIN(left, in_view);
            if (record->len < MAX_RECORD_SIZE)
                g_string_append_len(record, window.at, (gssize)piece);
            window.at += piece;
            left -= piece;
        }
        if (left || header.overrun)
            return ds_window_check(&window, error) && ds_fail_cause(error, DS_CAUSE_DAMAGED, "it ends inside a record");
        if (!on_record(data, type, ds_cursor(record->str, record->len)))
            return TRUE;
    }
    return ds_window_check(&window, error);
}

/* XLWideString and XLNullableWideString. */
static DsCursor take_string(DsCursor *record)
{
    guint64 length = ds_cursor_u32(record);
    return ds_cursor_sub(record, length == NULL_STRING ? 0 : 2 * length);
}

static void show_string(DsCursor *record, DsText *text)
{
    DsCursor string = take_string(record);
    ds_text_append_charset(text, string.data, string.size, DS_UTF16LE);
}

/* RichStr: the text, its runs and its phonetic guide. */
static void append_rich_string(DsCursor *record, GString *out)
{
    guint8 flags = ds_cursor_u8(record);
    DsCursor string = take_string(record);
    ds_charset_append(out, string.data, string.size, DS_UTF16LE);
    ds_cursor_skip(record, flags & 1 ? 4 * (guint64)ds_cursor_u32(record) : 0);
    DsCursor phonetic = flags & 2 ? take_string(record) : ds_cursor(NULL, 0);
    if (phonetic.size)
        ds_charset_append(g_string_append_c(out, ' '), phonetic.data, phonetic.size, DS_UTF16LE);
}

static gboolean on_shared_record(gpointer data, guint type, DsCursor record)
{
    DsWorkbook *workbook = data;
    if (type == BRT_SST_ITEM) {
        append_rich_string(&record, workbook->strings);
        return ds_workbook_end_string(workbook);
    }
    if (type == BRT_FMT) {
        guint id = ds_cursor_u16(&record);
        g_autofree char *code = ds_decode(take_string(&record), DS_UTF16LE);
        ds_number_formats_define(workbook->formats, id, code);
    } else if (type == BRT_BEGIN_CELL_XFS) {
        g_array_set_size(workbook->style_formats, 0); /* those before were of named styles */
    } else if (type == BRT_XF && workbook->style_formats->len < MAX_STYLES) {
        guint32 id = ds_u16_at(record, 2);
        g_array_append_val(workbook->style_formats, id);
    }
    return TRUE;
}

static gboolean read_shared(DsWorkbook *workbook, DsStream *stream, GError **error)
{
    return read_records(stream, on_shared_record, workbook, error);
}

/* Returns what follows the formula. */
static DsCursor keep_formula_strings(DsWorkbook *workbook, DsCursor record, guint before_tokens)
{
    ds_cursor_skip(&record, before_tokens);
    DsCursor tokens = ds_cursor_sub(&record, ds_cursor_u32(&record));
    ds_formula_keep_strings(tokens, ds_cursor_sub(&record, ds_cursor_u32(&record)), DS_BIFF_XLSB, NULL, workbook);
    return record;
}

/* BrtName: flags, a shortcut key and a sheet, then the name, its formula and its comment. */
static void read_defined_name(DsWorkbook *workbook, DsCursor record)
{
    gboolean built_in = ds_cursor_u32(&record) & NAME_BUILT_IN;
    ds_cursor_skip(&record, 5);
    g_autofree char *name = ds_decode(take_string(&record), DS_UTF16LE);
    if (!built_in)
        ds_workbook_keep_name(workbook, name);
    record = keep_formula_strings(workbook, record, 0);
    g_autofree char *comment = ds_decode(take_string(&record), DS_UTF16LE);
    ds_workbook_keep(workbook, comment);
}

static gboolean on_workbook_record(gpointer data, guint type, DsCursor record)
{
    DsPart *part = data;
    if (type == BRT_WB_PROP && (ds_cursor_u8(&record) & 1)) {
        ds_number_formats_use_1904(part->workbook->formats);
    } else if (type == BRT_BUNDLE_SH) {
        /* Excel 2007's previews put one more field before the strings. */
        ds_cursor_skip(&record, ds_u8_at(record, 12) == 'r' ? 8 : 12);
        g_autofree char *id = ds_decode(take_string(&record), DS_UTF16LE);
        g_autofree char *name = ds_decode(take_string(&record), DS_UTF16LE);
        ds_workbook_start_sheet(part->workbook, name);
        ds_part_follow(part, id);
    } else if (type == BRT_NAME) {
        read_defined_name(part->workbook, record);
    }
    return TRUE;
}

static void show_rich_string(DsCursor *record, DsText *text)
{
    g_autoptr(GString) string = g_string_new(NULL);
    append_rich_string(record, string);
    ds_text_append(text, string->str, (gssize)string->len);
}

/* `record` stands after the column. */
static void show_cell(DsWorkbook *workbook, guint type, DsCursor record)
{
    guint format = ds_workbook_format_of(workbook, ds_cursor_u32(&record) & 0xffffff);
    DsText *text = workbook->text;
    if (type == BRT_CELL_RK)
        ds_workbook_show_number(workbook, format, ds_rk_number(ds_cursor_u32(&record)));
    else if (type == BRT_CELL_REAL || type == BRT_FMLA_NUM)
        ds_workbook_show_number(workbook, format, ds_cursor_double(&record));
    else if (type == BRT_CELL_ISST)
        ds_workbook_show_string(workbook, ds_cursor_u32(&record));
    else if (type == BRT_CELL_ST || type == BRT_FMLA_STRING)
        show_string(&record, text);
    else if (type == BRT_CELL_RSTRING)
        show_rich_string(&record, text);
    else if (type == BRT_CELL_BOOL || type == BRT_FMLA_BOOL)
        ds_text_append(text, ds_cursor_u8(&record) ? "TRUE" : "FALSE", -1);
    else
        ds_text_append(text, ds_cell_error_name(ds_cursor_u8(&record)), -1);
    ds_text_separate(text, '\t');
    if (type >= BRT_FMLA_STRING && type <= BRT_FMLA_ERROR)
        keep_formula_strings(workbook, record, 2);
}

static void show_lines(DsCursor record, guint count, DsText *text)
{
    for (; count; count--) {
        ds_text_separate(text, '\n');
        show_string(&record, text);
    }
    ds_text_separate(text, '\n');
}

/* `kind` is 'n' for a number, 'd' for a date, 's' for a string, or 'i' for the index of an item that was shown. */
static void show_cached(DsWorkbook *workbook, char kind, DsCursor *record)
{
    if (kind == 'n')
        ds_workbook_show_number(workbook, DS_NUMBER_FORMAT_GENERAL, ds_cursor_double(record));
    else if (kind == 'd')
        ds_show_pivot_date(ds_cursor_sub(record, 8), workbook->text);
    else if (kind == 's')
        show_string(record, workbook->text);
    else
        ds_cursor_skip(record, 4);
    ds_text_separate(workbook->text, '\t');
}

/* The fields of the source come before those that are calculated, which the records leave out. */
static void add_pivot_field(DsWorkbook *workbook, DsCursor record)
{
    guint flags = ds_cursor_u16(&record);
    char kind = ds_cursor_u32(&record)                                ? 'i'
                : flags & FIELD_NUMBERS                               ? 'n'
                : (flags & (FIELD_DATES | FIELD_TEXT)) == FIELD_DATES ? 'd'
                                                                      : 's';
    if (workbook->pivot_fields->len < MAX_RECORD_SIZE)
        g_string_append_c(workbook->pivot_fields, kind);
}

/* The items of pivot caches, and the cells that are cached from other workbooks. */
static void read_cached(DsWorkbook *workbook, guint type, DsCursor record)
{
    switch (type) {
    case BRT_BEGIN_PIVOT_CACHE_DEF:
        g_string_truncate(workbook->pivot_fields, 0);
        break;
    case BRT_BEGIN_PCD_FIELD:
        show_lines(ds_cursor_at(&record, 20, record.size), 1, workbook->text);
        break;
    case BRT_BEGIN_PCDF_ATBL:
        add_pivot_field(workbook, record);
        break;
    case BRT_BEGIN_PCDI_RUN:
        for (ds_cursor_seek(&record, 6); ds_cursor_left(&record) && ds_u16_at(record, 0) != RUN_ERRORS;)
            show_cached(workbook,
                        ds_u16_at(record, 0) == RUN_NUMBERS   ? 'n'
                        : ds_u16_at(record, 0) == RUN_STRINGS ? 's'
                                                              : 'd',
                        &record);
        break;
    case BRT_PCR_RECORD:
        ds_text_separate(workbook->text, '\n');
        for (const char *kind = workbook->pivot_fields->str; *kind && ds_cursor_left(&record); kind++)
            show_cached(workbook, *kind, &record);
        break;
    case BRT_PCDI_NUMBER:
    case BRT_PCDI_STRING:
    case BRT_PCDI_DATETIME:
        show_cached(workbook, type == BRT_PCDI_NUMBER ? 'n' : type == BRT_PCDI_STRING ? 's' : 'd', &record);
        break;
    case BRT_EXTERN_CELL_REAL:
    case BRT_EXTERN_CELL_STRING:
        ds_cursor_skip(&record, 4); /* col */
        show_cached(workbook, type == BRT_EXTERN_CELL_REAL ? 'n' : 's', &record);
        break;
    default:
        break;
    }
}

static gboolean on_sheet_record(gpointer data, guint type, DsCursor record)
{
    DsPart *part = data;
    if ((type >= BRT_CELL_RK && type <= BRT_FMLA_ERROR) || type == BRT_CELL_RSTRING) {
        ds_cursor_skip(&record, 4);
        show_cell(part->workbook, type, record);
    } else if (type >= BRT_SHORT_RK && type <= BRT_SHORT_ISST) {
        show_cell(part->workbook, type - BRT_SHORT_RK + BRT_CELL_RK, record);
    } else if (type == BRT_ROW_HDR) {
        ds_text_separate(part->text, '\n');
    } else if (type == BRT_BEGIN_HEADER_FOOTER) {
        for (ds_cursor_skip(&record, 2); ds_cursor_left(&record);) {
            g_autofree char *header = ds_decode(take_string(&record), DS_UTF16LE);
            ds_show_header(header, part->text);
        }
    } else if (type == BRT_COMMENT_AUTHOR || type == BRT_COMMENT_TEXT) {
        (type == BRT_COMMENT_AUTHOR ? show_string : show_rich_string)(&record, part->text);
        ds_text_separate(part->text, '\n');
    } else if (type == BRT_ARR_FMLA || type == BRT_SHR_FMLA) {
        keep_formula_strings(part->workbook, record, type == BRT_ARR_FMLA ? 17 : 16);
    } else if (type == BRT_DVAL) { /* after its ranges, the titles and texts of its error and its prompt */
        show_lines(ds_cursor_at(&record, 8 + 16 * (guint64)ds_u32_at(record, 4), record.size), 4, part->text);
    } else if (type == BRT_RR_HEADER) { /* stUser, who made a set of changes */
        show_lines(ds_cursor_at(&record, 48, record.size), 1, part->text);
    } else if (type == BRT_BEGIN_EC_DB_PROPS) { /* the connection string, and the command if there is one */
        show_lines(ds_cursor_at(&record, 5, record.size), 2, part->text);
    } else {
        read_cached(part->workbook, type, record);
    }
    return !ds_text_full(part->text);
}

gboolean ds_xlsb_read_part(DsPart *part, GError **error)
{
    if (part->role == DS_ROLE_WORKBOOK)
        ds_workbook_load(part, read_shared);
    g_autoptr(DsStream) stream = ds_package_open(part->package, part->name, error);
    return stream &&
           read_records(stream, part->role == DS_ROLE_WORKBOOK ? on_workbook_record : on_sheet_record, part, error);
}
