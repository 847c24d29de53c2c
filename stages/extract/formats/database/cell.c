#include "stages/extract/formats/database/cell.h"

#include "stages/extract/detect.h"
#include "stages/extract/formats/archive/decoder.h"
#include "stages/extract/formats/office_binary/ole.h"
#include "stages/extract/formats/office_binary/records.h"
#include "stages/extract/formats/plain/legible.h"
#include "stages/extract/formats/plain/plain.h"

enum {
    SHORTEST_TELLING = 64, /* fewer bytes may pass for text, or for a file, by chance */
    LARGEST_INFLATED = 256 << 20,
    ACCESS_OLE_SIGNATURE = 0x1c15,
};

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

static DsSource *no_sibling(DsInput *input, const char *name)
{
    return NULL;
}

/* The type that a reader gives the bytes, or NULL. */
static const char *readable_type(const DsInput *database, DsCursor cell)
{
    g_autoptr(GBytes) bytes = g_bytes_new_static(cell.data, cell.size);
    g_autoptr(DsSource) source = ds_source_new_bytes(bytes);
    DsInput input = {source,
                     cell.data,
                     MIN(cell.size, DS_HEAD_SIZE),
                     "",
                     .options = database->options,
                     .open_sibling = no_sibling,
                     .spool = database->spool,
                     .walker = database->walker};
    const char *type = NULL;
    const DsFormat *format = ds_detect_format(&input, &type);
    g_datalist_clear(&input.shared);
    /* Its signature has only two bytes, which a table of hashes is sure to hold. The third is its usual setting. */
    if (g_strcmp0(type, "application/x-compress") == 0 && ds_u8_at(cell, 2) != 0x90)
        return NULL;
    return format && format->open && format != &ds_text_format && format != &ds_json_format ? type : NULL;
}

gboolean ds_cell_is_mail(const DsInput *database, DsCursor cell)
{
    static const char *const marks[] = {"\nContent-Transfer-Encoding:", "\nContent-transfer-encoding:"};
    for (gsize i = 0; cell.size >= SHORTEST_TELLING && i < G_N_ELEMENTS(marks); i++) {
        if (memmem(cell.data, cell.size, marks[i], strlen(marks[i])))
            return g_strcmp0(readable_type(database, cell), "message/rfc822") == 0;
    }
    return FALSE;
}

/* As SQLite's archives keep their files, or after a size, as Qt does. NULL unless it is whole. */
static GBytes *inflate_cell(DsCursor cell)
{
    for (gsize start = 0; start <= 4; start += 4) {
        DsCursor coded = ds_cursor_at(&cell, start, cell.size), header = coded;
        guint method = ds_cursor_u16_be(&header);
        if (method >> 8 != 0x78 || method % 31 || coded.size < 8)
            continue;
        g_autoptr(GBytes) bytes = g_bytes_new_static(coded.data, coded.size);
        g_autoptr(DsStream) stream = ds_decoder_new_zlib(ds_stream_new_bytes(bytes));
        g_autoptr(GError) error = NULL;
        GBytes *inflated = ds_stream_read_all(stream, LARGEST_INFLATED, &error);
        if (inflated)
            return inflated;
    }
    return NULL;
}

/* Access's own header, then an embedded object of OLE 1 ([MS-OLEDS] 2.2.5). NULL for anything else. */
static GBytes *unwrap_object(DsCursor cell)
{
    if (ds_cursor_u16(&cell) != ACCESS_OLE_SIGNATURE)
        return NULL;
    ds_cursor_seek(&cell, ds_cursor_u16(&cell) + 8); /* past OLEVersion and FormatID */
    for (guint i = 0; i < 3; i++)
        ds_cursor_skip(&cell, ds_cursor_u32(&cell)); /* ClassName, TopicName and ItemName */
    DsCursor data = ds_cursor_sub(&cell, ds_cursor_u32(&cell));
    if (cell.overrun || !data.size)
        return NULL;
    g_autoptr(GBytes) native = g_bytes_new_static(data.data, data.size);
    g_autofree char *label = NULL;
    GBytes *file = ds_ole_unwrap_package(native, &label);
    return file ? file : g_steal_pointer(&native);
}

