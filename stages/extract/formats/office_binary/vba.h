/* The source and the dialogs of macros ([MS-OVBA]). Damage is noted in `text`. */
#pragma once

#include "stages/extract/formats/office_binary/ole.h"

/* `project` is the storage that holds one named "VBA", or any other for nothing. */
void ds_vba_text(DsOle *project, DsText *text);

/* The same for a project that is a compound file of its own, which Word 2003's XML wraps as "ActiveMime". */
void ds_vba_file_text(GBytes *file, DsText *text);

/* The names, strings and comments in a project of Excel 5 or 95, which keeps no source. Up to `room` bytes are read. */
void ds_vba_compiled_text(DsOle *project, const char *charset, guint64 room, DsText *text);
