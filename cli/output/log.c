#include "cli/output/log.h"

#include "cli/output/safe.h"
#include "cli/output/terminal.h"
#include "engine/error.h"

#define ERASE_LINE_ABOVE "\033[A\r\033[K"

/* There is one standard error. */
static struct {
    GMutex lock;
    char *footer;
} screen;

/* In one write, so that nothing flickers. The lock must be held. */
static void redraw(const char *message, const char *footer)
{
    g_autoptr(GString) out = g_string_new(NULL);
    for (const char *at = screen.footer; at && *at; at++)
        if (*at == '\n')
            g_string_append(out, ERASE_LINE_ABOVE);
    g_string_append(out, message);
    g_string_append(out, footer ? footer : "");
    fputs(out->str, stderr);
}

static void print(const char *label, DsStyle style, const char *message, gboolean keep_lines)
{
    g_autofree char *hidden = ds_hide_credentials(message);
    g_autofree char *safe = keep_lines ? ds_safe_text(hidden) : ds_safe_line(hidden);
    g_autofree char *line =
        label ? g_strdup_printf("%s%s:%s %s\n", ds_style(stderr, style), label, ds_style(stderr, DS_STYLE_PLAIN), safe)
              : g_strconcat(safe, "\n", NULL);
    g_mutex_lock(&screen.lock);
    redraw(line, screen.footer);
    g_mutex_unlock(&screen.lock);
}

static void on_message(const char *domain, GLogLevelFlags flags, const char *message, gpointer data)
{
    static const struct {
        GLogLevelFlags flags;
        DsLogLevel level;
        const char *label;
        DsStyle style;
    } kinds[] = {
        {G_LOG_LEVEL_ERROR | G_LOG_LEVEL_CRITICAL, DS_LOG_ERROR, "error", DS_STYLE_BAD},
        {G_LOG_LEVEL_WARNING, DS_LOG_WARN, "warning", DS_STYLE_WARNING},
        {G_LOG_LEVEL_MESSAGE, DS_LOG_INFO, NULL, DS_STYLE_PLAIN},
        {G_LOG_LEVEL_INFO | G_LOG_LEVEL_DEBUG, DS_LOG_DEBUG, "debug", DS_STYLE_DIM},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (flags & kinds[i].flags && kinds[i].level <= GPOINTER_TO_UINT(data))
            print(kinds[i].label, kinds[i].style, message, FALSE);
}

void ds_log_start(DsLogLevel level)
{
    g_log_set_default_handler(on_message, GUINT_TO_POINTER(level));
}

void ds_log_failure(const GError *error)
{
    g_autofree char *message = ds_error_with_remedy(error);
    print(g_get_prgname(), DS_STYLE_BAD, message, g_error_matches(error, DS_ERROR, DS_ERROR_USAGE));
}

void ds_log_set_footer(const char *lines)
{
    g_mutex_lock(&screen.lock);
    redraw("", lines);
    g_free(screen.footer);
    screen.footer = g_strdup(lines);
    g_mutex_unlock(&screen.lock);
}
