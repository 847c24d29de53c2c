#include "stages/extract/formats/pdf/content.h"

#include <math.h>

enum {
    DEEPEST_FORM = 100,
    MOST_SAVED_STATES = 4096,
    MOST_OPERANDS = 1 << 20,
    MOST_GLYPHS = 4 << 20,
    MOST_IMAGES = 1 << 16,
    MOST_CONTENT = 1 << 30, /* bytes, with a form's counted each time that it is drawn */
    LONGEST_ACTUAL_TEXT = 4096,
    RENDER_INVISIBLE = 3,
    FARTHEST = 1000000, /* from the origin, in points */
};

static const DsMatrix identity = {1, 0, 0, 1, 0, 0};

/* 8.4 and 9.3 */
typedef struct {
    DsMatrix matrix;
    DsPdfFont *font;
    double font_size, character_spacing, word_spacing, scale, leading, rise;
    gboolean invisible;
} State;

typedef struct {
    DsMarks *marks;
    DsPdf *pdf;
    State state;
    GArray *saved;
    DsMatrix text_matrix, line_matrix;
    const DsPdfFont *last_font; /* that was shown */
    guint unmapped_row, last_unmapped;
    GString *string;
    DsToken *operands; /* of the next operator */
    guint operand_count, operand_room;
    GHashTable *blank_forms; /* id to its number of curves, or to NULL while it is being drawn */
    guint depth;
    gsize content_read;
    gboolean excessive; /* something was left out for a limit's sake */
    GError *error;

    guint marked_depth;
    char *actual_text; /* stands for the glyphs from `actual_start` on, until `actual_depth` is left (14.9.4) */
    guint actual_depth, actual_start, actual_unmapped;
} Pen;

/* One content stream. */
typedef struct {
    DsCursor content;
    DsPdfObject *resources, *fonts;
    guint saved_floor;
} Run;

static DsMatrix multiply(const DsMatrix *first, const DsMatrix *then)
{
    return (DsMatrix){
        first->a * then->a + first->b * then->c,           first->a * then->b + first->b * then->d,
        first->c * then->a + first->d * then->c,           first->c * then->b + first->d * then->d,
        first->e * then->a + first->f * then->c + then->e, first->e * then->b + first->f * then->d + then->f};
}

static void translate(DsMatrix *matrix, double x, double y)
{
    matrix->e += x * matrix->a + y * matrix->c;
    matrix->f += x * matrix->b + y * matrix->d;
}

static void note_error(Pen *pen, GError *error)
{
    if (pen->error)
        g_error_free(error);
    else
        pen->error = error;
}

/* Counted back from the operator: 0 is the last. */
static const DsToken *operand(const Pen *pen, guint back)
{
    static const DsToken none = {DS_TOKEN_END};
    return back < pen->operand_count ? &pen->operands[pen->operand_count - 1 - back] : &none;
}

static double number(const Pen *pen, guint back)
{
    return ds_token_number(operand(pen, back));
}

static DsMatrix matrix_operands(const Pen *pen)
{
    return (DsMatrix){number(pen, 5), number(pen, 4), number(pen, 3), number(pen, 2), number(pen, 1), number(pen, 0)};
}

