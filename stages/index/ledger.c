#include "stages/index/ledger.h"

#include <string.h>

#include "stages/index/conditions.h"
#include "store/jobs/admin.h"

enum {
    ROOT_KEY_DIGITS = 32
};

static const char *const kind_names[] = {
    [DS_ENTRY_BARE] = "found",          [DS_ENTRY_ROOT] = "root",          [DS_ENTRY_OPEN_ROOT] = "open",
    [DS_ENTRY_DUPLICATE] = "duplicate", [DS_ENTRY_PASSED_OVER] = "passed",
};

DsLedger ds_ledger(const DsProject *project)
{
    DsLedger ledger = {project->jobs, ds_project_report_table(project), .every_copy = project->stateless};
    if (project->index) {
        g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, project->index->identity, -1);
        g_strlcpy(ledger.tag, hash, sizeof ledger.tag);
    }
    return ledger;
}

GArray *ds_ledgers(const DsLedger *ledger, GError **error)
{
    g_autoptr(GArray) collections = ledger->jobs->admin->list(ledger->jobs, error);
    if (!collections)
        return NULL;
    GArray *ledgers = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof *ledger), ledger, 1);
    for (guint i = 0; i < collections->len; i++) {
        DsLedger other = *ledger;
        other.report = g_array_index(collections, DsCollection, i).name;
        if (other.report != ledger->report && g_str_has_prefix(other.report, DS_REPORT_TABLE_PREFIX))
            g_array_append_val(ledgers, other);
    }
    return ledgers;
}

const char *ds_ledger_queue(const DsProject *project, const char *kind)
{
    DsLedger ledger = ds_ledger(project);
    g_autofree char *name =
        g_strdup_printf(DS_OWN_QUEUE_PREFIX "%s:%s:%s", project->settings->project, ledger.tag, kind);
    return g_intern_string(name);
}

gboolean ds_ledger_get_holder(const DsLedger *ledger, const char *root_key, char **path, GError **error)
{
    g_autoptr(GBytes) holder = NULL;
    gboolean got = ds_jobs_get_one(ledger->jobs, DS_ROOTS_TABLE, root_key, &holder, error);
    *path = ds_bytes_text(holder);
    return got;
}

static void copy_field(char *to, gsize room, const msgpack_object *record, const char *key)
{
    const msgpack_object *value = ds_field(record, key);
    gsize size = value && value->type == MSGPACK_OBJECT_STR ? MIN(value->via.str.size, room - 1) : 0;
    if (size)
        memcpy(to, value->via.str.ptr, size);
    to[size] = '\0';
}

/* Datashare writes a number or a status's name, and may add "|" and an exception. */
static DsCode parse_code(const char *data, gsize size)
{
    char word[24] = "";
    memcpy(word, data, MIN(size, sizeof word - 1));
    word[strcspn(word, "|")] = '\0';
    if (g_ascii_isdigit(*word))
        return (DsCode)g_ascii_strtoull(word, NULL, 10);
    return g_str_equal(word, "SUCCESS")           ? DS_CODE_SUCCESS
           : g_str_equal(word, "FAILURE_FATAL")   ? DS_CODE_FATAL
           : g_str_equal(word, "FAILURE_TIMEOUT") ? DS_CODE_TIMEOUT
                                                  : DS_CODE_UNKNOWN;
}

void ds_ledger_unpack_entry(const DsLedger *ledger, GBytes *value, DsEntry *entry)
{
    *entry = (DsEntry){DS_ENTRY_NONE};
    gsize size = 0;
    const char *data = value ? g_bytes_get_data(value, &size) : NULL;
    if (!size)
        return;
    entry->kind = DS_ENTRY_BARE;
    entry->code = parse_code(data, size);
    gsize details = strnlen(data, size) + 1;
    g_auto(DsUnpacked) unpacked = {0};
    const msgpack_object *record = details < size ? ds_unpack(&unpacked, data + details, size - details) : NULL;
    if (!record)
        return;

    char word[32];
    copy_field(word, sizeof word, record, "kind");
    for (DsEntryKind kind = DS_ENTRY_ROOT; kind <= DS_ENTRY_PASSED_OVER; kind++)
        if (g_str_equal(word, kind_names[kind]))
            entry->kind = kind;
    if (entry->kind == DS_ENTRY_PASSED_OVER) {
        copy_field(word, sizeof word, record, "cause");
        entry->cause = ds_cause_from_name(word) % DS_CAUSE_COUNT;
        copy_field(entry->reason, sizeof entry->reason, record, "reason");
        return;
    }
    copy_field(word, sizeof word, record, "index");
    if (entry->kind != DS_ENTRY_BARE && !g_str_equal(word, ledger->tag)) {
        entry->kind = DS_ENTRY_NONE;
        return;
    }
    copy_field(entry->id, sizeof entry->id, record, "id");
    entry->fingerprint =
        (DsFingerprint){ds_field_int(record, "size"), ds_field_int(record, "mtime"), ds_field_int(record, "ctime")};
}

