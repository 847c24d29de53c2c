/* Decides what of a page goes to OCR. */
#pragma once

#include "stages/extract/format.h"
#include "stages/extract/formats/pdf/content.h"

typedef struct {
    DsPdf *pdf;
    const DsPdfPage *page;
    const DsMarks *marks;
    const DsReadOptions *options;
    GHashTable *given; /* the ids of images that earlier pages gave, such as a letterhead */
} DsPagePictures;

/* Gives the page's pictures to `text`. It only looks at the marks: nothing is decoded or drawn before OCR asks. */
void ds_pictures_write(const DsPagePictures *page, DsText *text);
