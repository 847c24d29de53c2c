#include "stages/extract/formats/office_xml/parts.h"

#include <fnmatch.h>

#include "stages/extract/cursor.h"
#include "stages/extract/formats/office_binary/control.h"
#include "stages/extract/formats/office_binary/vba.h"
#include "stages/extract/formats/office_xml/custom_xml.h"
#include "stages/extract/formats/office_xml/markup.h"
#include "stages/extract/formats/office_xml/numbering.h"
#include "stages/extract/formats/office_xml/workbook.h"
#include "stages/extract/formats/plain/charset.h"
#include "stages/extract/formats/plain/html.h"

#define MAX_DEPTH 16

static const struct {
    const char *type;
    DsRole role;
    const char *usual_name; /* in lower case: finds the part when nothing refers to it any more */
} roles[] = {
    {"image", DS_ROLE_PICTURE, "*/media/image*"},
    {"header", DS_ROLE_MARKUP, "word/header*.xml"},
    {"footer", DS_ROLE_MARKUP, "word/footer*.xml"},
    {"footnotes", DS_ROLE_MARKUP, "word/footnotes.xml"},
    {"endnotes", DS_ROLE_MARKUP, "word/endnotes.xml"},
    {"comments", DS_ROLE_MARKUP, "*/comments*.xml"},
    {"glossaryDocument", DS_ROLE_MARKUP},
    {"chart", DS_ROLE_MARKUP, "*/charts/chart*.xml"},
    {"chartEx", DS_ROLE_MARKUP},
    {"chartUserShapes", DS_ROLE_MARKUP},
    {"diagramData", DS_ROLE_MARKUP, "*/diagrams/data*.xml"},
    {"drawing", DS_ROLE_MARKUP, "xl/drawings/drawing*.xml"},
    {"vmlDrawing", DS_ROLE_MARKUP},
    {"worksheet", DS_ROLE_SHEET, "xl/worksheets/sheet*"},
    {"chartsheet", DS_ROLE_SHEET},
    {"dialogsheet", DS_ROLE_SHEET},
    {"xlMacrosheet", DS_ROLE_SHEET},
    {"xlIntlMacrosheet", DS_ROLE_SHEET},
    {"pivotCacheDefinition", DS_ROLE_MARKUP},
    {"pivotCacheRecords", DS_ROLE_MARKUP},
    {"revisionHeaders", DS_ROLE_MARKUP},
    {"revisionLog", DS_ROLE_MARKUP},
    {"externalLink", DS_ROLE_MARKUP},
    {"connections", DS_ROLE_MARKUP},
    {"person", DS_ROLE_MARKUP},
    {"slide", DS_ROLE_SLIDE, "ppt/slides/slide*.xml"},
    {"notesSlide", DS_ROLE_MARKUP, "ppt/notesslides/notesslide*.xml"},
    {"commentAuthors", DS_ROLE_MARKUP},
    {"authors", DS_ROLE_MARKUP},
    {"slideLayout", DS_ROLE_LAYOUT},
    {"slideMaster", DS_ROLE_TEMPLATE},
    {"notesMaster", DS_ROLE_TEMPLATE},
    {"handoutMaster", DS_ROLE_TEMPLATE},
    {"pages", DS_ROLE_MARKUP},
    {"page", DS_ROLE_SLIDE, "visio/pages/page*.xml"},
    {"master", DS_ROLE_LAYOUT},
    {"customXml", DS_ROLE_CUSTOM_XML},
    {"control", DS_ROLE_MARKUP},
    {"activeXControlBinary", DS_ROLE_CONTROL},
    {"vbaProject", DS_ROLE_MACROS, "*/vbaproject.bin"},
    {"oleObject", DS_ROLE_OLE_OBJECT, "*/embeddings/*"},
    {"package", DS_ROLE_EMBEDDED},
    {"aFChunk", DS_ROLE_EMBEDDED},
    {"audio", DS_ROLE_EMBEDDED},
    {"video", DS_ROLE_EMBEDDED},
    {"media", DS_ROLE_EMBEDDED},
};

