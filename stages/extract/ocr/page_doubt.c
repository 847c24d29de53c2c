/* Second opinions on the lines that were read badly. */
#include "stages/extract/ocr/layout/binarise.h"
#include "stages/extract/ocr/page.h"

/* Lines with less likeness to print are mostly specks, stamps and signatures. */
#define MIN_LIKENESS 6

/* So much unsure print counts: this share of a page, within these bounds. */
#define DOUBTFUL_SHARE 0.2
#define MIN_DOUBTFUL_LIKENESS 20
#define TWO_LINES_LIKENESS 80

/* What a script that was not asked for must reach, and on how many lines it is tried at first. */
#define SURE_OF_SCRIPT 90
#define OTHER_SCRIPT_MARGIN 12
#define TRIAL_LINES 6

/* A second reading leads if it is surer by this, and spans this much of the first. */
#define SURER_LINE 1
#define SAME_SPAN 0.85

/* Text in a script that the model knows comes out over 90; what it makes of any other, under this. */
#define DOUBTFUL_PAGE 85

/* A letter that has lost a stroke is another letter, and reads with good confidence. So this share of a mended
 * page must be listed words and numbers. */
#define CERTAIN_IN_MENDED 0.85

/* Tesseract is no longer asked once it has failed on so many lines in a row. */
#define PATIENCE 3
#define TESSERACT_MARGIN 5

/* The sheet of doubtful lines from which a script is told. */
#define SHEET_WIDTH 1200
#define SHEET_LINE_HEIGHT 48
#define SHEET_LINES 10

static gboolean is_in_doubt(const DsReading *reading, double confidence)
{
    return reading->line.likeness >= MIN_LIKENESS && ds_words_confidence(reading->words) < confidence;
}

static gboolean has_word_under(const DsWords *words, double confidence)
{
    for (guint i = 0; i < words->len; i++)
        if (g_array_index(words, DsWord, i).confidence < confidence)
            return TRUE;
    return words->len == 0;
}

GArray *ds_page_read_rivals(const DsPage *page, gpointer *originals, guint count, const char *language, float widening)
{
    GArray *rivals = ds_readings_new();
    for (guint i = 0; i < count; i++) {
        DsReading rival = *(DsReading *)originals[i];
        rival.words = NULL;
        rival.line.top -= rival.line.height * widening / 2;
        rival.line.height *= 1 + widening;
        g_array_append_val(rivals, rival);
    }
    ds_engines_read(page->engines, language, page->pix, rivals);
    return rivals;
}

/* Short words are often as sure in one language as in another, so the surer line as a whole comes first. */
static void keep_best(DsWords **words, DsWords **rival, double margin)
{
    if (ds_words_confidence(*rival) > ds_words_confidence(*words) + SURER_LINE &&
        ds_words_span(*rival) > ds_words_span(*words) * SAME_SPAN) {
        DsWords *beaten = *words;
        *words = *rival;
        *rival = beaten;
    }
    ds_words_merge(words, *rival, margin);
}

void ds_page_read_again(const DsPage *page, GArray *readings, const DsSecondOpinion *opinion)
{
    g_autoptr(GPtrArray) unsure = g_ptr_array_new();
    for (guint i = 0; i < readings->len; i++)
        if (has_word_under(ds_reading_at(readings, i)->words, opinion->under))
            g_ptr_array_add(unsure, ds_reading_at(readings, i));
    g_autoptr(GArray) rivals =
        ds_page_read_rivals(page, unsure->pdata, unsure->len, opinion->language, opinion->widening);
    for (guint i = 0; i < unsure->len; i++)
        keep_best(&((DsReading *)unsure->pdata[i])->words, &ds_reading_at(rivals, i)->words, opinion->margin);
}

static int compare_confidences(gconstpointer a, gconstpointer b)
{
    double first = ds_words_confidence((*(DsReading *const *)a)->words);
    double second = ds_words_confidence((*(DsReading *const *)b)->words);
    return (first > second) - (first < second);
}

