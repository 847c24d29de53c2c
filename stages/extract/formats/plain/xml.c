/* libxml2's SAX2 parser, fed UTF-8 that it cannot object to. */
#include "stages/extract/formats/plain/xml.h"

#include <libxml/entities.h>
#include <libxml/parser.h>
#include <libxml/parserInternals.h>
#include <string.h>

#include "stages/extract/cause.h"
#include "stages/extract/formats/plain/charset.h"
#include "stages/extract/formats/plain/entities.h"
#include "stages/extract/formats/plain/window.h"

enum {
    MAX_DEPTH = 10000,
    MAX_ERRORS = 100000,
    EXPANSION_ALLOWANCE = 1 << 20, /* bytes that entities may add, besides a few times the size of the XML */
    ENTITY_COST = 16,              /* so that references to empty entities count too */
    NAMESPACE_SLOTS = 64,
};

/* The fields of one attribute in SAX2's array. */
enum {
    LOCAL_NAME,
    PREFIX,
    URI,
    VALUE,
    VALUE_END,
    ATTRIBUTE_FIELDS,
};

struct DsXml {
    const DsXmlHandler *handler;
    gpointer data;
    xmlParserCtxtPtr parser;
    DsStream *utf8;
    const char *charset;
    guint64 size_read, expanded;
    GError *error; /* the first */
    guint errors;
    gboolean stopped;

    guint depth;
    guint skipped_depth; /* 1 more than that of the element being skipped, or 0 */
    DsXmlNamespace numbered[NAMESPACE_SLOTS];

    const xmlChar **attributes;
    guint attribute_count;
    char *values; /* room for all the element's values, each with a NUL */
    gsize values_size;
    gboolean values_copied;

    xmlDocPtr entity_owner;
};

void ds_xml_stop(DsXml *xml)
{
    xml->stopped = TRUE;
}

void ds_xml_skip(DsXml *xml)
{
    xml->skipped_depth = xml->depth;
}

const char *ds_xml_charset(const DsXml *xml)
{
    return xml->charset;
}

static void give_up(DsXml *xml, DsCause cause, const char *message)
{
    g_clear_error(&xml->error);
    ds_fail_cause(&xml->error, cause, "%s", message);
    ds_xml_stop(xml);
}

/* libxml2 interns URIs, so a pointer that was seen before needs no comparing. */
static int namespace_number(DsXml *xml, const xmlChar *uri)
{
    if (!uri || !xml->handler->namespaces)
        return 0;
    DsXmlNamespace *slot = &xml->numbered[GPOINTER_TO_SIZE(uri) % (NAMESPACE_SLOTS - 3)];
    if (slot->uri != (const char *)uri) {
        const DsXmlNamespace *known = xml->handler->namespaces;
        while (known->uri && !g_str_equal(known->uri, uri))
            known++;
        *slot = (DsXmlNamespace){(const char *)uri, known->uri ? known->id : 0};
    }
    return slot->id;
}

/* The values lie in libxml2's input without an end, so they are copied when the first is asked for. */
static const char *attribute_value(DsXml *xml, guint index)
{
    gsize offset = 0, total = 0;
    for (guint i = 0; i < (xml->values_copied ? index : xml->attribute_count); i++) {
        const xmlChar **fields = xml->attributes + i * ATTRIBUTE_FIELDS;
        total += fields[VALUE_END] - fields[VALUE] + 1;
        offset = i < index ? total : offset;
    }
    if (!xml->values_copied) {
        if (total > xml->values_size)
            xml->values = g_realloc(xml->values, xml->values_size = 2 * total);
        char *out = xml->values;
        for (guint i = 0; i < xml->attribute_count; i++) {
            const xmlChar **fields = xml->attributes + i * ATTRIBUTE_FIELDS;
            out = mempcpy(out, fields[VALUE], fields[VALUE_END] - fields[VALUE]);
            *out++ = '\0';
        }
        xml->values_copied = TRUE;
    }
    return xml->values + offset;
}

static const char *find_attribute(DsXml *xml, const int *ns, const char *name)
{
    for (guint i = 0; i < xml->attribute_count; i++) {
        const xmlChar **fields = xml->attributes + i * ATTRIBUTE_FIELDS;
        if (*fields[LOCAL_NAME] == (xmlChar)*name && g_str_equal(fields[LOCAL_NAME], name) &&
            (!ns || namespace_number(xml, fields[URI]) == *ns))
            return attribute_value(xml, i);
    }
    return NULL;
}

const char *ds_xml_attribute(DsXml *xml, const char *name)
{
    return find_attribute(xml, NULL, name);
}

const char *ds_xml_attribute_ns(DsXml *xml, int ns, const char *name)
{
    return find_attribute(xml, &ns, name);
}

