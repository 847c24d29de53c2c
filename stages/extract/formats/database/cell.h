#pragma once

#include "stages/extract/cursor.h"
#include "stages/extract/format.h"

/* What an OLE object may put before the file that it wraps. */
#define DS_LONGEST_OLE_HEADER 1024

/* The document, image or archive of a common kind that starts within `latest` bytes of a binary cell; empty if there
 * is none. */
DsCursor ds_cell_file(DsCursor cell, gsize latest);

/* A database lists its common files first, and then the rarer ones, so that a reader that learns a format moves no
 * stored cursor of the former. */
typedef enum {
    DS_CELL_COMMON_FILE,
    DS_CELL_RARER_FILE,
    DS_CELL_DATA, /* text, records, hashes or keys, which as children would only be so many gaps */
} DsCellKind;

/* What a binary cell of `database` holds. `content` gets that without any compression or OLE wrapping, and may borrow
 * the cell's bytes. `latest` is as above. */
DsCellKind ds_cell_open(const DsInput *database, DsCursor cell, gsize latest, GBytes **content);

/* Whether a text is a message in MIME, whose words and attachments need decoding. */
gboolean ds_cell_is_mail(const DsInput *database, DsCursor cell);

/* Write a cell that is said to be text, and any other. `charset` is a label for what is not Unicode, or NULL. */
void ds_cell_write_text(DsCursor cell, const char *charset, DsText *text);
void ds_cell_write_data(DsCursor cell, const char *charset, DsText *text);

/* The file in a cell of Access's attachment tables, or the cell as it is if it is wrapped in an unknown way. */
DsStream *ds_cell_attachment(GBytes *cell);

/* A child's name, from where its cell is. */
char *ds_cell_name(const char *table, const char *column, guint64 row);
