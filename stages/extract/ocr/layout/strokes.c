#include "stages/extract/ocr/layout/strokes.h"

#include <math.h>

#include "stages/extract/ocr/layout/blobs.h"

/* Of a blob's diagonal, in pixels. */
#define MIN_MARK 12
#define MAX_MARK 900

/* A stroke of any direction has about so many runs for each pixel of its length. */
#define RUNS_PER_PIXEL 1.27f

/* A curl's stroke is longer than its diagonal, which is many times the stroke's width. */
#define MIN_WINDING 1.4f
#define MIN_SLENDERNESS 6

#define MIN_CURLS 20
#define MIN_WINDINGS 60
#define MAX_BLOBS_PER_CURL 4 /* a texture has many more specks */
#define MIN_CURL_SHARE 0.6   /* of the outlines and of the ink, without rules and frames */
#define MAX_INK_SHARE 0.2
#define MIN_PIXELS 60000 /* a smaller picture of curls is an emblem */

gboolean ds_has_loose_writing(const DsSurvey *survey, const GArray *lines)
{
    const DsBlob *blobs = (const DsBlob *)survey->blobs->data;
    double areas[2] = {0};
    for (guint i = 0; i < survey->blobs->len; i++)
        areas[blobs[i].light] += blobs[i].area;
    gboolean light = areas[TRUE] < areas[FALSE];
    double pixels = areas[FALSE] + areas[TRUE];
    if (pixels < MIN_PIXELS || areas[light] > pixels * MAX_INK_SHARE)
        return FALSE;

    double count = 0, all = 0, in_curls = 0, ink = 0, ink_of_curls = 0, curls = 0, windings = 0;
    for (const DsBlob *blob = blobs; blob < blobs + survey->blobs->len; blob++) {
        if (blob->light != light || ds_blob_is_in_a_line(blob, lines))
            continue;
        float width = blob->end[DS_X] - blob->start[DS_X], height = blob->end[DS_Y] - blob->start[DS_Y];
        float diagonal = hypotf(width, height), length = (blob->runs[DS_X] + blob->runs[DS_Y]) / RUNS_PER_PIXEL;
        gboolean slender = diagonal * length >= MIN_SLENDERNESS * (float)blob->area;
        if (slender && diagonal > MAX_MARK && length < MIN_WINDING * 2 * (width + height))
            continue;
        all += length;
        count++;
        ink += blob->area;
        if (slender && diagonal >= MIN_MARK && diagonal <= MAX_MARK && length >= MIN_WINDING * diagonal) {
            in_curls += length;
            ink_of_curls += blob->area;
            windings += length / diagonal;
            curls++;
        }
    }
    return curls >= MIN_CURLS && windings >= MIN_WINDINGS && count <= curls * MAX_BLOBS_PER_CURL &&
           in_curls >= all * MIN_CURL_SHARE && ink_of_curls >= ink * MIN_CURL_SHARE;
}
