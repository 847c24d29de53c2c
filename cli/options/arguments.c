#include "cli/options/arguments.h"

#include <sched.h>
#include <string.h>

#include "cli/command.h"
#include "cli/options/command_line.h"
#include "cli/options/properties.h"
#include "cli/options/suggest.h"
#include "cli/options/values.h"
#include "cli/output/safe.h"
#include "engine/error.h"

gpointer ds_arguments_keep(DsArguments *arguments, gpointer memory)
{
    g_ptr_array_add(arguments->owned, memory);
    return memory;
}

static const char *given(const DsArguments *arguments, const char *name)
{
    return g_hash_table_lookup(arguments->given, name);
}

/* `origin` names where a value that was not typed came from. */
static gboolean give(DsArguments *arguments, const DsOption *option, const char *text, const char *origin,
                     GError **error)
{
    char *kept = ds_arguments_keep(arguments, g_strdup(text));
    g_hash_table_insert(arguments->given, (gpointer)option->name, kept);
    if (!origin)
        g_hash_table_insert(arguments->typed, (gpointer)option->name, kept);
    if (option->type->parse(option, kept, arguments, error))
        return TRUE;
    g_prefix_error(error, "--%s \"%s\"%s%s: ", option->name, text, origin ? " from " : "", origin ? origin : "");
    return FALSE;
}

static gboolean give_typed(DsArguments *arguments, const DsCommandLine *words, GError **error)
{
    for (guint i = 0; i < words->options->len; i++) {
        const DsTypedOption *typed = &g_array_index(words->options, DsTypedOption, i);
        if (!give(arguments, typed->option, typed->text, NULL, error))
            return FALSE;
    }
    return TRUE;
}

/* As in Datashare, DS_DOCKER_FOO_BAR gives --fooBar only if that has no default. */
static char *docker_variable(const DsOption *option)
{
    if (option->fallback)
        return NULL;
    GString *name = g_string_new("DS_DOCKER_");
    for (const char *letter = option->name; *letter; letter++) {
        if (g_ascii_isupper(*letter))
            g_string_append_c(name, '_');
        g_string_append_c(name, g_ascii_toupper(*letter));
    }
    return g_string_free(name, FALSE);
}

static const char *alias_name(const DsOption *option)
{
    return option->alias + strspn(option->alias, "-");
}

/* A file's lines count as typed options do: the last one wins, unless they add up. */
static gboolean give_filed(DsArguments *arguments, const DsOption *option, GHashTable *properties, GError **error)
{
    const GPtrArray *values = g_hash_table_lookup(properties, option->name);
    if (!values && option->alias)
        values = g_hash_table_lookup(properties, alias_name(option));
    for (guint i = 0; values && i < values->len; i++) {
        const char *text = values->pdata[i];
        /* It would match nothing, so what was to be left out would be read. */
        if (option->type->repeats && (*text == '"' || *text == '\'') && text[strlen(text) - 1] == *text)
            return ds_fail(error, DS_ERROR_USAGE, "%s: quotes would be part of the pattern in %s=%s; leave them out",
                           arguments->settings_file, option->name, text);
        if (*text && (option->type->repeats || i == values->len - 1) &&
            !give(arguments, option, text, arguments->settings_file, error))
            return FALSE;
    }
    return TRUE;
}

/* Datashare's files hold many names that mean nothing here, so only a near miss is worth a word. */
static void warn_of_misspellings(GHashTable *properties, const char *path)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    for (const DsOption *option = ds_options; option->name; option++) {
        if (option->group != DS_OPTIONS_OWN)
            g_ptr_array_add(known, (gpointer)option->name);
        if (option->group != DS_OPTIONS_OWN && option->alias)
            g_ptr_array_add(known, (gpointer)alias_name(option));
    }
    GHashTableIter names;
    g_hash_table_iter_init(&names, properties);
    for (const char *name; g_hash_table_iter_next(&names, (gpointer *)&name, NULL);) {
        /* Without the signs that it would have on a command line or in JSON. */
        g_autofree char *bare = g_strstrip(g_strdelimit(g_strdup(name + strspn(name, "-{")), "\"'", ' '));
        const char *const *candidates = (const char *const *)known->pdata;
        gboolean has_signs = !g_str_equal(bare, name) && g_strv_contains(candidates, bare);
        const char *meant = has_signs ? bare : ds_misspelled_word(name, candidates);
        if (meant)
            g_warning("%s: %s is no option, and is ignored; did you mean %s?", path, name, meant);
    }
}

