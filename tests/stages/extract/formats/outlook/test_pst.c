#include <dlfcn.h>
#include <glib/gstdio.h>
#include <libpff.h>
#include <unistd.h>

#include "tests/stages/extract/formats/outlook/items.h"

enum {
    MESSAGES = 60
};

/* All have the same subject and message id, as copies in a real mailbox do. */
static GPtrArray *numbered_messages(void)
{
    GPtrArray *messages = g_ptr_array_new_null_terminated(MESSAGES, (GDestroyNotify)item_free, TRUE);
    for (guint i = 0; i < MESSAGES; i++) {
        g_autofree char *body = g_strdup_printf("marker%u", i);
        g_ptr_array_add(messages, item_of(DS_MESSAGE_CLASS, "IPM.Note", DS_SUBJECT, "Same", DS_INTERNET_MESSAGE_ID,
                                          "<1@x>", DS_BODY, body, 0));
    }
    return messages;
}

static GString *numbered_mailbox(void)
{
    g_autoptr(GPtrArray) messages = numbered_messages();
    return pst_of((TestItem **)messages->pdata, PST_UNICODE);
}

static char *find_in(GString *file, GString *wanted)
{
    g_autoptr(GString) bytes = wanted;
    char *found = memmem(file->str, file->len, bytes->str, bytes->len);
    assert_non_null(found);
    return found;
}

static guint count_in_state(const GPtrArray *documents, DsState state)
{
    guint count = 0;
    for (guint i = 1; i < documents->len; i++)
        count += ((DsDocument *)documents->pdata[i])->state == state;
    return count;
}

static void every_message_is_a_document_of_its_own_in_its_folder(void **state)
{
    g_autoptr(GPtrArray) documents = read_binary(numbered_mailbox(), NULL);
    g_autoptr(GHashTable) ids = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 1; i < documents->len; i++) {
        const DsDocument *document = documents->pdata[i];
        g_hash_table_add(ids, document->id);
        assert_string_equal(document->location, "/Inbox/Deals/Same.msg");
    }
    assert_int_equal(g_hash_table_size(ids), MESSAGES);
    assert_string_equal(((DsDocument *)documents->pdata[0])->content, "/Inbox\n/Inbox/Deals");
}

static void a_walk_that_is_split_and_resumed_gives_the_same_documents(void **state)
{
    g_autoptr(GPtrArray) messages = numbered_messages();
    ((TestItem *)messages->pdata[7])->deleted = ((TestItem *)messages->pdata[50])->deleted = TRUE;
    g_autoptr(GString) file = pst_of((TestItem **)messages->pdata, PST_UNICODE);
    g_autoptr(GPtrArray) whole = read_bytes("a.pst", file->str, file->len, NULL);
    g_autoptr(GPtrArray) pieces = read_bytes("a.pst", file->str, file->len, &(ReadOptions){.yield_always = TRUE});
    assert_int_equal(whole->len, MESSAGES + 1);
    assert_int_equal(pieces->len, whole->len);
    for (guint i = 0; i < whole->len; i++) {
        assert_string_equal(((DsDocument *)pieces->pdata[i])->id, ((DsDocument *)whole->pdata[i])->id);
        assert_string_equal(((DsDocument *)pieces->pdata[i])->content, ((DsDocument *)whole->pdata[i])->content);
    }
}

static int compare_lines(gconstpointer a, gconstpointer b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* The ids that `ds`, which is built beside this test, prints. A slow attachment makes it share the mailbox. */
static char *ids_with_workers(const char *path, const char *workers)
{
    g_autofree char *own = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(own);
    g_autofree char *ds = g_build_filename(folder, "ds", NULL);
    const char *command[] = {ds, "extract", "--ocr", "false", "--parallelism", workers, path, NULL};
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "DS_WORKER_FAULT", "slow:slow.txt", TRUE);
    g_autofree char *printed = NULL;
    assert_true(g_spawn_sync(NULL, (char **)command, environment, G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &printed,
                             NULL, NULL, NULL));
    g_auto(GStrv) lines = g_strsplit(g_strchomp(printed), "\n", 0);
    assert_int_equal(g_strv_length(lines), MESSAGES + 2);
    for (char **line = lines; *line; line++) {
        g_autofree char *whole = *line;
        const char *id = strstr(whole, "\"id\":\"");
        *line = g_strndup(id, strcspn(id, ",}"));
    }
    qsort(lines, MESSAGES + 2, sizeof *lines, compare_lines);
    return g_strjoinv("\n", lines);
}

static void one_worker_and_eight_give_the_same_ids(void **state)
{
    g_autoptr(GPtrArray) messages = numbered_messages();
    item_attach_file(messages->pdata[0], "slow.txt", g_string_new("words"));
    g_autoptr(GString) file = pst_of((TestItem **)messages->pdata, PST_UNICODE);
    g_autofree char *path = g_build_filename(*state, "a.pst", NULL);
    assert_true(g_file_set_contents(path, file->str, (gssize)file->len, NULL));
    g_autofree char *alone = ids_with_workers(path, "1");
    g_autofree char *shared = ids_with_workers(path, "8");
    assert_string_equal(shared, alone);
}

