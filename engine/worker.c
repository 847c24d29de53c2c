#include "engine/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/error.h"
#include "engine/files.h"
#include "engine/pack.h"
#include "engine/wire.h"

enum {
    TICK_MS = 100,
    READ_SIZE = 256 << 10,
    SOCKET_BUFFER_SIZE = 4 << 20,
    CANNOT_LOAD = 127, /* the dynamic loader's exit code */
    DEATHS_TO_BLAME = 2,
    LIBRARIES_SIZE = 256 << 20, /* of the address space that a worker has taken before it reads anything */
    KILLS_TO_BLAME = 5,         /* a kill from outside says little about the item */
#ifdef DS_SANITIZED
    LAST_SILENCED_FD = STDOUT_FILENO,
#else
    LAST_SILENCED_FD = STDERR_FILENO,
#endif
};

struct DsWorker {
    pid_t pid; /* 0 once it has been waited for */
    int status;
    int requests;
    int frames;
    DsBoard *board;
    gint64 memory;
    guint8 *buffer;
    gsize capacity, start, end;
    guint beats;
    gint64 stalled_ms;
    gboolean hung;
    gboolean killed;
    gboolean loads_first;
};

/* A worker at work may fail to load a library for want of memory, or because it lies beyond its reach, and may lie
 * about it. One that loads them all before it is confined settles that. Global, as it holds for every stage. */
static atomic_bool load_libraries_first;

/* The user's environment may hold credentials, and its locale and zone must not change what is read. */
static GStrv clean_environment(void)
{
    static const char *const passed[] = {"DS_WORKER_", "TESSDATA_PREFIX=", "LD_LIBRARY_PATH=", "ASAN_OPTIONS="};
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "LC_ALL=C.UTF-8", "TZ=UTC", "OMP_THREAD_LIMIT=1", "GIO_USE_VFS=local", NULL);
    g_auto(GStrv) given = g_get_environ();
    for (char **variable = given; *variable; variable++)
        for (gsize i = 0; i < G_N_ELEMENTS(passed); i++)
            if (g_str_has_prefix(*variable, passed[i]))
                g_strv_builder_add(builder, *variable);
    return g_strv_builder_end(builder);
}

static gboolean open_socket(int *ours, int *theirs)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return FALSE;
    setsockopt(ends[1], SOL_SOCKET, SO_SNDBUF, &(int){SOCKET_BUFFER_SIZE}, sizeof(int));
    *ours = ends[0];
    *theirs = ends[1];
    return TRUE;
}

static gboolean open_board(DsWorker *worker, int *fd)
{
    *fd = memfd_create("ds-board", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (*fd < 0 || ftruncate(*fd, sizeof(DsBoard)) != 0 || fcntl(*fd, F_ADD_SEALS, F_SEAL_SHRINK) != 0)
        return FALSE;
    void *board = mmap(NULL, sizeof(DsBoard), PROT_READ | PROT_WRITE, MAP_SHARED, *fd, 0);
    worker->board = board == MAP_FAILED ? NULL : board;
    return worker->board != NULL;
}

/* Returns an errno. GLib's spawning is no use here: short of descriptors it aborts, or reports a start that never was.
 */
static int start_program(char *program, const int *given, guint count, pid_t *pid)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int code = 0;
    for (guint i = 0; i < count && !code; i++)
        code = posix_spawn_file_actions_adddup2(&actions, given[i], DS_WIRE_REQUESTS_FD + (int)i);
    for (int fd = STDIN_FILENO; fd <= LAST_SILENCED_FD && !code; fd++)
        code = posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
    g_auto(GStrv) environment = clean_environment();
    if (!code)
        code = posix_spawn(pid, program, &actions, NULL, (char *[]){program, NULL}, environment);
    posix_spawn_file_actions_destroy(&actions);
    return code;
}

/* Moves a descriptor out of the way of the numbers that a worker is given. */
static gboolean lift(int *fd)
{
    g_auto(DsFd) low = *fd;
    *fd = fcntl(low, F_DUPFD_CLOEXEC, DS_WIRE_BOARD_FD + 1);
    return *fd >= 0;
}

