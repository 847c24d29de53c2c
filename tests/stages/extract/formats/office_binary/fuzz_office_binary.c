/* An input is a file, or else streams ("\n--PATH\n" and its bytes, repeated) that are put in a sound compound file, so
 * that mutations reach the records. With DS_FUZZ_FORMAT set, only the format of that name is run. */
#include <gsf/gsf.h>
#include <string.h>

#include "stages/extract/formats/families.h"
#include "stages/extract/formats/office_binary/crypto.h"
#include "tests/stages/extract/formats/office_binary/binary_fixtures.h"
#include "tests/support/libgsf_leaks.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char *const paths[] = {
    "WordDocument",
    "0Table",
    "1Table",
    "Data",
    "Workbook",
    "Revision Log",
    "Current User",
    "PowerPoint Document",
    "Pictures",
    "encryption",
    "EncryptionInfo",
    "EncryptedPackage",
    "\001Ole10Native",
    "ObjectPool/_1/\001Ole10Native",
    "VBA/dir",
    "VBA/Module",
    "Ctls",
    "_SX_DB_CUR/0001",
    "PersistentStorage Directory",
};

static GString *compound_of_input(const char *input, gsize size)
{
    OleStream streams[G_N_ELEMENTS(paths) + 1] = {0};
    for (gsize i = 0, count = 0; i < G_N_ELEMENTS(paths); i++) {
        g_autofree char *heading = g_strconcat("\n--", paths[i], "\n", NULL);
        const char *start = memmem(input, size, heading, strlen(heading));
        if (!start)
            continue;
        start += strlen(heading);
        const char *end = memmem(start, input + size - start, "\n--", 3);
        streams[count++] = (OleStream){paths[i], g_string_new_len(start, (end ? end : input + size) - start)};
    }
    return compound_of(streams);
}

static void exercise_decryption(const GString *file)
{
    g_autoptr(GBytes) bytes = g_bytes_new_static(file->str, file->len);
    g_autoptr(DsOle) ole = ds_ole_new_bytes(bytes);
    g_autoptr(DsSource) package = ds_decrypt_package(ole, (char *[]){NULL}, NULL);
    if (package)
        g_bytes_unref(ds_source_bytes(package));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *input = (const char *)data, *only = g_getenv("DS_FUZZ_FORMAT");
    gboolean is_streams = size > 3 && memcmp(input, "\n--", 3) == 0;
    g_autoptr(GString) file = is_streams ? compound_of_input(input, size) : g_string_new_len(input, (gssize)size);
    for (const DsFormat *const *format = ds_office_binary_formats; *format; format++)
        if (!only || g_str_equal(only, (*format)->name))
            exercise_format(*format, file->str, file->len);
    if (!only || g_str_equal(only, "compound"))
        exercise_decryption(file);
    return 0;
}
