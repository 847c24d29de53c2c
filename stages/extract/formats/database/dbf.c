/* dBase III to 5, FoxPro and Clipper tables. Files kept in memos are children, and a cursor is a cell's number. */
#include "stages/extract/cursor.h"
#include "stages/extract/formats/database/cell.h"
#include "stages/extract/formats/database/dbf_memo.h"
#include "stages/extract/formats/database/formats.h"
#include "stages/extract/formats/plain/charset.h"

enum {
    HEADER_SIZE = 32,
    DESCRIPTOR_SIZE = 32,
    DESCRIPTORS_END = 0x0D,
    CHARSET_SAMPLE_SIZE = 256 << 10,
    UNIX_JULIAN_DAY = 2440588,
};

typedef struct {
    guint32 records;
    guint16 header_size, record_size;
    guint8 language;
} Header;

typedef struct {
    DsCursor name;
    char type;
    guint offset, size; /* in a record */
} Field;

typedef struct {
    DsReader reader;
    DsSource *source;
    Header header;
    GBytes *layout;
    GArray *fields;
    DsMemos memos; /* has no name unless a field is kept in them */
    const char *charset;
    GBytes *file; /* that `next` found last */
} Dbf;

static Header read_header(DsCursor bytes)
{
    Header header;
    ds_cursor_seek(&bytes, 4);
    header.records = ds_cursor_u32(&bytes);
    header.header_size = ds_cursor_u16(&bytes);
    header.record_size = ds_cursor_u16(&bytes);
    ds_cursor_seek(&bytes, 29);
    header.language = ds_cursor_u8(&bytes);
    return header;
}

static gboolean read_field(DsCursor *descriptors, Field *field)
{
    if (ds_cursor_left(descriptors) < DESCRIPTOR_SIZE || descriptors->data[descriptors->offset] == DESCRIPTORS_END)
        return FALSE;
    DsCursor descriptor = ds_cursor_sub(descriptors, DESCRIPTOR_SIZE);
    field->name = ds_cursor_sub(&descriptor, 11);
    field->type = (char)ds_cursor_u8(&descriptor);
    ds_cursor_skip(&descriptor, 4);
    /* A long text field's size goes on into the byte for decimals. */
    field->size = field->type == 'C' ? ds_cursor_u16(&descriptor) : ds_cursor_u8(&descriptor);
    return TRUE;
}

/* It has no signature, but its fields' sizes add up to a record's. */
static const char *probe_dbf(DsInput *input)
{
    Header header = read_header(ds_cursor(input->head, input->head_size));
    if (input->head_size < HEADER_SIZE + DESCRIPTOR_SIZE || input->head[2] > 12 || input->head[3] > 31 ||
        header.header_size < HEADER_SIZE + DESCRIPTOR_SIZE)
        return NULL;
    DsCursor descriptors = ds_cursor(input->head, MIN(input->head_size, header.header_size));
    ds_cursor_skip(&descriptors, HEADER_SIZE);
    guint size = 1;
    for (Field field; read_field(&descriptors, &field); size += field.size) {
        if (!field.type || !strchr("CNFDLMGPBIYTVQW0@+O", field.type))
            return NULL;
    }
    gboolean cut = header.header_size > input->head_size && input->head_size == DS_HEAD_SIZE;
    return size > 1 && (size == header.record_size || (cut && size < header.record_size)) ? "application/x-dbf" : NULL;
}

/* In Visual FoxPro, 'B' is a double instead. */
static gboolean is_memo(const Field *field)
{
    return field->type && strchr("MGPWB", field->type) && field->size != sizeof(double);
}

/* Returns whether it has memos. */
static gboolean read_layout(Dbf *self, DsSource *source)
{
    guint8 start[HEADER_SIZE];
    self->source = source;
    self->header = read_header(ds_cursor(start, ds_source_read(source, start, sizeof start, 0)));
    self->layout = ds_source_slice(source, 0, self->header.header_size);
    self->fields = g_array_new(FALSE, FALSE, sizeof(Field));
    DsCursor descriptors = ds_cursor_of(self->layout);
    ds_cursor_skip(&descriptors, HEADER_SIZE);
    gboolean has_memos = FALSE;
    for (Field field = {.offset = 1}; read_field(&descriptors, &field); field.offset += field.size) {
        g_array_append_val(self->fields, field);
        has_memos |= is_memo(&field);
    }
    return has_memos;
}

static DsReader *open_dbf(DsInput *input, const char *type, GError **error)
{
    Dbf *self = g_new0(Dbf, 1);
    if (read_layout(self, input->source))
        ds_memos_open(&self->memos, input);
    return &self->reader;
}

