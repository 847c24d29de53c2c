#include <string.h>

#include "tests/stages/extract/formats/office_xml/packages.h"

#define WORKBOOK(properties)                                                                                 \
    {"xl/workbook.xml",                                                                                      \
     OOXML("workbook", properties "<sheets><sheet name='Accounts' state='hidden' r:id='s'/></sheets>")},     \
    {                                                                                                        \
        "xl/_rels/workbook.xml.rels", RELATIONSHIPS(RELATIONSHIP("s", "worksheet", "worksheets/sheet1.xml")) \
    }
#define SHEET(rows, rest)                                                                      \
    {                                                                                          \
        "xl/worksheets/sheet1.xml", OOXML("worksheet", "<sheetData>" rows "</sheetData>" rest) \
    }
#define STRINGS(content)                              \
    {                                                 \
        "xl/sharedStrings.xml", OOXML("sst", content) \
    }
#define STYLES                                                                                                 \
    {                                                                                                          \
        "xl/styles.xml",                                                                                       \
            OOXML("styleSheet", "<numFmts><numFmt numFmtId='164' formatCode='yyyy-mm-dd'/></numFmts>"          \
                                "<cellStyleXfs><xf numFmtId='9'/></cellStyleXfs>"                              \
                                "<cellXfs><xf numFmtId='0'/><xf numFmtId='164'/><xf numFmtId='4'/></cellXfs>") \
    }

static void cells_read_as_they_are_shown(void **state)
{
    g_autoptr(DsDocument) document = read_package((Part[]){
        WORKBOOK(""),
        STYLES,
        STRINGS("<si><t>unused</t></si><si><r><t>Ann </t></r><r><t>Lee_x005F_x0041__xD83D__xDE00_</t></r></si>"),
        SHEET("<row><c t='s'><v>1</v></c><c s='1'><v>39219</v></c><c s='2'><f>A1</f><v>1599.99</v></c></row>"
              "<row><c t='b'><v>1</v></c><c t='inlineStr'><is><t>in line</t></is></c><c t='e'><v>#REF!</v></c>"
              "<c><v>0.30000000000000004</v></c><c><f>SUM(A1)</f><v/></c></row>",
              ""),
        {0},
    });
    assert_reads_as(
        document,
        "Accounts\nAnn Lee_x0041_\U0001F600\t2007-05-17\t1,599.99\nTRUE\tin line\t#REF!\t0.3\t=SUM(A1)\n1599.99");
}

static void defined_names_and_their_strings_end_the_text(void **state)
{
    g_autoptr(DsDocument) document = read_package((Part[]){
        WORKBOOK("<definedNames><definedName name='_xlnm.Print_Area'>A1</definedName>"
                 "<definedName name='Payee'>\"Ann\"</definedName></definedNames>"),
        SHEET("", ""),
        {0},
    });
    assert_reads_as(document, "Accounts\nPayee\tAnn");
}

static void a_long_account_number_is_found_as_typed(void **state)
{
    g_autoptr(DsDocument) document = read_package((Part[]){
        WORKBOOK(""),
        SHEET("<row><c><v>1.23456789012345E+14</v></c><c><v>12345678901234567891</v></c></row>", ""),
        {0},
    });
    assert_reads_as(document, "Accounts\n123456789012345\t12345678901234567891");
}

static void dates_may_count_from_1904(void **state)
{
    g_autoptr(DsDocument) document = read_package((Part[]){
        WORKBOOK("<workbookPr date1904='true'/>"), STYLES, SHEET("<row><c s='1'><v>1</v></c></row>", ""), {0}});
    assert_reads_as(document, "Accounts\n1904-01-02");
}

static void a_cell_in_the_last_row_and_column_costs_only_itself(void **state)
{
    g_autoptr(DsDocument) document =
        read_package((Part[]){WORKBOOK(""), SHEET("<row r='1048576'><c r='XFD1048576'><v>7</v></c></row>", ""), {0}});
    assert_reads_as(document, "Accounts\n7");
}

static void a_long_sheet_is_cut_and_says_so(void **state)
{
    g_autoptr(GString) sheet = g_string_new("<worksheet>");
    for (guint i = 0; i < 10000; i++)
        g_string_append(sheet, "<row><c t='s'><v>0</v></c></row>");
    Part parts[] = {WORKBOOK(""), STRINGS("<si><t>again</t></si>"), {"xl/worksheets/sheet1.xml", sheet->str}, {0}};
    g_autoptr(GPtrArray) documents = read_parts(parts, &(ReadOptions){.max_content_length = 20});
    const DsDocument *document = documents->pdata[0];
    assert_string_equal(document->content, "Accounts\nagain\nagain");
    assert_int_equal(document->state, DS_STATE_PARTIAL);
    assert_contains(document->reason, "maxContentLength");
}

