#include "stages/extract/formats/pdf/pictures.h"

#include <math.h>

#include "stages/extract/formats/image/image.h"
#include "stages/extract/formats/pdf/raster.h"

enum {
    FEW_GLYPHS = 10, /* Datashare's bound both for a page without text and for glyphs that may be unmapped */
    STAMP_GLYPHS = 200,
    CURVES_OF_A_WORD = 20,
    CURVES_OF_A_PARAGRAPH = 1500,
    LEAST_JUDGED_LETTERS = 24,
    LEAST_SCAN_PIXELS = 40000,
    LEAST_PIXELS = 1000,
    LEAST_LENGTH = 90, /* points */
    LEAST_BREADTH = 7,
    MOST_REGIONS = 256,
    PAGE_DPI = 300,
    LEAST_DPI = 150,
};

/* Shares of an area. */
static const double least_scan_share = 0.05, background_text_share = 0.04;

/* Images that touch, as the strips or layers of one scan do. */
typedef struct {
    double box[4];
    const DsPlacedImage *image; /* the last */
    guint images;
    double pixels;
    double dpi;
} Region;

typedef struct {
    const DsPagePictures *page;
    const Region *region; /* NULL for the whole page */
} Picture;

static double area(const double box[4])
{
    return (box[2] - box[0]) * (box[3] - box[1]);
}

/* Whether the characters are not those that a reader sees, because a font's map is missing or shifted. */
static gboolean is_nonsense(const DsMarks *marks)
{
    /* For a to z: ten times the binary logarithm of how much likelier than chance it is in Europe's languages. */
    static const int weights[26] = {13, -14, -3, 0,   17, -15, -11, -6, 10,  -20, -12, 2,   -4,
                                    10, 9,   -7, -30, 8,  8,   9,   -1, -12, -14, -30, -14, -17};
    guint counts[256] = {0}; /* 0 for any that is higher */
    for (guint i = 0; i < marks->count; i++)
        counts[marks->glyphs[i].first < G_N_ELEMENTS(counts) ? marks->glyphs[i].first : 0]++;
    guint letters = 0, accented = 0, symbols = 0, shown = marks->count - counts[' '];
    int likelihood = 0;
    for (int i = 0; i < 26; i++) {
        letters += counts['a' + i] + counts['A' + i];
        likelihood += weights[i] * (int)(counts['a' + i] + counts['A' + i]);
    }
    for (guint character = 0xC0; character <= 0xFF; character++)
        accented += counts[character];
    for (const char *symbol = "!\"#&'*;<>?@[\\]^`{}~"; *symbol; symbol++)
        symbols += counts[(guint8)*symbol];
    return marks->longest_unmapped > FEW_GLYPHS || (marks->unmapped > FEW_GLYPHS && marks->unmapped * 10 > shown) ||
           (letters >= LEAST_JUDGED_LETTERS && letters * 3 > shown && likelihood < -(int)letters) ||
           (accented >= LEAST_JUDGED_LETTERS && accented > letters) ||
           (symbols >= LEAST_JUDGED_LETTERS && symbols * 2 > letters && symbols * 5 > shown);
}

static guint count_shown(const DsMarks *marks, guint enough)
{
    guint count = 0;
    for (guint i = 0; i < marks->count && count <= enough; i++)
        count += marks->glyphs[i].first != ' ';
    return count;
}

/* Whether its words may be drawn as outlines. */
static gboolean is_drawn(const DsMarks *marks)
{
    guint shown = count_shown(marks, STAMP_GLYPHS);
    return (shown <= FEW_GLYPHS && (marks->curves >= CURVES_OF_A_WORD || marks->unmapped)) ||
           (shown <= STAMP_GLYPHS && marks->curves >= CURVES_OF_A_PARAGRAPH);
}

static gboolean region_of(const DsPlacedImage *image, const double page[4], Region *region)
{
    const DsMatrix *m = &image->matrix;
    double shown = fabs(m->a * m->d - m->b * m->c);
    *region =
        (Region){{MAX(page[0], m->e + MIN(m->a, 0) + MIN(m->c, 0)), MAX(page[1], m->f + MIN(m->b, 0) + MIN(m->d, 0)),
                  MIN(page[2], m->e + MAX(m->a, 0) + MAX(m->c, 0)), MIN(page[3], m->f + MAX(m->b, 0) + MAX(m->d, 0))},
                 image,
                 1,
                 image->id ? image->pixels : shown,
                 image->id ? 72 * sqrt(image->pixels / shown) : PAGE_DPI};
    return shown > 0 && isfinite(shown) && isfinite(region->dpi) && region->box[2] > region->box[0] &&
           region->box[3] > region->box[1];
}

static gboolean absorb(Region *region, const Region *other)
{
    for (int i = 0; i < 2; i++) {
        if (other->box[i] > region->box[i + 2] + 1 || other->box[i + 2] < region->box[i] - 1)
            return FALSE;
    }
    for (int i = 0; i < 2; i++) {
        region->box[i] = MIN(region->box[i], other->box[i]);
        region->box[i + 2] = MAX(region->box[i + 2], other->box[i + 2]);
    }
    region->images += other->images;
    region->pixels += other->pixels;
    region->dpi = MAX(region->dpi, other->dpi);
    return TRUE;
}

