#include <string.h>

#include "cli/output/safe.h"
#include "cli/views/provenance_json.h"
#include "cli/web/filters.h"
#include "cli/web/handlers.h"
#include "stages/fetch.h"
#include "store/index/query.h"
#include "store/index/snippet.h"
#include "store/json.h"

enum {
    MOST_COPIES = 100,
    PART_SIZE = 128 * 1024, /* a browser lays out this much text at once without a pause */
    LONGEST_LINE = 2000,    /* a part's end moves this far to fall between lines */
    IMAGE_WIDTH = 1400,
};

static DsDocument *find_document(const DsExchange *exchange, GError **error)
{
    const char *id = ds_exchange_value(exchange, "id", 0);
    return ds_find_document(exchange->project->index, id ? id : "", error);
}

static guint page_images_of(const DsDocument *document)
{
    const char *type = document->content_type ? document->content_type : "";
    gboolean is_picture = g_str_has_prefix(type, "image/") && !g_str_has_suffix(type, "+xml");
    guint pages = document->pages ? document->pages->len : 0;
    return is_picture ? MAX(pages, 1) : g_str_equal(type, "application/pdf") ? pages : 0;
}

gboolean ds_answer_document(DsExchange *exchange, GError **error)
{
    DsIndex *index = exchange->project->index;
    g_autoptr(DsDocument) document = find_document(exchange, error);
    g_autoptr(GPtrArray) parents = document ? ds_find_parents(index, document, error) : NULL;
    g_autoptr(GPtrArray) copies = parents ? ds_find_copies(index, document, MOST_COPIES, error) : NULL;
    if (!copies)
        return FALSE;
    g_clear_pointer(&document->content, g_free);
    GString *out = g_string_append(exchange->body, "{\"document\":");
    ds_provenance_json(out, document, parents, copies);
    ds_json_member_int(out, "pageImages", page_images_of(document));
    if (copies->len == MOST_COPIES) {
        g_autofree char *options = ds_arguments_project_options(exchange->arguments);
        g_autofree char *id = ds_shell_word(document->id);
        g_autofree char *command = g_strconcat("ds show ", id, " --limit 0", options, NULL);
        ds_json_member(out, "allCopies", command);
    }
    g_string_append_c(out, '}');
    return TRUE;
}

typedef struct {
    gsize start, end;
    guint first_match, matches;
} Part;

static gsize end_of_part(const char *text, gsize size, gsize start)
{
    gsize end = start + PART_SIZE;
    if (end + LONGEST_LINE >= size)
        return size;
    const char *line_end = memchr(text + end, '\n', LONGEST_LINE);
    return (gsize)((line_end ? line_end + 1 : g_utf8_find_next_char(text + end, NULL)) - text);
}

/* At least one Part. No match lies across two. */
static GArray *split_text(const char *text, const GArray *matches)
{
    GArray *parts = g_array_new(FALSE, FALSE, sizeof(Part));
    gsize size = strlen(text);
    Part part = {0};
    do {
        part = (Part){part.end, end_of_part(text, size, part.end), part.first_match + part.matches};
        for (guint i = part.first_match; i < matches->len && g_array_index(matches, DsSpan, i).start < part.end; i++) {
            part.end = MAX(part.end, g_array_index(matches, DsSpan, i).end);
            part.matches++;
        }
        g_array_append_val(parts, part);
    } while (part.end < size);
    return parts;
}

static void append_run(GString *out, const char *kind, const char *text, gsize from, gsize to)
{
    ds_json_comma(out);
    g_string_append_c(out, '{');
    ds_json_key(out, kind);
    ds_json_valid_string(out, text + from, to - from);
    g_string_append_c(out, '}');
}

