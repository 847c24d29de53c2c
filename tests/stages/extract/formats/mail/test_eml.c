#include <openssl/cms.h>
#include <openssl/evp.h>

#include "stages/extract/formats/mail/mime.h"
#include "tests/support/reading.h"
#include "tests/support/testing.h"

#define HEAD "From: Ann <ann@x.example>\nSubject: Hi\nMIME-Version: 1.0\n"
#define MIXED HEAD "Content-Type: multipart/mixed; boundary=b\n\n"

static GPtrArray *read_mail(const char *mail)
{
    return read_bytes("", mail, strlen(mail), NULL);
}

static void assert_mail_reads(const char *mail, DsState state, const char *content)
{
    g_autoptr(DsDocument) document = read_root("", mail, strlen(mail));
    assert_string_equal(document->content, content);
    assert_int_equal(document->state, state);
}

static void assert_field_reads(const char *field, const char *key, const char *value)
{
    g_autofree char *mail = g_strconcat("Message-ID: <1@x>\n", field, "\n\nbody", NULL);
    g_autoptr(DsDocument) document = read_root("", mail, strlen(mail));
    assert_string_equal(ds_metadata_get(document->metadata, key), value);
    assert_string_equal(document->content, "body");
}

static void fields_are_decoded_into_metadata(void **state)
{
    assert_field_reads("Subject: =?utf-8?Q?Z=C3=BC?=\n =?iso-8859-1?B?cmljaA==?=", DS_META_SUBJECT, "Zürich");
    assert_field_reads("Subject: Gr\xfc\xdf Gott", DS_META_TITLE, "Grüß Gott");
    assert_field_reads("From: =?iso-8859-1?Q?Milo=9A?= <m@x.example>", DS_META_FROM_NAME, "Miloš");
    assert_field_reads("Subject: =?ks_c_5601-1987?B?jGM=?= =?gb2312?B?1uzpRg==?=", DS_META_SUBJECT, "똠朱镕");
    assert_field_reads("Subject: Fees", DS_META_RESOURCE_NAME, "Fees.eml");
    assert_field_reads("From: \"Lee, Ann\" <ann@x.example>", DS_META_FROM, "Lee, Ann <ann@x.example>");
    assert_field_reads("From: ann@x.example (Ann)", DS_META_FROM_EMAIL, "ann@x.example");
    assert_field_reads("To: Ann Lee; Bo Day", DS_META_TO, "Ann Lee; Bo Day");
    assert_field_reads("Date: Sun, 3 Apr 2016 20:00:00 +0200", DS_META_CREATED, "2016-04-03T18:00:00Z");
    assert_field_reads("Date: never", DS_META_RAW_HEADER_PREFIX "Date", "never");
    assert_field_reads("Received: by x; Sun, 3 Apr 2016 18:00:00 GMT", DS_META_CREATED, "2016-04-03T18:00:00Z");
    assert_field_reads("Subject: broken\nfold\nTo: bo@x.example", DS_META_TO, "bo@x.example");
}

static void a_body_is_read_in_its_declared_charset_or_its_real_one(void **state)
{
    assert_mail_reads(HEAD "Content-Type: text/plain; charset=koi8-r\n\n\xc4\xc1", DS_STATE_READ, "да");
    assert_mail_reads(HEAD "Content-Type: text/plain; charset=iso-8859-1\n\nJosé", DS_STATE_READ, "José");
    assert_mail_reads(HEAD "Content-Type: text/plain; charset=iso-8859-1\n\n1.\xa0\xa0\xa0\xa0 x", DS_STATE_READ,
                      "1.\u00a0\u00a0\u00a0\u00a0 x");
    assert_mail_reads(HEAD "Content-Type: text/plain; charset=utf-8\n\nJos\xe9 P\xe9rez", DS_STATE_READ, "José Pérez");
    assert_mail_reads(HEAD "Content-Transfer-Encoding: Quoted-Printable\n\noff=\nshore caf=C3=A9", DS_STATE_READ,
                      "offshore café");
    assert_mail_reads(HEAD "Content-Type: text/plain; format=flowed; delsp=yes\n\noff \nshore\nfund", DS_STATE_READ,
                      "offshore\nfund");
}

