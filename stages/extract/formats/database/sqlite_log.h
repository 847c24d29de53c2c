/* SQLite's write-ahead log ("Database File Format", 4): pages that replace those of the database beside it. */
#pragma once

#include "stages/extract/format.h"

gboolean ds_sqlite_is_log(const DsInput *input);

/* The database as the log's last whole transaction leaves it. Sets `*damaged` if later ones were lost. */
DsSource *ds_sqlite_apply_log(DsSource *database, DsSource *log, gboolean *damaged);
