#include "stages/extract/formats/mail/alternative.h"

enum {
    LONGEST_NOTICE = 100, /* such as "This message is best read as HTML" */
    SAMPLED_WORDS = 8,
    SHORTEST_SAMPLED_WORD = 4,
};

gboolean ds_alternative_may_say_more(gsize size, gsize written)
{
    return size > written + LONGEST_NOTICE;
}

/* The bytes of its words. The addresses of links, which it spells out, do not count. */
static gsize size_of_words(DsCursor plain)
{
    gsize said = 0, word = 0;
    gboolean is_address = FALSE;
    while (ds_cursor_left(&plain)) {
        guint8 byte = ds_cursor_u8(&plain);
        word += g_ascii_isalnum(byte) || byte >= 0x80;
        is_address |= byte == '/';
        if (byte <= ' ' || !ds_cursor_left(&plain)) {
            said += is_address ? 0 : word;
            word = is_address = 0;
        }
    }
    return said;
}

/* The first word of some length at or after `from` that stands between blanks and has the same bytes as in the text.
 * One at a line's start may be the end of a longer one, and is found as well. */
static DsCursor word_at(DsCursor plain, gboolean is_utf8, gsize from)
{
    gsize length = 0;
    gboolean is_word = FALSE;
    for (ds_cursor_seek(&plain, from); ds_cursor_left(&plain) && plain.offset < from + LONGEST_NOTICE;) {
        guint8 byte = ds_cursor_u8(&plain);
        if (byte <= ' ' && is_word && length >= SHORTEST_SAMPLED_WORD)
            return ds_cursor_at(&plain, plain.offset - 1 - length, length);
        /* A character that starts with one of these bytes is a blank, a bullet or punctuation. */
        gboolean is_letter = g_ascii_isalpha(byte) || (is_utf8 && byte >= 0x80 && byte != 0xc2 && byte != 0xe2);
        is_word = byte <= ' ' || (is_word && is_letter);
        length = byte <= ' ' ? 0 : length + 1;
    }
    return ds_cursor(NULL, 0);
}

/* Whether most of a sample of its words are missing from the text after `start`. */
static gboolean says_otherwise(DsCursor plain, gboolean is_utf8, const DsText *text, gsize start)
{
    guint found = 0, missing = 0;
    const guint8 *previous = NULL;
    for (guint i = 0; i < SAMPLED_WORDS && found < SAMPLED_WORDS / 2; i++) {
        DsCursor word = word_at(plain, is_utf8, plain.size / SAMPLED_WORDS * i);
        if (word.size && word.data != previous)
            ++*(ds_text_has(text, start, word.data, word.size) ? &found : &missing);
        previous = word.data;
    }
    return missing > found + 1;
}

gboolean ds_alternative_differs(DsCursor plain, gboolean is_utf8, const DsText *text, gsize start, gsize end)
{
    return (ds_alternative_may_say_more(plain.size, end - start) &&
            ds_alternative_may_say_more(size_of_words(plain), end - start)) ||
           says_otherwise(plain, is_utf8, text, start);
}
