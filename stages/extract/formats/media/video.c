/* Tags in the boxes of MP4 and QuickTime (ISO 14496-12), and in the elements of Matroska (RFC 9559). */
#include "stages/extract/cursor.h"
#include "stages/extract/formats/media/tags.h"

enum {
    LONGEST_VALUE = 64 << 10,
    DEEPEST = 8,
    MOST_PARTS = 100000,
};

static const gint64 quicktime_epoch = -2082844800, matroska_epoch = 978307200;

typedef struct {
    DsSource *source;
    DsTagFunc found;
    gpointer data;
    guint parts;
    char *tag_name;
} Walk;

static void tell_text(const Walk *walk, const char *key, DsCursor text)
{
    g_autofree char *value = g_strndup((const char *)text.data, text.size);
    walk->found(key, value, walk->data);
}

static void tell_time(const Walk *walk, gint64 unix_seconds)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(unix_seconds);
    g_autofree char *value = time ? g_date_time_format_iso8601(time) : NULL;
    if (value)
        walk->found("CREATED", value, walk->data);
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

static void read_box(const Walk *walk, const guint8 *type, guint64 offset, guint64 size)
{
    g_autoptr(GBytes) bytes = ds_source_slice(walk->source, offset, MIN(size, LONGEST_VALUE));
    DsCursor body = ds_cursor_of(bytes);
    if (memcmp(type, "mvhd", 4) == 0) {
        guint64 seconds = ds_cursor_u32_be(&body) >> 24 ? ds_cursor_u64_be(&body) : ds_cursor_u32_be(&body);
        if (seconds)
            tell_time(walk, quicktime_epoch + (gint64)(seconds & G_MAXINT64));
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
        else if (depth)
            read_box(walk, type, offset + box.offset, size - box.offset);
        offset += size;
    }
}

void ds_tags_read_movie(DsSource *source, DsTagFunc found, gpointer data)
{
    walk_boxes(&(Walk){source, found, data}, 0, source->size, 0);
}

/* RFC 8794, 4. An id keeps the bit that marks its length. */
static guint64 read_vint(DsCursor *cursor, gboolean is_id)
{
    guint8 first = ds_cursor_u8(cursor);
    guint more = 8 - g_bit_storage(first);
    guint64 value = is_id ? first : first & (0x7F >> more);
    cursor->overrun |= !first;
    while (more--)
        value = value << 8 | ds_cursor_u8(cursor);
    return value;
}

static void walk_elements(Walk *walk, guint64 offset, guint64 end, guint depth)
{
    enum {
        SEGMENT = 0x18538067,
        INFO = 0x1549A966,
        TITLE = 0x7BA9,
        DATE = 0x4461,
        TAGS = 0x1254C367,
        TAG = 0x7373,
        SIMPLE_TAG = 0x67C8,
        TAG_NAME = 0x45A3,
        TAG_STRING = 0x4487,
    };
    while (offset < end && walk->parts++ < MOST_PARTS) {
        guint8 bytes[16];
        DsCursor header =
            ds_cursor(bytes, ds_source_read(walk->source, bytes, MIN(sizeof bytes, end - offset), offset));
        guint64 id = read_vint(&header, TRUE), size = read_vint(&header, FALSE);
        if (header.overrun)
            return;
        offset += header.offset;
        size = MIN(size, end - offset);
        gboolean is_value = id == TITLE || id == DATE || id == TAG_NAME || id == TAG_STRING;
        g_autoptr(GBytes) body = is_value ? ds_source_slice(walk->source, offset, MIN(size, LONGEST_VALUE)) : NULL;
        DsCursor value = ds_cursor_of(body);
        if ((id == SEGMENT || id == INFO || id == TAGS || id == TAG || id == SIMPLE_TAG) && depth < DEEPEST) {
            walk_elements(walk, offset, offset + size, depth + 1);
        } else if (id == TAG_NAME) {
            g_free(walk->tag_name);
            walk->tag_name = g_ascii_strup((const char *)value.data, (gssize)value.size);
        } else if (id == DATE) {
            tell_time(walk, matroska_epoch + (gint64)ds_cursor_u64_be(&value) / 1000000000);
        } else if (id == TITLE || (id == TAG_STRING && walk->tag_name)) {
            tell_text(walk, id == TITLE ? "TITLE" : walk->tag_name, value);
        }
        offset += size;
    }
}

void ds_tags_read_matroska(DsSource *source, DsTagFunc found, gpointer data)
{
    Walk walk = {source, found, data};
    walk_elements(&walk, 0, source->size, 0);
    g_free(walk.tag_name);
}
