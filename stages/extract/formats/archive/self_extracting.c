/* A program that unpacks the 7z or RAR archive after it. That archive is its one child. */
#include <libdeflate.h>

#include "stages/extract/cursor.h"
#include "stages/extract/formats/archive/formats.h"
#include "stages/extract/formats/archive/member.h"
#include "stages/extract/formats/archive/rar.h"

enum {
    LARGEST_PROGRAM = 2 << 20
};

typedef struct {
    DsReader reader;
    DsSource *source;
    guint64 start;
} Program;

static gboolean has_crc(guint32 crc, guint32 mask, DsCursor bytes)
{
    return bytes.size && crc == (libdeflate_crc32(0, bytes.data, bytes.size) & mask);
}

/* The program holds the signatures too, but without a first header whose checksum is right. */
static gboolean starts_archive(DsCursor at)
{
    if (ds_cursor_match(&at, DS_SEVEN_Z_SIGNATURE, 6) && ds_cursor_skip(&at, 2)) {
        guint32 crc = ds_cursor_u32(&at);
        return has_crc(crc, G_MAXUINT32, ds_cursor_sub(&at, 20));
    }
    if (ds_cursor_match(&at, DS_RAR4_SIGNATURE, 7)) {
        guint32 crc = ds_cursor_u16(&at);
        return has_crc(crc, G_MAXUINT16, ds_cursor_sub(&at, 11));
    }
    if (!ds_cursor_match(&at, DS_RAR5_SIGNATURE, 8))
        return FALSE;
    guint32 crc = ds_cursor_u32(&at);
    DsCursor size = at;
    return has_crc(crc, G_MAXUINT32, ds_cursor_sub(&at, 1 + ds_cursor_u8(&size)));
}

/* 0 if there is none. */
static guint64 find_archive(DsSource *source)
{
    g_autoptr(GBytes) start = ds_source_slice(source, 0, LARGEST_PROGRAM);
    DsCursor bytes = ds_cursor_of(start);
    for (gsize at = 0; at < bytes.size; at++)
        if ((bytes.data[at] == '7' || bytes.data[at] == 'R') && starts_archive(ds_cursor_at(&bytes, at, bytes.size)))
            return at;
    return 0;
}

static const char *probe_program(DsInput *input)
{
    return ds_is_program(input) && find_archive(input->source) ? "application/x-self-extracting-archive" : NULL;
}

static DsReader *open_program(DsInput *input, const char *type, GError **error)
{
    return g_memdup2(&(Program){{.extent = 1}, input->source, find_archive(input->source)}, sizeof(Program));
}

static gboolean next_archive(DsReader *reader, guint64 from, DsChild *child, GError **error)
{
    child->next = 1;
    return from == 0;
}

static DsStream *open_archive(DsReader *reader, const DsChild *child, GError **error)
{
    Program *self = (Program *)reader;
    return ds_stream_new_range(self->source, self->start, G_MAXUINT64);
}

static void close_program(DsReader *reader)
{
    g_free(reader);
}

const DsFormat ds_self_extracting_format = {
    .name = "self-extracting",
    .probe = probe_program,
    .open = open_program,
    .next = next_archive,
    .open_child = open_archive,
    .close = close_program,
};
