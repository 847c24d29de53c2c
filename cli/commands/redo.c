#include "stages/index/redo.h"

#include <stdio.h>

#include "cli/output/figures.h"
#include "cli/output/safe.h"
#include "cli/run/run.h"
#include "cli/views/selection.h"
#include "engine/error.h"
#include "stages/extract/filter.h"

typedef struct {
    gboolean listed;
    guint64 count;
} Marks;

static void note_mark(const char *path, const char *location, gpointer data)
{
    Marks *marks = data;
    marks->count++;
    if (!marks->listed)
        return;
    g_autofree char *place = ds_place_text(path, location);
    g_autofree char *line = ds_safe_line(place);
    puts(line);
}

static gboolean mark(const DsArguments *arguments, Marks *marks, GError **error)
{
    g_autoptr(DsProject) project = ds_project_open(&arguments->settings, DS_PROJECT_JOBS | DS_PROJECT_INDEX, error);
    DsSelection selection;
    g_autoptr(DsDocument) item = NULL;
    return project && ds_selection_from(arguments, project, &selection, &item, error) &&
           ds_redo_mark(project, &selection, arguments->dry_run, note_mark, marks, error);
}

static gboolean run(const DsArguments *arguments, GError **error)
{
    if (!arguments->cause && !arguments->type && !arguments->path && !arguments->id)
        return ds_fail(error, DS_ERROR_USAGE, "say what to read again, with --cause, --type, --path or --id");
    Marks marks = {arguments->dry_run};
    if (!mark(arguments, &marks, error))
        return FALSE;
    fflush(stdout);
    g_message("%s item%s %s read again.", ds_format_count(marks.count).text, ds_plural(marks.count),
              arguments->dry_run ? "would be" : "will be");
    DsSettings settings = arguments->settings;
    settings.stages = 1 << DS_STAGE_INDEX;
    return arguments->dry_run || !marks.count || ds_run_stages(arguments, &settings, error);
}

const DsCommand ds_command_redo = {
    .name = "redo",
    .summary = "Read some items again",
    .description =
        "`ds index` retries by itself each gap whose cause may have gone. This reads the selected items again "
        "in any case, with all that is inside them, under the options given here: repeat the --passwordFile "
        "and limits that they need. With --cause it takes gaps; otherwise any document.",
    .examples = "ds redo --cause crash\nds redo --type application/pdf --ocrStrategy OCR_ONLY --dryRun",
    .groups = DS_OPTIONS_READING | DS_OPTIONS_PROJECT,
    .options = "dryRun " DS_SELECTION_OPTIONS,
    .run = run,
};