static void a_message_reads_alike_however_it_was_saved(void **state)
{
    const char *mail = MIXED "--b\n\none\ntwo\n--b--\n";
    g_auto(GStrv) lines = g_strsplit(mail, "\n", -1);
    const char *const saved[][2] = {{"", "\r\n"}, {"", "\r"}, {"\xef\xbb\xbf", "\n"}, {"\n\n", "\n"}};
    for (gsize i = 0; i < G_N_ELEMENTS(saved); i++) {
        g_autofree char *joined = g_strjoinv(saved[i][1], lines);
        g_autofree char *file = g_strconcat(saved[i][0], joined, NULL);
        assert_mail_reads(file, DS_STATE_READ, "one\ntwo");
    }
    gsize size = 0;
    g_autofree char *wide = g_convert(mail, -1, "UTF-16", "UTF-8", NULL, &size, NULL);
    g_autoptr(DsDocument) document = read_root("", wide, size);
    assert_string_equal(document->content, "one\ntwo");
    g_autofree char *emlx = g_strdup_printf("%zu   \n%s<?xml version='1.0'?><plist>flags</plist>", strlen(mail), mail);
    assert_mail_reads(emlx, DS_STATE_READ, "one\ntwo");
}

static void the_richest_alternative_with_words_is_the_body(void **state)
{
#define ALTERNATIVES(html)                                                                                        \
    HEAD "Content-Type: multipart/alternative; boundary=b\n\n--b\n\nplain\n--b\nContent-Type: text/html\n\n" html \
         "\n--b--\n"
    assert_mail_reads(ALTERNATIVES("<p>rich</p>"), DS_STATE_READ, "rich");
    assert_mail_reads(ALTERNATIVES("<p> </p>"), DS_STATE_READ, "plain");
}

static void a_plain_alternative_that_says_more_is_read_too(void **state)
{
    g_autofree char *words = g_strnfill(200, 'x');
    for (int is_address = 0; is_address < 2; is_address++) {
        g_autofree char *mail =
            g_strconcat(HEAD "Content-Type: multipart/alternative; boundary=b\n\n--b\n\n", is_address ? "http://" : "",
                        words, "\n--b\nContent-Type: text/html\n\nstub\n--b--\n", NULL);
        g_autofree char *expected = g_strconcat("stub", is_address ? NULL : "\n", words, NULL);
        assert_mail_reads(mail, DS_STATE_READ, expected);
    }
}

static void a_plain_alternative_that_says_something_else_is_read_too(void **state)
{
#define BOTH(plain)                                                                                                   \
    HEAD "Content-Type: multipart/alternative; boundary=b\n\n--b\n\n" plain "\n--b\nContent-Type: text/html\n\n" RICH \
         "\n--b--\n"
#define RICH "Thank you for your order, which will reach your address within three days"
    assert_mail_reads(BOTH("Thank you for your *order*, which will reach your address\nwithin three days"),
                      DS_STATE_READ, RICH);
    assert_mail_reads(BOTH("Move the money before Friday and tell nobody"), DS_STATE_READ,
                      RICH "\nMove the money before Friday and tell nobody");
}

static void extension_headers_are_kept_unless_they_are_opaque(void **state)
{
    g_autofree char *opaque = g_strnfill(70, 'A');
    g_autofree char *mail =
        g_strconcat(HEAD "X-Key: ", opaque, "\nX-Originating-IP: [192.0.2.7]\nX-Mailer: Post 2\n\nbody", NULL);
    g_autoptr(DsDocument) document = read_root("a.eml", mail, strlen(mail));
    assert_string_equal(ds_metadata_get(document->metadata, "meta:user-defined"), "X-Originating-IP: [192.0.2.7]");
    assert_string_equal(ds_metadata_get(document->metadata, "message:program-headers"), "X-Mailer: Post 2");
}

static void attachments_are_documents_with_their_decoded_names(void **state)
{
    g_autoptr(GPtrArray) documents = read_mail(
        MIXED
        "--b\n\nbody\n--b\nContent-Disposition: attachment;\n filename*0*=utf-8''n%C3%A9;\n filename*1=e.txt\n"
        "Content-Transfer-Encoding: base64\n\nb25l\n--b\nContent-Type: text/plain; name=\"=?utf-8?Q?=C3=A0?=.txt\"\n"
        "Content-Disposition: inline\n\ntwo\n--b--\n");
    assert_string_equal(((DsDocument *)documents->pdata[0])->content, "body");
    assert_string_equal(document_named(documents, "née.txt")->content, "one");
    assert_string_equal(document_named(documents, "à.txt")->content, "two");
}

static void a_forwarded_message_keeps_its_exact_bytes(void **state)
{
#define INNER "subject:   Inner\nContent-Type: multipart/mixed; boundary=b1\n\n--b1\n\ninside\n--b1--\n"
    const char *mail = MIXED "--b\nContent-Type: message/rfc822\n\n" INNER "\n--b--\n";
    g_autoptr(GPtrArray) documents = read_mail(mail);
    const DsDocument *inner = document_named(documents, "Inner.eml");
    assert_string_equal(inner->content, "inside");
    g_autoptr(GBytes) original = fetch_original("", mail, strlen(mail), inner);
    assert_int_equal(g_bytes_get_size(original), strlen(INNER));
    assert_memory_equal(g_bytes_get_data(original, NULL), INNER, strlen(INNER));
}

