/* What a supervisor prepares before it starts walkers: their settings, passwords and spool. */
#pragma once

#include "engine/confine.h"
#include "engine/files.h"
#include "stages/extract/request.h"
#include "stages/project.h"

typedef struct {
    DsWalkSetup setup;
    DsConfinement confinement;
    gint64 passwords_stamp; /* changes with the password file, but tells nothing of what it holds; 0 without one */
    const char *spool;      /* this process's own, removed with the site */
    DsOwnFolder *own_folder;
    char *readable[2];
} DsWalkSite;

DsWalkSite *ds_walk_site_new(const DsProject *project, const char *digest_algorithm, const char *digest_project,
                             GError **error);
void ds_walk_site_free(DsWalkSite *site);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DsWalkSite, ds_walk_site_free)

/* Drops what the spool holds of one root. */
void ds_walk_site_forget(const DsWalkSite *site, const char *root_id);

/* Opens the file beside `root_path` that a walker asks for, if the two can belong together (sibling.h); else -1. */
int ds_walk_site_open_sibling(const char *root_path, const void *name, gsize size);
