#include "cli/options/values.h"

#include <string.h>

#include "cli/options/suggest.h"
#include "engine/error.h"
#include "stages/project.h"
#include "store/language.h"

#define FIELD(type) G_STRUCT_MEMBER(type, arguments, option->field)
#define MAX_PROJECT_NAME 200

typedef struct {
    const char *suffix;
    gint64 factor;
} Unit;

static const Unit no_units[] = {{"", 1}, {NULL}};
static const Unit size_units[] = {{"", 1}, {"K", 1 << 10}, {"M", 1 << 20}, {"G", 1 << 30}, {NULL}};
static const Unit time_units[] = {{"", 1},        {"ms", 1},       {"s", 1000}, {"m", 60000},
                                  {"h", 3600000}, {"d", 86400000}, {NULL}};

char *ds_absolute_path(const char *path)
{
    gboolean from_home = g_str_equal(path, "~") || g_str_has_prefix(path, "~/");
    g_autofree char *base = from_home        ? g_strdup(g_get_home_dir())
                            : path[0] == '/' ? g_strdup("")
                                             : g_get_current_dir();
    g_autofree char *joined = g_strconcat(base, "/", path + from_home, NULL);
    g_auto(GStrv) names = g_strsplit(joined, "/", -1);
    GString *result = g_string_new(NULL);
    for (char **name = names; *name; name++) {
        if (g_str_equal(*name, "") || g_str_equal(*name, "."))
            continue;
        gboolean steps_back = g_str_equal(*name, "..") && !g_str_has_suffix(result->str, "/..") &&
                              !g_file_test(result->str, G_FILE_TEST_IS_SYMLINK);
        if (!steps_back)
            g_string_append_printf(result, "/%s", *name);
        else if (result->len > 0)
            g_string_truncate(result, (gsize)(strrchr(result->str, '/') - result->str));
    }
    if (result->len == 0)
        g_string_append_c(result, '/');
    return g_string_free(result, FALSE);
}

static gboolean read_boolean(const char *text, gboolean *value, GError **error)
{
    *value = g_ascii_strcasecmp(text, "true") == 0;
    return *value || g_ascii_strcasecmp(text, "false") == 0 || ds_fail(error, DS_ERROR_USAGE, "expected true or false");
}

static gboolean parse_boolean(const DsOption *option, const char *text, DsArguments *arguments, GError **error)
{
    return read_boolean(text, &FIELD(gboolean), error);
}

static gboolean parse_text(const DsOption *option, const char *text, DsArguments *arguments, GError **error)
{
    FIELD(const char *) = text;
    return TRUE;
}

static gboolean parse_path(const DsOption *option, const char *text, DsArguments *arguments, GError **error)
{
    if (!*text)
        return ds_fail(error, DS_ERROR_USAGE, "expected a path");
    FIELD(const char *) = ds_arguments_keep(arguments, ds_absolute_path(text));
    return TRUE;
}

static gboolean parse_list(const DsOption *option, const char *text, DsArguments *arguments, GError **error)
{
    GPtrArray *list = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    for (char **earlier = FIELD(char **); earlier && *earlier; earlier++)
        g_ptr_array_add(list, *earlier);
    g_ptr_array_add(list, (gpointer)text);
    FIELD(char **) = ds_arguments_keep(arguments, g_ptr_array_free(list, FALSE));
    return TRUE;
}

static gboolean read_number(const DsOption *option, const char *text, const Unit *units, const char *expected,
                            gint64 *value, GError **error)
{
    char *suffix = NULL;
    gint64 number = g_ascii_strtoll(text, &suffix, 10);
    const Unit *unit = units;
    while (unit->suffix && g_ascii_strcasecmp(unit->suffix, suffix) != 0)
        unit++;
    if (suffix == text || !unit->suffix)
        return ds_fail(error, DS_ERROR_USAGE, "expected %s", expected);

    /* The room above the largest value lets its users turn milliseconds into microseconds and add a clock. */
    gint64 maximum = option->maximum ? option->maximum : G_MAXINT64 / 4096;
    if (number < option->minimum)
        return ds_fail(error, DS_ERROR_USAGE, "expected at least %" G_GINT64_FORMAT, option->minimum);
    if (number > maximum / unit->factor)
        return ds_fail(error, DS_ERROR_USAGE, "expected at most %" G_GINT64_FORMAT, maximum);
    *value = number < 0 ? number : number * unit->factor;
    return TRUE;
}

