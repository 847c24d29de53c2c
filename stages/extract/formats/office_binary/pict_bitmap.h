/* The pixels of a QuickDraw picture: the data of the opcodes BitsRect to DirectBitsRgn. */
#pragma once

#include "stages/extract/cursor.h"
#include "stages/extract/text.h"

typedef struct {
    guint width, height, row_bytes;
    guint depth, pack_type, components;
    gboolean packed;
    gint16 top, bottom; /* where it is drawn */
    DsCursor colours, rows;
} DsPictBitmap;

/* Steps over the data of `opcode`. Leaves `picture` overrun if that makes no sense. */
DsPictBitmap ds_pict_take_bitmap(DsCursor *picture, guint opcode);

/* The same for the data of BkPixPat, PnPixPat or FillPixPat. */
void ds_pict_skip_pattern(DsCursor *picture);

/* Hands bitmaps of one width to OCR as one picture, each below the one before. */
void ds_pict_show_bitmaps(GArray *bands, DsText *text);
