#include "stages/extract/formats/pdf/line.h"

#include <math.h>

#define LONGEST_UTF8 4

/* In units of the font's size. */
static const float word_gap = 0.13F, placed_word_gap = 0.11F, ideograph_gap = 0.6F, widest_letter_spacing = 0.45F;

static gboolean is_ideograph(gunichar character)
{
    return (character >= 0x2E80 && character <= 0x9FFF) || (character >= 0xFF00 && character <= 0xFF9F);
}

static gboolean is_letter(gunichar character)
{
    return character < 0x80 ? g_ascii_isalpha(character) : g_unichar_isalpha(character);
}

static int compare_floats(gconstpointer a, gconstpointer b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

/* A heading may have its letters set apart. Only what exceeds their usual gap then parts words. */
static float letter_spacing(const DsGlyph *glyphs, guint count)
{
    float gaps[32];
    guint seen = 0, wide = 0;
    for (guint i = 1; i < count && seen < G_N_ELEMENTS(gaps); i++) {
        if (is_letter(glyphs[i - 1].first) && is_letter(glyphs[i].first)) {
            gaps[seen] = (glyphs[i].left - glyphs[i - 1].right) / glyphs[i].size;
            wide += gaps[seen++] > word_gap / 2;
            if (seen - wide > 6)
                return 0;
        }
    }
    if (seen < 3 || wide * 4 < seen * 3)
        return 0;
    qsort(gaps, seen, sizeof *gaps, compare_floats);
    return gaps[seen / 2] < widest_letter_spacing ? gaps[seen / 2] : 0;
}

/* The combining form of an accent that is drawn by itself over a letter, or 0. */
static gunichar combining_accent(gunichar accent)
{
    static const gunichar pairs[][2] = {{0x60, 0x300},  {0xB4, 0x301},  {0x5E, 0x302},  {0x2C6, 0x302}, {0x7E, 0x303},
                                        {0x2DC, 0x303}, {0xAF, 0x304},  {0x2D8, 0x306}, {0x2D9, 0x307}, {0xA8, 0x308},
                                        {0x2DA, 0x30A}, {0x2DD, 0x30B}, {0x2C7, 0x30C}, {0xB8, 0x327},  {0x2DB, 0x328}};
    for (gsize i = 0; i < G_N_ELEMENTS(pairs); i++) {
        if (pairs[i][0] == accent)
            return pairs[i][1];
    }
    return 0;
}

/* The letter that an accent and the glyph under it make, or 0. */
static inline gunichar accented(const DsGlyph *accent, const DsGlyph *letter)
{
    if (accent->first < 0x80 && accent->first != '`' && accent->first != '^' && accent->first != '~')
        return 0;
    float middle = (accent->left + accent->right) / 2;
    if (middle <= letter->left || middle >= letter->right)
        return 0;
    enum {
        DOTLESS_I = 0x131
    };
    gunichar composed;
    gunichar base = letter->first == DOTLESS_I ? 'i' : letter->first;
    return g_unichar_compose(base, combining_accent(accent->first), &composed) ? composed : 0;
}

/* A glyph, or the space between two. */
typedef struct {
    const DsGlyph *glyph;
    gunichar character; /* written in place of the glyph's text where `glyph` is NULL */
} Piece;

/* Some writers place each word, and squeeze the spaces of a tight line to less than TeX leaves inside a word. */
static gboolean starts_placed_word(const DsGlyph *glyphs, guint count, guint at)
{
    if (!glyphs[at].placed || at < 2 || at + 1 == count)
        return FALSE;
    return !glyphs[at - 1].placed && !glyphs[at + 1].placed && is_letter(glyphs[at - 1].first) &&
           is_letter(glyphs[at].first);
}

/* Fonts often map their one hyphen to the soft one, which a search would pass over. Inside a line that takes no room.
 */
static gboolean is_hard_hyphen(const DsGlyph *glyph, const DsGlyph *end)
{
    if (glyph->first != DS_SOFT_HYPHEN || glyph->length != 2 || glyph + 1 == end)
        return FALSE;
    gboolean ends_line = glyph + 2 == end && glyph[1].first == ' ';
    return !ends_line && MIN(glyph->right, glyph[1].left) - glyph->left > word_gap * glyph->size;
}

static guint make_pieces(const DsGlyph *glyphs, guint count, Piece *pieces)
{
    float spacing = letter_spacing(glyphs, count), edge = glyphs[0].left;
    guint used = 0;
    for (guint i = 0; i < count; i++) {
        const DsGlyph *glyph = &glyphs[i];
        if (glyph->first == ' ' && glyph->length == 1) {
            /* Some writers draw a space and then step back over it. */
            if (i + 1 < count && (i == 0 || glyph[1].left - edge > 0.03F * glyph->size || glyph->right == glyph->left))
                pieces[used++] = (Piece){NULL, ' '};
            edge = i + 1 < count ? MAX(edge, glyph[1].left) : edge;
            continue;
        }
        gboolean ideographs = i && is_ideograph(glyph->first) && is_ideograph(glyph[-1].first);
        float least =
            ideographs ? ideograph_gap : (starts_placed_word(glyphs, count, i) ? placed_word_gap : word_gap) + spacing;
        gboolean shifted = i && fabsf(glyph->baseline - glyph[-1].baseline) > 0.25F * glyph[-1].size &&
                           g_unichar_isdigit(glyph->first) && g_unichar_isalnum(glyph[-1].first);
        /* A footnote's number is no part of the word before it. */
        if (i && (glyph->left - edge > least * MAX(glyph->size, glyph[-1].size) ||
                  (shifted && glyph->baseline > glyph[-1].baseline)))
            pieces[used++] = (Piece){NULL, ' '};
        edge = MAX(edge, glyph->right);
        gunichar composed = i + 1 < count ? accented(glyph, glyph + 1) : 0;
        if (!composed && i + 1 < count)
            composed = accented(glyph + 1, glyph);
        i += composed != 0;
        edge = MAX(edge, glyphs[i].right);
        if (is_hard_hyphen(glyph, glyphs + count))
            composed = '-';
        pieces[used++] = composed ? (Piece){NULL, composed} : (Piece){glyph, glyph->first};
    }
    return used;
}

static void reverse(Piece *pieces, guint from, guint to)
{
    for (; from + 1 < to; from++, to--) {
        Piece kept = pieces[from];
        pieces[from] = pieces[to - 1];
        pieces[to - 1] = kept;
    }
}

static gboolean is_left_to_right(gunichar character)
{
    return g_unichar_isalpha(character) && !ds_is_right_to_left(character);
}

/* The end of the Latin words or the number that start at `from`. */
static guint left_to_right_end(const Piece *pieces, guint from, guint to)
{
    guint end = from + 1;
    gboolean words = is_left_to_right(pieces[from].character);
    for (guint i = end; i < to && !ds_is_right_to_left(pieces[i].character); i++) {
        gunichar character = pieces[i].character;
        gboolean adjoins = i == end || (i == end + 1 && pieces[end].character != ' ');
        if (g_unichar_isalnum(character) && !words && !adjoins)
            break;
        words |= is_left_to_right(character);
        if (g_unichar_isalnum(character))
            end = i + 1;
    }
    return end;
}

static void read_from_right(Piece *pieces, guint from, guint to)
{
    for (guint i = from; i < to;) {
        gunichar mirrored;
        guint end = i + 1;
        if (g_unichar_isalnum(pieces[i].character) && !ds_is_right_to_left(pieces[i].character))
            reverse(pieces, i, end = left_to_right_end(pieces, i, to));
        else if (g_unichar_get_mirror_char(pieces[i].character, &mirrored))
            pieces[i] = (Piece){NULL, mirrored};
        i = end;
    }
    reverse(pieces, from, to);
}

/* Undoes the Unicode bidirectional algorithm, as far as two levels go. */
static void put_in_logical_order(Piece *pieces, guint count)
{
    int balance = 0;
    for (guint i = 0; i < count; i++)
        balance += ds_is_right_to_left(pieces[i].character) - is_left_to_right(pieces[i].character);
    if (balance > 0) {
        read_from_right(pieces, 0, count);
        return;
    }
    for (guint from = 0; from < count; from++) {
        if (!ds_is_right_to_left(pieces[from].character))
            continue;
        guint to = from;
        for (guint i = from; i < count && !is_left_to_right(pieces[i].character); i++)
            to = ds_is_right_to_left(pieces[i].character) ? i + 1 : to;
        read_from_right(pieces, from, to);
        from = to - 1;
    }
}

static int compare_middles(gconstpointer a, gconstpointer b, gpointer unused)
{
    const DsGlyph *first = a, *second = b;
    float middles[] = {first->left + first->right, second->left + second->right};
    return compare_floats(&middles[0], &middles[1]);
}

/* `most` is a bound on the bytes that they take. */
static void write_pieces(const Piece *pieces, guint count, gsize most, GString *out)
{
    gsize before = out->len;
    char *start = g_string_set_size(out, before + most)->str + before, *at = start;
    for (const Piece *piece = pieces; piece < pieces + count; piece++) {
        if (piece->glyph && piece->glyph->length > 1)
            at = mempcpy(at, piece->glyph->text, piece->glyph->length);
        else if (piece->character >= 0x80)
            at += g_unichar_to_utf8(piece->character, at);
        else if (piece->character != ' ' || (at > start && at[-1] != ' '))
            *at++ = (char)piece->character;
    }
    g_string_truncate(out, at - out->str - (at > start && at[-1] == ' '));
}

void ds_line_write(DsGlyph *glyphs, guint count, GString *out)
{
    gboolean has_right_to_left = FALSE;
    gsize bytes = 0;
    for (guint i = 0; i < count; i++) {
        has_right_to_left |= ds_is_right_to_left(glyphs[i].first);
        bytes += glyphs[i].length;
    }
    /* Such text is drawn in either order, so only its place on the page tells. */
    if (has_right_to_left)
        g_qsort_with_data(glyphs, (int)count, sizeof *glyphs, compare_middles, NULL);
    g_autofree Piece *pieces = g_new(Piece, 2 * (gsize)count);
    guint used = make_pieces(glyphs, count, pieces);
    if (has_right_to_left)
        put_in_logical_order(pieces, used);
    write_pieces(pieces, used, bytes + LONGEST_UTF8 * (gsize)used, out);
}
