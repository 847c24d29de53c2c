/* XML of no particular schema, feeds and SVG. Exports often keep their data in attributes, so those are text too. */
#include <string.h>

#include "stages/extract/formats/plain/html.h"
#include "stages/extract/formats/plain/plain.h"
#include "stages/extract/formats/plain/xml.h"

#define SVG_TYPE "image/svg+xml"

enum {
    DUBLIN_CORE = 1,
    SCHEMA_INSTANCE,
    MOST_HELD = 1 << 20,
};

typedef struct {
    DsPlainReader *reader;
    DsText *text;
    gboolean is_drawing, is_feed;
    GString *held; /* the characters since the last tag */
} Reading;

/* The root element's local name, or NULL if the head does not start as XML does. */
static char *root_name(const char *head)
{
    const char *at = head;
    while (at && at[0] == '<' && (at[1] == '?' || at[1] == '!')) {
        const char *end = g_str_has_prefix(at, "<!--") ? strstr(at, "-->") : at + 1;
        at = end ? strchr(end, '<') : NULL;
    }
    if (!at || *at != '<' || !(g_ascii_isalpha(at[1]) || at[1] == '_' || (guchar)at[1] >= 0x80))
        return NULL;
    gsize size = strcspn(++at, " \t\r\n/>");
    const char *colon = memchr(at, ':', size);
    return colon ? g_strndup(colon + 1, at + size - colon - 1) : g_strndup(at, size);
}

static const char *probe(DsInput *input)
{
    static const struct {
        const char *root;
        const char *type;
    } roots[] = {
        {"svg", SVG_TYPE},
        {"rss", "application/rss+xml"},
        {"feed", "application/atom+xml"},
        {"RDF", "application/rdf+xml"},
        {"kml", "application/vnd.google-earth.kml+xml"},
        {"gpx", "application/gpx+xml"},
        {"plist", "application/x-plist"},
        {"FictionBook", "application/x-fictionbook+xml"},
    };
    const char *head = ds_plain_head(input);
    if (!head || *head != '<' || g_str_has_prefix(head, "<?php"))
        return NULL;
    g_autofree char *root = root_name(head);
    for (gsize i = 0; root && i < G_N_ELEMENTS(roots); i++)
        if (g_str_equal(root, roots[i].root))
            return roots[i].type;
    /* A chat log starts with "<name>" too. */
    gboolean closes_tags = strstr(head, "</") || strstr(head, "/>");
    gboolean is_xml = g_str_has_prefix(head, "<?xml") || (root && (closes_tags || ds_input_named(input, ".xml")));
    return is_xml ? "application/xml" : NULL;
}

static gboolean is_blank(const char *characters)
{
    return !characters[strspn(characters, " \t\r\n")];
}

static void write_held(Reading *self, DsXml *xml)
{
    GString *held = self->held;
    if (self->is_feed && strpbrk(held->str, "<&"))
        ds_html_read_bytes(held->str, held->len, NULL, self->text);
    else if (!is_blank(held->str))
        ds_text_append(self->text, held->str, (gssize)held->len);
    else if (held->len)
        ds_text_separate(self->text, ' ');
    g_string_truncate(held, 0);
    self->reader->charset = ds_xml_charset(xml);
    if (ds_text_full(self->text))
        ds_xml_stop(xml);
}

static void write_attributes(Reading *self, DsXml *xml)
{
    DsXmlAttribute attribute;
    for (guint i = 0; ds_xml_attribute_at(xml, i, &attribute); i++) {
        if (g_str_has_prefix(attribute.value, "data:") && strstr(attribute.value, ";base64,")) {
            ds_html_data_picture(self->text, attribute.value);
        } else if (!self->is_drawing && attribute.ns != SCHEMA_INSTANCE) {
            ds_text_append(self->text, attribute.value, -1);
            ds_text_separate(self->text, ' ');
        }
    }
}

/* A drawing splits words between spans to place their letters. */
static gboolean is_span(const Reading *self, const DsXmlElement *element)
{
    return self->is_drawing && g_str_equal(element->name, "tspan");
}

