#include "cli/command.h"
#include "cli/output/csv.h"
#include "cli/output/figures.h"
#include "cli/output/findings.h"
#include "cli/output/safe.h"
#include "cli/output/terminal.h"
#include "cli/views/hit_json.h"
#include "cli/views/unwritten_or.h"
#include "engine/error.h"
#include "store/fields.h"
#include "store/index/query.h"

enum {
    HITS_ON_A_PAGE = 10,
    TITLE_COLUMNS = 100,
};

static void print_json(const DsHit *hit)
{
    g_autoptr(GString) line = g_string_new(NULL);
    ds_hit_json(line, hit);
    puts(line->str);
}

static void print_csv(const DsHit *hit)
{
    const DsDocument *document = hit->document;
    g_autofree char *title = ds_document_title(document), *date = ds_document_date(document, "%F %T");
    g_autofree char *path = ds_escaped_place(document->path, NULL), *copies = g_strdup_printf("%u", hit->copies);
    g_autofree char *page = hit->page ? g_strdup_printf("%u", hit->page) : NULL;
    DS_CSV_ROW(stdout, title, date, hit->snippet, page, path, document->location, document->content_type, copies,
               document->id);
}

static void print_styled(DsStyle style, const char *untrusted, gssize size)
{
    g_autofree char *part = g_strndup(untrusted, size < 0 ? strlen(untrusted) : (gsize)size);
    g_autofree char *safe = ds_safe_line(part);
    printf("%s%s%s", ds_style(stdout, style), safe, ds_style(stdout, DS_STYLE_PLAIN));
}

static void print_snippet(const DsHit *hit)
{
    gsize at = 0;
    fputs("  ", stdout);
    for (guint i = 0; i < hit->highlights->len; i++) {
        DsSpan span = g_array_index(hit->highlights, DsSpan, i);
        print_styled(DS_STYLE_PLAIN, hit->snippet + at, (gssize)(span.start - at));
        print_styled(DS_STYLE_MATCH, hit->snippet + span.start, span.end - span.start);
        at = span.end;
    }
    print_styled(DS_STYLE_PLAIN, hit->snippet + at, -1);
    putchar('\n');
}

static void print_for_people(const DsHit *hit)
{
    const DsDocument *document = hit->document;
    g_autofree char *title = ds_document_title(document), *safe_title = ds_safe_line(title);
    g_autofree char *short_title = ds_shorten(safe_title, TITLE_COLUMNS), *date = ds_document_date(document, "%F  ");
    printf("%s%s%s  ", ds_style(stdout, DS_STYLE_BOLD), short_title, ds_style(stdout, DS_STYLE_PLAIN));
    g_autoptr(GString) facts = g_string_new(date);
    g_string_append_printf(facts, "%.*s", DS_SHORT_ID, document->id);
    if (hit->copies)
        g_string_append_printf(facts, "  +%u %s", hit->copies, hit->copies == 1 ? "copy" : "copies");
    print_styled(DS_STYLE_DIM, facts->str, -1);

    g_autofree char *place = ds_escaped_place(document->path, document->location);
    fputs("\n  ", stdout);
    print_styled(DS_STYLE_GOOD, place, -1);
    if (hit->page && hit->highlights->len)
        printf(", page %u", hit->page);
    putchar('\n');
    if (*hit->snippet)
        print_snippet(hit);
    if (document->state != DS_STATE_READ) {
        g_autofree char *gap = g_strjoin(": ", ds_state_name(document->state), document->reason, NULL);
        fputs("  ", stdout);
        print_styled(DS_STYLE_WARNING, gap, -1);
        putchar('\n');
    }
    putchar('\n');
}

static void summarise(const DsArguments *arguments, const DsSearch *search, guint shown, gboolean has_more,
                      guint64 total)
{
    g_autoptr(GString) line = g_string_new(total ? ds_format_count(total).text : "No");
    g_string_append(line, total > 1 ? " documents match" : " document matches");
    g_autofree char *text = g_strjoinv(" ", (GStrv)arguments->operands);
    if (total > 1 && ds_has_unwritten_or(text, search->query))
        g_string_append(line, " any of the terms (put AND between them for all)");
    if (has_more)
        g_string_append_printf(line, "; the next are at --offset %u, and all at --limit 0", search->offset + shown);
    else if (search->offset + shown < total)
        g_string_append(line, "; identical copies are one hit, unless you add --all");
    fflush(stdout);
    g_message("%s.", line->str);
}

