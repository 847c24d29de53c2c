#pragma once

#include "cli/options/arguments.h"

/* The settings for the project that the operand or --name gives. */
gboolean ds_named_project(const DsArguments *arguments, DsSettings *settings, GError **error);

typedef enum {
    DS_PROJECT_CREATED,
    DS_PROJECT_EXISTED,
    DS_PROJECT_DELETED,
    DS_PROJECT_KEPT,
    DS_PROJECT_MISSING,
} DsProjectFate;

/* Says what became of it: as JSON on standard output, or as a message. */
void ds_announce_project(const DsArguments *arguments, const char *name, DsProjectFate fate);
