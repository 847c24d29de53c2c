#include "cli/command.h"
#include "cli/options/properties.h"
#include "cli/options/table.h"
#include "cli/options/values.h"
#include "engine/error.h"
#include "tests/support/testing.h"

#include <unistd.h>

static const DsCommand stage = {
    .name = "stage run",
    .groups = DS_OPTIONS_STAGES | DS_OPTIONS_READING | DS_OPTIONS_PROJECT,
};
static const DsCommand find = {
    .name = "find",
    .operands = "QUERY",
    .min_operands = 1,
    .max_operands = 3,
    .takes_query = TRUE,
    .options = "json csv output sort",
};
static const DsProgram program = {"ds", "", (const DsCommand *const[]){&stage, &find, NULL}, "stage run"};

static DsArguments *try_line(const char *line, const char *variables, GError **error)
{
    g_auto(GStrv) words = NULL;
    assert_true(g_shell_parse_argv(line, NULL, &words, NULL));
    g_auto(GStrv) environment = g_strsplit(variables, " ", -1);
    return ds_arguments_parse(&program, (const char *const *)words, environment, error);
}

static DsArguments *parse(const char *line, const char *variables)
{
    g_autoptr(GError) error = NULL;
    DsArguments *arguments = try_line(line, variables, &error);
    assert_no_error(error);
    return arguments;
}

static void defaults_need_no_server_and_leave_the_digest_to_the_index(void **state)
{
    g_autoptr(DsArguments) arguments = parse("stage run", "");
    const DsSettings *settings = &arguments->settings;
    assert_string_equal(settings->project, "local-datashare");
    assert_false(settings->project_named);
    assert_int_equal(settings->queue_type, DS_JOBS_LMDB);
    assert_null(settings->elasticsearch_address);
    assert_null(settings->digest_algorithm);
    assert_null(settings->digest_project);
    assert_null(settings->ocr_language);
    assert_true(settings->ocr);
    assert_int_equal(settings->ocr_strategy, DS_OCR_AUTO);
    assert_int_equal(settings->links, DS_LINKS_INSIDE);
    assert_int_equal(settings->item_timeout_ms, 600000);
    assert_int_equal(settings->worker_memory, 2147483648);
    assert_true(g_str_has_suffix(settings->data_paths[0], "/Datashare"));
    assert_int_equal(arguments->limit, -1);
}

static void values_are_read_as_datashare_writes_them(void **state)
{
    g_autoptr(DsArguments) arguments =
        parse("-P first -l fra stage run --stages=INDEX,SCAN --defaultProject leak -o false --parseTimeout 48H "
              "--ocrTimeout 250 --maxContentLength 20M --digestAlgorithm sha-256 --noDigestProject --maxEmbedDepth -1 "
              "--ocrStrategy ocr_only --queueType amqp --redisAddress redis://h:1 --followSymlinks false "
              "--artifacts raw,page --artifactsDir /a --include '*.a' --include '*.b' -r --clusterName c",
              "");
    const DsSettings *settings = &arguments->settings;
    assert_string_equal(settings->project, "leak");
    assert_true(settings->project_named);
    assert_string_equal(settings->language, "FRENCH");
    assert_int_equal(settings->stages, 1 << DS_STAGE_SCAN | 1 << DS_STAGE_INDEX);
    assert_false(settings->ocr);
    assert_int_equal(settings->parse_timeout_ms, 48 * 3600 * 1000);
    assert_int_equal(settings->ocr_timeout_ms, 250);
    assert_int_equal(settings->max_content_length, 20 << 20);
    assert_string_equal(settings->digest_algorithm, "SHA256");
    assert_string_equal(settings->digest_project, "");
    assert_int_equal(settings->max_embed_depth, 0);
    assert_int_equal(settings->ocr_strategy, DS_OCR_ONLY);
    assert_int_equal(settings->queue_type, DS_JOBS_REDIS);
    assert_int_equal(settings->links, DS_LINKS_NONE);
    assert_int_equal(settings->artifacts, DS_ARTIFACT_RAW | DS_ARTIFACT_PAGE);
    assert_string_equal(settings->artifact_dir, "/a");
    assert_true(g_strv_equal(settings->include, (const char *[]){"*.a", "*.b", NULL}));
}

static void bare_artifacts_means_all(void **state)
{
    g_autoptr(DsArguments) arguments = parse("stage run --artifacts --ocr false", "");
    assert_int_equal(arguments->settings.artifacts, DS_ARTIFACT_RAW | DS_ARTIFACT_STRUCTURE | DS_ARTIFACT_PAGE);
}

