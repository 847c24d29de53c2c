/* Chains are all that a small picture or a clean column needs. Any other page of print is laid out by Tesseract too,
 * and its chains only stand in where they read better. */
#include "stages/extract/ocr/page.h"
#include "stages/extract/ocr/scripts.h"

/* Likeness to print: of the shortest word, and of what is print whether or not it can be read. */
#define MIN_LIKENESS 2.0f
#define SURELY_PRINT 12

/* A page is a clean column with this share of print, read with this confidence. */
#define PLAIN_SHARE 0.98f
#define PLAIN_CONFIDENCE 92

/* Long chains, under which a picture has no layout to find. */
#define PAGE_OF_CHAINS 6U

/* What a letter or two need on a row of their own. */
#define LONE_CONFIDENCE 90

/* What a word needs over DS_FAIR, times its length. */
#define CHANCE 60
#define CHANCE_IN_PHOTOGRAPH 100

/* A word under this confidence has its line read again, in a frame that is higher by this share. */
#define SETTLED_CONFIDENCE 88
#define WIDENING 0.2f

/* A chain that is all this looks like writing, whatever the recogniser makes of it. */
#define WRITING_LIKENESS 3
#define WRITING_CLEARNESS 0.8f
#define WRITING_GLYPHS 3

#define OVERLAPPING 0.3f
#define INSIDE 0.8f
#define ADVANTAGE 1.03

/* In heights of a line, from the top of one to the middle of the next. */
#define PARAGRAPH_DROP 2.8f

typedef enum {
    USUAL, /* horizontal, and of the colour of most print */
    OTHER_COLOUR,
    VERTICAL,
} Kind;

static Kind kind_of(const DsSurvey *survey, const DsLine *line)
{
    return line->vertical ? VERTICAL : line->light == survey->light ? USUAL : OTHER_COLOUR;
}

static DsTally tally_of(const DsReading *reading)
{
    DsTally tally = {0};
    ds_tally_add(&tally, reading->words);
    return tally;
}

static DsTally tally_of_all(const GArray *readings)
{
    DsTally tally = {0};
    for (guint i = 0; i < readings->len; i++)
        ds_tally_add(&tally, ds_reading_at(readings, i)->words);
    return tally;
}

/* The network is sensitive to how a line is framed, so another frame often settles a word. */
static void read_lines(const DsPage *page, GArray *readings)
{
    ds_engines_read(page->engines, page->language, page->pix, readings);
    if (page->survey.long_chains || page->survey.print_share >= DS_CLEAN_SHARE)
        ds_page_read_again(page, readings,
                           &(DsSecondOpinion){page->language, SETTLED_CONFIDENCE, 1, .widening = WIDENING});
}

/* A digit alone in a table's cell is worth reading, but not every speck of a photograph. */
static gboolean is_stray_print(const DsSurvey *survey, const DsLine *line)
{
    float ratio = line->glyph_height / MAX(survey->glyph_height, 1);
    return survey->print_share >= DS_CLEAN_SHARE && kind_of(survey, line) == USUAL && line->clearness == 1 &&
           ratio > 0.7f && ratio < 2;
}

/* By print that was read well. Letters of neighbouring lines make vertical chains, and their holes light ones. */
static gboolean is_covered(const DsPage *page, const DsLine *line)
{
    float covered = 0;
    for (guint i = 0; i < page->readings->len && covered <= OVERLAPPING; i++) {
        const DsReading *other = ds_reading_at(page->readings, i);
        float overlap = other->line.likeness >= MIN_LIKENESS ? ds_line_overlap(line, &other->line) : 0;
        covered += overlap > 0 && ds_words_confidence(other->words) >= DS_FAIR ? overlap : 0;
    }
    return covered > OVERLAPPING;
}

/* A vertical chain is read both ways. */
static GArray *read_chains(const DsPage *page, Kind kind)
{
    GArray *readings = ds_readings_new();
    for (guint i = 0; i < page->survey.chains->len; i++) {
        const DsLine *chain = &g_array_index(page->survey.chains, DsLine, i);
        gboolean likely = chain->likeness >= MIN_LIKENESS * (chain->vertical ? 3 : 1);
        if (kind_of(&page->survey, chain) != kind || !(likely || is_stray_print(&page->survey, chain)) ||
            (kind != USUAL && is_covered(page, chain)))
            continue;
        for (gboolean flipped = FALSE; flipped <= chain->vertical; flipped++)
            g_array_append_vals(readings, &(DsReading){*chain, flipped}, 1);
    }
    read_lines(page, readings);
    return readings;
}

/* How far the middle of `line` is below the top of `other`. */
static float drop_from(const DsLine *other, const DsLine *line)
{
    return line->top + line->height / 2 - ds_line_top_at(other, line->start);
}

static gboolean on_one_row(const DsLine *other, const DsLine *line)
{
    return !other->vertical && !line->vertical && drop_from(other, line) >= 0 &&
           drop_from(other, line) <= other->height;
}

