#include "stages/extract/formats/pdf/extras.h"

#include "stages/extract/formats/plain/xml.h"

enum {
    DEEPEST_TREE = 100
};

typedef struct {
    GHashTable *seen;
    DsText *text;
} Walk;

static void write_line(DsText *text, const char *line)
{
    if (line && *line) {
        ds_text_separate(text, '\n');
        ds_text_append(text, line, -1);
        ds_text_separate(text, '\n');
    }
}

static void write_member(DsText *text, DsPdfObject *object, const char *key)
{
    g_autofree char *value = ds_pdf_text(ds_pdf_get(object, key));
    write_line(text, value);
}

static void write_xml_text(DsXml *xml, const char *utf8, gsize size, gpointer text)
{
    ds_text_append(text, utf8, (gssize)size);
}

static void end_xml_element(DsXml *xml, const DsXmlElement *element, gpointer text)
{
    if (!g_str_equal(element->name, "span"))
        ds_text_separate(text, '\n');
}

static void write_rich_text(DsText *text, DsPdfObject *object)
{
    static const DsXmlHandler handler = {.text = write_xml_text, .end = end_xml_element};
    g_autofree char *markup = ds_pdf_text(object);
    if (markup)
        ds_xml_parse_bytes(markup, strlen(markup), &handler, text, NULL);
}

/* 12.5.6 */
void ds_pdf_write_annotations(DsPdf *pdf, const DsPdfPage *page, DsText *text)
{
    DsPdfObject *annotations = ds_pdf_get(ds_pdf_by_id(pdf, page->id), "Annots");
    g_autofree char *last_target = NULL;
    for (guint i = 0; i < ds_pdf_length(annotations); i++) {
        DsPdfObject *annotation = ds_pdf_at(annotations, i);
        /* A link over two lines is two annotations. */
        char *target = ds_pdf_text(ds_pdf_get(ds_pdf_get(annotation, "A"), "URI"));
        if (g_strcmp0(target, last_target) != 0)
            write_line(text, target);
        g_free(last_target);
        last_target = target;
        const char *kind = ds_pdf_name(ds_pdf_get(annotation, "Subtype"));
        if (g_str_equal(kind, "Link") || g_str_equal(kind, "Widget") || g_str_equal(kind, "Popup"))
            continue;
        write_member(text, annotation, "T");
        write_member(text, annotation, "Subj");
        if (ds_pdf_get(annotation, "Contents"))
            write_member(text, annotation, "Contents");
        else
            write_rich_text(text, ds_pdf_get(annotation, "RC"));
    }
}

/* 12.3.3 */
static void write_outline(Walk *walk, DsPdfObject *parent, guint depth)
{
    for (DsPdfObject *item = ds_pdf_get(parent, "First"); depth < DEEPEST_TREE && ds_pdf_first_visit(walk->seen, item);
         item = ds_pdf_get(item, "Next")) {
        write_member(walk->text, item, "Title");
        write_outline(walk, item, depth + 1);
    }
}

void ds_pdf_write_bookmarks(DsPdf *pdf, DsText *text)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    write_outline(&(Walk){seen, text}, ds_pdf_in_catalog(pdf, "Outlines"), 0);
}

/* A choice's value may be a code for the words that were shown (12.7.4.4). */
static char *shown_value(DsPdfObject *field, DsPdfObject *value)
{
    g_autofree char *code = ds_pdf_text(value);
    DsPdfObject *options = code ? ds_pdf_get(field, "Opt") : NULL;
    for (guint i = 0; i < ds_pdf_length(options); i++) {
        DsPdfObject *option = ds_pdf_at(options, i);
        g_autofree char *exported = ds_pdf_length(option) == 2 ? ds_pdf_text(ds_pdf_at(option, 0)) : NULL;
        g_autofree char *shown = g_strcmp0(exported, code) == 0 ? ds_pdf_text(ds_pdf_at(option, 1)) : NULL;
        if (shown && !g_str_equal(shown, code))
            return g_strdup_printf("%s (%s)", shown, code);
    }
    return g_steal_pointer(&code);
}

/* 12.7.3. An empty field's label counts too, as it may be the only wording that the form has for it. */
static void write_field(DsText *text, DsPdfObject *field)
{
    static const char *const signature_keys[] = {"Name", "Reason", "Location", "ContactInfo"};
    DsPdfObject *values = ds_pdf_get(field, "V"), *tip = ds_pdf_get(field, "TU");
    g_autofree char *label = ds_pdf_text(tip ? tip : ds_pdf_get(field, "T"));
    ds_text_separate(text, '\n');
    if (label)
        ds_text_append(text, label, -1);
    for (guint i = 0; i < ds_pdf_length(values); i++) {
        g_autofree char *value = shown_value(field, ds_pdf_at(values, i));
        if (value && *value) {
            ds_text_append(text, i ? ", " : label ? ": " : "", -1);
            ds_text_append(text, value, -1);
        }
    }
    ds_text_separate(text, '\n');
    for (gsize i = 0; i < G_N_ELEMENTS(signature_keys); i++)
        write_member(text, values, signature_keys[i]);
}

