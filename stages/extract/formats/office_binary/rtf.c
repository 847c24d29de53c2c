#include "stages/extract/formats/office_binary/rtf.h"

#include "stages/extract/formats/office_binary/field.h"
#include "stages/extract/formats/office_binary/metafile.h"
#include "stages/extract/formats/office_binary/records.h"
#include "stages/extract/formats/office_binary/rtf_token.h"
#include "stages/extract/formats/office_binary/rtf_words.h"

#define MAX_DEPTH 4096
#define FLUSH_SIZE 65536
#define NO_FONT (-1)

typedef struct {
    DsRtfDestination destination;
    DsRtfDestination twin; /* where the Unicode half of \upr goes */
    const char *property;  /* the metadata that this group gives */
    const char *charset;   /* of the current font; NULL for the document's */
    guint unicode_skip;
    gboolean aside, deleted;
    gssize captured_from; /* where this group's own capture starts in `captured`, or -1 */
} Group;

typedef struct {
    DsCursor rtf;
    DsText *text;
    DsMetadata *metadata; /* if set, reading ends at the first paragraph */
    Group group;
    GArray *outer;
    GHashTable *fonts; /* number to charset */
    int defined_font, default_font;
    const char *charset; /* NULL until the document names one */
    GString *body, *aside, *captured;
    GString *pending; /* bytes that wait for `pending_target`, since a character may be split over tokens */
    GString *pending_target;
    const char *pending_charset;
    guint to_skip; /* what is left of the substitute after \u */
    gunichar high_surrogate;
    DsRtfKind previous;
    gboolean optional, in_deletion, readable_shape_value, done;
} Parser;

static void decode_pending(Parser *parser)
{
    if (parser->pending->len)
        ds_charset_append(parser->pending_target, parser->pending->str, parser->pending->len, parser->pending_charset);
    g_string_truncate(parser->pending, 0);
}

static void flush_body(Parser *parser)
{
    decode_pending(parser);
    ds_text_append(parser->text, parser->body->str, (gssize)parser->body->len);
    g_string_truncate(parser->body, 0);
    parser->done |= ds_text_full(parser->text);
}

static void break_aside(Parser *parser)
{
    decode_pending(parser);
    ds_aside_break(parser->aside);
}

/* Where text goes now, or NULL. */
static GString *target(Parser *parser)
{
    const Group *group = &parser->group;
    if (group->destination == DS_RTF_CAPTURED || group->destination == DS_RTF_INSTRUCTION ||
        group->destination == DS_RTF_SHAPE_PROPERTY)
        return parser->captured;
    if (group->destination != DS_RTF_SHOWN)
        return NULL;
    if (group->deleted != parser->in_deletion)
        break_aside(parser);
    parser->in_deletion = group->deleted;
    return group->aside || group->deleted ? parser->aside : parser->body;
}

static void add_bytes(Parser *parser, DsCursor bytes)
{
    guint skipped = MIN(parser->to_skip, bytes.size);
    parser->to_skip -= skipped;
    GString *to = skipped < bytes.size ? target(parser) : NULL;
    if (!to)
        return;
    const char *charset = parser->group.charset ? parser->group.charset : parser->charset;
    charset = charset ? charset : DS_WINDOWS_1252;
    if (to != parser->pending_target || charset != parser->pending_charset)
        decode_pending(parser);
    parser->pending_target = to;
    parser->pending_charset = charset;
    g_string_append_len(parser->pending, (const char *)bytes.data + skipped, (gssize)(bytes.size - skipped));
}

static void add_character(Parser *parser, gunichar character)
{
    GString *to = target(parser);
    decode_pending(parser);
    if (to && character)
        g_string_append_unichar(to, character);
    if (parser->body->len > FLUSH_SIZE)
        flush_body(parser);
}

