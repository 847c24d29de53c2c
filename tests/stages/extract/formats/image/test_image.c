/* What Pillow cannot write for the end-to-end tests. */
#include <libheif/heif.h>

#include "stages/extract/formats/families.h"
#include "stages/extract/formats/image/image.h"
#include "stages/extract/formats/image/xmp.h"
#include "tests/stages/extract/ocr/printed.h"
#include "tests/support/reading.h"
#include "tests/support/testing.h"

#define PACKET(properties)                                                                                   \
    "<x:xmpmeta xmlns:x='adobe:ns:meta/'><rdf:RDF xmlns:rdf='http://www.w3.org/1999/02/22-rdf-syntax-ns#'>"  \
    "<rdf:Description xmlns:dc='http://purl.org/dc/elements/1.1/' xmlns:xmp='http://ns.adobe.com/xap/1.0/' " \
    "xmlns:exif='http://ns.adobe.com/exif/1.0/' " properties "</rdf:Description></rdf:RDF></x:xmpmeta>"

static void assert_metadata(const DsMetadata *metadata, const char *expected)
{
    g_autoptr(GString) listed = g_string_new(NULL);
    for (const DsMetadataEntry *entry = (DsMetadataEntry *)metadata->data;
         entry < (DsMetadataEntry *)metadata->data + metadata->len; entry++)
        g_string_append_printf(listed, "%s=%s;", entry->name, entry->value);
    assert_string_equal(listed->str, expected);
}

static void xmp_gives_attributes_lists_and_the_default_language(void **state)
{
    const char *packet =
        PACKET("xmp:CreateDate='2019-04-01T12:00:00+02:00' exif:GPSLongitude='54,7.5W'>"
               "<dc:title><rdf:Alt><rdf:li>Harbour</rdf:li><rdf:li xml:lang='fr'>Port</rdf:li></rdf:Alt></dc:title>"
               "<dc:creator><rdf:Seq> <rdf:li>Ana</rdf:li> <rdf:li>Bo</rdf:li> </rdf:Seq></dc:creator>");
    g_autoptr(DsMetadata) metadata = ds_metadata_new();
    ds_xmp_read(packet, strlen(packet), metadata);
    assert_metadata(metadata, "dcterms:created=2019-04-01T10:00:00Z;geo:long=-54.125000;dc:title=Harbour;"
                              "dc:creator=Ana;dc:creator=Bo;");
}

static void xmp_leaves_earlier_values_and_those_of_other_files(void **state)
{
    const char *packet = PACKET("><dc:creator>Bo</dc:creator>"
                                "<xmp:Pantry><rdf:Description dc:title='Another file'/></xmp:Pantry>");
    g_autoptr(DsMetadata) metadata = ds_metadata_new();
    ds_metadata_add(metadata, DS_META_CREATOR, "Ana");
    ds_xmp_read(packet, strlen(packet), metadata);
    assert_metadata(metadata, "dc:creator=Ana;");
}

/* The encoder that makes the fixture leaks. Only this test calls it. */
const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void)
{
    return "leak:libx265";
}

static struct heif_error append_bytes(struct heif_context *context, const void *data, size_t size, void *file)
{
    g_byte_array_append(file, data, size);
    return (struct heif_error){.message = ""};
}

static GByteArray *heic_of(PIX *grey, const char *xmp)
{
    int width = pixGetWidth(grey), height = pixGetHeight(grey), stride;
    struct heif_image *image;
    heif_image_create(width, height, heif_colorspace_RGB, heif_chroma_interleaved_RGB, &image);
    heif_image_add_plane(image, heif_channel_interleaved, width, height, 8);
    guint8 *plane = heif_image_get_plane(image, heif_channel_interleaved, &stride);
    for (int i = 0; i < width * height; i++)
        memset(plane + i / width * stride + i % width * 3, GET_DATA_BYTE(ds_pix_row(grey, i / width), i % width), 3);

    struct heif_context *context = heif_context_alloc();
    struct heif_encoder *encoder;
    struct heif_image_handle *handle;
    assert_int_equal(heif_context_get_encoder_for_format(context, heif_compression_HEVC, &encoder).code, 0);
    heif_encoder_set_parameter(encoder, "preset", "ultrafast");
    assert_int_equal(heif_context_encode_image(context, image, encoder, NULL, &handle).code, 0);
    heif_context_add_XMP_metadata(context, handle, xmp, strlen(xmp));
    GByteArray *file = g_byte_array_new();
    heif_context_write(context, &(struct heif_writer){1, append_bytes}, file);

    heif_image_handle_release(handle);
    heif_encoder_release(encoder);
    heif_context_free(context);
    heif_image_release(image);
    return file;
}

