/* Accounts for every file and item of a project. */
#pragma once

#include "stages/index/ledger.h"

/* Each member that is set narrows it. */
typedef struct {
    const char *cause;
    const char *type;       /* a media type, which may have stars */
    const char *path;       /* a file or folder */
    const DsDocument *item; /* with all that is inside it */
} DsSelection;

/* Fails, listing the causes, if the selection names one that does not exist. */
gboolean ds_selection_check(const DsSelection *selection, GError **error);

/* One document that was not fully read, or one file that has no document. Its strings last until the visit ends. */
typedef struct {
    DsCause cause;
    DsState state;
    const char *reason;
    const char *path;
    const char *location; /* NULL for a file */
    const char *id;       /* NULL if it has no document */
    const char *type;     /* may be NULL */
    const char *remedy;   /* see ds_conditions_remedy() */
    const char *key;      /* of its row in the gaps table, or NULL for a report entry */
    const DsGapRow *row;  /* likewise */
} DsListedGap;

/* Returns FALSE to stop. */
typedef gboolean (*DsGapFunc)(const DsListedGap *gap, gpointer data);

/* A container comes once for itself, and once for each stretch of its children that is missing. The gaps of a
 * Duplicate in the selection's `path` are its original's. */
gboolean ds_report_gaps(const DsProject *project, const DsSelection *selection, DsGapFunc visit, gpointer data,
                        GError **error);

/* found = read + duplicates + waiting + all of gaps. */
typedef struct {
    guint64 found, read, duplicates, waiting;
    guint64 gaps[DS_CAUSE_COUNT];
} DsBalance;

typedef struct {
    DsBalance files;
    DsBalance items; /* inside those files */
} DsTotals;

/* Only the selection's `path` and `item` count here. The project's index may be missing. */
gboolean ds_report_totals(const DsProject *project, const DsSelection *selection, DsTotals *totals, GError **error);

/* Whether the index has documents of which the report map knows none, as when the run used another job store. */
gboolean ds_report_is_blind(const DsProject *project, gboolean *blind, GError **error);

/* The documents that the selection's `path`, `type` and the root of its `item` allow. `with_copies`, a root is also in
 * each place where it has a Duplicate. */
DsQuery *ds_selection_query(const DsSelection *selection, gboolean with_copies);
