/* An Outlook item's text and children. A cursor is the number of an attachment. */
#include <string.h>

#include "stages/extract/cursor.h"
#include "stages/extract/formats/mail/alternative.h"
#include "stages/extract/formats/mail/mail.h"
#include "stages/extract/formats/mail/signed.h"
#include "stages/extract/formats/office_binary/ole.h"
#include "stages/extract/formats/office_binary/rtf.h"
#include "stages/extract/formats/outlook/message.h"
#include "stages/extract/formats/plain/html.h"
#include "stages/extract/formats/plain/plain.h"
#include "store/mailbox.h"

typedef struct {
    DsReader reader;
    DsMapi *message;
    const char *type;

    gboolean prepared;
    GBytes *html, *rtf;
    char *html_charset;
    DsReader *wrapped; /* the MIME message that S/MIME keeps in the only attachment */
    GError *locked;

    DsProperties *attachment; /* that was loaded last */
    guint attachment_index;
    GError *attachment_error;
} Reader;

static const DsFormat nested_format = {.name = "outlook item", DS_MAPI_VERBS};

DsReader *ds_mapi_open(DsMapi *message, const char *type)
{
    return message
               ? g_memdup2(&(Reader){{&nested_format}, message, type, .attachment_index = G_MAXUINT}, sizeof(Reader))
               : NULL;
}

/* Borrowed. NULL leaves `attachment_error`. */
static const DsProperties *attachment_at(Reader *self, guint index)
{
    if (index != self->attachment_index) {
        g_clear_pointer(&self->attachment, g_array_unref);
        g_clear_error(&self->attachment_error);
        self->attachment = self->message->attachment(self->message, index, &self->attachment_error);
        self->attachment_index = index;
    }
    return self->attachment;
}

/* [MS-OXOSMIME] 2.1: a clear-signed message keeps its MIME entity, any other its PKCS #7 data. */
static void unwrap_smime(Reader *self)
{
    g_autofree char *class = ds_mapi_string(self->message, self->message->properties, DS_MESSAGE_CLASS);
    const DsProperties *attachment =
        class && strcasestr(class, ".SMIME") && self->message->attachment_count == 1 ? attachment_at(self, 0) : NULL;
    GBytes *data = attachment ? ds_properties_bytes(attachment, DS_ATTACH_DATA) : NULL;
    if (!data)
        return;
    DsCursor start = ds_cursor_of(data);
    g_autoptr(GBytes) entity =
        ds_cursor_u8(&start) == 0x30 ? ds_signed_content(data, &self->locked) : g_bytes_ref(data);
    self->wrapped = entity ? ds_eml_open_bytes(entity) : NULL;
    if (ds_properties_find(attachment, DS_IS_DAMAGED))
        self->message->damage = DS_DAMAGED_BLOCKS;
}

static GBytes *rtf_body(Reader *self)
{
    GBytes *compressed = ds_properties_bytes(self->message->properties, DS_RTF_COMPRESSED);
    gboolean damaged = FALSE;
    if (!self->rtf && compressed && g_bytes_get_size(compressed))
        self->rtf = ds_rtf_decompress(compressed, &damaged);
    if (damaged)
        self->message->damage = "its formatted text is damaged";
    return self->rtf;
}

static void prepare(Reader *self)
{
    if (self->prepared)
        return;
    self->prepared = TRUE;
    unwrap_smime(self);
    self->html = ds_mapi_html(self->message, &self->html_charset);
}

static gboolean body_mentions(Reader *self, const char *words)
{
    DsCursor body = ds_cursor_of(self->html ? self->html : rtf_body(self));
    return memmem(body.data, body.size, words, strlen(words)) != NULL;
}

/* Whether it is an image that the body shows. */
static gboolean is_picture(Reader *self, const DsProperties *attachment)
{
    g_autofree char *id = attachment ? ds_mapi_string(self->message, attachment, DS_ATTACH_CONTENT_ID) : NULL;
    if (!id)
        return FALSE;
    DsCursor data = ds_cursor_of(ds_properties_bytes(attachment, DS_ATTACH_DATA));
    g_autofree char *address = g_strconcat("cid:", g_strstrip(g_strdelimit(id, "<>", ' ')), NULL);
    return (ds_cursor_match(&data, "\x89PNG", 4) || ds_cursor_match(&data, "\xff\xd8", 2) ||
            ds_cursor_match(&data, "GIF8", 4) || ds_cursor_match(&data, "BM", 2)) &&
           body_mentions(self, address);
}