static DsPdfObject *resource(Pen *pen, DsPdfObject *category, guint back)
{
    return ds_pdf_get(category, ds_token_decode_to(operand(pen, back), pen->string));
}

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
static gboolean find_course(const Pen *pen, Course *course)
{
    const State *state = &pen->state;
    const DsPdfFontTraits *traits = ds_pdf_font_traits(state->font);
    DsMatrix space = multiply(&pen->text_matrix, &state->matrix);
    translate(&space, 0, state->rise);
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

static void count_unmapped(Pen *pen, const DsPdfCharacter *character)
{
    pen->marks->unmapped++;
    pen->unmapped_row += !pen->actual_text && character->code != pen->last_unmapped;
    pen->last_unmapped = character->code;
    pen->marks->longest_unmapped = MAX(pen->marks->longest_unmapped, pen->unmapped_row);
}

static void show_string(Pen *pen, const DsToken *token, Course *course)
{
    const State *state = &pen->state;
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

/* Shows the last `count` operands: strings, and the steps between them. */
static void show(Pen *pen, guint count)
{
    const State *state = &pen->state;
    Course course;
    if (!state->font) {
        pen->state.font = ds_pdf_stand_in_font(pen->marks->fonts);
        note_error(pen,
                   g_error_new(DS_CAUSE, DS_CAUSE_DAMAGED, "a font is missing, so some of its words may be wrong"));
    }
    if (find_course(pen, &course)) {
        guint first = pen->marks->count;
        while (count--) {
            const DsToken *token = operand(pen, count);
            if (token->kind == DS_TOKEN_NUMBER)
                course.done -= token->number * 0.001 * state->font_size;
            else if (token->kind != DS_TOKEN_NAME)
                show_string(pen, token, &course);
        }
        if (first < pen->marks->count)
            pen->marks->glyphs[first].placed = pen->last_font == state->font;
        pen->last_font = state->font;
        gboolean vertical = ds_pdf_font_traits(state->font)->vertical;
        translate(&pen->text_matrix, vertical ? 0 : course.done * state->scale, vertical ? course.done : 0);
    }
}

static void move_line(Pen *pen, double x, double y)
{
    translate(&pen->line_matrix, x, y);
    pen->text_matrix = pen->line_matrix;
}

static void begin_marked(Pen *pen)
{
    pen->marked_depth++;
    if (pen->actual_text)
        return;
    for (guint back = 1; back < pen->operand_count && !pen->actual_text; back++) {
        if (ds_token_is(operand(pen, back), DS_TOKEN_NAME, "ActualText")) {
            ds_token_decode_to(operand(pen, back - 1), pen->string);
            pen->actual_text = ds_pdf_decode_text(pen->string->str, pen->string->len);
        }
    }
    pen->actual_depth = pen->marked_depth;
    pen->actual_start = pen->marks->count;
    pen->actual_unmapped = pen->marks->unmapped;
}

/* The marked glyphs become one, as wide as their first line. */
static void apply_actual_text(Pen *pen)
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

static void end_marked(Pen *pen)
{
    if (pen->actual_text && pen->marked_depth == pen->actual_depth)
        apply_actual_text(pen);
    pen->marked_depth -= pen->marked_depth > 0;
}

static void place_image(Pen *pen, int id, double pixels)
{
    DsPlacedImage image = {id, pen->state.matrix, pixels};
    if (pen->marks->images->len < MOST_IMAGES)
        g_array_append_val(pen->marks->images, image);
}

static void run_streams(Pen *pen, DsPdfObject *streams, DsPdfObject *resources);

static DsMatrix form_matrix(DsPdfObject *form)
{
    double m[6] = {1, 0, 0, 1, 0, 0};
    ds_pdf_numbers(ds_pdf_get(form, "Matrix"), m, G_N_ELEMENTS(m));
    return (DsMatrix){m[0], m[1], m[2], m[3], m[4], m[5]};
}

/* 8.10. A form with neither text nor images is read only once, since a map can draw its symbols a million times. */
static void draw_form(Pen *pen, DsPdfObject *form, DsPdfObject *inherited)
{
    gpointer id = GINT_TO_POINTER(ds_pdf_id(form)), curves;
    DsMarks *marks = pen->marks;
    if (g_hash_table_lookup_extended(pen->blank_forms, id, NULL, &curves)) {
        marks->curves += GPOINTER_TO_UINT(curves);
        return;
    }
    if (pen->depth == DEEPEST_FORM) {
        pen->excessive = TRUE;
        return;
    }
    g_hash_table_insert(pen->blank_forms, id, NULL);
    State outer = pen->state;
    guint drawn = marks->count + marks->images->len + marks->unmapped, curves_before = marks->curves;
    DsMatrix matrix = form_matrix(form);
    pen->state.matrix = multiply(&matrix, &outer.matrix);
    DsPdfObject *resources = ds_pdf_get(form, "Resources");
    pen->depth++;
    run_streams(pen, form, resources ? resources : inherited);
    pen->depth--;
    pen->state = outer;
    if (drawn == marks->count + marks->images->len + marks->unmapped)
        g_hash_table_insert(pen->blank_forms, id, GUINT_TO_POINTER(marks->curves - curves_before));
    else
        g_hash_table_remove(pen->blank_forms, id);
}

static void draw_object(Pen *pen, const Run *run)
{
    DsPdfObject *object = resource(pen, ds_pdf_get(run->resources, "XObject"), 0);
    if (ds_pdf_has_name(object, "Subtype", "Image"))
        place_image(pen, ds_pdf_id(object),
                    ds_pdf_number(ds_pdf_get(object, "Width"), 0) * ds_pdf_number(ds_pdf_get(object, "Height"), 0));
    else if (ds_pdf_is_stream(object))
        draw_form(pen, object, run->resources);
}

static void restore_state(Pen *pen, const Run *run)
{
    if (pen->saved->len > run->saved_floor) {
        pen->state = g_array_index(pen->saved, State, pen->saved->len - 1);
        g_array_set_size(pen->saved, pen->saved->len - 1);
    }
}

#define OPERATOR(a, b, c) ((a) | (b) << 8 | (c) << 16)

/* Annex A. */
static void operate(Pen *pen, Run *run, const DsToken *word)
{
    State *state = &pen->state;
    DsCursor letters = ds_cursor(word->bytes, word->size <= 3 ? word->size : 0);
    int code = ds_cursor_u8(&letters);
    code |= ds_cursor_u8(&letters) << 8;
    code |= ds_cursor_u8(&letters) << 16;
    switch (code) {
    case 'c':
    case 'v':
    case 'y':
        pen->marks->curves++;
        break;
    case 'q':
        if (pen->saved->len < MOST_SAVED_STATES)
            g_array_append_val(pen->saved, *state);
        break;
    case 'Q':
        restore_state(pen, run);
        break;
    case OPERATOR('c', 'm', 0): {
        DsMatrix change = matrix_operands(pen);
        state->matrix = multiply(&change, &state->matrix);
        break;
    }
    case OPERATOR('B', 'T', 0):
        pen->text_matrix = pen->line_matrix = identity;
        break;
    case OPERATOR('T', 'm', 0):
        pen->text_matrix = pen->line_matrix = matrix_operands(pen);
        break;
    case OPERATOR('T', 'D', 0):
        state->leading = -number(pen, 0);
        G_GNUC_FALLTHROUGH;
    case OPERATOR('T', 'd', 0):
        move_line(pen, number(pen, 1), number(pen, 0));
        break;
    case OPERATOR('T', '*', 0):
        move_line(pen, 0, -state->leading);
        break;
    case OPERATOR('T', 'f', 0):
        state->font = ds_pdf_font(pen->marks->fonts, resource(pen, run->fonts, 1));
        state->font_size = number(pen, 0);
        break;
    case OPERATOR('T', 'c', 0):
        state->character_spacing = number(pen, 0);
        break;
    case OPERATOR('T', 'w', 0):
        state->word_spacing = number(pen, 0);
        break;
    case OPERATOR('T', 'z', 0):
        state->scale = number(pen, 0) ? number(pen, 0) / 100 : 1;
        break;
    case OPERATOR('T', 'L', 0):
        state->leading = number(pen, 0);
        break;
    case OPERATOR('T', 's', 0):
        state->rise = number(pen, 0);
        break;
    case OPERATOR('T', 'r', 0):
        state->invisible = number(pen, 0) == RENDER_INVISIBLE;
        break;
    case '"':
        state->word_spacing = number(pen, 2);
        state->character_spacing = number(pen, 1);
        G_GNUC_FALLTHROUGH;
    case '\'':
        move_line(pen, 0, -state->leading);
        G_GNUC_FALLTHROUGH;
    case OPERATOR('T', 'j', 0):
        show(pen, 1);
        break;
    case OPERATOR('T', 'J', 0):
        show(pen, pen->operand_count);
        break;
    case OPERATOR('B', 'M', 'C'):
    case OPERATOR('B', 'D', 'C'):
        begin_marked(pen);
        break;
    case OPERATOR('E', 'M', 'C'):
        end_marked(pen);
        break;
    case OPERATOR('D', 'o', 0):
        draw_object(pen, run);
        break;
    case OPERATOR('I', 'D', 0):
        ds_token_skip_image(&run->content);
        place_image(pen, 0, 0);
        break;
    default:
        break;
    }
}

static void push_operand(Pen *pen, DsToken token)
{
    if (pen->operand_count == MOST_OPERANDS) {
        pen->excessive = TRUE;
        return;
    }
    if (pen->operand_count == pen->operand_room) {
        pen->operand_room = 2 * pen->operand_room + 64;
        pen->operands = g_renew(DsToken, pen->operands, pen->operand_room);
    }
    pen->operands[pen->operand_count++] = token;
}

/* Brackets are passed over, so the members of arrays and dictionaries count as operands. */
static void run_streams(Pen *pen, DsPdfObject *streams, DsPdfObject *resources)
{
    g_autoptr(GString) content = g_string_new(NULL);
    for (guint i = 0; i < ds_pdf_length(streams) && pen->content_read + content->len < MOST_CONTENT; i++) {
        GError *error = NULL;
        if (!ds_pdf_read(ds_pdf_at(streams, i), content, &error))
            note_error(pen, error);
        g_string_append_c(content, '\n');
    }
    pen->content_read += MAX(content->len, 1024);
    pen->excessive |= pen->content_read >= MOST_CONTENT;
    Run run = {ds_cursor(content->str, content->len), resources, ds_pdf_get(resources, "Font"), pen->saved->len};
    pen->operand_count = 0;
    for (DsToken token; (token = ds_token_next(&run.content)).kind != DS_TOKEN_END;) {
        if (token.kind == DS_TOKEN_OPERATOR) {
            operate(pen, &run, &token);
            pen->operand_count = 0;
        } else if (token.kind < DS_TOKEN_ARRAY) {
            push_operand(pen, token);
        }
    }
    pen->operand_count = 0;
    g_array_set_size(pen->saved, run.saved_floor);
}

/* Stamps, watermarks and signatures show words that only their appearance holds (12.5.5). */
static void draw_stamp(Pen *pen, DsPdfObject *annotation, DsPdfObject *resources)
{
    const char *kind = ds_pdf_name(ds_pdf_get(annotation, "Subtype"));
    if (!g_str_equal(kind, "Stamp") && !g_str_equal(kind, "Watermark") && !ds_pdf_has_name(annotation, "FT", "Sig") &&
        !(g_str_equal(kind, "FreeText") && !ds_pdf_get(annotation, "Contents")))
        return;
    DsPdfObject *form = ds_pdf_get(ds_pdf_get(annotation, "AP"), "N");
    double place[4] = {0}, box[4] = {0};
    ds_pdf_numbers(ds_pdf_get(annotation, "Rect"), place, G_N_ELEMENTS(place));
    ds_pdf_numbers(ds_pdf_get(form, "BBox"), box, G_N_ELEMENTS(box));
    if (!ds_pdf_is_stream(form) || box[2] <= box[0] || box[3] <= box[1])
        return;
    DsMatrix fit = {fabs(place[2] - place[0]) / (box[2] - box[0]),
                    0,
                    0,
                    fabs(place[3] - place[1]) / (box[3] - box[1]),
                    MIN(place[0], place[2]),
                    MIN(place[1], place[3])};
    translate(&fit, -box[0], -box[1]);
    pen->state = (State){.matrix = fit, .scale = 1};
    draw_form(pen, form, resources);
}

gboolean ds_marks_read(DsMarks *marks, DsPdf *pdf, const DsPdfPage *page, GError **error)
{
    ds_pdf_fonts_release(marks->fonts);
    g_array_set_size(marks->images, 0);
    marks->count = marks->unmapped = marks->longest_unmapped = marks->curves = 0;

    g_autoptr(GArray) saved = g_array_new(FALSE, FALSE, sizeof(State));
    g_autoptr(GString) string = g_string_new(NULL);
    g_autoptr(GHashTable) blank_forms = g_hash_table_new(NULL, NULL);
    Pen pen = {marks,
               pdf,
               {.matrix = identity, .scale = 1},
               saved,
               identity,
               identity,
               .string = string,
               .blank_forms = blank_forms};
    DsPdfObject *dictionary = ds_pdf_by_id(pdf, page->id);
    DsPdfObject *resources = ds_pdf_get(ds_pdf_by_id(pdf, page->resources_id), "Resources");
    DsPdfObject *contents = ds_pdf_get(dictionary, "Contents");
    run_streams(&pen, contents, resources);
    if (pen.actual_text)
        apply_actual_text(&pen);
    DsPdfObject *annotations = ds_pdf_get(dictionary, "Annots");
    for (guint i = 0; i < ds_pdf_length(annotations); i++) {
        draw_stamp(&pen, ds_pdf_at(annotations, i), resources);
    }
    g_free(pen.actual_text);
    g_free(pen.operands);

    if (pen.error) {
        g_propagate_error(error, pen.error);
        return FALSE;
    }
    if (pen.excessive)
        return ds_fail_cause(error, DS_CAUSE_EXPANSION, "it draws more than any real page does");
    if (!contents && ds_pdf_id(ds_pdf_lookup(dictionary, "Contents")))
        return ds_fail_cause(error, DS_CAUSE_DAMAGED, "its content is missing");
    return TRUE;
}

DsMarks *ds_marks_new(DsPdf *pdf)
{
    DsMarks *marks = g_new0(DsMarks, 1);
    marks->fonts = ds_pdf_fonts_new(pdf);
    marks->images = g_array_new(FALSE, FALSE, sizeof(DsPlacedImage));
    return marks;
}

void ds_marks_free(DsMarks *marks)
{
    ds_pdf_fonts_free(marks->fonts);
    g_free(marks->glyphs);
    g_array_unref(marks->images);
    g_free(marks);
}
