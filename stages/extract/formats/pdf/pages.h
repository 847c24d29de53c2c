/* The tree of a PDF's pages (7.7.3). */
#pragma once

#include "stages/extract/formats/pdf/objects.h"

typedef struct {
    int id;           /* 0 if it is missing */
    int resources_id; /* of the node whose resources it has: itself or an ancestor */
    double box[4];    /* what is shown: left, bottom, right, top */
    int rotation;     /* clockwise, in degrees */
} DsPdfPage;

/* DsPdfPage, in order. */
GArray *ds_pdf_pages(DsPdf *pdf);

/* Whether the file says that it has more than `found`. */
gboolean ds_pdf_lacks_pages(DsPdf *pdf, guint found);
