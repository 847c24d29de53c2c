#include "stages/index/prune.h"
#include "cli/command.h"
#include "cli/output/figures.h"
#include "cli/output/safe.h"
#include "cli/output/table.h"

static const struct {
    const char *word;
    const char *meaning;
} actions[DS_PRUNE_ACTION_COUNT] = {
    [DS_PRUNE_DROPPED] = {"drop", "dropped, with what they held"},
    [DS_PRUNE_INHERITED] = {"move", "taken over by a copy"},
    [DS_PRUNE_FORGOTTEN] = {"forget", "forgotten, being copies or never read"},
    [DS_PRUNE_TAGGED] = {"keep", "kept for their tags"},
    [DS_PRUNE_BUSY] = {"keep", "kept, since they are still being read; finish the run first"},
    [DS_PRUNE_UNMOUNTED] = {"keep", "kept, since their folder is missing and may be unplugged; if it is gone for good, "
                                    "make an empty one in its place"},
    [DS_PRUNE_SUPERSEDED] = {"drop", "dropped"},
    [DS_PRUNE_SUPERSEDED_KEPT] = {"keep",
                                  "kept, since they have tags or more than the new ones, or a run is unfinished"},
};

static void note_action(DsPruneAction action, const char *path, gpointer counts)
{
    ((guint64 *)counts)[action]++;
    g_autofree char *line = ds_safe_line(path);
    if (action != DS_PRUNE_UNMOUNTED)
        printf("%-6s %s\n", actions[action].word, line);
}

static void summarise(const guint64 *counts, DsPruneAction first, DsPruneAction end, const char *thing,
                      const char *what_happened, gboolean dry_run)
{
    guint64 stale = 0;
    g_autoptr(DsTable) table = ds_table_new("rl", 2);
    for (DsPruneAction action = first; action < end; action++) {
        stale += counts[action];
        if (counts[action])
            ds_table_row(table, ds_format_count(counts[action]).text, actions[action].meaning);
    }
    g_message("%s %s%s %s%s", ds_format_count(stale).text, thing, stale == 1 ? " has" : "s have", what_happened,
              !stale    ? "."
              : dry_run ? ". Without --dryRun they would be:"
                        : ":");
    ds_table_print(table, stderr);
}

static gboolean run(const DsArguments *arguments, GError **error)
{
    g_autoptr(DsProject) project = ds_project_open(&arguments->settings, DS_PROJECT_JOBS | DS_PROJECT_INDEX, error);
    guint64 counts[DS_PRUNE_ACTION_COUNT] = {0};
    if (!project || !ds_prune(project, arguments->path, arguments->dry_run, note_action, counts, error))
        return FALSE;
    fflush(stdout);
    summarise(counts, 0, DS_PRUNE_SUPERSEDED, "file", "changed or gone", arguments->dry_run);
    if (counts[DS_PRUNE_SUPERSEDED] || counts[DS_PRUNE_SUPERSEDED_KEPT])
        summarise(counts, DS_PRUNE_SUPERSEDED, DS_PRUNE_ACTION_COUNT, "document", "been read again under a new id",
                  arguments->dry_run);
    return TRUE;
}

const DsCommand ds_command_prune = {
    .name = "prune",
    .summary = "Drop the documents of files that have changed or gone",
    .description = "A run never deletes a document; this does. A copy that survives takes the documents over. Those "
                   "with tags are kept, and so is everything from a folder that is missing as a whole. It also drops "
                   "a document that was read again under a new id.",
    .examples = "ds prune --dryRun\nds prune --path ~/leak/drafts",
    .groups = DS_OPTIONS_PROJECT,
    .options = "dryRun path",
    .run = run,
};
