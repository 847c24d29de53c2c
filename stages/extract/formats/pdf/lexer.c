#include "stages/extract/formats/pdf/lexer.h"

#include <math.h>

enum {
    REGULAR,
    SPACE,
    DELIMITER,
};

static const guint8 classes[256] = {
    ['\0'] = SPACE,    ['\t'] = SPACE,    ['\n'] = SPACE,    ['\f'] = SPACE,    ['\r'] = SPACE,    [' '] = SPACE,
    ['('] = DELIMITER, [')'] = DELIMITER, ['<'] = DELIMITER, ['>'] = DELIMITER, ['['] = DELIMITER, [']'] = DELIMITER,
    ['{'] = DELIMITER, ['}'] = DELIMITER, ['/'] = DELIMITER, ['%'] = DELIMITER,
};

/* The next byte, or NUL (which is white space) at the end. */
static guint8 peek(const DsCursor *cursor)
{
    return cursor->offset < cursor->size ? cursor->data[cursor->offset] : 0;
}

static gboolean is_digit(guint8 byte)
{
    return byte >= '0' && byte <= '9';
}

static gboolean starts_number(guint8 byte)
{
    return is_digit(byte) || byte == '-' || byte == '.' || byte == '+';
}

/* These are most of what reading a page costs. They work on a copy of the cursor, which can stay in registers. */
static inline DsToken token_since(const DsCursor *content, gsize start, DsTokenKind kind)
{
    return (DsToken){kind, content->offset - start, .bytes = content->data + start};
}

static inline DsToken read_word(DsCursor *content, gsize start, DsTokenKind kind)
{
    while (classes[peek(content)] == REGULAR)
        content->offset++;
    return token_since(content, start, kind);
}

/* The format has none, but C's and Java's ways to print a number slip into files. */
static inline double read_exponent(DsCursor *content)
{
    DsCursor ahead = *content;
    ahead.offset++;
    guint8 sign = peek(&ahead);
    ahead.offset += sign == '-' || sign == '+';
    double exponent = 0;
    for (; is_digit(peek(&ahead)); content->offset = ++ahead.offset)
        exponent = exponent * 10 + (peek(&ahead) - '0');
    return CLAMP(sign == '-' ? -exponent : exponent, -FLT_MAX_10_EXP, FLT_MAX_10_EXP);
}

static inline DsToken read_number(DsCursor *content, guint8 first)
{
    double value = 0;
    guint64 fraction = 0, divisor = 1;
    content->offset--;
    while (peek(content) == '-' || peek(content) == '+')
        content->offset++;
    for (; is_digit(peek(content)); content->offset++)
        value = value * 10 + (peek(content) - '0');
    for (; starts_number(peek(content)); content->offset++) {
        if (is_digit(peek(content)) && divisor < G_MAXINT64 / 10) {
            fraction = fraction * 10 + (peek(content) - '0');
            divisor *= 10;
        }
    }
    if (fraction)
        value += (double)(gint64)fraction / (double)(gint64)divisor;
    if (G_UNLIKELY((peek(content) | 0x20) == 'e'))
        value *= pow(10, read_exponent(content));
    return (DsToken){DS_TOKEN_NUMBER, .number = first == '-' ? 0 - value : value};
}

static inline DsToken close_string(DsCursor *content, gsize start, DsTokenKind kind)
{
    DsToken token = token_since(content, start, kind);
    content->offset += ds_cursor_left(content) > 0;
    return token;
}

static inline DsToken read_string(DsCursor *content)
{
    gsize start = content->offset;
    for (guint depth = 1; ds_cursor_left(content); content->offset++) {
        guint8 byte = peek(content);
        if (byte == '\\' && ds_cursor_left(content) > 1)
            content->offset++;
        depth += byte == '(';
        if (byte == ')' && !--depth)
            break;
    }
    return close_string(content, start, DS_TOKEN_STRING);
}

static inline DsToken read_hex_string(DsCursor *content)
{
    gsize start = content->offset;
    while (ds_cursor_left(content) && peek(content) != '>')
        content->offset++;
    return close_string(content, start, DS_TOKEN_HEX_STRING);
}

