/* Recognises a zip, and lists its members. */
#include <libdeflate.h>

#include "stages/extract/formats/archive/backend.h"
#include "stages/extract/formats/archive/member.h"
#include "stages/extract/formats/archive/zip_private.h"
#include "stages/extract/formats/plain/charset.h"

enum {
    LARGEST_PACKAGE_DIRECTORY = 8 << 20,
    MOST_PACKAGE_MEMBERS = 100000,
    /* How far `split` looks: a directory header costs a few nanoseconds, a local one a read from disk. */
    MOST_DIRECTORY_HOPS = 2000000,
    MOST_LOCAL_HOPS = 2000,
};

void ds_zip_entry_clear(DsZipEntry *entry)
{
    g_free(entry->name);
    g_free(entry->comment);
    *entry = (DsZipEntry){0};
}

static void free_entry(gpointer entry)
{
    ds_zip_entry_clear(entry);
    g_free(entry);
}

static void free_zip(gpointer data)
{
    g_autofree DsZip *zip = data;
    for (guint i = 0; i < zip->disks->len; i++)
        g_free(g_array_index(zip->disks, ZipDisk, i).missing);
    g_array_unref(zip->disks);
    ds_source_unref(zip->source);
    g_bytes_unref(zip->window);
    g_clear_pointer(&zip->entries_by_name, g_hash_table_unref);
    g_clear_pointer(&zip->entries, g_ptr_array_unref);
    g_free(zip->proven_password);
    libdeflate_free_decompressor(zip->inflater);
}

/* Looking for its third byte first rules out text at once. */
static gboolean has_member_in_head(const DsInput *input)
{
    return memchr(input->head, ZIP_LOCAL_HEADER[2], input->head_size) &&
           memmem(input->head, input->head_size, ZIP_LOCAL_HEADER, 4);
}

/* Reading the end of every file would be slow, and would mistake other containers that hold a zip. */
static gboolean may_end_in_zip(const DsInput *input)
{
    return ds_input_has(input, 0, "PK", 2) || ds_input_named(input, ".zip") || ds_input_named(input, ".zipx") ||
           (!input->source->forward_only && (ds_is_program(input) || has_member_in_head(input)));
}

static gboolean recognise(DsZip *zip)
{
    const DsInput *input = zip->input;
    if (ds_zip_find_directory(zip))
        return ds_input_has(input, 0, "PK", 2) || ds_is_program(input) ||
               zip->comment_start + zip->comment_size == zip->source->size;
    zip->recovering = TRUE;
    return ds_input_has(input, 0, ZIP_LOCAL_HEADER, 4);
}

DsZip *ds_zip_of(DsInput *input)
{
    DsZip *zip = g_datalist_get_data(&input->shared, "zip");
    if (!zip) {
        if (!may_end_in_zip(input))
            return NULL;
        zip = g_new0(DsZip, 1);
        zip->input = input;
        zip->source = ds_source_ref(input->source);
        zip->disks = g_array_new(FALSE, FALSE, sizeof(ZipDisk));
        g_datalist_set_data_full(&input->shared, "zip", zip, free_zip);
        if (!recognise(zip))
            g_clear_pointer(&zip->source, ds_source_unref);
    }
    return zip->source ? zip : NULL;
}

gboolean ds_zip_next(DsZip *zip, guint64 from, DsZipEntry *entry, GError **error)
{
    ds_zip_survey(zip);
    ds_zip_entry_clear(entry);
    if (zip->recovering ? ds_zip_next_recovered(zip, from, entry) : ds_zip_next_in_directory(zip, from, entry))
        return TRUE;
    const char *missing = ds_zip_missing_disk(zip, 0, G_MAXUINT64);
    if (missing)
        return ds_fail_missing_part(error, missing);
    if (zip->recovering)
        return ds_fail_cause(error, DS_CAUSE_DAMAGED,
                             "the zip is cut short or its directory is damaged, so members may be missing");
    return FALSE;
}

guint64 ds_zip_extent(const DsZip *zip)
{
    return zip->recovering ? zip->source->size : zip->directory_size;
}

static guint64 hop(DsZip *zip, guint64 from)
{
    if (!zip->recovering)
        return from + ds_zip_directory_header_size(zip, from);
    g_auto(DsZipEntry) entry = {0};
    return ds_zip_next_recovered(zip, from, &entry) ? entry.next : from;
}

/* A signature can also occur in a name or in data, so only following the chain finds a header for certain. */
guint64 ds_zip_split(DsZip *zip, guint64 from, guint64 to)
{
    ds_zip_survey(zip);
    to = MIN(to, ds_zip_extent(zip));
    guint64 at = from;
    for (guint hops = zip->recovering ? MOST_LOCAL_HOPS : MOST_DIRECTORY_HOPS; hops && at < from / 2 + to / 2; hops--) {
        guint64 next = hop(zip, at);
        if (next == at || next >= to)
            break;
        at = next;
    }
    return at > from ? at : 0;
}

char *ds_zip_comment(DsZip *zip)
{
    DsCursor comment = ds_zip_peek(zip, zip->comment_start, zip->comment_size);
    return comment.size ? ds_charset_to_utf8(comment.data, comment.size, NULL) : NULL;
}

static const char *without_root(const char *name)
{
    return name + (*name == '/');
}

static guint hash_name(gconstpointer name)
{
    guint hash = 0;
    for (const guint8 *at = name; *at; at++)
        hash = hash * 33 + (*at | 0x20);
    return hash;
}

static gboolean same_name(gconstpointer a, gconstpointer b)
{
    return g_ascii_strcasecmp(a, b) == 0;
}

static void index_entries(DsZip *zip)
{
    zip->entries = g_ptr_array_new_with_free_func(free_entry);
    zip->entries_by_name = g_hash_table_new(hash_name, same_name);
    if (!zip->recovering && zip->directory_size > LARGEST_PACKAGE_DIRECTORY)
        return;
    g_auto(DsZipEntry) entry = {0};
    for (guint64 from = 0; ds_zip_next(zip, from, &entry, NULL);) {
        from = entry.next;
        if (g_str_has_suffix(entry.name, "/"))
            continue;
        if (zip->entries->len == MOST_PACKAGE_MEMBERS) {
            g_hash_table_remove_all(zip->entries_by_name);
            g_ptr_array_set_size(zip->entries, 0);
            return;
        }
        DsZipEntry *kept = g_memdup2(&entry, sizeof entry);
        entry = (DsZipEntry){0};
        g_ptr_array_add(zip->entries, kept);
        g_hash_table_insert(zip->entries_by_name, (gpointer)without_root(kept->name), kept);
    }
}

const GPtrArray *ds_zip_entries(DsZip *zip)
{
    if (!zip->entries)
        index_entries(zip);
    return zip->entries;
}

const DsZipEntry *ds_zip_find(DsZip *zip, const char *name)
{
    return ds_zip_entries(zip)->len ? g_hash_table_lookup(zip->entries_by_name, without_root(name)) : NULL;
}