static gboolean give_untyped(DsArguments *arguments, const DsOption *option, GHashTable *properties, GStrv environment,
                             GError **error)
{
    if (option->group == DS_OPTIONS_OWN || given(arguments, option->name))
        return TRUE;
    if (properties && !give_filed(arguments, option, properties, error))
        return FALSE;
    if (given(arguments, option->name))
        return TRUE;

    g_autofree char *docker = docker_variable(option);
    const char *variables[] = {option->variable, docker};
    for (gsize i = 0; i < G_N_ELEMENTS(variables); i++) {
        const char *text = variables[i] ? g_environ_getenv(environment, variables[i]) : NULL;
        if (text && *text)
            return give(arguments, option, text, variables[i], error);
    }
    return TRUE;
}

static gboolean give_the_rest(DsArguments *arguments, GStrv environment, GError **error)
{
    if (!give_untyped(arguments, ds_option_named("settings"), NULL, environment, error))
        return FALSE;
    g_autoptr(GHashTable) properties = NULL;
    if (arguments->settings_file) {
        properties = ds_properties_read(arguments->settings_file, error);
        if (!properties)
            return FALSE;
        /* Datashare's own settings describe its web server. */
        g_hash_table_remove(properties, "mode");
        g_hash_table_remove(properties, "version");
        warn_of_misspellings(properties, arguments->settings_file);
    }
    for (const DsOption *option = ds_options; option->name; option++) {
        if (!give_untyped(arguments, option, properties, environment, error))
            return FALSE;
        if (option->fallback && !given(arguments, option->name))
            option->type->parse(option, option->fallback, arguments, NULL);
    }
    return TRUE;
}

static gint64 usable_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : (gint64)g_get_num_processors();
}

/* The defaults that the table cannot spell. */
static void derive_settings(DsArguments *arguments)
{
    DsSettings *settings = &arguments->settings;
    if (!settings->state_dir)
        settings->state_dir = ds_arguments_keep(arguments, g_build_filename(g_get_user_data_dir(), "docsieve", NULL));
    if (!settings->nlp_dir)
        settings->nlp_dir =
            ds_arguments_keep(arguments, g_build_filename(g_get_user_cache_dir(), "docsieve/nlp", NULL));
    if (!settings->parallelism)
        settings->parallelism = usable_cores();
    if (arguments->no_digest_project && !settings->digest_project)
        settings->digest_project = "";
    settings->max_embed_depth = MAX(settings->max_embed_depth, 0);
    settings->project_named = given(arguments, "defaultProject") != NULL;
    const char *paths[] = {arguments->data_dir, NULL};
    settings->data_paths = ds_arguments_keep(arguments, g_memdup2(paths, sizeof paths));
}

static gboolean check(const DsProgram *program, const DsArguments *arguments, GError **error)
{
    const DsCommand *command = arguments->command;
    if (arguments->operand_count < command->min_operands)
        return ds_fail(error, DS_ERROR_USAGE, "something is missing: %s %s %s", program->name, command->name,
                       command->operands);
    if (arguments->operand_count > command->max_operands)
        return ds_fail(error, DS_ERROR_USAGE, "unexpected \"%s\"; see `%s %s --help`",
                       arguments->operands[command->max_operands], program->name, command->name);
    if (arguments->json && arguments->csv)
        return ds_fail(error, DS_ERROR_USAGE, "--json and --csv exclude each other; give one of them");
    if (arguments->settings.queue_type == DS_JOBS_REDIS && !arguments->settings.redis_address)
        return ds_fail(error, DS_ERROR_USAGE, "--queueType REDIS needs a server: add --redisAddress redis://HOST:6379");
    return TRUE;
}

