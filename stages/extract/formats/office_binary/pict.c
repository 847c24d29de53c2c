#include "stages/extract/formats/office_binary/pict.h"

#include "stages/extract/formats/office_binary/metafile.h"
#include "stages/extract/formats/office_binary/pict_bitmap.h"
#include "stages/extract/formats/office_binary/records.h"

#define FILE_HEADER_SIZE 512
#define VERSION_OFFSET 10
#define MAC_ROMAN 10000

/* QuickTime sets this pen before its notice that "a decompressor is needed to see this picture". */
#define NOTICE_PEN 0xae

enum {
    OP_PN_SIZE = 0x07,
    OP_BK_PIX_PAT = 0x12,
    OP_FILL_PIX_PAT = 0x14,
    OP_LONG_TEXT = 0x28,
    OP_DH_TEXT = 0x29,
    OP_DH_DV_TEXT = 0x2b,
    OP_BITS_RECT = 0x90,
    OP_BITS_RGN = 0x91,
    OP_PACK_BITS_RECT = 0x98,
    OP_DIRECT_BITS_RGN = 0x9b,
    OP_LONG_COMMENT = 0xa1,
    OP_END_PIC = 0xff,
    OP_COMPRESSED_QUICK_TIME = 0x8200,
};

/* Sizes that the data gives itself. */
enum {
    REGION = -1, /* two bytes, which count themselves */
    SHORT_COUNT = -2,
    LONG_COUNT = -3,
};

/* Table A-2: the size of the data of the opcodes up to `last`. */
static const struct {
    guint16 last;
    gint8 size;
} data_sizes[] = {
    {0x00, 0},           {0x01, REGION}, {0x02, 8},          {0x03, 2},           {0x04, 1},
    {0x05, 2},           {0x07, 4},      {0x08, 2},          {0x0a, 8},           {0x0c, 4},
    {0x0d, 2},           {0x0f, 4},      {0x10, 8},          {0x11, 1},           {0x16, 2},
    {0x19, 0},           {0x1b, 6},      {0x1c, 0},          {0x1d, 6},           {0x1e, 0},
    {0x1f, 6},           {0x20, 8},      {0x21, 4},          {0x22, 6},           {0x23, 2},
    {0x2f, SHORT_COUNT}, {0x37, 8},      {0x3f, 0},          {0x47, 8},           {0x4f, 0},
    {0x57, 8},           {0x5f, 0},      {0x67, 12},         {0x6f, 4},           {0x77, REGION},
    {0x7f, 0},           {0x87, REGION}, {0x8f, 0},          {0x9f, SHORT_COUNT}, {0xa0, 2},
    {0xaf, SHORT_COUNT}, {0xcf, 0},      {0xfe, LONG_COUNT}, {0x80ff, 0},         {0xffff, LONG_COUNT},
};

typedef struct {
    DsCursor picture;
    DsText *text;
    GArray *bands; /* DsPictBitmap: programs draw a large one in strips */
    gboolean in_notice;
} Drawing;

/* Steps to the first opcode after the version, and returns that or 0. */
static guint enter(DsCursor *file)
{
    for (gsize start = 0; start <= FILE_HEADER_SIZE; start += FILE_HEADER_SIZE) {
        DsCursor picture = ds_cursor_at(file, start, file->size);
        gsize stated_size = ds_cursor_u16_be(&picture);
        ds_cursor_seek(&picture, VERSION_OFFSET);
        /* The first version's mark is too short to go by alone. */
        guint version = ds_cursor_match(&picture, "\0\x11\2\xff\x0c\0", 6) && ds_cursor_skip(&picture, 24)     ? 2
                        : (guint16)(picture.size - stated_size) <= 1 && ds_cursor_match(&picture, "\x11\1", 2) ? 1
                                                                                                               : 0;
        if (version) {
            *file = ds_rest(picture);
            return version;
        }
    }
    return 0;
}

gboolean ds_is_pict(DsCursor head)
{
    return enter(&head) != 0;
}

