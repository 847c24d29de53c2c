#include "stages/extract/formats/office_binary/ole.h"
#include "store/custom_properties.h"
#include "tests/stages/extract/formats/office_binary/binary_fixtures.h"

static DsOle *open_compound(const OleStream *streams)
{
    g_autoptr(GBytes) file = g_string_free_to_bytes(compound_of(streams));
    return ds_ole_new_bytes(file);
}

static GString *native_of(GString *data)
{
    return put(NULL, "iG", (guint)data->len, data);
}

static GString *document_with_objects(void)
{
    GString *table = NULL, *text = doc_stream("outer\r", &table);
    GString *sheet = biff_record(NULL, 0x204, put(NULL, "hhhhbs", 0, 0, 0, 5, 0, "inner"));
    return compound_of(
        (OleStream[]){{"WordDocument", text},
                      {"0Table", table},
                      {"ObjectPool/_1/Workbook", xls_stream(put(NULL, ""), sheet)},
                      {"ObjectPool/_1/MBD01/\001Ole10Native", native_of(ole_package("a.txt", "deepest"))},
                      {"ObjectPool/_2/\001Ole", put(NULL, "s", "only a link")},
                      {"ObjectPool/_3/CONTENTS", put(NULL, "s", "plain contents")},
                      {0}});
}

static void names_match_in_any_case(void **state)
{
    g_autoptr(DsOle) ole = open_compound((OleStream[]){{"Folder/Stream", put(NULL, "s", "abc")}, {0}});
    g_autoptr(GBytes) bytes = ds_ole_bytes(ds_ole_storage(ole, "FOLDER"), "stream");
    assert_int_equal(g_bytes_get_size(bytes), 3);
    assert_null(ds_ole_bytes(ole, "Folder"));
    assert_null(ds_ole_storage(ds_ole_storage(ole, "Folder"), "Stream"));
    assert_false(ds_ole_damaged(ole));
}

static void objects_are_children_at_any_depth(void **state)
{
    g_autoptr(GPtrArray) documents = read_binary(document_with_objects(), NULL);
    assert_int_equal(documents->len, 4);
    assert_string_equal(document_named(documents, "_1.xls")->content, "Hidden\ninner");
    assert_string_equal(document_named(documents, "a.txt")->parent_id, document_named(documents, "_1.xls")->id);
    assert_string_equal(document_named(documents, "a.txt")->content, "deepest");
    assert_string_equal(document_named(documents, "_3")->content, "plain contents");
}

static void an_embedded_storage_is_fetched_as_a_file_with_the_same_id(void **state)
{
    g_autoptr(GString) file = document_with_objects();
    g_autoptr(GPtrArray) documents = read_bytes("a.doc", file->str, file->len, NULL);
    g_autoptr(GPtrArray) resumed = read_bytes("a.doc", file->str, file->len, &(ReadOptions){.yield_always = TRUE});
    const DsDocument *object = document_named(documents, "_1.xls");
    assert_string_equal(object->id, document_named(resumed, "_1.xls")->id);
    g_autoptr(GBytes) bytes = fetch_original("a.doc", file->str, file->len, object);
    g_autoptr(DsDocument) alone = read_root("b", g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    assert_string_equal(alone->digest, object->digest);
    assert_string_equal(alone->content, object->content);
}

static void a_package_prefers_its_unicode_label(void **state)
{
    GString *package = put(ole_package("?.txt", "text"), "iiw", 0, 5, "Я.txt");
    g_autoptr(GPtrArray) documents =
        read_binary(compound_of((OleStream[]){{"\001Ole10Native", native_of(package)}, {0}}), NULL);
    assert_string_equal(document_named(documents, "Я.txt")->content, "text");
}

static void summary_properties_are_metadata(void **state)
{
    GString *summary =
        put(NULL, "hhiziiiiii", 0xfffe, 0, 0x20005, 16, 1, 0xf29f85e0, 0x10684ff9, 0x000891ab, 0xd9b3272b, 48);
    put(summary, "iiiiiiii", 64, 3, 1, 32, 4, 40, 12, 52);
    put(summary, "iiiisbiii", 2, 1251, 30, 4, "\xdf\xed\xe0", 0, 64, 0x256d4000, 0x01bf53eb);
    g_autoptr(DsOle) ole = open_compound((OleStream[]){{"\005SummaryInformation", summary}, {0}});
    g_autoptr(DsMetadata) metadata = ds_metadata_new();
    ds_ole_describe(ole, metadata);
    assert_string_equal(ds_metadata_get(metadata, DS_META_CREATOR), "Яна");
    assert_string_equal(ds_metadata_get(metadata, DS_META_CREATED), "2000-01-01T00:00:00Z");
}

static void another_kind_is_named_and_unsupported(void **state)
{
    g_autoptr(GPtrArray) documents = read_binary(compound_of((OleStream[]){{"Props14", put(NULL, "z", 8)}, {0}}), NULL);
    const DsDocument *root = documents->pdata[0];
    assert_string_equal(root->content_type, "application/vnd.ms-project");
    assert_int_equal(root->state, DS_STATE_UNSUPPORTED);
}

static void user_defined_properties_keep_their_names(void **state)
{
    GString *stream = put(NULL, "hhiziizi", 0xfffe, 0, 0x20005, 16, 2, 0xd5cdd502, 12, 68);
    put(stream, "iziii", 0xd5cdd505, 12, 76, 8, 0);
    put(stream, "iiiiiiiiii", 128, 4, 1, 40, 0, 48, 2, 96, 3, 116);
    put(stream, "iiiiiw@iiw@", 2, 1200, 2, 2, 3, "To", 76 + 68, 3, 4, "Fee", 76 + 96);
    put(stream, "iiw@id", 31, 4, "Яна", 76 + 116, 5, 12.5);
    g_autoptr(DsOle) ole = open_compound((OleStream[]){{"\005DocumentSummaryInformation", stream}, {0}});
    g_autoptr(DsMetadata) metadata = ds_metadata_new();
    ds_ole_describe(ole, metadata);
    assert_int_equal(metadata->len, 2);
    assert_string_equal(ds_metadata_get(metadata, DS_META_CUSTOM), "To: Яна");
    assert_string_equal(g_array_index(metadata, DsMetadataEntry, 1).value, "Fee: 12.5");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_match_in_any_case),
        cmocka_unit_test(objects_are_children_at_any_depth),
        cmocka_unit_test(an_embedded_storage_is_fetched_as_a_file_with_the_same_id),
        cmocka_unit_test(a_package_prefers_its_unicode_label),
        cmocka_unit_test(summary_properties_are_metadata),
        cmocka_unit_test(another_kind_is_named_and_unsupported),
        cmocka_unit_test(user_defined_properties_keep_their_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
