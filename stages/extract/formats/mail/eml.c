/* One MIME message: EML, Apple's EMLX, and web pages saved as MHTML (RFC 2557). */
#include <string.h>

#include "stages/extract/formats/mail/alternative.h"
#include "stages/extract/formats/mail/mail.h"
#include "stages/extract/formats/mail/mime.h"
#include "stages/extract/formats/plain/charset.h"
#include "stages/extract/formats/plain/html.h"
#include "stages/extract/formats/plain/plain.h"
#include "store/utf8.h"

#define MESSAGE_TYPE "message/rfc822"
#define WEB_ARCHIVE_TYPE "multipart/related"

enum {
    MOST_PLACED_PICTURES = 2000, /* among more parts than this, pictures follow the text */
};

typedef struct {
    DsReader reader;
    DsMime *mime;
    gboolean is_web_archive;
    DsMetadata *page_metadata;
    gboolean *shown; /* for each part, during `text` */
} Message;

static gboolean is_web_archive(const DsHeaders *headers)
{
    g_autofree char *type = ds_field_value(ds_headers_find(headers, "Content-Type"), NULL);
    g_autofree char *from = ds_field_value(ds_headers_find(headers, "From"), NULL);
    return type && g_ascii_strncasecmp(type, WEB_ARCHIVE_TYPE, strlen(WEB_ARCHIVE_TYPE)) == 0 &&
           !(from && strchr(from, '@')) && !ds_headers_find(headers, "To");
}

static gboolean looks_like_message(const DsHeaders *headers)
{
    guint standard = 0;
    for (guint i = 0; i < headers->len; i++)
        standard += ds_field_is_standard(&g_array_index(headers, DsField, i));
    const DsField *from = ds_headers_find(headers, "From"), *type = ds_headers_find(headers, "Content-Type");
    /* A typed memo has these fields too, but no address; a quoted mail has "Sent" for "Date". */
    gboolean has_sender = from && memchr(from->value, '@', from->value_size) && !ds_headers_find(headers, "Sent");
    return (standard >= 2 && (has_sender || ds_headers_are_machine_made(headers))) ||
           (type && memmem(type->value, type->value_size, "boundary=", 9));
}

static const char *probe_eml(DsInput *input)
{
    const char *head = ds_plain_head(input);
    gsize size = head ? strlen(head) : input->head_size;
    g_autofree char *converted = head && !memchr(head, '\n', size) ? g_strdelimit(g_strdup(head), "\r", '\n') : NULL;
    /* A part may be binary. */
    head = converted ? converted : head ? head : (const char *)input->head;
    gboolean declared = g_strcmp0(input->declared_type, MESSAGE_TYPE) == 0;
    if (declared && ds_plain_head(input))
        return MESSAGE_TYPE;
    gsize body_offset = 0;
    g_autoptr(DsHeaders) headers = ds_headers_parse(head, size, &body_offset);
    if (!headers->len || !(declared || ds_input_named(input, ".eml") || looks_like_message(headers)))
        return NULL;
    return is_web_archive(headers) ? WEB_ARCHIVE_TYPE : MESSAGE_TYPE;
}

/* The size that EMLX gives on its first line, or 0. A property list follows the message. */
static guint64 emlx_size(const DsInput *input, gsize *offset)
{
    char line[32] = "";
    memcpy(line, input->head, MIN(input->head_size, sizeof line - 1));
    char *end = line;
    guint64 size = g_ascii_isdigit(*line) ? g_ascii_strtoull(line, &end, 10) : 0;
    end += strspn(end, " \r");
    *offset = end + 1 - line;
    return *end == '\n' ? size : 0;
}

static const char *probe_emlx(DsInput *input)
{
    gsize offset = 0, body_offset = 0;
    if (!emlx_size(input, &offset))
        return NULL;
    g_autoptr(DsHeaders) headers =
        ds_headers_parse((const char *)input->head + offset, input->head_size - offset, &body_offset);
    return looks_like_message(headers) ? "message/x-emlx" : NULL;
}

DsReader *ds_eml_open_bytes(GBytes *message)
{
    Message *self = g_new0(Message, 1);
    self->reader.format = &ds_eml_format;
    self->mime = ds_mime_parse(message);
    return &self->reader;
}

gboolean ds_mail_is_wide(const DsInput *input)
{
    return memchr(input->head, 0, MIN(input->head_size, 4)) != NULL;
}

