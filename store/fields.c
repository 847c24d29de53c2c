#include "store/fields.h"

#include <fnmatch.h>
#include <string.h>
#include <unicode/utrans.h>

#include "store/json.h"

enum {
    MAX_TITLE_CHARACTERS = 1024,
    MAX_SPELLING = 16, /* the most Latin letters for one UTF-16 unit, with room to spare */
};

static const char *stated_title(const DsDocument *document)
{
    const char *type = document->content_type ? document->content_type : "";
    gboolean is_mail = g_str_has_prefix(type, "message/") || g_str_equal(type, "application/vnd.ms-outlook") ||
                       g_str_equal(type, "application/x-tika-pst-mail-item");
    const char *title = is_mail ? ds_metadata_get(document->metadata, DS_META_SUBJECT) : NULL;
    if (!title && (is_mail || g_str_equal(type, "application/json")))
        title = ds_metadata_get(document->metadata, DS_META_TITLE);
    if (!title)
        title = ds_metadata_get(document->metadata, DS_META_RESOURCE_NAME);
    return title ? title : document->name;
}

char *ds_document_title(const DsDocument *document)
{
    const char *stated = stated_title(document);
    const char *path = document->path ? document->path : "", *slash = strrchr(path, '/');
    char *title = stated ? g_strdup(stated) : ds_path_escape(slash ? slash + 1 : path);
    if (strlen(title) > MAX_TITLE_CHARACTERS && g_utf8_strlen(title, -1) > MAX_TITLE_CHARACTERS)
        *g_utf8_offset_to_pointer(title, MAX_TITLE_CHARACTERS) = '\0';
    return title;
}

gboolean ds_parse_instant(const char *text, gint64 *milliseconds)
{
    if (!text)
        return FALSE;
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) instant = g_date_time_new_from_iso8601(text, utc);
    if (instant)
        *milliseconds = g_date_time_to_unix(instant) * 1000 + (g_date_time_get_microsecond(instant) + 500) / 1000;
    return instant != NULL;
}

gboolean ds_document_created(const DsDocument *document, gint64 *milliseconds)
{
    return ds_parse_instant(ds_metadata_get(document->metadata, DS_META_CREATED), milliseconds);
}

/* NULL unless accents, punctuation and symbols are all that keeps the text from being ASCII. That is the usual case,
 * and spares loading ICU's rules. GLib spells letters differently ("oe" for a slashed o), so it gets none. */
static char *spell_latin(const char *text)
{
    g_autofree char *decomposed = g_utf8_normalize(text, -1, G_NORMALIZE_NFKD);
    g_autoptr(GString) ascii = g_string_new(NULL);
    for (const char *from = decomposed; from && *from; from = g_utf8_next_char(from)) {
        gunichar character = g_utf8_get_char(from);
        if (character < 0x80) {
            g_string_append_c(ascii, *from);
        } else if (g_unichar_isalnum(character)) {
            return NULL;
        } else if (!g_unichar_ismark(character)) {
            g_autofree char *symbol = g_strndup(from, g_utf8_next_char(from) - from);
            g_autofree char *spelled = g_str_to_ascii(symbol, "C");
            g_string_append(ascii, *spelled == '?' ? "" : spelled);
        }
    }
    return g_string_free(g_steal_pointer(&ascii), FALSE);
}

static void close_transliterator(gpointer transliterator)
{
    utrans_close(transliterator);
}

static gboolean has_other_script(const char *text)
{
    for (; *text; text = g_utf8_next_char(text)) {
        GUnicodeScript script = g_unichar_get_script(g_utf8_get_char(text));
        if (script != G_UNICODE_SCRIPT_LATIN && script != G_UNICODE_SCRIPT_COMMON &&
            script != G_UNICODE_SCRIPT_INHERITED)
            return TRUE;
    }
    return FALSE;
}

/* This thread's. The rules of all other scripts take a tenth of a second to load. */
static UTransliterator *transliterator_for(const char *text, UErrorCode *status)
{
    static GPrivate for_latin = G_PRIVATE_INIT(close_transliterator), for_any = G_PRIVATE_INIT(close_transliterator);
    GPrivate *kept = has_other_script(text) ? &for_any : &for_latin;
    if (!g_private_get(kept))
        g_private_set(kept, utrans_openU(kept == &for_any ? u"Any-Latin; Latin-ASCII" : u"Latin-ASCII", -1,
                                         UTRANS_FORWARD, NULL, 0, NULL, status));
    return g_private_get(kept);
}

static char *transliterate(const char *text)
{
    UErrorCode status = U_ZERO_ERROR;
    UTransliterator *transliterator = transliterator_for(text, &status);
    glong units = 0;
    g_autofree gunichar2 *wide = g_utf8_to_utf16(text, -1, NULL, &units, NULL);
    gint32 length = (gint32)units, limit = length, capacity = MAX_SPELLING * length + 1;
    wide = g_renew(gunichar2, wide, capacity);
    utrans_transUChars(transliterator, wide, &length, capacity, 0, &limit, &status);

    GString *ascii = g_string_new(NULL);
    for (gint32 i = 0; U_SUCCESS(status) && i < length; i++)
        if (wide[i] < 0x80)
            g_string_append_c(ascii, (char)wide[i]);
    return g_string_free(ascii, FALSE);
}

