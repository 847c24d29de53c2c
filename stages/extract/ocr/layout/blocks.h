/* Redaction bars, black borders and dark headers. A letter that touches one is part of its blob, and in no chain. */
#pragma once

#include "stages/extract/ocr/layout/survey.h"

/* If print touches blocks, returns `pix` without them, cuts them out of `binary` too, and brings the survey up to date.
 * Its new chains borrow the result. Otherwise returns NULL, and changes nothing. */
PIX *ds_free_letters(PIX *pix, PIX **binary, DsSurvey *survey);
