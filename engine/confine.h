/* Takes away from this process, for good, all that a parser of hostile files should not have. */
#pragma once

#include <glib.h>

typedef struct {
    gint64 memory;               /* bytes; 0 for no cap */
    const char *scratch;         /* the one folder that it may write; may be NULL */
    const char *const *readable; /* folders beyond the system's own data, up to a NULL; may be NULL */
    gboolean loads_first;        /* a worker loads every library beforehand, not each when it needs it */
    gboolean for_runtime;        /* it will become Java or Python, by an exec of a program that it can read */
} DsConfinement;

/* Afterwards the process can open no socket, start no process, signal no other, and open no file but system data and
 * those named (engine/reach.h). Call it while there is one thread. */
gboolean ds_confine(const DsConfinement *confinement, GError **error);
