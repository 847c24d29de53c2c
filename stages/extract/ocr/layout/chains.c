#include "stages/extract/ocr/layout/chains.h"

#include <math.h>

#include "stages/extract/ocr/layout/blobs.h"
#include "stages/extract/ocr/layout/fine.h"

/* In pixels. */
#define MAX_RUN_TOGETHER 48 /* a short blob that is higher is a shape, not a word */
#define SIZE_CLASSES 8

/* In heights of a chain's glyphs. */
#define TOUCHING_RATIO 2.0f
#define MAX_GAP 2.0f
#define MARK_GAP 0.8f
#define LETTER_GAP 0.6f
#define REACH 0.55f /* of accents, ascenders and descenders */
#define ALIGNED 0.15f

#define BAND_INERTIA 0.7f
#define MAX_STROKES 3.5f /* for each height of a line's length */

/* A chain that ends up higher than this many glyphs has drifted through noise. */
#define WANDERING_HEIGHT 4.5f

/* The best chains, down to this likeness, take in the fragments beside them. */
#define MAX_JOINING 2000
#define JOINING_LIKENESS 4
#define JOIN_GAP 1.6f      /* heights of the line */
#define JOINED_HEIGHT 2.0f /* heights of its glyphs */

#define NONE G_MAXUINT32

typedef struct {
    DsBox box;
    guint32 previous; /* in its chain */
} Member;

typedef struct {
    float top, bottom; /* of its latest glyphs, on average */
    DsBox last_glyph;
    int end;
    guint32 last_member;
    guint glyphs;
    float heights, runs, likeness;
} Chain;

/* Blobs are met in their order along the lines. For each size and each row, `latest` is the last chain to pass. */
typedef struct {
    GArray *chains, *members;
    guint32 *latest;
    DsBox *latest_mark;
    int rows;
} Sweep;

static int size_class(float height)
{
    return MIN(g_bit_storage((guint)height / 4), SIZE_CLASSES - 1);
}

static Chain *chain_at(const Sweep *sweep, guint32 index)
{
    return &g_array_index(sweep->chains, Chain, index);
}

static gboolean is_mark(const Chain *chain, const DsBox *box)
{
    return box->bottom - box->top < MAX((chain->bottom - chain->top) * DS_MIN_GLYPH_RATIO, DS_MIN_GLYPH - 1);
}

/* Quotation marks pass for glyphs until a real one comes. */
static gboolean follows_quote(const Chain *chain, const DsBox *box)
{
    float band = chain->bottom - chain->top, height = box->bottom - box->top;
    return chain->glyphs <= 2 && height > 1.8f * band && height < 4 * band && box->start - chain->end < height &&
           chain->top > box->top - band / 2 && chain->bottom < box->bottom;
}

/* How well the box goes on with the chain, as a glyph or else as a dot, accent or comma; 0 if it does not. */
static float fit(const Chain *chain, const DsBox *box, gboolean as_mark)
{
    float band = chain->bottom - chain->top, height = box->bottom - box->top, gap = box->start - chain->end;
    float overlap = MIN(box->bottom, chain->bottom) - MAX(box->top, chain->top);
    if (as_mark != is_mark(chain, box))
        return 0;
    if (as_mark && (gap > band * MARK_GAP || overlap < -band * REACH / 2 || box->end - box->start > 3 * band))
        return 0;
    if (!as_mark && !follows_quote(chain, box) &&
        (gap > band * MAX_GAP || height > band * DS_MAX_GLYPH_RATIO || overlap < MIN(band, height) / 2))
        return 0;
    return MAX(overlap, 0) / MAX(band, height) + MIN(chain->glyphs, 4) / 4.0f;
}

