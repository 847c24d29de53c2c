/* What the files of the INDEX stage share. Private to them.
 *
 * A path's job hashes the file, reserves its id and has a worker walk it. Most end there, in one commit. One that
 * yields opens its root: from then on the root's jobs are counted, and the last queues the job that settles it. That
 * gives its containers their states, and queues the OCR that they are owed. */
#pragma once

#include "engine/lock.h"
#include "stages/disks/mounts.h"
#include "stages/index/conditions.h"
#include "stages/index/copies.h"
#include "stages/index/ocr_cache.h"
#include "stages/index/scheme.h"
#include "stages/index/stage.h"
#include "store/artifacts/artifacts.h"

typedef struct {
    DsStage stage;
    DsStageContext context;
    DsIndex *index;
    DsLedger ledger;
    DsScheme scheme;
    DsWalkSite *site;
    DsConditions *conditions;
    DsCopies *copies;
    DsMounts *mounts;
    DsOcrCache *ocr_cache;
    DsArtifacts *artifacts;          /* NULL without --artifacts raw */
    atomic_uint_fast64_t unfindable; /* documents that Datashare could not find again in their roots */
    const char *parts_queue;
    const char *ocr_queue;
    atomic_bool has_exclusions; /* the run has made or seen a gap of that cause */
    gboolean second_round;      /* every copy is known, and what one of them has included is read */

    GMutex lock;
    GCond line_moved;
    GHashTable *paths_in_hand; /* until their jobs are committed; each to its id, once that is known */
    GHashTable *lines;         /* by size, a GQueue of the DsWork of large files that have yet to reserve an id */
    GHashTable *restarts;      /* by path, how often it changed while it was being read */
    GHashTable *digests;       /* by path and fingerprint, of roots that had to be hashed for a part */
    GHashTable *late_retries;  /* keys of roots that had gaps due while they were still open */
} DsIndexer;

typedef enum {
    DS_WORK_PATH, /* a root that has not yielded */
    DS_WORK_PART, /* counted for its root */
    DS_WORK_TEXT, /* counted for its document, unless it is the last pass */
} DsWorkKind;

/* A task's data. */
typedef struct {
    DsIndexer *indexer;
    DsRun *run;
    DsWorkKind kind;
    DsRequest *request; /* as a new worker would get it; a path's has no root id until it is hashed */
    DsPart *first_part; /* as it was claimed, before a worker could have a say; may be NULL */
    char *root_key;
    char *copy;                /* the path of the open file, if that is not the request's */
    DsFingerprint fingerprint; /* of the open file */

    DsEntry before;    /* the path's entry */
    gboolean in_hand;  /* it is in `paths_in_hand` */
    gboolean in_line;  /* it is in `lines` */
    gboolean repeated; /* the root may have rows from an earlier reading */
    gboolean mailbox;  /* the root is settled even if it never yields, since that gives its account */

    /* Since the last yield. */
    DsTrouble own_trouble; /* of the root, or of a TEXT part's item */
    GPtrArray *owed;       /* TEXT parts, for a root that does not open */
    gboolean text_settled; /* a TEXT part has given its document, or a gap */
    gboolean changed;      /* the file is no longer what was hashed */
    DsDraft *draft;        /* the original that is coming in */
    GHashTable *drafts;    /* by locator, those that wait for their documents; may be NULL */
} DsWork;

/* work.c */
DsWork *ds_work_attach(DsIndexer *indexer, DsRun *run, DsTask *task, DsWorkKind kind, DsRequest *request);

void ds_work_leave_line(DsWork *work);

/* Sends the task's request to a worker, with an outcome that is new. */
void ds_work_start(DsTask *task);

/* Returns the job to its queue. */
void ds_work_put_back(DsTask *task);

/* The file changed under the job, or a read failed: it is prepared again. FALSE if that keeps happening. */
#define DS_RESTARTS_REASON "it keeps changing, or its disk fails, while it is read"
gboolean ds_work_restart(DsTask *task);

/* The open file's digest. Returns FALSE if the run must stop; otherwise `*digest` is NULL, with errno set, if the
 * file is to blame. */
gboolean ds_work_digest(DsWork *work, DsDigester *digester, const char *path, int fd, char **digest, GError **error);

/* Records the path as holding the root that it was hashed to. */
void ds_work_put_entry(DsTask *task, DsEntryKind kind, DsCode code);

/* Queues a document's TEXT part, and counts it. */
void ds_work_queue_text(DsIndexer *indexer, DsOutcome *outcome, const char *root_key, const DsRequest *root,
                        const DsPart *part);

/* Has the container's state settled after its root's last part. */
void ds_work_open_container(DsOutcome *outcome, const char *root_key, const char *locator, const char *id);

/* Gives the next stage a reference to a document. */
void ds_work_pass_on(DsIndexer *indexer, DsOutcome *outcome, const char *id, const char *root_id);

/* paths.c */
gboolean ds_paths_prepare(DsIndexer *indexer, DsBatch *batch, GError **error);

void ds_paths_pass_over(DsTask *task, DsCause cause, const char *reason);

/* parts.c */
gboolean ds_parts_prepare(DsIndexer *indexer, DsBatch *batch, GError **error);

/* Ends a counted job. With a `cause` below DS_CAUSE_COUNT, what is left of it becomes gaps. */
void ds_parts_conclude(DsTask *task, DsCause cause, const char *reason);

/* settle.c */
typedef enum {
    DS_SETTLING_NONE, /* the job is a request */
    DS_SETTLING_LAST,
    DS_SETTLING_RETRY,
} DsSettling;

GBytes *ds_settle_job(const DsRequest *root, DsSettling settling);
DsSettling ds_settling_of(GBytes *payload);

/* Queues the root's gaps that are due, if the task has an input to read them from. */
gboolean ds_settle_retry(DsTask *task, GError **error);
gboolean ds_settle(DsTask *task, GError **error);

/* Queues the roots that have gaps worth another try: in the second round, only those that a copy makes so. */
gboolean ds_settle_find_due(DsStage *stage, DsRun *run, GError **error);

/* siblings.c */
void ds_siblings_lend(DsTask *task, const DsFrame *frame);

/* Queues a retry of each root that has a sibling which has come or grown. */
gboolean ds_siblings_find_due(DsIndexer *indexer, DsRun *run, GError **error);

/* For a retry's task with an input. If it sets `*grown`, the task marks the whole root and queues the retry again. */
gboolean ds_siblings_take_in(DsTask *task, gboolean *grown, GError **error);

/* originals.c */
gboolean ds_originals_take(DsTask *task, const DsFrame *frame, GError **error);
gboolean ds_originals_publish(DsTask *task, const DsDocument *document, GError **error);
void ds_originals_drop(DsWork *work);

/* absorb.c: the stage's verbs. */
gboolean ds_indexer_absorb(DsStage *stage, DsTask *task, const DsFrame *frame, GError **error);
gboolean ds_indexer_finish(DsStage *stage, DsTask *task, GError **error);
gboolean ds_indexer_recover(DsStage *stage, DsTask *task, const DsFailure *failure, GError **error);
