/* SQLite databases and their logs. Files kept in cells are children, and a cursor is such a file's ordinal.
 *
 * The rows that a log adds or changes are the log's text, not the database's: databases that differ only in their logs
 * are copies, of which one is read. */
#include "stages/extract/formats/database/cell.h"
#include "stages/extract/formats/database/formats.h"
#include "stages/extract/formats/database/sqlite_file.h"
#include "stages/extract/formats/database/sqlite_log.h"
#include "stages/extract/formats/plain/charset.h"

#define LOG_SUFFIX "-wal"

enum {
    SHORTEST_TEXT_BLOB = 64 /* a shorter one may pass for text by chance */
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

typedef struct {
    DsReader reader;
    DsSqliteFile file;
    GPtrArray *tables;
    GError *log_problem;
    gboolean has_no_files; /* as the text showed, which spares a second pass */

    /* The cell of the file found last. */
    guint64 files_found, row;
    guint next_table;
    sqlite3_stmt *rows;
    int column;
} Sqlite;

static const char *probe_sqlite(DsInput *input)
{
    if (ds_sqlite_is_log(input))
        return "application/x-sqlite3-wal";
    return ds_input_has(input, 0, "SQLite format 3", 16) ? "application/x-sqlite3" : NULL;
}

static void close_sqlite(DsReader *reader)
{
    g_autofree Sqlite *self = (Sqlite *)reader;
    sqlite3_finalize(self->rows);
    ds_sqlite_file_close(&self->file);
    g_ptr_array_unref(self->tables);
    g_clear_error(&self->log_problem);
}

/* Without its database, a log may still hold whole tables. */
static gboolean open_log(Sqlite *self, DsInput *input)
{
    g_autofree char *name = g_path_get_basename(input->name);
    gboolean is_named = ds_input_named(input, LOG_SUFFIX);
    name[is_named ? strlen(name) - strlen(LOG_SUFFIX) : 0] = '\0';
    DsSource *database = is_named ? input->open_sibling(input, name) : NULL;
    if (!database) {
        ds_fail_cause(&self->log_problem, DS_CAUSE_MISSING_PART, "its database %s is missing", *name ? name : "file");
        database = ds_source_new_range(input->source, 0, 0);
    }
    gboolean damaged = FALSE;
    DsSource *applied = ds_sqlite_apply_log(database, input->source, &damaged);
    if (damaged && !self->log_problem)
        ds_fail_cause(&self->log_problem, DS_CAUSE_DAMAGED, "its later transactions are damaged");
    return ds_sqlite_file_open(&self->file, applied, database);
}

/* Views and virtual tables are left out: they run the file's own code, and what they show is in other tables. */
static DsReader *open_sqlite(DsInput *input, const char *type, GError **error)
{
    Sqlite *self = g_new0(Sqlite, 1);
    self->reader.forward_only = TRUE;
    self->tables = g_ptr_array_new_with_free_func(g_free);
    sqlite3_stmt *names = NULL;
    if (ds_sqlite_is_log(input) ? open_log(self, input)
                                : ds_sqlite_file_open(&self->file, ds_source_ref(input->source), NULL))
        sqlite3_prepare_v2(self->file.connection,
                           "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0 "
                           "AND name NOT LIKE 'sqlite\\_%' ESCAPE '\\'",
                           -1, &names, NULL);
    int status = SQLITE_CORRUPT;
    while (names && (status = sqlite3_step(names)) == SQLITE_ROW)
        g_ptr_array_add(self->tables, g_strdup((const char *)sqlite3_column_text(names, 0)));
    sqlite3_finalize(names);
    if (status == SQLITE_DONE || self->tables->len)
        return &self->reader;
    if (self->log_problem)
        g_propagate_error(error, g_steal_pointer(&self->log_problem));
    else
        ds_fail_cause(error, DS_CAUSE_DAMAGED, "its list of tables cannot be read: %s", sqlite3_errstr(status));
    close_sqlite(&self->reader);
    return NULL;
}

/* Takes the query. */
static sqlite3_stmt *prepare(const Sqlite *self, char *query)
{
    sqlite3_stmt *rows = NULL;
    sqlite3_prepare_v2(self->file.connection, query, -1, &rows, NULL);
    sqlite3_free(query);
    return rows;
}

/* NULL if the table is new, has new columns, or has no row ids. */
static sqlite3_stmt *select_changed_rows(const Sqlite *self, const char *table, sqlite3_stmt *all)
{
    sqlite3_str *query = sqlite3_str_new(NULL);
    sqlite3_str_appendf(query,
                        "SELECT * FROM main.\"%w\" AS now NOT INDEXED WHERE NOT EXISTS "
                        "(SELECT 1 FROM earlier.\"%w\" AS was WHERE was._rowid_ = now._rowid_",
                        table, table);
    for (int i = 0; i < sqlite3_column_count(all); i++)
        sqlite3_str_appendf(query, " AND was.\"%w\" IS now.\"%w\"", sqlite3_column_name(all, i),
                            sqlite3_column_name(all, i));
    sqlite3_str_appendall(query, ")");
    return prepare(self, sqlite3_str_finish(query));
}

static sqlite3_stmt *select_rows(const Sqlite *self, const char *table)
{
    g_autoptr(sqlite3_stmt) all = prepare(self, sqlite3_mprintf("SELECT * FROM main.\"%w\" NOT INDEXED", table));
    sqlite3_stmt *changed = all && self->file.earlier ? select_changed_rows(self, table, all) : NULL;
    return changed ? changed : g_steal_pointer(&all);
}

static DsCursor cell_bytes(sqlite3_stmt *rows, int column)
{
    const void *data = sqlite3_column_type(rows, column) == SQLITE_BLOB ? sqlite3_column_blob(rows, column)
                                                                        : sqlite3_column_text(rows, column);
    return ds_cursor(data, data ? sqlite3_column_bytes(rows, column) : 0);
}

static gboolean holds_file(sqlite3_stmt *rows, int column)
{
    return sqlite3_column_type(rows, column) == SQLITE_BLOB && ds_cell_file(cell_bytes(rows, column), 0).size;
}

static void write_cell(sqlite3_stmt *rows, int column, DsText *text)
{
    gboolean binary = sqlite3_column_type(rows, column) == SQLITE_BLOB;
    DsCursor bytes = cell_bytes(rows, column);
    if (g_utf8_validate_len((const char *)bytes.data, bytes.size, NULL))
        ds_text_append(text, (const char *)bytes.data, (gssize)bytes.size);
    else if (!binary || (bytes.size >= SHORTEST_TEXT_BLOB && ds_charset_is_text(bytes.data, bytes.size)))
        ds_text_append_charset(text, bytes.data, bytes.size, NULL);
}

static gboolean write_table(Sqlite *self, const char *table, DsText *text)
{
    ds_text_page(text);
    ds_text_append(text, table ? table : "", -1);
    g_autoptr(sqlite3_stmt) rows = select_rows(self, table);
    int columns = sqlite3_column_count(rows), status = SQLITE_ERROR;
    for (int i = 0; i < columns; i++) {
        ds_text_separate(text, i ? '\t' : '\n');
        ds_text_append(text, sqlite3_column_name(rows, i), -1);
    }
    while (rows && !ds_text_full(text) && (status = sqlite3_step(rows)) == SQLITE_ROW) {
        for (int i = 0; i < columns; i++) {
            ds_text_append(text, i ? "\t" : "\n", 1);
            if (holds_file(rows, i))
                self->has_no_files = FALSE;
            else
                write_cell(rows, i, text);
        }
    }
    ds_text_separate(text, '\n');
    return status == SQLITE_DONE || ds_text_full(text);
}

static gboolean write_tables(DsReader *reader, DsText *text, GError **error)
{
    Sqlite *self = (Sqlite *)reader;
    self->has_no_files = TRUE;
    for (guint i = 0; i < self->tables->len && !ds_text_full(text); i++) {
        if (!write_table(self, self->tables->pdata[i], text))
            ds_text_problem(text, g_error_new(DS_CAUSE, DS_CAUSE_DAMAGED, "its table number %u is damaged", i + 1));
    }
    self->has_no_files &= !ds_text_full(text);
    if (self->log_problem)
        ds_text_problem(text, g_error_copy(self->log_problem));
    return TRUE;
}

static gboolean find_next_file(Sqlite *self)
{
    for (;;) {
        while (++self->column < sqlite3_data_count(self->rows)) {
            if (holds_file(self->rows, self->column))
                return TRUE;
        }
        self->column = -1;
        self->row++;
        if (self->rows && sqlite3_step(self->rows) == SQLITE_ROW)
            continue;
        sqlite3_finalize(g_steal_pointer(&self->rows));
        if (self->next_table == self->tables->len)
            return FALSE;
        self->rows = select_rows(self, self->tables->pdata[self->next_table++]);
        self->row = 0;
    }
}

static gboolean next_file(DsReader *reader, guint64 from, DsChild *child, GError **error)
{
    Sqlite *self = (Sqlite *)reader;
    if (from + 1 < self->files_found || !self->rows) {
        sqlite3_finalize(g_steal_pointer(&self->rows));
        self->files_found = self->next_table = 0;
    }
    for (; self->files_found <= from; self->files_found++) {
        if (self->has_no_files || !find_next_file(self))
            return FALSE;
    }
    child->name = ds_cell_name(self->tables->pdata[self->next_table - 1], sqlite3_column_name(self->rows, self->column),
                               self->row);
    child->position = from;
    child->next = from + 1;
    return TRUE;
}

static DsStream *open_file(DsReader *reader, const DsChild *child, GError **error)
{
    Sqlite *self = (Sqlite *)reader;
    DsCursor cell = cell_bytes(self->rows, self->column);
    g_autoptr(GBytes) bytes = g_bytes_new(cell.data, cell.size);
    return ds_stream_new_bytes(bytes);
}

const DsFormat ds_sqlite_format = {
    .name = "sqlite",
    .probe = probe_sqlite,
    .open = open_sqlite,
    .text = write_tables,
    .next = next_file,
    .open_child = open_file,
    .close = close_sqlite,
};
