#include "store/project_table.h"

#include <sqlite3.h>
#include <string.h>

#include "engine/error.h"
#include "store/fields.h"
#include "store/json.h"

#define URL_PREFIX "jdbc:sqlite:"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

struct DsProjectTable {
    sqlite3 *database;
    char *path;
};

static gboolean fail(const DsProjectTable *table, GError **error)
{
    return ds_fail(error, DS_ERROR_FAILED, "--dataSourceUrl %s: %s", table->path, sqlite3_errmsg(table->database));
}

DsProjectTable *ds_project_table_open(const char *url, GError **error)
{
    if (!g_str_has_prefix(url, URL_PREFIX)) {
        ds_fail(error, DS_ERROR_INVALID_VALUE,
                "--dataSourceUrl must start with " URL_PREFIX "; for another database, "
                "leave it out and manage the project's row with Datashare");
        return NULL;
    }
    const char *place = url + strlen(URL_PREFIX);
    place += g_str_has_prefix(place, "file:") ? strlen("file:") : 0;
    g_autofree char *given = g_strndup(place, strcspn(place, "?"));
    g_autoptr(DsProjectTable) table = g_new0(DsProjectTable, 1);
    table->path = g_str_has_prefix(given, "~/") ? g_build_filename(g_get_home_dir(), given + 2, NULL) : g_strdup(given);
    if (sqlite3_open_v2(table->path, &table->database, SQLITE_OPEN_READWRITE, NULL) != SQLITE_OK) {
        fail(table, error);
        return NULL;
    }
    sqlite3_busy_timeout(table->database, 30 * 1000);
    return g_steal_pointer(&table);
}

void ds_project_table_close(DsProjectTable *table)
{
    sqlite3_close(table->database);
    g_free(table->path);
    g_free(table);
}

static sqlite3_stmt *prepare(const DsProjectTable *table, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    sqlite3_prepare_v2(table->database, sql, -1, &statement, NULL);
    return statement;
}

/* `values` are for ?1, ?2 and so on, up to a NULL, and must outlive the statement. */
static sqlite3_stmt *prepare_with(const DsProjectTable *table, const char *sql, const char *const *values)
{
    sqlite3_stmt *statement = prepare(table, sql);
    for (int i = 0; statement && values[i]; i++)
        sqlite3_bind_text(statement, i + 1, values[i], -1, SQLITE_STATIC);
    return statement;
}

#define VALUES(...) ((const char *const[]){__VA_ARGS__, NULL})

static gboolean execute(const DsProjectTable *table, const char *sql, const char *const *values, GError **error)
{
    g_autoptr(sqlite3_stmt) statement = prepare_with(table, sql, values);
    return (statement && sqlite3_step(statement) == SQLITE_DONE) || fail(table, error);
}

/* Older versions of Datashare lack some. */
static gboolean has_table(const DsProjectTable *table, const char *name)
{
    return sqlite3_table_column_metadata(table->database, NULL, name, NULL, NULL, NULL, NULL, NULL, NULL) == SQLITE_OK;
}

gboolean ds_project_table_list(DsProjectTable *table, GHashTable *names, GError **error)
{
    g_autoptr(sqlite3_stmt) statement = prepare(table, "SELECT id FROM project WHERE id IS NOT NULL");
    int step = SQLITE_ERROR;
    while (statement && (step = sqlite3_step(statement)) == SQLITE_ROW)
        g_hash_table_add(names, g_strdup((const char *)sqlite3_column_text(statement, 0)));
    return step == SQLITE_DONE || fail(table, error);
}

/* As jOOQ writes a timestamp in SQLite. */
static char *timestamp_of(const char *instant)
{
    gint64 milliseconds = 0;
    g_autoptr(GDateTime) time =
        ds_parse_instant(instant, &milliseconds) ? g_date_time_new_from_unix_utc(milliseconds / 1000) : NULL;
    return time ? g_date_time_format(time, "%Y-%m-%d %H:%M:%S") : NULL;
}

gboolean ds_project_table_insert(DsProjectTable *table, const char *const *row, GError **error)
{
    g_autoptr(GString) columns = g_string_new(NULL);
    g_autoptr(GString) places = g_string_new(NULL);
    for (int i = 0; row[i]; i += 2) {
        g_string_append_printf(columns, "%s%s", i ? "," : "", row[i]);
        g_string_append(places, i ? ",?" : "?");
    }
    g_autofree char *sql = g_strdup_printf("INSERT INTO project (%s) VALUES (%s)", columns->str, places->str);
    g_autoptr(sqlite3_stmt) statement = prepare(table, sql);
    for (int i = 0; statement && row[i]; i += 2)
        sqlite3_bind_text(statement, i / 2 + 1,
                          g_str_has_suffix(row[i], "_date") ? timestamp_of(row[i + 1]) : g_strdup(row[i + 1]), -1,
                          g_free);
    return (statement && sqlite3_step(statement) == SQLITE_DONE) || fail(table, error);
}

