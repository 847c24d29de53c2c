/* A page's glyphs as text in reading order. */
#pragma once

#include "stages/extract/formats/pdf/content.h"
#include "stages/extract/formats/pdf/hyphens.h"

/* Appends the text, with words that a line's end divided made whole. */
void ds_layout_write(const DsMarks *marks, DsHyphens *hyphens, GString *out);
