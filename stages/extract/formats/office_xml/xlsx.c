/* SpreadsheetML's workbook, styles, shared strings and sheets (ECMA-376 part 1, 18). */
#include "stages/extract/formats/office_xml/walk.h"
#include "stages/extract/formats/office_xml/workbook.h"

#define MAX_STYLES (1 << 20)

typedef struct {
    DsWalk walk;
    DsWorkbook *workbook;
    gboolean too_many_strings;
} Shared;

static void on_number_format(DsXml *xml, gpointer data)
{
    const char *code = ds_xml_attribute(xml, "formatCode");
    guint16 id = ds_xml_attribute_int(xml, "numFmtId", 0);
    if (code)
        ds_number_formats_define(((Shared *)data)->workbook->formats, id, code);
}

static void on_cell_style(DsXml *xml, gpointer data)
{
    GArray *formats = ((Shared *)data)->workbook->style_formats;
    guint32 id = (guint16)ds_xml_attribute_int(xml, "numFmtId", 0);
    if (formats->len < MAX_STYLES)
        g_array_append_val(formats, id);
}

static void on_string_piece(DsXml *xml, gpointer data)
{
    Shared *shared = data;
    if (shared->too_many_strings || shared->workbook->strings->len > DS_PART_LIMIT)
        ds_xml_stop(xml);
}

static void on_string_piece_end(gpointer data)
{
    Shared *shared = data;
    const GString *piece = ds_xstring_unescape(shared->walk.value);
    g_string_append_len(shared->workbook->strings, piece->str, (gssize)piece->len);
}

static void on_phonetic(DsXml *xml, gpointer data)
{
    g_string_append_c(((Shared *)data)->workbook->strings, ' ');
}

static void on_string_end(gpointer data)
{
    Shared *shared = data;
    shared->too_many_strings = !ds_workbook_end_string(shared->workbook);
}

static gboolean read_shared(DsWorkbook *workbook, DsStream *stream, GError **error)
{
    static const DsRule rules[] = {
        {DS_ANY_NS, "si", .start = on_string_piece, .end = on_string_end},
        {DS_ANY_NS, "t", DS_RULE_VALUE, .start = on_string_piece, .end = on_string_piece_end},
        {DS_ANY_NS, "rPh", .start = on_phonetic},
        {DS_ANY_NS, "numFmt", .start = on_number_format},
        {DS_ANY_NS, "xf", .start = on_cell_style},
        {DS_ANY_NS, "cellStyleXfs", DS_RULE_SKIP},
        {DS_ANY_NS, "cellStyles", .start = ds_on_stop},
        {DS_ANY_NS, "dxfs", DS_RULE_SKIP},
        {0},
    };
    Shared shared = {{rules}, workbook};
    return ds_walk(&shared.walk, stream, error);
}

typedef enum {
    CELL_NUMBER,
    CELL_SHARED,
    CELL_BOOLEAN,
    CELL_TEXT,
} CellType;

typedef struct {
    DsWalk walk;
    DsPart *part;
    CellType type;
    guint format;
    GString *formula; /* until the cell turns out to have a value */
    gboolean holds_macros;
} Sheet;

static void on_workbook_properties(DsXml *xml, gpointer data)
{
    const char *from_1904 = ds_xml_attribute(xml, "date1904");
    if (g_strcmp0(from_1904, "1") == 0 || g_strcmp0(from_1904, "true") == 0)
        ds_number_formats_use_1904(((Sheet *)data)->part->workbook->formats);
}

static void on_sheet(DsXml *xml, gpointer data)
{
    DsPart *part = ((Sheet *)data)->part;
    ds_workbook_start_sheet(part->workbook, ds_xml_attribute(xml, "name"));
    ds_part_follow(part, ds_xml_attribute(xml, "id"));
}

static void on_defined_name(DsXml *xml, gpointer data)
{
    ds_workbook_keep_name(((Sheet *)data)->part->workbook, ds_xml_attribute(xml, "name"));
}

static void on_defined_name_end(gpointer data)
{
    Sheet *sheet = data;
    ds_workbook_keep_formula(sheet->part->workbook, sheet->walk.value->str);
}

gboolean ds_xlsx_read_workbook(DsPart *part, GError **error)
{
    static const DsRule rules[] = {
        {DS_ANY_NS, "workbookPr", .start = on_workbook_properties},
        {DS_ANY_NS, "sheet", .start = on_sheet},
        {DS_ANY_NS, "absPath", .attributes = {"url"}},
        {DS_ANY_NS, "definedName", DS_RULE_VALUE, .start = on_defined_name, .end = on_defined_name_end,
         .attributes = {"comment"}},
        {0},
    };
    ds_workbook_load(part, read_shared);
    Sheet workbook = {{rules, part->text}, part};
    return ds_walk_part(&workbook.walk, part->package, part->name, error);
}

