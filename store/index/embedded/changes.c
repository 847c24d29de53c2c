#include "store/index/embedded/changes.h"

#include <string.h>

#include "store/category.h"
#include "store/fields.h"
#include "store/index/embedded/ids.h"
#include "store/index/embedded/rows.h"
#include "store/index/words.h"

enum {
    MAX_TEXT_SIZE = 900 * 1000 * 1000, /* SQLite takes no value over a gigabyte */
    SORTED_TITLE_SIZE = 48,
    ROW_OVERHEAD = 1024,
};

typedef struct {
    gint64 key;
    gboolean is_deletion;
    DsTextRow row;
} TextChange;

typedef struct {
    DsConnection *connection;
    gint64 sequence;
    gint64 counts[DS_STATE_COUNT]; /* by how much each has changed */
    GArray *text_changes;
} Batch;

struct DsChange {
    void (*apply)(Batch *batch, DsChange *change);
    gsize size;
    GStringChunk *strings; /* owns those below */
    const char *id;        /* of the document */
    const char *duplicate_id, *path, *digest, *type, *category, *language, *title, *reason, *pipeline;
    DsState state;
    DsPatchFields fields;
    gint64 version, level, length, text_length, created, modified, extracted, children;
    GBytes *record, *content;
    DsTextRow text;
    const char *tagged_text;
    GArray *entities; /* Entity */
};

typedef struct {
    const char *id, *norm, *category, *mention, *extractor, *header;
    GBytes *offsets;
} Entity;

static const char *keep(DsChange *change, const char *text)
{
    return text ? g_string_chunk_insert(change->strings, text) : NULL;
}

static DsChange *new_change(void (*apply)(Batch *, DsChange *), const char *id)
{
    DsChange *change = g_new(DsChange, 1);
    *change = (DsChange){.apply = apply, .size = ROW_OVERHEAD, .strings = g_string_chunk_new(512)};
    change->id = keep(change, id);
    return change;
}

void ds_change_free(DsChange *change)
{
    g_string_chunk_free(change->strings);
    g_bytes_unref(change->record);
    g_bytes_unref(change->content);
    if (change->text.words)
        g_string_free(change->text.words, TRUE);
    g_clear_pointer(&change->entities, g_array_unref);
    g_free(change);
}

gsize ds_change_size(const DsChange *change)
{
    return change->size + (change->record ? g_bytes_get_size(change->record) : 0) +
           (change->content ? g_bytes_get_size(change->content) : 0) +
           (change->text.words ? change->text.words->len : 0);
}

static void run(Batch *batch, sqlite3_stmt *statement)
{
    ds_sql_run(batch->connection, statement);
}

/* Takes over the row's words. */
static void change_text(Batch *batch, gint64 key, gboolean is_deletion, DsTextRow *row)
{
    TextChange change = {key, is_deletion, *row};
    g_array_append_val(batch->text_changes, change);
    row->words = NULL;
}

static DsDocument *load(Batch *batch, const char *id, gint64 *key, gboolean with_content)
{
    *key = ds_key_of_id(batch->connection, id);
    return *key ? ds_document_load(batch->connection, *key, with_content) : NULL;
}

static gboolean has_content(const DsChange *change, const char *content)
{
    gsize size = 0;
    const void *frame = change->content ? g_bytes_get_data(change->content, &size) : NULL;
    g_autofree char *own = ds_decompress(frame, size, &size);
    return g_strcmp0(own, content) == 0;
}

static void delete_document(Batch *batch, gint64 key, const DsDocument *stored)
{
    DsTextRow row = ds_text_row(stored);
    change_text(batch, key, TRUE, &row);
    ds_ids_remove(batch->connection, stored->id, key);
    run(batch, ds_sql(batch->connection, "DELETE FROM documents WHERE key = ?", "i", key));
    run(batch, ds_sql(batch->connection, "DELETE FROM bodies WHERE key = ?", "i", key));
    run(batch, ds_sql(batch->connection, "DELETE FROM entities WHERE document = ?", "i", key));
    batch->counts[stored->state]--;
}

/* Versions are times. One from the future was written under a clock that has since been set right. */
static gboolean outranks(guint64 stored, guint64 given)
{
    guint64 soon = g_get_real_time() + G_TIME_SPAN_MINUTE;
    return stored > given && (stored <= soon || given > soon);
}

