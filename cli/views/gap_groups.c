#include "cli/views/gap_groups.h"

#include "cli/output/safe.h"
#include "stages/extract/filter.h"
#include "stages/folders.h"

enum {
    MOST_FOLDERS_NAMED = 8,
};

typedef struct {
    DsGapGroup group;
    char *remedy;
    char *first_id;
    GPtrArray *folders;         /* borrowed from DsFolders */
    const char *const *choices; /* that those were all scanned with, likewise; NULL without one */
} Group;

typedef struct {
    Group *by_cause[DS_CAUSE_COUNT];
    GPtrArray *groups;
    const DsFolders *folders;
    guint examples;
} Grouping;

static void free_group(gpointer data)
{
    Group *self = data;
    g_ptr_array_unref(self->group.places);
    g_ptr_array_unref(self->group.reasons);
    g_ptr_array_unref(self->folders);
    g_free(self->group.command);
    g_free(self->remedy);
    g_free(self->first_id);
    g_free(self);
}

/* One command can serve only folders that were scanned alike. The next report names the others. */
static void add_folder(Group *self, const DsFolders *folders, const char *folder)
{
    if (self->folders->len == MOST_FOLDERS_NAMED || g_ptr_array_find(self->folders, folder, NULL))
        return;
    const char *const *choices = ds_folders_choices(folders, folder);
    if (!self->choices)
        self->choices = choices;
    if (g_strv_equal(choices, self->choices))
        g_ptr_array_add(self->folders, (gpointer)folder);
}

static gboolean add_gap(const DsListedGap *gap, gpointer data)
{
    Grouping *grouping = data;
    Group *self = grouping->by_cause[gap->cause];
    if (!self) {
        self = grouping->by_cause[gap->cause] = g_new(Group, 1);
        *self = (Group){{gap->cause, 0, g_ptr_array_new_with_free_func(g_free), g_ptr_array_new_with_free_func(g_free)},
                        g_strdup(gap->remedy),
                        g_strdup(gap->id),
                        g_ptr_array_new()};
        g_ptr_array_add(grouping->groups, self);
    }
    if (self->group.count++ < grouping->examples) {
        g_ptr_array_add(self->group.places, ds_place_text(gap->path, gap->location));
        g_ptr_array_add(self->group.reasons, g_strdup(gap->reason));
    }
    const char *folder = ds_folders_holder(grouping->folders, gap->path);
    if (folder)
        add_folder(self, grouping->folders, folder);
    return TRUE;
}

static void append_word(GString *command, const char *text)
{
    g_autofree char *word = ds_shell_word(text);
    g_string_append_printf(command, " %s", word);
}

/* What the user left out stays out, unless that is what is to be mended. */
static void append_choices(GString *command, const Group *self)
{
    for (const char *const *words = self->choices; words && words[0] && words[1]; words += 2) {
        if (self->group.cause != (g_str_equal(*words, "--followSymlinks") ? DS_CAUSE_LINK : DS_CAUSE_EXCLUDED)) {
            append_word(command, words[0]);
            append_word(command, words[1]);
        }
    }
}

static char *command_for(Group *self, const char *project_options)
{
    GString *command = g_string_new("ds");
    DsCause cause = self->group.cause;
    self->group.mends = self->remedy || cause == DS_CAUSE_CRASH;
    if (self->remedy && self->folders->len) {
        g_string_append(command, " index");
        for (guint i = 0; i < self->folders->len; i++)
            append_word(command, self->folders->pdata[i]);
    } else if (self->group.mends) {
        g_string_append_printf(command, " redo --cause %s", ds_cause_name(cause));
    } else if (self->first_id) {
        g_string_append_printf(command, " get %.*s -o FILE", DS_SHORT_ID, self->first_id);
    } else {
        g_string_append_printf(command, " report --cause %s --csv", ds_cause_name(cause));
    }
    if (self->group.mends)
        append_choices(command, self);
    if (self->remedy && *self->remedy)
        g_string_append_printf(command, " %s", self->remedy);
    return g_string_free(g_string_append(command, project_options), FALSE);
}

static int largest_first(gconstpointer a, gconstpointer b)
{
    const DsGapGroup *left = *(const DsGapGroup *const *)a;
    const DsGapGroup *right = *(const DsGapGroup *const *)b;
    return left->count == right->count ? (int)left->cause - (int)right->cause : left->count < right->count ? 1 : -1;
}

GPtrArray *ds_gap_groups(const DsArguments *arguments, const DsProject *project, const DsSelection *selection,
                         guint examples, GError **error)
{
    g_autoptr(DsFolders) folders = ds_folders_load(project->jobs, error);
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func(free_group);
    Grouping grouping = {.groups = groups, .folders = folders, .examples = examples};
    if (!folders || !ds_report_gaps(project, selection, add_gap, &grouping, error))
        return NULL;
    g_autofree char *options = ds_arguments_project_options(arguments);
    for (guint i = 0; i < groups->len; i++)
        ((Group *)groups->pdata[i])->group.command = command_for(groups->pdata[i], options);
    g_ptr_array_sort(groups, largest_first);
    return g_steal_pointer(&groups);
}
