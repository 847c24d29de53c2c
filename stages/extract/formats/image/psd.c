/* Adobe Photoshop File Formats Specification. The picture is the merged one that follows the layers. */
#include "stages/extract/formats/image/psd.h"

#define LARGE_DOCUMENT 2

enum {
    IPTC_NAA = 0x0404,
    VERSION_INFO = 0x0421,
    EXIF_DATA = 0x0422,
    XMP_METADATA = 0x0424,
};

enum {
    GRAYSCALE = 1,
    RGB = 3,
    CMYK = 4,
};

void ds_psd_find_metadata(DsCursor resources, DsImage *image)
{
    while (DS_MATCH(&resources, "8BIM")) {
        guint id = ds_cursor_u16_be(&resources);
        ds_cursor_skip(&resources, ds_cursor_u8(&resources) | 1); /* a name, padded to an even size */
        DsCursor data = ds_cursor_sub(&resources, ds_cursor_u32_be(&resources));
        ds_cursor_skip(&resources, data.size & 1);
        DsCursor *block = id == IPTC_NAA       ? &image->iptc
                          : id == EXIF_DATA    ? &image->exif
                          : id == XMP_METADATA ? &image->xmp
                                               : NULL;
        if (block && !block->size)
            *block = data;
        if (id == VERSION_INFO && ds_cursor_skip(&data, 4) && ds_cursor_left(&data))
            image->only_layers = !ds_cursor_u8(&data); /* hasRealMergedData */
    }
}

static const char *psd_probe(DsCursor head)
{
    return DS_MATCH(&head, "8BPS\0\1") || DS_MATCH(&head, "8BPS\0\2") ? "image/vnd.adobe.photoshop" : NULL;
}

typedef struct {
    guint version, channels, width, height, depth, mode;
    DsCursor resources;
    DsCursor pixels;
} Sections;

static Sections read_sections(DsCursor file)
{
    Sections psd;
    ds_cursor_skip(&file, 4);
    psd.version = ds_cursor_u16_be(&file);
    ds_cursor_skip(&file, 6);
    psd.channels = ds_cursor_u16_be(&file);
    psd.height = ds_cursor_u32_be(&file);
    psd.width = ds_cursor_u32_be(&file);
    psd.depth = ds_cursor_u16_be(&file);
    psd.mode = ds_cursor_u16_be(&file);
    ds_cursor_skip(&file, ds_cursor_u32_be(&file)); /* color mode data */
    psd.resources = ds_cursor_sub(&file, ds_cursor_u32_be(&file));
    ds_cursor_skip(&file, psd.version == LARGE_DOCUMENT ? ds_cursor_u64_be(&file) : ds_cursor_u32_be(&file));
    psd.pixels = ds_cursor_rest(&file);
    return psd;
}

static void psd_inspect(DsCursor file, DsImage *image)
{
    Sections psd = read_sections(file);
    image->width = psd.width;
    image->height = psd.height;
    image->bits = psd.depth;
    image->orientation = 1;
    ds_psd_find_metadata(psd.resources, image);
}

/* One row of one channel, raw or in PackBits. */
static void read_row(DsCursor *pixels, gboolean packed, guint8 *row, gsize size)
{
    for (gsize at = 0; at < size && !pixels->overrun;) {
        int control = packed ? (gint8)ds_cursor_u8(pixels) : 0;
        gsize count = control == -128 ? 0 : MIN(ABS(control) + 1U, size - at);
        guint8 repeated = control < 0 && count ? ds_cursor_u8(pixels) : 0;
        for (gsize end = at + count; at < end; at++)
            row[at] = control < 0 ? repeated : ds_cursor_u8(pixels);
    }
}

static PIX *psd_decode(const DsImage *image, gboolean colour, GError **error)
{
    Sections psd = read_sections(image->coded);
    guint compression = ds_cursor_u16_be(&psd.pixels), planes = psd.mode;
    if ((psd.mode != GRAYSCALE && psd.mode != RGB && psd.mode != CMYK) || (psd.depth != 8 && psd.depth != 16) ||
        compression > 1) {
        ds_fail_cause(error, DS_CAUSE_UNSUPPORTED, "Photoshop colour mode %u at %u bits is not read", psd.mode,
                      psd.depth);
        return NULL;
    }
    if (image->only_layers) {
        ds_fail_cause(error, DS_CAUSE_UNSUPPORTED,
                      "it has layers but no merged picture; save it from Photoshop with \"Maximize Compatibility\"");
        return NULL;
    }
    PIX *pix = ds_image_canvas(psd.width, psd.height, 32, error);
    if (!pix)
        return NULL;

    /* The rows' sizes are not needed to read them in order. */
    ds_cursor_skip(&psd.pixels, (guint64)compression * psd.channels * psd.height * 2 * psd.version);
    gsize step = psd.depth / 8;
    g_autofree guint8 *samples = g_malloc0(psd.width * step);
    for (guint plane = 0; plane < planes; plane++) {
        for (guint y = 0; y < psd.height && !psd.pixels.overrun; y++) {
            read_row(&psd.pixels, compression, samples, psd.width * step);
            l_uint32 *row = ds_pix_row(pix, y);

            /* Inks are stored inverted, so each plane only darkens its channels: grey and black all three. */
            gboolean all = psd.mode == GRAYSCALE || plane == 3;
            for (guint channel = all ? 0 : plane; channel <= (all ? 2 : plane); channel++)
                for (gsize x = 0; x < psd.width; x++)
                    SET_DATA_BYTE(row + x, channel, GET_DATA_BYTE(row + x, channel) * samples[x * step] / 255);
        }
    }
    if (psd.pixels.overrun)
        ds_fail_cause(error, DS_CAUSE_DAMAGED, "the image is cut short");
    return pix;
}

const DsImageCodec ds_psd_codec = {psd_probe, psd_inspect, psd_decode};
