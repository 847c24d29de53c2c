/* The leaves that ask for words. */
#include <string.h>

#include "engine/error.h"
#include "store/index/embedded/ids.h"
#include "store/index/embedded/leaves.h"
#include "store/index/embedded/schema.h"
#include "store/index/embedded/vocabulary.h"
#include "store/index/phrase.h"

enum {
    MAX_EXPANSIONS = 50000
};

/* BM25's parameters. A fixed usual length keeps the scores of different shards comparable. */
static const float saturation = 1.2F, length_effect = 0.75F, usual_words = 400;

/* Scores reach 1 + `saturation`, so a fuzzy match seldom outranks the word as it was typed. */
static const float fuzzy_weight = 0.2F;

/* What the words in a duplicate's path count for, in occurrences. */
static const float duplicate_frequency = 0.5F;

static const char *const column_filters[DS_FIELD_METADATA] = {
    [DS_FIELD_ANY] = "",           [DS_FIELD_CONTENT] = "content:", [DS_FIELD_TITLE] = "{title name}:",
    [DS_FIELD_NAME] = "name:",     [DS_FIELD_PATH_WORDS] = "path:", [DS_FIELD_FROM] = "sender:",
    [DS_FIELD_TO] = "recipients:", [DS_FIELD_AUTHOR] = "author:",
};

gboolean ds_leaf_is_words(const DsQuery *leaf)
{
    return !leaf->children && leaf->field < DS_FIELD_METADATA && leaf->kind != DS_QUERY_EXISTS;
}

/* In FTS5's syntax, with every pattern taken as it is written. Words hold no quotes. */
static void append_phrase(GString *out, const DsPhrase *phrase)
{
    for (guint i = 0; i < phrase->len; i++) {
        const DsPattern *pattern = &g_array_index(phrase, DsPattern, i);
        g_string_append_printf(out, "%s\"%s\"%s", i ? "+" : "", pattern->text,
                               pattern->kind == DS_PATTERN_PREFIX ? "*" : "");
    }
}

static char *plain_expression(const DsQuery *leaf, const GPtrArray *phrases)
{
    GString *expression = g_string_new(column_filters[leaf->field]);
    if (phrases->len == 1) {
        append_phrase(expression, phrases->pdata[0]);
        return g_string_free(expression, FALSE);
    }
    /* NEAR counts all the words between the first phrase and the last, those of other phrases too. */
    guint distance = leaf->distance;
    g_string_append(expression, "NEAR(");
    for (guint i = 0; i < phrases->len; i++) {
        const DsPhrase *phrase = phrases->pdata[i];
        append_phrase(expression, phrase);
        g_string_append_c(expression, ' ');
        distance += i > 0 && i + 1 < phrases->len ? phrase->len : 0;
    }
    g_string_append_printf(expression, ",%u)", distance);
    return g_string_free(expression, FALSE);
}

typedef struct {
    const DsPattern *pattern;
    GHashTable *words;
} Expansion;

static gsize add_if_matching(const char *word, gsize length, gpointer data)
{
    Expansion *expansion = data;
    gsize hopeless = 0;
    if (ds_pattern_matches(expansion->pattern, word, length, &hopeless) &&
        g_hash_table_size(expansion->words) <= MAX_EXPANSIONS)
        g_hash_table_add(expansion->words, g_strdup(word));
    return hopeless;
}

