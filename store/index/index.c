#include "store/index/index.h"

#include <string.h>

void ds_index_close(DsIndex *index)
{
    if (index)
        index->close(index);
}

void ds_hit_free(DsHit *hit)
{
    if (!hit)
        return;
    ds_document_free(hit->document);
    g_free(hit->snippet);
    g_clear_pointer(&hit->highlights, g_array_unref);
    g_free(hit);
}

void ds_bucket_free(DsBucket *bucket)
{
    if (!bucket)
        return;
    g_free(bucket->value);
    g_free(bucket);
}

static int largest_first(gconstpointer left, gconstpointer right)
{
    const DsBucket *a = *(DsBucket *const *)left, *b = *(DsBucket *const *)right;
    return a->count != b->count ? (a->count < b->count ? 1 : -1) : strcmp(a->value, b->value);
}

GPtrArray *ds_buckets_keep_largest(GPtrArray *buckets, guint limit)
{
    g_ptr_array_sort(buckets, largest_first);
    if (limit && buckets->len > limit)
        g_ptr_array_set_size(buckets, (gint)limit);
    return buckets;
}
