#pragma once

#include <glib.h>

/* FNV-1a. The embedded index stores what it gives, so it must not change. */
static inline guint64 ds_hash_bytes(const void *data, gsize size)
{
    guint64 hash = 0xcbf29ce484222325;
    for (gsize i = 0; i < size; i++)
        hash = (hash ^ ((const guint8 *)data)[i]) * 0x100000001b3;
    return hash;
}
