#include "stages/extract/formats/office_xml/markup.h"

#include "stages/extract/formats/office_binary/field.h"
#include "stages/extract/formats/office_binary/vba.h"
#include "stages/extract/formats/office_xml/numbering.h"
#include "stages/extract/formats/office_xml/walk.h"
#include "stages/extract/formats/office_xml/workbook.h"

#define CHART_FORMAT_ID 164
#define MAX_INSTRUCTION (1 << 16)

typedef struct {
    DsWalk walk;
    DsPart *part;
    gboolean alternative_read;

    char *style; /* of the paragraph */
    gint64 list, level;
    GString *instruction; /* of a field */
    GString *scratch;
    gboolean in_picture, in_macros;

    gboolean in_prompt; /* a template's "Click to add a title" */
    DsWorkbook *chart;  /* inside a chart's numbers */
} Markup;

static void on_alternatives(DsXml *xml, gpointer data)
{
    ((Markup *)data)->alternative_read = FALSE;
}

/* The choices and the fallback all say the same thing. */
static void on_alternative(DsXml *xml, gpointer data)
{
    if (((Markup *)data)->alternative_read)
        ds_xml_skip(xml);
}

static void on_alternative_end(gpointer data)
{
    ((Markup *)data)->alternative_read = TRUE;
}

static void on_reference(DsXml *xml, gpointer data)
{
    Markup *markup = data;
    DsXmlAttribute attribute;
    for (guint i = 0; ds_xml_attribute_at(xml, i, &attribute); i++) {
        if (attribute.ns == DS_NS_RELATIONSHIP)
            ds_part_follow(markup->part, attribute.value);
    }
}

static void on_link(DsXml *xml, gpointer data)
{
    Markup *markup = data;
    ds_walk_note(&markup->walk, ds_part_link(markup->part, ds_xml_attribute_ns(xml, DS_NS_RELATIONSHIP, "id")));
}

static void on_hyphen(DsXml *xml, gpointer data)
{
    ds_walk_write(data, "-", 1);
}

static void on_symbol(DsXml *xml, gpointer data)
{
    const char *code = ds_xml_attribute(xml, "char");
    gunichar character = code ? g_ascii_strtoull(code, NULL, 16) : 0;
    char utf8[6];
    /* A private character means something only in its font. */
    if (g_unichar_validate(character) && g_unichar_type(character) != G_UNICODE_PRIVATE_USE && character > 0xff)
        ds_walk_write(data, utf8, g_unichar_to_utf8(character, utf8));
    else
        ds_walk_separate(data, ' ');
}

static void on_paragraph_properties(DsXml *xml, gpointer data)
{
    Markup *markup = data;
    g_clear_pointer(&markup->style, g_free);
    markup->list = markup->level = -1;
}

static void on_paragraph_style(DsXml *xml, gpointer data)
{
    Markup *markup = data;
    g_free(markup->style);
    markup->style = g_strdup(ds_xml_attribute(xml, "val"));
}

static void on_list(DsXml *xml, gpointer data)
{
    ((Markup *)data)->list = ds_xml_attribute_int(xml, "val", -1);
}

static void on_list_level(DsXml *xml, gpointer data)
{
    ((Markup *)data)->level = ds_xml_attribute_int(xml, "val", -1);
}

static void on_paragraph_properties_end(gpointer data)
{
    Markup *markup = data;
    GString *label = g_string_truncate(markup->scratch, 0);
    if (markup->part->numbering)
        ds_numbering_count(markup->part->numbering, markup->style, markup->list, markup->level, label);
    if (label->len)
        ds_walk_write(&markup->walk, g_string_append_c(label, ' ')->str, -1);
}

static void on_stored_label(DsXml *xml, gpointer data)
{
    ds_walk_write(data, ds_xml_attribute(xml, "val"), -1);
}

static void on_instruction_end(gpointer data)
{
    Markup *markup = data;
    if (markup->instruction->len < MAX_INSTRUCTION)
        g_string_append(markup->instruction, markup->walk.value->str);
}

static void on_field_boundary(DsXml *xml, gpointer data)
{
    Markup *markup = data;
    const char *simple = ds_xml_attribute(xml, "instr");
    ds_word_field_text(simple ? simple : markup->instruction->str, g_string_truncate(markup->scratch, 0),
                       markup->walk.aside);
    ds_walk_write(&markup->walk, markup->scratch->str, -1);
    g_string_truncate(markup->instruction, 0);
}

