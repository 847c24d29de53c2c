#include "stages/extract/formats/plain/plain.h"
#include "tests/support/reading.h"
#include "tests/support/testing.h"

static void assert_plain_reads(const char *name, const char *bytes, const char *type, const char *content)
{
    g_autoptr(DsDocument) document = read_root(name, bytes, strlen(bytes));
    assert_string_equal(document->content_type, type);
    assert_string_equal(document->content, content ? content : bytes);
    assert_int_equal(document->state, DS_STATE_READ);
}

static void every_kind_of_line_end_becomes_one(void **state)
{
    assert_plain_reads("", "\xef\xbb\xbfone\r\ntwo\rthree\n", "text/plain", "one\ntwo\nthree");
}

static void a_load_file_loses_its_quotation_marks(void **state)
{
    const char *table = "þIDþ\x14þFromþ\r\nþA1þ\x14þMüller®Alþingiþ\r\nþA2þ\x14þþ\r\nþA3þ\x14þAnnþ";
    for (const char *const *charset = (const char *const[]){"UTF-8", "windows-1252", "UTF-16", NULL}; *charset;
         charset++) {
        gsize size = 0;
        g_autofree char *bytes = g_convert(table, -1, *charset, "UTF-8", NULL, &size, NULL);
        g_autoptr(DsDocument) document = read_root("a.dat", bytes, size);
        assert_string_equal(document->content, "ID\tFrom\nA1\tMüller Alþingi\nA2\nA3\tAnn");
    }
}

static void colour_codes_and_padding_stick_to_no_word(void **state)
{
    assert_plain_reads("", "\x1b[1;32mpaid\x1b[0m in full", "text/plain", "paid in full");
    const char padded[] = "Ann Lee\0\0\0\0\0Vaduz\nBo Day\0\0\0\0\0\0Panama\n";
    g_autoptr(DsDocument) document = read_root("", padded, sizeof padded - 1);
    assert_string_equal(document->content, "Ann Lee Vaduz\nBo Day Panama");
}

static void a_table_is_known_by_its_rows_and_kept_as_it_stands(void **state)
{
    assert_plain_reads("", "a,b\n1,\"x\ny, z\"\n2,3", "text/csv", NULL);
    assert_plain_reads("", "a;b;c\n1;2;3\n4;5;6", "text/csv", NULL);
    assert_plain_reads("", "a\tb\n1\t2\n3\t4", "text/tsv", NULL);
    assert_plain_reads("", "Yes, sir\nNo, sir\nWell, then", "text/plain", NULL);
    assert_plain_reads("", "a,\"never closed\n", "text/plain", "a,\"never closed");
    assert_plain_reads("a.csv", "Title\n\na,5\" pipe", "text/csv", NULL);
}

static void text_that_only_starts_like_markup_is_text(void **state)
{
    assert_plain_reads("", "<ann> did you pay?\n<bo> yes", "text/plain", NULL);
    assert_plain_reads("", "[2016] {draft}", "text/plain", NULL);
    assert_plain_reads("", "From here on\nit is prose", "text/plain", NULL);
}

static void json_escapes_are_decoded(void **state)
{
    assert_plain_reads("", "{\"a\": \"Jos\\u00e9\\nx\\/y \\ud83d\\ude00 C:\\\\new\"}", "application/json",
                       "{\"a\": \"José\nx/y 😀 C:\\new\"}");
    assert_plain_reads("", "[{\"a\":\"Jos\\u00c3\\u00a9\"},", "application/json", "[{\"a\":\"José\"},");
}

static gsize read_endless_line(DsSource *source, void *buffer, gsize size, guint64 offset)
{
    assert_true(offset < 1 << 20);
    memset(buffer, 'a', size);
    return size;
}

static void a_line_of_gigabytes_is_read_only_up_to_the_limit(void **state)
{
    g_autoptr(DsSource) source = ds_source_alloc(sizeof(DsSource));
    *source = (DsSource){(guint64)3 << 30, TRUE, read_endless_line};
    DsInput input = {source};
    g_autoptr(DsText) text = ds_text_new(100000, NULL, NULL);
    DsReader *reader = ds_text_format.open(&input, "text/plain", NULL);
    assert_true(ds_text_format.text(reader, text, NULL));
    assert_true(ds_text_full(text));
    ds_text_format.close(reader);
}

static void a_card_is_unfolded_and_decoded(void **state)
{
    assert_plain_reads("",
                       "BEGIN:VCARD\r\nVERSION:2.1\r\nN;CHARSET=koi8-r;ENCODING=QUOTED-PRINTABLE:=C4=\r\n=C1;;Ann\r\n"
                       "item1.NOTE:caf\xc3\r\n \xa9\\, off\r\n "
                       "shore\\nfund\r\nTEL;HOME;TYPE=CELL:555\r\nKEY;ENCODING=b:AAAA\r\n AAAA\r\nEND:VCARD\r\n",
                       "text/x-vcard", "N: да Ann\nNOTE: café, offshore\nfund\nTEL: HOME CELL 555");
}

static void a_calendar_gives_its_people_and_attachments(void **state)
{
    const char *calendar =
        "BEGIN:VCALENDAR\nSUMMARY:Signing\nATTENDEE;CN=\"Lee: Ann\";RSVP=TRUE;PARTSTAT=DECLINED:mailto:ann@x.example\n"
        "ATTACH;ENCODING=BASE64;X-FILENAME=a.txt:ZGVl\n ZA==\nEND:VCALENDAR\n";
    g_autoptr(GPtrArray) documents = read_bytes("", calendar, strlen(calendar), NULL);
    const DsDocument *root = documents->pdata[0];
    assert_string_equal(root->content, "SUMMARY: Signing\nATTENDEE: Lee: Ann DECLINED ann@x.example");
    assert_string_equal(ds_metadata_get(root->metadata, DS_META_TITLE), "Signing");
    assert_string_equal(document_named(documents, "a.txt")->content, "deed");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_line_end_becomes_one),
        cmocka_unit_test(a_load_file_loses_its_quotation_marks),
        cmocka_unit_test(colour_codes_and_padding_stick_to_no_word),
        cmocka_unit_test(a_table_is_known_by_its_rows_and_kept_as_it_stands),
        cmocka_unit_test(text_that_only_starts_like_markup_is_text),
        cmocka_unit_test(json_escapes_are_decoded),
        cmocka_unit_test(a_line_of_gigabytes_is_read_only_up_to_the_limit),
        cmocka_unit_test(a_card_is_unfolded_and_decoded),
        cmocka_unit_test(a_calendar_gives_its_people_and_attachments),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
