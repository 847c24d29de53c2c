#include "stages/extract/formats/plain/charset.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>

#include "stages/extract/cursor.h"
#include "stages/extract/formats/plain/charset_short.h"
#include "stages/extract/formats/plain/window.h"
#include "store/utf8.h"

#define REPLACEMENT "\xef\xbf\xbd"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_CONVERTER ((iconv_t)-1)

enum {
    LONGEST_CHARACTER = 8, /* with an escape sequence */
};

static inline guint8 is_control(guint8 byte)
{
    return (byte < ' ') & (byte != '\t') & (byte != '\n') & (byte != '\r');
}

gsize ds_printable_span(const void *data, gsize size)
{
    enum {
        RUN = 64 /* of a fixed length, so that the compiler tests it in a few steps */
    };
    const guint8 *bytes = data;
    gsize span = 0;
    for (; span + RUN <= size; span += RUN) {
        guint8 controls = 0;
        for (gsize i = 0; i < RUN; i++)
            controls |= is_control(bytes[span + i]);
        if (controls)
            break;
    }
    while (span < size && !is_control(bytes[span]))
        span++;
    return span;
}

gboolean ds_charset_keeps_ascii(const char *charset)
{
    static const char *const others[] = {"UTF-16", "UTF-32", "UTF-7", "ISO-2022", "IBM500", "IBM037"};
    for (gsize i = 0; i < G_N_ELEMENTS(others); i++)
        if (g_str_has_prefix(charset, others[i]))
            return FALSE;
    return TRUE;
}

/* A converter stays open for the thread's life: closing the last of a charset unloads its module, and loading that
 * again costs more than decoding a whole message. */
static iconv_t lasting_converter(const char *charset)
{
    static _Thread_local GHashTable *converters;
    if (!converters)
        converters = g_hash_table_new(g_str_hash, g_str_equal);
    iconv_t converter = g_hash_table_lookup(converters, charset);
    if (!converter) {
        converter = iconv_open(DS_UTF8, charset);
        g_hash_table_insert(converters, g_strdup(charset), converter);
    }
    return converter;
}

/* Each of these decoders returns how many bytes it used: all if they are the `last`, else up to a split character. */

static gsize decode_iconv(GString *utf8, iconv_t converter, gsize unit, const char *data, gsize size, gboolean last)
{
    char *in = (char *)data;
    gsize left = size;
    for (gboolean done = FALSE; !done;) {
        char piece[4096];
        char *out = piece;
        gsize room = sizeof piece;
        done = !left;
        int problem = 0;
        /* With no input, iconv gives up a character that it held back to combine it with the next. */
        if ((left || last) && iconv(converter, left ? &in : NULL, &left, &out, &room) == (gsize)-1)
            problem = errno;
        g_string_append_len(utf8, piece, out - piece);
        if (problem == EINVAL && !last && left < LONGEST_CHARACTER)
            break;
        if (problem && problem != E2BIG) {
            g_string_append(utf8, REPLACEMENT);
            in += MIN(unit, left);
            left -= MIN(unit, left);
        }
    }
    return size - left;
}

static gsize decode_utf8(GString *utf8, const char *data, gsize size, gboolean last)
{
    gsize used = 0;
    for (;;) {
        gsize valid = ds_utf8_span(data + used, size - used);
        g_string_append_len(utf8, data + used, (gssize)valid);
        used += valid;
        if (used == size || (!last && size - used < 4))
            return used;
        ds_charset_append(utf8, data + used++, 1, DS_WINDOWS_1252);
    }
}

/* Outlook and Office keep nearly all their strings so, and iconv takes several times as long. */
static gsize decode_utf16(GString *utf8, gboolean big_endian, const char *data, gsize size, gboolean last)
{
    DsCursor units = ds_cursor(data, size);
    gsize start = utf8->len;
    g_string_set_size(utf8, start + size / 2 * 3);
    char *out = utf8->str + start;
    while (ds_cursor_left(&units) >= (last ? 2 : 4)) {
        gunichar character = big_endian ? ds_cursor_u16_be(&units) : ds_cursor_u16(&units);
        if (character < 0x80) {
            *out++ = (char)character;
            continue;
        }
        if ((character & 0xf800) == 0xd800) {
            DsCursor ahead = units;
            gunichar low = big_endian ? ds_cursor_u16_be(&ahead) : ds_cursor_u16(&ahead);
            gboolean paired = character < 0xdc00 && (low & 0xfc00) == 0xdc00;
            character = paired ? 0x10000 + ((character & 0x3ff) << 10) + (low & 0x3ff) : 0xfffd;
            units = paired ? ahead : units;
        }
        out += g_unichar_to_utf8(character, out);
    }
    g_string_truncate(utf8, out - utf8->str);
    return last ? size : units.offset;
}

/* `own` is a converter that keeps its state between calls, or NULL to borrow one. */
static gsize decode(GString *utf8, const char *charset, iconv_t own, const char *data, gsize size, gboolean last)
{
    if (g_str_equal(charset, DS_UTF16LE) || g_str_equal(charset, DS_UTF16BE))
        return decode_utf16(utf8, g_str_equal(charset, DS_UTF16BE), data, size, last);
    if (g_str_equal(charset, DS_UTF8) || (ds_ascii_span(data, size) == size && !own && ds_charset_keeps_ascii(charset)))
        return decode_utf8(utf8, data, size, last);
    iconv_t converter = own ? own : lasting_converter(charset);
    if (converter == NO_CONVERTER) {
        g_autofree char *valid = g_utf8_make_valid(data, (gssize)size);
        g_string_append(utf8, valid);
        return size;
    }
    return decode_iconv(utf8, converter, g_str_has_prefix(charset, "UTF-32") ? 4 : 1, data, size, last);
}

