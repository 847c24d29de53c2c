/* The `project` table of Datashare's own SQLite database, which decides what its web interface lists. */
#pragma once

#include <glib.h>

typedef struct DsProjectTable DsProjectTable;

/* `url` is a JDBC address, "jdbc:sqlite:file:/path/datashare.db", of a database that Datashare has made. */
DsProjectTable *ds_project_table_open(const char *url, GError **error);
void ds_project_table_close(DsProjectTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DsProjectTable, ds_project_table_close)

/* Adds the projects' names to a set of strings. */
gboolean ds_project_table_list(DsProjectTable *table, GHashTable *names, GError **error);

/* `row` is column names and values in turn, up to a NULL name. Columns that end in "_date" take an ISO instant. */
gboolean ds_project_table_insert(DsProjectTable *table, const char *const *row, GError **error);

/* Lets the user see the project, and administer it. DS_ERROR_NOT_FOUND if the database has no such user, or no roles.
 * After a failure here or below, the table can only be closed, which undoes the rest. */
gboolean ds_project_table_make_admin(DsProjectTable *table, const char *name, const char *user, GError **error);

/* Removes the project, with its tags, stars, recommendations and history. */
gboolean ds_project_table_delete(DsProjectTable *table, const char *name, GError **error);
