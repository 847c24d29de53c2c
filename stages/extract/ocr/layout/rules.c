#include "stages/extract/ocr/layout/rules.h"

#include "stages/extract/ocr/layout/blobs.h"
#include "stages/extract/ocr/layout/masks.h"

/* A rule that is up to about three degrees askew stays in a band of three rows for so many pixels. */
#define STRAIGHT 64
#define BAND 3
#define BREAK 4 /* in a pale one */

/* Of the way from a rule's grey to black: what is darker than that is ink on top of it. */
#define INK_SHARE 0.4

typedef PIX *(*Morphology)(PIX *into, PIX *from, l_int32 width, l_int32 height);

static PIX *apply(Morphology operation, PIX *mask, int axis, int along, int across)
{
    return operation(NULL, mask, axis == DS_X ? along : across, axis == DS_X ? across : along);
}

static PIX *find_straight(PIX *binary, int axis, int longest_break)
{
    PIX *banded = pixCopy(NULL, binary);
    ds_mask_spread(banded, axis, longest_break / 2);
    ds_mask_spread(banded, axis, -(longest_break + 1) / 2);
    ds_mask_spread(banded, !axis, BAND / 2);
    ds_mask_spread(banded, !axis, -BAND / 2);
    ds_mask_open(banded, axis == DS_X ? STRAIGHT : 1, axis == DS_Y ? STRAIGHT : 1);
    return banded;
}

/* The pixels of the rules that run along `axis`, or NULL. A broken stretch counts only in line with a whole one, since
 * a row of small letters looks the same. */
static PIX *find_rules(PIX *binary, int axis)
{
    g_autoptr(PIX) whole = find_straight(binary, axis, 1), rules = find_straight(binary, axis, BREAK);
    for (int side = -1; side <= 1; side += 2) {
        ds_mask_spread(whole, axis, side * DS_SHORTEST_RULE / 2);
        ds_mask_spread(whole, !axis, side * BAND / 2);
    }
    pixAnd(rules, rules, whole);
    ds_pix_replace(&rules, pixSelectBySize(rules, DS_SHORTEST_RULE, DS_SHORTEST_RULE, 8,
                                           axis == DS_X ? L_SELECT_WIDTH : L_SELECT_HEIGHT, L_SELECT_IF_GTE, NULL));
    return pixAnd(NULL, rules, binary);
}

static int count_pixels(PIX *mask)
{
    l_int32 count = 0;
    pixCountPixels(mask, &count, NULL);
    return count;
}

/* That of most of them. */
static int thickness_of(PIX *rules, int axis)
{
    int all = count_pixels(rules), thickness = 1;
    for (; thickness < DS_THICKEST_RULE; thickness++) {
        g_autoptr(PIX) thicker = apply(pixOpenBrick, rules, axis, 1, thickness + 1);
        if (count_pixels(thicker) < all / 2)
            break;
    }
    return thickness;
}

/* What is left of the rules along `axis` once the strokes that cross or touch them are spared. */
static PIX *find_bare(PIX *grey, PIX *binary, PIX *const rules[2], int axis)
{
    int stroke = thickness_of(rules[axis], axis) + 2;
    g_autoptr(PIX) strokes = pixSubtract(NULL, binary, rules[!axis]);
    ds_pix_replace(&strokes, apply(pixOpenBrick, strokes, axis, 1, stroke));
    PIX *bare = pixSubtract(NULL, rules[axis], strokes);

    l_float32 core = 0;
    if (count_pixels(bare))
        pixGetRankValueMasked(grey, bare, 0, 0, 3, 0.2F, &core, NULL);
    g_autoptr(PIX) ink = pixThresholdToBinary(grey, (int)(core * (1 - INK_SHARE)));
    return pixSubtract(bare, bare, ink);
}

/* Each pixel of the mask takes the lightest of four that lie clear of any rule through it. */
static PIX *paint_over(PIX *grey, PIX *mask)
{
    PIX *painted = mask ? pixCopy(NULL, grey) : NULL;
    int width = pixGetWidth(grey), height = pixGetHeight(grey), reach = DS_THICKEST_RULE - 2;
    for (int y = 0; painted && y < height; y++) {
        const l_uint32 *bits = ds_pix_row(mask, y), *above = ds_pix_row(grey, MAX(y - reach, 0)),
                       *below = ds_pix_row(grey, MIN(y + reach, height - 1));
        l_uint32 *row = ds_pix_row(painted, y);
        for (int x = 0; x < width; x += bits[x / 32] ? 1 : 32) {
            if (!GET_DATA_BIT(bits, x))
                continue;
            int left = MAX(x - reach, 0), right = MIN(x + reach, width - 1);
            SET_DATA_BYTE(row, x,
                          MAX(MAX(GET_DATA_BYTE(above, left), GET_DATA_BYTE(above, right)),
                              MAX(GET_DATA_BYTE(below, left), GET_DATA_BYTE(below, right))));
        }
    }
    return painted;
}

PIX *ds_erase_rules(PIX *pix, PIX *binary)
{
    g_autoptr(PIX) level = find_rules(binary, DS_X), upright = find_rules(binary, DS_Y);
    if (!level || !upright || !(count_pixels(level) || count_pixels(upright)))
        return NULL;
    PIX *const rules[] = {[DS_X] = level, [DS_Y] = upright};
    g_autoptr(PIX) grey = pixConvertTo8(pix, FALSE);
    g_autoptr(PIX) bare = find_bare(grey, binary, rules, DS_X), more = find_bare(grey, binary, rules, DS_Y);
    pixOr(bare, bare, more);

    /* A rule's blurred edges go with it. */
    g_autoptr(PIX) print = pixSubtract(NULL, binary, bare);
    pixOpenBrick(print, print, 2, 2);
    pixDilateBrick(bare, bare, 5, 5);
    return grey ? paint_over(grey, pixSubtract(bare, bare, print)) : NULL;
}