static void apply_write(Batch *batch, DsChange *change)
{
    DsConnection *connection = batch->connection;
    gint64 old_key;
    g_autoptr(DsDocument) stored = load(batch, change->id, &old_key, TRUE);
    if (stored && outranks(stored->version, (guint64)change->version))
        return;
    gint64 key = ds_document_key(++batch->sequence, change->text.content_words);
    g_autofree char *ner_tags = NULL;
    if (stored && stored->ner_tags && has_content(change, stored->content)) {
        ner_tags = g_strjoinv(" ", stored->ner_tags);
        run(batch, ds_sql(connection, "UPDATE entities SET document = ? WHERE document = ?", "ii", key, old_key));
    }
    if (stored)
        delete_document(batch, old_key, stored);
    gint64 children = stored && change->children < 0 ? stored->children : change->children;
    run(batch, ds_sql(connection, "INSERT INTO documents VALUES(?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)",
                      "iisiiinnissssiisssss", key, ds_id_hash(change->id), ds_state_name(change->state), change->level,
                      change->length, change->text_length, change->created, change->modified, change->extracted,
                      change->type, change->category, change->language, ner_tags, change->version, children, change->id,
                      change->digest, change->title, change->path, change->reason));
    run(batch, ds_sql(connection, "INSERT INTO bodies VALUES(?,?,?)", "ibb", key, change->record, change->content));
    ds_ids_add(connection, change->id, key);
    change_text(batch, key, FALSE, &change->text);
    batch->counts[change->state]++;
}

static gint64 time_of(const DsDocument *document, const char *name)
{
    gint64 milliseconds;
    return ds_parse_instant(ds_metadata_get(document->metadata, name), &milliseconds) ? milliseconds : G_MININT64;
}

static DsChange *write_without_text(const DsDocument *document)
{
    DsDocument refused = *document;
    refused.content = NULL;
    refused.pages = NULL;
    refused.state = DS_STATE_FAILED;
    refused.reason = "its text is too long for the index; set --maxContentLength to keep the start of it";
    return ds_change_write(&refused);
}

DsChange *ds_change_write(const DsDocument *document)
{
    gsize size = document->content ? strlen(document->content) : 0;
    if (size > MAX_TEXT_SIZE)
        return write_without_text(document);
    DsChange *change = new_change(apply_write, document->id);
    change->text = ds_text_row(document);
    if (change->text.ends[DS_COLUMN_CONTENT] > MAX_TEXT_SIZE) {
        ds_change_free(change);
        return write_without_text(document);
    }
    change->record = ds_record_of(document);
    change->content = ds_compress(document->content, size);

    g_autofree char *title = ds_document_title(document);
    g_autoptr(GString) sorted_title = g_string_sized_new(SORTED_TITLE_SIZE);
    ds_words_append(sorted_title, title, ' ');
    change->title = keep(change, g_string_truncate(sorted_title, SORTED_TITLE_SIZE)->str);
    change->path = keep(change, document->path);
    change->digest = g_strcmp0(document->digest, document->id) == 0 ? "" : keep(change, document->digest);
    change->type = keep(change, document->content_type);
    change->category = ds_category(document->content_type);
    change->language = keep(change, document->language);
    change->reason = keep(change, document->reason);
    change->state = document->state;
    change->version = (gint64)document->version;
    change->level = document->level;
    change->length = document->length;
    change->text_length = (gint64)ds_utf16_length(document->content, size);
    change->created = time_of(document, DS_META_CREATED);
    change->modified = time_of(document, DS_META_MODIFIED);
    change->extracted = document->extracted;
    change->children = document->children;
    return change;
}

/* The category is derived at every write, so it never needs a patch. */
static void apply_patch(Batch *batch, DsChange *change)
{
    gint64 key;
    g_autoptr(DsDocument) stored = load(batch, change->id, &key, FALSE);
    if (stored && (change->fields & DS_PATCH_STATE)) {
        run(batch, ds_sql(batch->connection, "UPDATE documents SET state = ?, reason = ? WHERE key = ?", "ssi",
                          ds_state_name(change->state), change->reason, key));
        batch->counts[stored->state]--;
        batch->counts[change->state]++;
    }
    if (stored && (change->fields & DS_PATCH_CHILDREN))
        run(batch,
            ds_sql(batch->connection, "UPDATE documents SET children = ? WHERE key = ?", "ii", change->children, key));
}

