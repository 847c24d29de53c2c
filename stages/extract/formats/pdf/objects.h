/* The values of a PDF's objects. Each function takes NULL for an object that is missing. */
#pragma once

#include "stages/extract/cause.h"
#include "stages/extract/formats/pdf/document.h"

/* A member of a dictionary, or of a stream's. */
DsPdfObject *ds_pdf_get(DsPdfObject *object, const char *key);

DsPdfObject *ds_pdf_in_catalog(DsPdf *pdf, const char *key);

/* Any other object counts as an array of itself, since the format often allows either. */
guint ds_pdf_length(DsPdfObject *array);
DsPdfObject *ds_pdf_at(DsPdfObject *array, guint index);

/* The number of an indirect object, or 0. */
int ds_pdf_id(DsPdfObject *object);

gboolean ds_pdf_is_stream(DsPdfObject *object);
gboolean ds_pdf_is_true(DsPdfObject *object);
double ds_pdf_number(DsPdfObject *object, double fallback);

/* "" unless it is a name. */
const char *ds_pdf_name(DsPdfObject *object);

/* A text string (7.9.2.2) as UTF-8. */
char *ds_pdf_decode_text(const char *string, gsize size);

/* The same of a string, a stream or a name; NULL for any other object. */
char *ds_pdf_text(DsPdfObject *object);

/* Whether a dictionary's `key` is the name `name`. */
gboolean ds_pdf_has_name(DsPdfObject *object, const char *key, const char *name);

/* Fills `numbers` from an array of at least `count`; else leaves them. */
void ds_pdf_numbers(DsPdfObject *array, double *numbers, guint count);

/* Whether this is the first time that `seen` meets the object, which keeps a walk out of loops. */
gboolean ds_pdf_first_visit(GHashTable *seen, DsPdfObject *object);

/* The same for an array of children, through which a loop can lead although they have no ids. */
gboolean ds_pdf_first_listing(GHashTable *seen, DsPdfObject *array);
