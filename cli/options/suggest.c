#include "cli/options/suggest.h"

#include <glib.h>
#include <string.h>

#define MAX_WORD 64
#define MIN_PREFIX 3
#define LETTERS_FOR_A_SLIP 5
#define MOST_SLIPS 2

/* Edits between two words of at most MAX_WORD bytes. Case is free, and a swap of neighbours is one edit. */
static gsize distance(const char *a, gsize a_length, const char *b, gsize b_length)
{
    guint8 edits[MAX_WORD + 1][MAX_WORD + 1];
    for (gsize i = 0; i <= a_length; i++) {
        for (gsize j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                edits[i][j] = (guint8)(i + j);
                continue;
            }
            int best = edits[i - 1][j - 1] + (g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1]));
            best = MIN(best, MIN(edits[i - 1][j], edits[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, edits[i - 2][j - 2] + 1);
            edits[i][j] = (guint8)best;
        }
    }
    return edits[a_length][b_length];
}

const char *ds_nearest_word(const char *word, const char *const *candidates)
{
    gsize length = strlen(word);
    const char *nearest = NULL;
    gsize fewest = length / 3 + 1;
    for (; *candidates && length <= MAX_WORD; candidates++) {
        gsize edits = distance(word, length, *candidates, MIN(strlen(*candidates), MAX_WORD));
        if (length >= MIN_PREFIX && g_ascii_strncasecmp(word, *candidates, length) == 0)
            edits = MIN(edits, 1);
        if (edits < fewest) {
            nearest = *candidates;
            fewest = edits;
        }
    }
    return nearest;
}

const char *ds_misspelled_word(const char *word, const char *const *candidates)
{
    const char *nearest = g_strv_contains(candidates, word) ? NULL : ds_nearest_word(word, candidates);
    gsize length = strlen(word);
    gsize slips = MIN(length / LETTERS_FOR_A_SLIP, MOST_SLIPS);
    return nearest && distance(word, length, nearest, MIN(strlen(nearest), MAX_WORD)) <= slips ? nearest : NULL;
}
