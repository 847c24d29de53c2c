/* A little that could not be read, on a page that reads well as a whole: a name in another script, or a note by hand.
 * Lengths are in heights of the line. */
#include "stages/extract/ocr/layout/strokes.h"
#include "stages/extract/ocr/page.h"

/* Words are strange by their length times how far they fall under this confidence. */
#define STRANGE_WORD 88
#define MUCH_DOUBT 50
#define MIN_TELLING_LETTERS 4
#define MIN_QUOTED_LETTERS 3

/* Of a line's glyphs to those of the page, for it to be print of the same kind and no signature or stamp. */
#define MIN_SIZE_RATIO 0.7f
#define MAX_SIZE_RATIO 1.35f

/* A signature is shorter than a line of writing. */
#define MIN_WRITING_LENGTH 7
#define MUCH_WRITING 8
#define UNSURE_LINE 85

/* A block beside a word touches only one. */
#define MIN_HIDDEN_LETTERS 2

#define MIN_FOREIGN_LETTERS 4
#define SURE_OF_WORD 88
#define MOST_TRIED_LINES 24

static DsWord *word_at(const DsWords *words, guint index)
{
    return &g_array_index(words, DsWord, index);
}

static float length_of(const DsReading *reading, const DsWord *word)
{
    return (word->end - word->start) * ds_line_length(&reading->line);
}

/* Whether it could be Cyrillic, many of whose letters are read surely as Latin ones. */
static gboolean looks_cyrillic(const DsWord *word)
{
    gsize size = strlen(word->text), alike = 0;
    for (const char *at = word->text; *at; at++)
        alike += strchr("aceopsxyunmrABCEHKMOPTX30.,", *at) != NULL;
    return !word->listed && size >= MIN_TELLING_LETTERS && alike * 4 >= size * 3;
}

/* Its small letters then show as capitals, or as a digit: "MeTpoB", "Mopo3oB". */
static gboolean is_cyrillic(const DsWord *word)
{
    for (const char *at = word->text; *at; at++)
        if (g_ascii_islower(at[0]) && at[1] && (strchr("BHKMT", at[1]) || (at[1] == '3' && g_ascii_isalnum(at[2]))))
            return looks_cyrillic(word);
    return FALSE;
}

/* A long listed word is unsure only by a blot, and one in quotation marks by their kind. */
static gboolean is_plain(const DsWord *word)
{
    guint letters = 0, run = 0;
    gboolean quoted = FALSE;
    for (const char *at = word->text; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        run = g_unichar_isalpha(character) ? run + 1 : 0;
        letters = MAX(letters, run);
        quoted |= g_unichar_break_type(character) == G_UNICODE_BREAK_QUOTATION;
    }
    return (word->listed && letters > MIN_TELLING_LETTERS) || (quoted && letters >= MIN_QUOTED_LETTERS);
}

static gboolean may_be_strange(const DsWord *word)
{
    return !is_plain(word) && (!word->listed || word->confidence < STRANGE_WORD);
}

/* Words in a row that may be strange. */
typedef struct {
    guint first, end;
    gboolean cyrillic;
    gboolean strange;
} Stretch;

static Stretch stretch_from(const DsReading *reading, guint first)
{
    Stretch stretch = {first, first};
    float doubt = 0;
    guint letters = 0;
    for (; stretch.end < reading->words->len && may_be_strange(word_at(reading->words, stretch.end)); stretch.end++) {
        const DsWord *word = word_at(reading->words, stretch.end);
        doubt += length_of(reading, word) * MAX(STRANGE_WORD - word->confidence, 0);
        stretch.cyrillic |= is_cyrillic(word);
        for (const char *at = word->text; *at; at = g_utf8_next_char(at))
            letters += g_unichar_isalpha(g_utf8_get_char(at));
    }
    stretch.strange = stretch.cyrillic || (letters && doubt >= MUCH_DOUBT);
    return stretch;
}

/* Moves on to the next strange one. `stretch` starts zeroed. */
static gboolean next_strange(const DsReading *reading, Stretch *stretch)
{
    for (guint first = stretch->end; first < reading->words->len; first = MAX(stretch->end, first + 1))
        if ((*stretch = stretch_from(reading, first)).strange)
            return TRUE;
    return FALSE;
}

/* Tesseract's lines have no glyphs, and are as high as two. */
static gboolean is_of_usual_size(const DsPage *page, const DsLine *line)
{
    float ratio = (line->glyphs ? line->glyph_height : line->height / 1.5f) / MAX(page->survey.glyph_height, 1);
    return !line->vertical && ratio >= MIN_SIZE_RATIO && ratio <= MAX_SIZE_RATIO;
}

static gboolean has_strange_words(const DsPage *page, const DsReading *reading)
{
    return is_of_usual_size(page, &reading->line) && next_strange(reading, &(Stretch){0});
}

/* A letter that is partly hidden reads surely as another, so only the word list can vouch for such a word. */
static gboolean has_hidden_letters(const DsPage *page, const DsReading *reading)
{
    const GArray *freed = page->survey.freed;
    const DsLine *line = &reading->line;
    for (guint i = 0; freed && line->picture && !line->vertical && i < reading->words->len; i++) {
        const DsWord *word = word_at(reading->words, i);
        if ((word->listed && word->confidence >= DS_SURE) || g_utf8_strlen(word->text, -1) < MIN_TELLING_LETTERS)
            continue;
        DsLine place = *line;
        place.start = line->start + word->start * (line->end - line->start);
        place.end = line->start + word->end * (line->end - line->start);
        place.top = ds_line_top_at(line, place.start);
        guint touching = 0;
        for (guint j = 0; j < freed->len; j++)
            touching += ds_line_holds(&place, &g_array_index(freed, DsBlob, j));
        if (touching >= MIN_HIDDEN_LETTERS)
            return TRUE;
    }
    return FALSE;
}

