#include "stages/extract/formats/pdf/syntax.h"

enum {
    BLOCK_SIZE = 32 << 10,
    DEEPEST = 512,
    HIGHEST_COUNT = (1 << 28) - 1,
    SORTED_ENTRIES = 32, /* a dictionary with more is sorted */
};

struct DsPdfParser {
    DsPdf *pdf;
    GPtrArray *blocks;
    gsize size;
    char *free;
    gsize free_size;
    DsPdfObject *stack; /* the members of the containers that are open */
    gsize height, room;
};

DsPdfParser *ds_pdf_parser_new(DsPdf *pdf)
{
    DsPdfParser *parser = g_new(DsPdfParser, 1);
    *parser = (DsPdfParser){pdf, g_ptr_array_new_with_free_func(g_free)};
    return parser;
}

void ds_pdf_parser_free(DsPdfParser *parser)
{
    g_ptr_array_unref(parser->blocks);
    g_free(parser->stack);
    g_free(parser);
}

gsize ds_pdf_parser_size(const DsPdfParser *parser)
{
    return parser->size;
}

static gpointer hold(DsPdfParser *parser, gpointer block, gsize size)
{
    g_ptr_array_add(parser->blocks, block);
    parser->size += size;
    return block;
}

DsCursor ds_pdf_parser_keep(DsPdfParser *parser, GString *text)
{
    gsize size = text->len;
    return ds_cursor(hold(parser, g_realloc(g_string_free(text, FALSE), size + 1), size), size);
}

static inline gpointer allocate(DsPdfParser *parser, gsize size)
{
    size = (size / sizeof(double) + 1) * sizeof(double);
    if (size > BLOCK_SIZE / 4)
        return hold(parser, g_malloc(size), size);
    if (size > parser->free_size) {
        parser->free = hold(parser, g_malloc(BLOCK_SIZE), BLOCK_SIZE);
        parser->free_size = BLOCK_SIZE;
    }
    parser->free_size -= size;
    parser->free += size;
    return parser->free - size;
}

static inline gboolean push(DsPdfParser *parser, DsPdfObject object)
{
    if (parser->height == parser->room) {
        parser->room = 2 * parser->room + 256;
        parser->stack = g_renew(DsPdfObject, parser->stack, parser->room);
    }
    parser->stack[parser->height++] = object;
    return parser->height < HIGHEST_COUNT;
}

static gboolean push_bytes(DsPdfParser *parser, const DsToken *token)
{
    if (token->size > HIGHEST_COUNT)
        return FALSE;
    char *bytes = allocate(parser, token->size + 1);
    DsPdfKind kind = token->kind == DS_TOKEN_NAME ? DS_PDF_NAME : DS_PDF_STRING;
    return push(parser, (DsPdfObject){kind, ds_token_decode(token, bytes), .bytes = bytes});
}

/* 7.3.10: the two numbers were taken for members. */
static gboolean make_reference(DsPdfParser *parser, gsize floor)
{
    if (parser->height < floor + 2)
        return FALSE;
    DsPdfObject *id = &parser->stack[--parser->height - 1];
    if (id[0].kind != DS_PDF_NUMBER || id[1].kind != DS_PDF_NUMBER || id->number < 0 || id->number > G_MAXINT)
        return FALSE;
    *id = (DsPdfObject){DS_PDF_REFERENCE, .id = (int)id->number, .pdf = parser->pdf};
    return TRUE;
}

static gboolean push_word(DsPdfParser *parser, const DsToken *token, gsize floor)
{
    if (token->size == 1 && token->bytes[0] == 'R')
        return make_reference(parser, floor);
    gboolean truth = ds_token_is(token, DS_TOKEN_OPERATOR, "true");
    if (truth || ds_token_is(token, DS_TOKEN_OPERATOR, "false"))
        return push(parser, (DsPdfObject){DS_PDF_BOOLEAN, truth});
    return ds_token_is(token, DS_TOKEN_OPERATOR, "null") && push(parser, (DsPdfObject){DS_PDF_NULL});
}

static int compare_entries(const void *a, const void *b)
{
    return strcmp(((const DsPdfEntry *)a)->key.bytes, ((const DsPdfEntry *)b)->key.bytes);
}

