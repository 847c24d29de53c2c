/* The state of a pass over a page's content, and the operators that show text. */
#pragma once

#include "stages/extract/formats/pdf/content.h"

/* 8.4 and 9.3 */
typedef struct {
    DsMatrix matrix;
    DsPdfFont *font;
    double font_size, character_spacing, word_spacing, scale, leading, rise;
    gboolean invisible;
} DsPenState;

typedef struct {
    DsMarks *marks;
    DsPdf *pdf;
    DsPenState state;
    GArray *saved;
    DsMatrix text_matrix, line_matrix;
    const DsPdfFont *last_font; /* that was shown */
    guint unmapped_row, last_unmapped;
    GString *string;
    DsToken *operands; /* of the next operator */
    guint operand_count, operand_room;
    GHashTable *blank_forms; /* id to its number of curves, or to NULL while it is being drawn */
    GHashTable *patterns;    /* those that were drawn */
    guint depth;
    gsize content_read;
    gboolean excessive; /* something was left out for a limit's sake */
    GError *error;      /* the first */

    guint compatibility_depth; /* of BX, inside which unknown operators are allowed (7.8.2) */
    guint marked_depth;
    char *actual_text; /* stands for the glyphs from `actual_start` on, until `actual_depth` is left (14.9.4) */
    guint actual_depth, actual_start, actual_unmapped;
} DsPen;

static inline DsMatrix ds_matrix_multiply(const DsMatrix *first, const DsMatrix *then)
{
    return (DsMatrix){
        first->a * then->a + first->b * then->c,           first->a * then->b + first->b * then->d,
        first->c * then->a + first->d * then->c,           first->c * then->b + first->d * then->d,
        first->e * then->a + first->f * then->c + then->e, first->e * then->b + first->f * then->d + then->f};
}

static inline void ds_matrix_translate(DsMatrix *matrix, double x, double y)
{
    matrix->e += x * matrix->a + y * matrix->c;
    matrix->f += x * matrix->b + y * matrix->d;
}

/* Counted back from the operator: 0 is the last. */
static inline const DsToken *ds_pen_operand(const DsPen *pen, guint back)
{
    static const DsToken none = {DS_TOKEN_END};
    return back < pen->operand_count ? &pen->operands[pen->operand_count - 1 - back] : &none;
}

static inline void ds_pen_note_damage(DsPen *pen, const char *what)
{
    if (!pen->error)
        ds_fail_cause(&pen->error, DS_CAUSE_DAMAGED, "%s", what);
}

/* Shows the last `count` operands: strings, and the steps between them. */
void ds_pen_show(DsPen *pen, guint count);

/* Marked content (14.6), of which only /ActualText matters. */
void ds_pen_begin_marked(DsPen *pen);
void ds_pen_end_marked(DsPen *pen);

/* Replaces the marked glyphs with one, as wide as their first line. */
void ds_pen_apply_actual_text(DsPen *pen);
