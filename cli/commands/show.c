#include "cli/command.h"
#include "cli/output/figures.h"
#include "cli/output/safe.h"
#include "cli/output/table.h"
#include "cli/views/provenance_json.h"
#include "stages/extract/filter.h"
#include "stages/project.h"
#include "store/fields.h"

enum {
    COPIES_FOR_PEOPLE = 20,
};

static void add_place(DsTable *table, const char *label, const char *id, const char *path, const char *location)
{
    g_autofree char *place = ds_place_text(path, location);
    g_autofree char *line = g_strdup_printf("%.*s  %s", DS_SHORT_ID, id, place);
    ds_table_row(table, label, line);
}

static void print_header(const DsDocument *document, const GPtrArray *parents, const GPtrArray *copies, guint limit)
{
    static const struct {
        const char *label;
        const char *name;
    } shown[] = {{"From", DS_META_FROM},      {"To", DS_META_TO},        {"Cc", DS_META_CC},      {"Bcc", DS_META_BCC},
                 {"Author", DS_META_CREATOR}, {"Date", DS_META_CREATED}, {"Pages", DS_META_PAGES}};
    g_autoptr(DsTable) table = ds_table_new("ll", 0);
    g_autofree char *title = ds_document_title(document);
    g_autofree char *place = ds_place_text(document->path, document->location);
    g_autofree char *state =
        g_strconcat(ds_state_name(document->state), document->reason ? ": " : NULL, document->reason, NULL);
    ds_table_heading(table, "Title", title);
    ds_table_row(table, "Id", document->id);
    ds_table_row(table, "Place", place);
    ds_table_row(table, "Type", document->content_type);
    if (document->length >= 0)
        ds_table_row(table, "Size", ds_format_size(document->length).text);
    ds_table_row(table, "State", state);
    for (gsize i = 0; i < G_N_ELEMENTS(shown); i++) {
        for (guint j = 0; j < document->metadata->len; j++) {
            const DsMetadataEntry *entry = &g_array_index(document->metadata, DsMetadataEntry, j);
            if (g_str_equal(entry->name, shown[i].name))
                ds_table_row(table, shown[i].label, entry->value);
        }
    }
    for (guint i = 0; i < parents->len; i++) {
        const DsDocument *parent = parents->pdata[i];
        add_place(table, i ? "" : "Inside", parent->id, parent->path, parent->location);
    }
    for (guint i = 0; i < copies->len; i++) {
        const DsPlace *copy = copies->pdata[i];
        add_place(table, i ? "" : "Also at", copy->id, copy->path, copy->location);
    }
    if (limit && copies->len == limit)
        ds_table_row(table, "", "(all of them with --limit 0)");
    ds_table_print(table, stdout);
}

static gboolean run(const DsArguments *arguments, GError **error)
{
    guint limit = arguments->limit >= 0 ? (guint)arguments->limit : arguments->json ? 0 : COPIES_FOR_PEOPLE;
    g_autoptr(DsProject) project = ds_project_open(&arguments->settings, DS_PROJECT_INDEX, error);
    g_autoptr(DsDocument) document = project ? ds_find_document(project->index, arguments->operands[0], error) : NULL;
    g_autoptr(GPtrArray) parents = document ? ds_find_parents(project->index, document, error) : NULL;
    g_autoptr(GPtrArray) copies = parents ? ds_find_copies(project->index, document, limit, error) : NULL;
    if (!copies)
        return FALSE;
    if (arguments->json) {
        g_autoptr(GString) line = g_string_new(NULL);
        ds_provenance_json(line, document, parents, copies);
        puts(line->str);
        return TRUE;
    }
    print_header(document, parents, copies, limit);
    g_autofree char *text = ds_safe_text(document->content);
    if (*text)
        printf("\n%s\n", text);
    return TRUE;
}

const DsCommand ds_command_show = {
    .name = "show",
    .operands = "ID",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Print a document's text, what holds it, and where else it appears",
    .description = "The first six or more digits of an id will do. --json adds `parents` and `copies` to the document "
                   "as `ds export` prints it.",
    .examples = "ds show 59a52110dfdc",
    .groups = DS_OPTIONS_PROJECT,
    .options = "json limit",
    .run = run,
};
