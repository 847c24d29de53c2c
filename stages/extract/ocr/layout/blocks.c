#include "stages/extract/ocr/layout/blocks.h"

#include <math.h>

#include "stages/extract/ocr/layout/chains.h"
#include "stages/extract/ocr/layout/masks.h"

/* In heights of a glyph. A block is where a square or a bar fits. */
#define SQUARE 0.8f
#define BAR_WIDTH 0.4f
#define BAR_LENGTH 4
#define FRINGE 0.1f /* its blurred or ragged edge */
#define STUMP 0.3f  /* of a letter that it half covers */
#define SPECK 0.25f
#define MEAN_THICKNESS 0.16f /* of its blob, letters and all */
#define HEADLINE 2           /* whose strokes may pass for blocks */
#define PAGE_SIDE 16

/* In the cells of a coarse look. */
#define GLYPH_CELLS 4.5f
#define FRINGE_CELLS 2

/* A picture with no line of print is a photograph, unless it is nearly empty. Then a whole line may hang on a block. */
#define FEW_BLOBS 300
#define USUAL_GLYPH 20 /* pixels */
#define LETTERS_OF_A_LINE 6U

#define WORD_LIKENESS 2
#define LINE_LIKENESS 12
#define CLEAR 0.8f
#define MAX_INK_SHARE 0.6

typedef struct {
    const DsSurvey *survey;
    gboolean light; /* the colour of the blocks and of the letters */
    float glyph_height;
    PIX *ink;
    PIX *filled;     /* the same, without the specks and the words of the other colour */
    PIX *blocks;     /* what to erase */
    PIX *touching;   /* what is left of their blobs */
    GArray *letters; /* DsBlob: the parts of that of a glyph's size */
} Cutting;

static int pixels(const Cutting *cutting, float heights)
{
    return MAX(lroundf(cutting->glyph_height * heights), 1);
}

static int extent(const DsBlob *blob, int axis)
{
    return blob->end[axis] - blob->start[axis];
}

static gboolean is_negative(const DsSurvey *survey)
{
    double areas[2] = {0};
    for (guint i = 0; survey->light && i < survey->blobs->len; i++) {
        const DsBlob *blob = &g_array_index(survey->blobs, DsBlob, i);
        areas[blob->light] += blob->area;
    }
    return areas[FALSE] > areas[TRUE];
}

static gboolean may_hold_block(const Cutting *cutting, const DsBlob *blob)
{
    float height = cutting->glyph_height, outline = (float)blob->runs[DS_X] + blob->runs[DS_Y];
    gboolean bare = blob->area == extent(blob, DS_X) * (double)extent(blob, DS_Y);
    return blob->light == cutting->light && !bare && blob->area >= height * height &&
           blob->area >= outline * height * MEAN_THICKNESS;
}

/* Square by square, since it may slope. The spaces between letters that are wedged between two blocks make a chain too,
 * but take up most of it. */
static void fill_word(const Cutting *cutting, const DsLine *chain)
{
    g_autoptr(BOXA) parts = boxaCreate(0);
    int side = chain->height + 3;
    double ground = 0;
    for (int along = chain->start; along < chain->end; along += side) {
        int top = floorf(ds_line_top_at(chain, along)) - 1, length = MIN(side, chain->end - along), count = 0;
        g_autoptr(BOX) part =
            chain->vertical ? boxCreate(top, along, side, length) : boxCreate(along, top, length, side);
        pixCountPixelsInRect(cutting->ink, part, &count, NULL);
        boxaAddBox(parts, part, L_CLONE);
        ground += count;
    }
    if (ground >= (1 - MAX_INK_SHARE) * (chain->end - chain->start) * side)
        pixMaskBoxa(cutting->filled, cutting->filled, parts, L_SET_PIXELS);
}

static gboolean is_word(const DsLine *chain, float likeness)
{
    return chain->glyphs >= 2 && chain->likeness >= likeness && chain->clearness >= CLEAR;
}

