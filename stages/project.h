/* A project's folder, job store and index, opened as the settings say. */
#pragma once

#include "engine/jobs.h"
#include "stages/settings.h"
#include "store/index/index.h"

typedef enum {
    DS_PROJECT_JOBS = 1 << 0,
    DS_PROJECT_INDEX = 1 << 1,
    DS_PROJECT_CREATE = 1 << 2, /* otherwise a project that was never indexed is DS_ERROR_NOT_FOUND */
    DS_PROJECT_INDEX_IF_ANY = 1 << 3,
} DsProjectNeeds;

typedef struct {
    const DsSettings *settings;
    char *folder; /* <stateDir>/<project>, private to the user */
    DsJobs *jobs; /* NULL unless asked for, like `index` */
    DsIndex *index;
    gboolean stateless; /* nothing is kept for later: each copy of a file is read, and OCR is not put off */
} DsProject;

/* The settings must outlive the project. */
DsProject *ds_project_open(const DsSettings *settings, DsProjectNeeds needs, GError **error);
void ds_project_close(DsProject *project);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DsProject, ds_project_close)

/* Where each confined process has a folder of its own. */
char *ds_project_spool(const DsProject *project);

/* "SCAN", ... */
const char *ds_stage_name(DsStageId stage);

/* Interned names: a stage's queue, "<queueName>:index", and the report map's table. */
const char *ds_project_queue(const DsProject *project, DsStageId stage);
const char *ds_project_report_table(const DsProject *project);
