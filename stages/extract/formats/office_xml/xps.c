/* XPS and OpenXPS (ECMA-388): pages of placed runs of glyphs, which are joined into words and lines by position. */
#include <math.h>

#include "stages/extract/formats/office_xml/reader.h"
#include "stages/extract/formats/office_xml/relationships.h"
#include "stages/extract/formats/office_xml/walk.h"
#include "stages/extract/formats/office_xml/xps_fonts.h"

/* In ems. A glyph whose font is lost may be this much wider than the usual one. */
#define USUAL_ADVANCE 0.52
#define ADVANCE_DOUBT 0.45
#define WORD_GAP 0.15
#define LINE_GAP 0.6

#define MAX_DEPTH 3 /* the sequence, a document, a page */

/* Maps (x, y) to (x * m[0] + y * m[2] + m[4], x * m[1] + y * m[3] + m[5]). */
typedef struct {
    double m[6];
} Matrix;

typedef struct {
    double x, y;
} Point;

typedef struct {
    DsWalk walk;
    DsPackage *package;
    DsXpsFonts *fonts;
    GHashTable *seen;
    const char *part;
    guint depth;
    GArray *canvases; /* Matrix: to the page, from each open canvas */
    gboolean in_canvas_transform;
    Point end;    /* of the last run */
    double doubt; /* how far its true end may be from `end` */
} Page;

static void read_part(const Page *from, const char *reference);

static Matrix transformed(Matrix outer, const char *numbers)
{
    Matrix inner = {{1, 0, 0, 1, 0, 0}}, product;
    char *at = (char *)numbers;
    for (gsize i = 0; at && *numbers != '{' && i < G_N_ELEMENTS(inner.m); i++)
        inner.m[i] = g_ascii_strtod(at + strspn(at, ", "), &at);
    for (gsize i = 0; i < G_N_ELEMENTS(inner.m); i++)
        product.m[i] =
            inner.m[i & ~1] * outer.m[i % 2] + inner.m[i | 1] * outer.m[2 + i % 2] + (i >= 4 ? outer.m[i] : 0);
    return product;
}

static Matrix *canvas_of(Page *page)
{
    return &g_array_index(page->canvases, Matrix, page->canvases->len - 1);
}

static void on_canvas(DsXml *xml, gpointer data)
{
    Page *page = data;
    Matrix matrix = transformed(*canvas_of(page), ds_xml_attribute(xml, "RenderTransform"));
    g_array_append_val(page->canvases, matrix);
}

static void on_canvas_end(gpointer data)
{
    GArray *canvases = ((Page *)data)->canvases;
    g_array_set_size(canvases, canvases->len - 1);
}

static void on_canvas_transform(DsXml *xml, gpointer data)
{
    ((Page *)data)->in_canvas_transform = TRUE;
}

static void on_matrix(DsXml *xml, gpointer data)
{
    Page *page = data;
    if (page->in_canvas_transform)
        *canvas_of(page) = transformed(*canvas_of(page), ds_xml_attribute(xml, "Matrix"));
    page->in_canvas_transform = FALSE;
}

static double number_of(DsXml *xml, const char *attribute)
{
    const char *value = ds_xml_attribute(xml, attribute);
    return value ? g_ascii_strtod(value, NULL) : 0;
}

/* By the next entry of Indices ("glyph,advance;...") or else the font, in ems; negative if neither says. */
static double take_advance(DsXpsFonts *fonts, const char **indices, gunichar character)
{
    const char *entry = *indices, *end = strchrnul(entry, ';');
    const char *comma = memchr(entry, ',', end - entry);
    *indices = *end ? end + 1 : end;
    if (comma && g_ascii_isdigit(comma[1]))
        return g_ascii_strtod(comma + 1, NULL) / 100;
    return ds_xps_fonts_advance(fonts, g_ascii_strtoull(entry, NULL, 10), character);
}

static void on_glyphs(DsXml *xml, gpointer data)
{
    Page *page = data;
    const char *string = ds_xml_attribute(xml, "UnicodeString");
    const char *indices = ds_xml_attribute(xml, "Indices");
    if (!string)
        return;
    string += g_str_has_prefix(string, "{}") ? 2 : 0;
    indices = indices ? indices : "";
    Matrix matrix = transformed(*canvas_of(page), ds_xml_attribute(xml, "RenderTransform"));
    const double *m = matrix.m;
    double x = number_of(xml, "OriginX"), y = number_of(xml, "OriginY");
    Point start = {x * m[0] + y * m[2] + m[4], x * m[1] + y * m[3] + m[5]};
    double size = number_of(xml, "FontRenderingEmSize") * (ds_xml_attribute_int(xml, "BidiLevel", 0) % 2 ? -1 : 1);
    Point em = {size * m[0], size * m[1]};

    double square = em.x * em.x + em.y * em.y + 1e-9;
    double along = ((start.x - page->end.x) * em.x + (start.y - page->end.y) * em.y) / square;
    double across = ((start.y - page->end.y) * em.x - (start.x - page->end.x) * em.y) / square;
    if (fabs(across) > LINE_GAP)
        ds_walk_separate(data, '\n');
    else if (along > page->doubt + WORD_GAP || along < -page->doubt - 1)
        ds_walk_separate(data, ' ');

    const char *font = ds_xml_attribute(xml, "FontUri");
    g_autofree char *font_part = ds_part_resolve(page->part, font ? font : "");
    ds_xps_fonts_use(page->fonts, font_part);
    double width = 0, guessed = 0;
    for (const char *at = string; *at; at = g_utf8_next_char(at)) {
        double advance = take_advance(page->fonts, &indices, g_utf8_get_char(at));
        double usual = g_unichar_iswide(g_utf8_get_char(at)) ? 1 : USUAL_ADVANCE;
        ds_walk_write(data, at, g_utf8_next_char(at) - at);
        if (advance > usual + 1)
            ds_walk_separate(data, ' ');
        width += advance < 0 ? usual : advance;
        guessed += advance < 0;
    }
    page->end = (Point){start.x + width * em.x, start.y + width * em.y};
    page->doubt = ADVANCE_DOUBT * sqrt(guessed);
}

