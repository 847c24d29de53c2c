/* The glyphs of one line as words. */
#pragma once

#include "stages/extract/formats/pdf/content.h"

static inline gboolean ds_is_right_to_left(gunichar character)
{
    return character >= 0x590 && character <= 0x8FF && g_unichar_isalpha(character);
}

/* Appends `count` glyphs in the order that they are read, with spaces where they stand apart. May reorder them. */
void ds_line_write(DsGlyph *glyphs, guint count, GString *out);
