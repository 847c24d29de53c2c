/* The file systems that are mounted now. */
#pragma once

#include <glib.h>

typedef struct {
    char *point;
    char *kind; /* "ext4", "fuse.sshfs" */
} DsMount;

/* DsMount, in an array that frees them. Empty where the kernel does not tell. */
GPtrArray *ds_mount_table(void);

/* The one that `path` lies on once its links are followed, as far as they can be; or NULL. */
const DsMount *ds_mount_holding(const GPtrArray *table, const char *path);

/* An absolute path without links: that of `path`, or else of the innermost folder above it that can be reached. */
char *ds_nearest_real_path(const char *path);
