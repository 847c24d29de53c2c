#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "engine/error.h"
#include "store/jobs/lmdb/map.h"
#include "store/jobs/lmdb/store.h"
#include "tests/store/jobs/contract.h"

static int open_lmdb(void **state)
{
    *state = jobs_fixture_new(DS_JOBS_LMDB, NULL);
    return 0;
}

static int open_memory(void **state)
{
    *state = jobs_fixture_new(DS_JOBS_MEMORY, NULL);
    return 0;
}

static gboolean push_megabytes(DsJobs *jobs, guint count, GError **error)
{
    g_autoptr(DsOutcome) outcome = ds_outcome_new(0);
    for (guint i = 0; i < count; i++)
        ds_outcome_push(outcome, "big", g_bytes_new_take(g_malloc0(1 << 20), 1 << 20));
    return ds_jobs_commit_one(jobs, outcome, error);
}

static struct stat data_file(const JobsFixture *fixture)
{
    g_autofree char *path = g_build_filename(fixture->address.folder, "jobs", "data.mdb", NULL);
    struct stat file;
    assert_int_equal(stat(path, &file), 0);
    return file;
}

static void test_the_map_follows_another_process_that_grew_it(void **state)
{
    JobsFixture *fixture = *state;
    pid_t child = fork();
    if (!child)
        _exit(!push_megabytes(open_jobs(&fixture->address), 20, NULL));
    waitpid(child, NULL, 0);
    assert_queue(fixture->jobs, "big", 20, 0);
}

static void test_a_full_disk_loses_nothing_and_says_so(void **state)
{
    JobsFixture *fixture = *state;
    push_words(fixture->jobs, "q", "a");
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, usual.rlim_max});
    g_autoptr(GError) error = NULL;
    push_megabytes(fixture->jobs, 2, &error);
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_true(g_error_matches(error, DS_ERROR, DS_ERROR_SURROUNDINGS));
    assert_contains(error->message, "disk is full");

    assert_true(push_megabytes(fixture->jobs, 2, NULL));
    assert_queue(fixture->jobs, "big", 2, 0);
    assert_claims(fixture->jobs, "q", 1, "a");
}

static void test_compacting_gives_space_back_and_keeps_claims_and_privacy(void **state)
{
    JobsFixture *fixture = *state;
    DsJobs *jobs = fixture->jobs;
    guint64 removed;
    assert_true(push_megabytes(jobs, 3, NULL) && jobs->admin->remove_jobs(jobs, "big", NULL, &removed, NULL));
    push_words(jobs, "q", "a b");
    guint64 token = assert_claims(jobs, "q", 1, "a");
    assert_true(jobs->admin->compact(jobs, NULL));

    g_autoptr(DsJobs) other = open_jobs(&fixture->address);
    assert_true(other->reclaim(other, NULL));
    assert_claims(other, "q", 9, "b");
    assert_int_equal(commit_outcome(jobs, ds_outcome_new(token)), DS_OUTCOME_APPLIED);
    assert_true(data_file(fixture).st_size < 1 << 20);
    assert_int_equal(data_file(fixture).st_mode & 077, 0);
}

/* In a process group of its own, since a fault point kills the whole of one. */
static pid_t start_compacting(const JobsFixture *fixture, guint times, const char *fault)
{
    pid_t child = fork();
    if (child)
        return child;
    setpgid(0, 0);
    g_setenv("DS_FAULT", fault, TRUE);
    DsJobs *jobs = ds_jobs_open(&fixture->address, NULL);
    while (jobs && times && jobs->admin->compact(jobs, NULL))
        times--;
    _exit(times != 0);
}

static void test_no_commit_is_lost_while_other_processes_compact(void **state)
{
    JobsFixture *fixture = *state;
    g_autofree char *file = g_build_filename(fixture->address.folder, "jobs", "data.mdb", NULL);
    g_autofree char *backup = g_build_filename(fixture->address.folder, "backup", NULL);
    assert_int_equal(link(file, backup), 0);
    pid_t children[] = {start_compacting(fixture, 15, ""), start_compacting(fixture, 15, "")};
    guint64 commits = 0;
    for (gsize i = 0; i < G_N_ELEMENTS(children); i++) {
        int status;
        for (; !waitpid(children[i], &status, WNOHANG); commits++)
            push_words(fixture->jobs, "q", "a");
        assert_int_equal(status, 0);
    }
    ds_jobs_close(fixture->jobs);
    fixture->jobs = open_jobs(&fixture->address);
    assert_queue(fixture->jobs, "q", commits, 0);
    assert_sound(fixture->jobs);
}

