#include "stages/extract/formats/office_xml/relationships.h"

#include "stages/extract/formats/office_xml/properties.h"
#include "stages/extract/formats/office_xml/walk.h"

typedef struct {
    DsWalk walk;
    const char *part;
    DsRelationships *relationships;
} Listing;

static void free_relationship(gpointer data)
{
    DsRelationship *relationship = data;
    g_free(relationship->id);
    g_free(relationship->type);
    g_free(relationship->target);
    g_free(relationship);
}

static void on_relationship(DsXml *xml, gpointer data)
{
    Listing *listing = data;
    const char *id = ds_xml_attribute(xml, "Id");
    const char *type = ds_xml_attribute(xml, "Type");
    const char *target = ds_xml_attribute(xml, "Target");
    /* Office points what the author removed at "NULL". */
    if (!id || !type || !target || !*target || *target == '#' || g_str_has_suffix(target, "NULL"))
        return;
    DsRelationship *relationship = g_new(DsRelationship, 1);
    relationship->id = g_strdup(id);
    relationship->type = g_path_get_basename(type);
    relationship->external =
        g_strcmp0(ds_xml_attribute(xml, "TargetMode"), "External") == 0 || g_uri_peek_scheme(target);
    relationship->target = relationship->external ? g_strdup(target) : ds_part_resolve(listing->part, target);
    g_ptr_array_add(listing->relationships->all, relationship);
    g_hash_table_insert(listing->relationships->by_id, relationship->id, relationship);
}

static void free_relationships(gpointer data)
{
    DsRelationships *relationships = data;
    g_hash_table_unref(relationships->by_id);
    g_ptr_array_unref(relationships->all);
    g_clear_error(&relationships->damage);
    g_free(relationships);
}

static DsRelationships *read_relationships(DsPackage *package, const char *part)
{
    static const DsRule rules[] = {{DS_ANY_NS, "Relationship", .start = on_relationship}, {0}};
    DsRelationships *relationships = g_new0(DsRelationships, 1);
    relationships->all = g_ptr_array_new_with_free_func(free_relationship);
    relationships->by_id = g_hash_table_new(g_str_hash, g_str_equal);
    const char *slash = strrchr(part, '/');
    int folder_size = slash ? (int)(slash + 1 - part) : 0;
    g_autofree char *name = g_strdup_printf("%.*s_rels/%s.rels", folder_size, part, part + folder_size);
    Listing listing = {{rules}, part, relationships};
    if (ds_package_find(package, name))
        ds_walk_part(&listing.walk, package, name, &relationships->damage);
    return relationships;
}

const DsRelationships *ds_relationships_of(DsPackage *package, const char *part)
{
    GHashTable *parsed = ds_package_relationships(package, free_relationships);
    if (!g_hash_table_contains(parsed, part))
        g_hash_table_insert(parsed, g_strdup(part), read_relationships(package, part));
    return g_hash_table_lookup(parsed, part);
}

const char *ds_relationships_target(const DsRelationships *relationships, const char *type, const char *usual)
{
    for (guint i = 0; i < relationships->all->len; i++) {
        const DsRelationship *relationship = relationships->all->pdata[i];
        if (!relationship->external && g_str_equal(relationship->type, type))
            return relationship->target;
    }
    return usual;
}

char *ds_relationships_owner(const char *name)
{
    const char *folder = g_strrstr(name, "_rels/");
    if (!folder || !g_str_has_suffix(name, ".rels"))
        return NULL;
    const char *base = folder + strlen("_rels/");
    return g_strdup_printf("%.*s%.*s", (int)(folder - name), name, (int)(strlen(base) - strlen(".rels")), base);
}

void ds_relationships_describe(DsPackage *package, DsMetadata *metadata)
{
    const DsRelationships *root = ds_relationships_of(package, "");
    ds_properties_of_part(package, ds_relationships_target(root, "core-properties", "docProps/core.xml"), metadata);
    ds_properties_of_part(package, ds_relationships_target(root, "extended-properties", "docProps/app.xml"), metadata);
    ds_properties_of_part(package, ds_relationships_target(root, "custom-properties", "docProps/custom.xml"), metadata);
}
