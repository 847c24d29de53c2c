#include <string.h>

#include "store/custom_properties.h"
#include "tests/stages/extract/formats/office_binary/binary_fixtures.h"
#include "tests/stages/extract/formats/office_xml/packages.h"

#define RUN(text) "<w:r><w:t>" text "</w:t></w:r>"
#define PARAGRAPH(text) "<w:p>" RUN(text) "</w:p>"
#define DOCUMENT(body)                                                        \
    {                                                                         \
        "word/document.xml", OOXML("w:document", "<w:body>" body "</w:body>") \
    }
#define LINKS(content)                                         \
    {                                                          \
        "word/_rels/document.xml.rels", RELATIONSHIPS(content) \
    }
#define ITEM(properties, text) "<w:p><w:pPr>" properties "</w:pPr>" RUN(text) "</w:p>"
#define LIST(id, level) "<w:numPr><w:ilvl w:val='" level "'/><w:numId w:val='" id "'/></w:numPr>"

static void runs_join_and_what_stands_beside_them_follows_the_paragraph(void **state)
{
    g_autoptr(DsDocument) document = read_package((Part[]){
        DOCUMENT(
            "<w:p><w:pPr><w:tabs><w:tab/></w:tabs></w:pPr><w:r><w:t>Pay to</w:t><w:softHyphen/><w:t>day </w:t></w:r>"
            "<w:del><w:r><w:delText>Ann</w:delText></w:r></w:del><w:ins><w:r><w:t>Bo </w:t></w:r></w:ins>"
            "<w:hyperlink r:id='link'><w:r><w:t>here</w:t><w:tab/><w:t>now</w:t></w:r></w:hyperlink></w:p>"),
        LINKS(RELATIONSHIP("link", "hyperlink", "https://example.org/pay")),
        {0},
    });
    assert_reads_as(document, "Pay today Bo here\tnow\nAnn\nhttps://example.org/pay");
    assert_string_equal(document->content_type,
                        "application/vnd.openxmlformats-officedocument.wordprocessingml.document");
}

static void a_field_gives_its_result_and_its_link_but_not_its_code(void **state)
{
    g_autoptr(DsDocument) document = read_package((Part[]){
        DOCUMENT("<w:p><w:r><w:fldChar/><w:instrText>HYPERLINK \"https://exa</w:instrText>"
                 "<w:instrText>mple.org\"</w:instrText><w:fldChar/><w:t>site</w:t><w:fldChar/></w:r>"
                 "<w:fldSimple w:instr='AUTHOR'><w:r><w:t> of Ann</w:t></w:r></w:fldSimple></w:p>"),
        {0},
    });
    assert_reads_as(document, "site of Ann\nhttps://example.org");
}

static void a_text_box_is_read_once(void **state)
{
    g_autoptr(DsDocument) document = read_package((Part[]){
        DOCUMENT("<w:p><w:r><w:t>one </w:t><mc:AlternateContent>"
                 "<mc:Choice><w:txbxContent><w:p><w:r><w:t>boxed</w:t></w:r></w:p></w:txbxContent></mc:Choice>"
                 "<mc:Fallback><w:txbxContent><w:p><w:r><w:t>boxed</w:t></w:r></w:p></w:txbxContent></mc:Fallback>"
                 "</mc:AlternateContent><w:t>phrase</w:t></w:r></w:p>"),
        {0},
    });
    assert_reads_as(document, "one phrase\nboxed");
}

static void every_part_with_text_is_read(void **state)
{
    g_autoptr(DsDocument) document = read_package((Part[]){
        DOCUMENT("<w:altChunk r:id='chunk'/><c:chart r:id='chart'/><relIds r:dm='art'/>" PARAGRAPH("body")),
        LINKS(RELATIONSHIP("top", "header", "top.xml") RELATIONSHIP("said", "comments", "/word/said.xml")
                  RELATIONSHIP("chart", "chart", "../chart.xml") RELATIONSHIP("art", "diagramData", "smart%20art.xml")
                      RELATIONSHIP("chunk", "aFChunk", "chunk.html")),
        {"word/top.xml", OOXML("w:hdr", "<w:p><v:shape><v:textpath string='DRAFT'/></v:shape></w:p>")},
        {"word/said.xml", OOXML("w:comments", "<w:comment w:author='Ann'>" PARAGRAPH("remark") "</w:comment>")},
        {"chart.xml", OOXML("c:chartSpace", "<c:f>Sheet1!A1</c:f><c:numCache><c:formatCode>yyyy</c:formatCode>"
                                            "<c:pt><c:v>39219</c:v></c:pt></c:numCache>")},
        {"word/smart art.xml", OOXML("dataModel", "<a:p><a:r><a:t>chief</a:t></a:r></a:p>")},
        {"word/chunk.html", "<html><p>pasted</p></html>"},
        {"word/footer7.xml", OOXML("w:ftr", PARAGRAPH("forgotten"))},
        {0},
    });
    assert_reads_as(document, "pasted\n2007\n2007-05-17\nchief\nbody\nDRAFT\nAnn\nremark\nforgotten");
}

