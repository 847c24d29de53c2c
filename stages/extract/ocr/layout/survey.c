#include "stages/extract/ocr/layout/survey.h"

#include <math.h>

#include "stages/extract/ocr/layout/blobs.h"
#include "stages/extract/ocr/layout/chains.h"
#include "stages/extract/ocr/layout/rules.h"

#define LONG_LIKENESS 14

#define CELLS_PER_GLYPH 4
#define GUTTER_CELLS 6
#define GUTTER_BAND 20 /* heights of a glyph */
#define GUTTER_LINES 3

#define MAX_DOT 6 /* pixels */
#define MIN_DOTS 1000
#define DOTTED_SHARE 0.9
#define BARE_RUNS 4.5 /* in a row or column of a rule or a double frame that touches nothing */
#define MIN_FRAGMENTS 200
#define FRAIL_RUN 2.5    /* pixels */
#define DITHERED_RUN 2.5 /* pixels */

static gboolean is_usual(const DsSurvey *survey, const DsLine *chain)
{
    return chain->vertical == survey->vertical && chain->light == survey->light;
}

static void find_majority(DsSurvey *survey)
{
    const DsLine *chains = (const DsLine *)survey->chains->data;

    /* Squares, so that a few lines outweigh much grain. */
    double weights[2][2] = {0};
    for (guint i = 0; i < survey->chains->len; i++)
        weights[chains[i].vertical][chains[i].light] += chains[i].likeness * chains[i].likeness;
    survey->vertical = MAX(weights[1][0], weights[1][1]) > MAX(weights[0][0], weights[0][1]);
    survey->light = weights[survey->vertical][1] > weights[survey->vertical][0];

    g_autoptr(GArray) slopes = g_array_new(FALSE, FALSE, sizeof(float));
    g_autoptr(GArray) heights = g_array_new(FALSE, FALSE, sizeof(float));
    for (guint i = 0; i < survey->chains->len && chains[i].likeness >= MIN(LONG_LIKENESS, chains->likeness / 2); i++) {
        if (!is_usual(survey, &chains[i]))
            continue;
        g_array_append_val(slopes, chains[i].slope);
        g_array_append_val(heights, chains[i].glyph_height);
        survey->long_chains += chains[i].likeness >= LONG_LIKENESS;
    }
    survey->slope = ds_quantile((float *)slopes->data, slopes->len, 0.5f);
    survey->glyph_height = ds_quantile((float *)heights->data, heights->len, 0.5f);
}

/* Wide enough for letters that touch across lines, but not for frames and specks. */
static gboolean is_print_size(const DsSurvey *survey, float height)
{
    return height >= survey->glyph_height * DS_MIN_GLYPH_RATIO &&
           height <= survey->glyph_height * 3 * DS_MAX_GLYPH_RATIO;
}

/* By runs, which measure detail. */
static float print_share(const DsSurvey *survey, const GArray *blobs)
{
    double all = 1, print = 0;
    for (guint i = 0; i < blobs->len; i++) {
        const DsBlob *blob = &g_array_index(blobs, DsBlob, i);
        int height = blob->end[!survey->vertical] - blob->start[!survey->vertical];
        all += blob->light == survey->light && is_print_size(survey, height) ? blob->runs[survey->vertical] : 0;
    }
    for (guint i = 0; i < survey->chains->len; i++) {
        const DsLine *chain = &g_array_index(survey->chains, DsLine, i);
        print += is_usual(survey, chain) && is_print_size(survey, chain->glyph_height) && chain->likeness >= 1
                     ? chain->runs
                     : 0;
    }
    return print / all;
}

/* A gutter is a clear stretch across a band of several lines, with print close by on both sides. */
static gboolean has_gutter(const guint8 *glyphs_over, int cells)
{
    for (int cell = 0, clear = 0, since_print = cells, before_gutter = 0; cell < cells; cell++) {
        if (glyphs_over[cell] >= GUTTER_LINES && before_gutter)
            return TRUE;
        clear = glyphs_over[cell] ? 0 : clear + 1;
        since_print = glyphs_over[cell] >= GUTTER_LINES ? 0 : since_print + 1;
        before_gutter |= clear >= GUTTER_CELLS && since_print < cells;
    }
    return FALSE;
}

