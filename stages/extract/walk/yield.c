/* Decides when a walk commits what it has done, and what it leaves to other workers. */
#include "stages/extract/sibling.h"
#include "stages/extract/walk/walk.h"

enum {
    LIGHTEST_HANDED_OVER = 128 << 10,
    /* Entries are counted by each part for itself, so under a limit as low as this a container is not divided. */
    LEAST_ENTRY_LIMIT_TO_SPLIT = 1000 * 1000,
};

gint64 ds_walk_spent_ms(const DsWalker *walker)
{
    return walker->request->spent_ms + (g_get_monotonic_time() - walker->started) / 1000;
}

/* `kept` starts with what is in hand, and gets the request's later parts. */
static void yield(DsWalker *walker, GPtrArray *kept)
{
    for (guint i = walker->next_part; i < walker->request->parts->len; i++)
        g_ptr_array_add(kept, walker->request->parts->pdata[i]);
    DsRecord record;
    ds_walk_begin_record(walker, &record);
    ds_parts_pack(&record, "kept", kept);
    ds_parts_pack(&record, "given", walker->given);
    ds_record_int(&record, "spent", ds_walk_spent_ms(walker));
    ds_walk_send_record(walker, DS_FRAME_YIELD, &record);
    walker->link->flush(walker->link);

    g_ptr_array_set_size(walker->given, 0);
    g_clear_pointer(&walker->descendants, g_hash_table_unref);
    walker->last_yield = g_get_monotonic_time();
    walker->yield_soon = FALSE;
    walker->yields++;
}

static gboolean is_time_to_yield(const DsWalker *walker, gint64 now)
{
    gint64 after_ms = walker->given->len ? walker->setup.share_ms : walker->setup.yield_ms;
    return walker->yield_soon || now - walker->last_yield >= after_ms * 1000;
}

static gboolean is_time_to_offer(DsWalker *walker, gint64 now)
{
    return now >= walker->next_offer && walker->link->others_idle(walker->link);
}

static void give_from(DsWalker *walker, DsPart *range, guint64 middle)
{
    DsPart *rest = ds_part_copy(range);
    rest->from = middle;
    range->to = middle;
    g_ptr_array_add(walker->given, rest);
    walker->yield_soon = TRUE;
}

static gboolean can_be_shared(const DsLevel *level)
{
    const DsItem *item = level->item;
    guint64 end = item->reader->extent ? MIN(item->reader->extent, level->range.to) : level->range.to;
    return item->format->split && level->range.from < end && !item->far && !item->reader->forward_only &&
           !(item->input.source && item->input.source->forward_only);
}

static void halve(DsWalker *walker, DsLevel *level)
{
    DsPart *range = &level->range;
    DsItem *item = level->item;
    gint64 entry_limit = walker->setup.max_entries;
    if ((entry_limit && entry_limit < LEAST_ENTRY_LIMIT_TO_SPLIT) || !ds_walk_enter(item, DS_PHASE_SPLIT, 0, NULL))
        return;
    guint64 middle = item->format->split(item->reader, range->from, range->to);
    if (middle > range->from && middle < range->to)
        give_from(walker, range, middle);
}

/* Gives away half of the outermost container that can be shared. While a child of that is open it cannot be asked for
 * its middle, so the offer waits; if the child lasts, all the rest goes instead. */
static void offer(DsWalker *walker, gint64 now)
{
    DsLevel *chosen = NULL;
    for (DsLevel *level = walker->level; level; level = level->outer)
        if (can_be_shared(level))
            chosen = level;
    if (chosen && chosen != walker->level) {
        if (!chosen->wanted_since)
            chosen->wanted_since = now;
        if (now - chosen->wanted_since < walker->setup.yield_ms * 1000)
            return;
        give_from(walker, &chosen->range, chosen->range.from);
    } else if (chosen) {
        halve(walker, chosen);
    }
    gint64 cost = g_get_monotonic_time() - now;
    walker->next_offer = walker->setup.share_ms ? now + MAX(walker->setup.share_ms * 1000, 10 * cost) : 0;
}

void ds_walk_consider_yield(DsWalker *walker, gboolean level_ended)
{
    gint64 now = g_get_monotonic_time();
    walker->level->wanted_since = 0;
    if (!level_ended && is_time_to_offer(walker, now))
        offer(walker, now);
    if (level_ended ? !walker->given->len : !is_time_to_yield(walker, now))
        return;

    g_autoptr(GPtrArray) kept = g_ptr_array_new();
    for (DsLevel *level = walker->level; level; level = level->outer) {
        if (level->document)
            ds_walk_send_document(level->item, g_steal_pointer(&level->document), level->gap, NULL, TRUE);
        if (level->range.from < level->range.to)
            g_ptr_array_add(kept, &level->range);
    }
    yield(walker, kept);
}

/* Another worker would have to read the whole container to find the files that such a child goes with. */
static gboolean has_siblings(const DsItem *child)
{
    gboolean is_part = FALSE;
    g_free(ds_sibling_key(child->child.name ? child->child.name : "", &is_part));
    return is_part;
}

gboolean ds_walk_hand_over(DsItem *child, const DsPart *part)
{
    DsWalker *walker = child->walker;
    if (!child->far || walker->setup.exclude || !walker->link->others_idle(walker->link) || has_siblings(child))
        return FALSE;
    ds_item_decode(child, TRUE);
    if (!child->input.source || child->input.source->size < LIGHTEST_HANDED_OVER || !ds_item_spool(child))
        return FALSE;
    g_ptr_array_add(walker->given, ds_part_copy(part));
    return TRUE;
}

void ds_walk_consider_text_yield(DsWalker *walker, DsPart *rest)
{
    if (walker->request->last_pass)
        return;
    guint64 end = MIN(rest->to, rest->count);
    if (rest->from + 1 < end && walker->link->others_idle(walker->link))
        give_from(walker, rest, rest->from + (end - rest->from + 1) / 2);
    if (!is_time_to_yield(walker, g_get_monotonic_time()))
        return;
    g_autoptr(GPtrArray) kept = g_ptr_array_new();
    g_ptr_array_add(kept, rest);
    yield(walker, kept);
}
