/* Makes many files and folders of one file system durable together, which costs far less than one after another. */
#pragma once

#include <glib.h>

/* Several threads may add to it at once, between two passes. */
typedef struct DsBarrier DsBarrier;

/* Made before anything is written, so that it learns of every failure. `folder` must outlive it. */
DsBarrier *ds_barrier_new(const char *folder, GError **error);
void ds_barrier_free(DsBarrier *barrier);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DsBarrier, ds_barrier_free)

/* Says about how many files the next passes are for, which decides how they sync. */
void ds_barrier_expect(DsBarrier *barrier, gsize files);

/* Whether those passes cost about the same for any number of files. */
gboolean ds_barrier_uses_syncfs(const DsBarrier *barrier);

/* `name` is that of a closed file below `folder`, or of a folder if it ends in a slash. NULL is `folder` itself. */
void ds_barrier_add(DsBarrier *barrier, const char *folder, const char *name);

/* Returns once all that was added is durable. */
gboolean ds_barrier_pass(DsBarrier *barrier, GError **error);

/* Syncs all that any program wrote to the file system, as far as that can be done. */
gboolean ds_barrier_pass_all(DsBarrier *barrier, GError **error);
