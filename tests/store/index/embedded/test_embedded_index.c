#include <glib/gstdio.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/error.h"
#include "engine/files.h"
#include "engine/lock.h"
#include "store/index/embedded/embedded.h"
#include "store/index/embedded/ids.h"
#include "store/index/query.h"
#include "store/index/words.h"
#include "tests/store/index/index_contract.h"
#include "tests/support/testing.h"

static DsIndex *open_with(const char *folder, guint shards)
{
    g_autoptr(GError) error = NULL;
    DsIndex *index = ds_embedded_index_open(
        &(DsIndexAddress){.folder = folder, .project = "p", .create = TRUE, .shards = shards}, &error);
    assert_no_error(error);
    return index;
}

static DsIndex *open_named(const char *name, gpointer parent)
{
    g_autofree char *folder = g_build_filename(parent, name, NULL);
    return open_with(folder, 3);
}

static char *first_shard(const char *folder, const DsIndex *index)
{
    return g_build_filename(folder, "index", index->identity, "0.db", NULL);
}

static void set_sequence(const char *folder, const DsIndex *index, gint64 sequence)
{
    g_autofree char *path = first_shard(folder, index);
    DsConnection *connection = ds_connection_open(path);
    ds_sql_script(connection, "BEGIN");
    ds_sql_run(connection, ds_sql(connection, "UPDATE counters SET value = ? WHERE name = 'sequence'", "i", sequence));
    assert_true(ds_connection_end(connection, NULL));
    ds_connection_close(connection);
}

static void assert_refused(gboolean done, GError **error, DsErrorCode code, const char *wanted)
{
    assert_false(done);
    assert_true(g_error_matches(*error, DS_ERROR, code));
    assert_contains((*error)->message, wanted);
    g_clear_error(error);
}

static void every_script_is_found_as_it_is_typed(void **state)
{
    static const char *const texts[][2] = {
        {"latin", "Straße Søren Łódź ﬁnance ＡＢＣ１２ O’Brien e\u0301cole"},
        {"chinese", "请安装这个软\n件包，谢谢。"},
        {"japanese", "ｶﾞｲﾄﾞ東京タワーABC"},
        {"korean", "김정은이 왔다"},
        {"thai", "ภาษาไทยไม่มีช่องว่าง"},
        {"arabic", "مُحَمَّدٌ أحمد ١٢٣"},
        {"hebrew", "שָׁלוֹם"},
        {"hindi", "किताब"},
        {"mail", "Write to j.doe+x@mail.example.org about GB29-NWBK-6016 or see https://example.net/a?id=3"},
    };
    static const char *const cases[][2] = {
        {"STRASSE AND soren AND lodz AND finance AND abc12 AND O'Brien AND école", "latin"},
        {"软件包 AND 件 AND 包 AND 请 AND 装这 AND 软件*", "chinese"},
        {"包谢 软包", ""},
        {"\"安装 件包\"~4", "chinese"},
        {"ガイド AND 京タ AND ワーabc AND abc", "japanese"},
        {"カイト", ""},
        {"김정은", "korean"},
        {"ไทย AND ช่อง", "thai"},
        {"محمد AND احمد AND 123", "arabic"},
        {"مُحَمَّد", "arabic"},
        {"שלום", "hebrew"},
        {"किताब", "hindi"},
        {"कताब ताब", ""},
        {"j.doe+x@mail.example.org AND GB29-NWBK-6016 AND https://example.net/a?id=3", "mail"},
        {"*@mail.example.org AND j.d*+x@m?il.example.* AND *bk-6016", "mail"},
        {"doe@example.org", ""},
    };
    g_autoptr(DsIndex) index = open_with(*state, 2);
    for (gsize i = 0; i < G_N_ELEMENTS(texts); i++)
        put_document(index, sample_document(texts[i][0], texts[i][1]));
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_finds(index, cases[i][0], cases[i][1]);
}

