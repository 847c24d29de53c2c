#include "cli/output/terminal.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "engine/error.h"

#define USUAL_WIDTH 80
#define MIN_WRAP_WIDTH 60
#define MAX_WRAP_WIDTH 110

static guint character_width(const char *at)
{
    gunichar c = g_utf8_get_char(at);
    return g_unichar_iszerowidth(c) ? 0 : g_unichar_iswide(c) ? 2 : 1;
}

guint ds_display_width(const char *line)
{
    guint width = 0;
    for (; *line; line = g_utf8_next_char(line))
        width += character_width(line);
    return width;
}

char *ds_shorten(const char *line, guint width)
{
    guint left = ds_display_width(line);
    if (left <= width)
        return g_strdup(line);
    guint room = width > 0 ? width - 1 : 0;
    guint head_width = 0;
    const char *head_end = line;
    for (; head_width + character_width(head_end) <= room / 3; head_end = g_utf8_next_char(head_end))
        head_width += character_width(head_end);
    const char *tail = head_end;
    for (; left > room; tail = g_utf8_next_char(tail))
        left -= character_width(tail);
    return g_strdup_printf("%.*s…%s", (int)(head_end - line), line, tail);
}

gboolean ds_is_terminal(FILE *stream)
{
    return isatty(fileno(stream)) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

guint ds_terminal_width(FILE *stream)
{
    struct winsize size;
    if (ioctl(fileno(stream), TIOCGWINSZ, &size) != 0)
        return 0;
    return size.ws_col ? size.ws_col : USUAL_WIDTH;
}

void ds_print_wrapped(const char *text, guint margin)
{
    guint terminal = ds_terminal_width(stdout);
    guint width = terminal ? CLAMP(terminal - 1, MIN_WRAP_WIDTH, MAX_WRAP_WIDTH) : MAX_WRAP_WIDTH;
    g_auto(GStrv) words = g_strsplit_set(text, " \n", -1);
    guint column = margin;
    for (char **word = words; *word; word++) {
        guint length = ds_display_width(*word);
        if (column > margin && column + 1 + length > width) {
            printf("\n%*s", (int)margin, "");
            column = margin;
        }
        printf("%s%s", column > margin ? " " : "", *word);
        column += length + (column > margin);
    }
    putchar('\n');
}

const char *ds_style(FILE *stream, DsStyle style)
{
    static const char *const sequences[] = {
        [DS_STYLE_PLAIN] = "\033[0m",    [DS_STYLE_BOLD] = "\033[1m",  [DS_STYLE_DIM] = "\033[2m",
        [DS_STYLE_MATCH] = "\033[1;31m", [DS_STYLE_GOOD] = "\033[32m", [DS_STYLE_WARNING] = "\033[33m",
        [DS_STYLE_BAD] = "\033[31m",
    };
    const char *refusal = g_getenv("NO_COLOR");
    return (refusal && *refusal) || !ds_is_terminal(stream) ? "" : sequences[style];
}

gboolean ds_output_check(GError **error)
{
    if (!ferror(stdout))
        return TRUE;
    /* A stream does not keep the reason, so it is asked for again. */
    if (write(STDOUT_FILENO, "\n", 1) == 1)
        errno = EIO;
    return ds_fail_errno(error, "cannot write to standard output");
}
