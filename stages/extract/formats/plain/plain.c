#include "stages/extract/formats/plain/plain.h"

#include <string.h>

#include "stages/extract/formats/plain/charset.h"
#include "stages/extract/formats/plain/window.h"

enum {
    LONGEST_COLOUR_CODE = 64
};

static char *make_head(const DsInput *input)
{
    const char *bytes = (const char *)input->head;
    gsize size = input->head_size;
    if (!ds_charset_is_text(bytes, size))
        return NULL;
    /* Detection is left to the reader, unless there is a sign of UTF-16 or EBCDIC. */
    gboolean may_be_wide = memchr(bytes, 0, MIN(size, 256)) || !memchr(bytes, ' ', size);
    const char *charset = may_be_wide ? ds_charset_detect(bytes, size, input->declared_charset) : DS_UTF8;
    char *head = ds_charset_keeps_ascii(charset) ? g_strndup(bytes, size) : ds_charset_to_utf8(bytes, size, charset);
    if (g_str_has_prefix(head, "\xef\xbb\xbf"))
        memset(head, ' ', 3);
    return g_strchug(head);
}

const char *ds_plain_head(DsInput *input)
{
    static const char binary;
    char *head = g_datalist_get_data(&input->shared, "plain head");
    if (!head) {
        head = make_head(input);
        g_datalist_set_data_full(&input->shared, "plain head", head ? head : (char *)&binary, head ? g_free : NULL);
    }
    return head == &binary ? NULL : head;
}

DsReader *ds_plain_open(DsInput *input, const char *type, GError **error)
{
    DsPlainReader *self = g_new(DsPlainReader, 1);
    *self = (DsPlainReader){.input = input,
                            .type = type,
                            .bytes = ds_stream_new_range(input->source, 0, input->source->size),
                            .metadata = ds_metadata_new()};
    return &self->reader;
}

void ds_plain_describe(DsReader *reader, DsDescription *description)
{
    DsPlainReader *self = (DsPlainReader *)reader;
    description->encoding = g_strdup(self->charset);
    for (guint i = 0; i < self->metadata->len; i++) {
        const DsMetadataEntry *entry = &g_array_index(self->metadata, DsMetadataEntry, i);
        ds_metadata_add(description->metadata, entry->name, entry->value);
    }
}

void ds_plain_close(DsReader *reader)
{
    g_autofree DsPlainReader *self = (DsPlainReader *)reader;
    ds_stream_free(self->bytes);
    g_array_unref(self->metadata);
}

DsStream *ds_plain_decode(DsPlainReader *reader, DsText *text)
{
    return ds_charset_stream(reader->bytes, reader->input->declared_charset, &reader->charset, text);
}

/* The size of the terminal's colour code (ECMA-48 8.3.117) at the start of the window, or 0. */
static gsize colour_code_size(DsWindow *window)
{
    ds_window_fill(window, LONGEST_COLOUR_CODE);
    gsize size = strncmp(window->at, "\x1b[", 2) == 0 ? 2 + strspn(window->at + 2, "0123456789;") : 0;
    return size && (window->at[size] == 'm' || window->at[size] == 'K') ? size + 1 : 0;
}

gboolean ds_plain_copy(DsStream *utf8, DsText *text, GError **error)
{
    g_auto(DsWindow) window = ds_window(utf8);
    while (!ds_text_full(text) && ds_window_fill(&window, 1)) {
        gsize size = strcspn(window.at, "\r\x1b");
        if (size) {
            ds_text_append(text, window.at, (gssize)size);
            window.at += size;
        } else if (*window.at == '\r') {
            ds_text_append(text, "\n", 1);
            ds_window_fill(&window, 2);
            window.at += window.at[1] == '\n' ? 2 : 1;
        } else if ((size = colour_code_size(&window))) {
            window.at += size;
        } else {
            ds_text_separate(text, ' ');
            window.at++;
        }
    }
    return ds_window_check(&window, error);
}