/* Whether the page's text already covers a region: as the hidden result of OCR, or as print on a background. */
static gboolean has_text(const DsMarks *marks, const Region *region)
{
    guint hidden = 0;
    double printed = 0;
    for (guint i = 0; i < marks->count; i++) {
        const DsGlyph *glyph = &marks->glyphs[i];
        if (glyph->first == ' ' || glyph->x < region->box[0] || glyph->x > region->box[2] ||
            glyph->y < region->box[1] || glyph->y > region->box[3])
            continue;
        hidden += glyph->invisible;
        printed += (glyph->right - glyph->left) * MIN(glyph->size, 3 * FEW_GLYPHS);
    }
    return hidden > STAMP_GLYPHS / 4 ||
           (printed > background_text_share * area(region->box) && count_shown(marks, STAMP_GLYPHS) > STAMP_GLYPHS / 4);
}

/* A pasted line or signature has, but not an icon, a rule or a patch of colour. */
static gboolean has_room_for_words(const Region *region)
{
    double width = region->box[2] - region->box[0], height = region->box[3] - region->box[1];
    return region->pixels >= LEAST_PIXELS && MAX(width, height) >= LEAST_LENGTH && MIN(width, height) >= LEAST_BREADTH;
}

static gboolean is_scan_sized(const Region *region, const double page[4])
{
    return region->pixels >= LEAST_SCAN_PIXELS && area(region->box) >= least_scan_share * area(page);
}

/* Stops once there are more than MOST_REGIONS. */
static GArray *find_regions(const DsPagePictures *page)
{
    GArray *regions = g_array_new(FALSE, FALSE, sizeof(Region));
    for (guint i = 0; i < page->marks->images->len && regions->len <= MOST_REGIONS; i++) {
        Region region;
        if (!region_of(&g_array_index(page->marks->images, DsPlacedImage, i), page->page->box, &region))
            continue;
        for (guint j = regions->len; j-- > 0;) {
            if (absorb(&region, &g_array_index(regions, Region, j)))
                g_array_remove_index(regions, j);
        }
        g_array_append_val(regions, region);
    }
    return regions;
}

/* What is drawn as outlines may be of any colour. */
static gboolean has_colour(const DsPagePictures *page, const Region *region)
{
    const GArray *images = page->marks->images;
    for (guint i = 0; i < images->len; i++)
        if (!ds_raster_is_grey(page->pdf, &g_array_index(images, DsPlacedImage, i)))
            return TRUE;
    return !region && (page->marks->curves || !images->len);
}

static gboolean draw_picture(gpointer data, DsRaster *raster, GError **error)
{
    const Picture *picture = data;
    const DsPagePictures *page = picture->page;
    const Region *region = picture->region;
    gint64 most = page->options->max_image_pixels;
    if (region && !ds_image_check_size((guint64)MIN(region->image->pixels, 1e18), 1, most, error))
        return FALSE;
    if (region && region->images == 1 &&
        ds_raster_of_image(page->pdf, region->image, page->page->rotation, most, raster))
        return TRUE;
    return ds_raster_of_page(page->pdf, page->page, region ? region->box : page->page->box,
                             region ? CLAMP(region->dpi, LEAST_DPI, PAGE_DPI) : PAGE_DPI, has_colour(page, region),
                             raster, error);
}

static void give(const DsPagePictures *page, const Region *region, DsText *text)
{
    Picture picture = {page, region};
    ds_text_picture(text, &(DsPicture){.draw = draw_picture, .data = &picture});
}

static gboolean is_new(const DsPagePictures *page, const Region *region)
{
    return region->images > 1 || !region->image->id ||
           g_hash_table_add(page->given, GINT_TO_POINTER(region->image->id));
}

void ds_pictures_write(const DsPagePictures *page, DsText *text)
{
    const DsMarks *marks = page->marks;
    DsOcrStrategy strategy = page->options->ocr_strategy;
    gboolean every_page = strategy == DS_OCR_ONLY || strategy == DS_OCR_AND_TEXT_EXTRACTION;
    if (every_page || (strategy == DS_OCR_AUTO && (is_drawn(marks) || is_nonsense(marks)))) {
        give(page, NULL, text);
        return;
    }
    if (!marks->images->len)
        return;
    g_autoptr(GArray) regions = find_regions(page);
    gboolean without_text = count_shown(marks, FEW_GLYPHS) <= FEW_GLYPHS;
    /* Some scanners store each line or word as an image of its own. */
    if (regions->len > MOST_REGIONS ||
        (regions->len > FEW_GLYPHS && count_shown(marks, STAMP_GLYPHS) <= STAMP_GLYPHS)) {
        give(page, NULL, text);
        return;
    }
    for (guint i = 0; i < regions->len; i++) {
        const Region *region = &g_array_index(regions, Region, i);
        gboolean wanted =
            without_text || strategy == DS_OCR_NO_OCR || (has_room_for_words(region) && !has_text(marks, region));
        /* A scanner may use one image for two pages that are alike, and each then needs its words. */
        if (wanted && ((without_text && is_scan_sized(region, page->page->box)) || is_new(page, region)))
            give(page, region, text);
    }
}
