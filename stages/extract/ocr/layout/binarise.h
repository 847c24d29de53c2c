#pragma once

#include "stages/extract/formats/image/pix.h"

/* Parts dark from light by the contrast nearby, so that shadows and faint print do no harm. It does not assume that ink
 * is the dark one. Takes 1 or 8 bits a pixel, and gives 1 for dark. */
PIX *ds_binarise(PIX *pix);

/* Marks that stand above the grain, but are left out because they are far fainter than the boldest print. */
typedef struct {
    PIX *tiles;   /* a bit for each (patches.h); NULL if there are none */
    int contrast; /* which they stay under */
} DsFaint;

PIX *ds_binarise_noting_faint(PIX *pix, DsFaint *faint);
