/* For fuzz targets that open compound files. */
#pragma once

#include <dlfcn.h>
#include <gsf/gsf.h>

/* Their header comes with clang's runtime, which the linter does not need. */
void __lsan_disable(void);
void __lsan_enable(void);

/* libgsf loses the entries of a damaged directory. A suppression cannot match them, since the stack of an allocation
 * ends in GLib, which has no frame pointers. So this takes the place of libgsf's function. */
GsfInfile *gsf_infile_msole_new(GsfInput *source, GError **err)
{
    GsfInfile *(*in_libgsf)(GsfInput *, GError **) = dlsym(RTLD_NEXT, __func__);
    __lsan_disable();
    GsfInfile *file = in_libgsf(source, err);
    __lsan_enable();
    return file;
}
