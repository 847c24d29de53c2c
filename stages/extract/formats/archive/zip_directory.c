/* A zip's central directory and end records. */
#include <libdeflate.h>
#include <time.h>

#include "stages/extract/formats/archive/joined.h"
#include "stages/extract/formats/archive/member.h"
#include "stages/extract/formats/archive/zip_private.h"

enum {
    WINDOW_SIZE = 64 << 10,
    END_RECORD_SIZE = 22,
    ZIP64_LOCATOR_SIZE = 20,
    ZIP64_END_RECORD_SIZE = 56,
    LONGEST_COMMENT = 0xFFFF,
    MOST_DISKS = 100000,
    NAME_SAMPLE_SIZE = 4096,
    METHOD_AES = 99,
    EXTRA_TIMESTAMP = 0x5455,
    EXTRA_UNICODE_PATH = 0x7075,
    EXTRA_AES = 0x9901,
};

DsCursor ds_zip_peek(DsZip *zip, guint64 offset, gsize size)
{
    DsCursor window = ds_cursor_of(zip->window);
    guint64 end = zip->window_start + window.size;
    if (offset < zip->window_start || offset > end || (size > end - offset && end < zip->source->size)) {
        g_bytes_unref(zip->window);
        zip->window = ds_source_slice(zip->source, offset, MAX(size, WINDOW_SIZE));
        zip->window_start = offset;
        window = ds_cursor_of(zip->window);
    }
    return ds_cursor_at(&window, offset - zip->window_start, size);
}

static gboolean has_signature(DsZip *zip, guint64 offset, const char *signature)
{
    DsCursor bytes = ds_zip_peek(zip, offset, 4);
    return ds_cursor_match(&bytes, signature, 4);
}

static guint64 absolute_offset(const DsZip *zip, guint32 disk, guint64 offset)
{
    guint64 base = disk < zip->disks->len ? g_array_index(zip->disks, ZipDisk, disk).start : zip->prefix;
    return base + MIN(offset, G_MAXINT64);
}

const char *ds_zip_missing_disk(const DsZip *zip, guint64 offset, guint64 size)
{
    for (guint i = 0; i + 1 < zip->disks->len; i++) {
        const ZipDisk *disk = &g_array_index(zip->disks, ZipDisk, i);
        if (disk->missing && offset < disk[1].start && (offset >= disk->start || size > disk->start - offset))
            return disk->missing;
    }
    return NULL;
}

/* The parts before this one are NAME.z01, NAME.z02 and so on (8.3.3). */
static void join_disks(DsZip *zip, guint32 last_disk)
{
    DsInput *input = zip->input;
    g_autofree char *stem = g_path_get_basename(input->name);
    char *extension = strrchr(stem, '.');
    const char *letters = extension && extension[1] == 'Z' ? "Z" : ds_input_named(input, ".zipx") ? "zx" : "z";
    if (extension)
        *extension = '\0';
    DsSource *joined = ds_joined_new();
    for (guint32 number = 1; number <= last_disk; number++) {
        g_autofree char *name = g_strdup_printf("%s.%s%02u", stem, letters, number);
        DsSource *part = input->open_sibling(input, name);
        ZipDisk disk = {joined->size, part ? NULL : g_steal_pointer(&name)};
        g_array_append_val(zip->disks, disk);
        zip->missing_size += part ? 0 : G_MAXUINT32;
        if (part)
            ds_joined_add(joined, part);
        else
            ds_joined_add_hole(joined, G_MAXUINT32);
    }
    ZipDisk last = {joined->size, NULL};
    g_array_append_val(zip->disks, last);
    ds_joined_add(joined, zip->source);
    zip->source = joined;
    zip->comment_start += last.start;
    g_clear_pointer(&zip->window, g_bytes_unref);
}

typedef struct {
    guint64 start; /* of the first end record, which is where the directory ends */
    guint32 disk, directory_disk;
    guint64 directory_size, directory_offset;
} EndRecord;

/* 4.3.14 and 4.3.15. The locator's offset does not count a prefix, so the usual place is tried first. */
static void read_zip64_end(DsZip *zip, EndRecord *end)
{
    if (end->start < ZIP64_LOCATOR_SIZE + ZIP64_END_RECORD_SIZE)
        return;
    DsCursor locator = ds_zip_peek(zip, end->start - ZIP64_LOCATOR_SIZE, ZIP64_LOCATOR_SIZE);
    if (!ds_cursor_match(&locator, "PK\6\7", 4))
        return;
    ds_cursor_skip(&locator, 4);
    guint64 stated = ds_cursor_u64(&locator);
    guint64 usual = end->start - ZIP64_LOCATOR_SIZE - ZIP64_END_RECORD_SIZE;
    guint64 start = has_signature(zip, usual, "PK\6\6") ? usual : stated;
    DsCursor record = ds_zip_peek(zip, start, ZIP64_END_RECORD_SIZE);
    if (!ds_cursor_match(&record, "PK\6\6", 4))
        return;
    end->start = start;
    ds_cursor_skip(&record, 12);
    end->disk = ds_cursor_u32(&record);
    end->directory_disk = ds_cursor_u32(&record);
    ds_cursor_skip(&record, 16);
    end->directory_size = ds_cursor_u64(&record);
    end->directory_offset = ds_cursor_u64(&record);
}

