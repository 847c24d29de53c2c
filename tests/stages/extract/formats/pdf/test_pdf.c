#include "stages/extract/formats/families.h"
#include "stages/extract/formats/image/pix.h"
#include "tests/support/reading.h"
#include "tests/support/testing.h"

#define PROSE                                                                                                         \
    "BT /F 12 Tf 14 TL 72 740 Td (The board met in the spring to consider the sale of the harbour and its land.) Tj " \
    "(Nobody from the ministry attended, and the minutes were not sent to the other directors.) ' "                   \
    "(The price was agreed in an hour, and the payment went to an account in another country.) ' ET "

/* One page. Object 5 is Helvetica, 6 the same with `to_unicode`, 7 an image that is black at its top left. */
typedef struct {
    const char *content, *page, *catalog, *trailer, *to_unicode;
    const char *objects[6]; /* from 9 on */
    DsOcrStrategy strategy;
} Sample;

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static char *stream_object(const char *dictionary, const char *data)
{
    return g_strdup_printf("<<%s/Length %zu>>\nstream\n%s\nendstream", dictionary, strlen(data), data);
}

static GString *make_pdf(const Sample *sample)
{
    g_autoptr(GString) pixels = g_string_new(NULL);
    for (int i = 0; i < 200 * 50; i++)
        g_string_append(pixels, i / 50 < 50 && i % 50 < 10 ? "00" : "FF");
    g_autofree char *map =
        g_strdup_printf("begincmap 1 beginbfrange %s endbfrange endcmap", or_empty(sample->to_unicode));
    g_autoptr(GPtrArray) objects = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(objects, g_strdup_printf("<</Type/Catalog/Pages 2 0 R%s>>", or_empty(sample->catalog)));
    g_ptr_array_add(objects, g_strdup("<</Type/Pages/Kids[3 0 R]/Count 1>>"));
    g_ptr_array_add(
        objects,
        g_strdup_printf("<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R/Resources"
                        "<</Font<</F 5 0 R/M 6 0 R/X 9 0 R>>/XObject<</I 7 0 R/X 9 0 R>>/Pattern<</P 9 0 R>>>>%s>>",
                        or_empty(sample->page)));
    g_ptr_array_add(objects, stream_object("", or_empty(sample->content)));
    g_ptr_array_add(objects, g_strdup("<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"));
    g_ptr_array_add(objects, g_strdup("<</Type/Font/Subtype/Type1/BaseFont/Helvetica/ToUnicode 8 0 R>>"));
    g_ptr_array_add(objects,
                    stream_object("/Subtype/Image/Width 400/Height 200/ColorSpace/DeviceGray/BitsPerComponent 1"
                                  "/Filter/ASCIIHexDecode",
                                  pixels->str));
    g_ptr_array_add(objects, stream_object("", map));
    for (const char *const *object = sample->objects; *object; object++) {
        g_auto(GStrv) parts = g_strsplit(*object, "|", 2);
        g_ptr_array_add(objects, parts[1] ? stream_object(parts[0], parts[1]) : g_strdup(*object));
    }
    GString *file = g_string_new("%PDF-1.7\n");
    g_autoptr(GString) table = g_string_new(NULL);
    for (guint i = 0; i < objects->len; i++) {
        g_string_append_printf(table, "%010zu 00000 n \n", file->len);
        g_string_append_printf(file, "%u 0 obj\n%s\nendobj\n", i + 1, (char *)objects->pdata[i]);
    }
    g_string_append_printf(
        file, "xref\n0 %u\n0000000000 65535 f \n%strailer\n<</Size %u/Root 1 0 R%s>>\nstartxref\n%zu\n%%%%EOF\n",
        objects->len + 1, table->str, objects->len + 1, or_empty(sample->trailer), file->len);
    return file;
}

static GPtrArray *read_sample(const Sample *sample)
{
    g_autoptr(GString) file = make_pdf(sample);
    return read_bytes("sample.pdf", file->str, file->len, NULL);
}

static void assert_text(Sample sample, const char *expected)
{
    g_autoptr(GPtrArray) documents = read_sample(&sample);
    assert_string_equal(((DsDocument *)documents->pdata[0])->content, expected);
}

