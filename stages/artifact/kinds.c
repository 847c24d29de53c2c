#include "stages/artifact/kinds.h"

#include <string.h>

#include "store/fields.h"

#define RAW_METADATA_FILE "raw.json"
#define PAGES_FILE "pages/content.txt"
#define PAGE_OFFSETS_FILE "pages.json"

static const char *type_name(DsArtifactTypes kind)
{
    return kind == DS_ARTIFACT_RAW ? "raw" : kind == DS_ARTIFACT_STRUCTURE ? "structure" : "page";
}

static gboolean is_empty(DsArtifactTypes kind, const DsDocument *document)
{
    if (kind == DS_ARTIFACT_RAW)
        return !document->level;
    return (document->state != DS_STATE_READ && !*document->content) || (kind == DS_ARTIFACT_PAGE && !document->pages);
}

/* The text's hash is part of its `taskInput`, so that OCR or a raised limit makes the pages stale. */
static GString *begin_entry(DsArtifactTypes kind, const DsDocument *document)
{
    GString *entry = g_string_new(is_empty(kind, document) ? "{\"status\":\"empty\"" : "{\"status\":\"complete\"");
    if (kind == DS_ARTIFACT_RAW)
        return g_string_append(entry, ",\"taskInput\":{\"type\":\"raw\",\"version\":1}");
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_MD5, document->content, -1);
    g_string_append_printf(entry, ",\"taskInput\":{\"pipeline\":\"docsieve\",\"version\":1,\"ocr\":%s,\"text\":\"%s\"}",
                           document->ocr ? "true" : "false", hash);
    return entry;
}

static json_object *wanted_entry(DsArtifactTypes kind, const DsDocument *document)
{
    g_autoptr(GString) entry = begin_entry(kind, document);
    g_string_append_c(entry, '}');
    return ds_json_parse(entry->str, entry->len);
}

static guint page_count(const DsDocument *document)
{
    return document->pages ? document->pages->len : 1;
}

static gsize page_start(const DsDocument *document, guint page)
{
    return page == page_count(document) ? strlen(document->content)
           : page                       ? g_array_index(document->pages, guint32, page)
                                        : 0;
}

static char *structure_file(guint page, const char *extension)
{
    return g_strdup_printf("structure/page-%u.%s", page + 1, extension);
}

static gboolean is_held(const DsHoldings *holdings, DsArtifactTypes kind, const DsDocument *document)
{
    if (!ds_holdings_list(holdings, type_name(kind)))
        return FALSE;
    g_autoptr(json_object) wanted = wanted_entry(kind, document);
    g_autofree char *last_page = structure_file(page_count(document) - 1, "md");
    const char *const *names = kind == DS_ARTIFACT_RAW ? (const char *const[]){DS_RAW_FILE, RAW_METADATA_FILE, NULL}
                               : kind == DS_ARTIFACT_STRUCTURE
                                   ? (const char *const[]){last_page, NULL}
                                   : (const char *const[]){PAGES_FILE, PAGE_OFFSETS_FILE, NULL};
    return ds_holdings_have(holdings, type_name(kind), wanted, names);
}

DsArtifactTypes ds_artifact_kinds_due(const DsHoldings *holdings, DsArtifactTypes kinds, const DsDocument *document)
{
    for (DsArtifactTypes kind = DS_ARTIFACT_RAW; kind <= DS_ARTIFACT_PAGE; kind <<= 1)
        if (kinds & kind && is_held(holdings, kind, document))
            kinds &= ~kind;
    return kinds;
}

gboolean ds_artifact_entry_fits(const char *type, json_object *entry, const DsDocument *document)
{
    DsArtifactTypes kind = DS_ARTIFACT_RAW;
    while (kind < DS_ARTIFACT_PAGE && !g_str_equal(type, type_name(kind)))
        kind <<= 1;
    g_autoptr(json_object) wanted = wanted_entry(kind, document);
    return ds_entries_alike(entry, wanted);
}

static gboolean add_raw(DsDraft *draft, const DsDocument *document, GString *entry, GError **error)
{
    g_autoptr(json_object) metadata = json_object_new_object();
    for (guint i = 0; i < document->metadata->len; i++) {
        const DsMetadataEntry *pair = &g_array_index(document->metadata, DsMetadataEntry, i);
        /* OCR comes later than the original, and tells nothing about its bytes. */
        if (g_str_has_prefix(pair->name, "ocr:"))
            continue;
        if (!json_object_object_get(metadata, pair->name))
            json_object_object_add(metadata, pair->name, json_object_new_array());
        json_object_array_add(json_object_object_get(metadata, pair->name), json_object_new_string(pair->value));
    }
    g_autofree char *root_name = g_path_get_basename(document->path);
    ds_json_member(entry, "contentType", document->content_type);
    ds_json_member_path(entry, "filename", root_name);
    const char *text = json_object_to_json_string_ext(metadata, JSON_C_TO_STRING_NOSLASHESCAPE);
    return ds_draft_write(draft, RAW_METADATA_FILE, text, strlen(text), error);
}

