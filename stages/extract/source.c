#include "stages/extract/source.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "stages/extract/cause.h"

/* Below this a copy is cheaper than a mapping. */
enum {
    LEAST_MAPPED = 4 << 20
};

gpointer ds_source_alloc(gsize struct_size)
{
    return g_rc_box_alloc0(struct_size);
}

DsSource *ds_source_ref(DsSource *source)
{
    return g_rc_box_acquire(source);
}

static void clear_source(gpointer data)
{
    DsSource *source = data;
    if (source->clear)
        source->clear(source);
}

void ds_source_unref(DsSource *source)
{
    if (source)
        g_rc_box_release_full(source, clear_source);
}

static guint64 available(const DsSource *source, guint64 offset, guint64 size)
{
    return offset < source->size ? MIN(size, source->size - offset) : 0;
}

gsize ds_source_read(DsSource *source, void *buffer, gsize size, guint64 offset)
{
    size = available(source, offset, size);
    return size ? source->read(source, buffer, size, offset) : 0;
}

GBytes *ds_source_slice(DsSource *source, guint64 offset, guint64 size)
{
    size = available(source, offset, size);
    GBytes *mapped = size && source->map ? source->map(source, offset, size) : NULL;
    if (mapped)
        return mapped;
    void *copy = g_malloc(MAX(size, 1));
    return g_bytes_new_take(copy, ds_source_read(source, copy, size, offset));
}

GBytes *ds_source_bytes(DsSource *source)
{
    return ds_source_slice(source, 0, source->size);
}

typedef struct {
    DsSource source;
    GBytes *bytes;
} BytesSource;

static gsize read_bytes(DsSource *source, void *buffer, gsize size, guint64 offset)
{
    memcpy(buffer, (const char *)g_bytes_get_data(((BytesSource *)source)->bytes, NULL) + offset, size);
    return size;
}

static GBytes *map_bytes(DsSource *source, guint64 offset, gsize size)
{
    return g_bytes_new_from_bytes(((BytesSource *)source)->bytes, offset, size);
}

static void clear_bytes(DsSource *source)
{
    g_bytes_unref(((BytesSource *)source)->bytes);
}

DsSource *ds_source_new_bytes(GBytes *bytes)
{
    BytesSource *self = ds_source_alloc(sizeof *self);
    self->source = (DsSource){g_bytes_get_size(bytes), FALSE, read_bytes, map_bytes, clear_bytes};
    self->bytes = g_bytes_ref(bytes);
    return &self->source;
}

typedef struct {
    DsSource source;
    DsSource *parent;
    guint64 start;
} RangeSource;

static gsize read_range(DsSource *source, void *buffer, gsize size, guint64 offset)
{
    RangeSource *self = (RangeSource *)source;
    return ds_source_read(self->parent, buffer, size, self->start + offset);
}

static GBytes *map_range(DsSource *source, guint64 offset, gsize size)
{
    RangeSource *self = (RangeSource *)source;
    return ds_source_slice(self->parent, self->start + offset, size);
}

static void clear_range(DsSource *source)
{
    ds_source_unref(((RangeSource *)source)->parent);
}

DsSource *ds_source_new_range(DsSource *parent, guint64 offset, guint64 size)
{
    RangeSource *self = ds_source_alloc(sizeof *self);
    self->source =
        (DsSource){available(parent, offset, size), parent->forward_only, read_range, map_range, clear_range};
    self->parent = ds_source_ref(parent);
    self->start = offset;
    return &self->source;
}

typedef struct {
    DsSource source;
    int fd;
    int *read_error;
} FileSource;

typedef struct {
    void *start;
    gsize size;
} Mapping;

static gsize read_file(DsSource *source, void *buffer, gsize size, guint64 offset)
{
    FileSource *self = (FileSource *)source;
    gsize done = 0;
    while (done < size) {
        ssize_t got = pread(self->fd, (char *)buffer + done, size - done, (off_t)(offset + done));
        if (got < 0 && errno == EINTR)
            continue;
        if (got <= 0) {
            /* The first fault is the cause of the others. */
            if (!*self->read_error)
                *self->read_error = got ? errno : ENODATA;
            break;
        }
        done += got;
    }
    return done;
}

