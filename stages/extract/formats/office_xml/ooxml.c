/* Office Open XML (ECMA-376): Word, Excel, PowerPoint and Visio packages, zipped, encrypted or flat. */
#include "stages/extract/formats/office_binary/crypto.h"
#include "stages/extract/formats/office_xml/embedded.h"
#include "stages/extract/formats/office_xml/flat_package.h"
#include "stages/extract/formats/office_xml/parts.h"
#include "stages/extract/formats/office_xml/walk.h"

#define ENCRYPTED_TYPE "application/x-tika-ooxml-protected"
#define FLAT_TYPE "application/vnd.ms-word2006ml"
#define OPEN(name) "application/vnd.openxmlformats-officedocument." name
#define MS(name) "application/vnd.ms-" name

typedef struct {
    const char *main_type; /* the main part's content type, up to ".main" */
    const char *type;
    const char *usual_part;
} Variant;

#define PLAIN(type, part) \
    {                     \
        type, type, part  \
    }
#define MACROS(type, part)                                  \
    {                                                       \
        type ".macroEnabled", type ".macroenabled.12", part \
    }

/* The first with each part is assumed when the content types are lost. */
static const Variant variants[] = {
    PLAIN(OPEN("wordprocessingml.document"), "word/document.xml"),
    PLAIN(OPEN("spreadsheetml.sheet"), "xl/workbook.xml"),
    PLAIN(OPEN("presentationml.presentation"), "ppt/presentation.xml"),
    MACROS(MS("excel.sheet.binary"), "xl/workbook.bin"),
    PLAIN(MS("visio.drawing"), "visio/document.xml"),
    PLAIN(OPEN("wordprocessingml.template"), "word/document.xml"),
    MACROS(MS("word.document"), "word/document.xml"),
    {MS("word.template.macroEnabledTemplate"), MS("word.template.macroenabled.12"), "word/document.xml"},
    PLAIN(OPEN("spreadsheetml.template"), "xl/workbook.xml"),
    MACROS(MS("excel.sheet"), "xl/workbook.xml"),
    MACROS(MS("excel.template"), "xl/workbook.xml"),
    MACROS(MS("excel.addin"), "xl/workbook.xml"),
    PLAIN(OPEN("presentationml.slideshow"), "ppt/presentation.xml"),
    PLAIN(OPEN("presentationml.template"), "ppt/presentation.xml"),
    MACROS(MS("powerpoint.presentation"), "ppt/presentation.xml"),
    MACROS(MS("powerpoint.slideshow"), "ppt/presentation.xml"),
    MACROS(MS("powerpoint.template"), "ppt/presentation.xml"),
    MACROS(MS("powerpoint.addin"), "ppt/presentation.xml"),
    PLAIN(MS("visio.template"), "visio/document.xml"),
    PLAIN(MS("visio.stencil"), "visio/document.xml"),
    MACROS(MS("visio.drawing"), "visio/document.xml"),
    MACROS(MS("visio.template"), "visio/document.xml"),
    MACROS(MS("visio.stencil"), "visio/document.xml"),
};

typedef struct {
    DsWalk walk;
    const Variant *variant;
} ContentTypes;

static void on_content_type(DsXml *xml, gpointer data)
{
    const char *type = ds_xml_attribute(xml, "ContentType");
    const char *suffix = type ? strstr(type, ".main") : NULL;
    for (gsize i = 0; suffix && i < G_N_ELEMENTS(variants); i++) {
        if (g_ascii_strncasecmp(type, variants[i].main_type, suffix - type) == 0 &&
            !variants[i].main_type[suffix - type]) {
            ((ContentTypes *)data)->variant = &variants[i];
            if (ds_xml_attribute(xml, "PartName"))
                ds_xml_stop(xml);
        }
    }
}

static const Variant *variant_of(DsPackage *package)
{
    static const DsRule rules[] = {
        {DS_ANY_NS, "Override", .start = on_content_type}, {DS_ANY_NS, "Default", .start = on_content_type}, {0}};
    ContentTypes types = {{rules}};
    ds_walk_part(&types.walk, package, "[Content_Types].xml", NULL);
    for (gsize i = 0; !types.variant && i < G_N_ELEMENTS(variants); i++) {
        if (ds_package_find(package, variants[i].usual_part))
            return &variants[i];
    }
    /* Some libraries write the sheets first, so a workbook that is cut short has nothing else. */
    return types.variant || !ds_package_find(package, "xl/worksheets/sheet1.xml") ? types.variant : &variants[1];
}

static const char *probe(DsInput *input)
{
    if (ds_ole_signed(input))
        return ds_ole_has(ds_ole_of(input), "EncryptedPackage") ? ENCRYPTED_TYPE : NULL;
    if (ds_xml_root_is(input, DS_FLAT_PACKAGE_URI, "package", NULL))
        return FLAT_TYPE;
    g_autoptr(DsPackage) package = ds_package_of(input);
    const Variant *variant = package ? variant_of(package) : NULL;
    return variant ? variant->type : NULL;
}

static DsReader *open_ooxml(DsInput *input, const char *type, GError **error)
{
    DsPackage *package;
    if (g_str_equal(type, FLAT_TYPE))
        package = ds_flat_package_read(input->source);
    else if (g_str_equal(type, ENCRYPTED_TYPE))
        package =
            ds_package_new_inner(input, ds_decrypt_package(ds_ole_of(input), input->options->passwords, error), error);
    else
        package = ds_package_of(input);
    return ds_package_reader_new(input, type, package, ds_ooxml_list_embedded);
}

static const Variant *variant_read_by(const DsPackageReader *reader)
{
    for (gsize i = 0; i < G_N_ELEMENTS(variants); i++) {
        if (g_str_equal(variants[i].type, reader->type))
            return &variants[i];
    }
    return variant_of(reader->package);
}

static gboolean read_text(DsReader *base, DsText *text, GError **error)
{
    DsPackageReader *reader = (DsPackageReader *)base;
    const Variant *variant = variant_read_by(reader);
    if (!variant)
        return ds_fail_cause(error, DS_CAUSE_DAMAGED, "its package holds no document, workbook or presentation");
    const DsRelationships *root = ds_relationships_of(reader->package, "");
    const char *main_part = ds_package_find(reader->package, ds_relationships_target(root, "officeDocument", ""));
    ds_parts_read(reader->package, main_part ? main_part : variant->usual_part,
                  g_str_has_prefix(variant->usual_part, "xl/") ? DS_ROLE_WORKBOOK : DS_ROLE_MARKUP, text);
    return TRUE;
}

static void describe(DsReader *base, DsDescription *description)
{
    DsPackageReader *reader = (DsPackageReader *)base;
    const Variant *decrypted = g_str_equal(reader->type, ENCRYPTED_TYPE) ? variant_of(reader->package) : NULL;
    if (decrypted)
        description->type = g_strdup(decrypted->type);
    ds_relationships_describe(reader->package, description->metadata);
}

const DsFormat ds_ooxml_format = {
    "ooxml", .probe = probe, .open = open_ooxml, .text = read_text, .describe = describe, DS_PACKAGE_READER_VERBS,
};
