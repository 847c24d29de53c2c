/* Named places where a test can make the process fail. */
#pragma once

#include <glib.h>

/* With DS_FAULT=NAME or NAME:N in the environment, the Nth arrival here kills the process group with SIGKILL.
 * With DS_PAUSE=NAME:FIFO, the first thread to arrive waits until it has read that FIFO to its end. */
void ds_fault_point(const char *name);

/* With DS_WORKER_FAULT=crash:NAME,hang:NAME,memory:NAME,slow:NAME, a worker misbehaves in that way on the item of that
 * name. */
void ds_fault_item(const char *name);
