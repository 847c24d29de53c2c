/* Audio and video: their type, their tags and their subtitles. */
#include "stages/extract/cursor.h"
#include "stages/extract/formats/families.h"
#include "stages/extract/formats/media/tags.h"

typedef void (*TagReader)(DsSource *source, DsTagFunc found, gpointer data);

/* In `start`, '?' stands for any byte. `mark` must also occur in the head. */
typedef struct {
    const char *type;
    const char *start;
    const char *mark;
    TagReader more; /* beside TagLib */
} Kind;

static const Kind kinds[] = {
    {"audio/x-flac", "fLaC"},
    {"audio/x-flac", "ID3", "fLaC"},
    {"audio/mpeg", "ID3"},
    {"audio/vnd.wave", "RIFF????WAVE"},
    {"audio/vnd.wave", "RF64????WAVE"},
    {"video/x-msvideo", "RIFF????AVI ", NULL, ds_tags_read_avi},
    {"audio/x-aiff", "FORM????AIF"},
    {"video/theora", "OggS", "\200theora"},
    {"audio/opus", "OggS", "OpusHead"},
    {"audio/vorbis", "OggS", "\1vorbis"},
    {"audio/ogg", "OggS"},
    {"audio/amr-wb", "#!AMR-WB\n"},
    {"audio/amr", "#!AMR\n"},
    {"audio/midi", "MThd???\6", NULL, ds_tags_read_midi},
    {"audio/basic", ".snd", NULL, ds_tags_read_au},
    {"audio/x-caf", "caff?\1", NULL, ds_tags_read_caf},
    {"video/webm", "\x1A\x45\xDF\xA3", "webm", ds_tags_read_matroska},
    {"video/x-matroska", "\x1A\x45\xDF\xA3", NULL, ds_tags_read_matroska},
    {"audio/mp4", "????ftypM4A", NULL, ds_tags_read_movie},
    {"audio/mp4", "????ftypM4B", NULL, ds_tags_read_movie},
    {"video/x-m4v", "????ftypM4V", NULL, ds_tags_read_movie},
    {"video/3gpp", "????ftyp3g", NULL, ds_tags_read_movie},
    {"video/quicktime", "????ftypqt", NULL, ds_tags_read_movie},
    {"video/mp4", "????ftyp", NULL, ds_tags_read_movie},
    {"video/quicktime", "????moov", "mvhd", ds_tags_read_movie},
    {"video/quicktime", "????wide", "mdat", ds_tags_read_movie},
    {"video/x-ms-wmv", "\x30\x26\xB2\x75\x8E\x66\xCF\x11", "\xC0\xEF\x19\xBC\x4D\x5B"},
    {"audio/x-ms-wma", "\x30\x26\xB2\x75\x8E\x66\xCF\x11"},
    {"video/x-flv", "FLV\1"},
};

/* Streams that are declared in the head, and are not read. */
static const Kind other_subtitles[] = {{NULL, "RIFF????AVI ", "txts"},
                                       {NULL, "RIFF????AVI ", "DXSB"},
                                       {NULL, "OggS", "\200kate"},
                                       {NULL, "OggS", "\1text"}};

static const Kind mpeg_audio = {"audio/mpeg"}, aac = {"audio/x-aac"}, mpeg_video = {"video/mpeg"};

/* TagLib's keys, and Tika's names for them. */
static const char *const tag_names[][2] = {
    {"TITLE", DS_META_TITLE},
    {"ARTIST", DS_META_CREATOR},
    {"ALBUM", "xmpDM:album"},
    {"ALBUMARTIST", "xmpDM:albumArtist"},
    {"COMPOSER", "xmpDM:composer"},
    {"GENRE", "xmpDM:genre"},
    {"DATE", "xmpDM:releaseDate"},
    {"COMMENT", "xmpDM:logComment"},
    {"DESCRIPTION", DS_META_DESCRIPTION},
    {"LYRICS", "xmpDM:lyrics"},
    {"COPYRIGHT", "dc:rights"},
    {"TRACKNUMBER", "xmpDM:trackNumber"},
    {"DISCNUMBER", "xmpDM:discNumber"},
    {"DURATION", "xmpDM:duration"},
    {"LOCATION", "xmpDM:shotLocation"},
    {"MAKE", "tiff:Make"},
    {"MODEL", "tiff:Model"},
};

/* Every tag is text too, but for those that programs keep for themselves. */
static const char *const technical_keys[] = {
    "ACOUSTID*",   "BPS*",         "COMPATIBLE_BRANDS", "COMPILATION",  "CREATED",
    "DURATION*",   "ENCODER*",     "ENCODING*",         "*ITUN*",       "LENGTH",
    "LOCATION",    "MAJOR_BRAND",  "MINOR_VERSION",     "MUSICBRAINZ*", "NUMBER_OF_*",
    "REPLAYGAIN*", "_STATISTICS*",
};

/* A bare number would tell nothing. */
static const char *const labels[][2] = {{"TRACKNUMBER", "track "}, {"DISCNUMBER", "disc "}};

typedef struct {
    DsReader reader;
    DsSource *source;
    const Kind *kind;
    gboolean has_other_subtitles;
    DsMetadata *tags;
    DsText *text;
} Media;

static gboolean matches(const Kind *kind, const DsInput *input)
{
    for (gsize i = 0; kind->start[i]; i++) {
        if (i == input->head_size || (kind->start[i] != '?' && (guint8)kind->start[i] != input->head[i]))
            return FALSE;
    }
    return !kind->mark || memmem(input->head, input->head_size, kind->mark, strlen(kind->mark));
}

