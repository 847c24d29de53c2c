/* Any image made of pixels: a page and a picture for each frame. */
#include "stages/extract/formats/families.h"
#include "stages/extract/formats/image/codec.h"
#include "stages/extract/formats/image/exif.h"
#include "stages/extract/formats/image/image.h"
#include "stages/extract/formats/image/iptc.h"
#include "stages/extract/formats/image/xmp.h"

/* Icons, spacers and rules have no room for a word. */
#define MIN_SHORT_SIDE 6
#define MIN_LONG_SIDE 33

typedef struct {
    DsReader base;
    const DsImageCodec *codec;
    GBytes *file;
    gint64 max_pixels;
} Raster;

static const char *raster_probe(DsInput *input)
{
    const char *type = NULL;
    ds_image_codec(ds_cursor(input->head, input->head_size), &type);
    return type;
}

static DsReader *raster_open(DsInput *input, const char *type, GError **error)
{
    setMsgSeverity(L_SEVERITY_NONE);
    Raster *raster = g_new0(Raster, 1);
    raster->codec = ds_image_codec(ds_cursor(input->head, input->head_size), NULL);
    raster->file = ds_source_bytes(input->source);
    raster->max_pixels = input->options->max_image_pixels;
    return &raster->base;
}

static GBytes *load_file(gpointer file, GError **error)
{
    return g_bytes_ref(file);
}

static gboolean raster_text(DsReader *reader, DsText *text, GError **error)
{
    Raster *raster = (Raster *)reader;
    DsImage image = {0};
    gboolean sound = ds_image_inspect(raster->codec, ds_cursor_of(raster->file), &image, error);
    gboolean tiny = MIN(image.width, image.height) < MIN_SHORT_SIDE || MAX(image.width, image.height) < MIN_LONG_SIDE;
    for (guint frame = 0; frame < MAX(image.frames, 1) && !ds_text_full(text); frame++) {
        ds_text_page(text);
        if ((frame > 0 && !image.moments) || !tiny)
            ds_text_picture(text, &(DsPicture){.load = load_file, .frame = frame, .data = raster->file});
    }
    if (sound && !tiny && image.moments > MAX(image.frames, 1))
        return ds_fail_cause(error, DS_CAUSE_UNSUPPORTED, "only %u of the animation's %u pictures can be read",
                             MAX(image.frames, 1), image.moments);
    return sound;
}

static void raster_describe(DsReader *reader, DsDescription *description)
{
    Raster *raster = (Raster *)reader;
    DsMetadata *metadata = description->metadata;
    DsImage image = {.metadata = metadata};
    if (ds_image_inspect(raster->codec, ds_cursor_of(raster->file), &image, NULL)) {
        ds_metadata_set_int(metadata, "tiff:ImageWidth", image.width);
        ds_metadata_set_int(metadata, "tiff:ImageLength", image.height);
        ds_metadata_set_int(metadata, "tiff:BitsPerSample", image.bits);
    }
    if (image.frames) {
        ds_metadata_set_int(metadata, "exif:PageCount", image.frames);
        ds_metadata_set_int(metadata, DS_META_PAGES, image.frames);
    }

    /* XMP comes first because its charset is certain. */
    if (image.xmp.size)
        ds_xmp_read(image.xmp.data, image.xmp.size, metadata);
    ds_iptc_read(image.iptc, metadata);
    ds_exif_read(image.exif, metadata);
}

static GBytes *raster_page_image(DsReader *reader, guint page, guint width, GError **error)
{
    Raster *raster = (Raster *)reader;
    g_autoptr(GError) fault = NULL;
    g_autoptr(PIX) pix = ds_image_decode(raster->file, page, NULL, raster->max_pixels, &fault);
    if (!pix) {
        g_propagate_error(error, g_steal_pointer(&fault));
        return NULL;
    }
    if ((guint)pixGetWidth(pix) > width) {
        float scale = (float)width / pixGetWidth(pix);
        ds_pix_replace(&pix, pixConvertTo8Or32(pix, L_CLONE, FALSE));
        ds_pix_replace(&pix, pixScaleToSize(pix, width, MAX(pixGetHeight(pix) * scale, 1)));
    }

    l_uint8 *png;
    gsize size;
    if (pixWriteMemPng(&png, &size, pix, 0) == 0)
        return g_bytes_new_with_free_func(png, size, lept_free, png);
    ds_fail_cause(error, DS_CAUSE_MEMORY, "no memory to draw the image");
    return NULL;
}

static void raster_close(DsReader *reader)
{
    Raster *raster = (Raster *)reader;
    g_bytes_unref(raster->file);
    g_free(raster);
}

static const DsFormat raster_format = {
    .name = "image",
    .probe = raster_probe,
    .open = raster_open,
    .text = raster_text,
    .describe = raster_describe,
    .page_image = raster_page_image,
    .close = raster_close,
};

const DsFormat *const ds_image_formats[] = {&raster_format, NULL};
