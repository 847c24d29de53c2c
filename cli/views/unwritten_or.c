#include "cli/views/unwritten_or.h"

#include <string.h>

gboolean ds_has_unwritten_or(const char *text, const DsQuery *query)
{
    while (query->kind == DS_QUERY_AND && query->children->len)
        query = query->children->pdata[0];
    return query->kind == DS_QUERY_OR && strchr(text, ' ') &&
           !g_regex_match_simple("\\b(OR|AND)\\b", text, G_REGEX_RAW, 0) && !strpbrk(text, "|&+{");
}
