/* A loop whose turns are shared among threads. */
#pragma once

#include <glib.h>

/* Calls `work` with each number below `count`, on up to `threads` threads of that name, or else on the caller's. */
void ds_in_threads(const char *name, guint threads, guint count, void (*work)(guint number, gpointer data),
                   gpointer data);
