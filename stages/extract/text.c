#include "stages/extract/text.h"

#include <string.h>

#include "stages/extract/cause.h"
#include "store/utf8.h"

/* Page offsets and frames are 32 bits wide. */
#define MAX_UNITS ((guint64)300 << 20)

struct DsText {
    GString *bytes;
    guint64 limit;
    guint64 units; /* UTF-16 units in the first `counted` bytes */
    gsize counted; /* counting starts only once there are more bytes than the limit has units */
    gboolean full;
    GString *kept; /* words between spaces, or NULL */
    GArray *pages;
    GPtrArray *problems;
    DsPictureFunc on_picture;
    gpointer data;
};

DsText *ds_text_new(gint64 limit, DsPictureFunc on_picture, gpointer data)
{
    DsText *text = g_new0(DsText, 1);
    text->bytes = g_string_new(NULL);
    text->limit = limit < 0 ? MAX_UNITS : MIN((guint64)limit, MAX_UNITS);
    text->problems = g_ptr_array_new_with_free_func((GDestroyNotify)g_error_free);
    text->on_picture = on_picture;
    text->data = data;
    return text;
}

void ds_text_free(DsText *text)
{
    if (text->bytes)
        g_string_free(text->bytes, TRUE);
    if (text->kept)
        g_string_free(text->kept, TRUE);
    g_clear_pointer(&text->pages, g_array_unref);
    g_ptr_array_unref(text->problems);
    g_free(text);
}

static gboolean is_blank(char byte)
{
    return (guchar)byte <= ' ';
}

static void cut_to_limit(DsText *text)
{
    GString *bytes = text->bytes;
    for (; text->counted < bytes->len; text->counted++) {
        guchar byte = bytes->str[text->counted];
        guint units = byte >= 0xf0 ? 2 : (byte & 0xc0) != 0x80;
        /* The second test bounds a run of stray continuation bytes. */
        if (text->units + units > text->limit || text->counted > 4 * text->limit)
            break;
        text->units += units;
    }
    for (gsize i = text->counted; i < bytes->len && !text->full; i++)
        text->full = !is_blank(bytes->str[i]);
    g_string_truncate(bytes, text->counted);
}

void ds_text_append(DsText *text, const char *utf8, gssize size)
{
    if (text->full || !utf8)
        return;
    gsize left = size < 0 ? strlen(utf8) : (gsize)size;
    for (; !text->bytes->len && left && is_blank(*utf8); left--)
        utf8++;
    while (left && !text->full) {
        gsize piece = MIN(left, 1 << 20);
        g_string_append_len(text->bytes, utf8, (gssize)piece);
        if (text->bytes->len > text->limit)
            cut_to_limit(text);
        utf8 += piece;
        left -= piece;
    }
}

void ds_text_append_char(DsText *text, gunichar character)
{
    char utf8[6];
    ds_text_append(text, utf8, g_unichar_to_utf8(g_unichar_validate(character) ? character : 0xfffd, utf8));
}

void ds_text_separate(DsText *text, char separator)
{
    if (!text->bytes->len || text->full)
        return;
    char *last = &text->bytes->str[text->bytes->len - 1];
    if (*last == '\n' || *last == separator || (separator == ' ' && is_blank(*last)))
        return;
    if (*last == ' ' || *last == '\t')
        *last = separator;
    else
        ds_text_append(text, &separator, 1);
}

void ds_text_page(DsText *text)
{
    if (text->full)
        return;
    ds_text_separate(text, '\n');
    if (!text->pages)
        text->pages = g_array_new(FALSE, FALSE, sizeof(guint32));
    guint32 start = text->pages->len ? text->bytes->len : 0;
    g_array_append_val(text->pages, start);
}

void ds_text_keep(DsText *text, const char *word)
{
    enum {
        SEARCHED = 4096 /* of the latest bytes, for a repeat */
    };
    if (!text->kept)
        text->kept = g_string_new(" ");
    GString *kept = text->kept;
    g_autofree char *between_spaces = g_strconcat(" ", word, " ", NULL);
    if (kept->len < text->limit && !strstr(kept->str + kept->len - MIN(kept->len, SEARCHED), between_spaces))
        g_string_append(kept, between_spaces + 1);
}

guint ds_text_page_number(const DsText *text)
{
    return text->pages ? text->pages->len : 0;
}

gsize ds_text_size(const DsText *text)
{
    return text->bytes->len;
}

gboolean ds_text_has(const DsText *text, gsize start, const void *bytes, gsize size)
{
    return start < text->bytes->len && memmem(text->bytes->str + start, text->bytes->len - start, bytes, size);
}

void ds_text_clear(DsText *text)
{
    g_string_truncate(text->bytes, 0);
    g_clear_pointer(&text->pages, g_array_unref);
    text->units = text->counted = 0;
    text->full = FALSE;
}

gboolean ds_text_full(const DsText *text)
{
    return text->full;
}

/* Each missing language has a remedy of its own. Its message may start with "page N: ". */
static void add_language(GError *earlier, const char *message)
{
    const char *colon = strstr(message, ": ");
    if (strstr(earlier->message, colon ? colon + 2 : message))
        return;
    g_autofree char *known = earlier->message;
    earlier->message = g_strconcat(known, ". And ", message, NULL);
}

void ds_text_problem(DsText *text, GError *error)
{
    for (guint i = 0; i < text->problems->len; i++) {
        if (ds_cause_of(text->problems->pdata[i]) == ds_cause_of(error)) {
            if (ds_cause_of(error) == DS_CAUSE_OCR_LANGUAGE)
                add_language(text->problems->pdata[i], error->message);
            g_error_free(error);
            return;
        }
    }
    g_ptr_array_add(text->problems, error);
}

const GPtrArray *ds_text_problems(const DsText *text)
{
    return text->problems;
}

void ds_text_picture(DsText *text, const DsPicture *picture)
{
    if (text->on_picture && !text->full)
        text->on_picture(text, picture, text->data);
}

static GBytes *load_from_memory(gpointer image, GError **error)
{
    return g_bytes_ref(image);
}

void ds_text_picture_bytes(DsText *text, GBytes *image)
{
    ds_text_picture(text, &(DsPicture){.load = load_from_memory, .data = image});
}

/* One byte stands in for one, so that the pages keep their offsets. */
static void mend(GString *bytes)
{
    char *end = bytes->str + bytes->len;
    for (char *at = bytes->str; (at += ds_utf8_span(at, end - at)) < end;)
        *at = '?';
    for (char *at = bytes->str; (at += strlen(at)) < end;)
        *at = ' ';
}

char *ds_text_finish(DsText *text, GArray **pages)
{
    if (text->kept) {
        ds_text_separate(text, '\n');
        ds_text_append(text, text->kept->str + 1, -1);
    }
    GString *bytes = g_steal_pointer(&text->bytes);
    mend(bytes);
    while (bytes->len && is_blank(bytes->str[bytes->len - 1]))
        g_string_truncate(bytes, bytes->len - 1);
    for (guint i = 0; text->pages && i < text->pages->len; i++)
        g_array_index(text->pages, guint32, i) = MIN(g_array_index(text->pages, guint32, i), bytes->len);
    if (pages)
        *pages = g_steal_pointer(&text->pages);
    return g_string_free(bytes, FALSE);
}
