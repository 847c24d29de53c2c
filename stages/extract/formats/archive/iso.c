/* Disc images: ISO 9660 (ECMA-119) with Joliet's or Rock Ridge's names. A cursor is the offset of a directory record.
 */
#include "stages/extract/cursor.h"
#include "stages/extract/formats/archive/backend.h"
#include "stages/extract/formats/archive/formats.h"
#include "stages/extract/formats/archive/joined.h"
#include "stages/extract/formats/archive/member.h"
#include "stages/extract/formats/plain/charset.h"

enum {
    SECTOR = 2048,
    FIRST_DESCRIPTOR = 16,
    MOST_DESCRIPTORS = 64,
    ROOT_RECORD_OFFSET = 156,
    FLAG_FOLDER = 0x02,
    FLAG_MORE_EXTENTS = 0x80,
    LONGEST_PATH = 1 << 15,
};

typedef struct {
    guint64 start, end;
    char *path; /* "" or ending in '/' */
} Folder;

/* 9.1 */
typedef struct {
    guint64 position, next;
    guint64 start, size;
    gint64 modified;
    guint8 flags;
    guint8 bytes[256];
    DsCursor name, system_use;
} Record;

typedef struct {
    DsReader reader;
    DsBackend *udf;    /* reads it in our place, if set */
    GError *udf_error; /* why it could not, told after the last file */
    DsSource *source;
    gboolean joliet;
    GArray *folders; /* by offset */
    DsSource *content;
    guint64 content_size;
} Iso;

static gboolean read_descriptor(DsSource *source, guint index, guint8 descriptor[SECTOR])
{
    return index < MOST_DESCRIPTORS &&
           ds_source_read(source, descriptor, SECTOR, (guint64)(FIRST_DESCRIPTOR + index) * SECTOR) == SECTOR;
}

static gboolean is_descriptor(const guint8 *descriptor, const char *standard)
{
    return memcmp(descriptor + 1, standard, strlen(standard)) == 0;
}

/* What comes before the descriptors is zeros or boot code, which spares most files the read. */
static const char *probe_iso(DsInput *input)
{
    guint8 descriptor[SECTOR];
    return memchr(input->head, '\0', input->head_size) && read_descriptor(input->source, 0, descriptor) &&
                   (is_descriptor(descriptor, "CD001") || is_descriptor(descriptor, "BEA01"))
               ? "application/x-iso9660-image"
               : NULL;
}

static gint64 read_time(DsCursor *fields)
{
    int parts[6];
    for (gsize i = 0; i < G_N_ELEMENTS(parts); i++)
        parts[i] = ds_cursor_u8(fields);
    int quarter_hours = ds_cursor_u8(fields);
    g_autoptr(GDateTime) time = g_date_time_new_utc(1900 + parts[0], parts[1], parts[2], parts[3], parts[4], parts[5]);
    return time ? g_date_time_to_unix(time) - (quarter_hours - (quarter_hours > 127) * 256) * 900 : 0;
}

/* The first record at or after `offset` and before `end`. None crosses a sector's end, which is padded with zeros. */
static gboolean read_record(DsSource *source, guint64 offset, guint64 end, Record *record)
{
    for (; offset < MIN(end, source->size); offset = (offset / SECTOR + 1) * SECTOR) {
        gsize got = ds_source_read(source, record->bytes, sizeof record->bytes, offset);
        DsCursor fields = ds_cursor(record->bytes, got ? MIN(got, record->bytes[0]) : 0);
        ds_cursor_skip(&fields, 1);
        record->start = ds_cursor_u8(&fields);
        record->start = (record->start + ds_cursor_u32(&fields)) * SECTOR;
        ds_cursor_skip(&fields, 4);
        record->size = ds_cursor_u32(&fields);
        ds_cursor_skip(&fields, 4);
        DsCursor time = ds_cursor_sub(&fields, 7);
        record->flags = ds_cursor_u8(&fields);
        ds_cursor_skip(&fields, 6);
        record->name = ds_cursor_sub(&fields, ds_cursor_u8(&fields));
        if (fields.overrun)
            continue;
        ds_cursor_skip(&fields, fields.offset % 2);
        record->system_use = ds_cursor_sub(&fields, ds_cursor_left(&fields));
        record->modified = read_time(&time);
        record->position = offset;
        record->next = offset + fields.size;
        return TRUE;
    }
    return FALSE;
}

