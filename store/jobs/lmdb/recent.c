#include "store/jobs/lmdb/recent.h"

#include "engine/hash.h"
#include "engine/lock.h"

enum {
    /* While the log is a fixed share of its table, the pages written for each row stay level. */
    TABLE_TO_LOG = 4,
    FEWEST_MOVED = 16,
    MOST_MOVED = 192 << 10, /* which bounds a process's memory, and its time to build the hash table */
    MOVED_FOR_EACH_ADDED = 4,
};

/* An entry's value is this, the row's key and the row's value. A deleted one keeps its key, so that every process
 * sorts the log alike. */
typedef struct {
    guint16 key_size;
    guint16 is_deleted;
} Header;

typedef struct {
    guint64 number;
    gboolean is_deleted;
    MDB_val key, value;
} Entry;

/* Serves the transactions that begin with the same `dropped`. A hint is checked against its entry, so one from a
 * transaction that failed does no harm. */
struct DsRecentIndex {
    guint64 dropped;
    GMutex lock;
    GHashTable *hints; /* a key's hash, or the next free number, to its entry's number less `dropped` */
    guint64 hinted;    /* the committed entries up to this have hints */
    GArray *moving;    /* the entries up to `moving_end`, sorted; only writers use it */
    guint64 moving_end;
};

struct DsRecentCache {
    GMutex lock;
    DsRecentIndex *newest;
};

static void clear_index(gpointer data)
{
    DsRecentIndex *index = data;
    g_hash_table_unref(index->hints);
    g_clear_pointer(&index->moving, g_array_unref);
}

static void release_index(DsRecentIndex *index)
{
    g_atomic_rc_box_release_full(index, clear_index);
}

DsRecentCache *ds_recent_cache_new(void)
{
    return g_new0(DsRecentCache, 1);
}

void ds_recent_cache_free(DsRecentCache *cache)
{
    g_clear_pointer(&cache->newest, release_index);
    g_free(cache);
}

void ds_recent_end_transaction(DsLmdbTransaction *transaction)
{
    g_clear_pointer(&transaction->recent_index, release_index);
}

static DsRecentIndex *acquire_index(DsRecentCache *cache, guint64 dropped)
{
    DS_HOLD(&cache->lock);
    if (cache->newest && cache->newest->dropped == dropped)
        return g_atomic_rc_box_acquire(cache->newest);
    DsRecentIndex *index = g_atomic_rc_box_new0(DsRecentIndex);
    *index = (DsRecentIndex){.dropped = dropped, .hints = g_hash_table_new(NULL, NULL), .hinted = dropped};
    if (!cache->newest || cache->newest->dropped < dropped) {
        g_clear_pointer(&cache->newest, release_index);
        cache->newest = g_atomic_rc_box_acquire(index);
    }
    return index;
}

/* Going on without an entry would lose its row. */
static gboolean expect(DsLmdbTransaction *transaction, gboolean is_sound)
{
    if (!is_sound && !transaction->status)
        transaction->status = MDB_CORRUPTED;
    return is_sound;
}

static gboolean decode(DsLmdbTransaction *transaction, guint64 number, MDB_val stored, Entry *entry)
{
    Header header = {0};
    memcpy(&header, stored.mv_data, MIN(stored.mv_size, sizeof header));
    if (!expect(transaction, header.key_size && stored.mv_size >= sizeof header + header.key_size))
        return FALSE;
    char *key = (char *)stored.mv_data + sizeof header;
    MDB_val value = {stored.mv_size - sizeof header - header.key_size, key + header.key_size};
    *entry = (Entry){number, header.is_deleted, {header.key_size, key}, value};
    return TRUE;
}

static gboolean read_entry(DsLmdbTransaction *transaction, guint64 number, Entry *entry)
{
    guint64 key;
    MDB_val stored;
    return ds_lmdb_get(transaction, DS_LMDB_RECENT, ds_lmdb_number_key(&key, number), &stored) &&
           decode(transaction, number, stored, entry);
}