DsChange *ds_change_patch(const DsDocument *values, DsPatchFields fields)
{
    DsChange *change = new_change(apply_patch, values->id);
    change->fields = fields;
    change->state = values->state;
    change->reason = keep(change, values->reason);
    change->children = values->children;
    return change;
}

static void apply_remove(Batch *batch, DsChange *change)
{
    gint64 key;
    g_autoptr(DsDocument) stored = load(batch, change->id, &key, TRUE);
    if (stored)
        delete_document(batch, key, stored);
}

DsChange *ds_change_remove(const char *id)
{
    return new_change(apply_remove, id);
}

static void apply_entities(Batch *batch, DsChange *change)
{
    gint64 key = ds_key_of_id(batch->connection, change->id);
    g_autofree char *content = ds_content_load(batch->connection, key);
    if (g_strcmp0(content, change->tagged_text) != 0)
        return;
    for (guint i = 0; i < change->entities->len; i++) {
        const Entity *entity = &g_array_index(change->entities, Entity, i);
        run(batch, ds_sql(batch->connection, "REPLACE INTO entities VALUES(?,?,?,?,?,?,?,?)", "issssssb", key,
                          entity->id, entity->norm, entity->category, entity->mention, entity->extractor,
                          entity->header, entity->offsets));
    }
    run(batch, ds_sql(batch->connection,
                      "UPDATE documents SET ner_tags = ifnull(ner_tags || ' ', '') || ?1"
                      " WHERE key = ?2 AND (ner_tags IS NULL OR NOT instr(' ' || ner_tags || ' ', ' ' || ?1 || ' '))",
                      "si", change->pipeline, key));
}

static void clear_entity(gpointer entity)
{
    g_bytes_unref(((Entity *)entity)->offsets);
}

static GBytes *little_endian(const GArray *offsets)
{
    guint count = offsets ? offsets->len : 0;
    gint32 *stored = g_new(gint32, count);
    for (guint i = 0; i < count; i++)
        stored[i] = GINT32_TO_LE(g_array_index(offsets, gint32, i));
    return g_bytes_new_take(stored, count * sizeof *stored);
}

DsChange *ds_change_entities(const DsDocument *document, const char *pipeline, const GPtrArray *entities)
{
    DsChange *change = new_change(apply_entities, document->id);
    change->pipeline = keep(change, pipeline);
    change->tagged_text = keep(change, document->content ? document->content : "");
    change->size += strlen(change->tagged_text);
    change->entities = g_array_new(FALSE, FALSE, sizeof(Entity));
    g_array_set_clear_func(change->entities, clear_entity);
    for (guint i = 0; i < entities->len; i++) {
        const DsEntity *given = entities->pdata[i];
        g_autofree char *norm = ds_norm(given->mention);
        Entity entity = {keep(change, given->id),        keep(change, norm),
                         keep(change, given->category),  keep(change, given->mention),
                         keep(change, given->extractor), keep(change, given->header),
                         little_endian(given->offsets)};
        g_array_append_val(change->entities, entity);
        change->size += ROW_OVERHEAD / 4 + g_bytes_get_size(entity.offsets);
    }
    return change;
}

static void apply_remove_duplicate(Batch *batch, DsChange *change)
{
    sqlite3_stmt *row = ds_sql(batch->connection,
                               "SELECT key, path FROM duplicates INDEXED BY duplicates_by_document"
                               " WHERE document_hash = ? AND id = ? AND document_id = ?",
                               "iss", ds_id_hash(change->id), change->duplicate_id, change->id);
    if (!ds_sql_next(batch->connection, row))
        return;
    gint64 key = sqlite3_column_int64(row, 0);
    DsTextRow text = ds_duplicate_text_row(ds_sql_text(row, 1));
    sqlite3_reset(row);
    change_text(batch, key, TRUE, &text);
    run(batch, ds_sql(batch->connection, "DELETE FROM duplicates WHERE key = ?", "i", key));
}

