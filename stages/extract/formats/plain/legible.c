#include "stages/extract/formats/plain/legible.h"

#include "stages/extract/formats/plain/charset.h"

enum {
    SHORTEST_WORD = 3,
    SHORTEST_IN_NOISE = 10, /* in characters: shorter strings occur in random bytes */
    LAST_WIDE = 0x6ff,      /* the alphabets up to Arabic: any two letters of ASCII would pass for an ideograph */
};

typedef enum {
    NARROW,
    WIDE,
    WIDE_BIG_ENDIAN,
} Form;

typedef struct {
    gsize offset, size;
    Form form;
    gsize length, spelt; /* in characters: all of them, and those that are letters, digits or spaces */
    gboolean has_word;
} String;

/* 0 where the string ends. */
static gunichar take_character(DsCursor *bytes, Form form, const char *charset)
{
    if (form != NARROW) {
        gunichar unit = form == WIDE ? ds_cursor_u16(bytes) : ds_cursor_u16_be(bytes);
        return unit <= LAST_WIDE || (unit >= 0x2010 && unit <= 0x201e) ? unit : 0;
    }
    gsize left = ds_cursor_left(bytes);
    const guint8 *first = ds_cursor_take(bytes, 1);
    if (!first || *first < 0x80)
        return first ? *first : 0;
    if (charset)
        return *first == 0xff ? 0 : 'x';
    gunichar character = g_utf8_get_char_validated((const char *)first, (gssize)MIN(left, 4));
    return g_unichar_validate(character) && ds_cursor_skip(bytes, g_utf8_skip[*first] - 1) ? character : 0;
}

static gboolean is_in_word(gunichar character)
{
    return g_unichar_isalnum(character) || g_unichar_ismark(character);
}

/* Noise changes its case and its script at random. */
static gboolean may_follow(gunichar previous, gunichar character)
{
    if (!g_unichar_isalpha(previous) || !g_unichar_isalpha(character))
        return TRUE;
    gboolean same_script = (previous | character) < 0x80 ||
                           (g_unichar_iswide(previous) && g_unichar_iswide(character)) ||
                           g_unichar_get_script(previous) == g_unichar_get_script(character);
    return same_script && !(g_unichar_islower(previous) && g_unichar_isupper(character));
}

static String string_at(DsCursor bytes, Form form, const char *charset)
{
    String string = {bytes.offset, 0, form};
    gunichar previous = ' ', character;
    for (guint word = 0; (character = take_character(&bytes, form, charset)) >= ' ' && g_unichar_isprint(character);) {
        word = !is_in_word(character) ? 0 : (may_follow(previous, character) ? word : 0) + 1 + (character >= 0x2e80);
        string.has_word |= word >= SHORTEST_WORD;
        string.spelt += character == ' ' || (word && may_follow(previous, character));
        string.length++;
        string.size = bytes.offset - string.offset;
        previous = character;
    }
    return string;
}

/* A string in one byte order is nearly the same in the other, a byte later. */
static String best_string_at(DsCursor bytes, const char *charset)
{
    String narrow = string_at(bytes, NARROW, charset), wide = string_at(bytes, WIDE, NULL);
    String big_endian = string_at(bytes, WIDE_BIG_ENDIAN, NULL);
    if (big_endian.length > wide.length && ds_cursor_skip(&bytes, 1)) {
        String later = string_at(bytes, WIDE, NULL);
        wide = later.spelt >= big_endian.spelt && later.length >= big_endian.length ? later : big_endian;
    }
    return wide.has_word && wide.size > narrow.size          ? wide
           : wide.length > SHORTEST_IN_NOISE + narrow.length ? wide
                                                             : narrow;
}

static gboolean starts_character(guint8 byte)
{
    return (byte >= ' ' && byte < 0x7f) || (byte >= 0xc2 && byte <= 0xf4);
}

/* A quick test of four bytes, which most places in noise fail. */
static gboolean may_start_word(DsCursor bytes, const char *charset)
{
    guint32 units = ds_cursor_left(&bytes) >= 4 ? ds_cursor_u32(&bytes) : 0;
    guint8 first = units, second = units >> 8, third = units >> 16, fourth = units >> 24;
    if (charset || MAX(second, fourth) <= LAST_WIDE >> 8 || MAX(first, third) <= LAST_WIDE >> 8)
        return TRUE;
    if (first >= 0x80)
        return starts_character(first) && second >> 6 == 2 && third >= ' ';
    return first >= ' ' && starts_character(second) && (second >= 0x80 ? third >> 6 == 2 : starts_character(third));
}

