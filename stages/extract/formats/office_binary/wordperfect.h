/* The deleted text that WordPerfect 6 and later save for undoing, which libwpd leaves out. */
#pragma once

#include <glib.h>

/* A copy of the document that holds only its deletions, as paragraphs. NULL if it has none, or is of another format. */
GBytes *ds_wordperfect_deletions(GBytes *file);
