/* What a font's dictionary says of its characters. For most fonts that is all that text needs, and reading it costs a
 * small part of what loading the font does. */
#pragma once

#include "stages/extract/formats/pdf/objects.h"

#define DS_LONGEST_CHARACTER 64

typedef struct DsFontMap DsFontMap;

/* NULL unless the font is horizontal, has the usual units, and its codes are all of `code_size` bytes. */
DsFontMap *ds_font_map_new(DsPdfObject *font, guint *code_size);
void ds_font_map_free(DsFontMap *map);

/* Returns the length of the code's text, or 0 if that or its width is not stated. `advance` is for a font size of 1. */
guint ds_font_map_find(const DsFontMap *map, guint code, gunichar text[DS_LONGEST_CHARACTER], double *advance);
