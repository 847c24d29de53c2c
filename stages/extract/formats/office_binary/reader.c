#include "stages/extract/formats/office_binary/reader.h"

#define ZLIB_CONST
#include <zlib.h>

#define FIRST_SECTOR 512
#define MAX_INFLATED ((gsize)1 << 30)

typedef struct {
    const char *entry; /* of the root storage */
    const char *type;
    const char *extension;
} Kind;

static const Kind kinds[] = {
    {"WordDocument", DS_TYPE_WORD, ".doc"},
    {"Workbook", DS_TYPE_EXCEL, ".xls"},
    {"Book", DS_TYPE_EXCEL, ".xls"},
    {"PowerPoint Document", DS_TYPE_POWERPOINT, ".ppt"},
    {"PP97_DUALSTORAGE", DS_TYPE_POWERPOINT, ".ppt"},
    {"PP40", DS_TYPE_POWERPOINT, ".ppt"},
    {"VisioDocument", DS_TYPE_VISIO, ".vsd"},
    {"Quill", DS_TYPE_PUBLISHER, ".pub"},
    {"__properties_version1.0", "application/vnd.ms-outlook", ".msg"},
    {"PerfectOffice_MAIN", DS_TYPE_WORDPERFECT, ".wpd"},
    {"NativeContent_MAIN", DS_TYPE_QUATTRO, ".qpw"},
    {"WksSSWorkBook", "application/x-tika-msworks-spreadsheet", ".xlr"},
    {"MatOST", DS_TYPE_WORKS, ".wps"},
    {"Equation Native", "application/vnd.ms-equation", ""},
    {"StarWriterDocument", "application/vnd.stardivision.writer", ".sdw"},
    {"StarCalcDocument", "application/vnd.stardivision.calc", ".sdc"},
    {"StarDrawDocument3", "application/vnd.stardivision.draw", ".sda"},
    {"\005HwpSummaryInformation", "application/x-hwp-v5", ".hwp"},
    {"swDocMgrTempStorage", "application/sldworks", ""},
    {"Dgn~H", "image/vnd.dgn", ".dgn"},
    {"Props9", "application/vnd.ms-project", ".mpp"},
    {"Props12", "application/vnd.ms-project", ".mpp"},
    {"Props14", "application/vnd.ms-project", ".mpp"},
    {"   1", "application/vnd.ms-project", ".mpp"},
    {"\xe4\xa1\x80\xe3\xbc\xbf\xe4\x95\xb7\xe4\x91\xac\xe3\xb9\xaa\xe4\x92\xb2\xe4\xa0\xaf", /* _StringPool, packed */
     "application/x-ms-installer", ".msi"},
    {"_VBA_PROJECT_CUR", DS_TYPE_VBA, ""},
    {"VBA", DS_TYPE_VBA, ""},
};

static const Kind *kind_of(DsOle *ole)
{
    for (gsize i = 0; ole && i < G_N_ELEMENTS(kinds); i++)
        if (ds_ole_has(ole, kinds[i].entry))
            return &kinds[i];
    return NULL;
}

const char *ds_ole_type(DsOle *ole)
{
    const Kind *kind = kind_of(ole);
    return kind ? kind->type : NULL;
}

gboolean ds_ole_rights_managed(DsOle *ole)
{
    return ds_ole_has(ole, "\011DRMContent");
}

const char *ds_office_probe(DsInput *input, const char *type)
{
    DsOle *ole = ds_ole_of(input);
    return g_strcmp0(ds_ole_type(ole), type) == 0 && !ds_ole_rights_managed(ole) ? type : NULL;
}

gpointer ds_office_reader_new(gsize struct_size, DsInput *input)
{
    DsOfficeReader *reader = g_malloc0(struct_size);
    reader->input = input;
    reader->ole = ds_ole_of(input);
    return reader;
}

DsReader *ds_office_open(DsInput *input, const char *type, GError **error)
{
    return ds_office_reader_new(sizeof(DsOfficeReader), input);
}

void ds_office_describe(DsReader *reader, DsDescription *description)
{
    ds_ole_describe(((DsOfficeReader *)reader)->ole, description->metadata);
}

static gssize read_then_fail(gpointer stream, void *buffer, gsize size, GError **error)
{
    gssize got = ds_stream_read(stream, buffer, size, error);
    if (!got)
        ds_fail_cause(error, DS_CAUSE_DAMAGED, "it is cut short in the document that embeds it");
    return got ? got : -1;
}

DsStream *ds_office_open_child(DsReader *reader, const DsChild *child, GError **error)
{
    DsOfficeReader *office = (DsOfficeReader *)reader;
    if (!office->child) {
        guint damage_before = ds_ole_damaged(office->storage);
        office->child = ds_ole_write(office->storage);
        office->child_cut = ds_ole_damaged(office->storage) > damage_before;
    }
    DsStream *stream = ds_stream_new_bytes(office->child);
    return office->child_cut ? ds_stream_new(read_then_fail, stream, (GDestroyNotify)ds_stream_free) : stream;
}