static void unmap(gpointer data)
{
    g_autofree Mapping *mapping = data;
    munmap(mapping->start, mapping->size);
}

static GBytes *map_file(DsSource *source, guint64 offset, gsize size)
{
    if (size < LEAST_MAPPED)
        return NULL;
    gsize lead = offset % sysconf(_SC_PAGESIZE);
    Mapping mapping = {.size = lead + size};
    mapping.start =
        mmap(NULL, mapping.size, PROT_READ, MAP_PRIVATE, ((FileSource *)source)->fd, (off_t)(offset - lead));
    if (mapping.start == MAP_FAILED)
        return NULL;
    return g_bytes_new_with_free_func((char *)mapping.start + lead, size, unmap, g_memdup2(&mapping, sizeof mapping));
}

static void clear_file(DsSource *source)
{
    close(((FileSource *)source)->fd);
}

DsSource *ds_source_new_file(int fd, guint64 size, int *read_error)
{
    FileSource *self = ds_source_alloc(sizeof *self);
    self->source = (DsSource){size, FALSE, read_file, map_file, clear_file};
    self->fd = fd;
    self->read_error = read_error;
    return &self->source;
}

struct DsStream {
    DsStreamRead read;
    gpointer state;
    GDestroyNotify free_state;
    DsSource *source;
    guint64 offset;
};

DsStream *ds_stream_new(DsStreamRead read, gpointer state, GDestroyNotify free_state)
{
    DsStream *stream = g_new(DsStream, 1);
    *stream = (DsStream){read, state, free_state};
    return stream;
}

static DsStream *stream_taking(DsSource *source)
{
    DsStream *stream = g_new0(DsStream, 1);
    stream->source = source;
    return stream;
}

DsStream *ds_stream_new_range(DsSource *source, guint64 offset, guint64 size)
{
    return stream_taking(ds_source_new_range(source, offset, size));
}

DsStream *ds_stream_new_bytes(GBytes *bytes)
{
    return stream_taking(ds_source_new_bytes(bytes));
}

DsStream *ds_stream_checking(DsStream *stream, DsSource *source)
{
    stream->source = ds_source_ref(source);
    return stream;
}

void ds_stream_free(DsStream *stream)
{
    if (!stream)
        return;
    if (stream->free_state)
        stream->free_state(stream->state);
    ds_source_unref(stream->source);
    g_free(stream);
}

gssize ds_stream_read(DsStream *stream, void *buffer, gsize size, GError **error)
{
    if (stream->read)
        return stream->read(stream->state, buffer, size, error);
    gsize got = ds_source_read(stream->source, buffer, size, stream->offset);
    stream->offset += got;
    return (gssize)got;
}

GBytes *ds_stream_read_all(DsStream *stream, gsize limit, GError **error)
{
    if (!stream->read && stream->source->size - stream->offset <= limit)
        return ds_source_slice(stream->source, stream->offset, limit);
    g_autoptr(GString) all = g_string_new(NULL);
    while (all->len <= limit) {
        gsize filled = all->len;
        gsize room = CLAMP(filled, 16 << 10, 4 << 20);
        g_string_set_size(all, filled + room);
        gssize got = ds_stream_read(stream, all->str + filled, room, error);
        if (got < 0)
            return NULL;
        g_string_truncate(all, filled + got);
        if (!got)
            return g_string_free_to_bytes(g_steal_pointer(&all));
    }
    ds_fail_cause(error, DS_CAUSE_EXPANSION, "a part of it expands to more than %" G_GSIZE_FORMAT " bytes", limit);
    return NULL;
}

DsSource *ds_stream_source(DsStream *stream)
{
    return stream->source;
}
