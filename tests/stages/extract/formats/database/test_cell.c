#include <libdeflate.h>

#include "stages/extract/formats/database/cell.h"
#include "tests/support/testing.h"

/* The header names the extension, in UTF-16. */
static const char content[] = "\x14\0\0\0\1\0\0\0\4\0\0\0t\0x\0t\0\0\0the deed";

static void assert_attachment(guint8 flag, const void *body, gsize size, const char *expected, gsize expected_size)
{
    GByteArray *wrapped = g_byte_array_append(g_byte_array_new(), (guint8[8]){flag, [4] = sizeof content - 1}, 8);
    g_autoptr(GBytes) cell = g_byte_array_free_to_bytes(g_byte_array_append(wrapped, body, size));
    g_autoptr(DsStream) stream = ds_cell_attachment(cell);
    g_autoptr(GBytes) file = ds_stream_read_all(stream, 1000, NULL);
    assert_int_equal(g_bytes_get_size(file), expected_size);
    assert_memory_equal(g_bytes_get_data(file, NULL), expected, expected_size);
}

static void an_attachment_loses_its_wrapping(void **state)
{
    assert_attachment(0, content, sizeof content - 1, "the deed", 8);
    char deflated[100];
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(6);
    gsize size = libdeflate_zlib_compress(compressor, content, sizeof content - 1, deflated, sizeof deflated);
    libdeflate_free_compressor(compressor);
    assert_attachment(1, deflated, size, "the deed", 8);
}

static void an_unknown_wrapping_is_kept(void **state)
{
    assert_attachment(7, "deed", 4, "\7\0\0\0\x1c\0\0\0deed", 12);
}

static void an_ole_column_gives_the_file_that_its_package_wraps(void **state)
{
    static const char cell[] = "\x15\x1c\4\0"
                               "\1\5\0\0\2\0\0\0"
                               "\x08\0\0\0Package\0"
                               "\0\0\0\0\0\0\0\0"
                               "\x1a\0\0\0"
                               "\2\0a\0b\0\0\0\3\0"
                               "\0\0\0\0"
                               "\x08\0\0\0the deed";
    g_autoptr(GBytes) file = NULL;
    assert_int_equal(ds_cell_open(&(DsInput){0}, ds_cursor(cell, sizeof cell - 1), DS_LONGEST_OLE_HEADER, &file),
                     DS_CELL_RARER_FILE);
    assert_int_equal(g_bytes_get_size(file), 8);
    assert_memory_equal(g_bytes_get_data(file, NULL), "the deed", 8);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_attachment_loses_its_wrapping),
        cmocka_unit_test(an_ole_column_gives_the_file_that_its_package_wraps),
        cmocka_unit_test(an_unknown_wrapping_is_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
