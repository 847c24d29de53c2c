/* Which legacy charsets a few words can be in. They are too few for uchardet, so each reading is judged as spelling. */
#pragma once

#include <glib.h>

/* With more bytes over 127 than this, a text leaves no doubt. */
#define DS_FEW_HIGH_BYTES 48

#define DS_MOST_READINGS 5

/* The charsets in which `words` are plausible and read differently, the likeliest first, up to a NULL; none if they
 * are noise in all. `favourite` is what other evidence points to, perhaps a label, and `context` the text that they
 * were taken from. */
void ds_short_text_charsets(const GString *words, const char *favourite, gboolean is_declared, const void *context,
                            gsize context_size, const char *charsets[DS_MOST_READINGS + 1]);