static gboolean start_cutting(Cutting *cutting, PIX *binary)
{
    cutting->ink = cutting->light ? pixInvert(NULL, binary) : pixClone(binary);
    cutting->filled = pixCopy(NULL, cutting->ink);
    cutting->blocks = pixCreateTemplate(binary);
    cutting->touching = pixCreateTemplate(binary);
    if (!cutting->filled || !cutting->blocks || !cutting->touching)
        return FALSE;
    const DsSurvey *survey = cutting->survey;
    for (guint i = 0, speck = pixels(cutting, SPECK); i < survey->blobs->len; i++) {
        const DsBlob *blob = &g_array_index(survey->blobs, DsBlob, i);
        if (blob->light != cutting->light && (guint)MAX(extent(blob, DS_X), extent(blob, DS_Y)) <= speck)
            pixRasterop(cutting->filled, blob->start[DS_X], blob->start[DS_Y], extent(blob, DS_X), extent(blob, DS_Y),
                        PIX_SET, NULL, 0, 0);
    }
    for (guint i = 0; i < survey->chains->len; i++) {
        const DsLine *chain = &g_array_index(survey->chains, DsLine, i);
        if (chain->light != cutting->light && is_word(chain, WORD_LIKENESS))
            fill_word(cutting, chain);
    }
    return TRUE;
}

/* Single pixels are in no list of blobs. */
static void fill_pinholes(PIX *mask)
{
    gsize words = pixGetWpl(mask), count = words * pixGetHeight(mask);
    l_uint32 *bits = pixGetData(mask);
    for (gsize i = words; i + words < count; i++)
        bits[i] |=
            bits[i - words] & bits[i + words] & (bits[i] >> 1 | bits[i - 1] << 31) & (bits[i] << 1 | bits[i + 1] >> 31);
}

static PIX *grown(PIX *mask, int reach)
{
    PIX *larger = pixCopy(NULL, mask);
    pixSetPadBits(larger, 0);
    for (int axis = DS_X; axis <= DS_Y; axis++) {
        ds_mask_spread(larger, axis, -reach);
        ds_mask_spread(larger, axis, reach);
    }
    return larger;
}

static gboolean is_empty(PIX *mask)
{
    l_int32 empty = TRUE;
    return !mask || pixZero(mask, &empty) || empty;
}

/* A pixel of `ink` stands for a square of the page's, `cell` wide. */
static PIX *find_solid(const Cutting *cutting, PIX *ink, int cell)
{
    int width = pixels(cutting, BAR_WIDTH), length = pixels(cutting, BAR_LENGTH), side = pixels(cutting, SQUARE);
    const int shapes[][2] = {{side, side}, {length, width}, {width, length}};
    PIX *solid = pixCreateTemplate(ink);
    for (gsize i = 0; solid && i < G_N_ELEMENTS(shapes); i++) {
        g_autoptr(PIX) fitting = pixCopy(NULL, ink);
        ds_mask_open(fitting, MAX((shapes[i][DS_X] + 1 - cell) / cell, 1), MAX((shapes[i][DS_Y] + 1 - cell) / cell, 1));
        pixOr(solid, solid, fitting);
    }
    return solid;
}

/* The part of the page around where something comes near a block in `box`, for each such place. */
static BOXA *find_contacts(const Cutting *cutting, BOX *box)
{
    gboolean twice = cutting->glyph_height >= 4 * GLYPH_CELLS;
    int cell = twice ? 4 : 2, left, top;
    g_autoptr(PIX) ink = pixClipRectangle(cutting->filled, box, NULL);
    g_autoptr(PIX) full = pixReduceRankBinaryCascade(ink, 3, twice ? 4 : 0, 0, 0);
    g_autoptr(PIX) marked = pixReduceRankBinaryCascade(ink, 1, twice, 0, 0);
    if (!full || !marked)
        return NULL;
    g_autoptr(PIX) solid = find_solid(cutting, full, cell), block = grown(solid, FRINGE_CELLS), near = grown(block, 1);
    if (is_empty(pixAnd(near, near, pixSubtract(marked, marked, block))))
        return NULL;
    ds_pix_replace(&near, grown(near, pixels(cutting, BAR_LENGTH) / cell));
    g_autoptr(BOXA) cells = pixConnCompBB(near, 8), contacts = boxaTransform(cells, 0, 0, cell, cell);
    boxGetGeometry(box, &left, &top, NULL, NULL);
    return boxaTransform(contacts, left, top, 1, 1);
}

