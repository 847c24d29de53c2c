/* vCard (RFC 6350, and version 2.1), iCalendar (RFC 5545) and vCalendar: one line of text for each property. */
#include <gmime/gmime.h>
#include <string.h>

#include "stages/extract/formats/plain/charset.h"
#include "stages/extract/formats/plain/html.h"
#include "stages/extract/formats/plain/plain.h"
#include "stages/extract/formats/plain/window.h"

enum {
    LONGEST_LINE = 64 << 20
};

/* A property, in the pieces of RFC 5545 3.1. */
typedef struct {
    GString *line;
    const char *name; /* in upper case, without its group */
    const char *parameters;
    const char *value;
} Property;

typedef struct {
    DsPlainReader plain;
    DsStream *stream; /* the two that `next` reads forward through */
    DsWindow window;
    GBytes *attachment; /* that it found last */
} Cards;

static const char *probe(DsInput *input)
{
    const char *head = ds_plain_head(input);
    if (head && g_ascii_strncasecmp(head, "BEGIN:VCARD", 11) == 0)
        return "text/x-vcard";
    if (head && g_ascii_strncasecmp(head, "BEGIN:VCALENDAR", 15) == 0)
        return strstr(head, "VERSION:1.0") ? "text/x-vcalendar" : "text/calendar";
    return NULL;
}

static gboolean is_quoted_printable(const char *line, gsize size)
{
    g_autofree char *start = g_strndup(line, MIN(size, 256));
    start[strcspn(start, ":")] = '\0';
    return strcasestr(start, "QUOTED-PRINTABLE") != NULL;
}

/* Lines are unfolded as bytes, since writers fold in the middle of a character. */
static gboolean read_line(DsWindow *window, GString *line)
{
    g_string_truncate(line, 0);
    if (!ds_window_fill(window, 1))
        return FALSE;
    while (ds_window_fill(window, 1)) {
        gsize size = strcspn(window->at, "\r\n");
        if (line->len < LONGEST_LINE)
            g_string_append_len(line, window->at, (gssize)size);
        window->at += size;
        if (window->at == window->end)
            continue;
        ds_window_fill(window, 3);
        window->at += window->at[0] == '\r' && window->at[1] == '\n' ? 2 : 1;
        if (line->len && line->str[line->len - 1] == '=' && is_quoted_printable(line->str, line->len))
            g_string_truncate(line, line->len - 1);
        else if (*window->at == ' ' || *window->at == '\t')
            window->at++;
        else
            break;
    }
    return TRUE;
}

/* Or the end of the string. */
static const char *find_unquoted(const char *at, char wanted)
{
    for (gboolean quoted = FALSE; *at && (quoted || *at != wanted); at++)
        quoted ^= *at == '"';
    return at;
}

static gboolean read_property(DsWindow *window, Property *property)
{
    if (!read_line(window, property->line))
        return FALSE;
    char *line = property->line->str;
    char *name_end = line + strcspn(line, ";: ");
    char *colon = (char *)find_unquoted(name_end, ':');
    *property = (Property){property->line, "", "", line};
    if (!*colon || *name_end == ' ')
        return TRUE;
    property->parameters = name_end + (name_end < colon);
    property->value = colon + 1;
    *name_end = *colon = '\0';
    for (char *at = line; *at; at++)
        *at = g_ascii_toupper(*at);
    property->name = strrchr(line, '.') ? strrchr(line, '.') + 1 : line;
    return TRUE;
}

/* `name` ends in '='. */
static char *parameter(const Property *property, const char *name)
{
    const char *value = strcasestr(property->parameters, name);
    if (!value)
        return NULL;
    value += strlen(name);
    gboolean quoted = *value == '"';
    return g_strndup(value + quoted, strcspn(value + quoted, quoted ? "\"" : ";"));
}