static void headers_comments_drawings_and_links_are_read(void **state)
{
    g_autoptr(DsDocument) document = read_package((Part[]){
        WORKBOOK(""),
        SHEET("", "<headerFooter><oddFooter>&amp;L&amp;\"Arial,Bold\"&amp;12R&amp;&amp;D&amp;R&amp;KFF0000Secret"
                  "</oddFooter></headerFooter>"),
        {"xl/worksheets/_rels/sheet1.xml.rels",
         RELATIONSHIPS(RELATIONSHIP("c", "comments", "../said.xml") RELATIONSHIP("d", "drawing", "../drawn.xml")
                           RELATIONSHIP("h", "hyperlink", "mailto:ann@example.org"))},
        {"xl/said.xml", OOXML("comments", "<author>Ann</author><comment><t>check </t><t>this</t></comment>")},
        {"xl/drawn.xml", OOXML("wsDr", "<a:p><a:r><a:t>boxed</a:t></a:r></a:p>")},
        {0},
    });
    assert_reads_as(document, "Accounts\nR&D\tSecret\nAnn\ncheck this\nboxed\nmailto:ann@example.org");
}

static void the_strings_of_a_lost_sheet_are_kept(void **state)
{
    g_autoptr(DsDocument) document = read_package((Part[]){WORKBOOK(""), STRINGS("<si><t>survivor</t></si>"), {0}});
    assert_string_equal(document->content, "Accounts\nsurvivor");
    assert_int_equal(document->state, DS_STATE_PARTIAL);
}

#define BINARY(name, records)              \
    {                                      \
        name, records, sizeof(records) - 1 \
    }

static void a_binary_workbook_reads_as_the_xml_one(void **state)
{
    g_autoptr(DsDocument) document = read_package((Part[]){
        BINARY("xl/workbook.bin", "\x9c\1\x14\0\0\0\0\1\0\0\0\1\0\0\0r\0\1\0\0\0Q\0"),
        {"xl/_rels/workbook.bin.rels", RELATIONSHIPS(RELATIONSHIP("r", "worksheet", "sheet.bin"))},
        BINARY("xl/styles.bin", "\x2f\4\0\0\x09\0" /* of a named style */
                                "\xe9\4\0\x2f\4\0\0\0\0\x2f\4\0\0\x0f\0"),
        BINARY("xl/sharedStrings.bin", "\x13\x09\0\2\0\0\0\xe9\0t\0"),
        BINARY("xl/sheet.bin", "\x07\x0c\0\0\0\0\0\0\0\0\0\0\0\0"
                               "\x02\x0c\1\0\0\0\1\0\0\0\xce\x64\x02\0"
                               "\0\0"
                               "\x05\x10\0\0\0\0\0\0\0\0\0\0\0\0\0\0\xf8\x3f"
                               "\x03\x09\1\0\0\0\0\0\0\0\x07"),
        {0},
    });
    assert_reads_as(document, "Q\n\u00e9t\t17-May-07\n1.5\t#DIV/0!\n2007-05-17");
    assert_string_equal(document->content_type, "application/vnd.ms-excel.sheet.binary.macroenabled.12");
}

static void excel_2003_xml_shows_its_cells_by_their_styles(void **state)
{
    const char *xml = "<Workbook xmlns='urn:schemas-microsoft-com:office:spreadsheet'><Styles>"
                      "<Style ID='d'><NumberFormat Format='Medium Date'/></Style><Style ID='e' Parent='d'/>"
                      "<Style ID='n'><NumberFormat Format='0.0%'/></Style></Styles><Worksheet Name='Q1'><Row>"
                      "<Cell StyleID='e'><Data Type='DateTime'>2007-05-17T00:00:00.000</Data></Cell>"
                      "<Cell StyleID='n'><Data Type='Number'>0.25</Data><Comment><Data><B>so</B> low</Data></Comment>"
                      "</Cell><Cell><Data Type='String'>end</Data></Cell></Row></Worksheet></Workbook>";
    g_autoptr(DsDocument) document = read_root("old.xls", xml, strlen(xml));
    assert_reads_as(document, "Q1\n17-May-07\t25.0%\tend\nso low\n2007-05-17\t0.25");
}