static void rare_words_and_short_texts_rank_first_whatever_their_shard(void **state)
{
    g_autoptr(DsIndex) index = open_with(*state, 8);
    g_autoptr(GString) lengthy = g_string_new("rare");
    for (guint i = 0; i < 300; i++)
        g_string_append(lengthy, " filler");
    put_document(index, sample_document("lengthy", lengthy->str));
    put_document(index, sample_document("twice", "rare rare"));
    put_document(index, sample_document("once", "rare thing"));
    for (char name[] = "a"; name[0] < 'u'; name[0]++)
        put_document(index, sample_document(name, "common common"));
    sync_index(index);
    g_autoptr(DsQuery) query = ds_query_parse("common OR rare", NULL);
    g_autoptr(GPtrArray) hits = index->search(index, &(DsSearch){.query = query, .limit = 3}, NULL, NULL);
    const char *expected[] = {"twice", "once", "lengthy"};
    for (gsize i = 0; i < G_N_ELEMENTS(expected); i++)
        assert_string_equal(((DsHit *)hits->pdata[i])->document->name, expected[i]);
}

static void note_word(const char *word, gpointer words)
{
    static GMutex lock;
    DS_HOLD(&lock);
    g_hash_table_add(words, g_strdup(word));
}

/* Enough commits and words that FTS5 has segments of many leaves, some of them half merged. */
static void wildcards_see_the_words_of_every_segment(void **state)
{
    enum {
        COMMITS = 70,
        WORDS = 1500,
    };
    g_autoptr(DsIndex) index = open_with(*state, 1);
    g_autoptr(GHashTable) words = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint commit = 1; commit <= COMMITS; commit++) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (guint i = 0; i < WORDS; i++)
            g_string_append_printf(text, "w%ux%u ", i, commit);
        g_autofree char *name = g_strdup_printf("%u", commit);
        put_document(index, sample_document(name, text->str));
        sync_index(index);
    }
    assert_true(index->scroll_words(index, note_word, words, NULL));
    assert_int_equal(g_hash_table_size(words), COMMITS * WORDS + COMMITS + 1);
    assert_finds(index, "w777x?9", "19 29 39 49 59 69");
    assert_finds(index, "*1499x7", "7");
    assert_finds(index, "v1000x70~1", "70");

    g_autoptr(DsQuery) everything = ds_query_parse("*x*", NULL);
    g_autoptr(GError) error = NULL;
    assert_refused(index->count(index, everything, &(guint64){0}, &error), &error, DS_ERROR_USAGE,
                   "more of its letters");
}

static void a_query_spans_the_ranges_of_a_large_shard(void **state)
{
    g_autoptr(DsIndex) index = open_with(*state, 1);
    put_document(index, sample_document("early", "both first"));
    sync_index(index);
    set_sequence(*state, index, 5000000);
    put_document(index, sample_document("late", "both second"));
    assert_finds(index, "both", "early late");
    assert_finds(index, "b?th AND NOT first AND size:>1", "late");
    g_autoptr(DsQuery) query = ds_query_parse("both second", NULL);
    g_autoptr(GPtrArray) hits = index->search(index, &(DsSearch){.query = query}, NULL, NULL);
    assert_int_equal(hits->len, 2);
    assert_string_equal(((DsHit *)hits->pdata[0])->document->name, "late");
}

static void odd_paths_are_found_whole(void **state)
{
    g_autoptr(DsIndex) index = open_with(*state, 1);
    g_autofree char *lengthy = g_strnfill(4000, 'x');
    const char *names[] = {"a \"quoted\" *", "caf\xe9\n", lengthy};
    for (gsize i = 0; i < G_N_ELEMENTS(names); i++) {
        DsDocument *document = sample_document(names[i], "");
        g_clear_pointer(&document->name, g_free);
        g_autoptr(DsQuery) query = ds_query_term(DS_FIELD_PATH, document->path);
        put_document(index, document);
        sync_index(index);
        guint64 count = 0;
        assert_true(index->count(index, query, &count, NULL));
        assert_int_equal(count, 1);
    }
}

static gboolean note_name(DsDocument *document, gpointer names)
{
    assert_true(g_hash_table_add(names, g_strdup(document->name)));
    return TRUE;
}

