/* Lets SQLite read a source. */
#pragma once

#include <sqlite3.h>

#include "stages/extract/source.h"

typedef struct {
    sqlite3 *connection;
    sqlite3_vfs vfs;
    char vfs_name[32];
    DsSource *source, *earlier;
} DsSqliteFile;

/* Takes the sources. The second, unless NULL, is attached as "earlier". `file` must stay where it is, and be closed
 * even if this fails. */
gboolean ds_sqlite_file_open(DsSqliteFile *file, DsSource *source, DsSource *earlier);
void ds_sqlite_file_close(DsSqliteFile *file);
