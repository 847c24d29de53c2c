/* A loop whose turns are shared among threads. */
#pragma once

#include <glib.h>

/* Calls `work` with each number below `count`, on up to `threads` threads of that name, or else on the caller's. */
void ds_in_threads(const char *name, guint threads, guint count, void (*work)(guint number, gpointer data),
                   gpointer data);

typedef gboolean (*DsActFunc)(gpointer item, gpointer data, GError **error);

/* Calls `act` for each item, and gives the first error. Many are done at once, since calls that wait for a disk
 * together share its journal's commits, its flushes and its queue. */
gboolean ds_each_on_disk(const GPtrArray *items, DsActFunc act, gpointer data, GError **error);
