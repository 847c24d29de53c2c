#include "stages/extract/formats/office_binary/art.h"

#include "stages/extract/formats/office_binary/metafile.h"
#include "stages/extract/formats/office_binary/reader.h"

#define GUID_SIZE 16
#define METAFILE_HEADER_SIZE 34
#define FBSE_SIZE 36
#define COMPRESSION_DEFLATE 0

/* 2.2 */
enum {
    ART_FBSE = 0xf007,
    ART_FOPT = 0xf00b,
    ART_BLIP_EMF = 0xf01a,
    ART_BLIP_PICT = 0xf01c,
    ART_BLIP_JPEG = 0xf01d,
    ART_BLIP_DIB = 0xf01f,
    ART_BLIP_TIFF = 0xf029,
    ART_BLIP_CMYK_JPEG = 0xf02a,
    ART_TERTIARY_FOPT = 0xf122,
};

/* 2.3 */
enum {
    PROPERTY_GTEXT_UNICODE = 0x00c0,
    PROPERTY_PIB = 0x0104,
    PROPERTY_FILL_BLIP = 0x0186,
    PROPERTY_DESCRIPTION = 0x0381,
    PROPERTY_HYPERLINK = 0x0382,
    PROPERTY_TOOLTIP = 0x038d,
    PROPERTY_ID_MASK = 0x3fff,
    PROPERTY_COMPLEX = 0x8000,
};

enum {
    LINK_HAS_MONIKER = 0x1,
    LINK_HAS_DISPLAY_NAME = 0x10,
    LINK_HAS_FRAME_NAME = 0x80,
    LINK_MONIKER_IS_STRING = 0x100,
    URL_MONIKER = 0x79eac9e0,
    FILE_MONIKER = 0x303,
};

struct DsArt {
    DsText *text;
    DsCursor delay_stream;
    GArray *store;     /* DsCursor: where each picture's record starts */
    GHashTable *shown; /* addresses of picture data */
};

gboolean ds_art_next(DsCursor *records, DsArtRecord *record)
{
    if (ds_cursor_left(records) < DS_ART_HEADER_SIZE)
        return FALSE;
    guint version_and_instance = ds_cursor_u16(records);
    record->container = (version_and_instance & 0xf) == 0xf;
    record->instance = version_and_instance >> 4;
    record->type = ds_cursor_u16(records);
    record->body = ds_cursor_sub(records, ds_cursor_u32(records));
    return TRUE;
}

DsArt *ds_art_new(DsText *text, DsCursor delay_stream)
{
    DsArt *art = g_new(DsArt, 1);
    *art = (DsArt){text, delay_stream, g_array_new(FALSE, FALSE, sizeof(DsCursor)), g_hash_table_new(NULL, NULL)};
    return art;
}

void ds_art_free(DsArt *art)
{
    g_array_unref(art->store);
    g_hash_table_unref(art->shown);
    g_free(art);
}

void ds_text_line(DsText *text, DsCursor string, const char *charset)
{
    g_autofree char *line = ds_decode(string, charset);
    if (!*line)
        return;
    ds_text_separate(text, '\n');
    ds_text_append(text, g_strdelimit(line, "\r\v", '\n'), -1);
    ds_text_separate(text, '\n');
}

static DsCursor take_link_string(DsCursor *link)
{
    return ds_cursor_sub(link, 2 * (guint64)ds_cursor_u32(link));
}

static void write_moniker(DsCursor link, DsText *text)
{
    guint32 kind = ds_u32_at(ds_cursor_sub(&link, GUID_SIZE), 0);
    if (kind == URL_MONIKER) {
        ds_text_line(text, ds_cursor_sub(&link, ds_cursor_u32(&link)), DS_UTF16LE);
    } else if (kind == FILE_MONIKER) {
        ds_cursor_skip(&link, 2); /* cAnti */
        DsCursor ansi = ds_cursor_sub(&link, ds_cursor_u32(&link));
        ds_cursor_skip(&link, 24);
        DsCursor extension = ds_cursor_sub(&link, ds_cursor_u32(&link));
        DsCursor wide = ds_cursor_at(&extension, 6, extension.size);
        ds_text_line(text, wide.size ? wide : ansi, wide.size ? DS_UTF16LE : DS_WINDOWS_1252);
    }
}

