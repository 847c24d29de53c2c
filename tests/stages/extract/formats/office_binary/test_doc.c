#include "tests/stages/extract/formats/office_binary/binary_fixtures.h"

#define TEXT_START 0x400
#define FIRST_FREE_PAGE 4

typedef struct {
    GString *main, *table;
} Doc;

static Doc doc_of(const char *text)
{
    Doc doc = {0};
    doc.main = doc_stream(text, &doc.table);
    return doc;
}

/* Takes `part`. `index` is its place in FibRgFcLcb97. */
static void add_part(Doc doc, guint index, GString *part)
{
    patch_u32(doc.main, 0x9a + 8 * index, doc.table->len);
    patch_u32(doc.main, 0x9e + 8 * index, part->len);
    put(doc.table, "G", part);
}

/* Gives the characters from `first` up to `end` these properties, which are taken, as characters or as paragraphs. */
static void format_range(Doc doc, gboolean paragraphs, guint first, guint end, GString *properties)
{
    guint number = FIRST_FREE_PAGE + paragraphs, size = paragraphs ? properties->len / 2 + 1 : properties->len;
    g_autoptr(GString) page =
        put(NULL, "iib@bG@b", TEXT_START + 2 * first, TEXT_START + 2 * end, 100, 200, size, properties, 511, 1);
    g_string_overwrite_len(doc.main, 512 * number, page->str, 512);
    add_part(doc, 12 + paragraphs, put(NULL, "iii", TEXT_START, TEXT_START + 2 * end, number));
}

static GString *file_of(Doc doc)
{
    return compound_of((OleStream[]){{"WordDocument", doc.main}, {"0Table", doc.table}, {0}});
}

static void pieces_are_read_in_the_order_of_the_text(void **state)
{
    Doc doc = doc_of("Привет ");
    g_string_overwrite(doc.main, 0x600, "caf\xe9 \x93ok\x94\r");
    add_part(doc, 33,
             put(NULL, "bhzbiiiihihhih", 1, 3, 3, 2, 28, 0, 5, 11, 0, 0x40000000 | 0xc00, 0, 0, TEXT_START, 0));
    assert_binary_reads(file_of(doc), DS_STATE_READ, "café Привет");
}

static void fields_show_their_results_and_targets(void **state)
{
    assert_binary_reads(file_of(doc_of("see \023HYPERLINK \"http://a.example/\023REF b\024x\025\"\024this\025 page\r"
                                       "\023PAGE\0247\025 \023MACROBUTTON None Your name\025\r")),
                        DS_STATE_READ, "see this page\nhttp://a.example/x\n7 Your name");
}

static void an_unended_field_hides_nothing(void **state)
{
    assert_binary_reads(file_of(doc_of("a \023lost\rmore\r")), DS_STATE_READ, "a lost\nmore");
}

static void cells_and_hyphens_are_plain_text(void **state)
{
    assert_binary_reads(file_of(doc_of("off\037shore\ae\036mail\a\anext\r")), DS_STATE_READ, "offshore\te-mail\nnext");
}

static void deleted_text_follows_its_paragraph(void **state)
{
    Doc doc = doc_of("pay AnnBob now\rend\r");
    format_range(doc, FALSE, 4, 7, put(NULL, "hb", 0x0800, 1));
    assert_binary_reads(file_of(doc), DS_STATE_READ, "pay Bob now\nAnn\nend");
}

static void list_paragraphs_get_their_numbers(void **state)
{
    Doc doc = doc_of("one\rtwo\rplain\r");
    format_range(doc, TRUE, 0, 8, put(NULL, "hhhb", 0, 0x460b, 1, 0));
    add_part(doc, 73, put(NULL, "hi@b@", 1, 77, 28, 1, 30));
    put(doc.table, "ibzhhw", 3, 1, 23, 2, 0, ")");
    add_part(doc, 74, put(NULL, "iizi", 1, 77, 12, 0));
    assert_binary_reads(file_of(doc), DS_STATE_READ, "III) one\nIV) two\nplain");
}

static void drawings_give_word_art_and_the_text_of_metafiles(void **state)
{
    Doc doc = doc_of("body\r");
    GString *blip = art_record(0, 0x216, 0xf01b, put(NULL, "zbbG", 48, 0xfe, 0xfe, wmf_drawing("drawn")));
    GString *store = art_record(15, 0, 0xf000, art_record(2, 3, 0xf007, put(NULL, "zG", 36, blip)));
    GString *shape = art_record(3, 2, 0xf00b, put(NULL, "hihiw", 0x80c0, 10, 0x4104, 1, "DRAFT"));
    add_part(doc, 50, put(store, "bG", 0, art_record(15, 0, 0xf002, shape)));
    assert_binary_reads(file_of(doc), DS_STATE_READ, "body\nDRAFT\ndrawn");
}

static GString *old_stream(guint ident, guint version, guint language, const char *text)
{
    return put(NULL, "hhhh@ii@s", ident, version, 0, language, 0x18, 0x300, 0x300 + (guint)strlen(text), 0x300, text);
}

static void word_6_is_read_in_the_code_page_of_its_language(void **state)
{
    GString *file = compound_of((OleStream[]){{"WordDocument", old_stream(0xa5dc, 101, 0x419, "\xc4\xe0\r")}, {0}});
    assert_binary_reads(file, DS_STATE_READ, "Да");
}

