/* Tags, chapters and subtitles in the elements of Matroska and WebM (RFC 9559). */
#include <zlib.h>

#include "stages/extract/cursor.h"
#include "stages/extract/formats/media/tags.h"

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
    CHAPTERS = 0x1043A770,
    EDITION_ENTRY = 0x45B9,
    CHAPTER_ATOM = 0xB6,
    CHAPTER_DISPLAY = 0x80,
    CHAP_STRING = 0x85,
    ATTACHMENTS = 0x1941A469,
    ATTACHED_FILE = 0x61A7,
    FILE_MEDIA_TYPE = 0x4660,
    TRACKS = 0x1654AE6B,
    TRACK_ENTRY = 0xAE,
    TRACK_NUMBER = 0xD7,
    CODEC_ID = 0x86,
    CONTENT_ENCODINGS = 0x6D80,
    CLUSTER = 0x1F43B675,
    BLOCK_GROUP = 0xA0,
    BLOCK = 0xA1,
    SIMPLE_BLOCK = 0xA3,
};

enum {
    LONGEST_VALUE = 1 << 20,
    MOST_TRACKS = 1024,
    LACING = 0x06,
};

static const gint64 matroska_epoch = 978307200;

/* Fields come before the words of a subtitle. */
typedef struct {
    const char *id;
    char separator;
    guint fields;
} Codec;

static const Codec codecs[] = {
    {"S_TEXT/UTF8"},        {"S_TEXT/ASCII"},  {"S_TEXT/WEBVTT"}, {"S_TEXT/ASS", ',', 8},
    {"S_TEXT/SSA", ',', 8}, {"S_ASS", ',', 8}, {"S_SSA", ',', 8}, {"D_WEBVTT/", '\n', 2},
};

typedef struct {
    guint64 number;
    const Codec *codec; /* NULL unless it is of subtitles */
    gboolean encoded;
} Track;

typedef struct {
    DsSource *source;
    DsTagFunc found;
    gpointer data;
    char *tag_name;
    Track *tracks, *track; /* the first is a stand-in, and `track` the latest */
    gboolean has_subtitles;
} Walk;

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

static void note_codec(Walk *walk, const char *id)
{
    for (gsize i = 0; i < G_N_ELEMENTS(codecs); i++)
        walk->track->codec = g_str_has_prefix(id, codecs[i].id) ? &codecs[i] : walk->track->codec;
    walk->has_subtitles |= walk->track->codec != NULL;
    if (!walk->track->codec && g_str_has_prefix(id, "S_"))
        walk->found(DS_TAG_UNREAD, "its subtitles", walk->data);
}

static void read_value(Walk *walk, guint64 id, guint64 offset, guint64 size)
{
    g_autoptr(GBytes) body = ds_source_slice(walk->source, offset, MIN(size, LONGEST_VALUE));
    DsCursor value = ds_cursor_of(body);
    g_autofree char *text = g_strndup((const char *)value.data, value.size);
    if (id == TAG_NAME) {
        g_free(walk->tag_name);
        walk->tag_name = g_ascii_strup(text, -1);
    } else if (id == DATE) {
        ds_tags_tell_time(matroska_epoch + (gint64)ds_cursor_u64_be(&value) / 1000000000, walk->found, walk->data);
    } else if (id == TRACK_NUMBER) {
        while (ds_cursor_left(&value))
            walk->track->number = walk->track->number << 8 | ds_cursor_u8(&value);
    } else if (id == CODEC_ID) {
        note_codec(walk, text);
    } else if (id == FILE_MEDIA_TYPE) {
        if (!strstr(text, "font") && !strstr(text, "opentype"))
            walk->found(DS_TAG_UNREAD, "its attachments", walk->data);
    } else if (id != TAG_STRING || walk->tag_name) {
        walk->found(id == TITLE ? "TITLE" : id == CHAP_STRING ? "CHAPTER" : walk->tag_name, text, walk->data);
    }
}

