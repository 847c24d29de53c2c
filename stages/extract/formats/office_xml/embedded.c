#include "stages/extract/formats/office_xml/embedded.h"

#include "stages/extract/formats/office_binary/records.h"
#include "stages/extract/formats/office_xml/parts.h"
#include "stages/extract/formats/office_xml/walk.h"

/* [MS-EMF] 2.3.3.1: the type, the size and the size of the data come first. */
#define EMR_COMMENT 70
#define EMR_COMMENT_DATA 12

/* Word draws an embedded file as an icon, whose picture alone holds the file's name. */
typedef struct {
    DsWalk walk;
    char *picture;     /* the relationship id of the last one */
    GHashTable *icons; /* from an object's relationship id to its picture's */
} Icons;

static void on_picture(DsXml *xml, gpointer data)
{
    Icons *icons = data;
    g_free(icons->picture);
    icons->picture = g_strdup(ds_xml_attribute_ns(xml, DS_NS_RELATIONSHIP, "id"));
}

static void on_object(DsXml *xml, gpointer data)
{
    Icons *icons = data;
    const char *id = ds_xml_attribute_ns(xml, DS_NS_RELATIONSHIP, "id");
    if (id && icons->picture)
        g_hash_table_insert(icons->icons, g_strdup(id), g_steal_pointer(&icons->picture));
}

static gboolean is_metafile(gconstpointer relationship, gconstpointer unused)
{
    return ds_part_named(((const DsRelationship *)relationship)->target, ".emf");
}

static GHashTable *find_icons(DsPackage *package, const char *part)
{
    static const DsRule rules[] = {
        {DS_NS_VML, "imagedata", .start = on_picture}, {DS_ANY_NS, "OLEObject", .start = on_object}, {0}};
    Icons icons = {{rules}, .icons = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    if (g_str_has_prefix(part, "word/") &&
        g_ptr_array_find_with_equal_func(ds_relationships_of(package, part)->all, NULL, is_metafile, NULL))
        ds_walk_part(&icons.walk, package, part, NULL);
    g_free(icons.picture);
    return icons.icons;
}

/* The name is the comment that follows one saying "IconOnly". */
static char *name_in_icon(DsPackage *package, const DsRelationship *picture)
{
    g_autoptr(GBytes) bytes =
        picture && ds_part_named(picture->target, ".emf") ? ds_package_read(package, picture->target, NULL) : NULL;
    gboolean is_next = FALSE;
    for (DsCursor metafile = ds_cursor_of(bytes); ds_u32_at(metafile, metafile.offset + 4) > 0;) {
        DsCursor record = ds_cursor_sub(&metafile, ds_u32_at(metafile, metafile.offset + 4));
        if (ds_cursor_u32(&record) != EMR_COMMENT || !ds_cursor_seek(&record, EMR_COMMENT_DATA))
            continue;
        g_autofree char *comment = ds_decode(ds_take_terminated(&record, 2), DS_UTF16LE);
        if (is_next)
            return *comment ? g_steal_pointer(&comment) : NULL;
        is_next = g_str_equal(comment, "IconOnly");
    }
    return NULL;
}

static void list_those_of(DsPackageReader *reader, const char *owner, GHashTable *listed, GHashTable *referenced)
{
    const DsRelationships *relationships = ds_relationships_of(reader->package, owner);
    g_autoptr(GHashTable) icons = NULL;
    g_autofree char *base = g_path_get_basename(owner);
    *strchrnul(base, '.') = '\0';
    for (guint i = 0; i < relationships->all->len; i++) {
        const DsRelationship *relationship = relationships->all->pdata[i];
        DsRole role = relationship->external ? DS_ROLE_NONE : ds_role_of(relationship->type, relationship->target);
        const char *part = relationship->external ? NULL : ds_package_find(reader->package, relationship->target);
        g_hash_table_add(referenced, (gpointer)part);
        /* One that is missing is listed too, and so becomes a gap. */
        if (role < DS_ROLE_OLE_OBJECT || (part && !g_hash_table_add(listed, (gpointer)part)))
            continue;
        if (!icons)
            icons = find_icons(reader->package, owner);
        const char *icon = g_hash_table_lookup(icons, relationship->id);
        g_autofree char *name =
            name_in_icon(reader->package, icon ? g_hash_table_lookup(relationships->by_id, icon) : NULL);
        g_autofree char *id = g_str_has_prefix(base, "slide") ? g_strconcat(base, "_", relationship->id, NULL)
                                                              : g_strdup(relationship->id);
        ds_package_reader_embed(reader, relationship->target, name, id,
                                role == DS_ROLE_OLE_OBJECT && ds_part_named(relationship->target, ".bin"));
    }
}

/* For a part that nothing refers to: an object that lost its relationship, or a file that someone added to the zip. */
static gboolean is_foreign(const char *name)
{
    DsRole role = ds_role_of(NULL, name);
    return role == DS_ROLE_OLE_OBJECT ||
           (role == DS_ROLE_NONE && !ds_part_named(name, ".xml .rels .bin .vml .odttf .fntdata") &&
            !g_str_has_prefix(name, "[trash]/") && !g_str_has_prefix(name, "docProps/"));
}

void ds_ooxml_list_embedded(DsPackageReader *reader)
{
    const GPtrArray *names = ds_package_names(reader->package);
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) referenced = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *owner = ds_relationships_owner(names->pdata[i]);
        if (owner)
            list_those_of(reader, owner, listed, referenced);
    }
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        if (!g_hash_table_contains(referenced, name) && is_foreign(name))
            ds_package_reader_embed(reader, name, NULL, NULL, ds_part_named(name, ".bin"));
    }
}