/* The indexed words that the pattern stands for; a prefix is left to FTS5. */
static GHashTable *expand_pattern(DsConnection *connection, const DsPattern *pattern)
{
    Expansion expansion = {pattern, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    if (pattern->kind == DS_PATTERN_EXACT || pattern->kind == DS_PATTERN_PREFIX) {
        g_hash_table_add(expansion.words, g_strdup(pattern->text));
    } else {
        gsize plain = pattern->kind == DS_PATTERN_GLOB ? strcspn(pattern->text, "*?") : 0;
        g_autofree char *prefix = g_strndup(pattern->text, plain);
        ds_vocabulary_scan(connection, prefix, add_if_matching, &expansion);
    }
    return expansion.words;
}

/* An expression for each way to spell the phrase with indexed words. */
static GPtrArray *expand(DsConnection *connection, const DsQuery *leaf, const DsPhrase *phrase)
{
    GPtrArray *expressions = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(expressions, g_strdup(column_filters[leaf->field]));
    for (guint i = 0; i < phrase->len && expressions->len; i++) {
        const DsPattern *pattern = &g_array_index(phrase, DsPattern, i);
        g_autoptr(GHashTable) words = expand_pattern(connection, pattern);
        g_autoptr(GPtrArray) starts = g_steal_pointer(&expressions);
        expressions = g_ptr_array_new_with_free_func(g_free);
        if ((guint64)starts->len * g_hash_table_size(words) > MAX_EXPANSIONS) {
            if (!connection->error)
                ds_fail(&connection->error, DS_ERROR_USAGE, "\"%s\" stands for over %d words; give more of its letters",
                        leaf->text, MAX_EXPANSIONS);
            break;
        }
        GHashTableIter each;
        g_hash_table_iter_init(&each, words);
        for (gpointer word; g_hash_table_iter_next(&each, &word, NULL);)
            for (guint j = 0; j < starts->len; j++)
                g_ptr_array_add(expressions, g_strconcat(starts->pdata[j], i ? "+\"" : "\"", word,
                                                         pattern->kind == DS_PATTERN_PREFIX ? "\"*" : "\"", NULL));
    }
    return expressions;
}

static gboolean has_variants(const DsQuery *leaf)
{
    return leaf->kind == DS_QUERY_WILDCARD || leaf->kind == DS_QUERY_FUZZY;
}

GPtrArray *ds_words_expressions(DsConnection *connection, const DsQuery *leaf)
{
    g_autoptr(GPtrArray) phrases = ds_phrases_of(leaf);
    if (phrases->len && has_variants(leaf))
        return expand(connection, leaf, phrases->pdata[0]);
    GPtrArray *expressions = g_ptr_array_new_with_free_func(g_free);
    if (phrases->len)
        g_ptr_array_add(expressions, plain_expression(leaf, phrases));
    return expressions;
}

static float score(gint64 key, float frequency, float weight)
{
    float dilution = saturation * (1 - length_effect + length_effect * ds_key_words(key) / usual_words);
    return weight * frequency * (saturation + 1) / (frequency + dilution);
}

static DsMatches *find_documents(DsKeyRange *range, const char *expression, float weight)
{
    DsMatches *matches = ds_matches_new();
    sqlite3_stmt *rows =
        ds_sql(range->connection,
               range->scored ? "SELECT rowid, frequency(words) FROM words(?) WHERE rowid BETWEEN ? AND ?"
                             : "SELECT rowid FROM words(?) WHERE rowid BETWEEN ? AND ?",
               "sii", expression, range->low, range->high - 1);
    while (ds_sql_next(range->connection, rows)) {
        gint64 key = sqlite3_column_int64(rows, 0);
        ds_matches_add(matches, key, range->scored ? score(key, (float)sqlite3_column_double(rows, 1), weight) : 0);
    }
    return matches;
}

sqlite3_stmt *ds_duplicates_with_words(DsConnection *connection, const char *expression)
{
    return ds_sql(connection,
                  "SELECT document_id FROM words(?) CROSS JOIN duplicates ON key = words.rowid WHERE words.rowid >= ?",
                  "si", expression, DS_FIRST_DUPLICATE_KEY);
}

static DsMatches *find_by_duplicates(DsKeyRange *range, const char *expression, float weight)
{
    DsMatches *matches = ds_matches_new();
    sqlite3_stmt *rows = ds_duplicates_with_words(range->connection, expression);
    while (ds_sql_next(range->connection, rows)) {
        gint64 key = ds_key_of_id(range->connection, ds_sql_text(rows, 0));
        if (key && key >= range->low && key < range->high)
            ds_matches_add(matches, key, range->scored ? score(key, duplicate_frequency, weight) : 0);
    }
    return ds_matches_order(matches);
}

static void add_expression(DsKeyRange *range, DsUnion *found, DsField field, const char *expression, float weight)
{
    ds_union_add(found, find_documents(range, expression, weight));
    gboolean in_paths =
        field == DS_FIELD_ANY || field == DS_FIELD_TITLE || field == DS_FIELD_NAME || field == DS_FIELD_PATH_WORDS;
    if (range->has_duplicates && in_paths)
        ds_union_add(found, find_by_duplicates(range, expression, weight));
}

DsMatches *ds_words_find(DsKeyRange *range, const DsQuery *leaf)
{
    g_autoptr(GPtrArray) phrases = ds_phrases_of(leaf);
    if (!phrases->len)
        return ds_matches_new();
    DsUnion found = {.keep = DS_KEEP_ALL | DS_KEEP_BEST};
    g_autofree char *as_typed = plain_expression(leaf, phrases);
    if (!has_variants(leaf)) {
        add_expression(range, &found, leaf->field, as_typed, 1);
        return ds_union_finish(&found);
    }
    if (!g_hash_table_contains(range->expansions, leaf))
        g_hash_table_insert(range->expansions, (gpointer)leaf, expand(range->connection, leaf, phrases->pdata[0]));
    const GPtrArray *expressions = g_hash_table_lookup(range->expansions, leaf);
    for (guint i = 0; i < expressions->len; i++) {
        gboolean is_edited = leaf->kind == DS_QUERY_FUZZY && !g_str_equal(expressions->pdata[i], as_typed);
        add_expression(range, &found, leaf->field, expressions->pdata[i], is_edited ? fuzzy_weight : 1);
    }
    return ds_union_finish(&found);
}
