/* A workbook's text: each sheet's name, cells, and then what stands beside them. */
#include "stages/extract/formats/office_binary/art.h"
#include "stages/extract/formats/office_binary/biff.h"
#include "stages/extract/formats/office_binary/formula.h"
#include "stages/extract/formats/office_binary/metafile.h"
#include "stages/extract/formats/office_xml/cell.h"
#include "stages/extract/formats/office_xml/workbook.h"
#include "stages/extract/formats/plain/legible.h"

#define MAX_RECORD_SIZE 8228
#define NO_ROW G_MAXUINT
#define MACINTOSH 2
#define NAME_BUILT_IN 0x0020
#define SUBSTREAM_CHART 0x0020

typedef struct {
    guint32 offset;
    char *name;
} Sheet;

typedef struct {
    DsBiff biff;
    DsText *text;
    DsWorkbook *workbook;
    GString *string; /* scratch */
    GArray *sheets;
    guint sheets_named;
    guint depth; /* of BOF records */
    guint row;
    guint formats_defined; /* before BIFF 5, a format's id is its place */
    DsArt *art;
    GByteArray *drawing; /* being put together from its records */
    GPtrArray *drawings; /* GBytes that `art` borrows */
    gboolean damaged;
} Reading;

static const char *take_string(Reading *reading, guint length_size)
{
    ds_biff_string(&reading->biff, length_size, g_string_truncate(reading->string, 0));
    return reading->string->str;
}

static void write_line(Reading *reading, const char *line)
{
    ds_text_separate(reading->text, '\n');
    ds_text_append(reading->text, line, -1);
    ds_text_separate(reading->text, '\n');
}

static void start_cell(Reading *reading, guint row)
{
    ds_text_separate(reading->text, row == reading->row ? '\t' : '\n');
    reading->row = row;
}

/* Reads a cell's header, and returns its number format. */
static guint take_cell(Reading *reading)
{
    DsCursor *body = &reading->biff.body;
    start_cell(reading, ds_cursor_u16(body));
    ds_cursor_skip(body, 2); /* col */
    if (reading->biff.graph)
        return ds_u16_at(ds_cursor_sub(body, 3), 1);
    if (reading->biff.type < BIFF_FORMULA || (reading->biff.type == BIFF_FORMULA && reading->biff.version == 2))
        return ds_u8_at(ds_cursor_sub(body, 3), 1) & 0x3f;
    return ds_workbook_format_of(reading->workbook, ds_cursor_u16(body));
}

static void show_number(Reading *reading, guint format, double value)
{
    ds_workbook_show_number(reading->workbook, format, value);
}

static void read_number(Reading *reading)
{
    DsCursor *body = &reading->biff.body;
    guint format = take_cell(reading);
    show_number(reading, format, reading->biff.type == BIFF_INTEGER2 ? ds_cursor_u16(body) : ds_cursor_double(body));
}

/* RK and MulRk */
static void read_rk_numbers(Reading *reading)
{
    DsCursor *body = &reading->biff.body;
    guint row = ds_cursor_u16(body);
    for (ds_cursor_skip(body, 2); ds_cursor_left(body) >= 6;) {
        guint format = ds_workbook_format_of(reading->workbook, ds_cursor_u16(body));
        start_cell(reading, row);
        show_number(reading, format, ds_rk_number(ds_cursor_u32(body)));
    }
}

static void show_bool_or_error(Reading *reading, guint value, gboolean is_error)
{
    ds_text_append(reading->text, is_error ? ds_cell_error_name(value) : value ? "TRUE" : "FALSE", -1);
}

/* `before_tokens` bytes lie between here and the size of the tokens. */
static void keep_formula_strings(Reading *reading, guint before_tokens)
{
    DsBiff *biff = &reading->biff;
    ds_cursor_skip(&biff->body, before_tokens);
    DsCursor tokens =
        ds_cursor_sub(&biff->body, biff->version == 2 ? ds_cursor_u8(&biff->body) : ds_cursor_u16(&biff->body));
    ds_formula_keep_strings(tokens, ds_rest(biff->body), biff->version, biff->charset, reading->workbook);
}

