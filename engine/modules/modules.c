#include "engine/modules/modules.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "engine/error.h"
#include "engine/files.h"

/* Up to one without a module. A program that has no stubs has no slots. */
extern DsSlot ds_slots[] __attribute__((weak));

static gpointer find_folder(gpointer unused)
{
    g_autofree char *path = ds_installed_path("modules", NULL);
    /* A confined worker has none of the folders that ".." would lead through. */
    return g_canonicalize_filename(path ? path : "/usr/libexec/docsieve/modules", NULL);
}

const char *ds_modules_folder(void)
{
    static GOnce once = G_ONCE_INIT;
    return g_once(&once, find_folder, NULL);
}

static gboolean fill(DsSlot *slot, GError **error)
{
    g_autofree char *path = g_strdup_printf("%s/%s.so", ds_modules_folder(), slot->module);
    void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    void **pointer = module ? dlsym(module, slot->symbol) : NULL;
    if (!pointer)
        return ds_fail(error, DS_ERROR_SURROUNDINGS,
                       "a library cannot be loaded (%s); check `ulimit -v`, or install Docsieve again", dlerror());
    slot->function = *pointer;
    return TRUE;
}

gboolean ds_modules_load_all(GError **error)
{
    for (DsSlot *slot = ds_slots; slot && slot->module; slot++)
        if (!fill(slot, error))
            return FALSE;
    return TRUE;
}

void *ds_modules_bind(DsSlot *slot)
{
    int callers_errno = errno;
    GError *error = NULL;
    if (!fill(slot, &error)) {
        fprintf(stderr, "%s: %s\n", program_invocation_short_name, error->message);
        quick_exit(DS_ERROR_FAILED);
    }
    errno = callers_errno;
    return slot->function;
}
