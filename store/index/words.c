#include "store/index/words.h"

#include <string.h>

typedef enum {
    SEPARATOR,
    SPACE,   /* separates words, but not the characters of a script without spaces, which lines wrap anywhere */
    IGNORED, /* accents, vowel points, soft hyphens */
    LETTER,
    UNSPACED,
} Kind;

typedef struct {
    guint8 kind;
    guint8 length;
    char text[10];      /* of a LETTER */
    gunichar character; /* of an UNSPACED */
} Folded;

enum {
    BLOCK_SIZE = 128,
    BLOCKS = 0x110000 / BLOCK_SIZE,
    ZERO_WIDTH_SPACE = 0x200b,
    ARABIC_TATWEEL = 0x0640,
    THAI_SARA_AA = 0x0e32,
    THAI_SARA_AM = 0x0e33,
    THAI_NIKHAHIT = 0x0e4d,
};

/* Letters that Unicode does not decompose, and spellings that writers use interchangeably. */
static const struct {
    gunichar letter;
    const char *text;
} respellings[] = {
    {U'æ', "ae"},  {U'ð', "d"},   {U'ø', "o"},   {U'þ', "th"},   {U'đ', "d"},    {U'ħ', "h"},    {U'ı', "i"},
    {U'ĸ', "k"},   {U'ł', "l"},   {U'ŋ', "n"},   {U'œ', "oe"},   {U'ŧ', "t"},    {U'ƀ', "b"},    {U'ƒ', "f"},
    {U'ƙ', "k"},   {U'ƴ', "y"},   {U'ƶ', "z"},   {U'ǥ', "g"},    {U'ɓ', "b"},    {U'ɔ', "o"},    {U'ɖ', "d"},
    {U'ɗ', "d"},   {U'ə', "e"},   {U'ɛ', "e"},   {U'ɨ', "i"},    {U'ʉ', "u"},    {0x0629, "ه"},  {0x0649, "ي"},
    {0x0671, "ا"}, {0x06a9, "ك"}, {0x06cc, "ي"}, {0x05f0, "וו"}, {0x05f1, "וי"}, {0x05f2, "יי"},
};

static gboolean is_voicing_mark(gunichar c)
{
    return c == 0x3099 || c == 0x309a;
}

static gboolean is_unspaced(gunichar c)
{
    switch (g_unichar_get_script(c)) {
    case G_UNICODE_SCRIPT_HAN:
    case G_UNICODE_SCRIPT_HIRAGANA:
    case G_UNICODE_SCRIPT_KATAKANA:
    case G_UNICODE_SCRIPT_BOPOMOFO:
    case G_UNICODE_SCRIPT_HANGUL:
    case G_UNICODE_SCRIPT_YI:
    case G_UNICODE_SCRIPT_THAI:
    case G_UNICODE_SCRIPT_LAO:
    case G_UNICODE_SCRIPT_KHMER:
    case G_UNICODE_SCRIPT_MYANMAR:
        return TRUE;
    default:
        return c == U'ー' || is_voicing_mark(c);
    }
}

/* Indic marks are vowels that a word cannot do without; those of these scripts are optional. */
static gboolean is_optional_mark(gunichar c)
{
    GUnicodeScript script = g_unichar_get_script(c);
    return g_unichar_ismark(c) && (script == G_UNICODE_SCRIPT_INHERITED || script == G_UNICODE_SCRIPT_CYRILLIC ||
                                   script == G_UNICODE_SCRIPT_ARABIC || script == G_UNICODE_SCRIPT_HEBREW ||
                                   script == G_UNICODE_SCRIPT_SYRIAC);
}

/* The modifier letters left out are the ones typed as apostrophes. */
static gboolean is_in_words(gunichar c)
{
    return (g_unichar_isalpha(c) && !(c >= 0x02b9 && c <= 0x02cf)) || g_unichar_isdigit(c) || g_unichar_ismark(c) ||
           g_unichar_type(c) == G_UNICODE_LETTER_NUMBER;
}

