/* Morphology in place, on pictures of 1 bit a pixel, which may be NULL. Axes are those of blobs.h. */
#pragma once

#include "stages/extract/formats/image/pix.h"

/* Dilates by `reach` pixels to one side, which is backwards if it is negative. */
void ds_mask_spread(PIX *mask, int axis, int reach);

/* Keeps where a rectangle of that size fits. Past the picture's edge nothing is set. */
void ds_mask_open(PIX *mask, int width, int height);
