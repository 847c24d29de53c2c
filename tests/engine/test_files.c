#include <sys/wait.h>
#include <unistd.h>

#include "engine/files.h"
#include "tests/support/testing.h"

static guint count_entries(const char *folder)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    guint count = 0;
    while (g_dir_read_name(listing))
        count++;
    return count;
}

static void test_an_own_folder_goes_with_its_process_and_no_sooner(void **state)
{
    g_autofree char *outer = g_build_filename(*state, "outer", NULL);
    DsOwnFolder *living = ds_own_folder_new(outer, NULL);
    guint entries_of_one = count_entries(outer);
    pid_t child = fork();
    if (!child)
        _exit(!ds_own_folder_new(outer, NULL));
    assert_int_equal(waitpid(child, NULL, 0), child);
    assert_int_equal(count_entries(outer), 2 * entries_of_one);

    ds_own_folder_free(ds_own_folder_new(outer, NULL));
    assert_int_equal(count_entries(outer), entries_of_one);
    assert_true(g_file_test(living->path, G_FILE_TEST_IS_DIR));
    ds_own_folder_free(living);
    assert_int_equal(count_entries(outer), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_an_own_folder_goes_with_its_process_and_no_sooner),
    };
    return cmocka_run_group_tests(tests, make_temporary_folder, remove_temporary_folder);
}