static inline DsToken read_token(DsCursor *content)
{
    while (ds_cursor_left(content)) {
        gsize start = content->offset;
        guint8 byte = ds_cursor_u8(content);
        if (classes[byte] == SPACE)
            continue;
        if (classes[byte] == REGULAR)
            return starts_number(byte) ? read_number(content, byte) : read_word(content, start, DS_TOKEN_OPERATOR);
        if (byte == '(')
            return read_string(content);
        if (byte == '/')
            return read_word(content, start + 1, DS_TOKEN_NAME);
        if (byte == '<')
            return ds_cursor_match(content, "<", 1) ? token_since(content, start, DS_TOKEN_DICTIONARY)
                                                    : read_hex_string(content);
        if (byte == '[')
            return token_since(content, start, DS_TOKEN_ARRAY);
        if (byte == ']' || (byte == '>' && ds_cursor_match(content, ">", 1)))
            return token_since(content, start, DS_TOKEN_CLOSE);
        while (byte == '%' && ds_cursor_left(content) && peek(content) != '\n' && peek(content) != '\r')
            content->offset++;
    }
    return (DsToken){DS_TOKEN_END};
}

DsToken ds_token_next(DsCursor *content)
{
    DsCursor copy = *content;
    DsToken token = read_token(&copy);
    content->offset = copy.offset;
    return token;
}

/* 7.3.4.2, after the backslash. Returns -1 for an escaped line end. */
static inline int read_escape(DsCursor *string)
{
    static const char letters[] = "nrtbf", meanings[] = "\n\r\t\b\f";
    guint8 byte = ds_cursor_u8(string);
    if (byte >= '0' && byte <= '7') {
        int value = byte - '0';
        for (int i = 0; i < 2 && peek(string) >= '0' && peek(string) <= '7'; i++)
            value = value * 8 + ds_cursor_u8(string) - '0';
        return value & 0xFF;
    }
    if (byte == '\r')
        ds_cursor_match(string, "\n", 1);
    const char *letter = memchr(letters, byte, sizeof letters - 1);
    return letter ? meanings[letter - letters] : byte == '\r' || byte == '\n' ? -1 : byte;
}

/* Returns -1 if none is left. */
static inline int read_hex_digit(DsCursor *string)
{
    while (ds_cursor_left(string)) {
        guint8 byte = ds_cursor_u8(string);
        if (g_ascii_isxdigit(byte))
            return (byte & 0xF) + 9 * (byte >> 6);
    }
    return -1;
}

/* A missing second digit is 0. */
static inline int read_hex_pair(DsCursor *string)
{
    int high = read_hex_digit(string), low = read_hex_digit(string);
    return high < 0 ? -1 : high * 16 + MAX(low, 0);
}

gsize ds_token_decode(const DsToken *token, char *value)
{
    gsize size = 0;
    DsTokenKind kind = token->kind;
    for (DsCursor string = ds_cursor(token->bytes, token->size); ds_cursor_left(&string);) {
        int byte = kind == DS_TOKEN_HEX_STRING ? read_hex_pair(&string) : ds_cursor_u8(&string);
        if (byte == '\\' && kind == DS_TOKEN_STRING) {
            byte = read_escape(&string);
        } else if (byte == '#' && kind == DS_TOKEN_NAME) {
            DsCursor pair = ds_cursor_sub(&string, 2);
            byte = read_hex_pair(&pair);
        }
        if (byte >= 0)
            value[size++] = (char)byte;
    }
    value[size] = '\0';
    return size;
}

const char *ds_token_decode_to(const DsToken *token, GString *value)
{
    if (value->allocated_len <= token->size)
        g_string_set_size(value, token->size);
    value->len = ds_token_decode(token, value->str);
    return value->str;
}

gboolean ds_token_is(const DsToken *token, DsTokenKind kind, const char *written)
{
    return token->kind == kind && token->size == strlen(written) && memcmp(token->bytes, written, token->size) == 0;
}

/* The data's length is not stated, and it can hold "EI" too. The real one is followed by operators, which are text. */
gboolean ds_token_skip_image(DsCursor *content)
{
    while (ds_cursor_left(content)) {
        if (ds_cursor_u8(content) != 'E' || !ds_cursor_match(content, "I", 1) || classes[peek(content)] != SPACE)
            continue;
        DsCursor ahead = ds_cursor_at(content, content->offset, 10);
        while (g_ascii_isprint(peek(&ahead)) || g_ascii_isspace(peek(&ahead)))
            ahead.offset++;
        if (!ds_cursor_left(&ahead) || memchr(ahead.data, '(', ahead.offset))
            return TRUE;
    }
    return FALSE;
}
