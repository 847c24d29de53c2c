#include "store/category.h"
#include "store/document_json.h"
#include "store/fields.h"
#include "store/json.h"
#include "store/language.h"
#include "tests/support/testing.h"

static DsDocument *new_mail(void)
{
    DsDocument *document = ds_document_new();
    document->id = g_strdup("abc");
    document->path = g_strdup("/leak/caf\xe9/a.eml");
    document->name = g_strdup("a.eml");
    document->locator = g_strdup("1/2");
    document->content_type = g_strdup("message/rfc822");
    document->encoding = g_strdup("CP1251");
    document->content = g_strdup("é😀");
    document->extracted = 1769850300007;
    document->version = 77;
    ds_metadata_add(document->metadata, DS_META_SUBJECT, "Réunion \t Straße");
    return document;
}

static json_object *exported(const DsDocument *document)
{
    g_autoptr(GString) out = g_string_new(NULL);
    ds_document_json(out, document);
    json_object *json = ds_json_parse(out->str, out->len);
    assert_non_null(json);
    return json;
}

static void test_a_document_has_datashares_fields(void **state)
{
    g_autoptr(DsDocument) document = new_mail();
    g_autoptr(json_object) json = exported(document);
    assert_string_equal(ds_json_get_string(json, "dirname"), "/leak/caf\uFFFDE9");
    assert_string_equal(ds_json_get_string(json, "rootDocument"), "abc");
    assert_string_equal(ds_json_get_string(json, "titleNorm"), "reunion strasse");
    assert_string_equal(ds_json_get_string(json, "contentTypeCategory"), "EMAIL");
    assert_string_equal(ds_json_get_string(json, "contentEncoding"), "windows-1251");
    assert_string_equal(ds_json_get_string(json, "language"), "UNKNOWN");
    assert_string_equal(ds_json_get_string(json, "extractionDate"), "2026-01-31T09:05:00.007Z");
    assert_string_equal(ds_json_get_string(json, "metadata.tika_metadata_resourcename"), "a.eml");
    assert_int_equal(ds_json_get_int(json, "contentTextLength"), 3);
    assert_string_equal(ds_json_get_string(json, "ds.state"), "read");
    assert_null(ds_json_get(json, "ds.locator"));
    assert_null(ds_json_get(json, "ds.version"));
}

static void test_metadata_keys_are_normalised_joined_or_dropped(void **state)
{
    static const char *const entries[][2] = {
        {DS_META_TO, "a"},
        {"custom:x", "dropped"},
        {"Message:Raw-Header:X-Mailer", "dropped"},
        {"Message.To", "b"},
        {"seen", "2020-01-01T00:00:00Z"},
        {"seen", "2021-01-01T00:00:00Z"},
        {DS_META_CREATED, "1969-12-31T23:00:00-01:00"},
        {DS_META_CREATED, "2021-01-01T00:00:00Z"},
    };
    g_autoptr(DsDocument) document = new_mail();
    for (gsize i = 0; i < G_N_ELEMENTS(entries); i++)
        ds_metadata_add(document->metadata, entries[i][0], entries[i][1]);
    g_autoptr(json_object) json = exported(document);
    assert_lacks(json_object_to_json_string(json), "dropped");
    assert_string_equal(ds_json_get_string(json, "metadata.tika_metadata_message_to"), "a,b");
    assert_int_equal(ds_json_length(ds_json_get(json, "metadata.tika_metadata_seen")), 2);
    assert_string_equal(ds_json_get_string(json, "metadata.tika_metadata_dcterms_created"), entries[6][1]);
    assert_string_equal(ds_json_get_string(json, "metadata.tika_metadata_dcterms_created_iso8601"),
                        "1970-01-01T00:00:00Z");
}

