/* What holds for an item in any of Outlook's files. */
#include "tests/stages/extract/formats/office_xml/packages.h"
#include "tests/stages/extract/formats/outlook/items.h"

typedef enum {
    MSG,
    TNEF,
    PST,
    KINDS = PST + PST_KINDS,
} Kind;

/* The item's document comes first. */
static GPtrArray *read_as(Kind kind, TestItem *item)
{
    GString *file = kind == MSG    ? msg_of(item)
                    : kind == TNEF ? tnef_of(item)
                                   : pst_of((TestItem *[]){item, NULL}, kind - PST);
    GPtrArray *documents = read_binary(file, NULL);
    if (kind >= PST)
        g_ptr_array_remove_index(documents, 0);
    return documents;
}

static void assert_every_kind_reads(TestItem *item, DsState state, const char *content)
{
    for (Kind kind = 0; kind < KINDS; kind++) {
        g_autoptr(GPtrArray) documents = read_as(kind, item);
        const DsDocument *document = documents->pdata[0];
        assert_string_equal(document->content, content);
        assert_int_equal(document->state, state);
    }
}

static void the_envelope_becomes_metadata(void **state)
{
    g_autoptr(TestItem) item =
        item_of(DS_SUBJECT, "\x01\x05RE: Zürich", DS_SENDER_NAME, "Ann Lee", DS_SENDER_EMAIL_ADDRESS, "/O=FIRM/CN=ANN",
                DS_SENDER_SMTP_ADDRESS, "ann@firm.example", DS_INTERNET_MESSAGE_ID, "<1@firm>", 0);
    ds_properties_add_time(item->properties, DS_CREATION_TIME, 1700000000);
    ds_properties_add_time(item->properties, DS_CLIENT_SUBMIT_TIME, 1000000000);
    item_add_recipient(item, DS_RECIPIENT_TO, "'Bo'", "bo@bank.example");
    item_add_recipient(item, DS_RECIPIENT_BCC, "Cy", "cy@bank.example");
    for (Kind kind = 0; kind < KINDS; kind++) {
        g_autoptr(GPtrArray) documents = read_as(kind, item);
        const DsMetadata *metadata = ((DsDocument *)documents->pdata[0])->metadata;
        assert_string_equal(ds_metadata_get(metadata, DS_META_SUBJECT), "RE: Zürich");
        assert_string_equal(ds_metadata_get(metadata, DS_META_FROM), "Ann Lee <ann@firm.example>");
        assert_string_equal(ds_metadata_get(metadata, DS_META_TO), "Bo <bo@bank.example>");
        assert_string_equal(ds_metadata_get(metadata, DS_META_BCC), "Cy <cy@bank.example>");
        assert_string_equal(ds_metadata_get(metadata, DS_META_CREATED), "2001-09-09T01:46:40Z");
        assert_string_equal(ds_metadata_get(metadata, DS_META_RAW_HEADER_PREFIX "Message-ID"), "<1@firm>");
    }
}

static void who_sent_it_for_another_is_kept(void **state)
{
    g_autoptr(TestItem) item =
        item_of(DS_SENT_REPRESENTING_NAME, "Ann", DS_SENDER_NAME, "Bo", DS_SENDER_SMTP_ADDRESS, "bo@firm.example", 0);
    for (Kind kind = 0; kind < KINDS; kind++) {
        g_autoptr(GPtrArray) documents = read_as(kind, item);
        const DsMetadata *metadata = ((DsDocument *)documents->pdata[0])->metadata;
        assert_string_equal(ds_metadata_get(metadata, DS_META_FROM), "Ann");
        assert_string_equal(ds_metadata_get(metadata, DS_META_RAW_HEADER_PREFIX "Sender"), "Bo <bo@firm.example>");
    }
}

static void transport_headers_give_the_addresses_that_exchange_hides(void **state)
{
    g_autoptr(TestItem) item =
        item_of(DS_SENDER_NAME, "Ann", DS_TRANSPORT_MESSAGE_HEADERS,
                "Microsoft Mail Internet Headers Version 2.0\r\nFrom: Ann <ann@firm.example>\r\nTo: Bo "
                "<bo@firm.example>\r\nX-Originating-IP: [192.0.2.1]\r\n\r\n",
                0);
    item_add_recipient(item, DS_RECIPIENT_TO, "Bo", "/O=FIRM/CN=BO");
    g_autoptr(GPtrArray) documents = read_as(PST, item);
    const DsMetadata *metadata = ((DsDocument *)documents->pdata[0])->metadata;
    assert_string_equal(ds_metadata_get(metadata, DS_META_FROM_EMAIL), "ann@firm.example");
    assert_string_equal(ds_metadata_get(metadata, DS_META_TO), "Bo <bo@firm.example>");
    assert_string_equal(ds_metadata_get(metadata, "meta:user-defined"), "X-Originating-IP: [192.0.2.1]");
}