static void numbered_paragraphs_get_their_labels(void **state)
{
    g_autoptr(DsDocument) document = read_package((Part[]){
        DOCUMENT(ITEM(LIST("1", "0"), "a") ITEM(LIST("1", "1"), "b") ITEM(LIST("1", "1"), "c")
                     ITEM("<w:pStyle w:val='Clause'/>", "d") ITEM(LIST("1", "1"), "e") ITEM(LIST("2", "0"), "f")),
        {"word/numbering.xml",
         OOXML(
             "w:numbering",
             "<w:abstractNum w:abstractNumId='7'>"
             "<w:lvl w:ilvl='0'><w:start w:val='3'/><w:numFmt w:val='upperRoman'/><w:lvlText w:val='%1.'/></w:lvl>"
             "<w:lvl w:ilvl='1'><w:start w:val='1'/><w:numFmt w:val='lowerLetter'/><w:lvlText w:val='%1(%2)'/></w:lvl>"
             "</w:abstractNum><w:num w:numId='1'><w:abstractNumId w:val='7'/></w:num>"
             "<w:num w:numId='2'><w:abstractNumId w:val='7'/>"
             "<w:lvlOverride w:ilvl='0'><w:startOverride w:val='9'/></w:lvlOverride></w:num>")},
        {"word/styles.xml", OOXML("w:styles", "<w:style w:styleId='Clause'><w:basedOn w:val='Base'/></w:style>"
                                              "<w:style w:styleId='Base'><w:numId w:val='1'/></w:style>")},
        {0},
    });
    assert_reads_as(document, "III. a\nIII(a) b\nIII(b) c\nIV. d\nIV(a) e\nIX. f");
}

static void a_strict_template_is_found_by_its_content_type_and_described(void **state)
{
    g_autoptr(DsDocument) document = read_package((Part[]){
        {"[Content_Types].xml",
         "<Types><Override PartName='/main.xml' "
         "ContentType='application/vnd.ms-word.template.macroEnabledTemplate.main+xml'/></Types>"},
        {"_rels/.rels", RELATIONSHIPS(RELATIONSHIP("main", "officeDocument", "main.xml"))},
        {"main.xml",
         "<w:document xmlns:w='http://purl.oclc.org/ooxml/wordprocessingml/main'>" PARAGRAPH("strict") "</w:document>"},
        {"docProps/core.xml", "<coreProperties><title>Plan</title><creator>Ann</creator>"
                              "<created>2016-11-29T01:00:00+02:00</created></coreProperties>"},
        {0},
    });
    assert_reads_as(document, "strict");
    assert_string_equal(document->content_type, "application/vnd.ms-word.template.macroenabled.12");
    assert_string_equal(ds_metadata_get(document->metadata, DS_META_TITLE), "Plan");
    assert_string_equal(ds_metadata_get(document->metadata, DS_META_CREATOR), "Ann");
    assert_string_equal(ds_metadata_get(document->metadata, DS_META_CREATED), "2016-11-28T23:00:00Z");
}

static void a_zip_in_a_zip_in_a_document_keeps_its_chain_of_parents(void **state)
{
    g_autoptr(GBytes) inner = zip_of_parts((Part[]){{"deep.txt", "marker three"}, {0}});
    g_autoptr(GBytes) outer = zip_of_parts((Part[]){{"near.txt", "marker two"}, BINARY_PART("inner.zip", inner), {0}});
    Part parts[] = {
        DOCUMENT(PARAGRAPH("marker one")),
        LINKS(RELATIONSHIP("rId7", "package", "embeddings/outer.zip")),
        BINARY_PART("word/embeddings/outer.zip", outer),
        {0},
    };
    g_autoptr(GPtrArray) documents = read_parts(parts, &(ReadOptions){.yield_always = TRUE});
    assert_int_equal(documents->len, 5);
    const DsDocument *root = documents->pdata[0], *embedded = document_named(documents, "outer.zip");
    assert_reads_as(root, "marker one");
    assert_reads_as(document_named(documents, "near.txt"), "marker two");
    assert_reads_as(document_named(documents, "deep.txt"), "marker three");
    assert_string_equal(document_named(documents, "deep.txt")->parent_id, document_named(documents, "inner.zip")->id);
    assert_string_equal(document_named(documents, "inner.zip")->parent_id, embedded->id);
    g_autofree char *identity = g_strconcat(embedded->digest, root->id, "rId7", "outer.zip", NULL);
    g_autofree char *id = g_compute_checksum_for_string(G_CHECKSUM_SHA384, identity, -1);
    assert_string_equal(embedded->id, id);
}

