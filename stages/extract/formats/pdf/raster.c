#include "stages/extract/formats/pdf/raster.h"

#include <math.h>

#include "stages/extract/formats/image/codec.h"
#include "stages/extract/formats/image/hues.h"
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

gboolean ds_raster_is_grey(DsPdf *pdf, const DsPlacedImage *image)
{
    return count_components(ds_pdf_by_id(pdf, image->id)) == 1;
}

/* A JPEG's own idea of which way is up does not count in a PDF. */
static PIX *decode_jpeg(const GString *file, gint64 max_pixels, PIX **hues)
{
    DsImage image = {.hues = hues};
    if (!ds_image_inspect(&ds_jpeg_codec, ds_cursor(file->str, file->len), &image, NULL) ||
        !ds_image_check_size(image.width, image.height, max_pixels, NULL))
        return NULL;
    g_autoptr(GError) error = NULL;
    g_autoptr(PIX) pix = ds_jpeg_codec.decode(&image, FALSE, &error);
    return pix ? ds_grey_and_hues(pix, hues) : NULL;
}

static PIX *decode_samples(DsPdfObject *image, const GString *samples, int components, PIX **hues)
{
    double width = ds_pdf_number(ds_pdf_get(image, "Width"), 0), height = ds_pdf_number(ds_pdf_get(image, "Height"), 0);
    double bits = ds_pdf_number(ds_pdf_get(image, "BitsPerComponent"), 1);
    if (!(width >= 1 && width <= longest_side && height >= 1 && height <= longest_side) ||
        (bits != 8 && bits * components != 1))
        return NULL;
    gsize stride = ((gsize)width * components * (gsize)bits + 7) / 8;
    if (samples->len < stride * (gsize)height)
        return NULL;
    if (components == 3)
        return ds_grey_and_hues_of_rgb((const guint8 *)samples->str, (int)width, (int)height, stride, hues);
    PIX *pix = pixCreate((int)width, (int)height, 8);
    for (int y = 0; pix && y < (int)height; y++) {
        const guint8 *row = (const guint8 *)samples->str + y * stride;
        l_uint32 *grey = ds_pix_row(pix, y);
        for (int x = 0; x < (int)width; x++)
            SET_DATA_BYTE(grey, x, bits == 8 ? row[x] : row[x / 8] << x % 8 & 0x80 ? 0xFF : 0);
    }
    return pix;
}

static PIX *decode_image(DsPdfObject *image, gint64 max_pixels, PIX **hues)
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
    PIX *pix = g_str_has_prefix(filter, "DCT") ? decode_jpeg(bytes, max_pixels, hues)
                                               : decode_samples(image, bytes, components, hues);
    if (pix && ds_pdf_number(ds_pdf_at(ds_pdf_get(image, "Decode"), 0), 0) == 1)
        pixInvert(pix, pix);
    return pix;
}

/* Spoils `grey`, and takes `hues`. */
static void fill_raster(DsRaster *raster, PIX *grey, PIX *hues)
{
    pixEndianByteSwap(grey);
    raster->width = pixGetWidth(grey);
    raster->height = pixGetHeight(grey);
    raster->stride = pixGetWpl(grey) * 4;
    raster->pixels = g_bytes_new_with_free_func(pixGetData(grey), (gsize)raster->stride * raster->height,
                                                (GDestroyNotify)ds_pix_free, pixClone(grey));
    raster->hues = hues;
}

static void turn(PIX **pix, gboolean flipped, int turns)
{
    if (*pix && flipped)
        pixFlipTB(*pix, *pix);
    if (*pix && turns)
        ds_pix_replace(pix, pixRotateOrth(*pix, turns));
}

gboolean ds_raster_of_image(DsPdf *pdf, const DsPlacedImage *image, int rotation, gint64 max_pixels, DsRaster *raster)
{
    const DsMatrix *m = &image->matrix;
    double straight = fabs(m->a) + fabs(m->d), sideways = fabs(m->b) + fabs(m->c);
    if (MIN(straight, sideways) > most_skew * MAX(straight, sideways))
        return FALSE;
    g_autoptr(PIX) hues = NULL, pix = decode_image(ds_pdf_by_id(pdf, image->id), max_pixels, &hues);
    if (!pix)
        return FALSE;
    double dpi[] = {72 * pixGetWidth(pix) / hypot(m->a, m->b), 72 * pixGetHeight(pix) / hypot(m->c, m->d)};
    int turns = ((straight > sideways ? (m->a > 0 ? 0 : 2) : m->b > 0 ? 3 : 1) + rotation / 90) & 3;
    turn(&pix, m->a * m->d < m->b * m->c, turns);
    turn(&hues, m->a * m->d < m->b * m->c, turns);
    if (!pix)
        return FALSE;
    fill_raster(raster, pix, g_steal_pointer(&hues));
    raster->x_dpi = lround(MIN(dpi[turns % 2], longest_side));
    raster->y_dpi = lround(MIN(dpi[1 - turns % 2], longest_side));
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

gboolean ds_raster_of_page(DsPdf *pdf, const DsPdfPage *page, const double box[4], double dpi, gboolean coloured,
                           DsRaster *raster, GError **error)
{
    if (!draw(pdf, page, box, dpi, coloured, raster, error))
        return FALSE;
    if (!coloured)
        return TRUE;
    g_autoptr(GBytes) rgb = g_steal_pointer(&raster->pixels);
    PIX *hues = NULL;
    g_autoptr(PIX) grey = ds_grey_and_hues_of_rgb(g_bytes_get_data(rgb, NULL), (int)raster->width, (int)raster->height,
                                                  raster->stride, &hues);
    if (!grey)
        return ds_fail_cause(error, DS_CAUSE_MEMORY, "there is no memory to draw the page");
    fill_raster(raster, grey, hues);
    return TRUE;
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
    for (guint y = 0; y < raster.height; y++)
        ds_pix_row_from_rgb(ds_pix_row(pix, (int)y),
                            (const guint8 *)g_bytes_get_data(pixels, NULL) + (gsize)y * raster.stride,
                            (int)raster.width);
    l_uint8 *png = NULL;
    gsize size = 0;
    if (pixWriteMemPng(&png, &size, pix, 0) != 0) {
        ds_fail_cause(error, DS_CAUSE_MEMORY, "there is no memory to draw the page");
        return NULL;
    }
    return g_bytes_new_with_free_func(png, size, free, png);
}