static GBytes *binary_value(const Property *property)
{
    const char *address = g_str_has_prefix(property->value, "data:") ? strstr(property->value, ";base64,") : NULL;
    if (!address && !strcasestr(property->parameters, "BASE64") && !strcasestr(property->parameters, "ENCODING=B"))
        return NULL;
    gsize size = 0;
    guchar *bytes = g_base64_decode(address ? address + 8 : property->value, &size);
    return g_bytes_new_take(bytes, size);
}

static char *text_value(const Cards *self, const Property *property)
{
    gsize size = strlen(property->value);
    g_autofree char *bytes = g_strdup(property->value);
    if (strcasestr(property->parameters, "QUOTED-PRINTABLE")) {
        GMimeEncoding state;
        g_mime_encoding_init_decode(&state, GMIME_CONTENT_ENCODING_QUOTEDPRINTABLE);
        size = g_mime_encoding_flush(&state, property->value, size, bytes);
    }
    g_autofree char *label = parameter(property, "CHARSET=");
    char *value = ds_charset_to_utf8(bytes, size, ds_charset_detect(bytes, size, label ? label : self->plain.charset));
    gboolean has_fields = g_strv_contains((const char *[]){"N", "ADR", "ORG", NULL}, property->name);
    char *out = value;
    for (const char *at = value; *at; at++) {
        if (*at == '\\' && at[1] && strchr("nN\\,;:\"", at[1]))
            *out++ = g_ascii_tolower(*++at) == 'n' ? '\n' : *at;
        else if (*at != ';' || !has_fields)
            *out++ = *at;
        else if (out > value && out[-1] != ' ')
            *out++ = ' ';
    }
    *out = '\0';
    return g_strstrip(value);
}

static void keep_metadata(DsMetadata *metadata, const char *name, const char *value)
{
    if ((g_str_equal(name, "SUMMARY") || g_str_equal(name, "FN")) && !ds_metadata_get(metadata, DS_META_TITLE))
        ds_metadata_set(metadata, DS_META_TITLE, value);
    else if ((g_str_equal(name, "CREATED") || g_str_equal(name, "DTSTAMP")) &&
             !ds_metadata_get(metadata, DS_META_CREATED))
        ds_metadata_set_date(metadata, DS_META_CREATED, value);
}

/* Their values name people and places, and tell a home from an office. The others only say how the value is written. */
static void write_parameters(const Cards *self, const Property *property, DsText *text)
{
    static const char *const technical[] = {"ENCODING",         "CHARSET", "VALUE", "LANGUAGE", "FMTTYPE",
                                            "QUOTED-PRINTABLE", "8BIT",    "RSVP",  NULL};
    for (const char *at = property->parameters, *end; *at; at = end + (*end == ';')) {
        end = find_unquoted(at, ';');
        gsize name_size = strcspn(at, "=;");
        g_autofree char *name = g_ascii_strup(at, (gssize)name_size);
        const char *start = at[name_size] == '=' ? at + name_size + 1 : at;
        if (g_strv_contains(technical, name))
            continue;
        g_autofree char *value = g_strstrip(g_strdelimit(g_strndup(start, end - start), "\"", ' '));
        ds_text_append_charset(text, value, strlen(value),
                               ds_charset_detect(value, strlen(value), self->plain.charset));
        ds_text_separate(text, ' ');
    }
}

static void write_property(Cards *self, const Property *property, DsText *text)
{
    static const char *const framing[] = {"BEGIN", "END", "VERSION", NULL};
    static const char *const pictures[] = {"PHOTO", "LOGO", "IMAGE", "X-MS-CARDPICTURE", NULL};
    g_autoptr(GBytes) binary = binary_value(property);
    if (binary && g_strv_contains(pictures, property->name))
        ds_text_picture_bytes(text, binary);
    if (binary || g_strv_contains(framing, property->name))
        return;
    g_autofree char *value = text_value(self, property);
    keep_metadata(self->plain.metadata, property->name, value);
    g_autofree char *label = g_strconcat(property->name, *property->name ? ": " : "", NULL);
    ds_text_append_charset(text, label, strlen(label), NULL);
    write_parameters(self, property, text);
    if (strcasestr(property->parameters, "text/html"))
        ds_html_read_bytes(value, strlen(value), NULL, text);
    else
        ds_text_append(text, value + (g_ascii_strncasecmp(value, "mailto:", 7) == 0 ? 7 : 0), -1);
    ds_text_separate(text, '\n');
}