static void close_dbf(DsReader *reader)
{
    g_autofree Dbf *self = (Dbf *)reader;
    g_bytes_unref(self->layout);
    g_clear_pointer(&self->fields, g_array_unref);
    ds_memos_clear(&self->memos);
    g_bytes_unref(self->file);
}

static const char *language_charset(guint8 language)
{
    static const guint16 code_pages[256] = {
        [0x01] = 437,  [0x02] = 850,  [0x04] = 10000, [0x13] = 932,  [0x1F] = 852,  [0x26] = 866,  [0x4D] = 936,
        [0x4E] = 949,  [0x4F] = 950,  [0x50] = 874,   [0x64] = 852,  [0x65] = 866,  [0x66] = 865,  [0x67] = 861,
        [0x6A] = 737,  [0x6B] = 857,  [0x78] = 950,   [0x79] = 949,  [0x7A] = 936,  [0x7B] = 932,  [0x7C] = 874,
        [0x7D] = 1255, [0x7E] = 1256, [0xC8] = 1250,  [0xC9] = 1251, [0xCA] = 1254, [0xCB] = 1253, [0xCC] = 1257,
    };
    return code_pages[language] ? ds_charset_from_code_page(code_pages[language]) : NULL;
}

static DsCursor trimmed(DsCursor cell)
{
    cell.size = strnlen((const char *)cell.data, cell.size);
    while (cell.size && cell.data[cell.size - 1] == ' ')
        cell.size--;
    while (ds_cursor_match(&cell, " ", 1))
        continue;
    return ds_cursor_sub(&cell, ds_cursor_left(&cell));
}

/* The cell has a block's number, in digits or in four bytes. NULL without an error if it is empty. */
static GBytes *read_memo(const Dbf *self, DsCursor cell, GError **error)
{
    g_autofree char *digits = g_strndup((const char *)cell.data, cell.size);
    guint64 block = cell.size == 4 ? ds_cursor_u32(&cell) : g_ascii_strtoull(digits, NULL, 10);
    return block && !g_str_equal(digits, "    ") ? ds_memos_read(&self->memos, block, error) : NULL;
}

static gboolean is_text_memo(const Field *field, GBytes *memo)
{
    DsCursor bytes = ds_cursor_of(memo);
    return !ds_cell_file(bytes, field->type == 'M' ? 0 : DS_LONGEST_OLE_HEADER).size &&
           (field->type == 'M' || ds_charset_is_text(bytes.data, bytes.size));
}

/* Many writers leave the language unset, or set it wrongly, so the text itself has a say. */
static const char *detect_charset(const Dbf *self)
{
    g_autoptr(GBytes) start = ds_source_slice(self->source, self->header.header_size, CHARSET_SAMPLE_SIZE);
    g_autoptr(GString) sample = g_string_new(NULL);
    for (DsCursor records = ds_cursor_of(start); sample->len < CHARSET_SAMPLE_SIZE && ds_cursor_skip(&records, 1);) {
        for (guint i = 0; i < self->fields->len; i++) {
            const Field *field = &g_array_index(self->fields, Field, i);
            DsCursor cell = ds_cursor_sub(&records, field->size);
            g_autoptr(GBytes) memo = field->type == 'M' ? read_memo(self, cell, NULL) : NULL;
            cell = trimmed(memo ? ds_cursor_of(memo) : cell);
            if (field->type == 'C' || (memo && is_text_memo(field, memo)))
                g_string_append_c(g_string_append_len(sample, (const char *)cell.data, (gssize)cell.size), '\n');
        }
    }
    return ds_charset_detect(sample->str, sample->len, language_charset(self->header.language));
}

/* Visual FoxPro's binary types, or NULL. */
static char *format_binary(char type, DsCursor cell)
{
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    if (type == 'I')
        return g_strdup_printf("%d", (gint32)ds_cursor_u32(&cell));
    if (type == 'Y')
        return g_strdup(g_ascii_formatd(number, sizeof number, "%.15g", (double)(gint64)ds_cursor_u64(&cell) / 10000));
    if (type == 'B' && cell.size == sizeof(double))
        return g_strdup(g_ascii_formatd(number, sizeof number, "%.15g", ds_cursor_double(&cell)));
    gint64 day = type == 'T' ? ds_cursor_u32(&cell) : 0;
    g_autoptr(GDateTime) time =
        g_date_time_new_from_unix_utc((day - UNIX_JULIAN_DAY) * 86400 + ds_cursor_u32(&cell) / 1000);
    return time ? g_date_time_format(time, "%F %T") : NULL;
}