static void write_entry(DsLmdbTransaction *transaction, const Entry *entry, MDB_val value_start)
{
    guint64 key;
    Header header = {entry->key.mv_size, entry->is_deleted};
    MDB_val pieces[] = {{sizeof header, &header}, entry->key, value_start, entry->value};
    ds_lmdb_put(transaction, DS_LMDB_RECENT, ds_lmdb_number_key(&key, entry->number), pieces, G_N_ELEMENTS(pieces));
}

typedef struct {
    guint64 end;
    void (*visit)(const Entry *entry, gpointer data);
    gpointer data;
    DsLmdbTransaction *transaction;
} Walk;

static gboolean visit_entry(MDB_val key, MDB_val stored, gpointer data)
{
    const Walk *walk = data;
    Entry entry;
    if (!decode(walk->transaction, ds_lmdb_number(key.mv_data), stored, &entry) || entry.number > walk->end)
        return FALSE;
    walk->visit(&entry, walk->data);
    return TRUE;
}

static void each_entry(DsLmdbTransaction *transaction, guint64 after, Walk walk)
{
    const DsRecentCounters *log = &transaction->counters.recent;
    expect(transaction, log->dropped <= log->moving_end && log->moving_end <= log->last &&
                            ds_lmdb_count(transaction, DS_LMDB_RECENT) == log->last - log->dropped);
    guint64 key;
    walk.transaction = transaction;
    ds_lmdb_each(transaction, DS_LMDB_RECENT, 0, ds_lmdb_number_key(&key, after + 1), visit_entry, &walk);
}

static guint32 hash_of(MDB_val key)
{
    return (guint32)ds_hash_bytes(key.mv_data, key.mv_size);
}

static void add_hint(const Entry *entry, gpointer data)
{
    DsRecentIndex *index = data;
    gpointer hint = GUINT_TO_POINTER(entry->number - index->dropped), held;
    guint32 slot = hash_of(entry->key);
    while ((held = g_hash_table_lookup(index->hints, GUINT_TO_POINTER(slot))) && held != hint)
        slot++;
    if (!held)
        g_hash_table_insert(index->hints, GUINT_TO_POINTER(slot), hint);
}

static DsRecentIndex *index_of(DsLmdbTransaction *transaction)
{
    if (transaction->recent_index)
        return transaction->recent_index;
    const DsRecentCounters *committed = &transaction->committed.recent;
    DsRecentIndex *index = transaction->recent_index = acquire_index(transaction->recent_cache, committed->dropped);
    DS_HOLD(&index->lock);
    each_entry(transaction, index->hinted, (Walk){committed->last, add_hint, index});
    if (!transaction->status)
        index->hinted = MAX(index->hinted, committed->last);
    return index;
}

static gboolean find(DsLmdbTransaction *transaction, MDB_val key, Entry *entry)
{
    DsRecentIndex *index = index_of(transaction);
    DS_HOLD(&index->lock);
    gpointer hint;
    for (guint32 slot = hash_of(key); (hint = g_hash_table_lookup(index->hints, GUINT_TO_POINTER(slot))); slot++)
        if (read_entry(transaction, index->dropped + GPOINTER_TO_UINT(hint), entry) && !entry->is_deleted &&
            ds_lmdb_compare(entry->key, key) == 0)
            return TRUE;
    return FALSE;
}

gboolean ds_recent_get(DsLmdbTransaction *transaction, MDB_val key, MDB_val *value)
{
    Entry entry;
    if (!find(transaction, key, &entry))
        return FALSE;
    *value = entry.value;
    return TRUE;
}

guint64 ds_recent_add(DsLmdbTransaction *transaction, MDB_val key, MDB_val header, MDB_val value)
{
    DsRecentIndex *index = index_of(transaction);
    Entry entry = {++transaction->counters.recent.last, FALSE, key, value};
    write_entry(transaction, &entry, header);
    DS_HOLD(&index->lock);
    add_hint(&entry, index);
    return entry.number;
}

gboolean ds_recent_delete(DsLmdbTransaction *transaction, MDB_val key)
{
    Entry entry;
    if (!find(transaction, key, &entry))
        return FALSE;
    write_entry(transaction, &(Entry){entry.number, TRUE, key}, (MDB_val){0});
    return TRUE;
}

