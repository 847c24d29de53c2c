#include "stages/extract/ocr/ocr.h"

#include <math.h>

#include "stages/extract/cause.h"
#include "stages/extract/formats/image/image.h"
#include "stages/extract/language_guess.h"
#include "stages/extract/ocr/models.h"
#include "stages/extract/ocr/page.h"
#include "stages/extract/ocr/scripts.h"
#include "stages/extract/ocr/views.h"
#include "store/language.h"

#define SECOND_LANGUAGE_MARGIN 6

struct DsOcr {
    const DsOcrOptions *options;
    GStrv installed;
    GStrv languages; /* those asked for, or one for each script */
    DsEngines engines;
};

static gboolean is_vertical(const char *language)
{
    return g_str_has_suffix(language, "_vert");
}

/* A damaged model that nobody asked for counts as missing. */
static GStrv sound_languages(void)
{
    g_autoptr(GStrvBuilder) sound = g_strv_builder_new();
    g_auto(GStrv) installed = ds_ocr_installed_languages();
    for (GStrv language = installed; *language; language++)
        if (ds_ocr_check_languages(*language, NULL))
            g_strv_builder_add(sound, *language);
    return g_strv_builder_end(sound);
}

static GStrv one_for_each_script(GStrv installed)
{
    g_autoptr(GPtrArray) languages = g_ptr_array_new();
    g_ptr_array_add(languages, (char *)ds_ocr_default_language(installed));
    for (const DsScript *script = ds_scripts; script->name; script++) {
        const char *language = ds_script_language(script, installed);
        if (language && !g_ptr_array_find_with_equal_func(languages, language, g_str_equal, NULL))
            g_ptr_array_add(languages, (char *)language);
    }
    g_ptr_array_add(languages, NULL);
    return g_strdupv((GStrv)languages->pdata);
}

/* A language's package may bring a second model for text in columns. */
static GStrv with_vertical_models(GStrv languages, GStrv installed)
{
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    g_strv_builder_addv(all, (const char **)languages);
    for (GStrv language = languages; *language; language++) {
        g_autofree char *vertical = g_strconcat(*language, "_vert", NULL);
        if (g_strv_contains((const char *const *)installed, vertical))
            g_strv_builder_add(all, vertical);
    }
    return g_strv_builder_end(all);
}

DsOcr *ds_ocr_new(const DsOcrOptions *options)
{
    setMsgSeverity(L_SEVERITY_NONE);
    DsOcr *ocr = g_new0(DsOcr, 1);
    ocr->options = options;
    ocr->installed = sound_languages();
    g_auto(GStrv) languages =
        options->languages ? g_strsplit(options->languages, "+", -1) : one_for_each_script(ocr->installed);
    ocr->languages = with_vertical_models(languages, ocr->installed);
    ds_engines_init(&ocr->engines);
    return ocr;
}

void ds_ocr_free(DsOcr *ocr)
{
    ds_engines_clear(&ocr->engines);
    g_strfreev(ocr->languages);
    g_strfreev(ocr->installed);
    g_free(ocr);
}

/* French read as English loses its accents, but is still plainly French. */
static void read_in_its_own_language(DsOcr *ocr, DsPage *page)
{
    g_autofree char *text = ds_page_text(page);
    const char *name = ds_language_name(ds_guess_language(text, strlen(text), &(int){0}));
    if (g_str_equal(name, ds_language_name(NULL)) || g_str_equal(name, ds_language_name(page->language)))
        return;
    for (GStrv language = ocr->installed; *language; language++) {
        if (g_str_equal(ds_language_name(*language), name) &&
            ds_script_of_language(*language) == ds_script_of_language(page->language)) {
            page->language = *language;
            ds_page_read_print(page);
            return;
        }
    }
}

/* Latin words turn up in every script, but other scripts that were not asked for must fit whole lines. */
static void try_other_languages(DsOcr *ocr, DsPage *page)
{
    for (GStrv language = ocr->languages; *language; language++) {
        if (is_vertical(*language) || g_str_equal(*language, page->language))
            continue;
        if (ocr->options->languages || language == ocr->languages)
            ds_page_read_again(page, page->readings, &(DsSecondOpinion){*language, DS_CERTAIN, SECOND_LANGUAGE_MARGIN});
        else
            ds_page_try_script(page, *language);
    }
    for (GStrv language = ocr->languages; *language; language++)
        if (!is_vertical(*language) && ds_script_of_language(*language) && !g_str_equal(*language, page->language))
            ds_page_try_script_on_words(page, *language);
}