/* Undoes what editors and old systems do to a file: a byte order mark, UTF-16, lines that end in CR alone. */
static GBytes *message_bytes(DsInput *input)
{
    g_autoptr(GBytes) bytes = ds_source_bytes(input->source);
    gsize size = 0;
    const char *data = g_bytes_get_data(bytes, &size);
    const char *wide = ds_mail_is_wide(input) ? ds_charset_detect(input->head, input->head_size, NULL) : NULL;
    if (size && (wide || !memchr(input->head, '\n', input->head_size))) {
        GString *copy = wide ? g_string_new(NULL) : g_string_new_len(data, (gssize)size);
        ds_charset_append(copy, data, wide ? size : 0, wide);
        if (!strchr(copy->str, '\n'))
            g_strdelimit(copy->str, "\r", '\n');
        return g_string_free_to_bytes(copy);
    }
    gsize start = size >= 3 && ds_input_has(input, 0, "\xef\xbb\xbf", 3) ? 3 : 0;
    while (start < size && g_ascii_isspace(data[start]) && !input->declared_type)
        start++;
    return g_bytes_new_from_bytes(bytes, start, size - start);
}

static DsReader *open_eml(DsInput *input, const char *type, GError **error)
{
    g_autoptr(GBytes) bytes = message_bytes(input);
    Message *self = (Message *)ds_eml_open_bytes(bytes);
    self->is_web_archive = g_str_equal(type, WEB_ARCHIVE_TYPE);
    self->page_metadata = self->is_web_archive ? ds_metadata_new() : NULL;
    return &self->reader;
}

static DsReader *open_emlx(DsInput *input, const char *type, GError **error)
{
    gsize offset = 0, size = 0;
    guint64 declared = emlx_size(input, &offset);
    g_autoptr(GBytes) rest = ds_source_slice(input->source, offset, G_MAXUINT64);
    const char *data = g_bytes_get_data(rest, &size);
    /* A copy that changed the line ends has made the size too small. */
    const char *list = declared < size ? memmem(data + declared, size - declared, "<?xml", 5) : NULL;
    g_autoptr(GBytes) bytes = g_bytes_new_from_bytes(rest, 0, list ? (gsize)(list - data) : size);
    return ds_eml_open_bytes(bytes);
}

static DsMimePart *part_at(const Message *self, guint index)
{
    return self->mime->parts->pdata[index];
}

static GBytes *load_picture(gpointer part, GError **error)
{
    return ds_mime_part_bytes(part);
}

static void show_picture(Message *self, guint index, DsText *text)
{
    if (part_at(self, index)->role == DS_MIME_PICTURE && !self->shown[index])
        ds_text_picture(text, &(DsPicture){.load = load_picture, .data = part_at(self, index)});
    self->shown[index] = TRUE;
}

static void on_image(DsText *text, const char *address, gpointer data)
{
    Message *self = data;
    for (guint i = 0; i < self->mime->parts->len && self->mime->parts->len < MOST_PLACED_PICTURES; i++) {
        const DsMimePart *part = part_at(self, i);
        if (g_str_has_prefix(address, "cid:") ? g_strcmp0(part->content_id, address + 4) == 0
                                              : part->location && g_str_has_suffix(part->location, address))
            show_picture(self, i, text);
    }
}

/* RFC 3676 4.2: the sender has broken lines inside words, and marked each break with a space. */
static GBytes *unflow(GBytes *flowed)
{
    gsize size = 0;
    const char *line = g_bytes_get_data(flowed, &size), *end = line + size;
    GString *joined = g_string_sized_new(size);
    for (const char *next; line < end; line = next) {
        next = ds_line_after(line, end);
        const char *stop = next;
        while (stop > line && (stop[-1] == '\n' || stop[-1] == '\r'))
            stop--;
        gboolean is_soft = stop > line && stop[-1] == ' ' && !(stop - line == 3 && *line == '-');
        g_string_append_len(joined, line, (is_soft ? stop - 1 : next) - line);
    }
    return g_string_free_to_bytes(joined);
}

/* Whether it had any words. */
static gboolean write_body(Message *self, const DsMimePart *part, DsText *text)
{
    if (!g_bytes_get_size(part->encoded))
        return FALSE;
    ds_text_separate(text, '\n');
    g_autoptr(GBytes) joined = part->is_flowed && g_str_equal(part->type, "text/plain") ? unflow(part->encoded) : NULL;
    g_autoptr(DsStream) bytes = joined ? ds_stream_new_bytes(joined) : ds_mime_part_open(part);
    if (g_str_equal(part->type, "text/html") || strstr(part->type, "rich")) {
        DsHtmlOptions options = {part->charset, self->page_metadata, on_image, self};
        ds_html_read(bytes, &options, text, NULL);
        return options.has_words;
    }
    g_autoptr(DsStream) utf8 = ds_charset_stream(bytes, part->charset, NULL, text);
    return ds_plain_copy(utf8, text, NULL);
}

static const char *body_charset(const Message *self)
{
    for (guint i = 0; i < self->mime->parts->len; i++)
        if (part_at(self, i)->charset)
            return part_at(self, i)->charset;
    return NULL;
}