gboolean ds_ledger_get_entry(const DsLedger *ledger, const char *path, DsEntry *entry, GError **error)
{
    g_autoptr(GBytes) value = NULL;
    if (!ds_jobs_get_one(ledger->jobs, ledger->report, path, &value, error))
        return FALSE;
    ds_ledger_unpack_entry(ledger, value, entry);
    return TRUE;
}

GBytes *ds_ledger_pack_entry(const DsLedger *ledger, const DsEntry *entry)
{
    char code[12];
    int digits = g_snprintf(code, sizeof code, "%d", entry->code);
    GByteArray *out = g_byte_array_append(g_byte_array_sized_new(256), (const guint8 *)code, digits + 1);
    DsRecord record;
    ds_record_begin(&record, out);
    ds_record_string(&record, "kind", kind_names[entry->kind]);
    if (entry->kind == DS_ENTRY_PASSED_OVER) {
        ds_record_string(&record, "cause", ds_cause_name(entry->cause));
        ds_record_string(&record, "reason", entry->reason);
    } else {
        ds_record_string(&record, "index", ledger->tag);
        ds_record_string(&record, "id", entry->id);
        ds_record_int(&record, "size", entry->fingerprint.size);
        ds_record_int(&record, "mtime", entry->fingerprint.modified);
        ds_record_int(&record, "ctime", entry->fingerprint.changed);
    }
    ds_record_end(&record);
    return g_byte_array_free_to_bytes(out);
}

void ds_ledger_put_entry(const DsLedger *ledger, DsOutcome *outcome, const char *path, const DsEntry *entry)
{
    ds_outcome_put(outcome, ledger->report, path, ds_ledger_pack_entry(ledger, entry));
    if (entry->kind == DS_ENTRY_PASSED_OVER)
        ds_outcome_put(outcome, DS_PASSED_TABLE, path, ds_text_bytes(ds_cause_name(entry->cause)));
    else
        ds_outcome_delete(outcome, DS_PASSED_TABLE, path);
}

void ds_ledger_forget(const DsLedger *ledger, DsOutcome *outcome, const char *path)
{
    ds_outcome_delete(outcome, ledger->report, path);
    ds_outcome_delete(outcome, DS_PASSED_TABLE, path);
}

typedef struct {
    const DsLedger *ledger;
    DsOutcome *outcome;
} Sweep;

static gboolean drop_if_bare(const char *path, GBytes *value, gpointer data)
{
    const Sweep *sweep = data;
    DsEntry entry;
    ds_ledger_unpack_entry(sweep->ledger, value, &entry);
    if (entry.kind == DS_ENTRY_BARE)
        ds_outcome_delete(sweep->outcome, sweep->ledger->report, path);
    return TRUE;
}

gboolean ds_ledger_drop_bare_entries(const DsLedger *ledger, DsIndex *index, GError **error)
{
    guint64 documents = 0;
    if (!index->count(index, NULL, &documents, error))
        return FALSE;
    if (documents)
        return TRUE;
    g_autoptr(GArray) ledgers = ds_ledgers(ledger, error);
    g_autoptr(DsOutcome) outcome = ds_outcome_new(0);
    for (guint i = 0; ledgers && i < ledgers->len; i++) {
        const DsLedger *each = &g_array_index(ledgers, DsLedger, i);
        if (!each->jobs->scan(each->jobs, each->report, "", drop_if_bare, &(Sweep){each, outcome}, error))
            return FALSE;
    }
    return ledgers && (!outcome->changes->len || ds_jobs_commit_one(ledger->jobs, outcome, error));
}