static void write_fields(Walk *walk, DsPdfObject *fields, guint depth)
{
    if (depth == DEEPEST_TREE || !ds_pdf_first_listing(walk->seen, fields))
        return;
    for (guint i = 0; i < ds_pdf_length(fields); i++) {
        DsPdfObject *field = ds_pdf_at(fields, i);
        if (ds_pdf_first_visit(walk->seen, field)) {
            write_field(walk->text, field);
            write_fields(walk, ds_pdf_get(field, "Kids"), depth + 1);
        }
    }
}

typedef struct {
    DsText *text;
    guint shown; /* open elements whose text a person sees */
} Xfa;

static gboolean is_shown_in_xfa(const DsXmlElement *element)
{
    static const char *const wording[] = {"text", "exData", "toolTip", "speak", NULL};
    if (g_str_has_prefix(element->uri, "http://www.xfa.org/schema/xfa-data/"))
        return g_str_equal(element->name, "data");
    return g_str_has_prefix(element->uri, "http://www.xfa.org/schema/xfa-template/") &&
           g_strv_contains(wording, element->name);
}

static void start_xfa_element(DsXml *xml, const DsXmlElement *element, gpointer data)
{
    Xfa *xfa = data;
    const char *content_type = ds_xml_attribute(xml, "contentType");
    if (content_type && g_str_has_prefix(content_type, "image/")) {
        ds_xml_skip(xml);
        return;
    }
    xfa->shown += is_shown_in_xfa(element);
    if (g_str_equal(element->name, "field"))
        write_line(xfa->text, ds_xml_attribute(xml, "name"));
}

static void end_xfa_element(DsXml *xml, const DsXmlElement *element, gpointer data)
{
    Xfa *xfa = data;
    end_xml_element(xml, element, xfa->text);
    xfa->shown -= is_shown_in_xfa(element);
}

static void write_xfa_text(DsXml *xml, const char *utf8, gsize size, gpointer data)
{
    Xfa *xfa = data;
    if (xfa->shown)
        ds_text_append(xfa->text, utf8, (gssize)size);
}

/* 12.7.8: one XML document, whole or as pairs of a name and a piece. */
static void write_xfa(DsPdfObject *packets, DsText *text)
{
    static const DsXmlHandler handler = {.start = start_xfa_element, .end = end_xfa_element, .text = write_xfa_text};
    g_autoptr(GString) markup = g_string_new(NULL);
    GError *error = NULL;
    for (guint i = 0; i < ds_pdf_length(packets) && !error; i++) {
        DsPdfObject *packet = ds_pdf_at(packets, i);
        if (ds_pdf_is_stream(packet))
            ds_pdf_read(packet, markup, &error);
    }
    if (markup->len)
        ds_xml_parse_bytes(markup->str, markup->len, &handler, &(Xfa){text}, error ? NULL : &error);
    if (error) {
        g_prefix_error(&error, "its XFA form: ");
        ds_text_problem(text, error);
    }
}

/* Merging files often loses the list of fields, and leaves them on their pages. */
static void write_unlisted_fields(Walk *walk, DsPdfObject *annotations)
{
    for (guint i = 0; i < ds_pdf_length(annotations); i++) {
        DsPdfObject *field = ds_pdf_at(annotations, i);
        if (!ds_pdf_has_name(field, "Subtype", "Widget"))
            continue;
        for (guint depth = 0; depth < DEEPEST_TREE && ds_pdf_first_visit(walk->seen, field); depth++) {
            write_field(walk->text, field);
            field = ds_pdf_get(field, "Parent");
        }
    }
}

void ds_pdf_write_form(DsPdf *pdf, const GArray *pages, DsText *text)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    Walk walk = {seen, text};
    write_fields(&walk, ds_pdf_get(ds_pdf_in_catalog(pdf, "AcroForm"), "Fields"), 0);
    for (guint i = 0; i < pages->len; i++) {
        ds_pdf_release_objects(pdf);
        write_unlisted_fields(&walk, ds_pdf_get(ds_pdf_by_id(pdf, g_array_index(pages, DsPdfPage, i).id), "Annots"));
    }
    write_xfa(ds_pdf_get(ds_pdf_in_catalog(pdf, "AcroForm"), "XFA"), text);
}
