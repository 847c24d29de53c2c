/* A reading's cost is its surprise in bits: of the charset, the language, each letter, and the letter's place. */
#include "stages/extract/formats/plain/charset_short.h"

#include <string.h>

#include "stages/extract/cursor.h"
#include "stages/extract/formats/plain/alphabets.h"
#include "stages/extract/formats/plain/charset.h"
#include "stages/extract/language_guess.h"

enum {
    ASCII_BITS = 4,
    SIGN_BITS = 5,
    SYLLABLE_BITS = 7,
    IDEOGRAPH_BITS = 11,
    RARE_IDEOGRAPH_BITS = 18,
    BORROWED_LETTER_BITS = 6,
    FOREIGN_LETTER_BITS = 12,
    MISPLACED_BITS = 10,
    NOISE_BITS = 22,
    GUESS_BITS = 2,
    LABEL_BITS = 10,
    LANGUAGE_BITS = 12,
    DOUBT_BITS = 7, /* a reading within this of the best may be the right one */
    NOISE_BITS_A_BYTE = 13,
    CONTEXT_SIZE = 1024,
    NO_BREAK_SPACE = 0xa0,
    SOFT_HYPHEN = 0xad,
    DEGREE = 0xb0,
};

typedef struct {
    const char *charset;
    guint rarity;                      /* in bits */
    guint16 first_common, last_common; /* the codes of the first level, in a charset of two bytes a character */
} Candidate;

static const Candidate candidates[] = {
    {DS_WINDOWS_1252, 0},
    {"windows-1251", 1},
    {"windows-1250", 2},
    {"windows-1254", 3},
    {"windows-1253", 3},
    {"windows-1255", 3},
    {"windows-1256", 3},
    {"windows-1257", 4},
    {"windows-874", 4},
    {"ISO-8859-2", 4},
    {"IBM850", 4},
    {"IBM866", 4},
    {"KOI8-R", 4},
    {"macintosh", 5},
    {"IBM852", 6},
    {"ISO-8859-7", 5},
    {"ISO-8859-15", 6},
    {"ISO-8859-5", 8},
    {"windows-31j", 2, 0x889f, 0x9872},
    {"EUC-JP", 5, 0xb0a1, 0xcfd3},
    {"GB18030", 2, 0xb0a1, 0xd7f9},
    {"Big5", 3, 0xa440, 0xc67e},
    {"CP949", 3, 0xb0a1, 0xc8fe},
};

typedef struct {
    const Candidate *candidate;
    char *text;
    double bits;                   /* that no alphabet changes */
    double spelling[DS_ALPHABETS]; /* what each adds */
    gboolean lacks_letters[DS_ALPHABETS];
    double total;
} Reading;

static gboolean is_letter(gunichar character)
{
    return g_unichar_isalpha(character) || g_unichar_ismark(character);
}

static gboolean is_among(const char *characters, gunichar character)
{
    return g_utf8_strchr(characters, -1, character) != NULL;
}

static double case_bits(gunichar before, gunichar previous, gunichar character)
{
    if (g_unichar_isupper(character))
        return g_unichar_islower(previous) ? MISPLACED_BITS : g_unichar_isupper(previous) && !is_letter(before) ? 3 : 0;
    return g_unichar_islower(character) && character != 0xdf && g_unichar_isupper(previous) && g_unichar_isupper(before)
               ? MISPLACED_BITS
               : 0;
}

/* Accented letters stand among plain ones, and those of other scripts among their own. */
static double place_bits(gunichar previous, gunichar character, gunichar next)
{
    gboolean beside_ascii = (previous < 0x80 && is_letter(previous)) || (next < 0x80 && is_letter(next));
    if (g_unichar_get_script(character) == G_UNICODE_SCRIPT_LATIN)
        return (previous >= 0x80 && is_letter(previous) ? 3 : 0) + (beside_ascii ? 0 : 3);
    gboolean misplaced = is_letter(previous) ? is_letter(next) && is_among("ςםןךףץة", character)
                                             : g_unichar_ismark(character) || is_among("ьыъЬЫЪςםןךףץةى", character);
    return (beside_ascii ? MISPLACED_BITS : 0) + (misplaced ? MISPLACED_BITS : 0);
}

/* A sign may be repeated, but different ones in a row are rare, and so is one that touches a word unless it quotes it.
 */
