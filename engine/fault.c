#include "engine/fault.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

static void hold_if_asked(const char *name)
{
    static gint arrivals;
    const char *wanted = g_getenv("DS_PAUSE");
    if (!wanted || !g_str_has_prefix(wanted, name) || wanted[strlen(name)] != ':' || g_atomic_int_add(&arrivals, 1))
        return;
    g_autofree char *nothing = NULL;
    g_file_get_contents(wanted + strlen(name) + 1, &nothing, NULL, NULL);
}

void ds_fault_point(const char *name)
{
    static gint arrivals;
    hold_if_asked(name);
    const char *wanted = g_getenv("DS_FAULT");
    if (!wanted || !g_str_has_prefix(wanted, name))
        return;
    const char *rest = wanted + strlen(name);
    if (*rest && *rest != ':')
        return;
    gint64 fatal_arrival = *rest ? g_ascii_strtoll(rest + 1, NULL, 10) : 1;
    if (g_atomic_int_add(&arrivals, 1) + 1 == fatal_arrival)
        kill(0, SIGKILL);
}

static gboolean is_listed(GStrv faults, const char *kind, const char *name)
{
    g_autofree char *fault = g_strconcat(kind, ":", name, NULL);
    return g_strv_contains((const char *const *)faults, fault);
}

void ds_fault_item(const char *name)
{
    const char *wanted = g_getenv("DS_WORKER_FAULT");
    if (!wanted)
        return;
    g_auto(GStrv) faults = g_strsplit(wanted, ",", 0);
    if (is_listed(faults, "crash", name))
        abort();
    if (is_listed(faults, "slow", name))
        g_usleep(G_USEC_PER_SEC);
    if (is_listed(faults, "hang", name))
        for (;;)
            g_usleep(G_USEC_PER_SEC);
    if (is_listed(faults, "memory", name))
        for (;;)
            memset(g_malloc(64 << 20), 1, 64 << 20);
}