static void put_numbered(DsIndex *index, guint first, guint end)
{
    for (guint i = first; i < end; i++) {
        g_autofree char *name = g_strdup_printf("%u", i);
        DsDocument *document = sample_document(name, "text");
        document->length = i;
        put_document(index, document);
    }
    sync_index(index);
}

static void slices_share_the_documents_and_keep_theirs_as_more_come(void **state)
{
    g_autoptr(DsIndex) index = open_with(*state, 2);
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(DsQuery) first = ds_query_range(DS_FIELD_LENGTH, 0, 2999);
    put_numbered(index, 0, 3000);
    for (guint slice = 0; slice < 3; slice++) {
        guint before = g_hash_table_size(names);
        assert_true(index->scroll(index, &(DsScroll){first, .slice = slice, .slices = 3}, note_name, names, NULL));
        assert_in_range(g_hash_table_size(names) - before, 800, 1200);
        put_numbered(index, 3000 + 300 * slice, 3300 + 300 * slice);
    }
    assert_int_equal(g_hash_table_size(names), 3000);
}

static gboolean check_order(const GPtrArray *hits, gpointer next)
{
    for (guint i = 0; i < hits->len; i++)
        assert_int_equal(((DsHit *)hits->pdata[i])->document->length, (*(guint *)next)++);
    return TRUE;
}

static void many_hits_are_handed_over_in_portions_and_in_order(void **state)
{
    g_autoptr(DsIndex) index = open_with(*state, 2);
    put_numbered(index, 0, 4500);
    guint next = 7;
    DsSearch search = {.sort = "size", .offset = next, .take_early = check_order, .data = &next};
    g_autoptr(GPtrArray) rest = index->search(index, &search, NULL, NULL);
    assert_in_range(rest->len, 1, 2048);
    check_order(rest, &next);
    assert_int_equal(next, 4500);
}

static void any_start_of_an_id_finds_its_document(void **state)
{
    g_autoptr(DsIndex) index = open_with(*state, 2);
    put_numbered(index, 0, 20);
    g_autoptr(DsDocument) wanted = sample_document("7", "");
    for (int digits = 2; digits <= 96; digits++) {
        g_autofree char *query = g_strdup_printf("id:%.*s*", digits, wanted->id);
        g_autofree char *other = g_strdup_printf("id:%.*sx*", digits, wanted->id);
        assert_finds(index, query, "7");
        assert_finds(index, other, "");
    }
}

static gint64 count_in_tier(DsConnection *connection, gint64 tier)
{
    return ds_sql_run(connection, ds_sql(connection, "SELECT count(*) FROM ids WHERE tier = ?", "i", tier));
}

static void ids_move_through_the_tiers_and_are_found_in_each_without_a_scan(void **state)
{
    g_autoptr(DsIndex) index = open_with(*state, 1);
    put_numbered(index, 0, 200);
    g_autofree char *path = first_shard(*state, index);
    DsConnection *connection = ds_connection_open(path);
    ds_ids_sweep(connection, 60000, 60000 + (1 << 20));
    assert_int_equal(count_in_tier(connection, 0), 0);
    assert_in_range(count_in_tier(connection, 1), 70, 130);
    assert_in_range(count_in_tier(connection, 2), 70, 130);

    put_numbered(index, 100, 300);
    assert_int_equal(count_in_tier(connection, 0) + count_in_tier(connection, 1) + count_in_tier(connection, 2), 300);
    for (guint i = 0; i < 300; i++) {
        g_autofree char *name = g_strdup_printf("%u", i);
        g_autoptr(DsDocument) wanted = sample_document(name, "");
        g_autofree char *start = g_strndup(wanted->id, 6);
        g_autoptr(DsMatches) found = ds_ids_starting(connection, start, 0, G_MAXINT64);
        assert_int_equal(found->len, 1);
        assert_int_equal(ds_key_of_id(connection, wanted->id), ds_match_at(found, 0)->key);
    }
    for (sqlite3_stmt *used = NULL; (used = sqlite3_next_stmt(connection->db, used));)
        assert_int_equal(sqlite3_stmt_status(used, SQLITE_STMTSTATUS_FULLSCAN_STEP, FALSE), 0);
    ds_connection_close(connection);
}

