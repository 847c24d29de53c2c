/* The formats that import libraries read: WordPerfect, Works and its contemporaries, Visio and Publisher. */
#include "stages/extract/formats/office_binary/formats.h"
#include "stages/extract/formats/office_binary/import.h"
#include "stages/extract/formats/office_binary/metafile.h"
#include "stages/extract/formats/office_binary/reader.h"
#include "stages/extract/formats/office_binary/wordperfect.h"

#define TYPE_LOTUS "application/vnd.lotus-1-2-3"

typedef struct {
    const char *type;
    DsImporter importer;
    const char *signature; /* where '?' is any byte; NULL for a compound file */
    gsize size;
} Kind;

#define SIGNATURE(bytes) bytes, sizeof bytes - 1

static const Kind kinds[] = {
    {DS_TYPE_WORDPERFECT, DS_IMPORT_WORDPERFECT},
    {DS_TYPE_WORDPERFECT, DS_IMPORT_WORDPERFECT, SIGNATURE("\xffWPC?????\x0a")},
    {DS_TYPE_WORDPERFECT, DS_IMPORT_WORDPERFECT, SIGNATURE("\xffWPC?????\x2c")}, /* Macintosh */
    {DS_TYPE_VISIO, DS_IMPORT_VISIO},
    {DS_TYPE_VISIO, DS_IMPORT_VISIO, SIGNATURE("Visio (TM) Drawing\r\n\0")},
    {DS_TYPE_PUBLISHER, DS_IMPORT_PUBLISHER},
    {DS_TYPE_WORKS, DS_IMPORT_WORKS},
    {"application/x-mswrite", DS_IMPORT_WORKS, SIGNATURE("?\xbe\0\0\0\xab\0\0")},
    {DS_TYPE_QUATTRO, DS_IMPORT_WORKS},
    {DS_TYPE_QUATTRO, DS_IMPORT_WORKS, SIGNATURE("\0\0\2\0?\x51")},
    {DS_TYPE_QUATTRO, DS_IMPORT_WORKS, SIGNATURE("\0\0\2\0\1\x10")},
    {DS_TYPE_QUATTRO, DS_IMPORT_WORKS, SIGNATURE("\0\0\2\0\2\x10")},
    {TYPE_LOTUS, DS_IMPORT_WORKS, SIGNATURE("\0\0\2\0?\4")},
    {TYPE_LOTUS, DS_IMPORT_WORKS, SIGNATURE("\0\0\x1a\0?\x10")},
    {DS_TYPE_WORKS, DS_IMPORT_WORKS, SIGNATURE("\xff\0\2\0\4\4")},
};

static gboolean starts_as(const DsInput *input, const Kind *kind)
{
    for (gsize i = 0; i < kind->size; i++)
        if (kind->signature[i] != '?' && !ds_input_has(input, i, kind->signature + i, 1))
            return FALSE;
    return TRUE;
}

/* Works 2000 and later are told from other holders of a CONTENTS stream only by what is in it. */
static const char *compound_type(DsOle *ole)
{
    const char *type = ds_ole_type(ole);
    g_autoptr(DsSource) contents = type ? NULL : ds_ole_source(ole, "CONTENTS");
    char start[4] = {0};
    if (contents)
        ds_source_read(contents, start, sizeof start, 0);
    return memcmp(start, "CHNK", sizeof start) == 0 ? DS_TYPE_WORKS : type;
}

static const Kind *kind_of(DsInput *input)
{
    const char *type = compound_type(ds_ole_of(input));
    for (const Kind *kind = kinds; kind < kinds + G_N_ELEMENTS(kinds); kind++)
        if (kind->signature ? starts_as(input, kind) : g_strcmp0(type, kind->type) == 0)
            return kind;
    return NULL;
}

static const char *probe(DsInput *input)
{
    const Kind *kind = kind_of(input);
    return kind ? kind->type : NULL;
}

/* The libraries also hand over WordPerfect's own graphics and OLE objects, which OCR cannot take. */
static void show_picture(DsText *text, const void *data, gsize size)
{
    static const char *const signatures[] = {"\x89PNG", "\xff\xd8\xff", "GIF8", "BM", "II*", "MM"};
    DsCursor picture = ds_cursor(data, size);
    for (gsize i = 0; i < G_N_ELEMENTS(signatures); i++) {
        if (size > 4 && memcmp(data, signatures[i], strlen(signatures[i])) == 0) {
            ds_text_image(text, picture);
            return;
        }
    }
    if (size && !ds_metafile_text(picture, text))
        ds_text_unread_picture(text, "a drawing or an object in it");
}

static DsImportResult read_wordperfect(DsInput *input, GBytes *file, DsImportOutput output)
{
    GStrv passwords = input->options->passwords;
    g_autoptr(GBytes) inside = ds_ole_bytes(ds_ole_of(input), "PerfectOffice_MAIN");
    GBytes *document = inside ? inside : file;
    g_autoptr(GBytes) mended = ds_wordperfect_mend(document);
    DsImportResult result = ds_import(DS_IMPORT_WORDPERFECT, mended ? mended : file, passwords, output);
    g_autoptr(GBytes) deletions = ds_wordperfect_deletions(mended ? mended : document);
    if (deletions)
        ds_import(DS_IMPORT_WORDPERFECT, deletions, passwords, output);
    return mended ? DS_IMPORT_DAMAGED : result;
}

static gboolean read_text(DsReader *reader, DsText *text, GError **error)
{
    DsInput *input = ((DsOfficeReader *)reader)->input;
    g_autoptr(GBytes) file = ds_source_bytes(input->source);
    DsImportOutput output = {text, show_picture};
    DsImporter importer = kind_of(input)->importer;
    switch (importer == DS_IMPORT_WORDPERFECT ? read_wordperfect(input, file, output)
                                              : ds_import(importer, file, input->options->passwords, output)) {
    case DS_IMPORT_READ:
        return TRUE;
    case DS_IMPORT_LOCKED:
        return ds_fail_cause(error, DS_CAUSE_LOCKED, "it is encrypted, and no password opens it");
    case DS_IMPORT_UNSUPPORTED:
        return ds_fail_cause(error, DS_CAUSE_UNSUPPORTED, "there is no reader for this version of the format");
    default:
        return ds_fail_cause(error, DS_CAUSE_DAMAGED, "some of its records are cut short or damaged");
    }
}

const DsFormat ds_imported_format = {
    .name = "imported",
    .probe = probe,
    .open = ds_office_open,
    .text = read_text,
    .describe = ds_office_describe,
    .close = ds_office_close,
};
