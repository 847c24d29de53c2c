#include "stages/extract/ocr/layout/line.h"

#include <math.h>
#include <stdlib.h>

#define MAX_SLOPE 0.6
#define BETTER_FIT 0.9f
#define FEW_BOXES 4
#define MANY_BOXES 20
#define OUTLIERS 0.12f
#define OUTLIER_REACH 0.45f

/* In heights of the line. */
#define MARGIN_ACROSS 0.14f
#define MARGIN_ALONG 0.06f

/* Shares of ink beside a line. */
#define CLEAR 0.05f
#define CROWDED 0.3f

#define MIN_PICTURE_WIDTH 8

static int compare_floats(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

float ds_quantile(float *values, gsize count, float share)
{
    if (!count)
        return 0;
    qsort(values, count, sizeof *values, compare_floats);
    return values[(gsize)(count * share)];
}

static double centre_along(const DsBox *box)
{
    return (box->start + box->end) / 2.0;
}

/* Gives a line with its ends and its course a top and a height. */
static DsLine fit_across(DsLine line, const DsBox *boxes, gsize count)
{
    g_autofree float *tops = count >= MANY_BOXES ? g_new(float, 2 * count) : NULL;
    float top = G_MAXFLOAT, bottom = -G_MAXFLOAT;
    for (gsize i = 0; i < count; i++) {
        float rise = ds_line_top_at(&line, centre_along(&boxes[i]));
        top = MIN(top, boxes[i].top - rise);
        bottom = MAX(bottom, boxes[i].bottom - rise);
        if (tops) {
            tops[i] = boxes[i].top - rise;
            tops[count + i] = boxes[i].bottom - rise;
        }
    }
    if (tops) {
        float usual_top = ds_quantile(tops, count, OUTLIERS),
              usual_bottom = ds_quantile(tops + count, count, 1 - OUTLIERS);
        top = MAX(top, usual_top - (usual_bottom - usual_top) * OUTLIER_REACH);
        bottom = MIN(bottom, usual_bottom + (usual_bottom - usual_top) * OUTLIER_REACH);
    }
    line.top = top;
    line.height = MAX(bottom - top, 1);
    return line;
}

/* Least squares through the boxes' centres: the factor of the distance from the line's middle, or of its square. */
static float regress(const DsLine *line, const DsBox *boxes, gsize count, gboolean squared)
{
    double x = 0, y = 0, xx = 0, xy = 0;
    for (const DsBox *box = boxes; box < boxes + count; box++) {
        double along = centre_along(box) - line->middle;
        double across = (box->top + box->bottom) / 2.0 - ds_line_top_at(line, centre_along(box));
        along *= squared ? along : 1;
        x += along;
        y += across;
        xx += along * along;
        xy += along * across;
    }
    double spread = count * xx - x * x;
    return spread > 1 ? (count * xy - x * y) / spread : 0;
}

/* A word that starts with a descender and ends with an ascender is thinner aslant, so a few boxes must gain more. */
static DsLine better(DsLine simple, DsLine elaborate, gsize count)
{
    return elaborate.height < simple.height * MIN(BETTER_FIT, 1 - 1.5f / count) ? elaborate : simple;
}

DsLine ds_line_around(const DsBox *boxes, gsize count, float slope)
{
    DsLine course = {.start = G_MAXINT, .slope = slope};
    for (const DsBox *box = boxes; box < boxes + count; box++) {
        course.start = MIN(course.start, box->start);
        course.end = MAX(course.end, box->end);
    }
    course.middle = (course.start + course.end) / 2.0f;
    DsLine line = fit_across(course, boxes, count);
    if (count < FEW_BOXES)
        return line;

    course.slope += regress(&course, boxes, count, FALSE);
    if (fabsf(course.slope) > MAX_SLOPE)
        return line;
    line = better(line, fit_across(course, boxes, count), count);
    course.bend = regress(&course, boxes, count, TRUE);
    return count < MANY_BOXES ? line : better(line, fit_across(course, boxes, count), count);
}

static float common(float start, float end, float other_start, float other_end)
{
    return MAX(MIN(end, other_end) - MAX(start, other_start), 0);
}

float ds_line_overlap(const DsLine *line, const DsLine *other)
{
    float along, across;
    if (line->vertical == other->vertical) {
        float middle = (MAX(line->start, other->start) + MIN(line->end, other->end)) / 2.0f;
        float top = ds_line_top_at(line, middle), other_top = ds_line_top_at(other, middle);
        along = common(line->start, line->end, other->start, other->end);
        across = common(top, top + line->height, other_top, other_top + other->height);
    } else {
        float other_top = ds_line_top_at(other, line->top), top = ds_line_top_at(line, other_top);
        along = common(line->start, line->end, other_top, other_top + other->height);
        across = common(top, top + line->height, other->start, other->end);
    }
    return along * across / ((line->end - line->start) * line->height);
}

gboolean ds_line_holds(const DsLine *line, const DsBlob *blob)
{
    float middle[] = {(blob->start[DS_X] + blob->end[DS_X]) / 2.0f, (blob->start[DS_Y] + blob->end[DS_Y]) / 2.0f};
    float along = middle[line->vertical], across = middle[!line->vertical] - ds_line_top_at(line, along);
    return across >= 0 && across <= line->height && along >= line->start && along <= line->end;
}

gboolean ds_blob_is_in_a_line(const DsBlob *blob, const GArray *lines)
{
    for (guint i = 0; i < lines->len; i++)
        if (ds_line_holds(&g_array_index(lines, DsLine, i), blob))
            return TRUE;
    return FALSE;
}

/* The share of a parallel to the line, `offset` from its top, that has the colour of its glyphs. */
static float ink_along(PIX *binary, const DsLine *line, float offset)
{
    const l_uint32 *bits = pixGetData(binary);
    int width = pixGetWidth(binary), height = pixGetHeight(binary), words = pixGetWpl(binary), ink = 0, count = 0;
    for (int along = line->start, step = 1 + line->height / 8; along < line->end; along += step, count++) {
        int across = floorf(ds_line_top_at(line, along) + offset);
        int x = line->vertical ? across : along, y = line->vertical ? along : across;
        ink += x >= 0 && x < width && y >= 0 && y < height && GET_DATA_BIT(bits + (gsize)y * words, x) == !line->light;
    }
    return (float)ink / count;
}

float ds_line_clearness(PIX *binary, const DsLine *line)
{
    float above = 1, below = 1;
    for (int i = 0; i < 3; i++) {
        float distance = 1 + line->height * i / 10;
        /* Nothing is clearer than clear. */
        above = above ? fminf(above, ink_along(binary, line, -distance)) : 0;
        below = below ? fminf(below, ink_along(binary, line, line->height + distance)) : 0;
    }
    return CLAMP((CROWDED - above - below) / (CROWDED - CLEAR), 0, 1);
}

static inline void copy_pixels(l_uint32 *to, int column, const l_uint32 *from, int x, int count, gboolean binary,
                               int invert)
{
    if (count == 1 && !binary) {
        SET_DATA_BYTE(to, column, GET_DATA_BYTE(from, x) ^ invert);
        return;
    }
    for (int i = 0; i < count;) {
        if (binary || (column + i) % 4 || count - i < 8) {
            int grey = binary ? (GET_DATA_BIT(from, x + i) - 1) & 255 : GET_DATA_BYTE(from, x + i);
            SET_DATA_BYTE(to, column + i, grey ^ invert);
            i++;
            continue;
        }
        guint64 pair = (guint64)from[(x + i) / 4] << 32 | from[(x + i) / 4 + 1];
        to[(column + i) / 4] = (l_uint32)(pair >> (32 - (x + i) % 4 * 8)) ^ invert * 0x01010101U;
        i += 4;
    }
}

/* The line at the page's own scale. Past the page's edge, the edge is repeated. */
static PIX *cut_out(PIX *page, const DsLine *line, gboolean flipped)
{
    int along_margin = lroundf(line->height * MARGIN_ALONG) + 1;
    int across_margin = lroundf(line->height * MARGIN_ACROSS) + 1;
    int width = line->end - line->start + 2 * along_margin, height = lroundf(line->height) + 2 * across_margin;
    PIX *cut = pixCreate(width, height, 8);
    if (!cut)
        return NULL;

    const l_uint32 *from = pixGetData(page);
    l_uint32 *to = pixGetData(cut);
    gsize from_words = pixGetWpl(page), to_words = pixGetWpl(cut);
    int last_x = pixGetWidth(page) - 1, last_y = pixGetHeight(page) - 1, invert = line->light ? 255 : 0;
    gboolean binary = pixGetDepth(page) == 1, upside_down = flipped != line->vertical;
    for (int column = 0, count; column < width; column += count) {
        int along = line->start - along_margin + (flipped ? width - 1 - column : column);
        int top = lroundf(ds_line_top_at(line, along));

        /* Most lines run level for many columns at a time, which are then taken row by row. */
        gboolean forward = !line->vertical && !flipped && along >= 0;
        for (count = 1; forward && column + count < width && along + count <= last_x &&
                        lroundf(ds_line_top_at(line, along + count)) == top;)
            count++;
        for (int row = 0; row < height; row++) {
            int across = top - across_margin + (upside_down ? height - 1 - row : row);
            int x = CLAMP(line->vertical ? across : along, 0, last_x);
            const l_uint32 *pixels = from + CLAMP(line->vertical ? along : across, 0, last_y) * from_words;
            copy_pixels(to + row * to_words, column, pixels, x, count, binary, invert);
        }
    }
    return cut;
}

PIX *ds_line_picture(PIX *page, const DsLine *line, gboolean flipped, int height)
{
    g_autoptr(PIX) cut = cut_out(line->picture ? line->picture : page, line, flipped);
    if (!cut)
        return NULL;
    return pixScaleToSize(cut, MAX((gint64)pixGetWidth(cut) * height / pixGetHeight(cut), MIN_PICTURE_WIDTH), height);
}
