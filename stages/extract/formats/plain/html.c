/* The tokenizer of the HTML standard (13.2.5), reduced to what text needs. It builds no tree, so no nesting is wrong
 * or too deep, and what follows </html> is read like the rest. */
#include "stages/extract/formats/plain/html.h"

#include <stdlib.h>
#include <string.h>

#include "stages/extract/formats/plain/charset.h"
#include "stages/extract/formats/plain/entities.h"
#include "stages/extract/formats/plain/window.h"
#include "stages/extract/formats/plain/xml.h"

enum {
    NAME_SIZE = 16,
    MAX_VALUE_SIZE = 64 << 20, /* a picture in a data: address */
    MAX_ADDRESS_SIZE = 300,    /* longer ones carry tracking codes, not words */
    MAX_TARGETS_SIZE = 32 << 10,
    MAX_TITLE_SIZE = 2048,
    PRESCAN_SIZE = 8192,
};

typedef enum {
    ALT,
    CONTENT,
    HREF,
    NAME,
    PROPERTY,
    SRC,
    SRCDOC,
    TYPE,
    VALUE,
    ATTRIBUTE_COUNT,
} Attribute;

static const char *const attribute_names[ATTRIBUTE_COUNT] = {"alt", "content", "href", "name", "property",
                                                             "src", "srcdoc",  "type", "value"};

typedef struct {
    DsWindow window;
    DsHtmlOptions *options;
    DsText *text;
    GString *values[ATTRIBUTE_COUNT]; /* of the tag in hand; made when first needed */
    gboolean self_closing;
    guint preformatted;
    GString *link;      /* the target of the open link, unless that is empty */
    GString *link_text; /* the start of its text */
    GString *targets;   /* of earlier links, one a line */
    gboolean in_frame;
} Html;

typedef struct {
    const char *name;
    char separator;
    void (*start)(Html *html);
    void (*end)(Html *html);
    gboolean has_attributes; /* that `start` reads */
} Element;

static gboolean read_html(DsStream *stream, DsHtmlOptions *options, DsText *text, gboolean in_frame, GError **error);

static const char *value_of(const Html *html, Attribute attribute)
{
    return html->values[attribute] ? html->values[attribute]->str : "";
}

static void write_words(Html *html, const char *utf8, gsize size)
{
    ds_text_append(html->text, utf8, (gssize)size);
    html->options->has_words = TRUE;
    if (html->link->len && html->link_text->len < MAX_ADDRESS_SIZE)
        g_string_append_len(html->link_text, utf8, (gssize)MIN(size, MAX_ADDRESS_SIZE));
}

static void write_apart(Html *html, const char *words)
{
    if (!*words)
        return;
    ds_text_separate(html->text, ' ');
    write_words(html, words, strlen(words));
    ds_text_separate(html->text, ' ');
}

/* Moves to an end tag such as "</style", in any letter case. */
static void find_end_tag(Html *html, const char *tag)
{
    DsWindow *window = &html->window;
    gsize size = strlen(tag);
    for (; !html->self_closing && ds_window_find(window, "</", NULL, 0); window->at += 2) {
        ds_window_fill(window, size + 1);
        if (g_ascii_strncasecmp(window->at, tag, size) == 0 && !g_ascii_isalnum(window->at[size]))
            return;
    }
}

static void skip_script(Html *html)
{
    find_end_tag(html, "</script");
}

static void skip_style(Html *html)
{
    find_end_tag(html, "</style");
}

/* Only looks ahead, so the title is read as text too, and one that is never closed cannot swallow the page. */
static void read_title(Html *html)
{
    DsWindow *window = &html->window;
    DsMetadata *metadata = html->options->metadata;
    gsize size = ds_window_fill(window, MAX_TITLE_SIZE);
    const char *end = memmem(window->at, MIN(size, MAX_TITLE_SIZE), "</", 2);
    if (!metadata || !end || g_ascii_strncasecmp(end, "</title", 7) != 0 || ds_metadata_get(metadata, DS_META_TITLE))
        return;
    g_autoptr(GString) title = g_string_new_len(window->at, end - window->at);
    ds_entities_decode(title);
    ds_metadata_set(metadata, DS_META_TITLE, g_strdelimit(title->str, "\r\n\t", ' '));
}