static gboolean is_beside_sure_line(const DsPage *page, const DsLine *line)
{
    for (guint i = 0; i < page->readings->len; i++) {
        const DsReading *other = ds_reading_at(page->readings, i);
        if (on_one_row(&other->line, line) && other->line.likeness >= MIN_LIKENESS &&
            ds_words_confidence(other->words) >= DS_SURE)
            return TRUE;
    }
    return FALSE;
}

/* The less a chain looks like print, and the fewer its letters, the more easily chance makes them. */
static gboolean is_text(const DsPage *page, const DsReading *reading)
{
    const DsLine *line = &reading->line;
    DsTally tally = tally_of(reading);
    double confidence = ds_tally_mean(tally);
    if (tally.characters < ds_line_length(line) / 4)
        return FALSE;
    if (line->likeness >= SURELY_PRINT && kind_of(&page->survey, line) == USUAL)
        return TRUE;
    if (is_stray_print(&page->survey, line))
        return confidence >= (tally.characters > 2              ? DS_FAIR
                              : is_beside_sure_line(page, line) ? DS_SURE
                                                                : LONE_CONFIDENCE);
    if (line->likeness < MIN_LIKENESS || tally.characters < 2)
        return FALSE;
    double chance = page->survey.print_share >= DS_CLEAN_SHARE ? CHANCE : CHANCE_IN_PHOTOGRAPH;
    return confidence >= MIN(DS_FAIR + chance / MIN(line->likeness, tally.characters), LONE_CONFIDENCE);
}

/* Beside the nearest line on its row, or else after the row above. Vertical lines come last. */
static guint place_of(const DsPage *page, const DsLine *line)
{
    guint place = line->vertical ? page->readings->len : 0;
    float nearest = G_MAXFLOAT;
    for (guint i = 0; i < page->readings->len && !line->vertical; i++) {
        const DsLine *other = &ds_reading_at(page->readings, i)->line;
        gboolean beside = on_one_row(other, line);
        float distance = beside ? -1.0f / (1 + ABS(line->start - other->start)) : drop_from(other, line);
        if (other->vertical || drop_from(other, line) < 0 || distance >= nearest)
            continue;
        nearest = distance;
        place = beside && (other->start > line->start) != page->right_to_left ? i : i + 1;
        while (!beside && place < page->readings->len && on_one_row(other, &ds_reading_at(page->readings, place)->line))
            place++;
    }
    return place;
}

/* Neighbouring lines may share their ascenders and descenders, but not their middles. */
static gboolean covers_middle(const DsLine *line, DsLine other)
{
    other.top += other.height * 0.3f;
    other.height *= 0.4f;
    return ds_line_overlap(&other, line) > (line->vertical == other.vertical ? OVERLAPPING : 0);
}

static gboolean clashes(const DsPage *page, guint index, const DsLine *line)
{
    const DsLine *other = &ds_reading_at(page->readings, index)->line;
    gboolean both_chains_of_print = line->glyphs && other->glyphs && line->vertical == other->vertical &&
                                    line->light == other->light && MIN(line->likeness, other->likeness) >= SURELY_PRINT;
    if (both_chains_of_print)
        return MAX(ds_line_overlap(line, other), ds_line_overlap(other, line)) > INSIDE;
    return covers_middle(line, *other) || covers_middle(other, *line);
}

/* Adds the reading, in place of those that it clashes with, if it is worth more than they are. */
static void offer(DsPage *page, DsReading *reading)
{
    double rivals = -1;
    for (guint i = 0; i < page->readings->len; i++)
        if (clashes(page, i, &reading->line))
            rivals = MAX(rivals, 0) + tally_of(ds_reading_at(page->readings, i)).confidence;
    if (tally_of(reading).confidence <= rivals * ADVANTAGE)
        return;

    guint place = 0;
    for (guint i = page->readings->len; rivals >= 0 && i-- > 0;)
        if (clashes(page, i, &reading->line))
            g_array_remove_index(page->readings, place = i);
    g_array_insert_vals(page->readings, rivals < 0 || reading->line.vertical ? place_of(page, &reading->line) : place,
                        reading, 1);
    reading->words = NULL;
}

gboolean ds_page_offer_text(DsPage *page, DsReading *reading)
{
    if (is_text(page, reading))
        offer(page, reading);
    return !reading->words;
}

static void offer_text(DsPage *page, GArray *readings)
{
    for (guint i = 0; i < readings->len; i++)
        ds_page_offer_text(page, ds_reading_at(readings, i));
}

static gboolean is_taken(const DsPage *page, const DsLine *line)
{
    float taken = 0;
    for (guint i = 0; i < page->readings->len; i++)
        taken += ds_line_overlap(line, &ds_reading_at(page->readings, i)->line);
    return taken > OVERLAPPING;
}

/* `print` has words where they were not accepted. */
static void keep_rejected(DsPage *page, GArray *print)
{
    page->rejected = ds_readings_new();
    for (guint i = 0; i < print->len; i++) {
        DsReading *reading = ds_reading_at(print, i);
        const DsLine *line = &reading->line;
        if (reading->words && line->likeness >= WRITING_LIKENESS && line->clearness >= WRITING_CLEARNESS &&
            line->glyphs >= WRITING_GLYPHS && ds_line_length(line) >= WRITING_GLYPHS && !is_taken(page, line)) {
            g_array_append_val(page->rejected, *reading);
            reading->words = NULL;
        }
    }
}

