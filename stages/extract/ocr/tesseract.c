#include "stages/extract/ocr/tesseract.h"

#include <tesseract/capi.h>

#include "stages/extract/ocr/models.h"

/* Layout costs by the pixel, and needs glyphs no higher than this. */
#define LAYOUT_GLYPH 9

/* Tesseract takes its sense of size from the resolution: body text is about this many glyph heights to the inch. */
#define GLYPHS_PER_INCH 13
#define MIN_DPI 70
#define LINE_DPI 300

/* In heights of the line. */
#define WIDE_GAP 2
#define OVERSIZE 2.0

#define MAX_READERS 4
#define MIN_SCRIPT_CONFIDENCE 0.5

/* That confidence only compares scripts, and on joined handwriting Arabic wins. But letters that are really known fit
 * better one way up: printed Arabic scores over 3, and handwriting about 1. Square scripts score little either way. */
#define MIN_ARABIC_ORIENTATION_CONFIDENCE 2.5

/* Declared here because only some compilers have <omp.h>. */
void omp_set_max_active_levels(int levels);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(TessPageIterator, TessPageIteratorDelete)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TessResultIterator, TessResultIteratorDelete)

struct DsTesseract {
    TessBaseAPI *layout; /* has no model */
    GHashTable *readers; /* by their languages */
};

DsTesseract *ds_tesseract_new(void)
{
    DsTesseract *tesseract = g_new0(DsTesseract, 1);
    tesseract->readers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)TessBaseAPIDelete);
    return tesseract;
}

void ds_tesseract_free(DsTesseract *tesseract)
{
    g_clear_pointer(&tesseract->layout, TessBaseAPIDelete);
    g_hash_table_unref(tesseract->readers);
    g_free(tesseract);
}

static TessBaseAPI *new_engine(void)
{
    omp_set_max_active_levels(0);
    TessBaseAPI *engine = TessBaseAPICreate();
    TessBaseAPISetVariable(engine, "debug_file", "/dev/null");
    return engine;
}

static TessBaseAPI *reader_of(DsTesseract *tesseract, const char *languages)
{
    TessBaseAPI *engine = g_hash_table_lookup(tesseract->readers, languages);
    if (engine)
        return engine;
    if (g_hash_table_size(tesseract->readers) == MAX_READERS)
        g_hash_table_remove_all(tesseract->readers);

    g_autofree char *folder = ds_ocr_model_folder();
    engine = new_engine();
    if (TessBaseAPIInit3(engine, folder, languages) != 0) {
        TessBaseAPIDelete(engine);
        return NULL;
    }
    g_hash_table_insert(tesseract->readers, g_strdup(languages), engine);
    return engine;
}

static void end_line(GArray *lines, GArray *words, float slope, gboolean light)
{
    if (!words->len)
        return;
    DsLine line = ds_line_around((const DsBox *)words->data, words->len, slope);
    line.light = light;
    g_array_append_val(lines, line);
    g_array_set_size(words, 0);
}

/* An initial capital, or a blot, is read apart from the words beside it. */
static gboolean breaks_line(const GArray *words, const DsBox *word, float line_height)
{
    const DsBox *last = &g_array_index(words, DsBox, words->len - 1);
    int height = word->bottom - word->top, last_height = last->bottom - last->top;
    gboolean oversize = MAX(height, last_height) > OVERSIZE * MAX(line_height, MIN(height, last_height));
    return oversize || MAX(word->start - last->end, last->start - word->end) > WIDE_GAP * MAX(line_height, height);
}

/* `mirror` is the width of a picture that was flipped, or 0. */
static void list_lines(TessPageIterator *at, int scale, int mirror, const DsSurvey *survey, GArray *lines)
{
    g_autoptr(GArray) words = g_array_new(FALSE, FALSE, sizeof(DsBox));
    float slope = 0;
    do {
        DsBox box;
        if (!TessPageIteratorBoundingBox(at, RIL_WORD, &box.start, &box.top, &box.end, &box.bottom) ||
            TessPageIteratorBlockType(at) >= PT_FLOWING_IMAGE || TessPageIteratorBlockType(at) == PT_VERTICAL_TEXT ||
            box.end <= box.start)
            continue;
        if (mirror)
            box = (DsBox){mirror - box.end, mirror - box.start, box.top, box.bottom};
        box = (DsBox){box.start * scale, box.end * scale, box.top * scale, box.bottom * scale};

        gboolean new_line = TessPageIteratorIsAtBeginningOf(at, RIL_TEXTLINE);
        if (new_line || (words->len && breaks_line(words, &box, survey->glyph_height * 1.7f)))
            end_line(lines, words, slope, survey->light);
        int x1, y1, x2, y2;
        if (new_line && TessPageIteratorBaseline(at, RIL_TEXTLINE, &x1, &y1, &x2, &y2))
            slope = x2 - x1 > 4 * ABS(y2 - y1) ? (float)(mirror ? y1 - y2 : y2 - y1) / (x2 - x1) : 0;
        g_array_append_val(words, box);
    } while (TessPageIteratorNext(at, RIL_WORD));
    end_line(lines, words, slope, survey->light);
}

