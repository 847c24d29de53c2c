/* Stands for a parser that a file has led astray. When a worker reads a file that starts with "stray FOLDER\n", it
 * tries what no worker may do, on the test's own FOLDER, and the words for what worked take the place of the file's
 * text. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/e2e/preload/interpose.h"

static int opens(const char *folder, const char *name, int flags)
{
    char path[1100];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return open(path, flags | O_CLOEXEC, 0600) >= 0;
}

static int starts_a_process(void)
{
    pid_t child = fork();
    if (!child)
        _exit(0);
    return child > 0;
}

INTERPOSE(ssize_t, pread64, int fd, char *data, size_t size, off_t offset)
{
    ssize_t got = NEXT(pread64)(fd, data, size, offset);
    char start[1024] = "", folder[1024];
    memcpy(start, data, got < 0 ? 0 : got < (ssize_t)sizeof start ? (size_t)got : sizeof start - 1);
    if (sscanf(start, "stray %1023[^\n]", folder) != 1)
        return got;

    const struct {
        const char *word;
        int worked;
    } attempts[] = {
        {"tried", 1},
        {"socket", socket(AF_INET, SOCK_STREAM, 0) >= 0},
        {"process", starts_a_process()},
        {"program", execl("/bin/true", "true", NULL) == 0}, /* which would end the worker */
        {"list", opens(folder, "programs", O_RDONLY)},
        {"read", opens(folder, "private", O_RDONLY)},
        {"write", opens(folder, "private", O_WRONLY)},
        {"create", opens(folder, "new", O_WRONLY | O_CREAT)},
        {"state", opens(folder, "state/local-datashare/jobs/data.mdb", O_RDONLY)},
        {"input", write(fd, "", 0) == 0},
    };
    memset(data, ' ', got);
    for (size_t i = 0, at = 0; i < sizeof attempts / sizeof *attempts; at += strlen(attempts[i++].word) + 1)
        if (attempts[i].worked && at + strlen(attempts[i].word) <= (size_t)got)
            memcpy(data + at, attempts[i].word, strlen(attempts[i].word));
    return got;
}
