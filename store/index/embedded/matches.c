#include "store/index/embedded/matches.h"

DsMatches *ds_matches_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(DsMatch));
}

void ds_matches_add(DsMatches *matches, gint64 key, float score)
{
    DsMatch match = {key, score};
    g_array_append_val(matches, match);
}

static int compare_matches(gconstpointer left, gconstpointer right)
{
    const DsMatch *a = left, *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

DsMatches *ds_matches_order(DsMatches *matches)
{
    g_array_sort(matches, compare_matches);
    guint count = 0;
    for (guint i = 0; i < matches->len; i++)
        if (!count || ds_match_at(matches, count - 1)->key != ds_match_at(matches, i)->key)
            *ds_match_at(matches, count++) = *ds_match_at(matches, i);
    return g_array_set_size(matches, count);
}

DsMatches *ds_matches_merge(const DsMatches *left, const DsMatches *right, DsKeep keep)
{
    DsMatches *merged = g_array_set_size(ds_matches_new(), left->len + (keep & DS_KEEP_RIGHT ? right->len : 0));
    const DsMatch end = {.key = G_MAXINT64};
    guint count = 0;
    for (guint i = 0, j = 0; i < left->len || j < right->len;) {
        DsMatch a = i < left->len ? *ds_match_at(left, i) : end, b = j < right->len ? *ds_match_at(right, j) : end;
        i += a.key <= b.key;
        j += b.key <= a.key;
        if (a.key == b.key)
            a.score = keep & DS_KEEP_BEST ? MAX(a.score, b.score) : a.score + b.score;
        if (keep & (a.key == b.key ? DS_KEEP_BOTH : a.key < b.key ? DS_KEEP_LEFT : DS_KEEP_RIGHT))
            *ds_match_at(merged, count++) = a.key <= b.key ? a : b;
    }
    return g_array_set_size(merged, count);
}

/* Takes over both. */
static DsMatches *unite(DsMatches *left, DsMatches *right, DsKeep keep)
{
    if (!left || !right)
        return left ? left : right;
    DsMatches *united = ds_matches_merge(left, right, keep);
    g_array_unref(left);
    g_array_unref(right);
    return united;
}

/* Like counting in binary: level N holds the union of 2^N lists. */
void ds_union_add(DsUnion *sum, DsMatches *matches)
{
    if (!matches->len) {
        g_array_unref(matches);
        return;
    }
    DsMatches **level = sum->levels;
    for (; *level; level++)
        matches = unite(g_steal_pointer(level), matches, sum->keep);
    *level = matches;
}

DsMatches *ds_union_finish(DsUnion *sum)
{
    DsMatches *united = NULL;
    for (gsize i = 0; i < G_N_ELEMENTS(sum->levels); i++)
        united = unite(g_steal_pointer(&sum->levels[i]), united, sum->keep);
    return united ? united : ds_matches_new();
}
