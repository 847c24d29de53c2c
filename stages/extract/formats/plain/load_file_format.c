/* The load files in which lawyers exchange a production's records (Concordance's .dat): a table with þ as its quotation
 * mark, DC4 between cells and ® for a line end inside one. Left in place, the þ would be part of each word beside it.
 */
#include <string.h>

#include "stages/extract/formats/plain/charset.h"
#include "stages/extract/formats/plain/plain.h"
#include "stages/extract/formats/plain/window.h"

#define QUOTE "þ"
#define DELIMITER "\x14"

static const char *probe(DsInput *input)
{
    enum {
        FIRST_CELL_SIZE = 256
    };
    gsize size = MIN(input->head_size, FIRST_CELL_SIZE);
    if (!memchr(input->head, *DELIMITER, size))
        return NULL;
    gboolean is_wide = ds_input_has(input, 0, "\xff\xfe", 2);
    g_autofree char *head = ds_charset_to_utf8(input->head, size, is_wide ? DS_UTF16LE : DS_UTF8);
    return g_str_has_prefix(head, QUOTE) && strstr(head, QUOTE DELIMITER QUOTE) ? "text/csv" : NULL;
}

static gboolean read_text(DsReader *reader, DsText *text, GError **error)
{
    DsPlainReader *self = (DsPlainReader *)reader;
    /* Without the label, all those þ would look like another script. */
    g_autoptr(DsStream) utf8 = ds_charset_stream(self->bytes, DS_WINDOWS_1252, &self->charset, text);
    g_auto(DsWindow) window = ds_window(utf8);
    for (gboolean starts_cell = TRUE; !ds_text_full(text) && ds_window_fill(&window, sizeof QUOTE);) {
        const char *at = window.at;
        gboolean is_quote = strncmp(at, QUOTE, 2) == 0 && (starts_cell || strchr(DELIMITER "\r\n", at[strlen(QUOTE)]));
        gboolean is_line_end = strncmp(at, "®", 2) == 0;
        starts_cell = *at == *DELIMITER || *at == '\r' || *at == '\n';
        if (starts_cell || is_line_end)
            ds_text_separate(text, *at == *DELIMITER ? '\t' : is_line_end ? ' ' : '\n');
        gsize size = is_quote || is_line_end ? 2 : starts_cell ? 1 : 1 + strcspn(at + 1, DELIMITER "\r\n\xc2\xc3");
        if (!is_quote && !is_line_end && !starts_cell)
            ds_text_append(text, at, (gssize)size);
        window.at += size;
    }
    return ds_window_check(&window, error);
}

const DsFormat ds_load_file_format = {.name = "load file", .probe = probe, .text = read_text, DS_PLAIN_VERBS};
