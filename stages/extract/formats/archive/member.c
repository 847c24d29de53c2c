#include "stages/extract/formats/archive/member.h"

#include <string.h>

#include "stages/extract/formats/plain/charset.h"

typedef struct {
    gsize high;        /* bytes over 127 */
    gsize runs;        /* of such bytes */
    gsize dos_latin;   /* those that are letters in code page 850 and rare in windows-1252 */
    gsize dos_russian; /* those that are letters in code page 866 */
} ByteCounts;

static ByteCounts count_bytes(const guint8 *bytes, gsize size)
{
    ByteCounts counts = {0};
    for (gsize i = 0; i < size; i++) {
        guint8 byte = bytes[i];
        counts.high += byte >= 0x80;
        counts.runs += byte >= 0x80 && (i == 0 || bytes[i - 1] < 0x80);
        counts.dos_latin += (byte >= 0x80 && byte <= 0xA7) || (byte >= 0xB5 && byte <= 0xB7) || byte == 0xE1;
        counts.dos_russian += (byte >= 0x80 && byte <= 0xAF) || (byte >= 0xE0 && byte <= 0xF7) || byte == 0xFC;
    }
    return counts;
}

static gboolean converts_from(const void *bytes, gsize size, const char *charset)
{
    g_autofree char *utf8 = g_convert(bytes, (gssize)size, DS_UTF8, charset, NULL, NULL, NULL);
    return utf8 != NULL;
}

/* Names are too short for the detector alone, which also knows no DOS code page for Latin letters. Those letters come
 * singly among ASCII, while other scripts come in runs. */
const char *ds_member_charset(const void *names, gsize size)
{
    const char *detected = ds_charset_detect(names, size, NULL);
    const char *japanese = ds_charset_from_code_page(932);
    ByteCounts counts = count_bytes(names, size);
    if (g_str_equal(detected, japanese))
        return japanese;
    if (counts.high < 2 * counts.runs || counts.high < 3)
        return counts.dos_latin * 2 >= counts.high ? ds_charset_from_code_page(850) : DS_WINDOWS_1252;
    if (counts.dos_russian == counts.high && counts.dos_latin)
        return ds_charset_from_code_page(866);
    const char *chinese = ds_charset_from_code_page(936);
    return g_str_equal(detected, DS_WINDOWS_1252) && converts_from(names, size, chinese) ? chinese : detected;
}

char *ds_member_name(const void *name, gsize size, const char *charset)
{
    size = strnlen(name, size);
    char *utf8 = g_utf8_validate_len(name, size, NULL)
                     ? g_strndup(name, size)
                     : ds_charset_to_utf8(name, size, charset ? charset : ds_member_charset(name, size));
    for (char *slash = utf8; (slash = strchr(slash, '\\'));)
        *slash = '/';
    return utf8;
}

void ds_member_describe(DsChild *child, const char *name, gint64 modified)
{
    if (name && *name) {
        child->name = g_strdup(name);
        child->relationship = g_strdup(name);
    }
    if (modified)
        ds_metadata_set_time(child->metadata, DS_META_MODIFIED, modified);
}

gboolean ds_member_fail_locked(const DsInput *input, GError **error)
{
    return ds_fail_cause(error, DS_CAUSE_LOCKED, "it is encrypted, and %s",
                         input->options->passwords[0] ? "none of the passwords opens it" : "no password was given");
}

gboolean ds_member_fail_cut_short(GError **error)
{
    return ds_fail_cause(error, DS_CAUSE_DAMAGED, "the archive is cut short");
}

static gssize read_remains(gpointer remains, void *buffer, gsize size, GError **error)
{
    gssize got = ds_stream_read(remains, buffer, size, error);
    if (got)
        return got;
    ds_member_fail_cut_short(error);
    return -1;
}

DsStream *ds_member_stream(DsSource *source, guint64 offset, guint64 size)
{
    DsStream *range = ds_stream_new_range(source, offset, size);
    if (ds_stream_source(range)->size == size)
        return range;
    return ds_stream_new(read_remains, range, (GDestroyNotify)ds_stream_free);
}

gboolean ds_is_program(const DsInput *input)
{
    return ds_input_has(input, 0, "MZ", 2) || ds_input_has(input, 0, "\177ELF", 4) || ds_input_has(input, 0, "#!", 2);
}
