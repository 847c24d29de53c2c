#include <stdlib.h>

#include "cli/output/csv.h"
#include "cli/output/figures.h"
#include "cli/output/safe.h"
#include "cli/output/table.h"
#include "cli/output/terminal.h"
#include "cli/run/progress.h"
#include "tests/support/testing.h"

static void assert_made(char *made, const char *wanted)
{
    assert_string_equal(made, wanted);
    g_free(made);
}

static void untrusted_text_cannot_drive_a_terminal(void **state)
{
    assert_made(ds_safe_line("a\033[2J\xC2\x9B\xFF\n\xE2\x80\xAEé\xE2\x80"),
                "a\\x1b[2J\\u009b\\xff\\n\\u202eé\\xe2\\x80");
    assert_made(ds_safe_text("a\r\nb\rc\td\b"), "a\nb\nc\td\\x08");
}

static void credentials_are_hidden_and_the_rest_is_kept(void **state)
{
    assert_made(ds_hide_credentials("redis://:p@/w@h:1 and http://h:2 for a@b.c, file:///x@y"),
                "redis://***@h:1 and http://h:2 for a@b.c, file:///x@y");
    assert_made(ds_hide_credentials("redis://[pw@h or redis:///pw@h"), "redis://***@h or redis://***@h");
    assert_made(ds_hide_credentials("is not http://[USER:PASSWORD@]HOST"), "is not http://[USER:PASSWORD@]HOST");
}

static void shell_words_are_quoted_only_when_needed(void **state)
{
    assert_made(ds_shell_word("/a/b.c"), "/a/b.c");
    assert_made(ds_shell_word("$(x) y"), "'$(x) y'");
    assert_made(ds_shell_word("a'\n\xFF"), "$'a\\'\\n\\377'");
}

static void long_lines_lose_their_middle(void **state)
{
    assert_made(ds_shorten("/leak/mail/board.pst", 13), "/lea…oard.pst");
    assert_made(ds_shorten("日本語日本語", 8), "日…本語");
    assert_made(ds_shorten("abc", 1), "…");
}

static void figures_are_easy_to_read(void **state)
{
    assert_string_equal(ds_format_count(1234567).text, "1,234,567");
    assert_string_equal(ds_format_size(999).text, "999 B");
    assert_string_equal(ds_format_size(999999).text, "1.0 MB");
    assert_string_equal(ds_format_duration(200).text, "3 min 20 s");
}

static void csv_cells_stay_text(void **state)
{
    g_autofree char *text = NULL;
    gsize size = 0;
    FILE *out = open_memstream(&text, &size);
    DS_CSV_ROW(out, "=1+1", " @x", "a;=b;\"+c\n@d;e", "say \"hi\"\n", NULL, "42", "0042", "1234567890123456");
    fclose(out);
    assert_string_equal(text,
                        "'=1+1,' @x,\"a;'=b;'\"\"+c\n'@d;e\",\"say \"\"hi\"\"\n\",,42,'0042,'1234567890123456\r\n");
}

static void columns_line_up_by_display_width(void **state)
{
    g_autoptr(DsTable) table = ds_table_new("lr", 1);
    ds_table_heading(table, "Name", "N");
    ds_table_row(table, "日本語", "100");
    ds_table_row(table, "\033", NULL);
    g_autofree char *text = NULL;
    gsize size = 0;
    FILE *out = open_memstream(&text, &size);
    ds_table_print(table, out);
    fclose(out);
    assert_string_equal(text, " Name      N\n 日本語  100\n \\x1b\n");
}

static void progress_estimates_the_text_and_then_the_ocr(void **state)
{
    DsTally tally = {.files_found = 2000, .bytes_queued = 100000000, .ocr_queued = 40};
    DsProgressView view = {0};
    DsProgress progress = {&tally, 0, "/leak/a\033.pst > Inbox > message 41201", 14};
    for (int second = 1; second <= 10; second++) {
        progress.seconds = second;
        tally.bytes_done += 3000000;
        tally.files_indexed += 50;
        tally.documents += 120;
        ds_progress_measure(&view, &progress);
    }
    assert_made(ds_progress_text(&view, &progress, 0),
                "Scanning and reading, 10 s so far; 500 of 2,000 files, 1,200 documents, 3.0 MB/s, OCR 0 of 40; "
                "slowest, 14 s: /leak/a\\x1b.pst > Inbox > message 41201");

    tally.scan_ended = TRUE;
    g_autofree char *narrow = ds_progress_text(&view, &progress, 45);
    assert_contains(narrow, "Reading [####-----------] 30%, 24 s left\n");
    g_auto(GStrv) lines = g_strsplit(narrow, "\n", -1);
    for (char **line = lines; *line; line++)
        assert_true(ds_display_width(*line) < 45);

    tally.bytes_done = tally.bytes_queued;
    tally.ocr_done = 10;
    g_autofree char *later = ds_progress_text(&view, &progress, 0);
    assert_contains(later, "OCR 25%");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(untrusted_text_cannot_drive_a_terminal),
        cmocka_unit_test(credentials_are_hidden_and_the_rest_is_kept),
        cmocka_unit_test(shell_words_are_quoted_only_when_needed),
        cmocka_unit_test(long_lines_lose_their_middle),
        cmocka_unit_test(figures_are_easy_to_read),
        cmocka_unit_test(csv_cells_stay_text),
        cmocka_unit_test(columns_line_up_by_display_width),
        cmocka_unit_test(progress_estimates_the_text_and_then_the_ocr),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
