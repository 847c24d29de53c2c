#include "store/jobs/redis/store.h"

#include <stdint.h>
#include <sys/stat.h>

#include "engine/error.h"
#include "engine/lock.h"
#include "store/jobs/admin.h"
#include "store/jobs/owner.h"
#include "store/jobs/redis/connection.h"

static const unsigned char script[] = {
#include "store/jobs/redis/store.lua.inc"
};

typedef struct {
    DsJobs base;
    char *project;
    gboolean project_named;
    char *identity;
    DsOwner lock;
    char *neighbourhood; /* how the names start of the owners whose locks this one can see */
    char *owner;

    GMutex mutex;
    DsRedis *redis;
    gint64 last_change, last_confirmed;
} Store;

typedef enum {
    READ,
    CHANGE,    /* takes effect once, however often it is sent */
    IMPATIENT, /* a single try */
} CallKind;

typedef DsRedisArguments Arguments;

static Arguments new_arguments(void)
{
    return (Arguments){g_string_new(NULL)};
}

static void clear_arguments(Arguments *arguments)
{
    g_string_free(arguments->encoded, TRUE);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arguments, clear_arguments)

static void add_bytes(Arguments *arguments, GBytes *bytes)
{
    ds_redis_add_data(arguments, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

static void add_optional(Arguments *arguments, GBytes *bytes)
{
    ds_redis_add(arguments, bytes ? "1" : "0");
    if (bytes)
        add_bytes(arguments, bytes);
}

static const char *text_at(const GPtrArray *reply, guint index)
{
    return g_bytes_get_data(reply->pdata[index], NULL);
}

static guint64 number_at(const GPtrArray *reply, guint index)
{
    return g_ascii_strtoull(text_at(reply, index), NULL, 10);
}

/* `arguments` may be NULL. */
static GPtrArray *ask(DsJobs *jobs, const char *operation, CallKind kind, const Arguments *arguments, GError **error)
{
    Store *store = (Store *)jobs;
    DS_HOLD(&store->mutex);
    g_auto(Arguments) header = new_arguments();
    g_auto(Arguments) none = new_arguments();
    ds_redis_add(&header, operation);
    ds_redis_add(&header, store->project);
    ds_redis_add_number(&header, store->project_named != FALSE);
    ds_redis_add(&header, store->identity ? store->identity : "");
    ds_redis_add(&header, store->owner);
    ds_redis_add_number(&header, kind == CHANGE ? ++store->last_change : 0);
    ds_redis_add_number(&header, store->last_confirmed);
    GPtrArray *reply = ds_redis_run(store->redis, &header, arguments ? arguments : &none, kind != IMPATIENT, error);
    if (reply && kind == CHANGE)
        store->last_confirmed = store->last_change;
    return reply;
}

static gboolean tell(DsJobs *jobs, const char *operation, CallKind kind, const Arguments *arguments, GError **error)
{
    g_autoptr(GPtrArray) reply = ask(jobs, operation, kind, arguments, error);
    return reply != NULL;
}

static GPtrArray *claim(DsJobs *jobs, const char *queue, guint max, GError **error)
{
    g_auto(Arguments) arguments = new_arguments();
    ds_redis_add(&arguments, queue);
    ds_redis_add_number(&arguments, max);
    g_autoptr(GPtrArray) reply = ask(jobs, "claim", CHANGE, &arguments, error);
    if (!reply)
        return NULL;
    GPtrArray *claimed = g_ptr_array_new_with_free_func((GDestroyNotify)ds_job_free);
    for (guint i = 1; i < reply->len; i++) {
        DsJob job = {g_intern_string(queue), number_at(reply, 0) + i - 1, g_bytes_ref(reply->pdata[i])};
        g_ptr_array_add(claimed, g_memdup2(&job, sizeof job));
    }
    return claimed;
}

static gboolean renew(DsJobs *jobs, GError **error)
{
    return tell(jobs, "renew", CHANGE, NULL, error);
}

static gboolean reclaim(DsJobs *jobs, GError **error)
{
    const Store *store = (Store *)jobs;
    g_autoptr(GPtrArray) owners = ask(jobs, "owners", READ, NULL, error);
    g_auto(Arguments) dead = new_arguments();
    for (guint i = 0; owners && i < owners->len; i++) {
        const char *owner = text_at(owners, i);
        if (g_str_has_prefix(owner, store->neighbourhood) &&
            !ds_owner_is_alive(&store->lock, g_ascii_strtoull(owner + strlen(store->neighbourhood), NULL, 16)))
            ds_redis_add(&dead, owner);
    }
    return owners && tell(jobs, "reclaim", CHANGE, &dead, error);
}

static void add_change(Arguments *arguments, const DsChange *change)
{
    static const char *const kinds[] = {
        [DS_CHANGE_PUSH] = "push",   [DS_CHANGE_PUT] = "put",         [DS_CHANGE_DELETE] = "delete",
        [DS_CHANGE_COUNT] = "count", [DS_CHANGE_REQUIRE] = "require", [DS_CHANGE_DELETE_PREFIX] = "delete_prefix",
    };
    ds_redis_add(arguments, kinds[change->kind]);
    ds_redis_add(arguments, change->name);
    if (change->kind == DS_CHANGE_PUSH) {
        add_bytes(arguments, change->value);
        return;
    }
    ds_redis_add(arguments, change->key);
    add_optional(arguments, change->value);
    if (change->kind == DS_CHANGE_COUNT)
        ds_redis_add_number(arguments, change->amount);
    if (change->kind == DS_CHANGE_COUNT && change->value)
        ds_redis_add(arguments, change->queue);
}

static void add_outcome(Arguments *arguments, const DsOutcome *outcome)
{
    static const char *const fates[] = {
        [DS_JOB_FINISHED] = "finish", [DS_JOB_KEPT] = "keep", [DS_JOB_RELEASED] = "release"};
    ds_redis_add_number(arguments, (gint64)outcome->token);
    ds_redis_add(arguments, fates[outcome->fate]);
    if (outcome->fate == DS_JOB_KEPT) {
        ds_redis_add(arguments, outcome->next_queue);
        add_bytes(arguments, outcome->next_payload);
    }
    ds_redis_add_number(arguments, outcome->changes->len);
    for (guint i = 0; i < outcome->changes->len; i++)
        add_change(arguments, &g_array_index(outcome->changes, DsChange, i));
}

static gboolean commit(DsJobs *jobs, DsOutcome *const *outcomes, guint count, GError **error)
{
    g_auto(Arguments) arguments = new_arguments();
    for (guint i = 0; i < count; i++)
        add_outcome(&arguments, outcomes[i]);
    g_autoptr(GPtrArray) reply = ask(jobs, "commit", CHANGE, &arguments, error);
    for (guint i = 0; reply && i < count; i++) {
        char letter = text_at(reply, 0)[i];
        outcomes[i]->result = letter == 'a' ? DS_OUTCOME_APPLIED : letter == 'u' ? DS_OUTCOME_UNMET : DS_OUTCOME_STALE;
    }
    return reply != NULL;
}

static gboolean reserve(DsJobs *jobs, const char *table, DsReservation *rows, guint count, GError **error)
{
    g_auto(Arguments) arguments = new_arguments();
    ds_redis_add(&arguments, table);
    for (guint i = 0; i < count; i++) {
        ds_redis_add(&arguments, rows[i].key);
        add_bytes(&arguments, rows[i].value);
        add_optional(&arguments, rows[i].replaces);
    }
    g_autoptr(GPtrArray) reply = ask(jobs, "reserve", CHANGE, &arguments, error);
    for (guint i = 0; i < count; i++)
        rows[i].holder = reply ? g_steal_pointer(&reply->pdata[i]) : NULL;
    return reply != NULL;
}

static gboolean get(DsJobs *jobs, const char *table, const char *const *keys, guint count, GBytes **values,
                    GError **error)
{
    g_auto(Arguments) arguments = new_arguments();
    ds_redis_add(&arguments, table);
    for (guint i = 0; i < count; i++)
        ds_redis_add(&arguments, keys[i]);
    g_autoptr(GPtrArray) reply = ask(jobs, "get", READ, &arguments, error);
    for (guint i = 0; i < count; i++)
        values[i] = reply ? g_steal_pointer(&reply->pdata[i]) : NULL;
    return reply != NULL;
}

/* For the operations that answer with a cursor, then pairs. `prefix` may be NULL. */
static gboolean scan_pages(DsJobs *jobs, const char *operation, const char *name, const char *prefix, DsRowFunc visit,
                           gpointer data, GError **error)
{
    g_autofree char *cursor = g_strdup("");
    do {
        g_auto(Arguments) arguments = new_arguments();
        ds_redis_add(&arguments, name);
        if (prefix)
            ds_redis_add(&arguments, prefix);
        ds_redis_add(&arguments, cursor);
        g_autoptr(GPtrArray) page = ask(jobs, operation, READ, &arguments, error);
        if (!page)
            return FALSE;
        for (guint i = 1; i + 1 < page->len; i += 2)
            if (page->pdata[i + 1] && !visit(text_at(page, i), page->pdata[i + 1], data))
                return TRUE;
        g_free(cursor);
        cursor = g_strdup(text_at(page, 0));
    } while (*cursor);
    return TRUE;
}

static gboolean scan(DsJobs *jobs, const char *table, const char *prefix, DsRowFunc visit, gpointer data,
                     GError **error)
{
    return scan_pages(jobs, "scan", table, prefix, visit, data, error);
}

static gboolean stat_queue(DsJobs *jobs, const char *queue, DsQueueStat *stat, GError **error)
{
    g_auto(Arguments) arguments = new_arguments();
    ds_redis_add(&arguments, queue);
    g_autoptr(GPtrArray) reply = ask(jobs, "stat", READ, &arguments, error);
    if (reply)
        *stat = (DsQueueStat){number_at(reply, 0), number_at(reply, 1), number_at(reply, 2), number_at(reply, 3)};
    return reply != NULL;
}

static gboolean announce(DsJobs *jobs, const char *queue, DsRole role, gboolean active, GError **error)
{
    g_auto(Arguments) arguments = new_arguments();
    ds_redis_add(&arguments, queue);
    ds_redis_add(&arguments, role == DS_ROLE_PRODUCER ? "producer:" : "consumer:");
    ds_redis_add_number(&arguments, active != FALSE);
    return tell(jobs, "announce", CHANGE, &arguments, error);
}

static GArray *list(DsJobs *jobs, GError **error)
{
    g_autoptr(GPtrArray) reply = ask(jobs, "list", READ, NULL, error);
    GArray *collections = reply ? g_array_new(FALSE, FALSE, sizeof(DsCollection)) : NULL;
    for (guint i = 0; reply && i < reply->len; i += 4) {
        DsCollection collection = {g_str_equal(text_at(reply, i), "queue") ? DS_COLLECTION_QUEUE : DS_COLLECTION_TABLE,
                                   g_intern_string(text_at(reply, i + 1)), number_at(reply, i + 2),
                                   number_at(reply, i + 3)};
        g_array_append_val(collections, collection);
    }
    return collections;
}

typedef struct {
    DsJobFunc visit;
    gpointer data;
} JobVisitor;

static gboolean visit_job(const char *token, GBytes *payload, gpointer data)
{
    const JobVisitor *visitor = data;
    return visitor->visit(payload, g_ascii_strtoull(token, NULL, 10), visitor->data);
}

static gboolean scan_queue(DsJobs *jobs, const char *queue, DsJobFunc visit, gpointer data, GError **error)
{
    return scan_pages(jobs, "scan_queue", queue, NULL, visit_job, &(JobVisitor){visit, data}, error);
}

static gboolean remove_jobs(DsJobs *jobs, const char *queue, GBytes *payload, guint64 *removed, GError **error)
{
    g_auto(Arguments) arguments = new_arguments();
    ds_redis_add(&arguments, queue);
    add_optional(&arguments, payload);
    g_autoptr(GPtrArray) reply = ask(jobs, "remove_jobs", CHANGE, &arguments, error);
    *removed = reply ? number_at(reply, 0) : 0;
    return reply != NULL;
}

static gboolean check(DsJobs *jobs, GPtrArray *faults, GError **error)
{
    g_autoptr(GPtrArray) reply = ask(jobs, "check", READ, NULL, error);
    for (guint i = 0; reply && i < reply->len; i++)
        g_ptr_array_add(faults, g_strdup(text_at(reply, i)));
    return reply != NULL;
}

static gboolean compact(DsJobs *jobs, GError **error)
{
    return tell(jobs, "compact", READ, NULL, error);
}

static gboolean erase(DsJobs *jobs, GError **error)
{
    return tell(jobs, "erase", IMPATIENT, NULL, error);
}

static void close_store(DsJobs *jobs)
{
    Store *store = (Store *)jobs;
    if (store->last_change)
        tell(jobs, "close", IMPATIENT, NULL, NULL);
    ds_redis_close(store->redis);
    ds_owner_end(&store->lock);
    g_free(store->project);
    g_free(store->identity);
    g_free(store->neighbourhood);
    g_free(store->owner);
    g_free(store);
}

/* Owners that share a lock file see at once that one of them has died, and need not wait for its lease. */
static gboolean name_owner(Store *store, const char *folder, GError **error)
{
    g_autofree char *boot = NULL;
    struct stat file;
    if (!ds_owner_begin(&store->lock, folder, error) ||
        !g_file_get_contents("/proc/sys/kernel/random/boot_id", &boot, NULL, error))
        return FALSE;
    if (fstat(store->lock.fd, &file) != 0)
        return ds_fail_errno(error, "cannot examine %s", folder);
    store->neighbourhood = g_strdup_printf("%s/%s/%jx-%jx/", g_get_host_name(), g_strchomp(boot),
                                           (uintmax_t)file.st_dev, (uintmax_t)file.st_ino);
    store->owner = g_strdup_printf("%s%jx", store->neighbourhood, (uintmax_t)store->lock.id);
    return TRUE;
}

DsJobs *ds_redis_jobs_open(const DsJobsAddress *address, GError **error)
{
    static const DsJobsAdmin admin = {list, scan_queue, remove_jobs, check, compact, erase};
    Store *store = g_new0(Store, 1);
    store->base =
        (DsJobs){claim, renew, reclaim, commit, reserve, get, scan, stat_queue, announce, close_store, &admin};
    store->project = g_strdup(address->project);
    store->project_named = address->project_named;
    g_autoptr(DsJobs) jobs = &store->base;
    if (!name_owner(store, address->folder, error))
        return NULL;
    store->redis = ds_redis_connect(address, (const char *)script, error);
    g_autoptr(GPtrArray) reply = store->redis ? ask(jobs, "open", IMPATIENT, NULL, error) : NULL;
    if (!reply)
        return NULL;
    if (reply->len > 1)
        g_warning("Redis drops keys when its memory is full, and with them files that wait to be read; "
                  "set its maxmemory-policy to noeviction");
    store->identity = g_strdup(text_at(reply, 0));
    return g_steal_pointer(&jobs);
}