/* FALSE at the end. */
static gboolean next_string(DsCursor *bytes, const char *charset, String *string)
{
    while (ds_cursor_left(bytes)) {
        if (!may_start_word(*bytes, charset)) {
            ds_cursor_skip(bytes, 1);
            continue;
        }
        *string = best_string_at(*bytes, charset);
        ds_cursor_seek(bytes, string->offset + MAX(string->size, 1));
        if (string->has_word)
            return TRUE;
    }
    return FALSE;
}

/* Records have small numbers and strings, where noise has few of either. */
static gboolean has_structure(DsCursor bytes, const char *charset)
{
    gsize telling = 0;
    for (DsCursor each = bytes; ds_cursor_left(&each);)
        telling += ds_cursor_u8(&each) < ' ';
    for (String string; telling <= bytes.size / 2 && next_string(&bytes, charset, &string);)
        telling += string.spelt > SHORTEST_WORD || string.form != NARROW ? string.spelt : 0;
    return telling > bytes.size / 2;
}

static void keep_word(DsText *text, const char *utf8, gboolean last)
{
    const char *space = last ? strrchr(utf8, ' ') : NULL;
    g_autofree char *word = space ? g_strdup(space + 1) : g_strndup(utf8, strcspn(utf8, " "));
    ds_text_keep(text, word);
}

/* A string's length often stands before it. That byte, and those after the string, may look like letters of it. */
static void keep_counted_ends(DsText *text, DsCursor bytes, const String *string, const char *charset)
{
    for (gsize back = 0; back <= MIN(string->offset, 2); back++) {
        DsCursor before = ds_cursor_at(&bytes, string->offset - back, 2);
        gsize start = !back, size = back == 2 ? ds_cursor_u16(&before) : ds_cursor_u8(&before);
        if (size < SHORTEST_WORD || start + size > string->size || (!start && size == string->size))
            continue;
        DsCursor counted = ds_cursor_at(&bytes, string->offset + start, size);
        g_autofree char *utf8 = ds_charset_to_utf8(counted.data, counted.size, charset);
        DsCursor first = ds_cursor_at(&bytes, string->offset, 1),
                 after = ds_cursor_at(&bytes, string->offset + start + size, 1);
        guint8 head = ds_cursor_u8(&first), tail = ds_cursor_u8(&after);
        if (start && g_ascii_isalnum(head))
            keep_word(text, utf8, FALSE);
        if (start + size < string->size && (g_ascii_isalnum(tail) || tail >= 0x80))
            keep_word(text, utf8, TRUE);
    }
}

void ds_text_append_legible(DsText *text, DsCursor bytes, const char *charset)
{
    const char *const charsets[] = {charset ? charset : DS_UTF8, DS_UTF16LE, DS_UTF16BE};
    gboolean is_structured = has_structure(bytes, charset);
    for (String string; !ds_text_full(text) && next_string(&bytes, charset, &string);) {
        if (!is_structured && (string.length < SHORTEST_IN_NOISE || string.spelt < string.length * 3 / 4))
            continue;
        ds_text_separate(text, ' ');
        ds_text_append_charset(text, ds_cursor_at(&bytes, string.offset, string.size).data, string.size,
                               charsets[string.form]);
        if (string.form == NARROW)
            keep_counted_ends(text, bytes, &string, charsets[NARROW]);
    }
}

gboolean ds_is_legible(const char *utf8)
{
    gunichar previous = ' ';
    gsize letters = 0, others = 0;
    for (const char *at = utf8; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (!is_in_word(character) && !g_utf8_strchr(" \t\r\n.,:;!?'’\"«»()/@&+-–€£$%№、。", -1, character))
            return FALSE;
        letters += is_in_word(character);
        others += may_follow(previous, character) ? 0 : 8;
        others += !is_in_word(character) && character != ' ';
        previous = character;
    }
    return letters >= 2 && letters >= 2 * others;
}
