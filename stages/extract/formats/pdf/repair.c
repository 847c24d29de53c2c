#include "stages/extract/formats/pdf/repair.h"

#include "stages/extract/formats/archive/decoder.h"
#include "stages/extract/formats/pdf/lexer.h"

enum {
    HIGHEST_OBJECT = 8000000, /* annex C */
    LONGEST_ENDING = 16,      /* a linearized file states its length with the last line end */
    MOST_UNPACKED = 256 << 20,
};

typedef struct {
    GString *unpacked; /* the objects of object streams, written out, since Poppler finds only plain ones */
    GString *kids;
    GHashTable *pages;
    guint highest, catalog;
} Survey;

static guint object_number(const DsToken *token)
{
    return (guint)CLAMP(ds_token_number(token), 0, HIGHEST_OBJECT);
}

/* 7.5.7: pairs of a number and an offset, and from `first` on the objects. */
static void unpack(DsCursor coded, guint64 first, GString *unpacked)
{
    while (ds_cursor_match(&coded, "\r", 1) || ds_cursor_match(&coded, "\n", 1))
        continue;
    g_autoptr(GBytes) file = g_bytes_new_static(coded.data + coded.offset, ds_cursor_left(&coded));
    g_autoptr(DsSource) source = ds_source_new_bytes(file);
    g_autoptr(DsStream) stream = ds_decoder_new(DS_CODEC_DEFLATE, ds_stream_new_range(source, 2, source->size));
    g_autoptr(GBytes) plain = ds_stream_read_all(stream, MOST_UNPACKED / 16, NULL);
    DsCursor bytes = ds_cursor_of(plain), pairs = ds_cursor_at(&bytes, 0, first);
    DsToken number = ds_token_next(&pairs), offset = ds_token_next(&pairs);
    while (offset.kind == DS_TOKEN_NUMBER && unpacked->len < MOST_UNPACKED) {
        DsToken next_number = ds_token_next(&pairs), next_offset = ds_token_next(&pairs);
        guint64 start = object_number(&offset);
        DsCursor object =
            ds_cursor_at(&bytes, first + start, next_offset.kind ? object_number(&next_offset) - start : bytes.size);
        g_string_append_printf(unpacked, "%u 0 obj\n", object_number(&number));
        g_string_append(g_string_append_len(unpacked, (const char *)object.data, (gssize)object.size), "\nendobj\n");
        number = next_number;
        offset = next_offset;
    }
}

static void survey_objects(DsCursor bytes, gboolean may_unpack, Survey *survey)
{
    DsToken recent[2] = {0};
    guint object = 0, first = 0;
    for (DsToken token; (token = ds_token_next(&bytes)).kind != DS_TOKEN_END;
         recent[1] = recent[0], recent[0] = token) {
        gboolean is_type = ds_token_is(&recent[0], DS_TOKEN_NAME, "Type");
        if (ds_token_is(&token, DS_TOKEN_OPERATOR, "obj")) {
            object = object_number(&recent[1]);
            survey->highest = MAX(survey->highest, object);
            first = 0;
        } else if (ds_token_is(&token, DS_TOKEN_OPERATOR, "stream")) {
            const guint8 *start = bytes.data + bytes.offset,
                         *end = memmem(start, ds_cursor_left(&bytes), "endstream", 9);
            DsCursor coded = ds_cursor_sub(&bytes, end ? (gsize)(end - start) : ds_cursor_left(&bytes));
            if (first && may_unpack)
                unpack(coded, first, survey->unpacked);
        } else if (ds_token_is(&recent[0], DS_TOKEN_NAME, "First")) {
            first = object_number(&token);
        } else if (is_type && ds_token_is(&token, DS_TOKEN_NAME, "Catalog")) {
            survey->catalog = object;
        } else if (is_type && ds_token_is(&token, DS_TOKEN_NAME, "Page") &&
                   g_hash_table_add(survey->pages, GUINT_TO_POINTER(object))) {
            g_string_append_printf(survey->kids, "%u 0 R\n", object);
        }
    }
}

GBytes *ds_pdf_without_padding(GBytes *file)
{
    DsCursor bytes = ds_cursor_of(file);
    for (gsize end = bytes.size; end-- > 0;) {
        ds_cursor_seek(&bytes, end);
        if (ds_cursor_match(&bytes, "%%EOF", 5))
            return g_bytes_new_from_bytes(file, 0, bytes.size - end > LONGEST_ENDING ? bytes.offset : bytes.size);
        if (ds_cursor_match(&bytes, "endobj", 6) ||
            (ds_cursor_match(&bytes, " obj", 4) && !g_ascii_isalpha(ds_cursor_u8(&bytes))))
            break;
    }
    return g_bytes_ref(file);
}

/* Poppler finds the objects by itself once there is a trailer. */
GBytes *ds_pdf_repair(GBytes *file, gboolean new_catalog)
{
    DsCursor bytes = ds_cursor_of(file);
    g_autoptr(GString) unpacked = g_string_new(NULL);
    g_autoptr(GString) kids = g_string_new(NULL);
    g_autoptr(GHashTable) pages = g_hash_table_new(NULL, NULL);
    Survey survey = {unpacked, kids, pages};
    survey_objects(bytes, TRUE, &survey);
    survey_objects(ds_cursor(unpacked->str, unpacked->len), FALSE, &survey);
    if (!kids->len || !(new_catalog || survey.catalog))
        return NULL;
    GString *mended = g_string_new_len((const char *)bytes.data, (gssize)bytes.size);
    g_string_append(mended, "\nendstream\nendobj\n");
    g_string_append_len(mended, unpacked->str, (gssize)unpacked->len);
    guint tree = survey.highest + 1, catalog = survey.highest + 2;
    g_string_append_printf(mended,
                           "%u 0 obj\n<</Type/Pages/Count %u/Kids[%s]>>\nendobj\n"
                           "%u 0 obj\n<</Type/Catalog/Pages %u 0 R>>\nendobj\n"
                           "trailer\n<</Root %u 0 R>>\nstartxref\n0\n%%%%EOF\n",
                           tree, g_hash_table_size(pages), kids->str, catalog, tree,
                           new_catalog ? catalog : survey.catalog);
    return g_string_free_to_bytes(mended);
}
