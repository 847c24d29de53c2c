#include "stages/extract/formats/office_xml/package.h"

#include "stages/extract/formats/archive/decoder.h"
#include "stages/extract/formats/office_binary/metafile.h"
#include "stages/extract/formats/office_xml/walk.h"

struct DsPackage {
    DsZip *zip;
    GHashTable *added; /* name to GBytes */
    GPtrArray *names;
    GHashTable *relationships;
    gboolean has_pieces, sought_pieces;
    GError *damage;
    DsPartFilter filter;
    gpointer filter_data;
    GDestroyNotify free_filter_data;
    DsInput inner; /* owns an inner zip */
    GBytes *inner_head;
};

DsPackage *ds_package_new(void)
{
    DsPackage *package = g_new0(DsPackage, 1);
    package->added = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
    return package;
}

DsPackage *ds_package_of(DsInput *input)
{
    DsZip *zip = ds_zip_of(input);
    if (!zip)
        return NULL;
    DsPackage *package = ds_package_new();
    package->zip = zip;
    return package;
}

DsPackage *ds_package_new_inner(const DsInput *outer, DsSource *source, GError **error)
{
    if (!source)
        return NULL;
    g_autoptr(DsPackage) package = ds_package_new();
    package->inner = *outer;
    package->inner.source = source;
    package->inner.shared = NULL;
    package->inner_head = ds_source_slice(source, 0, DS_HEAD_SIZE);
    package->inner.head = g_bytes_get_data(package->inner_head, &package->inner.head_size);
    package->zip = package->inner.head_size ? ds_zip_of(&package->inner) : NULL;
    if (package->zip)
        return g_steal_pointer(&package);
    ds_fail_cause(error, DS_CAUSE_DAMAGED, "the package inside it is no zip file");
    return NULL;
}

void ds_package_free(DsPackage *package)
{
    if (package->filter)
        package->free_filter_data(package->filter_data);
    g_datalist_clear(&package->inner.shared);
    g_clear_pointer(&package->inner.source, ds_source_unref);
    g_clear_pointer(&package->inner_head, g_bytes_unref);
    g_clear_pointer(&package->names, g_ptr_array_unref);
    g_clear_pointer(&package->relationships, g_hash_table_unref);
    g_clear_error(&package->damage);
    g_hash_table_unref(package->added);
    g_free(package);
}

void ds_package_add(DsPackage *package, const char *name, GBytes *bytes)
{
    g_hash_table_insert(package->added, g_strdup(name), bytes);
}

GHashTable *ds_package_relationships(DsPackage *package, GDestroyNotify free_value)
{
    if (!package->relationships)
        package->relationships = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_value);
    return package->relationships;
}

void ds_package_set_filter(DsPackage *package, DsPartFilter filter, gpointer data, GDestroyNotify free_data)
{
    package->filter = filter;
    package->filter_data = data;
    package->free_filter_data = free_data;
}

/* Printers store a part as numbered pieces (ECMA-376 part 2, "Interleaving"). */
static const DsZipEntry *find_piece(DsZip *zip, const char *name, guint number)
{
    g_autofree char *piece = g_strdup_printf("%s/[%u].piece", name, number);
    g_autofree char *last = g_strdup_printf("%s/[%u].last.piece", name, number);
    const DsZipEntry *entry = ds_zip_find(zip, piece);
    return entry ? entry : ds_zip_find(zip, last);
}

static gboolean has_pieces(DsPackage *package)
{
    const GPtrArray *entries = ds_zip_entries(package->zip);
    for (guint i = 0; !package->sought_pieces && i < entries->len; i++)
        package->has_pieces |= ds_part_named(((DsZipEntry *)entries->pdata[i])->name, ".piece");
    package->sought_pieces = TRUE;
    return package->has_pieces;
}

static gboolean join_pieces(DsPackage *package, const char *name)
{
    g_autoptr(GByteArray) joined = g_byte_array_new();
    const DsZipEntry *entry;
    for (guint i = 0; (entry = find_piece(package->zip, name, i)); i++) {
        g_autoptr(GBytes) piece = ds_zip_read(package->zip, entry, DS_PART_LIMIT - joined->len, NULL);
        if (!piece)
            break;
        g_byte_array_append(joined, g_bytes_get_data(piece, NULL), g_bytes_get_size(piece));
    }
    if (!joined->len)
        return FALSE;
    ds_package_add(package, name, g_byte_array_free_to_bytes(g_steal_pointer(&joined)));
    return TRUE;
}

static const char *find_exactly(DsPackage *package, const char *name)
{
    gpointer added = NULL;
    if (g_hash_table_lookup_extended(package->added, name, &added, NULL) || !package->zip)
        return added;
    const DsZipEntry *entry = ds_zip_find(package->zip, name);
    if (entry)
        return entry->name;
    return has_pieces(package) && join_pieces(package, name) ? find_exactly(package, name) : NULL;
}

const char *ds_package_find(DsPackage *package, const char *name)
{
    const char *found = find_exactly(package, name);
    g_autofree char *unescaped = !found && strchr(name, '%') ? g_uri_unescape_string(name, NULL) : NULL;
    return unescaped ? find_exactly(package, unescaped) : found;
}

