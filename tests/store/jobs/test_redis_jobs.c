#include <signal.h>

#include "engine/error.h"
#include "tests/store/jobs/contract.h"
#include "tests/store/jobs/redis_server.h"

static RedisServer server;
static char address[64];

static void assert_redis(const char *command, const char *expected)
{
    g_autofree char *answer = redis_server_ask(&server, command);
    assert_string_equal(answer, expected);
}

static int open_redis(void **state)
{
    assert_redis("FLUSHALL", "OK");
    *state = jobs_fixture_new(DS_JOBS_REDIS, address);
    return 0;
}

static DsJobs *open_project(const JobsFixture *fixture, const char *project, gboolean named)
{
    DsJobsAddress other = fixture->address;
    other.project = project;
    other.project_named = named;
    return open_jobs(&other);
}

static void test_queues_and_reports_are_datashares(void **state)
{
    DsJobs *jobs = ((JobsFixture *)*state)->jobs;
    assert_redis("RPUSH extract:queue:index /a POISON /b", "3");
    assert_redis("HSET r /a '4|a Java exception' /b FAILURE_FATAL", "2");
    assert_row(jobs, "report/r", "/a", "4");
    assert_row(jobs, "report/r", "/b", "10");
    DsOutcome *outcome = ds_outcome_new(assert_claims(jobs, "extract:queue:index", 9, "/a /b"));
    ds_outcome_put(outcome, "report/r", "/a", g_bytes_new("0\0details", 9));
    ds_outcome_push_text(outcome, "extract:queue:nlp", "id|root");
    commit_outcome(jobs, outcome);
    assert_redis("HGET r /a", "0");
    assert_redis("LRANGE extract:queue:nlp 0 -1", "id|root");
    assert_redis("HDEL r /a", "1");
    assert_row(jobs, "report/r", "/a", NULL);
}

static void test_an_owner_past_its_lease_is_fenced_and_lives_again(void **state)
{
    JobsFixture *fixture = *state;
    DsJobs *paused = fixture->jobs;
    push_words(paused, "q", "a b");
    guint64 token = assert_claims(paused, "q", 1, "a");
    assert_redis("ZUNIONSTORE ds:leases 1 ds:leases WEIGHTS 0.5", "1");
    g_autoptr(DsJobs) other = open_jobs(&fixture->address);
    assert_true(other->reclaim(other, NULL));
    assert_claims(other, "q", 1, "a");
    assert_true(paused->renew(paused, NULL));
    assert_int_equal(commit_outcome(paused, ds_outcome_new(token)), DS_OUTCOME_STALE);
    assert_claims(paused, "q", 1, "b");
    assert_sound(other);
}

static void test_a_projects_list_is_refused_to_another_before_any_change(void **state)
{
    JobsFixture *fixture = *state;
    g_autoptr(DsJobs) other = open_project(fixture, "local-datashare", FALSE);
    push_words(fixture->jobs, "q:index", "a");
    g_autoptr(GError) error = NULL;
    assert_null(other->claim(other, "q:index", 1, &error));
    assert_contains(error->message, "project leak; give each project its own --queueName");
    g_autoptr(DsOutcome) outcome = ds_outcome_new(0);
    ds_outcome_put(outcome, "t", "k", text_bytes("v"));
    ds_outcome_push_text(outcome, "q:index", "b");
    assert_false(ds_jobs_commit_one(other, outcome, NULL));
    assert_row(other, "t", "k", NULL);

    commit_outcome(fixture->jobs, ds_outcome_new(assert_claims(fixture->jobs, "q:index", 9, "a")));
    push_words(other, "q:index", "b");
    assert_claims(fixture->jobs, "q:index", 9, "b");
}

static void test_an_unread_nlp_list_stops_no_one_and_outlives_another_project(void **state)
{
    JobsFixture *fixture = *state;
    g_autoptr(DsJobs) other = open_project(fixture, "other", TRUE);
    push_words(fixture->jobs, "q:nlp", "a");
    put_row(fixture->jobs, "report/shared", "/a", "0");
    push_words(other, "q:nlp", "b c");
    put_row(other, "report/shared", "/b", "0");
    assert_claims(other, "q:nlp", 1, "b");
    assert_true(other->admin->erase(other, NULL));
    assert_redis("KEYS *project:other*", "");
    assert_claims(fixture->jobs, "q:nlp", 9, "a");
    assert_row(fixture->jobs, "report/shared", "/a", "0");
}

static void test_erasing_spares_a_list_that_has_since_been_filled_by_an_unnamed_project(void **state)
{
    JobsFixture *fixture = *state;
    g_autoptr(DsJobs) other = open_project(fixture, "local-datashare", FALSE);
    push_words(fixture->jobs, "q", "a");
    commit_outcome(fixture->jobs, ds_outcome_new(assert_claims(fixture->jobs, "q", 1, "a")));
    push_words(other, "q", "b c");
    assert_claims(other, "q", 1, "b");
    assert_true(fixture->jobs->admin->erase(fixture->jobs, NULL));
    assert_queue(other, "q", 1, 1);
}

