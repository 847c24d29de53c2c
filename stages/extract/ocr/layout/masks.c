#include "stages/extract/ocr/layout/masks.h"

#include "stages/extract/ocr/layout/blobs.h"

/* Each pixel is set if the one `step` before it is; or, with a negative step, after it. A step is 32 at most. */
static void spread_along_rows(PIX *mask, int step)
{
    int words = pixGetWpl(mask), bits = ABS(step);
    l_uint32 *row = pixGetData(mask);
    for (int y = pixGetHeight(mask); y-- > 0; row += words) {
        guint64 neighbour = 0;
        for (int i = 0; i < words && step > 0; i++) {
            neighbour = neighbour << 32 | row[i];
            row[i] |= neighbour >> bits;
        }
        for (int i = words; i-- > 0 && step < 0;) {
            neighbour = neighbour >> 32 | (guint64)row[i] << 32;
            row[i] |= neighbour >> (32 - bits);
        }
    }
}

static void spread_along_columns(PIX *mask, int step)
{
    gssize words = pixGetWpl(mask), count = words * pixGetHeight(mask), distance = words * ABS(step);
    l_uint32 *bits = pixGetData(mask);
    for (gssize i = count; i-- > distance && step > 0;)
        bits[i] |= bits[i - distance];
    for (gssize i = 0; i + distance < count && step < 0; i++)
        bits[i] |= bits[i + distance];
}

/* Steps that double take a third of the passes that Leptonica's do. */
void ds_mask_spread(PIX *mask, int axis, int reach)
{
    for (int done = 0, step; mask && done < ABS(reach); done += step) {
        step = MIN(MIN(done + 1, 32), ABS(reach) - done);
        (axis == DS_X ? spread_along_rows : spread_along_columns)(mask, reach < 0 ? -step : step);
    }
}

void ds_mask_open(PIX *mask, int width, int height)
{
    if (!mask)
        return;
    pixInvert(mask, mask);
    pixSetPadBits(mask, 1);
    pixSetOrClearBorder(mask, 0, width > 1, 0, height > 1, PIX_SET);
    ds_mask_spread(mask, DS_X, 1 - width);
    ds_mask_spread(mask, DS_Y, 1 - height);
    pixInvert(mask, mask);
    ds_mask_spread(mask, DS_X, width - 1);
    ds_mask_spread(mask, DS_Y, height - 1);
}
