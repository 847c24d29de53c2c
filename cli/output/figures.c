#include "cli/output/figures.h"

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
