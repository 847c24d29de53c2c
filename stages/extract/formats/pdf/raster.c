#include "stages/extract/formats/pdf/raster.h"

#include <math.h>

#include "stages/extract/formats/image/codec.h"
#include "stages/extract/formats/image/image.h"

static const double most_drawn_pixels = 40e6, longest_side = 30000, most_skew = 0.002;

/* 1 for grey, 3 for RGB, 0 for anything else (8.6). */
static int count_components(DsPdfObject *image)
{
    DsPdfObject *space = ds_pdf_get(image, "ColorSpace");
    const char *family = ds_pdf_name(ds_pdf_at(space, 0));
    if (ds_pdf_is_true(ds_pdf_get(image, "ImageMask")) || g_str_has_suffix(family, "Gray"))
        return 1;
    double count = g_str_equal(family, "ICCBased") ? ds_pdf_number(ds_pdf_get(ds_pdf_at(space, 1), "N"), 0) : 0;
    return count == 1 ? 1 : count == 3 || g_str_has_suffix(family, "RGB") ? 3 : 0;
}

/* A JPEG's own idea of which way is up does not count in a PDF. */
static PIX *decode_jpeg(const GString *file, gint64 max_pixels)
{
    DsImage image = {0};
    if (!ds_image_inspect(&ds_jpeg_codec, ds_cursor(file->str, file->len), &image, NULL) ||
        !ds_image_check_size(image.width, image.height, max_pixels, NULL))
        return NULL;
    g_autoptr(GError) error = NULL;
    g_autoptr(PIX) pix = ds_jpeg_codec.decode(&image, FALSE, &error);
    return pix ? pixConvertTo8(pix, FALSE) : NULL;
}

static PIX *decode_samples(DsPdfObject *image, const GString *samples, int components)
{
    double width = ds_pdf_number(ds_pdf_get(image, "Width"), 0), height = ds_pdf_number(ds_pdf_get(image, "Height"), 0);
    double bits = ds_pdf_number(ds_pdf_get(image, "BitsPerComponent"), 1);
    if (!(width >= 1 && width <= longest_side && height >= 1 && height <= longest_side) ||
        (bits != 8 && bits * components != 1))
        return NULL;
    gsize stride = ((gsize)width * components * (gsize)bits + 7) / 8;
    PIX *pix = samples->len >= stride * (gsize)height ? pixCreate((int)width, (int)height, 8) : NULL;
    for (int y = 0; pix && y < (int)height; y++) {
        const guint8 *row = (const guint8 *)samples->str + y * stride;
        l_uint32 *grey = ds_pix_row(pix, y);
        for (int x = 0; x < (int)width; x++) {
            int value = bits == 1         ? (row[x / 8] << x % 8 & 0x80 ? 0xFF : 0)
                        : components == 1 ? row[x]
                                          : (77 * row[3 * x] + 151 * row[3 * x + 1] + 28 * row[3 * x + 2]) >> 8;
            SET_DATA_BYTE(grey, x, value);
        }
    }
    return pix;
}

static PIX *decode_image(DsPdfObject *image, gint64 max_pixels)
{
    DsPdfObject *filters = ds_pdf_get(image, "Filter");
    const char *filter = ds_pdf_name(ds_pdf_at(filters, ds_pdf_length(filters) - 1));
    int components = count_components(image);
    g_autoptr(GString) bytes = g_string_new(NULL);
    if (!components || ds_pdf_get(image, "SMask") || ds_pdf_get(image, "Mask") || g_str_equal(filter, "JPXDecode"))
        return NULL;
    /* A fax may have noise after its last row, which drawing does not reach. */
    if (!(g_str_has_prefix(filter, "CC") ? ds_pdf_read(image, bytes, NULL) : ds_pdf_read_or_note(image, bytes)))
        return NULL;
    PIX *pix =
        g_str_has_prefix(filter, "DCT") ? decode_jpeg(bytes, max_pixels) : decode_samples(image, bytes, components);
    if (pix && ds_pdf_number(ds_pdf_at(ds_pdf_get(image, "Decode"), 0), 0) == 1)
        pixInvert(pix, pix);
    return pix;
}