static void cut_within(const Cutting *cutting, BOX *box)
{
    g_autoptr(PIX) ink = pixClipRectangle(cutting->filled, box, NULL);
    if (!ink)
        return;
    fill_pinholes(ink);
    g_autoptr(PIX) solid = find_solid(cutting, ink, 1);
    if (is_empty(solid))
        return;

    /* The fringe goes with the block, but for where a stroke runs through it. */
    int fringe = pixels(cutting, FRINGE), left, top, width, height;
    boxGetGeometry(box, &left, &top, &width, &height);
    g_autoptr(PIX) block = grown(solid, fringe), beyond = pixSubtract(NULL, ink, block);
    g_autoptr(PIX) strokes = grown(beyond, fringe), touching = grown(block, 1);
    pixSubtract(block, block, strokes);
    pixOr(block, block, solid);
    pixRasterop(cutting->blocks, left, top, width, height, PIX_PAINT, block, 0, 0);

    if (!is_empty(pixAnd(touching, touching, beyond)) && pixSeedfillBinary(touching, touching, beyond, 8))
        pixRasterop(cutting->touching, left, top, width, height, PIX_PAINT, touching, 0, 0);
}

static void cut_blob(const Cutting *cutting, const DsBlob *blob)
{
    int fringe = pixels(cutting, FRINGE);
    int left = MAX(blob->start[DS_X] - fringe, 0), top = MAX(blob->start[DS_Y] - fringe, 0);
    int width = blob->end[DS_X] + fringe - left, height = blob->end[DS_Y] + fringe - top;
    g_autoptr(BOX) box = boxCreate(left, top, width, height);
    if (MIN(width, height) < pixels(cutting, PAGE_SIDE) || cutting->glyph_height < 2 * GLYPH_CELLS) {
        cut_within(cutting, box);
        return;
    }
    /* A border spans the page and touches little, which a coarse look finds for a fraction of the cost. */
    g_autoptr(BOXA) contacts = find_contacts(cutting, box);
    for (int i = 0; contacts && i < boxaGetCount(contacts); i++) {
        g_autoptr(BOX) contact = boxaGetBox(contacts, i, L_CLONE);
        cut_within(cutting, contact);
    }
}

static void list_letters(const Cutting *cutting)
{
    g_autoptr(GArray) blobs = ds_find_blobs(cutting->touching, &(guint){0});
    for (guint i = 0; i < blobs->len; i++) {
        const DsBlob *blob = &g_array_index(blobs, DsBlob, i);
        float ratio = extent(blob, DS_Y) / cutting->glyph_height;
        if (!blob->light && ratio >= STUMP && ratio <= DS_MAX_GLYPH_RATIO)
            g_array_append_val(cutting->letters, *blob);
    }
}

static guint letters_in_chains(const Cutting *cutting, const DsSurvey *freed, float likeness)
{
    g_autoptr(GArray) words = g_array_new(FALSE, FALSE, sizeof(DsLine));
    for (guint i = 0; i < freed->chains->len; i++) {
        const DsLine *chain = &g_array_index(freed->chains, DsLine, i);
        if (chain->light == cutting->light && !chain->vertical && is_word(chain, likeness))
            g_array_append_val(words, *chain);
    }
    guint count = 0;
    for (guint i = 0; i < cutting->letters->len; i++)
        count += ds_blob_is_in_a_line(&g_array_index(cutting->letters, DsBlob, i), words);
    return count;
}

