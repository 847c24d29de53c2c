/* JSON (RFC 8259) and JSON Lines, as written but with the escapes decoded, so that "Jos\u00e9" is found. No grammar is
 * checked, so damage loses nothing. */
#include <string.h>

#include "stages/extract/formats/plain/charset.h"
#include "stages/extract/formats/plain/plain.h"
#include "stages/extract/formats/plain/window.h"
#include "store/utf8.h"

enum {
    ESCAPE_SIZE = 6, /* \uXXXX */
};

static const char *probe(DsInput *input)
{
    const char *head = ds_plain_head(input);
    if (!head)
        return NULL;
    if (ds_input_named(input, ".json") || ds_input_named(input, ".jsonl") || ds_input_named(input, ".ndjson"))
        return "application/json";
    /* Twitter's archives assign it to a variable. */
    const char *start = g_str_has_prefix(head, "window.") && strchr(head, '=') ? strchr(head, '=') + 1 : head;
    const char *key = start + strspn(start, "[{ \t\r\n");
    const char *after = *key == '"' && strpbrk(start, "[{") && strpbrk(start, "[{") < key ? strchr(key + 1, '"') : NULL;
    if (!after)
        return NULL;
    after += 1 + strspn(after + 1, " \t\r\n");
    return *after && strchr(":,]", *after) ? "application/json" : NULL;
}

/* The UTF-16 unit of the escape at `at`, or -1. */
static int escaped_unit(const char *at)
{
    if (at[0] != '\\' || at[1] != 'u')
        return -1;
    int unit = 0;
    for (int i = 2; i < ESCAPE_SIZE; i++) {
        if (!g_ascii_isxdigit(at[i]))
            return -1;
        unit = unit << 4 | g_ascii_xdigit_value(at[i]);
    }
    return unit;
}

/* Facebook's and Instagram's exports escape each byte of UTF-8 as if it were a character. */
static gboolean read_escaped_bytes(DsWindow *window, DsText *text)
{
    char bytes[4];
    gsize size = 0;
    for (int unit;
         size < sizeof bytes && (unit = escaped_unit(window->at + size * ESCAPE_SIZE)) >= 0x80 && unit <= 0xff;) {
        bytes[size++] = (char)unit;
        if (ds_utf8_span(bytes, size) == size) {
            ds_text_append(text, bytes, (gssize)size);
            window->at += size * ESCAPE_SIZE;
            return TRUE;
        }
    }
    return FALSE;
}

static void read_escape(DsWindow *window, DsText *text)
{
    static const char escapes[] = "\"\\/bfnrt", meanings[] = "\"\\/ \n\n \t";
    ds_window_fill(window, 4 * ESCAPE_SIZE);
    int unit = escaped_unit(window->at);
    if (unit < 0) {
        const char *escape = window->at[1] ? strchr(escapes, window->at[1]) : NULL;
        ds_text_append(text, escape ? &meanings[escape - escapes] : "\\", 1);
        window->at += escape ? 2 : 1;
    } else if (!read_escaped_bytes(window, text)) {
        window->at += ESCAPE_SIZE;
        int low = (unit & 0xfc00) == 0xd800 ? escaped_unit(window->at) : -1;
        gboolean paired = low >= 0xdc00 && low < 0xe000;
        window->at += paired ? ESCAPE_SIZE : 0;
        ds_text_append_char(text, paired ? 0x10000 + ((unit & 0x3ff) << 10) + (low & 0x3ff) : unit);
    }
}

gboolean ds_json_copy(DsStream *utf8, DsText *text, GError **error)
{
    g_auto(DsWindow) window = ds_window(utf8);
    while (!ds_text_full(text) && ds_window_fill(&window, 1)) {
        gsize size = strcspn(window.at, "\\\r");
        ds_text_append(text, window.at, (gssize)size);
        window.at += size;
        if (*window.at == '\\')
            read_escape(&window, text);
        else if (window.at < window.end)
            window.at++;
    }
    return ds_window_check(&window, error);
}

static gboolean read_text(DsReader *reader, DsText *text, GError **error)
{
    g_autoptr(DsStream) utf8 = ds_plain_decode((DsPlainReader *)reader, text);
    return ds_json_copy(utf8, text, error);
}

const DsFormat ds_json_format = {.name = "json", .probe = probe, .text = read_text, DS_PLAIN_VERBS};
