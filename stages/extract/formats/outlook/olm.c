/* An archive of Outlook for Mac: a zip with an XML file for each message, and its attachments in a folder beside it.
 * Contacts, calendars and notes are XML files too, and are children as they stand. Cursors are the zip's. */
#include <string.h>

#include "stages/extract/formats/archive/zip.h"
#include "stages/extract/formats/outlook/message.h"
#include "stages/extract/formats/plain/xml.h"

#define MESSAGES_FOLDER "com.microsoft.__Messages/"
#define ATTACHMENTS_FOLDER "/com.microsoft.__Attachments/"
#define FIELD_PREFIX "OPFMessage"

enum {
    PROBED_ENTRIES = 16,
    LARGEST_PART = 1 << 30,
};

typedef struct {
    DsReader reader;
    DsZip *zip;
    DsZipEntry entry;        /* that `next` gave last */
    GHashTable *attachments; /* name to cursor; filled when the first is needed */
} Archive;

typedef struct {
    DsMapi message;
    Archive *archive;
    GPtrArray *attachments; /* DsProperties, with the member's name as the path */
    GString *characters;
    guint address_type; /* of the list that is open: a recipient type, or 0 for the sender */
} Message;

static gboolean is_message_attachment(const char *name)
{
    return strstr(name, MESSAGES_FOLDER) && strstr(name, ATTACHMENTS_FOLDER);
}

static void add_string(DsProperties *properties, guint32 id, const char *utf8)
{
    ds_properties_add_bytes(properties, id, DS_PT_STRING8, utf8 && *utf8 ? g_bytes_new(utf8, strlen(utf8)) : NULL);
}

static void read_address(Message *self, DsXml *xml)
{
    const char *name = ds_xml_attribute(xml, "OPFContactEmailAddressName");
    const char *address = ds_xml_attribute(xml, "OPFContactEmailAddressAddress");
    DsProperties *properties = self->address_type ? ds_properties_new() : self->message.properties;
    add_string(properties, self->address_type ? DS_DISPLAY_NAME : DS_SENDER_NAME, name);
    add_string(properties, self->address_type ? DS_SMTP_ADDRESS : DS_SENDER_SMTP_ADDRESS, address);
    if (self->address_type) {
        ds_properties_add_number(properties, DS_RECIPIENT_TYPE, DS_PT_INTEGER32, self->address_type);
        g_ptr_array_add(self->message.recipients, properties);
    }
}

static void on_start(DsXml *xml, const DsXmlElement *element, gpointer data)
{
    static const char *const lists[] = {"OPFMessageCopyFromAddresses", "OPFMessageCopyToAddresses",
                                        "OPFMessageCopyCCAddresses", "OPFMessageCopyBCCAddresses"};
    Message *self = data;
    g_string_truncate(self->characters, 0);
    for (guint type = 0; type < G_N_ELEMENTS(lists); type++)
        if (g_str_equal(element->name, lists[type]))
            self->address_type = type;
    if (g_str_equal(element->name, "OPFMessageCopySenderAddress")) {
        self->address_type = 0;
    } else if (g_str_equal(element->name, "OPFMessageCopyReplyToAddresses")) {
        ds_xml_skip(xml);
    } else if (g_str_equal(element->name, "emailAddress")) {
        read_address(self, xml);
    } else if (g_str_equal(element->name, "messageAttachment")) {
        DsProperties *attachment = ds_properties_new();
        add_string(attachment, DS_ATTACH_LONG_FILENAME, ds_xml_attribute(xml, "OPFAttachmentName"));
        add_string(attachment, DS_ATTACH_MIME_TAG, ds_xml_attribute(xml, "OPFAttachmentContentType"));
        add_string(attachment, DS_ATTACH_CONTENT_ID, ds_xml_attribute(xml, "OPFAttachmentContentID"));
        add_string(attachment, DS_ATTACH_LONG_PATHNAME, ds_xml_attribute(xml, "OPFAttachmentURL"));
        g_ptr_array_add(self->attachments, attachment);
    }
}

