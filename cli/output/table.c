#include "cli/output/table.h"

#include <string.h>

#include "cli/output/safe.h"
#include "cli/output/terminal.h"

#define GUTTER 2
/* A longer cell pushes only its own row out of line. */
#define MAX_COLUMN_WIDTH 60

typedef struct {
    GStrv cells;
    gboolean is_heading;
} Row;

struct DsTable {
    const char *alignment;
    guint indent;
    guint *widths;
    GArray *rows;
};

static void clear_row(gpointer row)
{
    g_strfreev(((Row *)row)->cells);
}

DsTable *ds_table_new(const char *alignment, guint indent)
{
    DsTable *table = g_new(DsTable, 1);
    *table = (DsTable){alignment, indent, g_new0(guint, strlen(alignment)), g_array_new(FALSE, FALSE, sizeof(Row))};
    g_array_set_clear_func(table->rows, clear_row);
    return table;
}

void ds_table_free(DsTable *table)
{
    g_array_unref(table->rows);
    g_free(table->widths);
    g_free(table);
}

static void add(DsTable *table, gboolean is_heading, va_list cells)
{
    Row row = {g_new0(char *, strlen(table->alignment) + 1), is_heading};
    for (gsize i = 0; table->alignment[i]; i++) {
        row.cells[i] = ds_safe_line(va_arg(cells, const char *));
        guint width = ds_display_width(row.cells[i]);
        table->widths[i] = CLAMP(width, table->widths[i], MAX_COLUMN_WIDTH);
    }
    g_array_append_val(table->rows, row);
}

void ds_table_heading(DsTable *table, ...)
{
    va_list cells;
    va_start(cells, table);
    add(table, TRUE, cells);
    va_end(cells);
}

void ds_table_row(DsTable *table, ...)
{
    va_list cells;
    va_start(cells, table);
    add(table, FALSE, cells);
    va_end(cells);
}

void ds_table_print(const DsTable *table, FILE *out)
{
    g_autoptr(GString) line = g_string_new(NULL);
    for (guint r = 0; r < table->rows->len; r++) {
        const Row *row = &g_array_index(table->rows, Row, r);
        g_string_printf(line, "%*s", (int)table->indent, "");
        for (gsize i = 0; row->cells[i]; i++) {
            int padding = MAX(0, (int)table->widths[i] - (int)ds_display_width(row->cells[i]));
            int before = table->alignment[i] == 'r' ? padding : 0;
            g_string_append_printf(line, "%*s%s%*s", before, "", row->cells[i], padding - before + GUTTER, "");
        }
        fprintf(out, "%s%s%s\n", row->is_heading ? ds_style(out, DS_STYLE_BOLD) : "", g_strchomp(line->str),
                row->is_heading ? ds_style(out, DS_STYLE_PLAIN) : "");
    }
}
