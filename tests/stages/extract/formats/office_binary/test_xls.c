#include "stages/extract/formats/office_binary/biff.h"
#include "tests/stages/extract/formats/office_binary/binary_fixtures.h"

static GString *nothing(void)
{
    return put(NULL, "");
}

static GString *workbook(GString *globals, GString *sheet)
{
    return compound_of((OleStream[]){{"Workbook", xls_stream(globals, sheet)}, {0}});
}

static GString *wide_string(const char *text)
{
    return put(NULL, "hbw", (guint)g_utf8_strlen(text, -1), 1, text);
}

static void a_long_number_is_found_as_typed(void **state)
{
    GString *sheet = biff_record(NULL, BIFF_NUMBER, put(NULL, "hhhd", 0, 0, 0, 123456789012345.0));
    assert_binary_reads(workbook(nothing(), sheet), DS_STATE_READ, "Hidden\n123456789012345");
}

static void cells_read_as_they_are_shown(void **state)
{
    GString *globals = biff_record(NULL, BIFF_FORMAT, put(NULL, "hG", 164, wide_string("yyyy-mm-dd")));
    biff_record(globals, BIFF_DATE_1904, put(NULL, "h", 1));
    biff_record(globals, BIFF_XF, put(NULL, "hh", 0, 164));
    biff_record(globals, BIFF_XF, put(NULL, "hh", 0, 4));
    GString *sheet = biff_record(NULL, BIFF_MUL_RK, put(NULL, "hhhihih", 0, 0, 0, 366 << 2 | 2, 1, 123456 << 2 | 3, 1));
    biff_record(sheet, BIFF_BOOL_ERR, put(NULL, "hhhbb", 1, 0, 0, 7, 1));
    biff_record(sheet, BIFF_FORMULA, put(NULL, "hhhbzhz", 1, 1, 0, 0, 5, 0xffff, 8));
    biff_record(sheet, BIFF_STRING, wide_string("résultat"));
    assert_binary_reads(workbook(globals, sheet), DS_STATE_READ,
                        "Hidden\n1905-01-01\t1,234.56\n#DIV/0!\trésultat\n1234.56");
}

static void a_shared_string_goes_on_in_another_width(void **state)
{
    GString *globals = biff_record(NULL, BIFF_SST, put(NULL, "iihbhs", 2, 2, 6, 8, 1, "abc"));
    biff_record(globals, BIFF_CONTINUE, put(NULL, "bwz", 1, "где", 2));
    biff_record(globals, BIFF_CONTINUE, put(NULL, "zhbs", 2, 4, 0, "next"));
    GString *sheet = biff_record(NULL, BIFF_LABEL_SST, put(NULL, "hhhi", 0, 0, 0, 1));
    biff_record(sheet, BIFF_LABEL_SST, put(NULL, "hhhi", 0, 1, 0, 0));
    assert_binary_reads(workbook(globals, sheet), DS_STATE_READ, "Hidden\nnext\tabcгде");
}

static void text_beside_the_cells_is_read(void **state)
{
    GString *sheet = biff_record(NULL, BIFF_HEADER, wide_string("&L&\"Arial,Bold\"Secret"));
    biff_record(sheet, BIFF_TXO, put(NULL, "zhhz", 10, 7, 16, 4));
    biff_record(sheet, BIFF_CONTINUE, put(NULL, "bs", 0, "comment"));
    biff_record(sheet, BIFF_CONTINUE, put(NULL, "z", 16));
    biff_record(sheet, BIFF_NOTE, put(NULL, "zG", 8, wide_string("Ann")));
    biff_record(sheet, BIFF_BOF, put(NULL, "hhz", 0x600, 0x20, 12));
    biff_record(sheet, BIFF_SERIES_TEXT, put(NULL, "hbbs", 0, 5, 0, "Sales"));
    biff_record(sheet, BIFF_EOF, nothing());
    biff_record(sheet, BIFF_HLINK, put(NULL, "ziiiziwh", 24, 2, 3, 0x79eac9e0, 12, 18, "http://a", 0));
    assert_binary_reads(workbook(nothing(), sheet), DS_STATE_READ, "Hidden\nSecret\ncomment\nAnn\nSales\nhttp://a");
}