static void read_meta(Html *html)
{
    static const struct {
        const char *name;
        const char *key;
        gboolean is_date;
    } known[] = {
        {"author", DS_META_CREATOR},
        {"dc.creator", DS_META_CREATOR},
        {"description", DS_META_DESCRIPTION},
        {"dc.description", DS_META_DESCRIPTION},
        {"keywords", DS_META_KEYWORDS},
        {"subject", DS_META_SUBJECT},
        {"dc.subject", DS_META_SUBJECT},
        {"generator", "generator"},
        {"og:title", "og:title"},
        {"og:url", "og:url"},
        {"changedby", DS_META_LAST_AUTHOR},
        {"date", DS_META_CREATED, TRUE},
        {"created", DS_META_CREATED, TRUE},
        {"dc.date", DS_META_CREATED, TRUE},
        {"dcterms.created", DS_META_CREATED, TRUE},
        {"article:published_time", DS_META_CREATED, TRUE},
        {"changed", DS_META_MODIFIED, TRUE},
        {"dcterms.modified", DS_META_MODIFIED, TRUE},
        {"article:modified_time", DS_META_MODIFIED, TRUE},
    };
    const char *name = *value_of(html, NAME) ? value_of(html, NAME) : value_of(html, PROPERTY);
    for (gsize i = 0; html->options->metadata && i < G_N_ELEMENTS(known); i++)
        if (g_ascii_strcasecmp(name, known[i].name) == 0)
            (known[i].is_date ? ds_metadata_set_date : ds_metadata_set)(html->options->metadata, known[i].key,
                                                                        value_of(html, CONTENT));
}

static GBytes *decode_picture(gpointer base64, GError **error)
{
    gsize size = 0;
    guchar *image = g_base64_decode(base64, &size);
    return g_bytes_new_take(image, size);
}

void ds_html_data_picture(DsText *text, const char *address)
{
    const char *base64 = g_ascii_strncasecmp(address, "data:image/", 11) == 0 ? strstr(address, ";base64,") : NULL;
    if (base64 && g_ascii_strncasecmp(address + 11, "svg", 3) != 0)
        ds_text_picture(text, &(DsPicture){.load = decode_picture, .data = (char *)base64 + 8});
}

static void read_image(Html *html)
{
    write_apart(html, value_of(html, ALT));
    const char *address = value_of(html, SRC);
    if (g_ascii_strncasecmp(address, "data:", 5) == 0)
        ds_html_data_picture(html->text, address);
    else if (*address && html->options->image)
        html->options->image(html->text, address, html->options->data);
}

static void read_input(Html *html)
{
    static const char *const unseen[] = {"hidden", "checkbox", "radio", "password", NULL};
    g_autofree char *type = g_ascii_strdown(value_of(html, TYPE), -1);
    if (!g_strv_contains(unseen, type))
        write_apart(html, value_of(html, VALUE));
}

static void read_frame(Html *html)
{
    const char *page = value_of(html, SRCDOC);
    if (html->in_frame || !*page)
        return;
    g_autoptr(GBytes) bytes = g_bytes_new_static(page, strlen(page));
    g_autoptr(DsStream) stream = ds_stream_new_bytes(bytes);
    read_html(stream, &(DsHtmlOptions){.declared_charset = DS_UTF8}, html->text, TRUE, NULL);
}

static void write_targets(Html *html)
{
    if (html->targets->len)
        ds_text_separate(html->text, '\n');
    ds_text_append(html->text, html->targets->str, (gssize)html->targets->len);
    g_string_truncate(html->targets, 0);
}

/* A target that the link's text does not show is listed after the text, where it breaks no phrase. */
static void end_link(Html *html)
{
    GString *link = html->link;
    if (!link->len)
        return;
    const char *address = strchr(link->str, ':') + 1;
    g_autofree char *shown = g_strdup(address + strspn(address, "/"));
    if (g_str_has_suffix(shown, "/"))
        shown[strlen(shown) - 1] = '\0';
    g_string_append_c(link, '\n');
    const char *target = link->str + (g_str_has_prefix(link->str, "mailto:") ? strlen("mailto:") : 0);
    if (!strstr(html->link_text->str, shown) && !strstr(html->targets->str, target))
        g_string_append(html->targets, target);
    g_string_truncate(link, 0);
    if (html->targets->len > MAX_TARGETS_SIZE)
        write_targets(html);
}

