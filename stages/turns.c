#include "stages/turns.h"

#include "engine/error.h"
#include "stages/index/ledger.h"

/* A queue that never has a job: runs announce themselves as its producers, and prunes as its consumers. */
#define TURNS_QUEUE "turns"
#define RUN DS_ROLE_PRODUCER
#define PRUNE DS_ROLE_CONSUMER

enum {
    GLANCE_MICROS = 200 * 1000,
    RENEW_MICROS = 1000 * 1000,
};

struct DsPruneTurn {
    DsJobs *jobs;
    GAsyncQueue *ended;
    GThread *renewer;
};

/* Each announces itself before it looks, so one of two sees the other. A prune then steps back, and a run does not. */
static gboolean wait_for_turn(const DsProject *project, DsRole role, GError **error)
{
    DsJobs *jobs = project->jobs;
    const char *queue = ds_ledger_queue(project, TURNS_QUEUE);
    for (gboolean first = TRUE;; first = FALSE) {
        DsQueueStat others;
        if (!jobs->renew(jobs, error) || !jobs->announce(jobs, queue, role, TRUE, error) ||
            !jobs->stat(jobs, queue, &others, error))
            return FALSE;
        if (!(role == RUN ? others.consumers : others.producers))
            return TRUE;
        if (role == PRUNE && !jobs->announce(jobs, queue, role, FALSE, error))
            return FALSE;
        if (project->settings->interrupted && *project->settings->interrupted)
            return ds_fail_interrupted(error);
        if (first)
            g_message("Waiting for %s to end", role == RUN ? "`ds prune`" : "a run on this project");
        g_usleep(GLANCE_MICROS);
    }
}

gboolean ds_turn_for_run(const DsProject *project, GError **error)
{
    return wait_for_turn(project, RUN, error);
}

/* A store that fails here also fails the prune's next commit. */
static gpointer keep_renewing(gpointer data)
{
    DsPruneTurn *turn = data;
    while (!g_async_queue_timeout_pop(turn->ended, RENEW_MICROS))
        turn->jobs->renew(turn->jobs, NULL);
    return NULL;
}

DsPruneTurn *ds_turn_for_prune(const DsProject *project, GError **error)
{
    if (!wait_for_turn(project, PRUNE, error))
        return NULL;
    DsPruneTurn *turn = g_new(DsPruneTurn, 1);
    *turn = (DsPruneTurn){project->jobs, g_async_queue_new()};
    turn->renewer = g_thread_new("lease", keep_renewing, turn);
    return turn;
}

void ds_prune_turn_free(DsPruneTurn *turn)
{
    g_async_queue_push(turn->ended, turn);
    g_thread_join(turn->renewer);
    g_async_queue_unref(turn->ended);
    g_free(turn);
}
