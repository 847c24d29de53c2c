#include "stages/projects.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "engine/error.h"
#include "engine/files.h"
#include "stages/index/status.h"
#include "store/artifacts/artifacts.h"
#include "store/jobs/admin.h"
#include "store/project_table.h"

/* It also tells a project's folder from any other in the state folder. */
#define NOTES_FILE "project.ini"

static char *folder_of(const DsSettings *settings, const char *name, const char *file)
{
    return g_build_filename(settings->state_dir, name, file, NULL);
}

static GKeyFile *read_notes(const DsSettings *settings)
{
    g_autofree char *path = folder_of(settings, settings->project, NOTES_FILE);
    GKeyFile *notes = g_key_file_new();
    g_key_file_load_from_file(notes, path, G_KEY_FILE_NONE, NULL);
    return notes;
}

gboolean ds_projects_note_uses(const DsProject *project, GError **error)
{
    const DsSettings *settings = project->settings;
    g_autoptr(GKeyFile) notes = read_notes(settings);
    g_autofree char *before = g_key_file_to_data(notes, NULL, NULL);
    g_key_file_set_string(notes, "project", "name", settings->project);
    if (settings->elasticsearch_address)
        g_key_file_set_boolean(notes, "uses", "elasticsearch", TRUE);
    if (settings->queue_type == DS_JOBS_REDIS)
        g_key_file_set_boolean(notes, "uses", "redis", TRUE);
    if (settings->artifact_dir) {
        g_autofree char *absolute = g_canonicalize_filename(settings->artifact_dir, NULL);
        g_autofree char *key = g_uri_escape_string(absolute, "/", FALSE);
        g_key_file_set_boolean(notes, "artifacts", key, TRUE);
    }
    g_autofree char *after = g_key_file_to_data(notes, NULL, NULL);
    g_autofree char *path = folder_of(settings, settings->project, NOTES_FILE);
    return g_str_equal(before, after) ||
           (g_file_set_contents_full(path, after, -1, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                     0600, error) &&
            ds_sync_folder(project->folder, error));
}

static int by_name(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

GStrv ds_projects_list(const DsSettings *settings, GError **error)
{
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GDir) folder = g_dir_open(settings->state_dir, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *notes = folder_of(settings, name, NOTES_FILE);
        if (g_file_test(notes, G_FILE_TEST_EXISTS))
            g_hash_table_add(names, g_strdup(name));
    }
    g_autoptr(DsProjectTable) table =
        settings->data_source_url ? ds_project_table_open(settings->data_source_url, error) : NULL;
    if (settings->data_source_url && !(table && ds_project_table_list(table, names, error)))
        return NULL;
    guint count = 0;
    g_autofree gpointer *sorted = g_hash_table_get_keys_as_array(names, &count);
    qsort(sorted, count, sizeof *sorted, by_name);
    return g_strdupv((GStrv)sorted);
}

gboolean ds_projects_has(const DsSettings *settings, gboolean on_servers, gboolean *has, GError **error)
{
    g_auto(GStrv) names = ds_projects_list(settings, error);
    if (!names)
        return FALSE;
    *has = g_strv_contains((const char *const *)names, settings->project);
    if (*has || !on_servers || !(settings->elasticsearch_address || settings->queue_type == DS_JOBS_REDIS))
        return TRUE;
    g_autoptr(DsProject) project = ds_project_open(settings, DS_PROJECT_JOBS | DS_PROJECT_INDEX_IF_ANY, error);
    g_autoptr(GArray) collections = project ? project->jobs->admin->list(project->jobs, error) : NULL;
    *has = collections && (project->index || collections->len);
    return collections != NULL;
}

gboolean ds_projects_create(const DsSettings *settings, const char *const *row, gboolean with_index, GError **error)
{
    g_autoptr(DsProjectTable) table =
        settings->data_source_url ? ds_project_table_open(settings->data_source_url, error) : NULL;
    if (settings->data_source_url && !table)
        return FALSE;
    g_autoptr(DsProject) project =
        ds_project_open(settings, DS_PROJECT_CREATE | (with_index ? DS_PROJECT_INDEX : 0), error);
    return project && (!table || ds_project_table_insert(table, row, error)) && ds_projects_note_uses(project, error);
}