struct DsParts {
    GHashTable *seen;     /* names of parts, and external addresses */
    GPtrArray *templates; /* names of parts that wait until the slides are read */
};

DsRole ds_role_of(const char *type, const char *name)
{
    if (g_strcmp0(type, "aFChunk") == 0 && ds_part_named(name, ".htm .html .xhtml .txt"))
        return DS_ROLE_WEB_CHUNK;
    if (g_strcmp0(type, "image") == 0 && ds_part_named(name, ".pdf"))
        return DS_ROLE_EMBEDDED;
    if (g_str_has_suffix(name, ".rels"))
        return DS_ROLE_NONE;
    /* FNM_CASEFOLD would be several times slower. */
    g_autofree char *lower = type ? NULL : g_ascii_strdown(name, -1);
    for (gsize i = 0; i < G_N_ELEMENTS(roles); i++) {
        if (type ? g_str_equal(type, roles[i].type)
                 : roles[i].usual_name && fnmatch(roles[i].usual_name, lower, 0) == 0)
            return roles[i].role;
    }
    return DS_ROLE_NONE;
}

static gboolean is_new(DsPart *part, const char *name)
{
    return g_hash_table_add(part->parts->seen, g_strdup(name));
}

static gboolean read_web_chunk(DsPart *part, GError **error)
{
    g_autoptr(GBytes) bytes = ds_package_read(part->package, part->name, error);
    DsCursor chunk = ds_cursor_of(bytes);
    if (ds_part_named(part->name, ".txt"))
        ds_text_append_charset(part->text, chunk.data, chunk.size, NULL);
    else
        ds_html_read_bytes(chunk.data, chunk.size, NULL, part->text);
    return bytes != NULL;
}

static gboolean read_binary(DsPart *part, void (*read)(GBytes *, DsText *), GError **error)
{
    g_autoptr(GBytes) bytes = ds_package_read(part->package, part->name, error);
    if (bytes)
        read(bytes, part->text);
    return bytes != NULL;
}

static gboolean read_content(DsPart *part, GError **error)
{
    if (part->role == DS_ROLE_WEB_CHUNK)
        return read_web_chunk(part, error);
    if (part->role == DS_ROLE_CUSTOM_XML)
        return ds_custom_xml_read(part, error);
    if (part->role == DS_ROLE_CONTROL || part->role == DS_ROLE_MACROS)
        return read_binary(part, part->role == DS_ROLE_CONTROL ? ds_controls_text : ds_vba_file_text, error);
    if (ds_part_named(part->name, ".bin"))
        return ds_xlsb_read_part(part, error);
    if (part->role == DS_ROLE_WORKBOOK)
        return ds_xlsx_read_workbook(part, error);
    if (part->role == DS_ROLE_SHEET)
        return ds_xlsx_read_sheet(part, error);
    /* Excel writes HTML's unclosed <br> into VML, so errors there mean nothing. */
    return ds_markup_read_part(part, ds_part_named(part->name, ".vml") ? NULL : error);
}

static void follow(DsPart *from, const DsRelationship *relationship);

static void read_part(const DsPart *from, const char *name, DsRole role)
{
    if (ds_text_full(from->text))
        return;
    if (role == DS_ROLE_PICTURE) {
        ds_package_picture(from->package, name, from->text);
        return;
    }
    const DsRelationships *relationships = ds_relationships_of(from->package, name);
    if (relationships->damage)
        ds_part_problem(from->text, name, g_error_copy(relationships->damage));
    DsPart part = *from;
    part.name = name;
    part.role = role;
    part.relationships = relationships;
    part.depth += from->name != NULL;
    if (!from->name)
        ds_numbering_set_parts(part.numbering, part.package, relationships);

    ds_text_separate(part.text, '\n');
    if (role == DS_ROLE_SLIDE)
        ds_text_page(part.text);
    GError *error = NULL;
    read_content(&part, &error);
    ds_part_problem(part.text, name, error);
    for (guint i = 0; i < relationships->all->len; i++)
        follow(&part, relationships->all->pdata[i]);
    ds_text_separate(part.text, '\n');
}

