#include "cli/output/terminal.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "engine/error.h"

#define USUAL_WIDTH 80
#define MIN_WRAP_WIDTH 60
#define MAX_WRAP_WIDTH 110

static gboolean reorders_text(gunichar c)
{
    return (c >= 0x202A && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
}

static char *make_safe(const char *text, gboolean keep_layout)
{
    GString *out = g_string_new(NULL);
    while (text && *text) {
        gunichar c = g_utf8_get_char_validated(text, -1);
        if (c == (gunichar)-1 || c == (gunichar)-2) {
            g_string_append_printf(out, "\\x%02x", (guchar)*text++);
            continue;
        }
        text = g_utf8_next_char(text);
        if (keep_layout && c == '\r' && *text == '\n')
            continue;
        if (keep_layout && (c == '\r' || c == '\f'))
            c = '\n';
        if (c == '\n' || c == '\t')
            g_string_append(out, keep_layout ? (c == '\n' ? "\n" : "\t") : (c == '\n' ? "\\n" : "\\t"));
        else if (g_unichar_iscntrl(c) || reorders_text(c))
            g_string_append_printf(out, c < 0x80 ? "\\x%02x" : "\\u%04x", c);
        else
            g_string_append_unichar(out, c);
    }
    return g_string_free(out, FALSE);
}

char *ds_safe_line(const char *untrusted)
{
    return make_safe(untrusted, FALSE);
}

char *ds_safe_text(const char *untrusted)
{
    return make_safe(untrusted, TRUE);
}

static char *hide_credentials(const char *text, const char *url_ends)
{
    GString *out = g_string_new(NULL);
    for (const char *scheme_end; (scheme_end = strstr(text, "://"));) {
        const char *authority = scheme_end + strlen("://");
        g_string_append_len(out, text, authority - text);
        /* Passwords are not percent-encoded, so they may hold "/" and "@". Help writes "[USER@]". */
        const char *at = memrchr(authority, '@', strcspn(authority, url_ends));
        gboolean is_path = scheme_end - text >= 4 && g_str_has_prefix(scheme_end - 4, "file");
        gboolean hides = at && at[1] != ']' && !is_path;
        if (hides)
            g_string_append(out, "***");
        text = hides ? at : authority;
    }
    return g_string_free(g_string_append(out, text), FALSE);
}

char *ds_hide_credentials(const char *text)
{
    return hide_credentials(text, " \n");
}

char *ds_hide_credentials_of_url(const char *url)
{
    return hide_credentials(url, "");
}

char *ds_shell_word(const char *untrusted)
{
    if (*untrusted && !untrusted[strspn(untrusted, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+,-./:=@_")])
        return g_strdup(untrusted);
    g_autofree char *safe = ds_safe_line(untrusted);
    if (g_str_equal(safe, untrusted))
        return g_shell_quote(untrusted);
    g_autofree char *escaped = g_strescape(untrusted, NULL);
    GString *word = g_string_new(escaped);
    g_string_replace(word, "'", "\\'", 0);
    return g_string_free(g_string_append_c(g_string_prepend(word, "$'"), '\''), FALSE);
}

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

DsFigure ds_format_count(guint64 count)
{
    DsFigure digits, figure = {{0}};
    int length = g_snprintf(digits.text, sizeof digits.text, "%" G_GUINT64_FORMAT, count);
    char *out = figure.text;
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits.text[i];
    }
    return figure;
}

DsFigure ds_format_size(guint64 bytes)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
    double size = (double)bytes;
    gsize unit = 0;
    for (; size >= 999.95; unit++)
        size /= 1000;
    DsFigure figure;
    g_snprintf(figure.text, sizeof figure.text, "%.*f %s", unit > 0, size, units[unit]);
    return figure;
}

DsFigure ds_format_duration(double seconds)
{
    DsFigure figure;
    int whole = (int)CLAMP(seconds, 0, G_MAXINT);
    if (whole < 10)
        g_snprintf(figure.text, sizeof figure.text, "%.1f s", seconds);
    else if (whole < 60)
        g_snprintf(figure.text, sizeof figure.text, "%d s", whole);
    else if (whole < 3600)
        g_snprintf(figure.text, sizeof figure.text, "%d min %d s", whole / 60, whole % 60);
    else if (whole < 86400)
        g_snprintf(figure.text, sizeof figure.text, "%d h %d min", whole / 3600, whole % 3600 / 60);
    else
        g_snprintf(figure.text, sizeof figure.text, "%d d %d h", whole / 86400, whole % 86400 / 3600);
    return figure;
}

const char *ds_plural(guint64 count)
{
    return count == 1 ? "" : "s";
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
