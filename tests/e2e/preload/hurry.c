/* Makes GLib's monotonic clock run fast, so that a small folder is read with the yields and commits of a large one. */
#include <stdint.h>
#include <unistd.h>

#include "tests/e2e/preload/interpose.h"

enum {
    SPEED = 20
};

static _Thread_local int waiting;

INTERPOSE(int64_t, g_get_monotonic_time, void)
{
    return NEXT(g_get_monotonic_time)() * (waiting ? 1 : SPEED);
}

/* The main thread only renews leases and shows progress, so it sleeps as long as ever. */
INTERPOSE(int, g_cond_wait_until, void *condition, void *mutex, int64_t end)
{
    waiting = 1;
    int64_t now = interposed_g_get_monotonic_time();
    int woken =
        NEXT(g_cond_wait_until)(condition, mutex, now + (end - now * SPEED) / (gettid() == getpid() ? 1 : SPEED));
    waiting = 0;
    return woken;
}
