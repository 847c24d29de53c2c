#include "stages/extract/sibling.h"

static gpointer compile_endings(gpointer unused)
{
    return g_regex_new("\\.(\\d{3,4}|(?:[r-z]|zx)\\d{2,}|part\\d+\\.(?:rar|exe))$|\\.(rar|exe|zipx?)$|"
                       "\\.(dbf|dbt|fpt)$|(-wal)$",
                       G_REGEX_CASELESS | G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0, NULL);
}

char *ds_sibling_key(const char *name, gboolean *is_part)
{
    /* By the group that matched. A database may have any name. */
    static const struct {
        const char *kind;
        gboolean is_part;
    } groups[] = {{"database"}, {"archive", TRUE}, {"archive"}, {"table", TRUE}, {"database", TRUE}};
    static GOnce endings = G_ONCE_INIT;
    g_autoptr(GMatchInfo) match = NULL;
    int group = 0, stem_size = G_MAXINT;
    if (g_regex_match(g_once(&endings, compile_endings, NULL), name, 0, &match)) {
        group = g_match_info_get_match_count(match) - 1;
        g_match_info_fetch_pos(match, 0, &stem_size, NULL);
    }
    if (is_part)
        *is_part = groups[group].is_part;
    return g_strdup_printf("%s:%.*s", groups[group].kind, stem_size, name);
}
