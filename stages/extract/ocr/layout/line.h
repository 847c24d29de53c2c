/* Where a line of text may be. It is measured along and across itself: for a vertical one, along is down the page. */
#pragma once

#include "stages/extract/ocr/layout/blobs.h"

typedef struct {
    int start, end;  /* along */
    int top, bottom; /* across */
} DsBox;

typedef struct {
    int start, end;
    float top, height; /* at its start */
    float slope;
    float bend, middle; /* it curves as a parabola about `middle`, like the page of a thick book */
    gboolean vertical;
    gboolean light; /* on a dark ground */
    PIX *picture;   /* borrowed: the one to read it in, if that is not the page's own */

    /* Of a chain. */
    guint glyphs;
    float glyph_height;
    float runs;      /* of pixels in its glyphs */
    float clearness; /* of the ground above and below it, from 0 to 1 */
    float likeness;  /* about how many strokes stand close together on one line, as print does */
} DsLine;

static inline float ds_line_top_at(const DsLine *line, float along)
{
    return line->top + (along - line->start) * (line->slope + line->bend * (along + line->start - 2 * line->middle));
}

/* In its own heights. */
static inline float ds_line_length(const DsLine *line)
{
    return (line->end - line->start) / line->height;
}

/* The thinnest line around the boxes: at `slope`, or at their own slope and bend if that fits much better. A few
 * boxes that stick far out are cut. */
DsLine ds_line_around(const DsBox *boxes, gsize count, float slope);

/* Whether the blob's middle is in the line, or in one of `lines` (DsLine). */
gboolean ds_line_holds(const DsLine *line, const DsBlob *blob);
gboolean ds_blob_is_in_a_line(const DsBlob *blob, const GArray *lines);

/* The share of `line` that `other` covers. */
float ds_line_overlap(const DsLine *line, const DsLine *other);

/* Print has clear ground above and below it, if perhaps only beyond a rule. Texture has none. From 0 to 1. */
float ds_line_clearness(PIX *binary, const DsLine *line);

/* The line with a margin, level, dark on light, in 8-bit grey and `height` pixels high. A vertical line is read
 * downwards, and a `flipped` one from its end. `page` has 1 or 8 bits a pixel. */
PIX *ds_line_picture(PIX *page, const DsLine *line, gboolean flipped, int height);

/* The value that `share` of the others are under. Sorts them. */
float ds_quantile(float *values, gsize count, float share);