static void follow(DsPart *from, const DsRelationship *relationship)
{
    if (relationship->external) {
        ds_text_separate(from->text, '\n');
        ds_text_append(from->text, ds_part_link(from, relationship->id), -1);
        ds_text_separate(from->text, '\n');
        return;
    }
    DsRole role = ds_role_of(relationship->type, relationship->target);
    /* Slides link to each other and masters to all their layouts, which says nothing of order or use. */
    if (role == DS_ROLE_NONE || role >= DS_ROLE_OLE_OBJECT ||
        (role == DS_ROLE_SLIDE && from->depth > 0 && !g_str_equal(relationship->type, "page")) ||
        (role == DS_ROLE_LAYOUT && from->role != DS_ROLE_SLIDE))
        return;
    const char *name = ds_package_find(from->package, relationship->target);
    GError *error = NULL;
    if (!name)
        ds_fail_cause(&error, DS_CAUSE_DAMAGED, "it is missing");
    else if (from->depth >= MAX_DEPTH)
        ds_fail_cause(&error, DS_CAUSE_DAMAGED, "it lies too many references deep");
    else if (!is_new(from, name))
        return;
    else if (role == DS_ROLE_LAYOUT || role == DS_ROLE_TEMPLATE)
        g_ptr_array_add(from->parts->templates, (gpointer)name);
    else
        read_part(from, name, role);
    ds_part_problem(from->text, relationship->target, error);
}

static const DsRelationship *relationship_of(DsPart *part, const char *id)
{
    return id && part->relationships ? g_hash_table_lookup(part->relationships->by_id, id) : NULL;
}

void ds_part_follow(DsPart *part, const char *id)
{
    const DsRelationship *relationship = relationship_of(part, id);
    if (relationship && !relationship->external)
        follow(part, relationship);
}

const char *ds_part_link(DsPart *part, const char *id)
{
    const DsRelationship *relationship = relationship_of(part, id);
    return relationship && relationship->external && is_new(part, relationship->target) ? relationship->target : NULL;
}

/* And not only short of a reader for some picture. */
static gboolean is_damaged(const DsText *text)
{
    const GPtrArray *problems = ds_text_problems(text);
    return problems->len > 1 || (problems->len && ds_cause_of(problems->pdata[0]) != DS_CAUSE_UNSUPPORTED);
}

/* The pictures of layouts that no slide uses are decoration, so a presentation's count only if it is damaged. */
static void read_strays(DsPart *root, gboolean damaged)
{
    const GPtrArray *names = ds_package_names(root->package);
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        DsRole role = g_hash_table_contains(root->parts->seen, name) ? DS_ROLE_NONE : ds_role_of(NULL, name);
        gboolean is_decoration = role == DS_ROLE_PICTURE && !damaged && g_str_has_prefix(name, "ppt/");
        if (role != DS_ROLE_NONE && role < DS_ROLE_OLE_OBJECT && !is_decoration && is_new(root, name))
            read_part(root, name, role);
    }
}

void ds_parts_read(DsPackage *package, const char *main_part, DsRole role, DsText *text)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) templates = g_ptr_array_new();
    g_autoptr(DsWorkbook) workbook = ds_workbook_new(text);
    g_autoptr(DsNumbering) numbering = ds_numbering_new();
    DsPart root = {&(DsParts){seen, templates}, package, text, .workbook = workbook, .numbering = numbering};
    GError *error = NULL;
    if (!ds_package_check(package, &error))
        ds_text_problem(text, error);
    is_new(&root, main_part);
    read_part(&root, main_part, role);

    root.name = main_part;
    read_strays(&root, is_damaged(text));
    for (guint i = 0; i < templates->len; i++)
        read_part(&root, templates->pdata[i], DS_ROLE_TEMPLATE);
    if (is_damaged(text))
        ds_workbook_show_unused_strings(workbook);
    ds_workbook_show_kept(workbook);
}
