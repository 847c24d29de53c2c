#include "stages/extract/formats/pdf/pen.h"

#include <math.h>

enum {
    MOST_GLYPHS = 4 << 20,
    LONGEST_ACTUAL_TEXT = 4096,
    FARTHEST = 1000000, /* from the origin, in points */
};

/* The way of the strings of one operator (9.4.4). */
typedef struct {
    DsGlyph glyph; /* what they all share */
    double start;  /* along the line */
    double unit;   /* where one unit of advance leads along it */
    double x, y;   /* on the page */
    double step_x, step_y;
    double done; /* units of advance */
} Course;

/* Returns FALSE if the text is nowhere near a page. */
static gboolean find_course(const DsPen *pen, Course *course)
{
    const DsPenState *state = &pen->state;
    const DsPdfFontTraits *traits = ds_pdf_font_traits(state->font);
    DsMatrix space = ds_matrix_multiply(&pen->text_matrix, &state->matrix);
    ds_matrix_translate(&space, 0, state->rise);
    double step_x = traits->vertical ? space.c : space.a * state->scale;
    double step_y = traits->vertical ? space.d : space.b * state->scale;
    double unit = sqrt(step_x * step_x + step_y * step_y);
    double area = (space.a * space.d - space.b * space.c) * (traits->vertical ? 1 : state->scale);
    double sign = (state->font_size < 0) != traits->vertical ? -1 : 1;
    /* OCR programs mirror the text that runs from right to left. */
    if (area < 0 && sign * step_x < -fabs(step_y))
        sign = -sign;
    /* The way that a reader's eye goes. */
    double way_x = sign * step_x / unit, way_y = sign * step_y / unit;
    double size = fabs(area / unit * state->font_size * traits->em);
    if (!(unit > 0 && unit < FARTHEST && size < FARTHEST && fabs(space.e) + fabs(space.f) < FARTHEST))
        return FALSE;
    DsGlyph glyph = {.baseline = (float)(space.f * way_x - space.e * way_y),
                     .size = (float)MAX(size, 0.01),
                     .direction = way_y || way_x < 0 ? lround(atan2(way_y, way_x) * 180 / G_PI + 360) % 360 : 0,
                     .invisible = state->invisible};
    *course = (Course){glyph, space.e * way_x + space.f * way_y, sign * unit, space.e, space.f, step_x, step_y};
    return TRUE;
}

static void count_unmapped(DsPen *pen, const DsPdfCharacter *character)
{
    pen->marks->unmapped++;
    pen->unmapped_row += !pen->actual_text && character->code != pen->last_unmapped;
    pen->last_unmapped = character->code;
    pen->marks->longest_unmapped = MAX(pen->marks->longest_unmapped, pen->unmapped_row);
}

static void show_string(DsPen *pen, const DsToken *token, Course *course)
{
    const DsPenState *state = &pen->state;
    DsMarks *marks = pen->marks;
    ds_token_decode_to(token, pen->string);
    DsCursor string = ds_cursor(pen->string->str, MIN(pen->string->len, MOST_GLYPHS - marks->count));
    pen->excessive |= string.size < pen->string->len;
    if (marks->count + string.size > marks->room) {
        marks->room = 2 * (marks->count + string.size);
        marks->glyphs = g_renew(DsGlyph, marks->glyphs, marks->room);
    }
    while (ds_cursor_left(&string)) {
        const DsPdfCharacter *character = ds_pdf_font_next(state->font, &string);
        double width = character->advance * state->font_size;
        double from = course->start + course->done * course->unit, to = from + width * course->unit;
        if (character->unmapped)
            count_unmapped(pen, character);
        else if (character->first != ' ')
            pen->unmapped_row = 0;
        if (fabs(from) + fabs(to) < FARTHEST && (character->length || pen->actual_text)) {
            marks->glyphs[marks->count++] = (DsGlyph){character->text,
                                                      (float)MIN(from, to),
                                                      (float)MAX(from, to),
                                                      course->glyph.baseline,
                                                      course->glyph.size,
                                                      (float)(course->x + course->done * course->step_x),
                                                      (float)(course->y + course->done * course->step_y),
                                                      character->first,
                                                      course->glyph.direction,
                                                      course->glyph.invisible,
                                                      FALSE,
                                                      character->length};
        }
        course->done += width + state->character_spacing + (character->word_space ? state->word_spacing : 0);
    }
}

void ds_pen_show(DsPen *pen, guint count)
{
    const DsPenState *state = &pen->state;
    Course course;
    if (!state->font) {
        pen->state.font = ds_pdf_stand_in_font(pen->marks->fonts);
        ds_pen_note_damage(pen, "a font is missing, so some of its words may be wrong");
    }
    if (find_course(pen, &course)) {
        guint first = pen->marks->count;
        while (count--) {
            const DsToken *token = ds_pen_operand(pen, count);
            if (token->kind == DS_TOKEN_NUMBER)
                course.done -= token->number * 0.001 * state->font_size;
            else if (ds_token_is_string(token))
                show_string(pen, token, &course);
        }
        if (first < pen->marks->count)
            pen->marks->glyphs[first].placed = pen->last_font == state->font;
        pen->last_font = state->font;
        gboolean vertical = ds_pdf_font_traits(state->font)->vertical;
        ds_matrix_translate(&pen->text_matrix, vertical ? 0 : course.done * state->scale, vertical ? course.done : 0);
    }
}

void ds_pen_begin_marked(DsPen *pen)
{
    pen->marked_depth++;
    if (pen->actual_text)
        return;
    for (guint back = 1; back < pen->operand_count && !pen->actual_text; back++) {
        if (ds_token_is(ds_pen_operand(pen, back), DS_TOKEN_NAME, "ActualText")) {
            ds_token_decode_to(ds_pen_operand(pen, back - 1), pen->string);
            pen->actual_text = ds_pdf_decode_text(pen->string->str, pen->string->len);
        }
    }
    pen->actual_depth = pen->marked_depth;
    pen->actual_start = pen->marks->count;
    pen->actual_unmapped = pen->marks->unmapped;
}

void ds_pen_apply_actual_text(DsPen *pen)
{
    g_autofree char *text = g_steal_pointer(&pen->actual_text);
    DsMarks *marks = pen->marks;
    if (pen->actual_start == marks->count || strlen(text) > LONGEST_ACTUAL_TEXT)
        return;
    DsGlyph *whole = &marks->glyphs[pen->actual_start];
    for (const DsGlyph *part = whole + 1; part < marks->glyphs + marks->count; part++) {
        if (fabsf(part->baseline - whole->baseline) < whole->size) {
            whole->left = MIN(whole->left, part->left);
            whole->right = MAX(whole->right, part->right);
        }
    }
    glong length;
    g_autofree gunichar *characters = g_utf8_to_ucs4_fast(text, -1, &length);
    DsPdfCharacter spelt = ds_pdf_fonts_spell(marks->fonts, characters, length);
    whole->text = spelt.text;
    whole->length = spelt.length;
    whole->first = spelt.first;
    marks->count = pen->actual_start + (whole->length > 0);
    marks->unmapped = pen->actual_unmapped;
}

void ds_pen_end_marked(DsPen *pen)
{
    if (pen->actual_text && pen->marked_depth == pen->actual_depth)
        ds_pen_apply_actual_text(pen);
    pen->marked_depth -= pen->marked_depth > 0;
}