gint64 ds_xml_attribute_int(DsXml *xml, const char *name, gint64 fallback)
{
    const char *value = ds_xml_attribute(xml, name);
    char *end = NULL;
    gint64 number = value ? g_ascii_strtoll(value, &end, 10) : 0;
    return end == value ? fallback : number;
}

gboolean ds_xml_attribute_at(DsXml *xml, guint index, DsXmlAttribute *attribute)
{
    if (index >= xml->attribute_count)
        return FALSE;
    const xmlChar **fields = xml->attributes + index * ATTRIBUTE_FIELDS;
    *attribute = (DsXmlAttribute){(const char *)fields[LOCAL_NAME], fields[URI] ? (const char *)fields[URI] : "",
                                  namespace_number(xml, fields[URI]), attribute_value(xml, index)};
    return TRUE;
}

/* After an error libxml2 drops every reference, "&amp;" included, for as long as it remembers the error. */
static gboolean is_listening(DsXml *xml)
{
    xml->parser->wellFormed = 1;
    return !xml->skipped_depth && !xml->stopped;
}

static DsXmlElement element_of(DsXml *xml, const xmlChar *name, const xmlChar *uri, guint depth)
{
    return (DsXmlElement){(const char *)name, uri ? (const char *)uri : "", namespace_number(xml, uri), depth};
}

static void on_start(void *context, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri, int declarations,
                     const xmlChar **declared, int attribute_count, int defaulted, const xmlChar **attributes)
{
    DsXml *xml = context;
    if (++xml->depth > MAX_DEPTH && !xml->stopped)
        give_up(xml, DS_CAUSE_DAMAGED, "its XML elements are nested too deep");
    if (!is_listening(xml) || !xml->handler->start)
        return;
    xml->attributes = attributes;
    xml->attribute_count = attribute_count;
    xml->values_copied = FALSE;
    DsXmlElement element = element_of(xml, name, uri, xml->depth - 1);
    xml->handler->start(xml, &element, xml->data);
    xml->attribute_count = 0;
}

static void on_end(void *context, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri)
{
    DsXml *xml = context;
    if (!xml->depth)
        return;
    if (is_listening(xml) && xml->handler->end) {
        DsXmlElement element = element_of(xml, name, uri, xml->depth - 1);
        xml->handler->end(xml, &element, xml->data);
    }
    if (xml->skipped_depth == xml->depth--)
        xml->skipped_depth = 0;
}

static void on_text(void *context, const xmlChar *utf8, int size)
{
    DsXml *xml = context;
    if (is_listening(xml) && xml->handler->text)
        xml->handler->text(xml, (const char *)utf8, size, xml->data);
}

static void on_comment(void *context, const xmlChar *utf8)
{
    DsXml *xml = context;
    if (is_listening(xml) && xml->handler->comment)
        xml->handler->comment(xml, (const char *)utf8, xml->data);
}

static xmlEntityPtr declare_entity(DsXml *xml, const xmlChar *name, const xmlChar *content)
{
    if (!xml->entity_owner) {
        xml->entity_owner = xmlNewDoc(NULL);
        xmlCreateIntSubset(xml->entity_owner, BAD_CAST "entities", NULL, NULL);
    }
    return xmlAddDocEntity(xml->entity_owner, name, XML_INTERNAL_GENERAL_ENTITY, NULL, NULL, content);
}

/* An external entity is taken to be empty, so libxml2 never learns of anything to load. */
static void on_entity_declared(void *context, const xmlChar *name, int type, const xmlChar *public_id,
                               const xmlChar *system_id, xmlChar *content)
{
    gboolean is_parameter = type == XML_INTERNAL_PARAMETER_ENTITY || type == XML_EXTERNAL_PARAMETER_ENTITY;
    if (!is_parameter && !xmlGetPredefinedEntity(name))
        declare_entity(context, name, type == XML_INTERNAL_GENERAL_ENTITY && content ? content : BAD_CAST "");
}

static xmlEntityPtr on_entity_used(void *context, const xmlChar *name)
{
    DsXml *xml = context;
    xmlEntityPtr entity = xml->entity_owner ? xmlGetDocEntity(xml->entity_owner, name) : NULL;
    /* Feeds and XHTML use the names of HTML, which a DTD that is never loaded declares. */
    gunichar character = entity ? 0 : ds_entity_character((const char *)name);
    if (character) {
        char reference[16];
        g_snprintf(reference, sizeof reference, "&#%u;", character);
        entity = declare_entity(xml, name, BAD_CAST reference);
    }
    xml->expanded += entity ? entity->length + ENTITY_COST : 0;
    if (xml->expanded > EXPANSION_ALLOWANCE + 8 * xml->size_read && !xml->stopped)
        give_up(xml, DS_CAUSE_EXPANSION, "its XML entities expand to many times its size");
    return xml->stopped ? NULL : entity;
}

