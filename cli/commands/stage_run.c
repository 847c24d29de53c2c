#include "cli/run/run.h"
#include "engine/error.h"
#include "stages/projects.h"

static gboolean run(const DsArguments *arguments, GError **error)
{
    DsSettings settings = arguments->settings;
    if (!settings.stages && settings.create_index) {
        settings.project = settings.create_index;
        settings.data_source_url = NULL;
        return ds_projects_create(&settings, NULL, TRUE, error);
    }
    if (!settings.stages)
        return ds_fail(error, DS_ERROR_USAGE, "no stages given; add --stages SCAN,INDEX or another list");
    return ds_run_stages(arguments, &settings, error);
}

const DsCommand ds_command_stage_run = {
    .name = "stage run",
    .summary = "Run stages of the pipeline, with Datashare's options",
    .description = "The stages run in their own order, whatever the order typed, and overlap. Each takes its jobs from "
                   "the queue QUEUENAME:STAGE and feeds the next. Several runs may share a project, and with Redis "
                   "several machines.\n\n"
                   "Datashare's legacy form, `ds --mode CLI --stages LIST`, means the same.",
    .examples = "ds stage run --stages SCAN,INDEX --dataDir ~/leak\n"
                "ds stage run --stages ENQUEUEIDX,NLP --nlpPipeline EMAIL\n"
                "ds stage run --stages INDEX --queueType REDIS --redisAddress redis://HOST:6379 \\\n"
                "    --elasticsearchAddress http://HOST:9200",
    .groups = DS_OPTIONS_READING | DS_OPTIONS_STAGES | DS_OPTIONS_PROJECT,
    .run = run,
};