/* The member if it has this type, or else a new, empty one in its place. */
static json_object *member_of_type(json_object *object, const char *key, json_type type)
{
    if (!json_object_is_type(json_object_object_get(object, key), type))
        json_object_object_add(object, key,
                               type == json_type_array ? json_object_new_array() : json_object_new_object());
    return json_object_object_get(object, key);
}

/* A user sees the projects that their details list. */
static char *details_with_project(const char *stored, const char *project)
{
    g_autoptr(json_object) details =
        stored && *stored ? ds_json_parse(stored, strlen(stored)) : json_object_new_object();
    if (!json_object_is_type(details, json_type_object))
        return NULL;
    json_object *groups = member_of_type(details, "groups_by_applications", json_type_object);
    json_object *projects = member_of_type(groups, "datashare", json_type_array);
    gboolean listed = FALSE;
    for (gsize i = 0; i < ds_json_length(projects); i++)
        listed |= g_strcmp0(json_object_get_string(json_object_array_get_idx(projects, i)), project) == 0;
    if (!listed)
        json_object_array_add(projects, json_object_new_string(project));
    return g_strdup(json_object_to_json_string_ext(details, JSON_C_TO_STRING_NOSLASHESCAPE));
}

static gboolean list_for_user(const DsProjectTable *table, const char *name, const char *user, GError **error)
{
    g_autoptr(sqlite3_stmt) row = prepare_with(table, "SELECT details FROM user_inventory WHERE id = ?1", VALUES(user));
    int step = row ? sqlite3_step(row) : SQLITE_ERROR;
    if (step == SQLITE_DONE)
        return ds_fail(error, DS_ERROR_NOT_FOUND, "%s has no user %s", table->path, user);
    if (step != SQLITE_ROW)
        return fail(table, error);
    g_autofree char *details = details_with_project((const char *)sqlite3_column_text(row, 0), name);
    if (!details)
        return ds_fail(error, DS_ERROR_FAILED, "in %s, the details of %s are no JSON object", table->path, user);
    return execute(table, "UPDATE user_inventory SET details = ?1 WHERE id = ?2", VALUES(details, user), error);
}

gboolean ds_project_table_make_admin(DsProjectTable *table, const char *name, const char *user, GError **error)
{
    if (!has_table(table, "casbin_rule"))
        return ds_fail(error, DS_ERROR_NOT_FOUND, "%s is from a Datashare without roles", table->path);
    /* A grouping rule of Casbin. Roles outlive a deleted project, so the user may have one already. */
    g_autofree char *scope = g_strconcat("default::", name, NULL);
    return execute(table, "BEGIN IMMEDIATE", VALUES(NULL), error) && list_for_user(table, name, user, error) &&
           execute(table, "DELETE FROM casbin_rule WHERE ptype = 'g' AND v0 = ?1 AND v2 = ?2", VALUES(user, scope),
                   error) &&
           execute(table,
                   "INSERT INTO casbin_rule (ptype, v0, v1, v2, v3, v4, v5)"
                   " VALUES ('g', ?1, 'PROJECT_ADMIN', ?2, '', '', '')",
                   VALUES(user, scope), error) &&
           execute(table, "COMMIT", VALUES(NULL), error);
}

gboolean ds_project_table_delete(DsProjectTable *table, const char *name, GError **error)
{
    static const struct {
        const char *table;
        const char *condition;
    } owned[] = {
        {"user_history", "id IN (SELECT user_history_id FROM user_history_project WHERE prj_id = ?1)"},
        {"user_history_project", "prj_id = ?1"},
        {"document_tag", "prj_id = ?1"},
        {"document_user_star", "prj_id = ?1"},
        {"document_user_recommendation", "prj_id = ?1"},
        {"project", "id = ?1"},
    };
    if (!execute(table, "BEGIN IMMEDIATE", VALUES(NULL), error))
        return FALSE;
    for (gsize i = 0; i < G_N_ELEMENTS(owned); i++) {
        g_autofree char *sql = g_strdup_printf("DELETE FROM %s WHERE %s", owned[i].table, owned[i].condition);
        if (has_table(table, owned[i].table) && !execute(table, sql, VALUES(name), error))
            return FALSE;
    }
    return execute(table, "COMMIT", VALUES(NULL), error);
}
