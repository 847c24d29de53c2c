/* Text for people. Anything that came from a document or a file's name goes through ds_safe_*() before it is printed.
 */
#pragma once

#include <glib.h>
#include <stdio.h>

/* Valid UTF-8 that a terminal only displays: control characters, direction overrides and stray bytes become escapes
 * such as \x1b. A line escapes line breaks and tabs too; text keeps them. NULL reads as "". */
char *ds_safe_line(const char *untrusted);
char *ds_safe_text(const char *untrusted);

/* With "***" in place of the user and password of each URL. */
char *ds_hide_credentials(const char *text);

/* The same for a value that is all one URL, whose password may therefore hold spaces. */
char *ds_hide_credentials_of_url(const char *url);

/* One word of a shell command, quoted if it has to be, and safe to print. */
char *ds_shell_word(const char *untrusted);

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

/* "1,234,567", "1.2 GB" and "3 min 20 s", by value: `printf("%s", ds_format_count(n).text)`. */
typedef struct {
    char text[32];
} DsFigure;

DsFigure ds_format_count(guint64 count);
DsFigure ds_format_size(guint64 bytes);
DsFigure ds_format_duration(double seconds);

/* "s" unless the count is 1. */
const char *ds_plural(guint64 count);

/* Fails once a write to standard output has failed. A loop that prints much checks it, and so stops when the disk is
 * full or the reader has left. */
gboolean ds_output_check(GError **error);