static void put_tagged(DsIndex *index, const char *name)
{
    g_autoptr(DsDocument) document = sample_document(name, "Ana Ruiz");
    DsEntity entity = {.id = document->id, .mention = "Ana Ruiz", .category = "PERSON", .extractor = "SPACY"};
    g_autoptr(GPtrArray) entities = g_ptr_array_new();
    g_ptr_array_add(entities, &entity);
    assert_true(index->write(index, document, NULL));
    assert_true(index->write_entities(index, document, "SPACY", entities, NULL));
    sync_index(index);
}

static void entities_are_found_in_every_block_and_range(void **state)
{
    g_autoptr(DsIndex) index = open_with(*state, 1);
    put_tagged(index, "a");
    const gint64 sequences[] = {8190, 8191, (1 << 19) - 1, 1 << 19, 5000000};
    for (gsize i = 0; i < G_N_ELEMENTS(sequences); i++) {
        set_sequence(*state, index, sequences[i]);
        put_tagged(index, (char[]){(char)('b' + i), '\0'});
    }
    assert_finds(index, "person:\"ana ruiz\" AND entity:an* AND entity:*uiz", "a b c d e f");
    g_autoptr(GPtrArray) people = index->facet(index, NULL, "entity:PERSON", 0, NULL);
    assert_int_equal(people->len, 1);
    assert_int_equal(((DsBucket *)people->pdata[0])->count, 6);
}

static void words_are_the_same_wherever_they_fall_in_a_text(void **state)
{
    g_autofree char *lengthy = g_strnfill(DS_MAX_WORD + 9, 'Q');
    g_autofree char *sample =
        g_strconcat("One,two  caf\u00e9s so\u00adft 4\u8f6f \u4ef6x \u201cq\xffz ", lengthy, " end", NULL);
    g_autofree char *cut = g_strnfill(DS_MAX_WORD, 'q');
    g_autofree char *expected = g_strconcat("one two cafes soft 4 \u8f6f\u4ef6 \u4ef6 x q z ", cut, " end ", NULL);
    for (int margin = 0; margin <= 2 * DS_MAX_WORD; margin++) {
        g_autofree char *text = g_strdup_printf("%*s%s", margin, "", sample);
        g_autoptr(GString) words = g_string_new(NULL);
        assert_int_equal(ds_words_append(words, text, ' '), 12);
        assert_string_equal(words->str, expected);
    }
}

static gboolean rewrite(DsDocument *document, gpointer index)
{
    put_document(index, sample_document(document->name, "after"));
    sync_index(index);
    return TRUE;
}

static void a_scroll_may_write_to_the_index(void **state)
{
    g_autoptr(DsIndex) index = open_with(*state, 1);
    put_document(index, sample_document("a", "before"));
    put_document(index, sample_document("b", "before"));
    sync_index(index);
    assert_true(index->scroll(index, &(DsScroll){0}, rewrite, index, NULL));
    assert_finds(index, "after", "a b");
}

static void a_killed_writer_leaves_what_it_synced(void **state)
{
    pid_t writer = fork();
    if (writer == 0) {
        DsIndex *index = open_with(*state, 1);
        put_document(index, sample_document("synced", "text"));
        sync_index(index);
        put_document(index, sample_document("waiting", "text"));
        raise(SIGKILL);
    }
    waitpid(writer, NULL, 0);
    g_autoptr(DsIndex) index = open_with(*state, 1);
    put_document(index, sample_document("next", "text"));
    assert_finds(index, "text", "next synced");
}

