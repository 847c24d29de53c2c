#include "stages/extract/formats/image/hues.h"

#include <string.h>

#include "stages/extract/formats/image/patches.h"

#define NEUTRAL 128
#define CHUNK 16 /* pixels: a fixed count lets the compiler use vectors */

/* Ranges within a tile. Beside black print, the survey misses strokes that are fainter than FAINT. */
#define MIN_HUE_RANGE 28
#define FAINT 72

#define EDGE_SHARE 0.7
#define MIN_EDGE_POINTS 3

typedef struct {
    PIX *pix;
    const l_uint32 *data;
    gsize words;
    int tile_width, tile_height;
} Plane;

static Plane plane_of(PIX *pix, int x_step, int y_step)
{
    return (Plane){pix, pixGetData(pix), pixGetWpl(pix), DS_TILE / x_step, DS_TILE / y_step};
}

static inline int range_of(const guint8 *pixels, gsize stride, int width, int height)
{
    guint8 least[DS_TILE], most[DS_TILE];
    memcpy(least, pixels, width);
    memcpy(most, pixels, width);
    for (int y = 1; y < height; y++) {
        for (int x = 0; x < width; x++) {
            least[x] = MIN(least[x], pixels[y * stride + x]);
            most[x] = MAX(most[x], pixels[y * stride + x]);
        }
    }
    guint8 low = 255, high = 0;
    for (int x = 0; x < width; x++) {
        low = MIN(low, least[x]);
        high = MAX(high, most[x]);
    }
    return high - low;
}

/* Constant widths let the compiler use vectors. */
static int tile_range(const Plane *plane, int column, int row)
{
    const guint8 *pixels =
        (const guint8 *)(plane->data + plane->words * row * plane->tile_height) + (gsize)column * plane->tile_width;
    gsize stride = 4 * plane->words;
    return plane->tile_width == DS_TILE       ? range_of(pixels, stride, DS_TILE, plane->tile_height)
           : plane->tile_width == DS_TILE / 2 ? range_of(pixels, stride, DS_TILE / 2, plane->tile_height)
                                              : range_of(pixels, stride, DS_TILE / 4, plane->tile_height);
}

/* Print has edges that are crossed within four pixels. The hues of things mostly change more slowly. */
static gboolean has_edge(const Plane *plane, int column, int row, int range)
{
    int left = column * plane->tile_width, across = plane->tile_width / 4, down = plane->tile_height / 4;
    int steps = 0;
    for (int y = 0; y + down < plane->tile_height; y++) {
        const l_uint32 *pixels = plane->data + plane->words * (row * plane->tile_height + y);
        for (int x = left; x + across < left + plane->tile_width; x++) {
            int here = GET_DATA_BYTE(pixels, x);
            int step = MAX(ABS(GET_DATA_BYTE(pixels, x + across) - here),
                           ABS(GET_DATA_BYTE(pixels + plane->words * down, x) - here));
            if (step >= range * EDGE_SHARE && ++steps == MIN_EDGE_POINTS)
                return TRUE;
        }
    }
    return FALSE;
}

/* At the picture's own scale. */
static PIX *cut_out(const Plane *plane, BOX *tiles)
{
    g_autoptr(BOX) box = boxTransform(tiles, 0, 0, plane->tile_width, plane->tile_height);
    g_autoptr(PIX) part = pixClipRectangle(plane->pix, box, NULL);
    return pixScaleGeneral(part, DS_TILE / (float)plane->tile_width, DS_TILE / (float)plane->tile_height, 0, 0);
}

PIX *ds_hues_of_planes(PIX *grey, PIX *blue, PIX *red, int x_step, int y_step)
{
    int columns = pixGetWidth(grey) / DS_TILE, rows = pixGetHeight(grey) / DS_TILE;
    if (!columns || !rows || !blue || !red)
        return NULL;
    Plane light = plane_of(grey, 1, 1), planes[] = {plane_of(blue, x_step, y_step), plane_of(red, x_step, y_step)};
    g_autoptr(PIX) marked = pixCreate(columns, rows, 1), by_red = pixCreate(columns, rows, 1);
    for (int row = 0; row < rows; row++) {
        for (int column = 0; column < columns; column++) {
            int blueness = tile_range(&planes[0], column, row), redness = tile_range(&planes[1], column, row);
            int range = MAX(blueness, redness);
            if (range < MIN_HUE_RANGE || tile_range(&light, column, row) >= MIN(range * 3 / 4, FAINT) ||
                !has_edge(&planes[redness >= blueness], column, row, range))
                continue;
            pixSetPixel(marked, column, row, 1);
            pixSetPixel(by_red, column, row, redness >= blueness);
        }
    }
    g_autoptr(BOXA) patches = ds_find_patches(marked);
    g_autoptr(PIXA) parts = pixaCreate(0);
    for (int i = 0; patches && i < boxaGetCount(patches); i++) {
        g_autoptr(BOX) patch = boxaGetBox(patches, i, L_CLONE);
        int all = 0, red_ones = 0;
        pixCountPixelsInRect(marked, patch, &all, NULL);
        pixCountPixelsInRect(by_red, patch, &red_ones, NULL);
        pixaAddPix(parts, cut_out(&planes[2 * red_ones >= all], patch), L_INSERT);
    }
    return pixaGetCount(parts) ? pixaDisplayLinearly(parts, L_VERT, 1, 0, 0, 0, NULL) : NULL;
}

