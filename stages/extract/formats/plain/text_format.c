/* Any other text, tables with delimiters included. It is taken as it stands, so a wrong guess of a delimiter or a
 * stray quotation mark cannot lose a cell. */
#include <string.h>

#include "stages/extract/formats/plain/plain.h"

enum {
    LEAST_ROWS = 3
};

/* Whether every whole row of the head has the same number of cells, more than one. */
static gboolean is_table(const char *head, char delimiter, gboolean is_whole)
{
    guint rows = 0, expected = 0, delimiters = 0, spaced = 0;
    gboolean quoted = FALSE;
    for (const char *at = head; *at; at++) {
        quoted ^= *at == '"';
        if (quoted)
            continue;
        delimiters += *at == delimiter;
        spaced += *at == delimiter && at[1] == ' ';
        if (*at != '\n' && *at != '\r' && (at[1] == '\n' || at[1] == '\r' || (!at[1] && is_whole))) {
            if (!delimiters || (rows++ && delimiters != expected))
                return FALSE;
            expected = delimiters;
            delimiters = 0;
        }
    }
    /* Prose has a space after each comma, and code one semicolon a line. */
    return rows >= LEAST_ROWS && spaced < rows * expected / 2 + 1 && (delimiter != ';' || expected > 1);
}

static const char *probe(DsInput *input)
{
    static const struct {
        const char *extension;
        const char *type;
    } named[] = {
        {".txt", "text/plain"},
        {".csv", "text/csv"},
        {".tsv", "text/tsv"},
        {".md", "text/markdown"},
        {".markdown", "text/markdown"},
        {".log", "text/x-log"},
        {".sql", "text/x-sql"},
        {".css", "text/css"},
        {".js", "text/javascript"},
        {".py", "text/x-python"},
        {".php", "text/x-php"},
        {".sh", "application/x-sh"},
        {".yaml", "text/x-yaml"},
        {".yml", "text/x-yaml"},
        {".ini", "text/x-ini"},
        {".tex", "application/x-tex"},
        {".java", "text/x-java-source"},
        {".c", "text/x-c"},
    };
    const char *head = ds_plain_head(input);
    if (!head)
        return NULL;
    /* Its words cannot be had without running it. */
    if (g_str_has_prefix(head, "%!PS"))
        return NULL;
    for (gsize i = 0; i < G_N_ELEMENTS(named); i++)
        if (ds_input_named(input, named[i].extension))
            return named[i].type;
    gboolean is_whole = input->source->size == input->head_size;
    if (is_table(head, '\t', is_whole))
        return "text/tsv";
    if (g_strcmp0(input->declared_type, "text/csv") == 0 || is_table(head, ',', is_whole) ||
        is_table(head, ';', is_whole))
        return "text/csv";
    return "text/plain";
}

static gboolean read_text(DsReader *reader, DsText *text, GError **error)
{
    g_autoptr(DsStream) utf8 = ds_plain_decode((DsPlainReader *)reader, text);
    return ds_plain_copy(utf8, text, error);
}

const DsFormat ds_text_format = {.name = "text", .probe = probe, .text = read_text, DS_PLAIN_VERBS};
