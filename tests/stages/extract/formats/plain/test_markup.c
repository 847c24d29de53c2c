#include <glib/gstdio.h>
#include <unistd.h>

#include "stages/extract/formats/plain/xml.h"
#include "tests/support/reading.h"
#include "tests/support/testing.h"

static void assert_markup_reads(const char *markup, DsState state, const char *content)
{
    g_autoptr(DsDocument) document = read_root("", markup, strlen(markup));
    assert_string_equal(document->content, content);
    assert_int_equal(document->state, state);
}

static void assert_page_reads(const char *body, const char *content)
{
    g_autofree char *page = g_strconcat("<html>", body, NULL);
    assert_markup_reads(page, DS_STATE_READ, content);
}

static void html_reads_as_a_browser_shows_it(void **state)
{
    assert_page_reads("<p>off<b>shore</b>\n  fund<br>next</p><table><td>a<td>b<tr><td>c",
                      "offshore fund\nnext\na\tb\nc");
    assert_page_reads("<script>if (a<b) x('</p>')</SCRIPT><style>p{}</style><!-- no -->yes", "yes");
    assert_page_reads("a<!-- ask <b>Ann</b>\n first -->b<!--[if mso]>96 dpi<![endif]--><!-- p {x: y} --><!-->c",
                      "abc\nask Ann first");
    assert_page_reads("1 < 2 &amp; caf&eacute; &#x17e;&#150;&nbsp;AT&T off&shy;shore", "1 < 2 & café ž– AT&T offshore");
    assert_page_reads("<![if !supportLists]>1.<![endif]><o:p></o:p></html>after", "1.after");
    assert_page_reads("<pre>a  b\r\nc</pre><img alt='a > b'><input value=typed><input type=hidden value=no>",
                      "a  b\nc\na > b typed");
    assert_page_reads("<title>never closed<p>text", "never closed\ntext");
}

static void link_targets_follow_the_text_once(void **state)
{
    assert_page_reads("see <a href='https://x.example/?a&amp;b'>the deed</a> now <a "
                      "href='https://x.example/?a&b'>again</a> <a href=http://y.example/>y.example</a>",
                      "see the deed now again y.example\nhttps://x.example/?a&b");
}

static void html_gives_its_charset_title_and_author(void **state)
{
    const char *page = "<html><meta http-equiv=Content-Type content='text/html; "
                       "charset=koi8-r'><title>\xc4\xc1</title><meta name=Author content=Ann>";
    g_autoptr(DsDocument) document = read_root("", page, strlen(page));
    assert_string_equal(ds_metadata_get(document->metadata, DS_META_TITLE), "да");
    assert_string_equal(ds_metadata_get(document->metadata, DS_META_CREATOR), "Ann");
}

static void markup_is_read_across_buffers(void **state)
{
    g_autoptr(GString) page = g_string_new("<html>");
    g_autoptr(GString) shown = g_string_new(NULL);
    for (int i = 0; i < 20000; i++) {
        g_string_append_printf(page, "<p class='%*s'>w&eacute;%d <!--x--><style>y</style>z</p>", i % 7, "", i);
        g_string_append_printf(shown, "%swé%d z", i ? "\n" : "", i);
    }
    assert_markup_reads(page->str, DS_STATE_READ, shown->str);
}

static void xml_gives_its_text_and_attributes(void **state)
{
    assert_markup_reads("<sms><m from='Ann' body='a &amp; b'/><n>one</n><n><![CDATA[<two>]]></n></sms>", DS_STATE_READ,
                        "Ann a & b\none\n<two>");
    assert_markup_reads("\n<?xml version='1.0' encoding='koi8-r'?><r>\xc4\xc1</r>", DS_STATE_READ, "да");
    assert_markup_reads("<table><row><c>1\x01x</c><c>2</c></row></table>", DS_STATE_READ, "1 x\n2");
    assert_markup_reads("<!DOCTYPE a [<!ENTITY firm 'Fonseca'>]><a b='&firm;'>&firm; &eacute;</a>", DS_STATE_READ,
                        "Fonseca Fonseca é");
    assert_markup_reads("<svg><style>x{}</style><text x='1'>off<tspan x='9'>shore</tspan></text></svg>", DS_STATE_READ,
                        "offshore");
    assert_markup_reads("<r><e n='data: 5 maggio'/></r>", DS_STATE_READ, "data: 5 maggio");
    assert_markup_reads("<rss><item>&lt;p>a&lt;/p>b</item></rss>", DS_STATE_READ, "a\nb");
}

