/* Which charset bytes are in. uchardet judges the scripts that use runs of high bytes. It knows no UTF-16 without a
 * mark and no EBCDIC, and often mistakes one Latin code page for another, so those are judged here. */
#include <string.h>
#include <uchardet.h>

#include "stages/extract/cursor.h"
#include "stages/extract/formats/plain/alphabets.h"
#include "stages/extract/formats/plain/charset.h"
#include "stages/extract/formats/plain/charset_short.h"
#include "store/utf8.h"

enum {
    FEWEST_DELIMITERS = 4,
    SAMPLE_SIZE = 4096,
    ESCAPE = 0x1b,
};

static const char *marked_charset(const guint8 *data, gsize size)
{
    static const struct {
        const char *mark;
        gsize size;
        const char *charset;
    } marks[] = {
        {"\xef\xbb\xbf", 3, DS_UTF8}, {"\xff\xfe\0\0", 4, "UTF-32LE"}, {"\0\0\xfe\xff", 4, "UTF-32BE"},
        {"\xff\xfe", 2, DS_UTF16LE},  {"\xfe\xff", 2, DS_UTF16BE},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(marks); i++)
        if (size >= marks[i].size && memcmp(data, marks[i].mark, marks[i].size) == 0)
            return marks[i].charset;
    return NULL;
}

/* White space, escape sequences, backspace, bell and the end-of-file mark of DOS all occur in text. */
static gboolean is_stray_control(gunichar character)
{
    const guint32 usual = 0x7f << '\a' | 1 << 0x1a | 1 << ESCAPE;
    return character < ' ' && !(usual >> character & 1);
}

static gsize count_stray_controls(const guint8 *data, gsize size)
{
    gsize count = 0;
    for (gsize i = ds_printable_span(data, size); i < size; i++)
        count += is_stray_control(data[i]);
    return count;
}

static GUnicodeScript writing_system(gunichar character)
{
    GUnicodeScript script = g_unichar_get_script(character);
    return script == G_UNICODE_SCRIPT_HIRAGANA || script == G_UNICODE_SCRIPT_KATAKANA ? G_UNICODE_SCRIPT_HAN : script;
}

/* 0 unless units of `width` bytes make words; more for more ASCII, which the wrong byte order turns into ideographs. */
static gsize wide_score(const guint8 *data, gsize size, gsize width, gboolean big_endian)
{
    DsCursor cursor = ds_cursor(data, size);
    gsize units = size / width, ascii = 0, separators = 0, faults = 0, repeats = 0;
    GUnicodeScript word_script = G_UNICODE_SCRIPT_COMMON;
    gunichar previous = 0;
    for (gsize i = 0; i < units && faults <= units / 32; i++) {
        gunichar character = width == 2 ? (big_endian ? ds_cursor_u16_be(&cursor) : ds_cursor_u16(&cursor))
                                        : (big_endian ? ds_cursor_u32_be(&cursor) : ds_cursor_u32(&cursor));
        repeats += character == previous && character >= 0x80;
        previous = character;
        if (character < 0x80) {
            ascii++;
            separators += !g_ascii_isalpha(character);
            faults += character < ' ' && !g_ascii_isspace(character);
            word_script = G_UNICODE_SCRIPT_COMMON;
        } else if ((character & 0xfffff800) != 0xd800) {
            GUnicodeScript script = writing_system(character);
            gboolean is_rare_ideograph = character >= 0x3400 && character < 0x4e00;
            separators += character == 0x3001 || character == 0x3002 || character == 0xff0c;
            faults += script == G_UNICODE_SCRIPT_UNKNOWN || is_rare_ideograph || character < 0xa0 ||
                      (script > G_UNICODE_SCRIPT_INHERITED && word_script > G_UNICODE_SCRIPT_INHERITED &&
                       script != word_script);
            word_script = script;
        }
    }
    gboolean is_text = faults <= units / 32 && repeats <= units / 4 && (ascii == units || separators > units / 200);
    return is_text ? ascii + separators : 0;
}

static const char *unmarked_wide_charset(const guint8 *data, gsize size)
{
    static const struct {
        gsize width;
        gboolean big_endian;
        const char *charset;
    } forms[] = {{2, FALSE, DS_UTF16LE}, {2, TRUE, DS_UTF16BE}, {4, FALSE, "UTF-32LE"}, {4, TRUE, "UTF-32BE"}};
    size = MIN(size, SAMPLE_SIZE / 4);
    /* A string with a final NUL is no UTF-16. */
    if (size < 4 || !count_stray_controls(data, size - 2))
        return NULL;
    const char *best = NULL;
    gsize best_score = 0;
    for (gsize i = 0; i < G_N_ELEMENTS(forms); i++) {
        gsize score = wide_score(data, size, forms[i].width, forms[i].big_endian);
        if (score > best_score) {
            best = forms[i].charset;
            best_score = score;
        }
    }
    return best;
}

