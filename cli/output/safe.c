#include "cli/output/safe.h"

#include <string.h>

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
