/* Narrows the search for a list of names, in an index that can list its words. */
#pragma once

#include "stages/match/senses.h"
#include "store/index/index.h"
#include "store/index/query.h"

/* The documents that are worth reading: those with some form of a telling word of a name. Adds to `known` each of the
 * index's words that has a meaning. */
DsQuery *ds_candidates(DsIndex *index, const DsNames *names, DsSenses *known, GError **error);
