/* Runs a program that is not ours under a worker's confinement. `ds-worker` confines itself and then becomes that
 * program, since too little is safe between a fork and an exec in a process that has threads. */
#pragma once

#include "engine/confine.h"

/* The command line that runs `command` in that way. There must be a scratch folder, and `memory` is not used. */
GStrv ds_launch_command(const DsConfinement *confinement, const char *const *command, GError **error);

/* The other end, for a `ds-worker` that was given arguments. It says on standard error why it fails. */
G_GNUC_NORETURN void ds_launch(char **arguments);
