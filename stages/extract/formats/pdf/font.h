/* The characters that a font's codes stand for. */
#pragma once

#include "stages/extract/formats/pdf/objects.h"

#define DS_SOFT_HYPHEN 0xAD

typedef struct {
    const char *text; /* UTF-8, kept with the fonts */
    float advance;    /* along the line, for a font size of 1 */
    gunichar first;   /* of its text; ' ' for any space */
    guint16 length;   /* of its text in bytes, which may be 0 */
    guint16 code;
    bool unmapped;   /* its text is missing, or is probably not what a reader sees */
    bool word_space; /* word spacing applies to it (9.3.3) */
} DsPdfCharacter;

typedef struct DsPdfFont DsPdfFont;

/* A PDF's fonts, each loaded once. */
typedef struct DsPdfFonts DsPdfFonts;

DsPdfFonts *ds_pdf_fonts_new(DsPdf *pdf);
void ds_pdf_fonts_free(DsPdfFonts *fonts);

/* Forgets the fonts, their characters and those characters' texts, if they are very many. */
void ds_pdf_fonts_release(DsPdfFonts *fonts);

/* NULL if it cannot be loaded. */
DsPdfFont *ds_pdf_font(DsPdfFonts *fonts, DsPdfObject *dictionary);

/* For text whose font is lost. Its characters count as unmapped. */
DsPdfFont *ds_pdf_stand_in_font(DsPdfFonts *fonts);

const DsPdfFontTraits *ds_pdf_font_traits(const DsPdfFont *font);

/* Takes the first character of a string that is not empty. It is valid until the next call. */
const DsPdfCharacter *ds_pdf_font_next(DsPdfFont *font, DsCursor *string);

/* A character without a width that reads as `text`. */
DsPdfCharacter ds_pdf_fonts_spell(DsPdfFonts *fonts, const gunichar *text, guint length);
