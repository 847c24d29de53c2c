/* Pixels of a PDF's images and pages. */
#pragma once

#include "stages/extract/formats/pdf/content.h"

/* An image's own pixels, the way up that it is shown on a page turned by `rotation`. That is faster and sharper than
 * drawing it. Returns FALSE for one that must be drawn: askew, masked, or in unusual colours. */
gboolean ds_raster_of_image(DsPdf *pdf, const DsPlacedImage *image, int rotation, gint64 max_pixels, DsRaster *raster);

gboolean ds_raster_is_grey(DsPdf *pdf, const DsPlacedImage *image);

/* Draws a part of a page, at a lower resolution if it is as large as a poster. One that may be `coloured` takes longer.
 */
gboolean ds_raster_of_page(DsPdf *pdf, const DsPdfPage *page, const double box[4], double dpi, gboolean coloured,
                           DsRaster *raster, GError **error);

/* As DsFormat's `page_image`. */
GBytes *ds_raster_page_png(DsPdf *pdf, const DsPdfPage *page, guint width, GError **error);
