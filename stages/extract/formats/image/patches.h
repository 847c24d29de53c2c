/* Where the tiles of a picture that have something in common lie together. */
#pragma once

#include "stages/extract/formats/image/pix.h"

#define DS_TILE 16 /* pixels */

/* `marked` has a bit for each tile. Gives boxes, in tiles, around those that are enough for a word; or NULL. */
BOXA *ds_find_patches(PIX *marked);
