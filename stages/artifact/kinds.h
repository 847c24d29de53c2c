/* The three kinds of artifact, made from a document's record. */
#pragma once

#include "stages/settings.h"
#include "store/artifacts/artifacts.h"

#define DS_RAW_FILE "raw"

gboolean ds_artifact_is_current(DsArtifacts *artifacts, DsArtifactTypes kind, const DsDocument *document);

/* Adds each of `kinds` to the draft and publishes it. For `raw` of an embedded document it must hold DS_RAW_FILE
 * already; the other two kinds need the document's content. */
gboolean ds_artifact_publish(DsDraft *draft, DsArtifactTypes kinds, const DsDocument *document, DsOutcome *outcome,
                             GError **error);
