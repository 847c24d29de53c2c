/* What an item's properties say: its envelope, and the fields of contacts, appointments and tasks. */
#include "stages/extract/formats/outlook/message.h"

#include <string.h>

#include "stages/extract/cursor.h"
#include "stages/extract/formats/mail/headers.h"
#include "stages/extract/formats/plain/charset.h"

gpointer ds_mapi_alloc(gsize struct_size)
{
    DsMapi *message = g_malloc0(struct_size);
    message->properties = ds_properties_new();
    message->recipients = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    return message;
}

void ds_mapi_free(DsMapi *message)
{
    if (message->clear)
        message->clear(message);
    g_array_unref(message->properties);
    g_ptr_array_unref(message->recipients);
    g_free(message);
}

guint ds_mapi_code_page(const DsMapi *message)
{
    guint own = ds_properties_number(message->properties, DS_MESSAGE_CODEPAGE);
    guint language = ds_properties_number(message->properties, DS_MESSAGE_LOCALE_ID);
    guint internet = ds_properties_number(message->properties, DS_INTERNET_CODEPAGE);
    if (own || message->code_page)
        return own ? own : message->code_page;
    /* The code page that it travelled in is that of its strings only if Windows uses it too. */
    if (internet >= 874 && internet <= 1258 && internet != 1200 && internet != 1201)
        return internet;
    return language ? ds_code_page_from_language(language) : 0;
}

char *ds_mapi_string(const DsMapi *message, const DsProperties *properties, guint32 id)
{
    const DsProperty *property = ds_properties_find(properties, id);
    return ds_property_string(property, property && property->type == DS_PT_STRING8 ? ds_mapi_code_page(message) : 0);
}

/* The first of `ids`, which end in 0, that has a value; with `mark`, one that holds that character. */
static char *first_string(const DsMapi *message, const DsProperties *properties, const guint32 *ids, char mark)
{
    for (; *ids; ids++) {
        g_autofree char *value = ds_mapi_string(message, properties, *ids);
        if (value && strchr(value, mark))
            return g_steal_pointer(&value);
    }
    return NULL;
}

char *ds_mapi_attachment_name(const DsMapi *message, const DsProperties *attachment)
{
    static const guint32 names[] = {DS_ATTACH_LONG_FILENAME, DS_DISPLAY_NAME, DS_ATTACH_FILENAME, 0};
    return first_string(message, attachment, names, '\0');
}

gboolean ds_mapi_is_attached_message(const DsProperties *attachment)
{
    return ds_properties_number(attachment, DS_ATTACH_METHOD) == DS_ATTACH_EMBEDDED_MESSAGE &&
           !ds_properties_bytes(attachment, DS_ATTACH_DATA);
}

GBytes *ds_mapi_html(const DsMapi *message, char **charset)
{
    const DsProperty *html = ds_properties_find(message->properties, DS_HTML);
    if (!html || !html->bytes || !g_bytes_get_size(html->bytes))
        return NULL;
    if (html->type != DS_PT_STRING) {
        guint code_page = ds_properties_number(message->properties, DS_INTERNET_CODEPAGE);
        *charset = g_strdup(ds_charset_from_code_page(code_page));
        return g_bytes_ref(html->bytes);
    }
    char *utf8 = ds_property_string(html, 0);
    *charset = g_strdup(DS_UTF8);
    return utf8 ? g_bytes_new_take(utf8, strlen(utf8)) : NULL;
}

/* Exchange knows its own people by a directory path. Returns whether there was a real address. */
static gboolean describe_person(const DsMapi *message, const DsProperties *properties, guint32 name_id,
                                const guint32 *address_ids, const char *key, DsMetadata *people)
{
    g_autofree char *name = ds_mapi_string(message, properties, name_id);
    g_autofree char *address = first_string(message, properties, address_ids, '@');
    g_autofree char *path = name || address ? NULL : first_string(message, properties, address_ids, '\0');
    gsize size = name ? strlen(name) : 0;
    gboolean quoted = size > 2 && name[0] == '\'' && name[size - 1] == '\'';
    if (quoted)
        name[size - 1] = '\0';
    ds_describe_mailbox(people, key, name ? name + quoted : path, address);
    return address != NULL;
}

static const guint32 sender_addresses[] = {DS_SENDER_SMTP_ADDRESS, DS_SENDER_EMAIL_ADDRESS, 0};

/* Who sent it, if that was on behalf of another. */
static void describe_delegate(const DsMapi *message, DsMetadata *metadata)
{
    g_autofree char *represented = ds_mapi_string(message, message->properties, DS_SENT_REPRESENTING_NAME);
    g_autofree char *sender = ds_mapi_string(message, message->properties, DS_SENDER_NAME);
    if (represented && sender && !g_str_equal(represented, sender))
        describe_person(message, message->properties, DS_SENDER_NAME, sender_addresses,
                        DS_META_RAW_HEADER_PREFIX "Sender", metadata);
}