static void a_tracked_change_gives_both_values(void **state)
{
    GString *log = biff_record(NULL, BIFF_RRD_CHG_CELL,
                               put(NULL, "zh@GG", 14, 3 << 3 | 3, 28, wide_string("before"), wide_string("after")));
    GString *file =
        compound_of((OleStream[]){{"Workbook", xls_stream(nothing(), nothing())}, {"Revision Log", log}, {0}});
    assert_binary_reads(file, DS_STATE_READ, "Hidden\nbefore\nafter");
}

static void excel_2_has_formats_in_its_cells(void **state)
{
    GString *file = biff_record(NULL, BIFF_BOF2, put(NULL, "hh", 2, 0x10));
    biff_record(file, BIFF_FORMAT2, put(NULL, "bs", 7, "General"));
    biff_record(file, BIFF_FORMAT2, put(NULL, "bs", 4, "0.00"));
    biff_record(file, BIFF_LABEL2, put(NULL, "hhzbs", 0, 0, 3, 3, "sum"));
    biff_record(file, BIFF_INTEGER2, put(NULL, "hhbbbh", 0, 1, 0, 1, 0, 42));
    assert_binary_reads(biff_record(file, BIFF_EOF, nothing()), DS_STATE_READ, "sum\t42.00");
}

static void excel_5_is_read_in_its_code_page(void **state)
{
    GString *book = biff_record(NULL, BIFF_BOF, put(NULL, "hhz", 0x500, 5, 4));
    biff_record(book, BIFF_CODE_PAGE, put(NULL, "h", 1251));
    biff_record(book, BIFF_BOUND_SHEET, put(NULL, "ihbs", 35, 0, 2, "\xc4\xe0"));
    biff_record(book, BIFF_EOF, nothing());
    biff_record(book, BIFF_BOF, put(NULL, "hhz", 0x500, 0x10, 4));
    biff_record(book, BIFF_LABEL, put(NULL, "hhhhs", 0, 0, 0, 3, "\xed\xe5\xf2"));
    biff_record(book, BIFF_OBJ, put(NULL, "ih@h@s", 1, 6, 44, 3, 70, "box"));
    biff_record(book, BIFF_NOTE, put(NULL, "hhhs", 0, 0, 7, "lon"));
    biff_record(book, BIFF_NOTE, put(NULL, "hhhs", 0xffff, 0, 4, "gest"));
    biff_record(book, BIFF_EOF, nothing());
    assert_binary_reads(compound_of((OleStream[]){{"Book", book}, {0}}), DS_STATE_READ, "Да\nнет\nbox\nlongest");
}

static void a_lost_sheet_leaves_its_strings(void **state)
{
    GString *stream = xls_stream(biff_record(NULL, BIFF_SST, put(NULL, "iiG", 1, 1, wide_string("kept"))), nothing());
    assert_binary_reads(g_string_truncate(stream, stream->len - 24), DS_STATE_PARTIAL, "Hidden\nkept");
}

static void the_strings_of_a_formula_follow_the_sheet(void **state)
{
    /* A reference whose bytes look like the token of a string, and then a choice with its table of jumps. */
    GString *tokens = put(NULL, "bhhbbhhh", 0x44, 0x1717, 0x17, 0x19, 4, 1, 0x17, 0x17);
    put(tokens, "bbbsbbbwbbh", 0x17, 8, 0, "http://a", 0x17, 2, 1, "да", 0x42, 2, 359);
    GString *sheet = biff_record(NULL, BIFF_FORMULA, put(NULL, "hhhdzhG", 0, 0, 0, 7.0, 6, (guint)tokens->len, tokens));
    assert_binary_reads(workbook(nothing(), sheet), DS_STATE_READ, "Hidden\n7\nhttp://a\tда");
}

