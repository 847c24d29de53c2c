#include <sys/statvfs.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/output/figures.h"
#include "cli/output/safe.h"
#include "cli/output/terminal.h"
#include "engine/error.h"
#include "engine/reach.h"
#include "stages/extract/inventory.h"
#include "stages/extract/ocr/models.h"
#include "stages/nlp/helper.h"
#include "stages/project.h"
#include "store/json.h"

#define LITTLE_SPACE (G_GUINT64_CONSTANT(5) * 1000 * 1000 * 1000)

typedef enum {
    OK,
    ABSENT, /* and not needed for indexing */
    WARNING,
    PROBLEM,
} Verdict;

static const struct {
    const char *name;
    DsStyle style;
} verdicts[] = {
    [OK] = {"ok", DS_STYLE_GOOD},
    [ABSENT] = {"absent", DS_STYLE_DIM},
    [WARNING] = {"warning", DS_STYLE_WARNING},
    [PROBLEM] = {"problem", DS_STYLE_BAD},
};

typedef struct {
    const DsSettings *settings;
    gboolean json;
    guint problems;
} Doctor;

G_GNUC_PRINTF(4, 5) static void say(Doctor *doctor, const char *subject, Verdict verdict, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *detail = ds_hide_credentials(raw);
    doctor->problems += verdict == PROBLEM;
    if (doctor->json) {
        g_autoptr(GString) line = g_string_new("{");
        ds_json_member(line, "subject", subject);
        ds_json_member(line, "verdict", verdicts[verdict].name);
        ds_json_member(line, "detail", detail);
        printf("%s}\n", line->str);
    } else {
        g_autofree char *safe = ds_safe_line(detail);
        printf("%s%-9s%s%-13s", ds_style(stdout, verdicts[verdict].style), verdicts[verdict].name,
               ds_style(stdout, DS_STYLE_PLAIN), subject);
        ds_print_wrapped(safe, 9 + 13);
    }
    fflush(stdout);
}

static void check_workers(Doctor *doctor)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *formats = ds_inventory_of_formats(doctor->settings->worker_memory, &error);
    if (!formats) {
        say(doctor, "Formats", PROBLEM, "%s", error->message);
        return;
    }
    say(doctor, "Formats", OK, "%s", formats);
    DsReachMeans means = ds_reach_means();
    if (means != DS_REACH_UNLIMITED)
        say(doctor, "Confinement", OK, "seccomp and %s: parsers reach no network, program or file of yours",
            means == DS_REACH_BY_LANDLOCK ? "Landlock" : "a mount namespace");
    else
        say(doctor, "Confinement", WARNING,
            "seccomp alone: parsers reach no network or program, but could read and change your files, since the "
            "kernel has no Landlock and " DS_UNLIMITED_REACH_VARIABLE " is set");
}

static void check_ocr(Doctor *doctor)
{
    g_autoptr(GError) error = NULL;
    if (!ds_ocr_check_languages(doctor->settings->ocr_language, &error)) {
        say(doctor, "OCR", PROBLEM, "%s", error->message);
        return;
    }
    g_auto(GStrv) languages = ds_ocr_installed_languages();
    g_autofree char *list = g_strjoinv(", ", languages);
    say(doctor, "OCR", OK, "%s; add others with `apt install tesseract-ocr-CODE`", list);
}

static void check_pipelines(Doctor *doctor)
{
    say(doctor, "EMAIL", OK, "built in");
    for (const DsLibrary *library = ds_libraries; library->name; library++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(DsHelper) helper = ds_helper_start(library, doctor->settings->nlp_dir, NULL, NULL, &error);
        g_autofree char *languages = helper ? g_strjoinv(", ", (GStrv)ds_helper_languages(helper)) : NULL;
        say(doctor, library->name, helper ? OK : ABSENT, "%s", helper ? languages : error->message);
    }
}

static void check_disk(Doctor *doctor)
{
    const char *state_dir = doctor->settings->state_dir;
    g_autofree char *existing = g_strdup(state_dir);
    struct statvfs volume;
    while (statvfs(existing, &volume) != 0) {
        g_autofree char *child = g_steal_pointer(&existing);
        existing = g_path_get_dirname(child);
    }
    guint64 space = (guint64)volume.f_bavail * volume.f_frsize;
    if (!g_file_test(existing, G_FILE_TEST_IS_DIR) || access(existing, W_OK | X_OK) != 0)
        say(doctor, "Disk", PROBLEM, "cannot write in %s; give another --stateDir", existing);
    else
        say(doctor, "Disk", space < LITTLE_SPACE ? WARNING : OK, "%s free for %s%s", ds_format_size(space).text,
            state_dir, space < LITTLE_SPACE ? "; make room, or give another --stateDir" : "");
}

/* Opens the backend and asks it something. */
static void check_backend(Doctor *doctor, const char *subject, DsProjectNeeds needs, const char *where)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(DsProject) project = ds_project_open(doctor->settings, needs, &error);
    guint64 documents = 0;
    DsQueueStat queue;
    if (project && project->index && project->index->count(project->index, NULL, &documents, &error))
        say(doctor, subject, OK, "%s: %s document%s in %s", where, ds_format_count(documents).text,
            ds_plural(documents), doctor->settings->project);
    else if (project && project->jobs &&
             project->jobs->stat(project->jobs, ds_project_queue(project, DS_STAGE_INDEX), &queue, &error))
        say(doctor, subject, OK, "%s: %s file%s queued", where, ds_format_count(queue.ready).text,
            ds_plural(queue.ready));
    else if (g_error_matches(error, DS_ERROR, DS_ERROR_NOT_FOUND))
        say(doctor, subject, OK, "%s: no project %s yet", where, doctor->settings->project);
    else
        say(doctor, subject, PROBLEM, "%s", error->message);
}

static gboolean run(const DsArguments *arguments, GError **error)
{
    const DsSettings *settings = &arguments->settings;
    Doctor doctor = {settings, arguments->json};
    check_workers(&doctor);
    check_ocr(&doctor);
    check_disk(&doctor);
    check_backend(&doctor, "Job store", DS_PROJECT_JOBS,
                  settings->queue_type == DS_JOBS_REDIS ? settings->redis_address : "LMDB");
    check_backend(&doctor, "Index", DS_PROJECT_INDEX,
                  settings->elasticsearch_address ? settings->elasticsearch_address : "embedded");
    check_pipelines(&doctor);
    return doctor.problems == 0 ||
           ds_fail(error, DS_ERROR_FAILED, "found %u problem%s", doctor.problems, ds_plural(doctor.problems));
}

const DsCommand ds_command_doctor = {
    .name = "doctor",
    .summary = "Say what is installed, what is missing, and what to do about it",
    .description = "Starts a confined worker and each NLP pipeline, and asks the backends that the options name. It "
                   "exits 1 if something that indexing needs does not work.",
    .examples = "ds doctor\n"
                "ds doctor --ocrLanguage eng+ukr --elasticsearchAddress http://HOST:9200",
    .groups = DS_OPTIONS_PROJECT,
    .options = "json ocrLanguage workerMemory nlpDir",
    .run = run,
};
