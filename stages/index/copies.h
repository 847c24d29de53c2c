/* The other paths of each root, since --include and --exclude may take under one name what they leave under another.
 * They are read from the index when they are first asked for. Any thread may ask. */
#pragma once

#include "stages/project.h"

typedef struct DsCopies DsCopies;

DsCopies *ds_copies_new(const DsProject *project);
void ds_copies_free(DsCopies *copies);

/* Sets `*paths` to a new array, or to NULL if there are none. A copy that --exclude leaves out is not among them. */
gboolean ds_copies_of(DsCopies *copies, const char *root_id, GStrv *paths, GError **error);

/* Has them read again, with those that have come since. */
void ds_copies_forget(DsCopies *copies);
