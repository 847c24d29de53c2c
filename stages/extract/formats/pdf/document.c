#include "stages/extract/formats/pdf/document.h"

#include <libdeflate.h>

#include "stages/extract/formats/archive/decoder.h"
#include "stages/extract/formats/pdf/objects.h"

enum {
    LARGEST_STREAM = 256 << 20,
    MOST_HELD = 64 << 20,
    MOST_AT_ONCE = 16 << 20, /* inflated in one call */
    USUAL_RATIO = 12,
    ZLIB_HEADER_SIZE = 2,
};

/* 7.5.7 */
typedef struct {
    DsCursor text;
    guint count;
    struct {
        double id, offset;
    } objects[];
} ObjectStream;

struct DsPdf {
    GBytes *file;
    DsPoppler *poppler;
    struct libdeflate_decompressor *inflater;
    DsPdfParser *parser;
    GHashTable *objects, *object_streams; /* by id */
    gboolean unpacking, damaged;
};

DsPdf *ds_pdf_open(GBytes *file, const char *password, gboolean *locked)
{
    DsPoppler *poppler = ds_poppler_open(file, password, locked);
    if (!poppler)
        return NULL;
    DsPdf *pdf = g_new(DsPdf, 1);
    *pdf = (DsPdf){g_bytes_ref(file),
                   poppler,
                   libdeflate_alloc_decompressor(),
                   ds_pdf_parser_new(pdf),
                   g_hash_table_new(NULL, NULL),
                   g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return pdf;
}

void ds_pdf_close(DsPdf *pdf)
{
    g_hash_table_unref(pdf->object_streams);
    g_hash_table_unref(pdf->objects);
    ds_pdf_parser_free(pdf->parser);
    libdeflate_free_decompressor(pdf->inflater);
    ds_poppler_close(pdf->poppler);
    g_bytes_unref(pdf->file);
    g_free(pdf);
}

DsPoppler *ds_pdf_poppler(DsPdf *pdf)
{
    return pdf->poppler;
}

void ds_pdf_release_objects(DsPdf *pdf)
{
    if (ds_pdf_parser_size(pdf->parser) < MOST_HELD)
        return;
    g_hash_table_remove_all(pdf->objects);
    g_hash_table_remove_all(pdf->object_streams);
    ds_pdf_parser_free(pdf->parser);
    pdf->parser = ds_pdf_parser_new(pdf);
}

/* 7.3.10 and 7.3.8.1 */
static DsPdfObject *parse_in_file(DsPdf *pdf, int id, guint64 offset)
{
    DsCursor file = ds_cursor_of(pdf->file);
    ds_cursor_seek(&file, offset);
    DsToken number = ds_token_next(&file), generation = ds_token_next(&file), keyword = ds_token_next(&file);
    if (ds_token_number(&number) != id || generation.kind != DS_TOKEN_NUMBER ||
        !ds_token_is(&keyword, DS_TOKEN_OPERATOR, "obj"))
        return NULL;
    DsPdfObject *object = ds_pdf_parse(pdf->parser, &file);
    if (ds_pdf_is_stream(object) && (ds_cursor_match(&file, "\r\n", 2) || ds_cursor_match(&file, "\n", 1)))
        object->dictionary->data_offset = file.offset;
    return object;
}

static ObjectStream *unpack(DsPdf *pdf, DsPdfObject *stream)
{
    GString *bytes = g_string_new(NULL);
    ds_pdf_read_or_note(stream, bytes);
    DsCursor pairs = ds_pdf_parser_keep(pdf->parser, bytes);
    double first = ds_pdf_number(ds_pdf_get(stream, "First"), 0), stated = ds_pdf_number(ds_pdf_get(stream, "N"), 0);
    guint count = (guint)CLAMP(stated, 0, pairs.size / 4.0);
    ObjectStream *unpacked = g_malloc(sizeof *unpacked + count * sizeof *unpacked->objects);
    *unpacked = (ObjectStream){pairs, count};
    for (guint i = 0; i < count; i++) {
        DsToken id = ds_token_next(&pairs), offset = ds_token_next(&pairs);
        unpacked->objects[i].id = ds_token_number(&id);
        unpacked->objects[i].offset = first + ds_token_number(&offset);
    }
    return unpacked;
}

static DsPdfObject *parse_in_stream(DsPdf *pdf, int id, DsPdfPlace place)
{
    ObjectStream *stream = g_hash_table_lookup(pdf->object_streams, GINT_TO_POINTER(place.container));
    /* No sound file needs one object stream to read another, and a chain of them could be endless. */
    if (!stream && !pdf->unpacking) {
        pdf->unpacking = TRUE;
        stream = unpack(pdf, ds_pdf_by_id(pdf, place.container));
        pdf->unpacking = FALSE;
        g_hash_table_insert(pdf->object_streams, GINT_TO_POINTER(place.container), stream);
    }
    if (!stream || place.index >= stream->count || stream->objects[place.index].id != id)
        return NULL;
    double offset = stream->objects[place.index].offset;
    DsCursor text = ds_cursor_at(&stream->text, (guint64)CLAMP(offset, 0, G_MAXUINT32), G_MAXUINT32);
    return ds_pdf_parse(pdf->parser, &text);
}

/* The trailer counts as object 0. */
static DsPdfObject *fetch(DsPdf *pdf, int id)
{
    DsPdfObject *object = g_hash_table_lookup(pdf->objects, GINT_TO_POINTER(id));
    if (object || g_hash_table_contains(pdf->objects, GINT_TO_POINTER(id)))
        return object;
    DsPdfPlace place = ds_poppler_place(pdf->poppler, id);
    object = place.container ? parse_in_stream(pdf, id, place)
             : place.offset  ? parse_in_file(pdf, id, place.offset)
                             : NULL;
    if (!object) {
        DsCursor text = ds_pdf_parser_keep(pdf->parser, ds_poppler_object(pdf->poppler, id));
        object = ds_pdf_parse(pdf->parser, &text);
    }
    if (object && object->kind == DS_PDF_NULL)
        object = NULL;
    if (object)
        object->id = id;
    g_hash_table_insert(pdf->objects, GINT_TO_POINTER(id), object);
    return object;
}

DsPdfObject *ds_pdf_trailer(DsPdf *pdf)
{
    return fetch(pdf, 0);
}

DsPdfObject *ds_pdf_by_id(DsPdf *pdf, int id)
{
    return id > 0 ? fetch(pdf, id) : NULL;
}

DsPdfObject *ds_pdf_resolve(DsPdfObject *object)
{
    if (!object || object->kind == DS_PDF_NULL)
        return NULL;
    return object->kind == DS_PDF_REFERENCE ? ds_pdf_by_id(object->pdf, object->id) : object;
}

/* Finds the data in the file, unless its length is wrong or it needs one of Poppler's filters. */
static gboolean find_data(DsPdfObject *stream, DsCursor *data, DsPdfCoding *coding)
{
    DsPdfObject *filters = ds_pdf_get(stream, "Filter");
    const char *filter = ds_pdf_length(filters) == 1 ? ds_pdf_name(ds_pdf_at(filters, 0)) : "";
    if (!filters)
        *coding = DS_PDF_DECODED;
    else if (g_str_equal(filter, "FlateDecode") && !ds_pdf_lookup(stream, "DecodeParms") &&
             !ds_pdf_lookup(stream, "DP"))
        *coding = DS_PDF_ZLIB;
    else if (g_str_equal(filter, "DCTDecode"))
        *coding = DS_PDF_JPEG;
    else
        return FALSE;
    DsCursor file = ds_cursor_of(stream->dictionary->pdf->file);
    double length = ds_pdf_number(ds_pdf_get(stream, "Length"), 0);
    ds_cursor_seek(&file, stream->dictionary->data_offset);
    *data = ds_cursor_sub(&file, (guint64)CLAMP(length, 0, file.size));
    while (ds_cursor_match(&file, "\r", 1) || ds_cursor_match(&file, "\n", 1))
        continue;
    return stream->dictionary->data_offset && ds_cursor_match(&file, "endstream", 9);
}

/* 7.4.1 and 8.9.7. Poppler reads a stream with any other filter as empty. */
static gboolean has_known_filters(DsPdfObject *stream)
{
    static const char *const known[] = {"FlateDecode",    "Fl",  "DCTDecode",   "DCT",       "ASCII85Decode",   "A85",
                                        "ASCIIHexDecode", "AHx", "LZWDecode",   "LZW",       "RunLengthDecode", "RL",
                                        "CCITTFaxDecode", "CCF", "JBIG2Decode", "JPXDecode", "Crypt",           NULL};
    DsPdfObject *filters = ds_pdf_get(stream, "Filter");
    for (guint i = 0; i < ds_pdf_length(filters); i++) {
        if (!g_strv_contains(known, ds_pdf_name(ds_pdf_at(filters, i))))
            return FALSE;
    }
    return TRUE;
}

DsStream *ds_pdf_stream(DsPdfObject *object)
{
    if (!ds_pdf_is_stream(object) || !has_known_filters(object))
        return NULL;
    DsPdf *pdf = object->dictionary->pdf;
    DsPdfCoding coding;
    DsCursor data;
    DsStream *stream;
    if (find_data(object, &data, &coding)) {
        g_autoptr(GBytes) bytes = g_bytes_new_from_bytes(pdf->file, object->dictionary->data_offset, data.size);
        stream = ds_stream_new_bytes(bytes);
    } else {
        stream = ds_poppler_stream(pdf->poppler, object->id, &coding);
    }
    return stream && coding == DS_PDF_ZLIB ? ds_decoder_new_zlib(stream) : stream;
}

/* Most streams are small and sound, and setting up a decoder would cost more than they do. */
static gboolean inflate_at_once(DsPdfObject *stream, GString *bytes)
{
    struct libdeflate_decompressor *inflater = stream->dictionary->pdf->inflater;
    DsPdfCoding coding;
    DsCursor data;
    if (!inflater || !find_data(stream, &data, &coding) || coding != DS_PDF_ZLIB || data.size > MOST_AT_ONCE / 4)
        return FALSE;
    gsize filled = bytes->len, room = CLAMP(USUAL_RATIO * data.size, 32 << 10, MOST_AT_ONCE), used, size;
    ds_cursor_skip(&data, ZLIB_HEADER_SIZE);
    g_string_set_size(bytes, filled + room);
    gboolean done = libdeflate_deflate_decompress_ex(inflater, data.data + data.offset, ds_cursor_left(&data),
                                                     bytes->str + filled, room, &used, &size) == LIBDEFLATE_SUCCESS &&
                    ds_cursor_skip(&data, used) &&
                    ds_cursor_u32_be(&data) == libdeflate_adler32(1, bytes->str + filled, size);
    g_string_truncate(bytes, filled + (done ? size : 0));
    return done;
}

gboolean ds_pdf_read(DsPdfObject *object, GString *bytes, GError **error)
{
    if (ds_pdf_is_stream(object) && bytes->len < LARGEST_STREAM && inflate_at_once(object, bytes))
        return TRUE;
    g_autoptr(DsStream) stream = ds_pdf_stream(object);
    if (!stream)
        return ds_fail_cause(error, DS_CAUSE_DAMAGED, "a stream is missing, or has an unknown filter");
    while (bytes->len < LARGEST_STREAM) {
        gsize filled = bytes->len;
        gsize room = CLAMP(filled, 60 << 10, 4 << 20);
        g_string_set_size(bytes, filled + room);
        gssize got = ds_stream_read(stream, bytes->str + filled, room, error);
        g_string_truncate(bytes, filled + MAX(got, 0));
        if (got <= 0)
            return got == 0;
    }
    return ds_fail_cause(error, DS_CAUSE_EXPANSION, "a stream expands to more than %d bytes", LARGEST_STREAM);
}

gboolean ds_pdf_read_or_note(DsPdfObject *object, GString *bytes)
{
    g_autoptr(GError) error = NULL;
    if (!ds_pdf_read(object, bytes, &error) && ds_pdf_is_stream(object))
        object->dictionary->pdf->damaged |= ds_cause_of(error) == DS_CAUSE_DAMAGED;
    return !error;
}

gboolean ds_pdf_met_damage(const DsPdf *pdf)
{
    return pdf->damaged || ds_poppler_met_damage(pdf->poppler);
}
