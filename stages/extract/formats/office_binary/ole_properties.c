/* Property sets ([MS-OLEPS]). libgsf's reader is not used, since it prints what it finds odd on standard output. */
#include "stages/extract/formats/office_binary/ole.h"
#include "stages/extract/formats/office_binary/records.h"
#include "store/custom_properties.h"

/* The first four bytes of each FMTID. */
#define SUMMARY 0xf29f85e0
#define DOCUMENT_SUMMARY 0xd5cdd502
#define USER_DEFINED 0xd5cdd505

#define SUMMARY_STREAM "\005SummaryInformation"
#define DICTIONARY_ID 0
#define CODE_PAGE_ID 1
#define CP_WINUNICODE 1200
#define MAX_PROPERTIES 1000
#define TICKS_PER_SECOND 10000000
#define SECONDS_FROM_1601_TO_1970 11644473600

/* 2.15 */
enum {
    VT_I4 = 0x03,
    VT_R8 = 0x05,
    VT_BOOL = 0x0b,
    VT_LPSTR = 0x1e,
    VT_LPWSTR = 0x1f,
    VT_FILETIME = 0x40,
};

/* 2.25.1, and [MS-OSHARED] 2.3.3.2.2.1 */
static const struct {
    guint32 set, id;
    const char *name;
} properties[] = {
    {SUMMARY, 2, DS_META_TITLE},
    {SUMMARY, 3, DS_META_SUBJECT},
    {SUMMARY, 4, DS_META_CREATOR},
    {SUMMARY, 5, DS_META_KEYWORDS},
    {SUMMARY, 6, DS_META_DESCRIPTION},
    {SUMMARY, 7, "extended-properties:Template"},
    {SUMMARY, 8, DS_META_LAST_AUTHOR},
    {SUMMARY, 9, "cp:revision"},
    {SUMMARY, 11, "meta:print-date"},
    {SUMMARY, 12, DS_META_CREATED},
    {SUMMARY, 13, DS_META_MODIFIED},
    {SUMMARY, 14, DS_META_PAGES},
    {SUMMARY, 15, "meta:word-count"},
    {SUMMARY, 18, "extended-properties:Application"},
    {DOCUMENT_SUMMARY, 2, "cp:category"},
    {DOCUMENT_SUMMARY, 7, DS_META_PAGES},
    {DOCUMENT_SUMMARY, 14, "extended-properties:Manager"},
    {DOCUMENT_SUMMARY, 15, "extended-properties:Company"},
};

/* The TypedPropertyValue with this id in a PropertySet (2.20), or nothing. */
static DsCursor find_value(DsCursor set, guint32 id)
{
    DsCursor index = ds_cursor_at(&set, 8, 8 * MIN(ds_u32_at(set, 4), MAX_PROPERTIES));
    while (ds_cursor_left(&index)) {
        guint32 own_id = ds_cursor_u32(&index), offset = ds_cursor_u32(&index);
        if (own_id == id)
            return ds_cursor_at(&set, offset, set.size);
    }
    return ds_cursor(NULL, 0);
}

static void add_value(DsMetadata *metadata, const char *name, DsCursor value, const char *charset)
{
    guint type = ds_cursor_u32(&value) & 0xffff;
    if (type == VT_LPSTR || type == VT_LPWSTR) {
        guint64 size = (guint64)ds_cursor_u32(&value) << (type == VT_LPWSTR);
        g_autofree char *string = ds_decode(ds_cursor_sub(&value, size), type == VT_LPWSTR ? DS_UTF16LE : charset);
        ds_metadata_set(metadata, name, string);
    } else if (type == VT_I4 && ds_u32_at(value, 4)) {
        ds_metadata_set_int(metadata, name, (gint32)ds_cursor_u32(&value));
    } else if (type == VT_R8) {
        char digits[G_ASCII_DTOSTR_BUF_SIZE];
        ds_metadata_set(metadata, name, g_ascii_formatd(digits, sizeof digits, "%.15g", ds_cursor_double(&value)));
    } else if (type == VT_BOOL) {
        ds_metadata_set(metadata, name, ds_cursor_u16(&value) ? "true" : "false");
    } else if (type == VT_FILETIME) {
        /* Writers put zero, or nearly, for "never". */
        gint64 seconds = (gint64)(ds_cursor_u64(&value) / TICKS_PER_SECOND) - SECONDS_FROM_1601_TO_1970;
        if (seconds > 0)
            ds_metadata_set_time(metadata, name, seconds);
    }
}

static DsCursor first_set(DsCursor stream)
{
    return ds_cursor_at(&stream, ds_u32_at(stream, 44), stream.size);
}

static guint code_page_of(DsCursor set)
{
    return ds_u16_at(find_value(set, CODE_PAGE_ID), 4);
}

const char *ds_ole_charset(DsOle *ole)
{
    g_autoptr(GBytes) summary = ds_ole_bytes(ole, SUMMARY_STREAM);
    return ds_charset_or_western(code_page_of(first_set(ds_cursor_of(summary))));
}

/* The Dictionary (2.17) names each. Together they give no more than the set holds, though values could overlap. */
static void add_user_defined(DsMetadata *metadata, DsCursor set)
{
    gboolean wide = code_page_of(set) == CP_WINUNICODE;
    const char *charset = wide ? DS_UTF16LE : ds_charset_from_code_page(code_page_of(set));
    DsCursor entries = find_value(set, DICTIONARY_ID);
    guint32 count = ds_cursor_u32(&entries);
    for (gsize i = 0, given = 0; i < MIN(count, MAX_PROPERTIES) && ds_cursor_left(&entries) && given <= set.size; i++) {
        guint32 id = ds_cursor_u32(&entries);
        guint64 size = (guint64)ds_cursor_u32(&entries) << wide;
        g_autofree char *name = ds_decode(ds_cursor_sub(&entries, size), charset);
        ds_cursor_skip(&entries, wide ? size % 4 : 0);
        g_autoptr(DsMetadata) one = ds_metadata_new();
        add_value(one, DS_META_CUSTOM, find_value(set, id), charset);
        const char *value = ds_metadata_get(one, DS_META_CUSTOM);
        given += value ? (gsize)g_utf8_strlen(value, -1) : 0;
        ds_metadata_add_custom(metadata, name, value);
    }
}

void ds_ole_describe_stream(GBytes *stream, DsMetadata *metadata)
{
    DsCursor bytes = ds_cursor_of(stream), set = first_set(bytes);
    const char *charset = ds_charset_from_code_page(code_page_of(set));
    for (gsize i = 0; i < G_N_ELEMENTS(properties); i++)
        if (properties[i].set == ds_u32_at(bytes, 28))
            add_value(metadata, properties[i].name, find_value(set, properties[i].id), charset);
    /* 2.21: a second FMTID and offset follow the first. */
    if (ds_u32_at(bytes, 24) == 2 && ds_u32_at(bytes, 48) == USER_DEFINED)
        add_user_defined(metadata, ds_cursor_at(&bytes, ds_u32_at(bytes, 64), bytes.size));
}

void ds_ole_describe(DsOle *ole, DsMetadata *metadata)
{
    g_autoptr(GBytes) summary = ds_ole_bytes(ole, SUMMARY_STREAM);
    g_autoptr(GBytes) document_summary = ds_ole_bytes(ole, "\005DocumentSummaryInformation");
    ds_ole_describe_stream(summary, metadata);
    ds_ole_describe_stream(document_summary, metadata);
}
