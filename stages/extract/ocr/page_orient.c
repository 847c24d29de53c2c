#include <math.h>

#include "stages/extract/cause.h"
#include "stages/extract/ocr/layout/binarise.h"
#include "stages/extract/ocr/layout/blobs.h"
#include "stages/extract/ocr/layout/blocks.h"
#include "stages/extract/ocr/layout/rules.h"
#include "stages/extract/ocr/page.h"
#include "stages/extract/ocr/scripts.h"

#define SAMPLES 5
#define SAMPLE_LENGTH 14 /* heights of the line */
#define MIN_SAMPLE_LIKENESS 4

/* Readings of noise stay under this confidence, mostly. */
#define NOISE_CONFIDENCE 45

/* Another way up, or another language, must do this much better than the one tried before it. */
#define ADVANTAGE 1.2
#define OTHER_LANGUAGE_CONFIDENCE 72
#define CONVINCING 88
#define MIN_MERIT 120

/* A line's picture is levelled by shearing, which slants its letters. Past this slope the page is turned. */
#define MAX_SHEAR 0.05

#define MELTING_RADIUS 2
#define UNRULED_ADVANTAGE 1.03

void ds_page_set_picture(DsPage *page, PIX *pix)
{
    ds_pix_replace(&page->pix, pix);
    pixDestroy(&page->freed);
    pixDestroy(&page->faint.tiles);
    ds_pix_replace(&page->binary, pix ? ds_binarise_noting_faint(pix, &page->faint) : NULL);
    ds_survey_clear(&page->survey);
    if (page->binary) {
        ds_survey(page->binary, &page->survey);
        return;
    }
    page->survey = (DsSurvey){g_array_new(FALSE, FALSE, sizeof(DsLine)), g_array_new(FALSE, FALSE, sizeof(DsLine)),
                              g_array_new(FALSE, FALSE, sizeof(DsBlob))};
    if (!page->engines->error)
        ds_fail_cause(&page->engines->error, DS_CAUSE_MEMORY, "no memory to prepare a picture for OCR");
}

void ds_page_swap(DsPage *page, DsPage *other)
{
    DsPage kept = *page;
    *page = *other;
    *other = kept;
}

void ds_page_clear(DsPage *page)
{
    pixDestroy(&page->pix);
    pixDestroy(&page->binary);
    pixDestroy(&page->freed);
    pixDestroy(&page->faint.tiles);
    ds_survey_clear(&page->survey);
    g_clear_pointer(&page->readings, g_array_unref);
    g_clear_pointer(&page->rejected, g_array_unref);
}

typedef struct {
    const char *language;
    gboolean vertical, flipped;
    double merit;
    double confidence;
} Way;

static gboolean is_mostly_ascii(const DsWords *words)
{
    g_autofree char *text = ds_words_text(words);
    return strlen(text) < g_utf8_strlen(text, -1) * 1.3;
}

/* Most models read some Latin too, which is no reason to prefer one with `own_script`. */
static void try_way(const DsPage *page, Way *way, gboolean own_script)
{
    g_autoptr(GArray) samples = ds_readings_new();
    const GArray *chains = page->survey.chains;
    for (guint i = 0; i < chains->len && samples->len < SAMPLES; i++) {
        DsReading sample = {g_array_index(chains, DsLine, i), way->flipped};
        if (sample.line.likeness < MAX(MIN_SAMPLE_LIKENESS, g_array_index(chains, DsLine, 0).likeness / 4))
            break;
        sample.line.end = MIN(sample.line.end, sample.line.start + SAMPLE_LENGTH * sample.line.height);
        if (sample.line.vertical == way->vertical)
            g_array_append_val(samples, sample);
    }
    ds_engines_read(page->engines, way->language, page->pix, samples);

    /* Merit counts the length that was read, so that scripts with wide letters compare with others. */
    double length = 0;
    for (guint i = 0; i < samples->len; i++) {
        const DsReading *sample = ds_reading_at(samples, i);
        DsTally tally = {0};
        ds_tally_add(&tally, sample->words);
        length += ds_line_length(&sample->line);
        if (own_script && is_mostly_ascii(sample->words))
            continue;
        way->merit += MIN(ds_line_length(&sample->line), 1.5 * tally.characters) *
                      MAX(ds_tally_mean(tally) - NOISE_CONFIDENCE, 0);
    }
    way->confidence = NOISE_CONFIDENCE + way->merit / MAX(length, 1);
}

