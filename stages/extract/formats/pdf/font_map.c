#include "stages/extract/formats/pdf/font_map.h"

enum {
    BYTE_CODES = 256,
    HIGHEST_CODE = 0xFFFF,
    MOST_RANGES = 4 * HIGHEST_CODE,
};

/* Codes with one width, or whose texts differ only in a last character that counts up. */
typedef struct {
    guint first, last;
    union {
        double width;
        struct {
            guint start, length; /* in `characters` */
        };
    };
} Range;

/* By the high byte of their codes, in the order given: a later one overrules an earlier. */
typedef struct {
    GArray *rows[BYTE_CODES];
    guint count;
} Ranges;

struct DsFontMap {
    Ranges widths, texts;
    GArray *characters;
    double usual_width; /* negative if there is none */
    gunichar encoding[BYTE_CODES];
};

static guint as_code(double number)
{
    return (guint)CLAMP(number, 0, HIGHEST_CODE + 1);
}

static void add_range(Ranges *ranges, Range range)
{
    for (guint row = range.first / BYTE_CODES;
         row <= MIN(range.last, HIGHEST_CODE) / BYTE_CODES && ranges->count < MOST_RANGES; row++) {
        if (!ranges->rows[row])
            ranges->rows[row] = g_array_new(FALSE, FALSE, sizeof(Range));
        g_array_append_val(ranges->rows[row], range);
        ranges->count++;
    }
}

static const Range *find_range(const Ranges *ranges, guint code)
{
    const GArray *row = ranges->rows[code / BYTE_CODES];
    for (guint i = row ? row->len : 0; i-- > 0;) {
        const Range *range = &g_array_index(row, Range, i);
        if (range->first <= code && code <= range->last)
            return range;
    }
    return NULL;
}

static void add_width(DsFontMap *map, guint first, guint last, DsPdfObject *width)
{
    add_range(&map->widths, (Range){first, last, .width = ds_pdf_number(width, 0) / 1000});
}

static void add_widths(DsFontMap *map, guint first, DsPdfObject *widths)
{
    for (guint i = 0; i < ds_pdf_length(widths) && first + i <= HIGHEST_CODE && map->widths.count < MOST_RANGES; i++)
        add_width(map, first + i, first + i, ds_pdf_at(widths, i));
}

/* 9.7.4.3 */
static void read_composite_widths(DsFontMap *map, DsPdfObject *descendant)
{
    map->usual_width = ds_pdf_number(ds_pdf_get(descendant, "DW"), 1000) / 1000;
    DsPdfObject *list = ds_pdf_get(descendant, "W");
    for (guint i = 0; i + 1 < ds_pdf_length(list); i += 2) {
        guint first = as_code(ds_pdf_number(ds_pdf_at(list, i), 0));
        DsPdfObject *next = ds_pdf_at(list, i + 1);
        if (next && next->kind == DS_PDF_ARRAY)
            add_widths(map, first, next);
        else
            add_width(map, first, as_code(ds_pdf_number(next, 0)), ds_pdf_at(list, ++i + 1));
    }
}

/* 9.6.6.1. The standard encodings differ from ASCII only in the quotation marks. */
static void read_encoding(DsFontMap *map, DsPdfObject *encoding)
{
    DsPdfObject *base = ds_pdf_get(encoding, "BaseEncoding"), *differences = ds_pdf_get(encoding, "Differences");
    const char *name = ds_pdf_name(base ? base : encoding);
    if (g_str_equal(name, "WinAnsiEncoding") || g_str_equal(name, "MacRomanEncoding")) {
        for (guint code = ' '; code <= '~'; code++)
            map->encoding[code] = code == '\'' || code == '`' ? 0 : code;
    }
    for (guint i = 0, code = 0; i < ds_pdf_length(differences); i++) {
        DsPdfObject *member = ds_pdf_at(differences, i);
        if (!*ds_pdf_name(member))
            code = as_code(ds_pdf_number(member, code));
        else if (code < BYTE_CODES)
            map->encoding[code++] = ds_poppler_named_character(ds_pdf_name(member));
    }
}

/* A Type 1 font's own encoding is in the clear text that starts it, as "dup 65 /A put" (Adobe Type 1 Font Format, 2.2).
 */
static void read_own_encoding(DsFontMap *map, DsPdfObject *program)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    g_autoptr(GString) name = g_string_new(NULL);
    ds_pdf_read_or_note(program, bytes);
    DsCursor text = ds_cursor(bytes->str, bytes->len);
    DsToken code = {0}, glyph = {0}, token;
    while ((token = ds_token_next(&text)).kind != DS_TOKEN_END && !ds_token_is(&token, DS_TOKEN_OPERATOR, "eexec")) {
        if (ds_token_is(&token, DS_TOKEN_OPERATOR, "put") && glyph.kind == DS_TOKEN_NAME &&
            code.kind == DS_TOKEN_NUMBER && as_code(code.number) < BYTE_CODES)
            map->encoding[as_code(code.number)] = ds_poppler_named_character(ds_token_decode_to(&glyph, name));
        code = glyph;
        glyph = token;
    }
}

