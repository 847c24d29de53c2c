/* Writers nearly always draw text in the order that it is read, and that order knows of columns, boxes and tables more
 * than geometry can. So it is kept, except where it plainly jumps about or runs across columns of prose. */
#include "stages/extract/formats/pdf/layout.h"

#include <math.h>

#include "stages/extract/formats/pdf/line.h"

/* In units of the font's size. */
static const float line_tolerance = 0.55F, cell_gap = 1.3F, step_back = 1.0F, widest_leading = 2.8F;

enum {
    OVERPRINT_REACH = 200, /* glyphs */
    COLUMN_REACH = 5,      /* lines */
    PROSE_LINE = 20,       /* glyphs */
    PROSE_LINES = 3,
    LINES_TO_A_TYPED_HYPHEN = 16,
};

/* Glyphs that follow each other closely on one baseline. */
typedef struct Line {
    guint start, count;
    float left, right, baseline, size;
    int direction;
    gboolean right_to_left;

    struct Line *top, *below;       /* in its column */
    guint lines, long_lines, cells; /* of the column that it tops */
    float column_left, column_right;
    gboolean written;
} Line;

typedef struct {
    DsGlyph *glyphs; /* those that are kept, line after line */
    guint count;
    GArray *lines;
} Layout;

static Line *line_at(const Layout *layout, guint index)
{
    return &g_array_index(layout->lines, Line, index);
}

static gboolean on_baseline(const Line *line, int direction, float baseline, float size)
{
    return abs(line->direction - direction) <= 1 &&
           fabsf(line->baseline - baseline) < line_tolerance * MAX(line->size, size);
}

static gboolean same_row(const Line *a, const Line *b)
{
    return on_baseline(a, b->direction, b->baseline, b->size);
}

/* Bold and shadows are often the same text drawn again a little to the side. */
static gboolean overprints(const Layout *layout, const Line *line, const DsGlyph *glyph)
{
    float reach = 0.3F * (glyph->right - glyph->left);
    for (guint back = 1; back <= MIN(line->count, OVERPRINT_REACH); back++) {
        const DsGlyph *earlier = &layout->glyphs[layout->count - back];
        if (earlier->first == glyph->first && fabsf(earlier->left - glyph->left) < reach &&
            fabsf(earlier->baseline - glyph->baseline) < 0.2F * glyph->size)
            return TRUE;
    }
    return FALSE;
}

static void add_glyph(Layout *layout, const DsGlyph *glyph)
{
    Line *line = layout->lines->len ? line_at(layout, layout->lines->len - 1) : NULL;
    gboolean right_to_left = ds_is_right_to_left(glyph->first);
    gboolean joins = line && on_baseline(line, glyph->direction, glyph->baseline, glyph->size);
    if (joins) {
        if (glyph->left < line->right - 0.5F * (glyph->right - glyph->left) && overprints(layout, line, glyph))
            return;
        float size = MAX(line->size, glyph->size);
        joins = glyph->left < line->right + cell_gap * size &&
                (line->right_to_left || right_to_left || glyph->left > line->right - step_back * size);
    }
    if (!joins && glyph->first == ' ' && glyph->length == 1)
        return;
    if (!joins) {
        Line fresh = {layout->count, 0, glyph->left, glyph->right, glyph->baseline, glyph->size, glyph->direction};
        line = &g_array_index(g_array_append_val(layout->lines, fresh), Line, layout->lines->len - 1);
    }
    layout->glyphs[layout->count++] = *glyph;
    line->count++;
    line->left = MIN(line->left, glyph->left);
    line->right = MAX(line->right, glyph->right);
    line->right_to_left |= right_to_left;
    if (glyph->first != ' ' && glyph->size > 0.9F * line->size) {
        line->baseline = glyph->baseline;
        line->size = glyph->size;
    }
}

static int compare_places(gconstpointer a, gconstpointer b)
{
    const Line *first = a, *second = b;
    if (first->direction != second->direction)
        return first->direction - second->direction;
    float higher = roundf(second->baseline) - roundf(first->baseline);
    float order = higher ? higher : first->left - second->left;
    return (order > 0) - (order < 0);
}

/* Whether many lines are drawn upwards, or in pieces that belong together but were drawn at different times. */
static gboolean is_scrambled(const Layout *layout, const GArray *by_place)
{
    guint upwards = 0, downwards = 0, torn = 0;
    for (guint i = 1; i < by_place->len; i++) {
        const Line *drawn = line_at(layout, i), *placed = &g_array_index(by_place, Line, i);
        if (!same_row(drawn - 1, drawn))
            ++*(drawn->baseline > drawn[-1].baseline ? &upwards : &downwards);
        torn += same_row(placed - 1, placed) && fabsf(placed->left - placed[-1].right) < 0.5F * placed->size;
    }
    return (upwards > 3 && upwards > 2 * downwards) || torn * 4 > by_place->len;
}

static void unscramble(Layout *layout)
{
    g_autoptr(GArray) by_place = g_array_copy(layout->lines);
    g_array_sort(by_place, compare_places);
    if (!is_scrambled(layout, by_place))
        return;
    g_autofree DsGlyph *glyphs = layout->glyphs;
    layout->glyphs = g_new(DsGlyph, layout->count);
    layout->count = 0;
    g_array_set_size(layout->lines, 0);
    for (guint i = 0; i < by_place->len; i++) {
        const Line *line = &g_array_index(by_place, Line, i);
        for (guint j = 0; j < line->count; j++)
            add_glyph(layout, &glyphs[line->start + j]);
    }
}