/* The richest formatted body that has any words. FALSE if none gave them all. */
static gboolean write_formatted_body(Reader *self, DsText *text)
{
    DsHtmlOptions options = {self->html_charset};
    DsCursor html = ds_cursor_of(self->html);
    if (self->html)
        ds_html_read_bytes(html.data, html.size, &options, text);
    if (options.has_words)
        return TRUE;
    gsize before = ds_text_size(text);
    g_autoptr(GError) error = NULL;
    if (rtf_body(self) && ds_rtf_text(self->rtf, text, &error) && !self->message->damage && ds_text_size(text) > before)
        return TRUE;
    if (error && !ds_properties_bytes(self->message->properties, DS_BODY))
        ds_text_problem(text, g_steal_pointer(&error));
    return FALSE;
}

static void write_body(Reader *self, DsText *text)
{
    gsize start = ds_text_size(text);
    gboolean is_written = write_formatted_body(self, text);
    char *body = ds_mapi_string(self->message, self->message->properties, DS_BODY);
    g_autoptr(GBytes) plain = body ? g_bytes_new_take(body, strlen(body)) : NULL;
    if (!plain || (is_written && !ds_alternative_differs(ds_cursor_of(plain), TRUE, text, start, ds_text_size(text))))
        return;
    g_autoptr(DsStream) stream = ds_stream_new_bytes(plain);
    ds_text_separate(text, '\n');
    ds_plain_copy(stream, text, NULL);
}

static void show_pictures(Reader *self, DsText *text)
{
    guint count = self->message->attachment_count && body_mentions(self, "cid:") ? self->message->attachment_count : 0;
    for (guint i = 0; i < count; i++)
        if (is_picture(self, attachment_at(self, i)))
            ds_text_picture_bytes(text, ds_properties_bytes(self->attachment, DS_ATTACH_DATA));
}

/* A saved message starts with its envelope, as Outlook prints it and Tika reads it. */
static void write_envelope(const DsMapi *message, DsText *text)
{
    static const struct {
        const char *key;
        const char *label;
    } lines[] = {{DS_META_SUBJECT, ""},
                 {DS_META_FROM, "From: "},
                 {DS_META_TO, "To: "},
                 {DS_META_CC, "Cc: "},
                 {DS_META_BCC, "Bcc: "}};
    g_autoptr(DsMetadata) metadata = ds_metadata_new();
    ds_mapi_describe(message, metadata);
    for (gsize i = 0; i < G_N_ELEMENTS(lines); i++) {
        const char *before = lines[i].label;
        for (guint j = 0; j < metadata->len; j++) {
            const DsMetadataEntry *entry = &g_array_index(metadata, DsMetadataEntry, j);
            if (g_str_equal(entry->name, lines[i].key)) {
                ds_text_append(text, before, -1);
                ds_text_append(text, entry->value, -1);
                before = "; ";
            }
        }
        ds_text_separate(text, '\n');
    }
}

gboolean ds_mapi_text(DsReader *reader, DsText *text, GError **error)
{
    Reader *self = (Reader *)reader;
    prepare(self);
    if (g_str_equal(self->type, DS_MSG_TYPE))
        write_envelope(self->message, text);
    ds_mapi_write_fields(self->message, text);
    if (!self->wrapped) {
        write_body(self, text);
        show_pictures(self, text);
    } else if (!self->wrapped->format->text(self->wrapped, text, error)) {
        return FALSE;
    }
    if (self->locked)
        ds_text_problem(text, g_error_copy(self->locked));
    return !self->message->damage || ds_fail_cause(error, DS_CAUSE_DAMAGED, "%s", self->message->damage);
}

void ds_mapi_reader_describe(DsReader *reader, DsDescription *description)
{
    Reader *self = (Reader *)reader;
    ds_mapi_describe(self->message, description->metadata);
    description->type = g_strdup(self->type);
    const char *subject = ds_metadata_get(description->metadata, DS_META_SUBJECT);
    if (reader->format == &nested_format)
        description->id_name = g_strconcat(subject ? subject : "", ".msg", NULL);
}