static void drop_mark(GString *utf8, gsize start)
{
    if (g_str_has_prefix(utf8->str + start, BYTE_ORDER_MARK))
        g_string_erase(utf8, (gssize)start, sizeof BYTE_ORDER_MARK - 1);
}

void ds_charset_append(GString *utf8, const void *data, gsize size, const char *charset)
{
    if (!size)
        return;
    gsize start = utf8->len;
    decode(utf8, charset ? charset : ds_charset_detect(data, size, NULL), NULL, data, size, TRUE);
    drop_mark(utf8, start);
}

char *ds_charset_to_utf8(const void *data, gsize size, const char *charset)
{
    GString *utf8 = g_string_sized_new(size);
    ds_charset_append(utf8, data, size, charset);
    return g_string_free(utf8, FALSE);
}

void ds_text_append_charset(DsText *text, const void *data, gsize size, const char *charset)
{
    if (ds_text_full(text))
        return;
    g_autoptr(GString) utf8 = g_string_sized_new(size);
    ds_charset_append(utf8, data, size, charset ? charset : ds_charset_detect_for(text, data, size, NULL));
    ds_text_append(text, utf8->str, (gssize)utf8->len);
}

typedef struct {
    DsWindow window;
    char *declared;
    const char *charset;
    const char **reported;
    DsText *text;
    gboolean settled; /* on something else than UTF-8 */
    gsize evidence;   /* the high bytes that it was settled on */
    iconv_t converter;
    GString *utf8;
    gsize given; /* of `utf8` */
} Decoder;

static void close_converter(Decoder *self)
{
    if (self->converter && self->converter != NO_CONVERTER)
        iconv_close(self->converter);
    self->converter = NULL;
}

static void choose_charset(Decoder *self)
{
    gsize size = ds_window_fill(&self->window, DS_WINDOW_SIZE);
    const char *charset = ds_charset_detect_for(self->text, self->window.at, size, self->declared);
    close_converter(self);
    /* ASCII tells nothing, so it must not bind what follows it to a declared charset that may be wrong. */
    self->settled = !g_str_equal(charset, DS_UTF8) &&
                    (!ds_charset_keeps_ascii(charset) || ds_ascii_span(self->window.at, size) < size);
    self->evidence =
        self->settled && ds_charset_keeps_ascii(charset) ? ds_count_high_bytes(self->window.at, size) : G_MAXSIZE;
    self->charset = self->settled ? charset : DS_UTF8;
    if (self->reported)
        *self->reported = charset;
    if (self->settled && !g_str_has_prefix(charset, "UTF-16") && lasting_converter(charset) != NO_CONVERTER)
        self->converter = iconv_open(DS_UTF8, charset);
}

/* Takes what is valid UTF-8, up to the line where that ends, and leaves the rest to be judged on a full window. */
static gboolean pass_utf8(Decoder *self)
{
    DsWindow *window = &self->window;
    gsize size = ds_window_fill(window, LONGEST_CHARACTER);
    gsize valid = ds_utf8_span(window->at, size);
    if (valid < size && (window->ended || size - valid >= 4)) {
        const char *line_end = memrchr(window->at, '\n', valid);
        valid = line_end ? (gsize)(line_end + 1 - window->at) : 0;
    }
    g_string_append_len(self->utf8, window->at, (gssize)valid);
    window->at += valid;
    return valid > 0;
}

/* A guess from a word or two must not bind the rest of a long text. */
static gboolean has_more_evidence(Decoder *self)
{
    if (self->evidence > DS_FEW_HIGH_BYTES)
        return FALSE;
    gsize size = ds_window_fill(&self->window, DS_WINDOW_SIZE);
    return ds_count_high_bytes(self->window.at, size) >= self->evidence;
}

static void decode_more(Decoder *self)
{
    DsWindow *window = &self->window;
    gboolean first = !self->charset;
    if (first || has_more_evidence(self))
        choose_charset(self);
    if (self->settled || !pass_utf8(self)) {
        if (!self->settled && !first)
            choose_charset(self);
        gsize size = ds_window_fill(window, DS_WINDOW_SIZE);
        window->at += decode(self->utf8, self->charset, self->converter, window->at, size, window->ended);
    }
    if (first)
        drop_mark(self->utf8, 0);
}

static gssize read_decoded(gpointer state, void *buffer, gsize size, GError **error)
{
    Decoder *self = state;
    while (self->given == self->utf8->len) {
        if (self->window.ended && self->window.at == self->window.end)
            return ds_window_check(&self->window, error) ? 0 : -1;
        g_string_truncate(self->utf8, 0);
        self->given = 0;
        decode_more(self);
    }
    size = MIN(size, self->utf8->len - self->given);
    memcpy(buffer, self->utf8->str + self->given, size);
    self->given += size;
    return (gssize)size;
}

static void free_decoder(gpointer state)
{
    g_autofree Decoder *self = state;
    ds_window_clear(&self->window);
    g_free(self->declared);
    close_converter(self);
    g_string_free(self->utf8, TRUE);
}

DsStream *ds_charset_stream(DsStream *bytes, const char *declared, const char **charset, DsText *text)
{
    Decoder *self = g_new(Decoder, 1);
    *self = (Decoder){.window = ds_window(bytes),
                      .declared = g_strdup(declared),
                      .reported = charset,
                      .text = text,
                      .utf8 = g_string_new(NULL)};
    if (charset)
        *charset = DS_UTF8;
    return ds_stream_new(read_decoded, self, free_decoder);
}
