/* The folders that a project's scans were given, and the other disks that they met inside those. */
#pragma once

#include <sys/stat.h>

#include "engine/jobs.h"
#include "stages/settings.h"

/* `given` is the scan's settings for one of its data paths, and NULL for a disk inside one. */
void ds_folders_note(DsOutcome *outcome, const char *path, const struct stat *status, const DsSettings *given);

typedef struct DsFolders DsFolders;
DsFolders *ds_folders_load(DsJobs *jobs, GError **error);
void ds_folders_free(DsFolders *folders);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DsFolders, ds_folders_free)

/* The innermost of the given ones that is `path` or holds it, borrowed; or NULL. */
const char *ds_folders_holder(const DsFolders *folders, const char *path);

/* The words of the options by which the last scan of that holder left files out, borrowed. */
const char *const *ds_folders_choices(const DsFolders *folders, const char *holder);

/* Whether the disk that `path` was found on is there now, so that a file missing from it is really gone. */
gboolean ds_folders_is_mounted(const DsFolders *folders, const char *path);
