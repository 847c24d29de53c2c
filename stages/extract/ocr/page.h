/* A picture on its way to words. The steps are listed in the order that they are taken. */
#pragma once

#include "stages/extract/ocr/engines.h"
#include "stages/extract/ocr/layout/binarise.h"

typedef struct {
    DsEngines *engines;
    PIX *pix; /* 1 or 8 bits a pixel */
    PIX *binary;
    PIX *freed; /* `pix` without the solid blocks that its letters touch, which `binary` then lacks too; or NULL */
    DsFaint faint;
    DsSurvey survey;
    const char *language; /* the one that reads most of it */
    gboolean right_to_left;
    gboolean mended;  /* its letters were crossed by rules, or had fallen apart */
    GArray *readings; /* DsReading */
    GArray *rejected; /* DsReading: once it is arranged, what looks like writing but did not read as text */
} DsPage;

/* Takes `pix`, or NULL after a step that ran out of memory, in place of the page's picture, and surveys it. */
void ds_page_set_picture(DsPage *page, PIX *pix);

void ds_page_swap(DsPage *page, DsPage *other);

void ds_page_clear(DsPage *page);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DsPage, ds_page_clear)

/* Smooths a dotted page, erases rules that hide print, turns it upright and level, and sets its language, by reading a
 * few of its chains in each way and in each of `languages` until one is convincing. Then frees the letters that touch
 * solid blocks. */
void ds_page_orient(DsPage *page, GStrv languages);

/* Reads the chains that are like most of its print, in no order, in place of any earlier readings. */
void ds_page_read_print(DsPage *page);

/* If the page is frail and was not read well, reads it again with thicker strokes, and keeps the better of the two. */
void ds_page_try_thicker(DsPage *page, GStrv languages);

/* Sifts those, adds the lines that they miss, and puts all in reading order. */
void ds_page_arrange(DsPage *page);

/* Takes the reading's words and puts them in their place, if they are text and beat what is there. */
gboolean ds_page_offer_text(DsPage *page, DsReading *reading);

/* `originals` are DsReading. The result has a new reading for each. */
GArray *ds_page_read_rivals(const DsPage *page, gpointer *originals, guint count, const char *language, float widening);

typedef struct {
    const char *language;
    double under;   /* the confidence of a word that makes its line worth reading again */
    double margin;  /* by which a word of the less sure reading of a line must be surer than the other's */
    float widening; /* of a line's height */
} DsSecondOpinion;

/* Reads lines again, and keeps the best words of both readings. */
void ds_page_read_again(const DsPage *page, GArray *readings, const DsSecondOpinion *opinion);

/* Replaces the unsure lines that a language of another script is sure of. It gives up if none of the worst few is. */
void ds_page_try_script(DsPage *page, const char *language);

/* The same for a few strange words in a line, and for the rejected lines. */
void ds_page_try_script_on_words(DsPage *page, const char *language);

/* Lets Tesseract itself try the lines that are still in doubt. */
void ds_page_ask_tesseract(DsPage *page);

/* Whether a good part of what looks like print could not be read. */
gboolean ds_page_is_doubtful(const DsPage *page);

/* Whether it has a few words of print, or a line of other writing, that could not be read. */
gboolean ds_page_has_stray_writing(const DsPage *page);

/* The name of the script of what was not read surely, if there is much of that; or NULL. */
const char *ds_page_doubtful_script(const DsPage *page);

/* Drops the lines that could not be read. */
void ds_page_drop_doubtful(DsPage *page);

char *ds_page_text(const DsPage *page);
DsTally ds_page_tally(const DsPage *page);
double ds_page_confidence(const DsPage *page);
