#include "stages/nlp/tasks.h"

#include <string.h>

#include "engine/error.h"
#include "engine/lock.h"
#include "engine/pack.h"
#include "stages/nlp/tagger.h"

/* Documents between two syncs, so that a task that is cut short keeps most of its work. */
#define SLICE 128

typedef struct {
    DsStage stage;
    const DsProject *project; /* whose job store holds the tasks */
    GMutex lock;
    GHashTable *taggers; /* by pipeline */
} Tasks;

static DsTagger *tagger_for(Tasks *tasks, const char *pipeline, GError **error)
{
    DS_HOLD(&tasks->lock);
    DsTagger *tagger = g_hash_table_lookup(tasks->taggers, pipeline);
    if (tagger)
        return tagger;
    tagger = ds_tagger_new(pipeline, tasks->project, error);
    if (tagger)
        g_hash_table_insert(tasks->taggers, g_strdup(pipeline), tagger);
    return tagger;
}

static gboolean tag_in_slices(DsTagger *tagger, DsIndex *index, const msgpack_object *task, DsRun *run, GError **error)
{
    g_auto(GStrv) references = ds_field_strings(task, "references");
    for (char **next = references; next && *next;) {
        const char *slice[SLICE + 1] = {NULL};
        for (guint i = 0; i < SLICE && *next; i++)
            slice[i] = *next++;
        if (!ds_tagger_tag(tagger, index, slice, (gsize)ds_field_int(task, "maxTextLength"), run, error) ||
            !index->sync(index, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean prepare(DsStage *stage, DsBatch *batch, GError **error)
{
    Tasks *tasks = (Tasks *)stage;
    g_auto(DsUnpacked) unpacked = {0};
    const msgpack_object *task = ds_unpack_bytes(&unpacked, batch->tasks[0]->job->payload);
    g_autofree char *name = ds_field_string(task, "project");
    g_autofree char *pipeline = ds_field_string(task, "pipeline");
    g_autofree char *address = ds_field_string(task, "elasticsearchAddress");
    if (!name || !g_ascii_isalnum(*name) || strchr(name, '/') || !pipeline) {
        g_warning("%s held something that is no task; it is dropped", stage->queues[0]);
        return TRUE;
    }

    DsSettings settings = *tasks->project->settings;
    settings.project = name;
    if (!settings.elasticsearch_address) {
        /* A key goes only to an address that this process was given. */
        settings.elasticsearch_api_key = NULL;
        settings.elasticsearch_address = address;
    }
    DsTagger *tagger = tagger_for(tasks, pipeline, error);
    g_autoptr(DsProject) project = tagger ? ds_project_open(&settings, DS_PROJECT_INDEX, error) : NULL;
    return project && tag_in_slices(tagger, project->index, task, batch->run, error);
}

static gboolean end(DsStage *stage, GError **error)
{
    GHashTableIter taggers;
    g_hash_table_iter_init(&taggers, ((Tasks *)stage)->taggers);
    for (gpointer tagger = NULL; g_hash_table_iter_next(&taggers, NULL, &tagger);)
        ds_tagger_report(tagger);
    return TRUE;
}

static void free_stage(DsStage *stage)
{
    g_hash_table_unref(((Tasks *)stage)->taggers);
    g_free(stage);
}

DsStage *ds_nlp_tasks_stage_new(DsProject *project, guint parallelism)
{
    Tasks *tasks = g_new0(Tasks, 1);
    tasks->project = project;
    tasks->taggers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)ds_tagger_free);
    tasks->stage = (DsStage){
        .name = ds_stage_name(DS_STAGE_BATCHNLP),
        .queues = {ds_project_queue(project, DS_STAGE_BATCHNLP)},
        .batch_size = 1,
        .parallelism = parallelism,
        .prepare = prepare,
        .end = end,
        .free = free_stage,
    };
    return &tasks->stage;
}