/* 4.3.16 */
static gboolean read_end(DsZip *zip, guint64 start)
{
    DsCursor record = ds_zip_peek(zip, start + 4, END_RECORD_SIZE - 4);
    EndRecord end = {.start = start};
    end.disk = ds_cursor_u16(&record);
    end.directory_disk = ds_cursor_u16(&record);
    ds_cursor_skip(&record, 4);
    end.directory_size = ds_cursor_u32(&record);
    end.directory_offset = ds_cursor_u32(&record);
    zip->comment_size = ds_cursor_u16(&record);
    zip->comment_start = start + END_RECORD_SIZE;
    read_zip64_end(zip, &end);
    zip->directory_size = end.directory_size;

    if (end.disk && end.disk < MOST_DISKS && end.directory_disk <= end.disk &&
        zip->comment_start + zip->comment_size == zip->source->size &&
        (end.directory_disk < end.disk || end.directory_offset + end.directory_size == end.start)) {
        join_disks(zip, end.disk);
        zip->directory_start = absolute_offset(zip, end.directory_disk, end.directory_offset);
        return TRUE;
    }
    if (end.directory_size > end.start || end.directory_offset > end.start - end.directory_size)
        return FALSE;
    if (!end.directory_size)
        return start == 0;
    zip->directory_start = end.start - end.directory_size;
    if (!has_signature(zip, zip->directory_start, ZIP_DIRECTORY_HEADER))
        zip->directory_start = end.directory_offset;
    zip->prefix = zip->directory_start - end.directory_offset;
    /* A prefix that is itself a member means that this is the end of a zip inside one that was cut short. */
    return has_signature(zip, zip->directory_start, ZIP_DIRECTORY_HEADER) &&
           !(zip->prefix && ds_input_has(zip->input, 0, ZIP_LOCAL_HEADER, 4));
}

gboolean ds_zip_find_directory(DsZip *zip)
{
    guint64 size = zip->source->size;
    guint64 tail_start = size - MIN(size, END_RECORD_SIZE + LONGEST_COMMENT);
    zip->window = ds_source_slice(zip->source, tail_start, size);
    zip->window_start = tail_start;
    g_autoptr(GBytes) kept = g_bytes_ref(zip->window);
    DsCursor tail = ds_cursor_of(kept);
    for (gssize at = (gssize)tail.size - END_RECORD_SIZE; at >= 0; at--) {
        if (memcmp(tail.data + at, "PK\5\6", 4) == 0 && read_end(zip, tail_start + at))
            return TRUE;
    }
    zip->prefix = zip->comment_size = 0;
    return FALSE;
}

/* 4.4.6. It names no zone, so it is taken as UTC. */
static gint64 dos_seconds(guint16 date, guint16 time)
{
    struct tm parts = {.tm_year = 80 + (date >> 9),
                       .tm_mon = (date >> 5 & 15) - 1,
                       .tm_mday = date & 31,
                       .tm_hour = time >> 11,
                       .tm_min = time >> 5 & 63,
                       .tm_sec = (time & 31) * 2};
    enum {
        NO_DATE = 0x21 /* 1 January 1980 */
    };
    return date > NO_DATE ? timegm(&parts) : 0;
}

void ds_zip_read_common_fields(DsCursor *header, DsZipEntry *entry)
{
    entry->flags = ds_cursor_u16(header);
    entry->method = ds_cursor_u16(header);
    entry->dos_time = ds_cursor_u16(header);
    entry->dos_date = ds_cursor_u16(header);
    entry->crc = ds_cursor_u32(header);
    entry->stored_size = ds_cursor_u32(header);
    entry->size = ds_cursor_u32(header);
    entry->has_crc = TRUE;
}

/* 4.5.3: it has only the fields that overflowed, in this order. */
static void read_zip64_extra(DsCursor extra, DsZipEntry *entry, guint32 *disk)
{
    if (entry->size == G_MAXUINT32)
        entry->size = ds_cursor_u64(&extra);
    if (entry->stored_size == G_MAXUINT32)
        entry->stored_size = ds_cursor_u64(&extra);
    if (disk && entry->header_offset == G_MAXUINT32)
        entry->header_offset = ds_cursor_u64(&extra);
    if (disk && *disk == G_MAXUINT16)
        *disk = ds_cursor_u32(&extra);
}

/* Appendix E. Version 2 leaves the checksum out. */
static void read_aes_extra(DsCursor extra, DsZipEntry *entry)
{
    entry->has_crc = ds_cursor_u16(&extra) == 1;
    ds_cursor_skip(&extra, 2);
    entry->aes_strength = ds_cursor_u8(&extra);
    entry->method = ds_cursor_u16(&extra);
}

static DsCursor find_extra(DsCursor extras, guint16 wanted)
{
    while (ds_cursor_left(&extras) >= 4) {
        guint16 id = ds_cursor_u16(&extras);
        DsCursor extra = ds_cursor_sub(&extras, ds_cursor_u16(&extras));
        if (id == wanted)
            return extra;
    }
    return ds_cursor(NULL, 0);
}