static float likeness_of(const DsSurvey *survey, const DsLine *line)
{
    float likeness = 0;
    const DsLine *chains = (const DsLine *)survey->chains->data;
    for (guint i = 0; i < survey->chains->len && chains[i].likeness > 0; i++)
        if (kind_of(survey, &chains[i]) == USUAL)
            likeness += chains[i].likeness * ds_line_overlap(&chains[i], line);
    return likeness;
}

static void read_layout(DsPage *page)
{
    g_autoptr(GArray) lines =
        ds_tesseract_layout(page->engines->tesseract, page->binary, &page->survey, page->right_to_left);
    for (guint i = 0; i < lines->len; i++) {
        DsReading reading = {g_array_index(lines, DsLine, i)};
        reading.line.picture = page->freed;
        reading.line.likeness = likeness_of(&page->survey, &reading.line);
        g_array_append_val(page->readings, reading);
    }
    read_lines(page, page->readings);

    /* It also finds lines in drawings and blots. */
    for (guint i = page->readings->len; i-- > 0;) {
        const DsReading *reading = ds_reading_at(page->readings, i);
        double needed = reading->line.likeness < MIN_LIKENESS ? DS_SURE : DS_FAIR;
        if (reading->line.likeness < SURELY_PRINT && ds_words_confidence(reading->words) < needed)
            g_array_remove_index(page->readings, i);
    }
}

static gboolean needs_layout(const DsSurvey *survey, const GArray *chains)
{
    return survey->long_chains >= PAGE_OF_CHAINS && !survey->vertical &&
           (survey->has_columns || survey->print_share < PLAIN_SHARE ||
            ds_tally_mean(tally_of_all(chains)) < PLAIN_CONFIDENCE);
}

void ds_page_read_print(DsPage *page)
{
    g_clear_pointer(&page->readings, g_array_unref);
    page->readings = read_chains(page, USUAL);
}

/* Fragments read as a few unsure letters, so this counts both how much was read and how well. */
static double worth_of(const DsPage *page)
{
    double worth = 0;
    for (guint i = 0; i < page->readings->len; i++) {
        DsTally tally = tally_of(ds_reading_at(page->readings, i));
        worth += MAX(tally.confidence - tally.characters * DS_FAIR / 2, 0);
    }
    return worth;
}

void ds_page_try_thicker(DsPage *page, GStrv languages)
{
    if (!page->survey.frail ||
        (page->survey.print_share >= DS_CLEAN_SHARE && ds_page_confidence(page) >= PLAIN_CONFIDENCE))
        return;
    g_autoptr(PIX) grey = pixConvertTo8(page->pix, FALSE);
    ds_pix_replace(&grey, pixErodeGray3(grey, 3, 3));
    g_auto(DsPage) thicker = {page->engines};
    ds_page_set_picture(&thicker, pixBlockconv(grey, 1, 1));
    if (thicker.survey.print_share < DS_CLEAN_SHARE)
        return;
    ds_page_orient(&thicker, languages);
    ds_page_read_print(&thicker);
    thicker.mended = TRUE;
    if (worth_of(&thicker) > worth_of(page) * ADVANTAGE)
        ds_page_swap(page, &thicker);
}

void ds_page_arrange(DsPage *page)
{
    const DsScript *script = ds_script_of_language(page->language);
    page->right_to_left = script && script->right_to_left;

    g_autoptr(GArray) print = page->readings;
    page->readings = ds_readings_new();
    if (needs_layout(&page->survey, print) && ds_engines_running(page->engines))
        read_layout(page);
    offer_text(page, print);
    for (Kind kind = OTHER_COLOUR; kind <= VERTICAL; kind++) {
        g_autoptr(GArray) chains = read_chains(page, kind);
        offer_text(page, chains);
    }
    keep_rejected(page, print);
}

char *ds_page_text(const DsPage *page)
{
    GString *text = g_string_new(NULL);
    const DsLine *before = NULL;
    for (guint i = 0; i < page->readings->len; i++) {
        const DsReading *reading = ds_reading_at(page->readings, i);
        const DsLine *line = &reading->line;
        if (!tally_of(reading).characters)
            continue;
        if (before) {
            gboolean apart = drop_from(before, line) < 0 ||
                             drop_from(before, line) > PARAGRAPH_DROP * MAX(before->height, line->height);
            g_string_append(text, on_one_row(before, line) ? " " : apart ? "\n\n" : "\n");
        }
        g_autofree char *words = ds_words_text(reading->words);
        g_string_append(text, words);
        before = line;
    }
    return g_string_free(text, FALSE);
}

DsTally ds_page_tally(const DsPage *page)
{
    return tally_of_all(page->readings);
}

double ds_page_confidence(const DsPage *page)
{
    return ds_tally_mean(ds_page_tally(page));
}
