#include "stages/extract/inventory.h"

#include "engine/error.h"
#include "engine/worker.h"

char *ds_inventory_of_formats(gint64 worker_memory, GError **error)
{
    g_autoptr(GBytes) nothing = g_bytes_new_static("", 1);
    DsConfinement confinement = {worker_memory, .loads_first = TRUE};
    g_autoptr(DsWorker) worker = ds_worker_start(DS_INVENTORY_ROLE, nothing, &confinement, error);
    if (!worker)
        return NULL;
    ds_worker_request(worker, nothing, -1);
    DsFrame frame;
    DsWorkerEvent event = DS_WORKER_BUSY;
    while (event == DS_WORKER_BUSY)
        event = ds_worker_wait(worker, &frame, error);
    if (event == DS_WORKER_FRAME)
        return g_utf8_make_valid((const char *)frame.data, (gssize)frame.size);
    if (event != DS_WORKER_REFUSED)
        ds_fail(error, DS_ERROR_FAILED, "ds-worker died as it started; install Docsieve again");
    return NULL;
}
