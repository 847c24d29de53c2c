/* The macros of Word 6 and 95. They are stored as tokens, and their keywords only as numbers. */
#pragma once

#include "stages/extract/formats/office_binary/doc.h"

/* Writes their names, variables, strings, numbers and comments, a line for a line. Damage is noted in `text`. */
void ds_wordbasic_text(const DsDoc *doc, const char *charset, DsText *text);