static gboolean is_print(const DsPage *page)
{
    return page->survey.long_chains && page->survey.print_share >= DS_CLEAN_SHARE;
}

/* A letter or two fit anything by chance. An ideograph counts as several. */
static gboolean is_foreign(const DsWord *word)
{
    guint letters = 0;
    for (const char *at = word->text; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (g_unichar_isalpha(character) && g_unichar_get_script(character) != G_UNICODE_SCRIPT_LATIN)
            letters += g_unichar_iswide(character) ? MIN_FOREIGN_LETTERS : 1;
    }
    return letters >= MIN_FOREIGN_LETTERS;
}

/* Makes the strange words in its place give way, and returns whether there are any. */
static gboolean make_way(DsReading *reading, const Stretch *stretch, const DsWord *foreign)
{
    gboolean found = FALSE;
    for (guint i = stretch->first; i < stretch->end; i++) {
        DsWord *word = word_at(reading->words, i);
        float middle = (word->start + word->end) / 2, its_middle = (foreign->start + foreign->end) / 2;
        gboolean in_place =
            (middle > foreign->start && middle < foreign->end) || (its_middle > word->start && its_middle < word->end);
        /* Greek reads as fair Russian, but as no word of its list. */
        if (in_place && (foreign->listed || (stretch->cyrillic && looks_cyrillic(word)))) {
            word->confidence = MIN(word->confidence, DS_FAIR);
            found = TRUE;
        }
    }
    return found;
}

static void take_foreign_words(DsReading *reading, const DsWords *rival)
{
    g_autoptr(DsWords) foreign = ds_words_new();
    for (Stretch stretch = {0}; next_strange(reading, &stretch);) {
        for (guint i = 0; i < rival->len; i++) {
            DsWord word = *word_at(rival, i);
            if (word.confidence < SURE_OF_WORD || !is_foreign(&word) || !make_way(reading, &stretch, &word))
                continue;
            word.text = g_strdup(word.text);
            g_array_append_val(foreign, word);
        }
    }
    ds_words_merge(&reading->words, foreign, 0);
}

void ds_page_try_script_on_words(DsPage *page, const char *language)
{
    if (!is_print(page))
        return;
    g_autoptr(GPtrArray) strange = g_ptr_array_new();
    for (guint i = 0; i < page->readings->len && strange->len < MOST_TRIED_LINES; i++)
        if (has_strange_words(page, ds_reading_at(page->readings, i)))
            g_ptr_array_add(strange, ds_reading_at(page->readings, i));
    guint accepted = strange->len;
    for (guint i = 0; i < page->rejected->len && strange->len < MOST_TRIED_LINES; i++)
        g_ptr_array_add(strange, ds_reading_at(page->rejected, i));

    g_autoptr(GArray) rivals = ds_page_read_rivals(page, strange->pdata, strange->len, language, 0);
    /* These come first, since an offer moves the page's readings. */
    for (guint i = 0; i < accepted; i++)
        take_foreign_words(strange->pdata[i], ds_reading_at(rivals, i)->words);
    for (guint i = strange->len; i-- > accepted;) {
        DsReading *rival = ds_reading_at(rivals, i);
        if (ds_words_confidence(rival->words) >= SURE_OF_WORD && is_foreign(word_at(rival->words, 0)) &&
            ds_page_offer_text(page, rival))
            g_array_remove_index(page->rejected, i - accepted);
    }
}

static float unsure_writing(const DsReading *reading)
{
    float length = 0;
    if (ds_line_length(&reading->line) < MIN_WRITING_LENGTH || ds_words_confidence(reading->words) >= UNSURE_LINE)
        return 0;
    for (guint i = 0; i < reading->words->len; i++)
        length +=
            word_at(reading->words, i)->confidence < UNSURE_LINE ? length_of(reading, word_at(reading->words, i)) : 0;
    return length;
}

gboolean ds_page_has_stray_writing(const DsPage *page)
{
    float writing = 0;
    gboolean strange = FALSE;
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(DsLine));
    for (guint i = 0; i < page->readings->len; i++) {
        if (has_hidden_letters(page, ds_reading_at(page->readings, i)))
            return TRUE;
        g_array_append_val(lines, ds_reading_at(page->readings, i)->line);
        strange |= has_strange_words(page, ds_reading_at(page->readings, i));
        writing += unsure_writing(ds_reading_at(page->readings, i));
    }
    for (guint i = 0; i < page->rejected->len; i++) {
        const DsLine *line = &ds_reading_at(page->rejected, i)->line;
        strange |= is_of_usual_size(page, line) && line->clearness == 1;
        writing += ds_line_length(line) >= MIN_WRITING_LENGTH ? ds_line_length(line) : 0;
    }
    return (strange && is_print(page)) || (writing >= MUCH_WRITING && page->survey.print_share >= DS_CLEAN_SHARE) ||
           ds_has_loose_writing(&page->survey, lines);
}
