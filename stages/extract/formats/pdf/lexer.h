/* The tokens of objects, content streams and character maps (7.2, 7.8.2). */
#pragma once

#include "stages/extract/cursor.h"

typedef enum {
    DS_TOKEN_END,
    DS_TOKEN_NUMBER,
    DS_TOKEN_NAME,
    DS_TOKEN_STRING,
    DS_TOKEN_HEX_STRING,
    DS_TOKEN_OPERATOR, /* any other word */
    DS_TOKEN_ARRAY,    /* its opening bracket */
    DS_TOKEN_DICTIONARY,
    DS_TOKEN_CLOSE, /* of either */
} DsTokenKind;

typedef struct {
    DsTokenKind kind;
    guint32 size;
    union {
        double number;
        const guint8 *bytes; /* of any other kind: as written, without delimiters */
    };
} DsToken;

DsToken ds_token_next(DsCursor *content);

static inline double ds_token_number(const DsToken *token)
{
    return token->kind == DS_TOKEN_NUMBER ? token->number : 0;
}

static inline gboolean ds_token_is_string(const DsToken *token)
{
    return token->kind == DS_TOKEN_STRING || token->kind == DS_TOKEN_HEX_STRING;
}

/* Writes the bytes that a string or name stands for, and a NUL, to `value`, which has room for one more than the
 * token's size. Returns their number. */
gsize ds_token_decode(const DsToken *token, char *value);

/* The same in place of what `value` holds. Returns its bytes. */
const char *ds_token_decode_to(const DsToken *token, GString *value);

gboolean ds_token_is(const DsToken *token, DsTokenKind kind, const char *written);

/* After the operator ID: steps past an inline image's data and the operator EI (8.9.7). FALSE if there is none. */
gboolean ds_token_skip_image(DsCursor *content);