static void recipients_replace_a_transport_header_without_addresses(void **state)
{
    g_autoptr(TestItem) item = item_of(DS_TRANSPORT_MESSAGE_HEADERS, "To: Board\r\n", 0);
    item_add_recipient(item, DS_RECIPIENT_TO, "Bo", "/O=FIRM/CN=BO");
    item_add_recipient(item, DS_RECIPIENT_TO, "Cy", "/O=FIRM/CN=CY");
    assert_binary_reads(msg_of(item), DS_STATE_READ, "To: Bo; Cy");
}

static void a_saved_message_starts_with_its_envelope(void **state)
{
    g_autoptr(TestItem) item = item_of(DS_SUBJECT, "Fees", DS_SENDER_NAME, "Ann", DS_BODY, "Paid.", 0);
    item_add_recipient(item, DS_RECIPIENT_CC, "Bo", "bo@x.example");
    item_add_recipient(item, DS_RECIPIENT_CC, "Cy", "cy@x.example");
    assert_binary_reads(msg_of(item), DS_STATE_READ,
                        "Fees\nFrom: Ann\nCc: Bo <bo@x.example>; Cy <cy@x.example>\nPaid.");
}

static void a_body_of_compressed_rtf_alone_is_the_items_own_text(void **state)
{
    g_autoptr(TestItem) item = item_of(DS_MESSAGE_CLASS, "IPM.Note", 0);
    item_add_bytes(item, DS_RTF_COMPRESSED, DS_PT_BINARY,
                   compressed_rtf("{\\rtf1\\ansi the {\\b quillmarsh} account}"));
    assert_every_kind_reads(item, DS_STATE_READ, "the quillmarsh account");
}

static void rtf_that_is_cut_short_gives_a_partial_item(void **state)
{
    g_autoptr(TestItem) item = item_of(DS_MESSAGE_CLASS, "IPM.Note", 0);
    GString *rtf = compressed_rtf("{\\rtf1\\ansi kept                 lost}");
    item_add_bytes(item, DS_RTF_COMPRESSED, DS_PT_BINARY, g_string_truncate(rtf, rtf->len - 14));
    assert_every_kind_reads(item, DS_STATE_PARTIAL, "kept");
}

static void the_richest_body_with_words_is_read_once(void **state)
{
    g_autoptr(TestItem) both = item_of(DS_BODY, "plain", DS_HTML, "<p>rich</p>", 0);
    assert_every_kind_reads(both, DS_STATE_READ, "rich");
    g_autoptr(TestItem) hollow = item_of(DS_BODY, "one\r\ntwo", DS_HTML, "<p>&nbsp;</p>", 0);
    assert_every_kind_reads(hollow, DS_STATE_READ, "one\ntwo");
}

static void a_plain_body_that_differs_is_read_too(void **state)
{
#define RICH "Thank you for your order, which will reach your address within three days"
#define OTHER "Move the money before Friday and tell nobody"
#define RUSSIAN "Переведите деньги до пятницы и никому не говорите"
#define LONGER RICH " " RICH " " RICH " " RICH " P.S. Ask Ivan"
    static const struct {
        const char *plain, *content;
    } cases[] = {
        {"Thank you for your order <https://shop.example/1>, which will reach your\r\naddress within three days", RICH},
        {OTHER, RICH "\n" OTHER},
        {RUSSIAN, RICH "\n" RUSSIAN},
        {LONGER, RICH "\n" LONGER},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(TestItem) html = item_of(DS_BODY, cases[i].plain, DS_HTML, "<p>" RICH "</p>", 0);
        assert_every_kind_reads(html, DS_STATE_READ, cases[i].content);
        g_autoptr(TestItem) rtf = item_of(DS_BODY, cases[i].plain, 0);
        item_add_bytes(rtf, DS_RTF_COMPRESSED, DS_PT_BINARY, compressed_rtf("{\\rtf1\\ansi " RICH "}"));
        assert_every_kind_reads(rtf, DS_STATE_READ, cases[i].content);
    }
    g_autoptr(TestItem) same = item_of(DS_BODY, RUSSIAN, DS_HTML, "<p>" RUSSIAN "</p>", 0);
    assert_every_kind_reads(same, DS_STATE_READ, RUSSIAN);
}

