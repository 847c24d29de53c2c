/* What we take from Poppler: where a PDF's objects are, its ciphers and rarer filters, what it knows of fonts, and
 * drawing. Its GLib layer has none of these but the last. Sections cited in this folder are those of ISO 32000-1. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

#include "stages/extract/cause.h"
#include "stages/extract/source.h"
#include "stages/extract/text.h"

typedef struct DsPoppler DsPoppler;

/* Keeps a reference to `file`. On failure, `locked` tells whether another password might help. */
DsPoppler *ds_poppler_open(GBytes *file, const char *password, gboolean *locked);
void ds_poppler_close(DsPoppler *poppler);

char *ds_poppler_version(DsPoppler *poppler);

/* Where the cross-reference table puts an object. Both are 0 if it is not listed, or is encrypted. */
typedef struct {
    guint64 offset;
    int container; /* the object stream that holds it */
    guint index;   /* in that */
} DsPdfPlace;

DsPdfPlace ds_poppler_place(DsPoppler *poppler, int id);

/* An object, or the trailer for 0, decrypted, mended and written out again. A stream lacks its data. */
GString *ds_poppler_object(DsPoppler *poppler, int id);

typedef enum {
    DS_PDF_DECODED,
    DS_PDF_ZLIB,
    DS_PDF_JPEG,
} DsPdfCoding;

/* A stream object's bytes, or NULL. A last filter that we undo faster is left in place, and `coding` tells which.
 * Damage is an error after the last byte. */
DsStream *ds_poppler_stream(DsPoppler *poppler, int id, DsPdfCoding *coding);

/* Whether a filter failed in a stream that Poppler read for itself: of objects, a font or a picture. */
gboolean ds_poppler_met_damage(const DsPoppler *poppler);

/* A character of PDFDocEncoding (annex D). */
gunichar ds_poppler_doc_character(guint8 byte);

/* The character of one of Adobe's glyph names, or 0. */
gunichar ds_poppler_named_character(const char *name);

typedef struct DsPopplerFont DsPopplerFont;

typedef struct {
    gboolean vertical;
    gboolean guessed; /* nothing in the file tells which characters its glyphs are */
    gboolean composite;
    double em; /* the height of its letters at size 1 */
} DsPdfFontTraits;

/* From a font dictionary as it is written; or NULL. */
DsPopplerFont *ds_poppler_font(DsPoppler *poppler, GBytes *dictionary, DsPdfFontTraits *traits);
void ds_poppler_font_free(DsPopplerFont *font);

typedef struct {
    guint size; /* of its code, in bytes */
    guint32 code;
    const gunichar *text; /* valid until the next call */
    guint length;
    double advance; /* along the line, for a font size of 1 */
} DsPopplerCharacter;

/* The first character of a string that is not empty. */
DsPopplerCharacter ds_poppler_font_next(const DsPopplerFont *font, const guint8 *string, gsize size);

/* Draws the part `box` of a page, turned as the page asks. With `colour` a pixel is three bytes: red, green, blue. */
gboolean ds_poppler_draw(DsPoppler *poppler, int page_id, const double box[4], double dpi, gboolean colour,
                         DsRaster *raster);

G_END_DECLS
