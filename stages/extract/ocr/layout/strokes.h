/* Writing that slants, wanders or runs into itself forms no chain, but is still thin curls on a plain ground. */
#pragma once

#include "stages/extract/ocr/layout/survey.h"

/* Whether there is more of that than a few signatures make, outside `lines` (DsLine). */
gboolean ds_has_loose_writing(const DsSurvey *survey, const GArray *lines);