static int compare_names(gconstpointer a, gconstpointer b)
{
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

const GPtrArray *ds_package_names(DsPackage *package)
{
    if (package->names)
        return package->names;
    package->names = g_ptr_array_new();
    if (package->zip) {
        const GPtrArray *entries = ds_zip_entries(package->zip);
        for (guint i = 0; i < entries->len; i++)
            g_ptr_array_add(package->names, ((DsZipEntry *)entries->pdata[i])->name);
    } else {
        GHashTableIter added;
        g_hash_table_iter_init(&added, package->added);
        for (gpointer name; g_hash_table_iter_next(&added, &name, NULL);)
            g_ptr_array_add(package->names, name);
    }
    g_ptr_array_sort(package->names, compare_names);
    return package->names;
}

DsStream *ds_package_open(DsPackage *package, const char *name, GError **error)
{
    const char *found = ds_package_find(package, name);
    if (!found) {
        ds_fail_cause(error, DS_CAUSE_DAMAGED, "it is missing");
        return NULL;
    }
    GBytes *added = g_hash_table_lookup(package->added, found);
    DsStream *stream =
        added ? ds_stream_new_bytes(added) : ds_zip_open(package->zip, ds_zip_find(package->zip, found), error);
    return stream && package->filter ? package->filter(found, stream, package->filter_data, error) : stream;
}

GBytes *ds_package_read(DsPackage *package, const char *name, GError **error)
{
    g_autoptr(DsStream) stream = ds_package_open(package, name, error);
    return stream ? ds_stream_read_all(stream, DS_PART_LIMIT, error) : NULL;
}

char *ds_package_declared_type(DsPackage *package)
{
    g_autoptr(DsStream) stream = ds_package_open(package, "mimetype", NULL);
    char type[128] = {0};
    return stream && ds_stream_read(stream, type, sizeof type - 1, NULL) > 0 ? g_strdup(g_strstrip(type)) : NULL;
}

void ds_package_set_damage(DsPackage *package, GError *damage)
{
    package->damage = damage;
}

gboolean ds_package_check(DsPackage *package, GError **error)
{
    g_auto(DsZipEntry) entry = {0};
    GError *cut = package->damage ? g_error_copy(package->damage) : NULL;
    if (!cut && package->zip)
        ds_zip_next(package->zip, ds_zip_extent(package->zip), &entry, &cut);
    if (cut)
        g_propagate_error(error, cut);
    return !cut;
}

typedef struct {
    DsPackage *package;
    const char *name;
} Picture;

static GBytes *load_picture(gpointer data, GError **error)
{
    Picture *picture = data;
    return ds_package_read(picture->package, picture->name, error);
}

void ds_show_picture(GBytes *picture, DsText *text)
{
    DsCursor head = ds_cursor_of(picture);
    if (ds_cursor_match(&head, "\x1f\x8b", 2)) {
        g_autoptr(DsStream) stream = ds_decoder_new(DS_CODEC_GZIP, ds_stream_new_bytes(picture));
        g_autoptr(GBytes) metafile = ds_stream_read_all(stream, DS_PART_LIMIT, NULL);
        if (!ds_metafile_text(ds_cursor_of(metafile), text))
            ds_text_damaged_picture(text);
    } else if (head.size && !ds_metafile_text(head, text)) {
        ds_text_picture_bytes(text, picture);
    }
}

void ds_package_picture(DsPackage *package, const char *name, DsText *text)
{
    static const DsRule svg_rules[] = {{DS_ANY_NS, "text", DS_RULE_TEXT, '\n'}, {0}};
    GError *error = NULL;
    if (ds_part_named(name, ".svg")) {
        ds_walk_part(&(DsWalk){svg_rules, .text = text}, package, name, &error);
    } else if (ds_part_named(name, ".emf .wmf .emz .wmz .pct .pict .pcz")) {
        g_autoptr(GBytes) bytes = ds_package_read(package, name, &error);
        if (bytes)
            ds_show_picture(bytes, text);
    } else if (!ds_part_named(name, ".pdf")) {
        ds_text_picture(text, &(DsPicture){.load = load_picture, .data = &(Picture){package, name}});
    }
    ds_part_problem(text, name, error);
}

char *ds_part_resolve(const char *base, const char *reference)
{
    g_autofree char *path = g_strdelimit(g_strndup(reference, strcspn(reference, "#")), "\\", '/');
    g_autofree char *rooted = g_strconcat("/", base, NULL);
    strrchr(rooted, '/')[1] = '\0';
    g_autofree char *resolved = g_canonicalize_filename(path, rooted);
    return g_strdup(resolved + strspn(resolved, "/"));
}

gboolean ds_part_named(const char *name, const char *extensions)
{
    const char *extension = strrchr(name, '.');
    const char *listed = extension ? strcasestr(extensions, extension) : NULL;
    return listed && (guchar)listed[strlen(extension)] <= ' ';
}

void ds_part_problem(DsText *text, const char *name, GError *error)
{
    if (!error)
        return;
    g_prefix_error(&error, "part %s: ", name);
    ds_text_problem(text, error);
}
