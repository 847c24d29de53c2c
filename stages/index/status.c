#include "stages/index/status.h"

#include <time.h>

#include "stages/extract/request.h"
#include "stages/index/ledger.h"
#include "store/jobs/admin.h"

enum {
    SECONDS_TO_PRESUME_DEAD = 5,
    MOST_PARTS_LOOKED_AT = 100 * 1000,
};

static void free_container(gpointer data)
{
    DsOpenContainer *container = data;
    g_free(container->path);
    g_free(container->location);
    g_free(container);
}

void ds_status_clear(DsStatus *status)
{
    g_clear_pointer(&status->queues, g_array_unref);
    g_clear_pointer(&status->activities, g_array_unref);
    g_clear_pointer(&status->containers, g_ptr_array_unref);
}

static gboolean add_run(const char *key, GBytes *value, gpointer data)
{
    DsStatus *status = data;
    g_auto(DsUnpacked) unpacked = {0};
    const msgpack_object *record = ds_unpack_bytes(&unpacked, value);
    /* The clock may have been set back since a run died. */
    if (ABS(time(NULL) - ds_field_int(record, "time")) > SECONDS_TO_PRESUME_DEAD)
        return TRUE;
    status->runs++;
    msgpack_object_array items = ds_field_array(record, "items");
    for (guint32 i = 0; i < items.size; i++) {
        DsActivity activity = {ds_field_string(&items.ptr[i], "label"), (double)ds_field_int(&items.ptr[i], "seconds")};
        g_array_append_val(status->activities, activity);
    }
    return TRUE;
}

typedef struct {
    DsStatus *status;
    GHashTable *by_id;
    guint looked_at;
} PartSearch;

static gboolean add_parts(GBytes *payload, guint64 token, gpointer data)
{
    PartSearch *search = data;
    g_autoptr(DsRequest) request = ds_request_unpack(payload);
    for (guint i = 0; request && i < request->parts->len; i++) {
        const DsPart *part = request->parts->pdata[i];
        if (part->kind != DS_PART_CHILDREN)
            continue;
        DsOpenContainer *container = g_hash_table_lookup(search->by_id, part->id);
        if (!container) {
            container = g_new(DsOpenContainer, 1);
            *container = (DsOpenContainer){g_strdup(request->path), g_strdup(part->location)};
            g_hash_table_insert(search->by_id, g_strdup(part->id), container);
            g_ptr_array_add(search->status->containers, container);
        }
        container->parts++;
        guint64 end = MIN(part->to, part->extent);
        container->left += part->extent ? (double)(end - MIN(part->from, end)) / (double)part->extent : -1;
    }
    return ++search->looked_at < MOST_PARTS_LOOKED_AT;
}

static gboolean read_queues(const DsProject *project, DsStatus *status, GError **error)
{
    status->queues = project->jobs->admin->list(project->jobs, error);
    for (guint i = status->queues ? status->queues->len : 0; i--;) {
        const DsCollection *queue = &g_array_index(status->queues, DsCollection, i);
        gboolean of_another_index = g_str_has_prefix(queue->name, DS_OWN_QUEUE_PREFIX) &&
                                    !g_str_has_prefix(queue->name, ds_ledger_queue(project, ""));
        if (queue->kind != DS_COLLECTION_QUEUE || of_another_index) {
            g_array_remove_index(status->queues, i);
            continue;
        }
        status->claimed += queue->claimed;
        if (queue->name != ds_project_queue(project, DS_STAGE_NLP) || queue->claimed)
            status->queued += queue->size;
    }
    return status->queues != NULL;
}

gboolean ds_status_read(const DsProject *project, DsStatus *status, GError **error)
{
    DsJobs *jobs = project->jobs;
    status->activities = ds_activities_new();
    status->containers = g_ptr_array_new_with_free_func(free_container);
    g_autoptr(GHashTable) by_id = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const char *parts = ds_ledger_queue(project, DS_PARTS_QUEUE);
    if (!read_queues(project, status, error) || !jobs->scan(jobs, DS_ACTIVITY_TABLE, "", add_run, status, error) ||
        !jobs->admin->scan_queue(jobs, parts, add_parts, &(PartSearch){status, by_id}, error))
        return FALSE;
    ds_activities_sort(status->activities);
    return !project->index || ds_coverage_measure(project, &status->coverage, error);
}