/* Any other cause leaves a document that Datashare would call a success. */
static const struct {
    DsCause cause;
    DsCode code;
} codes[] = {
    {DS_CAUSE_VANISHED, DS_CODE_NOT_FOUND},
    {DS_CAUSE_UNREADABLE, DS_CODE_UNREADABLE},
    {DS_CAUSE_LOCKED, DS_CODE_NOT_DECRYPTED},
    {DS_CAUSE_DAMAGED, DS_CODE_NOT_PARSED},
    {DS_CAUSE_MISSING_PART, DS_CODE_NOT_PARSED},
    {DS_CAUSE_CRASH, DS_CODE_FATAL},
    {DS_CAUSE_MEMORY, DS_CODE_FATAL},
    {DS_CAUSE_PARSE_TIMEOUT, DS_CODE_TIMEOUT},
    {DS_CAUSE_ITEM_TIMEOUT, DS_CODE_TIMEOUT},
    {DS_CAUSE_UNREADABLE, DS_CODE_UNKNOWN},
    {DS_CAUSE_EXCLUDED, DS_CODE_UNKNOWN},
    {DS_CAUSE_LINK, DS_CODE_UNKNOWN},
    {DS_CAUSE_SPECIAL_FILE, DS_CODE_UNKNOWN},
};

DsCode ds_code_of(const DsTrouble *trouble)
{
    for (gsize i = 0; trouble->causes && i < G_N_ELEMENTS(codes); i++)
        if (codes[i].cause == ds_trouble_cause(trouble))
            return codes[i].code;
    return DS_CODE_SUCCESS;
}

DsCause ds_cause_of_code(DsCode failure)
{
    for (gsize i = 0; i < G_N_ELEMENTS(codes); i++)
        if (codes[i].code == failure)
            return codes[i].cause;
    return DS_CAUSE_UNREADABLE;
}

void ds_ledger_pass_over(const DsLedger *ledger, DsOutcome *outcome, const char *path, DsCause cause,
                         const char *reason)
{
    DsEntry entry = {DS_ENTRY_PASSED_OVER, ds_code_of(&(DsTrouble){DS_CAUSE_BIT(cause)}), .cause = cause};
    g_strlcpy(entry.reason, reason, sizeof entry.reason);
    ds_ledger_put_entry(ledger, outcome, path, &entry);
    /* Where no report is kept, this line is all that the user hears of it. */
    gboolean notable = cause == DS_CAUSE_UNREADABLE || (ledger->every_copy && cause != DS_CAUSE_EXCLUDED);
    g_log(G_LOG_DOMAIN, notable ? G_LOG_LEVEL_WARNING : G_LOG_LEVEL_DEBUG, "%s: %s", path, reason);
}

gboolean ds_entry_knows_file(const DsEntry *entry)
{
    return entry->fingerprint.changed != 0;
}

gboolean ds_entry_is_root(const DsEntry *entry, const char *id)
{
    return (entry->kind == DS_ENTRY_ROOT || entry->kind == DS_ENTRY_OPEN_ROOT) && g_str_equal(entry->id, id);
}

gboolean ds_ledger_has_original(const DsLedger *ledger, const char *id, gboolean *has, GError **error)
{
    g_autofree char *key = ds_ledger_root_key(ledger, id, NULL);
    g_autofree char *path = NULL;
    if (!ds_ledger_get_holder(ledger, key, &path, error))
        return FALSE;
    DsEntry entry = {DS_ENTRY_NONE};
    if (path && !ds_ledger_get_entry(ledger, path, &entry, error))
        return FALSE;
    *has = ds_entry_is_root(&entry, id) || (entry.kind == DS_ENTRY_BARE && entry.code == DS_CODE_SUCCESS);
    return TRUE;
}

/* Not by its ctime: with no id to compare, a copy of the whole folder would have to be read again. */
static gboolean is_as_found(const DsEntry *entry, const DsFingerprint *now)
{
    const DsFingerprint *then = &entry->fingerprint;
    return !ds_entry_knows_file(entry) || (then->size == now->size && then->modified == now->modified);
}

