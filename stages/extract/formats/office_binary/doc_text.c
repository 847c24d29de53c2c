/* A document's text. Its stories (body, footnotes, headers, comments, endnotes, text boxes) follow one another in one
 * range of character positions, so reading every piece (2.4.1) reads them all. */
#include "stages/extract/formats/office_binary/art.h"
#include "stages/extract/formats/office_binary/doc.h"
#include "stages/extract/formats/office_binary/field.h"
#include "stages/extract/formats/office_binary/metafile.h"
#include "stages/extract/formats/office_binary/wordbasic.h"

#define PCD_SIZE 8
#define FC_COMPRESSED 0x40000000U
#define MACINTOSH_CHARACTERS 256
#define FORM_DROP_DOWN 2
#define SPRM_P_F_TTP 0x2417
#define MAX_REUSE 16
#define IN_RESULT (-1)

enum {
    MM_BITMAP = 0x63,
    MM_SHAPE = 0x64,
    MM_SHAPEFILE = 0x66,
};

enum {
    CHARACTER_PICTURE = 0x01,
    CHARACTER_CELL = 0x07,
    CHARACTER_PAGE = 0x0c,
    CHARACTER_COLUMN = 0x0e,
    CHARACTER_FIELD_BEGIN = 0x13,
    CHARACTER_FIELD_SEPARATOR = 0x14,
    CHARACTER_FIELD_END = 0x15,
    CHARACTER_FIXED_HYPHEN = 0x1e,
};

typedef struct {
    const DsDoc *doc;
    DsText *text;
    GArray *characters, *paragraphs;
    DsDocLists *lists;
    const char *charset;
    GPtrArray *font_charsets; /* before version 8 */
    GHashTable *pictures;     /* the locations that were read */
    GString *line, *aside, *instruction;
    GArray *fields; /* gssize: where an open field starts in `instruction`, or IN_RESULT */
    guint open_instructions;
    guint64 room; /* bytes that pieces may still take: those of a hostile file overlap */
    gboolean deleted, after_cell, damaged;
} Reading;

static GString *target(const Reading *reading)
{
    return reading->open_instructions ? reading->instruction : reading->deleted ? reading->aside : reading->line;
}

static void flush_line(Reading *reading)
{
    ds_text_append(reading->text, reading->line->str, (gssize)reading->line->len);
    g_string_truncate(reading->line, 0);
}

static gboolean ends_row(const Reading *reading, DsCursor properties)
{
    DsCursor operand;
    for (guint sprm; ds_doc_next_sprm(reading->doc, &properties, &sprm, &operand);)
        if (sprm == SPRM_P_F_TTP)
            return ds_cursor_u8(&operand);
    return !reading->paragraphs->len && reading->after_cell;
}

/* A paragraph's properties are those of its mark, so its number is known only now. */
static void end_paragraph(Reading *reading, guint32 mark_offset, gboolean cell)
{
    if (target(reading) != reading->line) {
        g_string_append_c(target(reading), '\n');
        return;
    }
    DsDocRun paragraph = ds_doc_run_at(reading->paragraphs, mark_offset);
    g_autoptr(GString) label = g_string_new(NULL);
    ds_doc_lists_count(reading->lists, &paragraph, label);
    ds_text_append(reading->text, label->str, (gssize)label->len);
    reading->after_cell &= !reading->line->len;
    flush_line(reading);
    if (cell && !ends_row(reading, paragraph.properties)) {
        ds_text_append(reading->text, "\t", 1);
    } else {
        ds_text_separate(reading->text, '\n');
        ds_text_aside(reading->text, reading->aside);
    }
    reading->after_cell = cell;
}

static void end_instruction(Reading *reading)
{
    gssize *start = reading->fields->len ? &g_array_index(reading->fields, gssize, reading->fields->len - 1) : NULL;
    if (!start || *start == IN_RESULT)
        return;
    g_autofree char *instruction = g_strdup(reading->instruction->str + *start);
    g_string_truncate(reading->instruction, *start);
    *start = IN_RESULT;
    reading->open_instructions--;
    ds_word_field_text(instruction, target(reading), reading->aside);
}

