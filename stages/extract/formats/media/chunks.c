/* The tags of AVI, CAF and AU files, which are plain strings in a chunk or a header. */
#include "stages/extract/cursor.h"
#include "stages/extract/formats/media/tags.h"
#include "stages/extract/formats/plain/charset.h"

enum {
    LONGEST_TAGS = 1 << 20,
    RIFF_HEADER_SIZE = 12,
    CAF_HEADER_SIZE = 8,
    AU_HEADER_SIZE = 24,
};

/* Steps past its NUL. */
static char *take_string(DsCursor *strings)
{
    DsCursor rest = ds_cursor_at(strings, strings->offset, ds_cursor_left(strings));
    gsize size = strnlen((const char *)rest.data, rest.size);
    ds_cursor_skip(strings, size + 1);
    return ds_charset_to_utf8(rest.data, size,
                              g_utf8_validate_len((const char *)rest.data, size, NULL) ? DS_UTF8 : NULL);
}

static void read_info(DsCursor list, DsTagFunc found, gpointer data)
{
    static const char *const keys[][2] = {{"INAM", "TITLE"},     {"IART", "ARTIST"}, {"ICMT", "COMMENT"},
                                          {"ICOP", "COPYRIGHT"}, {"ICRD", "DATE"},   {"IGNR", "GENRE"},
                                          {"IPRD", "ALBUM"},     {"ISFT", "ENCODER"}};
    while (ds_cursor_left(&list)) {
        DsCursor id = ds_cursor_sub(&list, 4), body = ds_cursor_sub(&list, ds_cursor_u32(&list));
        ds_cursor_skip(&list, body.size & 1);
        const char *key = "INFO";
        for (gsize i = 0; i < G_N_ELEMENTS(keys); i++)
            key = ds_cursor_match(&id, keys[i][0], 4) ? keys[i][1] : key;
        g_autofree char *value = take_string(&body);
        found(key, value, data);
    }
}

void ds_tags_read_avi(DsSource *source, DsTagFunc found, gpointer data)
{
    for (guint64 offset = RIFF_HEADER_SIZE; offset < source->size;) {
        guint8 bytes[RIFF_HEADER_SIZE];
        DsCursor header = ds_cursor(bytes, ds_source_read(source, bytes, sizeof bytes, offset));
        DsCursor id = ds_cursor_sub(&header, 4);
        guint64 size = ds_cursor_u32(&header);
        if (!size)
            return;
        gboolean is_list = ds_cursor_match(&id, "LIST", 4) && size >= 4;
        if (is_list && ds_cursor_match(&header, "INFO", 4)) {
            g_autoptr(GBytes) list = ds_source_slice(source, offset + sizeof bytes, MIN(size - 4, LONGEST_TAGS));
            read_info(ds_cursor_of(list), found, data);
        }
        offset += is_list && ds_cursor_match(&header, "hdrl", 4) ? sizeof bytes : 8 + size + (size & 1);
    }
}

/* Its information chunk is a count, and then keys and values in turn. */
void ds_tags_read_caf(DsSource *source, DsTagFunc found, gpointer data)
{
    for (guint64 offset = CAF_HEADER_SIZE; offset < source->size;) {
        guint8 bytes[12];
        DsCursor header = ds_cursor(bytes, ds_source_read(source, bytes, sizeof bytes, offset));
        DsCursor type = ds_cursor_sub(&header, 4);
        guint64 size = ds_cursor_u64_be(&header);
        if (header.overrun || !size || size > source->size)
            return;
        offset += sizeof bytes;
        g_autoptr(GBytes) body =
            ds_cursor_match(&type, "info", 4) ? ds_source_slice(source, offset, MIN(size, LONGEST_TAGS)) : NULL;
        DsCursor strings = ds_cursor_of(body);
        for (guint32 count = ds_cursor_u32_be(&strings); count && ds_cursor_left(&strings); count--) {
            g_autofree char *name = take_string(&strings), *key = g_ascii_strup(name, -1),
                            *value = take_string(&strings);
            found(key, value, data);
        }
        offset += size;
    }
}

/* An annotation fills the room between the header and the sound. */
void ds_tags_read_au(DsSource *source, DsTagFunc found, gpointer data)
{
    g_autoptr(GBytes) bytes = ds_source_slice(source, 0, LONGEST_TAGS);
    DsCursor file = ds_cursor_of(bytes);
    ds_cursor_skip(&file, 4); /* magic */
    guint32 sound = ds_cursor_u32_be(&file);
    DsCursor annotation = ds_cursor_at(&file, AU_HEADER_SIZE, MAX(sound, AU_HEADER_SIZE) - AU_HEADER_SIZE);
    g_autofree char *value = take_string(&annotation);
    if (*value)
        found("COMMENT", value, data);
}