/* Its space is 0x40, and its letters and digits lie in rows that end at 9. */
static gboolean is_ebcdic(const guint8 *data, gsize size)
{
    gsize spaces = 0, others = 0;
    size = MIN(size, SAMPLE_SIZE);
    for (gsize i = 0; i < size && others <= size / 8; i++) {
        guint8 byte = data[i];
        spaces += byte == 0x40;
        others += byte > 0x80 ? (byte & 0xf) > 9 : !byte || !strchr("\x05\r\x15%@KLMNP[\\]^`aklmnoz{|}~\x7f", byte);
    }
    return size >= 16 && spaces > size / 32 && spaces < size && others <= size / 8 && ds_ascii_span(data, size) < size;
}

/* Whether there are more UTF-8 sequences than bytes that break it. Other charsets form them only by chance. */
static gboolean is_mostly_utf8(const guint8 *data, gsize size)
{
    gsize sequences = 0, strays = 0;
    for (gsize at = 0; at < size; at++) {
        gsize valid = ds_utf8_span(data + at, size - at);
        if (!at && valid == size)
            return TRUE;
        for (gsize end = at + valid; at < end; at++)
            sequences += data[at] >= 0xc0;
        gboolean is_cut = size - at < 4 && size >= SAMPLE_SIZE &&
                          g_utf8_get_char_validated((const char *)data + at, (gssize)(size - at)) == (gunichar)-2;
        if (at == size || is_cut)
            break;
        strays++;
    }
    return !strays || sequences > 2 * strays;
}

/* The percentage of high bytes that read as fitting signs, or as the letters of any one language. */
static guint latin_score(const guint8 *data, gsize size, const char *charset)
{
    g_autoptr(GString) utf8 = g_string_sized_new(2 * size);
    ds_charset_append(utf8, data, size, charset);
    guint letters[DS_LATIN_ALPHABETS] = {0}, signs = 0, total = 0, most = 0;
    gunichar previous = ' ';
    for (const char *at = utf8->str; at < utf8->str + utf8->len && total < 200; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (character >= 0x80) {
            gunichar next = g_utf8_get_char(g_utf8_next_char(at));
            gboolean inside = g_unichar_isalpha(previous) && g_unichar_isalpha(next);
            gboolean odd_case = g_unichar_isupper(character) && g_unichar_islower(previous);
            total++;
            if (ds_is_fitting_sign(character, inside))
                signs++;
            else
                for (gsize i = 0; i < DS_LATIN_ALPHABETS && !odd_case; i++)
                    letters[i] += ds_alphabet_rank(&ds_alphabets[i], character) >= 0;
        }
        previous = character;
    }
    for (gsize i = 0; i < DS_LATIN_ALPHABETS; i++)
        most = MAX(most, letters[i]);
    return total ? 100 * (signs + most) / total : 100;
}

static const char *best_latin_charset(const guint8 *data, gsize size, guint *best_score)
{
    static const char *const rivals[] = {"windows-1250", "ISO-8859-2", "windows-1254", "windows-1257",
                                         "macintosh",    "IBM850",     "IBM852",       "ISO-8859-15"};
    const char *best = DS_WINDOWS_1252;
    *best_score = latin_score(data, size, best);
    /* A list of names mixes languages, so a rival has to fit one nearly in full. */
    for (gsize i = 0; i < G_N_ELEMENTS(rivals) && *best_score < 100; i++) {
        guint score = latin_score(data, size, rivals[i]);
        if (score > *best_score && (score >= 93 || score > *best_score + 30)) {
            best = rivals[i];
            *best_score = score;
        }
    }
    return best;
}

/* Latin text has its high bytes mostly alone between ASCII ones, or repeated to indent or rule a line. Other scripts
 * make whole words of them. */
static gboolean has_high_runs(const guint8 *data, gsize size)
{
    gsize high = 0, in_runs = 0;
    for (gsize i = 0; i < size; i++) {
        high += data[i] >= 0x80;
        in_runs += i >= 2 && (data[i] & data[i - 1] & data[i - 2]) >= 0x80 && data[i] != data[i - 1] &&
                   data[i - 1] != data[i - 2];
    }
    return in_runs > high / 5;
}

