#include "stages/extract/formats/office_binary/vba.h"

#include "stages/extract/formats/office_binary/control.h"
#include "stages/extract/formats/office_binary/reader.h"
#include "stages/extract/formats/plain/legible.h"

#define CHUNK_SIZE 4096
#define CHUNK_SIGNATURE 3
#define ACTIVE_MIME_FIXED_SIZE 46
#define DEEPEST_STORAGE 4
#define MAX_STREAM_SIZE (64 << 20)

/* The records of the dir stream, 2.3.4.2 */
enum {
    PROJECT_CODE_PAGE = 0x03,
    PROJECT_VERSION = 0x09,
    MODULE_STREAM_NAME = 0x1a,
    MODULE_OFFSET = 0x31,
    MODULE_STREAM_NAME_UNICODE = 0x32,
};

/* 2.4.1.3.4 and 2.4.1.3.19. The further into its chunk a CopyToken is, the more of its bits give the offset. */
static gboolean decompress_chunk(DsCursor tokens, GString *out)
{
    gsize start = out->len;
    while (ds_cursor_left(&tokens)) {
        for (guint flags = ds_cursor_u8(&tokens) | 0x100; flags > 1 && ds_cursor_left(&tokens); flags >>= 1) {
            if (!(flags & 1)) {
                g_string_append_c(out, (char)ds_cursor_u8(&tokens));
                continue;
            }
            gsize done = out->len - start;
            if (!done || done >= CHUNK_SIZE)
                return FALSE;
            guint token = ds_cursor_u16(&tokens), length_bits = 16 - MAX(g_bit_storage(done - 1), 4);
            gsize offset = (token >> length_bits) + 1;
            if (offset > done)
                return FALSE;
            for (guint length = token % (1U << length_bits) + 3; length; length--)
                g_string_append_c(out, out->str[out->len - offset]);
        }
    }
    return TRUE;
}

/* CompressedContainer, 2.4.1.1. What came before damage is kept. */
static gboolean decompress(DsCursor container, GString *out)
{
    if (!ds_cursor_match(&container, "\1", 1))
        return FALSE;
    while (ds_cursor_left(&container)) {
        guint header = ds_cursor_u16(&container);
        DsCursor chunk = ds_cursor_sub(&container, (header & 0xfff) + 1);
        if ((header >> 12 & 7) != CHUNK_SIGNATURE || out->len > MAX_STREAM_SIZE)
            return FALSE;
        if (!(header >> 15))
            g_string_append_len(out, (const char *)chunk.data, (gssize)chunk.size);
        else if (!decompress_chunk(chunk, out))
            return FALSE;
    }
    return !container.overrun;
}

/* The editor hides the lines of attributes, and they are all that most sheets' modules have. */
static gboolean read_module(GBytes *stream, guint32 offset, const char *charset, DsText *text)
{
    DsCursor module = ds_cursor_of(stream);
    g_autoptr(GString) source = g_string_new(NULL);
    ds_cursor_seek(&module, offset);
    gboolean whole = decompress(module, source);
    g_autofree char *lines = ds_charset_to_utf8(source->str, source->len, charset);
    for (const char *line = lines; *line; line += strspn(line, "\r\n")) {
        gsize size = strcspn(line, "\r\n");
        ds_text_separate(text, '\n');
        if (strncmp(line, "Attribute ", strlen("Attribute ")) != 0)
            ds_text_append(text, line, (gssize)size);
        line += size;
    }
    ds_text_separate(text, '\n');
    return whole;
}

static gboolean read_project(DsOle *project, DsCursor dir, DsText *text)
{
    DsOle *storage = ds_ole_storage(project, "VBA");
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *name = NULL;
    const char *charset = DS_WINDOWS_1252;
    gboolean whole = TRUE;
    while (ds_cursor_left(&dir) && !ds_text_full(text)) {
        guint id = ds_cursor_u16(&dir);
        guint32 size = ds_cursor_u32(&dir);
        DsCursor record = ds_cursor_sub(&dir, id == PROJECT_VERSION ? 6 : size);
        if (id == PROJECT_CODE_PAGE) {
            charset = ds_charset_or_western(ds_cursor_u16(&record));
        } else if (id == MODULE_STREAM_NAME || (id == MODULE_STREAM_NAME_UNICODE && size)) {
            g_free(name);
            name = ds_decode(record, id == MODULE_STREAM_NAME ? charset : DS_UTF16LE);
        } else if (id == MODULE_OFFSET && name && g_hash_table_add(seen, g_ascii_strdown(name, -1))) {
            g_autoptr(GBytes) stream = ds_ole_bytes(storage, name);
            whole &= read_module(stream, ds_cursor_u32(&record), charset, text);
        }
    }
    ds_dialogs_text(project, charset, text);
    return whole && !dir.overrun;
}

static void note_damage(DsText *text)
{
    ds_text_problem(text, g_error_new_literal(DS_CAUSE, DS_CAUSE_DAMAGED, "the source of its macros is damaged"));
}

void ds_vba_text(DsOle *project, DsText *text)
{
    DsOle *storage = ds_ole_storage(project, "VBA");
    if (!ds_ole_count(storage))
        return;
    g_autoptr(GBytes) stream = ds_ole_bytes(storage, "dir");
    g_autoptr(GString) dir = g_string_new(NULL);
    gboolean whole = decompress(ds_cursor_of(stream), dir);
    if (!read_project(project, ds_cursor(dir->str, dir->len), text) || !whole)
        note_damage(text);
}

static void read_compiled(DsOle *storage, const char *charset, guint depth, guint64 *room, DsText *text)
{
    for (guint i = 0; i < ds_ole_count(storage) && depth < DEEPEST_STORAGE && *room; i++) {
        const char *name = ds_ole_name(storage, i);
        g_autoptr(GBytes) stream = ds_ole_bytes(storage, name);
        *room -= MIN(*room, ds_cursor_of(stream).size + 1);
        ds_text_separate(text, '\n');
        ds_text_append_legible(text, ds_cursor_of(stream), charset);
        read_compiled(ds_ole_storage(storage, name), charset, depth + 1, room, text);
    }
}

void ds_vba_compiled_text(DsOle *project, const char *charset, guint64 room, DsText *text)
{
    read_compiled(project, charset, 0, &room, text);
}

void ds_vba_file_text(GBytes *file, DsText *text)
{
    DsCursor wrapper = ds_cursor_of(file);
    g_autoptr(GBytes) unwrapped =
        ds_cursor_match(&wrapper, "ActiveMime", 10)
            ? ds_inflate(ds_cursor_at(&wrapper, ACTIVE_MIME_FIXED_SIZE + ds_u16_at(wrapper, 30), wrapper.size), NULL)
            : g_bytes_ref(file);
    g_autoptr(DsOle) project = ds_ole_new_bytes(unwrapped);
    /* Word keeps its toolbars in ActiveMime too. */
    if (!project && unwrapped == file)
        note_damage(text);
    ds_vba_text(project, text);
}
