/* Which files may be read together: the volumes of an archive, a table and its memos, a database and its log. */
#pragma once

#include <glib.h>

/* What the names of such files have in common. A name may have folders. `is_part`, unless NULL, gets whether the name
 * itself suggests that there are others, as "a.part2.rar" does and "a.rar" does not. */
char *ds_sibling_key(const char *name, gboolean *is_part);
