#pragma once

#include "stages/extract/format.h"

#define DS_RAR4_SIGNATURE "Rar!\x1A\x07\0"
#define DS_RAR5_SIGNATURE "Rar!\x1A\x07\x01\0"

/* If the input is a later volume of a RAR, the name of the first; else NULL. */
char *ds_rar_first_volume(DsInput *input);
