#include "store/index/printer.h"

#include "engine/error.h"
#include "engine/lock.h"
#include "store/document_json.h"
#include "store/index/query.h"
#include "store/mailbox.h"

/* What is known of one file's documents while more may come. */
typedef struct {
    GHashTable *seen; /* the first 64 bits of their ids: a walk that is repeated after a crash sends them again */
    GHashTable *held; /* DsDocument by id, provisional */
    gboolean has_held;
    guint64 first_level, descendants;
    GPtrArray *lost; /* DsDocument without content, for a mailbox's account */
} Root;

typedef struct {
    DsIndex index;
    FILE *out;
    GMutex lock;
    GHashTable *roots; /* by path */
} Printer;

static void free_root(gpointer data)
{
    Root *root = data;
    g_hash_table_unref(root->seen);
    g_hash_table_unref(root->held);
    g_ptr_array_unref(root->lost);
    g_free(root);
}

static Root *root_at(Printer *self, const char *path)
{
    Root *root = g_hash_table_lookup(self->roots, path);
    if (!root) {
        root = g_new0(Root, 1);
        root->seen = g_hash_table_new(NULL, NULL);
        root->held = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)ds_document_free);
        root->lost = g_ptr_array_new_with_free_func((GDestroyNotify)ds_document_free);
        g_hash_table_insert(self->roots, g_strdup(path), root);
    }
    return root;
}

static gboolean print(Printer *self, const DsDocument *document, GError **error)
{
    g_autoptr(GString) line = g_string_sized_new(4096);
    ds_document_json(line, document);
    g_string_append_c(line, '\n');
    return fwrite(line->str, 1, line->len, self->out) == line->len || ds_fail_errno(error, "cannot write the output");
}

static void take_count(Root *root, const DsDocument *document)
{
    root->first_level += document->level == 1;
    root->descendants += document->level > 0;
    DsDocument bare = *document;
    bare.content = NULL;
    if (ds_mailbox_has_lost(document))
        g_ptr_array_add(root->lost, ds_document_copy(&bare));
}

static gboolean write_document(DsIndex *index, const DsDocument *document, GError **error)
{
    Printer *self = (Printer *)index;
    DsDocument shown = *document;

    g_mutex_lock(&self->lock);
    Root *root = root_at(self, document->path);
    gboolean is_new = g_hash_table_add(root->seen, ds_id_as_key(document->id));
    if (is_new)
        take_count(root, document);
    const DsDocument *held = g_hash_table_lookup(root->held, document->id);
    if (held && shown.children < 0)
        shown.children = held->children;
    gboolean wanted = g_hash_table_remove(root->held, document->id) || is_new;
    if (wanted && document->provisional) {
        DsDocument *copy = ds_document_copy(&shown);
        g_hash_table_insert(root->held, copy->id, copy);
        root->has_held = TRUE;
    } else if (!document->level && !root->has_held) {
        g_hash_table_remove(self->roots, document->path);
    }
    g_mutex_unlock(&self->lock);
    return !wanted || document->provisional || print(self, &shown, error);
}

static gboolean patch(DsIndex *index, const DsDocument *values, DsPatchFields fields, GError **error)
{
    Printer *self = (Printer *)index;
    DS_HOLD(&self->lock);
    Root *root = root_at(self, values->path);
    DsDocument *held = g_hash_table_lookup(root->held, values->id);
    if (!held)
        return TRUE;
    held->state = values->state;
    g_free(held->reason);
    held->reason = g_strdup(values->reason);
    if (fields & DS_PATCH_CHILDREN)
        held->children = values->children;
    return values->provisional || (print(self, held, error) && g_hash_table_remove(root->held, values->id));
}

/* INDEX asks only about the documents of one path, when it settles their root. */
static const DsQuery *condition_on(const DsQuery *query, DsField field)
{
    for (guint i = 0; query && query->children && i < query->children->len; i++)
        if (((const DsQuery *)query->children->pdata[i])->field == field)
            return query->children->pdata[i];
    return NULL;
}

static gboolean count(DsIndex *index, const DsQuery *query, guint64 *found, GError **error)
{
    Printer *self = (Printer *)index;
    DS_HOLD(&self->lock);
    const Root *root = root_at(self, condition_on(query, DS_FIELD_PATH)->text);
    *found = condition_on(query, DS_FIELD_LEVEL)->high == 1 ? root->first_level : root->descendants;
    return TRUE;
}

static gboolean scroll(DsIndex *index, const DsScroll *what, DsDocumentFunc visit, gpointer data, GError **error)
{
    Printer *self = (Printer *)index;
    const DsQuery *path = condition_on(what->query, DS_FIELD_PATH);
    DS_HOLD(&self->lock);
    const Root *root = path ? root_at(self, path->text) : NULL;
    const DsQuery *id = condition_on(what->query, DS_FIELD_ID);
    DsDocument *held = root && id ? g_hash_table_lookup(root->held, id->text) : NULL;
    if (held)
        visit(held, data);
    for (guint i = 0; root && !id && i < root->lost->len; i++)
        visit(root->lost->pdata[i], data);
    return TRUE;
}

static gboolean sync_output(DsIndex *index, GError **error)
{
    return fflush(((Printer *)index)->out) == 0 || ds_fail_errno(error, "cannot write the output");
}

static gboolean scroll_duplicates(DsIndex *index, const char *id, DsDuplicateFunc visit, gpointer data, GError **error)
{
    return TRUE;
}

static gboolean remove_document(DsIndex *index, const char *id, const char *root_id, GError **error)
{
    return TRUE;
}

static void close_printer(DsIndex *index)
{
    g_hash_table_unref(((Printer *)index)->roots);
    g_free(index);
}

gboolean ds_printer_index_finish(DsIndex *index, GError **error)
{
    Printer *self = (Printer *)index;
    GHashTableIter roots, held;
    g_hash_table_iter_init(&roots, self->roots);
    for (gpointer root, document; g_hash_table_iter_next(&roots, NULL, &root);)
        for (g_hash_table_iter_init(&held, ((Root *)root)->held); g_hash_table_iter_next(&held, NULL, &document);)
            if (!print(self, document, error))
                return FALSE;
    return sync_output(index, error);
}

DsIndex *ds_printer_index_new(FILE *out)
{
    Printer *self = g_new0(Printer, 1);
    self->index = (DsIndex){.identity = "printer",
                            .write = write_document,
                            .patch = patch,
                            .sync = sync_output,
                            .scroll = scroll,
                            .count = count,
                            .scroll_duplicates = scroll_duplicates,
                            .remove = remove_document,
                            .close = close_printer};
    self->out = out;
    self->roots = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_root);
    return &self->index;
}