static void on_start(DsXml *xml, const DsXmlElement *element, gpointer data)
{
    Reading *self = data;
    write_held(self, xml);
    if (self->is_drawing && (g_str_equal(element->name, "style") || g_str_equal(element->name, "script"))) {
        ds_xml_skip(xml);
        return;
    }
    if (!is_span(self, element) || ds_xml_attribute(xml, "y") || ds_xml_attribute(xml, "dy"))
        ds_text_separate(self->text, ' ');
    write_attributes(self, xml);
}

static void keep_metadata(Reading *self, const DsXmlElement *element)
{
    DsMetadata *metadata = self->reader->metadata;
    static const char *const terms[] = {"title", "creator", "subject", "description", "publisher", NULL};
    gboolean is_own_title = g_str_equal(element->name, "title") && element->depth <= 2 &&
                            (self->is_feed || (self->is_drawing && element->depth == 1));
    /* Those that repeat belong to the records of a catalogue, not to the file. */
    if (is_own_title || (element->ns == DUBLIN_CORE && g_strv_contains(terms, element->name))) {
        g_autofree char *key = g_strconcat("dc:", element->name, NULL);
        if (!ds_metadata_get(metadata, key))
            ds_metadata_set(metadata, key, self->held->str);
    } else if (element->ns == DUBLIN_CORE && g_str_equal(element->name, "date") &&
               !ds_metadata_get(metadata, DS_META_CREATED)) {
        ds_metadata_set_date(metadata, DS_META_CREATED, self->held->str);
    }
}

static void on_end(DsXml *xml, const DsXmlElement *element, gpointer data)
{
    Reading *self = data;
    keep_metadata(self, element);
    write_held(self, xml);
    if (!is_span(self, element))
        ds_text_separate(self->text, '\n');
}

static void on_text(DsXml *xml, const char *utf8, gsize size, gpointer data)
{
    Reading *self = data;
    g_string_append_len(self->held, utf8, (gssize)size);
    if (self->held->len > MOST_HELD)
        write_held(self, xml);
}

static void on_comment(DsXml *xml, const char *utf8, gpointer data)
{
    Reading *self = data;
    if (self->is_drawing)
        return;
    write_held(self, xml);
    ds_text_separate(self->text, '\n');
    ds_text_append(self->text, utf8, -1);
    ds_text_separate(self->text, '\n');
}

/* libxml2 gives up at some damage, and at a second root, as in a log. The lenient tokenizer of HTML reads anything.
 * Returns whether every element was closed, so that nothing seems to be missing. */
static gboolean read_leniently(DsPlainReader *reader, DsText *text)
{
    DsSource *source = reader->input->source;
    g_autoptr(DsStream) bytes = ds_stream_new_range(source, 0, source->size);
    DsHtmlOptions options = {.any_vocabulary = TRUE};
    ds_html_read(bytes, &options, text, NULL);
    reader->charset = options.charset;
    return options.open_elements <= 0;
}

static gboolean read_text(DsReader *reader, DsText *text, GError **error)
{
    static const DsXmlNamespace namespaces[] = {
        {"http://purl.org/dc/elements/1.1/", DUBLIN_CORE},
        {"http://www.w3.org/2001/XMLSchema-instance", SCHEMA_INSTANCE},
        {NULL},
    };
    const DsXmlHandler handler = {namespaces, on_start, on_end, on_text, on_comment, text};
    DsPlainReader *self = (DsPlainReader *)reader;
    g_autoptr(GString) held = g_string_new(NULL);
    Reading reading = {self, text, g_str_equal(self->type, SVG_TYPE),
                       strstr(self->type, "/rss") || strstr(self->type, "/atom"), held};
    g_autoptr(GError) failure = NULL;
    if (ds_xml_parse(self->bytes, &handler, &reading, &failure))
        return TRUE;
    if (ds_cause_of(failure) == DS_CAUSE_DAMAGED && !reading.is_drawing) {
        ds_text_clear(text);
        if (read_leniently(self, text))
            return TRUE;
    }
    g_propagate_error(error, g_steal_pointer(&failure));
    return FALSE;
}

const DsFormat ds_xml_format = {.name = "xml", .probe = probe, .text = read_text, DS_PLAIN_VERBS};
