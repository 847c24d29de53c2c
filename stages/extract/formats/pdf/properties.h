/* A PDF's metadata. */
#pragma once

#include "stages/extract/formats/pdf/objects.h"
#include "store/metadata.h"

void ds_pdf_describe(DsPdf *pdf, DsMetadata *metadata);

/* Sets a metadata value from a date object (7.9.4). */
void ds_pdf_set_date(DsMetadata *metadata, const char *name, DsPdfObject *object);
