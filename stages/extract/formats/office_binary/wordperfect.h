/* What libwpd needs help with in the files of WordPerfect 6 and later. Each gives NULL for any other file. */
#pragma once

#include <glib.h>

/* A copy without the packets that claim more bytes than the file has, since libwpd would allocate those. NULL if there
 * are none. */
GBytes *ds_wordperfect_mend(GBytes *file);

/* A copy that holds only the deleted text that was saved for undoing, as paragraphs. NULL if there is none. */
GBytes *ds_wordperfect_deletions(GBytes *file);
