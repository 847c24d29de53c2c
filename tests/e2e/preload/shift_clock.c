/* Adds the seconds that the file CLOCK_SHIFT holds to the time of day, so that a test can set the clock of a run. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <time.h>

#include "tests/e2e/preload/interpose.h"

static long shift(void)
{
    char text[32] = "";
    FILE *file = fopen(getenv("CLOCK_SHIFT"), "re");
    if (!file)
        abort();
    long seconds = fgets(text, sizeof text, file) ? strtol(text, NULL, 10) : 0;
    fclose(file);
    return seconds;
}

INTERPOSE(int, clock_gettime, clockid_t clock, struct timespec *now)
{
    int status = NEXT(clock_gettime)(clock, now);
    if (clock == CLOCK_REALTIME)
        now->tv_sec += shift();
    return status;
}

INTERPOSE(int, gettimeofday, struct timeval *now, void *zone)
{
    int status = NEXT(gettimeofday)(now, zone);
    now->tv_sec += shift();
    return status;
}

INTERPOSE(time_t, time, time_t *copy)
{
    time_t now = NEXT(time)(NULL) + shift();
    if (copy)
        *copy = now;
    return now;
}