/* NULL if it is encoded in another way than by zlib. */
static char *decode_frame(const Track *track, DsCursor frame)
{
    if (!track->encoded)
        return g_strndup((const char *)frame.data, frame.size);
    g_autofree char *inflated = g_malloc(LONGEST_VALUE);
    uLongf size = LONGEST_VALUE;
    return uncompress((Bytef *)inflated, &size, frame.data, frame.size) == Z_OK ? g_strndup(inflated, size) : NULL;
}

static void tell_subtitle(const Walk *walk, const Codec *codec, const char *frame)
{
    for (guint i = 0; i < codec->fields && strchr(frame, codec->separator); i++)
        frame = strchr(frame, codec->separator) + 1;
    g_autoptr(GString) words = g_string_new(frame);
    if (codec->separator == ',') {
        g_string_replace(words, "\\N", "\n", 0);
        g_string_replace(words, "\\n", " ", 0);
        g_string_replace(words, "\\h", " ", 0);
    }
    ds_tags_tell_subtitle(words->str, walk->found, walk->data);
}

/* Section 10.1. `start` is at the block's first bytes. */
static void read_block(const Walk *walk, DsCursor start, guint64 offset, guint64 size)
{
    guint64 number = read_vint(&start, FALSE);
    const Track *track = walk->track;
    while (track > walk->tracks && track->number != number)
        track--;
    if (!track->codec)
        return;
    g_autoptr(GBytes) bytes = ds_source_slice(walk->source, offset, MIN(size, LONGEST_VALUE));
    DsCursor block = ds_cursor_of(bytes);
    read_vint(&block, FALSE);
    ds_cursor_skip(&block, 2); /* timestamp */
    gboolean laced = ds_cursor_u8(&block) & LACING;
    g_autofree char *frame = laced ? NULL : decode_frame(track, ds_cursor_sub(&block, ds_cursor_left(&block)));
    if (frame)
        tell_subtitle(walk, track->codec, frame);
    else
        walk->found(DS_TAG_UNREAD, "its subtitles", walk->data);
}

/* Returns whether to go into the element. Ids are unique, so it does not matter where one ends, which a live recording
 * does not say. */
static gboolean visit(Walk *walk, guint64 id, DsCursor start, guint64 offset, guint64 size)
{
    switch (id) {
    case SEGMENT:
    case INFO:
    case TAGS:
    case TAG:
    case SIMPLE_TAG:
    case CHAPTERS:
    case EDITION_ENTRY:
    case CHAPTER_ATOM:
    case CHAPTER_DISPLAY:
    case ATTACHMENTS:
    case ATTACHED_FILE:
    case TRACKS:
    case BLOCK_GROUP:
        return TRUE;
    case CLUSTER:
        return walk->has_subtitles;
    case TRACK_ENTRY:
        return walk->track < walk->tracks + MOST_TRACKS - 1 && ++walk->track;
    case CONTENT_ENCODINGS:
        walk->track->encoded = TRUE;
        return FALSE;
    case BLOCK:
    case SIMPLE_BLOCK:
        read_block(walk, start, offset, size);
        return FALSE;
    case TITLE:
    case DATE:
    case TAG_NAME:
    case TAG_STRING:
    case CHAP_STRING:
    case FILE_MEDIA_TYPE:
    case TRACK_NUMBER:
    case CODEC_ID:
        read_value(walk, id, offset, size);
        return FALSE;
    default:
        return FALSE;
    }
}

void ds_tags_read_matroska(DsSource *source, DsTagFunc found, gpointer data)
{
    g_autofree Track *tracks = g_new0(Track, MOST_TRACKS);
    Walk walk = {source, found, data, .tracks = tracks, .track = tracks};
    for (guint64 offset = 0; offset < source->size;) {
        guint8 bytes[24];
        DsCursor header = ds_cursor(bytes, ds_source_read(source, bytes, sizeof bytes, offset));
        guint64 id = read_vint(&header, TRUE), size = read_vint(&header, FALSE);
        if (header.overrun)
            break;
        offset += header.offset;
        size = MIN(size, source->size - offset);
        offset += visit(&walk, id, header, offset, size) ? 0 : size;
    }
    g_free(walk.tag_name);
}