static void words_are_parted_by_gaps_but_not_by_kerning(void **state)
{
    assert_text((Sample){"BT /F 12 Tf 72 700 Td [(Of)30(fsh)-20(ore)-250(tr\\165st)]TJ ET"}, "Offshore trust");
    assert_text((Sample){"BT /F 12 Tf 3 Tc 72 700 Td (ANNUAL REPORT)Tj ET"}, "ANNUAL REPORT");
    assert_text((Sample){"BT /F 1 Tf 0 12 -12 0 300 100 Tm [(turned)-300(text)]TJ ET"}, "turned text");
}

static void text_drawn_twice_for_boldness_is_read_once(void **state)
{
    assert_text((Sample){"BT /F 12 Tf 72 700 Td (Full bill)Tj .3 0 Td (Full bill)Tj ET"}, "Full bill");
}

static void accents_and_ligatures_become_letters(void **state)
{
    assert_text((Sample){"BT /F 12 Tf 72 700 Td [(\\256nance caf)-100(\\302)433(es)]TJ ET"}, "finance cafés");
}

static void actual_text_stands_for_its_glyphs(void **state)
{
    assert_text((Sample){"BT /F 12 Tf 72 700 Td (a )Tj /Span<</ActualText<FEFF0416>>>BDC (xyz)Tj EMC ET"}, "a Ж");
}

static void a_word_divided_at_the_end_of_a_line_is_joined(void **state)
{
    assert_text((Sample){"BT /F 12 Tf 14 TL 72 700 Td (a pay-)Tj (ment in Guinea-)' (Bissau, up-to-)' (date)' ET"},
                "a payment in Guinea-Bissau, up-to-date\npay-ment up-todate");
}

static void the_other_reading_of_a_hyphen_is_added_unless_the_document_settles_it(void **state)
{
    assert_text((Sample){"BT /F 12 Tf 14 TL 72 700 Td (Payment: a pay-)Tj (ment to SMITH-)' (JONES)' ET"},
                "Payment: a payment to SMITHJONES\nSMITH-JONES");
}

static void words_that_are_placed_one_by_one_are_parted_by_a_narrower_gap(void **state)
{
    assert_text((Sample){"BT /F 10 Tf 72 700 Td (he)Tj 12.32 0 Td (had)Tj [( a re)-120(ad)]TJ ET"}, "he had a read");
}

static void a_later_mapping_overrules_an_earlier_and_the_encoding_fills_in(void **state)
{
    assert_text((Sample){"BT /X 12 Tf 72 700 Td (abcdef\\200)Tj ET",
                         .to_unicode = "<61> <63> <0430> <62> <62> <D835DC00> <64> <64> [<00660069>]",
                         .objects = {"<</Subtype/Type1/FirstChar 97/Widths[500 500 500 500 500 500]/ToUnicode 8 0 R"
                                     "/Encoding<</BaseEncoding/WinAnsiEncoding/Differences[101/eacute]>>>>"}},
                "а𝐀вfiéf€");
}

static void a_composite_font_gives_its_widths_in_both_forms(void **state)
{
    assert_text((Sample){"BT /X 10 Tf 72 700 Td <01010102>Tj 6 0 Td <0103>Tj 7 0 Td <0104>Tj 6 0 Td <0101>Tj ET",
                         .to_unicode = "<0101> <0104> <0061>",
                         .objects = {"<</Subtype/Type0/Encoding/Identity-H/ToUnicode 8 0 R"
                                     "/DescendantFonts[<</DW 300/W[257[200 400] 259 259 700]>>]>>"}},
                "abcd a");
}

