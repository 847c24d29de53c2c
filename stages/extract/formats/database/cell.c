#include "stages/extract/formats/database/cell.h"

#include "stages/extract/formats/archive/decoder.h"

DsCursor ds_cell_file(DsCursor cell, gsize latest)
{
    static const char *const signatures[] = {"%PDF-",        "PK\3\4", "\xD0\xCF\x11\xE0", "\xFF\xD8\xFF", "\x89PNG",
                                             "GIF8",         "II*",    "{\\rtf1",          "Rar!",         "7z\xBC\xAF",
                                             "\x1F\x8B\x08", "RIFF"};
    for (gsize start = 0; start <= MIN(latest, cell.size); start++) {
        for (gsize i = 0; i < G_N_ELEMENTS(signatures); i++) {
            DsCursor file = ds_cursor_at(&cell, start, cell.size - start);
            if (ds_cursor_match(&file, signatures[i], strlen(signatures[i])))
                return ds_cursor(file.data, file.size);
        }
    }
    return ds_cursor(NULL, 0);
}

/* A flag and a size; then, deflated if the flag says so, a header that starts with its own size, and the file. */
DsStream *ds_cell_attachment(GBytes *cell)
{
    enum {
        WRAPPER_SIZE = 8,
        ZLIB_HEADER_SIZE = 2,
    };
    DsCursor wrapper = ds_cursor_of(cell);
    guint32 deflated = ds_cursor_u32(&wrapper);
    g_autoptr(DsSource) source = ds_source_new_bytes(cell);
    g_autoptr(DsStream) content =
        ds_stream_new_range(source, WRAPPER_SIZE + (deflated ? ZLIB_HEADER_SIZE : 0), G_MAXUINT64);
    if (deflated)
        content = ds_decoder_new(DS_CODEC_DEFLATE, content);
    guint8 bytes[DS_LONGEST_OLE_HEADER];
    DsCursor header = ds_cursor(bytes, ds_stream_read(content, bytes, 4, NULL) == 4 ? 4 : 0);
    guint32 rest = ds_cursor_u32(&header) - 4;
    if (deflated > 1 || rest > sizeof bytes || ds_stream_read(content, bytes, rest, NULL) != (gssize)rest)
        return ds_stream_new_bytes(cell);
    return deflated ? g_steal_pointer(&content) : ds_stream_new_range(source, WRAPPER_SIZE + 4 + rest, G_MAXUINT64);
}

char *ds_cell_name(const char *table, const char *column, guint64 row)
{
    g_autofree char *name = g_strdup_printf("%s/%s_%" G_GUINT64_FORMAT, table, column, row);
    return g_utf8_make_valid(name, -1);
}
