#include <string.h>

#include "store/index/phrase.h"

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size);

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size)
{
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    gsize length = strlen(text), count = 0;
    g_autoptr(GString) singly = g_string_new(NULL), together = g_string_new(NULL);
    for (DsWords words = {.text = text}; ds_words_next(&words); count++) {
        g_assert(words.length > 0 && words.length == strlen(words.word) && words.length <= DS_MAX_WORD);
        g_assert(g_utf8_validate(words.word, -1, NULL) && !strpbrk(words.word, "\"*? \1"));
        g_assert(words.start < words.end && words.end <= length);
        g_string_append_c(g_string_append(singly, words.word), ' ');
    }
    g_assert(ds_words_append(together, text, ' ') == count && g_string_equal(singly, together));
    /* Any text finds itself. */
    g_autoptr(DsQuery) leaf = ds_query_leaf(DS_QUERY_PHRASE, DS_FIELD_ANY, text);
    g_autoptr(GPtrArray) phrases = ds_phrases_of(leaf);
    g_assert(ds_phrases_occur(phrases, 0, text) == (count > 0));
    return 0;
}