static void start_link(Html *html)
{
    static const char *const schemes[] = {"http:", "https:", "mailto:", "ftp:", "file:", "tel:"};
    end_link(html);
    const char *target = value_of(html, HREF);
    gsize size = strlen(target) > MAX_ADDRESS_SIZE ? strcspn(target, "?#") : strlen(target);
    g_string_truncate(html->link_text, 0);
    for (gsize i = 0; i < G_N_ELEMENTS(schemes) && size <= MAX_ADDRESS_SIZE; i++)
        if (g_ascii_strncasecmp(target, schemes[i], strlen(schemes[i])) == 0)
            g_string_append_len(html->link, target, (gssize)size);
}

static void start_preformatted(Html *html)
{
    html->preformatted += !html->self_closing;
}

static void end_preformatted(Html *html)
{
    html->preformatted -= html->preformatted > 0;
}

/* In alphabetical order. Any other element is part of its line. */
// clang-format off
static const Element elements[] = {
    {"a", 0, start_link, end_link, TRUE},
    {"address", '\n'}, {"area", ' ', read_image, NULL, TRUE}, {"article", '\n'}, {"aside", '\n'}, {"blockquote", '\n'},
    {"body", '\n'}, {"br", '\n'}, {"button", ' '}, {"caption", '\n'}, {"center", '\n'}, {"dd", '\n'}, {"desc", '\n'},
    {"details", '\n'}, {"dialog", '\n'}, {"div", '\n'}, {"dl", '\n'}, {"dt", '\n'}, {"fieldset", '\n'},
    {"figcaption", '\n'}, {"figure", '\n'}, {"footer", '\n'}, {"form", '\n'}, {"h1", '\n'}, {"h2", '\n'}, {"h3", '\n'},
    {"h4", '\n'}, {"h5", '\n'}, {"h6", '\n'}, {"header", '\n'}, {"hr", '\n'},
    {"iframe", '\n', read_frame, NULL, TRUE},
    {"img", ' ', read_image, NULL, TRUE},
    {"input", ' ', read_input, NULL, TRUE},
    {"label", ' '}, {"legend", '\n'}, {"li", '\n'}, {"main", '\n'},
    {"meta", 0, read_meta, NULL, TRUE},
    {"nav", '\n'}, {"noframes", '\n'}, {"noscript", '\n'}, {"ol", '\n'}, {"option", '\n'}, {"p", '\n'},
    {"pre", '\n', start_preformatted, end_preformatted},
    {"rt", ' '},
    {"script", 0, skip_script},
    {"section", '\n'}, {"select", ' '},
    {"style", 0, skip_style},
    {"summary", '\n'}, {"table", '\n'}, {"td", '\t'}, {"text", '\n'},
    {"textarea", '\n', start_preformatted, end_preformatted},
    {"th", '\t'},
    {"title", '\n', read_title},
    {"tr", '\n'}, {"ul", '\n'},
    {"v:imagedata", 0, read_image, NULL, TRUE},
};
// clang-format on

static int compare_element(const void *name, const void *element)
{
    const char *other = ((const Element *)element)->name;
    return *(const char *)name != *other ? *(const char *)name - *other : strcmp(name, other);
}

/* The next byte, or -1 at the end. */
static inline int peek(DsWindow *window)
{
    return window->at < window->end || ds_window_fill(window, 1) ? (guchar)*window->at : -1;
}

static int skip_spaces(DsWindow *window)
{
    int byte;
    while ((byte = peek(window)) >= 0 && byte <= ' ')
        window->at++;
    return byte;
}

/* In lower case, and cut short where it is too long to be one that matters. */
static void read_name(DsWindow *window, char name[static NAME_SIZE])
{
    gsize size = 0;
    for (int byte; (byte = peek(window)) > ' ' && byte != '>' && byte != '/' && (byte != '=' || !size); window->at++)
        if (size < NAME_SIZE - 1)
            name[size++] = (char)(byte >= 'A' && byte <= 'Z' ? byte | 0x20 : byte);
    name[size] = '\0';
}

static void read_value(DsWindow *window, GString *value)
{
    int byte = skip_spaces(window);
    if (byte == '"' || byte == '\'') {
        window->at++;
        if (ds_window_find(window, byte == '"' ? "\"" : "'", value, MAX_VALUE_SIZE))
            window->at++;
    } else {
        for (; (byte = peek(window)) > ' ' && byte != '>'; window->at++)
            if (value && value->len < MAX_VALUE_SIZE)
                g_string_append_c(value, (char)byte);
    }
    if (value)
        ds_entities_decode(value);
}