static void rewind_cards(Cards *self)
{
    DsInput *input = self->plain.input;
    ds_window_clear(&self->window);
    ds_stream_free(self->stream);
    ds_stream_free(self->plain.bytes);
    self->plain.bytes = ds_stream_new_range(input->source, 0, input->source->size);
    self->plain.charset = ds_charset_detect(input->head, input->head_size, input->declared_charset);
    self->stream = ds_charset_keeps_ascii(self->plain.charset) ? NULL : ds_plain_decode(&self->plain, NULL);
    self->window = ds_window(self->stream ? self->stream : self->plain.bytes);
    if (ds_window_fill(&self->window, 3) && g_str_has_prefix(self->window.at, "\xef\xbb\xbf"))
        self->window.at += 3;
}

static DsReader *open_cards(DsInput *input, const char *type, GError **error)
{
    Cards *self = g_new0(Cards, 1);
    self->plain = (DsPlainReader){.reader.forward_only = TRUE, .input = input, .metadata = ds_metadata_new()};
    rewind_cards(self);
    return &self->plain.reader;
}

static gboolean read_text(DsReader *reader, DsText *text, GError **error)
{
    Cards *self = (Cards *)reader;
    g_autoptr(GString) unlabelled = g_string_new(NULL);
    g_autoptr(GString) line = g_string_new(NULL);
    for (Property property = {line}; !ds_text_full(text) && read_property(&self->window, &property);) {
        if (unlabelled->len < DS_HEAD_SIZE && !strcasestr(property.parameters, "CHARSET=") &&
            !g_utf8_validate(property.value, -1, NULL))
            g_string_append_printf(unlabelled, "%s\n", property.value);
        write_property(self, &property, text);
    }
    ds_charset_detect_for(text, unlabelled->str, unlabelled->len, self->plain.input->declared_charset);
    return ds_window_check(&self->window, error);
}

/* A cursor is the offset of an ATTACH line. */
static gboolean next_attachment(DsReader *reader, guint64 from, DsChild *child, GError **error)
{
    Cards *self = (Cards *)reader;
    if (from < ds_window_offset(&self->window))
        rewind_cards(self);
    g_autoptr(GString) line = g_string_new(NULL);
    g_clear_pointer(&self->attachment, g_bytes_unref);
    Property property = {line};
    while (!self->attachment) {
        child->position = ds_window_offset(&self->window);
        if (!read_property(&self->window, &property))
            return FALSE;
        if (child->position >= from && g_str_equal(property.name, "ATTACH"))
            self->attachment = binary_value(&property);
    }
    child->next = ds_window_offset(&self->window);
    g_autofree char *name = parameter(&property, "FILENAME=");
    child->name = name ? ds_charset_to_utf8(name, strlen(name), NULL) : NULL;
    return TRUE;
}

static DsStream *open_attachment(DsReader *reader, const DsChild *child, GError **error)
{
    return ds_stream_new_bytes(((Cards *)reader)->attachment);
}

static void close_cards(DsReader *reader)
{
    Cards *self = (Cards *)reader;
    ds_window_clear(&self->window);
    ds_stream_free(self->stream);
    g_bytes_unref(self->attachment);
    ds_plain_close(reader);
}

const DsFormat ds_card_format = {
    .name = "card",
    .probe = probe,
    .open = open_cards,
    .text = read_text,
    .describe = ds_plain_describe,
    .next = next_attachment,
    .open_child = open_attachment,
    .close = close_cards,
};
