#include <argon2.h>
#include <openssl/evp.h>
#include <string.h>

#include "tests/stages/extract/formats/office_xml/packages.h"

#include "store/custom_properties.h"

#define URN "urn:oasis:names:tc:opendocument:xmlns:"
#define NAMESPACES                                                                                                   \
    " xmlns:office='" URN "office:1.0' xmlns:text='" URN "text:1.0' xmlns:table='" URN "table:1.0' xmlns:draw='" URN \
    "drawing:1.0'"
#define ODF(root, content) "<office:" root NAMESPACES ">" content "</office:" root ">"
#define TYPE(name)                                             \
    {                                                          \
        "mimetype", "application/vnd.oasis.opendocument." name \
    }
#define BODY(kind, content) \
    ODF("document-content", "<office:body><office:" kind ">" content "</office:" kind "></office:body>")
#define SALT "saltsaltsaltsalt"
#define SALT_BASE64 "c2FsdHNhbHRzYWx0c2FsdA=="

static void a_text_document_gives_its_notes_headers_objects_and_properties(void **state)
{
    Part parts[] = {
        TYPE("text"),
        {"content.xml",
         BODY("text", "<text:h>Plan</text:h><text:p>one<text:s/><text:note><text:p>noted</text:p></text:note>"
                      "<text:a href='https://example.org'>phrase</text:a></text:p>")},
        {"styles.xml", ODF("document-styles", "<office:master-styles><text:p>footer</text:p></office:master-styles>")},
        {"Object 1/content.xml", BODY("chart", "<text:p>sales</text:p>")},
        {"Object 2", "an embedded file"},
        {"meta.xml", ODF("document-meta", "<office:meta><creator>Bo</creator><initial-creator>Ann</initial-creator>"
                                          "<user-defined name='Info 1'/><user-defined name='Client'>Acme</user-defined>"
                                          "<creation-date>2011-10-26T11:13:57.12</creation-date></office:meta>")},
        {0},
    };
    g_autoptr(GPtrArray) documents = read_parts(parts, NULL);
    const DsDocument *document = documents->pdata[0];
    assert_reads_as(document, "Plan\none phrase\nnoted\nhttps://example.org\nsales\nfooter");
    assert_string_equal(ds_metadata_get(document->metadata, DS_META_CREATOR), "Ann");
    assert_string_equal(ds_metadata_get(document->metadata, DS_META_CREATED), "2011-10-26T11:13:57Z");
    assert_string_equal(ds_metadata_get(document->metadata, DS_META_CUSTOM), "Client: Acme");
    assert_int_equal(documents->len, 2);
    assert_reads_as(document_named(documents, "Object 2"), "an embedded file");
}

static void cells_keep_their_digits_and_repeats_cost_nothing(void **state)
{
    g_autoptr(DsDocument) document = read_package((Part[]){
        TYPE("spreadsheet"),
        {"content.xml",
         BODY("spreadsheet",
              "<table:table table:name='Q1'><table:table-row table:number-rows-repeated='1000000'>"
              "<table:table-cell office:value='123456789012345'><text:p>1.23457E+14</text:p></table:table-cell>"
              "<table:table-cell office:value='100000000000'><text:p>$100,000,000,000</text:p></table:table-cell>"
              "<table:table-cell office:value='7' "
              "table:number-columns-repeated='16000'/></table:table-row></table:table>")},
        {0},
    });
    assert_reads_as(document, "Q1\n123456789012345\t$100,000,000,000\t7\n100000000000");
}

static void a_flat_presentation_has_pages_and_objects_but_no_prompts(void **state)
{
    const char *xml =
        "<office:document office:mimetype='application/vnd.oasis.opendocument.presentation'" NAMESPACES ">"
        "<office:master-styles><draw:frame class='title'><draw:text-box><text:p>Click to edit</text:p>"
        "</draw:text-box></draw:frame></office:master-styles><office:body>"
        "<draw:page><draw:frame class='title'><draw:text-box><text:p>one</text:p></draw:text-box></draw:frame>"
        "</draw:page><draw:page><text:p>two</text:p><draw:object-ole><office:binary-data>aGVsbG8gd29ybGQ="
        "</office:binary-data></draw:object-ole></draw:page></office:body></office:document>";
    g_autoptr(GPtrArray) documents = read_bytes("flat", xml, strlen(xml), NULL);
    const DsDocument *document = documents->pdata[0];
    assert_reads_as(document, "one\ntwo");
    assert_string_equal(document->content_type, "application/vnd.oasis.opendocument.flat.presentation");
    assert_int_equal(document->pages->len, 2);
    assert_reads_as(document_named(documents, "Object 1"), "hello world");
}

/* One stored block. */
static GByteArray *deflated(const void *data, gsize size)
{
    guint8 header[] = {1, size, size >> 8, ~size, ~size >> 8};
    return g_byte_array_append(g_byte_array_append(g_byte_array_new(), header, sizeof header), data, size);
}

