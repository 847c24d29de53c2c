/* Who is alive, and in what role. Both are locks on bytes of one empty file: the kernel drops them when their process
 * dies, and nothing is ever written. */
#pragma once

#include "engine/jobs.h"

typedef struct {
    int fd;
    guint64 id;
} DsOwner;

gboolean ds_owner_begin(DsOwner *owner, const char *folder, GError **error);
void ds_owner_end(DsOwner *owner);

gboolean ds_owner_is_alive(const DsOwner *owner, guint64 id);
gboolean ds_owner_announce(const DsOwner *owner, const char *queue, DsRole role, gboolean active, GError **error);
guint ds_owner_count_others(const DsOwner *owner, const char *queue, DsRole role);
