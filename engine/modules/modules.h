/* Libraries are loaded when one of their functions is first called; tools/cmake/modules.cmake lists them. */
#pragma once

#include <glib.h>

/* Where the modules are. A process that will lose sight of /proc asks beforehand. */
const char *ds_modules_folder(void);

/* Loads every library now, so that no later call can fail to. */
gboolean ds_modules_load_all(GError **error);

/* What a stub in stubs.S jumps through. */
typedef struct {
    void *_Atomic function;
    const char *module;
    const char *symbol; /* of the module's pointer to the function */
} DsSlot;

/* For stubs.S: fills the slot and returns its function, or else says why and calls quick_exit(). */
void *ds_modules_bind(DsSlot *slot);