static void add_unicode(Parser *parser, gint32 value)
{
    gunichar unit = value > 0xffff && value <= 0x10ffff ? value : value & 0xffff;
    if (unit >= 0xdc00 && unit < 0xe000)
        add_character(parser, parser->high_surrogate ? 0x10000 + (parser->high_surrogate % 0x400 << 10) + unit % 0x400
                                                     : 0xfffd);
    else if (unit < 0xd800 || unit >= 0xe000)
        add_character(parser, unit);
    parser->high_surrogate = unit >= 0xd800 && unit < 0xdc00 ? unit : 0;
    parser->to_skip = parser->group.unicode_skip;
}

static void end_paragraph(Parser *parser)
{
    add_character(parser, '\n');
    if (target(parser) != parser->body)
        return;
    flush_body(parser);
    ds_text_aside(parser->text, parser->aside);
    parser->done |= parser->metadata != NULL;
}

static void enter(Parser *parser, DsRtfDestination destination)
{
    decode_pending(parser);
    parser->group.destination = destination;
    parser->group.captured_from = (gssize)parser->captured->len;
}

static void use_capture(Parser *parser, const char *captured)
{
    static const char *const readable[] = {"gtextUNICODE", "wzDescription", "pibName", "src", "hlsrc", NULL};
    const Group *group = &parser->group;
    if (group->destination == DS_RTF_INSTRUCTION) {
        ds_word_field_text(captured, group->aside ? parser->aside : parser->body, parser->aside);
    } else if (group->destination == DS_RTF_SHAPE_PROPERTY) {
        parser->readable_shape_value = g_strv_contains(readable, captured);
    } else if (group->property && parser->metadata) {
        ds_metadata_set(parser->metadata, group->property, captured);
    }
}

static void open_group(Parser *parser)
{
    g_array_append_val(parser->outer, parser->group);
    parser->group.captured_from = -1;
}

static void close_group(Parser *parser)
{
    Group outer = g_array_index(parser->outer, Group, parser->outer->len - 1);
    g_array_set_size(parser->outer, parser->outer->len - 1);
    if (parser->group.captured_from >= 0) {
        decode_pending(parser);
        use_capture(parser, parser->captured->str + parser->group.captured_from);
        g_string_truncate(parser->captured, parser->group.captured_from);
    }
    if (parser->group.aside && !outer.aside)
        break_aside(parser);
    /* The default font is named before it is defined. */
    if (parser->group.destination == DS_RTF_FONT_TABLE && outer.destination != DS_RTF_FONT_TABLE)
        outer.charset = g_hash_table_lookup(parser->fonts, GINT_TO_POINTER(parser->default_font));
    parser->group = outer;
}

static void enter_aside(Parser *parser)
{
    break_aside(parser);
    parser->group.destination = DS_RTF_SHOWN;
    parser->group.aside = TRUE;
}

static GBytes *load_picture(gpointer group, GError **error)
{
    return ds_rtf_data(*(const DsCursor *)group);
}

static void read_picture(Parser *parser)
{
    DsCursor group = ds_rtf_rest_of_group(&parser->rtf), words = group;
    DsRtfToken token;
    flush_body(parser);
    while (!parser->metadata && ds_rtf_next(&words, &token) != DS_RTF_END) {
        if (token.kind != DS_RTF_WORD)
            continue;
        if (g_str_equal(token.word, "pngblip") || g_str_equal(token.word, "jpegblip")) {
            ds_text_picture(parser->text, &(DsPicture){.load = load_picture, .data = &group});
            return;
        }
        if (g_str_equal(token.word, "wbitmap") || g_str_equal(token.word, "pmmetafile"))
            ds_text_unread_picture(parser->text, "a picture in it");
        gboolean bitmap = g_str_equal(token.word, "dibitmap");
        if (bitmap || g_str_equal(token.word, "emfblip") || g_str_equal(token.word, "wmetafile") ||
            g_str_equal(token.word, "macpict")) {
            g_autoptr(GBytes) data = ds_rtf_data(group);
            if (!ds_metafile_text(ds_cursor_of(data), parser->text) && bitmap)
                ds_text_bitmap(parser->text, ds_cursor_of(data));
            return;
        }
    }
}

