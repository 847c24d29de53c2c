#include "stages/extract/formats/pdf/poppler.h"

#include <Catalog.h>
#include <ErrorCodes.h>
#include <GfxFont.h>
#include <GfxState.h>
#include <GlobalParams.h>
#include <PDFDoc.h>
#include <PDFDocEncoding.h>
#include <Page.h>
#include <Parser.h>
#include <SplashOutputDev.h>
#include <splash/SplashBitmap.h>

#include <algorithm>
#include <cmath>
#include <utility>

extern "C" {
#include "stages/extract/formats/archive/decoder.h"
}

struct DsPoppler {
    std::unique_ptr<GBytes, decltype(&g_bytes_unref)> file{nullptr, g_bytes_unref};
    std::unique_ptr<PDFDoc> document;
    unsigned earlier_failures;
};

struct DsPopplerFont {
    std::unique_ptr<GfxFont> font;
};

namespace
{

const gsize most_checked = gsize{1} << 30; /* so that a bomb costs little before the limits on expansion see it */

/* A filter that fails only ends its stream early, and says so to a callback that has no argument of ours. */
thread_local unsigned filter_failures;

void count_filter_failure(ErrorCategory category, Goffset, const char *message)
{
    static const char *const filters[] = {"flate stream", "LZW stream", "ASCIIHex stream", "CCITTFax", "JBIG2", "JPX"};
    auto is_named = [message](const char *filter) { return strstr(message, filter) != nullptr; };
    filter_failures += category != errSyntaxWarning && std::any_of(std::begin(filters), std::end(filters), is_named);
}

/* Newer versions of Poppler take a smart pointer where older ones take a plain one. */
template <class Document> std::unique_ptr<Document> new_document(std::unique_ptr<BaseStream> file, const char *password)
{
    using Password = std::optional<GooString>;
    if constexpr (std::is_constructible_v<Document, BaseStream *>)
        return std::make_unique<Document>(file.release(), Password(password), Password(password));
    else
        return std::make_unique<Document>(std::move(file), Password(password), Password(password));
}

const XRefEntry *entry_of(DsPoppler *poppler, int id)
{
    XRef *table = poppler->document->getXRef();
    return id > 0 && id < table->getNumObjects() ? table->getEntry(id) : nullptr;
}

Ref reference_to(DsPoppler *poppler, int id)
{
    const XRefEntry *entry = entry_of(poppler, id);
    return {id, entry && entry->type == xrefEntryUncompressed ? entry->gen : 0};
}

void write_name(const char *name, GString *out)
{
    for (g_string_append_c(out, '/'); *name; name++) {
        if (g_ascii_isalnum(*name))
            g_string_append_c(out, *name);
        else
            g_string_append_printf(out, "#%02X", static_cast<guint8>(*name));
    }
}

void write_object(const Object &object, GString *out)
{
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append_c(out, ' ');
    if (object.isDict() || object.isStream()) {
        const Dict *dictionary = object.isDict() ? object.getDict() : object.getStream()->getDict();
        g_string_append(out, "<<");
        for (int i = 0; i < dictionary->getLength(); i++) {
            write_name(dictionary->getKey(i), out);
            write_object(dictionary->getValNF(i), out);
        }
        g_string_append(out, object.isDict() ? ">>" : ">>stream");
    } else if (object.isArray()) {
        g_string_append_c(out, '[');
        for (int i = 0; i < object.arrayGetLength(); i++)
            write_object(object.arrayGetNF(i), out);
        g_string_append_c(out, ']');
    } else if (object.isString()) {
        g_string_append_c(out, '(');
        for (char byte : object.getString()->toStr()) {
            if (byte == '(' || byte == ')' || byte == '\\')
                g_string_append_c(out, '\\');
            g_string_append_c(out, byte);
        }
        g_string_append_c(out, ')');
    } else if (object.isName()) {
        write_name(object.getName(), out);
    } else if (object.isRef()) {
        g_string_append_printf(out, "%d %d R", object.getRefNum(), object.getRefGen());
    } else if (object.isInt()) {
        /* Poppler reads a font again from this, and takes no real number for a code. */
        g_string_append_printf(out, "%d", object.getInt());
    } else if (object.isNum() && std::isfinite(object.getNum())) {
        g_string_append(out, g_ascii_formatd(number, sizeof number, "%f", object.getNum()));
    } else {
        g_string_append(out, !object.isBool() ? "null" : object.getBool() ? "true" : "false");
    }
}

struct OpenStream {
    Object owner;
    Stream *stream;
    bool damaged;
};

/* Failures since `earlier` are the stream's to report, not the document's. */
bool take_failures(unsigned earlier)
{
    return std::exchange(filter_failures, earlier) != earlier;
}

/* Damage can spell a filter's end mark, which leaves more of its input than writers pad with. */
bool ended_early(Stream *filter)
{
    const int most_padding = 32;
    int left = 0;
    for (; filter->getNextStream(); filter = filter->getNextStream()) {
        StreamKind kind = filter->getKind();
        bool has_end_mark =
            kind == strASCIIHex || kind == strASCII85 || kind == strLZW || kind == strRunLength || kind == strFlate;
        for (int byte; has_end_mark && left <= most_padding && (byte = filter->getNextStream()->getChar()) != EOF;)
            left += byte && !g_ascii_isspace(byte);
    }
    return left > most_padding;
}

gssize read_stream(gpointer state, void *buffer, gsize size, GError **error)
{
    auto *open = static_cast<OpenStream *>(state);
    unsigned earlier = filter_failures;
    int wanted = static_cast<int>(std::min<gsize>(size, G_MAXINT));
    int got = open->stream->doGetChars(wanted, static_cast<unsigned char *>(buffer));
    open->damaged |= got < wanted && ended_early(open->stream);
    open->damaged |= take_failures(earlier);
    if (got || !open->damaged)
        return got;
    ds_fail_cause(error, DS_CAUSE_DAMAGED, "its encoded data is damaged");
    return -1;
}

void close_stream(gpointer state)
{
    std::unique_ptr<OpenStream> open(static_cast<OpenStream *>(state));
    open->stream->close();
}

DsStream *open_stream(Object owner, Stream *stream, bool damaged)
{
    unsigned earlier = filter_failures;
    (void)stream->reset();
    damaged |= take_failures(earlier);
    return ds_stream_new(read_stream, new OpenStream{std::move(owner), stream, damaged}, close_stream);
}

/* Poppler ignores the checksum of Flate, so where it must undo that filter itself, ours goes over the data first. */
bool fails_checksum(const Object &owner)
{
    for (Stream *filter = owner.getStream(); filter; filter = filter->getNextStream()) {
        if (filter->getKind() != strFlate)
            continue;
        g_autoptr(DsStream) inflated = ds_decoder_new_zlib(open_stream(owner.copy(), filter->getNextStream(), false));
        char buffer[16 << 10];
        gssize got = 1;
        for (gsize done = 0; got > 0 && done < most_checked; done += got)
            got = ds_stream_read(inflated, buffer, sizeof buffer, nullptr);
        return got < 0;
    }
    return false;
}

/* A Type 3 font has units of its own, so its height is judged from its widths. */
double type3_em(const DsPopplerFont *font)
{
    double sum = 0;
    int count = 0;
    for (int code = 0; code < 256; code++) {
        guint8 byte = code;
        double width = std::fabs(ds_poppler_font_next(font, &byte, 1).advance);
        sum += width;
        count += width > 0;
    }
    return count ? 1.9 * sum / count : 1;
}

} // namespace

