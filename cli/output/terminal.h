/* The streams that people read: their widths, colours and failures. Lines must be safe (cli/output/safe.h). */
#pragma once

#include <glib.h>
#include <stdio.h>

/* The columns that a safe line takes. */
guint ds_display_width(const char *line);

/* A safe line cut to `width` columns, with "…" in place of its middle. */
char *ds_shorten(const char *line, guint width);

/* Whether the stream is a terminal that can move its cursor, and its columns (0 if it is no terminal). */
gboolean ds_is_terminal(FILE *stream);
guint ds_terminal_width(FILE *stream);

/* Prints a safe paragraph on standard output, in lines that start at `margin`. The cursor is there already. */
void ds_print_wrapped(const char *text, guint margin);

typedef enum {
    DS_STYLE_PLAIN, /* ends any other */
    DS_STYLE_BOLD,
    DS_STYLE_DIM,
    DS_STYLE_MATCH,
    DS_STYLE_GOOD,
    DS_STYLE_WARNING,
    DS_STYLE_BAD,
} DsStyle;

/* The sequence that starts a style; "" when the stream is no terminal, or under NO_COLOR. */
const char *ds_style(FILE *stream, DsStyle style);

/* Fails once a write to standard output has failed. A loop that prints much checks it, and so stops when the disk is
 * full or the reader has left. */
gboolean ds_output_check(GError **error);