static gboolean describe_sender(const DsMapi *message, DsMetadata *people)
{
    static const guint32 represented[] = {DS_SENT_REPRESENTING_SMTP_ADDRESS, DS_SENT_REPRESENTING_EMAIL_ADDRESS, 0};
    const DsProperties *properties = message->properties;
    g_autofree char *represented_name = ds_mapi_string(message, properties, DS_SENT_REPRESENTING_NAME);
    g_autofree char *sender_name = ds_mapi_string(message, properties, DS_SENDER_NAME);
    g_autofree char *address = first_string(message, properties, represented, '@');
    if (address || (represented_name && g_strcmp0(represented_name, sender_name) != 0))
        return describe_person(message, properties, DS_SENT_REPRESENTING_NAME, represented, DS_META_FROM, people);
    return describe_person(message, properties, DS_SENDER_NAME, sender_addresses, DS_META_FROM, people);
}

static gboolean describe_recipients(const DsMapi *message, guint type, const char *key, DsMetadata *people)
{
    static const guint32 addresses[] = {DS_SMTP_ADDRESS, DS_EMAIL_ADDRESS, 0};
    static const guint32 displays[] = {
        [DS_RECIPIENT_TO] = DS_DISPLAY_TO, [DS_RECIPIENT_CC] = DS_DISPLAY_CC, [DS_RECIPIENT_BCC] = DS_DISPLAY_BCC};
    gboolean all_addressed = TRUE;
    for (guint i = 0; i < message->recipients->len; i++) {
        const DsProperties *recipient = message->recipients->pdata[i];
        if (MAX(ds_properties_number(recipient, DS_RECIPIENT_TYPE) & 3, DS_RECIPIENT_TO) == type)
            all_addressed &= describe_person(message, recipient, DS_DISPLAY_NAME, addresses, key, people);
    }
    if (people->len)
        return all_addressed;
    g_autofree char *display = ds_mapi_string(message, message->properties, displays[type]);
    ds_metadata_add(people, key, display);
    return FALSE;
}

static void describe_transport(const DsMapi *message, DsMetadata *metadata)
{
    g_autofree char *transport = ds_mapi_string(message, message->properties, DS_TRANSPORT_MESSAGE_HEADERS);
    if (!transport)
        return;
    /* Exchange puts a title above them. */
    const char *start = transport, *end = transport + strlen(transport);
    while (start < end && !ds_field_name_size(start, end - start))
        start = ds_line_after(start, end);
    gsize body_offset = 0;
    g_autoptr(DsHeaders) headers = ds_headers_parse(start, end - start, &body_offset);
    ds_headers_describe(headers, NULL, metadata);
}

/* The transport headers stand, where they have the addresses that the properties lack. */
static void describe_people(const DsMapi *message, DsMetadata *metadata)
{
    static const char *const keys[] = {DS_META_FROM, DS_META_TO, DS_META_CC, DS_META_BCC};
    for (guint type = 0; type < G_N_ELEMENTS(keys); type++) {
        g_autoptr(DsMetadata) people = ds_metadata_new();
        gboolean addressed =
            type ? describe_recipients(message, type, keys[type], people) : describe_sender(message, people);
        const char *transported = ds_metadata_get(metadata, keys[type]);
        if (!addressed && transported && strchr(transported, '@'))
            continue;
        for (guint i = 0; i < people->len; i++) {
            const DsMetadataEntry *entry = &g_array_index(people, DsMetadataEntry, i);
            (i && type ? ds_metadata_add : ds_metadata_set)(metadata, entry->name, entry->value);
        }
    }
}

static gboolean describe_time(const DsMapi *message, guint32 id, const char *key, DsMetadata *metadata)
{
    gint64 seconds = 0;
    gboolean known = ds_property_time(ds_properties_find(message->properties, id), &seconds);
    if (known)
        ds_metadata_set_time(metadata, key, seconds);
    return known;
}