static void apply_write_duplicate(Batch *batch, DsChange *change)
{
    apply_remove_duplicate(batch, change);
    gint64 key = DS_FIRST_DUPLICATE_KEY + ++batch->sequence;
    run(batch, ds_sql(batch->connection, "INSERT INTO duplicates VALUES(?,?,?,?,?)", "iisss", key,
                      ds_id_hash(change->id), change->id, change->duplicate_id, change->path));
    change_text(batch, key, FALSE, &change->text);
}

DsChange *ds_change_remove_duplicate(const DsDuplicate *duplicate)
{
    DsChange *change = new_change(apply_remove_duplicate, duplicate->document_id);
    change->duplicate_id = keep(change, duplicate->id);
    return change;
}

DsChange *ds_change_write_duplicate(const DsDuplicate *duplicate)
{
    DsChange *change = ds_change_remove_duplicate(duplicate);
    change->apply = apply_write_duplicate;
    change->path = keep(change, duplicate->path);
    change->text = ds_duplicate_text_row(duplicate->path);
    return change;
}

static int compare_text_changes(gconstpointer left, gconstpointer right)
{
    const TextChange *a = left, *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

static void clear_text_change(gpointer change)
{
    g_string_free(((TextChange *)change)->row.words, TRUE);
}

/* FTS5 writes a new segment whenever a key is not above the last, or another table's statement opens a savepoint. So
 * its rows come together, at the end and in order. */
static void apply_text_changes(Batch *batch)
{
    g_array_sort(batch->text_changes, compare_text_changes);
    for (guint i = 0; i < batch->text_changes->len; i++) {
        const TextChange *change = &g_array_index(batch->text_changes, TextChange, i);
        if (i + 1 < batch->text_changes->len && change[1].key == change->key) {
            i++; /* written, then deleted */
            continue;
        }
        sqlite3_stmt *statement =
            ds_sql(batch->connection, "INSERT INTO words(words, rowid, " DS_COLUMNS ") VALUES(?,?,?,?,?,?,?,?,?,?,?)",
                   "si", change->is_deletion ? "delete" : NULL, change->key);
        for (gsize column = 0, start = 0; statement && column < DS_COLUMN_COUNT; start = change->row.ends[column++]) {
            int size = (int)(change->row.ends[column] - start);
            sqlite3_bind_text(statement, 3 + (int)column, size ? change->row.words->str + start : NULL, size,
                              SQLITE_STATIC);
        }
        run(batch, statement);
    }
    g_array_set_size(batch->text_changes, 0);
}

static void add_to_counter(Batch *batch, const char *name, gint64 amount)
{
    if (amount)
        run(batch, ds_sql(batch->connection,
                          "INSERT INTO counters VALUES(?1, ?2) ON CONFLICT DO UPDATE SET value = value + ?2", "si",
                          name, amount));
}

void ds_changes_apply(DsConnection *connection, GPtrArray *changes)
{
    const gsize most_deleted = 16 << 20;
    g_autoptr(GArray) text_changes = g_array_sized_new(FALSE, FALSE, sizeof(TextChange), changes->len);
    g_array_set_clear_func(text_changes, clear_text_change);
    gint64 sequence = ds_counter(connection, "sequence");
    Batch batch = {.connection = connection, .sequence = sequence, .text_changes = text_changes};
    gsize deleted = 0;
    for (guint i = 0; i < changes->len && !connection->error; i++) {
        DsChange *change = changes->pdata[i];
        guint before = text_changes->len;
        change->apply(&batch, change);
        /* A removal is small while it waits, but brings back all the words of its document. */
        if (text_changes->len > before && g_array_index(text_changes, TextChange, before).is_deletion)
            deleted += g_array_index(text_changes, TextChange, before).row.words->len;
        if (deleted > most_deleted) {
            apply_text_changes(&batch);
            deleted = 0;
        }
    }
    ds_ids_sweep(connection, sequence, batch.sequence);
    add_to_counter(&batch, "sequence", batch.sequence - sequence);
    for (DsState state = 0; state < DS_STATE_COUNT; state++)
        add_to_counter(&batch, ds_state_name(state), batch.counts[state]);
    apply_text_changes(&batch);
}
