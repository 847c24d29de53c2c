#include "store/index/elasticsearch/words.h"

#include "store/index/elasticsearch/accents.h"
#include "store/json.h"

/* query_string is the one query that folds a pattern as its field does, so all but the wildcards are escaped for it. */
static char *escape_pattern(const char *pattern)
{
    GString *escaped = g_string_new(NULL);
    for (; *pattern; pattern++) {
        gboolean is_plain = *pattern == '\\' && pattern[1];
        pattern += is_plain;
        if (!g_ascii_isalnum(*pattern) && !(*pattern & 0x80) && (is_plain || !strchr("*?", *pattern)))
            g_string_append_c(escaped, '\\');
        g_string_append_c(escaped, *pattern);
    }
    return g_string_free(escaped, FALSE);
}

static void append_match(GString *out, const DsQuery *query, const char *const *fields)
{
    g_autofree char *pattern = query->kind == DS_QUERY_WILDCARD ? escape_pattern(query->text) : NULL;
    ds_json_comma(out);
    g_string_append(out, pattern ? "{\"query_string\":{" : "{\"multi_match\":{");
    ds_json_member(out, "query", pattern ? pattern : query->text);
    ds_json_member_strings(out, "fields", fields);
    if (pattern)
        g_string_append(out, ",\"analyze_wildcard\":true,\"default_operator\":\"AND\"");
    else if (query->kind == DS_QUERY_FUZZY) /* a scoring rewrite would keep only 50 of the variants */
        g_string_append_printf(out, ",\"fuzziness\":%u,\"fuzzy_rewrite\":\"constant_score\",\"operator\":\"and\"",
                               query->distance);
    else
        g_string_append_printf(out, ",\"type\":\"phrase\",\"slop\":%u", MIN(query->distance, G_MAXINT32));
    g_string_append(out, ",\"lenient\":true}}");
}

/* A phrase's slop charges two for each swap of words, where a distance counts only the words between them. */
static void append_any_order(GString *out, const DsQuery *query, const char *field)
{
    ds_json_comma(out);
    ds_json_string(g_string_append(out, "{\"intervals\":{"), field);
    ds_json_member(g_string_append(out, ":{\"match\":{"), "query", query->text);
    ds_json_member_int(out, "max_gaps", MIN(query->distance, G_MAXINT32));
    g_string_append(out, "}}}}");
}

void ds_elastic_append_words(GString *out, const DsQuery *query, const char *const *fields, const DsWordsManner *manner)
{
    g_autoptr(GPtrArray) matched = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    g_string_append(out, "{\"bool\":{\"should\":[");
    for (; *fields; fields++) {
        /* Unlike a match, the other two fail on a field that is not text. */
        gpointer keeps_accents = NULL;
        gboolean is_text = g_hash_table_lookup_extended(manner->text_fields, *fields, NULL, &keeps_accents);
        gboolean covered = keeps_accents && ds_elastic_append_any_accents(out, query, *fields);
        if (!covered && is_text && query->kind == DS_QUERY_PHRASE && query->distance) {
            append_any_order(out, query, *fields);
            covered = TRUE;
        }
        if (!covered || !manner->sparing)
            g_ptr_array_add(matched, (char *)*fields);
    }
    if (matched->len)
        append_match(out, query, (const char *const *)matched->pdata);
    g_string_append(out, "]}}");
}
