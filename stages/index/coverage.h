/* How much of a project can be searched, for the last line of a search or a run. */
#pragma once

#include "stages/project.h"

typedef struct {
    guint64 documents[DS_STATE_COUNT];
    guint64 files_waiting;     /* queued or claimed for INDEX; 0 if the project's job store is not open */
    guint64 files_passed_over; /* that have no document; likewise */
} DsCoverage;

gboolean ds_count_waiting_files(const DsProject *project, guint64 *count, GError **error);

/* The project's index must be open. */
gboolean ds_coverage_measure(const DsProject *project, DsCoverage *coverage, GError **error);

/* A sentence on the project's audio and video, whose speech no search sees; `*note` is NULL if it has none. */
gboolean ds_coverage_note_recordings(const DsProject *project, char **note, GError **error);

/* "3 locked, 12 pending, 2 files passed over, 40 files not read yet", or NULL if nothing is missing. */
char *ds_coverage_missing(const DsCoverage *coverage);