static void on_error(void *context, const xmlError *problem)
{
    DsXml *xml = context;
    if (problem->level != XML_ERR_FATAL || xml->stopped)
        return;
    if (!xml->error) {
        g_autofree char *message = g_utf8_make_valid(problem->message ? problem->message : "", -1);
        ds_fail_cause(&xml->error, DS_CAUSE_DAMAGED, "its XML is damaged at line %d: %s", problem->line,
                      g_strdelimit(g_strchomp(message), "\n", ' '));
    }
    xml->stopped = ++xml->errors > MAX_ERRORS;
}

/* XML forbids control characters, but exports hold them. */
static void blank_controls(guint8 *utf8, gsize size)
{
    for (gsize at = 0; (at += ds_printable_span(utf8 + at, size - at)) < size;)
        utf8[at++] = ' ';
}

/* A stopped parse is starved, since halting libxml2 from inside an entity is not safe. */
static int feed_parser(void *context, char *buffer, int size)
{
    DsXml *xml = context;
    int filled = 0;
    while (filled < size && !xml->stopped) {
        g_autoptr(GError) error = NULL;
        gssize got = ds_stream_read(xml->utf8, buffer + filled, size - filled, &error);
        if (error) {
            g_clear_error(&xml->error);
            xml->error = g_steal_pointer(&error);
        }
        if (got <= 0)
            break;
        blank_controls((guint8 *)buffer + filled, got);
        /* Nothing may come before the declaration. */
        gssize blank = 0;
        while (!xml->size_read && blank < got && g_ascii_isspace(buffer[blank]))
            blank++;
        if (blank)
            memmove(buffer, buffer + blank, got - blank);
        filled += (int)(got - blank);
        xml->size_read += got - blank;
    }
    return filled;
}

char *ds_xml_declared_charset(const char *head, gsize size)
{
    const char *start = memmem(head, MIN(size, 64), "<?xml", 5);
    const char *end = start ? memchr(start, '>', MIN(size - (start - head), 200)) : NULL;
    const char *name = end ? memmem(start, end - start, "encoding", 8) : NULL;
    if (!name)
        return NULL;
    name += 8 + strspn(name + 8, " \t\r\n=\"'");
    return g_strndup(name, strcspn(name, "\"' ?>"));
}

gboolean ds_xml_parse(DsStream *stream, const DsXmlHandler *handler, gpointer data, GError **error)
{
    g_auto(DsWindow) bytes = ds_window(stream);
    gsize head_size = ds_window_fill(&bytes, 256);
    g_autofree char *declared = ds_xml_declared_charset(bytes.at, head_size);
    DsXml xml = {.handler = handler, .data = data};
    g_autoptr(DsStream) rest = ds_window_stream(&bytes);
    g_autoptr(DsStream) utf8 = ds_charset_stream(rest, declared, &xml.charset, handler->other_readings);
    xml.utf8 = utf8;

    xmlSAXHandler callbacks = {
        .initialized = XML_SAX2_MAGIC,
        .startElementNs = on_start,
        .endElementNs = on_end,
        .characters = on_text,
        .ignorableWhitespace = on_text,
        .cdataBlock = on_text,
        .comment = on_comment,
        .entityDecl = on_entity_declared,
        .getEntity = on_entity_used,
        .serror = (xmlStructuredErrorFunc)on_error, /* its parameter became const in libxml2 2.12 */
    };
    xml.parser = xmlCreateIOParserCtxt(&callbacks, &xml, feed_parser, NULL, &xml, XML_CHAR_ENCODING_NONE);
    if (!xml.parser)
        return ds_fail_cause(error, DS_CAUSE_MEMORY, "there is no memory to read its XML");
    xmlCtxtUseOptions(xml.parser,
                      XML_PARSE_RECOVER | XML_PARSE_NOENT | XML_PARSE_NONET | XML_PARSE_HUGE | XML_PARSE_IGNORE_ENC);
    xmlParseDocument(xml.parser);
    xmlFreeDoc(xml.parser->myDoc);
    xmlFreeParserCtxt(xml.parser);
    xmlFreeDoc(xml.entity_owner);
    g_free(xml.values);
    if (xml.error)
        g_propagate_error(error, xml.error);
    return !xml.error;
}

gboolean ds_xml_parse_bytes(const void *bytes, gsize size, const DsXmlHandler *handler, gpointer data, GError **error)
{
    g_autoptr(GBytes) borrowed = g_bytes_new_static(bytes, size);
    g_autoptr(DsStream) stream = ds_stream_new_bytes(borrowed);
    return ds_xml_parse(stream, handler, data, error);
}