gboolean ds_ledger_is_done(const DsLedger *ledger, const DsEntry *entry, const DsFingerprint *fingerprint,
                           gboolean *done, GError **error)
{
    if (entry->kind == DS_ENTRY_BARE)
        *done = (entry->code == DS_CODE_SUCCESS || entry->code == DS_CODE_FATAL || entry->code == DS_CODE_TIMEOUT) &&
                is_as_found(entry, fingerprint);
    else
        *done = *entry->id && ds_fingerprint_equal(&entry->fingerprint, fingerprint);
    return !*done || entry->kind != DS_ENTRY_DUPLICATE || ds_ledger_has_original(ledger, entry->id, done, error);
}

char *ds_ledger_root_key(const DsLedger *ledger, const char *root_id, const char *path)
{
    g_autofree char *own = ledger->every_copy ? g_compute_checksum_for_string(G_CHECKSUM_SHA256, path, -1) : NULL;
    return g_strdup_printf("%s:%.*s", ledger->tag, ROOT_KEY_DIGITS, own ? own : root_id);
}

char *ds_ledger_gap_prefix(const char *root_key, const char *locator)
{
    return g_strconcat(root_key, locator, "!", NULL);
}

char *ds_ledger_gap_key(const char *root_key, const DsPart *part)
{
    g_autofree char *prefix = ds_ledger_gap_prefix(root_key, part->locator);
    return part->kind == DS_PART_CHILDREN ? ds_locator_child(prefix, part->from) : g_steal_pointer(&prefix);
}

void ds_gap_row_clear(DsGapRow *row)
{
    ds_gap_clear(&row->gap);
    g_free(row->root_id);
    g_free(row->path);
    msgpack_unpacked_destroy(&row->unpacked);
}

gboolean ds_gap_row_unpack(DsGapRow *row, GBytes *value)
{
    const msgpack_object *record = ds_unpack_bytes(&row->unpacked, value);
    row->root_id = ds_field_string(record, "root");
    row->path = ds_field_string(record, "path");
    row->conditions = ds_field(record, "under");
    return ds_gap_unpack(&row->gap, record) && row->root_id && row->path;
}

static void begin_gap_row(DsRecord *record, const char *root_id, const char *path, const DsGap *gap)
{
    ds_record_start(record);
    ds_record_string(record, "root", root_id);
    ds_record_string(record, "path", path);
    ds_gap_pack(gap, record);
}

GBytes *ds_gap_row_moved(GBytes *value, const char *path)
{
    g_auto(DsGapRow) row = {0};
    if (!ds_gap_row_unpack(&row, value))
        return g_bytes_new(g_bytes_get_data(value, NULL), g_bytes_get_size(value));
    DsRecord record;
    begin_gap_row(&record, row.root_id, path, &row.gap);
    if (row.conditions) {
        ds_record_key(&record, "under");
        msgpack_pack_object(&record.packer, *row.conditions);
    }
    return ds_record_finish(&record);
}

void ds_ledger_put_gap(DsOutcome *outcome, const char *root_key, const DsRequest *root, const DsGap *gap,
                       const DsConditions *conditions)
{
    DsRecord record;
    begin_gap_row(&record, root->root_id, root->path, gap);
    if (conditions) {
        ds_record_key(&record, "under");
        ds_conditions_pack(conditions, gap->trouble.causes, record.out);
    }
    g_autofree char *key = ds_ledger_gap_key(root_key, gap->part);
    ds_outcome_put(outcome, DS_GAPS_TABLE, key, ds_record_finish(&record));
}

typedef struct {
    gboolean only_children;
    DsTrouble *trouble;
} Gathering;

static gboolean gather_gap(const char *key, GBytes *value, gpointer data)
{
    const Gathering *gathering = data;
    g_auto(DsGapRow) row = {0};
    if (ds_gap_row_unpack(&row, value) && (!gathering->only_children || row.gap.part->kind == DS_PART_CHILDREN))
        ds_trouble_merge(gathering->trouble, &row.gap.trouble);
    return TRUE;
}

gboolean ds_ledger_gather(const DsLedger *ledger, const char *root_key, const char *locator, gboolean only_children,
                          DsTrouble *trouble, GError **error)
{
    g_autofree char *prefix = ds_ledger_gap_prefix(root_key, locator);
    return ledger->jobs->scan(ledger->jobs, DS_GAPS_TABLE, prefix, gather_gap, &(Gathering){only_children, trouble},
                              error);
}