static void note_missing_script(DsOcr *ocr, DsPage *page)
{
    const DsScript *script = ds_script_named(ds_page_doubtful_script(page));
    if (!script || ds_script_language(script, ocr->languages))
        return;
    ds_page_drop_doubtful(page);
    g_autofree char *usual = g_strndup(script->languages, strcspn(script->languages, " "));
    g_autofree char *package = ds_ocr_language_package(usual);
    const char *present = ds_script_language(script, ocr->installed);
    if (present)
        ds_fail_cause(&ocr->engines.error, DS_CAUSE_OCR_LANGUAGE, "text in %s script; add %s to --ocrLanguage",
                      script->name, present);
    else
        ds_fail_cause(&ocr->engines.error, DS_CAUSE_OCR_LANGUAGE,
                      "text in %s script; install %s or another language in it%s", script->name, package,
                      ocr->options->languages ? ", and add it to --ocrLanguage" : "");
}

static void read_page(DsOcr *ocr, DsPage *page)
{
    ds_page_orient(page, ocr->languages);
    ds_page_read_print(page);
    ds_page_try_thicker(page, ocr->languages);
    if (!ocr->options->languages && !is_vertical(page->language))
        read_in_its_own_language(ocr, page);
    ds_page_arrange(page);
    try_other_languages(ocr, page);
}

/* What has been read of a picture, in all its views. */
typedef struct {
    GString *text;
    DsTally tally;
    DsDoubt doubt;
} Findings;

static DsDoubt settle_doubts(DsOcr *ocr, DsPage *page)
{
    note_missing_script(ocr, page);
    ds_page_ask_tesseract(page);
    return ds_page_is_doubtful(page) ? DS_DOUBT_MUCH : ds_page_has_stray_writing(page) ? DS_DOUBT_STRAY : DS_DOUBT_NONE;
}

static void add_page(Findings *findings, const DsPage *page, DsDoubt doubt)
{
    g_autofree char *text = ds_page_text(page);
    g_string_append_printf(findings->text, "%s%s", findings->text->len && *text ? "\n\n" : "", text);
    DsTally tally = ds_page_tally(page);
    findings->tally.characters += tally.characters;
    findings->tally.confidence += tally.confidence;
    findings->doubt = MAX(findings->doubt, doubt);
}

/* The result, of DsPage, has taken the place of some of the page's lines. */
static GArray *read_fine_print(DsOcr *ocr, DsPage *page, Findings *findings)
{
    GArray *views = g_array_new(FALSE, FALSE, sizeof(DsPage));
    g_array_set_clear_func(views, (GDestroyNotify)ds_page_clear);
    g_autoptr(GArray) strips = ds_find_fine_strips(page);
    for (guint i = 0; i < strips->len && ds_engines_running(&ocr->engines); i++) {
        const DsFineStrip *strip = &g_array_index(strips, DsFineStrip, i);
        DsPage view = {&ocr->engines};
        ds_page_set_picture(&view, ds_view_enlarged(page, strip));
        read_page(ocr, &view);
        if (!ds_settle_fine_strip(page, strip, &view) ||
            (view.readings->len && (ds_page_is_doubtful(&view) || ds_page_has_stray_writing(&view))))
            findings->doubt = DS_DOUBT_TOO_SMALL;
        ds_pix_replace(&view.pix, NULL);
        ds_pix_replace(&view.binary, NULL);
        ds_pix_replace(&view.freed, NULL);
        g_array_append_val(views, view);
    }
    return views;
}

static void add_hues(DsOcr *ocr, PIX *hues, Findings *findings)
{
    g_auto(DsPage) view = {&ocr->engines};
    ds_page_set_picture(&view, pixClone(hues));
    if (!ds_view_has_word(&view, 0))
        return;
    read_page(ocr, &view);
    gboolean is_print = view.survey.long_chains && view.survey.print_share >= DS_CLEAN_SHARE;
    gboolean unread = is_print && ds_page_is_doubtful(&view);
    ds_view_keep_news(&view, findings->text->str);
    add_page(findings, &view, unread ? DS_DOUBT_STRAY : DS_DOUBT_NONE);
}