static guint32 best_chain(const Sweep *sweep, const DsBox *box, gboolean as_mark)
{
    int height = box->bottom - box->top, size = size_class(height);
    int rows[] = {box->top + height / 4, box->top + height / 2, box->bottom - 1 - height / 4};
    int smallest = as_mark ? size : MAX(size - 2, 0), largest = MIN(size + (as_mark ? 3 : 2), SIZE_CLASSES - 1);
    guint32 best = NONE;
    float best_fit = 0;
    for (int class = smallest; class <= largest; class ++) {
        for (guint32 i = 0, tried = NONE; i < G_N_ELEMENTS(rows); i++) {
            guint32 index = sweep->latest[rows[i] * SIZE_CLASSES + class];
            float how_well = index == NONE || index == tried ? 0 : fit(chain_at(sweep, index), box, as_mark);
            if (how_well > best_fit) {
                best_fit = how_well;
                best = index;
            }
            tried = index;
        }
    }
    return best;
}

static void add_member(Sweep *sweep, Chain *chain, DsBox box)
{
    /* A blob that touches the next line must not bring that line along. */
    float reach = (chain->bottom - chain->top) * REACH;
    box.top = MAX(box.top, (int)(chain->top - reach));
    box.bottom = MIN(box.bottom, (int)(chain->bottom + reach + 1));
    g_array_append_vals(sweep->members, &(Member){box, chain->last_member}, 1);
    chain->last_member = sweep->members->len - 1;
    chain->end = MAX(chain->end, box.end);
}

static void add_glyph(Sweep *sweep, guint32 index, const DsBox *box, float strokes)
{
    Chain *chain = chain_at(sweep, index);
    if (follows_quote(chain, box))
        chain->glyphs = chain->heights = 0;
    const DsBox *last = &chain->last_glyph;
    float height = box->bottom - box->top, band = chain->bottom - chain->top;
    gboolean aligned = MIN(ABS(box->top - last->top), ABS(box->bottom - last->bottom)) <= band * ALIGNED;
    if (chain->glyphs && aligned && box->start - chain->end <= band * LETTER_GAP && box->start >= last->end - band / 3)
        chain->likeness += strokes;
    else if (strokes > 3) /* letters that touch */
        chain->likeness += strokes - 2;

    gboolean touches_next_line = chain->glyphs > 2 && height > band * TOUCHING_RATIO;
    float inertia = touches_next_line ? 1 : MIN(BAND_INERTIA, chain->glyphs / (chain->glyphs + 1.0f));
    chain->top = chain->top * inertia + box->top * (1 - inertia);
    chain->bottom = chain->bottom * inertia + box->bottom * (1 - inertia);
    chain->last_glyph = *box;
    chain->glyphs++;
    chain->heights += height;
    chain->runs += strokes * height;
    add_member(sweep, chain, *box);

    band = chain->bottom - chain->top;
    int class = size_class(band), reach = band * REACH;
    for (int row = MAX((int)chain->top - reach, 0); row < MIN(chain->bottom + reach, sweep->rows); row++) {
        guint32 *latest = &sweep->latest[row * SIZE_CLASSES + class];
        const Chain *other = *latest == NONE ? NULL : chain_at(sweep, *latest);
        if (!other || row < other->top || row >= other->bottom || other->end < box->start - band * MAX_GAP ||
            (row >= chain->top && row < chain->bottom))
            *latest = index;
    }
}

/* A quote, a minus or a point may come before the first glyph. */
static void start_chain(Sweep *sweep, const DsBox *box, float strokes)
{
    g_array_append_vals(sweep->chains, &(Chain){.last_member = NONE}, 1);
    add_glyph(sweep, sweep->chains->len - 1, box, strokes);
    Chain *chain = chain_at(sweep, sweep->chains->len - 1);
    for (int row = box->top, height = box->bottom - box->top; row < box->bottom; row++) {
        DsBox *mark = &sweep->latest_mark[row];
        if (mark->end && mark->end >= box->start - height / 2 && mark->start >= box->start - 2 * height &&
            is_mark(chain, mark))
            add_member(sweep, chain, *mark);
        mark->end = 0;
    }
}