static void a_file_that_was_slipped_into_the_zip_is_a_child(void **state)
{
    Part parts[] = {DOCUMENT(PARAGRAPH("body")), {"word/settings.xml", "<settings/>"}, {"hidden.txt", "stowaway"}, {0}};
    g_autoptr(GPtrArray) documents = read_parts(parts, NULL);
    assert_int_equal(documents->len, 2);
    assert_reads_as(document_named(documents, "hidden.txt"), "stowaway");
}

static void a_picture_is_owed_to_ocr(void **state)
{
    g_autoptr(DsDocument) document = read_package((Part[]){
        DOCUMENT(PARAGRAPH("see") "<a:blip r:embed='scan'/>"),
        LINKS(RELATIONSHIP("scan", "image", "media/scan.png")),
        {"word/media/scan.png", "never decoded"},
        {0},
    });
    assert_int_equal(document->state, DS_STATE_PENDING);
}

static void a_package_that_is_cut_short_gives_what_is_left(void **state)
{
    g_autoptr(GBytes) zip = zip_of_parts((Part[]){
        {"word/header1.xml", OOXML("w:hdr", PARAGRAPH("heading"))},
        DOCUMENT(PARAGRAPH("early") PARAGRAPH("late")),
        {0},
    });
    const char *bytes = g_bytes_get_data(zip, NULL);
    const char *cut = memmem(bytes, g_bytes_get_size(zip), "late", 4);
    g_autoptr(DsDocument) document = read_root("cut", bytes, cut - bytes);
    assert_string_equal(document->content, "early\nheading");
    assert_int_equal(document->state, DS_STATE_PARTIAL);
}

static void a_missing_part_is_named(void **state)
{
    g_autoptr(DsDocument) document =
        read_package((Part[]){DOCUMENT(PARAGRAPH("body")), LINKS(RELATIONSHIP("n", "footnotes", "notes.xml")), {0}});
    assert_int_equal(document->state, DS_STATE_PARTIAL);
    assert_contains(document->reason, "word/notes.xml");
}

static void parts_that_refer_to_each_other_are_read_once(void **state)
{
    g_autoptr(DsDocument) document = read_package((Part[]){
        DOCUMENT(PARAGRAPH("body")),
        LINKS(RELATIONSHIP("a", "header", "top.xml") RELATIONSHIP("b", "header", "TOP.xml")),
        {"word/top.xml", OOXML("w:hdr", PARAGRAPH("top"))},
        {"word/_rels/top.xml.rels", RELATIONSHIPS(RELATIONSHIP("back", "header", "document.xml"))},
        {0},
    });
    assert_reads_as(document, "body\ntop");
}

static void a_flat_package_reads_as_the_zipped_one(void **state)
{
    const char *flat =
        "<k:package xmlns:k='http://schemas.microsoft.com/office/2006/xmlPackage'>"
        "<k:part k:name='/word/document.xml'><k:xmlData>" OOXML(
            "w:document",
            PARAGRAPH("R&amp;D &lt;1")) "</k:xmlData></k:part>"
                                        "<k:part "
                                        "k:name='/word/embeddings/note.txt'><k:binaryData>aGVsbG8g\nd29ybGQ=</"
                                        "k:binaryData></k:part>"
                                        "</k:package>";
    g_autoptr(GPtrArray) documents = read_bytes("flat.xml", flat, strlen(flat), NULL);
    assert_reads_as(documents->pdata[0], "R&D <1");
    assert_reads_as(document_named(documents, "note.txt"), "hello world");

    g_autoptr(DsDocument) cut = read_root("flat.xml", flat, strstr(flat, "d29y") - flat);
    assert_string_equal(cut->content, "R&D <1");
    assert_int_equal(cut->state, DS_STATE_PARTIAL);
}

