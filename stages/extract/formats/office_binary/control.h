/* The values and captions of Office's ActiveX form controls ([MS-OFORMS]): text boxes, lists, labels and buttons. */
#pragma once

#include "stages/extract/formats/office_binary/ole.h"

/* A control that is a storage. FALSE if it is anything else. */
gboolean ds_control_text(DsOle *storage, DsText *text);

/* Controls in a stream, each behind its class id, or one in a compound file. `bytes` may be NULL. */
void ds_controls_text(GBytes *bytes, DsText *text);

/* The dialogs of a VBA project, whose code page gives `charset`. Damage is noted in `text`. */
void ds_dialogs_text(DsOle *project, const char *charset, DsText *text);