static gboolean parse_integer(const DsOption *option, const char *text, DsArguments *arguments, GError **error)
{
    return read_number(option, text, no_units, "a whole number", &FIELD(gint64), error);
}

static gboolean parse_size(const DsOption *option, const char *text, DsArguments *arguments, GError **error)
{
    return read_number(option, text, size_units, "a size such as 4096, 64K, 20M or 2G", &FIELD(gint64), error);
}

static gboolean parse_duration(const DsOption *option, const char *text, DsArguments *arguments, GError **error)
{
    return read_number(option, text, time_units, "a duration such as 500ms, 30s, 10m, 12h or 2d", &FIELD(gint64),
                       error);
}

/* Case, "-" and "_" do not count: "sha-256" is SHA256. */
static gboolean is_spelling_of(const char *text, const char *choice)
{
    for (;; text++, choice++) {
        text += strspn(text, "-_");
        choice += strspn(choice, "-_");
        if (!*text || g_ascii_tolower(*text) != g_ascii_tolower(*choice))
            return !*text && !*choice;
    }
}

static int find_choice(const char *text, GStrv choices, GError **error)
{
    for (int i = 0; choices[i]; i++)
        if (is_spelling_of(text, choices[i]))
            return i;
    g_autofree char *all = g_strjoinv(", ", choices);
    ds_fail(error, DS_ERROR_USAGE, "expected one of %s", all);
    return -1;
}

static gboolean parse_choice(const DsOption *option, const char *text, DsArguments *arguments, GError **error)
{
    g_auto(GStrv) choices = g_strsplit(ds_option_placeholder(option), "|", -1);
    int found = find_choice(text, choices, error);
    if (found >= 0)
        FIELD(const char *) = g_intern_string(choices[found]);
    return found >= 0;
}

static gboolean parse_enum(const DsOption *option, const char *text, DsArguments *arguments, GError **error)
{
    g_auto(GStrv) choices = g_strsplit(ds_option_placeholder(option), "|", -1);
    FIELD(int) = find_choice(text, choices, error);
    return FIELD(int) >= 0;
}

static gboolean parse_nothing(const DsOption *option, const char *text, DsArguments *arguments, GError **error)
{
    return TRUE;
}

/* The name becomes that of a folder, and part of a URL. */
static gboolean parse_project(const DsOption *option, const char *text, DsArguments *arguments, GError **error)
{
    gsize length = strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_.");
    if (!g_ascii_isalnum(text[0]) || text[length] || length > MAX_PROJECT_NAME)
        return ds_fail(error, DS_ERROR_USAGE, "expected a name of letters, digits and hyphens, such as my-project");
    return parse_text(option, text, arguments, error);
}

/* Sets a bit for each name in a list with commas. Datashare exits 1, not 2, on an unknown one. */
static gboolean read_set(const char *text, GStrv names, guint *bits, GError **error)
{
    g_auto(GStrv) words = g_strsplit(*text ? text : ",", ",", -1);
    *bits = 0;
    for (char **word = words; *word; word++) {
        int found = find_choice(g_strstrip(*word), names, NULL);
        if (found < 0) {
            const char *nearest = ds_nearest_word(*word, (const char *const *)names);
            g_autofree char *all = g_strjoinv(", ", names);
            return nearest ? ds_fail(error, DS_ERROR_FAILED, "\"%s\" is unknown; did you mean %s?", *word, nearest)
                           : ds_fail(error, DS_ERROR_FAILED, "\"%s\" is unknown; choose from %s", *word, all);
        }
        *bits |= 1U << found;
    }
    return TRUE;
}

