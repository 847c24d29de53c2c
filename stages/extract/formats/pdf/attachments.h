/* The files that a PDF holds. */
#pragma once

#include "stages/extract/formats/pdf/pages.h"

typedef struct {
    int id; /* of its stream, which may be missing */
    char *name, *description;
} DsPdfAttachment;

/* DsPdfAttachment: the document's own, which are a portfolio's members, and then those of its pages. */
GArray *ds_pdf_attachments(DsPdf *pdf, const GArray *pages);