void ds_mapi_describe(const DsMapi *message, DsMetadata *metadata)
{
    static const struct {
        guint32 id;
        const char *key;
    } strings[] = {
        {DS_MESSAGE_CLASS, "mapi:message-class"},
        {DS_LAST_MODIFIER_NAME, DS_META_LAST_AUTHOR},
        {DS_INTERNET_MESSAGE_ID, DS_META_RAW_HEADER_PREFIX "Message-ID"},
        {DS_IN_REPLY_TO_ID, DS_META_RAW_HEADER_PREFIX "In-Reply-To"},
        {DS_INTERNET_REFERENCES, DS_META_RAW_HEADER_PREFIX "References"},
        {DS_REPLY_RECIPIENT_NAMES, DS_META_RAW_HEADER_PREFIX "Reply-To"},
        {DS_CONVERSATION_TOPIC, DS_META_RAW_HEADER_PREFIX "Thread-Topic"},
    };
    const DsProperties *properties = message->properties;
    describe_transport(message, metadata);
    describe_people(message, metadata);

    g_autofree char *subject =
        first_string(message, properties, (guint32[]){DS_SUBJECT, DS_CONVERSATION_TOPIC, DS_DISPLAY_NAME, 0}, '\0');
    /* [MS-PST] 2.5.3.1.1.1: two characters give the length of a prefix such as "RE: ". */
    const char *shown = subject && subject[0] == 1 && subject[1] ? g_utf8_next_char(subject + 1) : subject;
    ds_metadata_set(metadata, DS_META_SUBJECT, shown);
    ds_metadata_set(metadata, DS_META_TITLE, shown);

    if (!describe_time(message, DS_CLIENT_SUBMIT_TIME, DS_META_CREATED, metadata) &&
        !ds_metadata_get(metadata, DS_META_CREATED) &&
        !describe_time(message, DS_MESSAGE_DELIVERY_TIME, DS_META_CREATED, metadata))
        describe_time(message, DS_CREATION_TIME, DS_META_CREATED, metadata);
    describe_time(message, DS_LAST_MODIFICATION_TIME, DS_META_MODIFIED, metadata);

    g_autoptr(DsMetadata) stored = ds_metadata_new();
    for (gsize i = 0; i < G_N_ELEMENTS(strings); i++) {
        g_autofree char *value = ds_mapi_string(message, properties, strings[i].id);
        ds_metadata_add(stored, strings[i].key, value);
    }
    describe_delegate(message, stored);
    DsCursor index = ds_cursor_of(ds_properties_bytes(properties, DS_CONVERSATION_INDEX));
    g_autofree char *thread = g_base64_encode(index.data, index.size);
    ds_metadata_add(stored, DS_META_RAW_HEADER_PREFIX "Thread-Index", thread);
    for (guint i = 0; i < stored->len; i++) {
        const DsMetadataEntry *entry = &g_array_index(stored, DsMetadataEntry, i);
        gboolean transported = FALSE;
        for (guint j = 0; j < metadata->len && !transported; j++)
            transported = g_ascii_strcasecmp(g_array_index(metadata, DsMetadataEntry, j).name, entry->name) == 0;
        if (!transported)
            ds_metadata_add(metadata, entry->name, entry->value);
    }
}

/* [MS-OXOCNTC], [MS-OXOCAL], [MS-OXOTASK] and [MS-OXOJRNL] 2.2: a line for each label, from a list of properties. */
static const struct {
    const char *label;
    gboolean contacts_only;
    guint32 ids[7];
} fields[] = {
    {"Name", TRUE, {DS_DISPLAY_NAME}},
    {"Full name", TRUE, {0x3a45, 0x3a06, 0x3a44, 0x3a11, 0x3a05}},
    {"Nickname", TRUE, {0x3a4f}},
    {"Company", TRUE, {0x3a16, 0x3a18, 0x3a19}},
    {"Job title", TRUE, {0x3a17, 0x3a46}},
    {"E-mail", TRUE, {DS_LID + 0x8083, DS_LID + 0x8093, DS_LID + 0x80a3, DS_SMTP_ADDRESS}},
    {"E-mail shown as", TRUE, {DS_LID + 0x8080, DS_LID + 0x8090, DS_LID + 0x80a0, DS_LID + 0x8084}},
    {"Messaging", TRUE, {DS_LID + 0x8062}},
    {"Business phone", TRUE, {0x3a08, 0x3a1b, 0x3a57, 0x3a2e}},
    {"Home phone", TRUE, {0x3a09, 0x3a2f}},
    {"Mobile phone", TRUE, {0x3a1c, 0x3a1e}},
    {"Other phone", TRUE, {0x3a1a, 0x3a1f, 0x3a02, 0x3a1d, 0x3a21, 0x3a2c, 0x3a2d}},
    {"Fax", TRUE, {0x3a23, 0x3a24, 0x3a25}},
    {"Address", TRUE, {0x3a29, 0x3a2b, 0x3a27, 0x3a28, 0x3a2a, 0x3a26}},
    {"Business address",
     TRUE,
     {DS_LID + 0x8045, DS_LID + 0x804a, DS_LID + 0x8046, DS_LID + 0x8047, DS_LID + 0x8048, DS_LID + 0x8049}},
    {"Home address", TRUE, {0x3a5d, 0x3a5e, 0x3a59, 0x3a5c, 0x3a5b, 0x3a5a}},
    {"Other address", TRUE, {0x3a63, 0x3a64, 0x3a5f, 0x3a62, 0x3a61, 0x3a60}},
    {"Web page", TRUE, {0x3a50, 0x3a51, DS_LID + 0x802b}},
    {"Birthday", TRUE, {0x3a42}},
    {"Anniversary", TRUE, {0x3a41}},
    {"Family", TRUE, {0x3a48, 0x3a58}},
    {"Manager", TRUE, {0x3a4e}},
    {"Assistant", TRUE, {0x3a30}},
    {"Identifiers", TRUE, {0x3a00, 0x3a07, 0x3a10, 0x3a4a}},
    {"Other", TRUE, {0x3a43, DS_LID + 0x804f, DS_LID + 0x8050, DS_LID + 0x8051, DS_LID + 0x8052}},
    {"Member", TRUE, {DS_LID + 0x8054}},
    {"Location", FALSE, {DS_LID + 0x8208}},
    {"Start", FALSE, {DS_LID + 0x820d, DS_LID + 0x8104, DS_LID + 0x8706}},
    {"End", FALSE, {DS_LID + 0x820e, DS_LID + 0x8708}},
    {"Recurrence", FALSE, {DS_LID + 0x8232}},
    {"Attendees", FALSE, {DS_LID + 0x8238}},
    {"Due", FALSE, {DS_LID + 0x8105}},
    {"Completed", FALSE, {DS_LID + 0x810f}},
    {"Owner", FALSE, {DS_LID + 0x811f}},
    {"Kind", FALSE, {DS_LID + 0x8700}},
    {"Companies", FALSE, {DS_LID + 0x8539}},
    {"Contacts", FALSE, {DS_LID + 0x853a}},
    {"Billing", FALSE, {DS_LID + 0x8535, DS_LID + 0x8534}},
    {"Categories", FALSE, {DS_KEYWORDS}},
    {"Report", FALSE, {0x1001}},
};

