/* What this family's formats share: the start of their state, and embedded objects as children. */
#pragma once

#include "stages/extract/formats/office_binary/ole.h"
#include "stages/extract/formats/office_binary/records.h"

typedef struct {
    DsReader base;
    DsInput *input;
    DsOle *ole;     /* NULL unless the item is a compound file */
    GBytes *child;  /* the child that was listed last: its bytes, */
    DsOle *storage; /* or the storage to write out */
    gboolean child_cut;
} DsOfficeReader;

/* `struct_size` zeroed bytes that start with a DsOfficeReader. */
gpointer ds_office_reader_new(gsize struct_size, DsInput *input);

/* Verbs for a format that needs no more. */
DsReader *ds_office_open(DsInput *input, const char *type, GError **error);
void ds_office_describe(DsReader *reader, DsDescription *description);
DsStream *ds_office_open_child(DsReader *reader, const DsChild *child, GError **error);
void ds_office_close(DsReader *reader);

/* Each makes an object the listed child, and returns FALSE if it holds nothing, as a link does. `name`, which may be
 * NULL, is what the container calls it. Bytes may be a compound file that wraps the real one, unless the child has
 * its name already. */
gboolean ds_office_offer_storage(DsOfficeReader *reader, DsOle *storage, const char *name, DsChild *child);
gboolean ds_office_offer_bytes(DsOfficeReader *reader, GBytes *bytes, gboolean whole, const char *name, DsChild *child);

/* A `next` verb over the storages of `parent` whose names start with `prefix`. */
gboolean ds_office_next_storage(DsOfficeReader *reader, DsOle *parent, const char *prefix, guint64 from,
                                DsChild *child);

/* The media type of a compound file, by the streams that it has; NULL if they are not known. */
const char *ds_ole_type(DsOle *ole);

/* Whether only a notice is in the clear, and a rights management server holds the key to the document. */
gboolean ds_ole_rights_managed(DsOle *ole);

/* `type` if the item is a compound file of that type and is not rights-managed, else NULL. */
const char *ds_office_probe(DsInput *input, const char *type);

/* The stream that a document is read from. Where the directory is lost, it is taken to be the first in the file. */
GBytes *ds_office_main_stream(const DsOfficeReader *reader, const char *name);

/* The start of that stream in a compound file whose directory is lost; empty for any other item. */
DsCursor ds_office_orphaned_head(DsInput *input);

/* Ends a `text` verb: fails if `whole` is FALSE or the compound file turned out to be damaged. */
gboolean ds_office_check(const DsOfficeReader *reader, gboolean whole, GError **error);

/* zlib or raw deflate data, as far as it is good, and up to a gigabyte. `sound` may be NULL. */
GBytes *ds_inflate(DsCursor compressed, gboolean *sound);

#define DS_TYPE_WORD "application/msword"
#define DS_TYPE_EXCEL "application/vnd.ms-excel"
#define DS_TYPE_POWERPOINT "application/vnd.ms-powerpoint"
#define DS_TYPE_VISIO "application/vnd.visio"
#define DS_TYPE_PUBLISHER "application/x-mspublisher"
#define DS_TYPE_WORKS "application/vnd.ms-works"
#define DS_TYPE_WORDPERFECT "application/vnd.wordperfect"
#define DS_TYPE_QUATTRO "application/x-quattro-pro"
#define DS_TYPE_VBA "application/x-ms-vba"