static void on_macro_sheet(DsXml *xml, gpointer data)
{
    ((Sheet *)data)->holds_macros = TRUE;
}

static void on_cell(DsXml *xml, gpointer data)
{
    Sheet *sheet = data;
    const char *type = ds_xml_attribute(xml, "t");
    sheet->type = !type || *type == 'n'    ? CELL_NUMBER
                  : g_str_equal(type, "s") ? CELL_SHARED
                  : *type == 'b'           ? CELL_BOOLEAN
                                           : CELL_TEXT;
    if (sheet->type == CELL_NUMBER)
        sheet->format = ds_workbook_format_of(sheet->part->workbook, ds_xml_attribute_int(xml, "s", 0));
}

static void on_formula_end(gpointer data)
{
    Sheet *sheet = data;
    g_string_assign(sheet->formula, sheet->walk.value->str);
}

static void on_text_end(gpointer data)
{
    DsWalk *walk = data;
    ds_text_append(walk->text, ds_xstring_unescape(walk->value)->str, -1);
}

static void on_value_end(gpointer data)
{
    Sheet *sheet = data;
    const GString *value = sheet->walk.value;
    DsWorkbook *workbook = sheet->part->workbook;
    if (sheet->formula->len && !sheet->holds_macros && (value->len || sheet->type == CELL_TEXT)) {
        ds_workbook_keep_formula(workbook, sheet->formula->str);
        g_string_truncate(sheet->formula, 0);
    }
    if (!value->len)
        return;
    if (sheet->type == CELL_NUMBER)
        ds_workbook_show_numeral(workbook, sheet->format, value);
    else if (sheet->type == CELL_SHARED)
        ds_workbook_show_string(workbook, g_ascii_strtoull(value->str, NULL, 10));
    else if (sheet->type == CELL_BOOLEAN)
        ds_text_append(workbook->text, *value->str == '0' || *value->str == 'f' ? "FALSE" : "TRUE", -1);
    else
        on_text_end(sheet);
}

/* A library that writes formulas leaves their results to Excel, so the formula is all that the file says. */
static void on_cell_end(gpointer data)
{
    Sheet *sheet = data;
    if (sheet->formula->len) {
        ds_text_separate(sheet->walk.text, '\t');
        ds_text_append(sheet->walk.text, g_string_prepend_c(sheet->formula, '=')->str, -1);
        g_string_truncate(sheet->formula, 0);
    }
    ds_text_separate(sheet->walk.text, '\t');
}

static void on_header_end(gpointer data)
{
    DsWalk *walk = data;
    ds_show_header(ds_xstring_unescape(walk->value)->str, walk->text);
}

gboolean ds_xlsx_read_sheet(DsPart *part, GError **error)
{
    static const DsRule rules[] = {
        {DS_ANY_NS, "c", .start = on_cell, .end = on_cell_end},
        {DS_ANY_NS, "v", DS_RULE_VALUE, .end = on_value_end},
        {DS_ANY_NS, "f", DS_RULE_VALUE, .end = on_formula_end},
        {DS_ANY_NS, "t", DS_RULE_VALUE, .end = on_text_end},
        {DS_ANY_NS, "rPh", 0, ' '},
        {DS_ANY_NS, "row", 0, '\n'},
        {DS_ANY_NS, "oddHeader", DS_RULE_VALUE, .end = on_header_end},
        {DS_ANY_NS, "oddFooter", DS_RULE_VALUE, .end = on_header_end},
        {DS_ANY_NS, "evenHeader", DS_RULE_VALUE, .end = on_header_end},
        {DS_ANY_NS, "evenFooter", DS_RULE_VALUE, .end = on_header_end},
        {DS_ANY_NS, "firstHeader", DS_RULE_VALUE, .end = on_header_end},
        {DS_ANY_NS, "firstFooter", DS_RULE_VALUE, .end = on_header_end},
        {DS_ANY_NS, "dataValidation", .attributes = {"prompt", "error"}},
        {DS_ANY_NS, "hyperlink", .attributes = {"tooltip"}},
        {DS_ANY_NS, "macrosheet", .start = on_macro_sheet},
        {0},
    };
    g_autoptr(GString) formula = g_string_new(NULL);
    Sheet sheet = {{rules, part->text}, part, .formula = formula};
    return ds_walk_part(&sheet.walk, part->package, part->name, error);
}