static gboolean spawn(DsWorker *worker, GError **error)
{
    g_auto(DsFd) requests = -1;
    g_auto(DsFd) frames = -1;
    g_auto(DsFd) board = -1;
    if (!open_socket(&worker->requests, &requests) || !open_socket(&worker->frames, &frames) ||
        !open_board(worker, &board) || !lift(&requests) || !lift(&frames) || !lift(&board))
        return ds_fail_errno(error, "cannot start a worker");
    g_autofree char *program = ds_installed_path("ds-worker", error);
    if (!program)
        return FALSE;
    const int given[] = {requests, frames, board};
    pid_t pid = 0;
    errno = start_program(program, given, G_N_ELEMENTS(given), &pid);
    if (errno)
        return ds_fail_errno(error, "cannot start %s", program);
    worker->pid = pid;
    return TRUE;
}

DsWorker *ds_worker_start(const char *role, GBytes *setup, const DsConfinement *confinement, GError **error)
{
    g_autoptr(DsWorker) worker = g_new0(DsWorker, 1);
    worker->requests = worker->frames = -1;
    worker->memory = confinement->memory;
    /* Once confined, it would pass over the user's libraries for the system's. */
    worker->loads_first = confinement->loads_first || load_libraries_first || g_getenv("LD_LIBRARY_PATH");
    if (!spawn(worker, error))
        return NULL;
    g_autoptr(GByteArray) greeting = g_byte_array_new();
    DsRecord record;
    ds_record_begin(&record, greeting);
    ds_record_string(&record, "role", role);
    ds_record_string(&record, "version", DS_VERSION);
    ds_record_int(&record, "memory", confinement->memory);
    ds_record_int(&record, "load", worker->loads_first);
    ds_record_string(&record, "scratch", confinement->scratch);
    ds_record_strings(&record, "readable", confinement->readable);
    ds_record_bytes(&record, "setup", setup);
    ds_record_end(&record);
    ds_wire_send(worker->requests, 0, greeting->data, greeting->len, -1);
    return g_steal_pointer(&worker);
}

static void reap(DsWorker *worker)
{
    if (!worker->pid)
        return;
    kill(worker->pid, SIGKILL);
    while (waitpid(worker->pid, &worker->status, 0) < 0 && errno == EINTR)
        ;
    worker->pid = 0;
}

void ds_worker_free(DsWorker *worker)
{
    if (!worker)
        return;
    reap(worker);
    ds_fd_close(worker->requests);
    ds_fd_close(worker->frames);
    if (worker->board)
        munmap(worker->board, sizeof *worker->board);
    g_free(worker->buffer);
    g_free(worker);
}

void ds_worker_request(DsWorker *worker, GBytes *request, int input)
{
    ds_wire_send(worker->requests, 0, g_bytes_get_data(request, NULL), g_bytes_get_size(request), input);
}

void ds_worker_answer(DsWorker *worker, const void *data, gsize size, int fd)
{
    /* One that asks without listening must not hold up its supervisor. */
    setsockopt(worker->frames, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){.tv_sec = 1}, sizeof(struct timeval));
    if (!ds_wire_send(worker->frames, 0, data, size, fd))
        shutdown(worker->frames, SHUT_RDWR);
}

/* Makes room for a frame of `size` bytes from the start of the buffer, and gives back what a large one needed. */
static void make_room(DsWorker *worker, gsize size)
{
    if (worker->start)
        memmove(worker->buffer, worker->buffer + worker->start, worker->end - worker->start);
    worker->end -= worker->start;
    worker->start = 0;
    gsize wanted = MAX(size, READ_SIZE);
    if (worker->capacity < wanted || worker->capacity > 8 * wanted) {
        worker->buffer = g_realloc(worker->buffer, wanted);
        worker->capacity = wanted;
    }
}

static DsWorkerEvent count_silence(DsWorker *worker)
{
    guint beats = worker->board->beats;
    worker->stalled_ms = beats == worker->beats ? worker->stalled_ms + TICK_MS : 0;
    worker->beats = beats;
    gint64 limit = worker->board->time_limit_ms;
    worker->hung = limit > 0 && worker->stalled_ms > limit;
    return worker->hung ? DS_WORKER_DEAD : DS_WORKER_BUSY;
}

/* Whether the limits that it inherited end before its own does. */
static gboolean is_cramped(const DsWorker *worker)
{
    struct rlimit space, data;
    getrlimit(RLIMIT_AS, &space);
    getrlimit(RLIMIT_DATA, &data);
    return worker->memory
               ? space.rlim_cur < (rlim_t)worker->memory + LIBRARIES_SIZE || data.rlim_cur < (rlim_t)worker->memory
               : MIN(space.rlim_cur, data.rlim_cur) != RLIM_INFINITY;
}

