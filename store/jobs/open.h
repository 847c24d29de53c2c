/* Picks and opens a job store. */
#pragma once

#include <stdatomic.h>

#include "engine/jobs.h"

typedef enum {
    DS_JOBS_LMDB,
    DS_JOBS_MEMORY, /* a temporary LMDB without sync, gone when it is closed or its process dies */
    DS_JOBS_REDIS,
} DsJobsKind;

typedef struct {
    DsJobsKind kind;
    const char *folder; /* the project's, which exists; LMDB lives in its jobs/ */
    const char *project;
    gboolean project_named; /* by the user, not by default: such a project's Redis lists are refused to others */
    const char *redis_address;
    const char *redis_ca_file, *redis_cert_file;
    /* May be NULL. Once it is set, a server that is away is not waited for: that call and every later one fail with
     * DS_ERROR_INTERRUPTED. */
    const atomic_bool *interrupted;
} DsJobsAddress;

/* Creates the store if need be. One in a newer format is refused by name. */
DsJobs *ds_jobs_open(const DsJobsAddress *address, GError **error);
