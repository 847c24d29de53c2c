/* Searches without accents in a field whose analyser keeps them: the words of paths, and any field that the server has
 * mapped by itself, as it does Datashare's metadata. Such a mapping cannot be changed without writing every document
 * again, so each letter is searched for in all its forms instead. */
#pragma once

#include "store/index/query.h"

/* Appends a clause to the open list. FALSE, with nothing appended, unless it is a PHRASE or WILDCARD with letters that
 * can have accents. */
gboolean ds_elastic_append_any_accents(GString *out, const DsQuery *query, const char *field);
