#include <zlib.h>

#include "stages/extract/formats/office_binary/ppt.h"
#include "tests/stages/extract/formats/office_binary/binary_fixtures.h"

#define DECK_TEXT "Title\nбокс\nAnn\nwhy?\nsay this\nsecond\non the master\nfooter"

static GString *container(guint instance, guint type, GString *records)
{
    return art_record(15, instance, type, records);
}

static GString *text_of(guint type, const char *text)
{
    GString *records = art_record(0, 0, RT_TEXT_HEADER_ATOM, put(NULL, "i", type));
    return put(records, "G", art_record(0, 0, RT_TEXT_CHARS_ATOM, put(NULL, "w", text)));
}

static GString *string_of(guint instance, const char *text)
{
    return art_record(0, instance, RT_CSTRING, put(NULL, "w", text));
}

static GString *entry_of(guint persist_id, guint slide_id)
{
    return art_record(0, 0, RT_SLIDE_PERSIST_ATOM, put(NULL, "izii", persist_id, 8, slide_id, 0));
}

static GString *embedded_file(void)
{
    GString *package = ole_package("note.txt", "the marker");
    g_autoptr(GString) storage =
        compound_of((OleStream[]){{"\001Ole10Native", put(NULL, "iG", (guint)package->len, package)}, {0}});
    guint8 compressed[1024];
    uLongf size = sizeof compressed;
    assert_int_equal(compress(compressed, &size, (const guint8 *)storage->str, storage->len), Z_OK);
    GString *body = g_string_append_len(put(NULL, "i", (guint)storage->len), (const char *)compressed, (gssize)size);
    return art_record(0, 1, RT_EXTERNAL_OLE_OBJECT_STG, body);
}

/* Appends one save: the objects, with persist ids from `first_id`, their directory and the edit. Returns its offset. */
static guint save(GString *stream, guint last_edit, guint first_id, GString **objects, guint count)
{
    GString *directory = put(NULL, "i", count << 20 | first_id);
    for (guint i = 0; i < count; i++) {
        put(directory, "i", (guint)stream->len);
        put(stream, "G", objects[i]);
    }
    guint directory_offset = stream->len;
    guint edit = put(stream, "G", art_record(0, 0, RT_PERSIST_DIRECTORY_ATOM, directory))->len;
    put(stream, "G", art_record(0, 0, RT_USER_EDIT_ATOM, put(NULL, "ziiiz", 8, last_edit, directory_offset, 1, 8)));
    return edit;
}

/* Its second slide was changed in a second save. */
static GString *deck(gboolean with_directory)
{
    GString *slides = put(entry_of(3, 256), "GG", text_of(0, "Title"), entry_of(2, 257));
    GString *embed =
        container(0, RT_EXTERNAL_OLE_EMBED, art_record(1, 0, RT_EXTERNAL_OLE_OBJECT_ATOM, put(NULL, "zi", 16, 6)));
    GString *document = put(
        container(0, RT_SLIDE_LIST_WITH_TEXT, slides), "GGGG", container(1, RT_SLIDE_LIST_WITH_TEXT, entry_of(4, 1)),
        container(2, RT_SLIDE_LIST_WITH_TEXT, entry_of(5, 300)),
        container(3, RT_HEADERS_FOOTERS, string_of(2, "footer")), container(0, RT_EXTERNAL_OBJECT_LIST, embed));
    GString *comment = container(0, RT_COMMENT10, put(string_of(0, "Ann"), "G", string_of(1, "why?")));
    GString *first = put(art_record(2, 0, RT_SLIDE_ATOM, put(NULL, "zi", 16, 300)), "GG", text_of(4, "бокс"),
                         art_record(0, 0, RT_BINARY_TAG_DATA_BLOB, comment));
    GString *master = put(text_of(0, "Click to edit"), "GG", text_of(4, "*"), text_of(4, "on the master"));
    GString *objects[] = {
        container(0, RT_DOCUMENT, document),  container(0, 0x3ee, text_of(4, "outdated")), container(0, 0x3ee, first),
        container(0, RT_MAIN_MASTER, master), container(0, 0x3f0, text_of(2, "say this")), embedded_file()};
    GString *stream = put(NULL, "");
    guint edit = save(stream, 0, 1, objects, G_N_ELEMENTS(objects));
    edit = save(stream, edit, 2, (GString *[]){container(0, 0x3ee, text_of(4, "second"))}, 1);
    GString *user = put(NULL, "zi", 16, with_directory ? edit : 1);
    return compound_of((OleStream[]){{"PowerPoint Document", stream}, {"Current User", user}, {0}});
}

