/* Makes every file system pass for NFS. */
#include <mntent.h>

#include "tests/e2e/preload/interpose.h"

INTERPOSE(struct mntent *, getmntent_r, FILE *table, struct mntent *entry, char *buffer, int size)
{
    struct mntent *found = NEXT(getmntent_r)(table, entry, buffer, size);
    if (found)
        found->mnt_type = "nfs4";
    return found;
}