/* Word 2003 holds its pictures in the XML, and its macros and OLE objects in files named *.mso. */
static void on_binary(DsXml *xml, gpointer data)
{
    Markup *markup = data;
    const char *name = ds_xml_attribute(xml, "name");
    markup->in_picture = name && !ds_part_named(name, ".mso");
    markup->in_macros = g_strcmp0(name, "editdata.mso") == 0;
}

static void on_binary_end(gpointer data)
{
    Markup *markup = data;
    g_autoptr(GBytes) macros = markup->in_macros ? ds_walk_decode(data) : NULL;
    if (macros)
        ds_vba_file_text(macros, markup->walk.text);
    else if (markup->in_picture)
        ds_on_picture(data);
}

static void on_control_property(DsXml *xml, gpointer data)
{
    const char *name = ds_xml_attribute(xml, "name");
    if (g_strcmp0(name, "Value") == 0 || g_strcmp0(name, "Caption") == 0)
        ds_walk_note(data, ds_xml_attribute(xml, "value"));
}

static void on_shape(DsXml *xml, gpointer data)
{
    ((Markup *)data)->in_prompt = FALSE;
}

static void on_placeholder(DsXml *xml, gpointer data)
{
    static const char *const shown_on_slides[] = {"hdr", "ftr", "dt", NULL};
    Markup *markup = data;
    const char *type = ds_xml_attribute(xml, "type");
    markup->in_prompt = markup->part->role == DS_ROLE_TEMPLATE && !(type && g_strv_contains(shown_on_slides, type));
}

static void on_gallery(DsXml *xml, gpointer data)
{
    ((Markup *)data)->in_prompt = g_strcmp0(ds_xml_attribute(xml, "val"), "placeholder") == 0;
}

static void on_text_or_prompt(DsXml *xml, gpointer data)
{
    if (((Markup *)data)->in_prompt)
        ds_xml_skip(xml);
}

static void on_slide_field(DsXml *xml, gpointer data)
{
    if (((Markup *)data)->part->role == DS_ROLE_TEMPLATE && g_strcmp0(ds_xml_attribute(xml, "type"), "slidenum") == 0)
        ds_xml_skip(xml);
}

static void on_chart_numbers_end(gpointer data)
{
    Markup *markup = data;
    if (markup->chart)
        ds_workbook_show_kept(markup->chart);
    g_clear_pointer(&markup->chart, ds_workbook_free);
}

static void on_chart_numbers(DsXml *xml, gpointer data)
{
    on_chart_numbers_end(data);
    ((Markup *)data)->chart = ds_workbook_new(((DsWalk *)data)->text);
}

static void on_chart_format_end(gpointer data)
{
    Markup *markup = data;
    if (markup->chart)
        ds_number_formats_define(markup->chart->formats, CHART_FORMAT_ID, markup->walk.value->str);
}

static void on_chart_value_end(gpointer data)
{
    Markup *markup = data;
    GString *value = markup->walk.value;
    if (markup->chart)
        ds_workbook_show_numeral(markup->chart, CHART_FORMAT_ID, value);
    else
        ds_walk_write(&markup->walk, value->str, (gssize)value->len);
    g_string_truncate(value, 0);
}

static void on_pivot_field(DsXml *xml, gpointer data)
{
    ds_walk_write(data, ds_xml_attribute(xml, "name"), -1);
}

static void on_pivot_item(DsXml *xml, gpointer data)
{
    ds_walk_write(data, ds_xml_attribute(xml, "v"), -1);
}

static void on_sheet_string_end(gpointer data)
{
    DsWalk *walk = data;
    ds_walk_write(walk, ds_xstring_unescape(walk->value)->str, -1);
}

/* The values that a Visio shape's data and links hold. */
static void on_visio_cell(DsXml *xml, gpointer data)
{
    const char *name = ds_xml_attribute(xml, "N");
    if (g_strcmp0(name, "Address") == 0 ||
        (g_strcmp0(name, "Value") == 0 && g_strcmp0(ds_xml_attribute(xml, "U"), "STR") == 0))
        ds_walk_note(data, ds_xml_attribute(xml, "V"));
}

static void on_visio_section(DsXml *xml, gpointer data)
{
    const char *name = ds_xml_attribute(xml, "N");
    if (g_strcmp0(name, "Property") != 0 && g_strcmp0(name, "Hyperlink") != 0)
        ds_xml_skip(xml);
}

