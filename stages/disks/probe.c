#include "stages/disks/probe.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdalign.h>
#include <unistd.h>

#include "engine/files.h"
#include "stages/sources.h"

enum {
    BLOCK_SIZE = 4096,
    FAILURES_TO_BLAME = 2, /* a single one may be a single sector */
};

typedef struct {
    dev_t device;
    const atomic_bool *interrupted;
    guint64 failures;
    char *witness;
} Search;

gboolean ds_is_disk_error(int code)
{
    return code == EIO || code == ENXIO || code == EREMOTEIO || code == ENOMEDIUM;
}

static gboolean is_over(const Search *search)
{
    return search->witness || (search->interrupted && *search->interrupted);
}

static ssize_t read_past_cache(int fd, off_t offset)
{
    alignas(BLOCK_SIZE) char block[BLOCK_SIZE];
    ssize_t got = fcntl(fd, F_SETFL, O_DIRECT) == 0 ? pread(fd, block, sizeof block, offset) : -1;
    if (got >= 0 || errno != EINVAL)
        return got;
    fcntl(fd, F_SETFL, 0);
    posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    return pread(fd, block, sizeof block, offset);
}

/* Its first block and its last. A hole is passed over, since it reads without a disk. */
static void try_file(Search *search, const char *path)
{
    DsFingerprint file;
    g_auto(DsFd) fd = ds_source_open(path, &file);
    search->failures += fd < 0 && ds_is_disk_error(errno);
    for (off_t from = 0; fd >= 0 && from < file.size && !search->witness;) {
        off_t data = lseek(fd, from, SEEK_DATA);
        if (data < 0 && errno == ENXIO)
            return;
        off_t offset = MAX(data, from) / BLOCK_SIZE * BLOCK_SIZE;
        ssize_t got = read_past_cache(fd, offset);
        search->failures += got < 0 && ds_is_disk_error(errno);
        search->witness = got > 0 ? g_strdup(path) : NULL;
        from = MAX(offset + BLOCK_SIZE, (file.size - 1) / BLOCK_SIZE * BLOCK_SIZE);
    }
}

/* FALSE if the disk fails to show `path` itself. */
static gboolean try_tree(Search *search, const char *path, const char *tried)
{
    struct stat status;
    gboolean found = lstat(path, &status) == 0;
    if (found && S_ISREG(status.st_mode) && status.st_dev == search->device)
        try_file(search, path);
    if (found && (!S_ISDIR(status.st_mode) || status.st_dev != search->device))
        return TRUE;

    DIR *listing = found ? opendir(path) : NULL;
    int code = listing ? 0 : errno;
    while (listing && !is_over(search)) {
        errno = 0;
        const struct dirent *entry = readdir(listing);
        code = errno;
        if (!entry)
            break;
        g_autofree char *inner = g_build_filename(path, entry->d_name, NULL);
        if (!g_str_equal(entry->d_name, ".") && !g_str_equal(entry->d_name, "..") && g_strcmp0(inner, tried) != 0)
            try_tree(search, inner, NULL);
    }
    if (listing)
        closedir(listing);
    search->failures += ds_is_disk_error(code);
    return !ds_is_disk_error(code);
}

gboolean ds_disk_reads(const char *mount_point, const char *start, char **witness, const atomic_bool *interrupted)
{
    struct stat status;
    if (stat(start, &status) != 0 && stat(mount_point, &status) != 0)
        return !ds_is_disk_error(errno);
    Search search = {status.st_dev, interrupted};
    if (*witness)
        try_file(&search, *witness);
    search.failures = 0;

    gboolean top_shows = TRUE;
    g_autofree char *tried = NULL;
    while (!is_over(&search) && g_strcmp0(tried, mount_point) != 0 && g_strcmp0(tried, "/") != 0) {
        char *place = tried ? g_path_get_dirname(tried) : g_strdup(start);
        top_shows = try_tree(&search, place, tried);
        g_free(tried);
        tried = place;
    }
    g_free(*witness);
    *witness = search.witness;
    return search.witness || (top_shows && search.failures < FAILURES_TO_BLAME);
}
