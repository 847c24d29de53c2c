#include "stages/extract/formats/office_binary/pict.h"
#include "tests/stages/extract/formats/office_binary/binary_fixtures.h"

#define WIDTH 64
#define END 0xff

/* Appends big-endian words, up to a negative one. */
static GString *words(GString *out, const int *values)
{
    for (; *values >= 0; values++)
        put(out, "bb", *values >> 8, *values);
    return out;
}
#define WORDS(out, ...) words(out, (int[]){__VA_ARGS__, -1})

static GString *start_picture(guint header_size)
{
    return put(WORDS(put(NULL, "z", header_size + 10), 0x11, 0x2ff, 0xc00), "z", 24);
}

static void keep_pixels(DsText *text, const DsPicture *picture, gpointer kept)
{
    assert_null(((DsRaster *)kept)->pixels);
    assert_true(picture->draw(picture->data, kept, NULL));
}

/* Checks the height of the one picture, and the first and last pixels. Takes `pict`. */
static void assert_draws(GString *pict, guint height, guint8 first, guint8 last)
{
    DsRaster raster = {0};
    g_autoptr(GString) whole = WORDS(put(pict, "z", (guint)pict->len % 2), END);
    g_autoptr(DsText) text = ds_text_new(-1, keep_pixels, &raster);
    ds_pict_text(ds_cursor(whole->str, whole->len), text);
    assert_int_equal(ds_text_problems(text)->len, 0);
    g_autoptr(GBytes) owned = raster.pixels;
    DsCursor pixels = ds_cursor_of(owned);
    assert_int_equal(raster.height, height);
    assert_int_equal(pixels.size, WIDTH * height);
    assert_int_equal(pixels.data[0], first);
    assert_int_equal(pixels.data[pixels.size - 1], last);
}

static void text_is_read_past_what_is_drawn_around_it(void **state)
{
    GString *pict = WORDS(start_picture(512), 0x01, 10, 0, 0, 9, 9, 0xa1, 100, 2, 0x2828, 0x31, 0, 0, 9, 9);
    put(WORDS(pict, 0x28, 5, 5), "bsz", 4, "caf\x8e", 1);
    put(WORDS(pict, 0x29), "bbs", 30, 4, "noir");
    put(WORDS(pict, 0x07, 0xae, 0, 0x2a), "bbs", 9, 6, "notice");
    assert_binary_reads(WORDS(pict, END), DS_STATE_READ, "café noir");
}

static void the_first_version_has_opcodes_of_one_byte(void **state)
{
    assert_binary_reads(put(NULL, "bbzbbbzbsb", 0, 22, 8, 0x11, 1, 0x28, 4, 3, "old", END), DS_STATE_READ, "old");
}

static void a_picture_that_is_cut_short_says_so(void **state)
{
    assert_binary_reads(put(WORDS(start_picture(512), 0x28, 5, 5), "bs", 3, "cut"), DS_STATE_PARTIAL, "cut");
}

static void strips_are_joined_into_one_picture(void **state)
{
    GString *pict = start_picture(0);
    for (int y = 0; y < 2; y++)
        put(WORDS(pict, 0x98, 8, 0, 0, 1, WIDTH, 0, 0, 1, WIDTH, y, 0, y + 1, WIDTH, 0), "bbbz", 2, -7, y ? 0 : 0xff,
            1);
    assert_draws(pict, 2, 0, 0xff);
}

static GString *pixmap_of(GString *pict, int depth, int components)
{
    WORDS(pict, 0x8000 | WIDTH * depth / 8, 0, 0, 1, WIDTH);
    return put(WORDS(put(pict, "z", 18), depth, components), "z", 14);
}

static void indexed_pixels_take_their_colours_from_the_table(void **state)
{
    GString *pict = WORDS(pixmap_of(WORDS(start_picture(0), 0x98), 4, 1), 0, 0, 0, 0, 3, 0x8000, 0x8000, 0x8000);
    assert_draws(put(pict, "zbbb", 18, 2, -31, 0x30), 1, 0x80, 0xff);
}

static void direct_pixels_come_a_component_at_a_time(void **state)
{
    GString *pict = put(pixmap_of(WORDS(start_picture(0), 0x9a, 0, 0xff), 32, 3), "z", 18);
    assert_draws(put(WORDS(pict, 6), "bbbbbb", -62, 0xff, -126, 0, -1, 0xff), 1, 76, 28);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_is_read_past_what_is_drawn_around_it),
        cmocka_unit_test(the_first_version_has_opcodes_of_one_byte),
        cmocka_unit_test(a_picture_that_is_cut_short_says_so),
        cmocka_unit_test(strips_are_joined_into_one_picture),
        cmocka_unit_test(indexed_pixels_take_their_colours_from_the_table),
        cmocka_unit_test(direct_pixels_come_a_component_at_a_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