/* The job store goes first: were it to outlive the index's documents, it could call their files done. */
static gboolean empty_backends(const DsSettings *settings, gboolean keep_index, GError **error)
{
    /* An embedded index goes with the folder, so it may be damaged, and its disk full. */
    DsProjectNeeds needs = DS_PROJECT_JOBS | (settings->elasticsearch_address ? DS_PROJECT_INDEX_IF_ANY : 0);
    g_autoptr(DsProject) project = ds_project_open(settings, needs, error);
    g_auto(DsStatus) status = {0};
    if (!project || !ds_status_read(project, &status, error))
        return FALSE;
    if (status.runs)
        return ds_fail(error, DS_ERROR_FAILED, "a run is at work on %s; stop it first", settings->project);
    return project->jobs->admin->erase(project->jobs, error) &&
           (keep_index || !project->index || project->index->clear(project->index, error));
}

GStrv ds_projects_artifact_folders(const DsSettings *settings)
{
    g_autoptr(GKeyFile) notes = read_notes(settings);
    g_auto(GStrv) keys = g_key_file_get_keys(notes, "artifacts", NULL, NULL);
    GPtrArray *folders = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    for (char **key = keys; key && *key; key++) {
        g_autofree char *outer = g_uri_unescape_string(*key, NULL);
        if (outer)
            g_ptr_array_add(folders, g_build_filename(outer, settings->project, NULL));
    }
    if (settings->artifact_dir)
        g_ptr_array_add(folders, g_build_filename(settings->artifact_dir, settings->project, NULL));
    return (GStrv)g_ptr_array_free(folders, FALSE);
}

gboolean ds_projects_has_unnamed_index(const DsSettings *settings)
{
    g_autoptr(GKeyFile) notes = read_notes(settings);
    return g_key_file_get_boolean(notes, "uses", "elasticsearch", NULL) && !settings->elasticsearch_address;
}

static gboolean remove_artifacts(const DsSettings *settings, GError **error)
{
    g_auto(GStrv) folders = ds_projects_artifact_folders(settings);
    for (char **folder = folders; *folder; folder++)
        if (!ds_artifacts_remove(*folder, error))
            return FALSE;
    return TRUE;
}

/* Only what is ours: the user may have named a state folder that holds other things. */
static gboolean remove_folder(const DsSettings *settings, gboolean keep_index, GError **error)
{
    const char *names[] = {"index", "jobs", "spool", NOTES_FILE};
    for (gsize i = keep_index ? 1 : 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *path = folder_of(settings, settings->project, names[i]);
        if (!ds_remove_tree(path, error))
            return FALSE;
    }
    g_autofree char *folder = folder_of(settings, settings->project, NULL);
    rmdir(folder);
    return TRUE;
}

gboolean ds_projects_delete(const DsSettings *settings, gboolean keep_index, GError **error)
{
    g_autoptr(DsProjectTable) table =
        settings->data_source_url ? ds_project_table_open(settings->data_source_url, error) : NULL;
    g_autoptr(GKeyFile) notes = read_notes(settings);
    g_autofree char *folder = folder_of(settings, settings->project, NULL);
    gboolean has_backends = g_file_test(folder, G_FILE_TEST_IS_DIR) || settings->elasticsearch_address ||
                            settings->queue_type == DS_JOBS_REDIS;
    if ((settings->data_source_url && !table) || (has_backends && !empty_backends(settings, keep_index, error)) ||
        !remove_artifacts(settings, error) || (table && !ds_project_table_delete(table, settings->project, error)))
        return FALSE;
    if (ds_projects_has_unnamed_index(settings) && !keep_index)
        g_warning(
            "its documents in Elasticsearch are still there; to remove them, repeat this with --elasticsearchAddress");
    if (g_key_file_get_boolean(notes, "uses", "redis", NULL) && settings->queue_type != DS_JOBS_REDIS)
        g_warning("its queues and report in Redis are still there; to remove them, repeat this with --queueType REDIS "
                  "and --redisAddress");
    return remove_folder(settings, keep_index, error);
}
