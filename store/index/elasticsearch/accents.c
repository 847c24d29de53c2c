#include "store/index/elasticsearch/accents.h"

#include "store/index/words.h"
#include "store/json.h"

enum {
    LONGEST_PATTERN = 1000 /* the server's default limit, in characters */
};

/* Such a match must not outrank one in the text. */
#define BOOST "\"boost\":0.01"

static gboolean is_latin(gunichar character)
{
    return character <= 0x24f || (character >= 0x1e00 && character <= 0x1eff);
}

/* Its plain letters, or NULL. */
static char *fold(gunichar character)
{
    char text[8] = "";
    g_unichar_to_utf8(character, text);
    DsWords words = {.text = text};
    return is_latin(character) && ds_words_next(&words) && g_str_is_ascii(words.word) ? g_strdup(words.word) : NULL;
}

/* By their plain letters, the small letters that fold to them: "àá..." for "a", and "ß" for "ss". */
static gpointer list_forms(gpointer unused)
{
    GHashTable *forms = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (gunichar character = 0xc0; character <= 0x1eff; character++) {
        char *plain = is_latin(character) && g_unichar_islower(character) ? fold(character) : NULL;
        GString *known = plain ? g_hash_table_lookup(forms, plain) : NULL;
        if (plain)
            g_hash_table_insert(forms, plain, g_string_append_unichar(known ? known : g_string_new(NULL), character));
    }
    return forms;
}

static const char *forms_of(const char *letters, gsize count)
{
    static GOnce once = G_ONCE_INIT;
    g_autofree char *plain = g_strndup(letters, count);
    const GString *forms = g_hash_table_lookup(g_once(&once, list_forms, NULL), plain);
    return forms ? forms->str : "";
}

/* Takes the plain letters that have gathered. Before a star, the last may be half of a letter such as "ß". */
static void flush_letters(GString *pattern, GString *letters, gboolean before_star)
{
    for (const char *at = letters->str; *at; at++) {
        const char *joined = at[1] ? forms_of(at, 2) : "";
        g_string_append_printf(pattern, "%s[%c%s", *joined ? "(" : "", *at, forms_of(at, 1));
        for (char next = 'a'; before_star && !at[1] && next <= 'z'; next++)
            g_string_append(pattern, forms_of((char[]){*at, next}, 2));
        g_string_append_c(pattern, ']');
        if (*joined) {
            at++;
            g_string_append_printf(pattern, "[%c%s]|[%s])", *at, forms_of(at, 1), joined);
        }
    }
    g_string_truncate(letters, 0);
}

/* A regular expression for the word. */
static char *pattern_of(const char *word, gboolean has_wildcards)
{
    GString *pattern = g_string_new(NULL);
    g_autoptr(GString) letters = g_string_new(NULL);
    for (; *word; word = g_utf8_next_char(word)) {
        gunichar character = g_unichar_tolower(g_utf8_get_char(word));
        g_autofree char *plain = g_unichar_isalpha(character) ? fold(character) : NULL;
        if (plain) {
            g_string_append(letters, plain);
            continue;
        }
        flush_letters(pattern, letters, has_wildcards && character == '*');
        if (has_wildcards && (character == '*' || character == '?'))
            g_string_append(pattern, character == '*' ? ".*" : ".");
        else
            g_string_append_unichar(g_string_append(pattern, g_ascii_ispunct(*word) ? "\\" : ""), character);
    }
    flush_letters(pattern, letters, FALSE);
    return g_string_free(pattern, FALSE);
}

/* The words as the field's tokenizer gives them: that of paths, or else nearly as the standard one. */
static GPtrArray *patterns_of(const DsQuery *query, const char *field)
{
    gboolean has_wildcards = query->kind == DS_QUERY_WILDCARD;
    const char *word = g_str_has_suffix(field, ".parts") ? "[^/\\\\. ]+"
                       : has_wildcards                   ? "[\\w*?]+(?:[.'’][\\w*?]+)*"
                                                         : "\\w+(?:[.'’]\\w+)*";
    g_autoptr(GRegex) words = g_regex_new(word, 0, 0, NULL);
    g_autofree char *text = g_utf8_make_valid(query->text, -1);
    g_autoptr(GMatchInfo) match = NULL;
    GPtrArray *patterns = g_ptr_array_new_with_free_func(g_free);
    for (g_regex_match(words, text, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *found = g_match_info_fetch(match, 0);
        g_ptr_array_add(patterns, pattern_of(found, has_wildcards));
    }
    return patterns;
}

static gboolean are_of_use(const GPtrArray *patterns)
{
    gboolean has_letter = FALSE;
    for (guint i = 0; i < patterns->len; i++) {
        if (g_utf8_strlen(patterns->pdata[i], -1) > LONGEST_PATTERN)
            return FALSE;
        has_letter |= strchr(patterns->pdata[i], '[') != NULL;
    }
    return has_letter;
}

gboolean ds_elastic_append_any_accents(GString *out, const DsQuery *query, const char *field)
{
    /* An escaped wildcard is no part of any word. */
    gboolean is_pattern = query->kind == DS_QUERY_WILDCARD && !strchr(query->text, '\\');
    g_autoptr(GPtrArray) patterns = query->kind == DS_QUERY_PHRASE || is_pattern ? patterns_of(query, field) : NULL;
    if (!patterns || !are_of_use(patterns))
        return FALSE;
    gboolean in_a_row = query->kind == DS_QUERY_PHRASE && patterns->len > 1;
    ds_json_comma(out);
    g_string_append(out, "{\"constant_score\":{" BOOST ",\"filter\":");
    if (in_a_row)
        g_string_append_printf(out, "{\"span_near\":{\"slop\":%u,\"in_order\":%s,\"clauses\":[",
                               MIN(query->distance, G_MAXINT32), query->distance ? "false" : "true");
    else
        g_string_append(out, "{\"bool\":{\"filter\":[");
    for (guint i = 0; i < patterns->len; i++) {
        ds_json_comma(out);
        g_string_append(out, in_a_row ? "{\"span_multi\":{\"match\":{\"regexp\":{" : "{\"regexp\":{");
        ds_json_string(out, field);
        ds_json_string(g_string_append_c(out, ':'), patterns->pdata[i]);
        g_string_append(out, in_a_row ? "}}}}" : "}}");
    }
    g_string_append(out, "]}}}}");
    return TRUE;
}