typedef struct {
    const DsArguments *arguments;
    guint limit; /* 0 for all */
    guint shown;
    gboolean has_more;
    gboolean has_begun;
} Page;

static gboolean print_portion(const GPtrArray *hits, gpointer data)
{
    Page *page = data;
    const DsArguments *arguments = page->arguments;
    if (arguments->csv && !page->has_begun)
        DS_CSV_ROW(stdout, "title", "date", "snippet", "page", "path", "location", "type", "copies", "id");
    page->has_begun = TRUE;
    guint count = page->limit ? MIN(hits->len, page->limit - page->shown) : hits->len;
    for (guint i = 0; i < count; i++)
        (arguments->json ? print_json : arguments->csv ? print_csv : print_for_people)(hits->pdata[i]);
    page->shown += count;
    page->has_more |= count < hits->len;
    return ds_output_check(NULL);
}

static gboolean print_hits(const DsArguments *arguments, DsIndex *index, const DsQuery *query, GError **error)
{
    /* A spreadsheet that silently held only the first page would mislead. */
    guint limit = arguments->limit >= 0 ? (guint)arguments->limit : arguments->csv ? 0 : HITS_ON_A_PAGE;
    Page page = {arguments, limit};
    /* One more than is shown tells whether there are more. */
    DsSearch search = {.query = query,
                       .sort = arguments->sort,
                       .offset = (guint)arguments->offset,
                       .limit = limit ? limit + 1 : 0,
                       .fold_copies = !arguments->all,
                       .take_early = print_portion,
                       .data = &page};
    guint64 total = 0;
    g_autoptr(GPtrArray) hits = index->search(index, &search, &total, error);
    if (!hits)
        return FALSE;
    print_portion(hits, &page);
    if (!ds_output_check(error))
        return FALSE;
    summarise(arguments, &search, page.shown, page.has_more, total);
    return TRUE;
}

static gboolean print_count(DsIndex *index, const DsQuery *query, GError **error)
{
    guint64 count;
    if (!index->count(index, query, &count, error))
        return FALSE;
    printf("%" G_GUINT64_FORMAT "\n", count);
    return TRUE;
}

static gboolean run(const DsArguments *arguments, GError **error)
{
    g_autoptr(DsQuery) query = NULL;
    if (!ds_query_of_arguments(arguments, &query, error))
        return FALSE;
    if (!query)
        return ds_fail(error, DS_ERROR_USAGE, "say what to search for, or '*' for every document");
    g_autoptr(DsProject) project = ds_open_for_search(arguments, error);
    return project &&
           (arguments->count ? print_count(project->index, query, error)
                             : print_hits(arguments, project->index, query, error)) &&
           ds_note_coverage(arguments, project, error);
}

const DsCommand ds_command_search = {
    .name = "search",
    .operands = "QUERY",
    .max_operands = DS_ANY_NUMBER,
    .takes_query = TRUE,
    .summary = "Find documents",
    .description =
        "Prints the best 10 hits (in CSV, all of them), and says what could not be searched. Case and accents do not "
        "matter. Documents with any of the words match, and those with all of them in a row come first.\n\n"
        "A query may have \"phrases\", AND, OR, NOT, +required and -forbidden words, (brackets), wildcards (* and ?), "
        "similar words (word~), words near each other (\"two words\"~5), and the fields from:, to:, title:, name:, "
        "path:, author:, type:, language:, state:, date:, size: and entity:, as well as Datashare's. Dates and sizes "
        "take ranges: date:[2018 TO 2019-06], size:>10M. Put single quotes around a query that has any of these "
        "signs, or the shell will take them.",
    .examples = "ds search '\"shell company\" AND (panama OR cyprus)'\n"
                "ds search 'from:fonseca AND date:2015' --sort -date\n"
                "ds search 'invoice AND type:pdf' --csv > invoices.csv",
    .groups = DS_OPTIONS_PROJECT,
    .options = "json csv count limit offset sort all query",
    .run = run,
};
