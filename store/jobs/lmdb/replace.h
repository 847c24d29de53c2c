/* Replaces an environment's files with a dense copy while other processes have them open.
 *
 * The copy needs a lock file of its own, and two files cannot be renamed at once. So `data.mdb` goes first, and
 * whoever next holds the folder's lock finishes what a crash has left half done. Each function returns 0 or errno. */
#pragma once

#include <lmdb.h>

/* Locks the folder until `*fd` is closed. Meanwhile its data file and lock file belong together. */
int ds_lmdb_hold_files(const char *folder, int *fd);

/* The caller holds the environment's write transaction, so that no commit can miss the copy. Others learn of the
 * change when they find another data file in the folder. */
int ds_lmdb_replace_files(MDB_env *environment, const char *folder);
