/* Image files to pixels. */
#pragma once

#include "stages/extract/formats/image/pix.h"

/* Frame `frame` (from 0) the way up that its file asks for, with square pixels and no transparency: 1 bit a pixel, or 8
 * of grey, with its hues (hues.h) or NULL in `*hues`. Without `hues`, a picture in colour has 32. A damaged file may
 * give both a part of its picture and an error. `max_pixels` is 0 for no limit. */
PIX *ds_image_decode(GBytes *file, guint frame, PIX **hues, gint64 max_pixels, GError **error);

/* Fails with DS_CAUSE_IMAGE_SIZE if a picture has more than `max_pixels`. */
gboolean ds_image_check_size(guint64 width, guint64 height, gint64 max_pixels, GError **error);

/* Stretches a picture whose two resolutions differ, as a fax's do. */
void ds_image_square_pixels(PIX **pix);
