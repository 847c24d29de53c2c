#include "stages/scan.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "engine/error.h"
#include "stages/disks/mounts.h"
#include "stages/extract/filter.h"
#include "stages/folders.h"
#include "stages/index/ledger.h"

enum {
    BATCH_SIZE = 512,
    FULL_QUEUE_WAIT_MICROS = 10 * 1000,
};

typedef struct {
    char *path;
    DsFingerprint fingerprint;
    gboolean is_folder;   /* only to clear an entry that says it could not be listed */
    const char *excluded; /* the pattern that it matches, or NULL */
} Found;

typedef struct Folder Folder;
struct Folder {
    const Folder *outer;
    dev_t device;
    ino_t inode;
};

typedef struct {
    DsStage stage;
    DsStageContext context;
    const DsSettings *settings;
    DsLedger ledger;
    DsMounts *mounts;
    DsRun *run;
    GPtrArray *scanned;     /* real paths that a link may lead into */
    GPtrArray *own_folders; /* real paths of what the run itself writes */
    GArray *own_identities; /* Folder, for the same */
    GHashTable *linked;     /* real paths of folders that were entered by a link */
    GString *path;
    gsize relative_start; /* where the part of `path` below the data folder begins */
    GArray *found;
    gboolean warned_of_full_queue;
} Scan;

static gboolean is_bounded(const Scan *scan)
{
    return scan->settings->queue_type == DS_JOBS_MEMORY && scan->settings->queue_capacity > 0 &&
           scan->context.next != DS_STAGE_COUNT;
}

static gboolean wait_for_room(Scan *scan, GError **error)
{
    const DsSettings *settings = scan->settings;
    DsJobs *jobs = scan->ledger.jobs;
    DsQueueStat queue = {0};
    while (is_bounded(scan) && !ds_run_stopping(scan->run)) {
        if (!jobs->stat(jobs, scan->stage.output, &queue, error))
            return FALSE;
        if (queue.ready < (guint64)settings->queue_capacity)
            break;
        if (!scan->warned_of_full_queue)
            g_warning("the queue is full (--queueCapacity %" G_GINT64_FORMAT "); SCAN waits", settings->queue_capacity);
        scan->warned_of_full_queue = TRUE;
        ds_run_wake(scan->run);
        g_usleep(FULL_QUEUE_WAIT_MICROS);
    }
    return !ds_run_stopping(scan->run) || ds_fail_interrupted(error);
}

static gboolean decide(Scan *scan, const Found *found, GBytes *stored, DsOutcome *outcome, GError **error)
{
    DsTally *tally = scan->context.tally;
    DsEntry entry;
    ds_ledger_unpack_entry(&scan->ledger, stored, &entry);
    if (found->is_folder) {
        if (entry.kind == DS_ENTRY_PASSED_OVER)
            ds_ledger_forget(&scan->ledger, outcome, found->path);
        return TRUE;
    }
    /* Entries without details are left to INDEX, which starts after SCANIDX has written them. */
    gboolean done = FALSE;
    if (entry.kind != DS_ENTRY_BARE && !ds_ledger_is_done(&scan->ledger, &entry, &found->fingerprint, &done, error))
        return FALSE;
    tally->files_found++;
    if (done) {
        tally->files_unchanged++;
    } else if (found->excluded) {
        g_autofree char *reason = g_strconcat(DS_EXCLUSION, found->excluded, NULL);
        ds_ledger_pass_over(&scan->ledger, outcome, found->path, DS_CAUSE_EXCLUDED, reason);
        tally->files_passed_over++;
    } else {
        ds_outcome_push_text(outcome, scan->stage.output, found->path);
        tally->files_queued++;
        tally->bytes_queued += found->fingerprint.size;
    }
    return TRUE;
}

static gboolean queue_found(Scan *scan, GError **error)
{
    const Found *found = (const Found *)scan->found->data;
    guint count = scan->found->len;
    const char *paths[BATCH_SIZE];
    GBytes *entries[BATCH_SIZE] = {0};
    for (guint i = 0; i < count; i++)
        paths[i] = found[i].path;
    DsJobs *jobs = scan->ledger.jobs;
    gboolean sound =
        wait_for_room(scan, error) && (!count || jobs->get(jobs, scan->ledger.report, paths, count, entries, error));
    g_autoptr(DsOutcome) outcome = ds_outcome_new(0);
    for (guint i = 0; i < count; i++) {
        sound = sound && decide(scan, &found[i], entries[i], outcome, error);
        g_bytes_unref(entries[i]);
    }
    /* A bounded queue must show all that it has been given. */
    if (sound && is_bounded(scan))
        sound = ds_jobs_commit_one(jobs, outcome, error);
    else if (sound && outcome->changes->len)
        ds_run_submit(scan->run, &scan->stage, g_steal_pointer(&outcome));
    g_array_set_size(scan->found, 0);
    return sound;
}