static guint code_of(const DsToken *token, GString *scratch)
{
    guint code = 0;
    ds_token_decode_to(token, scratch);
    for (gsize i = 0; i < scratch->len && code <= HIGHEST_CODE; i++)
        code = code << 8 | (guint8)scratch->str[i];
    return code;
}

/* The text is UTF-16BE, but some writers give a single byte. */
static void add_text(DsFontMap *map, guint first, guint last, const DsToken *token, GString *scratch)
{
    ds_token_decode_to(token, scratch);
    Range range = {first, last, .start = map->characters->len};
    DsCursor text = ds_cursor(scratch->str, scratch->len);
    for (; ds_cursor_left(&text) && range.length < DS_LONGEST_CHARACTER; range.length++) {
        gunichar character = ds_cursor_left(&text) == 1 ? ds_cursor_u8(&text) : ds_cursor_u16_be(&text);
        if (character >> 10 == 0xD800 >> 10)
            character = 0x10000 + ((character & 0x3FF) << 10 | (ds_cursor_u16_be(&text) & 0x3FF));
        g_array_append_val(map->characters, character);
    }
    add_range(&map->texts, range);
}

static void read_mappings(DsFontMap *map, DsCursor *cmap, gboolean ranges, GString *scratch)
{
    for (DsToken from; map->texts.count < MOST_RANGES && (from = ds_token_next(cmap), ds_token_is_string(&from));) {
        DsToken to = ranges ? ds_token_next(cmap) : from, text = ds_token_next(cmap);
        guint first = code_of(&from, scratch), last = code_of(&to, scratch);
        if (ds_token_is_string(&text))
            add_text(map, first, last, &text, scratch);
        if (text.kind != DS_TOKEN_ARRAY)
            continue;
        for (; text = ds_token_next(cmap), ds_token_is_string(&text); first++) {
            if (first <= MIN(last, HIGHEST_CODE))
                add_text(map, first, first, &text, scratch);
        }
    }
}

/* 9.10.3 */
static void read_to_unicode(DsFontMap *map, DsPdfObject *stream)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    g_autoptr(GString) scratch = g_string_new(NULL);
    ds_pdf_read_or_note(stream, bytes);
    DsCursor cmap = ds_cursor(bytes->str, bytes->len);
    for (DsToken token; (token = ds_token_next(&cmap)).kind != DS_TOKEN_END;) {
        gboolean ranges = ds_token_is(&token, DS_TOKEN_OPERATOR, "beginbfrange");
        if (ranges || ds_token_is(&token, DS_TOKEN_OPERATOR, "beginbfchar"))
            read_mappings(map, &cmap, ranges, scratch);
    }
}

DsFontMap *ds_font_map_new(DsPdfObject *font, guint *code_size)
{
    DsPdfObject *descendant = ds_pdf_at(ds_pdf_get(font, "DescendantFonts"), 0), *widths = ds_pdf_get(font, "Widths");
    DsPdfObject *encoding = ds_pdf_get(font, "Encoding"), *to_unicode = ds_pdf_get(font, "ToUnicode");
    gboolean simple = ds_pdf_has_name(font, "Subtype", "Type1") || ds_pdf_has_name(font, "Subtype", "TrueType");
    if (descendant ? !g_str_equal(ds_pdf_name(encoding), "Identity-H") || !ds_pdf_is_stream(to_unicode)
                   : !simple || !widths)
        return NULL;
    DsFontMap *map = g_new(DsFontMap, 1);
    *map = (DsFontMap){.characters = g_array_new(FALSE, FALSE, sizeof(gunichar)), .usual_width = -1};
    *code_size = descendant ? 2 : 1;
    if (descendant) {
        read_composite_widths(map, descendant);
    } else {
        add_widths(map, as_code(ds_pdf_number(ds_pdf_get(font, "FirstChar"), 0)), widths);
        if (!encoding && !to_unicode)
            read_own_encoding(map, ds_pdf_get(ds_pdf_get(font, "FontDescriptor"), "FontFile"));
        read_encoding(map, encoding);
    }
    if (to_unicode)
        read_to_unicode(map, to_unicode);
    /* A map that we cannot read may still overrule the encoding. */
    if (to_unicode && !map->texts.count)
        memset(map->encoding, 0, sizeof map->encoding);
    return map;
}

void ds_font_map_free(DsFontMap *map)
{
    for (guint row = 0; row < BYTE_CODES; row++) {
        g_clear_pointer(&map->widths.rows[row], g_array_unref);
        g_clear_pointer(&map->texts.rows[row], g_array_unref);
    }
    g_array_unref(map->characters);
    g_free(map);
}

guint ds_font_map_find(const DsFontMap *map, guint code, gunichar text[DS_LONGEST_CHARACTER], double *advance)
{
    const Range *width = find_range(&map->widths, code), *range = find_range(&map->texts, code);
    *advance = width ? width->width : map->usual_width;
    if (!width && map->usual_width < 0)
        return 0;
    if (!range || !range->length) {
        text[0] = code < BYTE_CODES ? map->encoding[code] : 0;
        return text[0] != 0;
    }
    memcpy(text, &g_array_index(map->characters, gunichar, range->start), range->length * sizeof *text);
    text[range->length - 1] += code - range->first;
    return range->length;
}