static const DsRule rules[] = {
    {DS_NS_COMPATIBILITY, "AlternateContent", .start = on_alternatives},
    {DS_NS_COMPATIBILITY, "Choice", .start = on_alternative, .end = on_alternative_end},
    {DS_NS_COMPATIBILITY, "Fallback", .start = on_alternative},

    {DS_NS_WORD, "t", DS_RULE_TEXT},
    {DS_NS_WORD, "p", 0, '\n'},
    {DS_NS_WORD, "rPr", DS_RULE_SKIP},
    {DS_NS_WORD, "pPr", .start = on_paragraph_properties, .end = on_paragraph_properties_end},
    {DS_NS_WORD, "pPrChange", DS_RULE_SKIP},
    {DS_NS_WORD, "tcPr", DS_RULE_SKIP},
    {DS_NS_WORD, "tblCaption", .attributes = {"val"}},
    {DS_NS_WORD, "tblDescription", .attributes = {"val"}},
    {DS_NS_WORD, "tabs", DS_RULE_SKIP},
    {DS_NS_WORD, "styles", DS_RULE_SKIP},
    {DS_NS_WORD, "lists", DS_RULE_SKIP},
    {DS_NS_WORD, "pStyle", .start = on_paragraph_style},
    {DS_NS_WORD, "numId", .start = on_list},
    {DS_NS_WORD, "ilvl", .start = on_list_level},
    {DS_NS_WORD_2003_HINT, "t", 0, ' ', on_stored_label},
    {DS_NS_WORD, "tab", 0, '\t'},
    {DS_NS_WORD, "ptab", 0, '\t'},
    {DS_NS_WORD, "br", 0, '\n'},
    {DS_NS_WORD, "cr", 0, '\n'},
    {DS_NS_WORD, "noBreakHyphen", .start = on_hyphen},
    {DS_NS_WORD, "sym", .start = on_symbol},
    {DS_ANY_NS, "symEx", .start = on_symbol},
    {DS_NS_WORD, "delText", DS_RULE_TEXT | DS_RULE_ASIDE},
    {DS_NS_WORD, "del", DS_RULE_ASIDE, ' '},
    {DS_NS_WORD, "moveFrom", DS_RULE_ASIDE, ' '},
    {DS_NS_WORD, "rt", DS_RULE_ASIDE, ' '},
    {DS_NS_WORD, "txbxContent", DS_RULE_ASIDE, '\n'},
    {DS_NS_WORD, "footnote", DS_RULE_ASIDE, '\n'},
    {DS_NS_WORD, "endnote", DS_RULE_ASIDE, '\n'},
    {DS_NS_WORD, "comment", 0, '\n', .attributes = {"author"}},
    {DS_NS_WORD, "instrText", DS_RULE_VALUE, .end = on_instruction_end},
    {DS_NS_WORD, "delInstrText", DS_RULE_VALUE, .end = on_instruction_end},
    {DS_NS_WORD, "fldChar", .start = on_field_boundary},
    {DS_NS_WORD, "fldSimple", .start = on_field_boundary},
    {DS_NS_WORD, "listEntry", .attributes = {"val"}},
    {DS_NS_WORD, "hyperlink", .start = on_link, .attributes = {"tooltip"}},
    {DS_NS_WORD, "hlink", .attributes = {"dest"}},
    {DS_NS_WORD, "gallery", .start = on_gallery},
    {DS_NS_WORD, "docPartBody", .start = on_text_or_prompt},
    {DS_NS_WORD, "altChunk", .start = on_reference},
    {DS_NS_WORD, "binData", DS_RULE_VALUE, .start = on_binary, .end = on_binary_end},
    {DS_ANY_NS, "Description", DS_RULE_TEXT, '\n'},
    {DS_NS_MATH, "t", DS_RULE_TEXT},
    {DS_NS_MATH, "e", 0, ' '},
    {DS_NS_MATH, "den", 0, ' '},
    {DS_NS_MATH, "oMath", 0, ' '},

    {DS_NS_VML, "imagedata", .start = on_reference},
    {DS_NS_VML, "textpath", .attributes = {"string"}},
    {DS_NS_VML, "shape", .attributes = {"alt", "href"}},
    {0, "div", DS_RULE_TEXT, '\n'},
    {0, "br", 0, '\n'},
    {DS_ANY_NS, "ClientData", DS_RULE_SKIP},

    {DS_NS_DRAWING, "t", DS_RULE_TEXT},
    {DS_NS_DRAWING, "p", 0, '\n'},
    {DS_NS_DRAWING, "br", 0, '\n'},
    {DS_NS_DRAWING, "fld", .start = on_slide_field},
    {DS_NS_DRAWING, "blip", .start = on_reference},
    {DS_NS_DRAWING, "hlinkClick", .start = on_link, .attributes = {"tooltip"}},
    {DS_NS_DRAWING, "lstStyle", DS_RULE_SKIP},
    {DS_ANY_NS, "docPr", .attributes = {"title", "descr"}},
    {DS_ANY_NS, "cNvPr", .attributes = {"title", "descr"}},
    {DS_ANY_NS, "relIds", .start = on_reference},

    {DS_NS_CHART, "chart", .start = on_reference},
    {DS_NS_CHART, "numCache", 0, '\n', on_chart_numbers, on_chart_numbers_end},
    {DS_NS_CHART, "numLit", 0, '\n', on_chart_numbers, on_chart_numbers_end},
    {DS_NS_CHART, "strCache", 0, '\n'},
    {DS_NS_CHART, "formatCode", DS_RULE_VALUE, .end = on_chart_format_end},
    {DS_NS_CHART, "v", DS_RULE_VALUE, '\t', .end = on_chart_value_end},
    {DS_NS_CHART, "pt", DS_RULE_VALUE, '\t', .end = on_chart_value_end},

    {DS_NS_SLIDE, "sldId", .start = on_reference},
    {DS_NS_SLIDE, "sp", .start = on_shape},
    {DS_NS_SLIDE, "ph", .start = on_placeholder},
    {DS_NS_SLIDE, "txBody", .start = on_text_or_prompt},
    {DS_NS_SLIDE, "txStyles", DS_RULE_SKIP},
    {DS_NS_SLIDE, "text", DS_RULE_TEXT, '\n'},
    {DS_NS_SLIDE, "cmAuthor", .attributes = {"name", "initials"}},

    {DS_NS_SHEET, "t", DS_RULE_VALUE, .end = on_sheet_string_end},
    {DS_NS_SHEET, "comment", 0, '\n'},
    {DS_NS_SHEET, "author", DS_RULE_TEXT, '\n'},
    {DS_NS_SHEET, "v", DS_RULE_TEXT, '\t'},
    {DS_NS_SHEET, "row", 0, '\n'},
    {DS_NS_SHEET, "sheetName", .attributes = {"val"}},
    {DS_NS_SHEET, "s", 0, '\t', on_pivot_item},
    {DS_NS_SHEET, "n", 0, '\t', on_pivot_item},
    {DS_NS_SHEET, "d", 0, '\t', on_pivot_item},
    {DS_NS_SHEET, "cacheField", 0, '\n', on_pivot_field},
    {DS_NS_SHEET, "oc", 0, '\n'},
    {DS_NS_SHEET, "nc", 0, '\n'}, /* also each cell of a deleted row */
    {DS_NS_SHEET, "header", .attributes = {"userName"}},
    {DS_NS_SHEET, "dbPr", .attributes = {"connection", "command"}},
    {DS_NS_SHEET, "webPr", .attributes = {"url"}},
    {DS_NS_SHEET, "textPr", .attributes = {"sourceFile"}},
    {DS_ANY_NS, "ocxPr", .start = on_control_property},
    {DS_ANY_NS, "person", .attributes = {"displayName"}},
    {DS_ANY_NS, "author", .attributes = {"name"}},

    {DS_NS_VISIO, "Text", DS_RULE_TEXT, '\n'},
    {DS_NS_VISIO, "CommentEntry", DS_RULE_TEXT, '\n'},
    {DS_NS_VISIO, "Page", 0, '\n', .attributes = {"Name"}},
    {DS_NS_VISIO, "Rel", .start = on_reference},
    {DS_NS_VISIO, "Section", .start = on_visio_section},
    {DS_NS_VISIO, "Cell", .start = on_visio_cell},
    {DS_NS_VISIO, "StyleSheets", DS_RULE_SKIP},
    {0},
};

static gboolean read_stream(DsPart *part, DsStream *stream, GError **error)
{
    g_autoptr(GString) instruction = g_string_new(NULL);
    g_autoptr(GString) scratch = g_string_new(NULL);
    Markup markup = {{rules, part->text}, part, .instruction = instruction, .scratch = scratch};
    gboolean whole = ds_walk(&markup.walk, stream, error);
    on_chart_numbers_end(&markup);
    g_free(markup.style);
    return whole;
}

gboolean ds_markup_read_part(DsPart *part, GError **error)
{
    g_autoptr(DsStream) stream = ds_package_open(part->package, part->name, error);
    return stream && read_stream(part, stream, error);
}

gboolean ds_markup_read_source(DsSource *source, DsText *text, GError **error)
{
    g_autoptr(DsStream) stream = ds_stream_new_range(source, 0, source->size);
    return read_stream(&(DsPart){.text = text}, stream, error);
}