/* Rules, frames, filled shapes and tangles of noise are no glyphs. Some letters that touch are. */
static gboolean may_be_glyph(const DsBlob *blob, int axis)
{
    float length = blob->end[axis] - blob->start[axis], height = blob->end[!axis] - blob->start[!axis];
    float strokes_along = blob->runs[axis] / height, strokes_across = blob->runs[!axis] / length;
    float fill = blob->area / (length * height);
    gboolean dot = height >= 2 * DS_MIN_GLYPH && length > height * 0.6f && fill > 0.65f &&
                   MAX(strokes_along, strokes_across) < 1.15f;
    return height >= DS_MIN_GLYPH && height <= DS_MAX_GLYPH && !dot && fill > 0.1f && strokes_across < 7 &&
           strokes_along < 5 + 4 * length / height && (length < 2 * height || strokes_along > 0.4f * length / height);
}

static void sweep_blob(Sweep *sweep, const DsBlob *blob, int axis)
{
    DsBox box = {blob->start[axis], blob->end[axis], blob->start[!axis], blob->end[!axis]};
    float strokes = (float)blob->runs[axis] / (box.bottom - box.top);
    gboolean glyph = may_be_glyph(blob, axis);
    guint32 chain = glyph ? best_chain(sweep, &box, FALSE) : NONE, marked = best_chain(sweep, &box, TRUE);

    /* It may be both: what is a dot beside a large shape may start a line of its own. */
    if (marked != NONE && (chain == NONE || chain_at(sweep, chain)->glyphs < 3))
        add_member(sweep, chain_at(sweep, marked), box);
    if (chain != NONE)
        add_glyph(sweep, chain, &box, strokes);
    else if (glyph)
        start_chain(sweep, &box, strokes);
    if (marked == NONE && chain == NONE)
        sweep->latest_mark[box.top] = box;
}

static void list_chains(const Sweep *sweep, PIX *binary, gboolean vertical, gboolean light, GArray *lines)
{
    g_autoptr(GArray) boxes = g_array_new(FALSE, FALSE, sizeof(DsBox));
    for (guint i = 0; i < sweep->chains->len; i++) {
        const Chain *chain = chain_at(sweep, i);
        g_array_set_size(boxes, 0);
        for (guint32 at = chain->last_member; at != NONE; at = g_array_index(sweep->members, Member, at).previous)
            g_array_append_val(boxes, g_array_index(sweep->members, Member, at).box);
        DsLine line = ds_line_around((const DsBox *)boxes->data, boxes->len, 0);
        line.vertical = vertical;
        line.light = light;
        line.glyphs = chain->glyphs;
        line.glyph_height = chain->heights / chain->glyphs;
        line.runs = chain->runs;
        line.clearness = ds_line_clearness(binary, &line);
        line.likeness = MIN(chain->likeness, ds_line_length(&line) * MAX_STROKES) * line.clearness;
        if (line.glyphs == 1 && line.height > MAX_RUN_TOGETHER && ds_line_length(&line) < 3)
            line.likeness = 0;
        if (line.clearness > 0 && line.height < line.glyph_height * WANDERING_HEIGHT)
            g_array_append_val(lines, line);
    }
}

static int compare_starts(gconstpointer a, gconstpointer b, gpointer axis)
{
    return ((const DsBlob *)a)->start[*(int *)axis] - ((const DsBlob *)b)->start[*(int *)axis];
}

/* The ground itself reaches from edge to edge. */
static gboolean is_ground(const DsBlob *blob, PIX *binary)
{
    return blob->end[DS_X] - blob->start[DS_X] == pixGetWidth(binary) &&
           blob->end[DS_Y] - blob->start[DS_Y] == pixGetHeight(binary);
}

