/* The quick test for text: a chain is a row of blobs of like height, as letters are. It errs towards finding text,
 * since reading a chain costs little and settles the matter. */
#pragma once

#include "stages/extract/ocr/layout/line.h"

/* In pixels high. Other print is read in a view at another scale. */
#define DS_MIN_GLYPH 5
#define DS_MAX_GLYPH 500

/* Of a glyph's height to that of its neighbours. */
#define DS_MIN_GLYPH_RATIO 0.45f
#define DS_MAX_GLYPH_RATIO 2.6f

/* DsLine of both directions and colours, the most like print first. Reorders `blobs`, and fills `fine_rows` (fine.h).
 */
GArray *ds_find_chains(PIX *binary, GArray *blobs, GArray *fine_rows);

/* Puts them back in that order. */
void ds_sort_chains(GArray *chains);