/* A paragraph for each line, in which nothing is markup. */
static void render_line(const char *line, GString *markdown, GString *xhtml)
{
    g_autoptr(GString) plain = g_string_new(NULL);
    for (const char *at = line; *at; at++) {
        char byte = (guchar)*at < ' ' && *at != '\t' ? ' ' : *at;
        gboolean opens_list = strchr("-+=.)", byte) && strspn(line, "0123456789") == (gsize)(at - line);
        if (opens_list || strchr("\\`*_[]<>#|&~", byte))
            g_string_append_c(markdown, '\\');
        g_string_append_c(markdown, byte);
        g_string_append_c(plain, byte);
    }
    g_string_append(markdown, "\n\n");
    g_autofree char *escaped = g_markup_escape_text(plain->str, -1);
    g_string_append_printf(xhtml, "<p>%s</p>\n", escaped);
}

static gboolean add_structure(DsDraft *draft, const DsDocument *document, GString *entry, GError **error)
{
    for (guint page = 0; page < page_count(document); page++) {
        gsize start = page_start(document, page);
        g_autofree char *text = g_strndup(document->content + start, page_start(document, page + 1) - start);
        g_autoptr(GString) markdown = g_string_new(NULL);
        g_autoptr(GString) xhtml = g_string_new("<html xmlns=\"http://www.w3.org/1999/xhtml\"><body>\n");
        for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
            if (*g_strstrip(line))
                render_line(line, markdown, xhtml);
        g_string_append(xhtml, "</body></html>\n");
        g_autofree char *markdown_file = structure_file(page, "md");
        g_autofree char *xhtml_file = structure_file(page, "xhtml");
        if (!ds_draft_write(draft, markdown_file, markdown->str, markdown->len, error) ||
            !ds_draft_write(draft, xhtml_file, xhtml->str, xhtml->len, error))
            return FALSE;
    }
    g_string_append_printf(entry, ",\"pages\":{\"total\":%u,\"pagination\":{\"type\":\"filesystem\"}}",
                           page_count(document));
    return TRUE;
}

static gboolean add_pages(DsDraft *draft, const DsDocument *document, GString *entry, GError **error)
{
    g_autoptr(GString) offsets = g_string_new("{\"extractor\":\"Docsieve " DS_VERSION "\",\"pages\":[");
    g_string_append_printf(entry, ",\"pages\":{\"total\":%u,\"pagination\":{\"type\":\"byteRanges\",\"ranges\":[",
                           page_count(document));
    gsize units = 0;
    for (guint page = 0; page < page_count(document); page++) {
        gsize start = page_start(document, page);
        gsize end = page_start(document, page + 1);
        gsize first_unit = units;
        units += ds_utf16_length(document->content + start, end - start);
        g_string_append_printf(entry, "%s[%zu,%zu]", page ? "," : "", start, end);
        g_string_append_printf(offsets, "%s[%zu,%zu]", page ? "," : "", first_unit, units);
    }
    g_string_append(entry, "]}}");
    g_string_append(offsets, "]}");
    return ds_draft_write(draft, PAGES_FILE, document->content, strlen(document->content), error) &&
           ds_draft_write(draft, PAGE_OFFSETS_FILE, offsets->str, offsets->len, error);
}

static gboolean add_kind(DsDraft *draft, DsArtifactTypes kind, const DsDocument *document, GError **error)
{
    g_autoptr(GString) entry = begin_entry(kind, document);
    if (!is_empty(kind, document) && !(kind == DS_ARTIFACT_RAW         ? add_raw
                                       : kind == DS_ARTIFACT_STRUCTURE ? add_structure
                                                                       : add_pages)(draft, document, entry, error))
        return FALSE;
    ds_draft_add_entry(draft, type_name(kind), g_strconcat(entry->str, "}", NULL));
    return TRUE;
}

gboolean ds_artifact_add_kinds(DsDraft *draft, DsArtifactTypes kinds, const DsDocument *document, GError **error)
{
    for (DsArtifactTypes kind = DS_ARTIFACT_RAW; kind <= DS_ARTIFACT_PAGE; kind <<= 1)
        if (kinds & kind && !add_kind(draft, kind, document, error))
            return FALSE;
    return TRUE;
}
