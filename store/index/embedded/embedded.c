/* The index's folder holds a file `format`, which names the folder of the shards. Replacing that file is the one step
 * that creates or empties the index. */
#include "store/index/embedded/embedded.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>

#include "engine/error.h"
#include "engine/files.h"
#include "store/index/embedded/reads.h"
#include "store/index/embedded/schema.h"

#define FORMAT_FILE "format"
#define GROUP "index"

enum {
    FEWEST_DEFAULT_SHARDS = 2,
    MOST_DEFAULT_SHARDS = 64,
    MOST_SHARDS = 256, /* each keeps several files open */
};

/* Keeps other processes from creating or emptying the index until it is closed. */
static DsFd lock_folder(const char *folder, GError **error)
{
    g_auto(DsFd) lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock >= 0 && TEMP_FAILURE_RETRY(flock(lock, LOCK_EX)) == 0)
        return g_steal_fd(&lock);
    ds_fail_errno(error, "cannot lock %s", folder);
    return -1;
}

/* Removes the shards of an earlier index, or of a creation that was cut short. */
static gboolean remove_others(const char *folder, const char *identity, GError **error)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, error);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (!g_str_equal(name, identity) && g_uuid_string_is_valid(name) && !ds_remove_tree(path, error))
            return FALSE;
    }
    return entries != NULL;
}

static gboolean write_format(const char *folder, const char *identity, guint shards, GError **error)
{
    g_autofree char *path = g_build_filename(folder, FORMAT_FILE, NULL);
    g_autofree char *format =
        g_strdup_printf("[" GROUP "]\nversion=%d\nidentity=%s\nshards=%u\n", DS_INDEX_FORMAT, identity, shards);
    g_autoptr(GError) cause = NULL;
    if (!g_file_set_contents_full(path, format, -1, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0600,
                                  &cause))
        return ds_fail(error, DS_ERROR_SURROUNDINGS, "%s", cause->message);
    return ds_sync_folder(folder, error);
}

static gboolean create(const char *folder, guint shards, GError **error)
{
    g_autofree char *identity = g_uuid_string_random();
    g_autofree char *shard_folder = g_build_filename(folder, identity, NULL), *parent = g_path_get_dirname(folder);
    return ds_shards_create(shard_folder, shards, error) && write_format(folder, identity, shards, error) &&
           ds_sync_folder(parent, error) && remove_others(folder, identity, error);
}

static gboolean upgrade(DsEmbeddedIndex *self, GError **error)
{
    g_message("Bringing %s to format %d; this is done once.", self->folder, DS_INDEX_FORMAT);
    g_auto(DsFd) lock = lock_folder(self->folder, error);
    return lock >= 0 && ds_shards_upgrade(self->shards, error) &&
           write_format(self->folder, self->index.identity, ds_shards_count(self->shards), error);
}

static gboolean load(DsEmbeddedIndex *self, GError **error)
{
    g_autofree char *path = g_build_filename(self->folder, FORMAT_FILE, NULL);
    g_autoptr(GKeyFile) format = g_key_file_new();
    g_autoptr(GError) cause = NULL;
    if (!g_key_file_load_from_file(format, path, G_KEY_FILE_NONE, &cause))
        return ds_fail(error, DS_ERROR_SURROUNDINGS, "%s: %s", path, cause->message);
    int version = g_key_file_get_integer(format, GROUP, "version", NULL);
    int count = g_key_file_get_integer(format, GROUP, "shards", NULL);
    g_autofree char *identity = g_key_file_get_string(format, GROUP, "identity", NULL);
    if (version > DS_INDEX_FORMAT)
        return ds_fail(error, DS_ERROR_FAILED, "%s: the index has format %d, and this ds reads format %d; upgrade ds",
                       self->folder, version, DS_INDEX_FORMAT);
    if (version < 1 || count < 1 || count > MOST_SHARDS || !identity || !g_uuid_string_is_valid(identity))
        return ds_fail(error, DS_ERROR_FAILED, "%s is damaged; remove %s, and index the project again", path,
                       self->folder);
    g_autofree char *shard_folder = g_build_filename(self->folder, identity, NULL);
    DsShards *shards = ds_shards_open(shard_folder, count, error);
    if (!shards)
        return FALSE;
    g_clear_pointer(&self->shards, ds_shards_close);
    g_free(self->index.identity);
    self->shards = shards;
    self->index.identity = g_steal_pointer(&identity);
    return version == DS_INDEX_FORMAT || upgrade(self, error);
}

