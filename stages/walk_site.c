#include "stages/walk_site.h"

#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "engine/error.h"
#include "engine/files.h"
#include "stages/extract/formats/plain/charset.h"
#include "stages/extract/ocr/models.h"
#include "stages/extract/sibling.h"
#include "stages/extract/walk/spool.h"
#include "stages/sources.h"
#include "store/json.h"

enum {
    YIELD_MS = 700,
    SHARE_MS = 50,
    SHARE_OF_FREE_DISK = 4,
};

static gboolean read_passwords(DsWalkSite *site, const char *path, GError **error)
{
    g_autofree char *bytes = NULL;
    gsize size = 0;
    struct stat status;
    if (stat(path, &status) != 0)
        return ds_fail_errno(error, "--passwordFile %s", path);
    if (!g_file_get_contents(path, &bytes, &size, error)) {
        g_prefix_error(error, "--passwordFile: ");
        return FALSE;
    }
    DsFingerprint file = ds_fingerprint(&status);
    site->passwords_stamp =
        (gint64)((guint64)file.modified + file.changed + (guint64)file.size * 31 + status.st_ino) | 1;

    g_autofree char *text = ds_charset_to_utf8(bytes, size, NULL);
    g_auto(GStrv) lines = g_strsplit_set(text, "\r\n", -1);
    g_autoptr(GStrvBuilder) passwords = g_strv_builder_new();
    for (char **line = lines; *line; line++) {
        gsize length = strlen(*line);
        if (length)
            g_strv_builder_add(passwords, *line);
        /* Blanks at its ends may be part of a password, but more often came with it when it was pasted. */
        if (*g_strstrip(*line) && strlen(*line) < length)
            g_strv_builder_add(passwords, *line);
    }
    site->setup.read.passwords = g_strv_builder_end(passwords);
    return TRUE;
}

static gboolean make_spool(DsWalkSite *site, const DsProject *project, GError **error)
{
    g_autofree char *spools = ds_project_spool(project);
    site->own_folder = ds_own_folder_new(spools, error);
    if (!site->own_folder)
        return FALSE;
    site->confinement.scratch = site->spool = site->own_folder->path;
    struct statvfs disk;
    if (!site->setup.spool_size && statvfs(spools, &disk) == 0)
        site->setup.spool_size = (gint64)(disk.f_bavail * disk.f_frsize / SHARE_OF_FREE_DISK);
    return TRUE;
}

static GStrv copy_patterns(const char *const *patterns)
{
    return patterns && *patterns ? g_strdupv((char **)patterns) : NULL;
}

DsWalkSite *ds_walk_site_new(const DsProject *project, const char *digest_algorithm, const char *digest_project,
                             GError **error)
{
    const DsSettings *settings = project->settings;
    g_autoptr(DsWalkSite) site = g_new0(DsWalkSite, 1);
    site->setup = (DsWalkSetup){
        .digest_algorithm = g_strdup(digest_algorithm),
        .digest_project = g_strdup(digest_project),
        .language = g_strdup(settings->language),
        .include = copy_patterns(settings->include),
        .exclude = copy_patterns(settings->exclude),
        /* With OCR off, a strategy that drops the text layer would leave nothing. */
        .read = {NULL,
                 !settings->ocr && settings->ocr_strategy == DS_OCR_ONLY ? DS_OCR_AND_TEXT_EXTRACTION
                                                                         : settings->ocr_strategy,
                 settings->max_image_pixels},
        .ocr = settings->ocr,
        .ocr_language = g_strdup(settings->ocr_language),
        .ocr_timeout_ms = settings->ocr_timeout_ms,
        .parse_timeout_ms = settings->parse_timeout_ms,
        .item_timeout_ms = settings->item_timeout_ms,
        .max_embed_depth = settings->max_embed_depth,
        .max_content_length = settings->max_content_length,
        .max_expansion = settings->max_expansion,
        .max_entries = settings->max_entries,
        .spool_size = settings->spool_size,
        .yield_ms = YIELD_MS,
        .share_ms = SHARE_MS,
    };
    site->readable[0] = ds_ocr_model_folder();
    site->confinement = (DsConfinement){settings->worker_memory, NULL, (const char *const *)site->readable};
    if (settings->password_file && !read_passwords(site, settings->password_file, error))
        return NULL;
    return make_spool(site, project, error) ? g_steal_pointer(&site) : NULL;
}

void ds_walk_site_free(DsWalkSite *site)
{
    g_clear_pointer(&site->own_folder, ds_own_folder_free);
    ds_walk_setup_clear(&site->setup);
    g_free(site->readable[0]);
    g_free(site);
}

void ds_walk_site_forget(const DsWalkSite *site, const char *root_id)
{
    g_autoptr(GDir) folder = g_dir_open(site->spool, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(site->spool, name, NULL);
        if (strncmp(name, root_id, DS_SPOOL_ROOT_DIGITS) == 0 && !strchr(name, '.'))
            unlink(path);
    }
}

int ds_walk_site_open_sibling(const char *root_path, const void *name, gsize size)
{
    g_autofree char *escaped = g_utf8_make_valid(name, (gssize)size);
    g_autofree char *wanted = ds_path_unescape(escaped);
    g_autofree char *own = g_path_get_basename(root_path);
    g_autofree char *own_key = ds_sibling_key(own, NULL);
    g_autofree char *wanted_key = ds_sibling_key(wanted, NULL);
    if (strchr(wanted, '/') || !g_str_equal(own_key, wanted_key))
        return -1;
    g_autofree char *folder = g_path_get_dirname(root_path);
    g_autofree char *path = g_build_filename(folder, wanted, NULL);
    /* A link is followed only where the user's own choice of files is one too. */
    if (g_file_test(path, G_FILE_TEST_IS_SYMLINK) && !g_file_test(root_path, G_FILE_TEST_IS_SYMLINK))
        return -1;
    return ds_source_open(path, &(DsFingerprint){0});
}
