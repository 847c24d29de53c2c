/* A parsed command line. Each option has a row in cli/options/table.c, and fills one field here. */
#pragma once

#include "cli/output/log.h"
#include "stages/settings.h"

typedef struct DsCommand DsCommand;
typedef struct DsProgram DsProgram;

typedef enum {
    DS_OPTIONS_OWN = 0,          /* only for the commands that name it */
    DS_OPTIONS_STAGES = 1 << 0,  /* of `stage run` */
    DS_OPTIONS_READING = 1 << 1, /* how files are found and read: OCR, passwords, limits */
    DS_OPTIONS_PROJECT = 1 << 2, /* -P, --stateDir and the backends */
    DS_OPTIONS_GENERAL = 1 << 3, /* every command has these */
    DS_OPTIONS_IGNORED = 1 << 4, /* Datashare's, with no effect here; every command accepts them */
} DsOptionGroups;

/* The options of `project create` and `project delete`. */
typedef struct {
    const char *name, *label, *description, *source_path, *allow_from_mask, *source_url, *logo_url;
    const char *maintainer_name, *publisher_name, *creation_date, *update_date, *creator, *default_user;
    gboolean no_index, if_not_exists, no_input, keep_index, if_exists;
} DsProjectArguments;

/* Strings are NULL when not given, and live as long as the arguments. */
typedef struct {
    const DsCommand *command;
    const char *const *operands; /* up to a NULL */
    guint operand_count;
    DsSettings settings;

    gboolean json, csv, count, all, dry_run, yes;
    gint64 limit; /* -1 when not given; 0 for all */
    gint64 offset;
    const char *sort;
    const char *column;
    const char *query;
    const char *output;
    const char *category;
    const char *cause, *type, *path, *id;
    gint64 port;
    gboolean until_idle;
    gint64 task_workers;
    const char *bus_type;
    DsProjectArguments project;

    gboolean help, version, no_color;
    const char *generate;
    DsLogLevel log_level;
    const char *settings_file;
    const char *data_dir;
    gboolean no_digest_project;

    GHashTable *given; /* option name to the text that the user gave for it */
    GHashTable *typed; /* those of them that were on the command line */
    GPtrArray *owned;  /* what the fields point into */
} DsArguments;

/* `words` come after the program's name, up to a NULL. A value is taken from the words, else from the --settings file,
 * else from the environment. With `help`, `version` or `generate` set, `command` may be NULL. */
DsArguments *ds_arguments_parse(const DsProgram *program, const char *const *words, GStrv environment, GError **error);
void ds_arguments_free(DsArguments *arguments);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DsArguments, ds_arguments_free)

/* Takes over memory from g_malloc(), and returns it. */
gpointer ds_arguments_keep(DsArguments *arguments, gpointer memory);

/* The options that lead another command to the same project, quoted for a shell and with a space before each, for
 * messages that say what to type: " -P leak --stateDir /mnt/state". Credentials are hidden. */
char *ds_arguments_project_options(const DsArguments *arguments);
