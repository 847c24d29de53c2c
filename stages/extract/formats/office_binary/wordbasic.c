#include "stages/extract/formats/office_binary/wordbasic.h"

#include "stages/extract/formats/plain/legible.h"

/* The tables of a Tcg255 ([MS-DOC]), whose counts here have 16 bits. */
enum {
    TABLE_MACROS = 0x01,
    TABLE_STRINGS = 0x10,
    MACRO_SIZE = 24,
};

enum {
    TOKEN_LINE = 0x64,
    TOKEN_LABEL = 0x65,
    TOKEN_LINE_NUMBER = 0x66,
    TOKEN_COMMAND = 0x67,
    TOKEN_DOUBLE = 0x68,
    TOKEN_NAME = 0x69,
    TOKEN_STRING = 0x6a,
    TOKEN_COMMENT = 0x6b,
    TOKEN_INTEGER = 0x6c,
    TOKEN_CHARACTERS = 0x6d,
    TOKEN_SPACES = 0x6e,
    TOKEN_TABS = 0x6f,
    TOKEN_REMARK = 0x70,
    TOKEN_ARGUMENT = 0x73,
    TOKEN_FIELD = 0x76,
    TOKEN_UNPARSED = 0x77,
    TOKEN_WIDE_STRING = 0x79,
    TOKEN_WIDE_COMMENT = 0x7c,
};

static void write_string(DsCursor string, const char *charset, DsText *text)
{
    ds_text_separate(text, ' ');
    ds_text_append_charset(text, string.data, string.size, charset);
}

static void write_number(double value, DsText *text)
{
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    ds_text_separate(text, ' ');
    ds_text_append(text, g_ascii_formatd(number, sizeof number, "%.15g", value), -1);
}

static void read_token(DsCursor *tokens, const char *charset, DsText *text)
{
    switch (ds_cursor_u8(tokens)) {
    case TOKEN_LABEL:
    case TOKEN_NAME:
    case TOKEN_STRING:
    case TOKEN_COMMENT:
    case TOKEN_CHARACTERS:
    case TOKEN_REMARK:
    case TOKEN_FIELD:
    case TOKEN_UNPARSED:
        write_string(ds_cursor_sub(tokens, ds_cursor_u8(tokens)), charset, text);
        break;
    case TOKEN_WIDE_STRING:
        write_string(ds_cursor_sub(tokens, 2 * ds_cursor_u16(tokens)), DS_UTF16LE, text);
        break;
    case TOKEN_WIDE_COMMENT:
        write_string(ds_cursor_sub(tokens, 2 * ds_cursor_u8(tokens)), DS_UTF16LE, text);
        break;
    case TOKEN_INTEGER:
        write_number(ds_cursor_u16(tokens), text);
        break;
    case TOKEN_DOUBLE:
        write_number(ds_cursor_double(tokens), text);
        break;
    case TOKEN_LINE_NUMBER:
        ds_cursor_skip(tokens, 2);
        G_GNUC_FALLTHROUGH;
    case TOKEN_LINE:
        ds_text_separate(text, '\n');
        break;
    case TOKEN_COMMAND:
    case TOKEN_ARGUMENT:
        ds_cursor_skip(tokens, 2);
        break;
    case TOKEN_SPACES:
    case TOKEN_TABS:
        ds_cursor_skip(tokens, 1);
        break;
    default:
        break;
    }
}

/* A macro that may be run but not edited has each byte XORed with `key`. FALSE if it is cut short. */
static gboolean read_macro(DsCursor stored, guint8 key, const char *charset, DsText *text)
{
    g_autofree guint8 *plain = g_malloc(stored.size);
    for (gsize i = 0; i < stored.size; i++)
        plain[i] = ds_cursor_u8(&stored) ^ key;
    DsCursor tokens = ds_cursor(plain, stored.size);
    ds_text_separate(text, '\n');
    while (ds_cursor_left(&tokens) && !ds_text_full(text))
        read_token(&tokens, charset, text);
    return !tokens.overrun && !stored.overrun;
}

/* Steps over those of allocated commands, keys and menus. */
static gboolean find_macro_table(DsCursor *commands)
{
    static const guint8 entry_sizes[] = {[2] = 4, [3] = 14, [4] = 14, [5] = 12};
    for (ds_cursor_skip(commands, 1); ds_cursor_left(commands);) {
        guint table = ds_cursor_u8(commands);
        if (table == TABLE_MACROS)
            return TRUE;
        guint count = ds_cursor_u16(commands);
        if (table == TABLE_STRINGS && count >= 2)
            ds_cursor_skip(commands, count - 2);
        else if (table < G_N_ELEMENTS(entry_sizes))
            ds_cursor_skip(commands, count * entry_sizes[table]);
        else
            break;
    }
    return FALSE;
}

void ds_wordbasic_text(const DsDoc *doc, const char *charset, DsText *text)
{
    if (doc->version == 2 && ds_doc_part(doc, DS_DOC_STTBF_MCR).size > 2)
        ds_text_problem(text, g_error_new_literal(DS_CAUSE, DS_CAUSE_UNSUPPORTED,
                                                  "it has macros of Word 2; save it in a later Word"));
    DsCursor commands = ds_doc_part(doc, DS_DOC_CMDS), main = ds_cursor_of(doc->main);
    if (doc->version != 6 || !find_macro_table(&commands))
        return;
    gboolean whole = TRUE;
    /* The macros of a sound file share no bytes. */
    guint64 room = main.size;
    for (guint count = ds_cursor_u16(&commands); count && !commands.overrun; count--) {
        DsCursor macro = ds_cursor_sub(&commands, MACRO_SIZE);
        guint32 size = ds_u32_at(macro, 12), offset = ds_u32_at(macro, 20);
        /* A document also lists the macros of its template, without a place. */
        if (offset == G_MAXUINT32)
            continue;
        DsCursor stored = ds_cursor_at(&main, offset, size);
        whole &= stored.size <= room && read_macro(stored, ds_u8_at(macro, 1), charset, text);
        room -= MIN(room, stored.size);
    }
    ds_text_separate(text, '\n');
    ds_text_append_legible(text, ds_rest(commands), charset);
    if (!whole || commands.overrun)
        ds_text_problem(text, g_error_new_literal(DS_CAUSE, DS_CAUSE_DAMAGED, "its macros are damaged"));
}
