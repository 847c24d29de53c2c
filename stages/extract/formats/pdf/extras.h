/* The text that a PDF holds beside the content of its pages. */
#pragma once

#include "stages/extract/formats/pdf/pages.h"

/* A page's comments with their authors, and the targets of its links. */
void ds_pdf_write_annotations(DsPdf *pdf, const DsPdfPage *page, DsText *text);

void ds_pdf_write_bookmarks(DsPdf *pdf, DsText *text);

/* The values of form fields, and an XFA form's wording and data. */
void ds_pdf_write_form(DsPdf *pdf, const GArray *pages, DsText *text);
