/* Numbers as people read them. */
#pragma once

#include <glib.h>

/* "1,234,567", "1.2 GB" and "3 min 20 s", by value: `printf("%s", ds_format_count(n).text)`. */
typedef struct {
    char text[32];
} DsFigure;

DsFigure ds_format_count(guint64 count);
DsFigure ds_format_size(guint64 bytes);
DsFigure ds_format_duration(double seconds);

/* "s" unless the count is 1. */
const char *ds_plural(guint64 count);
