/* A hyphen at the end of a line may divide a word ("pay-ment") or be the author's ("long-term"). The text takes the
 * likelier reading. Unless the rest of the document bears that out, the other is written too, so that both are found.
 */
#pragma once

#include "stages/extract/text.h"

typedef struct DsHyphens DsHyphens;

DsHyphens *ds_hyphens_new(void);
void ds_hyphens_free(DsHyphens *hyphens);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DsHyphens, ds_hyphens_free)

/* Whether a word goes on in the line `next` after a hyphen that ends `words`. If so, the hyphen is taken off unless it
 * seems the author's. `typed` tells that the page shows no sign of divided words. */
gboolean ds_hyphens_join(DsHyphens *hyphens, GString *words, const char *next, gboolean typed);

/* Writes the other readings on a line. `words` is the text of all the pages. */
void ds_hyphens_write(DsHyphens *hyphens, const GString *words, DsText *text);
