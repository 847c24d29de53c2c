/* A PDF's objects by their numbers, and the data of its streams. We parse what is plain and sound, several times faster
 * than Poppler does, and ask Poppler for what is encrypted, malformed or not where the file says. */
#pragma once

#include "stages/extract/formats/pdf/poppler.h"
#include "stages/extract/formats/pdf/syntax.h"

/* Keeps a reference to `file`. On failure, `locked` tells whether another password might help. */
DsPdf *ds_pdf_open(GBytes *file, const char *password, gboolean *locked);
void ds_pdf_close(DsPdf *pdf);

DsPoppler *ds_pdf_poppler(DsPdf *pdf);

/* Objects belong to the PDF, and live until this is called, which forgets them if they take much memory. */
void ds_pdf_release_objects(DsPdf *pdf);

/* NULL stands for an object that is missing or null, and every function in this folder takes it. */
DsPdfObject *ds_pdf_trailer(DsPdf *pdf);
DsPdfObject *ds_pdf_by_id(DsPdf *pdf, int id);

/* The target of a reference, or else the object itself. */
DsPdfObject *ds_pdf_resolve(DsPdfObject *object);

/* A stream's decoded bytes, but a JPEG stays one. NULL if it is no stream, or has an unknown filter. */
DsStream *ds_pdf_stream(DsPdfObject *object);

/* Appends as much of those as can be read, and fails if that is not all. */
gboolean ds_pdf_read(DsPdfObject *object, GString *bytes, GError **error);

/* The same for a stream whose caller can do without it. A failure is kept for ds_pdf_met_damage(). */
gboolean ds_pdf_read_or_note(DsPdfObject *object, GString *bytes);

/* Whether such a stream, or one that Poppler read for itself, has been found damaged. */
gboolean ds_pdf_met_damage(const DsPdf *pdf);
