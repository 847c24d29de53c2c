/* Decides whether a file that cannot be read is to blame, or its disk. Any thread may call it. */
#pragma once

#include "stages/settings.h"

/* The data folders and the mounted disks, as they were when the run began. */
typedef struct DsMounts DsMounts;
DsMounts *ds_mounts_new(const DsSettings *settings);
void ds_mounts_free(DsMounts *mounts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DsMounts, ds_mounts_free)

/* Judges a failure, with errno `code`, to read `path`. If the file itself is to blame it returns TRUE. If its disk has
 * gone or fails every read, or the machine lacks something, it fails with DS_ERROR_SURROUNDINGS. */
gboolean ds_mounts_blame_file(DsMounts *mounts, const char *path, int code, GError **error);
