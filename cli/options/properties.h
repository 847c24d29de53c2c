/* The format of --settings: Java properties. */
#pragma once

#include <glib.h>

/* Each name to a GPtrArray of its values, in order. Blanks after a value are dropped, which Java would keep. */
GHashTable *ds_properties_parse(const char *text);

GHashTable *ds_properties_read(const char *path, GError **error);
