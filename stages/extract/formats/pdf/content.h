/* What a page draws, found in one pass over its content that ignores colour, clipping and the shape of paths. */
#pragma once

#include "stages/extract/formats/pdf/font.h"
#include "stages/extract/formats/pdf/pages.h"

/* [a b c d e f], as in 8.3.3. */
typedef struct {
    double a, b, c, d, e, f;
} DsMatrix;

typedef struct {
    const char *text;            /* UTF-8 */
    float left, right, baseline; /* on the page turned so that the text runs from left to right */
    float size;
    float x, y;          /* on the page as it is */
    guint first : 21;    /* of its text; ' ' for any space */
    guint direction : 9; /* in degrees */
    guint invisible : 1;
    guint placed : 1; /* it is the first of its operator, in the font of the glyph before */
    guint length;     /* of its text, in bytes */
} DsGlyph;

typedef struct {
    int id; /* 0 for an inline image */
    DsMatrix matrix;
    double pixels; /* 0 if not known */
} DsPlacedImage;

typedef struct {
    DsPdfFonts *fonts;
    DsGlyph *glyphs; /* in the order drawn */
    guint count, room;
    GArray *images;         /* DsPlacedImage, likewise */
    guint unmapped;         /* glyphs whose characters are not known */
    guint longest_unmapped; /* row of those, with repeats left out */
    guint curves;           /* path segments, which may be letters drawn as outlines */
} DsMarks;

DsMarks *ds_marks_new(DsPdf *pdf);
void ds_marks_free(DsMarks *marks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DsMarks, ds_marks_free)

/* Replaces the marks with a page's own and its stamps'. After an error they hold what could be read. */
gboolean ds_marks_read(DsMarks *marks, DsPdf *pdf, const DsPdfPage *page, GError **error);
