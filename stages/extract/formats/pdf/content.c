#include "stages/extract/formats/pdf/content.h"

#include <math.h>

#include "stages/extract/formats/pdf/pen.h"

enum {
    DEEPEST_FORM = 100,
    MOST_SAVED_STATES = 4096,
    MOST_OPERANDS = 1 << 20,
    MOST_IMAGES = 1 << 16,
    MOST_CONTENT = 1 << 30, /* bytes, with a form's counted each time that it is drawn */
    RENDER_INVISIBLE = 3,
};

static const DsMatrix identity = {1, 0, 0, 1, 0, 0};

/* One content stream. */
typedef struct Run {
    DsCursor content;
    DsPdfObject *resources;
    const struct Run *outer;
    DsMatrix matrix; /* at its start */
    guint saved_floor;
} Run;

static double number(const DsPen *pen, guint back)
{
    return ds_token_number(ds_pen_operand(pen, back));
}

/* One that is cut short would shrink all text to nothing. */
static DsMatrix matrix_operands(const DsPen *pen)
{
    if (pen->operand_count < 6)
        return (DsMatrix){1, 0, 0, 1, number(pen, 1), number(pen, 0)};
    return (DsMatrix){number(pen, 5), number(pen, 4), number(pen, 3), number(pen, 2), number(pen, 1), number(pen, 0)};
}

/* The one that an operand names. Viewers look in the resources of the outer streams too, and writers count on that. */
static DsPdfObject *resource(DsPen *pen, const Run *run, const char *category, guint back)
{
    const char *name = ds_token_decode_to(ds_pen_operand(pen, back), pen->string);
    DsPdfObject *found = NULL;
    for (; run && !found; run = run->outer)
        found = ds_pdf_get(ds_pdf_get(run->resources, category), name);
    return found;
}

static void move_line(DsPen *pen, double x, double y)
{
    ds_matrix_translate(&pen->line_matrix, x, y);
    pen->text_matrix = pen->line_matrix;
}

static void place_image(DsPen *pen, int id, double pixels)
{
    DsPlacedImage image = {id, pen->state.matrix, pixels};
    if (pen->marks->images->len < MOST_IMAGES)
        g_array_append_val(pen->marks->images, image);
}

static void run_streams(DsPen *pen, DsPdfObject *streams, DsPdfObject *resources, const Run *outer);

static DsMatrix form_matrix(DsPdfObject *form)
{
    double m[6] = {1, 0, 0, 1, 0, 0};
    ds_pdf_numbers(ds_pdf_get(form, "Matrix"), m, G_N_ELEMENTS(m));
    return (DsMatrix){m[0], m[1], m[2], m[3], m[4], m[5]};
}

/* 8.10. A form with neither text nor images is read only once, since a map can draw its symbols a million times. */
static void draw_form(DsPen *pen, DsPdfObject *form, DsMatrix space, const Run *run)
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
    DsPenState outer = pen->state;
    guint drawn = marks->count + marks->images->len + marks->unmapped, curves_before = marks->curves;
    DsMatrix matrix = form_matrix(form);
    pen->state.matrix = ds_matrix_multiply(&matrix, &space);
    pen->depth++;
    run_streams(pen, form, ds_pdf_get(form, "Resources"), run);
    pen->depth--;
    pen->state = outer;
    if (drawn == marks->count + marks->images->len + marks->unmapped)
        g_hash_table_insert(pen->blank_forms, id, GUINT_TO_POINTER(marks->curves - curves_before));
    else
        g_hash_table_remove(pen->blank_forms, id);
}

static void draw_object(DsPen *pen, const Run *run)
{
    DsPdfObject *object = resource(pen, run, "XObject", 0);
    if (ds_pdf_has_name(object, "Subtype", "Image"))
        place_image(pen, ds_pdf_id(object),
                    ds_pdf_number(ds_pdf_get(object, "Width"), 0) * ds_pdf_number(ds_pdf_get(object, "Height"), 0));
    else if (ds_pdf_is_stream(object))
        draw_form(pen, object, pen->state.matrix, run);
    else
        ds_pen_note_damage(pen, "one of its pictures or parts is missing");
}

/* 8.7.3. Some writers place a picture by filling its frame with a pattern of it. One tile tells all. */
static void draw_pattern(DsPen *pen, const Run *run)
{
    DsPdfObject *pattern = ds_pen_operand(pen, 0)->kind == DS_TOKEN_NAME ? resource(pen, run, "Pattern", 0) : NULL;
    if (ds_pdf_is_stream(pattern) && ds_pdf_first_visit(pen->patterns, pattern))
        draw_form(pen, pattern, run->matrix, run);
}

/* 8.9.7. ASCII85 is text, so only its own end tells that an "EI" is not part of it. */
static void draw_inline_image(DsPen *pen, Run *run)
{
    gboolean ascii85 = FALSE;
    for (guint i = 0; i < pen->operand_count; i++)
        ascii85 |= ds_token_is(&pen->operands[i], DS_TOKEN_NAME, "A85") ||
                   ds_token_is(&pen->operands[i], DS_TOKEN_NAME, "ASCII85Decode");
    while (ascii85 && ds_cursor_left(&run->content) && ds_cursor_u8(&run->content) != '~')
        continue;
    if (!ds_token_skip_image(&run->content))
        ds_pen_note_damage(pen, "a picture has no end, so words after it may be missing");
    place_image(pen, 0, 0);
}

static void restore_state(DsPen *pen, const Run *run)
{
    if (pen->saved->len > run->saved_floor) {
        pen->state = g_array_index(pen->saved, DsPenState, pen->saved->len - 1);
        g_array_set_size(pen->saved, pen->saved->len - 1);
    }
}

