#include "stages/extract/formats/office_binary/metafile.h"
#include "stages/extract/formats/office_binary/records.h"
#include "tests/stages/extract/formats/office_binary/binary_fixtures.h"

/* Three letters, each ten units wide. */
static void draw(GString *emf, guint x, guint y, const char *letters)
{
    put(emf, "iiziiiiiziwhiii", 84, 96, 28, x, y, 3, 76, 0, 16, 84, letters, 0, 10, 10, 10);
}

static void strings_are_joined_by_where_they_are_drawn(void **state)
{
    GString *emf = put(NULL, "ii@s@", 1, 88, 40, " EMF", 88);
    draw(emf, 0, 0, "led");
    draw(emf, 31, 0, "ger");
    draw(emf, 90, 0, "счт");
    draw(emf, 0, 20, "two");
    assert_binary_reads(emf, DS_STATE_READ, "ledger счт\ntwo");
}

static void a_wmf_on_its_own_is_read(void **state)
{
    assert_binary_reads(wmf_drawing("caf\xe9s"), DS_STATE_READ, "cafés");
}

static void keep_picture(DsText *text, const DsPicture *picture, gpointer kept)
{
    *(GBytes **)kept = picture->load(picture->data, NULL);
}

static void a_bitmap_goes_to_ocr_as_a_bmp_file(void **state)
{
    g_autoptr(GBytes) kept = NULL;
    g_autoptr(DsText) text = ds_text_new(-1, keep_picture, &kept);
    g_autoptr(GString) wmf = put(NULL, "hhhzihziiihhz", 1, 9, 0x300, 12, 42, 0x0f43, 22, 40, 64, 1, 1, 1, 40);
    assert_true(ds_metafile_text(ds_cursor(wmf->str, wmf->len), text));
    DsCursor file = ds_cursor_of(kept);
    assert_true(ds_cursor_match(&file, "BM", 2));
    assert_int_equal(ds_u32_at(file, 2), file.size);
    assert_int_equal(ds_u32_at(file, 10), file.size - 8);
}

static void text_in_glyph_numbers_is_a_gap(void **state)
{
    GString *emf = put(NULL, "ii@s@", 1, 88, 40, " EMF", 88);
    draw(emf, 0, 0, "$%&");
    patch_u32(emf, 88 + 52, 0x10);
    draw(emf, 0, 20, "two");
    assert_binary_reads(emf, DS_STATE_PARTIAL, "two");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(strings_are_joined_by_where_they_are_drawn),
        cmocka_unit_test(a_wmf_on_its_own_is_read),
        cmocka_unit_test(a_bitmap_goes_to_ocr_as_a_bmp_file),
        cmocka_unit_test(text_in_glyph_numbers_is_a_gap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