/* FormulaValue, 2.5.133. A string follows in a record of its own. */
static void read_formula(Reading *reading)
{
    guint format = take_cell(reading);
    DsCursor value = ds_cursor_sub(&reading->biff.body, 8);
    guint kind = ds_u8_at(value, 0);
    if (ds_u16_at(value, 6) != 0xffff)
        show_number(reading, format, ds_cursor_double(&value));
    else if (kind == 1 || kind == 2)
        show_bool_or_error(reading, ds_u8_at(value, 2), kind == 2);
    keep_formula_strings(reading, reading->biff.version == 2 ? 1 : reading->biff.version < 5 ? 2 : 6);
}

/* FALSE if the record is no cell. */
static gboolean read_cell(Reading *reading)
{
    DsBiff *biff = &reading->biff;
    switch (biff->type) {
    case BIFF_LABEL_SST:
        take_cell(reading);
        ds_workbook_show_string(reading->workbook, ds_cursor_u32(&biff->body));
        return TRUE;
    case BIFF_INTEGER2:
    case BIFF_NUMBER2:
    case BIFF_NUMBER:
        read_number(reading);
        return TRUE;
    case BIFF_RK:
    case BIFF_MUL_RK:
        read_rk_numbers(reading);
        return TRUE;
    case BIFF_LABEL2:
    case BIFF_LABEL:
    case BIFF_RSTRING:
        take_cell(reading);
        ds_text_append(reading->text, take_string(reading, biff->type == BIFF_LABEL2 || biff->graph ? 1 : 2), -1);
        return TRUE;
    case BIFF_BOOL_ERR2:
    case BIFF_BOOL_ERR:
        take_cell(reading);
        show_bool_or_error(reading, ds_u8_at(biff->body, biff->body.offset),
                           ds_u8_at(biff->body, biff->body.offset + 1));
        return TRUE;
    case BIFF_FORMULA:
    case BIFF_FORMULA3:
    case BIFF_FORMULA4:
        read_formula(reading);
        return TRUE;
    case BIFF_SHR_FMLA:
    case BIFF_ARRAY:
        keep_formula_strings(reading, biff->type == BIFF_ARRAY && biff->version >= 5 ? 12 : 8);
        return TRUE;
    case BIFF_STRING2:
    case BIFF_STRING:
        ds_text_append(reading->text, take_string(reading, biff->type == BIFF_STRING2 ? 1 : 2), -1);
        return TRUE;
    default:
        return FALSE;
    }
}

static void read_shared_strings(Reading *reading)
{
    DsBiff *biff = &reading->biff;
    ds_cursor_skip(&biff->body, 8); /* the counts, which writers get wrong */
    while (ds_cursor_left(&biff->body) || ds_biff_continue(biff)) {
        if (ds_cursor_left(&biff->body) < 3) {
            ds_cursor_seek(&biff->body, biff->body.size);
            continue;
        }
        ds_biff_string(biff, 2, reading->workbook->strings);
        reading->damaged |= biff->body.overrun;
        if (!ds_workbook_end_string(reading->workbook))
            return;
    }
}

static void read_format(Reading *reading)
{
    DsBiff *biff = &reading->biff;
    guint stated = biff->type == BIFF_FORMAT ? ds_cursor_u16(&biff->body) : 0;
    guint id = biff->version < 5 ? reading->formats_defined++ : stated;
    ds_number_formats_define(reading->workbook->formats, id, take_string(reading, biff->version < 8 ? 1 : 2));
}

static void read_sheet_name(Reading *reading)
{
    DsBiff *biff = &reading->biff;
    Sheet sheet = {0};
    if (biff->version >= 5) {
        sheet.offset = ds_cursor_u32(&biff->body);
        ds_cursor_skip(&biff->body, 2); /* hsState and dt */
    }
    sheet.name = g_strdup(take_string(reading, 1));
    g_array_append_val(reading->sheets, sheet);
}

