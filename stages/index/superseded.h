/* An embedded document's id hangs on its name and on its parent's id. Reading it again under another name, as a newer
 * reader or a renamed root may give it, so leaves its earlier document, and all inside that, beside the new ones. */
#pragma once

#include "store/index/index.h"

/* `spare` is FALSE if the document has tags, has more than its successor, or holds one that is not spare. Returns
 * whether it goes. */
typedef gboolean (*DsSupersededFunc)(const DsDocument *document, gboolean spare, gpointer data);

/* Shows `decide` each document among `query`'s whose bytes and place in its root a later one has too, innermost first.
 * Returns those that go (DsDocument, without content) in that order, and removes nothing. Takes the query. */
GPtrArray *ds_superseded_find(DsIndex *index, DsQuery *query, DsSupersededFunc decide, gpointer data, GError **error);
