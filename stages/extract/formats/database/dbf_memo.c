#include "stages/extract/formats/database/dbf_memo.h"

#include "stages/extract/cursor.h"

enum {
    DBASE3_BLOCK_SIZE = 512,
    DBASE3_END = 0x1A,
    LENGTH_HEADER_SIZE = 8,
};

/* The input's name with another extension, in the letter case of its own or in the other. */
static char *name_with(const DsInput *input, const char *extension, gboolean other_case)
{
    g_autofree char *name = g_path_get_basename(input->name);
    char *dot = strrchr(name, '.');
    gboolean upper = (dot && g_ascii_isupper(dot[1])) != other_case;
    if (dot)
        *dot = '\0';
    g_autofree char *ending = upper ? g_ascii_strup(extension, -1) : g_strdup(extension);
    return g_strconcat(name, ending, NULL);
}

static DsSource *open_with(DsInput *input, const char *extension)
{
    DsSource *source = NULL;
    for (int other_case = 0; other_case < 2 && !source; other_case++) {
        g_autofree char *name = name_with(input, extension, other_case);
        source = input->open_sibling(input, name);
    }
    return source;
}

DsSource *ds_memos_open_table(DsInput *input)
{
    return ds_input_named(input, ".dbt") || ds_input_named(input, ".fpt") ? open_with(input, ".dbf") : NULL;
}

void ds_memos_open(DsMemos *memos, DsInput *table)
{
    static const char *const extensions[] = {".dbt", ".fpt"};
    guint8 version = table->head[0];
    gboolean is_foxpro = version >> 4 == 3 || version == 0xF5;
    *memos =
        (DsMemos){open_with(table, extensions[is_foxpro]), name_with(table, extensions[is_foxpro], FALSE), is_foxpro};
    /* Clipper's drivers pair either kind with any version. */
    if (!memos->source) {
        memos->is_foxpro = !is_foxpro;
        memos->source = open_with(table, extensions[!is_foxpro]);
    }
    guint8 bytes[22];
    DsCursor header = ds_cursor(bytes, memos->source ? ds_source_read(memos->source, bytes, sizeof bytes, 0) : 0);
    ds_cursor_seek(&header, memos->is_foxpro ? 6 : 20);
    guint stated = memos->is_foxpro ? ds_cursor_u16_be(&header) : version == 0x83 ? 0 : ds_cursor_u16(&header);
    memos->block_size = stated ? stated : DBASE3_BLOCK_SIZE;
}

void ds_memos_clear(DsMemos *memos)
{
    ds_source_unref(memos->source);
    g_free(memos->name);
}

/* Zeros end it too, or each record would be searched to the end of a file that was blanked. */
static guint64 size_up_to_end_mark(DsSource *source, guint64 start)
{
    guint8 block[DBASE3_BLOCK_SIZE];
    guint64 size = 0;
    for (gsize got; (got = ds_source_read(source, block, sizeof block, start + size)); size += got) {
        for (gsize i = 0; i < got; i++)
            if (block[i] == DBASE3_END || !block[i])
                return size + i;
    }
    return size;
}

/* FoxPro's start with a type and a length, and dBase IV's with a signature and a length that counts both. */
GBytes *ds_memos_read(const DsMemos *memos, guint64 block, GError **error)
{
    if (!memos->source) {
        ds_fail_cause(error, DS_CAUSE_MISSING_PART, "its memo file %s is missing", memos->name);
        return NULL;
    }
    guint64 start = MIN(block, G_MAXUINT32) * memos->block_size, size = 0;
    guint8 bytes[LENGTH_HEADER_SIZE];
    DsCursor header = ds_cursor(bytes, ds_source_read(memos->source, bytes, sizeof bytes, start));
    if (memos->is_foxpro) {
        ds_cursor_skip(&header, 4);
        size = ds_cursor_u32_be(&header);
    } else if (ds_cursor_match(&header, "\xff\xff\x08\0", 4)) {
        size = ds_cursor_u32(&header) - (guint32)LENGTH_HEADER_SIZE;
    } else {
        size = size_up_to_end_mark(memos->source, start);
    }
    start += header.offset;
    if (header.size && !header.overrun && size <= memos->source->size - start)
        return ds_source_slice(memos->source, start, size);
    ds_fail_cause(error, DS_CAUSE_DAMAGED, "its memo file is damaged or cut short");
    return NULL;
}
