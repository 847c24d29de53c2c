#include "stages/extract/formats/pdf/hyphens.h"

#include <string.h>

#include "stages/extract/formats/pdf/font.h"

enum {
    HYPHEN = 0x2010,
    LONGEST_PART = 80, /* bytes */
    SIEVE_SIZE = 1 << 16,
};

/* A word that was guessed at. */
typedef struct {
    char *other; /* the reading that was not taken */
    int surplus; /* the times that the text has it, less those that were guesses */
} Guess;

struct DsHyphens {
    GHashTable *by_word; /* in lower case */
    GPtrArray *guesses;
};

static void free_guess(gpointer data)
{
    g_free(((Guess *)data)->other);
    g_free(data);
}

DsHyphens *ds_hyphens_new(void)
{
    DsHyphens *hyphens = g_new(DsHyphens, 1);
    *hyphens = (DsHyphens){g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                           g_ptr_array_new_with_free_func(free_guess)};
    return hyphens;
}

void ds_hyphens_free(DsHyphens *hyphens)
{
    g_hash_table_unref(hyphens->by_word);
    g_ptr_array_unref(hyphens->guesses);
    g_free(hyphens);
}

static gboolean is_letter(const char *at)
{
    return (guint8)*at < 0x80 ? g_ascii_isalpha(*at) : g_unichar_isalpha(g_utf8_get_char(at));
}

static gboolean is_lower(const char *at)
{
    return g_unichar_islower(g_utf8_get_char(at));
}

static void note_guess(DsHyphens *hyphens, const char *start, const char *hyphen, const char *next, gboolean kept)
{
    const char *end = next;
    while ((is_letter(end) || (*end == '-' && is_letter(end + 1))) && end - next < LONGEST_PART)
        end = g_utf8_next_char(end);
    g_autofree char *head = g_strndup(start, hyphen - start);
    g_autofree char *tail = g_strndup(next, end - next);
    g_autofree char *taken = g_strconcat(head, kept ? "-" : "", tail, NULL);
    g_autofree char *key = g_ascii_strdown(taken, -1);
    Guess *guess = g_hash_table_lookup(hyphens->by_word, key);
    if (!guess) {
        guess = g_new(Guess, 1);
        *guess = (Guess){g_strconcat(head, kept ? "" : "-", tail, NULL)};
        g_ptr_array_add(hyphens->guesses, guess);
        g_hash_table_insert(hyphens->by_word, g_steal_pointer(&key), guess);
    }
    guess->surplus--;
}

gboolean ds_hyphens_join(DsHyphens *hyphens, GString *words, const char *next, gboolean typed)
{
    const char *hyphen = g_utf8_find_prev_char(words->str, words->str + words->len);
    gunichar mark = hyphen ? g_utf8_get_char(hyphen) : 0;
    if ((mark != '-' && mark != HYPHEN && mark != DS_SOFT_HYPHEN) || !is_letter(next))
        return FALSE;
    const char *start = hyphen, *before;
    while ((before = g_utf8_find_prev_char(words->str, start)) &&
           (is_letter(before) || (*before == '-' && start < hyphen)) && hyphen - start < LONGEST_PART)
        start = before;
    if (start == hyphen)
        return FALSE;
    /* Nobody divides a word before a capital, as in "Franco-" and "German". */
    gboolean certain = is_lower(g_utf8_prev_char(hyphen)) && g_unichar_isupper(g_utf8_get_char(next));
    /* The parts of "EU-" and "wide", of "up-to-" and "date", or of an address. */
    gboolean kept =
        certain || (typed && mark != DS_SOFT_HYPHEN) || (is_lower(next) && !is_lower(g_utf8_prev_char(hyphen)));
    for (const char *at = hyphen; at > words->str && hyphen - at < LONGEST_PART && !g_ascii_isspace(at[-1]); at--)
        kept |= at[-1] == '-' || at[-1] == '/' || at[-1] == '@';
    if (!certain)
        note_guess(hyphens, start, hyphen, next, kept);
    g_string_truncate(words, hyphen - words->str);
    if (kept)
        g_string_append_c(words, '-');
    return TRUE;
}

static guint8 *sieve_cell(guint8 *sieve, const char *word, gsize size)
{
    guint32 ends = (word[0] | 0x20) ^ (guint32)(word[size / 2] | 0x20) << 8 ^ (guint32)(word[size - 1] | 0x20) << 16;
    return &sieve[(guint64)(ends + size * 0x1000001) * 0x9E3779B1 / SIEVE_SIZE % SIEVE_SIZE];
}

/* A word is a run of letters with the hyphens in it. The sieve spares nearly all of them the table. */
static void count_words(DsHyphens *hyphens, const GString *words)
{
    g_autofree guint8 *sieve = g_malloc0(SIEVE_SIZE);
    GHashTableIter keys;
    g_hash_table_iter_init(&keys, hyphens->by_word);
    for (gpointer key; g_hash_table_iter_next(&keys, &key, NULL);)
        *sieve_cell(sieve, key, strlen(key)) = TRUE;
    for (const char *at = words->str; *at; at = *at ? g_utf8_next_char(at) : at) {
        const char *start = at;
        while (g_ascii_isalpha(*at) || *at == '-')
            at++;
        while (is_letter(at) || *at == '-')
            at = g_utf8_next_char(at);
        if (at == start || !*sieve_cell(sieve, start, at - start))
            continue;
        g_autofree char *word = g_ascii_strdown(start, at - start);
        Guess *guess = g_hash_table_lookup(hyphens->by_word, word);
        if (guess)
            guess->surplus++;
    }
}

void ds_hyphens_write(DsHyphens *hyphens, const GString *words, DsText *text)
{
    if (!hyphens->guesses->len)
        return;
    count_words(hyphens, words);
    ds_text_separate(text, '\n');
    for (guint i = 0; i < hyphens->guesses->len; i++) {
        const Guess *guess = hyphens->guesses->pdata[i];
        if (guess->surplus <= 0) {
            ds_text_separate(text, ' ');
            ds_text_append(text, guess->other, -1);
        }
    }
}
