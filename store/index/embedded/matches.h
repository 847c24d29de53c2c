/* Lists of matching documents, in the order of their keys. */
#pragma once

#include <glib.h>

typedef struct {
    gint64 key;
    float score;
} DsMatch;

/* DsMatch. */
typedef GArray DsMatches;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DsMatches, g_array_unref)

static inline DsMatch *ds_match_at(const DsMatches *matches, guint i)
{
    return &g_array_index(matches, DsMatch, i);
}

DsMatches *ds_matches_new(void);
void ds_matches_add(DsMatches *matches, gint64 key, float score);

/* For a list that was filled in any order: sorts it, drops repeats, and returns it. */
DsMatches *ds_matches_order(DsMatches *matches);

typedef enum {
    DS_KEEP_LEFT = 1 << 0,  /* documents that only the left list has */
    DS_KEEP_RIGHT = 1 << 1, /* only the right */
    DS_KEEP_BOTH = 1 << 2,  /* both, with the sum of their scores */
    DS_KEEP_BEST = 1 << 3,  /* with DS_KEEP_BOTH: the higher score instead */
    DS_KEEP_ALL = DS_KEEP_LEFT | DS_KEEP_RIGHT | DS_KEEP_BOTH,
} DsKeep;

DsMatches *ds_matches_merge(const DsMatches *left, const DsMatches *right, DsKeep keep);

/* Unites any number of lists, in time and memory that grow little with that number. Start with only `keep` set. */
typedef struct {
    DsKeep keep;
    DsMatches *levels[32];
} DsUnion;

/* Takes over `matches`. */
void ds_union_add(DsUnion *sum, DsMatches *matches);
DsMatches *ds_union_finish(DsUnion *sum);