static double sign_bits(gunichar previous, gunichar character, gunichar next)
{
    if (character == previous && character != SOFT_HYPHEN)
        return 0;
    if (character == NO_BREAK_SPACE)
        return 3;
    gboolean in_row = previous > NO_BREAK_SPACE && !is_letter(previous);
    double bits = in_row ? SIGN_BITS : 0;
    if (is_among("’‘“”„–—…«»¿¡", character))
        return bits + 3;
    return bits + (is_among("€£°§©®", character) ? 3 : 7) + (is_letter(previous) || is_letter(next) ? 3 : 0);
}

/* Lists of names mix the Western languages. An accented letter that comes again is little more evidence. */
static void spell(Reading *reading, gunichar letter, gboolean is_repeat)
{
    int ranks[DS_ALPHABETS];
    gboolean is_western = FALSE;
    for (guint i = 0; i < DS_ALPHABETS; i++) {
        ranks[i] = ds_alphabet_rank(&ds_alphabets[i], letter);
        is_western |= i < DS_WESTERN_ALPHABETS && ranks[i] >= 0;
    }
    is_repeat &= g_unichar_get_script(letter) == G_UNICODE_SCRIPT_LATIN;
    for (guint i = 0; i < DS_ALPHABETS; i++) {
        double bits = i < DS_LATIN_ALPHABETS ? 2 + 0.3 * ranks[i] : 3.4 + 0.12 * ranks[i];
        if (ranks[i] < 0)
            bits = is_western && i < DS_WESTERN_ALPHABETS ? BORROWED_LETTER_BITS : FOREIGN_LETTER_BITS;
        reading->lacks_letters[i] |= ranks[i] < 0;
        reading->spelling[i] += is_repeat ? 2 : bits;
    }
}

static double double_byte_bits(const Candidate *candidate, gunichar character, guint code)
{
    GUnicodeScript script = g_unichar_get_script(character);
    /* GBK and Korean Windows put their rare characters in the same rows, before the common ones. */
    gboolean is_common = code >= candidate->first_common && code <= candidate->last_common &&
                         ((code & 0xff) > 0xa0 || (candidate->first_common & 0xff) < 0xa1);
    gboolean is_kana = character > 0x3040 && character <= 0x30fc;
    if (is_kana)
        return strcasestr(candidate->charset, "j") ? SYLLABLE_BITS : RARE_IDEOGRAPH_BITS;
    if (script == G_UNICODE_SCRIPT_HAN || script == G_UNICODE_SCRIPT_HANGUL)
        return !is_common ? RARE_IDEOGRAPH_BITS : IDEOGRAPH_BITS - (script == G_UNICODE_SCRIPT_HANGUL);
    return code > 0xff && g_unichar_ispunct(character) ? IDEOGRAPH_BITS : NOISE_BITS;
}

static void judge_double_bytes(Reading *reading, DsCursor bytes)
{
    gunichar previous = ' ';
    for (const char *at = reading->text; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        gboolean is_single = character < 0x80 || character == 0xfffd || (character > 0xff60 && character < 0xffa0);
        guint code = is_single ? ds_cursor_u8(&bytes) : ds_cursor_u16_be(&bytes);
        reading->bits += character < 0x80 ? ASCII_BITS : double_byte_bits(reading->candidate, character, code);
        if (is_letter(previous) && is_letter(character) && (previous < 0x80) != (character < 0x80))
            reading->bits += SIGN_BITS;
        previous = character;
    }
}

static void judge_single_bytes(Reading *reading)
{
    gunichar before = ' ', previous = ' ';
    for (const char *at = reading->text; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at), next = g_utf8_get_char(g_utf8_next_char(at));
        if ((before | previous | character) >= 0x80)
            reading->bits += case_bits(before, previous, character);
        if (character < 0x80) {
            reading->bits += ASCII_BITS;
        } else if (ds_is_fitting_sign(character, is_letter(previous) && is_letter(next))) {
            reading->bits += sign_bits(previous, character, next);
        } else if (is_letter(character)) {
            reading->bits += place_bits(previous, character, next);
            spell(reading, character, g_utf8_strchr(reading->text, at - reading->text, character) != NULL);
        } else {
            reading->bits += is_among("،؛؟№", character) ? SIGN_BITS : NOISE_BITS;
        }
        before = previous;
        previous = character;
    }
}

