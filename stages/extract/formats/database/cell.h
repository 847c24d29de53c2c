#pragma once

#include "stages/extract/cursor.h"
#include "stages/extract/source.h"

/* What an OLE object may put before the file that it wraps. */
#define DS_LONGEST_OLE_HEADER 1024

/* The document, image or archive that starts within `latest` bytes of a binary cell; empty if there is none. Most such
 * cells are hashes, keys and indexes, which would only be so many gaps. */
DsCursor ds_cell_file(DsCursor cell, gsize latest);

/* The file in a cell of Access's attachment tables, or the cell as it is if it is wrapped in an unknown way. */
DsStream *ds_cell_attachment(GBytes *cell);

/* A child's name, from where its cell is. */
char *ds_cell_name(const char *table, const char *column, guint64 row);