static gboolean close_array(DsPdfParser *parser, gsize floor)
{
    gsize count = parser->height - floor;
    DsPdfObject *members = allocate(parser, count * sizeof *members);
    for (gsize i = 0; i < count; i++)
        members[i] = parser->stack[floor + i];
    parser->height = floor;
    return push(parser, (DsPdfObject){DS_PDF_ARRAY, count, .members = members});
}

static gboolean close_dictionary(DsPdfParser *parser, gsize floor, const guint8 *start, const guint8 *end)
{
    gsize count = (parser->height - floor) / 2;
    DsPdfDictionary *dictionary = allocate(parser, sizeof *dictionary + count * sizeof(DsPdfEntry));
    *dictionary = (DsPdfDictionary){parser->pdf, start, end - start};
    gboolean sound = floor + 2 * count == parser->height;
    for (gsize i = 0; i < count; i++) {
        dictionary->entries[i] = (DsPdfEntry){parser->stack[floor + 2 * i], parser->stack[floor + 2 * i + 1]};
        sound &= dictionary->entries[i].key.kind == DS_PDF_NAME;
    }
    if (sound && count > SORTED_ENTRIES)
        qsort(dictionary->entries, count, sizeof(DsPdfEntry), compare_entries);
    parser->height = floor;
    return sound && push(parser, (DsPdfObject){DS_PDF_DICTIONARY, count, .dictionary = dictionary});
}

static gboolean push_container(DsPdfParser *parser, DsCursor *text, const DsToken *opening, guint depth);

/* `floor` is the height of the stack at which the innermost container opened. */
static inline gboolean push_token(DsPdfParser *parser, DsCursor *text, const DsToken *token, gsize floor, guint depth)
{
    switch (token->kind) {
    case DS_TOKEN_NUMBER:
        return push(parser, (DsPdfObject){DS_PDF_NUMBER, .number = token->number});
    case DS_TOKEN_NAME:
    case DS_TOKEN_STRING:
    case DS_TOKEN_HEX_STRING:
        return push_bytes(parser, token);
    case DS_TOKEN_OPERATOR:
        return push_word(parser, token, floor);
    case DS_TOKEN_ARRAY:
    case DS_TOKEN_DICTIONARY:
        return depth < DEEPEST && push_container(parser, text, token, depth + 1);
    default:
        return FALSE;
    }
}

static gboolean push_container(DsPdfParser *parser, DsCursor *text, const DsToken *opening, guint depth)
{
    gsize floor = parser->height;
    DsToken token;
    while ((token = ds_token_next(text)).kind != DS_TOKEN_CLOSE) {
        if (!push_token(parser, text, &token, floor, depth))
            return FALSE;
    }
    if (token.size != opening->size)
        return FALSE;
    return opening->kind == DS_TOKEN_ARRAY ? close_array(parser, floor)
                                           : close_dictionary(parser, floor, opening->bytes, token.bytes + token.size);
}

DsPdfObject *ds_pdf_parse(DsPdfParser *parser, DsCursor *text)
{
    parser->height = 0;
    DsToken token = ds_token_next(text);
    if (!push_token(parser, text, &token, 0, 0))
        return NULL;
    DsPdfObject *object = allocate(parser, sizeof *object);
    *object = parser->stack[0];
    token = ds_token_next(text);
    if (object->kind == DS_PDF_DICTIONARY && ds_token_is(&token, DS_TOKEN_OPERATOR, "stream"))
        object->kind = DS_PDF_STREAM;
    return object;
}

DsPdfObject *ds_pdf_lookup(const DsPdfObject *object, const char *key)
{
    if (!object || (object->kind != DS_PDF_DICTIONARY && object->kind != DS_PDF_STREAM))
        return NULL;
    DsPdfEntry *entries = object->dictionary->entries;
    if (object->count > SORTED_ENTRIES) {
        DsPdfEntry *entry =
            bsearch(&(DsPdfEntry){.key.bytes = key}, entries, object->count, sizeof *entry, compare_entries);
        return entry ? &entry->value : NULL;
    }
    gsize size = strlen(key);
    for (guint i = object->count; i-- > 0;) {
        if (entries[i].key.count == size && memcmp(entries[i].key.bytes, key, size) == 0)
            return &entries[i].value;
    }
    return NULL;
}