static const char *ask_uchardet(const guint8 *data, gsize size)
{
    uchardet_t detector = uchardet_new();
    uchardet_handle_data(detector, (const char *)data, size);
    uchardet_data_end(detector);
    const char *charset = ds_charset_from_label(uchardet_get_charset(detector));
    uchardet_delete(detector);
    return charset;
}

static gboolean is_latin(const char *charset)
{
    static const char *const others[] = {
        "windows-1251", "windows-1253", "windows-1255", "windows-1256", "windows-874",  "ISO-8859-5", "ISO-8859-6",
        "ISO-8859-7",   "KOI8-R",       "windows-31j",  "EUC-JP",       "GB18030",      "Big5",       "EUC-TW",
        "CP949",        "MacCyrillic",  "IBM855",       "IBM866",       "windows-1258", "VISCII",     NULL};
    return !g_strv_contains(others, charset);
}

/* The Macintosh has the small letters of windows-1251, but its capitals lie where that has rare signs. */
static gboolean has_macintosh_capitals(const guint8 *data, gsize size)
{
    gssize balance = 0;
    for (gsize i = 0; i + 1 < size; i++)
        if (data[i + 1] >= 0xe0)
            balance += (data[i] >= 0x80 && data[i] < 0x91) - (data[i] >= 0xc0 && data[i] < 0xdf);
    return balance > 0;
}

/* The words that hold high bytes: in markup or a table of numbers they are few and far between. */
static GString *sample_high_words(const guint8 *data, gsize size)
{
    GString *sample = g_string_sized_new(MIN(size, SAMPLE_SIZE));
    for (gsize at = 0; sample->len < SAMPLE_SIZE;) {
        gsize start = at + ds_ascii_span(data + at, size - at);
        if (start == size)
            break;
        gsize end = start;
        while (start > at && g_ascii_isalpha(data[start - 1]) && end - start < 32)
            start--;
        while (end < size && end - start < SAMPLE_SIZE && data[end] >= '0' && data[end] != '<')
            end++;
        g_string_append_len(sample, (const char *)data + start, (gssize)(end - start));
        g_string_append_c(sample, ' ');
        at = end;
    }
    return sample;
}

static const char *charset_of_words(const GString *words, gboolean runs, gboolean declared_western)
{
    const guint8 *sample = (const guint8 *)words->str;
    guint score = 0;
    const char *latin = best_latin_charset(sample, words->len, &score);
    if (score >= 90 && (!runs || g_str_equal(latin, DS_WINDOWS_1252)))
        return latin;
    const char *charset = ask_uchardet(sample, words->len);
    if (!charset || is_latin(charset))
        return runs && score < 75 && !declared_western ? "windows-1251" : declared_western ? DS_WINDOWS_1252 : latin;
    if (g_str_equal(charset, "MacCyrillic") && !has_macintosh_capitals(sample, words->len))
        return "windows-1251";
    return runs || score < 60 ? charset : latin;
}

gsize ds_count_high_bytes(const void *data, gsize size)
{
    gsize count = 0;
    for (gsize i = 0; i < size; i++)
        count += ((const guint8 *)data)[i] >> 7;
    return count;
}

/* Only the words that `text` will not have already. */
static void keep_other_readings(const GString *words, const char *const *charsets, DsText *text)
{
    g_auto(GStrv) each = g_strsplit(words->str, " ", -1);
    for (const char *const *other = charsets + 1; *other; other++) {
        for (GStrv word = each; *word; word++) {
            g_autofree char *shown = ds_charset_to_utf8(*word, strlen(*word), *charsets);
            g_autofree char *reading = ds_charset_to_utf8(*word, strlen(*word), *other);
            gboolean differs_in_letters = FALSE;
            for (const char *at = reading; *at; at = g_utf8_next_char(at))
                differs_in_letters |=
                    g_unichar_isalpha(g_utf8_get_char(at)) && !g_utf8_strchr(shown, -1, g_utf8_get_char(at));
            if (differs_in_letters && strlen(*word) > 1)
                ds_text_keep(text, reading);
        }
    }
}

/* Exports part their fields with ¦ or ¬, which all Windows code pages share. As letters they would join the words. */
static void blank_delimiter(GString *words)
{
    for (const char *sign = "\xa6\xac"; *sign; sign++) {
        gsize between_words = 0;
        for (gsize i = 1; i < words->len; i++)
            between_words +=
                words->str[i] == *sign && g_ascii_isalnum(words->str[i - 1]) && g_ascii_isalnum(words->str[i + 1]);
        if (between_words >= FEWEST_DELIMITERS && 2 * between_words > ds_count_high_bytes(words->str, words->len))
            g_strdelimit(words->str, (char[]){*sign, 0}, ' ');
    }
}