/* [MS-OXCDATA] 2.2.5.1: a one-off entry id ends in a name, an address type and an address. */
static char *one_off_member(const DsProperty *property)
{
    enum {
        FLAGS_OFFSET = 22,
        IS_UNICODE = 0x8000
    };
    DsCursor entry = ds_cursor_of(property->bytes);
    ds_cursor_skip(&entry, FLAGS_OFFSET);
    gboolean is_unicode = ds_cursor_u16(&entry) & IS_UNICODE;
    DsCursor rest = ds_cursor_sub(&entry, G_MAXUINT32);
    GString *member = g_string_new(NULL);
    ds_charset_append(member, rest.data, rest.size, is_unicode ? DS_UTF16LE : DS_WINDOWS_1252);
    for (gsize i = 0; i < member->len; i++)
        member->str[i] = (char)(member->str[i] ? member->str[i] : ' ');
    return g_string_free(member, FALSE);
}

static char *field_value(const DsMapi *message, const DsProperty *property)
{
    gint64 seconds = 0;
    if (ds_property_time(property, &seconds)) {
        g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(seconds);
        return g_date_time_format(time, "%F %R UTC");
    }
    return property->type == DS_PT_BINARY ? one_off_member(property)
                                          : ds_property_string(property, ds_mapi_code_page(message));
}

void ds_mapi_write_fields(const DsMapi *message, DsText *text)
{
    g_autofree char *class = ds_mapi_string(message, message->properties, DS_MESSAGE_CLASS);
    gboolean is_contact = class && (strcasestr(class, "Contact") || strcasestr(class, "DistList"));
    gboolean is_mail = !class || g_ascii_strncasecmp(class, "IPM.Note", 8) == 0;
    for (gsize i = 0; i < G_N_ELEMENTS(fields); i++) {
        if (fields[i].contacts_only ? !is_contact : is_mail && fields[i].ids[0] != DS_KEYWORDS)
            continue;
        gboolean labelled = FALSE;
        for (gsize j = 0; j < G_N_ELEMENTS(fields[i].ids) && fields[i].ids[j]; j++) {
            for (guint k = 0; k < message->properties->len; k++) {
                const DsProperty *property = &g_array_index(message->properties, DsProperty, k);
                g_autofree char *value = property->id == fields[i].ids[j] ? field_value(message, property) : NULL;
                if (!value || !*g_strstrip(value))
                    continue;
                ds_text_append(text, labelled ? "" : fields[i].label, -1);
                ds_text_append(text, labelled ? " " : ": ", -1);
                ds_text_append(text, value, -1);
                labelled = TRUE;
            }
        }
        ds_text_separate(text, '\n');
    }
}