/* Much hangs on the dark parts of a drawing too, and a little of it lines up by chance. */
static gboolean frees_print(const Cutting *cutting, const DsSurvey *freed)
{
    return letters_in_chains(cutting, freed, LINE_LIKENESS) ||
           (cutting->survey->long_chains &&
            letters_in_chains(cutting, freed, WORD_LIKENESS) * 2 >= cutting->letters->len);
}

static PIX *paint_over(const Cutting *cutting, PIX *grey)
{
    g_autoptr(PIX) paper = pixInvert(NULL, cutting->ink);
    l_float32 level = 0;
    PIX *painted =
        paper && !pixGetRankValueMasked(grey, paper, 0, 0, 4, 0.5F, &level, NULL) ? pixCopy(NULL, grey) : NULL;
    pixSetMasked(painted, cutting->blocks, (l_uint32)level);
    return painted;
}

/* What was erased with the blocks is still read in the page's own picture: the words on them, and headlines. */
static void adopt(const Cutting *cutting, DsSurvey *survey, DsSurvey *freed, PIX *picture)
{
    GArray *chains = g_array_new(FALSE, FALSE, sizeof(DsLine));
    for (guint i = 0; i < freed->chains->len; i++) {
        DsLine chain = g_array_index(freed->chains, DsLine, i);
        chain.picture = picture;
        if (chain.light == cutting->light)
            g_array_append_val(chains, chain);
    }
    for (guint i = 0; i < survey->chains->len; i++) {
        const DsLine *chain = &g_array_index(survey->chains, DsLine, i);
        if (chain->light != cutting->light ||
            (chain->glyph_height >= cutting->glyph_height * HEADLINE && is_word(chain, WORD_LIKENESS)))
            g_array_append_val(chains, *chain);
    }
    ds_sort_chains(chains);

    DsSurvey merged = *freed;
    merged.chains = chains;
    merged.blobs = g_array_ref(survey->blobs);
    merged.fine_rows = g_array_ref(survey->fine_rows);
    merged.freed = g_array_ref(cutting->letters);
    ds_survey_clear(survey);
    *survey = merged;
}

static void clear_cutting(Cutting *cutting)
{
    pixDestroy(&cutting->ink);
    pixDestroy(&cutting->filled);
    pixDestroy(&cutting->blocks);
    pixDestroy(&cutting->touching);
    g_array_unref(cutting->letters);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Cutting, clear_cutting)

PIX *ds_free_letters(PIX *pix, PIX **binary, DsSurvey *survey)
{
    if (!survey->long_chains && survey->blobs->len > FEW_BLOBS)
        return NULL;
    g_auto(Cutting) cutting = {survey, is_negative(survey), survey->long_chains ? survey->glyph_height : USUAL_GLYPH,
                               .letters = g_array_new(FALSE, FALSE, sizeof(DsBlob))};
    for (guint i = 0; i < survey->blobs->len; i++) {
        const DsBlob *blob = &g_array_index(survey->blobs, DsBlob, i);
        if (!may_hold_block(&cutting, blob))
            continue;
        if (!cutting.ink && !start_cutting(&cutting, *binary))
            return NULL;
        cut_blob(&cutting, blob);
    }
    if (!is_empty(cutting.touching))
        list_letters(&cutting);
    if (cutting.letters->len < (survey->long_chains ? 1 : LETTERS_OF_A_LINE))
        return NULL;

    g_autoptr(PIX) cut = pixSubtract(NULL, cutting.ink, cutting.blocks);
    if (!cut)
        return NULL;
    if (cutting.light)
        pixInvert(cut, cut);
    g_auto(DsSurvey) freed = {0};
    ds_survey(cut, &freed);
    if (!frees_print(&cutting, &freed))
        return NULL;
    PIX *picture = pixGetDepth(pix) == 1 ? pixClone(cut) : paint_over(&cutting, pix);
    if (picture) {
        adopt(&cutting, survey, &freed, picture);
        ds_pix_replace(binary, g_steal_pointer(&cut));
    }
    return picture;
}
