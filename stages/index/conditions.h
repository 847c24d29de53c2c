/* The settings that a gap arose under, and whether today's may mend it. */
#pragma once

#include "stages/extract/gap.h"
#include "stages/walk_site.h"

/* Those that reading an item's text again can mend. */
#define DS_TEXT_CAUSES                                                                                                 \
    (DS_CAUSE_BIT(DS_CAUSE_CONTENT_LENGTH) | DS_CAUSE_BIT(DS_CAUSE_IMAGE_SIZE) | DS_CAUSE_BIT(DS_CAUSE_OCR_LANGUAGE) | \
     DS_CAUSE_BIT(DS_CAUSE_OCR_TIMEOUT) | DS_CAUSE_BIT(DS_CAUSE_OCR_CONFIDENCE) | DS_CAUSE_BIT(DS_CAUSE_OCR_OWED))

typedef struct DsConditions DsConditions;

/* The settings and the site must outlive the result. */
DsConditions *ds_conditions_new(const DsSettings *settings, const DsWalkSite *site);
void ds_conditions_free(DsConditions *conditions);

/* Appends a record of those that bear on these causes. */
void ds_conditions_pack(const DsConditions *conditions, guint32 causes, GByteArray *out);

/* The gap's causes that may have gone since `earlier`, which is such a record. `path` is its root's. */
guint32 ds_conditions_due(const DsConditions *conditions, const DsGap *gap, const char *path,
                          const msgpack_object *earlier);

/* Whether the patterns take more of an excluded item in the copy of its root that is at `copy`. */
gboolean ds_conditions_admit_copy(const DsConditions *conditions, const DsGap *gap, const char *copy,
                                  const msgpack_object *earlier);

/* What decides a picture's words, as a few hex digits. Borrowed. */
const char *ds_conditions_ocr_tag(const DsConditions *conditions);

/* What to add to `ds index FOLDER` to mend a gap of this cause: "--maxEmbedDepth 40", or "" if the same command may
 * do it. NULL if no option helps. `earlier` may be NULL. */
char *ds_conditions_remedy(DsCause cause, const msgpack_object *earlier);