/* Rock Ridge's NM entries (RRIP 4.1.4), which may go on in a continuation area (SUSP 5.1). */
static void append_rock_ridge_name(DsSource *source, DsCursor entries, gboolean continued, GString *name)
{
    while (ds_cursor_left(&entries) >= 4) {
        DsCursor signature = ds_cursor_sub(&entries, 2);
        guint size = ds_cursor_u8(&entries);
        DsCursor entry = ds_cursor_sub(&entries, MAX(size, 4) - 3);
        if (ds_cursor_match(&signature, "NM", 2) && ds_cursor_skip(&entry, 2)) {
            g_string_append_len(name, (const char *)entry.data + entry.offset, (gssize)ds_cursor_left(&entry));
        } else if (ds_cursor_match(&signature, "CE", 2) && !continued && ds_cursor_skip(&entry, 1)) {
            guint64 start = (guint64)(guint32)ds_cursor_u64(&entry) * SECTOR;
            start += (guint32)ds_cursor_u64(&entry);
            guint32 area_size = ds_cursor_u32(&entry);
            g_autoptr(GBytes) area = ds_source_slice(source, start, MIN(area_size, SECTOR));
            append_rock_ridge_name(source, ds_cursor_of(area), TRUE, name);
        }
    }
}

static char *record_path(const Iso *self, const char *folder, const Record *record, const char *suffix)
{
    g_autoptr(GString) stored = g_string_new(NULL);
    if (!self->joliet)
        append_rock_ridge_name(self->source, record->system_use, FALSE, stored);
    g_autofree char *name = stored->len    ? ds_member_name(stored->str, stored->len, NULL)
                            : self->joliet ? ds_charset_to_utf8(record->name.data, record->name.size, DS_UTF16BE)
                                           : ds_member_name(record->name.data, record->name.size, NULL);
    char *version = stored->len ? NULL : strrchr(name, ';');
    if (version)
        version[version > name && version[-1] == '.' ? -1 : 0] = '\0';
    return g_strconcat(folder, name, suffix, NULL);
}

static int compare_folders(gconstpointer a, gconstpointer b)
{
    guint64 first = ((const Folder *)a)->start, second = ((const Folder *)b)->start;
    return (first > second) - (first < second);
}

/* Only folders that share sectors could add up to more than the image, so that bounds the walk. */
static void find_folders(Iso *self, const Record *root)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    Folder folder = {root->start, root->start + root->size, g_strdup("")};
    g_array_append_val(self->folders, folder);
    g_hash_table_add(seen, GSIZE_TO_POINTER(root->start / SECTOR));
    guint64 walked = 0;
    for (guint i = 0; i < self->folders->len && walked <= self->source->size; i++) {
        folder = g_array_index(self->folders, Folder, i);
        walked += MIN(folder.end, self->source->size) - MIN(folder.start, self->source->size);
        Record record = {.next = folder.start};
        while (read_record(self->source, record.next, folder.end, &record) && strlen(folder.path) < LONGEST_PATH) {
            if (record.flags & FLAG_FOLDER && g_hash_table_add(seen, GSIZE_TO_POINTER(record.start / SECTOR))) {
                Folder inner = {record.start, record.start + record.size, record_path(self, folder.path, &record, "/")};
                g_array_append_val(self->folders, inner);
            }
        }
    }
    g_array_sort(self->folders, compare_folders);
}

/* Rock Ridge's names are whole, where Joliet's are cut at 64 characters. */
static gboolean choose_root(Iso *self, Record *root, gboolean *has_udf)
{
    enum {
        PRIMARY = 1,
        SUPPLEMENTARY = 2,
        ESCAPES_OFFSET = 88,
    };
    guint8 descriptor[SECTOR];
    gboolean found = FALSE, rock_ridge = FALSE;
    for (guint i = 0; read_descriptor(self->source, i, descriptor) && g_ascii_isupper(descriptor[1]); i++) {
        *has_udf |= is_descriptor(descriptor, "NSR0");
        gboolean joliet = descriptor[0] == SUPPLEMENTARY && memcmp(descriptor + ESCAPES_OFFSET, "%/", 2) == 0;
        guint64 offset = (guint64)(FIRST_DESCRIPTOR + i) * SECTOR + ROOT_RECORD_OFFSET;
        if (!is_descriptor(descriptor, "CD001") || (found ? !joliet || rock_ridge : descriptor[0] != PRIMARY) ||
            !read_record(self->source, offset, offset + 1, root))
            continue;
        found = TRUE;
        self->joliet = joliet;
        Record own;
        rock_ridge =
            read_record(self->source, root->start, root->start + 1, &own) && ds_cursor_match(&own.system_use, "SP", 2);
    }
    return found;
}

static void clear_folder(gpointer folder)
{
    g_free(((Folder *)folder)->path);
}

