/* The single XML files of Word 2003 (WordprocessingML) and Excel 2003 (XML Spreadsheet). */
#include "stages/extract/formats/office_binary/reader.h"
#include "stages/extract/formats/office_binary/records.h"
#include "stages/extract/formats/office_xml/markup.h"
#include "stages/extract/formats/office_xml/properties.h"
#include "stages/extract/formats/office_xml/reader.h"
#include "stages/extract/formats/office_xml/walk.h"
#include "stages/extract/formats/office_xml/workbook.h"

#define MAX_STYLES 65536
#define FIRST_CUSTOM_FORMAT 164
#define ISO_DATE_FORMAT (FIRST_CUSTOM_FORMAT - 1)
#define DAYS_FROM_1900_TO_1970 25569

static const struct {
    const char *name, *code;
} named_formats[] = {
    {"General Number", "General"},
    {"General Date", "m/d/yy h:mm"},
    {"Long Date", "dddd, mmmm d, yyyy"},
    {"Medium Date", "d-mmm-yy"},
    {"Short Date", "m/d/yy"},
    {"Long Time", "h:mm:ss AM/PM"},
    {"Medium Time", "h:mm AM/PM"},
    {"Short Time", "h:mm"},
    {"Currency", "$#,##0.00;($#,##0.00)"},
    {"Euro Currency", "\"€\"#,##0.00"},
    {"Fixed", "0.00"},
    {"Standard", "#,##0.00"},
    {"Percent", "0.00%"},
    {"Scientific", "0.00E+00"},
    {"Yes/No", "\"Yes\";\"Yes\";\"No\""},
    {"True/False", "\"True\";\"True\";\"False\""},
    {"On/Off", "\"On\";\"On\";\"Off\""},
};

typedef struct {
    DsWalk walk;
    DsWorkbook *workbook;
    GHashTable *styles; /* from a style's id to its format's */
    char *style;        /* being read */
    guint format;       /* of the cell */
    char type;          /* the first letter of its data's */
} Spreadsheet;

static guint format_of_style(Spreadsheet *sheet, const char *style)
{
    return style ? GPOINTER_TO_UINT(g_hash_table_lookup(sheet->styles, style)) : DS_NUMBER_FORMAT_GENERAL;
}

static void set_format(Spreadsheet *sheet, guint id)
{
    if (sheet->style && g_hash_table_size(sheet->styles) < MAX_STYLES)
        g_hash_table_insert(sheet->styles, g_strdup(sheet->style), GUINT_TO_POINTER(id));
}

static void on_style(DsXml *xml, gpointer data)
{
    Spreadsheet *sheet = data;
    g_free(sheet->style);
    sheet->style = g_strdup(ds_xml_attribute(xml, "ID"));
    set_format(sheet, format_of_style(sheet, ds_xml_attribute(xml, "Parent")));
}

static void on_number_format(DsXml *xml, gpointer data)
{
    Spreadsheet *sheet = data;
    const char *code = ds_xml_attribute(xml, "Format");
    for (gsize i = 0; code && i < G_N_ELEMENTS(named_formats); i++) {
        if (g_str_equal(code, named_formats[i].name))
            code = named_formats[i].code;
    }
    guint id = code ? FIRST_CUSTOM_FORMAT + g_hash_table_size(sheet->styles) : DS_NUMBER_FORMAT_GENERAL;
    if (code)
        ds_number_formats_define(sheet->workbook->formats, id, code);
    set_format(sheet, id);
}

static void on_worksheet(DsXml *xml, gpointer data)
{
    ds_workbook_start_sheet(((Spreadsheet *)data)->workbook, ds_xml_attribute(xml, "Name"));
}

static void on_cell(DsXml *xml, gpointer data)
{
    ((Spreadsheet *)data)->format = format_of_style(data, ds_xml_attribute(xml, "StyleID"));
    ds_workbook_keep_formula(((Spreadsheet *)data)->workbook, ds_xml_attribute(xml, "Formula"));
}

static void on_data(DsXml *xml, gpointer data)
{
    const char *type = ds_xml_attribute(xml, "Type");
    ((Spreadsheet *)data)->type = type ? *type : 'S';
}

static void on_data_end(gpointer data)
{
    Spreadsheet *sheet = data;
    const GString *value = sheet->walk.value;
    g_autoptr(GTimeZone) utc = sheet->type == 'D' ? g_time_zone_new_utc() : NULL;
    g_autoptr(GDateTime) date = utc ? g_date_time_new_from_iso8601(value->str, utc) : NULL;
    if (date) {
        double days = (double)g_date_time_to_unix(date) / (24 * 60 * 60) + DAYS_FROM_1900_TO_1970;
        ds_workbook_show_number(sheet->workbook, sheet->format ? sheet->format : ISO_DATE_FORMAT, days - (days < 61));
    } else if (sheet->type == 'N') {
        ds_workbook_show_numeral(sheet->workbook, sheet->format, value);
    } else if (sheet->type == 'B') {
        ds_walk_write(&sheet->walk, *value->str == '0' ? "FALSE" : "TRUE", -1);
    } else {
        ds_walk_write(&sheet->walk, value->str, (gssize)value->len);
    }
}