static void the_legacy_form_runs_stages(void **state)
{
    g_autoptr(DsArguments) arguments = parse("-m CLI -p leak -nlpp email -np 2 --noDigestProject true -d /d", "");
    assert_ptr_equal(arguments->command, &stage);
    assert_int_equal(arguments->settings.stages, 1 << DS_STAGE_SCAN | 1 << DS_STAGE_INDEX | 1 << DS_STAGE_NLP);
    assert_string_equal(arguments->settings.project, "leak");
    assert_string_equal(arguments->settings.nlp_pipeline, "EMAIL");
    assert_string_equal(arguments->settings.digest_project, "");
}

static void a_query_may_exclude_words_and_a_command_may_reuse_a_letter(void **state)
{
    g_autoptr(DsArguments) arguments = parse("find tax -draft -o out --sort -date -- --json", "");
    assert_true(g_strv_equal(arguments->operands, (const char *[]){"tax", "-draft", "--json", NULL}));
    assert_string_equal(arguments->output, "out");
    assert_string_equal(arguments->sort, "-date");
    assert_false(arguments->json);
}

static void mistakes_get_one_line_with_a_suggestion(void **state)
{
    static const struct {
        const char *line, *message;
        int code;
    } cases[] = {
        {"fnid x", "did you mean `ds find`?", 2},
        {"stage", "did you mean `ds stage run`?", 2},
        {"stage run --datadir /d", "did you mean --dataDir?", 2},
        {"stage run --parallel 2", "did you mean --parallelism?", 2},
        {"stage run --zzzzzz", "see `ds stage run --help`", 2},
        {"stage run --json", "`ds stage run` has no option --json", 2},
        {"stage run --ocr", "--ocr needs a value", 2},
        {"stage run --dataDir --ocr false", "--dataDir needs a value", 2},
        {"stage run --ocr no", "expected true or false", 2},
        {"stage run --parallelism 0", "expected at least 1", 2},
        {"stage run --workerMemory 2GB", "such as 4096", 2},
        {"stage run --parseTimeout 99999999999999999999d", "expected at most", 2},
        {"stage run --nlpPipeline bert", "one of CORENLP, OPENNLP, SPACY, EMAIL", 2},
        {"stage run -P ../other", "expected a name", 2},
        {"stage run --queueType REDIS", "add --redisAddress", 2},
        {"stage run --stages SCAN,IDNEX", "did you mean INDEX?", 1},
        {"stage run --settings /no/such/file", "No such file", DS_ERROR_SURROUNDINGS},
        {"stage run --settings /", "Is a directory", DS_ERROR_SURROUNDINGS},
        {"stage run extra", "unexpected \"extra\"", 2},
        {"find", "ds find QUERY", 2},
        {"find x --json --csv", "exclude each other", 2},
        {"-P leak", "no command given", 2},
        {"--mode CLI --bogus", "unknown option", 1},
        {"--mode SERVER", "use --mode CLI", 1},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(try_line(cases[i].line, "", &error));
        assert_contains(error->message, cases[i].message);
        assert_int_equal(error->code, cases[i].code);
    }
}

static void typed_options_beat_the_settings_file_which_beats_the_environment(void **state)
{
    g_autofree char *path = g_build_filename(*state, "settings", NULL);
    assert_true(g_file_set_contents(
        path, "\xEF\xBB\xBFqueueName=filed\r\nmode=SERVER\r\nstateDir = /filed \r\nocr: false\r\noauthClientId=7\r\n",
        -1, NULL));
    g_autofree char *variables = g_strconcat("DS_STATE_DIR=/env DATASHARE_DATA_DIR=/data DS_DOCKER_REPORT_NAME=r "
                                             "DS_DOCKER_BATCH_SIZE=7 DATASHARE_SETTINGS=",
                                             path, NULL);
    g_autoptr(DsArguments) arguments = parse("stage run --ocr true", variables);
    assert_true(arguments->settings.ocr);
    assert_string_equal(arguments->settings.queue_name, "filed");
    assert_string_equal(arguments->settings.state_dir, "/filed");
    assert_string_equal(arguments->settings.data_paths[0], "/data");
    assert_string_equal(arguments->settings.report_name, "r");
    assert_int_equal(arguments->settings.batch_size, 1024);
}

static void a_settings_file_takes_aliases_and_its_patterns_add_up(void **state)
{
    g_autofree char *path = g_build_filename(*state, "settings", NULL);
    assert_true(g_file_set_contents(path, "exclude=a\nocr=maybe\nocr=false\nexclude=b\nartifactsDir=/a\n", -1, NULL));
    g_autofree char *line = g_strconcat("stage run -s ", path, NULL);
    g_autoptr(DsArguments) arguments = parse(line, "");
    assert_true(g_strv_equal(arguments->settings.exclude, (const char *[]){"a", "b", NULL}));
    assert_false(arguments->settings.ocr);
    assert_string_equal(arguments->settings.artifact_dir, "/a");
}

static const char *only_value(GHashTable *properties, const char *name)
{
    const GPtrArray *values = g_hash_table_lookup(properties, name);
    assert_int_equal(values->len, 1);
    return values->pdata[0];
}

