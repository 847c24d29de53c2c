/* The projects of a state folder, and of Datashare's database when --dataSourceUrl names it. */
#pragma once

#include "stages/project.h"

/* Sorted names. */
GStrv ds_projects_list(const DsSettings *settings, GError **error);

/* With `on_servers`, an index or a queue on a server that the settings name counts too. */
gboolean ds_projects_has(const DsSettings *settings, gboolean on_servers, gboolean *has, GError **error);

/* `row` is as for ds_project_table_insert(). */
gboolean ds_projects_create(const DsSettings *settings, const char *const *row, gboolean with_index, GError **error);

/* Removes all of the project that the settings reach, and warns of what it has used and they do not. */
gboolean ds_projects_delete(const DsSettings *settings, gboolean keep_index, GError **error);

/* Remembers that a run used servers or an artifact folder. Their addresses are never stored. */
gboolean ds_projects_note_uses(const DsProject *project, GError **error);

/* The project's folder in each --artifactDir that it has used, or that the settings name. */
GStrv ds_projects_artifact_folders(const DsSettings *settings);

/* Whether it has documents in an Elasticsearch, and the settings name none. */
gboolean ds_projects_has_unnamed_index(const DsSettings *settings);
