#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/output/csv.h"
#include "cli/output/figures.h"
#include "engine/error.h"
#include "engine/files.h"
#include "stages/extract/filter.h"
#include "stages/fetch.h"
#include "stages/provenance.h"
#include "stages/sources.h"
#include "store/index/query.h"
#include "store/json.h"

#define MANIFEST "manifest.csv"

static gboolean cannot_create(const char *path, GError **error)
{
    return errno == EEXIST
               ? ds_fail(error, DS_ERROR_FAILED, "%s is there already; remove it, or give -o another place", path)
               : ds_fail_errno(error, "cannot create %s", path);
}

/* Writes a new file, and never over one that is there: it could be a source. */
static gboolean save(int original, const char *path, GError **error)
{
    g_auto(DsFd) out = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    gboolean created = out >= 0;
    if (out < 0 && errno == EEXIST && !g_file_test(path, G_FILE_TEST_IS_REGULAR) && g_str_has_prefix(path, "/dev/"))
        out = open(path, O_WRONLY | O_CLOEXEC);
    if (out < 0)
        return cannot_create(path, error);
    if (ds_copy_file(original, out) && (fsync(out) == 0 || errno == EINVAL))
        return TRUE;
    ds_fail_errno(error, "cannot write %s", path);
    if (created)
        unlink(path);
    return FALSE;
}

static gboolean get_one(const DsArguments *arguments, const DsProject *project, DsFetcher *fetcher, GError **error)
{
    g_autoptr(DsDocument) document = ds_find_document(project->index, arguments->operands[0], error);
    g_auto(DsFd) original = document ? ds_fetch_original(fetcher, document, error) : -1;
    if (original < 0)
        return FALSE;
    if (!arguments->output)
        return ds_copy_file(original, STDOUT_FILENO) || ds_fail_errno(error, "cannot write the output");
    g_autofree char *name = ds_original_name(document);
    g_autofree char *inside = g_build_filename(arguments->output, name, NULL);
    return save(original, g_file_test(arguments->output, G_FILE_TEST_IS_DIR) ? inside : arguments->output, error);
}

typedef struct {
    const char *path, *locator, *id, *root_id;
} Place;

typedef struct {
    GArray *places;
    GStringChunk *strings;
} Selection;

static gboolean collect(DsDocument *document, gpointer data)
{
    const Selection *selection = data;
    GStringChunk *strings = selection->strings;
    Place place = {g_string_chunk_insert_const(strings, document->path),
                   g_string_chunk_insert(strings, document->locator ? document->locator : ""),
                   g_string_chunk_insert(strings, document->id),
                   g_string_chunk_insert_const(strings, document->root_id)};
    g_array_append_val(selection->places, place);
    return TRUE;
}

/* The order in which a walker meets them, so that no container is opened twice. */
static int by_place(gconstpointer a, gconstpointer b)
{
    const Place *left = a, *right = b;
    int order = g_strcmp0(left->path, right->path);
    return order ? order : g_strcmp0(left->locator, right->locator);
}

/* An item that cannot be had is a row with its reason, and is counted in `missing`. */
static gboolean copy_listed(DsFetcher *fetcher, const DsDocument *document, const char *folder, FILE *manifest,
                            guint *missing, GError **error)
{
    g_autoptr(GError) problem = NULL;
    g_auto(DsFd) original = ds_fetch_original(fetcher, document, &problem);
    if (g_error_matches(problem, DS_ERROR, DS_ERROR_SURROUNDINGS)) {
        g_propagate_error(error, g_steal_pointer(&problem));
        return FALSE;
    }
    g_autofree char *own_name = ds_original_name(document);
    g_autofree char *name = problem ? NULL : g_strdup_printf("%.*s-%s", DS_SHORT_ID, document->id, own_name);
    g_autofree char *target = problem ? NULL : g_build_filename(folder, name, NULL);
    if (target && !save(original, target, error))
        return FALSE;
    g_autoptr(DsDigester) digester = ds_digester_new("SHA256", "");
    g_autofree char *sha256 = problem ? NULL : ds_source_digest(digester, original, NULL, NULL);
    g_autofree char *path = ds_path_escape(document->path);
    DS_CSV_ROW(manifest, name, sha256, document->id, path, document->location, document->root_id,
               document->content_type, ds_metadata_get(document->metadata, DS_META_CREATED),
               problem ? problem->message : NULL);
    *missing += problem != NULL;
    return TRUE;
}