/* Lbl. Macro sheets name their macros so, and keep their variables in names. */
static void read_defined_name(Reading *reading)
{
    DsBiff *biff = &reading->biff;
    gboolean built_in = biff->version > 2 && ds_u16_at(biff->body, 0) & NAME_BUILT_IN;
    guint length = ds_u8_at(biff->body, 3),
          size = biff->version == 2 ? ds_u8_at(biff->body, 4) : ds_u16_at(biff->body, 4);
    ds_cursor_seek(&biff->body, biff->version == 2 ? 5 : biff->version < 5 ? 6 : 14);
    ds_biff_characters(biff, length, g_string_truncate(reading->string, 0));
    if (!built_in)
        ds_workbook_keep_name(reading->workbook, reading->string->str);
    DsCursor tokens = ds_cursor_sub(&biff->body, size);
    ds_formula_keep_strings(tokens, ds_rest(biff->body), biff->version, biff->charset, reading->workbook);
}

/* FALSE if the record defines nothing. */
static gboolean read_definition(Reading *reading)
{
    DsBiff *biff = &reading->biff;
    switch (biff->type) {
    case BIFF_SST:
        read_shared_strings(reading);
        return TRUE;
    case BIFF_FORMAT2:
    case BIFF_FORMAT:
        read_format(reading);
        return TRUE;
    case BIFF_XF3:
    case BIFF_XF4:
    case BIFF_XF: {
        guint32 format = biff->type == BIFF_XF ? ds_u16_at(biff->body, 2) : ds_u8_at(biff->body, 1);
        g_array_append_val(reading->workbook->style_formats, format);
        return TRUE;
    }
    case BIFF_NAME:
    case BIFF_NAME3:
        read_defined_name(reading);
        return TRUE;
    case BIFF_BOUND_SHEET:
        read_sheet_name(reading);
        return TRUE;
    case BIFF_CODE_PAGE:
        biff->charset = ds_biff_charset(biff->body);
        return TRUE;
    case BIFF_DATE_1904:
        if (ds_cursor_u16(&biff->body))
            ds_number_formats_use_1904(reading->workbook->formats);
        return TRUE;
    default:
        return FALSE;
    }
}

/* The text follows in Continue records, and then its formatting in another. */
static void read_text_box(Reading *reading)
{
    DsBiff *biff = &reading->biff;
    guint count = ds_u16_at(biff->body, 10), runs_size = ds_u16_at(biff->body, 12);
    if (!count || !ds_biff_continue(biff))
        return;
    ds_biff_characters(biff, count, g_string_truncate(reading->string, 0));
    ds_biff_skip(biff, runs_size);
    write_line(reading, reading->string->str);
}

/* Before BIFF 8, a text box or button is an Obj record: fixed fields, a name, a macro and then the text. */
static void read_old_object(Reading *reading)
{
    DsBiff *biff = &reading->biff;
    guint kind = ds_u16_at(biff->body, 4), macro_size = ds_u16_at(biff->body, 26);
    guint name_size = biff->version == 5 ? ds_u16_at(biff->body, 30) : 0, count = ds_u16_at(biff->body, 44);
    /* The check boxes, labels and frames of a dialog sheet each have a layout of their own. */
    if ((kind >= 11 && kind <= 15) || kind == 19) {
        ds_text_separate(reading->text, '\n');
        ds_text_append_legible(reading->text, ds_cursor_at(&biff->body, 34, biff->body.size), biff->charset);
    }
    if (kind != 6 && kind != 7)
        return;
    ds_cursor_seek(&biff->body, 70);
    ds_cursor_skip(&biff->body, name_size ? (ds_u8_at(biff->body, 70) + 2) / 2 * 2 : 0);
    ds_cursor_skip(&biff->body, macro_size + macro_size % 2);
    ds_text_line(reading->text, ds_cursor_sub(&biff->body, count), biff->charset);
}

/* In BIFF 8 this is only the author. Before, a long comment goes on in Note records without a row. */
static void read_note(Reading *reading)
{
    DsBiff *biff = &reading->biff;
    if (ds_u16_at(biff->body, 0) != 0xffff || biff->version == 8)
        ds_text_separate(reading->text, '\n');
    ds_cursor_seek(&biff->body, biff->version == 8 ? 8 : 4);
    ds_text_append(reading->text, take_string(reading, 2), -1);
    reading->row = NO_ROW;
}

