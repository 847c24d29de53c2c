#include "stages/nlp/helper.h"

#include <string.h>

#include "engine/error.h"
#include "stages/nlp/process.h"

#define LOADING_TIMEOUT_MS (15 * 60 * 1000)
#define NOT_A_BOUNDARY G_MAXSIZE

struct DsHelper {
    const DsLibrary *library;
    DsProcess *process;
    GStrv greeting;
    GHashTable *loaded; /* language codes */
};

/* The labels of every model, without case. Others, such as MISC and CARDINAL, are dropped. */
static const struct {
    const char *label, *category;
} categories[] = {
    {"PERSON", "PERSON"},
    {"PER", "PERSON"},
    {"PERS", "PERSON"},
    {"PRS", "PERSON"},
    {"PS", "PERSON"},
    {"persName", "PERSON"},
    {"ORGANIZATION", "ORGANIZATION"},
    {"ORG", "ORGANIZATION"},
    {"OG", "ORGANIZATION"},
    {"orgName", "ORGANIZATION"},
    {"LOCATION", "LOCATION"},
    {"LOC", "LOCATION"},
    {"GPE", "LOCATION"},
    {"GPE_LOC", "LOCATION"},
    {"GPE_ORG", "LOCATION"},
    {"FAC", "LOCATION"},
    {"FACILITY", "LOCATION"},
    {"LC", "LOCATION"},
    {"placeName", "LOCATION"},
    {"geogName", "LOCATION"},
    {"DATE", "DATE"},
    {"DT", "DATE"},
    {"MONEY", "MONEY"},
};

static const char *category_of(const char *label)
{
    for (gsize i = 0; i < G_N_ELEMENTS(categories); i++)
        if (g_ascii_strcasecmp(categories[i].label, label) == 0)
            return categories[i].category;
    return NULL;
}

static gboolean await_greeting(DsHelper *helper, DsRun *run, GError **error)
{
    while (!helper->greeting || g_strcmp0(helper->greeting[0], "ready") != 0) {
        g_autofree char *line = ds_process_read_line(helper->process, LOADING_TIMEOUT_MS, run, error);
        if (!line)
            return FALSE;
        g_strfreev(helper->greeting);
        helper->greeting = g_strsplit(g_strstrip(line), " ", -1);
    }
    return helper->greeting[1] || ds_fail(error, DS_ERROR_FAILED, "it has no model");
}

DsHelper *ds_helper_start(const DsLibrary *library, const char *nlp_dir, const char *spool, DsRun *run, GError **error)
{
    g_auto(GStrv) readable = NULL;
    g_auto(GStrv) command = ds_library_command(library, nlp_dir, &readable, error);
    if (!command)
        return NULL;
    g_autoptr(GError) failure = NULL;
    g_autoptr(DsHelper) helper = g_new0(DsHelper, 1);
    helper->library = library;
    helper->loaded = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    helper->process = ds_process_start(command, readable, spool, &failure);
    if (helper->process && await_greeting(helper, run, &failure))
        return g_steal_pointer(&helper);

    g_autofree char *remedy = ds_library_remedy(library, nlp_dir, "");
    if (g_error_matches(failure, DS_ERROR, DS_ERROR_INTERRUPTED))
        g_propagate_error(error, g_steal_pointer(&failure));
    else
        ds_fail(error, DS_ERROR_FAILED, "the %s pipeline cannot start: %s; %s", library->name, failure->message,
                remedy);
    return NULL;
}

void ds_helper_free(DsHelper *helper)
{
    g_clear_pointer(&helper->process, ds_process_free);
    g_strfreev(helper->greeting);
    g_hash_table_unref(helper->loaded);
    g_free(helper);
}

const char *const *ds_helper_languages(const DsHelper *helper)
{
    return (const char *const *)helper->greeting + 1;
}

static void send_number(DsProcess *process, gsize number)
{
    guint32 bytes = GUINT32_TO_BE((guint32)number);
    ds_process_send(process, &bytes, sizeof bytes);
}