/* The size of an MPEG layer III or ADTS frame, or 0 if none starts here. */
static guint frame_size(DsCursor frame, gboolean *is_aac)
{
    static const guint16 kilobits[2][16] = {{0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160},
                                            {0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320}};
    static const guint rates[4] = {44100, 48000, 32000};
    guint32 header = ds_cursor_u32_be(&frame);
    guint version = header >> 19 & 3, layer = header >> 17 & 3, rate = rates[header >> 10 & 3];
    *is_aac = header >> 20 == 0xFFF && layer == 0;
    if (*is_aac)
        return (header & 3) << 11 | ds_cursor_u16_be(&frame) >> 5;
    if (header >> 21 != 0x7FF || layer != 1 || version == 1 || !rate)
        return 0;
    guint bits = 1000 * kilobits[version == 3][header >> 12 & 15];
    return bits ? (version ? 144 : 288) * bits / rate + (header >> 9 & 1) : 0;
}

static const Kind *kind_of(const DsInput *input)
{
    /* Some signatures are letters that could start a text, which has no NUL. */
    if (!memchr(input->head, '\0', input->head_size) && input->head[0] != 0xFF && input->head[0] != '#')
        return NULL;
    for (gsize i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (matches(&kinds[i], input))
            return &kinds[i];
    }
    if (ds_input_has(input, 0, "\0\0\1\xBA", 4) || ds_input_has(input, 0, "\0\0\1\xB3", 4))
        return &mpeg_video;
    /* Bare audio frames have no signature, but one leads to the next. */
    DsCursor head = ds_cursor(input->head, input->head_size);
    gboolean is_aac;
    guint size = frame_size(head, &is_aac);
    return size && frame_size(ds_cursor_at(&head, size, 6), &is_aac) ? (is_aac ? &aac : &mpeg_audio) : NULL;
}

static const char *probe_media(DsInput *input)
{
    const Kind *kind = kind_of(input);
    return kind ? kind->type : NULL;
}

static DsReader *open_media(DsInput *input, const char *type, GError **error)
{
    Media *self = g_new(Media, 1);
    *self = (Media){.source = input->source, .kind = kind_of(input), .tags = ds_metadata_new()};
    for (gsize i = 0; i < G_N_ELEMENTS(other_subtitles); i++)
        self->has_other_subtitles |= matches(&other_subtitles[i], input);
    return &self->reader;
}

static void write_tag(DsText *text, const char *key, const char *value)
{
    for (gsize i = 0; i < G_N_ELEMENTS(technical_keys); i++) {
        if (g_pattern_match_simple(technical_keys[i], key))
            return;
    }
    for (gsize i = 0; i < G_N_ELEMENTS(labels); i++) {
        if (g_str_equal(labels[i][0], key))
            ds_text_append(text, labels[i][1], -1);
    }
    /* A comment or lyrics may have a heading, which follows the key. */
    const char *heading = strchr(key, ':');
    if (heading) {
        ds_text_append(text, heading + 1, -1);
        ds_text_append(text, ": ", -1);
    }
    ds_text_append(text, value, -1);
    ds_text_separate(text, '\n');
}

static void take_tag(const char *key, const char *value, gpointer data)
{
    Media *self = data;
    if (g_str_equal(key, DS_TAG_UNREAD)) {
        ds_text_problem(self->text,
                        g_error_new(DS_CAUSE, DS_CAUSE_UNSUPPORTED,
                                    "%s cannot be read; save them apart, with a program such as ffmpeg", value));
        return;
    }
    if (g_str_equal(key, "CREATED"))
        ds_metadata_set_date(self->tags, DS_META_CREATED, value);
    gsize key_size = strcspn(key, ":");
    for (gsize i = 0; i < G_N_ELEMENTS(tag_names); i++) {
        if (strncmp(key, tag_names[i][0], key_size) == 0 && !tag_names[i][0][key_size])
            ds_metadata_add(self->tags, tag_names[i][1], value);
    }
    g_autofree char *valid_key = g_utf8_make_valid(key, -1);
    write_tag(self->text, valid_key, value);
}

static gboolean write_tags(DsReader *reader, DsText *text, GError **error)
{
    Media *self = (Media *)reader;
    self->text = text;
    if (self->kind->more != ds_tags_read_matroska)
        ds_tags_read(self->source, take_tag, self);
    if (self->kind->more)
        self->kind->more(self->source, take_tag, self);
    if (self->has_other_subtitles)
        take_tag(DS_TAG_UNREAD, "its subtitles", self);
    return TRUE;
}

static void describe(DsReader *reader, DsDescription *description)
{
    const DsMetadata *tags = ((Media *)reader)->tags;
    for (guint i = 0; i < tags->len; i++) {
        const DsMetadataEntry *tag = &g_array_index(tags, DsMetadataEntry, i);
        ds_metadata_add(description->metadata, tag->name, tag->value);
    }
}

static void close_media(DsReader *reader)
{
    g_autofree Media *self = (Media *)reader;
    g_array_unref(self->tags);
}

static const DsFormat media_format = {
    .name = "media",
    .probe = probe_media,
    .open = open_media,
    .text = write_tags,
    .describe = describe,
    .close = close_media,
};

const DsFormat *const ds_media_formats[] = {&media_format, NULL};