static void show_header(Reading *reading)
{
    ds_text_separate(reading->text, '\n');
    ds_show_header(take_string(reading, reading->biff.version < 8 ? 1 : 2), reading->text);
    ds_text_separate(reading->text, '\n');
}

/* VirtualPath, 2.5.277: control characters stand for volumes and separators. */
static void read_linked_book(Reading *reading)
{
    if (reading->biff.body.size <= 4)
        return;
    ds_cursor_skip(&reading->biff.body, 2); /* ctab */
    take_string(reading, 2);
    g_strdelimit(g_strdelimit(reading->string->str, "\3", '\\'), "\1\2\4\5\6\7\10", ' ');
    write_line(reading, g_strstrip(reading->string->str));
}

static void add_to_drawing(Reading *reading)
{
    g_byte_array_append(reading->drawing, reading->biff.body.data, reading->biff.body.size);
}

static void finish_drawing(Reading *reading)
{
    if (!reading->drawing->len)
        return;
    GBytes *drawing = g_byte_array_free_to_bytes(reading->drawing);
    g_ptr_array_add(reading->drawings, drawing);
    ds_art_read(reading->art, ds_cursor_of(drawing));
    reading->drawing = g_byte_array_new();
}

/* A picture before BIFF 8: its format and size, then a bitmap, or a metafile behind a header of its own. */
static void read_old_picture(Reading *reading)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    do
        g_byte_array_append(bytes, reading->biff.body.data, reading->biff.body.size);
    while (ds_biff_continue(&reading->biff));
    DsCursor picture = ds_cursor(bytes->data, bytes->len);
    if (ds_u16_at(picture, 0) == 9)
        ds_text_bitmap(reading->text, ds_cursor_at(&picture, 8, picture.size));
    else if (!ds_metafile_text(ds_cursor_at(&picture, ds_u16_at(picture, 2) == MACINTOSH ? 8 : 16, picture.size),
                               reading->text))
        ds_text_unread_picture(reading->text, "a picture in it");
}

static void read_beside_cells(Reading *reading)
{
    DsBiff *biff = &reading->biff;
    switch (biff->type) {
    case BIFF_HEADER_FOOTER:
        ds_cursor_seek(&biff->body, 38);
        while (ds_cursor_left(&biff->body))
            show_header(reading);
        break;
    case BIFF_HEADER:
    case BIFF_FOOTER:
        show_header(reading);
        break;
    case BIFF_NOTE:
        read_note(reading);
        break;
    case BIFF_TXO:
        read_text_box(reading);
        break;
    case BIFF_SERIES_TEXT:
        ds_cursor_skip(&biff->body, 2);
        write_line(reading, take_string(reading, 1));
        break;
    case BIFF_DV: /* the titles and texts of its prompt and its error */
        ds_cursor_skip(&biff->body, 4);
        for (guint i = 0; i < 4; i++)
            write_line(reading, take_string(reading, 2));
        break;
    case BIFF_HLINK:
        ds_hyperlink_text(ds_cursor_at(&biff->body, 8, biff->body.size), reading->text);
        break;
    case BIFF_HLINK_TOOLTIP:
        ds_text_line(reading->text, ds_cursor_at(&biff->body, 10, biff->body.size), DS_UTF16LE);
        break;
    case BIFF_SUP_BOOK:
        read_linked_book(reading);
        break;
    case BIFF_CRN:
        ds_biff_read_cached(biff, reading->workbook);
        break;
    case BIFF_IM_DATA:
        read_old_picture(reading);
        break;
    case BIFF_OBJ:
        if (biff->version < 8)
            read_old_object(reading);
        break;
    case BIFF_MSO_DRAWING_GROUP:
    case BIFF_MSO_DRAWING:
        add_to_drawing(reading);
        break;
    default:
        break;
    }
}

static void name_next_sheet(Reading *reading)
{
    gboolean is_named = reading->sheets_named < reading->sheets->len;
    ds_workbook_start_sheet(reading->workbook,
                            is_named ? g_array_index(reading->sheets, Sheet, reading->sheets_named++).name : NULL);
}

