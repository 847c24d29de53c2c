/* Tells a disk with bad places from one that fails every read, by reading single blocks of its files past the cache. */
#pragma once

#include <glib.h>
#include <stdatomic.h>

/* Whether the code is what a failing device gives. */
gboolean ds_is_disk_error(int code);

/* FALSE if reads fail in more than one place of the file system at `mount_point`, and succeed in none. It tries
 * `*witness`, which may be NULL, then the files around the real path `start` in widening circles, and leaves the one
 * that could be read in `*witness`. `interrupted`, which may be NULL, cuts it short. */
gboolean ds_disk_reads(const char *mount_point, const char *start, char **witness, const atomic_bool *interrupted);