DsPoppler *ds_poppler_open(GBytes *file, const char *password, gboolean *locked)
{
    static const GlobalParamsIniter parameters(count_filter_failure);
    auto poppler = std::make_unique<DsPoppler>();
    poppler->earlier_failures = filter_failures;
    poppler->file.reset(g_bytes_ref(file));
    gsize size;
    const auto *data = static_cast<const char *>(g_bytes_get_data(file, &size));
    poppler->document = new_document<PDFDoc>(std::make_unique<MemStream>(data, 0, size, Object()), password);
    *locked = poppler->document->getErrorCode() == errEncrypted;
    return poppler->document->isOk() ? poppler.release() : nullptr;
}

void ds_poppler_close(DsPoppler *poppler)
{
    delete poppler;
}

char *ds_poppler_version(DsPoppler *poppler)
{
    return g_strdup_printf("%d.%d", poppler->document->getPDFMajorVersion(), poppler->document->getPDFMinorVersion());
}

DsPdfPlace ds_poppler_place(DsPoppler *poppler, int id)
{
    const XRefEntry *entry = poppler->document->isEncrypted() ? nullptr : entry_of(poppler, id);
    if (entry && entry->type == xrefEntryCompressed)
        return {0, static_cast<int>(entry->offset), static_cast<guint>(entry->gen)};
    if (entry && entry->type == xrefEntryUncompressed)
        return {static_cast<guint64>(poppler->document->getBaseStream()->getStart()) + entry->offset};
    return {};
}

GString *ds_poppler_object(DsPoppler *poppler, int id)
{
    XRef *table = poppler->document->getXRef();
    GString *written = g_string_new(nullptr);
    write_object(id ? table->fetch(reference_to(poppler, id)) : table->getTrailerDict()->copy(), written);
    return written;
}

