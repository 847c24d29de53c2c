#include <string.h>

#include "stages/extract/formats/plain/html.h"
#include "stages/extract/formats/plain/plain.h"

static gboolean starts_with_tag(const char *at, const char *const *names)
{
    for (; *names && *at == '<'; names++) {
        gsize size = strlen(*names);
        if (g_ascii_strncasecmp(at + 1, *names, size) == 0 && at[1 + size] && strchr(" \t\r\n/>", at[1 + size]))
            return TRUE;
    }
    return FALSE;
}

static const char *skip_prologue(const char *at)
{
    for (const char *end; *at == '<'; at = end + strspn(end, " \t\r\n")) {
        const char *closing = g_str_has_prefix(at, "<!--") ? "-->" : g_str_has_prefix(at, "<?xml") ? ">" : NULL;
        end = closing ? strstr(at, closing) : NULL;
        if (!end)
            break;
        end += strlen(closing);
    }
    return at;
}

/* XML without a declaration may start with <table> or <title> too, but soon has names of its own. */
static gboolean starts_as_html(const char *at)
{
    static const char *const names[] = {"head",   "body",  "title", "meta", "link", "base",    "style",  "script",
                                        "iframe", "div",   "p",     "br",   "hr",   "pre",     "center", "blockquote",
                                        "h1",     "h2",    "h3",    "h4",   "ul",   "ol",      "li",     "table",
                                        "thead",  "tbody", "tr",    "th",   "td",   "caption", "col",    "colgroup",
                                        "a",      "span",  "font",  "b",    "i",    "u",       "em",     "strong",
                                        "img",    "form",  "input", "o:p",  NULL};
    if (!starts_with_tag(at, names))
        return FALSE;
    for (int tags = 0; tags < 2 && (at = strchr(at + 1, '<')); tags += g_ascii_isalpha(at[1]))
        if (g_ascii_isalpha(at[1]) && !starts_with_tag(at, names))
            return FALSE;
    return TRUE;
}

static const char *probe(DsInput *input)
{
    static const char *const pages[] = {"!doctype html", "html", "!doctype netscape-bookmark-file-1", NULL};
    const char *head = ds_plain_head(input);
    if (!head)
        return NULL;
    const char *first = skip_prologue(head);
    gboolean declares_xml = g_str_has_prefix(head, "<?xml");
    if (starts_with_tag(first, pages))
        return declares_xml || strstr(first, "xmlns=\"http://www.w3.org/1999/xhtml") ? "application/xhtml+xml"
                                                                                     : "text/html";
    gboolean said = ds_input_named(input, ".html") || ds_input_named(input, ".htm") ||
                    g_strcmp0(input->declared_type, "text/html") == 0;
    gboolean is_fragment = starts_as_html(first) && !declares_xml && !ds_input_named(input, ".xml");
    return is_fragment || (said && (!declares_xml || strcasestr(head, "<html"))) ? "text/html" : NULL;
}

static gboolean read_text(DsReader *reader, DsText *text, GError **error)
{
    DsPlainReader *self = (DsPlainReader *)reader;
    DsHtmlOptions options = {self->input->declared_charset, self->metadata};
    gboolean read = ds_html_read(self->bytes, &options, text, error);
    self->charset = options.charset;
    return read;
}

const DsFormat ds_html_format = {.name = "html", .probe = probe, .text = read_text, DS_PLAIN_VERBS};