static GString *value_named(Html *html, const char *name)
{
    for (Attribute i = 0; i < ATTRIBUTE_COUNT; i++) {
        if (*name == *attribute_names[i] && g_str_equal(name, attribute_names[i])) {
            html->values[i] = html->values[i] ? html->values[i] : g_string_new(NULL);
            return html->values[i]->len ? NULL : html->values[i];
        }
    }
    return NULL;
}

static void read_attributes(Html *html, gboolean keep)
{
    DsWindow *window = &html->window;
    for (Attribute i = 0; keep && i < ATTRIBUTE_COUNT; i++)
        if (html->values[i])
            g_string_truncate(html->values[i], 0);
    html->self_closing = FALSE;
    int byte;
    while ((byte = skip_spaces(window)) >= 0 && byte != '>') {
        html->self_closing = byte == '/';
        if (byte == '/') {
            window->at++;
            continue;
        }
        char name[NAME_SIZE];
        read_name(window, name);
        if (skip_spaces(window) == '=') {
            window->at++;
            gboolean is_text = html->options->any_vocabulary && !g_str_has_prefix(name, "xmlns");
            GString *value = is_text ? value_named(html, "value") : keep ? value_named(html, name) : NULL;
            read_value(window, value);
            if (is_text) {
                write_apart(html, value->str);
                g_string_truncate(value, 0);
            }
        }
    }
    window->at += byte == '>';
}

static void read_tag(Html *html, gboolean is_end)
{
    html->window.at += 1 + is_end;
    char name[NAME_SIZE];
    read_name(&html->window, name);
    if (html->options->any_vocabulary) {
        read_attributes(html, FALSE);
        ds_text_separate(html->text, is_end ? '\n' : ' ');
        html->options->open_elements += is_end ? -1 : !html->self_closing;
        return;
    }
    const Element *element = bsearch(name, elements, G_N_ELEMENTS(elements), sizeof *elements, compare_element);
    read_attributes(html, element && element->has_attributes && !is_end);
    if (!element)
        return;
    if (element->separator)
        ds_text_separate(html->text, element->separator);
    void (*act)(Html *) = is_end ? element->end : element->start;
    if (act)
        act(html);
}

static void skip_past(DsWindow *window, gsize opening_size, const char *closing)
{
    window->at += opening_size;
    if (ds_window_find(window, closing, NULL, 0))
        window->at += strlen(closing);
}

/* Notes and passages that were taken out are listed with the targets. Conditions and style sheets are only for
 * programs, and a single word is a label. */
static void read_comment(Html *html)
{
    DsWindow *window = &html->window;
    if (window->at[4] == '[') {
        skip_past(window, 2, "-->");
        return;
    }
    g_autoptr(GString) comment = g_string_new(NULL);
    window->at += 2;
    if (ds_window_find(window, "-->", comment, MAX_VALUE_SIZE))
        window->at += 3;
    gboolean in_tag = FALSE;
    for (char *at = comment->str; *at; at++) {
        gboolean is_blank = in_tag || *at == '<' || g_ascii_isspace(*at);
        in_tag = *at == '<' || (in_tag && *at != '>');
        *at = is_blank ? ' ' : *at;
    }
    const char *words = g_strchomp(comment->str + strspn(comment->str, "- "));
    if (!strchr(words, ' ') || strchr(words, '{'))
        return;
    for (; *words; words++)
        if (*words != ' ' || words[1] != ' ')
            g_string_append_c(html->targets, *words);
    g_string_append_c(html->targets, '\n');
    if (html->targets->len > MAX_TARGETS_SIZE)
        write_targets(html);
}

static void read_markup(Html *html)
{
    DsWindow *window = &html->window;
    ds_window_fill(window, sizeof "<![CDATA[");
    const char *at = window->at;
    if (g_ascii_isalpha(at[1]) || (at[1] == '/' && g_ascii_isalpha(at[2]))) {
        read_tag(html, at[1] == '/');
    } else if (strncmp(at, "<!--", 4) == 0) {
        read_comment(html);
    } else if (strncmp(at, "<![CDATA[", 9) == 0) {
        g_autoptr(GString) characters = g_string_new(NULL);
        window->at += 9;
        if (ds_window_find(window, "]]>", characters, MAX_VALUE_SIZE))
            window->at += 3;
        write_words(html, characters->str, characters->len);
    } else if (at[1] == '!' || at[1] == '?' || at[1] == '/') {
        skip_past(window, 2, ">");
    } else {
        write_words(html, window->at++, 1);
    }
}

