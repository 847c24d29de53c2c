#include "stages/extract/formats/office_xml/custom_xml.h"

#include "stages/extract/formats/plain/xml.h"

/* A longer run without a space is a program's data in base64. */
#define LONGEST_WORD 2048

typedef struct {
    DsText *text;
    GString *value;
} Values;

static void on_end(DsXml *xml, const DsXmlElement *element, gpointer data)
{
    Values *values = data;
    const char *value = g_strstrip(values->value->str);
    if (strcspn(value, " ") <= LONGEST_WORD)
        ds_text_append(values->text, value, -1);
    ds_text_separate(values->text, '\n');
    g_string_truncate(values->value, 0);
}

static void on_start(DsXml *xml, const DsXmlElement *element, gpointer data)
{
    static const char *const plumbing[] = {"contentTypeSchema", "FormTemplates", "Receivers", "schema", "ink", NULL};
    on_end(xml, element, data);
    if (g_strv_contains(plumbing, element->name))
        ds_xml_skip(xml);
}

static void on_text(DsXml *xml, const char *utf8, gsize size, gpointer data)
{
    Values *values = data;
    if (values->value->len < DS_PART_LIMIT)
        g_string_append_len(values->value, utf8, (gssize)size);
}

gboolean ds_custom_xml_read(DsPart *part, GError **error)
{
    static const DsXmlHandler handler = {.start = on_start, .end = on_end, .text = on_text};
    g_autoptr(GString) value = g_string_new(NULL);
    g_autoptr(DsStream) stream = ds_package_open(part->package, part->name, error);
    return stream && ds_xml_parse(stream, &handler, &(Values){part->text, value}, error);
}