void ds_office_close(DsReader *reader)
{
    g_bytes_unref(((DsOfficeReader *)reader)->child);
    g_free(reader);
}

/* Streams whose names start with a control character only describe the object. */
static gboolean holds_document(DsOle *storage)
{
    guint count = ds_ole_count(storage);
    return count && (guchar)*ds_ole_name(storage, count - 1) >= ' ';
}

gboolean ds_office_offer_storage(DsOfficeReader *reader, DsOle *storage, const char *name, DsChild *child)
{
    const Kind *kind = kind_of(storage);
    guint damage_before = ds_ole_damaged(storage);
    g_bytes_unref(reader->child);
    reader->child = kind ? NULL : ds_ole_unwrap(storage, &child->name);
    reader->child_cut = ds_ole_damaged(storage) > damage_before;
    reader->storage = storage;
    if (!reader->child && !holds_document(storage))
        return FALSE;
    if (!child->name && name)
        child->name = g_strconcat(name, kind ? kind->extension : "", NULL);
    child->relationship = g_strdup(name);
    return TRUE;
}

gboolean ds_office_offer_bytes(DsOfficeReader *reader, GBytes *bytes, gboolean whole, const char *name, DsChild *child)
{
    g_autoptr(DsOle) storage = ds_ole_new_bytes(bytes);
    if (!storage || child->name) {
        g_clear_pointer(&reader->child, g_bytes_unref);
        reader->child_cut = FALSE;
        child->name = child->name ? child->name : g_strdup(name);
        child->relationship = g_strdup(name);
    } else if (!ds_office_offer_storage(reader, storage, name, child)) {
        return FALSE;
    }
    reader->child = reader->child ? reader->child : g_bytes_ref(bytes);
    reader->child_cut |= !whole;
    return TRUE;
}

gboolean ds_office_next_storage(DsOfficeReader *reader, DsOle *parent, const char *prefix, guint64 from, DsChild *child)
{
    for (guint64 i = from; i < ds_ole_count(parent); i++) {
        const char *name = ds_ole_name(parent, i);
        if (g_str_has_prefix(name, prefix) &&
            ds_office_offer_storage(reader, ds_ole_storage(parent, name), name, child)) {
            child->position = i;
            child->next = i + 1;
            return TRUE;
        }
    }
    return FALSE;
}

DsCursor ds_office_orphaned_head(DsInput *input)
{
    DsCursor head = ds_cursor(input->head, input->head_size);
    gboolean orphaned = ds_ole_signed(input) && !kind_of(ds_ole_of(input));
    return ds_cursor_at(&head, FIRST_SECTOR, orphaned ? head.size : 0);
}

GBytes *ds_office_main_stream(const DsOfficeReader *reader, const char *name)
{
    DsSource *source = reader->input->source;
    if (!ds_ole_signed(reader->input))
        return ds_source_bytes(source);
    GBytes *stream = ds_ole_bytes(reader->ole, name);
    return stream ? stream : ds_source_slice(source, FIRST_SECTOR, source->size);
}

gboolean ds_office_check(const DsOfficeReader *reader, gboolean whole, GError **error)
{
    if (ds_ole_damaged(reader->ole) || (ds_ole_signed(reader->input) && !kind_of(reader->ole)))
        return ds_fail_cause(error, DS_CAUSE_DAMAGED, "its compound file is cut short or damaged");
    return whole || ds_fail_cause(error, DS_CAUSE_DAMAGED, "some of its records are cut short or damaged");
}

GBytes *ds_inflate(DsCursor compressed, gboolean *sound)
{
    z_stream stream = {.next_in = compressed.data, .avail_in = MIN(compressed.size, G_MAXUINT32)};
    guint header = ds_cursor_u16_be(&compressed);
    gboolean wrapped = (header & 0x0f00) == 0x0800 && header % 31 == 0;
    GByteArray *bytes = g_byte_array_new();
    int status = inflateInit2(&stream, wrapped ? MAX_WBITS : -MAX_WBITS);
    while (status == Z_OK && bytes->len < MAX_INFLATED) {
        g_byte_array_set_size(bytes, MIN(2 * (stream.total_out + CLAMP(compressed.size, 1, 1 << 20)), MAX_INFLATED));
        stream.next_out = bytes->data + stream.total_out;
        stream.avail_out = bytes->len - stream.total_out;
        status = inflate(&stream, Z_NO_FLUSH);
    }
    g_byte_array_set_size(bytes, stream.total_out);
    /* PowerPoint never ends its streams, so running out of input is no fault. */
    if (sound)
        *sound = status == Z_STREAM_END || status == Z_BUF_ERROR;
    inflateEnd(&stream);
    return g_byte_array_free_to_bytes(bytes);
}
