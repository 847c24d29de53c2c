/* PNG (W3C, third edition, section 11). Of an animation, the still picture is read. */
#include <math.h>
#include <png.h>
#include <zlib.h>

#include "stages/extract/formats/image/codec.h"
#include "stages/extract/formats/image/xmp.h"

#define SIGNATURE "\x89PNG\r\n\x1a\n"
#define METRES_PER_INCH 0.0254
#define MAX_INFLATED (1 << 20)
#define MAX_TEXT_CHUNKS 256

static const char *png_probe(DsCursor head)
{
    return DS_MATCH(&head, SIGNATURE) ? "image/png" : NULL;
}

static const char *take_string(DsCursor *chunk)
{
    const char *start = (const char *)ds_cursor_take(chunk, 0);
    while (ds_cursor_u8(chunk))
        ;
    return chunk->overrun ? "" : start;
}

static void add_text(DsMetadata *metadata, const char *keyword, DsCursor text)
{
    static const struct {
        const char *keyword, *name;
    } names[] = {
        {"Title", DS_META_TITLE},   {"Author", DS_META_CREATOR},   {"Description", DS_META_DESCRIPTION},
        {"Copyright", "dc:rights"}, {"Software", "tiff:Software"}, {"Comment", "w:Comments"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_ascii_strcasecmp(keyword, names[i].keyword) == 0)
            ds_image_offer_text(metadata, names[i].name, text);
    if (g_str_equal(keyword, "XML:com.adobe.xmp"))
        ds_xmp_read(text.data, text.size, metadata);
}

/* tEXt, zTXt and iTXt, told apart by their first letter. */
static void read_text_chunk(char kind, DsCursor chunk, DsMetadata *metadata)
{
    const char *keyword = take_string(&chunk);
    gboolean compressed = kind == 'z' || (kind == 'i' && ds_cursor_u8(&chunk));
    ds_cursor_skip(&chunk, kind != 't'); /* compression method */
    if (kind == 'i') {
        take_string(&chunk); /* language tag */
        take_string(&chunk); /* translated keyword */
    }

    DsCursor text = ds_cursor_rest(&chunk);
    g_autofree guint8 *inflated = compressed ? g_malloc(MAX_INFLATED) : NULL;
    if (compressed) {
        uLongf size = MAX_INFLATED;
        uncompress(inflated, &size, text.data, text.size);
        text = ds_cursor(inflated, size);
    }
    add_text(metadata, keyword, text);
}

static void png_inspect(DsCursor file, DsImage *image)
{
    ds_cursor_skip(&file, strlen(SIGNATURE));
    for (guint texts = 0; ds_cursor_left(&file);) {
        gsize start = file.offset;
        guint32 length = ds_cursor_u32_be(&file);
        DsCursor type = ds_cursor_sub(&file, 4), chunk = ds_cursor_sub(&file, length);
        ds_cursor_skip(&file, 4); /* CRC */

        if (file.overrun && !DS_MATCH(&type, "IDAT")) {
            /* libpng would first allocate and clear all that the chunk claims. */
            image->coded = ds_cursor_at(&file, 0, start);
        } else if (DS_MATCH(&type, "IHDR") && !image->width) {
            image->width = ds_cursor_u32_be(&chunk);
            image->height = ds_cursor_u32_be(&chunk);
            image->bits = ds_cursor_u8(&chunk);
        } else if (DS_MATCH(&type, "pHYs")) {
            image->x_dpi = lround(ds_cursor_u32_be(&chunk) * METRES_PER_INCH);
            image->y_dpi = lround(ds_cursor_u32_be(&chunk) * METRES_PER_INCH);
        } else if (DS_MATCH(&type, "acTL")) {
            image->moments = ds_cursor_u32_be(&chunk);
        } else if (DS_MATCH(&type, "eXIf")) {
            image->exif = chunk;
        } else if (DS_MATCH(&type, "tEXt") || DS_MATCH(&type, "zTXt") || DS_MATCH(&type, "iTXt")) {
            if (image->metadata && texts++ < MAX_TEXT_CHUNKS)
                read_text_chunk(*type.data, chunk, image->metadata);
        }
    }
}

static PIX *png_decode(const DsImage *image, gboolean colour, GError **error)
{
    png_image png = {.version = PNG_IMAGE_VERSION};
    if (!png_image_begin_read_from_memory(&png, image->coded.data, image->coded.size)) {
        ds_fail_cause(error, DS_CAUSE_DAMAGED, "PNG: %s", png.message);
        return NULL;
    }

    /* libpng's own conversion of colour to grey goes through linear light, which is slow and thins dark strokes. */
    gboolean has_alpha = png.format & PNG_FORMAT_FLAG_ALPHA, grey = !has_alpha && !(png.format & PNG_FORMAT_FLAG_COLOR);
    png.format = grey ? PNG_FORMAT_GRAY : PNG_FORMAT_RGBA;
    png.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;
    PIX *pix = ds_image_canvas(png.width, png.height, grey ? 8 : 32, error);
    if (pix && !png_image_finish_read(&png, NULL, pixGetData(pix), 4 * pixGetWpl(pix), NULL))
        ds_fail_cause(error, DS_CAUSE_DAMAGED, "PNG: %s", png.message);
    png_image_free(&png);
    pixEndianByteSwap(pix);
    if (has_alpha)
        pixSetSpp(pix, 4);
    return pix;
}

const DsImageCodec ds_png_codec = {png_probe, png_inspect, png_decode};
