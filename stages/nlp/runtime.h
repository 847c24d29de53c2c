/* Finds the files that Java or Python and a library need, which are all that a helper may read. */
#pragma once

#include <glib.h>

/* The folder that holds the Java on the PATH, with bin/java in it; or NULL. */
char *ds_java_home(void);

/* The folders, up to a NULL, with what the links in them lead to, and what runtimes ask the system about itself. */
GStrv ds_runtime_files(const char *const *folders);