static void after_a_full_disk_no_sync_succeeds(void **state)
{
    g_autoptr(DsIndex) index = open_with(*state, 1);
    put_document(index, sample_document("before", "text"));
    sync_index(index);
    put_document(index, sample_document("lost", "text"));

    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4096, usual.rlim_max});
    g_autoptr(GError) error = NULL;
    gboolean synced = index->sync(index, &error);
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_refused(synced, &error, DS_ERROR_SURROUNDINGS, "0.db");
    assert_refused(index->sync(index, &error), &error, DS_ERROR_SURROUNDINGS, "0.db");

    g_autoptr(DsIndex) again = open_with(*state, 1);
    put_document(again, sample_document("after", "text"));
    assert_finds(again, "text", "after before");
}

static void an_index_that_another_emptied_has_vanished(void **state)
{
    g_autoptr(DsIndex) index = open_with(*state, 1), other = open_with(*state, 1);
    put_document(index, sample_document("a", "text"));
    assert_finds(index, "text", "a");
    assert_true(other->clear(other, NULL));
    g_autoptr(GError) error = NULL;
    assert_refused(index->count(index, NULL, &(guint64){0}, &error), &error, DS_ERROR_SURROUNDINGS, "emptied");
    assert_refused(index->sync(index, &error), &error, DS_ERROR_SURROUNDINGS, "emptied");
    assert_finds(other, "text", "");
}

static void a_damaged_or_missing_shard_is_not_taken_for_an_empty_one(void **state)
{
    g_autoptr(DsIndex) index = open_with(*state, 1);
    g_autofree char *path = first_shard(*state, index), *junk = g_strnfill(10000, 'x');
    g_autoptr(GError) error = NULL;
    g_file_set_contents(path, junk, -1, NULL);
    assert_refused(index->count(index, NULL, &(guint64){0}, &error), &error, DS_ERROR_SURROUNDINGS, "damaged");
    g_file_set_contents(path, "", 0, NULL);
    assert_refused(index->count(index, NULL, &(guint64){0}, &error), &error, DS_ERROR_SURROUNDINGS, "empty");
    g_unlink(path);
    assert_refused(index->search(index, &(DsSearch){0}, NULL, &error) != NULL, &error, DS_ERROR_SURROUNDINGS, "0.db");
}

static void a_missing_or_newer_index_is_refused(void **state)
{
    DsIndexAddress address = {.folder = *state, .project = "leak"};
    g_autoptr(GError) error = NULL;
    assert_refused(ds_embedded_index_open(&address, &error) != NULL, &error, DS_ERROR_NOT_FOUND, "leak");
    ds_index_close(open_with(*state, 1));
    g_autofree char *path = g_build_filename(*state, "index", "format", NULL);
    g_file_set_contents(path, "[index]\nversion=99\n", -1, NULL);
    assert_refused(ds_embedded_index_open(&address, &error) != NULL, &error, DS_ERROR_FAILED, "format 99");
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, make_temporary_folder, remove_temporary_folder)
    const struct CMUnitTest tests[] = {
        TEST(a_killed_writer_leaves_what_it_synced),
        TEST(every_script_is_found_as_it_is_typed),
        TEST(rare_words_and_short_texts_rank_first_whatever_their_shard),
        TEST(wildcards_see_the_words_of_every_segment),
        TEST(a_query_spans_the_ranges_of_a_large_shard),
        TEST(odd_paths_are_found_whole),
        TEST(slices_share_the_documents_and_keep_theirs_as_more_come),
        TEST(many_hits_are_handed_over_in_portions_and_in_order),
        TEST(any_start_of_an_id_finds_its_document),
        TEST(ids_move_through_the_tiers_and_are_found_in_each_without_a_scan),
        TEST(entities_are_found_in_every_block_and_range),
        TEST(words_are_the_same_wherever_they_fall_in_a_text),
        TEST(a_scroll_may_write_to_the_index),
        TEST(after_a_full_disk_no_sync_succeeds),
        TEST(an_index_that_another_emptied_has_vanished),
        TEST(a_damaged_or_missing_shard_is_not_taken_for_an_empty_one),
        TEST(a_missing_or_newer_index_is_refused),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    void *folder;
    make_temporary_folder(&folder);
    failed += run_index_contract("contract", open_named, folder);
    remove_temporary_folder(&folder);
    return failed;
}