static Way find_way(const DsPage *page, GStrv languages)
{
    Way best = {languages[0]};
    for (GStrv language = languages; *language && best.confidence < CONVINCING; language++) {
        for (int turn = 0; turn < 4 && best.confidence < CONVINCING; turn++) {
            Way way = {*language, page->survey.vertical != turn / 2, turn % 2};
            try_way(page, &way, language != languages && ds_script_of_language(*language));
            gboolean usual = language == languages && !way.vertical && !way.flipped;
            double needed = language == languages ? DS_FAIR : OTHER_LANGUAGE_CONFIDENCE;
            if (usual ? way.merit > best.merit
                      : way.merit > MAX(best.merit * ADVANTAGE, MIN_MERIT) && way.confidence >= needed)
                best = way;
        }
        /* Grain and texture are not worth every language. */
        if (g_array_index(page->survey.chains, DsLine, 0).likeness < 2 * MIN_SAMPLE_LIKENESS &&
            page->survey.print_share < DS_CLEAN_SHARE)
            break;
    }
    /* A page that nothing reads is still laid the way that its lines run, for its script to be found. */
    best.vertical |= !best.merit && page->survey.vertical && page->survey.long_chains > 1;
    return best;
}

/* Squares, so that whole lines outweigh their fragments and the grain. */
static double print_in(const DsSurvey *survey)
{
    double print = 0;
    for (guint i = 0; i < survey->chains->len; i++)
        print += pow(g_array_index(survey->chains, DsLine, i).likeness, 2);
    return print;
}

/* Takes `pix`, and puts it in place of the page's picture if it shows more print, by a factor of `advantage`. */
static gboolean try_picture(DsPage *page, PIX *pix, double advantage, float least_share)
{
    g_auto(DsPage) other = {page->engines};
    ds_page_set_picture(&other, pix);
    gboolean better = other.survey.long_chains && other.survey.print_share >= least_share &&
                      print_in(&other.survey) > print_in(&page->survey) * advantage;
    if (better)
        ds_page_swap(page, &other);
    return better;
}

void ds_page_orient(DsPage *page, GStrv languages)
{
    if (page->survey.dotted) {
        /* Blurring turns dots into strokes and tints. */
        g_autoptr(PIX) grey = pixConvertTo8(page->pix, FALSE);
        try_picture(page, pixBlockconv(grey, MELTING_RADIUS, MELTING_RADIUS), ADVANTAGE, DS_CLEAN_SHARE);
    }
    PIX *unruled = page->survey.ruled ? ds_erase_rules(page->pix, page->binary) : NULL;
    page->mended = unruled && try_picture(page, unruled, UNRULED_ADVANTAGE, 0);

    Way way = page->survey.chains->len ? find_way(page, languages) : (Way){languages[0]};
    page->language = way.language;
    if (way.vertical || way.flipped)
        ds_page_set_picture(page, pixRotateOrth(page->pix, way.vertical ? way.flipped ? 1 : 3 : 2));

    const DsSurvey *survey = &page->survey;
    if (fabsf(survey->slope) > MAX_SHEAR && !survey->vertical && (survey->long_chains || way.merit > MIN_MERIT)) {
        g_autoptr(PIX) grey = pixConvertTo8(page->pix, FALSE);
        ds_page_set_picture(page, pixRotate(grey, -atanf(survey->slope), L_ROTATE_AREA_MAP,
                                            survey->light ? L_BRING_IN_BLACK : L_BRING_IN_WHITE, pixGetWidth(page->pix),
                                            pixGetHeight(page->pix)));
    }
    if (page->binary)
        page->freed = ds_free_letters(page->pix, &page->binary, &page->survey);
}
