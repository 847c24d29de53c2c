#include "stages/extract/formats/pdf/attachments.h"

enum {
    DEEPEST_TREE = 100
};

typedef struct {
    GHashTable *seen;
    GArray *attachments;
    GArray *missing; /* they come last, so that the positions of the others do not depend on them */
} Walk;

/* A file specification (7.11.3) may hold a file for each system. */
static void add_attachment(Walk *walk, DsPdfObject *specification, DsPdfObject *fallback_name)
{
    static const char *const systems[] = {"F", "UF", "Mac", "DOS", "Unix"};
    DsPdfObject *files = ds_pdf_get(specification, "EF");
    for (gsize i = 0; files && i < G_N_ELEMENTS(systems); i++) {
        DsPdfObject *file = ds_pdf_lookup(files, systems[i]);
        if (!ds_pdf_id(file) || !ds_pdf_first_visit(walk->seen, file))
            continue;
        DsPdfObject *name = ds_pdf_get(specification, systems[i]), *unicode = ds_pdf_get(specification, "UF");
        g_autofree char *unicode_name = ds_pdf_text(unicode);
        /* Tika prefers the plain name, but that cannot hold one in another script. */
        if (!name || (unicode_name && !g_str_is_ascii(unicode_name)))
            name = unicode ? unicode : fallback_name;
        DsPdfAttachment attachment = {ds_pdf_id(file), ds_pdf_text(name),
                                      ds_pdf_text(ds_pdf_get(specification, "Desc"))};
        g_array_append_val(ds_pdf_is_stream(ds_pdf_resolve(file)) ? walk->attachments : walk->missing, attachment);
    }
}

/* 7.9.6 */
static void add_name_tree(Walk *walk, DsPdfObject *node, guint depth)
{
    if (depth == DEEPEST_TREE || !ds_pdf_first_visit(walk->seen, node))
        return;
    DsPdfObject *names = ds_pdf_get(node, "Names"), *kids = ds_pdf_get(node, "Kids");
    for (guint i = 0; i + 1 < ds_pdf_length(names); i += 2) {
        add_attachment(walk, ds_pdf_at(names, i + 1), ds_pdf_at(names, i));
    }
    if (!ds_pdf_first_listing(walk->seen, kids))
        return;
    for (guint i = 0; i < ds_pdf_length(kids); i++)
        add_name_tree(walk, ds_pdf_at(kids, i), depth + 1);
}

static void add_associated_files(Walk *walk, DsPdfObject *files)
{
    for (guint i = 0; i < ds_pdf_length(files); i++)
        add_attachment(walk, ds_pdf_at(files, i), NULL);
}

static void add_page_attachments(Walk *walk, DsPdfObject *page)
{
    add_associated_files(walk, ds_pdf_get(page, "AF"));
    DsPdfObject *annotations = ds_pdf_get(page, "Annots");
    for (guint i = 0; i < ds_pdf_length(annotations); i++) {
        DsPdfObject *annotation = ds_pdf_at(annotations, i);
        add_attachment(walk, ds_pdf_get(annotation, "FS"), NULL);
        add_name_tree(walk, ds_pdf_get(ds_pdf_get(annotation, "RichMediaContent"), "Assets"), 0);
    }
}

static void clear_attachment(gpointer data)
{
    DsPdfAttachment *attachment = data;
    g_free(attachment->name);
    g_free(attachment->description);
}

GArray *ds_pdf_attachments(DsPdf *pdf, const GArray *pages)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) missing = g_array_new(FALSE, FALSE, sizeof(DsPdfAttachment));
    Walk walk = {seen, g_array_new(FALSE, FALSE, sizeof(DsPdfAttachment)), missing};
    g_array_set_clear_func(walk.attachments, clear_attachment);
    add_name_tree(&walk, ds_pdf_get(ds_pdf_in_catalog(pdf, "Names"), "EmbeddedFiles"), 0);
    add_associated_files(&walk, ds_pdf_in_catalog(pdf, "AF"));
    for (guint i = 0; i < pages->len; i++) {
        ds_pdf_release_objects(pdf);
        add_page_attachments(&walk, ds_pdf_by_id(pdf, g_array_index(pages, DsPdfPage, i).id));
    }
    return g_array_append_vals(walk.attachments, missing->data, missing->len);
}