static void write_cell(const Dbf *self, char type, DsCursor cell, DsText *text)
{
    DsCursor shown = trimmed(cell);
    const char *digits = (const char *)shown.data;
    if (strchr("CVNFL", type)) {
        ds_text_append_charset(text, shown.data, shown.size, self->charset);
        return;
    }
    if (type == 'Q') {
        ds_cell_write_data(cell, self->charset, text);
        return;
    }
    g_autofree char *value = type == 'D' && shown.size == 8
                                 ? g_strdup_printf("%.4s-%.2s-%.2s", digits, digits + 4, digits + 6)
                                 : format_binary(type, cell);
    if (value)
        ds_text_append(text, value, -1);
}

static void write_memo(const Dbf *self, const Field *field, DsCursor cell, DsText *text)
{
    GError *error = NULL;
    g_autoptr(GBytes) memo = read_memo(self, cell, &error);
    if (error)
        ds_text_problem(text, error);
    else if (memo && is_text_memo(field, memo))
        ds_cell_write_text(ds_cursor_of(memo), self->charset, text);
}

/* Records that are marked as deleted are read too. */
static gboolean write_table(DsReader *reader, DsText *text, GError **error)
{
    Dbf *self = (Dbf *)reader;
    const Header *header = &self->header;
    self->charset = detect_charset(self);
    for (guint i = 0; i < self->fields->len; i++) {
        ds_text_separate(text, '\t');
        write_cell(self, 'C', g_array_index(self->fields, Field, i).name, text);
    }
    g_autoptr(GBytes) table =
        ds_source_slice(self->source, header->header_size, (guint64)header->records * header->record_size);
    DsCursor records = ds_cursor_of(table);
    while (ds_cursor_left(&records) && !ds_text_full(text)) {
        DsCursor record = ds_cursor_sub(&records, header->record_size);
        for (guint i = 0; i < self->fields->len; i++) {
            const Field *field = &g_array_index(self->fields, Field, i);
            DsCursor cell = ds_cursor_at(&record, field->offset, field->size);
            ds_text_append(text, i ? "\t" : "\n", 1);
            if (is_memo(field))
                write_memo(self, field, cell, text);
            else
                write_cell(self, field->type, cell, text);
        }
    }
    return records.size / header->record_size == header->records ||
           ds_fail_cause(error, DS_CAUSE_DAMAGED, "the table is cut short");
}

static gboolean next_file(DsReader *reader, guint64 from, DsChild *child, GError **error)
{
    Dbf *self = (Dbf *)reader;
    guint fields = self->fields->len;
    for (; self->memos.source && from / fields < self->header.records; from++) {
        const Field *field = &g_array_index(self->fields, Field, from % fields);
        guint64 offset = self->header.header_size + from / fields * self->header.record_size + field->offset;
        if (offset >= self->source->size)
            break;
        g_autoptr(GBytes) cell = is_memo(field) ? ds_source_slice(self->source, offset, field->size) : NULL;
        g_autoptr(GBytes) memo = cell ? read_memo(self, ds_cursor_of(cell), NULL) : NULL;
        if (!memo || !g_bytes_get_size(memo) || is_text_memo(field, memo))
            continue;
        DsCursor file = ds_cell_file(ds_cursor_of(memo), DS_LONGEST_OLE_HEADER);
        gsize size = file.size ? file.size : g_bytes_get_size(memo);
        g_bytes_unref(self->file);
        self->file = g_bytes_new_from_bytes(memo, g_bytes_get_size(memo) - size, size);
        g_autofree char *column = g_strndup((const char *)field->name.data, field->name.size);
        child->name = ds_cell_name("memos", column, from / fields + 1);
        child->position = from;
        child->next = from + 1;
        return TRUE;
    }
    return FALSE;
}

static DsStream *open_file(DsReader *reader, const DsChild *child, GError **error)
{
    return ds_stream_new_bytes(((Dbf *)reader)->file);
}

static void describe(DsReader *reader, DsDescription *description)
{
    description->encoding = g_strdup(((Dbf *)reader)->charset);
}

const DsFormat ds_dbf_format = {
    .name = "dbf",
    .probe = probe_dbf,
    .open = open_dbf,
    .text = write_table,
    .describe = describe,
    .next = next_file,
    .open_child = open_file,
    .close = close_dbf,
};

/* Its table reads it, so it has nothing of its own. */
static const char *probe_memos(DsInput *input)
{
    g_autoptr(DsSource) source = ds_memos_open_table(input);
    if (!source)
        return NULL;
    Dbf *table = g_new0(Dbf, 1);
    gboolean has_memos = read_layout(table, source);
    close_dbf(&table->reader);
    return has_memos ? "application/x-dbf-memo" : NULL;
}

static DsReader *open_memos(DsInput *input, const char *type, GError **error)
{
    return g_malloc0(sizeof(Dbf));
}

const DsFormat ds_dbf_memo_format = {.name = "dbf memos", .probe = probe_memos, .open = open_memos, .close = close_dbf};
