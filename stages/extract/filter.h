/* --include and --exclude. Letter case is ignored. A pattern without a slash matches the name of an item or of any
 * folder or container that it is in; one with a slash matches the end of its path or of theirs, and its stars cross
 * slashes. */
#pragma once

#include <glib.h>

#define DS_LOCATION_SEPARATOR " > "

/* The first of `patterns` (may be NULL) that matches `path`, in which containers count as folders; or NULL. */
const char *ds_filter_match(const char *const *patterns, const char *path);

/* How the reason starts of what --exclude leaves out. The pattern follows. */
#define DS_EXCLUSION "it matches --exclude "

typedef enum {
    DS_FILTER_EXCLUDED,
    DS_FILTER_NOT_INCLUDED, /* it is still entered, since what it holds may be */
    DS_FILTER_INCLUDED,
} DsFilterVerdict;

typedef struct {
    DsFilterVerdict verdict;
    const char *exclusion; /* the pattern, for DS_FILTER_EXCLUDED */
} DsJudgement;

/* Judges the item at `location` in the root at `path`. A root, whose location is NULL, is never excluded here: SCAN has
 * judged it, by the folders that the user named. */
DsJudgement ds_filter_judge(GStrv include, GStrv exclude, const char *path, const char *location);

/* A path and a location inside it (may be NULL), for people. */
char *ds_place_text(const char *path, const char *location);