static void a_destroyed_block_costs_only_its_message(void **state)
{
    GString *file = numbered_mailbox();
    gsize offset = find_in(file, put(NULL, "w", "marker4")) - file->str;
    memset(file->str + offset / 64 * 64, 0xff, 64);
    g_autoptr(GPtrArray) documents = read_binary(file, NULL);
    assert_int_equal(count_in_state(documents, DS_STATE_READ), MESSAGES - 1);
    assert_int_equal(count_in_state(documents, DS_STATE_FAILED), 1);
}

static void a_block_that_fails_its_checksum_is_not_called_read(void **state)
{
    g_autoptr(TestItem) message = item_of(DS_MESSAGE_CLASS, "IPM.Note", DS_BODY, "pay 100", 0);
    item_attach_file(message, "a.txt", g_string_new("owes 100"));
    GString *file = pst_of((TestItem *[]){message, NULL}, PST_UNICODE);
    *find_in(file, put(NULL, "w", "100")) = *find_in(file, g_string_new("100")) = '9';
    g_autoptr(GPtrArray) documents = read_binary(file, NULL);
    assert_int_equal(count_in_state(documents, DS_STATE_PARTIAL), 2);
    assert_string_equal(document_named(documents, "a.txt")->content, "owes 900");
}

static void a_damaged_name_map_costs_no_message(void **state)
{
    GString *file = numbered_mailbox();
    memset(file->str + 0x4600, 0xff, 64);
    g_autoptr(GPtrArray) documents = read_binary(file, NULL);
    assert_int_equal(count_in_state(documents, DS_STATE_READ), MESSAGES);
}

static void a_damaged_index_page_is_one_gap(void **state)
{
    GString *file = numbered_mailbox();
    gsize offset = find_in(file, put(NULL, "ii", test_node_id(20), 0)) - file->str;
    memset(file->str + offset / 512 * 512, 0, 512);
    g_autoptr(GPtrArray) documents = read_binary(file, NULL);
    assert_int_equal(count_in_state(documents, DS_STATE_READ), MESSAGES - 15);
    assert_int_equal(count_in_state(documents, DS_STATE_FAILED), 1);
}

static void a_mailbox_that_is_cut_short_gives_the_messages_still_in_it(void **state)
{
    GString *file = numbered_mailbox();
    gsize last_leaf = (find_in(file, put(NULL, "ii", test_node_id(MESSAGES - 1), 0)) - file->str) / 512 * 512;
    g_autoptr(GPtrArray) documents = read_binary(g_string_truncate(file, last_leaf), NULL);
    assert_contains(((DsDocument *)documents->pdata[0])->reason, "cut short");
    assert_int_equal(count_in_state(documents, DS_STATE_READ), MESSAGES - 4);
    const DsDocument *last = documents->pdata[documents->len - 1];
    assert_string_equal(last->location, "/Inbox/Deals/Same.msg");
    assert_string_equal(ds_metadata_get(last->metadata, "pst:recovered"), "salvaged");
}

static void a_mailbox_without_its_header_fails_with_a_remedy(void **state)
{
    g_autoptr(GPtrArray) documents = read_binary(g_string_truncate(numbered_mailbox(), 300), NULL);
    assert_int_equal(((DsDocument *)documents->pdata[0])->state, DS_STATE_FAILED);
    assert_contains(((DsDocument *)documents->pdata[0])->reason, "scanpst");
}

static void orphaned_and_deleted_messages_are_read_and_marked(void **state)
{
    g_autoptr(TestItem) orphan = item_of(DS_MESSAGE_CLASS, "IPM.Note", DS_SUBJECT, "orphan", 0);
    g_autoptr(TestItem) deleted =
        item_of(DS_MESSAGE_CLASS, "IPM.Note", DS_SUBJECT, "deleted", DS_BODY, "shred this", 0);
    g_autofree char *long_text = g_strnfill(300000, 'x');
    item_attach_file(deleted, "proof.txt", g_string_new(long_text));
    orphan->orphaned = deleted->deleted = TRUE;
    for (PstKind kind = 0; kind < PST_KINDS; kind++) {
        g_autoptr(GPtrArray) documents = read_binary(pst_of((TestItem *[]){deleted, orphan, NULL}, kind), NULL);
        const DsDocument *lost = document_named(documents, "orphan.msg"),
                         *gone = document_named(documents, "deleted.msg");
        assert_string_equal(ds_metadata_get(lost->metadata, "pst:recovered"), "orphan");
        assert_string_equal(ds_metadata_get(lost->metadata, DS_META_FOLDER), "/[recovered]");
        assert_string_equal(ds_metadata_get(gone->metadata, "pst:recovered"), "deleted");
        assert_string_equal(gone->content, "shred this");
        assert_string_equal(document_named(documents, "proof.txt")->content, long_text);
    }
}

