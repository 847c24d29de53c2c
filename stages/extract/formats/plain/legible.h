/* The words in bytes whose layout is not known, such as a program's serialised data. */
#pragma once

#include "stages/extract/cursor.h"
#include "stages/extract/text.h"

/* Writes the strings in `charset` (NULL: UTF-8) and in UTF-16 that stand in the bytes, with spaces between. Hashes and
 * ciphertext give next to nothing. */
void ds_text_append_legible(DsText *text, DsCursor bytes, const char *charset);

/* Whether a short string is words and numbers throughout, which noise decoded as text is not. */
gboolean ds_is_legible(const char *utf8);