static void test_after_an_outage_the_first_to_return_does_not_give_the_others_up(void **state)
{
    JobsFixture *fixture = *state;
    DsJobs *first = fixture->jobs;
    g_autoptr(DsJobs) other = open_jobs(&fixture->address);
    push_words(first, "q", "a");
    assert_claims(other, "q", 1, "a");
    assert_true(other->announce(other, "q", DS_ROLE_PRODUCER, TRUE, NULL));
    assert_redis("ZUNIONSTORE ds:leases 1 ds:leases WEIGHTS 0.5", "2");
    DsQueueStat stat;
    assert_true(first->reclaim(first, NULL) && first->stat(first, "q", &stat, NULL));
    assert_int_equal(stat.producers, 1);
    assert_int_equal(stat.claimed, 1);
}

static void test_a_restart_with_an_aof_goes_unnoticed(void **state)
{
    DsJobs *jobs = ((JobsFixture *)*state)->jobs;
    assert_redis("CONFIG SET appendfsync always", "OK");
    push_words(jobs, "q", "a");
    guint64 token = assert_claims(jobs, "q", 1, "a");
    redis_server_kill(&server);
    redis_server_start(&server);
    assert_int_equal(commit_outcome(jobs, ds_outcome_new(token)), DS_OUTCOME_APPLIED);
}

static void test_after_a_commit_is_dropped_for_an_interruption_no_later_one_passes(void **state)
{
    JobsFixture *fixture = *state;
    atomic_bool interrupted = TRUE;
    DsJobsAddress hurried = fixture->address;
    hurried.interrupted = &interrupted;
    g_autoptr(DsJobs) jobs = open_jobs(&hurried);
    assert_redis("CONFIG SET appendfsync always", "OK");
    push_words(jobs, "q", "a");
    g_autoptr(DsOutcome) outcome = ds_outcome_new(0);
    ds_outcome_push_text(outcome, "q", "b");
    redis_server_kill(&server);
    assert_false(ds_jobs_commit_one(jobs, outcome, NULL));
    redis_server_start(&server);
    g_autoptr(GError) error = NULL;
    assert_false(ds_jobs_commit_one(jobs, outcome, &error));
    assert_true(g_error_matches(error, DS_ERROR, DS_ERROR_INTERRUPTED));
    assert_queue(fixture->jobs, "q", 1, 0);
}

static void test_a_server_that_went_back_in_time_ends_the_run(void **state)
{
    DsJobs *jobs = ((JobsFixture *)*state)->jobs;
    push_words(jobs, "q", "a");
    push_words(jobs, "q", "b");
    g_autofree char *owner = redis_server_ask(&server, "KEYS ds:owner:*");
    g_autofree char *forget = g_strdup_printf("HINCRBY %s change -1", owner);
    assert_redis(forget, "1");
    g_autoptr(GError) error = NULL;
    assert_false(jobs->renew(jobs, &error));
    assert_true(g_error_matches(error, DS_ERROR, DS_ERROR_SURROUNDINGS));
}

static void test_user_password_and_database_come_from_the_address_and_stay_secret(void **state)
{
    DsJobsAddress secured = ((JobsFixture *)*state)->address;
    assert_redis("ACL SETUSER ann on >p@ss/word ~* +@all", "OK");
    g_autofree char *right = g_strdup_printf("redis://ann:p@ss/word@127.0.0.1:%u/3", server.port);
    secured.redis_address = right;
    g_autoptr(DsJobs) jobs = open_jobs(&secured);
    push_words(jobs, "q", "a");
    assert_redis("-n 3 LLEN q", "1");

    g_autofree char *wrong = g_strdup_printf("redis://ann:hunter2@127.0.0.1:%u", server.port);
    secured.redis_address = wrong;
    g_autoptr(GError) error = NULL;
    assert_null(ds_jobs_open(&secured, &error));
    assert_lacks(error->message, "hunter2");
}

int main(void)
{
#define TEST(function) cmocka_unit_test_setup_teardown(function, open_redis, jobs_fixture_free)
    const struct CMUnitTest tests[] = {
        TEST(test_queues_and_reports_are_datashares),
        TEST(test_an_owner_past_its_lease_is_fenced_and_lives_again),
        TEST(test_a_projects_list_is_refused_to_another_before_any_change),
        TEST(test_an_unread_nlp_list_stops_no_one_and_outlives_another_project),
        TEST(test_erasing_spares_a_list_that_has_since_been_filled_by_an_unnamed_project),
        TEST(test_after_an_outage_the_first_to_return_does_not_give_the_others_up),
        TEST(test_a_restart_with_an_aof_goes_unnoticed),
        TEST(test_after_a_commit_is_dropped_for_an_interruption_no_later_one_passes),
        TEST(test_a_server_that_went_back_in_time_ends_the_run),
        TEST(test_user_password_and_database_come_from_the_address_and_stay_secret),
    };
    signal(SIGPIPE, SIG_IGN);
    make_temporary_folder((void **)&server.folder);
    redis_server_start(&server);
    g_snprintf(address, sizeof address, "redis://127.0.0.1:%u", server.port);
    int failures = run_jobs_contract("Redis", open_redis) + cmocka_run_group_tests(tests, NULL, NULL);
    redis_server_kill(&server);
    remove_temporary_folder((void **)&server.folder);
    return failures;
}
