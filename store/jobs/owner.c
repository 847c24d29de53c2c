#include "store/jobs/owner.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/random.h>

#include "engine/error.h"
#include "engine/files.h"

/* Every owner locks the byte at its id. From ROLES on, each role in each queue has a range of SEATS bytes. */
#define ROLES (G_GUINT64_CONSTANT(1) << 61)
#define SEATS (G_GUINT64_CONSTANT(1) << 20)

static gboolean set_lock(const DsOwner *owner, short type, guint64 byte)
{
    struct flock lock = {.l_type = type, .l_start = (off_t)byte, .l_len = 1};
    return TEMP_FAILURE_RETRY(fcntl(owner->fd, F_OFD_SETLK, &lock)) == 0;
}

/* A range that cannot be examined counts as held, so that no living owner loses its jobs. */
static guint count_locks(const DsOwner *owner, guint64 start, guint64 end)
{
    struct flock lock = {.l_type = F_WRLCK, .l_start = (off_t)start, .l_len = (off_t)(end - start)};
    if (start >= end)
        return 0;
    if (fcntl(owner->fd, F_OFD_GETLK, &lock) != 0)
        return 1;
    if (lock.l_type == F_UNLCK)
        return 0;
    return 1 + count_locks(owner, start, lock.l_start) + count_locks(owner, lock.l_start + MAX(lock.l_len, 1), end);
}

static guint64 first_seat(const char *queue, DsRole role)
{
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_MD5, queue, -1);
    digest[10] = '\0';
    return ROLES + (g_ascii_strtoull(digest, NULL, 16) * 2 + role) * SEATS;
}

gboolean ds_owner_begin(DsOwner *owner, const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, "owners", NULL);
    owner->fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (owner->fd < 0 || getentropy(&owner->id, sizeof owner->id) != 0)
        return ds_fail_errno(error, "cannot open %s", path);
    owner->id = 1 + owner->id % (ROLES / 2);
    return set_lock(owner, F_RDLCK, owner->id) || ds_fail_errno(error, "cannot lock %s", path);
}

void ds_owner_end(DsOwner *owner)
{
    ds_fd_close(owner->fd);
}

gboolean ds_owner_is_alive(const DsOwner *owner, guint64 id)
{
    return id == owner->id || count_locks(owner, id, id + 1) > 0;
}

gboolean ds_owner_announce(const DsOwner *owner, const char *queue, DsRole role, gboolean active, GError **error)
{
    return set_lock(owner, active ? F_RDLCK : F_UNLCK, first_seat(queue, role) + owner->id % SEATS) ||
           ds_fail_errno(error, "cannot join the queue %s", queue);
}

guint ds_owner_count_others(const DsOwner *owner, const char *queue, DsRole role)
{
    guint64 first = first_seat(queue, role);
    return count_locks(owner, first, first + SEATS);
}
