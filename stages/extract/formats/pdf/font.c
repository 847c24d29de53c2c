#include "stages/extract/formats/pdf/font.h"

#include "stages/extract/formats/pdf/font_map.h"

enum {
    ROW = 256,
    MOST_FONTS = 2000,
};

struct DsPdfFonts {
    DsPoppler *poppler;
    GHashTable *by_id;
    GHashTable *by_text; /* owns them: a merged file has the same font many times, and a direct one has no id */
    GStringChunk *texts;
    GString *scratch;
};

struct DsPdfFont {
    DsPdfFontTraits traits;
    guint code_size; /* 0 if it varies */
    DsPdfFonts *fonts;
    DsFontMap *map;
    GBytes *dictionary;    /* until Poppler is asked to load it */
    DsPopplerFont *loaded; /* only for what the map lacks */
    DsPdfCharacter latest;
    DsPdfCharacter *rows[ROW]; /* by the two bytes of a code. One that has not been met has no `text` */
};

static void free_font(gpointer data)
{
    DsPdfFont *font = data;
    for (guint i = 0; i < ROW; i++)
        g_free(font->rows[i]);
    g_clear_pointer(&font->map, ds_font_map_free);
    g_clear_pointer(&font->dictionary, g_bytes_unref);
    ds_poppler_font_free(font->loaded);
    g_free(font);
}

DsPdfFonts *ds_pdf_fonts_new(DsPdf *pdf)
{
    DsPdfFonts *fonts = g_new(DsPdfFonts, 1);
    *fonts = (DsPdfFonts){ds_pdf_poppler(pdf), g_hash_table_new(NULL, NULL),
                          g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, free_font),
                          g_string_chunk_new(1024), g_string_new(NULL)};
    return fonts;
}

void ds_pdf_fonts_free(DsPdfFonts *fonts)
{
    g_hash_table_unref(fonts->by_id);
    g_hash_table_unref(fonts->by_text);
    g_string_chunk_free(fonts->texts);
    g_string_free(fonts->scratch, TRUE);
    g_free(fonts);
}

void ds_pdf_fonts_release(DsPdfFonts *fonts)
{
    if (g_hash_table_size(fonts->by_text) < MOST_FONTS)
        return;
    g_hash_table_remove_all(fonts->by_id);
    g_hash_table_remove_all(fonts->by_text);
    g_string_chunk_clear(fonts->texts);
}

static gboolean load(DsPdfFont *font, DsPdfFontTraits *traits)
{
    g_autoptr(GBytes) dictionary = g_steal_pointer(&font->dictionary);
    if (dictionary)
        font->loaded = ds_poppler_font(font->fonts->poppler, dictionary, traits);
    return font->loaded != NULL;
}

/* `object` may be NULL. */
static DsPdfFont *font_written_as(DsPdfFonts *fonts, const void *text, gsize size, DsPdfObject *object)
{
    g_autoptr(GBytes) written = g_bytes_new(text, size);
    DsPdfFont *font = g_hash_table_lookup(fonts->by_text, written);
    if (font)
        return font;
    font = g_new(DsPdfFont, 1);
    *font = (DsPdfFont){.traits.em = 1, .fonts = fonts, .dictionary = g_bytes_ref(written)};
    font->map = ds_font_map_new(object, &font->code_size);
    if (!font->map && load(font, &font->traits))
        font->code_size = !font->traits.composite ? 1 : ds_pdf_has_name(object, "Encoding", "Identity-H") ? 2 : 0;
    g_hash_table_insert(fonts->by_text, g_steal_pointer(&written), font);
    return font;
}

DsPdfFont *ds_pdf_font(DsPdfFonts *fonts, DsPdfObject *dictionary)
{
    if (!dictionary || dictionary->kind != DS_PDF_DICTIONARY)
        return NULL;
    DsPdfFont *font = g_hash_table_lookup(fonts->by_id, GINT_TO_POINTER(dictionary->id));
    if (!font) {
        font =
            font_written_as(fonts, dictionary->dictionary->written, dictionary->dictionary->written_size, dictionary);
        if (dictionary->id)
            g_hash_table_insert(fonts->by_id, GINT_TO_POINTER(dictionary->id), font);
    }
    return font->map || font->loaded ? font : NULL;
}

DsPdfFont *ds_pdf_stand_in_font(DsPdfFonts *fonts)
{
    static const char written[] = "<</Type/Font/Subtype/Type1/BaseFont/Times-Roman/Encoding/WinAnsiEncoding>>";
    DsPdfFont *font = font_written_as(fonts, written, strlen(written), NULL);
    font->traits.guessed = TRUE;
    return font;
}

