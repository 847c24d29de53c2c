/* Sorts the words of a command line into its command, options and operands. No value is read yet. */
#pragma once

#include "cli/options/table.h"

typedef struct {
    const DsOption *option;
    const char *text;
} DsTypedOption;

typedef struct {
    const DsCommand *command; /* NULL if none is named */
    GArray *options;          /* DsTypedOption, in order */
    GPtrArray *operands;      /* up to a NULL */
} DsCommandLine;

/* The result points into `words`. It must be cleared even after an error. */
gboolean ds_command_line_sort(DsCommandLine *sorted, const DsProgram *program, const char *const *words,
                              GError **error);
void ds_command_line_clear(DsCommandLine *sorted);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DsCommandLine, ds_command_line_clear)

const DsCommand *ds_command_named(const DsProgram *program, const char *name);
