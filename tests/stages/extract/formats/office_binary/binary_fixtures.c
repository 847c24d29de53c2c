#include "tests/stages/extract/formats/office_binary/binary_fixtures.h"

#include <gsf/gsf.h>

static void put_integer(GString *out, guint64 value, gsize size)
{
    value = GUINT64_TO_LE(value);
    g_string_append_len(out, (const char *)&value, (gssize)size);
}

static void put_zeros(GString *out, gsize count)
{
    while (count--)
        g_string_append_c(out, '\0');
}

static void put_wide(GString *out, const char *text)
{
    g_autofree gunichar2 *units = g_utf8_to_utf16(text, -1, NULL, NULL, NULL);
    for (const gunichar2 *unit = units; *unit; unit++)
        put_integer(out, *unit, 2);
}

GString *put(GString *out, const char *layout, ...)
{
    out = out ? out : g_string_new(NULL);
    va_list fields;
    va_start(fields, layout);
    for (; *layout; layout++) {
        if (strchr("bhi", *layout)) {
            put_integer(out, va_arg(fields, guint), *layout == 'b' ? 1 : *layout == 'h' ? 2 : 4);
        } else if (*layout == 'd') {
            guint64 bits;
            memcpy(&bits, &(double){va_arg(fields, double)}, sizeof bits);
            put_integer(out, bits, sizeof bits);
        } else if (*layout == 's') {
            g_string_append(out, va_arg(fields, const char *));
        } else if (*layout == 'w') {
            put_wide(out, va_arg(fields, const char *));
        } else if (*layout == 'z' || *layout == '@') {
            put_zeros(out, va_arg(fields, guint) - (*layout == '@' ? out->len : 0));
        } else {
            GString *part = va_arg(fields, GString *);
            g_string_append_len(out, part->str, (gssize)part->len);
            if (*layout == 'G')
                g_string_free(part, TRUE);
        }
    }
    va_end(fields);
    return out;
}

void patch_u32(GString *bytes, gsize offset, guint32 value)
{
    value = GUINT32_TO_LE(value);
    g_string_overwrite_len(bytes, offset, (const char *)&value, sizeof value);
}

GString *art_record(guint version, guint instance, guint type, GString *body)
{
    return put(NULL, "hhiG", instance << 4 | version, type, (guint)body->len, body);
}

GString *biff_record(GString *out, guint type, GString *body)
{
    return put(out, "hhG", type, (guint)body->len, body);
}

GString *wmf_drawing(const char *text)
{
    guint length = strlen(text);
    GString *file = put(NULL, "hhhz", 1, 9, 0x300, 12);
    return put(file, "ihhszhhih", 6 + (length + 1) / 2, 0x0521, length, text, length % 2, 10, 10, 3, 0);
}

GString *ole_package(const char *label, const char *content)
{
    return put(NULL, "hsbsbhhibis", 2, label, 0, "C:\\source", 0, 0, 3, 1, 0, (guint)strlen(content), content);
}

/* Writes the streams whose paths start with the first `depth` bytes of the first one's, and returns the next. */
static const OleStream *write_storage(GsfOutfile *storage, const OleStream *stream, gsize depth)
{
    for (const char *first = stream->path; stream->path && strncmp(stream->path, first, depth) == 0;) {
        gsize size = strcspn(stream->path + depth, "/");
        g_autofree char *name = g_strndup(stream->path + depth, size);
        gboolean is_storage = stream->path[depth + size] == '/';
        GsfOutput *child = gsf_outfile_new_child(storage, name, is_storage);
        if (is_storage) {
            stream = write_storage(GSF_OUTFILE(child), stream, depth + size + 1);
        } else {
            gsf_output_write(child, stream->data->len, (const guint8 *)stream->data->str);
            g_string_free(stream++->data, TRUE);
        }
        gsf_output_close(child);
        g_object_unref(child);
    }
    return stream;
}

GString *compound_of(const OleStream *streams)
{
    GsfOutput *memory = gsf_output_memory_new();
    GsfOutfile *root = gsf_outfile_msole_new(memory);
    write_storage(root, streams, 0);
    gsf_output_close(GSF_OUTPUT(root));
    g_object_unref(root);
    GString *file =
        g_string_new_len((const char *)gsf_output_memory_get_bytes(GSF_OUTPUT_MEMORY(memory)), gsf_output_size(memory));
    g_object_unref(memory);
    return file;
}

GPtrArray *read_binary(GString *file, const char *password)
{
    g_autoptr(GString) owned = file;
    return read_bytes("file", owned->str, owned->len, &(ReadOptions){.password = password});
}

void assert_binary_reads(GString *file, DsState state, const char *content)
{
    g_autoptr(GPtrArray) documents = read_binary(file, NULL);
    const DsDocument *root = documents->pdata[0];
    assert_string_equal(root->content, content);
    assert_string_equal(ds_state_name(root->state), ds_state_name(state));
}

GString *doc_stream(const char *text, GString **table)
{
    g_autoptr(GString) wide = put(NULL, "w", text);
    guint size = wide->len;
    *table = put(*table, "");
    GString *stream = put(NULL, "hh@ii@i", 0xa5ec, 0xc1, 0x18, 0x400, 0x400 + size, 0x4c, size / 2);
    put(stream, "@ii@g", 0x1a2, (guint)(*table)->len, 21, 0x400, wide);
    put(*table, "biiihih", 2, 16, 0, size / 2, 0, 0x400, 0);
    return put(stream, "z", 4096 - (guint)stream->len % 512);
}

GString *xls_stream(GString *globals, GString *sheet)
{
    GString *stream = put(biff_record(NULL, 0x809, put(NULL, "hhz", 0x600, 5, 12)), "G", globals);
    biff_record(stream, 0x85, put(NULL, "ihbbs", (guint)stream->len + 22, 1, 6, 0, "Hidden"));
    biff_record(stream, 0x0a, put(NULL, ""));
    put(biff_record(stream, 0x809, put(NULL, "hhz", 0x600, 0x10, 12)), "G", sheet);
    return biff_record(stream, 0x0a, put(NULL, ""));
}

/* One chunk of literals alone. Takes `plain`. */
static GString *vba_compressed(GString *plain)
{
    GString *tokens = put(NULL, "");
    for (gsize at = 0; at < plain->len; at += 8)
        g_string_append_len(put(tokens, "b", 0), plain->str + at, (gssize)MIN(8, plain->len - at));
    g_string_free(plain, TRUE);
    return put(NULL, "bhG", 1, 0xb000 | (guint)(tokens->len - 1), tokens);
}

GString *vba_dir(void)
{
    return vba_compressed(put(NULL, "hihhizhishii", 0x03, 2, 1251, 0x09, 4, 6, 0x1a, 6, "Module", 0x31, 4, 5));
}

GString *vba_module(const char *source)
{
    return put(NULL, "sG", "cache", vba_compressed(put(NULL, "s", source)));
}

GString *text_box_control(const char *value)
{
    guint size = strlen(value), mask = 1 << 0 | 1 << 6 | 1 << 8 | 1 << 9 | 1 << 22;
    GString *control = put(NULL, "ihhbbbbbbbb", 0x8bd21d10, 0xec42, 0x11ce, 0x9e, 0x0d, 0, 0xaa, 0, 0x60, 2, 0xf3);
    return put(control, "hhiiibzhizs", 0x200, 28 + size, mask, 0, 0x2c80481b, 1, 1, '*', 0x80000000 | size, 8, value);
}