static void only_an_image_that_the_body_shows_is_no_document(void **state)
{
    g_autoptr(GPtrArray) documents = read_mail(
        MIXED
        "--b\nContent-Type: text/html\n\nsee <img src=cid:a>\n--b\nContent-Type: image/gif\nContent-ID: <a>\n\nGIF89a\n"
        "--b\nContent-Type: image/gif; name=other.gif\nContent-ID: <z>\n\nGIF89a\n--b--\n");
    assert_int_equal(documents->len, 2);
    assert_contains(((DsDocument *)documents->pdata[0])->reason, "OCR");
    document_named(documents, "other.gif");
}

static void uuencoded_files_are_taken_out_of_the_text(void **state)
{
    g_autoptr(GPtrArray) documents =
        read_mail(HEAD "\nbefore\nbegin 644 a b.txt\n&<V5C<F5T\n`\nend\nbegin 100 days later\nok");
    assert_string_equal(((DsDocument *)documents->pdata[0])->content, "before\nbegin 100 days later\nok");
    assert_string_equal(document_named(documents, "a b.txt")->content, "secret");
}

static void broken_structure_loses_no_words(void **state)
{
    assert_mail_reads(MIXED "no parts at all", DS_STATE_READ, "no parts at all");
    assert_mail_reads(MIXED "--other\nContent-Type: text/html\n\n<b>found</b>\n--other--\n", DS_STATE_READ, "found");
    assert_mail_reads(MIXED "--b\nNote: no header\n--b--\nfooter", DS_STATE_READ, "Note: no header\nfooter");
    assert_mail_reads(MIXED "--b\n\ncut sho", DS_STATE_PARTIAL, "cut sho");
    assert_mail_reads(HEAD "the blank line is missing", DS_STATE_READ, "the blank line is missing");
}

static void a_typed_memo_keeps_all_its_lines(void **state)
{
    const char *memo = "From: Ann\nTo: Bo\nSubject: Fees\n\nPay.";
    assert_mail_reads(memo, DS_STATE_READ, memo);
    assert_mail_reads("From: ann@x.example\nTo: Bo\nAmount: 5000\n\nPay.", DS_STATE_READ, "Amount: 5000\nPay.");
}

static void a_saved_web_page_is_read_with_its_title(void **state)
{
    const char *page = "MIME-Version: 1.0\nContent-Type: multipart/related; boundary=b\n\n--b\nContent-Type: "
                       "text/html\n\n<title>Prices</title>list\n--b--\n";
    g_autoptr(DsDocument) document = read_root("a.mht", page, strlen(page));
    assert_string_equal(document->content_type, "multipart/related");
    assert_string_equal(ds_metadata_get(document->metadata, DS_META_TITLE), "Prices");
    assert_string_equal(document->content, "Prices\nlist");
}

/* The entity, signed or encrypted with a new key, as DER. */
static GBytes *wrapped(const char *entity, gboolean encrypted)
{
    EVP_PKEY *key = EVP_EC_gen("P-256");
    X509 *certificate = X509_new();
    X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "CN", MBSTRING_UTF8, (const guchar *)"Ann Signer",
                               -1, -1, 0);
    X509_gmtime_adj(X509_getm_notBefore(certificate), 0);
    X509_gmtime_adj(X509_getm_notAfter(certificate), 0);
    X509_set_pubkey(certificate, key);
    X509_sign(certificate, key, EVP_sha256());
    STACK_OF(X509) *recipients = sk_X509_new_null();
    sk_X509_push(recipients, certificate);
    BIO *content = BIO_new_mem_buf(entity, -1);
    CMS_ContentInfo *cms = encrypted ? CMS_encrypt(recipients, content, EVP_aes_128_cbc(), CMS_BINARY)
                                     : CMS_sign(certificate, key, NULL, content, CMS_BINARY);
    guchar *der = NULL;
    int size = i2d_CMS_ContentInfo(cms, &der);
    assert_true(size > 0);
    GBytes *bytes = g_bytes_new(der, size);
    OPENSSL_free(der);
    CMS_ContentInfo_free(cms);
    BIO_free(content);
    sk_X509_pop_free(recipients, X509_free);
    EVP_PKEY_free(key);
    return bytes;
}

static void assert_smime_reads(gboolean encrypted, DsState state, const char *content)
{
    g_autoptr(GBytes) der = wrapped("Content-Type: text/html\n\n<p>sealed</p>", encrypted);
    g_autofree char *base64 = g_base64_encode(g_bytes_get_data(der, NULL), g_bytes_get_size(der));
    g_autofree char *mail =
        g_strconcat(HEAD "Content-Type: application/pkcs7-mime; name=smime.p7m\nContent-Transfer-Encoding: base64\n\n",
                    base64, NULL);
    assert_mail_reads(mail, state, content);
}