const DsPdfFontTraits *ds_pdf_font_traits(const DsPdfFont *font)
{
    return &font->traits;
}

/* Ligatures, Arabic's joining forms, and the Kangxi radicals that writers name for the ideographs of the same shape. */
static gboolean is_form_of_letters(gunichar character)
{
    return (character >= 0xFB00 && character <= 0xFDFF) || (character >= 0xFE70 && character <= 0xFEFC) ||
           (character >= 0x2F00 && character <= 0x2FD5);
}

static void append_character(GString *text, gunichar character)
{
    if (!g_unichar_validate(character) || character == 0xFFFD || character == 0xFEFF || (character & 0xFFFE) == 0xFFFE)
        return;
    if (g_unichar_isspace(character)) {
        g_string_append_c(text, ' ');
    } else if (is_form_of_letters(character)) {
        char form[6];
        g_autofree char *letters = g_utf8_normalize(form, g_unichar_to_utf8(character, form), G_NORMALIZE_NFKC);
        g_string_append(text, letters[0] == ' ' ? letters + 1 : letters);
    } else if (!g_unichar_iscntrl(character)) {
        g_string_append_unichar(text, character);
    }
}

DsPdfCharacter ds_pdf_fonts_spell(DsPdfFonts *fonts, const gunichar *text, guint length)
{
    GString *spelt = g_string_truncate(fonts->scratch, 0);
    for (guint i = 0; i < length && spelt->len < G_MAXINT16; i++)
        append_character(spelt, text[i]);
    gunichar first = g_utf8_get_char(spelt->str);
    gboolean is_private = first >= 0xE000 && first <= 0xF8FF;
    return (DsPdfCharacter){g_string_chunk_insert_const(fonts->texts, spelt->str), 0, first, spelt->len,
                            .unmapped = !spelt->len || is_private};
}

/* Quartz lists every character that shares the glyph of the space, or of the hyphen. */
static guint meant_length(const DsPopplerCharacter *found)
{
    guint spaces = 0;
    while (spaces < found->length && g_unichar_isspace(found->text[spaces]))
        spaces++;
    gboolean hyphens = found->length > 1 && found->text[0] == '-' && found->text[1] == DS_SOFT_HYPHEN;
    return hyphens || spaces == found->length ? 1 : MIN(found->length, DS_LONGEST_CHARACTER);
}

static DsPdfCharacter describe(DsPdfFont *font, const DsPopplerCharacter *found)
{
    gunichar code = found->code;
    /* Where a font names its glyphs by number, the code is most often the character. */
    DsPdfCharacter character = found->length && found->text[0]
                                   ? ds_pdf_fonts_spell(font->fonts, found->text, meant_length(found))
                                   : ds_pdf_fonts_spell(font->fonts, &code, found->size == 1);
    character.advance = (float)CLAMP(found->advance, -G_MAXINT, G_MAXINT);
    character.code = code;
    character.unmapped |= font->traits.guessed;
    character.word_space = found->size == 1 && code == ' ';
    return character;
}

static G_GNUC_NO_INLINE const DsPdfCharacter *meet_code(DsPdfFont *font, guint code)
{
    gunichar text[DS_LONGEST_CHARACTER];
    DsPopplerCharacter found = {font->code_size, code, text};
    if (font->map)
        found.length = ds_font_map_find(font->map, code, text, &found.advance);
    guint8 bytes[] = {code / ROW, code % ROW};
    if (!found.length && load(font, &(DsPdfFontTraits){0}))
        found = ds_poppler_font_next(font->loaded, bytes + sizeof bytes - font->code_size, font->code_size);
    if (!font->rows[code / ROW])
        font->rows[code / ROW] = g_new0(DsPdfCharacter, ROW);
    font->rows[code / ROW][code % ROW] = describe(font, &found);
    return &font->rows[code / ROW][code % ROW];
}

static G_GNUC_NO_INLINE const DsPdfCharacter *next_of_any_size(DsPdfFont *font, DsCursor *string)
{
    DsPopplerCharacter found =
        ds_poppler_font_next(font->loaded, string->data + string->offset, ds_cursor_left(string));
    ds_cursor_skip(string, found.size);
    font->latest = describe(font, &found);
    return &font->latest;
}

const DsPdfCharacter *ds_pdf_font_next(DsPdfFont *font, DsCursor *string)
{
    if (!font->code_size)
        return next_of_any_size(font, string);
    guint code = font->code_size == 1 ? ds_cursor_u8(string) : ds_cursor_u16_be(string);
    const DsPdfCharacter *row = font->rows[code / ROW];
    return row && row[code % ROW].text ? &row[code % ROW] : meet_code(font, code);
}
