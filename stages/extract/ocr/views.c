#include "stages/extract/ocr/views.h"

#include <math.h>

#include "stages/extract/formats/image/patches.h"
#include "stages/extract/ocr/layout/chains.h"
#include "stages/extract/ocr/layout/fine.h"

/* In pixels of the page. */
#define LARGE 300
#define LARGE_IN_GRAIN 128
#define COARSEST_GRAIN 16
#define STRIP_MARGIN 12
#define MIN_FINE_LENGTH 100
#define MUCH_FINE_LENGTH 250
#define WIDEST_FINE_LETTER 7

#define MIN_WORD_LIKENESS 3
#define MIN_FINE_LIKENESS 12

#define MIN_GLYPH_FILL 0.15
#define MAX_GLYPH_FILL 0.75
#define MIN_FAINT_SHARE 0.04
#define OVERLAPPING 0.3f

#define REDUCTION 8
#define ENLARGEMENT 3
#define MOST_ENLARGED_PIXELS 36e6

#define BOLD_FRINGE 7 /* pixels */
#define SAMPLES 3

#define NEWS_CONFIDENCE 85
#define MIN_NEWS_LETTERS 3

gboolean ds_view_has_word(const DsPage *view, float least_height)
{
    const DsLine *chains = (const DsLine *)view->survey.chains->data;
    for (guint i = 0; i < view->survey.chains->len && chains[i].likeness >= MIN_WORD_LIKENESS; i++)
        if (chains[i].glyphs >= MIN_NEWS_LETTERS && chains[i].glyph_height >= least_height && chains[i].clearness == 1)
            return TRUE;
    return FALSE;
}

static gboolean has_sure_line(const GArray *readings)
{
    for (guint i = 0; i < readings->len; i++) {
        DsTally tally = {0};
        ds_tally_add(&tally, ds_reading_at(readings, i)->words);
        if (tally.characters > MIN_NEWS_LETTERS && ds_tally_mean(tally) >= NEWS_CONFIDENCE)
            return TRUE;
    }
    return FALSE;
}

static gboolean is_grain(const DsPage *page)
{
    return !has_sure_line(page->readings) &&
           (page->survey.print_share < DS_CLEAN_SHARE || page->survey.glyph_height < COARSEST_GRAIN);
}

static float least_large_glyph(const DsPage *page)
{
    return (is_grain(page) ? LARGE_IN_GRAIN : LARGE) / (float)REDUCTION;
}

/* Not a frame, a cell or the ground. */
static gboolean has_huge_glyph(const DsSurvey *survey)
{
    for (guint i = 0; i < survey->blobs->len; i++) {
        const DsBlob *blob = &g_array_index(survey->blobs, DsBlob, i);
        double width = blob->end[DS_X] - blob->start[DS_X], height = blob->end[DS_Y] - blob->start[DS_Y];
        double fill = blob->area / (width * height);
        if (MAX(width, height) > DS_MAX_GLYPH && fill > MIN_GLYPH_FILL && fill < MAX_GLYPH_FILL)
            return TRUE;
    }
    return FALSE;
}

gboolean ds_view_from_afar(const DsPage *page, PIX *original, DsPage *view)
{
    if (MIN(pixGetWidth(original), pixGetHeight(original)) < DS_MAX_GLYPH ||
        !(is_grain(page) || has_huge_glyph(&page->survey)))
        return FALSE;
    /* A sixteenth of the pixels tell as much as all. */
    g_autoptr(PIX) sampled = pixScaleByIntSampling(original, REDUCTION / 2);
    ds_page_set_picture(view, pixGetDepth(original) == 1 ? pixScaleToGray2(sampled) : pixScaleAreaMap2(sampled));
    return ds_view_has_word(view, least_large_glyph(page));
}

void ds_settle_large_print(DsPage *page, DsPage *view)
{
    float least = least_large_glyph(page);
    g_array_set_size(view->rejected, 0);
    for (guint i = view->readings->len; i-- > 0;)
        if (ds_reading_at(view->readings, i)->line.glyph_height < least)
            g_array_remove_index(view->readings, i);
    if (ds_page_confidence(view) < NEWS_CONFIDENCE)
        return;
    if (is_grain(page)) {
        ds_page_swap(page, view);
        g_array_set_size(view->readings, 0);
        return;
    }
    for (guint i = page->readings->len; i-- > 0;)
        if (ds_reading_at(page->readings, i)->line.glyph_height >= LARGE + 2 * REDUCTION)
            g_array_remove_index(page->readings, i);
}

static DsFineStrip strip_of(const DsLine *line, int margin)
{
    float top_at_end = ds_line_top_at(line, line->end);
    return (DsFineStrip){line->vertical, floorf(MIN(line->top, top_at_end)) - margin,
                         ceilf(MAX(line->top, top_at_end) + line->height) + margin};
}

static gboolean meet(const DsFineStrip *strip, const DsFineStrip *other)
{
    return strip->vertical == other->vertical && strip->top < other->bottom && other->top < strip->bottom;
}

