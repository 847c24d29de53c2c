/* PowerPoint 95. Microsoft's specification starts with the next version, which kept many of the records' numbers. */
#include "stages/extract/formats/office_binary/formats.h"
#include "stages/extract/formats/office_binary/metafile.h"
#include "stages/extract/formats/office_binary/ppt.h"

#define HEADER_SIZE 16
#define MAX_DEPTH 64

enum {
    ROOT = 3,
    SLIDE = 1006,
    RUN_ARRAY_ATOM = 2030,
    BITMAP = 2012,
    METAFILE = 4033,
    INSTANCE_CHARACTERS = 53, /* the other run arrays are of formats */
};

typedef struct {
    guint type, instance;
    DsCursor body;
} Record;

typedef struct {
    DsText *text;
    const char *charset;
} Reading;

static Record take_record(DsCursor *records)
{
    DsCursor header = ds_cursor_sub(records, HEADER_SIZE);
    return (Record){ds_u16_at(header, 0), ds_u8_at(header, 12), ds_cursor_sub(records, ds_u32_at(header, 8))};
}

/* A header does not say whether its record is a container, but only a container's body is filled by records. */
static gboolean holds_records(DsCursor body)
{
    while (ds_cursor_left(&body))
        if (!take_record(&body).type)
            return FALSE;
    return !body.overrun;
}

static void read_picture(Record record, DsText *text)
{
    if (record.type == BITMAP && ds_u32_at(record.body, 0) == DS_BITMAP_INFO_HEADER_SIZE)
        ds_text_bitmap(text, record.body);
    else if (!ds_metafile_text(record.body, text))
        ds_text_unread_picture(text, "a picture in it");
}

static void read_records(const Reading *reading, DsCursor records, guint depth)
{
    while (ds_cursor_left(&records) && depth < MAX_DEPTH) {
        Record record = take_record(&records);
        if (record.type == SLIDE)
            ds_text_page(reading->text);
        if (record.type == BITMAP || record.type == METAFILE)
            read_picture(record, reading->text);
        else if (record.type == RUN_ARRAY_ATOM && record.instance == INSTANCE_CHARACTERS)
            ds_text_line(reading->text, record.body, reading->charset);
        else if (records.overrun || holds_records(record.body))
            read_records(reading, record.body, depth + 1);
    }
}

/* A file that is also saved for PowerPoint 97 is read as that. */
static const char *probe(DsInput *input)
{
    DsOle *ole = ds_ole_of(input);
    gboolean is_old = ds_ole_has(ole, "PersistentStorage Directory") || ds_ole_has(ole, "PP40");
    return is_old && !ds_ole_has(ds_ole_storage(ole, DS_PPT_DUAL_STORAGE), DS_PPT_STREAM) ? DS_TYPE_POWERPOINT : NULL;
}

static gboolean read_text(DsReader *reader, DsText *text, GError **error)
{
    DsOfficeReader *office = (DsOfficeReader *)reader;
    g_autoptr(GBytes) bytes = ds_ole_bytes(office->ole, DS_PPT_STREAM);
    DsCursor stream = ds_cursor_of(bytes);
    Record root = take_record(&stream);
    if (root.type != ROOT)
        return ds_fail_cause(error, DS_CAUSE_UNSUPPORTED, "there is no reader for PowerPoint 4 and earlier");
    read_records(&(Reading){text, ds_ole_charset(office->ole)}, root.body, 0);
    return ds_office_check(office, !stream.overrun, error);
}

static gboolean next_object(DsReader *reader, guint64 from, DsChild *child, GError **error)
{
    DsOfficeReader *office = (DsOfficeReader *)reader;
    return ds_office_next_storage(office, office->ole, "", from, child);
}

const DsFormat ds_ppt95_format = {
    .name = "ppt95",
    .probe = probe,
    .open = ds_office_open,
    .text = read_text,
    .describe = ds_office_describe,
    .next = next_object,
    .open_child = ds_office_open_child,
    .close = ds_office_close,
};