static void close_iso(DsReader *reader)
{
    g_autofree Iso *self = (Iso *)reader;
    if (self->udf)
        ds_backend_close(&self->udf->reader);
    g_clear_error(&self->udf_error);
    g_array_unref(self->folders);
    ds_source_unref(self->content);
}

static DsReader *open_iso(DsInput *input, const char *type, GError **error)
{
    Iso *self = g_new0(Iso, 1);
    self->source = input->source;
    self->folders = g_array_new(FALSE, FALSE, sizeof(Folder));
    g_array_set_clear_func(self->folders, clear_folder);
    Record root;
    gboolean has_udf = FALSE, has_root = choose_root(self, &root, &has_udf);
    /* Beside UDF, the ISO 9660 tree may hold no more than a note that says so. */
    if (has_udf)
        self->udf = ds_seven_zip_open(input, input->source, DS_SEVEN_ZIP_UDF, has_root ? &self->udf_error : error);
    if (self->udf) {
        self->reader.extent = self->udf->reader.extent;
    } else if (has_root) {
        find_folders(self, &root);
        self->reader.extent = g_array_index(self->folders, Folder, self->folders->len - 1).end;
    } else {
        if (!has_udf)
            ds_fail_cause(error, DS_CAUSE_DAMAGED, "the disc image has no root folder");
        close_iso(&self->reader);
        return NULL;
    }
    return &self->reader;
}

/* The index of the last folder that starts at or before `offset`, or 0. */
static guint folder_at(const Iso *self, guint64 offset)
{
    guint low = 0, high = self->folders->len;
    while (low + 1 < high) {
        guint middle = (low + high) / 2;
        *(g_array_index(self->folders, Folder, middle).start <= offset ? &low : &high) = middle;
    }
    return low;
}

/* A file of 4 GB or more has several records in a row. */
static void join_extents(Iso *self, const Folder *folder, Record *record)
{
    ds_source_unref(self->content);
    self->content = ds_joined_new();
    self->content_size = 0;
    do {
        ds_joined_add(self->content, ds_source_new_range(self->source, record->start, record->size));
        self->content_size += record->size;
    } while (record->flags & FLAG_MORE_EXTENTS && read_record(self->source, record->next, folder->end, record));
}

static gboolean next_file(DsReader *reader, guint64 from, DsChild *child, GError **error)
{
    Iso *self = (Iso *)reader;
    if (self->udf)
        return ds_backend_next(&self->udf->reader, from, child, error);
    for (guint i = folder_at(self, from); i < self->folders->len; i++) {
        const Folder *folder = &g_array_index(self->folders, Folder, i);
        guint64 end = i + 1 < self->folders->len ? MIN(folder->end, folder[1].start) : folder->end;
        Record record = {.next = MAX(from, folder->start)};
        while (read_record(self->source, record.next, end, &record)) {
            if (record.flags & FLAG_FOLDER)
                continue;
            g_autofree char *path = record_path(self, folder->path, &record, "");
            ds_member_describe(child, path, record.modified);
            child->position = record.position;
            join_extents(self, folder, &record);
            child->next = record.next;
            child->stored_size = self->content_size;
            return TRUE;
        }
    }
    if (self->udf_error)
        return ds_fail_cause(error, ds_cause_of(self->udf_error), "its UDF folders were not read: %s",
                             self->udf_error->message);
    return reader->extent > self->source->size && ds_member_fail_cut_short(error);
}

static DsStream *open_file(DsReader *reader, const DsChild *child, GError **error)
{
    Iso *self = (Iso *)reader;
    return self->udf ? ds_backend_open_child(&self->udf->reader, child, error)
                     : ds_member_stream(self->content, 0, self->content_size);
}

static guint64 split_iso(DsReader *reader, guint64 from, guint64 to)
{
    Iso *self = (Iso *)reader;
    if (self->udf)
        return ds_backend_split(&self->udf->reader, from, to);
    guint first = folder_at(self, from), last = folder_at(self, to - 1);
    const Folder *folder = &g_array_index(self->folders, Folder, (first + last + 1) / 2);
    if (first < last)
        return folder->start;
    to = MIN(to, folder->end);
    Record record = {.next = MAX(from, folder->start)};
    guint64 middle = record.next / 2 + to / 2;
    while (read_record(self->source, record.next, to, &record)) {
        if (record.next >= middle && !(record.flags & FLAG_MORE_EXTENTS))
            return record.next < to ? record.next : 0;
    }
    return 0;
}

const DsFormat ds_iso_format = {
    .name = "iso",
    .probe = probe_iso,
    .open = open_iso,
    .next = next_file,
    .open_child = open_file,
    .split = split_iso,
    .close = close_iso,
};
