/* A command of `ds` or `ds-store`. cli/commands/NAME.c defines `const DsCommand ds_command_NAME`, and is then part of
 * `ds`, of its help, its manual and its completions. */
#pragma once

#include <stdatomic.h>

#include "cli/options/arguments.h"

#define DS_ANY_NUMBER G_MAXUINT

struct DsCommand {
    const char *name;     /* one or two words: "search", "project create" */
    const char *operands; /* as help shows them: "DIR...", "[QUERY]"; may be NULL */
    guint min_operands, max_operands;
    gboolean takes_query;    /* "-word" is an operand, unless it is exactly an option */
    const char *summary;     /* one line, with no full stop */
    const char *description; /* paragraphs, between blank lines; may be NULL */
    const char *examples;    /* one a line; may be NULL */
    DsOptionGroups groups;   /* the groups of options that it uses */
    const char *options;     /* and single ones, by name: "json csv limit"; may be NULL */

    /* The error's message is printed, and its code gives the exit status. Standard output is checked afterwards. */
    gboolean (*run)(const DsArguments *arguments, GError **error);
};

/* Whether its operands name files. */
gboolean ds_command_takes_paths(const DsCommand *command);

struct DsProgram {
    const char *name;
    const char *summary;
    const DsCommand *const *commands; /* up to a NULL */
    const char *legacy_command;       /* what a command line with options alone means; may be NULL */
    const char *first_steps;          /* a sentence for its help; may be NULL */
};

extern const DsProgram ds_program;

/* All of a program's main(). */
int ds_program_main(const DsProgram *program, int argc, char **argv);

/* From now on SIGINT and SIGTERM set the returned flag instead of ending the process. A second one still ends it. */
const atomic_bool *ds_catch_interrupts(void);
