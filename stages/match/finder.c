#include "stages/match/finder.h"

#include <string.h>

#include "stages/match/alignment.h"

enum {
    MOST_REMEMBERED = 200000,
    NEAR = 4,                           /* tokens, on each side */
    MARGIN = 2 * DS_MAX_NAME_PARTS + 8, /* no name that touches a token reaches further */
    MOST_TOKENS = 16384,
};

struct DsFinder {
    const DsNames *names;
    const DsSenses *known;
    GHashTable *remembered; /* from a word to its DsSense, or to NULL */
    GArray *tokens;
    const char *text;
    DsFoundFunc found;
    gpointer data;
};

DsFinder *ds_finder_new(const DsNames *names, const DsSenses *known)
{
    DsFinder *finder = g_new0(DsFinder, 1);
    finder->names = names;
    finder->known = known;
    finder->remembered = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)ds_sense_free);
    finder->tokens = g_array_sized_new(FALSE, FALSE, sizeof(DsToken), MOST_TOKENS);
    return finder;
}

void ds_finder_free(DsFinder *finder)
{
    g_hash_table_unref(finder->remembered);
    g_array_unref(finder->tokens);
    g_free(finder);
}

static const DsSense *look_up(DsFinder *finder, const char *word)
{
    gpointer sense;
    if (!g_hash_table_lookup_extended(finder->remembered, word, NULL, &sense))
        g_hash_table_insert(finder->remembered, g_strdup(word), sense = ds_sense_new(finder->names, word));
    return sense;
}

/* Returns the meanings. */
static const GArray *add_sense(DsToken *token, const DsSense *sense)
{
    if (!sense)
        return NULL;
    token->bits |= sense->bits;
    token->company |= sense->company;
    return sense->meanings;
}

static char *caseless_letters(const char *text, gssize size)
{
    g_autofree char *composed = g_utf8_normalize(text, size, G_NORMALIZE_NFKC);
    GString *letters = g_string_new(NULL);
    for (const char *at = composed; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        if (g_unichar_isalnum(c) || g_unichar_ismark(c))
            g_string_append_unichar(letters, g_unichar_tolower(g_unichar_toupper(c)));
    }
    return g_string_free(letters, FALSE);
}

static void try_name(DsFinder *finder, guint number, guint anchor)
{
    const DsName *name = &g_array_index(finder->names->all, DsName, number);
    DsAlignment best;
    if (!ds_align_name(name, finder->text, finder->tokens, anchor, &best))
        return;
    DsSpan span = {g_array_index(finder->tokens, DsToken, best.first).start,
                   g_array_index(finder->tokens, DsToken, best.last).end};
    gsize size = span.end - span.start;
    if (!best.difference && (strlen(name->text) != size || memcmp(name->text, finder->text + span.start, size) != 0)) {
        g_autofree char *listed = caseless_letters(name->text, -1);
        g_autofree char *written = caseless_letters(finder->text + span.start, (gssize)size);
        best.difference = g_str_equal(listed, written) ? 0 : DS_DIFFERS_ACCENTS;
    }
    finder->found(number, span, best.difference, finder->data);
}

/* The words around a token, as far as they may be a name's. An initial beside it may be any word. */
static guint64 company_at(const DsFinder *finder, guint anchor)
{
    guint64 company = 0;
    for (guint i = anchor - MIN(anchor, NEAR); i <= anchor + NEAR && i < finder->tokens->len; i++) {
        const DsToken *token = &g_array_index(finder->tokens, DsToken, i);
        if (i != anchor)
            company |= token->bits;
        if (token->letter[0] && i != anchor && i + 2 >= anchor && i <= anchor + 2 && ds_is_initial(finder->text, token))
            return G_MAXUINT64;
    }
    return company;
}

static void try_meanings(DsFinder *finder, guint anchor, const GArray *meanings, guint64 company)
{
    for (guint i = 0; meanings && i < meanings->len; i++) {
        guint word = g_array_index(meanings, DsMeaning, i).word;
        const GArray *uses = ds_uses_of(finder->names, word);
        for (guint j = 0; uses && j < uses->len; j++) {
            DsWordUse use = g_array_index(uses, DsWordUse, j);
            if ((use.company & company) || use.company == G_MAXUINT64)
                try_name(finder, use.name, anchor);
        }
    }
}

static void try_tokens(DsFinder *finder, guint from, guint to)
{
    for (guint i = from; i < to; i++) {
        const DsToken *token = &g_array_index(finder->tokens, DsToken, i);
        guint64 company = token->company ? company_at(finder, i) : 0;
        if (!(token->company & company) && token->company != G_MAXUINT64)
            continue;
        try_meanings(finder, i, token->meanings, company);
        try_meanings(finder, i, token->joined, company);
    }
}

void ds_finder_scan(DsFinder *finder, const char *text, DsFoundFunc found, gpointer data)
{
    finder->text = text;
    finder->found = found;
    finder->data = data;
    if (g_hash_table_size(finder->remembered) > MOST_REMEMBERED)
        g_hash_table_remove_all(finder->remembered);
    GArray *tokens = g_array_set_size(finder->tokens, 0);
    char pair[2 * DS_MAX_WORD + 1]; /* the word before, with room for this one */
    gsize before = 0;
    guint tried = 0;
    for (DsWords words = {.text = text}; ds_next_name_word(&words); before = words.length) {
        DsToken token = {.start = (guint32)words.start, .end = (guint32)words.end};
        token.meanings =
            add_sense(&token, finder->known ? ds_senses_find(finder->known, words.word) : look_up(finder, words.word));
        if (!*g_utf8_next_char(words.word))
            memcpy(token.letter, words.word, words.length);
        DsToken *previous = tokens->len ? &g_array_index(tokens, DsToken, tokens->len - 1) : NULL;
        if (previous && before + words.length <= DS_MAX_WORD &&
            ds_may_join(pair, text + previous->end, token.start - previous->end)) {
            memcpy(pair + before, words.word, words.length + 1);
            previous->joined = add_sense(previous, look_up(finder, pair));
        }
        memcpy(pair, words.word, words.length + 1);
        g_array_append_val(tokens, token);
        if (tokens->len == MOST_TOKENS) {
            try_tokens(finder, tried, MOST_TOKENS - MARGIN);
            g_array_remove_range(tokens, 0, MOST_TOKENS - 2 * MARGIN);
            tried = MARGIN;
        }
    }
    try_tokens(finder, tried, tokens->len);
}
