/* Runs the stages that the settings list. */
#pragma once

#include <stdatomic.h>
#include <stdio.h>

#include "engine/stage.h"
#include "stages/project.h"

/* What this run has done so far. Files found = indexed + duplicates + unchanged + passed over, once it has ended. */
typedef struct {
    atomic_uint_fast64_t files_found;  /* by SCAN */
    atomic_uint_fast64_t files_queued; /* of those */
    atomic_uint_fast64_t bytes_queued;
    atomic_uint_fast64_t files_indexed; /* became a document, in any state */
    atomic_uint_fast64_t files_duplicate;
    atomic_uint_fast64_t files_unchanged;   /* done by an earlier run */
    atomic_uint_fast64_t files_passed_over; /* only a report entry: excluded, vanished, unreadable, not a file */
    atomic_uint_fast64_t sources_missed;    /* jobs for which no copy of their root could be found */
    atomic_uint_fast64_t bytes_done;
    atomic_uint_fast64_t documents;  /* written, at any level */
    atomic_uint_fast64_t ocr_queued; /* documents */
    atomic_uint_fast64_t ocr_done;
    atomic_uint_fast64_t pictures_recognised; /* not counting those that the cache knew */
    atomic_uint_fast64_t nlp_done;            /* documents */
    atomic_bool scan_ended;
} DsTally;

typedef struct {
    const DsTally *tally;
    double seconds;
    const char *slowest_item; /* what a worker has been on for longest, as untrusted text; NULL if all are idle */
    double slowest_seconds;
} DsProgress;

typedef struct {
    /* Called about four times a second on the caller's thread, and once more at the end. May be NULL. */
    void (*on_progress)(const DsProgress *progress, gpointer data);
    gpointer data;
    const atomic_bool *interrupted; /* may be set from a signal handler; the run then ends within two seconds */
    DsTally tally;
} DsWatcher;

/* Stages say what else they have to say through g_message() and g_warning(). An interrupted run commits what it has
 * done and gives DS_ERROR_INTERRUPTED. */
gboolean ds_pipeline_run(const DsSettings *settings, DsWatcher *watcher, GError **error);

/* SCAN and INDEX with no state: each document goes to `out` as a line of JSON. */
gboolean ds_pipeline_extract(const DsSettings *settings, FILE *out, DsWatcher *watcher, GError **error);

/* Runs one stage that is not in the list, such as a worker for queued tasks, and frees it. */
gboolean ds_pipeline_run_stage(DsProject *project, DsStage *stage, DsWatcher *watcher, GError **error);

/* What a stage is made from. All of it outlives the stage. */
typedef struct {
    DsProject *project;
    DsTally *tally;
    const char *input;  /* its own queue */
    const char *output; /* the queue of the next stage that reads what it makes, or the fallback */
    DsStageId next;     /* that stage, or DS_STAGE_COUNT with the fallback */
} DsStageContext;

/* Checks all that the stage needs before anything is claimed. */
typedef DsStage *(*DsStageFactory)(const DsStageContext *context, GError **error);
