/* WebP (RFC 9649, section 2). */
#include "stages/extract/formats/image/codec.h"

#define RIFF_HEADER_SIZE 12
#define ANMF_HEADER_SIZE 16

static const char *webp_probe(DsCursor head)
{
    return DS_MATCH(&head, "RIFF") && ds_cursor_skip(&head, 4) && DS_MATCH(&head, "WEBP") ? "image/webp" : NULL;
}

static void webp_inspect(DsCursor file, DsImage *image)
{
    ds_cursor_seek(&file, RIFF_HEADER_SIZE);
    while (ds_cursor_left(&file)) {
        DsCursor type = ds_cursor_sub(&file, 4), chunk = ds_cursor_sub(&file, ds_cursor_u32(&file));
        ds_cursor_skip(&file, chunk.size & 1);
        if (DS_MATCH(&type, "EXIF")) {
            DS_MATCH(&chunk, "Exif\0\0"); /* which some writers add */
            image->exif = ds_cursor_rest(&chunk);
        } else if (DS_MATCH(&type, "XMP ")) {
            image->xmp = chunk;
        } else if (DS_MATCH(&type, "ANMF") && image->moments++ == image->frame) {
            image->coded = ds_cursor_at(&chunk, ANMF_HEADER_SIZE, chunk.size);
        }
    }

    image->frames = image->moments > 1 ? MIN(image->moments, DS_MOST_MOMENTS) : 0;

    l_int32 width = 0, height = 0, samples;
    readHeaderMemWebP(image->coded.data, image->coded.size, &width, &height, &samples);
    image->width = width;
    image->height = height;
    image->bits = 8;
}

static PIX *webp_decode(const DsImage *image, gboolean colour, GError **error)
{
    return pixReadMemWebP(image->coded.data, image->coded.size);
}

const DsImageCodec ds_webp_codec = {webp_probe, webp_inspect, webp_decode};