typedef struct {
    MDB_val key;
    guint64 number;
} Place;

typedef struct {
    MDB_val prefix;
    GArray *places;
} Sorting;

static void note_place(const Entry *entry, gpointer data)
{
    const Sorting *sorting = data;
    if (ds_lmdb_starts_with(entry->key, sorting->prefix))
        g_array_append_vals(sorting->places, &(Place){entry->key, entry->number}, 1);
}

static int by_key(gconstpointer a, gconstpointer b)
{
    return ds_lmdb_compare(((const Place *)a)->key, ((const Place *)b)->key);
}

static GArray *sorted_up_to(DsLmdbTransaction *transaction, guint64 end, MDB_val prefix)
{
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(Place));
    each_entry(transaction, 0, (Walk){end, note_place, &(Sorting){prefix, places}});
    g_array_sort(places, by_key);
    GArray *numbers = g_array_sized_new(FALSE, FALSE, sizeof(guint64), places->len);
    for (guint i = 0; i < places->len; i++)
        g_array_append_val(numbers, g_array_index(places, Place, i).number);
    return numbers;
}

GArray *ds_recent_sorted(DsLmdbTransaction *transaction, MDB_val prefix)
{
    return sorted_up_to(transaction, transaction->counters.recent.last, prefix);
}

gboolean ds_recent_read(DsLmdbTransaction *transaction, guint64 number, MDB_val *key, MDB_val *value)
{
    Entry entry;
    if (!read_entry(transaction, number, &entry) || entry.is_deleted ||
        ds_lmdb_get(transaction, DS_LMDB_ROWS, entry.key, &(MDB_val){0}))
        return FALSE;
    *key = entry.key;
    *value = entry.value;
    return TRUE;
}

static void copy_to_tree(DsLmdbTransaction *transaction, guint64 number, GByteArray *buffer)
{
    Entry entry;
    if (!read_entry(transaction, number, &entry) || entry.is_deleted)
        return;
    gsize key_size = entry.key.mv_size;
    g_byte_array_append(g_byte_array_set_size(buffer, 0), entry.key.mv_data, key_size + entry.value.mv_size);
    ds_lmdb_put(transaction, DS_LMDB_ROWS, (MDB_val){key_size, buffer->data},
                &(MDB_val){entry.value.mv_size, buffer->data + key_size}, 1);
}

static const GArray *moving_order(DsLmdbTransaction *transaction)
{
    DsRecentIndex *index = index_of(transaction);
    guint64 end = transaction->counters.recent.moving_end;
    if (index->moving_end != end) {
        g_clear_pointer(&index->moving, g_array_unref);
        index->moving = sorted_up_to(transaction, end, (MDB_val){0});
        index->moving_end = transaction->status ? 0 : end;
    }
    return index->moving;
}

void ds_recent_sweep(DsLmdbTransaction *transaction, guint64 table_size)
{
    DsRecentCounters *log = &transaction->counters.recent;
    const DsRecentCounters *committed = &transaction->committed.recent;
    /* An order is kept for later transactions, so it is made only of what was committed. */
    if (log->moving_end == committed->dropped &&
        committed->last - committed->dropped >= CLAMP(table_size / TABLE_TO_LOG, FEWEST_MOVED, MOST_MOVED))
        log->moving_end = committed->last;
    if (log->moving_end == log->dropped)
        return;

    const GArray *order = moving_order(transaction);
    g_autoptr(GByteArray) buffer = g_byte_array_new();
    for (guint64 end = MIN(log->moved + MOVED_FOR_EACH_ADDED, order->len); log->moved < end;)
        copy_to_tree(transaction, g_array_index(order, guint64, log->moved++), buffer);
    if (log->moved < order->len)
        return;
    for (guint64 key; !transaction->status && log->dropped < log->moving_end;)
        ds_lmdb_delete(transaction, DS_LMDB_RECENT, ds_lmdb_number_key(&key, ++log->dropped));
    log->moved = 0;
}
