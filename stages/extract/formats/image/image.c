#include "stages/extract/formats/image/image.h"

#include "stages/extract/formats/image/codec.h"
#include "stages/extract/formats/image/exif.h"
#include "stages/extract/formats/image/hues.h"

#define LIGHT 200
#define GREY 128
#define MIN_CONTRAST 60
#define MUCH_HIDDEN 0.15 /* more than the pale fringe of letters that were drawn on white */

gboolean ds_image_check_size(guint64 width, guint64 height, gint64 max_pixels, GError **error)
{
    return max_pixels <= 0 || width * height <= (guint64)max_pixels ||
           ds_fail_cause(error, DS_CAUSE_IMAGE_SIZE,
                         "an image of %" G_GUINT64_FORMAT " by %" G_GUINT64_FORMAT
                         " pixels is over the limit of %" G_GINT64_FORMAT,
                         width, height, max_pixels);
}

void ds_image_square_pixels(PIX **pix)
{
    int x_dpi = pixGetXRes(*pix), y_dpi = pixGetYRes(*pix);
    int finer = MAX(x_dpi, y_dpi), coarser = MIN(x_dpi, y_dpi);
    if (coarser <= 0 || finer < coarser * 1.2 || finer > coarser * 4.5)
        return;
    g_autoptr(PIX) smooth = pixGetDepth(*pix) == 1 ? pixConvertTo8(*pix, FALSE) : pixClone(*pix);
    ds_pix_replace(pix, pixScaleGeneral(smooth, (float)finer / x_dpi, (float)finer / y_dpi, 0, 0));
}

/* The share of the picture's opaque runs that would not show on a ground of this grey. */
static double hidden_share(PIX *pix, int ground)
{
    double runs = 0, hidden = 0;
    for (int y = 0, width = pixGetWidth(pix); y < pixGetHeight(pix); y++) {
        const l_uint32 *row = ds_pix_row(pix, y);
        for (int x = 0, length = 0, contrast = 0; x <= width; x++) {
            if (x < width && GET_DATA_BYTE(row + x, L_ALPHA_CHANNEL) >= GREY) {
                for (int channel = COLOR_RED; channel <= COLOR_BLUE; channel++)
                    contrast = MAX(contrast, ABS(GET_DATA_BYTE(row + x, channel) - ground));
                length++;
            } else if (length) {
                runs++;
                hidden += contrast < MIN_CONTRAST;
                length = contrast = 0;
            }
        }
    }
    return hidden / MAX(runs, 1);
}

/* Puts the picture on white, or on black if it is light itself, as a logo made for a dark page is; or on grey if either
 * would hide a good part of it. */
static PIX *flatten_alpha(PIX *pix)
{
    guint64 light = 0, weight = 0;
    int width = pixGetWidth(pix), height = pixGetHeight(pix);
    for (int y = 0; y < height; y++) {
        const l_uint32 *row = ds_pix_row(pix, y);
        for (int x = 0; x < width; x++) {
            guint alpha = GET_DATA_BYTE(row + x, L_ALPHA_CHANNEL);
            light += alpha * GET_DATA_BYTE(row + x, COLOR_GREEN);
            weight += alpha;
        }
    }
    if (weight == 255ULL * width * height)
        return pixClone(pix);
    int ground = light > LIGHT * weight ? 0 : 255;
    double hidden = hidden_share(pix, ground);
    if (hidden > MUCH_HIDDEN && hidden_share(pix, GREY) < hidden / 2)
        ground = GREY;
    return pixAlphaBlendUniform(pix, ground * 0x01010100U);
}

static void turn_upright(PIX **pix, guint orientation)
{
    /* Exif 2.32, 4.6.4 A: Orientation. */
    static const struct {
        int quarters;
        gboolean mirrored;
    } corrections[] = {[2] = {0, TRUE}, {2, FALSE}, {2, TRUE}, {1, TRUE}, {1, FALSE}, {3, TRUE}, {3, FALSE}};

    if (orientation < 2 || orientation >= G_N_ELEMENTS(corrections))
        return;
    ds_pix_replace(pix, pixRotateOrth(*pix, corrections[orientation].quarters));
    if (corrections[orientation].mirrored)
        pixFlipLR(*pix, *pix);
}

static void set_right(PIX **pix, const DsImage *image)
{
    if (!*pix)
        return;
    pixSetResolution(*pix, MIN(image->x_dpi, G_MAXUINT16), MIN(image->y_dpi, G_MAXUINT16));
    ds_image_square_pixels(pix);
    turn_upright(pix, image->orientation ? image->orientation : ds_exif_orientation(image->exif));
}

PIX *ds_image_decode(GBytes *file, guint frame, PIX **hues, gint64 max_pixels, GError **error)
{
    setMsgSeverity(L_SEVERITY_NONE);
    const DsImageCodec *codec = ds_image_codec(ds_cursor_of(file), NULL);
    if (!codec) {
        ds_fail_cause(error, DS_CAUSE_UNSUPPORTED, "a picture is in an unknown format");
        return NULL;
    }
    DsImage image = {.frame = frame, .hues = hues};
    if (!ds_image_inspect(codec, ds_cursor_of(file), &image, error) ||
        !ds_image_check_size(image.width, image.height, max_pixels, error))
        return NULL;

    g_autoptr(GError) fault = NULL;
    PIX *pix = codec->decode(&image, !hues, &fault);
    if (!pix && !fault)
        ds_fail_cause(&fault, DS_CAUSE_DAMAGED, "the image's pixels cannot be decoded");

    if (pix && pixGetDepth(pix) == 32 && pixGetSpp(pix) == 4)
        ds_pix_replace(&pix, flatten_alpha(pix));
    if (pix && (pixGetColormap(pix) || (pixGetDepth(pix) != 1 && pixGetDepth(pix) != 8)))
        ds_pix_replace(&pix, hues ? ds_grey_and_hues(pix, hues) : pixConvertTo32(pix));
    set_right(&pix, &image);
    if (hues)
        set_right(hues, &image);
    if (!pix && !fault)
        ds_fail_cause(&fault, DS_CAUSE_MEMORY, "no memory for an image of %u by %u pixels", image.width, image.height);
    if (fault)
        g_propagate_error(error, g_steal_pointer(&fault));
    return pix;
}