/* The salt is the initialisation vector too. */
static GBytes *encrypted(const EVP_CIPHER *cipher, const guint8 *key, const GByteArray *plain)
{
    gboolean is_gcm = EVP_CIPHER_get_mode(cipher) == EVP_CIPH_GCM_MODE;
    guint8 sealed[4096] = SALT, *at = sealed + (is_gcm ? 12 : 0);
    int size = 0;
    EVP_CIPHER_CTX *context = EVP_CIPHER_CTX_new();
    assert_true(EVP_EncryptInit(context, cipher, key, (const guint8 *)SALT));
    assert_true(EVP_EncryptUpdate(context, at, &size, plain->data, (int)plain->len));
    at += size;
    assert_true(EVP_EncryptFinal(context, at, &size));
    at += size;
    if (is_gcm && EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_GCM_GET_TAG, 16, at))
        at += 16;
    EVP_CIPHER_CTX_free(context);
    return g_bytes_new(sealed, at - sealed);
}

static void assert_opens_only_with_its_password(const char *manifest, const char *name, GBytes *sealed)
{
    Part parts[] = {TYPE("text"), {"META-INF/manifest.xml", manifest}, BINARY_PART(name, sealed), {0}};
    g_autoptr(GPtrArray) locked = read_parts(parts, &(ReadOptions){.password = "nearly"});
    assert_int_equal(((DsDocument *)locked->pdata[0])->state, DS_STATE_LOCKED);
    g_autoptr(GPtrArray) opened = read_parts(parts, &(ReadOptions){.password = "cl\u00e9"});
    assert_reads_as(opened->pdata[0], "secret");
}

static const char secret[] = BODY("text", "<text:p>secret</text:p>");

static void encrypted_parts_open_with_the_password(void **state)
{
    guint8 start[32], key[32], checksum[32];
    g_autoptr(GByteArray) plain = deflated(secret, strlen(secret));
    EVP_Digest("cl\u00e9", 4, start, NULL, EVP_sha256(), NULL);
    EVP_Digest(plain->data, plain->len, checksum, NULL, EVP_sha256(), NULL);
    PKCS5_PBKDF2_HMAC_SHA1((char *)start, sizeof start, (const guint8 *)SALT, 16, 10, sizeof key, key);
    g_autofree char *base64 = g_base64_encode(checksum, sizeof checksum);
    g_autofree char *manifest = g_strdup_printf(
        "<manifest><file-entry full-path='content.xml'><encryption-data checksum='%s'>"
        "<algorithm algorithm-name='http://www.w3.org/2001/04/xmlenc#aes256-cbc' initialisation-vector='" SALT_BASE64
        "'/>"
        "<key-derivation key-size='32' iteration-count='10' salt='" SALT_BASE64 "'/>"
        "<start-key-generation start-key-generation-name='http://www.w3.org/2000/09/xmldsig#sha256'/>"
        "</encryption-data></file-entry></manifest>",
        base64);
    g_autoptr(GBytes) sealed = encrypted(EVP_aes_256_cbc(), key, plain);
    assert_opens_only_with_its_password(manifest, "content.xml", sealed);
}

static void a_wholly_encrypted_package_opens_with_the_password(void **state)
{
    guint8 start[32], key[32];
    g_autoptr(GBytes) inner = zip_of_parts((Part[]){TYPE("text"), {"content.xml", secret}, {0}});
    g_autoptr(GByteArray) plain = deflated(g_bytes_get_data(inner, NULL), g_bytes_get_size(inner));
    EVP_Digest("cl\u00e9", 4, start, NULL, EVP_sha256(), NULL);
    assert_int_equal(argon2id_hash_raw(3, 64, 4, start, sizeof start, SALT, 16, key, sizeof key), ARGON2_OK);
    g_autoptr(GBytes) sealed = encrypted(EVP_aes_256_gcm(), key, plain);
    assert_opens_only_with_its_password(
        "<manifest><file-entry full-path='encrypted-package'><encryption-data>"
        "<algorithm algorithm-name='http://www.w3.org/2009/xmlenc11#aes256-gcm'/>"
        "<start-key-generation start-key-generation-name='http://www.w3.org/2001/04/xmlenc#sha256'/>"
        "<key-derivation key-size='32' argon2-iterations='3' argon2-memory='64' argon2-lanes='4' salt='" SALT_BASE64
        "'/>"
        "</encryption-data></file-entry></manifest>",
        "encrypted-package", sealed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_text_document_gives_its_notes_headers_objects_and_properties),
        cmocka_unit_test(cells_keep_their_digits_and_repeats_cost_nothing),
        cmocka_unit_test(a_flat_presentation_has_pages_and_objects_but_no_prompts),
        cmocka_unit_test(encrypted_parts_open_with_the_password),
        cmocka_unit_test(a_wholly_encrypted_package_opens_with_the_password),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
