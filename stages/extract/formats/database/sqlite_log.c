#include "stages/extract/formats/database/sqlite_log.h"

#include "stages/extract/cursor.h"

enum {
    HEADER_SIZE = 32,
    FRAME_HEADER_SIZE = 24,
    SMALLEST_PAGE = 512,
    LARGEST_PAGE = 65536,
};

typedef struct {
    DsSource source;
    DsSource *database, *log;
    guint32 page_size;
    GHashTable *pages; /* by number from 1, the offset of the latest version in the log */
} Applied;

/* 4.2 */
typedef struct {
    gboolean big_endian;
    guint32 sums[2];
} Checksum;

gboolean ds_sqlite_is_log(const DsInput *input)
{
    return ds_input_has(input, 0, "\x37\x7f\x06\x82", 4) || ds_input_has(input, 0, "\x37\x7f\x06\x83", 4);
}

static void add_to_checksum(Checksum *checksum, DsCursor bytes)
{
    for (guint turn = 0; ds_cursor_left(&bytes); turn ^= 1)
        checksum->sums[turn] +=
            (checksum->big_endian ? ds_cursor_u32_be(&bytes) : ds_cursor_u32(&bytes)) + checksum->sums[!turn];
}

static gboolean matches_checksum(const Checksum *checksum, DsCursor *stored)
{
    return ds_cursor_u64_be(stored) == ((guint64)checksum->sums[0] << 32 | checksum->sums[1]);
}

static gsize read_applied(DsSource *source, void *buffer, gsize size, guint64 offset)
{
    Applied *self = (Applied *)source;
    memset(buffer, 0, size);
    for (gsize done = 0, piece; done < size; done += piece, offset += piece) {
        gsize within = offset % self->page_size;
        piece = MIN(size - done, self->page_size - within);
        gsize logged =
            GPOINTER_TO_SIZE(g_hash_table_lookup(self->pages, GSIZE_TO_POINTER(offset / self->page_size + 1)));
        ds_source_read(logged ? self->log : self->database, (char *)buffer + done, piece,
                       logged ? logged + within : offset);
    }
    return size;
}

static void clear_applied(DsSource *source)
{
    Applied *self = (Applied *)source;
    ds_source_unref(self->database);
    ds_source_unref(self->log);
    g_hash_table_unref(self->pages);
}

static gboolean commit_page(gpointer number, gpointer offset, gpointer pages)
{
    g_hash_table_insert(pages, number, offset);
    return TRUE;
}

/* 4.1. Frames with another salt are left over from before the last checkpoint. FALSE if a commit was lost. */
static gboolean read_frames(Applied *self, guint64 salt, Checksum *checksum)
{
    g_autoptr(GHashTable) uncommitted = g_hash_table_new(NULL, NULL);
    gsize size = FRAME_HEADER_SIZE + self->page_size;
    gboolean sound = TRUE;
    for (guint64 offset = HEADER_SIZE; offset + size <= self->log->size; offset += size) {
        g_autoptr(GBytes) bytes = ds_source_slice(self->log, offset, size);
        DsCursor frame = ds_cursor_of(bytes);
        add_to_checksum(checksum, ds_cursor_at(&frame, 0, 8));
        add_to_checksum(checksum, ds_cursor_at(&frame, FRAME_HEADER_SIZE, self->page_size));
        guint32 page = ds_cursor_u32_be(&frame), pages_after_commit = ds_cursor_u32_be(&frame);
        gboolean is_current = ds_cursor_u64_be(&frame) == salt;
        sound &= is_current && matches_checksum(checksum, &frame);
        if (!sound && is_current && pages_after_commit)
            return FALSE;
        if (!sound)
            continue;
        g_hash_table_insert(uncommitted, GSIZE_TO_POINTER(page), GSIZE_TO_POINTER(offset + FRAME_HEADER_SIZE));
        if (pages_after_commit) {
            g_hash_table_foreach_remove(uncommitted, commit_page, self->pages);
            self->source.size = (guint64)pages_after_commit * self->page_size;
        }
    }
    return TRUE;
}

DsSource *ds_sqlite_apply_log(DsSource *database, DsSource *log, gboolean *damaged)
{
    guint8 bytes[HEADER_SIZE];
    DsCursor header = ds_cursor(bytes, ds_source_read(log, bytes, sizeof bytes, 0));
    Checksum checksum = {ds_cursor_u32_be(&header) & 1};
    add_to_checksum(&checksum, ds_cursor_at(&header, 0, HEADER_SIZE - 8));
    ds_cursor_skip(&header, 4);
    guint32 page_size = ds_cursor_u32_be(&header);
    ds_cursor_skip(&header, 4);
    guint64 salt = ds_cursor_u64_be(&header);
    Applied *self = ds_source_alloc(sizeof *self);
    *self = (Applied){{.size = database->size, .read = read_applied, .clear = clear_applied},
                      ds_source_ref(database),
                      ds_source_ref(log),
                      CLAMP(page_size, SMALLEST_PAGE, LARGEST_PAGE),
                      g_hash_table_new(NULL, NULL)};
    *damaged = !matches_checksum(&checksum, &header) || !read_frames(self, salt, &checksum);
    return &self->source;
}
