/* An Outlook item, whichever file it came from, and the one mapping from it to a document. */
#pragma once

#include "stages/extract/format.h"
#include "stages/extract/formats/outlook/properties.h"

#define DS_MSG_TYPE "application/vnd.ms-outlook"
#define DS_PST_ITEM_TYPE "application/x-tika-pst-mail-item"
#define DS_DAMAGED_BLOCKS "some of its blocks in the mailbox are damaged"

typedef struct DsMapi DsMapi;

/* The first member of a file format's own state. */
struct DsMapi {
    DsProperties *properties;
    GPtrArray *recipients; /* DsProperties */
    guint attachment_count;
    guint code_page;    /* of 8-bit strings, where the properties do not say; may be 0 */
    const char *damage; /* what could not be read, in static storage, or NULL */

    /* The properties of an attachment, its data among them. */
    DsProperties *(*attachment)(DsMapi *message, guint index, GError **error);

    /* The message of an attachment that is DS_ATTACH_EMBEDDED_MESSAGE and has no data. Freed before its parent. */
    DsMapi *(*attached_message)(DsMapi *message, guint index, GError **error);

    void (*clear)(DsMapi *message); /* may be NULL */
};

/* `struct_size` zeroed bytes that start with a DsMapi, whose arrays are empty. */
gpointer ds_mapi_alloc(gsize struct_size);
void ds_mapi_free(DsMapi *message);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DsMapi, ds_mapi_free)

/* A string from the message's own properties, or from those of its recipient or attachment. NULL if it is empty. */
char *ds_mapi_string(const DsMapi *message, const DsProperties *properties, guint32 id);
guint ds_mapi_code_page(const DsMapi *message);

/* Adds the subject, people, dates and transport headers. */
void ds_mapi_describe(const DsMapi *message, DsMetadata *metadata);

/* Writes what a contact, appointment, task or report holds outside its body. */
void ds_mapi_write_fields(const DsMapi *message, DsText *text);

/* The HTML body, or NULL; `*charset` gets its label. */
GBytes *ds_mapi_html(const DsMapi *message, char **charset);

char *ds_mapi_attachment_name(const DsMapi *message, const DsProperties *attachment);
gboolean ds_mapi_is_attached_message(const DsProperties *attachment);

/* A reader whose documents have `type`, which is in static storage. Takes the message, and passes NULL on. */
DsReader *ds_mapi_open(DsMapi *message, const char *type);

/* The message as an .eml file: the same bytes each time. Takes the message, and passes NULL on. */
DsStream *ds_mapi_open_eml(DsMapi *message);

/* The verbs of such a reader, for a format whose `open` returns one. */
gboolean ds_mapi_text(DsReader *reader, DsText *text, GError **error);
void ds_mapi_reader_describe(DsReader *reader, DsDescription *description);
gboolean ds_mapi_next(DsReader *reader, guint64 from, DsChild *child, GError **error);
DsStream *ds_mapi_open_child(DsReader *reader, const DsChild *child, GError **error);
DsReader *ds_mapi_open_nested(DsReader *reader, const DsChild *child, GError **error);
void ds_mapi_close(DsReader *reader);

#define DS_MAPI_VERBS                                                                                                  \
    .text = ds_mapi_text, .describe = ds_mapi_reader_describe, .next = ds_mapi_next, .open_child = ds_mapi_open_child, \
    .open_nested = ds_mapi_open_nested, .close = ds_mapi_close

extern const DsFormat ds_msg_format;
extern const DsFormat ds_olm_format;
extern const DsFormat ds_pst_format;
extern const DsFormat ds_tnef_format;