gboolean ds_mapi_next(DsReader *reader, guint64 from, DsChild *child, GError **error)
{
    Reader *self = (Reader *)reader;
    DsMapi *message = self->message;
    if (!message->attachment_count)
        return FALSE;
    prepare(self);
    if (self->wrapped)
        return self->wrapped->format->next(self->wrapped, from, child, error);
    while (from < message->attachment_count && is_picture(self, attachment_at(self, from)))
        from++;
    if (from >= message->attachment_count)
        return FALSE;
    child->position = from;
    child->next = from + 1;
    const DsProperties *attachment = self->attachment;
    if (g_str_equal(self->type, DS_PST_ITEM_TYPE) && (!attachment || ds_properties_find(attachment, DS_IS_DAMAGED)))
        ds_metadata_set(child->metadata, DS_META_UNRECOVERED, "true");
    if (!attachment)
        return TRUE;
    child->nested = ds_mapi_is_attached_message(attachment);
    if (child->nested) {
        child->id_salt = g_strdup_printf("%" G_GUINT64_FORMAT, from);
        return TRUE;
    }
    child->name = ds_mapi_attachment_name(message, attachment);
    child->relationship = g_str_equal(self->type, DS_PST_ITEM_TYPE) ? g_strdup(child->name) : NULL;
    g_autofree char *type = ds_mapi_string(message, attachment, DS_ATTACH_MIME_TAG);
    child->declared_type = type ? g_ascii_strdown(type, (gssize)strcspn(type, "; ")) : NULL;
    g_autofree char *link = ds_mapi_string(message, attachment, DS_ATTACH_LONG_PATHNAME);
    ds_metadata_set(child->metadata, "mapi:attach:long-path-name", link);
    ds_metadata_set(child->metadata, "embeddedResourceType", "ATTACHMENT");
    return TRUE;
}

static gssize read_then_fail(gpointer stream, void *buffer, gsize size, GError **error)
{
    gssize got = ds_stream_read(stream, buffer, size, error);
    if (!got)
        ds_fail_cause(error, DS_CAUSE_DAMAGED, DS_DAMAGED_BLOCKS);
    return got ? got : -1;
}

DsStream *ds_mapi_open_child(DsReader *reader, const DsChild *child, GError **error)
{
    Reader *self = (Reader *)reader;
    if (self->wrapped)
        return self->wrapped->format->open_child(self->wrapped, child, error);
    const DsProperties *attachment = attachment_at(self, child->position);
    if (!attachment) {
        g_propagate_error(error, g_error_copy(self->attachment_error));
        return NULL;
    }
    if (ds_mapi_is_attached_message(attachment))
        return ds_mapi_open_eml(self->message->attached_message(self->message, child->position, error));
    GBytes *data = ds_properties_bytes(attachment, DS_ATTACH_DATA);
    if (!data) {
        ds_fail_cause(error, DS_CAUSE_MISSING_PART, "the mailbox holds only its name, or a link to it");
        return NULL;
    }
    /* A pasted picture or file is an OLE object around its own bytes. */
    g_autoptr(DsOle) object =
        ds_properties_number(attachment, DS_ATTACH_METHOD) == DS_ATTACH_STORAGE ? ds_ole_new_bytes(data) : NULL;
    g_autofree char *label = NULL;
    g_autoptr(GBytes) file = object ? ds_ole_unwrap(object, &label) : NULL;
    DsStream *stream = ds_stream_new_bytes(file ? file : data);
    return ds_properties_find(attachment, DS_IS_DAMAGED)
               ? ds_stream_new(read_then_fail, stream, (GDestroyNotify)ds_stream_free)
               : stream;
}

DsReader *ds_mapi_open_nested(DsReader *reader, const DsChild *child, GError **error)
{
    Reader *self = (Reader *)reader;
    return ds_mapi_open(self->message->attached_message(self->message, child->position, error), self->type);
}

void ds_mapi_close(DsReader *reader)
{
    g_autofree Reader *self = (Reader *)reader;
    if (self->wrapped)
        self->wrapped->format->close(self->wrapped);
    g_bytes_unref(self->html);
    g_bytes_unref(self->rtf);
    g_free(self->html_charset);
    g_clear_error(&self->locked);
    g_clear_pointer(&self->attachment, g_array_unref);
    g_clear_error(&self->attachment_error);
    ds_mapi_free(self->message);
}
