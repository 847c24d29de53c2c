#include "stages/extract/formats/office_binary/metafile.h"

#include "stages/extract/formats/office_binary/pict.h"
#include "stages/extract/formats/office_binary/records.h"

#define BMP_FILE_HEADER_SIZE 14
#define BITMAP_CORE_HEADER_SIZE 12
#define PLACEABLE_HEADER_SIZE 22
#define WMF_HEADER_SIZE 18

enum {
    BI_BITFIELDS = 3,
    BI_JPEG = 4,
    BI_PNG = 5,
};

enum {
    ETO_OPAQUE = 0x2,
    ETO_CLIPPED = 0x4,
    ETO_GLYPH_INDEX = 0x10,
    ETO_NO_RECT = 0x100,
    ETO_SMALL_CHARS = 0x200,
    ETO_PDY = 0x2000,
};

/* [MS-WMF] 2.1.1.1, [MS-EMF] 2.1.1 and [MS-EMFPLUS] 2.1.1.1 */
enum {
    META_CREATEFONTINDIRECT = 0x02fb,
    META_TEXTOUT = 0x0521,
    META_DIBBITBLT = 0x0940,
    META_EXTTEXTOUT = 0x0a32,
    META_DIBSTRETCHBLT = 0x0b41,
    META_SETDIBTODEV = 0x0d33,
    META_STRETCHDIB = 0x0f43,

    EMR_HEADER = 1,
    EMR_COMMENT = 70,
    EMR_BITBLT = 76,
    EMR_STRETCHBLT = 77,
    EMR_SETDIBITSTODEVICE = 80,
    EMR_STRETCHDIBITS = 81,
    EMR_EXTCREATEFONTINDIRECTW = 82,
    EMR_EXTTEXTOUTA = 83,
    EMR_EXTTEXTOUTW = 84,
    EMR_SMALLTEXTOUT = 108,

    EMF_PLUS_HEADER = 0x4001,
    EMF_PLUS_DRAW_STRING = 0x401c,
    EMF_PLUS_DRAW_DRIVER_STRING = 0x4036,
};

const char *ds_charset_of_font(guint character_set, const char *fallback)
{
    static const guint16 code_pages[256] = {
        [0] = 1252,   [77] = 10000, [78] = 932,   [79] = 949,   [80] = 936,   [81] = 950,   [88] = 10029,
        [89] = 10007, [128] = 932,  [129] = 949,  [130] = 1361, [134] = 936,  [136] = 950,  [161] = 1253,
        [162] = 1254, [163] = 1258, [177] = 1255, [178] = 1256, [179] = 1256, [181] = 1255, [186] = 1257,
        [204] = 1251, [222] = 874,  [238] = 1250, [254] = 437,  [255] = 850,
    };
    guint code_page = character_set < G_N_ELEMENTS(code_pages) ? code_pages[character_set] : 0;
    const char *charset = code_page ? ds_charset_from_code_page(code_page) : NULL;
    return charset ? charset : fallback;
}

void ds_text_damaged_picture(DsText *text)
{
    ds_text_problem(text, g_error_new_literal(DS_CAUSE, DS_CAUSE_DAMAGED, "a picture in it is damaged"));
}

void ds_text_unread_picture(DsText *text, const char *kind)
{
    ds_text_problem(text, g_error_new(DS_CAUSE, DS_CAUSE_UNSUPPORTED, "there is no reader for %s", kind));
}

static GBytes *load_image(gpointer data, GError **error)
{
    const DsCursor *image = data;
    return g_bytes_new(image->data, image->size);
}

void ds_text_image(DsText *text, DsCursor image)
{
    if (image.size)
        ds_text_picture(text, &(DsPicture){.load = load_image, .data = &image});
}

/* [MS-WMF] 2.2.2.9 */
static GBytes *load_bitmap(gpointer data, GError **error)
{
    DsCursor bitmap = *(const DsCursor *)data;
    guint32 header_size = ds_u32_at(bitmap, 0);
    gboolean core = header_size == BITMAP_CORE_HEADER_SIZE;
    guint depth = ds_u16_at(bitmap, core ? 10 : 14);
    guint32 compression = core ? 0 : ds_u32_at(bitmap, 16);
    guint32 colours = core ? 0 : ds_u32_at(bitmap, 32);
    if (compression == BI_JPEG || compression == BI_PNG) {
        DsCursor image = ds_cursor_at(&bitmap, header_size, bitmap.size);
        return load_image(&image, error);
    }
    if (!colours && depth <= 8)
        colours = 1U << depth;
    if (compression == BI_BITFIELDS && header_size == DS_BITMAP_INFO_HEADER_SIZE)
        colours += 3;
    guint32 fields[] = {GUINT32_TO_LE(BMP_FILE_HEADER_SIZE + bitmap.size), 0,
                        GUINT32_TO_LE(BMP_FILE_HEADER_SIZE + header_size + colours * (core ? 3 : 4))};
    GString *file = g_string_new("BM");
    g_string_append_len(file, (const char *)fields, sizeof fields);
    g_string_append_len(file, (const char *)bitmap.data, (gssize)bitmap.size);
    return g_string_free_to_bytes(file);
}

