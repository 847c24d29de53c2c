/* The three kinds of artifact, made from a document's record. */
#pragma once

#include "stages/settings.h"
#include "store/artifacts/artifacts.h"

#define DS_RAW_FILE "raw"

/* Those of `kinds` that the cache lacks, or has for another text. */
DsArtifactTypes ds_artifact_kinds_due(const DsHoldings *holdings, DsArtifactTypes kinds, const DsDocument *document);

/* Whether the manifest's entry `type` was made from the document as it is. */
gboolean ds_artifact_entry_fits(const char *type, json_object *entry, const DsDocument *document);

/* Adds each of `kinds` to the draft. For `raw` of an embedded document it must hold DS_RAW_FILE already; the other two
 * kinds need the document's content. */
gboolean ds_artifact_add_kinds(DsDraft *draft, DsArtifactTypes kinds, const DsDocument *document, GError **error);
