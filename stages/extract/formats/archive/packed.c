/* The archives that need nothing of ours but to be recognised. */
#include "stages/extract/formats/archive/backend.h"
#include "stages/extract/formats/archive/formats.h"

static const struct {
    DsSignature signature;
    DsSevenZipHandler handler; /* else libarchive reads it */
} kinds[] = {
    {DS_SIGNATURE("application/x-7z-compressed", 0, DS_SEVEN_Z_SIGNATURE), DS_SEVEN_ZIP_7Z},
    {DS_SIGNATURE("application/vnd.ms-cab-compressed", 0, "MSCF\0\0\0\0")},
    {DS_SIGNATURE("application/x-debian-package", 0, "!<arch>\ndebian-binary")},
    {DS_SIGNATURE("application/x-archive", 0, "!<arch>\n")},
    {DS_SIGNATURE("application/x-cpio", 0, "070701")},
    {DS_SIGNATURE("application/x-cpio", 0, "070702")},
    {DS_SIGNATURE("application/x-cpio", 0, "070707")},
    {DS_SIGNATURE("application/x-cpio", 0, "\xC7\x71")},
    {DS_SIGNATURE("application/x-cpio", 0, "\x71\xC7")},
    {DS_SIGNATURE("application/vnd.xara", 0, "xar!\0\x1C")},
    {DS_SIGNATURE("application/x-lha", 2, "-lh0-")},
    {DS_SIGNATURE("application/x-lha", 2, "-lh5-")},
    {DS_SIGNATURE("application/x-lha", 2, "-lh6-")},
    {DS_SIGNATURE("application/x-lha", 2, "-lh7-")},
    {DS_SIGNATURE("application/x-lha", 2, "-lhd-")},
    {DS_SIGNATURE("application/warc", 0, "WARC/1.")},
    {DS_SIGNATURE("application/x-arj", 0, "\x60\xEA"), DS_SEVEN_ZIP_ARJ},
    {DS_SIGNATURE("application/vnd.ms-htmlhelp", 0, "ITSF\3\0\0\0"), DS_SEVEN_ZIP_CHM},
    {DS_SIGNATURE("application/x-ms-wim", 0, "MSWIM\0\0\0"), DS_SEVEN_ZIP_WIM},
    {DS_SIGNATURE("application/x-squashfs", 0, "hsqs"), DS_SEVEN_ZIP_SQUASHFS},
};

/* Some signatures are short, or only digits, and could start a text or a table. */
static gboolean is_plausible(const DsInput *input, const DsSignature *signature)
{
    enum {
        CPIO_HEADER_DIGITS = 76
    };
    for (gsize i = 0; signature->bytes[0] == '0' && i < CPIO_HEADER_DIGITS; i++) {
        if (i >= input->head_size || !g_ascii_isxdigit(input->head[i]))
            return FALSE;
    }
    return signature->size > 4 || memchr(input->head, '\0', MIN(input->head_size, 32));
}

static const char *probe_packed(DsInput *input)
{
    for (gsize i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (ds_signature_matches(&kinds[i].signature, input) && is_plausible(input, &kinds[i].signature))
            return kinds[i].signature.type;
    }
    return NULL;
}

static DsReader *open_packed(DsInput *input, const char *type, GError **error)
{
    gsize kind = 0;
    while (!g_str_equal(kinds[kind].signature.type, type))
        kind++;
    if (!kinds[kind].handler)
        return &ds_libarchive_open(input->source, FALSE)->reader;
    g_autoptr(GError) failure = NULL;
    DsBackend *backend = ds_seven_zip_open(input, input->source, kinds[kind].handler, &failure);
    /* libarchive reads most 7z files too, but neither encrypted ones nor those with the newer filters. */
    if (!backend && ds_cause_of(failure) == DS_CAUSE_MISSING_TOOL && kinds[kind].handler == DS_SEVEN_ZIP_7Z)
        backend = ds_libarchive_open(input->source, FALSE);
    if (!backend)
        g_propagate_error(error, g_steal_pointer(&failure));
    return (DsReader *)backend;
}

const DsFormat ds_packed_format = {.name = "packed", .probe = probe_packed, .open = open_packed, DS_BACKEND_VERBS};
