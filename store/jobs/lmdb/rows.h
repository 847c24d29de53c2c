/* Tables, inside one transaction. Keys may be of any length. */
#pragma once

#include "store/jobs/lmdb/transaction.h"

/* A copy of the row's value, or NULL. */
GBytes *ds_rows_get(DsLmdbTransaction *transaction, const char *table, const char *key);
void ds_rows_put(DsLmdbTransaction *transaction, const char *table, const char *key, GBytes *value);
void ds_rows_delete(DsLmdbTransaction *transaction, const char *table, const char *key);
void ds_rows_delete_prefix(DsLmdbTransaction *transaction, const char *table, const char *prefix);

/* For a key that is not there, and may be far from those that were added before it. */
void ds_rows_add(DsLmdbTransaction *transaction, const char *table, const char *key, GBytes *value);

/* A place among a table's rows with this prefix, which may be kept from one transaction to the next. */
typedef struct {
    const char *table, *prefix;
    char *after;
    GArray *recent;
    guint next_recent;
} DsRowCursor;

void ds_row_cursor_clear(DsRowCursor *cursor);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DsRowCursor, ds_row_cursor_clear)

/* Visits the rows from the cursor on, and returns whether it reached the end. `visit` owns nothing, and must not touch
 * the transaction. */
gboolean ds_rows_each(DsLmdbTransaction *transaction, DsRowCursor *cursor, DsRowFunc visit, gpointer data);