static void test_a_compaction_that_is_killed_stops_no_one(void **state)
{
    JobsFixture *fixture = *state;
    static const char *const faults[] = {"before-replacing", "half-replaced", "half-replaced", "before-replacing"};
    for (gsize i = 0; i < G_N_ELEMENTS(faults); i++) {
        int status;
        waitpid(start_compacting(fixture, 1, faults[i]), &status, 0);
        assert_true(WIFSIGNALED(status));
        push_words(fixture->jobs, "q", "a");
        pid_t child = fork();
        if (!child)
            _exit(!push_megabytes(open_jobs(&fixture->address), 1, NULL));
        waitpid(child, NULL, 0);
        assert_queue(fixture->jobs, "q", i + 1, 0);
        assert_queue(fixture->jobs, "big", i + 1, 0);
    }
    assert_sound(fixture->jobs);
}

static void test_a_store_that_was_made_anew_is_not_taken_for_a_compacted_one(void **state)
{
    JobsFixture *fixture = *state;
    DsJobs *jobs = fixture->jobs;
    assert_true(jobs->admin->compact(jobs, NULL));
    DsJobs *eraser = open_jobs(&fixture->address);
    assert_true(eraser->admin->erase(eraser, NULL));
    ds_jobs_close(eraser);
    int status;
    waitpid(start_compacting(fixture, 1, ""), &status, 0);
    assert_int_equal(status, 0);
    assert_null(jobs->claim(jobs, "q", 1, NULL));
}

static char *scattered_key(guint number)
{
    return g_strdup_printf("%08x", number * 0x9e3779b1);
}

/* Each row's value is its key. Returns how many were not there yet, or -1. */
static int reserve_scattered(DsJobs *jobs, guint first, guint count)
{
    g_autofree DsReservation *rows = g_new0(DsReservation, count);
    for (guint i = 0; i < count; i++) {
        rows[i].key = scattered_key(first + i);
        rows[i].value = text_bytes(rows[i].key);
    }
    gboolean reserved = jobs->reserve(jobs, "t", rows, count, NULL);
    int added = 0;
    for (guint i = 0; i < count; i++) {
        added += !rows[i].holder;
        assert_true(!rows[i].holder || g_bytes_equal(rows[i].holder, rows[i].value));
        g_free((char *)rows[i].key);
        g_bytes_unref(rows[i].value);
        g_bytes_unref(rows[i].holder);
    }
    return reserved ? added : -1;
}

static void test_of_processes_that_reserve_the_same_rows_each_row_goes_to_one(void **state)
{
    JobsFixture *fixture = *state;
    enum {
        PROCESSES = 3,
        ROWS = 6000,
        BATCH = 200
    };
    for (guint i = 0; i < PROCESSES; i++) {
        if (fork())
            continue;
        DsJobs *jobs = open_jobs(&fixture->address);
        g_autoptr(DsOutcome) outcome = ds_outcome_new(0);
        for (guint first = 0; first < ROWS; first += BATCH / 2)
            ds_outcome_count(outcome, "won", "n", reserve_scattered(jobs, first, BATCH), NULL, NULL);
        _exit(!ds_jobs_commit_one(jobs, outcome, NULL));
    }
    for (int status; wait(&status) > 0;)
        assert_int_equal(status, 0);
    assert_row(fixture->jobs, "won", "n", "6100");
    assert_int_equal(reserve_scattered(fixture->jobs, 0, ROWS), 0);
    assert_sound(fixture->jobs);
}

