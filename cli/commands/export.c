#include "cli/command.h"
#include "cli/output/findings.h"
#include "cli/output/terminal.h"
#include "store/document_json.h"
#include "store/index/query.h"

typedef struct {
    GString *line;
    gint64 left;       /* to print; negative for no end */
    GHashTable *roots; /* ds_id_as_key() of those printed; NULL when all are */
} Export;

static gboolean print_line(Export *export)
{
    g_string_append_c(export->line, '\n');
    fwrite(export->line->str, 1, export->line->len, stdout);
    g_string_truncate(export->line, 0);
    return --export->left != 0 && ds_output_check(NULL);
}

static gboolean print_document(DsDocument *document, gpointer data)
{
    Export *export = data;
    if (export->roots && !document->level)
        g_hash_table_add(export->roots, ds_id_as_key(document->id));
    ds_document_json(export->line, document);
    return print_line(export);
}

static gboolean print_duplicate(const DsDuplicate *duplicate, gpointer data)
{
    Export *export = data;
    if (export->roots && !g_hash_table_contains(export->roots, ds_id_as_key(duplicate->document_id)))
        return TRUE;
    ds_duplicate_json(export->line, duplicate);
    return print_line(export);
}

static gboolean run(const DsArguments *arguments, GError **error)
{
    g_autoptr(DsQuery) query = NULL;
    if (!ds_query_of_arguments(arguments, &query, error))
        return FALSE;
    g_autoptr(DsProject) project = ds_project_open(&arguments->settings, DS_PROJECT_INDEX, error);
    if (!project)
        return FALSE;
    DsIndex *index = project->index;
    g_autoptr(GString) line = g_string_new(NULL);
    g_autoptr(GHashTable) roots = query ? g_hash_table_new(NULL, NULL) : NULL;
    Export export = {line, arguments->limit > 0 ? arguments->limit : -1, roots};
    return index->scroll(index, &(DsScroll){.query = query, .with_content = TRUE}, print_document, &export, error) &&
           ds_output_check(error) &&
           (!export.left || index->scroll_duplicates(index, NULL, print_duplicate, &export, error));
}

const DsCommand ds_command_export = {
    .name = "export",
    .operands = "[QUERY]",
    .max_operands = DS_ANY_NUMBER,
    .takes_query = TRUE,
    .summary = "Print the project's documents as JSON Lines",
    .description = "Prints each document that matches QUERY, or all of them, with its text and metadata. After them "
                   "come their Duplicates: the other files that hold the same bytes. The field `type` tells the two "
                   "apart.",
    .examples = "ds export > documents.jsonl\n"
                "ds export type:email AND date:2019 | jq -r .title",
    .groups = DS_OPTIONS_PROJECT,
    .options = "json limit query",
    .run = run,
};