static void objects_that_are_malformed_misplaced_or_of_the_wrong_length_are_still_read(void **state)
{
    static const char *const faults[][2] = {
        {"/Length 3", "/Length 1"},           {"/Length 3", "/Length 9"}, {"/Type/Page/", "/Type Page/"},
        {"%PDF-1.7\n", "%PDF-1.7\n%moved\n"}, {"%PDF", "before %PDF"},    {"stream\nBT", "stream\rBT"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(faults); i++) {
        g_autoptr(GString) file = make_pdf(&(Sample){"BT /F 12 Tf 72 700 Td (a marker)Tj ET"});
        assert_int_equal(g_string_replace(file, faults[i][0], faults[i][1], 1), 1);
        g_autoptr(DsDocument) document = read_root("odd.pdf", file->str, file->len);
        assert_string_equal(document->content, "a marker");
    }
}

static void pages_after_a_missing_one_or_a_loop_are_read_with_what_they_inherit(void **state)
{
    g_autoptr(GPtrArray) documents = read_sample(
        &(Sample){"BT /F 12 Tf 72 700 Td (page)Tj ET", .catalog = "/Pages 9 0 R",
                  .objects = {"<</Type/Pages/Count 3/Kids 10 0 R/Resources<</Font<</F 5 0 R>>>>>>",
                              "[3 0 R 99 0 R <</Kids 10 0 R>> 9 0 R 11 0 R]", "<</Type/Page/Contents 4 0 R>>"}});
    const DsDocument *document = documents->pdata[0];
    assert_string_equal(document->content, "page\npage");
    assert_contains(document->reason, "page 2: it is missing");
}

static void text_whose_font_is_lost_is_kept_and_makes_a_gap(void **state)
{
    g_autoptr(GPtrArray) documents = read_sample(&(Sample){PROSE "BT /Lost 12 Tf 72 300 Td (Zorvath)Tj ET"});
    const DsDocument *document = documents->pdata[0];
    assert_contains(document->content, "Zorvath");
    assert_contains(document->reason, "page 1: a font is missing");
}

static void a_font_without_an_encoding_has_that_of_its_program(void **state)
{
    assert_text(
        (Sample){"BT /X 12 Tf 72 700 Td (ab)Tj ET",
                 .objects = {"<</Subtype/Type1/FirstChar 97/Widths[500 500]/FontDescriptor<</FontFile 10 0 R>>>>",
                             "|%!FontType1\n/Encoding 256 array dup 97 /fi put dup 98/n put currentfile eexec"}},
        "fin");
}

static void a_file_with_fewer_pages_than_it_states_is_partial(void **state)
{
    g_autoptr(GPtrArray) documents =
        read_sample(&(Sample){PROSE, .catalog = "/Pages 9 0 R", .objects = {"<</Count 2/Kids[3 0 R]>>"}});
    assert_int_equal(((DsDocument *)documents->pdata[0])->state, DS_STATE_PARTIAL);
}

static void columns_drawn_row_by_row_are_read_one_after_the_other(void **state)
{
    assert_text(
        (Sample){"BT /F 10 Tf 72 700 Td (the left column begins here and)Tj 250 0 Td (the right column is read only)Tj "
                 "-250 -12 Td (goes on in its second line to)Tj 250 0 Td (when the other one has come)Tj "
                 "-250 -12 Td (its end in the third line of all)Tj 250 0 Td (to an end, as people do read)Tj ET"},
        "the left column begins here and\ngoes on in its second line to\nits end in the third line of all\n\n"
        "the right column is read only\nwhen the other one has come\nto an end, as people do read");
}

static void a_table_keeps_its_rows(void **state)
{
    assert_text(
        (Sample){"BT /F 10 Tf 72 700 Td (payment to the first supplier)Tj 250 0 Td (100)Tj "
                 "-250 -12 Td (payment to the second supplier)Tj 250 0 Td (200)Tj "
                 "-250 -12 Td (payment to the third supplier)Tj 250 0 Td (300)Tj ET"},
        "payment to the first supplier 100\npayment to the second supplier 200\npayment to the third supplier 300");
}

static void lines_drawn_upwards_are_read_downwards(void **state)
{
    assert_text((Sample){"BT /F 12 Tf -14 TL 72 600 Td (five)Tj (four)' (three)' (two)' (one)' ET"},
                "one\ntwo\nthree\nfour\nfive");
}

/* a is א, and so on. */
static void hebrew_is_in_logical_order_however_it_is_drawn(void **state)
{
    const char *map = "<61> <7A> <05D0>";
    assert_text((Sample){"BT /M 12 Tf 72 700 Td (2019 dpz nfmz)Tj ET", .to_unicode = map}, "שלום שןד 2019");
    assert_text((Sample){"BT /M 12 Tf -1 0 0 1 300 700 Tm (zmfn zpd)Tj ET", .to_unicode = map}, "שלום שןד");
    assert_text((Sample){"BT /M 12 Tf 72 700 Td (HE SAID nfmz TWICE)Tj ET", .to_unicode = map}, "HE SAID שלום TWICE");
}

static void forms_that_draw_themselves_and_inline_images_do_not_derail_it(void **state)
{
    assert_text((Sample){"BI /W 1/H 1/BPC 8/CS/G ID (EI \x80\x81 EI /X Do",
                         .objects = {"/Subtype/Form|/X Do BT /F 9 Tf (inside)Tj ET"}},
                "inside");
}

static void comments_links_bookmarks_and_fields_are_text(void **state)
{
    assert_text(
        (Sample){
            .page =
                "/Annots[<</Subtype/Text/T(Ann)/Contents(too dear)>><</Subtype/Link/A<</URI(https://example.org)>>>>]",
            .catalog = "/Outlines<</First 9 0 R>>/AcroForm<</Fields[<</T(payee)/V<FEFF0416>>>]/XFA 10 0 R>>",
            .objects = {"<</Title(Chapter)/Next 9 0 R>>",
                        "|<d:datasets xmlns:d='http://www.xfa.org/schema/xfa-data/1.0/'><d:data><sum>4000</sum>"
                        "</d:data></d:datasets>"}},
        "Ann\ntoo dear\nhttps://example.org\nChapter\npayee: Ж\n4000");
}

static void attachments_of_the_document_and_its_pages_are_children(void **state)
{
    g_autoptr(GPtrArray) documents = read_sample(&(Sample){
        .page = "/Annots[<</Subtype/FileAttachment/FS<</F(pinned.txt)/EF<</F 10 0 R>>>>>>]",
        .catalog =
            "/Names<</EmbeddedFiles<</Kids[<</Names[(key)<</F(?.txt)/UF<FEFF0416>/EF<</F 9 0 R/UF 9 0 R>>>>]>>]>>>>",
        .objects = {"|first", "|second"}});
    assert_int_equal(documents->len, 3);
    assert_string_equal(document_named(documents, "Ж")->content, "first");
    assert_string_equal(document_named(documents, "pinned.txt")->content, "second");
}

static void properties_become_metadata(void **state)
{
    g_autoptr(GPtrArray) documents = read_sample(
        &(Sample){.trailer = "/Info<</Title(Caf\\351 \\240)/CreationDate(D:20190401013000+02'00')/ModDate(soon)>>"});
    const DsMetadata *metadata = ((DsDocument *)documents->pdata[0])->metadata;
    assert_string_equal(ds_metadata_get(metadata, DS_META_TITLE), "Café €");
    assert_string_equal(ds_metadata_get(metadata, DS_META_CREATED), "2019-03-31T23:30:00Z");
    assert_null(ds_metadata_get(metadata, DS_META_MODIFIED));
    assert_string_equal(ds_metadata_get(metadata, DS_META_PAGES), "1");
}

static void a_file_without_its_end_gives_the_pages_that_it_has(void **state)
{
    g_autoptr(GString) file = make_pdf(&(Sample){PROSE});
    g_autoptr(DsDocument) document = read_root("cut.pdf", file->str, strstr(file->str, "7 0 obj") - file->str);
    assert_int_equal(document->state, DS_STATE_PARTIAL);
    assert_contains(document->content, "sale of the harbour");
}

static void assert_gap(Sample sample, const char *reason)
{
    g_autoptr(GPtrArray) documents = read_sample(&sample);
    assert_contains(((DsDocument *)documents->pdata[documents->len - 1])->reason, reason);
}

static void characters_that_share_a_glyph_become_the_usual_one(void **state)
{
    assert_text(
        (Sample){"BT /M 12 Tf 72 700 Td (a_b=c XY)Tj ET",
                 .to_unicode = "<5F> <5F> <0009000D002000A0> <3D> <3D> <002D00AD2010> <58> <59> [<2F47> <672C>]"},
        "a b-c 日本");
}

static void a_soft_hyphen_that_shows_inside_a_line_is_a_hyphen(void **state)
{
    assert_text((Sample){"BT /M 12 Tf 14 TL 72 700 Td (payment by e-file, pay-)Tj (ment)' ET",
                         .to_unicode = "<2D> <2D> <00AD>"},
                "payment by e-file, payment");
}

static void text_survives_exponents_and_short_matrices(void **state)
{
    assert_text((Sample){"BT /F 12 Tf 6.1e-17 1 -1 6.1E-17 300 1e+2 Tm (turn)Tj 0 1 -1 0 300 120.7 Tm (ed)Tj ET"},
                "turned");
    assert_text((Sample){"1 nan 0 1 0 0 cm BT /F 12 Tf 72 700 Td (kept)Tj ET"}, "kept");
}

static void an_inline_image_in_ascii85_may_hold_its_end_operator(void **state)
{
    assert_text((Sample){"BI /W 4/H 4/BPC 8/CS/G/F[/A85] ID 9jqEI\no^Blb(D-BleB1DJ~>\nEI BT /F 9 Tf (after)Tj ET"},
                "after");
}

static void content_that_cannot_be_followed_to_its_end_makes_a_gap(void **state)
{
    assert_gap((Sample){PROSE "BT (a (b)Tj (c)Tj ET"}, "page 1: a string has no end");
    assert_gap((Sample){PROSE "BI /W 1/H 1 ID x BT (c)Tj ET"}, "page 1: a picture has no end");
    assert_gap((Sample){PROSE "/X Do", .objects = {"/Subtype/Form/Filter/NewDecode|data"}}, "unknown filter");
    g_autoptr(GPtrArray) allowed = read_sample(&(Sample){PROSE "BX (new)Tk EX"});
    assert_int_equal(((DsDocument *)allowed->pdata[0])->state, DS_STATE_READ);
    assert_gap((Sample){PROSE "BX EX BT (lost)Tk ET"}, "page 1: its content is garbled");
    assert_gap((Sample){PROSE "BT \x9c\x02\xf1 ET"}, "page 1: its content is garbled");
}

static void an_attachment_whose_data_is_missing_makes_a_gap(void **state)
{
    assert_gap((Sample){PROSE, .catalog = "/AF[<</F(lost.txt)/EF<</F 99 0 R>>>> <</F(kept.txt)/EF<</F 9 0 R>>>>]",
                        .objects = {"|kept"}},
               "its data is missing");
}

/* Poppler writes such a font out for us, as it does an encrypted one, and reads it again. */
static void a_mended_font_keeps_its_codes(void **state)
{
    assert_text((Sample){"BT /X 12 Tf 72 700 Td (abc)Tj ET",
                         .objects = {"<</Subtype/Type1/BaseFont/Helvetica stray/Encoding<</Differences[97/x/y/z]>>>>"}},
                "xyz");
}

static void null_resources_are_inherited(void **state)
{
    g_autoptr(GPtrArray) documents = read_sample(
        &(Sample){"BT /F 12 Tf 72 700 Td (ab)Tj ET", .catalog = "/Pages 9 0 R", .to_unicode = "<61> <62> <0078>",
                  .objects = {"<</Type/Pages/Count 1/Kids[10 0 R]/Resources<</Font<</F 6 0 R>>>>>>",
                              "<</Type/Page/Resources null/Contents 4 0 R>>"}});
    assert_string_equal(((DsDocument *)documents->pdata[0])->content, "xy");
}

/* An update puts a new page in an object stream, which only its cross-reference stream tells of. */
static void an_update_is_read_whatever_follows_the_end_of_the_file(void **state)
{
    g_autoptr(GString) file = make_pdf(&(Sample){"BT /F 12 Tf (old)Tj ET", .objects = {"|BT /F 12 Tf (new)Tj ET"}});
    gsize table = strstr(file->str, "xref\n") - file->str, update = file->len;
    g_autofree char *objects =
        stream_object("/Type/ObjStm/N 1/First 4", "3 0 <</Type/Page/Contents 9 0 R/Resources<</Font<</F 5 0 R>>>>>>");
    g_string_append_printf(file, "10 0 obj\n%s\nendobj\n", objects);
    g_autofree char *entries = g_strdup_printf("02 0000000A 00 01 %08zX 00>", update);
    g_autofree char *keys =
        g_strdup_printf("/Type/XRef/Size 12/Root 1 0 R/W[1 4 1]/Index[3 1 10 1]/Prev %zu/Filter/ASCIIHexDecode", table);
    g_autofree char *references = stream_object(keys, entries);
    g_string_append_printf(file, "11 0 obj\n%s\nendobj\nstartxref\n%zu\n%%%%EOF\n", references, file->len);
    for (int padded = FALSE; padded <= TRUE; padded++) {
        g_autoptr(DsDocument) document = read_root("updated.pdf", file->str, file->len);
        assert_string_equal(document->content, "new");
        assert_null(document->reason);
        g_string_append_len(file, (char[4096]){0}, 4096);
    }
}

/* Writes a picture's size, its resolution and its black corner. */
static void describe_picture(DsText *text, const DsPicture *picture, gpointer found)
{
    DsRaster raster = {0};
    assert_true(picture->draw(picture->data, &raster, NULL));
    g_autoptr(GBytes) pixels = raster.pixels;
    g_string_append_printf(found, "%ux%u at %u", raster.width, raster.height, raster.x_dpi);
    for (guint corner = 0; corner < 4; corner++) {
        guint x = corner % 2 ? raster.width - 3 : 2, y = corner / 2 ? raster.height - 3 : 2;
        if (((const guint8 *)g_bytes_get_data(pixels, NULL))[y * raster.stride + x] < 64)
            g_string_append_printf(found, " %s %s", corner / 2 ? "bottom" : "top", corner % 2 ? "right" : "left");
    }
}

static void assert_pictures(Sample sample, const char *expected)
{
    const DsFormat *format = ds_pdf_formats[0];
    g_autoptr(GBytes) file = g_string_free_to_bytes(make_pdf(&sample));
    g_autoptr(DsSource) source = ds_source_new_bytes(file);
    DsReadOptions options = {(char *[]){NULL}, sample.strategy};
    DsInput input = {source, .options = &options};
    DsReader *reader = format->open(&input, "application/pdf", NULL);
    g_autoptr(GString) found = g_string_new(NULL);
    g_autoptr(DsText) text = ds_text_new(-1, describe_picture, found);
    assert_true(format->text(reader, text, NULL));
    format->close(reader);
    assert_string_equal(found->str, expected);
}

#define SCAN "q 288 0 0 144 72 300 cm /I Do Q "
#define LOGO "q 60 0 0 30 72 760 cm /I Do Q "
#define WHOLE_PAGE "2550x3300 at 300"

static void a_scan_is_given_as_its_own_pixels_the_way_up_that_it_is_shown(void **state)
{
    assert_pictures((Sample){SCAN}, "400x200 at 100 top left");
    assert_pictures((Sample){SCAN, "/Rotate 90"}, "200x400 at 100 top right");
    assert_pictures((Sample){"0 288 -144 0 300 300 cm /I Do"}, "200x400 at 100 bottom left");
    assert_pictures((Sample){"288 0 0 -144 72 500 cm /I Do"}, "400x200 at 100 bottom left");
    assert_pictures((Sample){"0 288 144 0 300 300 cm /I Do"}, "200x400 at 100 bottom right");
}

static void the_strips_of_a_scan_are_drawn_together(void **state)
{
    assert_pictures((Sample){SCAN "q 288 0 0 144 72 444 cm /I Do Q"}, "600x600 at 150 top left");
}

static void auto_reads_scans_beside_text_or_under_a_stamp(void **state)
{
    assert_pictures((Sample){PROSE SCAN}, "400x200 at 100 top left");
    assert_pictures((Sample){SCAN "BT /F 9 Tf 80 310 Td (CONFIDENTIAL EXHIBIT 000123)Tj ET"},
                    "400x200 at 100 top left");
}

static void a_picture_that_is_placed_as_a_pattern_is_given(void **state)
{
    assert_pictures((Sample){"/Pattern cs /P scn 72 300 288 144 re f",
                             .objects = {"/PatternType 1/Matrix[1 0 0 1 72 300]|288 0 0 144 0 0 cm /I Do"}},
                    "400x200 at 100 top left");
}

static void a_missing_picture_makes_a_gap(void **state)
{
    g_autoptr(GPtrArray) documents = read_sample(&(Sample){"/X Do"});
    assert_contains(((DsDocument *)documents->pdata[0])->reason, "page 1: one of its pictures or parts is missing");
}

static void a_form_may_use_the_fonts_of_its_page(void **state)
{
    assert_text((Sample){"/X Do", .to_unicode = "<61> <61> <0416>",
                         .objects = {"/Subtype/Form/Resources<</Font<<>>>>|BT /M 9 Tf (a)Tj ET"}},
                "Ж");
}

static void fields_that_only_their_page_lists_are_text_once(void **state)
{
    assert_text((Sample){.page = "/Annots[9 0 R 10 0 R 11 0 R]",
                         .catalog = "/AcroForm<</Fields[9 0 R]>>",
                         .objects = {"<</Subtype/Widget/T(sum)/V(40)>>", "<</Subtype/Widget/Parent 12 0 R>>",
                                     "<</Subtype/Widget/Parent 12 0 R>>", "<</T(payee)/V(Zorvath)>>"}},
                "sum: 40\npayee: Zorvath");
}

static void auto_reads_a_pasted_line(void **state)
{
    assert_pictures((Sample){PROSE "q 144 0 0 12 72 300 cm /I Do Q"}, "400x200 at 200 top left");
}

static void auto_draws_a_page_with_a_name_that_its_font_does_not_map(void **state)
{
    const char *map = "<61> <7A> <E000>";
    assert_pictures((Sample){PROSE "BT /M 12 Tf 72 300 Td (zorvath holdings)Tj ET", .to_unicode = map}, WHOLE_PAGE);
    assert_pictures((Sample){PROSE "BT /M 12 Tf 72 300 Td (aaaaaaaaaaaaaaa)Tj ET", .to_unicode = map}, "");
}

static void auto_passes_over_text_logos_blank_pages_and_scans_that_have_text(void **state)
{
    assert_pictures((Sample){PROSE}, "");
    assert_pictures((Sample){PROSE LOGO}, "");
    assert_pictures((Sample){""}, "");
    assert_pictures((Sample){"q 612 0 0 792 0 0 cm /I Do Q 3 Tr " PROSE}, "");
}

static void auto_draws_a_page_whose_text_is_nonsense(void **state)
{
    const char *content =
        "BT /M 12 Tf 72 700 Td (the board met in the spring to consider the sale of the harbour)Tj ET";
    assert_pictures((Sample){content, .to_unicode = "<61> <7A> <0061>"}, "");
    assert_pictures((Sample){content, .to_unicode = "<61> <7A> <E000>"}, WHOLE_PAGE);
    for (int shift = 1; shift < 26; shift++) {
        g_autofree char *map =
            g_strdup_printf("<61> <%X> <%04X> <%X> <7A> <0061>", 'z' - shift, 'a' + shift, 'z' - shift + 1);
        g_autoptr(GPtrArray) documents = read_sample(&(Sample){content, .to_unicode = map});
        assert_int_equal(((DsDocument *)documents->pdata[0])->state, DS_STATE_PENDING);
    }
}

static void the_other_strategies_take_every_image_or_every_page(void **state)
{
    assert_pictures((Sample){PROSE LOGO, .strategy = DS_OCR_NO_OCR}, "400x200 at 480 top left");
    assert_pictures((Sample){PROSE, .strategy = DS_OCR_AND_TEXT_EXTRACTION}, WHOLE_PAGE);
    assert_pictures((Sample){PROSE LOGO, .strategy = DS_OCR_ONLY}, WHOLE_PAGE);
}

static void a_page_is_drawn_for_people_at_the_width_asked(void **state)
{
    const DsFormat *format = ds_pdf_formats[0];
    g_autoptr(GBytes) file = g_string_free_to_bytes(make_pdf(&(Sample){"1 0 0 rg 0 0 612 792 re f", "/Rotate 90"}));
    g_autoptr(DsSource) source = ds_source_new_bytes(file);
    DsReadOptions options = {(char *[]){NULL}};
    DsInput input = {source, .options = &options};
    DsReader *reader = format->open(&input, "application/pdf", NULL);
    g_autoptr(GBytes) png = format->page_image(reader, 0, 396, NULL);
    assert_null(format->page_image(reader, 1, 396, NULL));
    format->close(reader);
    g_autoptr(PIX) pix = pixReadMemPng(g_bytes_get_data(png, NULL), g_bytes_get_size(png));
    assert_int_equal(pixGetWidth(pix), 396);
    assert_int_equal(pixGetHeight(pix), 306);
    assert_int_equal(ds_pix_row(pix, 100)[100] >> 8, 0xFF0000);
}

/* Fontconfig keeps offsets in place of pointers, so the leak checker cannot see what it still holds. */
const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void)
{
    return "leak:libfontconfig";
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(words_are_parted_by_gaps_but_not_by_kerning),
        cmocka_unit_test(text_drawn_twice_for_boldness_is_read_once),
        cmocka_unit_test(accents_and_ligatures_become_letters),
        cmocka_unit_test(actual_text_stands_for_its_glyphs),
        cmocka_unit_test(a_word_divided_at_the_end_of_a_line_is_joined),
        cmocka_unit_test(the_other_reading_of_a_hyphen_is_added_unless_the_document_settles_it),
        cmocka_unit_test(words_that_are_placed_one_by_one_are_parted_by_a_narrower_gap),
        cmocka_unit_test(a_later_mapping_overrules_an_earlier_and_the_encoding_fills_in),
        cmocka_unit_test(a_composite_font_gives_its_widths_in_both_forms),
        cmocka_unit_test(objects_that_are_malformed_misplaced_or_of_the_wrong_length_are_still_read),
        cmocka_unit_test(pages_after_a_missing_one_or_a_loop_are_read_with_what_they_inherit),
        cmocka_unit_test(a_file_with_fewer_pages_than_it_states_is_partial),
        cmocka_unit_test(columns_drawn_row_by_row_are_read_one_after_the_other),
        cmocka_unit_test(a_table_keeps_its_rows),
        cmocka_unit_test(lines_drawn_upwards_are_read_downwards),
        cmocka_unit_test(hebrew_is_in_logical_order_however_it_is_drawn),
        cmocka_unit_test(forms_that_draw_themselves_and_inline_images_do_not_derail_it),
        cmocka_unit_test(comments_links_bookmarks_and_fields_are_text),
        cmocka_unit_test(attachments_of_the_document_and_its_pages_are_children),
        cmocka_unit_test(properties_become_metadata),
        cmocka_unit_test(text_whose_font_is_lost_is_kept_and_makes_a_gap),
        cmocka_unit_test(a_font_without_an_encoding_has_that_of_its_program),
        cmocka_unit_test(auto_reads_a_pasted_line),
        cmocka_unit_test(auto_draws_a_page_with_a_name_that_its_font_does_not_map),
        cmocka_unit_test(a_picture_that_is_placed_as_a_pattern_is_given),
        cmocka_unit_test(a_missing_picture_makes_a_gap),
        cmocka_unit_test(a_form_may_use_the_fonts_of_its_page),
        cmocka_unit_test(fields_that_only_their_page_lists_are_text_once),
        cmocka_unit_test(a_file_without_its_end_gives_the_pages_that_it_has),
        cmocka_unit_test(characters_that_share_a_glyph_become_the_usual_one),
        cmocka_unit_test(a_soft_hyphen_that_shows_inside_a_line_is_a_hyphen),
        cmocka_unit_test(text_survives_exponents_and_short_matrices),
        cmocka_unit_test(an_inline_image_in_ascii85_may_hold_its_end_operator),
        cmocka_unit_test(content_that_cannot_be_followed_to_its_end_makes_a_gap),
        cmocka_unit_test(an_attachment_whose_data_is_missing_makes_a_gap),
        cmocka_unit_test(a_mended_font_keeps_its_codes),
        cmocka_unit_test(null_resources_are_inherited),
        cmocka_unit_test(an_update_is_read_whatever_follows_the_end_of_the_file),
        cmocka_unit_test(a_scan_is_given_as_its_own_pixels_the_way_up_that_it_is_shown),
        cmocka_unit_test(the_strips_of_a_scan_are_drawn_together),
        cmocka_unit_test(auto_reads_scans_beside_text_or_under_a_stamp),
        cmocka_unit_test(auto_passes_over_text_logos_blank_pages_and_scans_that_have_text),
        cmocka_unit_test(auto_draws_a_page_whose_text_is_nonsense),
        cmocka_unit_test(the_other_strategies_take_every_image_or_every_page),
        cmocka_unit_test(a_page_is_drawn_for_people_at_the_width_asked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