static void defined_names_and_array_constants_are_kept(void **state)
{
    GString *name = put(NULL, "hbbhzbs", 0, 0, 5, 8, 8, 0, "Payee");
    put(name, "bzbhbdbG", 0x60, 7, 1, 0, 1, 2.5, 2, wide_string("Ann"));
    assert_binary_reads(workbook(biff_record(NULL, BIFF_NAME, name), nothing()), DS_STATE_READ, "Hidden\nPayee\tAnn");
}

static void a_macro_sheet_of_excel_2_gives_its_strings(void **state)
{
    GString *file = biff_record(NULL, BIFF_BOF2, put(NULL, "hh", 2, 0x40));
    biff_record(file, BIFF_NAME, put(NULL, "hbbbsbhb", 2, 0, 4, 4, "Wipe", 0x24, 0, 0));
    biff_record(file, BIFF_FORMULA,
                put(NULL, "hhzdbbbbbbbsbbb", 0, 0, 3, 0.0, 0, 14, 0x19, 1, 0, 0x17, 6, "ledger", 0x58, 1, 6));
    assert_binary_reads(biff_record(file, BIFF_EOF, nothing()), DS_STATE_READ, "0\nWipe\tledger");
}

static void a_module_of_excel_5_gives_its_strings_and_names(void **state)
{
    GString *module = put(NULL, "izhhszbbsh", -1, 20, 0xb6, 14, "Geneva account", 8, 4, 6, "Ledger", 0x4142);
    GString *file = compound_of(
        (OleStream[]){{"Workbook", xls_stream(nothing(), nothing())}, {"_VBA_PROJECT/VBA/1c", module}, {0}});
    assert_binary_reads(file, DS_STATE_READ, "Hidden\nGeneva account LedgerBA\nLedger");
}

static void caches_controls_and_macros_are_read(void **state)
{
    GString *linked = biff_record(NULL, BIFF_CRN, put(NULL, "zbGbd", 4, 2, wide_string("linked"), 1, 2.5));
    GString *pivot = biff_record(NULL, BIFF_SX_FDB, put(NULL, "zG", 14, wide_string("payee")));
    biff_record(pivot, BIFF_SX_STRING, wide_string("Ann"));
    biff_record(pivot, BIFF_SX_DTR, put(NULL, "hhbz", 2007, 5, 17, 3));
    GString *file = compound_of((OleStream[]){
        {"Workbook", xls_stream(linked, nothing())},
        {"_SX_DB_CUR/0001", pivot},
        {"Ctls", put(text_box_control("typed"), "sG", "its font", text_box_control("again"))},
        {"_VBA_PROJECT_CUR/VBA/dir", vba_dir()},
        {"_VBA_PROJECT_CUR/VBA/Module", vba_module("Kill ledger")},
        {0},
    });
    assert_binary_reads(file, DS_STATE_READ, "linked\t2.5\nHidden\npayee\tAnn\t2007-05-17\ntyped\nagain\nKill ledger");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_number_is_found_as_typed),
        cmocka_unit_test(cells_read_as_they_are_shown),
        cmocka_unit_test(a_shared_string_goes_on_in_another_width),
        cmocka_unit_test(text_beside_the_cells_is_read),
        cmocka_unit_test(a_tracked_change_gives_both_values),
        cmocka_unit_test(excel_2_has_formats_in_its_cells),
        cmocka_unit_test(excel_5_is_read_in_its_code_page),
        cmocka_unit_test(a_lost_sheet_leaves_its_strings),
        cmocka_unit_test(the_strings_of_a_formula_follow_the_sheet),
        cmocka_unit_test(defined_names_and_array_constants_are_kept),
        cmocka_unit_test(a_macro_sheet_of_excel_2_gives_its_strings),
        cmocka_unit_test(a_module_of_excel_5_gives_its_strings_and_names),
        cmocka_unit_test(caches_controls_and_macros_are_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