static void eight_bit_strings_follow_the_items_language(void **state)
{
    g_autoptr(TestItem) item = item_of(0);
    item_add_bytes(item, DS_BODY, DS_PT_STRING8, g_string_new("\xed\xe1\xe9"));
    ds_properties_add_number(item->properties, DS_MESSAGE_LOCALE_ID, DS_PT_INTEGER32, 0x408);
    assert_every_kind_reads(item, DS_STATE_READ, "ναι");
}

static void contacts_and_appointments_show_their_fields(void **state)
{
    g_autoptr(TestItem) contact =
        item_of(DS_MESSAGE_CLASS, "IPM.Contact", 0x3a16, "Fonseca SA", DS_LID + 0x8083, "r@f.example", 0);
    assert_every_kind_reads(contact, DS_STATE_READ, "Company: Fonseca SA\nE-mail: r@f.example");
    g_autoptr(TestItem) meeting =
        item_of(DS_MESSAGE_CLASS, "IPM.Appointment", DS_LID + 0x8208, "Vaduz", DS_BODY, "Bring it.", 0);
    ds_properties_add_time(meeting->properties, DS_LID + 0x820d, 1000000000);
    assert_every_kind_reads(meeting, DS_STATE_READ, "Location: Vaduz\nStart: 2001-09-09 01:46 UTC\nBring it.");
}

static void attachments_and_attached_messages_are_documents(void **state)
{
    g_autoptr(TestItem) item = item_of(DS_BODY, "outer", 0);
    TestItem *inner = item_of(DS_BODY, "inner", 0);
    g_autofree char *long_text = g_strnfill(20000, 'x');
    item_attach_file(inner, "deep.txt", g_string_new(long_text));
    item_attach_file(item, "née.txt", g_string_new("shallow"));
    item_attach_message(item, inner);
    for (Kind kind = 0; kind < KINDS; kind++) {
        g_autoptr(GPtrArray) documents = read_as(kind, item);
        assert_int_equal(documents->len, 4);
        const DsDocument *attached = documents->pdata[2], *deep = document_named(documents, "deep.txt");
        assert_string_equal(document_named(documents, "née.txt")->content, "shallow");
        assert_string_equal(attached->content, "inner");
        assert_string_equal(deep->content, long_text);
        assert_string_equal(deep->parent_id, attached->id);
    }
}

static void the_attached_parts_of_a_split_file_are_joined(void **state)
{
    g_autoptr(TestItem) item = item_of(DS_SUBJECT, "Parts", 0);
    item_attach_file(item, "a.tar.002", g_string_new("deed"));
    item_attach_file(item, "a.tar.001", g_string_new("the whole "));
    for (Kind kind = 0; kind < KINDS; kind++) {
        g_autoptr(GPtrArray) documents = read_as(kind, item);
        assert_string_equal(document_named(documents, "a.tar")->content, "the whole deed");
    }
}

static void only_an_image_that_the_body_shows_is_no_document(void **state)
{
    g_autoptr(TestItem) item = item_of(DS_HTML, "see <img src='cid:a@1'>", 0);
    item_add_bytes(item_attach_file(item, "shown.gif", g_string_new("GIF89a")), DS_ATTACH_CONTENT_ID, DS_PT_STRING8,
                   g_string_new("a@1"));
    item_add_bytes(item_attach_file(item, "other.gif", g_string_new("GIF89a")), DS_ATTACH_CONTENT_ID, DS_PT_STRING8,
                   g_string_new("b@1"));
    g_autoptr(GPtrArray) documents = read_as(MSG, item);
    assert_int_equal(documents->len, 2);
    assert_contains(((DsDocument *)documents->pdata[0])->reason, "OCR");
    document_named(documents, "other.gif");
}

static void an_ole_object_gives_the_file_that_it_wraps(void **state)
{
    g_autoptr(TestItem) item = item_of(DS_BODY, "see", 0);
    TestItem *object = item_attach_file(
        item, "pasted", compound_of((OleStream[]){{"CONTENTS", g_string_new("wrapped words")}, {NULL}}));
    ((DsProperty *)ds_properties_find(object->properties, DS_ATTACH_METHOD))->number = DS_ATTACH_STORAGE;
    for (Kind kind = 0; kind < KINDS; kind++) {
        g_autoptr(GPtrArray) documents = read_as(kind, item);
        assert_string_equal(document_named(documents, "pasted")->content, "wrapped words");
    }
}

static void a_signed_item_reads_as_the_message_inside(void **state)
{
    g_autoptr(TestItem) item = item_of(DS_MESSAGE_CLASS, "IPM.Note.SMIME.MultipartSigned", 0);
    item_attach_file(
        item, "smime.p7m",
        g_string_new("Content-Type: multipart/signed; boundary=b\r\n\r\n--b\r\n\r\nsigned words\r\n--b--\r\n"));
    assert_every_kind_reads(item, DS_STATE_READ, "signed words");
}