static gboolean parse_stages(const DsOption *option, const char *text, DsArguments *arguments, GError **error)
{
    const char *names[DS_STAGE_COUNT + 1] = {NULL};
    for (DsStageId stage = 0; stage < DS_STAGE_COUNT; stage++)
        names[stage] = ds_stage_name(stage);
    return read_set(text, (GStrv)names, &FIELD(guint), error);
}

static gboolean parse_artifacts(const DsOption *option, const char *text, DsArguments *arguments, GError **error)
{
    static const char *const names[] = {"raw", "structure", "page", NULL};
    gboolean all = FALSE;
    if (!read_boolean(text, &all, NULL))
        return read_set(text, (GStrv)names, &FIELD(guint), error);
    FIELD(guint) = all ? DS_ARTIFACT_RAW | DS_ARTIFACT_STRUCTURE | DS_ARTIFACT_PAGE : 0;
    return TRUE;
}

static gboolean parse_links(const DsOption *option, const char *text, DsArguments *arguments, GError **error)
{
    gboolean follow = FALSE;
    if (!read_boolean(text, &follow, error))
        return FALSE;
    FIELD(DsLinkRule) = follow ? DS_LINKS_ALL : DS_LINKS_NONE;
    return TRUE;
}

/* Datashare keeps its queues in Redis under AMQP and TEMPORAL too. */
static gboolean parse_queue_type(const DsOption *option, const char *text, DsArguments *arguments, GError **error)
{
    gboolean means_redis = is_spelling_of(text, "AMQP") || is_spelling_of(text, "TEMPORAL");
    return parse_enum(option, means_redis ? "REDIS" : text, arguments, error);
}

static gboolean parse_language(const DsOption *option, const char *text, DsArguments *arguments, GError **error)
{
    FIELD(const char *) = ds_language_name(text);
    if (g_str_equal(FIELD(const char *), "UNKNOWN") && !is_spelling_of(text, "UNKNOWN"))
        g_warning("--language %s names no language, so documents are marked UNKNOWN; try FRENCH, fr or fra", text);
    return TRUE;
}

static gboolean parse_charset(const DsOption *option, const char *text, DsArguments *arguments, GError **error)
{
    if (!is_spelling_of(text, "UTF-8"))
        g_warning("--charset %s has no effect: ids hash names as UTF-8, and each document's own charset is detected",
                  text);
    return TRUE;
}

const DsValueType ds_value_flag = {parse_boolean, NULL, DS_VALUE_NONE};
const DsValueType ds_value_boolean = {parse_boolean, "true|false"};
const DsValueType ds_value_text = {parse_text, "TEXT"};
const DsValueType ds_value_path = {parse_path, "FILE"};
const DsValueType ds_value_list = {parse_list, "GLOB", .repeats = TRUE};
const DsValueType ds_value_integer = {parse_integer, "N"};
const DsValueType ds_value_size = {parse_size, "SIZE"};
const DsValueType ds_value_duration = {parse_duration, "DURATION"};
const DsValueType ds_value_choice = {parse_choice};
const DsValueType ds_value_enum = {parse_enum};
const DsValueType ds_value_unused = {parse_nothing, "VALUE"};
const DsValueType ds_value_unused_flag = {parse_nothing, NULL, DS_VALUE_NONE};
const DsValueType ds_value_project = {parse_project, "NAME"};
const DsValueType ds_value_stages = {parse_stages, "LIST"};
const DsValueType ds_value_artifacts = {parse_artifacts, "LIST", DS_VALUE_OPTIONAL};
const DsValueType ds_value_links = {parse_links, "true|false"};
const DsValueType ds_value_queue_type = {parse_queue_type, "LMDB|MEMORY|REDIS"};
const DsValueType ds_value_language = {parse_language, "LANGUAGE"};
const DsValueType ds_value_charset = {parse_charset, "NAME"};