static void read_time(Parser *parser, const char *property)
{
    static const char *const units[] = {"yr", "mo", "dy", "hr", "min", "sec"};
    int values[G_N_ELEMENTS(units)] = {0};
    DsCursor group = ds_rtf_rest_of_group(&parser->rtf);
    DsRtfToken token;
    while (ds_rtf_next(&group, &token) != DS_RTF_END)
        for (gsize i = 0; i < G_N_ELEMENTS(units) && token.kind == DS_RTF_WORD; i++)
            values[i] = g_str_equal(token.word, units[i]) ? token.value : values[i];
    g_autoptr(GDateTime) time = g_date_time_new_utc(values[0], values[1], values[2], values[3], values[4], values[5]);
    /* Writers put the first year of Windows' clock for "never". */
    if (time && values[0] > 1601 && parser->metadata)
        ds_metadata_set_time(parser->metadata, property, g_date_time_to_unix(time));
}

static void define_font(Parser *parser, const char *charset)
{
    if (parser->group.destination == DS_RTF_FONT_TABLE && charset)
        g_hash_table_insert(parser->fonts, GINT_TO_POINTER(parser->defined_font), (gpointer)charset);
}

static void select_font(Parser *parser, int number)
{
    if (parser->group.destination == DS_RTF_FONT_TABLE)
        parser->defined_font = number;
    else
        parser->group.charset = g_hash_table_lookup(parser->fonts, GINT_TO_POINTER(number));
}

static void obey(Parser *parser, const DsRtfWord *word, const DsRtfToken *token)
{
    Group *group = &parser->group;
    switch (word->action) {
    case DS_RTF_OPTIONAL:
        parser->optional = parser->previous == DS_RTF_OPEN;
        break;
    case DS_RTF_SKIP:
        ds_rtf_rest_of_group(&parser->rtf);
        break;
    case DS_RTF_ENTER:
        enter(parser, word->value);
        break;
    case DS_RTF_ASIDE:
        enter_aside(parser);
        break;
    case DS_RTF_ANSI_TWIN:
        group->twin = group->destination;
        group->destination = DS_RTF_SILENT;
        break;
    case DS_RTF_UNICODE_TWIN:
        group->destination = group->twin;
        break;
    case DS_RTF_SHAPE_VALUE:
        if (parser->readable_shape_value)
            enter_aside(parser);
        break;
    case DS_RTF_PICTURE:
        read_picture(parser);
        break;
    case DS_RTF_PROPERTY:
        enter(parser, DS_RTF_CAPTURED);
        group->property = word->property;
        group->charset = NULL;
        break;
    case DS_RTF_TIME:
        read_time(parser, word->property);
        break;
    case DS_RTF_COUNT:
        if (parser->metadata)
            ds_metadata_set_int(parser->metadata, word->property, token->value);
        break;
    case DS_RTF_CHARACTER:
        add_character(parser, word->value);
        break;
    case DS_RTF_PARAGRAPH:
        end_paragraph(parser);
        break;
    case DS_RTF_UNICODE:
        add_unicode(parser, token->value);
        break;
    case DS_RTF_UNICODE_SKIP:
        group->unicode_skip = MAX(token->value, 0);
        break;
    case DS_RTF_DELETED:
        group->deleted = !token->has_value || token->value;
        break;
    case DS_RTF_PLAIN:
        group->deleted = FALSE;
        select_font(parser, parser->default_font);
        break;
    case DS_RTF_FONT:
        select_font(parser, token->value);
        break;
    case DS_RTF_DEFAULT_FONT:
        parser->default_font = token->value;
        break;
    case DS_RTF_FONT_CHARSET:
        define_font(parser, ds_charset_of_font(token->value, NULL));
        break;
    case DS_RTF_FONT_CODE_PAGE:
        define_font(parser, ds_charset_from_code_page(token->value));
        break;
    case DS_RTF_CODE_PAGE:
        /* Some writers name UTF-16 here, which bytes in RTF never are. */
        if (token->value != 1200)
            parser->charset = ds_charset_from_code_page(word->value ? word->value : (guint)token->value);
        break;
    case DS_RTF_LANGUAGE:
        if (!parser->charset)
            parser->charset = ds_charset_from_code_page(ds_code_page_from_language(token->value));
        break;
    }
}