static void slides_are_pages_with_their_notes_and_comments(void **state)
{
    g_autoptr(GPtrArray) documents = read_binary(deck(TRUE), NULL);
    const DsDocument *root = documents->pdata[0];
    assert_int_equal(root->state, DS_STATE_READ);
    assert_string_equal(root->content, DECK_TEXT);
    assert_int_equal(root->pages->len, 2);
    assert_true(g_str_has_prefix(root->content + g_array_index(root->pages, guint32, 1), "second"));
}

static void a_compressed_object_is_a_child(void **state)
{
    g_autoptr(GPtrArray) documents = read_binary(deck(TRUE), NULL);
    assert_int_equal(documents->len, 2);
    assert_string_equal(document_named(documents, "note.txt")->content, "the marker");
}

static void a_lost_directory_leaves_the_text_and_objects(void **state)
{
    g_autoptr(GPtrArray) documents = read_binary(deck(FALSE), NULL);
    const DsDocument *root = documents->pdata[0];
    assert_int_equal(root->state, DS_STATE_PARTIAL);
    g_auto(GStrv) lines = g_strsplit(DECK_TEXT, "\n", -1);
    for (GStrv line = lines; *line; line++)
        assert_contains(root->content, *line);
    assert_string_equal(document_named(documents, "note.txt")->content, "the marker");
}

static void macros_are_text_and_sounds_are_children(void **state)
{
    GString *macros = container(0, RT_VBA_INFO, art_record(2, 0, RT_VBA_INFO_ATOM, put(NULL, "iii", 2, 1, 2)));
    GString *sound = container(0, RT_SOUND, art_record(0, 0, RT_SOUND_DATA_BLOB, put(NULL, "s", "its bytes")));
    GString *project = compound_of((OleStream[]){{"VBA/dir", vba_dir()}, {"VBA/Module", vba_module("Beep")}, {0}});
    GString *objects[] = {
        container(0, RT_DOCUMENT, put(container(0, RT_LIST, macros), "G", container(5, RT_SOUND_COLLECTION, sound))),
        art_record(0, 0, RT_EXTERNAL_OLE_OBJECT_STG, project)};
    GString *stream = put(NULL, ""), *user = put(NULL, "zi", 16, save(stream, 0, 1, objects, 2));
    g_autoptr(GPtrArray) documents =
        read_binary(compound_of((OleStream[]){{DS_PPT_STREAM, stream}, {"Current User", user}, {0}}), NULL);
    assert_string_equal(document_named(documents, "file")->content, "Beep");
    assert_string_equal(document_named(documents, "object1")->content, "its bytes");
}

static GString *old_record(guint type, guint instance, GString *body)
{
    return put(NULL, "iiiiG", type, 0, (guint)body->len, instance, body);
}

static GString *old_slide(const char *text)
{
    GString *runs =
        put(old_record(2030, 47, put(NULL, "s", "formats")), "G", old_record(2030, 53, put(NULL, "s", text)));
    return old_record(1006, 0, put(old_record(1007, 0, put(NULL, "z", 32)), "G", old_record(2028, 0, runs)));
}

static GString *old_deck(guint cut)
{
    GString *stream = old_record(3, 0, old_record(1000, 0, put(old_slide("caf\xe9\rnoir"), "G", old_slide("second"))));
    g_string_truncate(stream, stream->len - cut);
    return compound_of((OleStream[]){{DS_PPT_STREAM, stream}, {"PersistentStorage Directory", put(NULL, "z", 8)}, {0}});
}

static void powerpoint_95_gives_its_slides_also_when_cut_short(void **state)
{
    assert_binary_reads(old_deck(0), DS_STATE_READ, "café\nnoir\nsecond");
    assert_binary_reads(old_deck(3), DS_STATE_PARTIAL, "café\nnoir\nsec");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slides_are_pages_with_their_notes_and_comments),
        cmocka_unit_test(a_compressed_object_is_a_child),
        cmocka_unit_test(a_lost_directory_leaves_the_text_and_objects),
        cmocka_unit_test(macros_are_text_and_sounds_are_children),
        cmocka_unit_test(powerpoint_95_gives_its_slides_also_when_cut_short),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
