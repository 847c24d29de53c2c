#include "stages/extract/formats/pdf/properties.h"

#include "stages/extract/formats/image/xmp.h"

static int read_digits(DsCursor *date, guint count, int fallback)
{
    DsCursor digits = ds_cursor_at(date, date->offset, count);
    int value = 0;
    for (guint i = 0; i < count; i++) {
        int digit = g_ascii_digit_value((char)ds_cursor_u8(&digits));
        if (digit < 0)
            return fallback;
        value = value * 10 + digit;
    }
    ds_cursor_skip(date, count);
    return value;
}

void ds_pdf_set_date(DsMetadata *metadata, const char *name, DsPdfObject *object)
{
    g_autofree char *written = ds_pdf_text(object);
    if (!written)
        return;
    DsCursor date = ds_cursor(written, strlen(written));
    ds_cursor_match(&date, "D:", 2);
    int parts[] = {read_digits(&date, 4, 0), 1, 1, 0, 0, 0};
    if (ds_cursor_match(&date, "-", 1)) {
        ds_metadata_set_date(metadata, name, written + date.offset - strlen("2000-") * (parts[0] > 0));
        return;
    }
    for (gsize i = 1; i < G_N_ELEMENTS(parts); i++)
        parts[i] = read_digits(&date, 2, parts[i]);
    int sign = ds_cursor_u8(&date) == '-' ? -1 : 1;
    int minutes = 60 * read_digits(&date, 2, 0);
    ds_cursor_match(&date, "'", 1);
    minutes += read_digits(&date, 2, 0);
    g_autoptr(GDateTime) time = g_date_time_new_utc(parts[0], parts[1], parts[2], parts[3], parts[4], parts[5]);
    if (time)
        ds_metadata_set_time(metadata, name, g_date_time_to_unix(time) - sign * minutes * 60);
}

void ds_pdf_describe(DsPdf *pdf, DsMetadata *metadata)
{
    /* 14.3.3 */
    static const char *const names[][2] = {
        {"Title", DS_META_TITLE},
        {"Author", DS_META_CREATOR},
        {"Subject", DS_META_SUBJECT},
        {"Keywords", DS_META_KEYWORDS},
        {"Creator", "xmp:CreatorTool"},
        {"Producer", "pdf:producer"},
        {"Company", "extended-properties:Company"},
    };
    DsPdfObject *info = ds_pdf_get(ds_pdf_trailer(pdf), "Info");
    for (gsize i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *value = ds_pdf_text(ds_pdf_get(info, names[i][0]));
        ds_metadata_set(metadata, names[i][1], value);
    }
    ds_pdf_set_date(metadata, DS_META_CREATED, ds_pdf_get(info, "CreationDate"));
    ds_pdf_set_date(metadata, DS_META_MODIFIED, ds_pdf_get(info, "ModDate"));
    g_autoptr(GString) packet = g_string_new(NULL);
    if (ds_pdf_read(ds_pdf_in_catalog(pdf, "Metadata"), packet, NULL))
        ds_xmp_read(packet->str, packet->len, metadata);
    g_autofree char *version = ds_poppler_version(ds_pdf_poppler(pdf));
    ds_metadata_set(metadata, "pdf:PDFVersion", version);
    ds_metadata_set(metadata, "pdf:encrypted", ds_pdf_get(ds_pdf_trailer(pdf), "Encrypt") ? "true" : "false");
}