static void on_end(DsXml *xml, const DsXmlElement *element, gpointer data)
{
    static const struct {
        const char *name;
        guint32 id;
        gboolean is_time;
    } fields[] = {
        {"CopySubject", DS_SUBJECT},
        {"CopyBody", DS_BODY},
        {"CopyHTMLBody", DS_HTML},
        {"CopyMessageID", DS_INTERNET_MESSAGE_ID},
        {"CopyInReplyTo", DS_IN_REPLY_TO_ID},
        {"CopyReferences", DS_INTERNET_REFERENCES},
        {"CopyThreadTopic", DS_CONVERSATION_TOPIC},
        {"CopyDisplayTo", DS_DISPLAY_TO},
        {"CopySentTime", DS_CLIENT_SUBMIT_TIME, TRUE},
        {"CopyReceivedTime", DS_MESSAGE_DELIVERY_TIME, TRUE},
        {"CopyModDate", DS_LAST_MODIFICATION_TIME, TRUE},
    };
    Message *self = data;
    const char *path = self->characters->str;
    if (g_str_equal(element->name, "OPFMessageCopyMeetingData") && is_message_attachment(path)) {
        DsProperties *invitation = ds_properties_new();
        add_string(invitation, DS_ATTACH_LONG_FILENAME, strrchr(path, '/') + 1);
        add_string(invitation, DS_ATTACH_LONG_PATHNAME, path);
        g_ptr_array_add(self->attachments, invitation);
    }
    for (gsize i = 0; i < G_N_ELEMENTS(fields) && g_str_has_prefix(element->name, FIELD_PREFIX); i++) {
        if (!g_str_equal(element->name + strlen(FIELD_PREFIX), fields[i].name))
            continue;
        g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
        g_autoptr(GDateTime) time = fields[i].is_time ? g_date_time_new_from_iso8601(self->characters->str, utc) : NULL;
        if (time)
            ds_properties_add_time(self->message.properties, fields[i].id, g_date_time_to_unix(time));
        else
            add_string(self->message.properties, fields[i].id, self->characters->str);
    }
}

static void on_text(DsXml *xml, const char *utf8, gsize size, gpointer data)
{
    g_string_append_len(((Message *)data)->characters, utf8, (gssize)size);
}

static const guint64 *find_attachment(Archive *self, const char *name)
{
    if (!self->attachments) {
        self->attachments = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
        for (g_auto(DsZipEntry) entry = {0}; ds_zip_next(self->zip, entry.next, &entry, NULL);)
            if (strstr(entry.name, ATTACHMENTS_FOLDER))
                g_hash_table_insert(self->attachments, g_strdup(entry.name),
                                    g_memdup2(&entry.position, sizeof entry.position));
    }
    return g_hash_table_lookup(self->attachments, name);
}

static DsProperties *read_attachment(DsMapi *message, guint index, GError **error)
{
    Message *self = (Message *)message;
    const DsProperties *listed = self->attachments->pdata[index];
    g_autoptr(DsProperties) attachment = ds_properties_new();
    for (guint i = 0; i < listed->len; i++) {
        const DsProperty *property = &g_array_index(listed, DsProperty, i);
        ds_properties_add_bytes(attachment, property->id, property->type, g_bytes_ref(property->bytes));
    }
    g_autofree char *name = ds_mapi_string(message, listed, DS_ATTACH_LONG_PATHNAME);
    const guint64 *position = name ? find_attachment(self->archive, name) : NULL;
    g_auto(DsZipEntry) entry = {0};
    if (position && ds_zip_next(self->archive->zip, *position, &entry, NULL)) {
        GBytes *data = ds_zip_read(self->archive->zip, &entry, LARGEST_PART, error);
        if (!data)
            return NULL;
        ds_properties_add_bytes(attachment, DS_ATTACH_DATA, DS_PT_BINARY, data);
    }
    return g_steal_pointer(&attachment);
}