GArray *ds_tesseract_layout(DsTesseract *tesseract, PIX *binary, const DsSurvey *survey, gboolean right_to_left)
{
    if (!tesseract->layout) {
        tesseract->layout = new_engine();
        TessBaseAPIInitForAnalysePage(tesseract->layout);
        TessBaseAPISetPageSegMode(tesseract->layout, PSM_AUTO_ONLY);
        TessBaseAPISetVariable(tesseract->layout, "textord_tabfind_vertical_text", "0");
        TessBaseAPISetVariable(tesseract->layout, "textord_all_prop", "1");
    }

    g_autoptr(PIX) ink = survey->light ? pixInvert(NULL, binary) : pixClone(binary);
    int scale = 1;
    for (; survey->glyph_height / scale >= 2 * LAYOUT_GLYPH; scale *= 2)
        ds_pix_replace(&ink, pixReduceRankBinary2(ink, 2, NULL));

    /* Without a model it orders columns from the left. */
    if (right_to_left)
        ds_pix_replace(&ink, pixFlipLR(NULL, ink));

    GArray *lines = g_array_new(FALSE, FALSE, sizeof(DsLine));
    if (!ink || MAX(pixGetWidth(ink), pixGetHeight(ink)) > G_MAXINT16)
        return lines;
    TessBaseAPISetImage2(tesseract->layout, ink);
    TessBaseAPISetSourceResolution(tesseract->layout, MAX(survey->glyph_height / scale * GLYPHS_PER_INCH, MIN_DPI));
    g_autoptr(TessPageIterator) words = TessBaseAPIAnalyseLayout(tesseract->layout);
    if (words)
        list_lines(words, scale, right_to_left ? pixGetWidth(ink) : 0, survey, lines);
    TessBaseAPIClear(tesseract->layout);
    return lines;
}

static int compare_starts(gconstpointer a, gconstpointer b)
{
    float first = ((const DsWord *)a)->start, second = ((const DsWord *)b)->start;
    return (first > second) - (first < second);
}

DsWords *ds_tesseract_read_line(DsTesseract *tesseract, const char *languages, PIX *line)
{
    TessBaseAPI *engine = reader_of(tesseract, languages);
    if (!engine)
        return NULL;
    TessBaseAPISetPageSegMode(engine, PSM_SINGLE_LINE);
    TessBaseAPISetImage2(engine, line);
    TessBaseAPISetSourceResolution(engine, LINE_DPI);

    DsWords *words = ds_words_new();
    g_autoptr(TessResultIterator) at = TessBaseAPIRecognize(engine, NULL) == 0 ? TessBaseAPIGetIterator(engine) : NULL;
    for (gboolean more = at != NULL; more; more = TessResultIteratorNext(at, RIL_WORD)) {
        char *text = TessResultIteratorGetUTF8Text(at, RIL_WORD);
        int left, top, right, bottom;
        if (text && *text != ' ' && *text &&
            TessPageIteratorBoundingBox(TessResultIteratorGetPageIterator(at), RIL_WORD, &left, &top, &right,
                                        &bottom)) {
            DsWord word = {ds_word_as_seen(text), (float)left / pixGetWidth(line), (float)right / pixGetWidth(line),
                           TessResultIteratorConfidence(at, RIL_WORD), TessResultIteratorWordIsFromDictionary(at)};
            g_array_append_val(words, word);
        }
        TessDeleteText(text);
    }
    TessBaseAPIClear(engine);
    g_array_sort(words, compare_starts);
    return words;
}

const char *ds_tesseract_script(DsTesseract *tesseract, PIX *lines)
{
    TessBaseAPI *engine = reader_of(tesseract, "osd");
    if (!engine)
        return NULL;
    TessBaseAPISetPageSegMode(engine, PSM_OSD_ONLY);
    TessBaseAPISetImage2(engine, lines);
    TessBaseAPISetSourceResolution(engine, LINE_DPI);

    const char *script = NULL;
    int degrees;
    float degrees_confidence = 0, confidence = 0;
    TessBaseAPIDetectOrientationScript(engine, &degrees, &degrees_confidence, &script, &confidence);
    TessBaseAPIClear(engine);
    if (g_strcmp0(script, "Arabic") == 0 && degrees_confidence < MIN_ARABIC_ORIENTATION_CONFIDENCE)
        return NULL;
    return confidence >= MIN_SCRIPT_CONFIDENCE ? script : NULL;
}
