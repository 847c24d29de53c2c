/* OpenDocument (ISO/IEC 26300), zipped or flat, and the OpenOffice.org 1 formats that it grew from. */
#include "stages/extract/formats/office_xml/odf_crypto.h"
#include "stages/extract/formats/office_xml/properties.h"
#include "stages/extract/formats/office_xml/reader.h"
#include "stages/extract/formats/office_xml/walk.h"
#include "stages/extract/formats/office_xml/workbook.h"

#define OFFICE_URI "urn:oasis:names:tc:opendocument:xmlns:office:1.0"
#define ODF(name) "application/vnd.oasis.opendocument." name
#define SUN(name) "application/vnd.sun.xml." name
#define FLAT_PREFIX ODF("flat.")
#define LONG_NUMBER_DIGITS 12

static const char *const types[] = {
    ODF("text"),
    ODF("text-template"),
    ODF("text-master"),
    ODF("text-master-template"),
    ODF("text-web"),
    ODF("spreadsheet"),
    ODF("spreadsheet-template"),
    ODF("presentation"),
    ODF("presentation-template"),
    ODF("graphics"),
    ODF("graphics-template"),
    ODF("chart"),
    ODF("formula"),
    SUN("writer"),
    SUN("writer.template"),
    SUN("writer.global"),
    SUN("calc"),
    SUN("calc.template"),
    SUN("impress"),
    SUN("impress.template"),
    SUN("draw"),
    SUN("draw.template"),
    SUN("math"),
};

static const char *const flat_types[] = {FLAT_PREFIX "text", FLAT_PREFIX "spreadsheet", FLAT_PREFIX "presentation",
                                         FLAT_PREFIX "graphics"};

typedef struct {
    DsWalk walk;
    DsPackage *package;
    const char *part;
    GHashTable *pictures; /* those that were read */
    gboolean is_spreadsheet, in_master, in_prompt;
    gboolean frame_read; /* so the picture that follows is only a preview */
    guint cell_depth;
    DsRuleFlags cell_aside;
    GString *stored;  /* the cell's value, until a paragraph shows it */
    char stored_kind; /* 'n' for a number, 'd' for a date, or 0 */
    DsWorkbook *workbook;
} Content;

/* And not in a comment on it. */
static gboolean is_in_cell_itself(const Content *content)
{
    return (content->walk.flags & DS_RULE_ASIDE) == content->cell_aside;
}

static void on_paragraph(DsXml *xml, gpointer data)
{
    Content *content = data;
    ds_walk_separate(data, content->cell_depth ? ' ' : '\n');
    if (content->stored->len && content->stored_kind && is_in_cell_itself(content)) {
        content->walk.flags |= DS_RULE_VALUE;
        g_string_truncate(content->walk.value, 0);
    }
}

static void show_value(Content *content, const char *shown)
{
    GString *stored = content->stored;
    /* Excel saves a long number as a narrow column shows it. */
    if (stored->len >= LONG_NUMBER_DIGITS && strspn(stored->str, "0123456789") == stored->len &&
        (strstr(shown, "E+") || *shown == '#'))
        shown = stored->str;
    ds_walk_write(&content->walk, shown, -1);
    if (content->stored_kind == 'd' && !strstr(shown, g_string_truncate(stored, strcspn(stored->str, "T"))->str))
        ds_workbook_keep(content->workbook, stored->str);
    else if (content->stored_kind == 'n' && !g_str_equal(shown, stored->str))
        ds_workbook_keep(content->workbook,
                         ds_number_formats_plain(content->workbook->formats, g_ascii_strtod(stored->str, NULL), shown));
}

static void on_paragraph_end(gpointer data)
{
    Content *content = data;
    if (content->walk.flags & DS_RULE_VALUE)
        show_value(content, content->walk.value->str);
    if (is_in_cell_itself(content))
        g_string_truncate(content->stored, 0);
    ds_walk_separate(data, content->cell_depth ? ' ' : '\n');
}

static void on_space(DsXml *xml, gpointer data)
{
    DsWalk *walk = data;
    if (walk->flags & DS_RULE_VALUE)
        g_string_append_c(walk->value, ' ');
}

static void on_cell(DsXml *xml, gpointer data)
{
    Content *content = data;
    content->cell_depth++;
    content->cell_aside = content->walk.flags & DS_RULE_ASIDE;
    const char *number = ds_xml_attribute(xml, "value");
    const char *date = number ? NULL : ds_xml_attribute(xml, "date-value");
    const char *value = number ? number : date ? date : ds_xml_attribute(xml, "string-value");
    content->stored_kind = number ? 'n' : date ? 'd' : 0;
    g_string_assign(content->stored, value ? value : "");
    ds_workbook_keep_formula(content->workbook, ds_xml_attribute(xml, "formula"));
}

