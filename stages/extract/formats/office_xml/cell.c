#include "stages/extract/formats/office_xml/cell.h"

#include <string.h>

double ds_rk_number(guint32 rk)
{
    guint64 bits = (guint64)(rk & ~3U) << 32;
    double value;
    memcpy(&value, &bits, sizeof value);
    if (rk & 2)
        value = (gint32)rk >> 2;
    return rk & 1 ? value / 100 : value;
}

const char *ds_cell_error_name(guint8 code)
{
    static const char *const names[] = {[0x00] = "#NULL!", [0x07] = "#DIV/0!", [0x0f] = "#VALUE!",
                                        [0x17] = "#REF!",  [0x1d] = "#NAME?",  [0x24] = "#NUM!"};
    return code < G_N_ELEMENTS(names) && names[code] ? names[code] : "#N/A";
}

void ds_show_pivot_date(DsCursor date, DsText *text)
{
    guint year = ds_cursor_u16(&date), month = ds_cursor_u16(&date);
    g_autofree char *shown = g_strdup_printf("%04u-%02u-%02u", year, month, ds_cursor_u8(&date));
    ds_text_append(text, shown, -1);
}

void ds_show_header(const char *header, DsText *text)
{
    ds_text_separate(text, '\n');
    for (const char *at = header; *at;) {
        gsize plain = strcspn(at, "&");
        ds_text_append(text, at, (gssize)plain);
        at += plain;
        if (!*at++ || !*at)
            break;
        char code = *at++;
        if (code == '"') {
            at = strchrnul(at, '"');
            at += *at != '\0';
        } else if (code == 'K') {
            at += strnlen(at, strlen("RRGGBB"));
        } else if (g_ascii_isdigit(code)) {
            at += g_ascii_isdigit(*at);
        } else if (!g_ascii_isalpha(code)) {
            ds_text_append(text, &code, 1);
        } else if (!strchr("BIUESXYOH", code)) {
            ds_text_separate(text, strchr("LCR", code) ? '\t' : ' ');
        }
    }
    ds_text_separate(text, '\n');
}
