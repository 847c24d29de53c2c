#include "tests/stages/extract/formats/office_binary/binary_fixtures.h"

static GString *wordperfect_5(guint checksum, const char *text)
{
    return put(NULL, "sibbbbhhs", "\xffWPC", 16, 1, 10, 0, 1, checksum, 0, text);
}

static void wordperfect_has_character_sets_of_its_own(void **state)
{
    assert_binary_reads(wordperfect_5(0, "caf\xc0\x29\x01\xc0 noir\nnext"), DS_STATE_READ, "café noir\nnext");
}

static void encrypted_wordperfect_is_locked(void **state)
{
    assert_binary_reads(wordperfect_5(0x1234, "not the text"), DS_STATE_LOCKED, "");
}

static void a_lotus_sheet_gives_its_cells(void **state)
{
    GString *file = biff_record(NULL, 0, put(NULL, "h", 0x406));
    biff_record(file, 0x06, put(NULL, "hhhh", 0, 0, 1, 0));
    biff_record(file, 0x0f, put(NULL, "bhhsb", 0xff, 0, 0, "'balance", 0));
    biff_record(file, 0x0e, put(NULL, "bhhd", 0xff, 1, 0, 123456789012345.0));
    assert_binary_reads(biff_record(file, 1, put(NULL, "")), DS_STATE_READ, "Sheet1\nbalance\t123456789012345");
}

static void what_wordperfect_6_keeps_for_undoing_follows_the_text(void **state)
{
    GString *file = put(NULL, "sibbbbhh@bbh@", "\xffWPC", 526, 1, 10, 2, 1, 0, 512, 512, 2, 0, 1, 526);
    put(file, "sbbhbsbbhbs", "pay\x80", 0xf1, 0, 7, 0xf1, "the\x80minister", 0xf1, 1, 7, 0xf1, "nobody");
    assert_binary_reads(file, DS_STATE_READ, "pay nobody\nthe minister");
}

static void a_wordperfect_packet_larger_than_its_file_costs_only_itself(void **state)
{
    GString *file = put(NULL, "sibbbbhh@bbh@", "\xffWPC", 540, 1, 10, 2, 1, 0, 512, 512, 2, 0, 2, 526);
    put(file, "bbhhiis", 0, 0x12, 1, 0, 3000000000U, 540, "kept");
    assert_binary_reads(file, DS_STATE_PARTIAL, "kept");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wordperfect_has_character_sets_of_its_own),
        cmocka_unit_test(encrypted_wordperfect_is_locked),
        cmocka_unit_test(a_lotus_sheet_gives_its_cells),
        cmocka_unit_test(what_wordperfect_6_keeps_for_undoing_follows_the_text),
        cmocka_unit_test(a_wordperfect_packet_larger_than_its_file_costs_only_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
