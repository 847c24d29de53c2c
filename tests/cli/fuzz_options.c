/* The input is a command line with a word on each line, a settings file, and text for a terminal. */
#include <stdint.h>
#include <string.h>

#include "cli/command.h"
#include "cli/options/properties.h"
#include "cli/output/safe.h"
#include "cli/output/terminal.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    g_hash_table_unref(ds_properties_parse(text));

    g_autofree char *hidden = ds_hide_credentials(text);
    g_autofree char *safe = ds_safe_line(hidden);
    g_autofree char *shortened = ds_shorten(safe, 1 + size % 40);
    g_assert(g_utf8_validate(shortened, -1, NULL) && !strpbrk(shortened, "\033\r\n"));
    g_assert(ds_display_width(shortened) <= 1 + size % 40);

    /* --settings would open whatever file the fuzzer spells. */
    if (strstr(text, "--settings") || g_str_has_prefix(text, "-s") || strstr(text, "\n-s"))
        return 0;
    ds_log_start(DS_LOG_OFF);
    g_auto(GStrv) words = g_strsplit(text, "\n", -1);
    g_autoptr(GError) error = NULL;
    g_autoptr(DsArguments) arguments = ds_arguments_parse(&ds_program, (const char *const *)words, NULL, &error);
    g_assert(!arguments != !error);
    return 0;
}