static void read_reference(Html *html)
{
    ds_window_fill(&html->window, DS_ENTITY_SIZE + 1);
    gunichar character = ds_entity_parse(&html->window.at);
    char utf8[6];
    if (character == 0xa0 || (character <= ' ' && !html->preformatted))
        ds_text_separate(html->text, ' ');
    else if (character != 0xad) /* a soft hyphen would split its word */
        write_words(html, utf8, g_unichar_to_utf8(character, utf8));
}

/* A run of words with single spaces between them goes out in one piece. */
static void read_words(Html *html)
{
    DsWindow *window = &html->window;
    const guchar *end = (const guchar *)window->at;
    if (html->preformatted)
        end += strcspn(window->at, "<&\r");
    else
        while (*end > ' ' ? *end != '<' && *end != '&' : *end == ' ' && end[1] > ' ' && end > (guchar *)window->at)
            end++;
    gsize size = (const char *)end - window->at;
    if (size)
        write_words(html, window->at, size);
    else if (*end && !html->preformatted)
        ds_text_separate(html->text, ' ');
    window->at += MAX(size, 1);
}

/* 13.2.3.2: a <meta> names the charset in its own attribute, or inside `content`. */
static char *prescan_charset(const char *head, gsize size)
{
    g_autofree char *start = g_strndup(head, MIN(size, PRESCAN_SIZE));
    for (char *tag = start; (tag = strchr(tag, '<')); tag++) {
        if (g_ascii_strncasecmp(tag, "<meta", 5) != 0)
            continue;
        g_autofree char *whole = g_ascii_strdown(tag, (gssize)strcspn(tag, ">"));
        const char *label = strstr(whole, "charset");
        if (label) {
            label += 7 + strspn(label + 7, " \t\r\n=\"'");
            return g_strndup(label, strcspn(label, " \t\r\n\"';/"));
        }
    }
    return ds_xml_declared_charset(head, size);
}

static gboolean read_html(DsStream *stream, DsHtmlOptions *options, DsText *text, gboolean in_frame, GError **error)
{
    g_auto(DsWindow) bytes = ds_window(stream);
    gsize head_size = ds_window_fill(&bytes, PRESCAN_SIZE);
    const char *declared = ds_charset_from_label(options->declared_charset) ? options->declared_charset : NULL;
    g_autofree char *own = declared && !strcasestr(declared, "ascii") ? NULL : prescan_charset(bytes.at, head_size);
    g_autoptr(DsStream) rest = ds_window_stream(&bytes);
    g_autoptr(DsStream) utf8 = ds_charset_stream(rest, own ? own : declared, &options->charset, text);
    g_autoptr(GString) link = g_string_new(NULL);
    g_autoptr(GString) link_text = g_string_new(NULL);
    g_autoptr(GString) targets = g_string_new(NULL);
    Html html = {ds_window(utf8),     options, text, .link = link, .link_text = link_text, .targets = targets,
                 .in_frame = in_frame};
    for (int byte; (byte = peek(&html.window)) >= 0 && !ds_text_full(text);)
        (byte == '<' ? read_markup : byte == '&' ? read_reference : read_words)(&html);
    end_link(&html);
    write_targets(&html);
    for (Attribute i = 0; i < ATTRIBUTE_COUNT; i++)
        if (html.values[i])
            g_string_free(html.values[i], TRUE);
    g_auto(DsWindow) window = html.window;
    return ds_window_check(&window, error);
}

gboolean ds_html_read(DsStream *stream, DsHtmlOptions *options, DsText *text, GError **error)
{
    return read_html(stream, options ? options : &(DsHtmlOptions){0}, text, FALSE, error);
}

void ds_html_read_bytes(const void *data, gsize size, DsHtmlOptions *options, DsText *text)
{
    g_autoptr(GBytes) borrowed = g_bytes_new_static(data, size);
    g_autoptr(DsStream) stream = ds_stream_new_bytes(borrowed);
    ds_html_read(stream, options, text, NULL);
}