static gboolean write_document(DsIndex *index, const DsDocument *document, GError **error)
{
    return ds_shards_change(ds_shards_of(index), document->id, ds_change_write(document), error);
}

static gboolean patch_document(DsIndex *index, const DsDocument *values, DsPatchFields fields, GError **error)
{
    return ds_shards_change(ds_shards_of(index), values->id, ds_change_patch(values, fields), error);
}

static gboolean remove_document(DsIndex *index, const char *id, const char *root_id, GError **error)
{
    return ds_shards_change(ds_shards_of(index), id, ds_change_remove(id), error);
}

static gboolean write_duplicate(DsIndex *index, const DsDuplicate *duplicate, GError **error)
{
    return ds_shards_change(ds_shards_of(index), duplicate->document_id, ds_change_write_duplicate(duplicate), error);
}

static gboolean remove_duplicate(DsIndex *index, const DsDuplicate *duplicate, GError **error)
{
    return ds_shards_change(ds_shards_of(index), duplicate->document_id, ds_change_remove_duplicate(duplicate), error);
}

static gboolean write_entities(DsIndex *index, const DsDocument *document, const char *pipeline, GPtrArray *entities,
                               GError **error)
{
    return ds_shards_change(ds_shards_of(index), document->id, ds_change_entities(document, pipeline, entities), error);
}

static gboolean sync_index(DsIndex *index, GError **error)
{
    return ds_shards_sync(ds_shards_of(index), error);
}

static gboolean clear_index(DsIndex *index, GError **error)
{
    DsEmbeddedIndex *self = (DsEmbeddedIndex *)index;
    g_auto(DsFd) lock = lock_folder(self->folder, error);
    return lock >= 0 && create(self->folder, ds_shards_count(self->shards), error) && load(self, error);
}

static void close_index(DsIndex *index)
{
    DsEmbeddedIndex *self = (DsEmbeddedIndex *)index;
    g_clear_pointer(&self->shards, ds_shards_close);
    g_free(self->folder);
    g_free(index->identity);
    g_free(self);
}

static gboolean ensure_exists(const char *folder, const DsIndexAddress *address, GError **error)
{
    g_autofree char *path = g_build_filename(folder, FORMAT_FILE, NULL);
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return TRUE;
    if (!address->create)
        return ds_fail(error, DS_ERROR_NOT_FOUND, "project \"%s\" has no index in %s; make one with `ds index DIR`",
                       address->project, address->folder);
    if (address->shards > MOST_SHARDS)
        return ds_fail(error, DS_ERROR_USAGE, "the embedded index takes at most %d shards", MOST_SHARDS);
    if (g_mkdir_with_parents(folder, 0700) != 0)
        return ds_fail_errno(error, "cannot create %s", folder);
    guint cores = g_get_num_processors();
    guint shards = address->shards ? address->shards : CLAMP(cores, FEWEST_DEFAULT_SHARDS, MOST_DEFAULT_SHARDS);
    g_auto(DsFd) lock = lock_folder(folder, error);
    return lock >= 0 && (g_file_test(path, G_FILE_TEST_EXISTS) || create(folder, shards, error));
}

DsIndex *ds_embedded_index_open(const DsIndexAddress *address, GError **error)
{
    /* SQLite's statistics put every allocation of every thread under one lock. It ignores this once it is in use. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    DsEmbeddedIndex *self = g_new0(DsEmbeddedIndex, 1);
    self->folder = g_build_filename(address->folder, "index", NULL);
    self->index = (DsIndex){
        .write = write_document,
        .patch = patch_document,
        .write_duplicate = write_duplicate,
        .write_entities = write_entities,
        .sync = sync_index,
        .get = ds_embedded_get,
        .scroll = ds_embedded_scroll,
        .count = ds_embedded_count,
        .search = ds_embedded_search,
        .facet = ds_embedded_facet,
        .scroll_duplicates = ds_embedded_scroll_duplicates,
        .scroll_entities = ds_embedded_scroll_entities,
        .scroll_words = ds_embedded_scroll_words,
        .remove = remove_document,
        .remove_duplicate = remove_duplicate,
        .clear = clear_index,
        .close = close_index,
    };
    g_autoptr(DsIndex) index = &self->index;
    return ensure_exists(self->folder, address, error) && load(self, error) ? g_steal_pointer(&index) : NULL;
}
