#include "engine/parallel.h"

enum {
    DISK_THREADS = 16,
};

typedef struct {
    void (*work)(guint number, gpointer data);
    gpointer data;
    gint count, next;
} Parallel;

static gpointer work_until_done(gpointer data)
{
    Parallel *parallel = data;
    for (gint number; (number = g_atomic_int_add(&parallel->next, 1)) < parallel->count;)
        parallel->work(number, parallel->data);
    return NULL;
}

void ds_in_threads(const char *name, guint threads, guint count, void (*work)(guint number, gpointer data),
                   gpointer data)
{
    Parallel parallel = {.work = work, .data = data, .count = (gint)count};
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    guint wanted = MIN(count, threads);
    for (guint i = 0; wanted > 1 && i < wanted; i++) {
        GThread *thread = g_thread_try_new(name, work_until_done, &parallel, NULL);
        if (thread)
            g_ptr_array_add(others, thread);
    }
    if (!others->len)
        work_until_done(&parallel);
    for (guint i = 0; i < others->len; i++)
        g_thread_join(others->pdata[i]);
}

typedef struct {
    const GPtrArray *items;
    DsActFunc act;
    gpointer data;
    GError *error;
} Acts;

static void act_on(guint number, gpointer data)
{
    Acts *acts = data;
    GError *error = NULL;
    if (!acts->act(acts->items->pdata[number], acts->data, &error) &&
        !g_atomic_pointer_compare_and_exchange(&acts->error, NULL, error))
        g_error_free(error);
}

gboolean ds_each_on_disk(const GPtrArray *items, DsActFunc act, gpointer data, GError **error)
{
    Acts acts = {items, act, data};
    ds_in_threads("disk", DISK_THREADS, items->len, act_on, &acts);
    if (acts.error)
        g_propagate_error(error, acts.error);
    return !acts.error;
}
