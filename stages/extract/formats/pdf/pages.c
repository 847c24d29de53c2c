#include "stages/extract/formats/pdf/pages.h"

#include <math.h>

enum {
    DEEPEST_TREE = 2000 /* some mergers put each file a level below the last */
};

/* 7.7.3.4 */
typedef struct {
    int resources_id;
    double media_box[4], crop_box[4];
    double rotation;
} Heritage;

static void read_box(DsPdfObject *node, const char *key, double box[4])
{
    double corners[4] = {0};
    ds_pdf_numbers(ds_pdf_get(node, key), corners, G_N_ELEMENTS(corners));
    for (int i = 0; i < 2 && corners[0] != corners[2] && corners[1] != corners[3]; i++) {
        box[i] = MIN(corners[i], corners[i + 2]);
        box[i + 2] = MAX(corners[i], corners[i + 2]);
    }
}

static void add_page(GArray *pages, int id, const Heritage *heritage)
{
    DsPdfPage page = {id, heritage->resources_id, .rotation = ((int)fmod(heritage->rotation, 360) + 360) % 360};
    for (int i = 0; i < 4; i++)
        page.box[i] = CLAMP(heritage->crop_box[i], heritage->media_box[i % 2], heritage->media_box[i % 2 + 2]);
    g_array_append_val(pages, page);
}

static void add_node(GArray *pages, GHashTable *seen, DsPdfObject *node, Heritage heritage, guint depth)
{
    if (ds_pdf_get(node, "Resources"))
        heritage.resources_id = ds_pdf_id(node);
    read_box(node, "MediaBox", heritage.media_box);
    read_box(node, "CropBox", heritage.crop_box);
    heritage.rotation = ds_pdf_number(ds_pdf_get(node, "Rotate"), heritage.rotation);
    DsPdfObject *kids = ds_pdf_has_name(node, "Type", "Page") ? NULL : ds_pdf_get(node, "Kids");
    if (!kids || depth == DEEPEST_TREE) {
        gboolean is_page = !kids && node && node->kind == DS_PDF_DICTIONARY && !ds_pdf_has_name(node, "Type", "Pages");
        add_page(pages, is_page ? ds_pdf_id(node) : 0, &heritage);
    } else if (ds_pdf_first_visit(seen, node) && ds_pdf_first_listing(seen, kids)) {
        for (guint i = 0; i < ds_pdf_length(kids); i++)
            add_node(pages, seen, ds_pdf_at(kids, i), heritage, depth + 1);
    }
}

GArray *ds_pdf_pages(DsPdf *pdf)
{
    const Heritage letter_paper = {0, {0, 0, 612, 792}, {-G_MAXDOUBLE, -G_MAXDOUBLE, G_MAXDOUBLE, G_MAXDOUBLE}};
    GArray *pages = g_array_new(FALSE, FALSE, sizeof(DsPdfPage));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    DsPdfObject *root = ds_pdf_in_catalog(pdf, "Pages");
    if (root)
        add_node(pages, seen, root, letter_paper, 0);
    return pages;
}

gboolean ds_pdf_lacks_pages(DsPdf *pdf, guint found)
{
    return ds_pdf_number(ds_pdf_get(ds_pdf_in_catalog(pdf, "Pages"), "Count"), 0) > found;
}
