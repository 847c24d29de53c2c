/* Appends what each sync makes durable to the file SYNC_JOURNAL, from which power_cuts.py builds the disk of any
 * moment. A record is the line "KIND INODE OFFSET SIZE PATH" and that many bytes: all of a `file`, a `range` that was
 * written through O_DSYNC, or a `folder` as lines of "INODE TYPE NAME". */
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/e2e/preload/interpose.h"

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

static void append(const char *kind, int fd, off_t offset, const void *data, size_t size)
{
    char link[64], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    struct stat status;
    FILE *journal = fopen(getenv("SYNC_JOURNAL"), "ae");
    if (!journal || fstat(fd, &status) != 0 || readlink(link, path, sizeof path - 1) < 0)
        abort();
    fprintf(journal, "%s %lu %ld %zu %s\n", kind, status.st_ino, offset, size, path);
    fwrite(data, 1, size, journal);
    fclose(journal);
}

static void list_folder(int fd, FILE *out)
{
    DIR *listing = fdopendir(openat(fd, ".", O_RDONLY | O_CLOEXEC));
    for (const struct dirent *entry; (entry = readdir(listing));)
        fprintf(out, "%lu %s %s\n", entry->d_ino, entry->d_type == DT_DIR ? "folder" : "file", entry->d_name);
    closedir(listing);
}

/* It is opened again only if it must be, since closing that would drop SQLite's locks. */
static void copy_file(int fd, FILE *out)
{
    char link[64], piece[16 << 10];
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    int readable = (fcntl(fd, F_GETFL) & O_ACCMODE) == O_WRONLY ? open(link, O_RDONLY | O_CLOEXEC) : fd;
    for (ssize_t got; (got = pread(readable, piece, sizeof piece, ftell(out))) > 0;)
        fwrite(piece, 1, got, out);
    if (readable != fd)
        close(readable);
}

static void record_whole(int fd)
{
    char *data = NULL;
    size_t size = 0;
    struct stat status;
    int is_folder = fstat(fd, &status) == 0 && S_ISDIR(status.st_mode);
    pthread_mutex_lock(&turn);
    FILE *out = open_memstream(&data, &size);
    (is_folder ? list_folder : copy_file)(fd, out);
    fclose(out);
    append(is_folder ? "folder" : "file", fd, 0, data, size);
    pthread_mutex_unlock(&turn);
    free(data);
}

INTERPOSE(int, fsync, int fd)
{
    record_whole(fd);
    return NEXT(fsync)(fd);
}

INTERPOSE(int, fdatasync, int fd)
{
    record_whole(fd);
    return NEXT(fdatasync)(fd);
}

/* How LMDB writes the page that commits a transaction. */
INTERPOSE(ssize_t, pwrite, int fd, const void *data, size_t size, off_t offset)
{
    if (fcntl(fd, F_GETFL) & O_DSYNC) {
        pthread_mutex_lock(&turn);
        append("range", fd, offset, data, size);
        pthread_mutex_unlock(&turn);
    }
    return NEXT(pwrite)(fd, data, size, offset);
}
