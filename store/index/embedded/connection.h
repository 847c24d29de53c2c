/* One thread's connection to a shard. Its first failure is kept: later statements do nothing and give no rows, so
 * callers check once, when their transaction ends. */
#pragma once

#include <glib.h>
#include <sqlite3.h>

typedef struct {
    sqlite3 *db;
    const char *path;
    guint shard; /* its number, on a reader */
    GHashTable *statements;
    gboolean is_empty; /* nothing was ever written, so there are no tables and every statement gives no rows */
    GError *error;
} DsConnection;

/* The file must exist, and `path` outlive the connection. Never NULL: a failure is kept like any other. */
DsConnection *ds_connection_open(const char *path);
void ds_connection_close(DsConnection *connection);

/* Commits, or after a failure rolls back and hands the failure over. */
gboolean ds_connection_end(DsConnection *connection, GError **error);

/* Records that stored bytes make no sense. */
void ds_connection_damaged(DsConnection *connection);

/* Runs statements that have no parameters. */
void ds_sql_script(DsConnection *connection, const char *script);

/* Binds one statement, which is prepared only once, so that a second use of the same text ends the first. `types` has
 * a letter for each argument: i for gint64, s for a string, b for GBytes, and n for a gint64 that is NULL when it is
 * G_MININT64. Strings and bytes may be NULL, and must outlive the rows. */
sqlite3_stmt *ds_sql(DsConnection *connection, const char *sql, const char *types, ...);

/* Moves to the next row. FALSE at the end, or after a failure. */
gboolean ds_sql_next(DsConnection *connection, sqlite3_stmt *statement);

/* Runs a statement and returns the first column of its first row, or 0. */
gint64 ds_sql_run(DsConnection *connection, sqlite3_stmt *statement);

static inline const char *ds_sql_text(sqlite3_stmt *row, int column)
{
    return (const char *)sqlite3_column_text(row, column);
}
