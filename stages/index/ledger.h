/* What INDEX keeps in the job store: an entry for each file, and the rows that belong to a root. */
#pragma once

#include "stages/extract/gap.h"
#include "stages/project.h"
#include "stages/sources.h"

/* Keys in these tables start with ds_ledger_root_key(). */
#define DS_ROOTS_TABLE "roots"       /* the path that a root was read from; its other copies are Duplicates */
#define DS_GAPS_TABLE "gaps"         /* see ds_ledger_gap_key() */
#define DS_OPEN_TABLE "open"         /* the id of each container whose state waits for the root's last part */
#define DS_SIBLINGS_TABLE "siblings" /* by "/" and its name, each file beside the root that a reader asked for */
#define DS_PARTS_TABLE "parts"       /* counters of unfinished jobs: a root's, and by a gap's key a document's OCR */

/* The paths whose entry is DS_ENTRY_PASSED_OVER, so that a search can count them at once. */
#define DS_PASSED_TABLE "passed"

/* Datashare's status codes. */
typedef enum {
    DS_CODE_SUCCESS = 0,
    DS_CODE_NOT_FOUND = 1,
    DS_CODE_UNREADABLE = 2,
    DS_CODE_NOT_DECRYPTED = 3,
    DS_CODE_NOT_PARSED = 4,
    DS_CODE_UNKNOWN = 8,
    DS_CODE_FATAL = 10,
    DS_CODE_TIMEOUT = 11,
} DsCode;

typedef enum {
    DS_ENTRY_NONE,
    DS_ENTRY_BARE, /* Datashare's or SCANIDX's: a code and no id, but perhaps a fingerprint */
    DS_ENTRY_ROOT,
    DS_ENTRY_OPEN_ROOT, /* its parts are in the queues */
    DS_ENTRY_DUPLICATE,
    DS_ENTRY_PASSED_OVER, /* it has no document, for `cause` */
} DsEntryKind;

#define DS_TAG_SIZE 8
#define DS_MAX_ID_SIZE 128

/* A row of the report map. */
typedef struct {
    DsEntryKind kind;
    DsCode code;
    char id[DS_MAX_ID_SIZE + 1];
    DsFingerprint fingerprint;
    DsCause cause;
    char reason[200];
} DsEntry;

typedef struct {
    DsJobs *jobs;
    const char *report;
    char tag[DS_TAG_SIZE + 1]; /* of the index: what was recorded for another one does not count */
    gboolean every_copy;       /* each path is a root of its own, and there are no Duplicates */
} DsLedger;

/* A project without an open index gives a ledger that can only pass files over. */
DsLedger ds_ledger(const DsProject *project);

/* A DsLedger for each report map that the project has written to, with this one first. */
GArray *ds_ledgers(const DsLedger *ledger, GError **error);

/* INDEX's own queues: the rest of containers and gaps being tried again, and pictures for OCR. Their jobs belong to
 * one index, whatever --queueName is. */
#define DS_OWN_QUEUE_PREFIX "docsieve:"
#define DS_PARTS_QUEUE "parts"
#define DS_OCR_QUEUE "ocr"
const char *ds_ledger_queue(const DsProject *project, const char *kind);

/* The path that a root is now read from, or NULL in `*path`. */
gboolean ds_ledger_get_holder(const DsLedger *ledger, const char *root_key, char **path, GError **error);

/* `value` may be NULL. An entry made for another index reads as none. */
void ds_ledger_unpack_entry(const DsLedger *ledger, GBytes *value, DsEntry *entry);
GBytes *ds_ledger_pack_entry(const DsLedger *ledger, const DsEntry *entry);
gboolean ds_ledger_get_entry(const DsLedger *ledger, const char *path, DsEntry *entry, GError **error);
void ds_ledger_put_entry(const DsLedger *ledger, DsOutcome *outcome, const char *path, const DsEntry *entry);
void ds_ledger_pass_over(const DsLedger *ledger, DsOutcome *outcome, const char *path, DsCause cause,
                         const char *reason);
void ds_ledger_forget(const DsLedger *ledger, DsOutcome *outcome, const char *path);

/* An entry without details does not say which index it is about, but it cannot be about an empty one. So if the index
 * is empty, this drops them from every report map. */
gboolean ds_ledger_drop_bare_entries(const DsLedger *ledger, DsIndex *index, GError **error);

/* Whether it has a fingerprint. */
gboolean ds_entry_knows_file(const DsEntry *entry);

/* Whether the entry says that its path is the original of `id`. */
gboolean ds_entry_is_root(const DsEntry *entry, const char *id);

/* Whether a Duplicate's document has been or is being read. */
gboolean ds_ledger_has_original(const DsLedger *ledger, const char *id, gboolean *has, GError **error);

/* Whether a file with this entry and fingerprint needs no work. */
gboolean ds_ledger_is_done(const DsLedger *ledger, const DsEntry *entry, const DsFingerprint *fingerprint,
                           gboolean *done, GError **error);

DsCode ds_code_of(const DsTrouble *trouble);
DsCause ds_cause_of_code(DsCode failure);

char *ds_ledger_root_key(const DsLedger *ledger, const char *root_id, const char *path);

/* A document's gaps start with "<root key><locator>!", so they come before those of its descendants. */
char *ds_ledger_gap_key(const char *root_key, const DsPart *part);
char *ds_ledger_gap_prefix(const char *root_key, const char *locator);

/* Merges the document's stored gaps into `trouble`: all, or only those that are about its children. */
gboolean ds_ledger_gather(const DsLedger *ledger, const char *root_key, const char *locator, gboolean only_children,
                          DsTrouble *trouble, GError **error);

/* A row of the gaps table. */
typedef struct {
    DsGap gap;
    char *root_id;
    char *path;
    DsUnpacked unpacked;
    const msgpack_object *conditions; /* see conditions.h; it points into the row's bytes */
} DsGapRow;

void ds_gap_row_clear(DsGapRow *row);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DsGapRow, ds_gap_row_clear)

/* Into a zeroed row. FALSE if it is not sound. */
gboolean ds_gap_row_unpack(DsGapRow *row, GBytes *value);

/* The same row, for a root that is now at `path`. */
GBytes *ds_gap_row_moved(GBytes *value, const char *path);

typedef struct DsConditions DsConditions;
void ds_ledger_put_gap(DsOutcome *outcome, const char *root_key, const DsRequest *root, const DsGap *gap,
                       const DsConditions *conditions);
