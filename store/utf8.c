#include "store/utf8.h"

#include <string.h>

gsize ds_ascii_span(const void *data, gsize size)
{
    const guint8 *bytes = data;
    gsize span = 0;
    for (guint64 words[2]; span + sizeof words <= size; span += sizeof words) {
        memcpy(words, bytes + span, sizeof words);
        if ((words[0] | words[1]) & 0x8080808080808080)
            break;
    }
    while (span < size && bytes[span] < 0x80)
        span++;
    return span;
}

/* Unicode, table 3-7: the size of the well-formed sequence that starts with a byte beyond ASCII, or 0. */
static gsize sequence_size(const guint8 *at, gsize left)
{
    gsize size = at[0] < 0xe0 ? 2 : at[0] < 0xf0 ? 3 : 4;
    guint8 least = at[0] == 0xe0 ? 0xa0 : at[0] == 0xf0 ? 0x90 : 0x80;
    guint8 most = at[0] == 0xed ? 0x9f : at[0] == 0xf4 ? 0x8f : 0xbf;
    if (at[0] < 0xc2 || at[0] > 0xf4 || size > left || at[1] < least || at[1] > most)
        return 0;
    return size == 2 || ((at[2] & 0xc0) == 0x80 && (at[size - 1] & 0xc0) == 0x80) ? size : 0;
}

gsize ds_utf8_span(const void *data, gsize size)
{
    const guint8 *bytes = data;
    gsize span = 0;
    for (gsize step = 1; step && span < size; span += step)
        step = bytes[span] < 0x80 ? ds_ascii_span(bytes + span, size - span) : sequence_size(bytes + span, size - span);
    return span;
}

gboolean ds_utf8_is_valid(const char *text)
{
    gsize size = strlen(text);
    return ds_utf8_span(text, size) == size;
}
