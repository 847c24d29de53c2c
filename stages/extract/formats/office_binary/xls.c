#include "stages/extract/formats/office_binary/biff.h"
#include "stages/extract/formats/office_binary/control.h"
#include "stages/extract/formats/office_binary/formats.h"
#include "stages/extract/formats/office_binary/reader.h"
#include "stages/extract/formats/office_binary/vba.h"

typedef struct {
    DsOfficeReader office;
    GBytes *workbook; /* decrypted */
    DsBiffKey key;
} Xls;

/* Before version 5 the file is the bare stream. Its first bytes are too few to go by without the kind of sheet. */
static const char *probe_bare_stream(DsInput *input)
{
    static const char *const old_types[] = {"application/vnd.ms-excel.sheet.2", "application/vnd.ms-excel.sheet.3",
                                            "application/vnd.ms-excel.sheet.4"};
    DsBiff biff = ds_biff(ds_cursor(input->head, input->head_size));
    if (!biff.version || !ds_biff_next(&biff))
        return NULL;
    guint kind = ds_u16_at(biff.body, 2);
    if (kind != 0x5 && kind != 0x10 && kind != 0x20 && kind != 0x40 && kind != 0x100)
        return NULL;
    return biff.version < 5 ? old_types[biff.version - 2] : DS_TYPE_EXCEL;
}

static const char *probe(DsInput *input)
{
    if (!ds_ole_signed(input))
        return probe_bare_stream(input);
    return ds_biff(ds_office_orphaned_head(input)).version ? DS_TYPE_EXCEL : ds_office_probe(input, DS_TYPE_EXCEL);
}

static void close_xls(DsReader *reader)
{
    g_bytes_unref(((Xls *)reader)->workbook);
    ds_office_close(reader);
}

static DsReader *open_xls(DsInput *input, const char *type, GError **error)
{
    Xls *xls = ds_office_reader_new(sizeof *xls, input);
    xls->workbook = ds_office_main_stream(&xls->office, ds_ole_has(xls->office.ole, "Workbook") ? "Workbook" : "Book");
    DsBiff biff = ds_biff(ds_cursor_of(xls->workbook));
    if (!(biff.version ? ds_biff_unlock(biff, &xls->key, input->options->passwords, error)
                       : ds_fail_cause(error, DS_CAUSE_DAMAGED, "its workbook stream does not start as Excel's do"))) {
        close_xls(&xls->office.base);
        return NULL;
    }
    xls->workbook = ds_biff_decrypt(&xls->key, xls->workbook);
    return &xls->office.base;
}

static GPtrArray *load_caches(const Xls *xls)
{
    DsOle *ole = xls->office.ole;
    DsOle *pivots = ds_ole_storage(ole, ds_ole_has(ole, "Workbook") ? "_SX_DB_CUR" : "_SX_DB");
    GPtrArray *caches = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_ptr_array_add(caches, ds_biff_decrypt(&xls->key, ds_ole_bytes(ole, "Revision Log")));
    /* The streams of a hostile file can share their sectors. */
    for (guint64 i = 0, size = 0; i < ds_ole_count(pivots) && size <= xls->office.input->source->size; i++) {
        GBytes *cache = ds_biff_decrypt(&xls->key, ds_ole_bytes(pivots, ds_ole_name(pivots, i)));
        size += ds_cursor_of(cache).size;
        g_ptr_array_add(caches, cache);
    }
    return caches;
}

static gboolean read_text(DsReader *reader, DsText *text, GError **error)
{
    Xls *xls = (Xls *)reader;
    g_autoptr(GPtrArray) caches = load_caches(xls);
    g_autoptr(DsWorkbook) workbook = ds_workbook_new(text);
    gboolean whole = ds_biff_text(ds_cursor_of(xls->workbook), caches, workbook);
    g_autoptr(GBytes) controls = ds_ole_bytes(xls->office.ole, "Ctls");
    ds_controls_text(controls, text);
    ds_vba_text(ds_ole_storage(xls->office.ole, "_VBA_PROJECT_CUR"), text);
    if (!ds_ole_has(xls->office.ole, "_VBA_PROJECT_CUR") && ds_ole_has(xls->office.ole, "_VBA_PROJECT"))
        ds_vba_compiled_text(ds_ole_storage(xls->office.ole, "_VBA_PROJECT"), ds_ole_charset(xls->office.ole),
                             xls->office.input->source->size, text);
    ds_workbook_show_kept(workbook);
    return ds_office_check(&xls->office, whole, error);
}

static void describe(DsReader *reader, DsDescription *description)
{
    Xls *xls = (Xls *)reader;
    /* Who saved it is here even when the properties have been scrubbed. */
    DsBiff biff = ds_biff(ds_cursor_of(xls->workbook));
    while (ds_biff_next(&biff) && biff.type != BIFF_WRITE_ACCESS && biff.type != BIFF_EOF)
        continue;
    if (biff.type == BIFF_WRITE_ACCESS) {
        g_autoptr(GString) name = g_string_new(NULL);
        ds_biff_string(&biff, biff.version < 8 ? 1 : 2, name);
        ds_metadata_set(description->metadata, DS_META_LAST_AUTHOR, biff.body.overrun ? NULL : name->str);
    }
    ds_office_describe(reader, description);
    ds_rc4_describe(&xls->key.rc4, xls->office.ole, description->metadata);
}

static gboolean next_object(DsReader *reader, guint64 from, DsChild *child, GError **error)
{
    DsOfficeReader *office = (DsOfficeReader *)reader;
    return ds_office_next_storage(office, office->ole, "MBD", from, child);
}

const DsFormat ds_xls_format = {
    .name = "xls",
    .probe = probe,
    .open = open_xls,
    .text = read_text,
    .describe = describe,
    .next = next_object,
    .open_child = ds_office_open_child,
    .close = close_xls,
};
