/* GIF89a. Each picture of an animation is read by itself, since new words come in the part that changes. */
#include "stages/extract/formats/image/codec.h"

enum {
    EXTENSION_INTRODUCER = 0x21,
    IMAGE_SEPARATOR = 0x2c,
    TRAILER = 0x3b,
    GRAPHIC_CONTROL_LABEL = 0xf9,
    COMMENT_LABEL = 0xfe,
};

static const char *gif_probe(DsCursor head)
{
    return DS_MATCH(&head, "GIF87a") || DS_MATCH(&head, "GIF89a") ? "image/gif" : NULL;
}

static void skip_colour_table(DsCursor *file, guint flags)
{
    ds_cursor_skip(file, flags & 0x80 ? 6U << (flags & 7) : 0);
}

/* Section 15. `data` may be NULL. */
static void read_sub_blocks(DsCursor *file, GByteArray *data)
{
    for (guint size; (size = ds_cursor_u8(file));) {
        DsCursor block = ds_cursor_sub(file, size);
        if (data)
            g_byte_array_append(data, block.data, block.size);
    }
}

/* Sections 23 and 24. */
static void read_extension(DsCursor *file, DsImage *image)
{
    guint label = ds_cursor_u8(file);
    g_autoptr(GByteArray) data = g_byte_array_new();
    read_sub_blocks(file, data);
    DsCursor fields = ds_cursor(data->data, data->len);
    if (label == COMMENT_LABEL) {
        ds_image_add_text(image->metadata, "w:Comments", fields);
    } else if (label == GRAPHIC_CONTROL_LABEL) {
        image->has_clear_colour = ds_cursor_u8(&fields) & 1;
        ds_cursor_skip(&fields, 2); /* delay time */
        image->clear_colour = ds_cursor_u8(&fields);
    }
}

/* Steps over the signature and the logical screen (sections 17 to 19), and returns its bits a pixel. */
static guint read_screen(DsCursor *file)
{
    ds_cursor_skip(file, 10); /* signature and screen size */
    guint flags = ds_cursor_u8(file);
    ds_cursor_skip(file, 2);
    skip_colour_table(file, flags);
    return (flags & 7) + 1;
}

/* Sections 20 to 22. `coded` ends with the picture, and its offset is the picture's start. */
static void read_picture(DsCursor *file, DsImage *image)
{
    gsize start = file->offset - 1;
    ds_cursor_skip(file, 4); /* position */
    image->width = ds_cursor_u16(file);
    image->height = ds_cursor_u16(file);
    skip_colour_table(file, ds_cursor_u8(file));
    ds_cursor_skip(file, 1); /* LZW minimum code size */
    read_sub_blocks(file, NULL);
    image->coded = ds_cursor_at(file, 0, file->offset);
    image->coded.offset = start;
}

static void gif_inspect(DsCursor file, DsImage *image)
{
    image->bits = read_screen(&file);
    for (guint introducer;
         (introducer = ds_cursor_u8(&file)) == EXTENSION_INTRODUCER || introducer == IMAGE_SEPARATOR;) {
        DsImage other = {.metadata = image->metadata}, *described = image->moments == image->frame ? image : &other;
        if (introducer == EXTENSION_INTRODUCER)
            read_extension(&file, described);
        else
            read_picture(&file, described);
        image->moments += introducer == IMAGE_SEPARATOR;
    }
    image->frames = image->moments > 1 ? MIN(image->moments, DS_MOST_MOMENTS) : 0;
}

/* Leptonica would decode every picture, so it is given a file of just the one. */
static PIX *gif_decode(const DsImage *image, gboolean colour, GError **error)
{
    DsCursor screen = ds_cursor(image->coded.data, image->coded.size), picture = ds_cursor_rest(&image->coded);
    read_screen(&screen);
    g_autoptr(GByteArray) still = g_byte_array_new();
    g_byte_array_append(still, screen.data, screen.offset);
    g_byte_array_append(still, picture.data, picture.size);
    g_byte_array_append(still, &(guint8){TRAILER}, 1);
    PIX *pix = pixReadMemGif(still->data, still->len);
    if (image->has_clear_colour && pixcmapSetAlpha(pixGetColormap(pix), image->clear_colour, 0) == 0)
        ds_pix_replace(&pix, pixRemoveColormap(pix, REMOVE_CMAP_WITH_ALPHA));
    return pix;
}

const DsImageCodec ds_gif_codec = {gif_probe, gif_inspect, gif_decode};
