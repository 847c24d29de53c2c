#include "stages/match/rows.h"

#include <string.h>

/* The quote that closes the cell which opens at `at`; NULL if this one is a stray. */
static const char *closing_quote(const char *at, char separator)
{
    for (at++; (at = strchr(at, '"')) && at[1] == '"';)
        at += 2;
    const char *after = at ? at + 1 + strspn(at + 1, " ") : NULL;
    return after && (!*after || *after == separator || *after == '\r' || *after == '\n') ? at : NULL;
}

/* With single spaces, and none at its ends. */
static char *tidy(const char *from, const char *to, gboolean is_quoted)
{
    GString *cell = g_string_new(NULL);
    for (const char *at = from; at < to; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        at += is_quoted && c == '"';
        if (!g_unichar_isspace(c) && !g_unichar_iscntrl(c))
            g_string_append_unichar(cell, c);
        else if (cell->len && cell->str[cell->len - 1] != ' ')
            g_string_append_c(cell, ' ');
    }
    return g_strchomp(g_string_free(cell, FALSE));
}

GPtrArray *ds_split_rows(const char *at, char separator, guint most)
{
    GPtrArray *rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    const char stops[] = {'\r', '\n', separator, '\0'};
    while (*at && rows->len < most) {
        g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
        gboolean is_blank = TRUE;
        do {
            at += strspn(at, " ");
            const char *closing = *at == '"' ? closing_quote(at, separator) : NULL;
            const char *end = closing ? closing + strcspn(closing, stops) : at + strcspn(at, stops);
            char *cell = closing ? tidy(at + 1, closing, TRUE) : tidy(at, end, FALSE);
            g_ptr_array_add(cells, cell);
            is_blank &= !*cell;
            at = end;
        } while (*at && *at++ == separator);
        if (!is_blank)
            g_ptr_array_add(rows, g_steal_pointer(&cells));
    }
    return rows;
}