static void properties_follow_java(void **state)
{
    g_autoptr(GHashTable) properties = ds_properties_parse(
        "# a=comment\n! b=comment\nurl=http\\://h\\:1\nlong one,\\\n   two\nname=\\u00e9\\ud83d\\ude00\nlast\\");
    assert_int_equal(g_hash_table_size(properties), 4);
    assert_string_equal(only_value(properties, "url"), "http://h:1");
    assert_string_equal(only_value(properties, "long"), "one,two");
    assert_string_equal(only_value(properties, "name"), "é😀");
}

static void paths_become_absolute_without_resolving_links(void **state)
{
    g_autofree char *link = g_build_filename(*state, "link", NULL);
    assert_int_equal(symlink("/usr/share", link), 0);
    g_autofree char *untidy = g_strconcat(*state, "//x/.././link/", NULL);
    g_autofree char *tidy = ds_absolute_path(untidy);
    assert_string_equal(tidy, link);

    g_autofree char *through_link = g_strconcat(link, "/../lib", NULL);
    g_autofree char *kept = ds_absolute_path(through_link);
    assert_string_equal(kept, through_link);

    g_autofree char *current = g_get_current_dir();
    g_autofree char *dot = ds_absolute_path(".");
    assert_string_equal(dot, current);
}

static void hints_repeat_the_project_options_without_credentials(void **state)
{
    g_autoptr(DsArguments) arguments =
        parse("find x -P leak --stateDir '/my state' --elasticsearchAddress http://u:p/@ss@h:9200", "");
    g_autofree char *options = ds_arguments_project_options(arguments);
    assert_string_equal(options, " -P leak --stateDir '/my state' --elasticsearchAddress 'http://***@h:9200'");
}

static void hints_repeat_the_files_for_tls_and_no_word_of_a_passphrase(void **state)
{
    g_autoptr(DsArguments) arguments =
        parse("find x --redisAddress 'rediss://:open sesame@h' --redisCaFile /ca --redisCertFile /own", "");
    g_autofree char *options = ds_arguments_project_options(arguments);
    assert_string_equal(options, " --redisAddress 'rediss://***@h' --redisCaFile /ca --redisCertFile /own");
}

static void hints_name_the_settings_file_in_place_of_what_it_holds(void **state)
{
    g_autofree char *path = g_build_filename(*state, "settings", NULL);
    assert_true(g_file_set_contents(path, "elasticsearchAddress=http://u:p@h:9200\n", -1, NULL));
    g_autofree char *line = g_strconcat("find x -P leak --settings ", path, NULL);
    g_autoptr(DsArguments) arguments = parse(line, "DS_STATE_DIR=/env");
    g_autofree char *options = ds_arguments_project_options(arguments);
    g_autofree char *wanted = g_strconcat(" -P leak -s ", path, NULL);
    assert_string_equal(options, wanted);
}

static void every_default_is_valid_and_every_command_names_real_options(void **state)
{
    g_autoptr(DsArguments) arguments = parse("stage run", "");
    for (const DsOption *option = ds_options; option->name; option++) {
        assert_ptr_equal(ds_option_named(option->name), option);
        assert_true(option->help || option->group == DS_OPTIONS_IGNORED);
        assert_true(!option->fallback || option->type->parse(option, option->fallback, arguments, NULL));
    }
    for (const DsCommand *const *command = ds_program.commands; *command; command++) {
        g_auto(GStrv) names = g_strsplit((*command)->options ? (*command)->options : "", " ", -1);
        for (char **name = names; *name; name++)
            assert_string_equal(ds_option_named(*name)->name, *name);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(defaults_need_no_server_and_leave_the_digest_to_the_index),
        cmocka_unit_test(values_are_read_as_datashare_writes_them),
        cmocka_unit_test(bare_artifacts_means_all),
        cmocka_unit_test(the_legacy_form_runs_stages),
        cmocka_unit_test(a_query_may_exclude_words_and_a_command_may_reuse_a_letter),
        cmocka_unit_test(mistakes_get_one_line_with_a_suggestion),
        cmocka_unit_test(typed_options_beat_the_settings_file_which_beats_the_environment),
        cmocka_unit_test(a_settings_file_takes_aliases_and_its_patterns_add_up),
        cmocka_unit_test(properties_follow_java),
        cmocka_unit_test(paths_become_absolute_without_resolving_links),
        cmocka_unit_test(hints_repeat_the_project_options_without_credentials),
        cmocka_unit_test(hints_repeat_the_files_for_tls_and_no_word_of_a_passphrase),
        cmocka_unit_test(hints_name_the_settings_file_in_place_of_what_it_holds),
        cmocka_unit_test(every_default_is_valid_and_every_command_names_real_options),
    };
    return cmocka_run_group_tests(tests, make_temporary_folder, remove_temporary_folder);
}