gboolean ds_raster_of_image(DsPdf *pdf, const DsPlacedImage *image, int rotation, gint64 max_pixels, DsRaster *raster)
{
    const DsMatrix *m = &image->matrix;
    double straight = fabs(m->a) + fabs(m->d), sideways = fabs(m->b) + fabs(m->c);
    if (MIN(straight, sideways) > most_skew * MAX(straight, sideways))
        return FALSE;
    g_autoptr(PIX) pix = decode_image(ds_pdf_by_id(pdf, image->id), max_pixels);
    if (!pix)
        return FALSE;
    double dpi[] = {72 * pixGetWidth(pix) / hypot(m->a, m->b), 72 * pixGetHeight(pix) / hypot(m->c, m->d)};
    if (m->a * m->d < m->b * m->c)
        pixFlipTB(pix, pix);
    int turns = ((straight > sideways ? (m->a > 0 ? 0 : 2) : m->b > 0 ? 3 : 1) + rotation / 90) & 3;
    if (turns)
        ds_pix_replace(&pix, pixRotateOrth(pix, turns));
    if (!pix)
        return FALSE;
    pixEndianByteSwap(pix);
    raster->width = pixGetWidth(pix);
    raster->height = pixGetHeight(pix);
    raster->stride = pixGetWpl(pix) * 4;
    raster->x_dpi = lround(MIN(dpi[turns % 2], longest_side));
    raster->y_dpi = lround(MIN(dpi[1 - turns % 2], longest_side));
    raster->pixels = g_bytes_new_with_free_func(pixGetData(pix), (gsize)raster->stride * raster->height,
                                                (GDestroyNotify)ds_pix_free, pixClone(pix));
    return TRUE;
}

static gboolean draw(DsPdf *pdf, const DsPdfPage *page, const double box[4], double dpi, gboolean colour,
                     DsRaster *raster, GError **error)
{
    double width = (box[2] - box[0]) / 72, height = (box[3] - box[1]) / 72;
    dpi = MIN(dpi, MIN(sqrt(most_drawn_pixels / (width * height)), longest_side / MAX(width, height)));
    return (width > 0 && height > 0 && dpi > 0 &&
            ds_poppler_draw(ds_pdf_poppler(pdf), page->id, box, dpi, colour, raster)) ||
           ds_fail_cause(error, DS_CAUSE_DAMAGED, "the page cannot be drawn");
}

gboolean ds_raster_of_page(DsPdf *pdf, const DsPdfPage *page, const double box[4], double dpi, DsRaster *raster,
                           GError **error)
{
    return draw(pdf, page, box, dpi, FALSE, raster, error);
}

GBytes *ds_raster_page_png(DsPdf *pdf, const DsPdfPage *page, guint width, GError **error)
{
    int across = page->rotation / 90 % 2;
    DsRaster raster;
    if (!draw(pdf, page, page->box, 72 * width / (page->box[2 + across] - page->box[across]), TRUE, &raster, error))
        return NULL;
    g_autoptr(GBytes) pixels = raster.pixels;
    g_autoptr(PIX) pix = ds_image_canvas(raster.width, raster.height, 32, error);
    if (!pix)
        return NULL;
    for (guint y = 0; y < raster.height; y++) {
        const guint8 *rgb = (const guint8 *)g_bytes_get_data(pixels, NULL) + (gsize)y * raster.stride;
        l_uint32 *row = ds_pix_row(pix, (int)y);
        for (guint x = 0; x < raster.width; x++, rgb += 3)
            composeRGBPixel(rgb[0], rgb[1], rgb[2], &row[x]);
    }
    l_uint8 *png = NULL;
    gsize size = 0;
    if (pixWriteMemPng(&png, &size, pix, 0) != 0) {
        ds_fail_cause(error, DS_CAUSE_MEMORY, "there is no memory to draw the page");
        return NULL;
    }
    return g_bytes_new_with_free_func(png, size, free, png);
}
