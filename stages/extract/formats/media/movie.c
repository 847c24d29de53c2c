/* Tags and subtitles in the boxes of MP4 and QuickTime (ISO 14496-12). */
#include "stages/extract/cursor.h"
#include "stages/extract/formats/media/tags.h"
#include "stages/extract/formats/plain/charset.h"

enum {
    LONGEST_VALUE = 64 << 10,
    LONGEST_TRACK = 16 << 20, /* of its tables */
    DEEPEST = 8,
    MOST_PARTS = 100000,
};

static const gint64 quicktime_epoch = -2082844800;

typedef struct {
    DsSource *source;
    DsTagFunc found;
    gpointer data;
    guint parts;
} Walk;

static void tell_text(const Walk *walk, const char *key, DsCursor text)
{
    g_autofree char *value = g_strndup((const char *)text.data, text.size);
    walk->found(key, value, walk->data);
}

/* QuickTime's own text items: a size, a language and the text. */
static void read_user_data(const Walk *walk, const guint8 *type, DsCursor body)
{
    static const char *const items[][2] = {{"\251xyz", "LOCATION"}, {"\251nam", "TITLE"},   {"\251ART", "ARTIST"},
                                           {"\251aut", "ARTIST"},   {"\251cmt", "COMMENT"}, {"\251des", "DESCRIPTION"}};
    guint16 size = ds_cursor_u16_be(&body);
    ds_cursor_skip(&body, 2);
    for (gsize i = 0; i < G_N_ELEMENTS(items); i++) {
        if (memcmp(type, items[i][0], 4) == 0)
            tell_text(walk, items[i][1], ds_cursor_sub(&body, size));
    }
}

/* The body of the next box, whose type goes to `type`. */
static DsCursor next_box(DsCursor *boxes, guint32 *type)
{
    guint32 size = ds_cursor_u32_be(boxes);
    *type = ds_cursor_u32_be(boxes);
    return ds_cursor_sub(boxes, MAX(size, 8) - 8);
}

static const char *key_of(DsCursor name)
{
    static const char *const keys[][2] = {
        {"location.ISO6709", "LOCATION"},
        {"title", "TITLE"},
        {"author", "ARTIST"},
        {"artist", "ARTIST"},
        {"comment", "COMMENT"},
        {"description", "DESCRIPTION"},
        {"keywords", "KEYWORDS"},
        {"make", "MAKE"},
        {"model", "MODEL"},
        {"copyright", "COPYRIGHT"},
        {"location.name", "PLACE"},
    };
    static const char prefix[] = "com.apple.quicktime.";
    ds_cursor_match(&name, prefix, strlen(prefix));
    for (gsize i = 0; i < G_N_ELEMENTS(keys); i++) {
        if (ds_cursor_left(&name) == strlen(keys[i][0]) && ds_cursor_match(&name, keys[i][0], strlen(keys[i][0])))
            return keys[i][1];
    }
    return NULL;
}

/* What phones write (QuickTime File Format, "Metadata"): a list of keys, and items whose type is a key's number. */
static void read_keyed_items(const Walk *walk, DsCursor meta)
{
    enum {
        KEYS = 0x6B657973,
        ILST = 0x696C7374,
        UTF8_TYPE = 1,
    };
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    ds_cursor_match(&meta, "\0\0\0\0", 4); /* the version and flags that MP4 adds */
    while (ds_cursor_left(&meta)) {
        guint32 list_type, type;
        DsCursor list = next_box(&meta, &list_type);
        ds_cursor_skip(&list, list_type == KEYS ? 8 : 0); /* version, flags and count */
        while (list_type == KEYS && ds_cursor_left(&list))
            g_ptr_array_add(keys, (char *)key_of(next_box(&list, &type)));
        while (list_type == ILST && ds_cursor_left(&list)) {
            DsCursor item = next_box(&list, &type);
            const char *key = type - 1 < keys->len ? keys->pdata[type - 1] : NULL;
            DsCursor data = next_box(&item, &type);
            if (key && ds_cursor_u32_be(&data) == UTF8_TYPE && ds_cursor_skip(&data, 4))
                tell_text(walk, key, ds_cursor_sub(&data, ds_cursor_left(&data)));
        }
    }
}

/* The body of the box at a path such as "mdiaminf", or an empty cursor. */
static DsCursor find_box(DsCursor boxes, const char *path)
{
    while (ds_cursor_left(&boxes)) {
        guint32 type;
        DsCursor body = next_box(&boxes, &type), wanted = ds_cursor(path, 4);
        if (type == ds_cursor_u32_be(&wanted))
            return path[4] ? find_box(body, path + 4) : body;
    }
    return ds_cursor(NULL, 0);
}

/* 3GPP TS 26.245, 5.17, which QuickTime's text shares: a length, the text, and then styles. */
static void read_text_sample(const Walk *walk, guint64 offset, guint32 size)
{
    g_autoptr(GBytes) bytes = ds_source_slice(walk->source, offset, MIN(size, LONGEST_VALUE));
    DsCursor sample = ds_cursor_of(bytes);
    DsCursor text = ds_cursor_sub(&sample, ds_cursor_u16_be(&sample));
    if (!text.size)
        return;
    gboolean is_utf8 = g_utf8_validate_len((const char *)text.data, text.size, NULL);
    g_autofree char *utf8 = ds_charset_to_utf8(text.data, text.size, is_utf8 ? DS_UTF8 : NULL);
    ds_tags_tell_subtitle(utf8, walk->found, walk->data);
}

