#include "stages/match/senses.h"

#include <string.h>

DsSense *ds_sense_new(const DsNames *names, const char *word)
{
    GArray *meanings = ds_lexicon_look_up(names->lexicon, word);
    if (!meanings)
        return NULL;
    gsize size = strlen(word) + 1;
    DsSense *sense = g_malloc0(sizeof *sense + size);
    sense->meanings = meanings;
    memcpy(sense->word, word, size);
    for (guint i = 0; i < meanings->len; i++) {
        guint meant = g_array_index(meanings, DsMeaning, i).word;
        const GArray *uses = ds_uses_of(names, meant);
        sense->bits |= ds_word_bit(meant);
        for (guint j = 0; uses && j < uses->len; j++)
            sense->company |= g_array_index(uses, DsWordUse, j).company;
    }
    return sense;
}

void ds_sense_free(DsSense *sense)
{
    if (sense)
        g_array_unref(sense->meanings);
    g_free(sense);
}

DsSenses *ds_senses_new(void)
{
    DsSenses *senses = g_new0(DsSenses, 1);
    senses->by_word = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)ds_sense_free);
    return senses;
}

void ds_senses_free(DsSenses *senses)
{
    g_hash_table_unref(senses->by_word);
    g_free(senses);
}

static gsize filter_bit(const DsSenses *senses, const char *word)
{
    return g_str_hash(word) % (8 * sizeof senses->filter);
}

void ds_senses_add(DsSenses *senses, DsSense *sense)
{
    gsize bit = filter_bit(senses, sense->word);
    senses->filter[bit / 8] |= 1 << bit % 8;
    g_hash_table_replace(senses->by_word, sense->word, sense);
}

const DsSense *ds_senses_find(const DsSenses *senses, const char *word)
{
    gsize bit = filter_bit(senses, word);
    return senses->filter[bit / 8] >> bit % 8 & 1 ? g_hash_table_lookup(senses->by_word, word) : NULL;
}
