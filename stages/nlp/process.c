#include "stages/nlp/process.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/error.h"
#include "engine/files.h"
#include "engine/launch.h"
#include "engine/reach.h"

enum {
    TICK_MS = 100,
    READ_SIZE = 64 << 10,
    MAX_LINE = 64 << 20,
    KEPT_COMPLAINTS = 4 << 10,
};

struct DsProcess {
    GPid pid;
    int link;       /* its standard input and output */
    int complaints; /* its standard error; -1 after its end */
    GByteArray *outgoing;
    gsize sent;
    GString *incoming;
    GString *last_complaints;
    DsOwnFolder *scratch;
    char *own_spool; /* a temporary folder around it, or NULL */
};

/* Runs in the child. Its own process group keeps Ctrl-C from looking like a crash. */
static void isolate(gpointer unused)
{
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static GStrv environment_for(const char *scratch)
{
    static const char *const fixed[] = {
        "PATH=/usr/bin:/bin",
        "LC_ALL=C.UTF-8",
        "OMP_NUM_THREADS=1",
        "OPENBLAS_NUM_THREADS=1",
        /* spaCy frees large arrays after each batch; returning them to the kernel costs a quarter of its time. */
        "MALLOC_MMAP_MAX_=0",
        "MALLOC_TRIM_THRESHOLD_=1073741824",
        NULL,
    };
    GStrv environment = g_strdupv((GStrv)fixed);
    environment = g_environ_setenv(environment, "HOME", scratch, TRUE);
    environment = g_environ_setenv(environment, "TMPDIR", scratch, TRUE);
    return ds_reach_means() == DS_REACH_UNLIMITED
               ? g_environ_setenv(environment, DS_UNLIMITED_REACH_VARIABLE, "1", TRUE)
               : environment;
}

static gboolean spawn(DsProcess *process, GStrv command, GStrv readable, int link, GError **error)
{
    DsConfinement confinement = {.scratch = process->scratch->path, .readable = (const char *const *)readable};
    g_auto(GStrv) confined = ds_launch_command(&confinement, (const char *const *)command, error);
    g_auto(GStrv) environment = environment_for(confinement.scratch);
    return confined && g_spawn_async_with_pipes_and_fds(confinement.scratch, (const char *const *)confined,
                                                        (const char *const *)environment, G_SPAWN_DO_NOT_REAP_CHILD,
                                                        isolate, NULL, link, link, -1, NULL, NULL, 0, &process->pid,
                                                        NULL, NULL, &process->complaints, error);
}

static gboolean make_scratch(DsProcess *process, const char *spool, GError **error)
{
    if (!spool)
        spool = process->own_spool = g_dir_make_tmp("docsieve-XXXXXX", error);
    process->scratch = spool ? ds_own_folder_new(spool, error) : NULL;
    return process->scratch != NULL;
}

DsProcess *ds_process_start(GStrv command, GStrv readable, const char *spool, GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        ds_fail_errno(error, "cannot start %s", command[0]);
        return NULL;
    }
    g_auto(DsFd) theirs = ends[1];
    DsProcess *process = g_new(DsProcess, 1);
    *process = (DsProcess){0, ends[0], -1, g_byte_array_new(), 0, g_string_new(NULL), g_string_new(NULL)};
    if (!make_scratch(process, spool, error) || !spawn(process, command, readable, theirs, error))
        g_clear_pointer(&process, ds_process_free);
    return process;
}

static int reap(DsProcess *process)
{
    int status = 0;
    if (process->pid && kill(process->pid, SIGKILL) == 0)
        TEMP_FAILURE_RETRY(waitpid(process->pid, &status, 0));
    process->pid = 0;
    return status;
}

void ds_process_free(DsProcess *process)
{
    reap(process);
    g_clear_pointer(&process->scratch, ds_own_folder_free);
    if (process->own_spool)
        rmdir(process->own_spool);
    g_free(process->own_spool);
    ds_fd_close(process->link);
    ds_fd_close(process->complaints);
    g_byte_array_unref(process->outgoing);
    g_string_free(process->incoming, TRUE);
    g_string_free(process->last_complaints, TRUE);
    g_free(process);
}

