/* SQLite databases and their logs. Files kept in cells are children, and a cursor is such a file's ordinal.
 *
 * The rows that a log adds or changes are the log's text, not the database's: databases that differ only in their logs
 * are copies, of which one is read. */
#include "stages/extract/formats/database/cell.h"
#include "stages/extract/formats/database/formats.h"
#include "stages/extract/formats/database/sqlite_file.h"
#include "stages/extract/formats/database/sqlite_log.h"
#include "stages/extract/formats/plain/charset.h"
#include "stages/extract/formats/plain/charset_short.h"

#define LOG_SUFFIX "-wal"

enum {
    CHARSET_SAMPLE_SIZE = 4096,
    MOST_SAMPLED_ROWS = 10000,
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

typedef struct {
    DsReader reader;
    const DsInput *input;
    DsSqliteFile file;
    GPtrArray *tables;
    GError *log_problem;
    gboolean lacks[DS_CELL_DATA + 1]; /* cells of each kind, as the text showed, which spares a pass over them */

    /* The cell of the file found last. */
    guint64 files_found, row;
    guint next_table; /* counted on through a pass for each kind of file */
    GBytes *found;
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
    g_bytes_unref(self->found);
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
    self->input = input;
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

/* `content` stays NULL for a cell that is no blob and no file. */
static DsCellKind open_cell(const Sqlite *self, sqlite3_stmt *rows, int column, GBytes **content)
{
    int type = sqlite3_column_type(rows, column);
    if (type == SQLITE_BLOB)
        return ds_cell_open(self->input, cell_bytes(rows, column), 0, content);
    DsCursor cell = type == SQLITE_TEXT ? cell_bytes(rows, column) : ds_cursor(NULL, 0);
    if (!ds_cell_is_mail(self->input, cell))
        return DS_CELL_DATA;
    *content = g_bytes_new_static(cell.data, cell.size);
    return DS_CELL_RARER_FILE;
}

static gboolean is_legacy_text(DsCursor cell)
{
    return !g_utf8_validate_len((const char *)cell.data, cell.size, NULL) &&
           ds_printable_span(cell.data, cell.size) == cell.size;
}

/* One cell is often too short to tell its charset, so its table's text cells are judged together. NULL if even they
 * are too few. */
static const char *detect_charset(const Sqlite *self, const char *table)
{
    g_autoptr(sqlite3_stmt) rows = select_rows(self, table);
    g_autoptr(GString) sample = g_string_new(NULL);
    for (guint row = 0;
         row < MOST_SAMPLED_ROWS && sample->len < CHARSET_SAMPLE_SIZE && sqlite3_step(rows) == SQLITE_ROW; row++) {
        for (int i = 0; i < sqlite3_column_count(rows); i++) {
            DsCursor cell = sqlite3_column_type(rows, i) == SQLITE_TEXT ? cell_bytes(rows, i) : ds_cursor(NULL, 0);
            if (is_legacy_text(cell))
                g_string_append_c(
                    g_string_append_len(sample, (const char *)cell.data, MIN(cell.size, CHARSET_SAMPLE_SIZE)), '\n');
        }
    }
    return ds_count_high_bytes(sample->str, sample->len) > DS_FEW_HIGH_BYTES
               ? ds_charset_detect(sample->str, sample->len, NULL)
               : NULL;
}

typedef struct {
    const char *name;
    gboolean is_judged;
    const char *charset;
} Table;

static void write_cell(Sqlite *self, Table *table, sqlite3_stmt *rows, int column, DsText *text)
{
    g_autoptr(GBytes) content = NULL;
    DsCellKind kind = open_cell(self, rows, column, &content);
    self->lacks[kind] = FALSE;
    if (kind != DS_CELL_DATA)
        return;
    DsCursor cell = content ? ds_cursor_of(content) : cell_bytes(rows, column);
    if (!table->is_judged && is_legacy_text(cell)) {
        table->charset = detect_charset(self, table->name);
        table->is_judged = TRUE;
    }
    (content ? ds_cell_write_data : ds_cell_write_text)(cell, table->charset, text);
}

static gboolean write_table(Sqlite *self, const char *table, DsText *text)
{
    Table state = {table};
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
            write_cell(self, &state, rows, i, text);
        }
    }
    ds_text_separate(text, '\n');
    return status == SQLITE_DONE || ds_text_full(text);
}

static gboolean write_tables(DsReader *reader, DsText *text, GError **error)
{
    Sqlite *self = (Sqlite *)reader;
    self->lacks[DS_CELL_COMMON_FILE] = self->lacks[DS_CELL_RARER_FILE] = TRUE;
    for (guint i = 0; i < self->tables->len && !ds_text_full(text); i++) {
        if (!write_table(self, self->tables->pdata[i], text))
            ds_text_problem(text, g_error_new(DS_CAUSE, DS_CAUSE_DAMAGED, "its table number %u is damaged", i + 1));
    }
    if (ds_text_full(text))
        memset(self->lacks, 0, sizeof self->lacks);
    if (self->log_problem)
        ds_text_problem(text, g_error_copy(self->log_problem));
    return TRUE;
}

static gboolean find_next_file(Sqlite *self)
{
    for (guint tables = self->tables->len;;) {
        while (++self->column < sqlite3_data_count(self->rows)) {
            g_clear_pointer(&self->found, g_bytes_unref);
            if (open_cell(self, self->rows, self->column, &self->found) == (self->next_table - 1) / tables)
                return TRUE;
        }
        self->column = -1;
        self->row++;
        if (self->rows && sqlite3_step(self->rows) == SQLITE_ROW)
            continue;
        sqlite3_finalize(g_steal_pointer(&self->rows));
        if (self->next_table == DS_CELL_DATA * tables)
            return FALSE;
        if (!self->lacks[self->next_table / tables])
            self->rows = select_rows(self, self->tables->pdata[self->next_table % tables]);
        self->next_table++;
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
        if (!find_next_file(self))
            return FALSE;
    }
    child->name = ds_cell_name(self->tables->pdata[(self->next_table - 1) % self->tables->len],
                               sqlite3_column_name(self->rows, self->column), self->row);
    child->position = from;
    child->next = from + 1;
    return TRUE;
}

static DsStream *open_file(DsReader *reader, const DsChild *child, GError **error)
{
    DsCursor cell = ds_cursor_of(((Sqlite *)reader)->found);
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