static void read_word(Parser *parser, const DsRtfToken *token, gboolean optional)
{
    const DsRtfWord *word = ds_rtf_word(token->word);
    if (parser->to_skip && word && word->action == DS_RTF_CHARACTER) {
        parser->to_skip--;
        return;
    }
    /* Writers leave out the substitute more often than they make it any other word. */
    parser->to_skip = 0;
    if (word)
        obey(parser, word, token);
    else if (optional)
        ds_rtf_rest_of_group(&parser->rtf);
}

/* Whether more of the document follows a closing brace too many, as opposed to padding. */
static gboolean goes_on(DsCursor rtf)
{
    DsRtfToken token;
    while (ds_rtf_next(&rtf, &token) == DS_RTF_CLOSE ||
           (token.kind == DS_RTF_TEXT && token.bytes.size == 1 && ds_cursor_u8(&token.bytes) == ' '))
        continue;
    return token.kind == DS_RTF_WORD || token.kind == DS_RTF_OPEN;
}

static void read_tokens(Parser *parser)
{
    DsRtfToken token;
    while (!parser->done && ds_rtf_next(&parser->rtf, &token) != DS_RTF_END) {
        gboolean optional = parser->optional;
        parser->optional = FALSE;
        if (token.kind == DS_RTF_WORD) {
            read_word(parser, &token, optional);
        } else if (token.kind == DS_RTF_TEXT) {
            add_bytes(parser, token.bytes);
        } else if (token.kind == DS_RTF_BYTE) {
            add_bytes(parser, ds_cursor(&(guint8){token.value}, 1));
        } else if (token.kind == DS_RTF_OPEN) {
            parser->to_skip = 0;
            if (parser->outer->len >= MAX_DEPTH)
                return;
            open_group(parser);
        } else if (token.kind == DS_RTF_CLOSE && parser->outer->len) {
            parser->to_skip = 0;
            close_group(parser);
            parser->done |= !parser->outer->len && !goes_on(parser->rtf);
        }
        parser->previous = token.kind;
    }
}

static gboolean parse(GBytes *rtf, DsText *text, DsMetadata *metadata)
{
    g_autoptr(GArray) outer = g_array_new(FALSE, FALSE, sizeof(Group));
    g_autoptr(GHashTable) fonts = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) body = g_string_new(NULL);
    g_autoptr(GString) aside = g_string_new(NULL);
    g_autoptr(GString) captured = g_string_new(NULL);
    g_autoptr(GString) pending = g_string_new(NULL);
    Parser parser = {.rtf = ds_cursor_of(rtf),
                     .text = text,
                     .metadata = metadata,
                     .outer = outer,
                     .fonts = fonts,
                     .group = {.unicode_skip = 1, .captured_from = -1},
                     .default_font = NO_FONT,
                     .body = body,
                     .aside = aside,
                     .captured = captured,
                     .pending = pending};
    read_tokens(&parser);
    flush_body(&parser);
    ds_text_aside(text, aside);
    return parser.done || !outer->len;
}

gboolean ds_rtf_text(GBytes *rtf, DsText *text, GError **error)
{
    return parse(rtf, text, NULL) || ds_fail_cause(error, DS_CAUSE_DAMAGED, "its RTF ends inside a group");
}

void ds_rtf_describe(GBytes *rtf, DsMetadata *metadata)
{
    g_autoptr(DsText) ignored = ds_text_new(-1, NULL, NULL);
    parse(rtf, ignored, metadata);
}