void ds_text_bitmap(DsText *text, DsCursor bitmap)
{
    if (ds_u16_at(bitmap, 4) >= DS_LEAST_BITMAP_WIDTH)
        ds_text_picture(text, &(DsPicture){.load = load_bitmap, .data = &bitmap});
}

typedef struct {
    DsText *text;
    const char *charset;
    gint64 end_x, y; /* where the last string ended */
    gint64 letter_width;
    gboolean dual; /* the EMF+ records are repeated as plain ones */
} Canvas;

/* Programs draw a word in several pieces, so only a gap parts two strings. `advances` may be empty. */
static void draw_string(Canvas *canvas, gint32 x, gint32 y, DsCursor string, const char *charset, DsCursor advances,
                        guint advance_size)
{
    gint64 width = 0, count = 0;
    for (; ds_cursor_left(&advances) >= advance_size; count++)
        width += (gint16)ds_u16_at(ds_cursor_sub(&advances, advance_size), 0);
    /* Where letters come one by one, spaces do too, and the places are rough. */
    gint64 slack = count == 1 ? MAX(width, canvas->letter_width) : width / MAX(4 * count, 1);
    if (y != canvas->y)
        ds_text_separate(canvas->text, '\n');
    else if (!count || ABS(x - canvas->end_x) > slack)
        ds_text_separate(canvas->text, ' ');
    ds_text_append_charset(canvas->text, string.data, string.size, charset);
    canvas->end_x = x + width;
    canvas->y = y;
    canvas->letter_width = width / MAX(count, 1);
}

/* Glyph numbers mean something only in a font that the file does not hold. */
static gboolean draws_characters(Canvas *canvas, guint options)
{
    if (options & ETO_GLYPH_INDEX)
        ds_text_unread_picture(canvas->text, "text that a metafile draws by the numbers of its glyphs");
    return !(options & ETO_GLYPH_INDEX);
}

/* All fonts agree on ASCII, so the last one that is not Western serves for all. */
static void note_font(Canvas *canvas, guint character_set)
{
    if (character_set)
        canvas->charset = ds_charset_of_font(character_set, canvas->charset);
}

static void read_wmf_record(Canvas *canvas, guint function, DsCursor record)
{
    switch (function) {
    case META_CREATEFONTINDIRECT:
        note_font(canvas, ds_u8_at(record, 13));
        break;
    case META_TEXTOUT: {
        DsCursor string = ds_cursor_sub(&record, ds_cursor_u16(&record));
        ds_cursor_skip(&record, string.size % 2);
        gint16 y = (gint16)ds_cursor_u16(&record), x = (gint16)ds_cursor_u16(&record);
        draw_string(canvas, x, y, string, canvas->charset, ds_cursor(NULL, 0), 2);
        break;
    }
    case META_EXTTEXTOUT: {
        gint16 y = (gint16)ds_cursor_u16(&record), x = (gint16)ds_cursor_u16(&record);
        guint length = ds_cursor_u16(&record), options = ds_cursor_u16(&record);
        ds_cursor_skip(&record, options & (ETO_OPAQUE | ETO_CLIPPED) ? 8 : 0);
        DsCursor string = ds_cursor_sub(&record, length);
        ds_cursor_skip(&record, length % 2);
        if (length && draws_characters(canvas, options))
            draw_string(canvas, x, y, string, canvas->charset, ds_cursor_sub(&record, 2 * length), 2);
        break;
    }
    case META_DIBBITBLT:
        ds_text_bitmap(canvas->text, ds_cursor_at(&record, 16, record.size));
        break;
    case META_SETDIBTODEV:
        ds_text_bitmap(canvas->text, ds_cursor_at(&record, 18, record.size));
        break;
    case META_DIBSTRETCHBLT:
        ds_text_bitmap(canvas->text, ds_cursor_at(&record, 20, record.size));
        break;
    case META_STRETCHDIB:
        ds_text_bitmap(canvas->text, ds_cursor_at(&record, 22, record.size));
        break;
    default:
        break;
    }
}

static void read_emf_plus(Canvas *canvas, DsCursor records)
{
    while (ds_cursor_left(&records)) {
        DsCursor header = ds_cursor_sub(&records, 12);
        DsCursor record = ds_cursor_sub(&records, ds_u32_at(header, 8));
        DsCursor string = {0};
        guint type = ds_u16_at(header, 0);
        if (type == EMF_PLUS_HEADER)
            canvas->dual = ds_u16_at(header, 2) & 1;
        else if (type == EMF_PLUS_DRAW_STRING)
            string = ds_cursor_at(&record, 28, 2 * (guint64)ds_u32_at(record, 8));
        else if (type == EMF_PLUS_DRAW_DRIVER_STRING && ds_u32_at(record, 4) & 1) /* characters, not glyphs */
            string = ds_cursor_at(&record, 16, 2 * (guint64)ds_u32_at(record, 12));
        if (string.size && !canvas->dual)
            draw_string(canvas, 0, 0, string, DS_UTF16LE, ds_cursor(NULL, 0), 2);
    }
}