static void append_folded(GString *out, gunichar c)
{
    gunichar parts[G_UNICHAR_MAX_DECOMPOSITION_LENGTH];
    gsize count = g_unichar_fully_decompose(c, TRUE, parts, G_N_ELEMENTS(parts));
    for (gsize i = 0; i < count; i++) {
        if (!is_in_words(parts[i]) || is_optional_mark(parts[i]) || parts[i] == ARABIC_TATWEEL)
            continue;
        char utf8[8] = "";
        g_unichar_to_utf8(g_unichar_isdigit(parts[i]) ? (gunichar)('0' + g_unichar_digit_value(parts[i])) : parts[i],
                          utf8);
        g_autofree char *caseless = g_utf8_casefold(utf8, -1);
        const char *text = caseless;
        for (gsize j = 0; j < G_N_ELEMENTS(respellings); j++)
            if (respellings[j].letter == g_utf8_get_char(caseless))
                text = respellings[j].text;
        g_string_append(out, text);
    }
}

/* The ordinary form of a half-width or compatibility character. */
static gunichar ordinary_form(gunichar c)
{
    gunichar ordinary;
    return g_unichar_fully_decompose(c, TRUE, &ordinary, 1) == 1 ? ordinary : c;
}

static Folded fold(gunichar c)
{
    if (g_unichar_isspace(c) || c == ZERO_WIDTH_SPACE)
        return (Folded){.kind = SPACE};
    if (g_unichar_type(c) == G_UNICODE_FORMAT)
        return (Folded){.kind = IGNORED};
    gunichar ordinary = ordinary_form(c);
    /* PDFs often hold a Kangxi radical, which is a symbol, in place of the character that looks the same. */
    if (is_in_words(ordinary) && !g_unichar_isdigit(c) && is_unspaced(ordinary))
        return (Folded){.kind = UNSPACED, .character = ordinary};
    if (!is_in_words(c))
        return (Folded){.kind = SEPARATOR};
    g_autoptr(GString) text = g_string_new(NULL);
    append_folded(text, c);
    Folded folded = {.kind = text->len ? LETTER : IGNORED, .length = (guint8)text->len};
    if (text->len > sizeof folded.text)
        return (Folded){.kind = SEPARATOR};
    memcpy(folded.text, text->str, text->len);
    return folded;
}

/* Folding is slow, so it is done once for each block of characters that turns up. */
static const Folded *block_of(gunichar c)
{
    static Folded *blocks[BLOCKS];
    Folded **block = &blocks[c / BLOCK_SIZE];
    if (g_once_init_enter(block)) {
        Folded *folded = g_new(Folded, BLOCK_SIZE);
        for (gunichar i = 0; i < BLOCK_SIZE; i++)
            folded[i] = fold(c - c % BLOCK_SIZE + i);
        g_once_init_leave(block, folded);
    }
    return *block;
}

/* The character at `at`, and in `next` where the following one starts. */
static const Folded *peek(const char *text, gsize at, gsize *next)
{
    const guint8 *bytes = (const guint8 *)text + at;
    gunichar c = bytes[0];
    *next = at + 1;
    if (c >= 0xc2 && c < 0xe0 && (bytes[1] & 0xc0) == 0x80) {
        c = (c & 0x1f) << 6 | (bytes[1] & 0x3f);
        *next = at + 2;
    } else if (c >= 0x80) {
        c = g_utf8_get_char_validated(text + at, -1);
        if (c < 0x110000)
            *next = at + g_utf8_skip[bytes[0]];
        else
            c = '.';
    }
    return &block_of(c)[c % BLOCK_SIZE];
}

static gboolean compose(gunichar first, gunichar second, gunichar *composed)
{
    if (first == THAI_NIKHAHIT && second == THAI_SARA_AA) {
        *composed = THAI_SARA_AM;
        return TRUE;
    }
    gboolean is_jamo = second >= 0x1161 && second <= 0x11c2;
    gunichar result;
    if (!(is_jamo || is_voicing_mark(second)) || !g_unichar_compose(first, second, &result))
        return FALSE;
    *composed = result;
    return TRUE;
}