static void on_cell_end(gpointer data)
{
    Content *content = data;
    content->cell_depth--;
    ds_walk_write(data, content->stored->str, (gssize)content->stored->len);
    g_string_truncate(content->stored, 0);
}

static void on_table(DsXml *xml, gpointer data)
{
    Content *content = data;
    if (content->is_spreadsheet && content->walk.element->depth <= 3)
        ds_workbook_start_sheet(content->workbook, ds_xml_attribute(xml, "name"));
}

static void on_master_styles(DsXml *xml, gpointer data)
{
    ((Content *)data)->in_master = TRUE;
}

static void on_master_styles_end(gpointer data)
{
    ((Content *)data)->in_master = FALSE;
}

static void on_frame(DsXml *xml, gpointer data)
{
    static const char *const prompts[] = {"title", "subtitle", "outline", "notes", NULL};
    Content *content = data;
    const char *class = ds_xml_attribute(xml, "class");
    content->frame_read = FALSE;
    content->in_prompt = content->in_master && class && g_strv_contains(prompts, class);
}

static void on_object_end(gpointer data)
{
    ((Content *)data)->frame_read = TRUE;
}

static void on_ole_object(DsXml *xml, gpointer data)
{
    on_object_end(data);
    ds_xml_skip(xml);
}

static void on_text_box(DsXml *xml, gpointer data)
{
    if (((Content *)data)->in_prompt)
        ds_xml_skip(xml);
}

static void on_link(DsXml *xml, gpointer data)
{
    const char *address = ds_xml_attribute(xml, "href");
    if (address && *address != '#')
        ds_walk_note(data, address);
}

static void on_image(DsXml *xml, gpointer data)
{
    Content *content = data;
    const char *address = ds_xml_attribute(xml, "href");
    if (content->frame_read)
        ds_xml_skip(xml);
    if (content->frame_read || !address)
        return;
    g_autofree char *resolved = ds_part_resolve(content->part, address + (*address == '#'));
    const char *name = ds_package_find(content->package, resolved);
    if (!name)
        on_link(xml, data);
    else if (g_hash_table_add(content->pictures, (gpointer)name))
        ds_package_picture(content->package, name, content->walk.text);
}