static const char *legacy_charset(const guint8 *data, gsize size, gboolean declared_western, DsText *text)
{
    g_autoptr(GString) words = sample_high_words(data, size);
    blank_delimiter(words);
    gboolean runs = has_high_runs((const guint8 *)words->str, words->len);
    if ((declared_western && !runs) || ds_ascii_span(words->str, words->len) == words->len)
        return DS_WINDOWS_1252;
    const char *charset = charset_of_words(words, runs, declared_western);
    if (ds_count_high_bytes(words->str, words->len) > DS_FEW_HIGH_BYTES)
        return charset;
    const char *plausible[DS_MOST_READINGS + 1];
    ds_short_text_charsets(words, charset, declared_western && g_str_equal(charset, DS_WINDOWS_1252), data, size,
                           plausible);
    if (text && *plausible && !(declared_western && g_str_equal(*plausible, DS_WINDOWS_1252)))
        keep_other_readings(words, plausible, text);
    return *plausible ? *plausible : charset;
}

static const char *escaped_charset(const guint8 *data, gsize size)
{
    if (!memchr(data, ESCAPE, size))
        return NULL;
    if (memmem(data, size, "\x1b$B", 3) || memmem(data, size, "\x1b$@", 3))
        return ds_charset_from_label("iso-2022-jp");
    return memmem(data, size, "\x1b$)C", 4) ? "ISO-2022-KR" : NULL;
}

const char *ds_charset_detect(const void *data, gsize size, const char *declared)
{
    return ds_charset_detect_for(NULL, data, size, declared);
}

const char *ds_charset_detect_for(DsText *text, const void *data, gsize size, const char *declared)
{
    const char *named = ds_charset_from_label(declared);
    if (!size)
        return named ? named : DS_UTF8;
    const char *found = marked_charset(data, size);
    /* Editors put the mark of UTF-8 before whatever they were given. */
    if (found && !g_str_equal(found, DS_UTF8))
        return found;
    if (!found && (found = unmarked_wide_charset(data, size)))
        return found;
    gboolean named_wide = named && (g_str_has_prefix(named, "UTF-16") || g_str_has_prefix(named, "UTF-32"));
    if (ds_ascii_span(data, size) == size) {
        found = escaped_charset(data, size);
        return named && !named_wide && !(found && ds_charset_keeps_ascii(named)) ? named : found ? found : DS_UTF8;
    }
    if (is_mostly_utf8(data, size))
        return DS_UTF8;
    /* Programs that know no better call everything UTF-8, ASCII or Latin-1. */
    gboolean western = named && g_str_equal(named, DS_WINDOWS_1252);
    if (named && !western && !g_str_equal(named, DS_UTF8) && !g_str_has_prefix(named, "ISO-2022"))
        return named;
    if (is_ebcdic(data, size))
        return "IBM500";
    return legacy_charset(data, size, western && !strcasestr(declared, "ascii"), text);
}

gboolean ds_charset_is_text(const void *data, gsize size)
{
    const guint8 *bytes = data;
    const char *marked = marked_charset(bytes, size);
    if (marked && !g_str_equal(marked, DS_UTF8)) {
        /* Other things start with these two bytes, such as MPEG audio. */
        g_autoptr(GString) utf8 = g_string_new(NULL);
        ds_charset_append(utf8, bytes, MIN(size, SAMPLE_SIZE), marked);
        gsize faults = 0, total = 0;
        for (const char *at = utf8->str; at < utf8->str + utf8->len; at = g_utf8_next_char(at), total++)
            faults += is_stray_control(g_utf8_get_char(at)) || g_utf8_get_char(at) == 0xfffd;
        return faults <= 1 + total / 128;
    }
    /* Text may be padded with NULs to the end of a block. */
    gsize padded = size;
    while (size && !bytes[size - 1])
        size--;
    gsize strays = count_stray_controls(bytes, size);
    if (!strays)
        return size == padded || size >= 32 || (padded - size == 1 && size > 4);
    if (unmarked_wide_charset(bytes, padded) || is_ebcdic(bytes, size))
        return TRUE;
    /* Exports pad their fields with NULs, or part them with other control characters. Binary data has both. */
    gsize nuls = 0, runs = 0;
    for (gsize i = 0; i < size; i++) {
        nuls += !bytes[i];
        runs += !bytes[i] && (!i || bytes[i - 1]);
    }
    if (!nuls)
        return strays <= size / 100 || (strays <= size / 4 && is_mostly_utf8(bytes, size));
    return strays <= size / 100 ||
           (strays == nuls && *bytes && runs <= (size - nuls) / 8 && nuls <= size / 4 * 3 && memchr(bytes, '\n', size));
}