static gboolean get_selection(const DsArguments *arguments, const DsProject *project, DsFetcher *fetcher,
                              GError **error)
{
    const char *folder = arguments->output;
    g_autoptr(DsQuery) query = ds_query_parse(arguments->query, error);
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(Place));
    g_autoptr(GStringChunk) strings = g_string_chunk_new(1 << 16);
    DsIndex *index = project->index;
    if (!query || !index->scroll(index, &(DsScroll){query}, collect, &(Selection){places, strings}, error))
        return FALSE;
    g_array_sort(places, by_place);

    g_autofree char *manifest_path = g_build_filename(folder, MANIFEST, NULL);
    FILE *manifest = g_mkdir_with_parents(folder, 0700) == 0 ? fopen(manifest_path, "wxe") : NULL;
    if (!manifest)
        return cannot_create(manifest_path, error);
    DS_CSV_ROW(manifest, "file", "sha256", "id", "path", "location", "rootDocument", "contentType", "date", "problem");
    guint listed = 0, missing = 0;
    gboolean sound = TRUE;
    for (guint i = 0; i < places->len && sound; i++) {
        const Place *place = &g_array_index(places, Place, i);
        g_autoptr(DsDocument) document = NULL;
        sound = index->get(index, place->id, place->root_id, &document, error) &&
                (!document || copy_listed(fetcher, document, folder, manifest, &missing, error));
        listed += document != NULL;
    }
    gboolean written = !ferror(manifest);
    written &= fclose(manifest) == 0;
    if (!sound || !(written || ds_fail_errno(error, "cannot write %s", manifest_path)))
        return FALSE;
    guint copied = listed - missing;
    g_message("Copied %s original%s; see %s.", ds_format_count(copied).text, ds_plural(copied), manifest_path);
    return !missing || ds_fail(error, DS_ERROR_FAILED, "%u could not be had; the manifest says why", missing);
}

static gboolean run(const DsArguments *arguments, GError **error)
{
    if (!arguments->query == !arguments->operand_count)
        return ds_fail(error, DS_ERROR_USAGE, "give either an id, or --query with -o FOLDER");
    if (arguments->query && !arguments->output)
        return ds_fail(error, DS_ERROR_USAGE, "--query needs -o FOLDER");
    if (!arguments->output && isatty(STDOUT_FILENO))
        return ds_fail(error, DS_ERROR_USAGE,
                       "an original is not safe to print on a terminal; give -o FILE, or use `ds show`");
    g_autoptr(DsProject) project = ds_project_open(&arguments->settings, DS_PROJECT_JOBS | DS_PROJECT_INDEX, error);
    g_autoptr(DsFetcher) fetcher = project ? ds_fetcher_new(project, error) : NULL;
    return fetcher && (arguments->query ? get_selection : get_one)(arguments, project, fetcher, error);
}

const DsCommand ds_command_get = {
    .name = "get",
    .operands = "[ID]",
    .max_operands = 1,
    .summary = "Copy out originals, at any depth, with their hashes checked",
    .description = "Writes the item's bytes to standard output, or to a new file. They come from any copy of its file, "
                   "and with --dataDir from the folder's new place. What is inside an encrypted container needs "
                   "--passwordFile again.\n\n"
                   "With --query it copies every matching item into a folder, under safe names, and lists their hashes "
                   "and places in " MANIFEST ".",
    .examples = "ds get 59a52110dfdc -o contract.pdf\nds get --query 'from:trustee invoice' -o for-the-lawyer",
    .groups = DS_OPTIONS_PROJECT,
    .options = "output query dataDir passwordFile maxExpansion itemTimeout workerMemory",
    .run = run,
};