static DsCursor take_xst(DsCursor *cursor)
{
    return ds_cursor_sub(cursor, 2 * ds_cursor_u16(cursor));
}

/* FFData, 2.9.78. A drop-down list's choice is not in the text. */
static void read_form_field(Reading *reading, DsCursor data)
{
    if (ds_cursor_u32(&data) != G_MAXUINT32)
        return;
    guint bits = ds_cursor_u16(&data), chosen = bits >> 2 & 0x1f;
    if ((bits & 3) != FORM_DROP_DOWN)
        return;
    ds_cursor_skip(&data, 4);
    for (guint i = 0; i < 6; i++) { /* its name, with wDef after it, and then its format, help and macros */
        take_xst(&data);
        ds_cursor_skip(&data, i ? 2 : 4);
    }
    guint count = ds_u16_at(ds_cursor_sub(&data, 6), 2);
    for (guint i = 0; i < count && !data.overrun; i++) {
        DsCursor choice = take_xst(&data);
        ds_aside_break(reading->aside);
        ds_charset_append(i == chosen ? reading->line : reading->aside, choice.data, choice.size, DS_UTF16LE);
    }
    ds_aside_break(reading->aside);
}

/* PICFAndOfficeArtData and NilPICFAndBinData, 2.9.192 and 2.9.158 */
static void read_picture(Reading *reading, const DsDocCharacter *character)
{
    if (!character->special || !g_hash_table_add(reading->pictures, GUINT_TO_POINTER(character->location)))
        return;
    DsCursor stream = ds_cursor_of(reading->doc->data);
    DsCursor picf = ds_cursor_at(&stream, character->location, ds_u32_at(stream, character->location));
    DsCursor data = ds_cursor_at(&picf, ds_u16_at(picf, 4), picf.size);
    guint mapping_mode = ds_u16_at(picf, 6);
    if (character->form_data) {
        read_form_field(reading, data);
    } else if (mapping_mode == MM_SHAPE || mapping_mode == MM_SHAPEFILE) {
        if (mapping_mode == MM_SHAPEFILE)
            ds_cursor_skip(&data, ds_cursor_u8(&data));
        g_autoptr(DsArt) art = ds_art_new(reading->text, ds_cursor(NULL, 0));
        ds_art_read(art, data);
        ds_art_finish(art);
    } else if (!ds_metafile_text(data, reading->text) && mapping_mode == MM_BITMAP) {
        ds_text_unread_picture(reading->text, "a picture in it");
    }
}

static void read_control(Reading *reading, guint code, guint32 offset, const DsDocCharacter *character)
{
    switch (code) {
    case CHARACTER_PICTURE:
        read_picture(reading, character);
        break;
    case '\r':
    case CHARACTER_PAGE:
    case CHARACTER_CELL:
        end_paragraph(reading, offset, code == CHARACTER_CELL);
        break;
    case '\t':
        g_string_append_c(target(reading), '\t');
        break;
    case '\v':
    case CHARACTER_COLUMN:
        g_string_append_c(target(reading), '\n');
        break;
    case CHARACTER_FIXED_HYPHEN:
        g_string_append_c(target(reading), '-');
        break;
    case CHARACTER_FIELD_BEGIN:
        g_array_append_val(reading->fields, reading->instruction->len);
        reading->open_instructions++;
        break;
    case CHARACTER_FIELD_SEPARATOR:
    case CHARACTER_FIELD_END:
        end_instruction(reading);
        if (code == CHARACTER_FIELD_END && reading->fields->len)
            g_array_set_size(reading->fields, reading->fields->len - 1);
        break;
    default:
        break;
    }
}

static const char *charset_of(const Reading *reading, const DsDocCharacter *character)
{
    return character->font < reading->font_charsets->len ? reading->font_charsets->pdata[character->font]
                                                         : reading->charset;
}