/* With a table of keys before that of its one macro, which is locked. `size` is added to the macro's own. */
static GString *word_6_with_macro(guint size)
{
    g_autoptr(GString) macro = put(NULL, "hbbbb", 1, 0x64, 0x1b, 0x69, 4);
    put(macro, "sbbhbbsbbhbbs", "MAIN", 0x64, 0x67, 0x6a6a, 0x6a, 4, "\xc4\xe0 x", 0x12, 0x6c, 4711, 0x6b, 4, "note");
    for (gsize i = 0; i < macro->len; i++)
        macro->str[i] ^= 0x5a;
    GString *commands =
        put(NULL, "bbhzbhbbziii", 0xff, 3, 1, 14, 1, 1, 0x55, 0x5a, 10, (guint)macro->len + size, 0, 0x500);
    put(commands, "bhhbsbb", 0x11, 1, 0, 8, "AutoOpen", 0, 0x40);
    GString *stream = old_stream(0xa5dc, 101, 0x419, "body\r");
    patch_u32(stream, 0x118, 0x400);
    patch_u32(stream, 0x11c, commands->len);
    return compound_of((OleStream[]){{"WordDocument", put(stream, "@G@g", 0x400, commands, 0x500, macro)}, {0}});
}

static void wordbasic_gives_its_names_strings_and_comments(void **state)
{
    assert_binary_reads(word_6_with_macro(0), DS_STATE_READ, "body\nMAIN\nДа x 4711 note\nAutoOpen");
    assert_binary_reads(word_6_with_macro(9), DS_STATE_PARTIAL, "body\nMAIN\nДа x 4711 note\nAutoOpen");
}

static void the_macros_of_word_2_are_a_gap(void **state)
{
    GString *stream = old_stream(0xa5db, 45, 0x40c, "body");
    patch_u32(stream, 0x58 + 6 * 26 + 4, 12);
    assert_binary_reads(stream, DS_STATE_PARTIAL, "body");
}

static void word_2_is_a_bare_stream(void **state)
{
    assert_binary_reads(old_stream(0xa5db, 45, 0x40c, "d\xe9j\xe0\r\nvu\r\n"), DS_STATE_READ, "déjà\nvu");
}

static void a_lost_table_stream_leaves_the_text(void **state)
{
    Doc doc = doc_of("still here\r");
    g_string_truncate(doc.table, 0);
    assert_binary_reads(file_of(doc), DS_STATE_PARTIAL, "still here");
}

static void a_file_cut_before_its_directory_leaves_the_text(void **state)
{
    GString *file = file_of(doc_of("still here, but not this\r"));
    assert_binary_reads(g_string_truncate(file, 512 + TEXT_START + 20), DS_STATE_PARTIAL, "still here");
}

static void every_cut_of_a_file_is_whole_or_says_so(void **state)
{
    g_autoptr(GString) file = file_of(doc_of("the whole text\r"));
    for (gsize size = 8; size < file->len; size += 61) {
        g_autoptr(DsDocument) root = read_root("cut.doc", file->str, size);
        assert_true(root->state == DS_STATE_READ ? g_str_equal(root->content, "the whole text") : root->reason != NULL);
    }
}

static void a_rights_managed_document_is_locked(void **state)
{
    Doc doc = doc_of("Permission is restricted\r");
    GString *file = compound_of(
        (OleStream[]){{"WordDocument", doc.main}, {"0Table", doc.table}, {"\tDRMContent", put(NULL, "z", 32)}, {0}});
    assert_binary_reads(file, DS_STATE_LOCKED, "");
}

static void pieces_that_repeat_one_text_cannot_multiply_it_without_end(void **state)
{
    enum {
        PIECES = 1000,
        LENGTH = 1000
    };
    g_autofree char *text = g_strnfill(LENGTH, 'a');
    Doc doc = doc_of(text);
    GString *clx = put(NULL, "bi", 2, 12 * PIECES + 4);
    for (guint i = 0; i <= PIECES; i++)
        put(clx, "i", i * LENGTH);
    for (guint i = 0; i < PIECES; i++)
        put(clx, "hih", 0, TEXT_START, 0);
    add_part(doc, 33, clx);
    g_autoptr(GPtrArray) documents = read_binary(file_of(doc), NULL);
    const DsDocument *root = documents->pdata[0];
    assert_int_equal(root->state, DS_STATE_PARTIAL);
    assert_in_range(strlen(root->content), LENGTH, PIECES * LENGTH / 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pieces_are_read_in_the_order_of_the_text),
        cmocka_unit_test(fields_show_their_results_and_targets),
        cmocka_unit_test(an_unended_field_hides_nothing),
        cmocka_unit_test(cells_and_hyphens_are_plain_text),
        cmocka_unit_test(deleted_text_follows_its_paragraph),
        cmocka_unit_test(list_paragraphs_get_their_numbers),
        cmocka_unit_test(drawings_give_word_art_and_the_text_of_metafiles),
        cmocka_unit_test(word_6_is_read_in_the_code_page_of_its_language),
        cmocka_unit_test(wordbasic_gives_its_names_strings_and_comments),
        cmocka_unit_test(the_macros_of_word_2_are_a_gap),
        cmocka_unit_test(word_2_is_a_bare_stream),
        cmocka_unit_test(a_lost_table_stream_leaves_the_text),
        cmocka_unit_test(a_file_cut_before_its_directory_leaves_the_text),
        cmocka_unit_test(every_cut_of_a_file_is_whole_or_says_so),
        cmocka_unit_test(a_rights_managed_document_is_locked),
        cmocka_unit_test(pieces_that_repeat_one_text_cannot_multiply_it_without_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
