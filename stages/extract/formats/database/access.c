/* Microsoft Access, from 97 on. Attachments and files in OLE columns are children, and a cursor is such a file's
 * ordinal. */
#include <mdbtools.h>

#include "stages/extract/formats/database/cell.h"
#include "stages/extract/formats/database/formats.h"

enum {
    CELL_SIZE = 1 << 20, /* libmdb cuts a longer memo */
};

typedef struct {
    DsReader reader;
    const DsInput *input;
    GBytes *file;
    MdbHandle *database;
    GPtrArray *tables; /* MdbCatalogEntry, borrowed */

    /* The cell of the file found last. */
    guint64 files_found, row;
    guint next_table, column; /* tables are counted on through a pass for each kind of file */
    MdbTableDef *table;
    GPtrArray *pointers; /* what libmdb keeps of each OLE cell of the row */
    GBytes *found;
    gboolean is_attachment;
} Access;

static const char *probe_access(DsInput *input)
{
    return ds_input_has(input, 0, "\0\1\0\0Standard Jet DB", 19) ||
                   ds_input_has(input, 0, "\0\1\0\0Standard ACE DB", 19)
               ? "application/x-msaccess"
               : NULL;
}

static void close_access(DsReader *reader)
{
    g_autofree Access *self = (Access *)reader;
    mdb_free_tabledef(self->table);
    g_ptr_array_unref(self->pointers);
    g_ptr_array_unref(self->tables);
    g_bytes_unref(self->found);
    mdb_close(self->database);
    g_bytes_unref(self->file);
}

static gboolean read_catalog(MdbHandle *database, const DsInput *input, GError **error)
{
    if (!database || input->source->size < MDB_PGSIZE)
        return ds_fail_cause(error, DS_CAUSE_DAMAGED, "the database's header is damaged");
    /* The password of older versions encrypts nothing. */
    if (database->f->jet_version > MDB_VER_JET4 && database->f->db_key)
        return ds_fail_cause(
            error, input->options->passwords[0] ? DS_CAUSE_UNSUPPORTED : DS_CAUSE_LOCKED,
            "it is encrypted in the way of Access 2007 and later, which is not supported; decrypt it in Access");
    return mdb_read_catalog(database, MDB_TABLE) ||
           ds_fail_cause(error, DS_CAUSE_DAMAGED, "its list of tables cannot be read");
}

/* Access 2007 keeps attachments and lists of values in hidden tables, one for each such column. */
static gboolean is_column_table(const char *name)
{
    enum {
        GUID_DIGITS = 32
    };
    return g_str_has_prefix(name, "f_") && strspn(name + 2, "0123456789ABCDEF") == GUID_DIGITS;
}

/* Every database has one such column of Access's own, for its themes. */
static gboolean holds_resources(MdbCatalogEntry *entry)
{
    MdbTableDef *table = mdb_read_table(entry);
    const GPtrArray *columns = table ? mdb_read_columns(table) : NULL;
    gboolean found = FALSE;
    for (guint i = 0; columns && i < columns->len; i++)
        found |= g_str_equal(((MdbColumn *)columns->pdata[i])->name, "MSysResources_Data");
    mdb_free_tabledef(table);
    return found;
}

static void list_tables(Access *self)
{
    const GPtrArray *catalog = self->database->catalog;
    for (guint i = 0; i < catalog->len; i++)
        if (mdb_is_user_table(catalog->pdata[i]))
            g_ptr_array_add(self->tables, catalog->pdata[i]);
    for (guint i = 0; i < catalog->len; i++) {
        MdbCatalogEntry *entry = catalog->pdata[i];
        if (mdb_is_system_table(entry) && is_column_table(entry->object_name) && !holds_resources(entry))
            g_ptr_array_add(self->tables, entry);
    }
}

static DsReader *open_access(DsInput *input, const char *type, GError **error)
{
    Access *self = g_new0(Access, 1);
    self->reader.forward_only = TRUE;
    self->input = input;
    self->pointers = g_ptr_array_new_with_free_func(g_free);
    self->tables = g_ptr_array_new();
    self->file = ds_source_bytes(input->source);
    self->database =
        mdb_open_buffer((void *)g_bytes_get_data(self->file, NULL), g_bytes_get_size(self->file), MDB_NOFLAGS);
    if (read_catalog(self->database, input, error)) {
        list_tables(self);
        return &self->reader;
    }
    close_access(&self->reader);
    return NULL;
}

/* Of the current row, in a column that is bound. */
static GBytes *read_ole_cell(MdbHandle *database, MdbColumn *column)
{
    gsize size = 0;
    void *cell = column->cur_value_len ? mdb_ole_read_full(database, column, &size) : NULL;
    return g_bytes_new_take(cell, cell ? size : 0);
}

static void write_cell(const Access *self, MdbColumn *column, DsText *text)
{
    if (column->col_type == MDB_OLE) {
        g_autoptr(GBytes) cell = read_ole_cell(self->database, column);
        g_autoptr(GBytes) content = NULL;
        if (ds_cell_open(self->input, ds_cursor_of(cell), DS_LONGEST_OLE_HEADER, &content) == DS_CELL_DATA)
            ds_cell_write_data(ds_cursor_of(content), NULL, text);
    } else if (column->col_type == MDB_BINARY) {
        DsCursor page = ds_cursor(self->database->pg_buf, sizeof self->database->pg_buf);
        ds_cell_write_data(ds_cursor_at(&page, column->cur_value_start, column->cur_value_len), NULL, text);
    } else {
        gsize size = strlen(column->bind_ptr);
        ds_text_append(text, column->bind_ptr, (gssize)size);
        if (size >= CELL_SIZE - 4)
            ds_text_problem(text, g_error_new_literal(DS_CAUSE, DS_CAUSE_UNSUPPORTED,
                                                      "a memo was cut at 1 MB; export its table from Access"));
    }
}