static void word_2003_xml_is_read_in_any_encoding(void **state)
{
    const char *xml = "\ufeff<w:wordDocument xmlns:w='http://schemas.microsoft.com/office/word/2003/wordml' "
                      "xmlns:wx='http://schemas.microsoft.com/office/word/2003/auxHint'>"
                      "<DocumentProperties><Author>Ann</Author></DocumentProperties>"
                      "<w:body><w:p><w:pPr><w:listPr><wx:t wx:val='1.'/></w:listPr></w:pPr>" RUN(
                          "caf\u00e9") "</w:p>"
                                       "</w:body></w:wordDocument>";
    const char *charsets[] = {"UTF-8", "UTF-16LE", "UTF-16BE"};
    for (gsize i = 0; i < G_N_ELEMENTS(charsets); i++) {
        gsize size = 0;
        g_autofree char *encoded = g_convert(xml, -1, charsets[i], "UTF-8", NULL, &size, NULL);
        g_autoptr(DsDocument) document = read_root("old.doc", encoded, size);
        assert_reads_as(document, "1. caf\u00e9");
        assert_string_equal(ds_metadata_get(document->metadata, DS_META_CREATOR), "Ann");
    }
}

static void controls_custom_xml_and_macros_are_read(void **state)
{
    g_autoptr(GString) control = text_box_control("typed");
    g_autoptr(GString) project =
        compound_of((OleStream[]){{"VBA/dir", vba_dir()}, {"VBA/Module", vba_module("Beep")}, {0}});
    g_autoptr(DsDocument) document = read_package((Part[]){
        DOCUMENT(PARAGRAPH("body")),
        LINKS(RELATIONSHIP("c", "control", "x.xml") RELATIONSHIP("i", "customXml", "item.xml")
                  RELATIONSHIP("v", "vbaProject", "v.bin")),
        {"word/x.xml", "<ocx><ocxPr name='Size' value='9'/><ocxPr name='Caption' value='Sign'/></ocx>"},
        {"word/_rels/x.xml.rels", RELATIONSHIPS(RELATIONSHIP("b", "activeXControlBinary", "x.bin"))},
        {"word/x.bin", control->str, control->len},
        {"word/item.xml", "<cover><phone>555</phone><schema>plumbing</schema></cover>"},
        {"word/v.bin", project->str, project->len},
        {0},
    });
    assert_reads_as(document, "body\nSign\ntyped\n555\nBeep");
}

static void a_custom_property_of_word_2003_is_not_taken_for_the_usual_one(void **state)
{
    const char *xml = "<wordDocument xmlns='http://schemas.microsoft.com/office/word/2003/wordml'>"
                      "<CustomDocumentProperties><Case_x0020_no>7</Case_x0020_no><Title>Dr</Title>"
                      "</CustomDocumentProperties><DocumentProperties><Title>Plan</Title></DocumentProperties>"
                      "</wordDocument>";
    g_autoptr(DsDocument) document = read_root("old.xml", xml, strlen(xml));
    assert_string_equal(ds_metadata_get(document->metadata, DS_META_CUSTOM), "Case no: 7");
    assert_string_equal(ds_metadata_get(document->metadata, DS_META_TITLE), "Plan");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(runs_join_and_what_stands_beside_them_follows_the_paragraph),
        cmocka_unit_test(a_field_gives_its_result_and_its_link_but_not_its_code),
        cmocka_unit_test(a_text_box_is_read_once),
        cmocka_unit_test(every_part_with_text_is_read),
        cmocka_unit_test(numbered_paragraphs_get_their_labels),
        cmocka_unit_test(a_strict_template_is_found_by_its_content_type_and_described),
        cmocka_unit_test(a_zip_in_a_zip_in_a_document_keeps_its_chain_of_parents),
        cmocka_unit_test(a_file_that_was_slipped_into_the_zip_is_a_child),
        cmocka_unit_test(a_picture_is_owed_to_ocr),
        cmocka_unit_test(a_package_that_is_cut_short_gives_what_is_left),
        cmocka_unit_test(a_missing_part_is_named),
        cmocka_unit_test(parts_that_refer_to_each_other_are_read_once),
        cmocka_unit_test(a_flat_package_reads_as_the_zipped_one),
        cmocka_unit_test(word_2003_xml_is_read_in_any_encoding),
        cmocka_unit_test(controls_custom_xml_and_macros_are_read),
        cmocka_unit_test(a_custom_property_of_word_2003_is_not_taken_for_the_usual_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
