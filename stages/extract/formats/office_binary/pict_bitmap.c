#include "stages/extract/formats/office_binary/pict_bitmap.h"

#include "stages/extract/formats/office_binary/metafile.h"
#include "stages/extract/formats/office_binary/records.h"

#define IS_PIXMAP 0x8000
#define ROW_BYTES_MASK 0x7fff
#define BY_POSITION 0x8000 /* of a ColorTable */
#define DITHER_PAT 2
#define LEAST_PACKED_ROW 8
#define MAX_PIXELS (1 << 28)

enum {
    PACK_BITS_RECT = 0x98,
    DIRECT_BITS_RECT = 0x9a,
};

enum {
    PACK_NONE = 1,
    PACK_DROP_PADDING = 2,
};

static DsCursor take_row(DsCursor *rows, const DsPictBitmap *bitmap)
{
    if (!bitmap->packed)
        return ds_cursor_sub(rows, bitmap->pack_type == PACK_DROP_PADDING ? 3 * bitmap->width : bitmap->row_bytes);
    return ds_cursor_sub(rows, bitmap->row_bytes > 250 ? ds_cursor_u16_be(rows) : ds_cursor_u8(rows));
}

/* A BitMap, or a PixMap with its ColorTable. */
static DsPictBitmap take_map(DsCursor *picture, gboolean direct)
{
    ds_cursor_skip(picture, direct ? 4 : 0); /* baseAddr */
    guint row_bytes = ds_cursor_u16_be(picture);
    DsPictBitmap bitmap = {.row_bytes = row_bytes & ROW_BYTES_MASK, .depth = 1, .colours = ds_cursor(NULL, 0)};
    guint top = ds_cursor_u16_be(picture), left = ds_cursor_u16_be(picture);
    bitmap.height = (guint16)(ds_cursor_u16_be(picture) - top);
    bitmap.width = (guint16)(ds_cursor_u16_be(picture) - left);
    if (direct || row_bytes & IS_PIXMAP) {
        DsCursor pixmap = ds_cursor_sub(picture, 36);
        bitmap.pack_type = direct ? ds_u8_at(pixmap, 3) : 0;
        bitmap.depth = ds_u8_at(pixmap, 19);
        bitmap.components = ds_u8_at(pixmap, 21);
    }
    if (!direct && row_bytes & IS_PIXMAP) {
        DsCursor count = ds_cursor_at(picture, picture->offset + 6, 2);
        bitmap.colours = ds_cursor_sub(picture, 8 + 8 * (guint16)(ds_cursor_u16_be(&count) + 1));
    }
    bitmap.packed =
        bitmap.row_bytes >= LEAST_PACKED_ROW && bitmap.pack_type != PACK_NONE && bitmap.pack_type != PACK_DROP_PADDING;
    picture->overrun |= !bitmap.width || !bitmap.depth || bitmap.depth > 32 || bitmap.depth & (bitmap.depth - 1) ||
                        bitmap.width * bitmap.depth > 8 * bitmap.row_bytes;
    return bitmap;
}

static void skip_rows(DsCursor *picture, const DsPictBitmap *bitmap)
{
    for (guint y = 0; y < bitmap->height && !picture->overrun; y++)
        take_row(picture, bitmap);
}

DsPictBitmap ds_pict_take_bitmap(DsCursor *picture, guint opcode)
{
    DsPictBitmap bitmap = take_map(picture, opcode >= DIRECT_BITS_RECT);
    ds_cursor_skip(picture, 8); /* srcRect */
    DsCursor place = ds_cursor_sub(picture, 10);
    bitmap.top = (gint16)ds_cursor_u16_be(&place);
    ds_cursor_skip(&place, 2);
    bitmap.bottom = (gint16)ds_cursor_u16_be(&place);
    if (opcode % 2) /* maskRgn */
        ds_cursor_skip(picture, ds_cursor_u16_be(picture) - 2U);
    bitmap.packed &= opcode >= PACK_BITS_RECT;
    bitmap.rows = ds_rest(*picture);
    skip_rows(picture, &bitmap);
    return bitmap;
}

void ds_pict_skip_pattern(DsCursor *picture)
{
    gboolean is_one_colour = ds_cursor_u16_be(picture) == DITHER_PAT;
    ds_cursor_skip(picture, is_one_colour ? 14 : 8);
    if (is_one_colour)
        return;
    DsPictBitmap pattern = take_map(picture, FALSE);
    skip_rows(picture, &pattern);
}

