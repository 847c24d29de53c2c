#include "stages/project.h"

#include "engine/error.h"
#include "engine/files.h"
#include "stages/disks/mount_table.h"
#include "store/index/open.h"

static const char *const stage_names[DS_STAGE_COUNT] = {
    "SCAN",     "SCANIDX",  "DEDUPLICATE", "INDEX", "ENQUEUEIDX", "CATEGORIZE", "NLP", "CREATENLPBATCHESFROMIDX",
    "BATCHNLP", "ARTIFACT",
};

char *ds_project_spool(const DsProject *project)
{
    return g_build_filename(project->folder, "spool", NULL);
}

const char *ds_stage_name(DsStageId stage)
{
    return stage_names[stage];
}

const char *ds_project_queue(const DsProject *project, DsStageId stage)
{
    g_autofree char *lower = g_ascii_strdown(stage_names[stage], -1);
    g_autofree char *queue = g_strconcat(project->settings->queue_name, ":", lower, NULL);
    return g_intern_string(queue);
}

const char *ds_project_report_table(const DsProject *project)
{
    const DsSettings *settings = project->settings;
    g_autofree char *table = settings->report_name
                                 ? g_strconcat(DS_REPORT_TABLE_PREFIX, settings->report_name, NULL)
                                 : g_strconcat(DS_REPORT_TABLE_PREFIX "extract:report:", settings->project, NULL);
    return g_intern_string(table);
}

/* LMDB and SQLite share memory through their files, which these do not keep coherent. Only the table of mounts tells
 * one kind of FUSE from another. */
static gboolean is_on_network(const char *folder)
{
    static const char *const network_kinds[] = {
        "nfs",
        "nfs4",
        "cifs",
        "smb3",
        "afs",
        "ceph",
        "coda",
        "9p",
        "lustre",
        "gpfs",
        "beegfs",
        "vboxsf",
        "fuse.sshfs",
        "fuse.rclone",
        "fuse.glusterfs",
        "fuse.ceph-fuse",
        "fuse.s3fs",
        "fuse.gcsfuse",
        "fuse.gvfsd-fuse",
        NULL,
    };
    g_autoptr(GPtrArray) table = ds_mount_table();
    const DsMount *mount = ds_mount_holding(table, folder);
    return mount && g_strv_contains(network_kinds, mount->kind);
}

static gboolean prepare_folder(const DsProject *project, DsProjectNeeds needs, GError **error)
{
    const DsSettings *settings = project->settings;
    if (!g_file_test(project->folder, G_FILE_TEST_IS_DIR)) {
        gboolean has_server = settings->queue_type == DS_JOBS_REDIS || settings->elasticsearch_address;
        if (!(needs & DS_PROJECT_CREATE) && !has_server)
            return ds_fail(error, DS_ERROR_NOT_FOUND, "project %s has not been indexed in %s; run `ds index FOLDER`",
                           settings->project, settings->state_dir);
        if (!ds_make_folder(project->folder, 0700, error))
            return FALSE;
    }
    return !is_on_network(project->folder) ||
           ds_fail(error, DS_ERROR_FAILED,
                   "%s is on a network file system, where the state is not safe; give a local --stateDir",
                   settings->state_dir);
}

DsProject *ds_project_open(const DsSettings *settings, DsProjectNeeds needs, GError **error)
{
    g_autoptr(DsProject) project = g_new0(DsProject, 1);
    project->settings = settings;
    project->folder = g_build_filename(settings->state_dir, settings->project, NULL);
    if (!prepare_folder(project, needs, error))
        return NULL;

    DsJobsAddress jobs = {
        .kind = settings->queue_type,
        .folder = project->folder,
        .project = settings->project,
        .project_named = settings->project_named,
        .redis_address = settings->redis_address,
        .redis_ca_file = settings->redis_ca_file,
        .redis_cert_file = settings->redis_cert_file,
        .interrupted = settings->interrupted,
    };
    if (needs & DS_PROJECT_JOBS)
        project->jobs = ds_jobs_open(&jobs, error);
    if (needs & DS_PROJECT_JOBS && !project->jobs)
        return NULL;

    DsIndexAddress index = {
        .folder = project->folder,
        .project = settings->project,
        .create = (needs & DS_PROJECT_CREATE) != 0,
        .shards = (guint)settings->shards,
        .elasticsearch_address = settings->elasticsearch_address,
        .elasticsearch_api_key = settings->elasticsearch_api_key,
        .elasticsearch_ca_file = settings->elasticsearch_ca_file,
        .scroll_ms = settings->scroll_ms,
        .scroll_size = (guint)settings->scroll_size,
        .interrupted = settings->interrupted,
    };
    g_autoptr(GError) failure = NULL;
    if (needs & (DS_PROJECT_INDEX | DS_PROJECT_INDEX_IF_ANY))
        project->index = ds_index_open(&index, &failure);
    if (!failure || (!(needs & DS_PROJECT_INDEX) && g_error_matches(failure, DS_ERROR, DS_ERROR_NOT_FOUND)))
        return g_steal_pointer(&project);
    g_propagate_error(error, g_steal_pointer(&failure));
    return NULL;
}

void ds_project_close(DsProject *project)
{
    if (project->index)
        project->index->close(project->index);
    ds_jobs_close(project->jobs);
    g_free(project->folder);
    g_free(project);
}
