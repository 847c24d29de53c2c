/* Anything that came from a document, a file's name or an address goes through one of these before it is printed. */
#pragma once

#include <glib.h>

/* Valid UTF-8 that a terminal only displays: control characters, direction overrides and stray bytes become escapes
 * such as \x1b. A line escapes line breaks and tabs too; text keeps them. NULL reads as "". */
char *ds_safe_line(const char *untrusted);
char *ds_safe_text(const char *untrusted);

/* With "***" in place of the user and password of each URL. */
char *ds_hide_credentials(const char *text);

/* The same for a value that is all one URL, whose password may therefore hold spaces. */
char *ds_hide_credentials_of_url(const char *url);

/* One word of a shell command, quoted if it has to be, and safe to print. */
char *ds_shell_word(const char *untrusted);