static void opaque_signed_mail_is_read_and_encrypted_mail_is_locked(void **state)
{
    assert_smime_reads(FALSE, DS_STATE_READ, "sealed");
    assert_smime_reads(TRUE, DS_STATE_LOCKED, "");
    assert_mail_reads(
        HEAD
        "Content-Type: multipart/encrypted; boundary=b\n\n--b\nContent-Type: application/octet-stream\n\nxx\n--b--\n",
        DS_STATE_LOCKED, "");
}

static void a_signed_file_gives_its_signer_and_its_content(void **state)
{
    g_autoptr(GBytes) der = wrapped("the deed", FALSE);
    g_autoptr(GPtrArray) documents =
        read_bytes("deed.txt.p7m", g_bytes_get_data(der, NULL), g_bytes_get_size(der), NULL);
    assert_string_equal(((DsDocument *)documents->pdata[0])->content, "Ann Signer");
    assert_string_equal(document_named(documents, "deed.txt")->content, "the deed");
}

static void a_signed_file_in_base64_is_read_alike(void **state)
{
    g_autoptr(GBytes) der = wrapped("the deed", FALSE);
    g_autofree char *bare = g_base64_encode(g_bytes_get_data(der, NULL), g_bytes_get_size(der));
    g_autofree char *framed = g_strconcat("-----BEGIN PKCS7-----\r\n", bare, "\r\n-----END PKCS7-----\r\n", NULL);
    for (const char *const *file = (const char *const[]){bare, framed, NULL}; *file; file++) {
        g_autoptr(GPtrArray) documents = read_bytes("deed.txt.p7m", *file, strlen(*file), NULL);
        assert_string_equal(document_named(documents, "deed.txt")->content, "the deed");
    }
}

static void base64_of_any_length_and_width_gives_its_bytes(void **state)
{
    static const gsize sizes[] = {1, 2, 3, 4, 36863, 36864, 36865, 36867, 100000}, widths[] = {76, 77, 1 << 20};
    for (gsize i = 0; i < G_N_ELEMENTS(sizes) * G_N_ELEMENTS(widths); i++) {
        gsize size = sizes[i / G_N_ELEMENTS(widths)], width = widths[i % G_N_ELEMENTS(widths)];
        g_autofree guchar *bytes = g_malloc(size);
        for (gsize at = 0; at < size; at++)
            bytes[at] = ~(at * at / 7);
        g_autofree char *digits = g_base64_encode(bytes, size);
        GString *lines = g_string_new(NULL);
        for (gsize at = 0, all = strlen(digits); at < all; at += width)
            g_string_append_len(g_string_append(lines, at ? "\r\n" : ""), digits + at, (gssize)MIN(width, all - at));
        g_autoptr(GBytes) encoded = g_string_free_to_bytes(lines);
        g_autoptr(GBytes) decoded =
            ds_mime_part_bytes(&(DsMimePart){.encoding = GMIME_CONTENT_ENCODING_BASE64, .encoded = encoded});
        assert_int_equal(g_bytes_get_size(decoded), size);
        assert_memory_equal(g_bytes_get_data(decoded, NULL), bytes, size);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fields_are_decoded_into_metadata),
        cmocka_unit_test(a_body_is_read_in_its_declared_charset_or_its_real_one),
        cmocka_unit_test(a_message_reads_alike_however_it_was_saved),
        cmocka_unit_test(the_richest_alternative_with_words_is_the_body),
        cmocka_unit_test(a_plain_alternative_that_says_more_is_read_too),
        cmocka_unit_test(a_plain_alternative_that_says_something_else_is_read_too),
        cmocka_unit_test(extension_headers_are_kept_unless_they_are_opaque),
        cmocka_unit_test(attachments_are_documents_with_their_decoded_names),
        cmocka_unit_test(base64_of_any_length_and_width_gives_its_bytes),
        cmocka_unit_test(a_forwarded_message_keeps_its_exact_bytes),
        cmocka_unit_test(only_an_image_that_the_body_shows_is_no_document),
        cmocka_unit_test(uuencoded_files_are_taken_out_of_the_text),
        cmocka_unit_test(broken_structure_loses_no_words),
        cmocka_unit_test(a_typed_memo_keeps_all_its_lines),
        cmocka_unit_test(a_saved_web_page_is_read_with_its_title),
        cmocka_unit_test(opaque_signed_mail_is_read_and_encrypted_mail_is_locked),
        cmocka_unit_test(a_signed_file_gives_its_signer_and_its_content),
        cmocka_unit_test(a_signed_file_in_base64_is_read_alike),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