static void what_cells_do_not_show_is_given_once_at_the_end(void **state)
{
    g_autoptr(DsDocument) document = read_package((Part[]){
        {"xl/workbook.xml", OOXML("workbook", "<sheet name='One' r:id='a'/><sheet name='Two' r:id='b'/>")},
        {"xl/_rels/workbook.xml.rels", RELATIONSHIPS(RELATIONSHIP("a", "worksheet", "worksheets/sheet1.xml")
                                                         RELATIONSHIP("b", "xlMacrosheet", "m.xml"))},
        STYLES,
        SHEET("<row><c s='2'><v>1000</v></c><c s='2'><v>1000</v></c>"
              "<c t='str'><f>HYPERLINK(\"http://a\"&amp;\"/\",A1)</f><v>here</v></c></row>",
              ""),
        {"xl/m.xml", OOXML("macrosheet", "<row><c t='b'><f>EXEC(A1)</f><v>0</v></c></row>")},
        {0},
    });
    assert_reads_as(document, "One\n1,000.00\t1,000.00\there\nTwo\nFALSE\t=EXEC(A1)\n1000\thttp://a");
}

static void a_pivot_cache_gives_the_rows_of_its_source(void **state)
{
    g_autoptr(DsDocument) document = read_package((Part[]){
        {"xl/workbook.xml", "<workbook/>"},
        {"xl/_rels/workbook.xml.rels", RELATIONSHIPS(RELATIONSHIP("p", "pivotCacheDefinition", "p.xml"))},
        {"xl/p.xml", OOXML("pivotCacheDefinition", "<cacheField name='payee'><s v='Ann'/></cacheField>")},
        {"xl/_rels/p.xml.rels", RELATIONSHIPS(RELATIONSHIP("r", "pivotCacheRecords", "r.xml"))},
        {"xl/r.xml", OOXML("pivotCacheRecords", "<r><x v='0'/><n v='2.5'/><s v='gift'/></r>")},
        {0},
    });
    assert_reads_as(document, "payee\tAnn\n2.5\tgift");
}

static void a_binary_workbook_gives_its_formulas_strings_and_its_pivot_cache(void **state)
{
    g_autoptr(DsDocument) document = read_package((Part[]){
        BINARY("xl/workbook.bin", "\0\0"),
        {"xl/_rels/workbook.bin.rels",
         RELATIONSHIPS(RELATIONSHIP("s", "worksheet", "s.bin") RELATIONSHIP("p", "pivotCacheDefinition", "p.bin"))},
        BINARY("xl/s.bin", "\x0a\x1d\0\0\0\0\0\0\0\0\1\0\0\x0e\0\0\0\x44\x17\0\0\0\x17\0\x17\2\0o\0k\0"),
        BINARY("xl/p.bin", "\xbd\1\6\x08\0\1\0\0\0" /* a field with one item */
                           "\xbf\1\x0c\2\0\1\0\0\0\1\0\0\0Q\0"
                           "\xbd\1\6\x40\0\0\0\0\0" /* one of numbers */),
        {"xl/_rels/p.bin.rels", RELATIONSHIPS(RELATIONSHIP("r", "pivotCacheRecords", "r.bin"))},
        BINARY("xl/r.bin", "\x21\x0c\0\0\0\0\0\0\0\0\0\0\xf8\x3f"),
        {0},
    });
    assert_reads_as(document, "TRUE\nQ\n1.5\nok");
}

static void the_limit_cuts_plain_values_before_a_later_sheet(void **state)
{
    Part parts[] = {
        {"xl/workbook.xml", OOXML("workbook", "<sheet name='One' r:id='a'/><sheet name='Two' r:id='b'/>")},
        {"xl/_rels/workbook.xml.rels", RELATIONSHIPS(RELATIONSHIP("a", "worksheet", "worksheets/sheet1.xml")
                                                         RELATIONSHIP("b", "worksheet", "2.xml"))},
        STYLES,
        SHEET("<row><c s='2'><v>1000</v></c></row>", ""),
        {"xl/2.xml", OOXML("worksheet", "<row><c t='str'><v>bribe</v></c></row>")},
        {0},
    };
    g_autoptr(GPtrArray) documents = read_parts(parts, &(ReadOptions){.max_content_length = 22});
    assert_string_equal(((DsDocument *)documents->pdata[0])->content, "One\n1,000.00\nTwo\nbribe");
}

