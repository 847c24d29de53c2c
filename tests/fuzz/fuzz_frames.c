/* What a supervisor parses of a worker's frames and of the job store's rows. */
#include "stages/index/ledger.h"
#include "store/document_json.h"

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size);
const char *__asan_default_options(void); // NOLINT

/* msgpack reserves the room that an array claims, touches only what is there, and fails cleanly if it is refused. */
const char *__asan_default_options(void) // NOLINT
{
    return "allocator_may_return_null=1:max_allocation_size_mb=128";
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size)
{
    g_autoptr(DsDocument) document = ds_document_unpack(data, size);
    if (document && document->content_type && document->language && document->root_id && document->path) {
        g_autoptr(GString) json = g_string_new(NULL);
        ds_document_json(json, document);
    }
    g_autoptr(GBytes) bytes = g_bytes_new(data, size);
    g_autoptr(DsRequest) request = ds_request_unpack(bytes);
    if (request)
        g_bytes_unref(ds_request_pack(request));
    g_bytes_unref(ds_gap_row_moved(bytes, "/path"));
    DsEntry entry;
    ds_ledger_unpack_entry(&(DsLedger){0}, bytes, &entry);
    return 0;
}