static DsCursor take_data(DsCursor *picture, guint opcode)
{
    if (opcode > OP_END_PIC && opcode < 0x8000)
        return ds_cursor_sub(picture, 2 * (opcode >> 8));
    gsize row = 0;
    while (data_sizes[row].last < opcode)
        row++;
    ds_cursor_skip(picture, opcode == OP_LONG_COMMENT ? 2 : 0); /* its kind */
    switch (data_sizes[row].size) {
    case REGION:
        return ds_cursor_sub(picture, ds_cursor_u16_be(picture) - 2U);
    case SHORT_COUNT:
        return ds_cursor_sub(picture, ds_cursor_u16_be(picture));
    case LONG_COUNT:
        return ds_cursor_sub(picture, ds_cursor_u32_be(picture));
    default:
        return ds_cursor_sub(picture, data_sizes[row].size);
    }
}

static void read_string(Drawing *drawing, guint opcode)
{
    DsCursor *picture = &drawing->picture;
    ds_cursor_skip(picture, opcode == OP_LONG_TEXT ? 4 : opcode == OP_DH_DV_TEXT ? 2 : 1);
    DsCursor string = ds_cursor_sub(picture, ds_cursor_u8(picture));
    if (drawing->in_notice)
        return;
    ds_text_separate(drawing->text, opcode == OP_DH_TEXT ? ' ' : '\n');
    ds_text_append_charset(drawing->text, string.data, string.size, ds_charset_or_western(MAC_ROMAN));
}

static void read_bitmap(Drawing *drawing, guint opcode)
{
    GArray *bands = drawing->bands;
    DsPictBitmap bitmap = ds_pict_take_bitmap(&drawing->picture, opcode);
    if (drawing->picture.overrun || !bitmap.height)
        return;
    const DsPictBitmap *above = bands->len ? &g_array_index(bands, DsPictBitmap, bands->len - 1) : NULL;
    if (above && (above->width != bitmap.width || above->bottom != bitmap.top)) {
        ds_pict_show_bitmaps(bands, drawing->text);
        g_array_set_size(bands, 0);
    }
    g_array_append_val(bands, bitmap);
}

/* After fixed fields come a matte, a mask and an image description, and then an image file such as a JPEG. */
static void read_quick_time(DsCursor data, DsText *text)
{
    ds_cursor_seek(&data, 38);
    guint64 matte_size = ds_cursor_u32_be(&data);
    ds_cursor_seek(&data, 64);
    ds_cursor_skip(&data, ds_cursor_u32_be(&data) + matte_size);
    for (guint descriptions = matte_size ? 2 : 1; descriptions; descriptions--)
        ds_cursor_skip(&data, ds_cursor_u32_be(&data) - 4U);
    ds_text_image(text, ds_rest(data));
}

static void read_operation(Drawing *drawing, guint opcode)
{
    if (opcode >= OP_LONG_TEXT && opcode <= OP_DH_DV_TEXT) {
        read_string(drawing, opcode);
    } else if (opcode == OP_BITS_RECT || opcode == OP_BITS_RGN ||
               (opcode >= OP_PACK_BITS_RECT && opcode <= OP_DIRECT_BITS_RGN)) {
        read_bitmap(drawing, opcode);
    } else if (opcode >= OP_BK_PIX_PAT && opcode <= OP_FILL_PIX_PAT) {
        ds_pict_skip_pattern(&drawing->picture);
    } else {
        DsCursor data = take_data(&drawing->picture, opcode);
        if (opcode == OP_PN_SIZE)
            drawing->in_notice = ds_cursor_u16_be(&data) == NOTICE_PEN;
        else if (opcode == OP_COMPRESSED_QUICK_TIME)
            read_quick_time(data, drawing->text);
    }
}

void ds_pict_text(DsCursor picture, DsText *text)
{
    g_autoptr(GArray) bands = g_array_new(FALSE, FALSE, sizeof(DsPictBitmap));
    guint version = enter(&picture);
    Drawing drawing = {picture, text, bands};
    while (!drawing.picture.overrun) {
        ds_cursor_skip(&drawing.picture, version == 2 ? drawing.picture.offset % 2 : 0);
        guint opcode = version == 1 ? ds_cursor_u8(&drawing.picture) : ds_cursor_u16_be(&drawing.picture);
        if (opcode == OP_END_PIC)
            break;
        read_operation(&drawing, opcode);
    }
    ds_pict_show_bitmaps(bands, text);
    ds_text_separate(text, '\n');
    if (drawing.picture.overrun)
        ds_text_damaged_picture(text);
}
