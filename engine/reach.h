/* Limits which files this process can open: with Landlock, or where the kernel has none, with a mount namespace that
 * holds nothing else. */
#pragma once

#include <glib.h>

/* With this in the environment, a kernel without Landlock leaves a worker all of its user's files. */
#define DS_UNLIMITED_REACH_VARIABLE "DS_WORKER_MAY_REACH_FILES"

typedef enum {
    DS_REACH_BY_LANDLOCK,
    DS_REACH_BY_NAMESPACE,
    DS_REACH_UNLIMITED,
} DsReachMeans;

/* What ds_limit_reach() will use on this machine. */
DsReachMeans ds_reach_means(void);
void ds_warn_of_unlimited_reach(void);

/* Leaves system data and `readable` to read, and `scratch` to write; either may be NULL. It lasts only if the caller
 * then gives up the calls that change mounts. Fails if the machine allows neither means. */
gboolean ds_limit_reach(const char *scratch, const char *const *readable, GError **error);