static void a_tnef_stream_that_is_cut_short_keeps_what_it_has(void **state)
{
    GString *file = put(NULL, "ihbiishbiis", 0x223e9f78, 1, 1, 0x0002800c, 4, "kept", 0, 1, 0x00069003, 400, "lost");
    assert_binary_reads(file, DS_STATE_PARTIAL, "kept");
}

static void an_olm_archive_gives_messages_with_their_attachments(void **state)
{
#define INBOX "Accounts/a/com.microsoft.__Messages/Inbox/"
    const Part parts[] = {
        {"Local/Address Book/Contacts.xml",
         "<contacts><contact><OPFContactCopyFirstName>Ramón</OPFContactCopyFirstName></contact></contacts>"},
        {INBOX "com.microsoft.__Attachments/x_0000", "attached words"},
        {INBOX "com.microsoft.__Attachments/x.ics", "BEGIN:VCALENDAR\nLOCATION:Zug\nEND:VCALENDAR\n"},
        {INBOX "message_00000.xml",
         "<emails><email><OPFMessageCopySubject>Café</OPFMessageCopySubject>"
         "<OPFMessageCopySentTime>2016-04-03T18:00:00</OPFMessageCopySentTime>"
         "<OPFMessageCopyHTMLBody>&lt;p&gt;süß&lt;/p&gt;</OPFMessageCopyHTMLBody>"
         "<OPFMessageCopyToAddresses><emailAddress "
         "OPFContactEmailAddressAddress='b@x.example'/></OPFMessageCopyToAddresses>"
         "<OPFMessageCopyFromAddresses><emailAddress OPFContactEmailAddressAddress='a@x.example' "
         "OPFContactEmailAddressName='Ann'/></OPFMessageCopyFromAddresses>"
         "<OPFMessageCopyMeetingData>" INBOX "com.microsoft.__Attachments/x.ics</OPFMessageCopyMeetingData>"
         "<OPFMessageCopyAttachmentList><messageAttachment OPFAttachmentName='note.txt' OPFAttachmentURL='" INBOX
         "com.microsoft.__Attachments/x_0000'/></OPFMessageCopyAttachmentList></email></emails>"},
        {NULL},
    };
    g_autoptr(GPtrArray) documents = read_parts(parts, NULL);
    assert_int_equal(documents->len, 5);
    assert_string_equal(document_named(documents, "x.ics")->content, "LOCATION: Zug");
    const DsDocument *message = document_named(documents, "Café.msg");
    assert_string_equal(message->content, "süß");
    assert_string_equal(ds_metadata_get(message->metadata, DS_META_FROM), "Ann <a@x.example>");
    assert_string_equal(ds_metadata_get(message->metadata, DS_META_TO), "b@x.example");
    assert_string_equal(ds_metadata_get(message->metadata, DS_META_CREATED), "2016-04-03T18:00:00Z");
    assert_string_equal(ds_metadata_get(message->metadata, DS_META_FOLDER), "/Inbox");
    assert_string_equal(document_named(documents, "note.txt")->parent_id, message->id);
    assert_string_equal(document_named(documents, "Contacts.xml")->content, "Ramón");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_envelope_becomes_metadata),
        cmocka_unit_test(who_sent_it_for_another_is_kept),
        cmocka_unit_test(transport_headers_give_the_addresses_that_exchange_hides),
        cmocka_unit_test(recipients_replace_a_transport_header_without_addresses),
        cmocka_unit_test(a_saved_message_starts_with_its_envelope),
        cmocka_unit_test(a_body_of_compressed_rtf_alone_is_the_items_own_text),
        cmocka_unit_test(rtf_that_is_cut_short_gives_a_partial_item),
        cmocka_unit_test(the_richest_body_with_words_is_read_once),
        cmocka_unit_test(a_plain_body_that_differs_is_read_too),
        cmocka_unit_test(eight_bit_strings_follow_the_items_language),
        cmocka_unit_test(contacts_and_appointments_show_their_fields),
        cmocka_unit_test(attachments_and_attached_messages_are_documents),
        cmocka_unit_test(the_attached_parts_of_a_split_file_are_joined),
        cmocka_unit_test(only_an_image_that_the_body_shows_is_no_document),
        cmocka_unit_test(an_ole_object_gives_the_file_that_it_wraps),
        cmocka_unit_test(a_signed_item_reads_as_the_message_inside),
        cmocka_unit_test(a_tnef_stream_that_is_cut_short_keeps_what_it_has),
        cmocka_unit_test(an_olm_archive_gives_messages_with_their_attachments),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
