#include "stages/extract/cause.h"
#include "stages/extract/text.h"
#include "tests/support/testing.h"

static void test_text_is_cut_in_utf16_units_between_characters(void **state)
{
    g_autoptr(DsText) text = ds_text_new(4, NULL, NULL);
    ds_text_append(text, "  éé😀", -1);
    assert_false(ds_text_full(text));
    ds_text_append(text, " \n", -1);
    assert_false(ds_text_full(text));
    ds_text_append(text, "x", -1);
    assert_true(ds_text_full(text));
    g_autofree char *kept = ds_text_finish(text, NULL);
    assert_string_equal(kept, "éé😀");
}

static void test_bad_bytes_are_mended_without_moving_pages(void **state)
{
    g_autoptr(DsText) text = ds_text_new(-1, NULL, NULL);
    ds_text_page(text);
    ds_text_append(text, "a\xff\0b\xc3", 5);
    ds_text_append(text, "\xa9", 1);
    ds_text_page(text);
    ds_text_append(text, "second\n", -1);
    ds_text_page(text);
    g_autoptr(GArray) pages = NULL;
    g_autofree char *kept = ds_text_finish(text, &pages);
    assert_string_equal(kept, "a? bé\nsecond");
    assert_int_equal(pages->len, 3);
    assert_memory_equal(pages->data, ((guint32[]){0, 7, 13}), 3 * sizeof(guint32));
}

static void test_each_missing_language_is_named_once(void **state)
{
    g_autoptr(DsText) text = ds_text_new(-1, NULL, NULL);
    const char *messages[] = {"page 2: install rus", "page 3: install rus", "page 4: install ara"};
    for (gsize i = 0; i < G_N_ELEMENTS(messages); i++)
        ds_text_problem(text, g_error_new_literal(DS_CAUSE, DS_CAUSE_OCR_LANGUAGE, messages[i]));
    assert_int_equal(ds_text_problems(text)->len, 1);
    const GError *problem = ds_text_problems(text)->pdata[0];
    assert_string_equal(problem->message, "page 2: install rus. And page 4: install ara");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_text_is_cut_in_utf16_units_between_characters),
        cmocka_unit_test(test_bad_bytes_are_mended_without_moving_pages),
        cmocka_unit_test(test_each_missing_language_is_named_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