/* Only a chart lies inside a sheet, so any other BOF starts one, even where an EOF is missing. */
static void begin_substream(Reading *reading)
{
    gboolean first = reading->biff.stream.offset == DS_BIFF_HEADER_SIZE + reading->biff.body.size;
    gboolean embedded = reading->depth && ds_u16_at(reading->biff.body, 2) == SUBSTREAM_CHART;
    reading->depth = embedded ? reading->depth + 1 : 1;
    reading->row = NO_ROW;
    if (embedded || (first && reading->biff.version >= 5))
        return;
    name_next_sheet(reading);
    if (reading->biff.version < 5) {
        reading->formats_defined = 0;
        g_array_set_size(reading->workbook->style_formats, 0);
    }
}

/* Goes to the first sheet that starts after `offset`, or to the end. */
static void skip_to_sheet(Reading *reading, gsize offset)
{
    DsCursor *stream = &reading->biff.stream;
    guint i = reading->sheets_named;
    while (i < reading->sheets->len && g_array_index(reading->sheets, Sheet, i).offset <= offset)
        i++;
    while (reading->sheets_named < i)
        name_next_sheet(reading);
    ds_cursor_seek(stream, i < reading->sheets->len ? g_array_index(reading->sheets, Sheet, i).offset : stream->size);
    reading->depth = 0;
}

static void read_records(Reading *reading)
{
    DsBiff *biff = &reading->biff;
    guint continued = 0; /* the record that a Continue belongs to */
    for (gsize start = 0; !ds_text_full(reading->text) && ds_biff_next(biff); start = biff->stream.offset) {
        continued = biff->type == BIFF_CONTINUE ? continued : biff->type;
        if (ds_biff_is_bof(biff->type)) {
            begin_substream(reading);
        } else if ((!reading->depth && biff->version >= 5) || biff->body.size > 2 * MAX_RECORD_SIZE) {
            reading->damaged |= reading->depth > 0;
            skip_to_sheet(reading, start);
        } else if (biff->type == BIFF_EOF) {
            reading->depth -= reading->depth > 0;
            if (!reading->depth)
                finish_drawing(reading);
        } else if (biff->type == BIFF_CONTINUE) {
            /* After many shapes, Excel goes on with the drawing in the Continue records of their objects. */
            if (continued == BIFF_MSO_DRAWING_GROUP || continued == BIFF_MSO_DRAWING || continued == BIFF_OBJ ||
                continued == BIFF_TXO)
                add_to_drawing(reading);
        } else if (!read_cell(reading) && !read_definition(reading)) {
            read_beside_cells(reading);
        }
    }
    reading->damaged |= reading->depth > 0 || reading->sheets_named < reading->sheets->len;
    while (reading->sheets_named < reading->sheets->len)
        name_next_sheet(reading);
    finish_drawing(reading);
}

static void clear_sheet(gpointer sheet)
{
    g_free(((Sheet *)sheet)->name);
}

gboolean ds_biff_text(DsCursor workbook, const GPtrArray *caches, DsWorkbook *shared)
{
    DsText *text = shared->text;
    g_autoptr(GString) string = g_string_new(NULL);
    g_autoptr(GArray) sheets = g_array_new(FALSE, FALSE, sizeof(Sheet));
    g_autoptr(GPtrArray) drawings = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_autoptr(DsArt) art = ds_art_new(text, ds_cursor(NULL, 0));
    g_array_set_clear_func(sheets, clear_sheet);
    Reading reading = {.biff = ds_biff(workbook),
                       .text = text,
                       .workbook = shared,
                       .string = string,
                       .sheets = sheets,
                       .art = art,
                       .drawing = g_byte_array_new(),
                       .drawings = drawings};
    read_records(&reading);
    ds_art_finish(art);
    g_byte_array_unref(reading.drawing);
    for (guint i = 0; i < caches->len; i++) {
        for (reading.biff.stream = ds_cursor_of(caches->pdata[i]); ds_biff_next(&reading.biff);)
            ds_biff_read_cached(&reading.biff, shared);
    }
    if (reading.damaged)
        ds_workbook_show_unused_strings(shared);
    return !reading.damaged || ds_text_full(text);
}