static void widen(DsFineStrip *strip, const DsFineStrip *other)
{
    strip->top = MIN(strip->top, other->top);
    strip->bottom = MAX(strip->bottom, other->bottom);
}

/* A line of print may be among `rows` several times: as a chain, as crumbs, and as the holes of its letters. */
static float length_within(const DsFineStrip *strip, const GArray *rows)
{
    float lengths[2][2] = {0};
    for (guint i = 0; i < rows->len; i++) {
        const DsLine *row = &g_array_index(rows, DsLine, i);
        DsFineStrip own = strip_of(row, 0);
        lengths[row->light][row->likeness > 0] += meet(strip, &own) ? row->end - row->start : 0;
    }
    return MAX(MAX(lengths[0][0], lengths[0][1]), MAX(lengths[1][0], lengths[1][1]));
}

static void add_row(GArray *strips, const DsLine *row)
{
    DsFineStrip strip = strip_of(row, STRIP_MARGIN);
    for (guint i = strips->len; i-- > 0;) {
        const DsFineStrip *other = &g_array_index(strips, DsFineStrip, i);
        if (meet(&strip, other)) {
            widen(&strip, other);
            g_array_remove_index(strips, i);
        }
    }
    g_array_append_val(strips, strip);
}

/* Whether it was read surely as it is, or is the dots, accents and holes of larger letters. */
static gboolean is_accounted_for(const DsPage *page, const DsLine *row)
{
    float length = 0;
    for (guint i = 0; i < page->readings->len; i++) {
        const DsReading *reading = ds_reading_at(page->readings, i);
        const DsLine *line = &reading->line;
        if (MAX(ds_line_overlap(row, line), ds_line_overlap(line, row)) < OVERLAPPING)
            continue;
        if (line->height > 2 * DS_MAX_CRUMB)
            return TRUE;
        length += ds_words_confidence(reading->words) >= DS_CERTAIN ? line->end - line->start : 0;
    }
    return length >= row->end - row->start - DS_MAX_CRUMB;
}

static int compare_tops(gconstpointer a, gconstpointer b)
{
    return ((const DsFineStrip *)a)->top - ((const DsFineStrip *)b)->top;
}

static GArray *unread_rows(const DsPage *page)
{
    GArray *rows = g_array_copy(page->survey.fine_rows);
    const DsLine *chains = (const DsLine *)page->survey.chains->data;
    for (guint i = 0; i < page->survey.chains->len && chains[i].likeness >= MIN_FINE_LIKENESS; i++)
        if (chains[i].glyph_height < DS_MAX_CRUMB && chains[i].clearness == 1)
            g_array_append_val(rows, chains[i]);
    for (guint i = rows->len; i-- > 0;)
        if (is_accounted_for(page, &g_array_index(rows, DsLine, i)))
            g_array_remove_index_fast(rows, i);
    return rows;
}

GArray *ds_find_fine_strips(const DsPage *page)
{
    GArray *strips = g_array_new(FALSE, FALSE, sizeof(DsFineStrip));
    g_autoptr(GArray) rows = unread_rows(page);
    for (guint i = 0; i < rows->len; i++)
        add_row(strips, &g_array_index(rows, DsLine, i));

    for (guint i = strips->len; i-- > 0;) {
        DsFineStrip *strip = &g_array_index(strips, DsFineStrip, i), own = *strip;
        strip->length = length_within(strip, rows);
        /* It must cut through no line. */
        for (guint j = 0; j < page->readings->len; j++) {
            DsFineStrip cut = strip_of(&ds_reading_at(page->readings, j)->line, 1);
            if (meet(&own, &cut))
                widen(strip, &cut);
        }
        if (strip->length < MIN_FINE_LENGTH)
            g_array_remove_index(strips, i);
    }
    g_array_sort(strips, compare_tops);
    return strips;
}

PIX *ds_view_enlarged(const DsPage *page, const DsFineStrip *strip)
{
    int height = strip->bottom - strip->top;
    g_autoptr(BOX) box = strip->vertical ? boxCreate(strip->top, 0, height, pixGetHeight(page->pix))
                                         : boxCreate(0, strip->top, pixGetWidth(page->pix), height);
    g_autoptr(PIX) part = pixClipRectangle(page->pix, box, NULL), grey = pixConvertTo8(part, FALSE);
    if (!grey)
        return NULL;
    float scale = CLAMP(sqrt(MOST_ENLARGED_PIXELS / pixGetWidth(grey) / pixGetHeight(grey)), 1, ENLARGEMENT);
    return pixScale(grey, scale, scale);
}

static double sure_letters(const DsWords *words)
{
    double letters = 0;
    for (guint i = 0; i < words->len; i++) {
        const DsWord *word = &g_array_index(words, DsWord, i);
        letters += word->confidence >= DS_SURE ? g_utf8_strlen(word->text, -1) : 0;
    }
    return letters;
}

