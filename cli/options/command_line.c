#include "cli/options/command_line.h"

#include <string.h>
#include <sys/stat.h>

#include "cli/command.h"
#include "cli/options/suggest.h"
#include "engine/error.h"

/* Before the command is known, any option that commands share will do. Datashare's global ones go with any command. */
static gboolean is_accepted(const DsOption *option, const DsCommand *command)
{
    if (!command)
        return option->group != DS_OPTIONS_OWN;
    return option->group & (DS_OPTIONS_PROJECT | DS_OPTIONS_IGNORED) || ds_option_used_by(option, command);
}

static gboolean is_spelled(const DsOption *option, const char *spelling)
{
    return (g_str_has_prefix(spelling, "--") && g_str_equal(spelling + 2, option->name)) ||
           (option->letter && spelling[1] == option->letter && !spelling[2]) || g_strcmp0(spelling, option->alias) == 0;
}

/* The table lists commands' own options first, so their letters win. */
static const DsOption *find_option(const char *spelling, const DsCommand *command)
{
    for (const DsOption *option = ds_options; option->name; option++)
        if (is_spelled(option, spelling) && is_accepted(option, command))
            return option;
    return NULL;
}

static gboolean refuse_option(const DsProgram *program, const DsCommand *command, const char *spelling, GError **error)
{
    g_autofree char *whole = g_strjoin(" ", program->name, command ? command->name : NULL, NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    for (const DsOption *option = ds_options; option->name; option++) {
        if (is_spelled(option, spelling) && !command)
            return ds_fail(error, DS_ERROR_USAGE, "%s goes after the name of a command; see `%s --help`", spelling,
                           whole);
        if (is_spelled(option, spelling))
            return ds_fail(error, DS_ERROR_USAGE, "`%s` has no option %s; see `%s --help`", whole, spelling, whole);
        if (is_accepted(option, command) && option->group != DS_OPTIONS_IGNORED)
            g_ptr_array_add(names, (gpointer)option->name);
    }
    const char *nearest = ds_nearest_word(spelling + strspn(spelling, "-"), (const char *const *)names->pdata);
    return nearest ? ds_fail(error, DS_ERROR_USAGE, "unknown option %s; did you mean --%s?", spelling, nearest)
                   : ds_fail(error, DS_ERROR_USAGE, "unknown option %s; see `%s --help`", spelling, whole);
}

static gboolean is_boolean(const char *word)
{
    return g_ascii_strcasecmp(word, "true") == 0 || g_ascii_strcasecmp(word, "false") == 0;
}

static gboolean takes_next_word(const DsOption *option, const char *next, const DsCommand *command)
{
    if (!next)
        return FALSE;
    switch (option->type->presence) {
    case DS_VALUE_NONE: /* the legacy form gives its flags a value */
        return !command && is_boolean(next);
    case DS_VALUE_OPTIONAL: /* in `ds index --artifacts ~/leak` the word is an operand */
        return next[0] != '-' && !strchr(next, '/');
    default:
        return !(g_str_has_prefix(next, "--") && find_option(next, command));
    }
}

/* In `ds index *` the shell hands over names that the leak's author chose, such as "--settings=theirs". */
static gboolean may_come_from_wildcard(const char *word, const DsCommand *command)
{
    return command && ds_command_takes_paths(command) && lstat(word, &(struct stat){0}) == 0;
}

/* Takes the option at `**rest`, and leaves `*rest` on its last word. */
static gboolean take_option(DsCommandLine *sorted, const DsProgram *program, const char *const **rest, GError **error)
{
    const DsCommand *command = sorted->command;
    const char *word = **rest;
    if (may_come_from_wildcard(word, command))
        return ds_fail(error, DS_ERROR_USAGE,
                       "\"%s\" is a file here, and looks like an option; write ./* or ./NAME for files, or run this "
                       "from another folder",
                       word);
    const char *equals = strchr(word, '=');
    g_autofree char *spelling = g_strndup(word, strcspn(word, "="));
    DsTypedOption typed = {find_option(spelling, command), equals ? equals + 1 : NULL};
    if (!typed.option && word[1] != '-' && command && command->takes_query) {
        g_ptr_array_add(sorted->operands, (gpointer)word);
        return TRUE;
    }
    if (!typed.option)
        return refuse_option(program, command, spelling, error);

    if (!typed.text && takes_next_word(typed.option, (*rest)[1], command))
        typed.text = *++*rest;
    if (!typed.text && typed.option->type->presence == DS_VALUE_REQUIRED)
        return ds_fail(error, DS_ERROR_USAGE, "%s needs a value: %s %s", spelling, spelling,
                       ds_option_placeholder(typed.option));
    if (!typed.text)
        typed.text = "true";
    g_array_append_val(sorted->options, typed);
    return TRUE;
}

const DsCommand *ds_command_named(const DsProgram *program, const char *name)
{
    for (const DsCommand *const *command = program->commands; *command; command++)
        if (g_str_equal((*command)->name, name))
            return *command;
    return NULL;
}

static gboolean refuse_command(const DsProgram *program, const char *first, const char *both, GError **error)
{
    g_autofree char *family = g_strconcat(first, " ", NULL);
    g_autoptr(GString) members = g_string_new(NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    for (const DsCommand *const *command = program->commands; *command; command++) {
        g_ptr_array_add(names, (gpointer)(*command)->name);
        if (g_str_has_prefix((*command)->name, family))
            g_string_append_printf(members, "%s`%s %s`", members->len ? " or " : "", program->name, (*command)->name);
    }
    if (members->len)
        return ds_fail(error, DS_ERROR_USAGE, "unknown command \"%s\"; did you mean %s?", both, members->str);

    const char *nearest = ds_nearest_word(first, (const char *const *)names->pdata);
    if (!nearest)
        nearest = ds_nearest_word(both, (const char *const *)names->pdata);
    return nearest ? ds_fail(error, DS_ERROR_USAGE, "unknown command \"%s\"; did you mean `%s %s`?", first,
                             program->name, nearest)
                   : ds_fail(error, DS_ERROR_USAGE, "unknown command \"%s\"; see `%s --help`", first, program->name);
}

/* Takes the command's one or two words at `**rest`, and leaves `*rest` on the last. */
static gboolean take_command(DsCommandLine *sorted, const DsProgram *program, const char *const **rest, GError **error)
{
    const char *first = **rest;
    const char *second = (*rest)[1];
    g_autofree char *both = g_strjoin(" ", first, second && second[0] != '-' ? second : NULL, NULL);
    sorted->command = ds_command_named(program, first);
    if (sorted->command)
        return TRUE;
    sorted->command = ds_command_named(program, both);
    if (!sorted->command)
        return refuse_command(program, first, both, error);
    ++*rest;
    return TRUE;
}

gboolean ds_command_line_sort(DsCommandLine *sorted, const DsProgram *program, const char *const *words, GError **error)
{
    *sorted = (DsCommandLine){
        .options = g_array_new(FALSE, FALSE, sizeof(DsTypedOption)),
        .operands = g_ptr_array_new_null_terminated(1, NULL, TRUE),
    };
    gboolean options_ended = FALSE;
    for (const char *const *word = words; *word; word++) {
        if (!options_ended && g_str_equal(*word, "--")) {
            options_ended = TRUE;
        } else if (!options_ended && (*word)[0] == '-' && (*word)[1]) {
            if (!take_option(sorted, program, &word, error))
                return FALSE;
        } else if (sorted->command) {
            g_ptr_array_add(sorted->operands, (gpointer)*word);
        } else if (g_str_equal(*word, "help")) {
            DsTypedOption help = {ds_option_named("help"), "true"};
            g_array_append_val(sorted->options, help);
        } else if (!take_command(sorted, program, &word, error)) {
            return FALSE;
        }
    }
    return TRUE;
}

void ds_command_line_clear(DsCommandLine *sorted)
{
    g_clear_pointer(&sorted->options, g_array_unref);
    g_clear_pointer(&sorted->operands, g_ptr_array_unref);
}
