/* OCR reads grey, in which red on green or yellow on white all but vanishes. A picture's *hues* are a second grey
 * picture, of the parts where its colour changes sharply and its lightness does not. Most pictures have none. */
#pragma once

#include "stages/extract/formats/image/pix.h"

/* `blue` and `red` are the colour differences, as JPEG has them: of 8 bits, and `x_step` by `y_step` times coarser than
 * `grey`. A step is 1, 2 or 4. */
PIX *ds_hues_of_planes(PIX *grey, PIX *blue, PIX *red, int x_step, int y_step);

/* The grey of a picture of any depth. Its hues go to `*hues`, unless it is grey already. */
PIX *ds_grey_and_hues(PIX *pix, PIX **hues);
PIX *ds_grey_and_hues_of_rgb(const guint8 *samples, int width, int height, gsize stride, PIX **hues);