/* Only Flate has a checksum, so damage in other filters shows as operators that are noise or that swallow a string. */
static void check_ignored_operator(DsPen *pen, const DsToken *word)
{
    gboolean takes_string = ds_token_is_string(ds_pen_operand(pen, 0)) && !ds_token_is(word, DS_TOKEN_OPERATOR, "DP") &&
                            !ds_token_is(word, DS_TOKEN_OPERATOR, "null");
    gboolean is_noise = FALSE;
    for (guint i = 0; word->size > 2 && i < word->size; i++)
        is_noise |= !g_ascii_isgraph(word->bytes[i]);
    if ((takes_string && !pen->compatibility_depth) || is_noise)
        ds_pen_note_damage(pen, "its content is garbled, so words may be missing");
}

#define OPERATOR(a, b, c) ((a) | (b) << 8 | (c) << 16)

/* Annex A. */
static void operate(DsPen *pen, Run *run, const DsToken *word)
{
    DsPenState *state = &pen->state;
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
        state->matrix = ds_matrix_multiply(&change, &state->matrix);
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
        state->font = ds_pdf_font(pen->marks->fonts, resource(pen, run, "Font", 1));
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
        ds_pen_show(pen, 1);
        break;
    case OPERATOR('T', 'J', 0):
        ds_pen_show(pen, pen->operand_count);
        break;
    case OPERATOR('B', 'M', 'C'):
    case OPERATOR('B', 'D', 'C'):
        ds_pen_begin_marked(pen);
        break;
    case OPERATOR('E', 'M', 'C'):
        ds_pen_end_marked(pen);
        break;
    case OPERATOR('B', 'X', 0):
        pen->compatibility_depth++;
        break;
    case OPERATOR('E', 'X', 0):
        pen->compatibility_depth -= pen->compatibility_depth > 0;
        break;
    case OPERATOR('D', 'o', 0):
        draw_object(pen, run);
        break;
    case OPERATOR('s', 'c', 'n'):
        draw_pattern(pen, run);
        break;
    case OPERATOR('I', 'D', 0):
        draw_inline_image(pen, run);
        break;
    default:
        check_ignored_operator(pen, word);
        break;
    }
}

static void push_operand(DsPen *pen, DsToken token)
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
static void run_streams(DsPen *pen, DsPdfObject *streams, DsPdfObject *resources, const Run *outer)
{
    g_autoptr(GString) content = g_string_new(NULL);
    for (guint i = 0; i < ds_pdf_length(streams) && pen->content_read + content->len < MOST_CONTENT; i++) {
        ds_pdf_read(ds_pdf_at(streams, i), content, pen->error ? NULL : &pen->error);
        g_string_append_c(content, '\n');
    }
    pen->content_read += MAX(content->len, 1024);
    pen->excessive |= pen->content_read >= MOST_CONTENT;
    Run run = {ds_cursor(content->str, content->len), resources, outer, pen->state.matrix, pen->saved->len};
    pen->operand_count = 0;
    for (DsToken token; (token = ds_token_next(&run.content)).kind != DS_TOKEN_END;) {
        if (token.kind == DS_TOKEN_OPERATOR) {
            operate(pen, &run, &token);
            pen->operand_count = 0;
        } else if (token.kind < DS_TOKEN_ARRAY) {
            push_operand(pen, token);
        }
    }
    const DsToken *last = ds_pen_operand(pen, 0);
    if (ds_token_is_string(last) && last->bytes + last->size == run.content.data + run.content.size)
        ds_pen_note_damage(pen, "a string has no end, so words may be missing");
    pen->operand_count = 0;
    g_array_set_size(pen->saved, run.saved_floor);
}

/* Stamps, watermarks and signatures show words that only their appearance holds (12.5.5). */
static void draw_stamp(DsPen *pen, DsPdfObject *annotation, const Run *page)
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
    ds_matrix_translate(&fit, -box[0], -box[1]);
    pen->state = (DsPenState){.scale = 1};
    draw_form(pen, form, fit, page);
}

gboolean ds_marks_read(DsMarks *marks, DsPdf *pdf, const DsPdfPage *page, GError **error)
{
    ds_pdf_fonts_release(marks->fonts);
    g_array_set_size(marks->images, 0);
    marks->count = marks->unmapped = marks->longest_unmapped = marks->curves = 0;

    g_autoptr(GArray) saved = g_array_new(FALSE, FALSE, sizeof(DsPenState));
    g_autoptr(GString) string = g_string_new(NULL);
    g_autoptr(GHashTable) blank_forms = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) patterns = g_hash_table_new(NULL, NULL);
    DsPen pen = {marks,
                 pdf,
                 {.matrix = identity, .scale = 1},
                 saved,
                 identity,
                 identity,
                 .string = string,
                 .blank_forms = blank_forms,
                 .patterns = patterns};
    DsPdfObject *dictionary = ds_pdf_by_id(pdf, page->id);
    DsPdfObject *resources = ds_pdf_get(ds_pdf_by_id(pdf, page->resources_id), "Resources");
    DsPdfObject *contents = ds_pdf_get(dictionary, "Contents");
    run_streams(&pen, contents, resources, NULL);
    if (pen.actual_text)
        ds_pen_apply_actual_text(&pen);
    DsPdfObject *annotations = ds_pdf_get(dictionary, "Annots");
    for (guint i = 0; i < ds_pdf_length(annotations); i++)
        draw_stamp(&pen, ds_pdf_at(annotations, i), &(Run){.resources = resources});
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
