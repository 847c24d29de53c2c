/* Checks of documents' text. GLib's go a byte at a time, and most of any text or markup is ASCII. */
#pragma once

#include <glib.h>

/* How many of the bytes, from the first, are ASCII; and how many are valid UTF-8. NULs count as both. */
gsize ds_ascii_span(const void *data, gsize size);
gsize ds_utf8_span(const void *data, gsize size);
gboolean ds_utf8_is_valid(const char *text);