/* Objects with one of `text`, `match` and `page`. A page that starts inside a match is marked after it. */
static void append_runs(GString *out, const DsDocument *document, const GArray *matches, const Part *part)
{
    guint pages = document->pages ? document->pages->len : 0;
    guint page = part->start ? ds_document_page_at(document, part->start) : 0;
    if (page)
        page--;
    guint match = part->first_match;
    for (gsize at = part->start; at < part->end;) {
        for (; page < pages && g_array_index(document->pages, guint32, page) <= at; page++) {
            ds_json_comma(out);
            g_string_append_printf(out, "{\"page\":%u}", page + 1);
        }
        const DsSpan *next = match < matches->len ? &g_array_index(matches, DsSpan, match) : NULL;
        gboolean is_match = next && next->start == at;
        gsize end = is_match ? next->end : MIN(part->end, next ? next->start : G_MAXSIZE);
        if (!is_match && page < pages)
            end = MIN(end, g_array_index(document->pages, guint32, page));
        append_run(out, is_match ? "match" : "text", document->content, at, end);
        match += is_match;
        at = end;
    }
}

gboolean ds_answer_text(DsExchange *exchange, GError **error)
{
    g_autoptr(DsQuery) query = NULL;
    g_autoptr(DsDocument) document = find_document(exchange, error);
    if (!document || !ds_filtered_query(exchange, NULL, &query, error))
        return FALSE;
    const char *text = document->content ? document->content : "";
    g_autoptr(GArray) matches = ds_highlights(text, query);
    g_autoptr(GArray) parts = split_text(text, matches);
    guint shown = 0;
    while (matches->len && !g_array_index(parts, Part, shown).matches)
        shown++;
    if (!ds_exchange_number(exchange, "part", 0, parts->len - 1, &shown, error))
        return FALSE;

    GString *out = exchange->body;
    g_string_append_printf(out, "{\"part\":%u,\"matchesByPart\":[", shown);
    for (guint i = 0; i < parts->len; i++)
        g_string_append_printf(out, i ? ",%u" : "%u", g_array_index(parts, Part, i).matches);
    g_string_append(out, "],\"runs\":[");
    append_runs(out, document, matches, &g_array_index(parts, Part, shown));
    g_string_append(out, "]}");
    return TRUE;
}

/* A request has a fetcher to itself, so that a slow one holds up no other. */
static DsFetcher *borrow_fetcher(const DsExchange *exchange, GError **error)
{
    if (!ds_exchange_needs_jobs(exchange, error))
        return NULL;
    DsFetcher *fetcher = g_async_queue_try_pop(exchange->idle_fetchers);
    return fetcher ? fetcher : ds_fetcher_new(exchange->project, error);
}

gboolean ds_answer_original(DsExchange *exchange, GError **error)
{
    g_autoptr(DsDocument) document = find_document(exchange, error);
    DsFetcher *fetcher = document ? borrow_fetcher(exchange, error) : NULL;
    if (!fetcher)
        return FALSE;
    exchange->download = ds_fetch_original(fetcher, document, error);
    g_async_queue_push_front(exchange->idle_fetchers, fetcher);
    exchange->download_name = ds_original_name(document);
    return exchange->download >= 0;
}

gboolean ds_answer_page(DsExchange *exchange, GError **error)
{
    guint page = 1;
    g_autoptr(DsDocument) document = find_document(exchange, error);
    if (!document || !ds_exchange_number(exchange, "page", 1, MAX(page_images_of(document), 1), &page, error))
        return FALSE;
    DsFetcher *fetcher = borrow_fetcher(exchange, error);
    if (!fetcher)
        return FALSE;
    g_autoptr(GBytes) image = ds_fetch_page(fetcher, document, page - 1, IMAGE_WIDTH, error);
    g_async_queue_push_front(exchange->idle_fetchers, fetcher);
    if (!image)
        return FALSE;
    g_string_append_len(exchange->body, g_bytes_get_data(image, NULL), (gssize)g_bytes_get_size(image));
    exchange->content_type = "image/png";
    return TRUE;
}
