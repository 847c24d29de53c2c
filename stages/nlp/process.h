/* A confined child process that is sent bytes and answers in lines. */
#pragma once

#include "engine/stage.h"

typedef struct DsProcess DsProcess;

/* It can read system data and `readable`, and write only a folder of its own in `spool`, or with NULL among the
 * temporary files. It dies with the calling thread, and inherits no descriptor or environment. */
DsProcess *ds_process_start(GStrv command, GStrv readable, const char *spool, GError **error);
void ds_process_free(DsProcess *process);

/* Queues bytes, which are written while a line is awaited. */
void ds_process_send(DsProcess *process, const void *data, gsize size);

/* The next line, without its end. Fails with DS_ERROR_INTERRUPTED when `run` (may be NULL) stops, and otherwise with
 * what became of the process. A timeout of 0 means none. */
char *ds_process_read_line(DsProcess *process, gint64 timeout_ms, DsRun *run, GError **error);