DsStream *ds_poppler_stream(DsPoppler *poppler, int id, DsPdfCoding *coding)
{
    Object object = poppler->document->getXRef()->fetch(reference_to(poppler, id));
    if (!object.isStream())
        return nullptr;
    Stream *stream = object.getStream();
    Dict *dictionary = stream->getDict();
    bool predicted = dictionary->hasKey("DecodeParms") || dictionary->hasKey("DP");
    *coding = stream->getKind() == strDCT                   ? DS_PDF_JPEG
              : stream->getKind() == strFlate && !predicted ? DS_PDF_ZLIB
                                                            : DS_PDF_DECODED;
    bool damaged = *coding != DS_PDF_ZLIB && fails_checksum(object);
    return open_stream(std::move(object), *coding == DS_PDF_DECODED ? stream : stream->getNextStream(), damaged);
}

gboolean ds_poppler_met_damage(const DsPoppler *poppler)
{
    return filter_failures != poppler->earlier_failures;
}

gunichar ds_poppler_doc_character(guint8 byte)
{
    return byte < ' ' ? byte : pdfDocEncoding[byte];
}

gunichar ds_poppler_named_character(const char *name)
{
    return globalParams->mapNameToUnicodeText(name);
}

DsPopplerFont *ds_poppler_font(DsPoppler *poppler, GBytes *dictionary, DsPdfFontTraits *traits)
{
    XRef *table = poppler->document->getXRef();
    gsize size;
    const auto *data = static_cast<const char *>(g_bytes_get_data(dictionary, &size));
    Object written(static_cast<Stream *>(new MemStream(data, 0, static_cast<Goffset>(size), Object())));
    Object parsed = Parser(table, &written, false).getObj();
    auto loaded = std::make_unique<DsPopplerFont>();
    if (parsed.isDict())
        loaded->font = GfxFont::makeFont(table, "", Ref::INVALID(), parsed.getDict());
    if (!loaded->font || !loaded->font->isOk())
        return nullptr;
    GfxFont &font = *loaded->font;
    *traits = {static_cast<bool>(font.getWMode()), FALSE, font.isCIDFont(),
               font.getType() == fontType3 ? type3_em(loaded.get()) : 1};
    if (font.isCIDFont() && !font.hasToUnicodeCMap()) {
        const auto *collection = static_cast<GfxCIDFont &>(font).getCollection();
        traits->guessed = !collection || g_str_has_suffix(collection->c_str(), "-Identity");
    }
    return loaded.release();
}

void ds_poppler_font_free(DsPopplerFont *font)
{
    delete font;
}

DsPopplerCharacter ds_poppler_font_next(const DsPopplerFont *font, const guint8 *string, gsize size)
{
    CharCode code = 0;
    const Unicode *text = nullptr;
    int length = 0;
    double dx = 0, dy = 0, origin_x, origin_y;
    int used =
        font->font->getNextChar(reinterpret_cast<const char *>(string), static_cast<int>(std::min<gsize>(size, 8)),
                                &code, &text, &length, &dx, &dy, &origin_x, &origin_y);
    return {static_cast<guint>(std::max(used, 1)), code, text, static_cast<guint>(text ? length : 0),
            static_cast<bool>(font->font->getWMode()) ? dy : dx};
}

gboolean ds_poppler_draw(DsPoppler *poppler, int page_id, const double box[4], double dpi, gboolean colour,
                         DsRaster *raster)
{
    /* The document's own getPage() checks a linearized file's hints first, which parses every page. */
    Catalog *catalog = poppler->document->getCatalog();
    Page *page = catalog->getPage(catalog->findPage(reference_to(poppler, page_id)));
    if (!page)
        return FALSE;
    SplashColor paper = {0xFF, 0xFF, 0xFF};
    SplashOutputDev device(colour ? splashModeRGB8 : splashModeMono8, 1, false, paper);
    device.startDoc(poppler->document.get());

    GfxState space(dpi, dpi, page->getCropBox(), page->getRotate(), true);
    double x[2], y[2];
    space.transform(box[0], box[1], &x[0], &y[0]);
    space.transform(box[2], box[3], &x[1], &y[1]);
    auto pixels = [](double length) { return static_cast<int>(std::lround(std::fabs(length))); };
    page->displaySlice(&device, dpi, dpi, 0, false, true, pixels(std::min(x[0], x[1])), pixels(std::min(y[0], y[1])),
                       std::max(pixels(x[1] - x[0]), 1), std::max(pixels(y[1] - y[0]), 1), false);

    SplashBitmap *bitmap = device.getBitmap();
    if (!bitmap->getDataPtr())
        return FALSE;
    raster->width = bitmap->getWidth();
    raster->height = bitmap->getHeight();
    raster->stride = bitmap->getRowSize();
    raster->x_dpi = raster->y_dpi = std::lround(dpi);
    raster->pixels = g_bytes_new_take(bitmap->takeData(), static_cast<gsize>(raster->stride) * raster->height);
    return TRUE;
}