static gboolean is_within(const DsLine *line, const DsFineStrip *strip)
{
    DsFineStrip own = strip_of(line, 0);
    return own.vertical == strip->vertical && own.top >= strip->top && own.bottom <= strip->bottom;
}

/* What the page could not read of the strip is no longer its concern. */
static void leave_to_view(DsPage *page, const DsFineStrip *strip)
{
    for (guint i = page->rejected->len; i-- > 0;)
        if (is_within(&ds_reading_at(page->rejected, i)->line, strip))
            g_array_remove_index(page->rejected, i);
    GArray *blobs = page->survey.blobs;
    for (guint i = blobs->len; i-- > 0;) {
        const DsBlob *blob = &g_array_index(blobs, DsBlob, i);
        if (blob->start[!strip->vertical] >= strip->top && blob->end[!strip->vertical] <= strip->bottom)
            g_array_remove_index_fast(blobs, i);
    }
}

gboolean ds_settle_fine_strip(DsPage *page, const DsFineStrip *strip, DsPage *view)
{
    double own = 0, enlarged = 0, larger_print = 0;
    for (guint i = 0; i < page->readings->len; i++) {
        const DsReading *reading = ds_reading_at(page->readings, i);
        double letters = is_within(&reading->line, strip) ? sure_letters(reading->words) : 0;
        own += letters;
        larger_print += reading->line.height > 2 * DS_MAX_CRUMB ? letters : 0;
    }
    for (guint i = 0; i < view->readings->len; i++)
        enlarged += sure_letters(ds_reading_at(view->readings, i)->words);

    gboolean better = enlarged > own + MIN_NEWS_LETTERS;
    if (!better)
        g_array_set_size(view->readings, 0);
    for (guint i = page->readings->len; better && i-- > 0;)
        if (is_within(&ds_reading_at(page->readings, i)->line, strip))
            g_array_remove_index(page->readings, i);
    leave_to_view(page, strip);
    return strip->length < MUCH_FINE_LENGTH ||
           (MAX(own, enlarged) - larger_print) * WIDEST_FINE_LETTER >= strip->length;
}

BOXA *ds_find_faint_patches(const DsPage *page)
{
    gboolean is_print = page->readings->len && page->survey.print_share >= DS_CLEAN_SHARE;
    BOXA *patches = page->faint.tiles && is_print ? ds_find_patches(page->faint.tiles) : NULL;
    /* The edge of a sheet or of a shadow is faint too, and spans much with little. */
    for (int i = patches ? boxaGetCount(patches) : 0; i-- > 0;) {
        g_autoptr(BOX) patch = boxaGetBox(patches, i, L_CLONE);
        int marked = 0, width, height;
        boxGetGeometry(patch, NULL, NULL, &width, &height);
        pixCountPixelsInRect(page->faint.tiles, patch, &marked, NULL);
        if (marked < MIN_FAINT_SHARE * width * height)
            boxaRemoveBox(patches, i);
    }
    return patches;
}

PIX *ds_view_faint(const DsPage *page, BOX *patch)
{
    g_autoptr(BOX) box = boxTransform(patch, 0, 0, DS_TILE, DS_TILE);
    PIX *part = pixClipRectangle(page->pix, box, NULL);
    l_float32 median = 0;
    pixGetRankValueMasked(part, NULL, 0, 0, 4, 0.5F, &median, NULL);
    int ground = (int)median, contrast = page->faint.contrast;
    g_autoptr(PIX) bold =
        pixGenerateMaskByBand(part, MAX(ground - contrast, 0), MIN(ground + contrast, 255), FALSE, FALSE);
    pixDilateBrick(bold, bold, BOLD_FRINGE, BOLD_FRINGE);
    pixSetMasked(part, bold, ground);
    return part;
}

gboolean ds_view_is_legible(const DsPage *view, const char *language)
{
    g_autoptr(GArray) samples = ds_readings_new();
    for (guint i = 0; i < MIN(view->survey.chains->len, SAMPLES); i++)
        g_array_append_vals(samples, &(DsReading){g_array_index(view->survey.chains, DsLine, i)}, 1);
    ds_engines_read(view->engines, language, view->pix, samples);
    return has_sure_line(samples);
}

void ds_view_keep_news(DsPage *view, const char *text)
{
    g_autoptr(GString) known = g_string_new(text);
    for (guint i = 0; i < view->readings->len;) {
        const DsWords *words = ds_reading_at(view->readings, i)->words;
        gboolean is_news = FALSE;
        for (guint j = 0; j < words->len && !is_news; j++) {
            const DsWord *word = &g_array_index(words, DsWord, j);
            g_autofree char *typed = ds_word_as_seen(word->text);
            is_news = word->confidence >= NEWS_CONFIDENCE && !strstr(known->str, typed);
        }
        if (!is_news || sure_letters(words) < MIN_NEWS_LETTERS || ds_words_confidence(words) < DS_FAIR) {
            g_array_remove_index(view->readings, i);
            continue;
        }
        g_autofree char *line = ds_words_text(words);
        g_string_append_printf(known, "\n%s", line);
        i++;
    }
}
