#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <seccomp.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/confine.h"
#include "tests/support/testing.h"

typedef struct {
    char *scratch;
    char *outside;  /* a file of the test's */
    char *readable; /* another, which stands for system data */
} Places;

typedef gboolean (*Attempt)(const Places *places);

typedef enum {
    FREE,
    CONFINED,
    CONFINED_WITHOUT_LANDLOCK,
} Manner;

static void hide_landlock(void)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(landlock_create_ruleset), 0);
    if (seccomp_load(filter) != 0)
        _exit(2);
}

/* Whether the attempt succeeds in a child process. */
static gboolean succeeds(const char *folder, Attempt attempt, Manner manner)
{
    g_autofree char *scratch = g_build_filename(folder, "scratch", NULL);
    g_autofree char *outside = g_build_filename(folder, "outside", NULL);
    g_autofree char *readable = g_build_filename(folder, "readable", NULL);
    mkdir(scratch, 0700);
    assert_true(g_file_set_contents(readable, "public", -1, NULL));
    assert_true(g_file_set_contents(outside, "private", -1, NULL));
    pid_t child = fork();
    if (!child) {
        if (manner == CONFINED_WITHOUT_LANDLOCK)
            hide_landlock();
        if (manner != FREE &&
            !ds_confine(&(DsConfinement){.scratch = scratch, .readable = (const char *const[]){readable, NULL}}, NULL))
            _exit(2);
        _exit(attempt(&(Places){scratch, outside, readable}) ? 0 : 1);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status) && WEXITSTATUS(status) < 2);
    return WEXITSTATUS(status) == 0;
}

static void assert_taken_away(void **state, Attempt attempt, Manner manner)
{
    assert_true(succeeds(*state, attempt, FREE));
    assert_false(succeeds(*state, attempt, manner));
}

static gboolean open_socket(const Places *places)
{
    return socket(AF_INET, SOCK_STREAM, 0) >= 0 || socket(AF_UNIX, SOCK_STREAM, 0) >= 0;
}

static gboolean start_program(const Places *places)
{
    execl("/bin/true", "true", NULL);
    return FALSE;
}

static gboolean reach_parent(const Places *places)
{
    return kill(getppid(), 0) == 0;
}

static gboolean read_outside(const Places *places)
{
    return open(places->outside, O_RDONLY) >= 0;
}

static gboolean alter_outside(const Places *places)
{
    g_autofree char *beside = g_strconcat(places->outside, ".new", NULL);
    return open(places->outside, O_WRONLY) >= 0 || open(places->outside, O_RDONLY | O_TRUNC) >= 0 ||
           open(places->outside, O_ACCMODE | O_TRUNC) >= 0 || open(beside, O_WRONLY | O_CREAT, 0600) >= 0 ||
           truncate(places->outside, 0) == 0 || chmod(places->outside, 0666) == 0 || unlink(places->outside) == 0;
}

static gboolean alter_readable(const Places *places)
{
    return alter_outside(&(Places){.outside = places->readable});
}

static gboolean read_readable(const Places *places)
{
    return read_outside(&(Places){.outside = places->readable});
}

static gboolean use_scratch(const Places *places)
{
    g_autofree char *path = g_build_filename(places->scratch, "file", NULL);
    int fd = open(path, O_RDWR | O_CREAT, 0600);
    return fd >= 0 && write(fd, "x", 1) == 1 && unlink(path) == 0;
}

static gboolean may_have_namespaces(const Places *places)
{
    return unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0;
}

static void test_a_confined_process_has_no_sockets_programs_or_signals(void **state)
{
    assert_taken_away(state, open_socket, CONFINED);
    assert_taken_away(state, start_program, CONFINED);
    assert_taken_away(state, reach_parent, CONFINED);
}

static void assert_has_only_scratch(void **state, Manner manner)
{
    assert_true(succeeds(*state, use_scratch, manner));
    assert_taken_away(state, read_outside, manner);
    assert_taken_away(state, alter_outside, manner);
    assert_true(succeeds(*state, read_readable, manner));
    assert_taken_away(state, alter_readable, manner);
}

static void test_a_confined_process_has_only_its_scratch_folder(void **state)
{
    assert_has_only_scratch(state, CONFINED);
}

static void test_without_landlock_a_namespace_does_the_same(void **state)
{
    if (!succeeds(*state, may_have_namespaces, FREE))
        skip();
    assert_has_only_scratch(state, CONFINED_WITHOUT_LANDLOCK);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_confined_process_has_no_sockets_programs_or_signals),
        cmocka_unit_test(test_a_confined_process_has_only_its_scratch_folder),
        cmocka_unit_test(test_without_landlock_a_namespace_does_the_same),
    };
    return cmocka_run_group_tests(tests, make_temporary_folder, remove_temporary_folder);
}