static void read_run(Reading *reading, DsCursor run, guint32 offset, gboolean wide, const DsDocCharacter *character)
{
    if (character->deleted != reading->deleted)
        ds_aside_break(reading->aside);
    reading->deleted = character->deleted;
    if (character->special && character->symbol) {
        /* Most are private characters of a picture font. */
        g_string_append_unichar(target(reading), character->symbol < 0xd800 ? character->symbol : ' ');
        return;
    }
    const char *charset = wide ? DS_UTF16LE : charset_of(reading, character);
    while (ds_cursor_left(&run)) {
        DsCursor plain = ds_rest(run);
        guint code;
        for (plain.size = 0; (code = wide ? ds_cursor_u16(&run) : ds_cursor_u8(&run)) >= ' ';)
            plain.size += 1 + wide;
        if (plain.size)
            ds_charset_append(target(reading), plain.data, plain.size, charset);
        read_control(reading, code, offset + run.offset - 1 - wide, character);
    }
}

static void read_piece(Reading *reading, guint32 offset, guint64 length, gboolean wide)
{
    DsCursor stream = ds_cursor_of(reading->doc->main);
    DsCursor piece = ds_cursor_at(&stream, offset, MIN(length << wide, G_MAXUINT32 - offset));
    reading->damaged |= piece.overrun || piece.size > reading->room;
    piece = ds_cursor_sub(&piece, reading->room);
    reading->room -= piece.size;
    while (ds_cursor_left(&piece) && !ds_text_full(reading->text)) {
        guint32 at = offset + piece.offset;
        DsDocRun run = ds_doc_run_at(reading->characters, at);
        DsDocCharacter character = ds_doc_character(reading->doc, run.properties);
        guint64 size = run.end - at;
        read_run(reading, ds_cursor_sub(&piece, size + (size & wide)), at, wide, &character);
    }
}

/* Clx, 2.9.38 */
static DsCursor find_piece_table(const DsDoc *doc)
{
    DsCursor clx = ds_doc_part(doc, DS_DOC_CLX);
    while (ds_cursor_match(&clx, "\x01", 1))
        ds_cursor_skip(&clx, ds_cursor_u16(&clx));
    if (!ds_cursor_match(&clx, "\x02", 1))
        return ds_cursor(NULL, 0);
    DsCursor pieces = ds_cursor_sub(&clx, doc->version == 2 ? ds_cursor_u16(&clx) : ds_cursor_u32(&clx));
    return clx.overrun ? ds_cursor(NULL, 0) : pieces;
}

/* From fcMin to fcMac: the whole text of an old document that was saved in full, and the best guess at any other. */
static void read_without_pieces(Reading *reading)
{
    const DsDoc *doc = reading->doc;
    DsCursor fib = ds_cursor_of(doc->main);
    guint32 start = ds_u32_at(fib, 0x18), size = MAX(ds_u32_at(fib, 0x1c), start) - start;
    guint64 length = 0;
    for (guint story = 0; story < DS_DOC_STORIES; story++)
        length += ds_u32_at(fib, 0x4c + 4 * story);
    gboolean wide = doc->version == 8 ? size > length * 3 / 2 : (doc->flags & DS_DOC_EXTENDED_CHARACTERS) != 0;
    reading->damaged = doc->version == 8 || doc->flags & DS_DOC_COMPLEX;
    read_piece(reading, start, size >> wide, wide);
}

