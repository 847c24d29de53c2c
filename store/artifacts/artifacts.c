#include "store/artifacts/artifacts.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/error.h"
#include "engine/fault.h"
#include "engine/files.h"
#include "engine/pack.h"

#define MANIFEST "manifest.json"
#define DRAFTS ".drafts"
#define REPLACED ".replaced"

enum {
    LOCK_WAIT_MICROS = 20 * 1000,
    LOCK_TRIES = 1500,
};

struct DsArtifacts {
    char *folder;
    DsOwnFolder *drafts;
};

struct DsDraft {
    DsArtifacts *artifacts;
    char *folder;
    char *open_name;
    int fd;
};

DsArtifacts *ds_artifacts_open(const char *artifact_dir, const char *project, GError **error)
{
    g_autoptr(DsArtifacts) artifacts = g_new0(DsArtifacts, 1);
    artifacts->folder = g_build_filename(artifact_dir, project, NULL);
    g_autofree char *drafts = g_build_filename(artifacts->folder, DRAFTS, NULL);
    /* Datashare's server reads these, often as another user, so the umask decides who may. */
    if (!ds_make_folder(drafts, 0777, error))
        return NULL;
    artifacts->drafts = ds_own_folder_new(drafts, error);
    return artifacts->drafts ? g_steal_pointer(&artifacts) : NULL;
}

void ds_artifacts_close(DsArtifacts *artifacts)
{
    g_clear_pointer(&artifacts->drafts, ds_own_folder_free);
    g_free(artifacts->folder);
    g_free(artifacts);
}

gboolean ds_artifacts_remove(const char *folder, GError **error)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        gboolean ours = g_str_equal(name, DRAFTS) || (strlen(name) == 2 && strspn(name, "0123456789abcdef") == 2);
        if (ours && !ds_remove_tree(path, error))
            return FALSE;
    }
    rmdir(folder);
    return TRUE;
}

DsDraft *ds_draft_new(DsArtifacts *artifacts, GError **error)
{
    g_autofree char *folder = g_build_filename(artifacts->drafts->path, "XXXXXX", NULL);
    if (!g_mkdtemp(folder)) {
        ds_fail_errno(error, "cannot write in %s", artifacts->folder);
        return NULL;
    }
    return g_memdup2(&(DsDraft){artifacts, g_steal_pointer(&folder), NULL, -1}, sizeof(DsDraft));
}

void ds_draft_free(DsDraft *draft)
{
    ds_fd_close(draft->fd);
    if (rmdir(draft->folder) != 0)
        ds_remove_tree(draft->folder, NULL);
    g_free(draft->folder);
    g_free(draft->open_name);
    g_free(draft);
}

static gboolean end_file(DsDraft *draft, GError **error)
{
    g_auto(DsFd) fd = g_steal_fd(&draft->fd);
    g_clear_pointer(&draft->open_name, g_free);
    return fd < 0 || fsync(fd) == 0 || ds_fail_errno(error, "cannot write in %s", draft->artifacts->folder);
}

gboolean ds_draft_write(DsDraft *draft, const char *name, const void *data, gsize size, GError **error)
{
    if (g_strcmp0(name, draft->open_name) != 0) {
        if (!end_file(draft, error))
            return FALSE;
        g_autofree char *path = g_build_filename(draft->folder, name, NULL);
        g_autofree char *folder = g_path_get_dirname(path);
        if (!strchr(name, '/') || mkdir(folder, 0777) == 0 || errno == EEXIST)
            draft->fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        draft->open_name = g_strdup(name);
    }
    return (draft->fd >= 0 && ds_write_all(draft->fd, data, size)) ||
           ds_fail_errno(error, "cannot write in %s", draft->artifacts->folder);
}

static char *folder_of(const DsArtifacts *artifacts, const char *id)
{
    return g_strdup_printf("%s/%.2s/%.2s/%s", artifacts->folder, id, id + 2, id);
}

static gboolean make_folder(const DsArtifacts *artifacts, const char *folder, GError **error)
{
    g_autofree char *manifest = g_build_filename(folder, MANIFEST, NULL);
    if (access(manifest, F_OK) == 0)
        return TRUE;
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return ds_fail_errno(error, "cannot create %s", folder);
    /* Also those that were there already, since their maker may not have got as far as this. */
    g_autofree char *outer = g_strdup(folder);
    while (strlen(outer) > strlen(artifacts->folder)) {
        *strrchr(outer, '/') = '\0';
        if (!ds_sync_folder(outer, error))
            return FALSE;
    }
    return TRUE;
}

