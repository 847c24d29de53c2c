#include "stages/extract/ocr/layout/fine.h"

/* In pixels. */
#define MAX_GAP 7
#define LONGEST_WORD 70
#define MIN_LENGTH 50
#define DRIFT 1.5f

#define MIN_CRUMBS 5
#define MIN_COVER 0.5f
#define MIN_CLEARNESS 0.8f

/* Dots and dashes are all alike, and the remains of a rule are smooth. */
#define MIN_UNLIKE 0.5f
#define MIN_STROKES 0.14f /* for each pixel of its length */

typedef struct {
    int start, end;
    guint crumbs, unlike;
    int last_length, last_height;
    float lengths, tops, bottoms; /* the last two are weighted by the first */
    float strokes;
} Row;

static float middle_of(const Row *row)
{
    return (row->tops + row->bottoms) / row->lengths / 2;
}

static void end_row(PIX *binary, Row *row, DsLine line, GArray *rows)
{
    int length = row->end - row->start;
    if (length >= MIN_LENGTH && row->crumbs >= MIN_CRUMBS && row->lengths >= length * MIN_COVER &&
        row->unlike >= row->crumbs * MIN_UNLIKE && row->strokes >= length * MIN_STROKES) {
        line.start = row->start;
        line.end = row->end;
        line.top = row->tops / row->lengths;
        line.height = line.glyph_height = (row->bottoms - row->tops) / row->lengths;
        line.glyphs = row->crumbs;
        line.clearness = ds_line_clearness(binary, &line);
        if (line.clearness >= MIN_CLEARNESS)
            g_array_append_val(rows, line);
    }
    *row = (Row){0};
}

static void add_crumb(Row *row, const DsBlob *blob, int axis)
{
    int length = blob->end[axis] - blob->start[axis], height = blob->end[!axis] - blob->start[!axis];
    row->start = row->crumbs++ ? row->start : blob->start[axis];
    row->end = MAX(row->end, blob->end[axis]);
    row->unlike += ABS(length - row->last_length) + ABS(height - row->last_height) > 1;
    row->last_length = length;
    row->last_height = height;
    row->lengths += length;
    row->tops += (float)length * blob->start[!axis];
    row->bottoms += (float)length * blob->end[!axis];
    row->strokes += (float)blob->runs[axis] / height;
}

void ds_find_fine_rows(PIX *binary, const GArray *blobs, int axis, gboolean light, GArray *rows)
{
    int count = axis == DS_X ? pixGetHeight(binary) : pixGetWidth(binary);
    g_autofree Row *open = g_new0(Row, count); /* by where each began */
    DsLine kind = {.vertical = axis == DS_Y, .light = light};
    for (guint i = 0; i < blobs->len; i++) {
        const DsBlob *blob = &g_array_index(blobs, DsBlob, i);
        if (blob->light != light || blob->end[!axis] - blob->start[!axis] > DS_MAX_CRUMB ||
            blob->end[axis] - blob->start[axis] > LONGEST_WORD)
            continue;
        float middle = (blob->start[!axis] + blob->end[!axis]) / 2.0f;
        Row *row = NULL;
        for (int at = MAX((int)middle - 2, 0); at < MIN((int)middle + 3, count); at++) {
            if (open[at].crumbs && open[at].end >= blob->start[axis] - MAX_GAP &&
                ABS(middle_of(&open[at]) - middle) <= DRIFT && (!row || open[at].lengths > row->lengths))
                row = &open[at];
        }
        if (!row)
            end_row(binary, row = &open[(int)middle], kind, rows);
        add_crumb(row, blob, axis);
    }
    for (int at = 0; at < count; at++)
        end_row(binary, &open[at], kind, rows);
}
