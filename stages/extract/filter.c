#include "stages/extract/filter.h"

#include <fnmatch.h>
#include <string.h>

#include "store/json.h"

static char *fold(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autofree char *composed = g_utf8_normalize(valid, -1, G_NORMALIZE_NFC);
    return g_utf8_casefold(composed, -1);
}

static gboolean matches(const char *given, const char *path)
{
    g_autofree char *pattern = fold(given);
    if (g_str_has_suffix(pattern, "/"))
        pattern[strlen(pattern) - 1] = '\0';
    int flags = FNM_LEADING_DIR | (strchr(pattern, '/') ? 0 : FNM_PATHNAME);
    for (const char *tail = path; tail; tail = strchr(tail, '/') ? strchr(tail, '/') + 1 : NULL)
        if (fnmatch(pattern, tail, flags) == 0)
            return TRUE;
    return FALSE;
}

const char *ds_filter_match(const char *const *patterns, const char *path)
{
    if (!patterns || !*patterns)
        return NULL;
    g_autofree char *folded = fold(path);
    g_autoptr(GString) plain = g_string_new(folded);
    g_string_replace(plain, DS_LOCATION_SEPARATOR, "/", 0);
    while (*patterns && !matches(*patterns, plain->str))
        patterns++;
    return *patterns;
}

static const char *match_place(GStrv patterns, const char *path, const char *location)
{
    g_autofree char *place = ds_place_text(path, location);
    return ds_filter_match((const char *const *)patterns, place);
}

DsJudgement ds_filter_judge(GStrv include, GStrv exclude, const char *path, const char *location)
{
    if (exclude && location) {
        g_autofree char *base = g_path_get_basename(path);
        g_autofree char *name = ds_path_escape(base);
        const char *pattern = match_place(exclude, name, location);
        if (pattern)
            return (DsJudgement){DS_FILTER_EXCLUDED, pattern};
    }
    return (DsJudgement){!include || match_place(include, path, location) ? DS_FILTER_INCLUDED
                                                                          : DS_FILTER_NOT_INCLUDED};
}

char *ds_place_text(const char *path, const char *location)
{
    return g_strconcat(path, location ? DS_LOCATION_SEPARATOR : NULL, location, NULL);
}