static DsWorkerEvent on_silence_for_good(DsWorker *worker, GError **error)
{
    reap(worker);
    worker->killed = WIFSIGNALED(worker->status) && WTERMSIG(worker->status) == SIGKILL;
    if (worker->board->out_of_memory && is_cramped(worker)) {
        ds_fail(error, DS_ERROR_SURROUNDINGS,
                "a worker ran out of memory before it reached --workerMemory; raise `ulimit -v` and `ulimit -d`, or "
                "lower --workerMemory, so that an item that needs more becomes a gap");
        return DS_WORKER_REFUSED;
    }
    if (worker->board->beats || worker->killed)
        return DS_WORKER_DEAD;
    gboolean unloadable = WIFEXITED(worker->status) && WEXITSTATUS(worker->status) == CANNOT_LOAD;
    ds_fail(error, DS_ERROR_SURROUNDINGS, "ds-worker cannot start: %s",
            unloadable ? "a library cannot be loaded; check `ldd ds-worker` and `ulimit -v`"
                       : "it has too little memory; check --workerMemory and `ulimit -v`");
    return DS_WORKER_REFUSED;
}

static DsWorkerEvent take_frame(DsWorker *worker, gsize size, DsFrame *frame, GError **error)
{
    const guint8 *header = worker->buffer + worker->start;
    *frame = (DsFrame){header[DS_WIRE_HEADER_SIZE - 1], header + DS_WIRE_HEADER_SIZE, size - DS_WIRE_HEADER_SIZE};
    worker->start += size;
    if (frame->kind == DS_FRAME_REFUSAL && !worker->board->beats) {
        ds_fail(error, DS_ERROR_SURROUNDINGS, "%.*s", (int)MIN(frame->size, 500), frame->data);
        return DS_WORKER_REFUSED;
    }
    return frame->kind == DS_FRAME_DONE ? DS_WORKER_DONE : DS_WORKER_FRAME;
}

DsWorkerEvent ds_worker_wait(DsWorker *worker, DsFrame *frame, GError **error)
{
    for (;;) {
        gsize held = worker->end - worker->start;
        gsize size = DS_WIRE_HEADER_SIZE;
        if (held >= size)
            size += ds_wire_frame_size(worker->buffer + worker->start);
        if (size > DS_WIRE_MAX_FRAME_SIZE)
            return DS_WORKER_DEAD;
        if (held >= size)
            return take_frame(worker, size, frame, error);

        make_room(worker, size);
        if (poll(&(struct pollfd){worker->frames, POLLIN}, 1, TICK_MS) <= 0)
            return count_silence(worker);
        ssize_t got = read(worker->frames, worker->buffer + worker->end, worker->capacity - worker->end);
        if (got <= 0)
            return on_silence_for_good(worker, error);
        worker->end += got;
    }
}

DsFailure ds_worker_failure(DsWorker *worker)
{
    reap(worker);
    DsBoard *board = worker->board;
    DsFailure failure = {DS_WORKER_CRASHED, g_bytes_new(board->mark, MIN(board->mark_size, sizeof board->mark))};
    if (worker->hung)
        failure.kind = DS_WORKER_HUNG;
    else if (worker->killed)
        failure.kind = DS_WORKER_KILLED;
    else if (WIFSIGNALED(worker->status) && WTERMSIG(worker->status) == SIGBUS)
        failure.kind = DS_WORKER_LOST_INPUT;
    else if (board->out_of_memory)
        failure.kind = DS_WORKER_OUT_OF_MEMORY;
    else if (board->lacked_library && !worker->loads_first)
        failure.kind = DS_WORKER_LACKED_LIBRARY;
    if (failure.kind == DS_WORKER_LACKED_LIBRARY)
        load_libraries_first = TRUE;
    return failure;
}

guint ds_deaths_to_blame(DsFailureKind kind)
{
    if (kind == DS_WORKER_LACKED_LIBRARY)
        return G_MAXUINT;
    return kind == DS_WORKER_KILLED ? KILLS_TO_BLAME : DEATHS_TO_BLAME;
}

void ds_worker_set_others_idle(DsWorker *worker, gboolean idle)
{
    worker->board->others_idle = idle;
}

char *ds_worker_label(DsWorker *worker)
{
    const char *label = worker->board->label;
    return *label ? g_strndup(label, sizeof worker->board->label) : NULL;
}
