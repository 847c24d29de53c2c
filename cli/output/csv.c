#include "cli/output/csv.h"

#include <string.h>

#include "cli/output/safe.h"

#define SPREADSHEET_PRECISION 15

/* Where a spreadsheet may end a cell. One that splits at semicolons or tabs takes no notice of a quote that follows a
 * comma, so quoting alone does not hold a cell together. */
#define OTHER_SEPARATORS ";\t\n"

static gboolean is_formula(const char *text)
{
    const char *first = text + strspn(text, " \"");
    return *first && strchr("=+-@", *first);
}

static gboolean would_lose_digits(const char *cell)
{
    gsize digits = strspn(cell, G_CSET_DIGITS);
    return !cell[digits] && (digits > SPREADSHEET_PRECISION || (digits > 1 && cell[0] == '0'));
}

void ds_csv_write(FILE *out, const char *const *cells, gsize count)
{
    for (gsize i = 0; i < count; i++) {
        g_autofree char *cell = ds_safe_text(cells[i]);
        const char *quote = strpbrk(cell, ",\"" OTHER_SEPARATORS) ? "\"" : "";
        fprintf(out, "%s%s%s", i ? "," : "", quote, is_formula(cell) || would_lose_digits(cell) ? "'" : "");
        for (const char *at = cell; *at; at++) {
            if (*at == '"')
                putc('"', out);
            putc(*at, out);
            if (strchr(OTHER_SEPARATORS, *at) && is_formula(at + 1))
                putc('\'', out);
        }
        fputs(quote, out);
    }
    fputs("\r\n", out);
}
