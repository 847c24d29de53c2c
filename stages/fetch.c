#include "stages/fetch.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "engine/error.h"
#include "engine/files.h"
#include "engine/worker.h"
#include "stages/index/scheme.h"
#include "stages/walk_site.h"

struct DsFetcher {
    const DsProject *project;
    DsLedger ledger;
    DsScheme scheme;
    DsDigester *digester;
    DsWalkSite *site;
    DsWorker *worker;
    guint deaths_to_blame; /* going by how the last worker died */

    /* The file that was last found to hold a root. */
    char *proven_id;
    char *proven_path;
    DsFingerprint proven;
};

DsFetcher *ds_fetcher_new(const DsProject *project, GError **error)
{
    g_autoptr(DsFetcher) fetcher = g_new0(DsFetcher, 1);
    fetcher->project = project;
    fetcher->ledger = ds_ledger(project);
    DsScheme *scheme = &fetcher->scheme;
    if (!ds_scheme_settle(project, &fetcher->ledger, scheme, error))
        return NULL;
    fetcher->digester = ds_digester_new(scheme->algorithm, scheme->project);
    fetcher->site = ds_walk_site_new(project, scheme->algorithm, scheme->project, error);
    return fetcher->site ? g_steal_pointer(&fetcher) : NULL;
}

void ds_fetcher_free(DsFetcher *fetcher)
{
    ds_worker_free(fetcher->worker);
    g_clear_pointer(&fetcher->site, ds_walk_site_free);
    g_clear_pointer(&fetcher->digester, ds_digester_free);
    ds_scheme_clear(&fetcher->scheme);
    g_free(fetcher->proven_id);
    g_free(fetcher->proven_path);
    g_free(fetcher);
}

static gboolean has_digest(DsFetcher *fetcher, int fd, const char *expected)
{
    g_autofree char *digest = ds_source_digest(fetcher->digester, fd, NULL, NULL);
    return g_strcmp0(digest, expected) == 0;
}

typedef struct {
    DsFetcher *fetcher;
    const char *root_id;
    gboolean always_hash;
    int fd;
} RootSearch;

/* FALSE once it has found the root. */
static gboolean try_path(RootSearch *search, const char *path)
{
    DsFetcher *fetcher = search->fetcher;
    DsFingerprint file;
    g_auto(DsFd) fd = ds_source_open(path, &file);
    if (fd < 0)
        return TRUE;
    DsEntry entry = {DS_ENTRY_NONE};
    gboolean known = g_strcmp0(fetcher->proven_id, search->root_id) == 0 && g_str_equal(fetcher->proven_path, path) &&
                     ds_fingerprint_equal(&fetcher->proven, &file);
    known = known || (ds_ledger_get_entry(&fetcher->ledger, path, &entry, NULL) &&
                      g_str_equal(entry.id, search->root_id) && ds_fingerprint_equal(&entry.fingerprint, &file));
    if ((search->always_hash || !known) && !has_digest(fetcher, fd, search->root_id))
        return TRUE;

    char *proven_path = g_strdup(path);
    g_free(fetcher->proven_path);
    fetcher->proven_path = proven_path;
    g_free(fetcher->proven_id);
    fetcher->proven_id = g_strdup(search->root_id);
    fetcher->proven = file;
    search->fd = g_steal_fd(&fd);
    return FALSE;
}

static gboolean try_duplicate(const DsDuplicate *duplicate, gpointer search)
{
    return try_path(search, duplicate->path);
}

/* A folder that has moved keeps the ends of its paths. */
static void try_below_data_paths(RootSearch *search, const char *old_path)
{
    const char *const *folders = search->fetcher->project->settings->data_paths;
    for (; folders && *folders; folders++) {
        for (const char *tail = old_path; tail; tail = strchr(tail + 1, '/')) {
            g_autofree char *path = g_build_filename(*folders, tail, NULL);
            if (!try_path(search, path))
                return;
        }
    }
}

static int open_root(DsFetcher *fetcher, const DsDocument *document, gboolean always_hash, GError **error)
{
    DsIndex *index = fetcher->project->index;
    RootSearch search = {fetcher, document->root_id, always_hash, -1};
    if (g_strcmp0(fetcher->proven_id, document->root_id) == 0)
        try_path(&search, fetcher->proven_path);
    if (search.fd < 0 && try_path(&search, document->path) &&
        !index->scroll_duplicates(index, document->root_id, try_duplicate, &search, error))
        return -1;
    if (search.fd < 0)
        try_below_data_paths(&search, document->path);
    if (search.fd < 0)
        ds_fail(error, DS_ERROR_NOT_FOUND,
                "%s has changed or gone, and no copy of it is known; if its folder has moved, give --dataDir",
                document->path);
    return search.fd;
}