static const DsRule rules[] = {
    {DS_NS_ODF_TEXT, "p", DS_RULE_TEXT, 0, on_paragraph, on_paragraph_end},
    {DS_NS_ODF_TEXT, "h", DS_RULE_TEXT, '\n'},
    {DS_NS_ODF_TEXT, "s", 0, ' ', on_space},
    {DS_NS_ODF_TEXT, "tab", 0, '\t'},
    {DS_NS_ODF_TEXT, "tab-stop", 0, '\t'},
    {DS_NS_ODF_TEXT, "line-break", 0, '\n'},
    {DS_NS_ODF_TEXT, "number", DS_RULE_TEXT, ' '},
    {DS_NS_ODF_TEXT, "note", DS_RULE_ASIDE, '\n'},
    {DS_NS_ODF_TEXT, "footnote", DS_RULE_ASIDE, '\n'},
    {DS_NS_ODF_TEXT, "endnote", DS_RULE_ASIDE, '\n'},
    {DS_NS_ODF_TEXT, "ruby-text", DS_RULE_ASIDE, ' '},
    {DS_NS_ODF_TEXT, "hidden-text", .attributes = {"string-value"}},
    {DS_NS_ODF_TEXT, "label", .attributes = {"value"}},
    {DS_ANY_NS, "a", .start = on_link},

    {DS_NS_ODF_TABLE, "table", 0, '\n', on_table, on_object_end},
    {DS_NS_ODF_TABLE, "table-row", 0, '\n'},
    {DS_NS_ODF_TABLE, "table-cell", 0, '\t', on_cell, on_cell_end},
    {DS_NS_ODF_TABLE, "covered-table-cell", 0, '\t', on_cell, on_cell_end},

    {DS_NS_ODF_DRAW, "page", 0, '\n', ds_on_page},
    {DS_NS_ODF_DRAW, "frame", DS_RULE_ASIDE, '\n', on_frame},
    {DS_NS_ODF_DRAW, "text-box", .start = on_text_box},
    {DS_NS_ODF_DRAW, "image", .start = on_image},
    {DS_NS_ODF_DRAW, "object-ole", .start = on_ole_object},
    {DS_NS_ODF_DRAW, "object", .end = on_object_end},

    {DS_NS_ODF_OFFICE, "annotation", DS_RULE_ASIDE, '\n', .attributes = {"author"}},
    {DS_NS_ODF_OFFICE, "binary-data", DS_RULE_VALUE, .end = ds_on_picture},
    {DS_NS_ODF_OFFICE, "master-styles", .start = on_master_styles, .end = on_master_styles_end},
    {DS_NS_ODF_OFFICE, "meta", DS_RULE_SKIP},
    {DS_NS_ODF_OFFICE, "settings", DS_RULE_SKIP},
    {DS_NS_ODF_OFFICE, "font-face-decls", DS_RULE_SKIP},
    {DS_NS_ODF_OFFICE, "styles", DS_RULE_SKIP},
    {DS_NS_ODF_OFFICE, "automatic-styles", DS_RULE_SKIP},
    {DS_NS_ODF_TEXT, "title", DS_RULE_TEXT},
    {DS_NS_ODF_TEXT, "date", DS_RULE_TEXT},

    /* Descriptions, authors of comments and changes, slides' footers, formulas, macros and forms. */
    {DS_ANY_NS, "title", DS_RULE_TEXT | DS_RULE_ASIDE, '\n'},
    {DS_ANY_NS, "desc", DS_RULE_TEXT | DS_RULE_ASIDE, '\n'},
    {DS_ANY_NS, "creator", DS_RULE_TEXT, '\n'},
    {DS_ANY_NS, "date", DS_RULE_TEXT, '\n'},
    {DS_ANY_NS, "header-decl", DS_RULE_TEXT, '\n'},
    {DS_ANY_NS, "footer-decl", DS_RULE_TEXT, '\n'},
    {DS_ANY_NS, "date-time-decl", DS_RULE_TEXT, '\n'},
    {DS_ANY_NS, "annotation", DS_RULE_TEXT, '\n'},
    {DS_ANY_NS, "mi", DS_RULE_TEXT, ' '},
    {DS_ANY_NS, "mn", DS_RULE_TEXT, ' '},
    {DS_ANY_NS, "mo", DS_RULE_TEXT, ' '},
    {DS_ANY_NS, "mtext", DS_RULE_TEXT, ' '},
    {DS_ANY_NS, "module", DS_RULE_TEXT, '\n'},
    {DS_ANY_NS, "source-code", DS_RULE_TEXT, '\n'},
    {DS_ANY_NS, "text", .attributes = {"current-value"}},
    {DS_ANY_NS, "textarea", .attributes = {"current-value"}},
    {DS_ANY_NS, "combobox", .attributes = {"current-value"}},
    {DS_ANY_NS, "checkbox", .attributes = {"label"}},
    {DS_ANY_NS, "radio", .attributes = {"label"}},
    {DS_ANY_NS, "button", .attributes = {"label"}},
    {DS_ANY_NS, "fixed-text", .attributes = {"label"}},
    {0},
};

static gboolean is_flat(const DsPackageReader *reader)
{
    return g_str_has_prefix(reader->type, FLAT_PREFIX);
}

static void read_part(Content *content, const char *name)
{
    GError *error = NULL;
    content->part = name;
    content->cell_depth = 0;
    ds_walk_part(&content->walk, content->package, name, &error);
    ds_part_problem(content->walk.text, name, error);
}

static gboolean read_parts(Content *content, GError **error)
{
    read_part(content, "content.xml");
    content->is_spreadsheet = FALSE;
    const GPtrArray *names = ds_package_names(content->package);
    for (guint i = 0; i < names->len && !ds_text_full(content->walk.text); i++) {
        const char *name = names->pdata[i];
        if (g_str_has_suffix(name, "styles.xml") || g_str_has_suffix(name, "/content.xml") ||
            g_str_has_prefix(name, "Basic/"))
            read_part(content, name);
    }
    return ds_package_check(content->package, error);
}

static gboolean read_text(DsReader *base, DsText *text, GError **error)
{
    DsPackageReader *reader = (DsPackageReader *)base;
    g_autoptr(GHashTable) pictures = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) stored = g_string_new(NULL);
    g_autoptr(DsWorkbook) workbook = ds_workbook_new(text);
    Content content = {{rules, text}, reader->package, "", pictures, .stored = stored, .workbook = workbook};
    content.is_spreadsheet = strstr(reader->type, "spreadsheet") || strstr(reader->type, "calc");
    gboolean whole =
        is_flat(reader) ? ds_walk_source(&content.walk, reader->input->source, error) : read_parts(&content, error);
    ds_workbook_show_kept(workbook);
    return whole;
}

