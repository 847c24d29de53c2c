#include "stages/extract/formats/mail/signed.h"

#include <openssl/cms.h>
#include <openssl/err.h>
#include <openssl/x509v3.h>
#include <string.h>

/* The object identifier 1.2.840.113549.1.7, less its last number. */
#define PKCS7_OID "\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x07"
#define AUTH_ENVELOPED_OID "\x06\x0b\x2a\x86\x48\x86\xf7\x0d\x01\x09\x10\x01\x17"
#define ENCRYPTED_MESSAGE "it is encrypted with S/MIME, and only its recipient's private key opens it"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CMS_ContentInfo, CMS_ContentInfo_free)

typedef struct {
    DsReader reader;
    CMS_ContentInfo *cms;
    const char *name;
} Signed;

static gboolean starts_with_oid(const guint8 *der, gsize size, const char *oid)
{
    return size > 32 && der[0] == 0x30 && der[1] >= 0x80 && memmem(der, 7 + strlen(oid), oid, strlen(oid));
}

static gboolean is_encrypted(const guint8 *der, gsize size)
{
    return starts_with_oid(der, size, PKCS7_OID "\x03") || starts_with_oid(der, size, AUTH_ENVELOPED_OID);
}

static CMS_ContentInfo *parse(GBytes *bytes, GError **error)
{
    gsize size = 0;
    const guint8 *der = g_bytes_get_data(bytes, &size);
    if (is_encrypted(der, size)) {
        ds_fail_cause(error, DS_CAUSE_LOCKED, ENCRYPTED_MESSAGE);
        return NULL;
    }
    CMS_ContentInfo *cms = size ? d2i_CMS_ContentInfo(NULL, &der, (long)size) : NULL;
    ERR_clear_error();
    if (!cms)
        ds_fail_cause(error, DS_CAUSE_DAMAGED, "its signed data is damaged");
    return cms;
}

static GBytes *content_of(CMS_ContentInfo *cms)
{
    ASN1_OCTET_STRING **content = OBJ_obj2nid(CMS_get0_type(cms)) == NID_pkcs7_signed ? CMS_get0_content(cms) : NULL;
    return content && *content ? g_bytes_new(ASN1_STRING_get0_data(*content), ASN1_STRING_length(*content)) : NULL;
}

GBytes *ds_signed_content(GBytes *der, GError **error)
{
    g_autoptr(CMS_ContentInfo) cms = parse(der, error);
    return cms ? content_of(cms) : NULL;
}

/* Takes the file, or its start. Signing programs also save it in base64, bare or between the lines of RFC 7468. */
static GBytes *der_of(const DsInput *input, GBytes *given)
{
    g_autoptr(GBytes) file = given;
    gboolean is_framed = ds_input_has(input, 0, "-----BEGIN ", 11);
    if (!is_framed && !ds_input_has(input, 0, "MI", 2))
        return g_steal_pointer(&file);
    g_autofree char *text = g_strndup(g_bytes_get_data(file, NULL), g_bytes_get_size(file));
    char *base64 = text + (is_framed ? strcspn(text, "\r\n") : 0);
    base64[strcspn(base64, "-")] = '\0';
    gsize size = 0;
    guchar *der = g_base64_decode(base64, &size);
    return g_bytes_new_take(der, size);
}

static const char *probe(DsInput *input)
{
    enum {
        PROBED_SIZE = 128
    };
    g_autoptr(GBytes) start = der_of(input, g_bytes_new_static(input->head, MIN(input->head_size, PROBED_SIZE)));
    gsize size = 0;
    const guint8 *der = g_bytes_get_data(start, &size);
    if (is_encrypted(der, size))
        return "application/pkcs7-mime";
    if (!starts_with_oid(der, size, PKCS7_OID "\x02"))
        return NULL;
    return ds_input_named(input, ".p7m") ? "application/pkcs7-mime" : "application/pkcs7-signature";
}

static DsReader *open_signed(DsInput *input, const char *type, GError **error)
{
    g_autoptr(GBytes) bytes = der_of(input, ds_source_bytes(input->source));
    CMS_ContentInfo *cms = parse(bytes, error);
    return cms ? g_memdup2(&(Signed){.cms = cms, .name = input->name}, sizeof(Signed)) : NULL;
}

/* Who its certificates name. */
static gboolean read_text(DsReader *reader, DsText *text, GError **error)
{
    STACK_OF(X509) *certificates = CMS_get1_certs(((Signed *)reader)->cms);
    for (int i = 0; i < sk_X509_num(certificates); i++) {
        const X509_NAME *subject = X509_get_subject_name(sk_X509_value(certificates, i));
        for (int j = 0; j < X509_NAME_entry_count(subject); j++) {
            guchar *utf8 = NULL;
            int size = ASN1_STRING_to_UTF8(&utf8, X509_NAME_ENTRY_get_data(X509_NAME_get_entry(subject, j)));
            ds_text_append(text, (char *)utf8, MAX(size, 0));
            ds_text_separate(text, ' ');
            OPENSSL_free(utf8);
        }
        ds_text_separate(text, '\n');
    }
    sk_X509_pop_free(certificates, X509_free);
    ERR_clear_error();
    return TRUE;
}

static gboolean next_content(DsReader *reader, guint64 from, DsChild *child, GError **error)
{
    Signed *self = (Signed *)reader;
    g_autoptr(GBytes) content = from ? NULL : content_of(self->cms);
    if (!content)
        return FALSE;
    child->next = 1;
    const char *extension = strrchr(self->name, '.');
    child->name = extension ? g_strndup(self->name, extension - self->name) : NULL;
    return TRUE;
}

static DsStream *open_content(DsReader *reader, const DsChild *child, GError **error)
{
    g_autoptr(GBytes) content = content_of(((Signed *)reader)->cms);
    return ds_stream_new_bytes(content);
}

static void close_signed(DsReader *reader)
{
    CMS_ContentInfo_free(((Signed *)reader)->cms);
    g_free(reader);
}

const DsFormat ds_signed_format = {
    .name = "signed",
    .probe = probe,
    .open = open_signed,
    .text = read_text,
    .next = next_content,
    .open_child = open_content,
    .close = close_signed,
};
