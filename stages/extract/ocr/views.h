/* What a picture hides at its own scale shows in another view of it, which is read as a page of its own. */
#pragma once

#include "stages/extract/ocr/page.h"

/* Whether a view that has been surveyed is worth reading: it has a word whose letters are at least so high. */
gboolean ds_view_has_word(const DsPage *view, float least_height);

/* Huge letters are no glyphs to a survey, and soft edges and grain break them up. Gives `view` the page's `original`
 * picture much reduced, if the page may have missed some, and returns whether that shows any. */
gboolean ds_view_from_afar(const DsPage *page, PIX *original, DsPage *view);

/* Leaves the large print to the view, and the rest to the page unless all that it saw was grain. */
void ds_settle_large_print(DsPage *page, DsPage *view);

/* A strip right across the page, around rows of print that is too small to be read as it is. */
typedef struct {
    gboolean vertical;
    int top, bottom;
    float length; /* of its rows together, in pixels */
} DsFineStrip;

/* DsFineStrip. */
GArray *ds_find_fine_strips(const DsPage *page);

PIX *ds_view_enlarged(const DsPage *page, const DsFineStrip *strip);

/* Of the page's own reading of the strip and that of its view, drops the worse. Returns FALSE if even the better leaves
 * much of it unread. */
gboolean ds_settle_fine_strip(DsPage *page, const DsFineStrip *strip, DsPage *view);

/* The patches (patches.h) of faint marks on a page of print, or NULL. */
BOXA *ds_find_faint_patches(const DsPage *page);

/* One of those, without any bold print. */
PIX *ds_view_faint(const DsPage *page, BOX *patch);

/* Whether one of its best few chains reads surely as it lies. Most faint marks are the back of the sheet showing. */
gboolean ds_view_is_legible(const DsPage *view, const char *language);

/* Drops the view's lines that are unsure, or that `text` already has. */
void ds_view_keep_news(DsPage *view, const char *text);