static gboolean note_found(Scan *scan, const struct stat *status, GError **error)
{
    Found found = {g_strndup(scan->path->str, scan->path->len), ds_fingerprint(status), S_ISDIR(status->st_mode),
                   ds_filter_match(scan->settings->exclude, scan->path->str + scan->relative_start)};
    g_array_append_val(scan->found, found);
    gint64 capacity = scan->settings->queue_capacity;
    return scan->found->len < (capacity > 0 ? MIN(capacity, BATCH_SIZE) : BATCH_SIZE) || queue_found(scan, error);
}

static gboolean pass_over(Scan *scan, DsCause cause, const char *reason)
{
    DsOutcome *outcome = ds_outcome_new(0);
    ds_ledger_pass_over(&scan->ledger, outcome, scan->path->str, cause, reason);
    ds_run_submit(scan->run, &scan->stage, outcome);
    scan->context.tally->files_found++;
    scan->context.tally->files_passed_over++;
    return TRUE;
}

static gboolean pass_over_errno(Scan *scan, int code, GError **error)
{
    return ds_mounts_blame_file(scan->mounts, scan->path->str, code, error) &&
           pass_over(scan, code == ENOENT ? DS_CAUSE_VANISHED : DS_CAUSE_UNREADABLE, g_strerror(code));
}

static gboolean is_within_any(const char *path, const GPtrArray *folders)
{
    for (guint i = 0; i < folders->len; i++)
        if (ds_path_is_within(path, folders->pdata[i]))
            return TRUE;
    return FALSE;
}

/* Why the link at `scan->path` is not followed, or NULL. */
static const char *refusal_of_link(Scan *scan, const struct stat *target)
{
    if (scan->settings->links == DS_LINKS_NONE)
        return "it is a link, and --followSymlinks is false";
    g_autofree char *real = realpath(scan->path->str, NULL);
    if (real && is_within_any(real, scan->own_folders))
        return "it is a link into Docsieve's own files";
    if (scan->settings->links == DS_LINKS_INSIDE && !(real && is_within_any(real, scan->scanned)))
        return "it is a link that leads out of the folder";
    /* Links among folders can spell more paths than there are atoms. */
    if (real && S_ISDIR(target->st_mode) && !g_hash_table_add(scan->linked, g_strdup(real)))
        return "it is a link to a folder that another link has led to";
    return NULL;
}

static gboolean is_same_folder(const Folder *a, const Folder *b)
{
    return a->device == b->device && a->inode == b->inode;
}

