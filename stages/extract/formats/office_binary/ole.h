/* OLE2 compound files ([MS-CFB]): a tree of storages and streams. Names are UTF-8 and match in any ASCII letter case.
 * Wherever a DsOle is asked for, NULL stands for an empty storage. */
#pragma once

#include "stages/extract/format.h"

/* A storage. The root owns all the others. */
typedef struct DsOle DsOle;

/* Whether the item starts as a compound file does. */
gboolean ds_ole_signed(const DsInput *input);

/* The item's root storage, parsed once and borrowed from `input`. NULL if it has none that can be read. */
DsOle *ds_ole_of(DsInput *input);

/* The root storage of other bytes, or NULL. Each keeps its own reference. */
DsOle *ds_ole_new(DsSource *source);
DsOle *ds_ole_new_bytes(GBytes *bytes);
void ds_ole_free(DsOle *root);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DsOle, ds_ole_free)

/* A storage's entries, streams and storages alike, in the order of their names. */
guint ds_ole_count(DsOle *ole);
const char *ds_ole_name(DsOle *ole, guint index);
gboolean ds_ole_has(DsOle *ole, const char *name);

/* A storage inside this one, borrowed. NULL if there is none, or if the name is a stream's. */
DsOle *ds_ole_storage(DsOle *ole, const char *name);

/* A stream, whole or read on demand, or NULL. Both may outlive the root. A damaged stream ends early. */
GBytes *ds_ole_bytes(DsOle *ole, const char *name);
DsSource *ds_ole_source(DsOle *ole, const char *name);

/* How many of the file's entries were lost, or have ended early so far. */
guint ds_ole_damaged(DsOle *ole);

/* Whether the storage's class id equals these 16 bytes, in the order that files hold them. */
gboolean ds_ole_is_class(DsOle *ole, const void *class_id);

/* Adds the summary and document summary properties. */
void ds_ole_describe(DsOle *ole, DsMetadata *metadata);

/* The same from the bytes of one property set stream ([MS-OLEPS]), or NULL. */
void ds_ole_describe_stream(GBytes *stream, DsMetadata *metadata);

/* The charset of the summary properties, which is that of the system that wrote the file. Never NULL. */
const char *ds_ole_charset(DsOle *ole);

/* The storage as a compound file of its own: the same bytes each time. */
GBytes *ds_ole_write(DsOle *ole);

/* The file that an embedded object wraps in its Ole10Native, Package or CONTENTS stream ([MS-OLEDS]). NULL if the
 * storage is itself the document. `*label` is set only if the object names its file. */
GBytes *ds_ole_unwrap(DsOle *ole, char **label);

/* The same for the native data of an OLE 1 "Package" object. NULL if it holds no file. */
GBytes *ds_ole_unwrap_package(GBytes *native, char **label);
