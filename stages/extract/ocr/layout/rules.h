/* The long, dark, nearly level or upright lines of graph paper, ruled paper and forms. */
#pragma once

#include "stages/extract/formats/image/pix.h"

/* In pixels. */
#define DS_SHORTEST_RULE 250
#define DS_THICKEST_RULE 8

/* The picture in grey, without its rules but with the strokes that cross them. NULL if it has none. */
PIX *ds_erase_rules(PIX *pix, PIX *binary);