void ds_page_try_script(DsPage *page, const char *language)
{
    g_autoptr(GPtrArray) unsure = g_ptr_array_new();
    for (guint i = 0; i < page->readings->len; i++) {
        DsReading *reading = ds_reading_at(page->readings, i);
        DsTally tally = {0};
        ds_tally_add(&tally, reading->words);
        if (is_in_doubt(reading, SURE_OF_SCRIPT) && tally.certain <= tally.characters * 0.6)
            g_ptr_array_add(unsure, reading);
    }
    g_ptr_array_sort(unsure, compare_confidences);

    gboolean fits = FALSE;
    for (guint done = 0, count; done < unsure->len && (fits || !done); done += count) {
        count = MIN(unsure->len - done, done ? G_MAXUINT : TRIAL_LINES);
        g_autoptr(GArray) rivals = ds_page_read_rivals(page, unsure->pdata + done, count, language, 0);
        for (guint i = 0; i < count; i++) {
            DsWords **words = &((DsReading *)unsure->pdata[done + i])->words,
                    **rival = &ds_reading_at(rivals, i)->words;
            if (ds_words_confidence(*rival) <
                MAX(SURE_OF_SCRIPT, ds_words_confidence(*words) + OTHER_SCRIPT_MARGIN / 2.0))
                continue;
            keep_best(words, rival, OTHER_SCRIPT_MARGIN);
            fits = TRUE;
        }
    }
}

void ds_page_ask_tesseract(DsPage *page)
{
    for (guint i = 0, failures = 0; i < page->readings->len && failures < PATIENCE; i++) {
        DsReading *reading = ds_reading_at(page->readings, i);
        if (!is_in_doubt(reading, DS_FAIR))
            continue;
        g_autoptr(DsWords) words = ds_engines_ask_tesseract(page->engines, page->language, page->pix, reading);
        ds_words_merge(&reading->words, words, TESSERACT_MARGIN);
        failures = is_in_doubt(reading, DS_FAIR) ? failures + 1 : 0;
    }
}

static gboolean is_much_under(const DsPage *page, double confidence)
{
    double total = 0, doubtful = 0;
    for (guint i = 0; i < page->readings->len; i++) {
        const DsReading *reading = ds_reading_at(page->readings, i);
        total += reading->line.likeness;
        doubtful += is_in_doubt(reading, confidence) ? reading->line.likeness : 0;
    }
    return doubtful >= CLAMP(total * DOUBTFUL_SHARE, MIN_DOUBTFUL_LIKENESS, TWO_LINES_LIKENESS);
}

gboolean ds_page_is_doubtful(const DsPage *page)
{
    gboolean has_print = page->survey.frail && page->readings->len;
    DsTally tally = {0};
    for (guint i = 0; i < page->readings->len; i++) {
        has_print |= ds_reading_at(page->readings, i)->line.likeness >= MIN_LIKENESS;
        ds_tally_add(&tally, ds_reading_at(page->readings, i)->words);
    }
    return is_much_under(page, DS_FAIR) || (has_print && ds_tally_mean(tally) < DOUBTFUL_PAGE) ||
           (page->mended && tally.certain < tally.characters * CERTAIN_IN_MENDED);
}

/* Cyrillic and Greek look enough like Latin to be misread with fair confidence. */
const char *ds_page_doubtful_script(const DsPage *page)
{
    if (!is_much_under(page, DS_SURE))
        return NULL;
    const int pitch = SHEET_LINE_HEIGHT * 3 / 2;
    g_autoptr(PIX) sheet = pixCreate(SHEET_WIDTH + 2 * pitch, (SHEET_LINES + 2) * pitch, 1);
    for (guint i = 0, row = 0; i < page->readings->len && row < SHEET_LINES; i++) {
        const DsReading *reading = ds_reading_at(page->readings, i);
        if (!is_in_doubt(reading, DS_SURE))
            continue;
        g_autoptr(PIX) line = ds_line_picture(page->pix, &reading->line, reading->flipped, SHEET_LINE_HEIGHT);
        ds_pix_replace(&line, line ? ds_binarise(line) : NULL);
        pixRasterop(sheet, pitch, ++row * pitch, SHEET_WIDTH, SHEET_LINE_HEIGHT, PIX_SRC, line, 0, 0);
    }
    return sheet && ds_engines_running(page->engines) ? ds_tesseract_script(page->engines->tesseract, sheet) : NULL;
}

void ds_page_drop_doubtful(DsPage *page)
{
    for (guint i = page->readings->len; i-- > 0;)
        if (ds_words_confidence(ds_reading_at(page->readings, i)->words) < DS_FAIR)
            g_array_remove_index(page->readings, i);
}