typedef struct {
    guint8 grey[CHUNK], blue[CHUNK], red[CHUNK];
} Parted;

/* The weights are Leptonica's. */
static inline Parted part_colours(const l_uint32 pixels[CHUNK])
{
    Parted parted;
    for (int i = 0; i < CHUNK; i++) {
        guint16 red = pixels[i] >> 24, green = pixels[i] >> 16 & 255, blue = pixels[i] >> 8 & 255;
        guint16 grey = (guint16)(3 * red + 5 * green + 2 * blue + 5) / 10;
        parted.grey[i] = grey;
        parted.blue[i] = (guint16)(5 * (blue - grey) + 8 * NEUTRAL) >> 3;
        parted.red[i] = (guint16)(5 * (red - grey) + 8 * NEUTRAL) >> 3;
    }
    return parted;
}

static inline void store(l_uint32 *row, const guint8 *pixels, int words)
{
    for (int i = 0; i < words; i++) {
        l_uint32 word;
        memcpy(&word, pixels + (gsize)4 * i, 4);
        row[i] = GUINT32_FROM_BE(word);
    }
}

/* The colour differences are made when the first colour is met, since most pages have none. */
typedef struct {
    PIX *grey, *blue, *red;
    gboolean failed;
} Planes;

static gboolean start_colours(Planes *planes)
{
    planes->blue = pixCreateTemplateNoInit(planes->grey);
    planes->red = pixCreateTemplateNoInit(planes->grey);
    planes->failed = pixSetAllArbitrary(planes->blue, NEUTRAL) != 0 || pixSetAllArbitrary(planes->red, NEUTRAL) != 0;
    return !planes->failed;
}

static void part_row(Planes *planes, const l_uint32 *pixels, int y)
{
    gsize row = (gsize)y * pixGetWpl(planes->grey);
    l_uint32 *greys = pixGetData(planes->grey) + row, coloured = 0;
    int width = pixGetWidth(planes->grey);
    for (int x = 0; x < width && !planes->red; x++)
        coloured |= (pixels[x] ^ pixels[x] >> 8) & 0xffff00;
    if (planes->failed || (coloured && !start_colours(planes)))
        return;
    l_uint32 *blues = planes->red ? pixGetData(planes->blue) + row : NULL,
             *reds = planes->red ? pixGetData(planes->red) + row : NULL;
    for (int x = 0; x < width; x += CHUNK) {
        l_uint32 last[CHUNK];
        int count = MIN(width - x, CHUNK), words = (count + 3) / 4;
        Parted parted = part_colours(
            count == CHUNK ? pixels + x : memcpy(memset(last, 0, sizeof last), pixels + x, count * sizeof *pixels));
        store(greys + x / 4, parted.grey, words);
        if (reds) {
            store(blues + x / 4, parted.blue, words);
            store(reds + x / 4, parted.red, words);
        }
    }
}

static PIX *finish(Planes *planes, PIX **hues)
{
    g_autoptr(PIX) grey = planes->grey, blue = planes->blue, red = planes->red;
    if (!grey || planes->failed)
        return NULL;
    *hues = ds_hues_of_planes(grey, blue, red, 1, 1);
    return g_steal_pointer(&grey);
}

PIX *ds_grey_and_hues(PIX *pix, PIX **hues)
{
    l_int32 has_colour = pixGetDepth(pix) == 32;
    if (pixGetColormap(pix))
        pixcmapHasColor(pixGetColormap(pix), &has_colour);
    if (!has_colour)
        return pixGetDepth(pix) == 8 && !pixGetColormap(pix) ? pixClone(pix) : pixConvertTo8(pix, FALSE);

    g_autoptr(PIX) colour = pixGetDepth(pix) == 32 ? pixClone(pix) : pixConvertTo32(pix);
    Planes planes = {colour ? pixCreate(pixGetWidth(pix), pixGetHeight(pix), 8) : NULL};
    for (int y = 0; planes.grey && y < pixGetHeight(pix); y++)
        part_row(&planes, ds_pix_row(colour, y), y);
    return finish(&planes, hues);
}

PIX *ds_grey_and_hues_of_rgb(const guint8 *samples, int width, int height, gsize stride, PIX **hues)
{
    Planes planes = {pixCreate(width, height, 8)};
    g_autofree l_uint32 *row = planes.grey ? g_new(l_uint32, width) : NULL;
    for (int y = 0; row && y < height; y++) {
        ds_pix_row_from_rgb(row, samples + y * stride, width);
        part_row(&planes, row, y);
    }
    return finish(&planes, hues);
}