void ds_zip_read_name_and_extras(DsZip *zip, DsCursor name, DsCursor extras, DsZipEntry *entry, guint32 *disk)
{
    DsCursor extra = find_extra(extras, ZIP_EXTRA_ZIP64);
    if (extra.size)
        read_zip64_extra(extra, entry, disk);
    if (entry->method == METHOD_AES)
        read_aes_extra(find_extra(extras, EXTRA_AES), entry);
    extra = find_extra(extras, EXTRA_TIMESTAMP);
    entry->modified = ds_cursor_u8(&extra) & 1 ? ds_cursor_u32(&extra) : dos_seconds(entry->dos_date, entry->dos_time);
    /* 4.6.9: its checksum tells whether the member was renamed since. */
    extra = find_extra(extras, EXTRA_UNICODE_PATH);
    if (ds_cursor_u8(&extra) == 1 && ds_cursor_u32(&extra) == libdeflate_crc32(0, name.data, name.size) &&
        ds_cursor_left(&extra))
        name = ds_cursor_sub(&extra, ds_cursor_left(&extra));
    entry->name = ds_member_name(name.data, name.size, zip->charset);
}

/* A directory header (4.3.12), valid until the next ds_zip_peek(). */
typedef struct {
    guint size;
    guint32 disk;
    DsCursor name, extras, comment;
} Header;

guint ds_zip_directory_header_size(DsZip *zip, guint64 position)
{
    DsCursor header = ds_zip_peek(zip, zip->directory_start + position, ZIP_DIRECTORY_HEADER_SIZE);
    if (position >= zip->directory_size || header.overrun || !ds_cursor_match(&header, ZIP_DIRECTORY_HEADER, 4))
        return 0;
    ds_cursor_seek(&header, 28);
    guint size = ZIP_DIRECTORY_HEADER_SIZE;
    for (int i = 0; i < 3; i++)
        size += ds_cursor_u16(&header);
    return size <= zip->directory_size - position ? size : 0;
}

static gboolean read_header(DsZip *zip, guint64 position, Header *header, DsZipEntry *entry)
{
    header->size = ds_zip_directory_header_size(zip, position);
    DsCursor bytes = ds_zip_peek(zip, zip->directory_start + position, header->size);
    ds_cursor_skip(&bytes, 8);
    ds_zip_read_common_fields(&bytes, entry);
    guint16 name_size = ds_cursor_u16(&bytes);
    guint16 extras_size = ds_cursor_u16(&bytes);
    guint16 comment_size = ds_cursor_u16(&bytes);
    header->disk = ds_cursor_u16(&bytes);
    ds_cursor_skip(&bytes, 6);
    entry->header_offset = ds_cursor_u32(&bytes);
    header->name = ds_cursor_sub(&bytes, name_size);
    header->extras = ds_cursor_sub(&bytes, extras_size);
    header->comment = ds_cursor_sub(&bytes, comment_size);
    return !bytes.overrun;
}

void ds_zip_survey(DsZip *zip)
{
    if (zip->surveyed || zip->recovering)
        return;
    zip->surveyed = TRUE;
    zip->overlap_start = G_MAXUINT64;
    g_autoptr(GString) sample = g_string_new(NULL);
    guint64 position = 0, claimed = 0, present = zip->source->size - zip->missing_size;
    Header header;
    DsZipEntry entry;
    for (; read_header(zip, position, &header, &entry); position += header.size) {
        if (sample->len < NAME_SAMPLE_SIZE && !g_utf8_validate_len((char *)header.name.data, header.name.size, NULL))
            g_string_append_c(g_string_append_len(sample, (char *)header.name.data, (gssize)header.name.size), '\n');
        if (entry.stored_size == G_MAXUINT32)
            read_zip64_extra(find_extra(header.extras, ZIP_EXTRA_ZIP64), &entry, NULL);
        /* One size that is simply wrong must not condemn the members after it, so twice the file is allowed. */
        if (header.disk >= zip->disks->len || !g_array_index(zip->disks, ZipDisk, header.disk).missing)
            claimed += MIN(entry.stored_size, present);
        if (claimed / 2 > present)
            zip->overlap_start = MIN(zip->overlap_start, position);
    }
    zip->recovering = position < zip->directory_size && !has_signature(zip, zip->directory_start + position, "PK\5\5");
    zip->charset = sample->len ? ds_member_charset(sample->str, sample->len) : NULL;
}

gboolean ds_zip_next_in_directory(DsZip *zip, guint64 from, DsZipEntry *entry)
{
    Header header;
    if (!read_header(zip, from, &header, entry))
        return FALSE;
    ds_zip_read_name_and_extras(zip, header.name, header.extras, entry, &header.disk);
    if (header.comment.size)
        entry->comment = ds_member_name(header.comment.data, header.comment.size, zip->charset);
    entry->header_offset = absolute_offset(zip, header.disk, entry->header_offset);
    entry->position = from;
    entry->next = from + header.size;
    entry->overlaps = from >= zip->overlap_start;
    return TRUE;
}