static void find_chains(PIX *binary, const GArray *blobs, int axis, gboolean light, GArray *lines)
{
    int rows = axis == DS_X ? pixGetHeight(binary) : pixGetWidth(binary);
    g_autoptr(GArray) chains = g_array_new(FALSE, FALSE, sizeof(Chain));
    g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(Member));
    g_autofree guint32 *latest = g_new(guint32, (gsize)rows * SIZE_CLASSES);
    g_autofree DsBox *latest_mark = g_new0(DsBox, rows);
    memset(latest, 0xff, sizeof *latest * rows * SIZE_CLASSES);

    Sweep sweep = {chains, members, latest, latest_mark, rows};
    for (guint i = 0; i < blobs->len; i++) {
        const DsBlob *blob = &g_array_index(blobs, DsBlob, i);
        if (blob->light == light && !is_ground(blob, binary))
            sweep_blob(&sweep, blob, axis);
    }
    list_chains(&sweep, binary, axis == DS_Y, light, lines);
}

static int compare_likeness(gconstpointer a, gconstpointer b)
{
    float first = ((const DsLine *)a)->likeness, second = ((const DsLine *)b)->likeness;
    return (first < second) - (first > second);
}

void ds_sort_chains(GArray *chains)
{
    g_array_sort(chains, compare_likeness);
}

/* A wide space or an odd glyph breaks a chain, but the network reads a line better whole. */
static gboolean absorb(DsLine *line, const DsLine *part)
{
    if (MAX(part->start - line->end, line->start - part->end) > line->height * JOIN_GAP ||
        part->vertical != line->vertical || part->light != line->light ||
        part->glyph_height < line->glyph_height * DS_MIN_GLYPH_RATIO)
        return FALSE;
    float rise_at_start = ds_line_top_at(line, part->start) - part->top;
    float rise_at_end = ds_line_top_at(line, part->end) - ds_line_top_at(part, part->end);
    float above = MAX(MAX(rise_at_start, rise_at_end), 0);
    float below = MAX(part->height - line->height - MIN(rise_at_start, rise_at_end), 0);
    if (above + below > MAX(line->glyph_height * JOINED_HEIGHT - line->height, line->height / 20) ||
        line->height + above + below > line->glyph_height * WANDERING_HEIGHT)
        return FALSE;

    line->top = ds_line_top_at(line, MIN(line->start, part->start)) - above;
    line->height += above + below;
    line->start = MIN(line->start, part->start);
    line->end = MAX(line->end, part->end);
    line->runs += part->runs;
    line->likeness += part->likeness;
    return TRUE;
}

static void join_chains(GArray *lines)
{
    DsLine *chains = (DsLine *)lines->data;
    g_autofree gboolean *gone = g_new0(gboolean, lines->len);
    for (guint i = 0; i < MIN(lines->len, MAX_JOINING) && chains[i].likeness >= JOINING_LIKENESS; i++) {
        for (gboolean grown = !gone[i]; grown;) {
            grown = FALSE;
            for (guint j = i + 1; j < lines->len; j++)
                if (!gone[j] && absorb(&chains[i], &chains[j]))
                    grown = gone[j] = TRUE;
        }
    }
    guint kept = 0;
    for (guint i = 0; i < lines->len; i++)
        if (!gone[i])
            chains[kept++] = chains[i];
    g_array_set_size(lines, kept);
}

GArray *ds_find_chains(PIX *binary, GArray *blobs, GArray *fine_rows)
{
    GArray *chains = g_array_new(FALSE, FALSE, sizeof(DsLine));
    for (int axis = DS_X; axis <= DS_Y; axis++) {
        g_array_sort_with_data(blobs, compare_starts, &axis);
        for (gboolean light = FALSE; light <= TRUE; light++) {
            find_chains(binary, blobs, axis, light, chains);
            ds_find_fine_rows(binary, blobs, axis, light, fine_rows);
        }
    }
    ds_sort_chains(chains);
    join_chains(chains);
    ds_sort_chains(chains);
    return chains;
}
