#include "stages/extract/ocr/ocr.h"

#include <math.h>

#include "stages/extract/cause.h"
#include "stages/extract/formats/image/image.h"
#include "stages/extract/language_guess.h"
#include "stages/extract/ocr/models.h"
#include "stages/extract/ocr/page.h"
#include "stages/extract/ocr/scripts.h"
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

/* Takes `pix`. */
static gboolean read_picture(DsOcr *ocr, PIX *pix, DsOcrResult *result, GError **error)
{
    gint64 timeout_ms = MIN(ocr->options->timeout_ms, G_MAXINT64 / 2000);
    ocr->engines.deadline = timeout_ms > 0 ? g_get_monotonic_time() + timeout_ms * 1000 : G_MAXINT64;

    g_auto(DsPage) page = {&ocr->engines};
    ds_page_set_picture(&page, pix);
    ds_page_orient(&page, ocr->languages);
    ds_page_read_print(&page);
    ds_page_try_thicker(&page, ocr->languages);
    if (!ocr->options->languages && !is_vertical(page.language))
        read_in_its_own_language(ocr, &page);
    ds_page_arrange(&page);
    try_other_languages(ocr, &page);
    note_missing_script(ocr, &page);
    ds_page_ask_tesseract(&page);

    *result = (DsOcrResult){ds_page_text(&page), lround(ds_page_confidence(&page)), ds_page_is_doubtful(&page)};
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
    PIX *pix = ds_image_decode(image, frame, FALSE, ocr->options->max_pixels, &damage);
    if (pix && !read_picture(ocr, pix, result, error))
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
    return read_picture(ocr, pix, result, error);
}