static gboolean take_frame(DsFetcher *fetcher, const DsFrame *frame, const DsFetchTarget *target, GError **error)
{
    if (frame->kind == DS_FRAME_BYTES) {
        ds_digester_add(fetcher->digester, frame->data, frame->size);
        return ds_write_all(target->fd, frame->data, frame->size) ||
               ds_fail_errno(error, "cannot write in %s", target->folder);
    }
    if (frame->kind == DS_FRAME_ASK_SIBLING) {
        g_auto(DsFd) fd = ds_walk_site_open_sibling(fetcher->proven_path, frame->data, frame->size);
        ds_worker_answer(fetcher->worker, NULL, 0, fd);
        return TRUE;
    }
    if (frame->kind == DS_FRAME_SOURCE_FAULT || frame->kind == DS_FRAME_SPOOL_FAULT)
        return ds_fail(error, DS_ERROR_SURROUNDINGS, "cannot use %s: %.*s",
                       frame->kind == DS_FRAME_SOURCE_FAULT ? fetcher->proven_path : fetcher->site->spool,
                       (int)MIN(frame->size, 200), frame->data);
    g_auto(DsUnpacked) unpacked = {0};
    g_auto(DsGap) gap = {0};
    if (frame->kind != DS_FRAME_GAP || !ds_gap_unpack(&gap, ds_unpack(&unpacked, frame->data, frame->size)))
        return ds_fail_cause(error, DS_CAUSE_CRASH, "a worker sent a frame that makes no sense");
    DsCause cause = ds_trouble_cause(&gap.trouble);
    return ds_fail_cause(error, cause, "%s%s", gap.trouble.reason,
                         cause == DS_CAUSE_LOCKED ? "; give --passwordFile" : "");
}

static gboolean ask_worker(DsFetcher *fetcher, GBytes *request, int root, const DsFetchTarget *target, GError **error)
{
    if (!fetcher->worker) {
        g_autoptr(GBytes) setup = ds_walk_setup_pack(&fetcher->site->setup);
        fetcher->worker = ds_worker_start(DS_WALKER_ROLE, setup, &fetcher->site->confinement, error);
    }
    if (!fetcher->worker)
        return FALSE;
    ds_digester_begin(fetcher->digester);
    ds_worker_request(fetcher->worker, request, root);
    DsWorkerEvent event;
    DsFrame frame;
    do
        event = ds_worker_wait(fetcher->worker, &frame, error);
    while (event == DS_WORKER_BUSY || (event == DS_WORKER_FRAME && take_frame(fetcher, &frame, target, error)));
    fetcher->deaths_to_blame = 0;
    if (event == DS_WORKER_DEAD) {
        DsFailure failure = ds_worker_failure(fetcher->worker);
        g_bytes_unref(failure.mark);
        fetcher->deaths_to_blame = ds_deaths_to_blame(failure.kind);
        ds_fail_cause(error, DS_CAUSE_CRASH, "reading it crashes or hangs a worker");
    }
    if (event != DS_WORKER_DONE)
        g_clear_pointer(&fetcher->worker, ds_worker_free);
    return event == DS_WORKER_DONE;
}

/* Writes the bytes that the part gives, and leaves them in the digester. */
static gboolean fetch(DsFetcher *fetcher, const DsDocument *document, DsPart part, const DsFetchTarget *target,
                      GError **error)
{
    if (document->level && !document->locator) {
        ds_fail_cause(error, DS_CAUSE_UNSUPPORTED,
                      "Datashare indexed it, and did not say where it is in %s; index "
                      "that file again with `ds redo --path`",
                      document->path);
        return FALSE;
    }
    g_auto(DsFd) root = open_root(fetcher, document, FALSE, error);
    if (root < 0)
        return FALSE;
    part.locator = document->locator ? document->locator : "";
    g_autoptr(GBytes) request = ds_request_of_part(&(DsRequest){document->root_id, document->path}, &part);
    for (guint tries = 1;; tries++) {
        g_autoptr(GError) failure = NULL;
        if (ask_worker(fetcher, request, root, target, &failure))
            return TRUE;
        if (tries >= fetcher->deaths_to_blame || !g_error_matches(failure, DS_CAUSE, DS_CAUSE_CRASH)) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return FALSE;
        }
        if (ftruncate(target->fd, 0) != 0 || lseek(target->fd, 0, SEEK_SET) != 0)
            return ds_fail_errno(error, "cannot write in %s", target->folder);
    }
}

gboolean ds_fetch_embedded(DsFetcher *fetcher, const DsDocument *document, const DsFetchTarget *target, GError **error)
{
    if (!fetch(fetcher, document, (DsPart){DS_PART_BYTES}, target, error))
        return FALSE;
    g_autofree char *digest = ds_digester_end(fetcher->digester);
    return !document->digest || g_str_equal(digest, document->digest) ||
           ds_fail_cause(error, DS_CAUSE_DAMAGED, "its bytes in %s do not have the recorded hash",
                         fetcher->proven_path);
}

static int open_nameless(const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, "fetched.XXXXXX", NULL);
    g_auto(DsFd) fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    if (fd >= 0 && unlink(path) == 0)
        return g_steal_fd(&fd);
    ds_fail_errno(error, "cannot write in %s", folder);
    return -1;
}

int ds_fetch_original(DsFetcher *fetcher, const DsDocument *document, GError **error)
{
    if (!document->level)
        return open_root(fetcher, document, TRUE, error);
    g_auto(DsFd) fd = open_nameless(fetcher->site->spool, error);
    if (fd < 0 || !ds_fetch_embedded(fetcher, document, &(DsFetchTarget){fd, fetcher->site->spool}, error))
        return -1;
    lseek(fd, 0, SEEK_SET);
    return g_steal_fd(&fd);
}

GBytes *ds_fetch_page(DsFetcher *fetcher, const DsDocument *document, guint page, guint width, GError **error)
{
    g_auto(DsFd) fd = open_nameless(fetcher->site->spool, error);
    DsPart part = {DS_PART_PAGE, .from = page, .to = width};
    if (fd < 0 || !fetch(fetcher, document, part, &(DsFetchTarget){fd, fetcher->site->spool}, error))
        return NULL;
    g_autoptr(GMappedFile) image = g_mapped_file_new_from_fd(fd, FALSE, error);
    return image ? g_mapped_file_get_bytes(image) : NULL;
}