/* The byte of the content at which each of the helper's string units starts, and then the piece's end. */
static GArray *map_units(const DsPiece *piece, gboolean utf16)
{
    GArray *bytes = g_array_sized_new(FALSE, FALSE, sizeof(gsize), (guint)(piece->end - piece->start + 1));
    for (gsize at = piece->start; at < piece->end;) {
        gsize size = (gsize)g_utf8_skip[(guchar)piece->content[at]];
        g_array_append_val(bytes, at);
        if (utf16 && size == 4)
            g_array_append_vals(bytes, &(gsize){NOT_A_BOUNDARY}, 1);
        at += size;
    }
    return g_array_append_val(bytes, piece->end);
}

static gboolean take_answer(const char *line, const DsPiece *piece, gboolean utf16)
{
    g_auto(GStrv) words = g_strsplit(line, " ", -1);
    g_autoptr(GArray) bytes = words[0] ? map_units(piece, utf16) : NULL;
    for (char **word = words; *word; word += 3) {
        guint64 start = 0;
        guint64 end = 0;
        if (!word[1] || !word[2] || !g_ascii_string_to_unsigned(word[2], 10, 0, bytes->len - 1, &end, NULL) ||
            !g_ascii_string_to_unsigned(word[1], 10, 0, end, &start, NULL))
            return FALSE;
        /* A tokenizer may split a surrogate pair. */
        start -= g_array_index(bytes, gsize, start) == NOT_A_BOUNDARY;
        end += g_array_index(bytes, gsize, end) == NOT_A_BOUNDARY;
        DsMention mention = {g_array_index(bytes, gsize, start), g_array_index(bytes, gsize, end),
                             category_of(word[0])};
        if (mention.category && mention.start < mention.end)
            g_array_append_val(piece->mentions, mention);
    }
    return TRUE;
}

static DsHelperResult ask(DsHelper *helper, const char *language, const DsPiece *pieces, guint count, gint64 timeout_ms,
                          DsRun *run, GError **error)
{
    ds_process_send(helper->process, language, 2);
    send_number(helper->process, count);
    for (guint i = 0; i < count; i++) {
        send_number(helper->process, pieces[i].end - pieces[i].start);
        ds_process_send(helper->process, pieces[i].content + pieces[i].start, pieces[i].end - pieces[i].start);
    }
    for (guint i = 0; i < count; i++) {
        g_autofree char *line = ds_process_read_line(helper->process, timeout_ms, run, error);
        if (!line)
            return run && ds_run_stopping(run) ? DS_HELPER_FAILED : DS_HELPER_LOST;
        if (!take_answer(line, &pieces[i], helper->library->is_java)) {
            ds_fail(error, DS_ERROR_FAILED, "its helper answered \"%.200s\"", line);
            return DS_HELPER_LOST;
        }
    }
    return DS_HELPER_ANSWERED;
}

gboolean ds_helper_load(DsHelper *helper, const char *language, DsRun *run, GError **error)
{
    if (!g_hash_table_add(helper->loaded, g_strdup(language)))
        return TRUE;
    static const char sample[] = "Hello.";
    g_autoptr(GArray) mentions = g_array_new(FALSE, FALSE, sizeof(DsMention));
    DsPiece piece = {sample, 0, strlen(sample), mentions};
    if (ask(helper, language, &piece, 1, LOADING_TIMEOUT_MS, run, error) == DS_HELPER_ANSWERED)
        return TRUE;
    g_prefix_error(error, "%s cannot load its model for \"%s\": ", helper->library->name, language);
    return FALSE;
}

DsHelperResult ds_helper_find(DsHelper *helper, const char *language, const DsPiece *pieces, guint count,
                              gint64 timeout_ms, DsRun *run, GError **error)
{
    /* Apart, so that a broken or slow model is not charged to a document. */
    if (!ds_helper_load(helper, language, run, error))
        return DS_HELPER_FAILED;
    return ask(helper, language, pieces, count, timeout_ms, run, error);
}
