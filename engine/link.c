#include "engine/link.h"

#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "engine/confine.h"
#include "engine/files.h"
#include "engine/modules/modules.h"
#include "engine/pack.h"
#include "engine/wire.h"

enum {
    LARGEST_REUSED = 16 << 20,
    FLUSH_SIZE = 64 << 10,
};

typedef struct {
    DsLink link;
    DsBoard *board;
    GByteArray *unsent;
} Link;

/* Global only because a signal handler has no other way to it. */
static DsBoard *board_for_signals;

static void write_or_exit(const void *data, gsize size)
{
    if (!ds_write_all(DS_WIRE_FRAMES_FD, data, size))
        _exit(0);
}

static void flush(DsLink *link)
{
    Link *self = (Link *)link;
    write_or_exit(self->unsent->data, self->unsent->len);
    g_byte_array_set_size(self->unsent, 0);
}

static void send_frame(DsLink *link, guint8 kind, const void *data, gsize size)
{
    Link *self = (Link *)link;
    guint8 header[DS_WIRE_HEADER_SIZE];
    ds_wire_header(header, kind, size);
    g_byte_array_append(self->unsent, header, sizeof header);
    if (self->unsent->len + size > FLUSH_SIZE) {
        flush(link);
        /* The supervisor is about to hold copies of a large text, so give back what reading it took. */
        if (size > LARGEST_REUSED)
            malloc_trim(0);
        write_or_exit(data, size);
    } else if (size) {
        g_byte_array_append(self->unsent, data, size);
    }
}

static GBytes *receive_or_exit(int socket, int *fd)
{
    GBytes *frame = ds_wire_receive(socket, fd);
    if (!frame)
        _exit(0);
    return frame;
}

static GBytes *ask(DsLink *link, guint8 kind, const void *data, gsize size, int *fd)
{
    send_frame(link, kind, data, size);
    flush(link);
    return receive_or_exit(DS_WIRE_FRAMES_FD, fd);
}

static void beat(DsLink *link)
{
    atomic_fetch_add_explicit(&((Link *)link)->board->beats, 1, memory_order_relaxed);
}

static void set_mark(DsLink *link, const char *mark, const char *label, gint64 time_limit_ms)
{
    DsBoard *board = ((Link *)link)->board;
    board->mark_size = strnlen(mark, sizeof board->mark);
    memcpy(board->mark, mark, board->mark_size);
    g_strlcpy(board->label, label, sizeof board->label);
    atomic_store_explicit(&board->time_limit_ms, time_limit_ms, memory_order_relaxed);
    beat(link);
    errno = 0;
}

static gboolean others_idle(DsLink *link)
{
    return atomic_load_explicit(&((Link *)link)->board->others_idle, memory_order_relaxed);
}

/* Libraries abort or crash when an allocation fails, and leave its errno behind. */
static void note_lack_of_memory(int signal_number)
{
    if (errno == ENOMEM) /* NOLINT(bugprone-signal-handler): glibc only reads thread-local storage */
        board_for_signals->out_of_memory = TRUE;
    _exit(128 + signal_number);
}

static void note_lack_of_library(void)
{
    board_for_signals->lacked_library = TRUE;
}

/* Printing would overwrite errno, and nobody reads a worker's standard error. */
static GLogWriterOutput drop_log(GLogLevelFlags level, const GLogField *fields, gsize count, gpointer data)
{
    if (level & G_LOG_LEVEL_ERROR)
        for (gsize i = 0; i < count; i++)
            if (g_str_equal(fields[i].key, "MESSAGE") && strstr(fields[i].value, "allocat"))
                board_for_signals->out_of_memory = TRUE;
    return G_LOG_WRITER_HANDLED;
}

static void watch_for_failures(DsBoard *board)
{
    board_for_signals = board;
    at_quick_exit(note_lack_of_library);
    g_log_set_writer_func(drop_log, NULL, NULL);
    static const int fatal_signals[] = {
        SIGABRT,
        SIGTRAP,
#ifndef DS_SANITIZED
        SIGSEGV,
#endif
    };
    for (gsize i = 0; i < G_N_ELEMENTS(fatal_signals); i++)
        signal(fatal_signals[i], note_lack_of_memory);
    /* The terminal's Ctrl-C reaches the whole group, and only the supervisor should act on it. */
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static const DsWorkerRole *start_role(Link *self, const DsWorkerRole *const *roles, gpointer *state)
{
    int no_input;
    g_autoptr(GBytes) greeting = receive_or_exit(DS_WIRE_REQUESTS_FD, &no_input);
    g_auto(DsUnpacked) unpacked = {0};
    const msgpack_object *record = ds_unpack_bytes(&unpacked, greeting);
    g_autofree char *name = ds_field_string(record, "role");
    g_autofree char *version = ds_field_string(record, "version");
    g_autofree char *scratch = ds_field_string(record, "scratch");
    g_auto(GStrv) readable = ds_field_strings(record, "readable");
    g_autoptr(GBytes) setup = ds_field_bytes(record, "setup");
    while (*roles && g_strcmp0((*roles)->name, name) != 0)
        roles++;

    g_autoptr(GError) error = NULL;
    DsConfinement confinement = {ds_field_int(record, "memory"), scratch, (const char *const *)readable};
    if (!*roles || g_strcmp0(version, DS_VERSION) != 0 ||
        (ds_field_int(record, "load") && !ds_modules_load_all(&error)) || !ds_confine(&confinement, &error)) {
        const char *reason = error ? error->message : "ds-worker is of another version than ds; install both again";
        ds_wire_send(DS_WIRE_FRAMES_FD, DS_FRAME_REFUSAL, reason, strlen(reason), -1);
        _exit(1);
    }
    *state = (*roles)->start(&self->link, setup, scratch);
    return *roles;
}

void ds_link_serve(const DsWorkerRole *const *roles)
{
    DsBoard *board = mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED, DS_WIRE_BOARD_FD, 0);
    if (board == MAP_FAILED) {
        fputs("ds-worker: this program is started by ds\n", stderr);
        _exit(2);
    }
    closefrom(DS_WIRE_BOARD_FD);
    watch_for_failures(board);
    /* Each document's buffers are reused by the next, not returned to the kernel and faulted in again. */
    mallopt(M_MMAP_THRESHOLD, LARGEST_REUSED);
    mallopt(M_TRIM_THRESHOLD, 2 * LARGEST_REUSED);

    Link self = {{send_frame, flush, ask, set_mark, beat, others_idle}, board, g_byte_array_new()};
    gpointer state = NULL;
    const DsWorkerRole *role = start_role(&self, roles, &state);
    for (;;) {
        set_mark(&self.link, "", "", 0);
        int input;
        g_autoptr(GBytes) request = receive_or_exit(DS_WIRE_REQUESTS_FD, &input);
        role->work(state, request, input);
        send_frame(&self.link, DS_FRAME_DONE, NULL, 0);
        flush(&self.link);
    }
}
