#include "stages/extract/identity.h"

#include <openssl/evp.h>
#include <string.h>

struct DsDigester {
    char *name;
    char *project;
    /* NULL until the first digest: OpenSSL is slow to start, and a worker hashes only what containers hold. */
    EVP_MD *algorithm;
    EVP_MD_CTX *context;
};

DsDigester *ds_digester_new(const char *algorithm, const char *project)
{
    DsDigester *digester = g_new(DsDigester, 1);
    *digester = (DsDigester){g_strdup(algorithm), g_strdup(project)};
    return digester;
}

void ds_digester_free(DsDigester *digester)
{
    if (digester->context) {
        EVP_MD_CTX_free(digester->context);
        EVP_MD_free(digester->algorithm);
    }
    g_free(digester->name);
    g_free(digester->project);
    g_free(digester);
}

static void restart(DsDigester *digester)
{
    if (!digester->context) {
        digester->algorithm = EVP_MD_fetch(NULL, digester->name, NULL);
        digester->context = EVP_MD_CTX_new();
    }
    if (!digester->algorithm || !digester->context)
        g_error("OpenSSL has no %s", digester->name);
    EVP_DigestInit_ex2(digester->context, digester->algorithm, NULL);
}

void ds_digester_begin(DsDigester *digester)
{
    restart(digester);
    ds_digester_add(digester, digester->project, strlen(digester->project));
}

void ds_digester_add(DsDigester *digester, const void *data, gsize size)
{
    EVP_DigestUpdate(digester->context, data, size);
}

char *ds_digester_end(DsDigester *digester)
{
    guint8 digest[EVP_MAX_MD_SIZE];
    guint size = 0;
    EVP_DigestFinal_ex(digester->context, digest, &size);
    char *hex = g_malloc0(2 * size + 1);
    for (guint i = 0; i < size; i++) {
        hex[2 * i] = "0123456789abcdef"[digest[i] >> 4];
        hex[2 * i + 1] = "0123456789abcdef"[digest[i] & 15];
    }
    return hex;
}

char *ds_digester_join(DsDigester *digester, const char *const *pieces, guint count)
{
    restart(digester);
    for (guint i = 0; i < count; i++)
        if (pieces[i])
            ds_digester_add(digester, pieces[i], strlen(pieces[i]));
    return ds_digester_end(digester);
}

const char *ds_algorithm_of_id(const char *id)
{
    static const struct {
        gsize digits;
        const char *algorithm;
    } algorithms[] = {{32, "MD5"}, {40, "SHA1"}, {64, "SHA256"}, {96, "SHA384"}, {128, "SHA512"}};
    for (gsize i = 0; i < G_N_ELEMENTS(algorithms); i++)
        if (algorithms[i].digits == strlen(id))
            return algorithms[i].algorithm;
    return NULL;
}

char *ds_duplicate_id(const char *algorithm, const char *path)
{
    return g_compute_checksum_for_string(g_str_equal(algorithm, "MD5") ? G_CHECKSUM_MD5 : G_CHECKSUM_SHA384, path, -1);
}