/* In a message that a person typed, any line with a colon may have been taken for a field. */
static void write_typed_fields(const DsHeaders *headers, DsText *text)
{
    for (guint i = ds_headers_are_machine_made(headers) ? headers->len : 0; i < headers->len; i++) {
        const DsField *field = &g_array_index(headers, DsField, i);
        if (!ds_field_is_standard(field))
            ds_text_append_charset(text, field->name, field->value + field->value_size - field->name, NULL);
    }
}

/* Raw bytes in a subject or a name are few, so their other readings must be findable. */
static void keep_other_readings(const Message *self, DsText *text)
{
    const DsHeaders *headers = self->mime->headers;
    for (const char *const *name = (const char *const[]){"Subject", "From", "To", "Cc", NULL}; *name; name++) {
        const DsField *field = ds_headers_find(headers, *name);
        if (field && ds_ascii_span(field->value, field->value_size) < field->value_size)
            ds_charset_detect_for(text, field->value, field->value_size, body_charset(self));
    }
}

/* Whether a plain alternative differs from the body that lies between `start` and `end` in the text. */
static gboolean differs(const DsMimePart *part, const DsText *text, gsize start, gsize end)
{
    if (!g_str_equal(part->type, "text/plain"))
        return FALSE;
    gboolean is_long = ds_alternative_may_say_more(g_bytes_get_size(part->encoded), end - start);
    g_autoptr(GBytes) decoded =
        is_long || part->encoding == GMIME_CONTENT_ENCODING_BASE64 ? ds_mime_part_bytes(part) : NULL;
    return ds_alternative_differs(ds_cursor_of(decoded ? decoded : part->encoded), FALSE, text, start, end);
}

static gboolean read_text(DsReader *reader, DsText *text, GError **error)
{
    Message *self = (Message *)reader;
    guint count = self->mime->parts->len;
    g_autofree gboolean *shown = g_new0(gboolean, count);
    self->shown = shown;
    write_typed_fields(self->mime->headers, text);
    keep_other_readings(self, text);
    gsize start = ds_text_size(text);
    gboolean has_words = FALSE;
    for (guint i = 0; i < count; i++)
        if (part_at(self, i)->role == DS_MIME_BODY)
            has_words |= write_body(self, part_at(self, i), text);
    gsize end = ds_text_size(text);
    for (guint i = 0; i < count; i++)
        if (part_at(self, i)->role == DS_MIME_SPARE_BODY && (!has_words || differs(part_at(self, i), text, start, end)))
            write_body(self, part_at(self, i), text);
    for (guint i = 0; i < count; i++)
        show_picture(self, i, text);
    if (self->mime->problem)
        ds_text_problem(text, g_error_copy(self->mime->problem));
    return TRUE;
}

static void describe(DsReader *reader, DsDescription *description)
{
    Message *self = (Message *)reader;
    const char *charset = body_charset(self);
    ds_headers_describe(self->mime->headers, charset, description->metadata);
    if (self->is_web_archive) {
        ds_metadata_set(description->metadata, DS_META_TITLE, ds_metadata_get(self->page_metadata, DS_META_TITLE));
    } else if (ds_headers_find(self->mime->headers, "Subject")) {
        const char *subject = ds_metadata_get(description->metadata, DS_META_SUBJECT);
        description->id_name = g_strconcat(subject ? subject : "", ".eml", NULL);
    }
}

/* A cursor is the number of a part. */
static gboolean next_attachment(DsReader *reader, guint64 from, DsChild *child, GError **error)
{
    Message *self = (Message *)reader;
    while (from < self->mime->parts->len && part_at(self, from)->role != DS_MIME_ATTACHMENT)
        from++;
    if (from >= self->mime->parts->len)
        return FALSE;
    const DsMimePart *part = part_at(self, from);
    child->position = from;
    child->next = from + 1;
    child->name = part->name ? g_strdup(part->name) : part->location ? g_path_get_basename(part->location) : NULL;
    child->declared_type = g_strdup(part->type);
    child->declared_charset = g_strdup(part->charset);
    child->stored_size = g_bytes_get_size(part->encoded);
    ds_metadata_set(child->metadata, "embeddedResourceType", part->is_attached ? "ATTACHMENT" : "INLINE");
    return TRUE;
}

static DsStream *open_attachment(DsReader *reader, const DsChild *child, GError **error)
{
    return ds_mime_part_open(part_at((Message *)reader, child->position));
}

static void close_message(DsReader *reader)
{
    g_autofree Message *self = (Message *)reader;
    ds_mime_free(self->mime);
    g_clear_pointer(&self->page_metadata, g_array_unref);
}

#define MESSAGE_VERBS                                                                                \
    .text = read_text, .describe = describe, .next = next_attachment, .open_child = open_attachment, \
    .close = close_message

const DsFormat ds_eml_format = {.name = "eml", .probe = probe_eml, .open = open_eml, MESSAGE_VERBS};
const DsFormat ds_emlx_format = {.name = "emlx", .probe = probe_emlx, .open = open_emlx, MESSAGE_VERBS};