DsCellKind ds_cell_open(const DsInput *database, DsCursor cell, gsize latest, GBytes **content)
{
    DsCursor file = ds_cell_file(cell, latest);
    if (file.size) {
        *content = g_bytes_new_static(file.data, file.size);
        return DS_CELL_COMMON_FILE;
    }
    if (latest && (*content = unwrap_object(cell)))
        return DS_CELL_RARER_FILE;
    if (!(*content = inflate_cell(cell)))
        *content = g_bytes_new_static(cell.data, cell.size);
    cell = ds_cursor_of(*content);
    if (cell.size < SHORTEST_TELLING)
        return DS_CELL_DATA;
    gboolean is_text = ds_charset_is_text(cell.data, MIN(cell.size, DS_HEAD_SIZE));
    gboolean is_file = ds_cell_file(cell, 0).size ||
                       (is_text ? ds_cell_is_mail(database, cell) : readable_type(database, cell) != NULL);
    return is_file ? DS_CELL_RARER_FILE : DS_CELL_DATA;
}

/* Log lines, paths and RTF start with a bracket too, and their backslashes are no escapes. It may be cut short. */
static gboolean is_escaped_json(DsCursor cell)
{
    guint8 previous = ds_cursor_u8(&cell);
    if ((previous != '{' && previous != '[') || !memchr(cell.data, '\\', cell.size))
        return FALSE;
    for (gboolean in_string = FALSE; ds_cursor_left(&cell);) {
        guint8 byte = ds_cursor_u8(&cell);
        if (byte == '\\' && !(in_string && strchr("\"\\/bfnrtu", ds_cursor_u8(&cell))))
            return FALSE;
        if (byte == '"' && !in_string && !strchr("[{,:", previous))
            return FALSE;
        in_string ^= byte == '"';
        previous = g_ascii_isspace(byte) ? previous : byte;
    }
    return TRUE;
}

/* Programs keep JSON in cells, and it escapes the letters beyond ASCII. */
static void write_utf8(DsCursor cell, DsText *text)
{
    if (!is_escaped_json(cell)) {
        ds_text_append(text, (const char *)cell.data, (gssize)cell.size);
        return;
    }
    g_autoptr(GBytes) bytes = g_bytes_new_static(cell.data, cell.size);
    g_autoptr(DsStream) json = ds_stream_new_bytes(bytes);
    ds_json_copy(json, text, NULL);
}

void ds_cell_write_text(DsCursor cell, const char *charset, DsText *text)
{
    if (g_utf8_validate_len((const char *)cell.data, cell.size, NULL))
        write_utf8(cell, text);
    else
        ds_text_append_charset(text, cell.data, cell.size, ds_charset_detect_for(text, cell.data, cell.size, charset));
}

/* Whether it is all pairs that start with a high byte, as in Shift JIS and Big5, where the second may be a letter. */
static gboolean is_double_byte(DsCursor cell)
{
    for (ds_cursor_seek(&cell, 0); ds_cursor_left(&cell);) {
        guint8 first = ds_cursor_u8(&cell);
        if (first < 0x80 ? first >= '@' : ds_cursor_u8(&cell) < '@')
            return FALSE;
    }
    return TRUE;
}

/* Finding a charset takes too long to try on every hash. In text, high bytes are either few or make whole words. */
static gboolean looks_like_hash(DsCursor cell)
{
    if (cell.size < 16 || cell.size % 4 || ds_count_high_bytes(cell.data, cell.size) <= cell.size / 3)
        return FALSE;
    guint changes = 0;
    for (guint8 previous = ' ', byte; ds_cursor_left(&cell); previous = byte) {
        byte = ds_cursor_u8(&cell);
        changes += MIN(byte, previous) > ' ' && (byte ^ previous) >= 0x80;
    }
    return changes > cell.size / 4 && !is_double_byte(cell);
}

static gboolean holds_text(DsCursor cell, const char *charset)
{
    if (cell.size >= SHORTEST_TELLING)
        return ds_charset_is_text(cell.data, cell.size);
    if (g_utf8_validate_len((const char *)cell.data, cell.size, NULL))
        return ds_printable_span(cell.data, cell.size) == cell.size;
    if (!ds_charset_is_text(cell.data, cell.size) || (!memchr(cell.data, 0, cell.size) && looks_like_hash(cell)))
        return FALSE;
    g_autoptr(GString) utf8 = g_string_new(NULL);
    ds_charset_append(utf8, cell.data, cell.size, ds_charset_detect(cell.data, cell.size, charset));
    return ds_is_legible(utf8->str);
}

void ds_cell_write_data(DsCursor cell, const char *charset, DsText *text)
{
    if (holds_text(cell, charset))
        ds_cell_write_text(cell, charset, text);
    else
        ds_text_append_legible(text, cell, NULL);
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
