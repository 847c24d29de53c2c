#include <string.h>

#include "store/utf8.h"
#include "tests/support/testing.h"

static void utf8_is_judged_as_glib_judges_it(void **state)
{
    static const guint8 edges[] = {'a', 0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc0, 0xc2, 0xe0, 0xff};
    const guint count = G_N_ELEMENTS(edges);
    for (guint i = 0; i < 128 * count * count * count; i++) {
        const guint8 bytes[] = {0x80 + i % 128, edges[i / 128 % count], edges[i / 128 / count % count],
                                edges[i / 128 / count / count]};
        for (gsize size = 1; size <= sizeof bytes; size++) {
            const char *end = NULL;
            g_utf8_validate_len((const char *)bytes, size, &end);
            assert_int_equal(ds_utf8_span(bytes, size), end - (const char *)bytes);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(utf8_is_judged_as_glib_judges_it)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