static gboolean lies_under(const Line *line, const Line *above)
{
    float drop = above->baseline - line->baseline,
          overhang = 0.3F * (above->top->column_right - above->top->column_left);
    return line->direction == above->direction && drop > line_tolerance * line->size &&
           drop < widest_leading * line->size && line->left < above->right && line->right > above->left &&
           (above->top->long_lines < 2 ||
            (line->right < above->top->column_right + overhang && line->left > above->top->column_left - overhang));
}

/* Chains each line to the only one just above it that was drawn shortly before. */
static void find_columns(const Layout *layout)
{
    for (guint i = 0; i < layout->lines->len; i++) {
        Line *line = line_at(layout, i), *above = NULL;
        guint candidates = 0;
        for (guint back = 1; back <= MIN(i, COLUMN_REACH); back++) {
            Line *earlier = line - back;
            if (!earlier->below && lies_under(line, earlier)) {
                above = earlier;
                candidates++;
            }
        }
        Line *top = line->top = candidates == 1 ? above->top : line;
        if (candidates == 1)
            above->below = line;
        top->column_left = top->lines ? MIN(top->column_left, line->left) : line->left;
        top->column_right = top->lines ? MAX(top->column_right, line->right) : line->right;
        top->lines++;
        top->long_lines += line->count >= PROSE_LINE;
    }
}

static gboolean is_prose(const Line *top)
{
    return top->lines >= PROSE_LINES && top->long_lines * 4 >= top->lines * 3;
}

/* Long lines beside short ones are a table's, and stay with their rows. */
static void find_tables(const Layout *layout)
{
    for (guint i = 1; i < layout->lines->len; i++) {
        Line *line = line_at(layout, i), *before = line - 1;
        if (same_row(before, line)) {
            before->top->cells += !is_prose(line->top);
            line->top->cells += !is_prose(before->top);
        }
    }
}

static gboolean is_column(const Line *top)
{
    return is_prose(top) && top->cells * 4 <= top->lines;
}

typedef struct {
    const Layout *layout;
    GString *out, *words;
    DsHyphens *hyphens;
    const Line *last;
    gboolean few_hyphens;
} Writer;

static gboolean has_few_hyphens(const Layout *layout)
{
    guint long_lines = 0, hyphens = 0;
    for (guint i = 0; i < layout->lines->len; i++) {
        const Line *line = line_at(layout, i);
        const DsGlyph *last = &layout->glyphs[line->start + line->count - 1];
        long_lines += line->count >= PROSE_LINE;
        hyphens += line->count > 1 && (last->first == '-' || (last->first == ' ' && last[-1].first == '-'));
    }
    return hyphens * LINES_TO_A_TYPED_HYPHEN <= long_lines;
}

/* Word processors divide no words unless asked. So on a page with few hyphens, and lines of uneven length, the hyphen
 * that ends a line is the author's. */
static gboolean ends_as_typed(const Writer *writer, const Line *line)
{
    const Line *first = line_at(writer->layout, 0), *end = first + writer->layout->lines->len;
    guint flush = 0;
    for (const Line *other = line - MIN(line - first, COLUMN_REACH); other < end && other - line <= COLUMN_REACH;
         other++)
        flush += fabsf(other->right - line->right) < 0.3F * line->size;
    return writer->few_hyphens && flush < PROSE_LINES;
}

static void write_line(Writer *writer, Line *line)
{
    line->written = TRUE;
    g_string_truncate(writer->words, 0);
    ds_line_write(&writer->layout->glyphs[line->start], line->count, writer->words);
    const Line *last = writer->last;
    if (last && same_row(last, line))
        g_string_append_c(writer->out, ' ');
    else if (last && !ds_hyphens_join(writer->hyphens, writer->out, writer->words->str, ends_as_typed(writer, last)))
        g_string_append(writer->out, fabsf(last->baseline - line->baseline) > 1.9F * line->size ? "\n\n" : "\n");
    g_string_append_len(writer->out, writer->words->str, (gssize)writer->words->len);
    writer->last = line;
}

static void write_column(Writer *writer, Line *top)
{
    for (Line *line = top; line; line = line->below)
        write_line(writer, line);
}

/* The column drawn next after `top`'s, if it stands beside it and is read first. */
static Line *column_read_before(const Layout *layout, const Line *top)
{
    const Line *end = line_at(layout, 0) + layout->lines->len;
    const Line *next = top;
    while (next < end && next->top == top)
        next++;
    if (next == end || next->written || !is_column(next->top) || !same_row(top, next->top))
        return NULL;
    gboolean first =
        top->right_to_left ? next->top->column_left > top->column_right : next->top->column_right < top->column_left;
    return first ? next->top : NULL;
}

void ds_layout_write(const DsMarks *marks, DsHyphens *hyphens, GString *out)
{
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(Line));
    Layout layout = {g_new(DsGlyph, marks->count), 0, lines};
    for (guint i = 0; i < marks->count; i++) {
        if (marks->glyphs[i].length)
            add_glyph(&layout, &marks->glyphs[i]);
    }
    unscramble(&layout);
    find_columns(&layout);
    find_tables(&layout);

    g_autoptr(GString) words = g_string_new(NULL);
    Writer writer = {&layout, out, words, hyphens, .few_hyphens = has_few_hyphens(&layout)};
    for (guint i = 0; i < lines->len; i++) {
        Line *line = line_at(&layout, i);
        if (!line->written && is_column(line->top)) {
            write_column(&writer, column_read_before(&layout, line));
            write_column(&writer, line);
        } else if (!line->written) {
            write_line(&writer, line);
        }
    }
    g_free(layout.glyphs);
}
