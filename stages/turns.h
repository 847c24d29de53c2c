/* Runs and `ds prune` take turns. Each looks at both the index and the job store and then changes them, so side by
 * side they could leave a file that counts as done without its documents. Any number of runs share a turn. */
#pragma once

#include "stages/project.h"

/* Waits until no prune is at work. The turn lasts until the project is closed. */
gboolean ds_turn_for_run(const DsProject *project, GError **error);

/* Waits until no run is at work, and keeps the owner's lease alive until it is freed. */
typedef struct DsPruneTurn DsPruneTurn;
DsPruneTurn *ds_turn_for_prune(const DsProject *project, GError **error);
void ds_prune_turn_free(DsPruneTurn *turn);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DsPruneTurn, ds_prune_turn_free)
