/* MAPI properties ([MS-OXPROPS]), in the one form that PST, MSG, TNEF and OLM are all read into. */
#pragma once

#include <glib.h>

/* [MS-OXCDATA] 2.11.1 */
typedef enum {
    DS_PT_INTEGER32 = 0x0003,
    DS_PT_BOOLEAN = 0x000b,
    DS_PT_OBJECT = 0x000d,
    DS_PT_STRING8 = 0x001e,
    DS_PT_STRING = 0x001f,
    DS_PT_TIME = 0x0040,
    DS_PT_BINARY = 0x0102,
    DS_PT_MULTIPLE = 0x1000,
} DsPropertyType;

/* A named property has a different tag in each file, so it is kept under its long id (PidLid) plus this. */
#define DS_LID 0x10000

/* The PidTag names, less their prefix. */
typedef enum {
    DS_MESSAGE_CLASS = 0x001a,
    DS_SUBJECT = 0x0037,
    DS_CLIENT_SUBMIT_TIME = 0x0039,
    DS_SENT_REPRESENTING_NAME = 0x0042,
    DS_REPLY_RECIPIENT_NAMES = 0x0050,
    DS_SENT_REPRESENTING_EMAIL_ADDRESS = 0x0065,
    DS_CONVERSATION_TOPIC = 0x0070,
    DS_CONVERSATION_INDEX = 0x0071,
    DS_TRANSPORT_MESSAGE_HEADERS = 0x007d,
    DS_RECIPIENT_TYPE = 0x0c15,
    DS_SENDER_NAME = 0x0c1a,
    DS_SENDER_EMAIL_ADDRESS = 0x0c1f,
    DS_DISPLAY_BCC = 0x0e02,
    DS_DISPLAY_CC = 0x0e03,
    DS_DISPLAY_TO = 0x0e04,
    DS_MESSAGE_DELIVERY_TIME = 0x0e06,
    DS_BODY = 0x1000,
    DS_RTF_COMPRESSED = 0x1009,
    DS_HTML = 0x1013,
    DS_INTERNET_MESSAGE_ID = 0x1035,
    DS_INTERNET_REFERENCES = 0x1039,
    DS_IN_REPLY_TO_ID = 0x1042,
    DS_DISPLAY_NAME = 0x3001,
    DS_EMAIL_ADDRESS = 0x3003,
    DS_CREATION_TIME = 0x3007,
    DS_LAST_MODIFICATION_TIME = 0x3008,
    DS_ATTACH_DATA = 0x3701,
    DS_ATTACH_FILENAME = 0x3704,
    DS_ATTACH_METHOD = 0x3705,
    DS_ATTACH_LONG_FILENAME = 0x3707,
    DS_ATTACH_LONG_PATHNAME = 0x370d,
    DS_ATTACH_MIME_TAG = 0x370e,
    DS_ATTACH_CONTENT_ID = 0x3712,
    DS_SMTP_ADDRESS = 0x39fe,
    DS_INTERNET_CODEPAGE = 0x3fde,
    DS_MESSAGE_LOCALE_ID = 0x3ff1,
    DS_LAST_MODIFIER_NAME = 0x3ffa,
    DS_MESSAGE_CODEPAGE = 0x3ffd,
    DS_SENDER_SMTP_ADDRESS = 0x5d01,
    DS_SENT_REPRESENTING_SMTP_ADDRESS = 0x5d02,
    DS_KEYWORDS = 2 * DS_LID, /* PidNameKeywords */
    DS_IS_DAMAGED,            /* no tag: a reader sets it on an attachment whose data is suspect */
} DsPropertyId;

/* Values of PidTagAttachMethod and PidTagRecipientType. */
enum {
    DS_ATTACH_BY_VALUE = 1,
    DS_ATTACH_EMBEDDED_MESSAGE = 5,
    DS_ATTACH_STORAGE = 6,
    DS_RECIPIENT_TO = 1,
    DS_RECIPIENT_CC = 2,
    DS_RECIPIENT_BCC = 3,
};

typedef struct {
    guint32 id;
    DsPropertyType type; /* never multiple: an id occurs once for each value */
    guint64 number;
    GBytes *bytes; /* of a string, binary or object */
} DsProperty;

/* DsProperty */
typedef GArray DsProperties;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DsProperties, g_array_unref)

DsProperties *ds_properties_new(void);
void ds_properties_add_number(DsProperties *properties, guint32 id, DsPropertyType type, guint64 number);
void ds_properties_add_time(DsProperties *properties, guint32 id, gint64 unix_seconds);

/* Takes the bytes, which may be NULL. */
void ds_properties_add_bytes(DsProperties *properties, guint32 id, DsPropertyType type, GBytes *bytes);

/* The first with this id, or NULL. The others give 0 or NULL for a missing one; bytes are borrowed. */
const DsProperty *ds_properties_find(const DsProperties *properties, guint32 id);
guint64 ds_properties_number(const DsProperties *properties, guint32 id);
GBytes *ds_properties_bytes(const DsProperties *properties, guint32 id);

/* FALSE unless it is a time, and not one of those that stand for "none". */
gboolean ds_property_time(const DsProperty *property, gint64 *unix_seconds);

/* In UTF-8; NULL if it is missing, empty or no string. `code_page` is believed for 8-bit strings if they fit it. */
char *ds_property_string(const DsProperty *property, guint code_page);

/* The ids of a file's named properties, from its entry and string streams ([MS-OXMSG] 2.2.3), which may be NULL. */
GArray *ds_names_parse(GBytes *entries, GBytes *strings);

/* The id to keep a file's property under, or 0 to drop it. */
guint32 ds_names_resolve(const GArray *names, guint16 stored_id);

/* The id of a property that is named by a UTF-16 string, or 0. */
guint32 ds_named_id(const void *name, gsize size);

/* The RTF inside PidTagRtfCompressed ([MS-OXRTFCP]), as far as it can be read. Sets `*damaged` if that is not all. */
GBytes *ds_rtf_decompress(GBytes *compressed, gboolean *damaged);
