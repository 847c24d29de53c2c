/* Windows metafiles ([MS-WMF], [MS-EMF]), and the bitmaps that they and Office's formats hold. */
#pragma once

#include "stages/extract/cursor.h"
#include "stages/extract/format.h"

#define DS_BITMAP_INFO_HEADER_SIZE 40

/* Anything narrower is an icon or a fill pattern. */
#define DS_LEAST_BITMAP_WIDTH 49

/* Writes the text that a WMF, EMF or PICT draws, and hands its bitmaps to OCR. FALSE if the bytes are none of these. */
gboolean ds_metafile_text(DsCursor metafile, DsText *text);

/* Hands a DeviceIndependentBitmap, which is a BMP file less its file header, to OCR. */
void ds_text_bitmap(DsText *text, DsCursor bitmap);

/* Hands an image file to OCR. */
void ds_text_image(DsText *text, DsCursor image);

/* Each notes why the words of a picture are missing. */
void ds_text_damaged_picture(DsText *text);
void ds_text_unread_picture(DsText *text, const char *kind);

/* The charset of a font's CharacterSet ([MS-WMF] 2.1.1.5), or `fallback` if that names none. */
const char *ds_charset_of_font(guint character_set, const char *fallback);

/* The media type of a file that starts as one of the three does, else NULL. */
const char *ds_metafile_type(DsCursor head);
