/* The user's files, as the supervisor sees them. Paths may be longer than the kernel takes at once. */
#pragma once

#include <sys/stat.h>

#include "stages/extract/identity.h"

/* What tells, without reading it, that a file is as it was. Times are in nanoseconds. */
typedef struct {
    gint64 size;
    gint64 modified;
    gint64 changed;
} DsFingerprint;

DsFingerprint ds_fingerprint(const struct stat *status);
gboolean ds_fingerprint_equal(const DsFingerprint *a, const DsFingerprint *b);

/* Whether the open file still has this fingerprint. */
gboolean ds_fingerprint_holds(const DsFingerprint *fingerprint, int fd);

/* stat(), or FALSE with errno set. */
gboolean ds_source_stat(const char *path, struct stat *status);

/* Opens a regular file to read, and nothing else: opening a device can have effects. Returns -1 with errno set, to
 * EISDIR for any other kind of file. */
int ds_source_open(const char *path, DsFingerprint *fingerprint);

/* The digest of an open file, or NULL with errno set: to EINTR once `stop`, which may be NULL, returns TRUE. */
char *ds_source_digest(DsDigester *digester, int fd, gboolean (*stop)(gpointer data), gpointer data);

/* Whether `path` is `folder` or lies below it. */
gboolean ds_path_is_within(const char *path, const char *folder);
