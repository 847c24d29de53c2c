/* Turns a picture into words, inside a confined worker. Errors are causes. */
#pragma once

#include "stages/extract/text.h"

typedef struct {
    const char *languages; /* "eng+fra"; NULL picks an installed language by each page's script */
    gint64 timeout_ms;     /* for one picture; 0 for none */
    gint64 max_pixels;
} DsOcrOptions;

/* Why a picture's words are not all there. The later one tells more. */
typedef enum {
    DS_DOUBT_NONE,
    DS_DOUBT_STRAY, /* a few words, or a note */
    DS_DOUBT_MUCH,  /* a good part of it was probably misread */
    DS_DOUBT_TOO_SMALL,
} DsDoubt;

typedef struct {
    char *text;     /* the caller's to free; "" for a picture without words */
    int confidence; /* 0 to 100 */
    DsDoubt doubt;
} DsOcrResult;

typedef struct DsOcr DsOcr;

/* Cheap: models are loaded when a picture first needs them, and kept. The options must outlive it. */
DsOcr *ds_ocr_new(const DsOcrOptions *options);
void ds_ocr_free(DsOcr *ocr);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DsOcr, ds_ocr_free)

/* With an error, `result` may still hold the words that could be read. */
gboolean ds_ocr_read_image(DsOcr *ocr, GBytes *image, guint frame, DsOcrResult *result, GError **error);
gboolean ds_ocr_read_raster(DsOcr *ocr, const DsRaster *raster, DsOcrResult *result, GError **error);