static gboolean has_columns(const DsSurvey *survey, const GArray *blobs, PIX *binary)
{
    float cell = MAX(survey->glyph_height, DS_MIN_GLYPH) / CELLS_PER_GLYPH, band = cell * CELLS_PER_GLYPH * GUTTER_BAND;
    int cells = pixGetWidth(binary) / cell + 1, bands = pixGetHeight(binary) / band + 1;
    g_autofree guint8 *glyphs_over = g_new0(guint8, (gsize)cells * bands);
    for (guint i = 0; i < blobs->len; i++) {
        const DsBlob *blob = &g_array_index(blobs, DsBlob, i);
        float ratio = (blob->end[DS_Y] - blob->start[DS_Y]) / (cell * CELLS_PER_GLYPH);
        if (blob->light != survey->light || ratio < DS_MIN_GLYPH_RATIO || ratio > DS_MAX_GLYPH_RATIO)
            continue;
        guint8 *row = glyphs_over + (gsize)(blob->start[DS_Y] / band) * cells;
        for (int x = lroundf(blob->start[DS_X] / cell); x < (int)(blob->end[DS_X] / cell); x++)
            row[x] += row[x] < G_MAXUINT8;
    }
    for (int i = 0; i < bands; i++)
        if (has_gutter(glyphs_over + (gsize)i * cells, cells))
            return TRUE;
    return FALSE;
}

/* Dense dots touch, and show in the shortness of the runs instead. */
static gboolean is_dotted(PIX *binary, const GArray *blobs, guint single_pixels)
{
    guint dots = single_pixels;
    double runs = single_pixels;
    for (guint i = 0; i < blobs->len; i++) {
        const DsBlob *blob = &g_array_index(blobs, DsBlob, i);
        dots += MAX(blob->end[DS_X] - blob->start[DS_X], blob->end[DS_Y] - blob->start[DS_Y]) <= MAX_DOT;
        runs += blob->runs[DS_X];
    }
    return (dots >= MIN_DOTS && dots >= (blobs->len + single_pixels) * DOTTED_SHARE) ||
           runs * DITHERED_RUN > (double)pixGetWidth(binary) * pixGetHeight(binary);
}

static gboolean is_ruled(const GArray *blobs)
{
    for (guint i = 0; i < blobs->len; i++) {
        const DsBlob *blob = &g_array_index(blobs, DsBlob, i);
        int width = blob->end[DS_X] - blob->start[DS_X], height = blob->end[DS_Y] - blob->start[DS_Y];
        gboolean thin = blob->area < (double)DS_THICKEST_RULE * (blob->runs[DS_X] + blob->runs[DS_Y]);
        gboolean bare = blob->runs[DS_X] < BARE_RUNS * height && blob->runs[DS_Y] < BARE_RUNS * width;
        if (!blob->light && MAX(width, height) >= DS_SHORTEST_RULE && thin && !bare)
            return TRUE;
    }
    return FALSE;
}

static gboolean is_frail(const GArray *blobs)
{
    double count = 0, area = 0, runs = 0;
    for (guint i = 0; i < blobs->len; i++) {
        const DsBlob *blob = &g_array_index(blobs, DsBlob, i);
        /* Not the edges of the sheet, nor its pictures. */
        if (blob->light || blob->area > DS_SHORTEST_RULE * DS_THICKEST_RULE)
            continue;
        count++;
        area += blob->area;
        runs += blob->runs[DS_X];
    }
    return count >= MIN_FRAGMENTS && area < FRAIL_RUN * runs;
}

void ds_survey(PIX *binary, DsSurvey *survey)
{
    guint single_pixels;
    GArray *blobs = ds_find_blobs(binary, &single_pixels);
    GArray *fine_rows = g_array_new(FALSE, FALSE, sizeof(DsLine));
    *survey = (DsSurvey){ds_find_chains(binary, blobs, fine_rows),
                         fine_rows,
                         blobs,
                         .ruled = is_ruled(blobs),
                         .frail = is_frail(blobs),
                         .dotted = is_dotted(binary, blobs, single_pixels)};
    find_majority(survey);
    survey->print_share = print_share(survey, blobs);
    survey->has_columns = survey->long_chains && has_columns(survey, blobs, binary);
}

void ds_survey_clear(DsSurvey *survey)
{
    g_clear_pointer(&survey->chains, g_array_unref);
    g_clear_pointer(&survey->fine_rows, g_array_unref);
    g_clear_pointer(&survey->blobs, g_array_unref);
    g_clear_pointer(&survey->freed, g_array_unref);
}