static void on_path(DsXml *xml, gpointer data)
{
    const char *address = ds_xml_attribute(xml, "FixedPage.NavigateUri");
    if (address && g_uri_peek_scheme(address))
        ds_walk_note(data, address);
}

static void on_image(DsXml *xml, gpointer data)
{
    Page *page = data;
    const char *source = ds_xml_attribute(xml, "ImageSource");
    if (!source)
        return;
    /* "{ColorConvertedBitmap image profile}" */
    const char *reference = *source == '{' ? strchrnul(source, ' ') : source;
    reference += strspn(reference, " ");
    g_autofree char *first = g_strndup(reference, *source == '{' ? strcspn(reference, " ") : strlen(reference));
    g_autofree char *resolved = ds_part_resolve(page->part, first);
    const char *name = ds_package_find(page->package, resolved);
    if (name && g_hash_table_add(page->seen, (gpointer)name))
        ds_package_picture(page->package, name, page->walk.text);
}

static void on_reference(DsXml *xml, gpointer data)
{
    const char *source = ds_xml_attribute(xml, "Source");
    if (source)
        read_part(data, source);
}

static const DsRule rules[] = {
    {DS_ANY_NS, "DocumentReference", .start = on_reference},
    {DS_ANY_NS, "PageContent", .start = on_reference},
    {DS_ANY_NS, "ResourceDictionary", .start = on_reference},
    {DS_ANY_NS, "FixedPage", 0, '\n', ds_on_page},
    {DS_ANY_NS, "Canvas", .start = on_canvas, .end = on_canvas_end},
    {DS_ANY_NS, "Canvas.RenderTransform", .start = on_canvas_transform},
    {DS_ANY_NS, "MatrixTransform", .start = on_matrix},
    {DS_ANY_NS, "Glyphs", .start = on_glyphs},
    {DS_ANY_NS, "Path", .start = on_path},
    {DS_ANY_NS, "ImageBrush", .start = on_image},
    {0},
};

static void read_part(const Page *from, const char *reference)
{
    g_autofree char *resolved = ds_part_resolve(from->part, reference);
    const char *name = ds_package_find(from->package, resolved);
    if (from->depth > MAX_DEPTH || ds_text_full(from->walk.text) ||
        (name && !g_hash_table_add(from->seen, (gpointer)name)))
        return;
    g_autoptr(GArray) canvases = g_array_new(FALSE, FALSE, sizeof(Matrix));
    g_array_append_vals(canvases, &(Matrix){{1, 0, 0, 1, 0, 0}}, 1);
    Page page = {{rules, from->walk.text}, from->package, from->fonts, from->seen, resolved, from->depth + 1, canvases};
    GError *error = NULL;
    ds_walk_part(&page.walk, page.package, resolved, &error);
    ds_part_problem(page.walk.text, resolved, error);
}

static char *sequence_of(DsPackage *package)
{
    const DsRelationships *root = ds_relationships_of(package, "");
    return g_strdup(ds_relationships_target(root, "fixedrepresentation", NULL));
}

static gboolean read_text(DsReader *reader, DsText *text, GError **error)
{
    DsPackage *package = ((DsPackageReader *)reader)->package;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(DsXpsFonts) fonts = ds_xps_fonts_new(package);
    Page root = {{.text = text}, package, fonts, seen, ""};
    g_autofree char *sequence = sequence_of(package);
    if (sequence)
        read_part(&root, sequence);
    const GPtrArray *names = ds_package_names(package);
    for (guint i = 0; i < names->len; i++) {
        if (ds_part_named(names->pdata[i], ".fpage"))
            read_part(&root, names->pdata[i]);
    }
    return ds_package_check(package, error);
}

static const char *probe(DsInput *input)
{
    g_autoptr(DsPackage) package = ds_package_of(input);
    g_autofree char *sequence = package ? sequence_of(package) : NULL;
    return sequence || (package && ds_package_find(package, "Documents/1/Pages/1.fpage"))
               ? "application/vnd.ms-xpsdocument"
               : NULL;
}

static DsReader *open_document(DsInput *input, const char *type, GError **error)
{
    return ds_package_reader_new(input, type, ds_package_of(input), NULL);
}

static void describe(DsReader *reader, DsDescription *description)
{
    ds_relationships_describe(((DsPackageReader *)reader)->package, description->metadata);
}

const DsFormat ds_xps_format = {
    "xps",
    .probe = probe,
    .open = open_document,
    .text = read_text,
    .describe = describe,
    .close = ds_package_reader_close,
};
