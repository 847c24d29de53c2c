/* Appends what each sync makes durable to the file SYNC_JOURNAL, from which power_cuts.py builds the disk of any
 * moment. A record is the line "KIND INODE OFFSET SIZE PATH" and that many bytes: all of a `file`, a `range` that was
 * written through O_DSYNC, or a `folder` as lines of "INODE TYPE NAME". Two kinds hold records of their own: `syncfs`
 * those of the folder SYNCFS_TREE and all in it, as if that were a disk of its own; and `rename`, which syncs nothing,
 * those of all that it moves and then of the folder that it moves it to. Without SYNCFS_TREE, disks pass for NFS. */
#include <dirent.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <linux/magic.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "tests/e2e/preload/interpose.h"

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

static FILE *begin_turn(void)
{
    pthread_mutex_lock(&turn);
    FILE *journal = fopen(getenv("SYNC_JOURNAL"), "ae");
    if (!journal)
        abort();
    return journal;
}

static void end_turn(FILE *journal)
{
    fclose(journal);
    pthread_mutex_unlock(&turn);
}

static void append(FILE *journal, const char *kind, int fd, off_t offset, const void *data, size_t size)
{
    char link[64], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    struct stat status;
    if (fstat(fd, &status) != 0 || readlink(link, path, sizeof path - 1) < 0)
        abort();
    fprintf(journal, "%s %lu %ld %zu %s\n", kind, status.st_ino, offset, size, path);
    fwrite(data, 1, size, journal);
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

static int is_folder(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && S_ISDIR(status.st_mode);
}

static void append_whole(FILE *journal, int fd)
{
    char *data = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&data, &size);
    (is_folder(fd) ? list_folder : copy_file)(fd, out);
    fclose(out);
    append(journal, is_folder(fd) ? "folder" : "file", fd, 0, data, size);
    free(data);
}

static void append_tree(FILE *journal, int at, const char *name)
{
    int fd = openat(at, name, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    append_whole(journal, fd);
    DIR *listing = fdopendir(fd);
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            append_tree(journal, fd, entry->d_name);
    listing ? closedir(listing) : close(fd);
}

static void record_whole(int fd)
{
    FILE *journal = begin_turn();
    append_whole(journal, fd);
    end_turn(journal);
}

/* `destination` may be NULL. */
static void record_tree(const char *kind, const char *tree, const char *destination)
{
    FILE *journal = begin_turn();
    char *data = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&data, &size);
    append_tree(out, AT_FDCWD, tree);
    int folder = destination ? open(destination, O_RDONLY | O_CLOEXEC) : -1, top = open(tree, O_PATH | O_CLOEXEC);
    if (folder >= 0) {
        append_whole(out, folder);
        close(folder);
    }
    fclose(out);
    if (top >= 0) {
        append(journal, kind, top, 0, data, size);
        close(top);
    }
    end_turn(journal);
    free(data);
}

INTERPOSE(int, syncfs, int fd)
{
    if (getenv("SYNCFS_TREE"))
        record_tree("syncfs", getenv("SYNCFS_TREE"), NULL);
    return NEXT(syncfs)(fd);
}

INTERPOSE(int, fstatfs64, int fd, struct statfs *system)
{
    int result = NEXT(fstatfs64)(fd, system);
    if (!getenv("SYNCFS_TREE"))
        system->f_type = NFS_SUPER_MAGIC;
    return result;
}

INTERPOSE(int, rename, const char *from, const char *to)
{
    char *copy = strdup(to);
    if (strstr(from, "/.drafts/"))
        record_tree("rename", from, dirname(copy));
    free(copy);
    return NEXT(rename)(from, to);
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
        FILE *journal = begin_turn();
        append(journal, "range", fd, offset, data, size);
        end_turn(journal);
    }
    return NEXT(pwrite)(fd, data, size, offset);
}
