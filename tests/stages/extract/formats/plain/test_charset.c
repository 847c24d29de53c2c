#include "stages/extract/formats/plain/charset.h"
#include "tests/support/reading.h"
#include "tests/support/testing.h"

#define FRENCH "Le président a reçu 5 000 € à Genève, l’été dernier."
#define RUSSIAN "Директор компании перевёл деньги на счёт в банке и уехал из страны навсегда."
#define JAPANESE "社長は会社の資金を海外の口座に送金しました。それはとても大きな金額でした。"
#define CHINESE "公司的董事长把资金转移到了海外的银行账户，这是一个非常重要的问题。我们需要调查。"

static void assert_reads_back(const char *utf8, const char *charset)
{
    gsize size = 0;
    g_autofree char *bytes = g_convert(utf8, -1, charset, "UTF-8", NULL, &size, NULL);
    assert_non_null(bytes);
    g_autoptr(DsDocument) document = read_root("", bytes, size);
    if (!g_str_equal(document->content, utf8))
        fail_msg("%s was read as %s: %.200s", charset, document->encoding, document->content);
}

static void a_sentence_is_read_in_any_common_charset(void **state)
{
    static const char *const samples[][2] = {
        {FRENCH, "windows-1252"},
        {"a\u00a0\u00a0\u00a0\u00a0\u00a0\u00a0 Müller ———— «\u00a0été\u00a0»", "windows-1252"},
        {"Müller überwies große Beträge.", "ISO-8859-1"},
        {"Müller überwies große Beträge.", "macintosh"},
        {"Müller überwies große Beträge.", "IBM850"},
        {"José Núñez, Søren Ågård, François Müller, João", "windows-1252"},
        {"español, español, español, español, prácticas, não, doação", "windows-1252"},
        {"Name¦Amount¦City\nSmith¦5¦Leeds", "windows-1252"},
        {"NAME¬AMOUNT¬CITY\nMÜLLER¬5¬KÖLN\nSMITH¬7¬LEEDS", "windows-1252"},
        {"KOŚCIÓŁ ŚW. JANA", "ISO-8859-2"},
        {"Spółka przelała pieniądze na własne konto w Łodzi.", "windows-1250"},
        {"Spółka przelała pieniądze na własne konto w Łodzi.", "ISO-8859-2"},
        {"Ředitel společnosti převedl peníze na účet.", "windows-1250"},
        {"Şirket müdürü parayı yurt dışına gönderdiği için", "windows-1254"},
        {RUSSIAN, "windows-1251"},
        {RUSSIAN, "KOI8-R"},
        {RUSSIAN, "IBM866"},
        {"Ο διευθυντής της εταιρείας μετέφερε τα χρήματα στην τράπεζα του εξωτερικού.", "windows-1253"},
        {"قام مدير الشركة بتحويل الأموال إلى حساب في البنك خارج البلاد في العام الماضي", "windows-1256"},
        {"מנהל החברה העביר את הכסף לחשבון בנק מחוץ למדינה בשנה שעברה", "windows-1255"},
        {JAPANESE, "SHIFT_JIS"},
        {JAPANESE, "EUC-JP"},
        {JAPANESE, "ISO-2022-JP"},
        {CHINESE, "GB18030"},
        {"회사의 대표는 자금을 해외 은행 계좌로 송금했습니다. 이것은 매우 중요한 문제입니다.", "EUC-KR"},
        {"The director moved the funds to Panama in 2009.", "IBM500"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(samples); i++)
        assert_reads_back(samples[i][0], samples[i][1]);
}

static char *content_of(const char *name, const char *utf8, const char *charset)
{
    gsize size = 0;
    g_autofree char *bytes = g_convert(utf8, -1, charset, "UTF-8", NULL, &size, NULL);
    g_autoptr(DsDocument) document = read_root(name, bytes, size);
    return g_steal_pointer(&document->content);
}

static void a_word_or_two_are_read_by_their_spelling(void **state)
{
    static const char *const samples[][2] = {
        {"Иванов", "windows-1251"},
        {"Иванов", "KOI8-R"},
        {"Данные", "IBM866"},
        {"Müller", "windows-1252"},
        {"£500 or 20°C", "windows-1252"},
        {"Παπαδόπουλος", "windows-1253"},
        {"ありがとう", "EUC-JP"},
        {"株式会社", "SHIFT_JIS"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(samples); i++)
        assert_reads_back(samples[i][0], samples[i][1]);
    assert_string_equal(ds_charset_detect("\xf6\xe4\xfc", 3, "latin1"), DS_WINDOWS_1252);
    assert_string_equal(ds_charset_detect("\xc8\xe2\xe0\xed\xee\xe2", 6, "latin1"), "windows-1251");
}

static void the_language_of_the_plain_words_settles_a_doubt(void **state)
{
    assert_reads_back("I don’t know.", "windows-1252");
    assert_reads_back("He said “it’s fine” – and paid £5 for the café’s lunch… Müller didn’t.", "windows-1252");
    assert_reads_back("Le directeur est très content de son voyage et de la banque.", "windows-1252");
    assert_reads_back("Direktor je rekao da se novac nalazi na računu u banci i da nije njegov.", "windows-1250");
}

static void a_word_that_stays_in_doubt_is_there_in_each_reading(void **state)
{
    static const char *const samples[][4] = {
        {"a.txt", "Please pay Mr Kovač before the end of the month.", "windows-1250", "Kovač"},
        {"a.txt", "北京", "GB18030", "北京"},
        {"a.txt", "서울", "EUC-KR", "서울"},
        {"a.txt", "שלום", "windows-1255", "שלום"},
        {"a.html", "<html><p>Kovač", "windows-1250", "Kovač"},
        {"a.xml", "<?xml version='1.0'?><a>Kovač</a>", "windows-1250", "Kovač"},
        {"a.vcf", "BEGIN:VCARD\nFN:Kovač\nEND:VCARD\n", "windows-1250", "Kovač"},
        {"a.eml", "From: a@example.org\nTo: b@example.org\nSubject: Kovač\n\nbody", "windows-1250", "Kovač"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(samples); i++) {
        g_autofree char *content = content_of(samples[i][0], samples[i][1], samples[i][2]);
        assert_contains(content, samples[i][3]);
    }
}

static void an_early_word_does_not_bind_the_rest_of_a_long_text(void **state)
{
    g_autofree char *lines = g_strnfill(200000, '\n');
    g_autofree char *text = g_strconcat("и", lines, RUSSIAN, NULL);
    g_autofree char *content = content_of("a.txt", text, "KOI8-R");
    assert_contains(content, RUSSIAN);
}

static void wide_text_needs_no_mark(void **state)
{
    const char *const texts[] = {FRENCH, RUSSIAN, (CHINESE "\n" CHINESE), "a 😀 b", NULL};
    for (const char *const *text = texts; *text; text++)
        for (const char *const *charset =
                 (const char *const[]){"UTF-16", "UTF-16LE", "UTF-16BE", "UTF-32", "UTF-32BE", NULL};
             *charset; charset++)
            assert_reads_back(*text, *charset);
}

static void text_that_leaves_ascii_late_is_still_decoded(void **state)
{
    for (gsize lead = 65500; lead < 65540; lead += 3) {
        g_autoptr(GString) text = g_string_new(NULL);
        while (text->len < lead)
            g_string_append_c(text, text->len % 50 == 49 ? '\n' : 'a');
        g_string_append(text, " " RUSSIAN);
        assert_reads_back(text->str, "windows-1251");
        assert_reads_back(text->str, "UTF-8");
    }
}

static void no_character_is_split_between_buffers(void **state)
{
    g_autoptr(GString) text = g_string_new("x");
    for (int i = 0; i < 1500; i++)
        g_string_append(text, JAPANESE "a");
    for (const char *const *charset = (const char *const[]){"UTF-8", "SHIFT_JIS", "ISO-2022-JP", "UTF-16", NULL};
         *charset; charset++)
        assert_reads_back(text->str, *charset);
}

static void a_stray_byte_does_not_spoil_utf8(void **state)
{
    const char *mixed = "Zürich Genève São Paulo caf\xe9";
    g_autofree char *utf8 = ds_charset_to_utf8(mixed, strlen(mixed), NULL);
    assert_string_equal(utf8, "Zürich Genève São Paulo café");
}

static void labels_and_code_pages_name_the_supersets_in_use(void **state)
{
    assert_string_equal(ds_charset_from_label("ISO_8859-1"), "windows-1252");
    assert_string_equal(ds_charset_from_label("ks_c_5601-1987"), "CP949");
    assert_string_equal(ds_charset_from_label("x-cp1251"), "windows-1251");
    assert_null(ds_charset_from_label("unknown-8bit"));
    assert_int_equal(ds_code_page_from_language(0x0804), 936);
    assert_int_equal(ds_code_page_from_language(0x0c04), 950);
    for (guint code_page = 1; code_page <= G_MAXUINT16; code_page++) {
        const char *charset = ds_charset_from_code_page(code_page);
        g_autofree char *converted = charset ? g_convert("a", 1, charset, "UTF-8", NULL, NULL, NULL) : NULL;
        assert_true(!charset || converted);
    }
}

static void binary_data_is_not_text(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    guint8 bytes[2048];
    for (int round = 0; round < 300; round++) {
        for (gsize i = 0; i < sizeof bytes; i++)
            bytes[i] = round % 3 && i % (round % 3 + 1) ? 0 : g_rand_int(random);
        assert_false(ds_charset_is_text(bytes, 128 + round * 6));
    }
    memset(bytes, 0, sizeof bytes);
    assert_false(ds_charset_is_text(bytes, sizeof bytes));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sentence_is_read_in_any_common_charset),
        cmocka_unit_test(a_word_or_two_are_read_by_their_spelling),
        cmocka_unit_test(the_language_of_the_plain_words_settles_a_doubt),
        cmocka_unit_test(a_word_that_stays_in_doubt_is_there_in_each_reading),
        cmocka_unit_test(an_early_word_does_not_bind_the_rest_of_a_long_text),
        cmocka_unit_test(wide_text_needs_no_mark),
        cmocka_unit_test(text_that_leaves_ascii_late_is_still_decoded),
        cmocka_unit_test(no_character_is_split_between_buffers),
        cmocka_unit_test(a_stray_byte_does_not_spoil_utf8),
        cmocka_unit_test(labels_and_code_pages_name_the_supersets_in_use),
        cmocka_unit_test(binary_data_is_not_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