static void test_reservations_that_failed_hide_none_that_came_later(void **state)
{
    JobsFixture *fixture = *state;
    assert_int_equal(reserve_scattered(fixture->jobs, 0, 100), 100);
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){data_file(fixture).st_size, usual.rlim_max});
    int failed = reserve_scattered(fixture->jobs, 10000, 5000);
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_int_equal(failed, -1);

    pid_t child = fork();
    if (!child)
        _exit(reserve_scattered(open_jobs(&fixture->address), 100, 10) != 10);
    waitpid(child, NULL, 0);
    assert_int_equal(reserve_scattered(fixture->jobs, 0, 120), 10);
    assert_int_equal(reserve_scattered(fixture->jobs, 10000, 5000), 5000);
    assert_sound(fixture->jobs);
}

typedef struct {
    DsJobs *jobs;
    guint reserved, seen;
    char previous[16];
} BusyScan;

static gboolean reserve_while_scanning(const char *key, GBytes *value, gpointer data)
{
    BusyScan *scan = data;
    assert_true(strcmp(scan->previous, key) < 0);
    g_strlcpy(scan->previous, key, sizeof scan->previous);
    guint number = (guint)g_ascii_strtoull(key, NULL, 16) * 0x0e8b2f51; /* the inverse of scattered_key() */
    if (number < 5000 && ++scan->seen % 500 == 0)
        scan->reserved += reserve_scattered(scan->jobs, scan->reserved, 300);
    return TRUE;
}

static void test_a_scan_meets_each_row_once_while_rows_leave_the_log(void **state)
{
    BusyScan scan = {((JobsFixture *)*state)->jobs};
    while (scan.reserved < 5000)
        scan.reserved += reserve_scattered(scan.jobs, scan.reserved, 1000);
    assert_true(scan.jobs->scan(scan.jobs, "t", "", reserve_while_scanning, &scan, NULL));
    assert_int_equal(scan.seen, 5000);
}

static void count_logged(DsLmdbTransaction *transaction, gpointer count)
{
    *(gsize *)count = ds_lmdb_count(transaction, DS_LMDB_RECENT);
}

static void test_the_log_stays_a_small_part_of_its_table(void **state)
{
    DsJobs *jobs = ((JobsFixture *)*state)->jobs;
    for (guint first = 0; first < 20000; first += 500)
        reserve_scattered(jobs, first, 500);
    gsize logged = 0;
    assert_true(ds_lmdb_read(((DsLmdbJobs *)jobs)->lmdb, count_logged, &logged, NULL));
    assert_in_range(logged, 1, 20000 / 3);
}

static void damage_the_log(DsLmdbTransaction *transaction, gpointer way)
{
    guint64 key;
    if (g_str_equal(way, "entry"))
        ds_lmdb_put(transaction, DS_LMDB_RECENT, ds_lmdb_number_key(&key, 2), &(MDB_val){1, "x"}, 1);
    else if (g_str_equal(way, "hole"))
        ds_lmdb_delete(transaction, DS_LMDB_RECENT, ds_lmdb_number_key(&key, 2));
    else
        transaction->counters.recent = (DsRecentCounters){0};
}

static void test_a_damaged_log_is_named_and_not_written_over(void **state)
{
    static char *const ways[] = {"entry", "hole", "counters"};
    for (gsize i = 0; i < G_N_ELEMENTS(ways); i++) {
        void *fixture = jobs_fixture_new(DS_JOBS_MEMORY, NULL);
        DsJobs *jobs = ((JobsFixture *)fixture)->jobs;
        assert_int_equal(reserve_scattered(jobs, 0, 5), 5);
        assert_true(ds_lmdb_write(((DsLmdbJobs *)jobs)->lmdb, damage_the_log, ways[i], NULL));
        g_autoptr(GBytes) value = text_bytes("v");
        g_autoptr(GError) error = NULL;
        assert_false(jobs->reserve(jobs, "t", &(DsReservation){"new", value}, 1, &error));
        assert_contains(error->message, "is damaged");
        jobs_fixture_free(&fixture);
    }
}