void ds_hyperlink_text(DsCursor link, DsText *text)
{
    ds_cursor_skip(&link, GUID_SIZE + 4); /* and streamVersion */
    guint32 flags = ds_cursor_u32(&link);
    if (flags & LINK_HAS_DISPLAY_NAME)
        take_link_string(&link);
    if (flags & LINK_HAS_FRAME_NAME)
        take_link_string(&link);
    if (flags & LINK_MONIKER_IS_STRING)
        ds_text_line(text, take_link_string(&link), DS_UTF16LE);
    else if (flags & LINK_HAS_MONIKER)
        write_moniker(link, text);
}

guint ds_art_picture_header_size(guint type)
{
    if (type >= ART_BLIP_EMF && type <= ART_BLIP_PICT)
        return METAFILE_HEADER_SIZE;
    return (type >= ART_BLIP_JPEG && type <= ART_BLIP_DIB) || type == ART_BLIP_TIFF || type == ART_BLIP_CMYK_JPEG;
}

/* 2.2.23 */
static void show_picture(DsArt *art, DsArtRecord blip)
{
    guint header_size = ds_art_picture_header_size(blip.type);
    if (!header_size || !g_hash_table_add(art->shown, (gpointer)blip.body.data))
        return;
    ds_cursor_skip(&blip.body, blip.instance % 2 ? 2 * GUID_SIZE : GUID_SIZE);
    DsCursor header = ds_cursor_sub(&blip.body, header_size), data = ds_rest(blip.body);
    if (header_size == METAFILE_HEADER_SIZE) {
        gboolean sound = TRUE;
        g_autoptr(GBytes) inflated = ds_u8_at(header, 32) == COMPRESSION_DEFLATE ? ds_inflate(data, &sound) : NULL;
        if ((!ds_metafile_text(inflated ? ds_cursor_of(inflated) : data, art->text) && data.size) || !sound)
            ds_text_damaged_picture(art->text);
    } else if (blip.type == ART_BLIP_DIB) {
        ds_text_bitmap(art->text, data);
    } else {
        ds_text_image(art->text, data);
    }
}

static void show_stored(DsArt *art, guint32 index)
{
    DsArtRecord blip;
    DsCursor place = index < art->store->len ? g_array_index(art->store, DsCursor, index) : ds_cursor(NULL, 0);
    if (ds_art_next(&place, &blip))
        show_picture(art, blip);
}

/* 2.2.32 */
static void store_picture(DsArt *art, DsCursor entry)
{
    DsCursor place = ds_cursor_at(&entry, FBSE_SIZE + ds_u8_at(entry, 33), entry.size);
    if (!place.size && ds_u32_at(entry, 24)) /* cRef */
        place = ds_cursor_at(&art->delay_stream, ds_u32_at(entry, 28), art->delay_stream.size);
    g_array_append_val(art->store, place);
}

/* 2.2.9 */
static void read_properties(DsArt *art, const DsArtRecord *record)
{
    DsCursor values = record->body;
    DsCursor table = ds_cursor_sub(&values, 6 * record->instance);
    while (ds_cursor_left(&table)) {
        guint opid = ds_cursor_u16(&table), id = opid & PROPERTY_ID_MASK;
        guint32 op = ds_cursor_u32(&table);
        DsCursor value = ds_cursor_sub(&values, opid & PROPERTY_COMPLEX ? op : 0);
        if (id == PROPERTY_GTEXT_UNICODE || id == PROPERTY_DESCRIPTION || id == PROPERTY_TOOLTIP)
            ds_text_line(art->text, value, DS_UTF16LE);
        else if (id == PROPERTY_HYPERLINK)
            ds_hyperlink_text(value, art->text);
        else if ((id == PROPERTY_PIB || id == PROPERTY_FILL_BLIP) && !value.size)
            show_stored(art, op - 1);
    }
}

void ds_art_read_atom(DsArt *art, const DsArtRecord *record)
{
    if (record->type == ART_FOPT || record->type == ART_TERTIARY_FOPT)
        read_properties(art, record);
    else if (record->type == ART_FBSE)
        store_picture(art, record->body);
    else
        show_picture(art, *record);
}

void ds_art_read(DsArt *art, DsCursor records)
{
    DsArtRecord record;
    for (gsize start = records.offset; ds_art_next(&records, &record); start = records.offset) {
        if (record.container)
            ds_cursor_seek(&records, start + DS_ART_HEADER_SIZE);
        else
            ds_art_read_atom(art, &record);
    }
}

void ds_art_finish(DsArt *art)
{
    for (guint i = 0; i < art->store->len; i++)
        show_stored(art, i);
}
