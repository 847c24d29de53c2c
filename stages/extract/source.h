/* The bytes of an item: a source can be read at any offset, a stream only forward. Neither is for several threads. */
#pragma once

#include <glib.h>

typedef struct DsSource DsSource;

struct DsSource {
    guint64 size;
    gboolean forward_only; /* going back means decoding again from the start */
    gsize (*read)(DsSource *source, void *buffer, gsize size, guint64 offset); /* asked only within `size` */
    GBytes *(*map)(DsSource *source, guint64 offset, gsize size);              /* optional: without a copy */
    void (*clear)(DsSource *source);
};

/* For other kinds of source: `struct_size` zeroed bytes that start with a DsSource, counted by reference. */
gpointer ds_source_alloc(gsize struct_size);

/* Each keeps its own reference to what it is given. A range is cut to its parent's size. */
DsSource *ds_source_new_bytes(GBytes *bytes);
DsSource *ds_source_new_range(DsSource *parent, guint64 offset, guint64 size);

/* Takes over `fd`. The errno of a failed read is left in `*read_error`, which must outlive the source. */
DsSource *ds_source_new_file(int fd, guint64 size, int *read_error);

DsSource *ds_source_ref(DsSource *source);
void ds_source_unref(DsSource *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DsSource, ds_source_unref)

/* Returns fewer than `size` bytes only at the end, or after a fault of the disk. The walker notices such a fault by
 * itself and discards the result, so a reader treats both alike. */
gsize ds_source_read(DsSource *source, void *buffer, gsize size, guint64 offset);

/* Up to `size` bytes from `offset`, or all of them. Large files are mapped, not copied. Never NULL. */
GBytes *ds_source_slice(DsSource *source, guint64 offset, guint64 size);
GBytes *ds_source_bytes(DsSource *source);

typedef struct DsStream DsStream;

/* Returns the number of bytes read, 0 at the end, or -1 with `error` set. */
typedef gssize (*DsStreamRead)(gpointer state, void *buffer, gsize size, GError **error);

DsStream *ds_stream_new(DsStreamRead read, gpointer state, GDestroyNotify free_state);

/* Streams over what can also seek. The walker uses the bytes in place. Each keeps its own reference. */
DsStream *ds_stream_new_range(DsSource *source, guint64 offset, guint64 size);
DsStream *ds_stream_new_bytes(GBytes *bytes);

/* Tells that a stream only checks the bytes of `source` as they pass, so that whoever has read it once, or has no need
 * to, can use them in place. Takes the stream and returns it. */
DsStream *ds_stream_checking(DsStream *stream, DsSource *source);

void ds_stream_free(DsStream *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DsStream, ds_stream_free)

/* As DsStreamRead: it may return fewer bytes than asked for before the end. */
gssize ds_stream_read(DsStream *stream, void *buffer, gsize size, GError **error);

/* The rest of the stream. More than `limit` bytes is DS_CAUSE_EXPANSION. */
GBytes *ds_stream_read_all(DsStream *stream, gsize limit, GError **error);

/* The source behind a range, bytes or checking stream, borrowed; NULL for a decoder. */
DsSource *ds_stream_source(DsStream *stream);
