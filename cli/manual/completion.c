#include <stdio.h>
#include <string.h>

#include "cli/manual/manual.h"

/* "true false" for "true|false"; NULL if the option has no fixed values. */
static char *choices_of(const DsOption *option)
{
    const char *placeholder = ds_option_placeholder(option);
    return placeholder && strchr(placeholder, '|') ? g_strdelimit(g_strdup(placeholder), "|", ' ') : NULL;
}

static gboolean takes(const DsOption *option, const char *placeholder)
{
    return g_strcmp0(ds_option_placeholder(option), placeholder) == 0;
}

/* Sets `choices` to the next words of the commands whose names start with `typed`. Both shells run this. */
static void print_command_search(const DsProgram *program)
{
    printf("    for name in");
    for (const DsCommand *const *command = program->commands; *command; command++)
        printf(" '%s'", (*command)->name);
    puts("; do\n"
         "        [[ $name != \"$typed\"* ]] || { name=${name#\"$typed\"}; choices+=\" ${name%% *}\"; }\n"
         "    done");
}

static void print_bash_value(const DsOption *option)
{
    g_autofree char *choices = choices_of(option);
    printf("        --%s", option->name);
    if (option->letter)
        printf(" | -%c", option->letter);
    if (choices)
        printf(") choices='%s' ;;\n", choices);
    else
        printf(") %s;;\n", takes(option, "DIR") || takes(option, "FILE") ? "compopt -o default " : "");
}

/* $2 is the word at the cursor, and $3 the one before it. */
static void print_bash_command(const DsCommand *command)
{
    printf("    '%s '*)\n        case $3 in\n", command->name);
    g_autoptr(GString) names = g_string_new(NULL);
    for (const DsOption *option = ds_options; option->name; option++) {
        if (!ds_option_used_by(option, command))
            continue;
        g_string_append_printf(names, " --%s", option->name);
        if (option->type->presence == DS_VALUE_REQUIRED)
            print_bash_value(option);
    }
    printf("        *) if [[ $2 == -* ]]; then choices='%s'; %sfi ;;\n        esac ;;\n", names->str,
           ds_command_takes_paths(command) ? "else compopt -o default; " : "");
}

void ds_bash_completion_print(const DsProgram *program)
{
    printf("_%s() {\n    local typed='' name choices=''\n", program->name);
    puts("    ((COMP_CWORD == 1)) || typed=\"${COMP_WORDS[*]:1:COMP_CWORD-1} \"\n    case $typed in");
    for (const DsCommand *const *command = program->commands; *command; command++)
        print_bash_command(*command);
    puts("    esac");
    print_command_search(program);
    puts("    mapfile -t COMPREPLY < <(compgen -W \"$choices\" -- \"$2\")\n}");
    printf("complete -F _%s %s\n", program->name, program->name);
}

static void print_zsh_option(const DsOption *option)
{
    g_autoptr(GString) help = g_string_new(option->help);
    g_string_replace(help, "[", "\\[", 0);
    g_string_replace(help, "]", "\\]", 0);
    g_autofree char *choices = choices_of(option);
    g_autoptr(GString) meaning = g_string_new(NULL);
    g_string_printf(meaning, "[%s]", help->str);
    if (choices)
        g_string_append_printf(meaning, ":value:(%s)", choices);
    else if (option->type->presence == DS_VALUE_REQUIRED)
        g_string_append_printf(meaning, ":%s:%s", ds_option_placeholder(option),
                               takes(option, "DIR")    ? "_files -/"
                               : takes(option, "FILE") ? "_files"
                                                       : " ");
    g_autofree char *quoted = g_shell_quote(meaning->str);
    printf(" \\\n            '*--%s'%s", option->name, quoted);
    if (option->letter)
        printf(" \\\n            '*-%c'%s", option->letter, quoted);
}

void ds_zsh_completion_print(const DsProgram *program)
{
    printf("#compdef %s\n_%s() {\n    local typed='' name choices=''\n", program->name, program->name);
    puts("    ((CURRENT == 2)) || typed=\"${words[2,CURRENT-1]} \"\n    case $typed in");
    for (const DsCommand *const *command = program->commands; *command; command++) {
        int length = strchr((*command)->name, ' ') ? 2 : 1;
        printf("    '%s '*)\n        shift %d words\n        ((CURRENT -= %d))\n        _arguments '*:operand:%s'",
               (*command)->name, length, length, ds_command_takes_paths(*command) ? "_files" : "()");
        for (const DsOption *option = ds_options; option->name; option++)
            if (ds_option_used_by(option, *command))
                print_zsh_option(option);
        puts("\n        return ;;");
    }
    puts("    esac");
    print_command_search(program);
    printf("    compadd -- ${=choices}\n}\n_%s \"$@\"\n", program->name);
}
