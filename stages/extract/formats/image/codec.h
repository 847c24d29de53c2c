/* What each image format gives to the rest of this folder. */
#pragma once

#include "stages/extract/cause.h"
#include "stages/extract/cursor.h"
#include "stages/extract/formats/image/pix.h"
#include "store/metadata.h"

/* So many of an animation's pictures are frames. */
#define DS_MOST_MOMENTS 64U

/* What is known of an image without decoding it. The cursors point into the file. */
typedef struct {
    guint frame;          /* given: the one to describe */
    DsMetadata *metadata; /* given: takes comments and the like. NULL when only pixels are wanted */
    PIX **hues;           /* given, or NULL: takes them (hues.h) from a codec that decodes colour straight to grey */

    guint frames;  /* 0 where a format has only one */
    guint moments; /* the pictures of an animation, whether or not they count as frames */
    guint32 width, height;
    guint bits;        /* a sample */
    guint orientation; /* as in TIFF, 1 to 8; 0 leaves it to `exif` */
    guint x_dpi, y_dpi;
    gboolean only_layers; /* a Photoshop file whose merged picture is a stand-in */
    gboolean has_clear_colour;
    guint8 clear_colour; /* its place in the palette */
    DsCursor exif;       /* from its TIFF header */
    DsCursor xmp;
    DsCursor iptc;
    DsCursor coded; /* what `decode` needs, as the codec pleases; at first the whole file */
} DsImage;

typedef struct {
    /* The media type, or NULL. */
    const char *(*probe)(DsCursor head);

    /* Leaves the size at 0 if the header is damaged. */
    void (*inspect)(DsCursor file, DsImage *image);

    /* Any depth will do, and alpha where a pixel has 4 samples. With an error, a part may still be returned. */
    PIX *(*decode)(const DsImage *image, gboolean colour, GError **error);
} DsImageCodec;

extern const DsImageCodec ds_bmp_codec, ds_gif_codec, ds_heif_codec, ds_jpeg_codec, ds_jpeg2000_codec, ds_png_codec,
    ds_pnm_codec, ds_psd_codec, ds_tiff_codec, ds_webp_codec;

/* The codec that claims the bytes, or NULL. `type` may be NULL. */
const DsImageCodec *ds_image_codec(DsCursor head, const char **type);

/* Fails with DS_CAUSE_DAMAGED if the frame has no size. */
gboolean ds_image_inspect(const DsImageCodec *codec, DsCursor file, DsImage *image, GError **error);

/* A white picture, 32 bits a pixel being opaque, or NULL with DS_CAUSE_MEMORY. */
PIX *ds_image_canvas(guint32 width, guint32 height, int depth, GError **error);

/* Adds text of unknown charset, which ends at a NUL or the cursor's end. `metadata` may be NULL. */
void ds_image_add_text(DsMetadata *metadata, const char *name, DsCursor text);

/* The same, unless the name has a value. */
void ds_image_offer_text(DsMetadata *metadata, const char *name, DsCursor text);

static inline DsCursor ds_cursor_rest(const DsCursor *cursor)
{
    return ds_cursor_at(cursor, cursor->offset, ds_cursor_left(cursor));
}

/* As ds_cursor_match(), for a string literal. */
#define DS_MATCH(cursor, literal) ds_cursor_match(cursor, literal, sizeof(literal) - 1)
