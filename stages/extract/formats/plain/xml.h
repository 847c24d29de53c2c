/* Streaming XML in any charset. It loads nothing external, bounds what entities expand to, and reads on past damage.
 * Strings are UTF-8, and are borrowed until the callback returns unless said otherwise. */
#pragma once

#include "stages/extract/source.h"
#include "stages/extract/text.h"

typedef struct DsXml DsXml;

/* Numbers a namespace, from 1. Several may share a number, as the strict and transitional ones of OOXML do. */
typedef struct {
    const char *uri;
    int id;
} DsXmlNamespace;

typedef struct {
    const char *name; /* local. Interned: the same name is the same pointer until the parse ends */
    const char *uri;  /* likewise; "" for none */
    int ns;           /* the number of `uri` in the handler's table, or 0 */
    guint depth;      /* 0 for the root */
} DsXmlElement;

typedef struct {
    const char *name; /* local */
    const char *uri;
    int ns;
    const char *value;
} DsXmlAttribute;

/* Any member may be NULL. Every start gets its end, unless the parse is stopped or the bytes are cut short. */
typedef struct {
    const DsXmlNamespace *namespaces; /* up to a NULL `uri` */
    void (*start)(DsXml *xml, const DsXmlElement *element, gpointer data);
    void (*end)(DsXml *xml, const DsXmlElement *element, gpointer data);
    void (*text)(DsXml *xml, const char *utf8, gsize size, gpointer data); /* in pieces; CDATA too; no final NUL */
    void (*comment)(DsXml *xml, const char *utf8, gpointer data);
    DsText *other_readings; /* of words whose charset is in doubt */
} DsXmlHandler;

/* Borrows the stream. Returns FALSE if it fails or the XML is damaged, after handing over all that could be read. A
 * callback may start another parse. */
gboolean ds_xml_parse(DsStream *stream, const DsXmlHandler *handler, gpointer data, GError **error);
gboolean ds_xml_parse_bytes(const void *bytes, gsize size, const DsXmlHandler *handler, gpointer data, GError **error);

/* In `start`: the value of the first attribute with this local name, in any namespace or in number `ns`; or NULL. */
const char *ds_xml_attribute(DsXml *xml, const char *name);
const char *ds_xml_attribute_ns(DsXml *xml, int ns, const char *name);

/* In `start`: such an attribute as a decimal number, or `fallback` if it is missing or none. */
gint64 ds_xml_attribute_int(DsXml *xml, const char *name, gint64 fallback);

/* In `start`: attribute number `index`, from 0. FALSE past the last. */
gboolean ds_xml_attribute_at(DsXml *xml, guint index, DsXmlAttribute *attribute);

/* In `start`: no more callbacks for this element, its `end` included, or for anything inside it. */
void ds_xml_skip(DsXml *xml);

/* Ends the parse with success. No callback follows. */
void ds_xml_stop(DsXml *xml);

/* The charset that is being read. */
const char *ds_xml_charset(const DsXml *xml);

/* The label in the XML declaration at the start of `head`, or NULL. */
char *ds_xml_declared_charset(const char *head, gsize size);
