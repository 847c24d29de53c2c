/* The texts and lyrics of a Standard MIDI File. */
#include "stages/extract/cursor.h"
#include "stages/extract/formats/media/tags.h"
#include "stages/extract/formats/plain/charset.h"

enum {
    PROGRAM_CHANGE = 0xC0,
    CHANNEL_PRESSURE = 0xD0,
    SYSTEM_EXCLUSIVE = 0xF0,
    META = 0xFF,

    TEXT = 1,
    LYRIC = 5,
    CUE_POINT = 7,
};

static guint32 read_quantity(DsCursor *track)
{
    guint32 value = 0;
    for (guint byte = 0x80; byte & 0x80; value = value << 7 | (byte & 0x7F))
        byte = ds_cursor_u8(track);
    return value;
}

/* Lyrics come a syllable at a time. Karaoke files keep theirs in TEXT events, and start a line with a slash. */
static void add_text(GString *words, guint type, DsCursor text, gboolean *karaoke)
{
    gboolean is_heading = type == TEXT && ds_cursor_match(&text, "@", 1) && ds_cursor_skip(&text, 1);
    gboolean starts_line = ds_cursor_match(&text, "/", 1) || ds_cursor_match(&text, "\\", 1);
    *karaoke |= type == TEXT && (is_heading || starts_line);
    gboolean is_syllable = type == LYRIC || (type == TEXT && *karaoke && !is_heading);
    if ((starts_line || !is_syllable) && words->len && words->str[words->len - 1] != '\n')
        g_string_append_c(words, '\n');
    while (ds_cursor_left(&text)) {
        char byte = (char)ds_cursor_u8(&text);
        g_string_append_c(words, byte && byte != '\r' ? byte : '\n');
    }
    if (!is_syllable)
        g_string_append_c(words, '\n');
}

static void read_track(DsCursor track, GString *words)
{
    gboolean karaoke = FALSE;
    for (guint running = 0; ds_cursor_left(&track);) {
        read_quantity(&track); /* delta time */
        guint status = ds_cursor_u8(&track);
        if (status >= SYSTEM_EXCLUSIVE) {
            guint type = status == META ? ds_cursor_u8(&track) : 0;
            DsCursor body = ds_cursor_sub(&track, read_quantity(&track));
            if (type >= TEXT && type <= CUE_POINT)
                add_text(words, type, body, &karaoke);
            continue;
        }
        /* Without a status of its own, the byte was the first of the event's data. */
        running = status & 0x80 ? status & 0xF0 : running;
        ds_cursor_skip(&track, (running == PROGRAM_CHANGE || running == CHANNEL_PRESSURE ? 1 : 2) - !(status & 0x80));
    }
}

void ds_tags_read_midi(DsSource *source, DsTagFunc found, gpointer data)
{
    g_autoptr(GBytes) bytes = ds_source_bytes(source);
    for (DsCursor file = ds_cursor_of(bytes); ds_cursor_left(&file);) {
        DsCursor type = ds_cursor_sub(&file, 4), chunk = ds_cursor_sub(&file, ds_cursor_u32_be(&file));
        g_autoptr(GString) words = g_string_new(NULL);
        if (ds_cursor_match(&type, "MTrk", 4))
            read_track(chunk, words);
        g_autofree char *utf8 = words->len ? ds_charset_to_utf8(words->str, words->len, NULL) : NULL;
        if (utf8)
            found("TEXT", utf8, data);
    }
}