/* [MS-EMF] 2.2.5. Offsets count from the start of the record. */
static void read_emr_text(Canvas *canvas, DsCursor record, gboolean wide)
{
    guint64 length = ds_u32_at(record, 44);
    guint options = ds_u32_at(record, 52), advance_size = options & ETO_PDY ? 8 : 4;
    guint32 advances_at = ds_u32_at(record, options & ETO_NO_RECT ? 56 : 72);
    if (length && draws_characters(canvas, options))
        draw_string(canvas, (gint32)ds_u32_at(record, 36), (gint32)ds_u32_at(record, 40),
                    ds_cursor_at(&record, ds_u32_at(record, 48), length << wide), wide ? DS_UTF16LE : canvas->charset,
                    ds_cursor_at(&record, advances_at, advances_at ? length * advance_size : 0), advance_size);
}

static void read_emf_record(Canvas *canvas, guint32 type, DsCursor record)
{
    switch (type) {
    case EMR_EXTCREATEFONTINDIRECTW:
        note_font(canvas, ds_u8_at(record, 35));
        break;
    case EMR_EXTTEXTOUTA:
    case EMR_EXTTEXTOUTW:
        read_emr_text(canvas, record, type == EMR_EXTTEXTOUTW);
        break;
    case EMR_SMALLTEXTOUT: {
        guint options = ds_u32_at(record, 20);
        gboolean wide = !(options & ETO_SMALL_CHARS);
        if (draws_characters(canvas, options))
            draw_string(canvas, (gint32)ds_u32_at(record, 8), (gint32)ds_u32_at(record, 12),
                        ds_cursor_at(&record, options & ETO_NO_RECT ? 36 : 52, (guint64)ds_u32_at(record, 16) << wide),
                        wide ? DS_UTF16LE : DS_WINDOWS_1252, ds_cursor(NULL, 0), 2);
        break;
    }
    case EMR_BITBLT:
    case EMR_STRETCHBLT:
    case EMR_SETDIBITSTODEVICE:
    case EMR_STRETCHDIBITS: {
        guint32 bitmap_at = ds_u32_at(record, type <= EMR_STRETCHBLT ? 84 : 48);
        ds_text_bitmap(canvas->text, ds_cursor_at(&record, bitmap_at, bitmap_at ? record.size : 0));
        break;
    }
    case EMR_COMMENT:
        ds_cursor_seek(&record, 12);
        if (ds_cursor_match(&record, "EMF+", 4))
            read_emf_plus(canvas, ds_rest(record));
        break;
    default:
        break;
    }
}

static gboolean is_emf(DsCursor file)
{
    return ds_cursor_u32(&file) == EMR_HEADER && ds_cursor_seek(&file, 40) && ds_cursor_match(&file, " EMF", 4);
}

/* Steps over the headers. */
static gboolean enter_wmf(DsCursor *file)
{
    if (ds_cursor_match(file, "\xd7\xcd\xc6\x9a", 4))
        ds_cursor_seek(file, PLACEABLE_HEADER_SIZE);
    DsCursor header = ds_cursor_sub(file, WMF_HEADER_SIZE);
    guint type = ds_cursor_u16(&header), words = ds_cursor_u16(&header), version = ds_cursor_u16(&header);
    return type <= 2 && words == WMF_HEADER_SIZE / 2 && (version == 0x100 || version == 0x300);
}

gboolean ds_metafile_text(DsCursor metafile, DsText *text)
{
    Canvas canvas = {.text = text, .charset = DS_WINDOWS_1252, .y = G_MININT64};
    DsCursor whole = metafile;
    if (is_emf(metafile)) {
        for (guint32 size; (size = ds_u32_at(metafile, metafile.offset + 4)) >= 8;) {
            DsCursor record = ds_cursor_sub(&metafile, size);
            read_emf_record(&canvas, ds_u32_at(record, 0), record);
        }
    } else if (enter_wmf(&metafile)) {
        for (guint64 words; (words = ds_cursor_u32(&metafile)) >= 3;) {
            guint function = ds_cursor_u16(&metafile);
            read_wmf_record(&canvas, function, ds_cursor_sub(&metafile, 2 * (words - 3)));
        }
    } else if (ds_is_pict(whole)) {
        ds_pict_text(whole, text);
    } else {
        return FALSE;
    }
    if (canvas.y != G_MININT64)
        ds_text_separate(text, '\n');
    return TRUE;
}

const char *ds_metafile_type(DsCursor head)
{
    if (is_emf(head))
        return "image/emf";
    if (ds_is_pict(head))
        return "image/x-pict";
    return enter_wmf(&head) ? "image/wmf" : NULL;
}