static void damaged_xml_loses_no_words(void **state)
{
    assert_markup_reads("<e>one</e>\n<e n='x'>two</e>", DS_STATE_READ, "one\nx two");
    assert_markup_reads("<r>R&D < 5</r>", DS_STATE_READ, "R&D < 5");
    assert_markup_reads("<r><e>one</e><e>cut", DS_STATE_PARTIAL, "one\ncut");
}

static void external_entities_are_never_loaded(void **state)
{
    g_autofree char *path = NULL;
    close(g_file_open_tmp(NULL, &path, NULL));
    const char *const contents[] = {"hushword", "<!ENTITY e 'hushword'>", "<!ENTITY e 'hushword'>"};
    const char *const forms[] = {"<!DOCTYPE a [<!ENTITY e SYSTEM 'file://%s'>]><a>seen &e;</a>",
                                 "<!DOCTYPE a [<!ENTITY %% p SYSTEM 'file://%s'>%%p;]><a>seen &e;</a>",
                                 "<!DOCTYPE a SYSTEM 'file://%s'><a>seen &e;</a>"};
    for (gsize i = 0; i < G_N_ELEMENTS(forms); i++) {
        assert_true(g_file_set_contents(path, contents[i], -1, NULL));
        g_autofree char *xml = g_strdup_printf(forms[i], path);
        g_autoptr(DsDocument) document = read_root("", xml, strlen(xml));
        assert_contains(document->content, "seen");
        assert_lacks(document->content, "hushword");
    }
    g_unlink(path);
}

static void entities_cannot_blow_up(void **state)
{
    for (const char *const *use = (const char *const[]){"<a>&e30;</a>", "<a b='&e30;'/>", NULL}; *use; use++) {
        g_autoptr(GString) xml = g_string_new("<!DOCTYPE a [<!ENTITY e0 'ha'>");
        for (int i = 1; i <= 30; i++)
            g_string_append_printf(xml, "<!ENTITY e%d '&e%d;&e%d;&e%d;'>", i, i - 1, i - 1, i - 1);
        g_string_append_printf(xml, "]>%s", *use);
        g_autoptr(DsDocument) document = read_root("", xml->str, xml->len);
        assert_true(strlen(document->content) < 1 << 20);
        assert_contains(document->reason, "entities");
    }
}

static void log_start(DsXml *xml, const DsXmlElement *element, gpointer log)
{
    const char *value = ds_xml_attribute_ns(xml, 7, "v");
    g_string_append_printf(log, "<%s %d %u %s %d>", element->name, element->ns, element->depth, value ? value : "-",
                           (int)ds_xml_attribute_int(xml, "n", -1));
    if (g_str_equal(element->name, "skip"))
        ds_xml_skip(xml);
    if (g_str_equal(element->name, "stop"))
        ds_xml_stop(xml);
}

static void log_text(DsXml *xml, const char *utf8, gsize size, gpointer log)
{
    g_string_append_len(log, utf8, (gssize)size);
}

static void assert_parse_logs(const char *xml, gboolean sound, const char *expected)
{
    static const DsXmlNamespace namespaces[] = {{"urn:w", 7}, {NULL}};
    g_autoptr(GString) log = g_string_new(NULL);
    assert_int_equal(
        ds_xml_parse_bytes(xml, strlen(xml), &(DsXmlHandler){namespaces, log_start, .text = log_text}, log, NULL),
        sound);
    assert_string_equal(log->str, expected);
}

static void a_handler_gets_namespaces_and_can_skip_or_stop(void **state)
{
    assert_parse_logs("<x:a xmlns:x='urn:w' v='no' x:v='yes' n='4'><skip><b/>no</skip>t<stop/>no<", TRUE,
                      "<a 7 0 yes 4><skip 0 1 - -1>t<stop 0 1 - -1>");
}

static void a_handler_gets_what_follows_damage(void **state)
{
    assert_parse_logs("<a>x &bad; <b>R&amp;D</b></a>", FALSE, "<a 0 0 - -1>x  <b 0 1 - -1>R&D");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(html_reads_as_a_browser_shows_it),
        cmocka_unit_test(link_targets_follow_the_text_once),
        cmocka_unit_test(html_gives_its_charset_title_and_author),
        cmocka_unit_test(markup_is_read_across_buffers),
        cmocka_unit_test(xml_gives_its_text_and_attributes),
        cmocka_unit_test(damaged_xml_loses_no_words),
        cmocka_unit_test(external_entities_are_never_loaded),
        cmocka_unit_test(entities_cannot_blow_up),
        cmocka_unit_test(a_handler_gets_namespaces_and_can_skip_or_stop),
        cmocka_unit_test(a_handler_gets_what_follows_damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
