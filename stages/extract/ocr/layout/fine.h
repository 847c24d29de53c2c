/* Print that is too small for its letters to stand apart shows as rows of crumbs. */
#pragma once

#include "stages/extract/ocr/layout/blobs.h"
#include "stages/extract/ocr/layout/line.h"

#define DS_MAX_CRUMB 7 /* pixels high */

/* Adds such rows of one colour to `rows`, as DsLine. `blobs` are in their order along `axis`. */
void ds_find_fine_rows(PIX *binary, const GArray *blobs, int axis, gboolean light, GArray *rows);
