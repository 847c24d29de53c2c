#include "stages/match/candidates.h"

#include <string.h>

#include "engine/lock.h"

typedef struct {
    const DsNames *names;
    DsSenses *known;
    GMutex lock;
} Vocabulary;

static void learn_word(const char *word, gpointer data)
{
    Vocabulary *vocabulary = data;
    DsSense *sense = ds_sense_new(vocabulary->names, word);
    if (!sense)
        return;
    DS_HOLD(&vocabulary->lock);
    ds_senses_add(vocabulary->known, sense);
}

static gboolean is_telling(const DsNames *names, const GArray *meanings)
{
    for (guint i = 0; i < meanings->len; i++) {
        guint word = g_array_index(meanings, DsMeaning, i).word;
        const GArray *uses = ds_uses_of(names, word);
        for (guint j = 0; uses && j < uses->len; j++)
            if (!g_array_index(names->all, DsName, g_array_index(uses, DsWordUse, j).name).is_fixed ||
                g_array_index(uses, DsWordUse, j).company == G_MAXUINT64)
                return TRUE;
    }
    return FALSE;
}

static void add_phrase(DsQuery *any, const char *text)
{
    ds_query_add(any, ds_query_leaf(DS_QUERY_PHRASE, DS_FIELD_ANY, text));
}

static DsQuery *query_for(Vocabulary *vocabulary)
{
    DsQuery *any = ds_query_branch(DS_QUERY_OR, NULL);
    for (guint i = 0; i < vocabulary->names->all->len; i++) {
        const DsName *name = &g_array_index(vocabulary->names->all, DsName, i);
        if (name->is_fixed && name->parts->len)
            add_phrase(any, name->text);
        for (guint j = 0; j < name->parts->len; j++) {
            const char *word = g_array_index(name->parts, DsNamePart, j).text;
            /* The index has characters without spaces in pairs, so it has not told of them. */
            if (name->is_fixed)
                learn_word(word, vocabulary);
            for (const char *const *prefix = ds_name_prefixes; name->words == 1 && *prefix; prefix++) {
                g_autofree char *apart =
                    g_str_has_prefix(word, *prefix) ? g_strconcat(*prefix, " ", word + strlen(*prefix), NULL) : NULL;
                if (apart && !g_str_equal(word, *prefix))
                    add_phrase(any, apart);
            }
        }
    }
    /* In order, one word's pages of the index are mostly the next one's too. */
    g_autoptr(GList) words = g_list_sort(g_hash_table_get_keys(vocabulary->known->by_word), (GCompareFunc)strcmp);
    for (const GList *word = words; word; word = word->next)
        if (is_telling(vocabulary->names, ds_senses_find(vocabulary->known, word->data)->meanings))
            add_phrase(any, word->data);
    return any;
}

DsQuery *ds_candidates(DsIndex *index, const DsNames *names, DsSenses *known, GError **error)
{
    Vocabulary vocabulary = {names, known};
    g_mutex_init(&vocabulary.lock);
    DsQuery *query = index->scroll_words(index, learn_word, &vocabulary, error) ? query_for(&vocabulary) : NULL;
    g_mutex_clear(&vocabulary.lock);
    return query;
}