static int by_name(gconstpointer a, gconstpointer b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static gboolean visit(Scan *scan, int outer_fd, const char *name, const Folder *outer, GError **error);

static gboolean visit_entries(Scan *scan, DIR *listing, const Folder *folder, GError **error)
{
    g_autoptr(GStringChunk) storage = g_string_chunk_new(4096);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    errno = 0;
    for (const struct dirent *entry; (entry = readdir(listing)); errno = 0)
        if (!g_str_equal(entry->d_name, ".") && !g_str_equal(entry->d_name, ".."))
            g_ptr_array_add(names, g_string_chunk_insert(storage, entry->d_name));
    if (errno && !pass_over_errno(scan, errno, error))
        return FALSE;
    /* A disk that was unmounted before the scan came to it leaves an empty folder. */
    if (!names->len && !ds_mounts_blame_file(scan->mounts, scan->path->str, ENOENT, error))
        return FALSE;
    g_ptr_array_sort(names, by_name);

    gsize own_size = scan->path->len;
    gboolean sound = TRUE;
    for (guint i = 0; i < names->len && sound; i++) {
        if (scan->path->str[own_size - 1] != '/')
            g_string_append_c(scan->path, '/');
        g_string_append(scan->path, names->pdata[i]);
        sound = visit(scan, dirfd(listing), names->pdata[i], folder, error);
        g_string_truncate(scan->path, own_size);
    }
    return sound;
}

static gboolean visit_folder(Scan *scan, int outer_fd, const char *name, const struct stat *status, const Folder *outer,
                             GError **error)
{
    Folder folder = {outer, status->st_dev, status->st_ino};
    for (guint i = 0; i < scan->own_identities->len; i++)
        if (is_same_folder(&folder, &g_array_index(scan->own_identities, Folder, i)))
            return TRUE;
    for (; outer; outer = outer->outer) {
        if (is_same_folder(&folder, outer)) {
            g_warning("%s: it leads back to a folder that holds it", scan->path->str);
            return TRUE;
        }
    }
    int fd = openat(outer_fd, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    if (!listing)
        return pass_over_errno(scan, errno, error);
    gboolean sound = note_found(scan, status, error) && visit_entries(scan, listing, &folder, error);
    closedir(listing);
    return sound;
}

/* `outer` is NULL for a data path, which is followed whatever it is. */
static gboolean visit(Scan *scan, int outer_fd, const char *name, const Folder *outer, GError **error)
{
    struct stat status;
    if (fstatat(outer_fd, name, &status, outer ? AT_SYMLINK_NOFOLLOW : 0) != 0)
        return pass_over_errno(scan, errno, error);
    if (S_ISLNK(status.st_mode)) {
        if (fstatat(outer_fd, name, &status, 0) != 0)
            return pass_over(scan, DS_CAUSE_VANISHED, "it is a link that leads nowhere");
        const char *refusal = refusal_of_link(scan, &status);
        if (refusal)
            return pass_over(scan, DS_CAUSE_LINK, refusal);
    }
    if (!outer || (S_ISDIR(status.st_mode) && status.st_dev != outer->device)) {
        DsOutcome *outcome = ds_outcome_new(0);
        ds_folders_note(outcome, scan->path->str, &status, outer ? NULL : scan->settings);
        ds_run_submit(scan->run, &scan->stage, outcome);
    }
    if (S_ISDIR(status.st_mode))
        return visit_folder(scan, outer_fd, name, &status, outer, error);
    return S_ISREG(status.st_mode) ? note_found(scan, &status, error)
                                   : pass_over(scan, DS_CAUSE_SPECIAL_FILE, "it is a FIFO, socket or device");
}

static void add_real_path(GPtrArray *paths, const char *path)
{
    char *real = path ? realpath(path, NULL) : NULL;
    if (real)
        g_ptr_array_add(paths, real);
}

/* What is scanned is a data folder, and what the links directly in it lead to. */
static void note_scanned(Scan *scan, const char *folder)
{
    add_real_path(scan->scanned, folder);
    DIR *listing = opendir(folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        if (entry->d_type != DT_LNK && entry->d_type != DT_UNKNOWN)
            continue;
        g_autofree char *path = g_build_filename(folder, entry->d_name, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_SYMLINK))
            add_real_path(scan->scanned, path);
    }
    if (listing)
        closedir(listing);
}

static void note_own_folders(Scan *scan)
{
    const DsSettings *settings = scan->settings;
    g_autofree char *artifacts =
        settings->artifact_dir ? g_build_filename(settings->artifact_dir, settings->project, NULL) : NULL;
    add_real_path(scan->own_folders, scan->context.project->folder);
    add_real_path(scan->own_folders, artifacts);
    /* Unless the data is in it, the state folder holds only other projects. */
    g_autofree char *state = realpath(settings->state_dir, NULL);
    gboolean holds_data = FALSE;
    for (guint i = 0; state && i < scan->scanned->len; i++)
        holds_data |= ds_path_is_within(scan->scanned->pdata[i], state);
    if (!holds_data)
        add_real_path(scan->own_folders, state);
    for (guint i = 0; i < scan->own_folders->len; i++) {
        struct stat status;
        if (stat(scan->own_folders->pdata[i], &status) == 0)
            g_array_append_vals(scan->own_identities, &(Folder){NULL, status.st_dev, status.st_ino}, 1);
    }
}

static gboolean produce(DsStage *stage, DsRun *run, GError **error)
{
    Scan *scan = (Scan *)stage;
    scan->run = run;
    for (const char *const *path = scan->settings->data_paths; *path; path++)
        note_scanned(scan, *path);
    note_own_folders(scan);
    for (const char *const *path = scan->settings->data_paths; *path; path++) {
        g_string_assign(scan->path, *path);
        gboolean is_folder = g_file_test(*path, G_FILE_TEST_IS_DIR);
        scan->relative_start = is_folder ? strlen(*path) : (gsize)(strrchr(*path, '/') - *path);
        if (!visit(scan, AT_FDCWD, *path, NULL, error))
            return FALSE;
    }
    if (!queue_found(scan, error))
        return FALSE;
    scan->context.tally->scan_ended = TRUE;
    return TRUE;
}

static void clear_found(gpointer found)
{
    g_free(((Found *)found)->path);
}

static void free_scan(DsStage *stage)
{
    Scan *scan = (Scan *)stage;
    ds_mounts_free(scan->mounts);
    g_ptr_array_unref(scan->scanned);
    g_ptr_array_unref(scan->own_folders);
    g_array_unref(scan->own_identities);
    g_hash_table_unref(scan->linked);
    g_string_free(scan->path, TRUE);
    g_array_unref(scan->found);
    g_free(scan);
}

DsStage *ds_scan_stage_new(const DsStageContext *context, GError **error)
{
    const DsSettings *settings = context->project->settings;
    Scan *scan = g_new(Scan, 1);
    *scan = (Scan){
        .stage = {.name = "SCAN", .output = context->output, .produce = produce, .free = free_scan},
        .context = *context,
        .settings = settings,
        .ledger = ds_ledger(context->project),
        .mounts = ds_mounts_new(settings),
        .scanned = g_ptr_array_new_with_free_func(free),
        .own_folders = g_ptr_array_new_with_free_func(free),
        .own_identities = g_array_new(FALSE, FALSE, sizeof(Folder)),
        .linked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .path = g_string_new(NULL),
        .found = g_array_new(FALSE, FALSE, sizeof(Found)),
    };
    g_array_set_clear_func(scan->found, clear_found);
    return &scan->stage;
}