/* `--mode CLI --stages ...`, with no command. */
static gboolean adopt_legacy_form(const DsProgram *program, DsArguments *arguments, GError **error)
{
    const char *mode = given(arguments, "mode");
    if (!program->legacy_command || (!mode && !given(arguments, "stages")))
        return ds_fail(error, DS_ERROR_USAGE, "no command given; see `%s --help`", program->name);
    if (mode && g_ascii_strcasecmp(mode, "CLI") != 0)
        return ds_fail(error, DS_ERROR_USAGE, "--mode %s is Datashare's alone; use --mode CLI, or see `%s --help`",
                       mode, program->name);
    arguments->command = ds_command_named(program, program->legacy_command);
    if (!given(arguments, "stages") && !arguments->settings.create_index)
        arguments->settings.stages = 1 << DS_STAGE_SCAN | 1 << DS_STAGE_INDEX | 1 << DS_STAGE_NLP;
    return TRUE;
}

static gboolean fill(DsArguments *arguments, const DsProgram *program, const char *const *words, GStrv environment,
                     GError **error)
{
    g_auto(DsCommandLine) sorted = {NULL};
    gboolean understood = ds_command_line_sort(&sorted, program, words, error);
    arguments->command = sorted.command;
    if (!understood || !give_typed(arguments, &sorted, error))
        return FALSE;
    arguments->help |= !words[0];
    if (arguments->help || arguments->version || arguments->generate)
        return TRUE;

    arguments->operand_count = sorted.operands->len;
    for (guint i = 0; i < sorted.operands->len; i++)
        sorted.operands->pdata[i] = ds_arguments_keep(arguments, g_strdup(sorted.operands->pdata[i]));
    arguments->operands = ds_arguments_keep(arguments, g_ptr_array_free(g_steal_pointer(&sorted.operands), FALSE));
    if (!give_the_rest(arguments, environment, error))
        return FALSE;
    derive_settings(arguments);
    return (arguments->command || adopt_legacy_form(program, arguments, error)) && check(program, arguments, error);
}

static gboolean names_a_mode(const char *const *words)
{
    for (; *words; words++)
        if (g_str_equal(*words, "-m") || g_str_has_prefix(*words, "--mode"))
            return TRUE;
    return FALSE;
}

DsArguments *ds_arguments_parse(const DsProgram *program, const char *const *words, GStrv environment, GError **error)
{
    g_autoptr(DsArguments) arguments = g_new0(DsArguments, 1);
    arguments->given = g_hash_table_new(g_str_hash, g_str_equal);
    arguments->typed = g_hash_table_new(g_str_hash, g_str_equal);
    arguments->owned = g_ptr_array_new_with_free_func(g_free);
    arguments->limit = -1;

    GError *failure = NULL;
    if (fill(arguments, program, words, environment, &failure))
        return g_steal_pointer(&arguments);
    if (!arguments->command && names_a_mode(words)) /* Datashare's legacy parser exits 1 */
        failure->code = DS_ERROR_FAILED;
    g_propagate_error(error, failure);
    return NULL;
}

void ds_arguments_free(DsArguments *arguments)
{
    g_hash_table_unref(arguments->given);
    g_hash_table_unref(arguments->typed);
    g_ptr_array_unref(arguments->owned);
    g_free(arguments);
}

char *ds_arguments_project_options(const DsArguments *arguments)
{
    static const char *const names[] = {"defaultProject",      "stateDir",      "elasticsearchAddress",
                                        "elasticsearchCaFile", "queueType",     "redisAddress",
                                        "redisCaFile",         "redisCertFile", "queueName",
                                        "reportName",          "settings"};
    GString *out = g_string_new(NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(names); i++) {
        const DsOption *option = ds_option_named(names[i]);
        const char *text = g_hash_table_lookup(arguments->typed, option->name);
        if (!text)
            continue;
        g_autofree char *hidden = ds_hide_credentials_of_url(text);
        g_autofree char *word = ds_shell_word(hidden);
        if (option->letter)
            g_string_append_printf(out, " -%c %s", option->letter, word);
        else
            g_string_append_printf(out, " --%s %s", option->name, word);
    }
    return g_string_free(out, FALSE);
}