char *ds_norm(const char *text)
{
    char *norm = g_str_is_ascii(text) ? g_strdup(text) : spell_latin(text);
    if (!norm)
        norm = transliterate(text);
    char *to = norm;
    for (const char *from = norm; *from; from++) {
        if (*from > ' ')
            *to++ = g_ascii_tolower(*from);
        else if (to > norm && to[-1] != ' ')
            *to++ = ' ';
    }
    *to = '\0';
    return g_strchomp(norm);
}

static gboolean is_dropped(const char *key)
{
    static const char *const patterns[] = {
        "unknown_tag_*",          "custom_*",
        "mboxparser_*",           "xmpmm_*",
        "message_raw_header_?_*", "message_raw_header_[1-9]*",
        "message_raw_header__",
    };
    for (gsize i = 0; i < G_N_ELEMENTS(patterns); i++)
        if (strncmp(patterns[i], key, strcspn(patterns[i], "*?[")) == 0 && fnmatch(patterns[i], key, 0) == 0)
            return TRUE;
    return FALSE;
}

char *ds_metadata_key(const char *name)
{
    g_autofree char *key = g_malloc(sizeof DS_METADATA_KEY_PREFIX + strlen(name));
    char *suffix = g_stpcpy(key, DS_METADATA_KEY_PREFIX), *to = suffix;
    for (; *name; name = g_utf8_next_char(name))
        *to++ = g_ascii_isalnum(*name) ? g_ascii_tolower(*name) : '_';
    *to = '\0';
    return is_dropped(suffix) ? NULL : g_steal_pointer(&key);
}

gsize ds_utf16_length(const char *text, gsize size)
{
    enum {
        STRIDE = 64 /* a fixed count lets the compiler use vector instructions */
    };
    const guint8 *bytes = (const guint8 *)text;
    gsize units = 0, done = 0;
    for (; done + STRIDE <= size; done += STRIDE) {
        guint8 in_stride = 0;
        for (gsize i = 0; i < STRIDE; i++)
            in_stride += ((bytes[done + i] & 0xc0) != 0x80) + (bytes[done + i] >= 0xf0);
        units += in_stride;
    }
    for (; done < size; done++)
        units += ((bytes[done] & 0xc0) != 0x80) + (bytes[done] >= 0xf0);
    return units;
}

const char *ds_java_charset(const char *encoding)
{
    /* Java's name, and iconv's where it differs by more than case. */
    // clang-format off
    static const char *const names[][2] = {
        {"UTF-8"}, {"UTF-16"}, {"UTF-16LE"}, {"UTF-16BE"}, {"UTF-32"}, {"UTF-32LE"}, {"UTF-32BE"},
        {"ISO-8859-1"}, {"ISO-8859-2"}, {"ISO-8859-3"}, {"ISO-8859-4"}, {"ISO-8859-5"}, {"ISO-8859-6"}, {"ISO-8859-7"},
        {"ISO-8859-8"}, {"ISO-8859-9"}, {"ISO-8859-13"}, {"ISO-8859-15"}, {"ISO-8859-16"},
        {"windows-1250", "CP1250"}, {"windows-1251", "CP1251"}, {"windows-1252", "CP1252"}, {"windows-1253", "CP1253"},
        {"windows-1254", "CP1254"}, {"windows-1255", "CP1255"}, {"windows-1256", "CP1256"}, {"windows-1257", "CP1257"},
        {"windows-1258", "CP1258"}, {"x-windows-874", "CP874"}, {"TIS-620"}, {"KOI8-R"}, {"KOI8-U"},
        {"IBM437", "CP437"}, {"IBM850", "CP850"}, {"IBM852", "CP852"}, {"IBM855", "CP855"}, {"IBM866", "CP866"},
        {"x-MacRoman", "MACINTOSH"}, {"x-MacCyrillic", "MAC-CYRILLIC"},
        {"Shift_JIS", "SJIS"}, {"windows-31j", "CP932"}, {"EUC-JP"}, {"ISO-2022-JP"},
        {"EUC-KR"}, {"x-windows-949", "CP949"}, {"x-windows-949", "UHC"}, {"ISO-2022-KR"},
        {"GB18030"}, {"GBK", "CP936"}, {"GB2312"}, {"Big5", "CP950"}, {"x-EUC-TW", "EUC-TW"},
    };
    // clang-format on
    for (gsize i = 0; encoding && i < G_N_ELEMENTS(names); i++)
        if (strcasecmp(encoding, names[i][0]) == 0 || (names[i][1] && strcasecmp(encoding, names[i][1]) == 0))
            return names[i][0];
    return "US-ASCII";
}
