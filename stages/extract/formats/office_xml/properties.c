#include "stages/extract/formats/office_xml/properties.h"

#include "stages/extract/formats/office_xml/walk.h"
#include "stages/extract/formats/office_xml/workbook.h"
#include "store/custom_properties.h"

#define MAX_VALUES 1000

static const struct {
    const char *element; /* in any letter case */
    const char *name;
    gboolean is_date;
    const char *odf_name; /* where OpenDocument means something else by it */
} properties[] = {
    {"title", DS_META_TITLE},
    {"subject", DS_META_SUBJECT},
    {"description", DS_META_DESCRIPTION},
    {"creator", DS_META_CREATOR, .odf_name = DS_META_LAST_AUTHOR},
    {"initial-creator", DS_META_CREATOR},
    {"author", DS_META_CREATOR},
    {"lastModifiedBy", DS_META_LAST_AUTHOR},
    {"lastAuthor", DS_META_LAST_AUTHOR},
    {"keywords", DS_META_KEYWORDS},
    {"keyword", DS_META_KEYWORDS},
    {"created", DS_META_CREATED, TRUE},
    {"creation-date", DS_META_CREATED, TRUE},
    {"date", DS_META_CREATED, TRUE, DS_META_MODIFIED},
    {"modified", DS_META_MODIFIED, TRUE},
    {"lastSaved", DS_META_MODIFIED, TRUE},
    {"lastPrinted", "meta:print-date", TRUE},
    {"print-date", "meta:print-date", TRUE},
    {"category", "cp:category"},
    {"contentStatus", "cp:contentStatus"},
    {"revision", "cp:revision"},
    {"contributor", "dc:contributor"},
    {"identifier", "dc:identifier"},
    {"language", "dc:language"},
    {"publisher", "dc:publisher"},
    {"rights", "dc:rights"},
    {"generator", "generator"},
    {"application", "extended-properties:Application"},
    {"appVersion", "extended-properties:AppVersion"},
    {"company", "extended-properties:Company"},
    {"manager", "extended-properties:Manager"},
    {"template", "extended-properties:Template"},
    {"totalTime", "extended-properties:TotalTime"},
    {"words", "meta:word-count"},
    {"pages", DS_META_PAGES},
    {"slides", DS_META_PAGES},
};

typedef struct {
    DsMetadata *metadata;
    GString *value;
    gboolean is_odf;
    gboolean in_custom_list; /* Office 2003's, whose elements are named after their properties */
    char *custom_name;       /* of the property that is open */
} Properties;

static void open_custom(Properties *read, const char *name)
{
    g_free(read->custom_name);
    read->custom_name = g_strdup(name);
}

/* OOXML wraps the value in an element that gives its type, which ends first. */
static void close_custom(Properties *read)
{
    g_autoptr(GString) name = g_string_new(read->custom_name);
    ds_metadata_add_custom(read->metadata, ds_xstring_unescape(name)->str, ds_xstring_unescape(read->value)->str);
    g_string_truncate(read->value, 0);
    g_clear_pointer(&read->custom_name, g_free);
}

static void on_start(DsXml *xml, const DsXmlElement *element, gpointer data)
{
    static const char *const bodies[] = {"body", "Worksheet", "manifest", "styles", NULL};
    Properties *read = data;
    g_string_truncate(read->value, 0);
    if (element->depth == 0)
        read->is_odf = g_str_has_prefix(element->name, "document");
    if ((element->depth == 1 && g_strv_contains(bodies, element->name)) || read->metadata->len > MAX_VALUES)
        ds_xml_stop(xml);
    else if (read->in_custom_list)
        open_custom(read, element->name);
    else if (g_str_equal(element->name, "CustomDocumentProperties"))
        read->in_custom_list = TRUE;
    else if (g_str_equal(element->name, "property") || g_str_equal(element->name, "user-defined"))
        open_custom(read, ds_xml_attribute(xml, "name"));
    else if (g_str_equal(element->name, "blob"))
        ds_xml_skip(xml);
    else if (g_str_equal(element->name, "document-statistic"))
        ds_metadata_set(read->metadata, DS_META_PAGES, ds_xml_attribute(xml, "page-count"));
}

static void on_text(DsXml *xml, const char *utf8, gsize size, gpointer data)
{
    Properties *read = data;
    if (read->value->len < 1 << 20)
        g_string_append_len(read->value, utf8, (gssize)size);
}

static void on_end(DsXml *xml, const DsXmlElement *element, gpointer data)
{
    Properties *read = data;
    if (read->custom_name)
        close_custom(read);
    else
        read->in_custom_list = FALSE;
    for (gsize i = 0; read->value->len && i < G_N_ELEMENTS(properties); i++) {
        if (g_ascii_strcasecmp(properties[i].element, element->name) != 0)
            continue;
        const char *name = read->is_odf && properties[i].odf_name ? properties[i].odf_name : properties[i].name;
        if (!properties[i].is_date)
            ds_metadata_add(read->metadata, name, read->value->str);
        else if (!ds_metadata_get(read->metadata, name))
            ds_metadata_set_date(read->metadata, name, g_strstrip(read->value->str));
    }
    g_string_truncate(read->value, 0);
}

static void read_properties(DsStream *stream, DsMetadata *metadata)
{
    static const DsXmlHandler handler = {.start = on_start, .end = on_end, .text = on_text};
    g_autoptr(GString) value = g_string_new(NULL);
    Properties read = {metadata, value};
    ds_xml_parse(stream, &handler, &read, NULL);
    g_free(read.custom_name);
    if (read.is_odf && !ds_metadata_get(metadata, DS_META_CREATOR)) {
        g_autofree char *last_author = g_strdup(ds_metadata_get(metadata, DS_META_LAST_AUTHOR));
        ds_metadata_add(metadata, DS_META_CREATOR, last_author);
    }
}

void ds_properties_of_part(DsPackage *package, const char *name, DsMetadata *metadata)
{
    g_autoptr(DsStream) stream = ds_package_open(package, name, NULL);
    if (stream)
        read_properties(stream, metadata);
}

void ds_properties_of_source(DsSource *source, DsMetadata *metadata)
{
    g_autoptr(DsStream) stream = ds_stream_new_range(source, 0, source->size);
    read_properties(stream, metadata);
}