static void on_header(DsXml *xml, gpointer data)
{
    const char *header = ds_xml_attribute(xml, "Data");
    if (header)
        ds_show_header(header, ((DsWalk *)data)->text);
}

static DsSource *source_of(DsReader *reader)
{
    return ((DsPackageReader *)reader)->input->source;
}

static gboolean read_spreadsheet(DsReader *reader, DsText *text, GError **error)
{
    static const DsRule rules[] = {
        {DS_ANY_NS, "Description", DS_RULE_TEXT, '\n'},
        {DS_ANY_NS, "Style", .start = on_style},
        {DS_ANY_NS, "NumberFormat", .start = on_number_format},
        {DS_ANY_NS, "Worksheet", 0, '\n', on_worksheet},
        {DS_ANY_NS, "Row", 0, '\n'},
        {DS_ANY_NS, "Cell", .start = on_cell, .attributes = {"HRef"}},
        {DS_ANY_NS, "Data", DS_RULE_VALUE, '\t', on_data, on_data_end},
        {DS_ANY_NS, "Comment", DS_RULE_ASIDE, '\n', .attributes = {"Author"}},
        {DS_ANY_NS, "Header", .start = on_header},
        {DS_ANY_NS, "Footer", .start = on_header},
        {0},
    };
    g_autoptr(DsWorkbook) workbook = ds_workbook_new(text);
    g_autoptr(GHashTable) styles = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    ds_number_formats_define(workbook->formats, ISO_DATE_FORMAT, "yyyy-mm-dd hh:mm:ss");
    Spreadsheet sheet = {{rules, text}, workbook, styles};
    gboolean whole = ds_walk_source(&sheet.walk, source_of(reader), error);
    ds_workbook_show_kept(workbook);
    g_free(sheet.style);
    return whole;
}

static gboolean read_document(DsReader *reader, DsText *text, GError **error)
{
    return ds_markup_read_source(source_of(reader), text, error);
}

typedef struct {
    DsWalk walk;
    DsPackageReader *reader;
} Objects;

/* A compound file with a stream for each object: its size, then the object, compressed. */
static void on_objects_end(gpointer data)
{
    Objects *objects = data;
    g_autoptr(GBytes) bytes = ds_walk_decode(&objects->walk);
    g_autoptr(DsOle) ole = ds_ole_new_bytes(bytes);
    for (guint i = 0; i < ds_ole_count(ole); i++) {
        g_autoptr(GBytes) stream = ds_ole_bytes(ole, ds_ole_name(ole, i));
        DsCursor compressed = ds_cursor_of(stream);
        if (!ds_cursor_u32(&compressed))
            continue;
        g_autoptr(GBytes) object = ds_inflate(ds_rest(compressed), NULL);
        ds_package_add(objects->reader->package, ds_ole_name(ole, i),
                       g_bytes_ref(g_bytes_get_size(object) ? object : stream));
        ds_package_reader_embed(objects->reader, ds_ole_name(ole, i), NULL, NULL, TRUE);
    }
}

static void list_objects(DsPackageReader *reader)
{
    static const DsRule rules[] = {{DS_NS_WORD, "docOleData", DS_RULE_VALUE, .end = on_objects_end},
                                   {DS_NS_WORD, "body", .start = ds_on_stop},
                                   {0}};
    Objects objects = {{rules}, reader};
    ds_walk_source(&objects.walk, reader->input->source, NULL);
}

static const char *probe_document(DsInput *input)
{
    return ds_xml_root_is(input, "http://schemas.microsoft.com/office/word/2003/wordml", "wordDocument", NULL)
               ? "application/vnd.ms-wordml"
               : NULL;
}

static const char *probe_spreadsheet(DsInput *input)
{
    return ds_xml_root_is(input, "urn:schemas-microsoft-com:office:spreadsheet", "Workbook", NULL)
               ? "application/vnd.ms-spreadsheetml"
               : NULL;
}

static DsReader *open_file(DsInput *input, const char *type, GError **error)
{
    return ds_package_reader_new(input, type, ds_package_new(), list_objects);
}

static void describe(DsReader *reader, DsDescription *description)
{
    ds_properties_of_source(source_of(reader), description->metadata);
}

const DsFormat ds_word_2003_format = {
    "word-2003-xml",       .probe = probe_document, .open = open_file,
    .text = read_document, .describe = describe,    DS_PACKAGE_READER_VERBS,
};

const DsFormat ds_excel_2003_format = {
    "excel-2003-xml",         .probe = probe_spreadsheet, .open = open_file,
    .text = read_spreadsheet, .describe = describe,       .close = ds_package_reader_close,
};