static void read_pieces(Reading *reading)
{
    const DsDoc *doc = reading->doc;
    DsCursor plc = doc->version == 8 || doc->flags & DS_DOC_COMPLEX ? find_piece_table(doc) : ds_cursor(NULL, 0);
    gsize count = plc.size < 4 ? 0 : (plc.size - 4) / (4 + PCD_SIZE);
    if (!count)
        read_without_pieces(reading);
    for (gsize i = 0; i < count; i++) {
        guint32 first = ds_u32_at(plc, 4 * i), last = ds_u32_at(plc, 4 * i + 4);
        guint32 fc = ds_u32_at(plc, 4 * (count + 1) + PCD_SIZE * i + 2);
        gboolean compressed = doc->version == 8 && fc & FC_COMPRESSED;
        gboolean wide = doc->version == 8 ? !compressed : (doc->flags & DS_DOC_EXTENDED_CHARACTERS) != 0;
        if (last < first)
            reading->damaged = TRUE;
        else
            read_piece(reading, compressed ? (fc ^ FC_COMPRESSED) / 2 : fc, last - first, wide);
    }
    /* A field that never ends must not hide the text after it. */
    g_string_append(reading->line, reading->instruction->str);
    flush_line(reading);
    ds_text_aside(reading->text, reading->aside);
}

/* Before version 8, a byte's meaning depends on its font. */
static void choose_charsets(Reading *reading)
{
    const DsDoc *doc = reading->doc;
    DsCursor fib = ds_cursor_of(doc->main);
    guint code_page =
        ds_u16_at(fib, 0x14) == MACINTOSH_CHARACTERS ? 10000 : ds_code_page_from_language(ds_u16_at(fib, 6));
    reading->charset = doc->version == 8 ? DS_WINDOWS_1252 : ds_charset_or_western(code_page);
    DsCursor fonts = doc->version == 6 ? ds_doc_part(doc, DS_DOC_STTBF_FFN) : ds_cursor(NULL, 0);
    for (ds_cursor_skip(&fonts, 2); ds_cursor_left(&fonts);) {
        guint character_set = ds_u8_at(ds_cursor_sub(&fonts, ds_cursor_u8(&fonts)), 3);
        const char *charset = character_set ? ds_charset_of_font(character_set, reading->charset) : reading->charset;
        g_ptr_array_add(reading->font_charsets, (gpointer)charset);
    }
}

/* OfficeArtContent, 2.9.171: the picture store, then each drawing after a byte that says whose it is. */
static void read_drawings(const DsDoc *doc, DsText *text)
{
    g_autoptr(DsArt) art = ds_art_new(text, ds_cursor_of(doc->main));
    DsCursor content = ds_doc_part(doc, DS_DOC_DGG_INFO);
    for (DsArtRecord record; ds_art_next(&content, &record); ds_cursor_skip(&content, 1))
        ds_art_read(art, record.body);
    ds_art_finish(art);
}

gboolean ds_doc_text(const DsDoc *doc, DsText *text)
{
    g_autoptr(GArray) characters = ds_doc_runs(doc, DS_DOC_PLCF_BTE_CHPX);
    g_autoptr(GArray) paragraphs = ds_doc_runs(doc, DS_DOC_PLCF_BTE_PAPX);
    g_autoptr(DsDocLists) lists = ds_doc_lists_new(doc);
    g_autoptr(GPtrArray) font_charsets = g_ptr_array_new();
    g_autoptr(GHashTable) pictures = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) line = g_string_new(NULL);
    g_autoptr(GString) aside = g_string_new(NULL);
    g_autoptr(GString) instruction = g_string_new(NULL);
    g_autoptr(GArray) fields = g_array_new(FALSE, FALSE, sizeof(gssize));
    Reading reading = {.doc = doc,
                       .text = text,
                       .characters = characters,
                       .paragraphs = paragraphs,
                       .lists = lists,
                       .font_charsets = font_charsets,
                       .pictures = pictures,
                       .line = line,
                       .aside = aside,
                       .instruction = instruction,
                       .fields = fields,
                       .room = MAX_REUSE * (guint64)g_bytes_get_size(doc->main)};
    choose_charsets(&reading);
    read_pieces(&reading);
    for (DsCursor authors = ds_doc_part(doc, DS_DOC_GRP_XST_ATN_OWNERS); ds_cursor_left(&authors);)
        ds_text_line(text, take_xst(&authors), DS_UTF16LE);
    read_drawings(doc, text);
    ds_wordbasic_text(doc, reading.charset, text);
    return !reading.damaged;
}
