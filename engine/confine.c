#include "engine/confine.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "engine/error.h"
#include "engine/reach.h"

#define SOCKET_TYPE_BITS 0xf

/* By name, since each architecture lacks some. Any other call fails with EPERM. */
static const char allowed_calls[] =
    "read readv pread64 write writev pwrite64 lseek close dup dup2 dup3 pipe2 eventfd2 poll ppoll recvmsg sendmsg "
    "fstat stat lstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink readlinkat getdents64 "
    "getcwd "
    "fadvise64 flock ftruncate memfd_create rename renameat renameat2 unlink unlinkat "
    "brk mmap munmap mremap mprotect madvise futex rseq set_robust_list sched_yield sched_getaffinity getcpu "
    "rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall exit exit_group "
    "clock_gettime clock_getres clock_nanosleep nanosleep gettimeofday time times getrusage "
    "getpid getppid gettid getuid geteuid getgid getegid getrandom sysinfo uname";

/* What Java and Python need beyond those. */
static const char runtime_calls[] = "execve arch_prctl set_tid_address chdir fchdir mkdir mkdirat rmdir fsync "
                                    "epoll_create1 epoll_ctl epoll_wait epoll_pwait pselect6 membarrier "
                                    "rt_sigsuspend rt_sigtimedwait";

static int allow_calls(scmp_filter_ctx filter, const char *list)
{
    int failed = 0;
    g_auto(GStrv) names = g_strsplit(list, " ", 0);
    for (char **name = names; *name; name++) {
        int call = seccomp_syscall_resolve_name(*name);
        failed |= call >= 0 && seccomp_rule_add(filter, SCMP_ACT_ALLOW, call, 0);
    }
    return failed;
}

static int allow_runtime(scmp_filter_ctx filter)
{
    return allow_calls(filter, runtime_calls) ||
           seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(openat), 1,
                            SCMP_A2(SCMP_CMP_MASKED_EQ, O_ACCMODE, O_RDWR)) ||
           /* Java wants a pair before it opens a file. Unlike datagram sockets, these reach only each other. */
           seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(socketpair), 2, SCMP_A0(SCMP_CMP_EQ, AF_UNIX),
                            SCMP_A1(SCMP_CMP_MASKED_EQ, SOCKET_TYPE_BITS, SOCK_STREAM)) ||
           seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOTTY), SCMP_SYS(ioctl), 0);
}

static int add_rules(scmp_filter_ctx filter)
{
    int failed = allow_calls(filter, allowed_calls);
    static const int fcntl_commands[] = {F_GETFD, F_SETFD, F_GETFL, F_SETFL, F_DUPFD, F_DUPFD_CLOEXEC};
    for (gsize i = 0; i < G_N_ELEMENTS(fcntl_commands); i++)
        failed |= seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(fcntl), 1, SCMP_A1(SCMP_CMP_EQ, fcntl_commands[i]));
    /* In any other access mode, O_TRUNC could empty a file without the right to write it. */
    return failed ||
           seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(openat), 1, SCMP_A2(SCMP_CMP_MASKED_EQ, O_TRUNC, 0)) ||
           seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(openat), 1,
                            SCMP_A2(SCMP_CMP_MASKED_EQ, O_ACCMODE, O_WRONLY)) ||
           seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(tgkill), 1, SCMP_A0(SCMP_CMP_EQ, getpid())) ||
           seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(prlimit64), 1, SCMP_A2(SCMP_CMP_EQ, 0)) ||
           seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(clone), 1,
                            SCMP_A0(SCMP_CMP_MASKED_EQ, CLONE_THREAD, CLONE_THREAD)) ||
           /* Its flags cannot be inspected; this sends glibc back to clone. */
           seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(clone3), 0);
}

static gboolean limit_calls(gboolean for_runtime, GError **error)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
    gboolean loaded =
        filter && !add_rules(filter) && !(for_runtime && allow_runtime(filter)) && seccomp_load(filter) == 0;
    seccomp_release(filter);
    return loaded || ds_fail(error, DS_ERROR_SURROUNDINGS, "cannot confine a worker: the kernel refuses seccomp");
}

static void limit_memory(gint64 memory)
{
    /* A core file would hold documents and passwords. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
#ifndef DS_SANITIZED
    /* Unlike the address space, this leaves out mapped input files. It fails only under a cap that is lower still. */
    if (memory)
        setrlimit(RLIMIT_DATA, &(struct rlimit){memory, memory});
#endif
}

gboolean ds_confine(const DsConfinement *confinement, GError **error)
{
    limit_memory(confinement->memory);
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0)
        return ds_fail_errno(error, "cannot confine a worker");
    return ds_limit_reach(confinement->scratch, confinement->readable, error) &&
           limit_calls(confinement->for_runtime, error);
}