static void add_faint_print(DsOcr *ocr, const DsPage *page, Findings *findings)
{
    g_autoptr(BOXA) patches = ds_find_faint_patches(page);
    for (int i = 0; patches && i < boxaGetCount(patches) && ds_engines_running(&ocr->engines); i++) {
        g_autoptr(BOX) patch = boxaGetBox(patches, i, L_CLONE);
        g_auto(DsPage) view = {&ocr->engines};
        ds_page_set_picture(&view, ds_view_faint(page, patch));
        if (!ds_view_has_word(&view, 0) || !ds_view_is_legible(&view, page->language))
            continue;
        read_page(ocr, &view);
        ds_view_keep_news(&view, findings->text->str);
        add_page(findings, &view, DS_DOUBT_NONE);
    }
}

/* Takes `pix`. `hues` may be NULL. */
static gboolean read_picture(DsOcr *ocr, PIX *pix, PIX *hues, DsOcrResult *result, GError **error)
{
    gint64 timeout_ms = MIN(ocr->options->timeout_ms, G_MAXINT64 / 2000);
    ocr->engines.deadline = timeout_ms > 0 ? g_get_monotonic_time() + timeout_ms * 1000 : G_MAXINT64;

    g_auto(DsPage) page = {&ocr->engines}, afar = {&ocr->engines};
    g_autoptr(PIX) original = pix;
    ds_page_set_picture(&page, pixClone(original));
    read_page(ocr, &page);
    if (ds_view_from_afar(&page, original, &afar)) {
        read_page(ocr, &afar);
        ds_settle_large_print(&page, &afar);
    }

    Findings findings = {g_string_new(NULL)};
    g_autoptr(GArray) fine = read_fine_print(ocr, &page, &findings);
    add_page(&findings, &page, settle_doubts(ocr, &page));
    for (guint i = 0; i < fine->len; i++)
        add_page(&findings, &g_array_index(fine, DsPage, i), DS_DOUBT_NONE);
    if (afar.readings) {
        DsDoubt doubt = ds_page_is_doubtful(&afar) ? DS_DOUBT_STRAY : DS_DOUBT_NONE;
        ds_view_keep_news(&afar, findings.text->str);
        add_page(&findings, &afar, doubt);
    }
    add_faint_print(ocr, &page, &findings);
    if (hues)
        add_hues(ocr, hues, &findings);

    *result = (DsOcrResult){g_string_free(findings.text, FALSE), lround(ds_tally_mean(findings.tally)), findings.doubt};
    if (!ocr->engines.error)
        return TRUE;
    g_propagate_error(error, g_steal_pointer(&ocr->engines.error));
    return FALSE;
}

gboolean ds_ocr_read_image(DsOcr *ocr, GBytes *image, guint frame, DsOcrResult *result, GError **error)
{
    *result = (DsOcrResult){0};
    if (!g_bytes_get_size(image)) {
        result->text = g_strdup("");
        return TRUE;
    }
    g_autoptr(GError) damage = NULL;
    g_autoptr(PIX) hues = NULL;
    PIX *pix = ds_image_decode(image, frame, &hues, ocr->options->max_pixels, &damage);
    if (pix && !read_picture(ocr, pix, hues, result, error))
        return FALSE;
    if (!damage)
        return TRUE;
    g_propagate_error(error, g_steal_pointer(&damage));
    return FALSE;
}

gboolean ds_ocr_read_raster(DsOcr *ocr, const DsRaster *raster, DsOcrResult *result, GError **error)
{
    *result = (DsOcrResult){0};
    if (!ds_image_check_size(raster->width, raster->height, ocr->options->max_pixels, error))
        return FALSE;
    PIX *pix = pixCreate(MAX(raster->width, 1), MAX(raster->height, 1), 8);
    const guint8 *pixels = g_bytes_get_data(raster->pixels, NULL);
    for (guint y = 0; pix && raster->width && y < raster->height; y++)
        memcpy(ds_pix_row(pix, y), pixels + (gsize)y * raster->stride, raster->width);
    pixEndianByteSwap(pix);
    pixSetResolution(pix, raster->x_dpi, raster->y_dpi);
    ds_image_square_pixels(&pix);
    g_autoptr(PIX) hues = raster->hues ? pixClone(raster->hues) : NULL;
    if (hues) {
        pixSetResolution(hues, raster->x_dpi, raster->y_dpi);
        ds_image_square_pixels(&hues);
    }
    return read_picture(ocr, pix, hues, result, error);
}