static void write_rows(const Access *self, MdbTableDef *table, DsText *text)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    for (guint i = 0; i < table->num_cols; i++) {
        MdbColumn *column = table->columns->pdata[i];
        if (column->col_type == MDB_COMPLEX || (column->col_type == MDB_OLE && is_column_table(table->name)))
            continue;
        g_ptr_array_add(shown, column);
        ds_text_separate(text, cells->len ? '\t' : '\n');
        ds_text_append(text, column->name, -1);
        g_ptr_array_add(cells, g_malloc0(CELL_SIZE));
        mdb_bind_column(table, (int)i + 1, cells->pdata[cells->len - 1], NULL);
    }
    mdb_rewind_table(table);
    while (!ds_text_full(text) && mdb_fetch_row(table)) {
        for (guint i = 0; i < cells->len; i++) {
            ds_text_append(text, i ? "\t" : "\n", 1);
            write_cell(self, shown->pdata[i], text);
        }
    }
    ds_text_separate(text, '\n');
}

static gboolean write_tables(DsReader *reader, DsText *text, GError **error)
{
    MdbHandle *database = ((Access *)reader)->database;
    const GPtrArray *tables = ((Access *)reader)->tables;
    mdb_set_bind_size(database, CELL_SIZE);
    mdb_set_date_fmt(database, "%Y-%m-%d %H:%M:%S");
    mdb_set_shortdate_fmt(database, "%Y-%m-%d");
    mdb_set_boolean_fmt_words(database);
    for (guint i = 0; i < tables->len && !ds_text_full(text); i++) {
        MdbCatalogEntry *entry = tables->pdata[i];
        ds_text_page(text);
        ds_text_append(text, entry->object_name, -1);
        MdbTableDef *table = mdb_read_table(entry);
        if (table && mdb_read_columns(table))
            write_rows((Access *)reader, table, text);
        else
            ds_text_problem(text, g_error_new(DS_CAUSE, DS_CAUSE_DAMAGED, "its table number %u is damaged", i + 1));
        mdb_free_tabledef(table);
    }
    return TRUE;
}

/* Leaves `table` NULL unless it has OLE columns. */
static void open_ole_columns(Access *self, MdbCatalogEntry *entry)
{
    g_ptr_array_set_size(self->pointers, 0);
    self->row = 0;
    self->table = mdb_read_table(entry);
    const GPtrArray *columns = self->table ? mdb_read_columns(self->table) : NULL;
    for (guint i = 0; columns && i < columns->len; i++) {
        if (((MdbColumn *)columns->pdata[i])->col_type == MDB_OLE) {
            g_ptr_array_add(self->pointers, g_malloc0(CELL_SIZE));
            mdb_bind_column(self->table, (int)i + 1, self->pointers->pdata[self->pointers->len - 1], NULL);
        }
    }
    if (self->pointers->len)
        mdb_rewind_table(self->table);
    else
        g_clear_pointer(&self->table, mdb_free_tabledef);
}

static gboolean take_file(Access *self, MdbColumn *column)
{
    if (column->col_type != MDB_OLE || !column->cur_value_len)
        return FALSE;
    g_autoptr(GBytes) cell = read_ole_cell(self->database, column);
    g_autoptr(GBytes) content = NULL;
    self->is_attachment = is_column_table(self->table->name);
    DsCellKind kind = self->is_attachment
                          ? DS_CELL_COMMON_FILE
                          : ds_cell_open(self->input, ds_cursor_of(cell), DS_LONGEST_OLE_HEADER, &content);
    if (kind != (self->next_table - 1) / self->tables->len)
        return FALSE;
    DsCursor file = ds_cursor_of(content ? content : cell);
    g_bytes_unref(self->found);
    self->found = g_bytes_new(file.data, file.size);
    return file.size > 0;
}

static gboolean find_next_file(Access *self)
{
    for (;;) {
        while (self->table && self->row && self->column < self->table->num_cols) {
            if (take_file(self, self->table->columns->pdata[self->column++]))
                return TRUE;
        }
        self->column = 0;
        self->row++;
        if (self->table && mdb_fetch_row(self->table))
            continue;
        g_clear_pointer(&self->table, mdb_free_tabledef);
        if (self->next_table == DS_CELL_DATA * self->tables->len)
            return FALSE;
        open_ole_columns(self, self->tables->pdata[self->next_table++ % self->tables->len]);
    }
}

static gboolean next_file(DsReader *reader, guint64 from, DsChild *child, GError **error)
{
    Access *self = (Access *)reader;
    if (from + 1 < self->files_found || !self->table) {
        g_clear_pointer(&self->table, mdb_free_tabledef);
        self->files_found = self->next_table = 0;
    }
    for (; self->files_found <= from; self->files_found++) {
        if (!find_next_file(self))
            return FALSE;
    }
    const MdbColumn *column = self->table->columns->pdata[self->column - 1];
    child->name = ds_cell_name(self->table->name, column->name, self->row);
    child->position = from;
    child->next = from + 1;
    return TRUE;
}

static DsStream *open_file(DsReader *reader, const DsChild *child, GError **error)
{
    Access *self = (Access *)reader;
    return self->is_attachment ? ds_cell_attachment(self->found) : ds_stream_new_bytes(self->found);
}

const DsFormat ds_access_format = {
    .name = "access",
    .probe = probe_access,
    .open = open_access,
    .text = write_tables,
    .next = next_file,
    .open_child = open_file,
    .close = close_access,
};