static void test_any_text_survives_escaping_without_control_characters(void **state)
{
    static const gunichar alphabet[] = {'a', 'b', ' ', '"', '\\', '\n', 1, 0x7f, 0x9b, 0xa9, 0x4e2d, 0x1f600};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (guint round = 0; round < 200; round++) {
        g_autoptr(GString) text = g_string_new(NULL);
        g_autoptr(GString) out = g_string_new(NULL);
        for (gint i = g_rand_int_range(random, 0, 9000); i > 0; i--)
            g_string_append_unichar(text, alphabet[g_rand_int_range(random, 0, 1 + round % G_N_ELEMENTS(alphabet))]);
        ds_json_string(out, text->str);
        g_autoptr(json_object) parsed = ds_json_parse(out->str, out->len);
        assert_string_equal(json_object_get_string(parsed), text->str);
        for (const char *at = out->str; *at; at = g_utf8_next_char(at))
            assert_false(g_unichar_iscntrl(g_utf8_get_char(at)));
    }
}

static void test_an_escaped_path_gives_back_its_bytes(void **state)
{
    static const char *const paths[] = {"/a\xe9", "/a\uFFFDE9", "/a\uFFFD\xe9", "/a\xed\xa0\x80", "/a\xc3"};
    for (gsize i = 0; i < G_N_ELEMENTS(paths); i++) {
        g_autofree char *escaped = ds_path_escape(paths[i]);
        g_autofree char *bytes = ds_path_unescape(escaped);
        assert_true(g_utf8_validate(escaped, -1, NULL));
        assert_string_equal(bytes, paths[i]);
    }
    g_autofree char *ordinary = ds_path_escape("/50% a\\b/caf\uFFFD.txt");
    assert_string_equal(ordinary, "/50% a\\b/caf\uFFFD.txt");
}

static void test_a_duplicate_names_its_path_as_a_uri(void **state)
{
    g_autoptr(GString) out = g_string_new(NULL);
    ds_duplicate_json(out, &(DsDuplicate){.id = "d", .path = "/a b/é#", .document_id = "abc"});
    g_autoptr(json_object) json = ds_json_parse(out->str, out->len);
    assert_string_equal(ds_json_get_string(json, "path"), "file:///a%20b/%C3%A9%23");
    assert_string_equal(ds_json_get_string(json, "join.parent"), "abc");
}

static void test_other_scripts_are_spelled_in_ascii(void **state)
{
    g_autofree char *norm = ds_norm(" Иван  Łódź ");
    assert_string_equal(norm, "ivan lodz");
    g_autofree char *latin = ds_norm("Müller’s ﬁne – Zoe\u0308?");
    assert_string_equal(latin, "muller's fine - zoe?");
    g_autofree char *letters = ds_norm("Łódź Straße Ærø");
    assert_string_equal(letters, "lodz strasse aero");
}

static void test_languages_and_categories_are_found_in_any_case(void **state)
{
    assert_string_equal(ds_language_name("Fra"), "FRENCH");
    assert_string_equal(ds_language_name("ro"), "ROMANIAN");
    assert_string_equal(ds_language_name("klingon"), "UNKNOWN");
    assert_string_equal(ds_language_code("GERMAN"), "de");
    assert_string_equal(ds_category("application/vnd.ms-excel.sheet.macroEnabled.12"), "SPREADSHEET");
    assert_string_equal(ds_category("image/png"), "IMAGE");
    assert_string_equal(ds_category("application/pdfx"), "OTHER");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_document_has_datashares_fields),
        cmocka_unit_test(test_metadata_keys_are_normalised_joined_or_dropped),
        cmocka_unit_test(test_any_text_survives_escaping_without_control_characters),
        cmocka_unit_test(test_an_escaped_path_gives_back_its_bytes),
        cmocka_unit_test(test_a_duplicate_names_its_path_as_a_uri),
        cmocka_unit_test(test_other_scripts_are_spelled_in_ascii),
        cmocka_unit_test(test_languages_and_categories_are_found_in_any_case),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
