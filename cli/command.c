#include "cli/command.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "cli/manual/manual.h"
#include "cli/output/log.h"
#include "cli/output/terminal.h"
#include "engine/error.h"

#define EXIT_BY_SIGNAL 128

/* A signal handler can reach nothing but globals. */
static atomic_bool interrupted;
static atomic_int interrupting_signal = SIGINT;

static void on_interrupt(int number)
{
    interrupting_signal = number;
    interrupted = TRUE;
}

const atomic_bool *ds_catch_interrupts(void)
{
    struct sigaction action = {.sa_handler = on_interrupt, .sa_flags = SA_RESETHAND | SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    return &interrupted;
}

gboolean ds_command_takes_paths(const DsCommand *command)
{
    const char *operands = command->operands ? command->operands : "";
    return strstr(operands, "DIR") || strstr(operands, "PATH") || strstr(operands, "FILE") || strstr(operands, "LIST");
}

/* A file of the project that took the place of a closed standard stream would have messages written into it. Writing
 * to the stand-in still fails. */
static void fill_closed_streams(void)
{
    int fd;
    do
        fd = open("/dev/null", O_RDONLY);
    while (fd >= 0 && fd <= STDERR_FILENO);
    close(fd);
}

static gboolean reader_has_left(void)
{
    struct pollfd output = {.fd = STDOUT_FILENO};
    return ferror(stdout) && poll(&output, 1, 0) == 1 && output.revents & (POLLERR | POLLHUP);
}

static int exit_status(const GError *error)
{
    if (error->domain != DS_ERROR)
        return DS_ERROR_FAILED;
    if (error->code == DS_ERROR_INTERRUPTED)
        return EXIT_BY_SIGNAL + interrupting_signal;
    return error->code <= DS_ERROR_INVALID_VALUE ? error->code : DS_ERROR_FAILED;
}

static gboolean run(const DsProgram *program, const DsArguments *arguments, GError **error)
{
    if (arguments->no_color)
        g_setenv("NO_COLOR", "1", TRUE);
    ds_log_start(arguments->log_level);
    if (arguments->version)
        printf("%s (Docsieve) %s\n", program->name, DS_VERSION);
    else if (g_strcmp0(arguments->generate, "man") == 0)
        ds_manual_print(program);
    else if (g_strcmp0(arguments->generate, "bash") == 0)
        ds_bash_completion_print(program);
    else if (g_strcmp0(arguments->generate, "zsh") == 0)
        ds_zsh_completion_print(program);
    else if (arguments->help)
        ds_help_print(program, arguments->command);
    else if (!arguments->command->run(arguments, error))
        return FALSE;
    fflush(stdout);
    return ds_output_check(error);
}

int ds_program_main(const DsProgram *program, int argc, char **argv)
{
    fill_closed_streams();
    /* A worker or server that hangs up must not end the process. */
    signal(SIGPIPE, SIG_IGN);
    g_set_prgname(program->name);
    ds_log_start(DS_LOG_INFO);

    g_autoptr(GError) error = NULL;
    g_auto(GStrv) environment = g_get_environ();
    g_autoptr(DsArguments) arguments = ds_arguments_parse(program, (const char *const *)argv + 1, environment, &error);
    if (arguments)
        arguments->settings.interrupted = &interrupted;
    if (arguments && run(program, arguments, &error))
        return 0;
    if (reader_has_left()) /* as in `ds export | head` */
        return EXIT_BY_SIGNAL + SIGPIPE;
    ds_log_failure(error);
    return exit_status(error);
}