/* Compacting leaves no free page, and LMDB then opens the file with a map that is just as large. */
static void test_a_full_store_of_the_first_format_opens(void **state)
{
    JobsFixture *fixture = *state;
    assert_true(push_megabytes(fixture->jobs, 20, NULL));
    g_clear_pointer(&fixture->jobs, ds_jobs_close);
    g_autofree char *folder = g_build_filename(fixture->address.folder, "jobs", NULL);
    g_autofree char *before = g_build_filename(fixture->address.folder, "before", NULL);
    assert_true(rename(folder, before) == 0 && mkdir(folder, 0700) == 0);

    g_auto(DsLmdbMap) map = {0};
    MDB_txn *transaction = NULL;
    MDB_val key = {strlen("counters"), "counters"}, stored = {0};
    assert_int_equal(ds_lmdb_map_open(&map, before, TRUE) || ds_lmdb_map_grow(&map) ||
                         mdb_txn_begin(map.environment, NULL, 0, &transaction) ||
                         mdb_get(transaction, map.databases[DS_LMDB_META], &key, &stored),
                     0);
    DsLmdbCounters counters;
    memcpy(&counters, stored.mv_data, sizeof counters);
    counters.format = 1;
    stored = (MDB_val){offsetof(DsLmdbCounters, recent), &counters};
    assert_int_equal(mdb_put(transaction, map.databases[DS_LMDB_META], &key, &stored, 0) ||
                         mdb_drop(transaction, map.databases[DS_LMDB_RECENT], 1) || mdb_txn_commit(transaction) ||
                         mdb_env_copy2(map.environment, folder, MDB_CP_COMPACT),
                     0);

    fixture->jobs = open_jobs(&fixture->address);
    assert_queue(fixture->jobs, "big", 20, 0);
    assert_int_equal(reserve_scattered(fixture->jobs, 0, 100), 100);
    assert_sound(fixture->jobs);
}

static void raise_format(DsLmdbTransaction *transaction, gpointer unused)
{
    transaction->counters.format = 99;
}

static void test_a_newer_format_is_refused_by_name(void **state)
{
    JobsFixture *fixture = *state;
    assert_true(ds_lmdb_write(((DsLmdbJobs *)fixture->jobs)->lmdb, raise_format, NULL, NULL));
    g_clear_pointer(&fixture->jobs, ds_jobs_close);
    g_autoptr(GError) error = NULL;
    assert_null(ds_jobs_open(&fixture->address, &error));
    assert_contains(error->message, "format 99");
}

static void miscount(DsLmdbTransaction *transaction, gpointer unused)
{
    ds_lmdb_totals(transaction, DS_COLLECTION_QUEUE, "q")->size++;
}

static void test_check_finds_a_job_that_is_missing(void **state)
{
    DsJobs *jobs = ((JobsFixture *)*state)->jobs;
    push_words(jobs, "q", "a");
    assert_true(ds_lmdb_write(((DsLmdbJobs *)jobs)->lmdb, miscount, NULL, NULL));
    g_autoptr(GPtrArray) faults = g_ptr_array_new_with_free_func(g_free);
    assert_true(jobs->admin->check(jobs, faults, NULL));
    assert_string_equal(faults->pdata[0], "q: 2 ready jobs are recorded, but it has 1");
}

int main(void)
{
#define TEST(function) cmocka_unit_test_setup_teardown(function, open_lmdb, jobs_fixture_free)
    const struct CMUnitTest tests[] = {
        TEST(test_the_map_follows_another_process_that_grew_it),
        TEST(test_a_full_disk_loses_nothing_and_says_so),
        TEST(test_compacting_gives_space_back_and_keeps_claims_and_privacy),
        TEST(test_no_commit_is_lost_while_other_processes_compact),
        TEST(test_a_compaction_that_is_killed_stops_no_one),
        TEST(test_a_store_that_was_made_anew_is_not_taken_for_a_compacted_one),
        TEST(test_of_processes_that_reserve_the_same_rows_each_row_goes_to_one),
        TEST(test_reservations_that_failed_hide_none_that_came_later),
        TEST(test_a_scan_meets_each_row_once_while_rows_leave_the_log),
        TEST(test_the_log_stays_a_small_part_of_its_table),
        cmocka_unit_test(test_a_damaged_log_is_named_and_not_written_over),
        TEST(test_a_full_store_of_the_first_format_opens),
        TEST(test_a_newer_format_is_refused_by_name),
        TEST(test_check_finds_a_job_that_is_missing),
    };
    return run_jobs_contract("LMDB", open_lmdb) + run_jobs_contract("memory", open_memory) +
           cmocka_run_group_tests(tests, NULL, NULL);
}
