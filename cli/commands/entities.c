#include "cli/command.h"
#include "cli/output/csv.h"
#include "cli/output/figures.h"
#include "cli/output/findings.h"
#include "cli/output/table.h"
#include "cli/output/terminal.h"
#include "stages/project.h"
#include "store/index/query.h"
#include "store/json.h"

#define ROWS_FOR_PEOPLE 20

static const char *const categories[] = {"PERSON", "ORGANIZATION", "LOCATION", "EMAIL", "DATE", "MONEY", "NUMBER"};

static gboolean is_wanted(const DsArguments *arguments, const char *category)
{
    return !arguments->category || g_str_equal(arguments->category, category);
}

static void print_json(const char *category, const DsBucket *entity)
{
    g_autoptr(GString) line = g_string_new("{");
    ds_json_member(line, "category", category);
    ds_json_member(line, "mention", entity->value);
    ds_json_member_int(line, "documents", (gint64)entity->count);
    printf("%s}\n", line->str);
}

static void print_csv(const char *category, const DsBucket *entity)
{
    g_autofree char *count = g_strdup_printf("%" G_GUINT64_FORMAT, entity->count);
    DS_CSV_ROW(stdout, category, entity->value, count);
}

/* Prints the category's entities, or adds them to `table` if there is one. */
static gboolean list(const DsArguments *arguments, DsIndex *index, const DsQuery *query, const char *category,
                     DsTable *table, guint *listed, GError **error)
{
    guint limit = arguments->limit >= 0 ? (guint)arguments->limit : table ? ROWS_FOR_PEOPLE : 0;
    g_autofree char *field = g_strconcat("entity:", category, NULL);
    /* One more than is shown tells whether there are more. */
    g_autoptr(GPtrArray) entities = index->facet(index, query, field, limit ? limit + 1 : 0, error);
    if (!entities)
        return FALSE;
    if (table && entities->len > 0 && *listed > 0)
        ds_table_row(table, NULL, NULL);
    if (table && entities->len > 0)
        ds_table_heading(table, "Documents", category);
    *listed += entities->len;
    for (guint i = 0; i < entities->len && (!limit || i < limit); i++) {
        const DsBucket *entity = entities->pdata[i];
        if (table)
            ds_table_row(table, ds_format_count(entity->count).text, entity->value);
        else
            (arguments->json ? print_json : print_csv)(category, entity);
    }
    if (table && limit && entities->len > limit)
        ds_table_row(table, NULL, "(more with --limit 0)");
    return ds_output_check(error);
}

static gboolean print_counts(const DsArguments *arguments, DsIndex *index, const DsQuery *query, GError **error)
{
    g_autoptr(DsTable) table = arguments->json || arguments->csv ? NULL : ds_table_new("rl", 0);
    if (arguments->csv)
        DS_CSV_ROW(stdout, "category", "mention", "documents");
    guint listed = 0;
    for (gsize i = 0; i < G_N_ELEMENTS(categories); i++)
        if (is_wanted(arguments, categories[i]) && !list(arguments, index, query, categories[i], table, &listed, error))
            return FALSE;
    if (table)
        ds_table_print(table, stdout);
    if (listed == 0)
        g_message("No entities.");
    return TRUE;
}

typedef struct {
    const DsArguments *arguments;
    gint64 printed;
} Listing;

static gboolean print_occurrence(const char *document_id, const DsEntity *entity, gpointer data)
{
    Listing *listing = data;
    if (!is_wanted(listing->arguments, entity->category))
        return TRUE;
    g_autoptr(GString) offsets = g_string_new("[");
    for (guint i = 0; i < entity->offsets->len; i++)
        g_string_append_printf(offsets, i ? ", %d" : "%d", g_array_index(entity->offsets, gint32, i));
    g_string_append_c(offsets, ']');
    if (listing->arguments->json) {
        g_autoptr(GString) line = g_string_new("{");
        ds_json_member(line, "category", entity->category);
        ds_json_member(line, "mention", entity->mention);
        ds_json_member(line, "documentId", document_id);
        ds_json_member(line, "extractor", entity->extractor);
        ds_json_member(line, "header", entity->header);
        ds_json_key(line, "offsets");
        printf("%s%s}\n", line->str, offsets->str);
    } else {
        DS_CSV_ROW(stdout, entity->category, entity->mention, document_id, entity->extractor, entity->header,
                   offsets->str);
    }
    return ++listing->printed != listing->arguments->limit && ds_output_check(NULL);
}

static gboolean print_occurrences(const DsArguments *arguments, DsIndex *index, const DsQuery *query, GError **error)
{
    if (!arguments->json)
        DS_CSV_ROW(stdout, "category", "mention", "documentId", "extractor", "header", "offsets");
    return index->scroll_entities(index, query, print_occurrence, &(Listing){arguments}, error);
}

/* Says what the list leaves out. */
static gboolean note_untagged(const DsArguments *arguments, DsIndex *index, const DsQuery *query, GError **error)
{
    g_autoptr(DsQuery) untagged = ds_query_and(ds_query_copy(query), ds_query_not(ds_query_exists(DS_FIELD_NER_TAGS)));
    guint64 count = 0;
    if (!index->count(index, untagged, &count, error))
        return FALSE;
    g_autofree char *options = ds_arguments_project_options(arguments);
    if (count > 0)
        g_message("No pipeline has read %s document%s yet; run `ds stage run --stages ENQUEUEIDX,NLP --nlpPipeline "
                  "NAME%s`",
                  ds_format_count(count).text, ds_plural(count), options);
    return TRUE;
}

static gboolean run(const DsArguments *arguments, GError **error)
{
    g_autoptr(DsQuery) query = NULL;
    if (!ds_query_of_arguments(arguments, &query, error))
        return FALSE;
    g_autoptr(DsProject) project = ds_project_open(&arguments->settings, DS_PROJECT_INDEX, error);
    if (!project || !(arguments->all ? print_occurrences : print_counts)(arguments, project->index, query, error))
        return FALSE;
    fflush(stdout);
    return note_untagged(arguments, project->index, query, error);
}

const DsCommand ds_command_entities = {
    .name = "entities",
    .operands = "[QUERY]",
    .max_operands = DS_ANY_NUMBER,
    .takes_query = TRUE,
    .summary = "List who and what the documents name",
    .description = "Lists the entities that the NLP stage found in the documents that match QUERY, by category, with "
                   "the number of documents that mention each. --limit applies to each category: 20 in the table, "
                   "and all in JSON and CSV.\n\n"
                   "--all gives a row of CSV or JSON for each name in each document instead, with its offsets.",
    .examples = "ds entities\n"
                "ds entities invoice AND date:2019 --category ORGANIZATION --csv",
    .groups = DS_OPTIONS_PROJECT,
    .options = "json csv limit all category query",
    .run = run,
};
