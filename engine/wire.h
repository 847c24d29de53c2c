/* What a supervisor (worker.c) and its worker (link.c) share: two sockets that carry frames, and a page of memory. */
#pragma once

#include <stdatomic.h>

#include "engine/stage.h"

/* The worker's descriptors. Requests have their own socket, so that an answer never waits behind them. */
enum {
    DS_WIRE_REQUESTS_FD = 3,
    DS_WIRE_FRAMES_FD,
    DS_WIRE_BOARD_FD,
};

/* A frame is its size in four bytes, its kind in one, and its data. */
#define DS_WIRE_HEADER_SIZE 5
#define DS_WIRE_MAX_FRAME_SIZE (1500u << 20)

/* Kinds of the engine's own. Stages use the numbers from 1 to 254. */
enum {
    DS_FRAME_DONE = 0,
    DS_FRAME_REFUSAL = 255, /* the worker cannot start, and says why */
};

/* Where a worker says what it is doing. It costs no system call, and can still be read after a crash. */
typedef struct {
    atomic_uint beats;          /* grows while the worker gets on */
    atomic_llong time_limit_ms; /* for the time between two beats; 0 for none */
    atomic_bool out_of_memory;
    atomic_bool lacked_library;
    atomic_bool others_idle; /* the one thing that the supervisor writes */
    guint32 mark_size;
    char mark[32 << 10];
    char label[1024];
} DsBoard;

void ds_wire_header(guint8 header[DS_WIRE_HEADER_SIZE], guint8 kind, gsize size);
gsize ds_wire_frame_size(const guint8 *header);

/* Sends one frame with a descriptor, or -1 for none. FALSE if the other end has gone. */
gboolean ds_wire_send(int socket, guint8 kind, const void *data, gsize size, int fd);

/* Waits for one frame from the supervisor, which is trusted. NULL if it has gone. `fd` is -1 if none came. */
GBytes *ds_wire_receive(int socket, int *fd);