static void a_message_is_fetched_as_an_eml_file(void **state)
{
    g_autoptr(TestItem) message =
        item_of(DS_MESSAGE_CLASS, "IPM.Note", DS_SUBJECT, "Été\r\nBcc: x@y.example", DS_SENDER_NAME, "Lee, Ann",
                DS_SENDER_SMTP_ADDRESS, "ann@x.example", DS_BODY, "plain", DS_HTML, "<b>très</b>", 0);
    ds_properties_add_time(message->properties, DS_CLIENT_SUBMIT_TIME, 1000000000);
    item_add_recipient(message, DS_RECIPIENT_TO, "Bo", "/O=FIRM/CN=BO");
    item_attach_file(message, "naïve.txt", g_string_new("file"));
    item_attach_message(message, item_of(DS_MESSAGE_CLASS, "IPM.Note", DS_SUBJECT, "Inner", DS_BODY, "forwarded", 0));
    g_autoptr(GString) file = pst_of((TestItem *[]){message, NULL}, PST_UNICODE);
    g_autoptr(GPtrArray) stored = read_bytes("a.pst", file->str, file->len, NULL);
    g_autoptr(GBytes) eml = fetch_original("a.pst", file->str, file->len, stored->pdata[1]);
    g_autoptr(GPtrArray) documents = read_bytes("", g_bytes_get_data(eml, NULL), g_bytes_get_size(eml), NULL);
    const DsDocument *mail = documents->pdata[0];
    assert_string_equal(mail->content_type, "message/rfc822");
    assert_string_equal(mail->content, "très");
    assert_contains(ds_metadata_get(mail->metadata, DS_META_SUBJECT), "Été");
    assert_null(ds_metadata_get(mail->metadata, DS_META_BCC));
    assert_string_equal(ds_metadata_get(mail->metadata, DS_META_FROM), "Lee, Ann <ann@x.example>");
    assert_contains(ds_metadata_get(mail->metadata, DS_META_TO), "Bo");
    assert_string_equal(ds_metadata_get(mail->metadata, DS_META_CREATED), "2001-09-09T01:46:40Z");
    assert_string_equal(document_named(documents, "naïve.txt")->content, "file");
    assert_string_equal(document_named(documents, "Inner.eml")->content, "forwarded");
}

/* A second copy of libpff in a namespace of its own, where nothing overrides it. */
#define UNMODIFIED(function, ...) \
    assert_int_equal(((__typeof__(&function))dlsym(library, #function))(__VA_ARGS__, NULL), 1)

static void assert_library_agrees(void *library, PstKind kind)
{
    g_autoptr(GPtrArray) messages = numbered_messages();
    g_autoptr(GString) file = pst_of((TestItem **)messages->pdata, kind);
    g_autoptr(GPtrArray) documents = read_bytes("a.pst", file->str, file->len, NULL);
    g_autofree char *path = NULL;
    close(g_file_open_tmp(NULL, &path, NULL));
    assert_true(g_file_set_contents(path, file->str, (gssize)file->len, NULL));
    libpff_file_t *mailbox = NULL;
    UNMODIFIED(libpff_file_initialize, &mailbox);
    UNMODIFIED(libpff_file_open, mailbox, path, LIBPFF_OPEN_READ);
    g_unlink(path);
    for (guint i = 0; i < MESSAGES; i++) {
        libpff_item_t *item = NULL;
        char body[32] = "";
        UNMODIFIED(libpff_file_get_item_by_identifier, mailbox, test_node_id(i), &item);
        UNMODIFIED(libpff_message_get_plain_text_body, item, (guint8 *)body, sizeof body);
        UNMODIFIED(libpff_item_free, &item);
        assert_string_equal(((DsDocument *)documents->pdata[1 + i])->content, body);
    }
    UNMODIFIED(libpff_file_free, &mailbox);
}

static void the_unmodified_library_reads_the_same_messages(void **state)
{
    void *library = dlmopen(LM_ID_NEWLM, "libpff.so.1", RTLD_NOW);
    assert_non_null(library);
    for (PstKind kind = 0; kind < PST_KINDS; kind++)
        assert_library_agrees(library, kind);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_message_is_a_document_of_its_own_in_its_folder),
        cmocka_unit_test(a_walk_that_is_split_and_resumed_gives_the_same_documents),
        cmocka_unit_test_setup_teardown(one_worker_and_eight_give_the_same_ids, make_temporary_folder,
                                        remove_temporary_folder),
        cmocka_unit_test(a_destroyed_block_costs_only_its_message),
        cmocka_unit_test(a_block_that_fails_its_checksum_is_not_called_read),
        cmocka_unit_test(a_damaged_name_map_costs_no_message),
        cmocka_unit_test(a_damaged_index_page_is_one_gap),
        cmocka_unit_test(a_mailbox_that_is_cut_short_gives_the_messages_still_in_it),
        cmocka_unit_test(a_mailbox_without_its_header_fails_with_a_remedy),
        cmocka_unit_test(orphaned_and_deleted_messages_are_read_and_marked),
        cmocka_unit_test(a_message_is_fetched_as_an_eml_file),
        cmocka_unit_test(the_unmodified_library_reads_the_same_messages),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
