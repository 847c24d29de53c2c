#include <zlib.h>

#include "tests/stages/extract/formats/office_binary/binary_fixtures.h"

static GString *project_of(GString *module)
{
    return compound_of((OleStream[]){{"VBA/dir", vba_dir()}, {"VBA/Module", module}, {0}});
}

static void source_is_read_in_its_code_page_without_its_attributes(void **state)
{
    GString *module = vba_module("Attribute VB_Name = \"Module\"\r\nSub Pay()\r\n  ' \xe4\xe0\r\nEnd Sub\r\n");
    assert_binary_reads(project_of(module), DS_STATE_READ, "Sub Pay()\n  ' да\nEnd Sub");
}

static void a_copy_token_widens_its_offset_after_sixteen_bytes(void **state)
{
    GString *tokens = put(NULL, "bshsh", 0x88, "abc", 2 << 12 | 7, "def", 15 << 12 | 0);
    put(tokens, "bh", 1, 5 << 11 | 0);
    GString *module = put(NULL, "sbhG", "cache", 1, 0xb000 | (guint)(tokens->len - 1), tokens);
    assert_binary_reads(project_of(module), DS_STATE_READ, "abcabcabcabcadefabcdef");
}

static void a_copy_from_before_the_start_is_damage(void **state)
{
    GString *module = put(NULL, "sbhbsh", "cache", 1, 0xb006, 0x10, "kept", 9 << 12);
    assert_binary_reads(project_of(module), DS_STATE_PARTIAL, "kept");
}

static void macros_follow_a_documents_text(void **state)
{
    GString *table = NULL, *stream = doc_stream("body\r", &table);
    GString *file = compound_of((OleStream[]){{"WordDocument", stream},
                                              {"0Table", table},
                                              {"Macros/VBA/dir", vba_dir()},
                                              {"Macros/VBA/Module", vba_module("Kill ledger")},
                                              {0}});
    assert_binary_reads(file, DS_STATE_READ, "body\nKill ledger");
}

static void word_2003_xml_holds_its_macros_as_active_mime(void **state)
{
    g_autoptr(GString) project = project_of(vba_module("Kill ledger"));
    guint8 wrapped[4096] = "ActiveMime";
    uLongf size = sizeof wrapped - 50;
    wrapped[30] = 4;
    assert_int_equal(compress(wrapped + 50, &size, (const guint8 *)project->str, project->len), Z_OK);
    g_autofree char *base64 = g_base64_encode(wrapped, 50 + size);
    assert_binary_reads(put(NULL, "sss",
                            "<wordDocument xmlns='http://schemas.microsoft.com/office/word/2003/wordml'>"
                            "<docSuppData><binData name='editdata.mso'>",
                            base64, "</binData></docSuppData></wordDocument>"),
                        DS_STATE_READ, "Kill ledger");
}

/* With a font, a label and a strip of tabs, whose data is `objects`; and a frame inside. */
static GString *project_with_dialog(GString *objects)
{
    GString *form = put(NULL, "hhii", 0x400, 8, 1 << 20, 0xffff);
    put(form, "izzbsh", 0x0be35203, 12, 10, 6, "Tahoma", 0);
    put(form, "iibbbb", 2, 56, 0, 0x82, 1, 0);
    put(form, "hhiiiiiss", 0, 28, 0x8a1, 0x80000004, 16, 21, 0x80000004, "Name", "hint");
    put(form, "hhiiii", 0, 16, 0xa4, 2, 32, 18);
    GString *frame = put(NULL, "hhiiiwii", 0x400, 16, 1 << 19 | 1 << 6, 0x8000, 4, "Да", 0, 0);
    return compound_of((OleStream[]){{"VBA/dir", vba_dir()},
                                     {"VBA/Module", vba_module("Beep")},
                                     {"Form/\003VBFrame", put(NULL, "s", "Begin\r\n   Caption  =  \"\xdf\"\r\nEnd")},
                                     {"Form/f", form},
                                     {"Form/o", objects},
                                     {"Form/i01/f", frame},
                                     {"Form/i01/o", put(NULL, "z", 4)},
                                     {0}});
}

static void a_dialog_gives_its_title_and_captions(void **state)
{
    GString *objects = put(NULL, "hhiis", 0x200, 12, 1 << 3, 0x80000004, "Paid");
    put(objects, "hhiiisziwz", 0x200, 24, 1 << 5, 16, 0x80000003, "One", 1, 2, "Ян", 4);
    assert_binary_reads(project_with_dialog(objects), DS_STATE_READ, "Beep\nЯ\nhint\nPaid\nOne\nЯн\nДа");
}

static void a_dialog_without_its_controls_is_damage(void **state)
{
    assert_binary_reads(project_with_dialog(put(NULL, "z", 4)), DS_STATE_PARTIAL, "Beep\nЯ\nhint\nДа");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(source_is_read_in_its_code_page_without_its_attributes),
        cmocka_unit_test(a_copy_token_widens_its_offset_after_sixteen_bytes),
        cmocka_unit_test(a_copy_from_before_the_start_is_damage),
        cmocka_unit_test(macros_follow_a_documents_text),
        cmocka_unit_test(word_2003_xml_holds_its_macros_as_active_mime),
        cmocka_unit_test(a_dialog_gives_its_title_and_captions),
        cmocka_unit_test(a_dialog_without_its_controls_is_damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