/* A lock on the open file, which keeps out this process's other threads as well as Datashare. */
static int lock_manifest(const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, MANIFEST ".lock", NULL);
    g_auto(DsFd) fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    for (guint tries = 0; fd >= 0 && tries < LOCK_TRIES; tries++) {
        if (fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0)
            return g_steal_fd(&fd);
        if (errno != EAGAIN && errno != EACCES)
            break;
        g_usleep(LOCK_WAIT_MICROS);
    }
    ds_fail_errno(error, "cannot lock %s", path);
    return -1;
}

/* An object, also for a manifest that is missing or damaged. */
static json_object *read_manifest(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, MANIFEST, NULL);
    g_autofree char *text = NULL;
    gsize size = 0;
    g_autoptr(json_object) manifest = g_file_get_contents(path, &text, &size, NULL) ? ds_json_parse(text, size) : NULL;
    return json_object_is_type(manifest, json_type_object) ? g_steal_pointer(&manifest) : json_object_new_object();
}

/* A folder is moved aside whole, so that none is ever left with some of its pages. */
static gboolean make_way(const DsDraft *draft, const char *path, GError **error)
{
    g_autofree char *aside = g_strconcat(draft->folder, REPLACED, NULL);
    return rename(path, aside) == 0 ? ds_remove_tree(aside, error)
                                    : errno == ENOENT || ds_fail_errno(error, "cannot replace %s", path);
}

static gboolean move_all(const DsDraft *draft, const char *folder, GError **error)
{
    g_autoptr(GDir) listing = g_dir_open(draft->folder, 0, error);
    gboolean moved = FALSE;
    for (const char *name; listing && (name = g_dir_read_name(listing)); moved = TRUE) {
        g_autofree char *from = g_build_filename(draft->folder, name, NULL);
        g_autofree char *to = g_build_filename(folder, name, NULL);
        if (g_file_test(from, G_FILE_TEST_IS_DIR) && !(ds_sync_folder(from, error) && make_way(draft, to, error)))
            return FALSE;
        if (rename(from, to) != 0)
            return ds_fail_errno(error, "cannot write %s", to);
    }
    return listing && (!moved || ds_sync_folder(folder, error));
}

gboolean ds_draft_publish(DsDraft *draft, const char *id, json_object *entries, DsOutcome *outcome, GError **error)
{
    g_autofree char *folder = folder_of(draft->artifacts, id);
    if (!end_file(draft, error) || !make_folder(draft->artifacts, folder, error))
        return FALSE;
    g_auto(DsFd) lock = lock_manifest(folder, error);
    if (lock < 0 || !move_all(draft, folder, error))
        return FALSE;
    ds_fault_point("before-manifest");
    g_autoptr(json_object) manifest = read_manifest(folder);
    json_object_object_foreach(entries, type, entry) json_object_object_add(manifest, type, json_object_get(entry));
    const char *text = json_object_to_json_string_ext(manifest, JSON_C_TO_STRING_NOSLASHESCAPE);
    ds_outcome_put(outcome, DS_MANIFESTS_TABLE, id, ds_text_bytes(text));
    return ds_draft_write(draft, MANIFEST, text, strlen(text), error) && end_file(draft, error) &&
           move_all(draft, folder, error);
}

gboolean ds_artifacts_is_current(DsArtifacts *artifacts, const char *id, const char *type, const char *task_input,
                                 const char *const *names)
{
    g_autofree char *folder = folder_of(artifacts, id);
    g_autoptr(json_object) manifest = read_manifest(folder);
    g_autoptr(json_object) wanted = ds_json_parse(task_input, strlen(task_input));
    json_object *entry = ds_json_get(manifest, type);
    const char *status = ds_json_get_string(entry, "status");
    if (!json_object_equal(ds_json_get(entry, "taskInput"), wanted))
        return FALSE;
    for (gboolean complete = g_strcmp0(status, "complete") == 0; complete && *names; names++) {
        g_autofree char *path = g_build_filename(folder, *names, NULL);
        if (access(path, F_OK) != 0)
            return FALSE;
    }
    return g_strcmp0(status, "complete") == 0 || g_strcmp0(status, "empty") == 0;
}