/* Takes the next character if, but for spaces, the text goes on in a script without spaces. */
static DsUnspaced take_unspaced(DsWords *words)
{
    gsize at = words->at, next;
    const Folded *folded;
    while (folded = peek(words->text, at, &next), folded->kind == SPACE || folded->kind == IGNORED)
        at = next;
    if (folded->kind != UNSPACED)
        return (DsUnspaced){0};
    DsUnspaced taken = {.character = folded->character, .start = at, .end = next};
    while (folded = peek(words->text, taken.end, &next),
           folded->kind == UNSPACED && compose(taken.character, folded->character, &taken.character))
        taken.end = next;
    words->at = taken.end;
    return taken;
}

static gboolean take_pair(DsWords *words, DsUnspaced first)
{
    words->first = first;
    words->second = take_unspaced(words);
    words->start = first.start;
    words->end = words->at;
    words->length = g_unichar_to_utf8(first.character, words->word);
    if (words->second.character)
        words->length += g_unichar_to_utf8(words->second.character, words->word + words->length);
    words->word[words->length] = '\0';
    return TRUE;
}

static gboolean is_wildcard(const DsWords *words, gsize at)
{
    return words->keep_wildcards && (words->text[at] == '*' || words->text[at] == '?') &&
           (at == 0 || words->text[at - 1] != '\\');
}

static gboolean take_word(DsWords *words, const Folded *ascii)
{
    const char *text = words->text;
    gsize at = words->at, length = 0, room = DS_MAX_WORD;
    words->start = at;
    for (;;) {
        guint8 byte = text[at];
        if (byte < 0x80) {
            if (ascii[byte].kind != LETTER && !is_wildcard(words, at))
                break;
            if (length < room)
                words->word[length++] = ascii[byte].kind == LETTER ? ascii[byte].text[0] : (char)byte;
            at++;
            continue;
        }
        gsize next;
        const Folded *folded = peek(text, at, &next);
        if (folded->kind != LETTER && folded->kind != IGNORED)
            break;
        if (length + folded->length > room)
            room = length;
        for (gsize i = 0; i < folded->length && length < room; i++)
            words->word[length++] = folded->text[i];
        at = next;
    }
    words->word[length] = '\0';
    words->length = length;
    words->end = words->at = at;
    words->first.character = 0;
    return TRUE;
}

gboolean ds_words_next(DsWords *words)
{
    if (words->second.character)
        return take_pair(words, words->second);
    const Folded *ascii = block_of(0);
    for (gsize next; words->text[words->at]; words->at = next) {
        guint8 byte = words->text[words->at];
        next = words->at + 1;
        Kind kind = byte < 0x80 ? ascii[byte].kind : peek(words->text, words->at, &next)->kind;
        if (kind == LETTER || is_wildcard(words, words->at))
            return take_word(words, ascii);
        if (kind == UNSPACED)
            return take_pair(words, take_unspaced(words));
    }
    return FALSE;
}

/* Takes the words that end within the next DS_MAX_WORD bytes and before any that is not ASCII. Those need no cutting,
 * and the loop has no branch that depends on where a word ends. Returns their number. */
static gsize append_ascii_words(GString *out, DsWords *words, char terminator)
{
    const Folded *ascii = block_of(0);
    const gint8 *text = (const gint8 *)words->text + words->at;
    char taken[DS_MAX_WORD];
    gsize at = 0, length = 0, count = 0, in_word = 0;
    for (; at < DS_MAX_WORD && text[at] > 0; at++) {
        char letter = ascii[text[at]].text[0];
        gsize is_letter = letter != 0;
        taken[length] = (char)(letter | (terminator & (is_letter - 1)));
        length += is_letter | in_word;
        count += in_word > is_letter;
        in_word = is_letter;
    }
    for (; at && ascii[text[at - 1]].kind == LETTER; at--)
        length--;
    words->at += at;
    g_string_append_len(out, taken, (gssize)length);
    return count;
}

gsize ds_words_append(GString *out, const char *text, char terminator)
{
    gsize count = 0;
    for (DsWords words = {.text = text}; text;) {
        gsize before = words.at;
        if (!words.second.character && (guint8)text[words.at] < 0x80)
            count += append_ascii_words(out, &words, terminator);
        if (words.at - before > DS_MAX_WORD / 2)
            continue;
        if (!ds_words_next(&words))
            break;
        words.word[words.length] = terminator;
        g_string_append_len(out, words.word, (gssize)words.length + 1);
        count++;
    }
    return count;
}
