#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/output/csv.h"
#include "cli/output/figures.h"
#include "cli/output/findings.h"
#include "cli/output/terminal.h"
#include "engine/error.h"
#include "stages/match/match.h"
#include "stages/match/name_list.h"
#include "store/index/query.h"
#include "store/json.h"

static gboolean is_same_file(const char *path, const char *other)
{
    struct stat a, b;
    return stat(path, &a) == 0 && stat(other, &b) == 0 && S_ISREG(a.st_mode) && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

static GPtrArray *read_names(const DsArguments *arguments, GError **error)
{
    const char *path = g_str_equal(arguments->operands[0], "-") ? "/dev/stdin" : arguments->operands[0];
    if (arguments->output && is_same_file(path, arguments->output)) {
        ds_fail(error, DS_ERROR_USAGE, "%s is the list of names; give -o another file", arguments->output);
        return NULL;
    }
    if (access(path, R_OK) != 0) {
        ds_fail(error, DS_ERROR_USAGE, "%s: %s; give a file with a name on each line, or a CSV file", path,
                g_strerror(errno));
        return NULL;
    }
    char *contents;
    gsize size;
    if (!g_file_get_contents(path, &contents, &size, error))
        return NULL;
    g_autoptr(GBytes) bytes = g_bytes_new_take(contents, size);
    g_autofree char *note = NULL;
    GPtrArray *names = ds_name_list_parse(bytes, path, arguments->column, &note, error);
    if (names && note)
        g_message("%s", note);
    return names;
}

/* `evidence` is NULL for a name that has none. */
static void print_row(const DsArguments *arguments, const char *name, const char *why, const DsEvidence *evidence)
{
    DsEvidence shown = evidence ? *evidence : (DsEvidence){0};
    g_autofree char *location = evidence ? ds_escaped_place(shown.path, shown.location) : NULL;
    if (!arguments->json) {
        g_autofree char *page = shown.page ? g_strdup_printf("%u", shown.page) : NULL;
        DS_CSV_ROW(stdout, name, shown.variant, why, shown.snippet, page, location, shown.id);
        return;
    }
    g_autoptr(GString) line = g_string_new("{");
    ds_json_member(line, "name", name);
    ds_json_member(line, "variant", shown.variant);
    ds_json_member(line, "why", why);
    ds_json_member(line, "snippet", shown.snippet);
    if (shown.page)
        ds_json_member_int(line, "page", shown.page);
    ds_json_member(line, "location", location);
    ds_json_member(line, "id", shown.id);
    printf("%s}\n", line->str);
}

static void print_result(const DsArguments *arguments, const char *name, const DsNameResult *result)
{
    if (!result->documents) {
        g_autofree char *why = g_strconcat(result->refusal ? "not searched: " : "not found", result->refusal, NULL);
        print_row(arguments, name, why, NULL);
    }
    for (guint i = 0; i < result->evidence->len; i++) {
        const DsEvidence *evidence = &g_array_index(result->evidence, DsEvidence, i);
        g_autofree char *why = ds_evidence_reason(evidence);
        print_row(arguments, name, why, evidence);
    }
}

static gboolean print_results(const DsArguments *arguments, const GPtrArray *names, const GArray *results,
                              GError **error)
{
    if (arguments->output && !freopen(arguments->output, "w", stdout))
        return ds_fail_errno(error, "cannot write %s", arguments->output);
    /* Without a byte order mark, Excel does not take a file for UTF-8. */
    if (arguments->output && !arguments->json)
        fputs("\xef\xbb\xbf", stdout);
    if (!arguments->json)
        DS_CSV_ROW(stdout, "name", "variant", "why", "snippet", "page", "location", "id");
    guint found = 0, exact = 0, refused = 0;
    guint64 left_out = 0;
    for (guint i = 0; i < names->len; i++) {
        const DsNameResult *result = &g_array_index(results, DsNameResult, i);
        print_result(arguments, names->pdata[i], result);
        if (!ds_output_check(error))
            return FALSE;
        found += result->documents > 0;
        exact += result->documents && !g_array_index(result->evidence, DsEvidence, 0).difference;
        refused += result->refusal != NULL;
        left_out += result->documents - result->evidence->len;
    }
    fflush(stdout);
    g_message("%u name%s: %u found (%u exactly), %u not found, %u not searched.", names->len, ds_plural(names->len),
              found, exact, names->len - found - refused, refused);
    if (left_out)
        g_message("--limit left out %s row%s.", ds_format_count(left_out).text, ds_plural(left_out));
    return TRUE;
}

static gboolean run(const DsArguments *arguments, GError **error)
{
    g_autoptr(DsQuery) within = arguments->query ? ds_query_parse(arguments->query, error) : NULL;
    if (arguments->query && !within)
        return FALSE;
    g_autoptr(GPtrArray) names = read_names(arguments, error);
    g_autoptr(DsProject) project = names ? ds_open_for_search(arguments, error) : NULL;
    g_autoptr(GArray) results =
        project ? ds_match_names(project->index, names, within, (guint)MAX(arguments->limit, 0), error) : NULL;
    return results && print_results(arguments, names, results, error) && ds_note_coverage(arguments, project, error);
}

const DsCommand ds_command_match = {
    .name = "match",
    .operands = "LIST",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Look for a list of names, and print the evidence as CSV",
    .description = "LIST is a text file with a name on each line, a CSV file, or - for standard input. Each name gets "
                   "a row for each document that has it, with the form that was found and why it counts, exact "
                   "matches first. A name that is nowhere gets a row that says so. --limit applies to each name.\n\n"
                   "Other forms are found too: another word order, initials, accents, a middle name more or less, "
                   "the Cyrillic, Greek and Arabic scripts, and one wrong letter in a long word. They are leads to "
                   "check, not proof.",
    .examples = "ds match politicians.txt -o evidence.csv\n"
                "ds match register.csv --column Director --query date:2015..2020",
    .groups = DS_OPTIONS_PROJECT,
    .options = "csv json limit column query output",
    .run = run,
};