static void clear_message(DsMapi *message)
{
    g_ptr_array_unref(((Message *)message)->attachments);
}

static DsMapi *read_message(Archive *archive, GError **error)
{
    static const DsXmlHandler handler = {.start = on_start, .end = on_end, .text = on_text};
    g_autoptr(DsStream) stream = ds_zip_open(archive->zip, &archive->entry, error);
    if (!stream)
        return NULL;
    Message *self = ds_mapi_alloc(sizeof *self);
    DsMapi *message = &self->message;
    message->attachment = read_attachment;
    message->clear = clear_message;
    message->code_page = 65001;
    self->archive = archive;
    self->attachments = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autoptr(GString) characters = g_string_new(NULL);
    self->characters = characters;
    if (!ds_xml_parse(stream, &handler, self, NULL))
        message->damage = "its XML is damaged";
    message->attachment_count = self->attachments->len;
    ds_properties_add_number(message->properties, DS_INTERNET_CODEPAGE, DS_PT_INTEGER32, message->code_page);
    return message;
}

static const char *probe(DsInput *input)
{
    DsZip *zip = ds_input_has(input, 0, "PK\3\4", 4) ? ds_zip_of(input) : NULL;
    g_auto(DsZipEntry) entry = {0};
    for (guint i = 0; zip && i < PROBED_ENTRIES && ds_zip_next(zip, entry.next, &entry, NULL); i++)
        if (ds_input_named(input, ".olm") || strstr(entry.name, "/com.microsoft.__"))
            return "application/vnd.ms-outlook-olm";
    return NULL;
}

static DsReader *open_archive(DsInput *input, const char *type, GError **error)
{
    DsZip *zip = ds_zip_of(input);
    return g_memdup2(&(Archive){{.extent = ds_zip_extent(zip)}, zip}, sizeof(Archive));
}

static gboolean next_item(DsReader *reader, guint64 from, DsChild *child, GError **error)
{
    Archive *self = (Archive *)reader;
    DsZipEntry *entry = &self->entry;
    do {
        if (!ds_zip_next(self->zip, from, entry, error))
            return FALSE;
        from = entry->next;
    } while (g_str_has_suffix(entry->name, "/") || is_message_attachment(entry->name));
    child->position = entry->position;
    child->next = entry->next;
    child->stored_size = entry->stored_size;
    child->relationship = g_strdup(entry->name);
    const char *folder = strstr(entry->name, MESSAGES_FOLDER);
    child->nested = folder && g_str_has_suffix(entry->name, ".xml");
    if (child->nested) {
        g_autofree char *path = g_path_get_dirname(folder + strlen(MESSAGES_FOLDER) - 1);
        ds_metadata_set(child->metadata, DS_META_FOLDER, path);
    } else {
        child->name = g_strdup(entry->name);
    }
    return TRUE;
}

static DsStream *open_item(DsReader *reader, const DsChild *child, GError **error)
{
    Archive *self = (Archive *)reader;
    return child->name ? ds_zip_open(self->zip, &self->entry, error) : ds_mapi_open_eml(read_message(self, error));
}

static DsReader *open_message(DsReader *reader, const DsChild *child, GError **error)
{
    return ds_mapi_open(read_message((Archive *)reader, error), DS_PST_ITEM_TYPE);
}

static guint64 split(DsReader *reader, guint64 from, guint64 to)
{
    return ds_zip_split(((Archive *)reader)->zip, from, to);
}

static void close_archive(DsReader *reader)
{
    g_autofree Archive *self = (Archive *)reader;
    ds_zip_entry_clear(&self->entry);
    g_clear_pointer(&self->attachments, g_hash_table_unref);
}

const DsFormat ds_olm_format = {
    .name = "olm",
    .probe = probe,
    .open = open_archive,
    .next = next_item,
    .open_child = open_item,
    .open_nested = open_message,
    .split = split,
    .close = close_archive,
};