/* Past a table's version and flags. */
static DsCursor find_table(DsCursor boxes, const char *type)
{
    DsCursor table = find_box(boxes, type);
    ds_cursor_skip(&table, 4);
    return table;
}

/* Sections 8.7.3 to 8.7.5. Returns FALSE unless the tables list samples, and all are there. */
static gboolean read_text_samples(const Walk *walk, DsCursor tables)
{
    DsCursor sizes = find_table(tables, "stsz"), runs = find_table(tables, "stsc"), wide = find_table(tables, "co64");
    DsCursor chunks = wide.size ? wide : find_table(tables, "stco");
    guint32 common_size = ds_cursor_u32_be(&sizes), left = ds_cursor_u32_be(&sizes), in_chunk = 0;
    guint64 room = walk->source->size; /* samples do not overlap */
    gboolean has_samples = left > 0;
    ds_cursor_skip(&runs, 4); /* their count */
    ds_cursor_skip(&chunks, 4);
    for (guint32 chunk = 1, next_run = ds_cursor_u32_be(&runs); left && ds_cursor_left(&chunks); chunk++) {
        if (chunk == next_run) {
            in_chunk = ds_cursor_u32_be(&runs);
            ds_cursor_skip(&runs, 4); /* sample description */
            next_run = ds_cursor_u32_be(&runs);
        }
        guint64 offset = wide.size ? ds_cursor_u64_be(&chunks) : ds_cursor_u32_be(&chunks);
        for (guint32 i = 0; i < in_chunk && left; i++, left--) {
            guint32 size = common_size ? common_size : ds_cursor_u32_be(&sizes);
            if (sizes.overrun || size > room || offset > walk->source->size - size)
                return FALSE;
            read_text_sample(walk, offset, size);
            offset += size;
            room -= size;
        }
    }
    return has_samples && !left;
}

static void read_track(const Walk *walk, guint64 offset, guint64 size)
{
    static const char *const text_handlers[] = {"sbtl", "text", "subt", "clcp", "subp"};
    g_autoptr(GBytes) bytes = ds_source_slice(walk->source, offset, MIN(size, LONGEST_TRACK));
    DsCursor handler = find_table(ds_cursor_of(bytes), "mdiahdlr"),
             tables = find_box(ds_cursor_of(bytes), "mdiaminfstbl");
    ds_cursor_skip(&handler, 4);
    gboolean is_text = FALSE;
    for (gsize i = 0; i < G_N_ELEMENTS(text_handlers) && !is_text; i++)
        is_text = ds_cursor_match(&handler, text_handlers[i], 4);
    DsCursor entry = find_table(tables, "stsd");
    ds_cursor_skip(&entry, 8); /* the count of entries, and the size of the first */
    gboolean is_plain = ds_cursor_match(&entry, "tx3g", 4) || ds_cursor_match(&entry, "text", 4);
    if (is_text && !(is_plain && read_text_samples(walk, tables)))
        walk->found(DS_TAG_UNREAD, "its subtitles", walk->data);
}

static void read_box(const Walk *walk, const guint8 *type, guint64 offset, guint64 size)
{
    g_autoptr(GBytes) bytes = ds_source_slice(walk->source, offset, MIN(size, LONGEST_VALUE));
    DsCursor body = ds_cursor_of(bytes);
    if (memcmp(type, "mvhd", 4) == 0) {
        guint64 seconds = ds_cursor_u32_be(&body) >> 24 ? ds_cursor_u64_be(&body) : ds_cursor_u32_be(&body);
        if (seconds)
            ds_tags_tell_time(quicktime_epoch + (gint64)(seconds & G_MAXINT64), walk->found, walk->data);
    } else if (memcmp(type, "meta", 4) == 0) {
        read_keyed_items(walk, body);
    } else {
        read_user_data(walk, type, body);
    }
}

static void walk_boxes(Walk *walk, guint64 offset, guint64 end, guint depth)
{
    while (offset < end && walk->parts++ < MOST_PARTS) {
        g_autoptr(GBytes) start = ds_source_slice(walk->source, offset, MIN(end - offset, 16));
        DsCursor box = ds_cursor_of(start);
        guint64 size = ds_cursor_u32_be(&box);
        const guint8 *type = ds_cursor_take(&box, 4);
        size = MIN(size == 1 ? ds_cursor_u64_be(&box) : size, end - offset);
        if (box.overrun || size < box.offset)
            return;
        if ((memcmp(type, "moov", 4) == 0 || memcmp(type, "udta", 4) == 0) && depth < DEEPEST)
            walk_boxes(walk, offset + box.offset, offset + size, depth + 1);
        else if (depth && memcmp(type, "trak", 4) == 0)
            read_track(walk, offset + box.offset, size - box.offset);
        else if (depth)
            read_box(walk, type, offset + box.offset, size - box.offset);
        offset += size;
    }
}

void ds_tags_read_movie(DsSource *source, DsTagFunc found, gpointer data)
{
    walk_boxes(&(Walk){source, found, data}, 0, source->size, 0);
}