typedef struct {
    DsWalk walk;
    DsPackageReader *reader;
} FlatObjects;

static void on_flat_object_end(gpointer data)
{
    FlatObjects *objects = data;
    GBytes *bytes = ds_walk_decode(&objects->walk);
    g_autofree char *name = g_strdup_printf("Object %u", objects->reader->embedded->len + 1);
    if (g_bytes_get_size(bytes))
        ds_package_reader_embed(objects->reader, name, NULL, NULL, TRUE);
    ds_package_add(objects->reader->package, name, bytes);
}

static void list_flat_objects(DsPackageReader *reader)
{
    static const DsRule object_rules[] = {{DS_NS_ODF_DRAW, "object-ole", DS_RULE_VALUE, .end = on_flat_object_end},
                                          {0}};
    FlatObjects objects = {{object_rules}, reader};
    ds_walk_source(&objects.walk, reader->input->source, NULL);
}

static void list_objects(DsPackageReader *reader)
{
    static const char *const plumbing[] = {
        "mimetype", "layout-cache", "ObjectReplacements/", "Thumbnails/", "Configurations2/", "META-INF/", "Fonts/"};
    const GPtrArray *names = ds_package_names(reader->package);
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        gboolean is_own = ds_part_named(name, ".xml .rdf .svm " DS_PICTURE_EXTENSIONS) ||
                          (strstr(name, "Pictures/") && !ds_part_named(name, ".pdf"));
        for (gsize j = 0; j < G_N_ELEMENTS(plumbing); j++)
            is_own |= strstr(name, plumbing[j]) != NULL;
        if (!is_own)
            ds_package_reader_embed(reader, name, NULL, NULL, !strchr(name, '.') || ds_part_named(name, ".bin"));
    }
}

static const char *type_named(const char *name)
{
    for (gsize i = 0; name && i < G_N_ELEMENTS(types); i++) {
        if (g_str_equal(name, types[i]))
            return types[i];
    }
    return NULL;
}

typedef struct {
    DsWalk walk;
    const char *type;
} Manifest;

static void on_manifest_entry(DsXml *xml, gpointer data)
{
    if (g_strcmp0(ds_xml_attribute(xml, "full-path"), "/") == 0)
        ((Manifest *)data)->type = type_named(ds_xml_attribute(xml, "media-type"));
}

static const char *probe_flat(DsInput *input)
{
    char *declared = "mimetype";
    if (!ds_xml_root_is(input, OFFICE_URI, "document", &declared))
        return NULL;
    const char *type = flat_types[0];
    for (gsize i = 0; declared && i < G_N_ELEMENTS(flat_types); i++) {
        if (strstr(declared, flat_types[i] + strlen(FLAT_PREFIX)))
            type = flat_types[i];
    }
    g_free(declared);
    return type;
}

static const char *probe(DsInput *input)
{
    static const DsRule manifest_rules[] = {{DS_ANY_NS, "file-entry", .start = on_manifest_entry}, {0}};
    g_autoptr(DsPackage) package = ds_package_of(input);
    if (!package)
        return probe_flat(input);
    g_autofree char *declared = ds_package_declared_type(package);
    Manifest manifest = {{manifest_rules}, type_named(declared)};
    if (!manifest.type)
        ds_walk_part(&manifest.walk, package, DS_ODF_MANIFEST, NULL);
    return manifest.type;
}

static DsReader *open_document(DsInput *input, const char *type, GError **error)
{
    if (g_str_has_prefix(type, FLAT_PREFIX))
        return ds_package_reader_new(input, type, ds_package_new(), list_flat_objects);
    return ds_package_reader_new(input, type, ds_odf_package_open(input, error), list_objects);
}

static void describe(DsReader *base, DsDescription *description)
{
    DsPackageReader *reader = (DsPackageReader *)base;
    if (is_flat(reader))
        ds_properties_of_source(reader->input->source, description->metadata);
    else
        ds_properties_of_part(reader->package, "meta.xml", description->metadata);
}

const DsFormat ds_odf_format = {
    "opendocument",    .probe = probe,       .open = open_document,
    .text = read_text, .describe = describe, DS_PACKAGE_READER_VERBS,
};
