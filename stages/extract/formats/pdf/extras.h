/* What a PDF holds beside the content of its pages. */
#pragma once

#include "stages/extract/formats/pdf/pages.h"
#include "store/metadata.h"

/* A page's comments with their authors, and the targets of its links. */
void ds_pdf_write_annotations(DsPdf *pdf, const DsPdfPage *page, DsText *text);

void ds_pdf_write_bookmarks(DsPdf *pdf, DsText *text);

/* The values of form fields, and an XFA form's wording and data. */
void ds_pdf_write_form(DsPdf *pdf, DsText *text);

void ds_pdf_describe(DsPdf *pdf, DsMetadata *metadata);

typedef struct {
    int id; /* of its stream */
    char *name, *description;
} DsPdfAttachment;

/* DsPdfAttachment: the document's own, which are a portfolio's members, and then those of its pages. */
GArray *ds_pdf_attachments(DsPdf *pdf, const GArray *pages);

/* Sets a metadata value from a date object (7.9.4). */
void ds_pdf_set_date(DsMetadata *metadata, const char *name, DsPdfObject *object);