/* PackBits, over pixels of 16 bits or else over bytes. */
static DsCursor unpack(DsCursor packed, const DsPictBitmap *bitmap, GString *row)
{
    guint unit = bitmap->depth == 16 ? 2 : 1;
    for (g_string_truncate(row, 0); ds_cursor_left(&packed) && row->len < bitmap->row_bytes;) {
        guint flag = ds_cursor_u8(&packed);
        DsCursor run = ds_cursor_sub(&packed, flag < 128 ? (flag + 1) * unit : flag > 128 ? unit : 0);
        for (guint count = flag > 128 ? 257 - flag : 1; count; count--)
            g_string_append_len(row, (const char *)run.data, (gssize)run.size);
    }
    return ds_cursor(row->str, row->len);
}

static guint8 grey_of(guint red, guint green, guint blue)
{
    return (red * 77 + green * 150 + blue * 29) >> 8;
}

static void read_greys(DsCursor table, guint8 greys[256])
{
    greys[0] = 0xff; /* without a table, a set bit is black */
    ds_cursor_skip(&table, 4);
    gboolean by_position = ds_cursor_u16_be(&table) & BY_POSITION;
    ds_cursor_skip(&table, 2);
    for (guint i = 0; ds_cursor_left(&table); i++) {
        DsCursor colour = ds_cursor_sub(&table, 8);
        greys[by_position ? i % 256 : ds_u8_at(colour, 1)] =
            grey_of(ds_u8_at(colour, 2), ds_u8_at(colour, 4), ds_u8_at(colour, 6));
    }
}

static guint8 pixel_at(const DsPictBitmap *bitmap, DsCursor row, guint x, const guint8 *greys)
{
    if (bitmap->depth <= 8) {
        guint bit = x * bitmap->depth;
        return greys[ds_u8_at(row, bit / 8) >> (8 - bitmap->depth - bit % 8) & ((1 << bitmap->depth) - 1)];
    }
    if (bitmap->depth == 16) {
        guint pixel = GUINT16_SWAP_LE_BE(ds_u16_at(row, 2 * x));
        return grey_of(pixel >> 7 & 0xf8, pixel >> 2 & 0xf8, pixel << 3 & 0xf8);
    }
    /* A packed row has its components one after another, and alpha first if there is any. */
    guint step = bitmap->packed ? bitmap->width : 1;
    guint red = bitmap->packed                           ? x + (bitmap->components == 4 ? step : 0)
                : bitmap->pack_type == PACK_DROP_PADDING ? 3 * x
                                                         : 4 * x + 1;
    return grey_of(ds_u8_at(row, red), ds_u8_at(row, red + step), ds_u8_at(row, red + 2 * step));
}

static void draw_band(DsPictBitmap bitmap, GString *pixels)
{
    g_autoptr(GString) unpacked = g_string_new(NULL);
    guint8 greys[256] = {0};
    read_greys(bitmap.colours, greys);
    for (guint y = 0; y < bitmap.height; y++) {
        DsCursor row = take_row(&bitmap.rows, &bitmap);
        row = bitmap.packed ? unpack(row, &bitmap, unpacked) : row;
        for (guint x = 0; x < bitmap.width; x++)
            g_string_append_c(pixels, (char)pixel_at(&bitmap, row, x, greys));
    }
}

static gboolean draw(gpointer data, DsRaster *raster, GError **error)
{
    const GArray *bands = data;
    guint width = g_array_index(bands, DsPictBitmap, 0).width;
    guint64 height = 0;
    for (guint i = 0; i < bands->len; i++)
        height += g_array_index(bands, DsPictBitmap, i).height;
    if (height * width > MAX_PIXELS)
        return ds_fail_cause(error, DS_CAUSE_IMAGE_SIZE, "a picture in it has more than %d pixels", MAX_PIXELS);
    GString *pixels = g_string_sized_new(height * width);
    for (guint i = 0; i < bands->len; i++)
        draw_band(g_array_index(bands, DsPictBitmap, i), pixels);
    *raster = (DsRaster){width, height, width, .pixels = g_string_free_to_bytes(pixels)};
    return TRUE;
}

void ds_pict_show_bitmaps(GArray *bands, DsText *text)
{
    if (bands->len && g_array_index(bands, DsPictBitmap, 0).width >= DS_LEAST_BITMAP_WIDTH)
        ds_text_picture(text, &(DsPicture){.draw = draw, .data = bands});
}
