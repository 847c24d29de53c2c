#include "stages/extract/formats/office_xml/number_format.h"
#include "tests/support/testing.h"

#define CUSTOM 164

static void assert_id_shows(DsNumberFormats *formats, guint id, double value, const char *wanted)
{
    g_autoptr(DsText) text = ds_text_new(-1, NULL, NULL);
    ds_number_formats_show(formats, id, value, text);
    g_autofree char *shown = ds_text_finish(text, NULL);
    assert_string_equal(shown, wanted);
}

static void assert_shows(const char *code, double value, const char *wanted)
{
    g_autoptr(DsNumberFormats) formats = ds_number_formats_new();
    ds_number_formats_define(formats, CUSTOM, code);
    assert_id_shows(formats, CUSTOM, value, wanted);
}

static void general_keeps_every_digit_of_an_account_number(void **state)
{
    assert_shows("General", 123456789012345, "123456789012345");
    assert_shows("General", 4111111111111111, "4111111111111111");
    assert_shows("General", 0, "0");
    assert_shows("General", -0.1 - 0.2, "-0.3");
    assert_shows("General", 2.0 / 3, "0.6666666667");
    assert_shows("General", 1.5e-12, "1.5E-12");
    assert_shows("General", 1.25e100, "1.25E+100");
    assert_shows("@", 42.5, "42.5");
}

static void numbers_follow_their_placeholders(void **state)
{
    assert_shows("#,##0.00", -1599.99, "-1,599.99");
    assert_shows("0.00", 1.005, "1.01");
    assert_shows("0.0", 99.99, "100.0");
    assert_shows("0.00", -0.001, "0.00");
    assert_shows("#.##", 0.5, ".5");
    assert_shows(".00", 12.5, "12.50");
    assert_shows("00000", 501, "00501");
    assert_shows("000-00-0000", 12345678, "012-34-5678");
    assert_shows("0.00%", 0.025, "2.50%");
    assert_shows("#,##0.0,,\" M\"", 1234567890, "1,234.6 M");
    assert_shows("0.00E+00", 1983452, "1.98E+06");
    assert_shows("0.0E+00", 0.000999, "1.0E-03");
    assert_shows("##0.0E+0", 12345, "12.3E+3");
    assert_shows("[$€-407] #,##0", 1200, "€ 1,200");
}

static void sections_are_chosen_by_sign_or_condition(void **state)
{
    const char *accounting = "_(\"$\"* #,##0.00_);_(\"$\"* \\(#,##0.00\\);_(\"$\"* \"-\"??_);_(@_)";
    assert_shows(accounting, 1599.99, "$1,599.99");
    assert_shows(accounting, -1599.99, "$(1,599.99)");
    assert_shows(accounting, 0, "$-");
    const char *telephone = "[<=9999999]###-####;(###) ###-####";
    assert_shows(telephone, 5551234, "555-1234");
    assert_shows(telephone, 2125551234, "(212) 555-1234");
    assert_shows("0;[Red]-0", -3, "-3");
}

static void a_number_that_its_code_hides_is_still_shown(void **state)
{
    assert_shows(";;;", -77.5, "-77.5");
    assert_shows("yyyy", -5, "-5");
    assert_shows("yyyy", 123456789012345, "123456789012345");
}

static void fractions_take_the_nearest_denominator(void **state)
{
    assert_shows("# ?/?", 3.75, "3 3/4");
    assert_shows("# ?\?/?\?", G_PI, "3 14/99");
    assert_shows("?/8", 1.5, "12/8");
    assert_shows("# ?/?", 2, "2");
}

static void dates_and_times_follow_their_codes(void **state)
{
    assert_shows("dddd, mmmm d, yyyy", 39219, "Thursday, May 17, 2007");
    assert_shows("dd.mm.yyyy hh:mm:ss;@", 39219.76042824, "17.05.2007 18:15:01");
    assert_shows("h:mm AM/PM", 0.0104166667, "12:15 AM");
    assert_shows("[h]:mm", 1.5, "36:00");
    assert_shows("mm:ss.00", 61.25 / 86400, "01:01.25");
    assert_shows("yyyy\"年\"m\"月\"d\"日\"", 1, "1900年1月1日");
    assert_shows("yyyy-mm-dd", 60, "1900-02-29");
    assert_shows("yyyy-mm-dd", 61, "1900-03-01");
}

static void built_in_ids_follow_the_date_system(void **state)
{
    g_autoptr(DsNumberFormats) formats = ds_number_formats_new();
    assert_id_shows(formats, 15, 39219, "17-May-07");
    assert_id_shows(formats, 999, 39219, "39219");
    ds_number_formats_use_1904(formats);
    assert_id_shows(formats, 15, 0, "1-Jan-04");
}

static void assert_plain(const char *code, double value, const char *wanted)
{
    g_autoptr(DsNumberFormats) formats = ds_number_formats_new();
    g_autoptr(DsText) text = ds_text_new(-1, NULL, NULL);
    ds_number_formats_define(formats, CUSTOM, code);
    const char *plain = ds_number_formats_show(formats, CUSTOM, value, text);
    assert_string_equal(plain ? plain : "", wanted);
}

static void a_value_has_a_plain_form_where_its_code_hides_that(void **state)
{
    assert_plain("#,##0;(#,##0)", -1019820.5, "-1019820.5");
    assert_plain("0%", 0.217, "0.217");
    assert_plain("0%", 1, "1");
    assert_plain("00000", 123, "123");
    assert_plain("#,##0", 1e6 / 3, "333333.33");
    assert_plain("m/d/yy h:mm", 39219.5, "2007-05-17");
    assert_plain("$0.00", 12.5, "");
    assert_plain("0.00", 1.0 / 3, "");
    assert_plain("General", 1e6 / 3, "");
    assert_plain("yyyy-mm-dd", 39219, "");
    assert_plain("h:mm", 0.5, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(general_keeps_every_digit_of_an_account_number),
        cmocka_unit_test(numbers_follow_their_placeholders),
        cmocka_unit_test(sections_are_chosen_by_sign_or_condition),
        cmocka_unit_test(a_number_that_its_code_hides_is_still_shown),
        cmocka_unit_test(fractions_take_the_nearest_denominator),
        cmocka_unit_test(dates_and_times_follow_their_codes),
        cmocka_unit_test(built_in_ids_follow_the_date_system),
        cmocka_unit_test(a_value_has_a_plain_form_where_its_code_hides_that),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
