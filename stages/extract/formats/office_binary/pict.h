/* QuickDraw pictures ("Inside Macintosh: Imaging With QuickDraw", appendix A), with or without a file's header. */
#pragma once

#include "stages/extract/cursor.h"
#include "stages/extract/text.h"

/* Whether the bytes start as one does. */
gboolean ds_is_pict(DsCursor head);

/* Writes the text that it draws, and hands its bitmaps to OCR. Damage is noted in `text`. */
void ds_pict_text(DsCursor picture, DsText *text);