void ds_process_send(DsProcess *process, const void *data, gsize size)
{
    g_byte_array_append(process->outgoing, data, (guint)size);
}

/* FALSE at the end of the stream. */
static gboolean read_some(int fd, GString *into)
{
    char buffer[READ_SIZE];
    ssize_t got = TEMP_FAILURE_RETRY(read(fd, buffer, sizeof buffer));
    if (got > 0)
        g_string_append_len(into, buffer, got);
    return got > 0;
}

static void read_complaints(DsProcess *process)
{
    GString *kept = process->last_complaints;
    if (!read_some(process->complaints, kept)) {
        ds_fd_close(process->complaints);
        process->complaints = -1;
    }
    if (kept->len > KEPT_COMPLAINTS)
        g_string_erase(kept, 0, (gssize)(kept->len - KEPT_COMPLAINTS));
}

static void write_some(DsProcess *process)
{
    GByteArray *outgoing = process->outgoing;
    ssize_t sent =
        send(process->link, outgoing->data + process->sent, outgoing->len - process->sent, MSG_DONTWAIT | MSG_NOSIGNAL);
    process->sent += (gsize)MAX(sent, 0);
    if (process->sent == outgoing->len) {
        g_byte_array_set_size(outgoing, 0);
        process->sent = 0;
    }
}

/* Python and Java both indent all of a stack trace but the line that says what went wrong. */
static char *last_complaint(const DsProcess *process)
{
    g_auto(GStrv) lines = g_strsplit(process->last_complaints->str, "\n", -1);
    const char *last = "";
    for (char **line = lines; *line; line++)
        if (**line && !g_ascii_isspace(**line))
            last = *line;
    return g_strconcat(*last ? ": " : "", last, NULL);
}

static void explain_death(DsProcess *process, GError **error)
{
    while (process->complaints >= 0 && poll(&(struct pollfd){process->complaints, POLLIN}, 1, TICK_MS) > 0)
        read_complaints(process);
    int status = reap(process);
    g_autofree char *complaint = last_complaint(process);
    if (WIFSIGNALED(status))
        ds_fail(error, DS_ERROR_FAILED, "its helper died (%s)", g_strsignal(WTERMSIG(status)));
    else
        ds_fail(error, DS_ERROR_FAILED, "its helper ended with status %d%s", WEXITSTATUS(status), complaint);
}

/* Moves what can be moved within one tick. FALSE once the process has gone. */
static gboolean exchange(DsProcess *process)
{
    struct pollfd ends[] = {{process->link, POLLIN | (process->outgoing->len ? POLLOUT : 0)},
                            {process->complaints, POLLIN}};
    if (poll(ends, G_N_ELEMENTS(ends), TICK_MS) <= 0)
        return TRUE;
    if (ends[1].revents)
        read_complaints(process);
    if (ends[0].revents & POLLOUT)
        write_some(process);
    return !(ends[0].revents & ~POLLOUT) ||
           (read_some(process->link, process->incoming) && process->incoming->len < MAX_LINE);
}

char *ds_process_read_line(DsProcess *process, gint64 timeout_ms, DsRun *run, GError **error)
{
    GString *incoming = process->incoming;
    const char *end = NULL;
    for (gint64 waited = 0; !(end = memchr(incoming->str, '\n', incoming->len));) {
        gint64 before = g_get_monotonic_time();
        gboolean alive = exchange(process);
        /* Time for which this process was stopped is not the helper's. */
        waited += MIN(g_get_monotonic_time() - before, 2 * TICK_MS * 1000);
        if (run && ds_run_stopping(run))
            ds_fail(error, DS_ERROR_INTERRUPTED, "interrupted");
        else if (!alive)
            explain_death(process, error);
        else if (timeout_ms && waited > timeout_ms * 1000)
            ds_fail(error, DS_ERROR_FAILED, "its helper did not answer within --itemTimeout");
        else
            continue;
        return NULL;
    }
    char *line = g_strndup(incoming->str, (gsize)(end - incoming->str));
    g_string_erase(incoming, 0, end + 1 - incoming->str);
    return line;
}