static int by_total(const void *first, const void *second)
{
    const Reading *a = first, *b = second;
    return a->total != b->total ? (a->total > b->total) - (a->total < b->total) : (int)(a->candidate - b->candidate);
}

/* `language` is a code between spaces, or NULL. */
static void rank(Reading *readings, guint count, const char *language)
{
    for (Reading *reading = readings; reading < readings + count; reading++) {
        double least = G_MAXDOUBLE;
        for (guint i = 0; i < DS_ALPHABETS; i++) {
            gboolean is_known = language && reading->spelling[i] > 0 && !reading->lacks_letters[i] &&
                                strstr(ds_alphabets[i].languages, language);
            double bits = reading->spelling[i] + (is_known ? -LANGUAGE_BITS : (int)ds_alphabets[i].rarity);
            least = MIN(least, bits);
        }
        reading->total = reading->bits + least;
    }
    qsort(readings, count, sizeof *readings, by_total);
}

/* The plain words around the doubtful ones may tell their language, and so their alphabet. */
static char *language_of(const void *context, gsize size, const char *charset)
{
    g_autofree char *utf8 = ds_charset_to_utf8(context, MIN(size, CONTEXT_SIZE), charset);
    int sure = 0;
    const char *code = ds_guess_language(utf8, strlen(utf8), &sure);
    return sure ? g_strdup_printf(" %s ", code) : NULL;
}

/* The words end in a space, so no character is cut. A charset that reads like an earlier one adds nothing. */
static guint read_in_each(const GString *words, const char *favourite, int favour, Reading *readings)
{
    guint count = 0;
    for (const Candidate *candidate = candidates; candidate < candidates + G_N_ELEMENTS(candidates); candidate++) {
        g_autofree char *text = ds_charset_to_utf8(words->str, words->len, candidate->charset);
        Reading *reading = readings;
        while (reading < readings + count && !g_str_equal(reading->text, text))
            reading++;
        if (reading == readings + count) {
            readings[count++] = (Reading){candidate, g_steal_pointer(&text), candidate->rarity};
            if (candidate->first_common)
                judge_double_bytes(reading, ds_cursor(words->str, words->len));
            else
                judge_single_bytes(reading);
        }
        if (g_str_equal(candidate->charset, favourite))
            reading->bits -= favour;
    }
    return count;
}

/* English has only these beyond ASCII. Old Macintosh and DOS have letters there, but a text that used no others would
 * be a rare one. */
static gboolean is_only_punctuation(const GString *words)
{
    g_autofree char *text = ds_charset_to_utf8(words->str, words->len, DS_WINDOWS_1252);
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at), next = g_utf8_get_char(g_utf8_next_char(at));
        if (character >= 0x80 && !is_among("’‘“”–—…•™\u00a0", character) &&
            !(is_among("€£°§©®½", character) && (!is_letter(next) || (character == DEGREE && next < 0x80))))
            return FALSE;
    }
    return TRUE;
}

void ds_short_text_charsets(const GString *words, const char *favourite, gboolean is_declared, const void *context,
                            gsize context_size, const char *charsets[DS_MOST_READINGS + 1])
{
    if (g_str_equal(favourite, DS_WINDOWS_1252) && is_only_punctuation(words)) {
        charsets[0] = DS_WINDOWS_1252;
        charsets[1] = NULL;
        return;
    }
    Reading readings[G_N_ELEMENTS(candidates)];
    guint count = read_in_each(words, favourite, is_declared ? LABEL_BITS : GUESS_BITS, readings), kept = 0;
    rank(readings, count, NULL);
    if (count > 1 && readings[1].total < readings[0].total + DOUBT_BITS) {
        g_autofree char *language = language_of(context, context_size, readings[0].candidate->charset);
        rank(readings, count, language);
    }
    double most = ASCII_BITS * 2;
    for (gsize i = 0; i < words->len; i++)
        most += (guchar)words->str[i] < 0x80 ? ASCII_BITS : NOISE_BITS_A_BYTE;
    most = MIN(most, readings[0].total + DOUBT_BITS);
    for (guint i = 0; i < count; i++) {
        if (kept < DS_MOST_READINGS && readings[i].total < most)
            charsets[kept++] = readings[i].candidate->charset;
        g_free(readings[i].text);
    }
    charsets[kept] = NULL;
}