static void a_tracked_deletion_gives_the_cells_of_its_row(void **state)
{
    g_autoptr(DsDocument) document = read_package((Part[]){
        {"xl/workbook.xml", OOXML("workbook", "")},
        {"xl/_rels/workbook.xml.rels", RELATIONSHIPS(RELATIONSHIP("l", "revisionLog", "log.xml"))},
        {"xl/log.xml",
         OOXML("revisions", "<rrc action='deleteRow'><rcc rId='0'><nc><is><t>gone</t></is></nc></rcc></rrc>")},
        {0},
    });
    assert_reads_as(document, "gone");
}

static void a_binary_workbook_gives_the_authors_and_cells_of_its_tracked_changes(void **state)
{
    g_autoptr(DsDocument) document = read_package((Part[]){
        BINARY("xl/workbook.bin", "\0\0"),
        {"xl/_rels/workbook.bin.rels", RELATIONSHIPS(RELATIONSHIP("h", "revisionHeaders", "h.bin"))},
        BINARY("xl/h.bin", "\x9b\3\x3e\xff\xff\xff\xff\0\0\0\0\x20\0\0\0\xff\xff" /* rrd */
                           "sixteen of guid.\xe3\7\4\1\x0a\0\0\1\2\0\1\0\0\0\1\0\0\0"
                           "\2\0\0\0B\0o\0\1\0\0\0l\0"),
        {"xl/_rels/h.bin.rels", RELATIONSHIPS(RELATIONSHIP("l", "revisionLog", "l.bin"))},
        BINARY("xl/l.bin", "\x99\3\0\x06\x10\0\0\0\0\0\0\0\0\2\0\0\0n\0o\0\x9a\3\0"),
        {0},
    });
    assert_reads_as(document, "Bo\nno");
}

static void a_binary_workbook_gives_its_defined_names(void **state)
{
#define WHOLE_BOOK "\0\xff\xff\xff\xff"
    g_autoptr(DsDocument) document = read_package((Part[]){
        BINARY("xl/workbook.bin",
               "\x27\x28\0\0\0\0" WHOLE_BOOK "\2\0\0\0T\0o\0\7\0\0\0\x17\2\0o\0k\0\0\0\0\0\2\0\0\0h\0i\0"
               /* Excel's own, for {TRUE,#N/A,1.5,"Jo"} */
               "\x27\x49\x20\0\0\0" WHOLE_BOOK "\1\0\0\0P\0\x0f\0\0\0\x60\0\0\0\0\0\0\0\0\0\0\0\0\0\0"
               "\x1f\0\0\0\1\0\0\0\4\0\0\0\2\1\4\x2a\0\0\0\0\0\0\0\0\0\0\xf8\x3f\1\2\0J\0o\0\xff\xff\xff\xff"),
        {0},
    });
    assert_reads_as(document, "To\tok\thi\tJo");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cells_read_as_they_are_shown),
        cmocka_unit_test(defined_names_and_their_strings_end_the_text),
        cmocka_unit_test(a_long_account_number_is_found_as_typed),
        cmocka_unit_test(dates_may_count_from_1904),
        cmocka_unit_test(a_cell_in_the_last_row_and_column_costs_only_itself),
        cmocka_unit_test(a_long_sheet_is_cut_and_says_so),
        cmocka_unit_test(headers_comments_drawings_and_links_are_read),
        cmocka_unit_test(the_strings_of_a_lost_sheet_are_kept),
        cmocka_unit_test(a_binary_workbook_reads_as_the_xml_one),
        cmocka_unit_test(excel_2003_xml_shows_its_cells_by_their_styles),
        cmocka_unit_test(what_cells_do_not_show_is_given_once_at_the_end),
        cmocka_unit_test(a_pivot_cache_gives_the_rows_of_its_source),
        cmocka_unit_test(a_binary_workbook_gives_its_formulas_strings_and_its_pivot_cache),
        cmocka_unit_test(the_limit_cuts_plain_values_before_a_later_sheet),
        cmocka_unit_test(a_tracked_deletion_gives_the_cells_of_its_row),
        cmocka_unit_test(a_binary_workbook_gives_the_authors_and_cells_of_its_tracked_changes),
        cmocka_unit_test(a_binary_workbook_gives_its_defined_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
