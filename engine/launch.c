#include "engine/launch.h"

#include <stdio.h>
#include <unistd.h>

#include "engine/error.h"
#include "engine/files.h"

/* The arguments are the scratch folder, what is readable, this word, and the command. */
#define SEPARATOR "--"

enum {
    CANNOT_RUN = 126
};

GStrv ds_launch_command(const DsConfinement *confinement, const char *const *command, GError **error)
{
    g_autofree char *program = ds_installed_path("ds-worker", error);
    if (!program)
        return NULL;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, program, confinement->scratch, NULL);
    g_strv_builder_addv(words, (const char **)confinement->readable);
    g_strv_builder_add(words, SEPARATOR);
    g_strv_builder_addv(words, (const char **)command);
    return g_strv_builder_end(words);
}

void ds_launch(char **arguments)
{
    char **command = arguments + 1;
    while (*command && !g_str_equal(*command, SEPARATOR))
        command++;
    g_autoptr(GError) error = NULL;
    if (!command[0] || !command[1]) {
        ds_fail(&error, DS_ERROR_USAGE, "ds-worker: this program is started by ds");
    } else {
        *command++ = NULL;
        DsConfinement confinement = {0, arguments[0], (const char *const *)arguments + 1, .for_runtime = TRUE};
        if (ds_confine(&confinement, &error) && execv(command[0], command) != 0)
            ds_fail_errno(&error, "cannot run %s", command[0]);
    }
    fprintf(stderr, "%s\n", error->message);
    _exit(CANNOT_RUN);
}
