/* Makes every file system pass for NFS. */
#include <linux/magic.h>
#include <sys/vfs.h>

#include "tests/e2e/preload/interpose.h"

INTERPOSE(int, statfs64, const char *path, struct statfs64 *volume)
{
    int status = NEXT(statfs64)(path, volume);
    volume->f_type = NFS_SUPER_MAGIC;
    return status;
}
