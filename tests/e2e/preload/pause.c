/* Stops `ds` with SIGSTOP in the middle of one stage's work, so that a test can kill it there however loaded the
 * machine is. Progress is counted in steps: the calls by which that stage's threads read, write and sync.
 *
 * PAUSE_STAGE names the stage. `ds push` has none, so "push" counts from its first bulk request. PAUSE_STEPS lists the
 * steps to stop before, in rising order. Without it, a program that ends prints how many steps each stage took. */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

#include "tests/e2e/preload/interpose.h"

static const char *const stages[] = {"",      "push",       "SCAN",       "SCANIDX", "DEDUPLICATE",
                                     "INDEX", "ENQUEUEIDX", "CATEGORIZE", "NLP",     "ARTIFACT"};

enum {
    NONE,
    PUSH,
    STAGE_COUNT = sizeof stages / sizeof *stages,
};

static atomic_long steps[STAGE_COUNT];
static _Thread_local int own_stage;

/* A stage's first thread bears its name, and all that it starts belong to it too. */
static int find_stage(void)
{
    char name[16];
    if (!own_stage && prctl(PR_GET_NAME, name) == 0)
        for (int stage = PUSH + 1; stage < STAGE_COUNT; stage++)
            if (strcmp(name, stages[stage]) == 0)
                own_stage = stage;
    return own_stage;
}

static void step(void)
{
    int stage = find_stage();
    long number = ++steps[stage];
    char *rest = getenv("PAUSE_STEPS");
    const char *wanted = getenv("PAUSE_STAGE");
    while (rest && *rest && wanted && strcmp(wanted, stages[stage]) == 0)
        if (strtol(rest, &rest, 10) == number)
            raise(SIGSTOP);
}

__attribute__((destructor)) static void print_steps(void)
{
    for (int stage = PUSH; stage < STAGE_COUNT && !getenv("PAUSE_STEPS"); stage++)
        if (steps[stage])
            fprintf(stderr, "steps %s %ld\n", stages[stage], (long)steps[stage]);
}

typedef struct {
    void *(*function)(void *);
    void *data;
    int stage;
} Birth;

static void *inherit_stage(void *data)
{
    Birth birth = *(Birth *)data;
    free(data);
    own_stage = birth.stage;
    return birth.function(birth.data);
}

INTERPOSE(int, pthread_create, pthread_t *thread, const pthread_attr_t *manner, void *(*function)(void *), void *data)
{
    Birth *birth = malloc(sizeof *birth);
    *birth = (Birth){function, data, find_stage()};
    return NEXT(pthread_create)(thread, manner, inherit_stage, birth);
}

INTERPOSE(long, send, int socket, const void *data, size_t size, int flags)
{
    if (!find_stage() && memmem(data, size, "/_bulk", strlen("/_bulk")))
        own_stage = PUSH;
    step();
    return NEXT(send)(socket, data, size, flags);
}

/* None of these has more than four arguments, and each of those fits a register. */
#define STEP(name)                                        \
    INTERPOSE(long, name, long a, long b, long c, long d) \
    {                                                     \
        step();                                           \
        return NEXT(name)(a, b, c, d);                    \
    }

STEP(fdatasync)
STEP(fstatat64)
STEP(fsync)
STEP(pread64)
STEP(pwrite)
STEP(pwrite64)
STEP(read)
STEP(recv)
STEP(rename)
STEP(sendmsg)
STEP(write)
STEP(writev)