static void heic_gives_its_words_and_metadata(void **state)
{
    g_autoptr(PIX) page = printed_page("Harbour ledger");
    g_autoptr(GByteArray) file = heic_of(page, PACKET("dc:title='Quay'>"));
    g_autoptr(GPtrArray) documents = read_bytes("a", file->data, file->len, &(ReadOptions){.ocr = TRUE});
    const DsDocument *document = documents->pdata[0];
    assert_string_equal(document->content, "Harbour ledger");
    assert_string_equal(ds_metadata_get(document->metadata, DS_META_TITLE), "Quay");
    assert_string_equal(ds_metadata_get(document->metadata, "tiff:ImageWidth"), "1600");
}

/* `expected` has a letter for each pixel: black, grey or white. */
static void assert_decodes(const void *data, gsize size, const char *expected)
{
    g_autoptr(GBytes) file = g_bytes_new_static(data, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(PIX) hues = NULL, pix = ds_image_decode(file, 0, &hues, 0, &error);
    assert_no_error(error);
    g_autoptr(GString) seen = g_string_new(NULL);
    for (int y = 0; y < pixGetHeight(pix); y++) {
        for (int x = 0; x < pixGetWidth(pix); x++)
            g_string_append_c(seen, "bggw"[GET_DATA_BYTE(ds_pix_row(pix, y), x) / 64]);
        g_string_append_c(seen, '/');
    }
    assert_string_equal(seen->str, expected);
}

#define BMP_4_BY_2(offset, bits, compression, colours)                                                        \
    "BM\0\0\0\0\0\0\0\0" offset "\0\0\0\x28\0\0\0\4\0\0\0\2\0\0\0\1\0" bits "\0" compression "\0\0\0\0\0\0\0" \
    "\0\0\0\0\0\0\0\0" colours "\0\0\0\0\0\0\0"

static void bmp_run_lengths_and_bit_fields_are_decoded(void **state)
{
    static const char runs[] = BMP_4_BY_2("\x3e", "\x08", "\1", "\2") "\0\0\0\0\x80\x80\x80\0"
                                                                      "\4\1\0\0"
                                                                      "\0\3\0\1\0\0\0\1";
    assert_decodes(runs, sizeof runs - 1, "bgbw/gggg/");

    static const char fields[] = BMP_4_BY_2("\x42", "\x10", "\3", "\0") "\0\xf8\0\0\xe0\x07\0\0\x1f\0\0\0"
                                                                        "\0\0\0\0\xff\xff\xff\xff"
                                                                        "\x10\x84\0\0\0\0\0\0";
    assert_decodes(fields, sizeof fields - 1, "gbbb/bbww/");
}

static void a_photoshop_files_merged_picture_is_decoded(void **state)
{
    static const char grey[] = "8BPS\0\1\0\0\0\0\0\0\0\1\0\0\0\2\0\0\0\3\0\x08\0\1"
                               "\0\0\0\0\0\0\0\0\0\0\0\0"
                               "\0\1\0\2\0\4"
                               "\xfe\x80"
                               "\2\0\xff\0";
    assert_decodes(grey, sizeof grey - 1, "ggg/bwb/");
}

static void a_page_is_drawn_no_wider_than_asked(void **state)
{
    static const char pixmap[] = "P6 4 2 255\n\xff\0\0\xff\0\0\xff\0\0\xff\0\0\xff\0\0\xff\0\0\xff\0\0\xff\0\0";
    g_autoptr(GBytes) bytes = g_bytes_new_static(pixmap, sizeof pixmap - 1);
    g_autoptr(DsSource) source = ds_source_new_bytes(bytes);
    DsInput input = {source, (const guint8 *)pixmap, sizeof pixmap - 1, "", .options = &(DsReadOptions){0}};
    const DsFormat *format = ds_image_formats[0];
    DsReader *reader = format->open(&input, format->probe(&input), NULL);
    g_autoptr(GBytes) png = format->page_image(reader, 0, 2, NULL);
    g_autoptr(GBytes) no_such_page = format->page_image(reader, 1, 2, NULL);
    format->close(reader);

    assert_null(no_such_page);
    g_autoptr(PIX) drawn = pixReadMemPng(g_bytes_get_data(png, NULL), g_bytes_get_size(png));
    assert_int_equal(pixGetWidth(drawn), 2);
    assert_int_equal(*pixGetData(drawn) >> 8, 0xff0000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(xmp_gives_attributes_lists_and_the_default_language),
        cmocka_unit_test(xmp_leaves_earlier_values_and_those_of_other_files),
        cmocka_unit_test(heic_gives_its_words_and_metadata),
        cmocka_unit_test(bmp_run_lengths_and_bit_fields_are_decoded),
        cmocka_unit_test(a_photoshop_files_merged_picture_is_decoded),
        cmocka_unit_test(a_page_is_drawn_no_wider_than_asked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
