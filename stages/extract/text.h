/* Where a reader puts an item's text, and the pictures whose words belong in it. */
#pragma once

#include <glib.h>

typedef struct DsText DsText;

/* UTF-8; `size` may be -1. Invalid bytes and NULs are mended later, so a character may be split between calls. */
void ds_text_append(DsText *text, const char *utf8, gssize size);
void ds_text_append_char(DsText *text, gunichar character);

/* Ends a word (' '), a cell ('\t') or a line ('\n'), unless the text is empty or already ends so. */
void ds_text_separate(DsText *text, char separator);

/* Starts a page, slide or sheet, the first one too. */
void ds_text_page(DsText *text);

/* Keeps a word for the last line, once, if there is room then: another reading of one that is in the text. */
void ds_text_keep(DsText *text, const char *word);

/* The bytes written so far. */
gsize ds_text_size(const DsText *text);

/* Whether these bytes were written since the size was `start`. */
gboolean ds_text_has(const DsText *text, gsize start, const void *bytes, gsize size);

/* Drops what was written, for a reader that starts again in another way. */
void ds_text_clear(DsText *text);

/* Whether text is being dropped, because --maxContentLength is reached. A reader should stop then; that is no error. */
gboolean ds_text_full(const DsText *text);

/* Notes that a part could not be read, for a reader that goes on with the rest. Takes the error. */
void ds_text_problem(DsText *text, GError *error);

/* Grey pixels, one byte each, 0 for black. */
typedef struct {
    guint width, height, stride;
    guint x_dpi, y_dpi; /* 0 when not known */
    GBytes *pixels;
    struct Pix *hues; /* see formats/image/hues.h; NULL for none */
} DsRaster;

/* Either an image file or something to draw. The callbacks run before ds_text_picture() returns, or not at all: the
 * text pass only counts pictures. A reader gives the same pictures in the same order each time. */
typedef struct {
    GBytes *(*load)(gpointer data, GError **error);
    guint frame; /* of a loaded image that has several, from 0 */
    gboolean (*draw)(gpointer data, DsRaster *raster, GError **error);
    gpointer data;
} DsPicture;

/* The picture's words go here, on lines of their own, when it has been through OCR. */
void ds_text_picture(DsText *text, const DsPicture *picture);

/* The same for an image file that is already in memory. */
void ds_text_picture_bytes(DsText *text, GBytes *image);

/* The rest is for the owner of a text. */

typedef void (*DsPictureFunc)(DsText *text, const DsPicture *picture, gpointer data);

/* Holds up to `limit` UTF-16 units, or any number if that is negative. Without `on_picture`, pictures are dropped. */
DsText *ds_text_new(gint64 limit, DsPictureFunc on_picture, gpointer data);
void ds_text_free(DsText *text);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DsText, ds_text_free)

/* Takes the text: valid UTF-8, trimmed and cut to the limit. `pages`, unless NULL, gets DsDocument's `pages`. */
char *ds_text_finish(DsText *text, GArray **pages);

/* The page being written, from 1; 0 without pages. */
guint ds_text_page_number(const DsText *text);

/* The first GError of each cause given to ds_text_problem(), borrowed. */
const GPtrArray *ds_text_problems(const DsText *text);
