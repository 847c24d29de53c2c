#include "stages/nlp/tagger.h"

#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "engine/error.h"
#include "engine/fault.h"
#include "engine/lock.h"
#include "engine/reach.h"
#include "stages/nlp/email.h"
#include "stages/nlp/entities.h"
#include "stages/nlp/helper.h"
#include "stages/nlp/pieces.h"
#include "stages/reference.h"
#include "store/language.h"

enum {
    MAX_PIECE_CHARACTERS = 100000, /* spaCy needs about a gigabyte for this many */
    REQUEST_BYTES = 100000,        /* enough for a library's batching to pay; a helper holds a request whole */
    GROUP_BYTES = 1 << 20,         /* of documents that wait for others of their language */
    MAX_REMEMBERED = 4 << 20,
};

struct DsTagger {
    const char *pipeline;     /* interned */
    const DsLibrary *library; /* NULL for EMAIL */
    const DsProject *project;
    GStrv languages;
    GAsyncQueue *idle_helpers;

    atomic_size_t tagged, entities, tagged_before, gone, failed;
    GMutex lock;
    GHashTable *seen;     /* hashes of the versions of documents that this tagger has been given */
    GTree *without_model; /* a language's name to its number of documents */
};

typedef struct {
    DsDocument *document;
    GArray *mentions;
} Item;

/* One call of ds_tagger_tag(). */
typedef struct {
    DsTagger *tagger;
    DsIndex *index;
    DsRun *run;
    gsize max_characters;
} Call;

static Item *item_new(DsDocument *document)
{
    Item item = {document, g_array_new(FALSE, FALSE, sizeof(DsMention))};
    return g_memdup2(&item, sizeof item);
}

static void item_free(Item *item)
{
    ds_document_free(item->document);
    g_array_unref(item->mentions);
    g_free(item);
}

static DsHelper *start_helper(const DsLibrary *library, const DsProject *project, DsRun *run, GError **error)
{
    g_autofree char *spool = ds_project_spool(project);
    return ds_helper_start(library, project->settings->nlp_dir, spool, run, error);
}

DsTagger *ds_tagger_new(const char *pipeline, const DsProject *project, GError **error)
{
    const DsLibrary *library = ds_library_named(pipeline);
    DsHelper *first = library ? start_helper(library, project, NULL, error) : NULL;
    if (library && !first)
        return NULL;
    DsTagger *tagger = g_new0(DsTagger, 1);
    tagger->pipeline = g_intern_string(pipeline);
    tagger->library = library;
    tagger->project = project;
    tagger->idle_helpers = g_async_queue_new_full((GDestroyNotify)ds_helper_free);
    tagger->seen = g_hash_table_new(NULL, NULL);
    tagger->without_model = g_tree_new((GCompareFunc)strcmp);
    if (first) {
        ds_warn_of_unlimited_reach();
        tagger->languages = g_strdupv((GStrv)ds_helper_languages(first));
        g_async_queue_push(tagger->idle_helpers, first);
    }
    return tagger;
}

void ds_tagger_free(DsTagger *tagger)
{
    g_async_queue_unref(tagger->idle_helpers);
    g_hash_table_unref(tagger->seen);
    g_tree_unref(tagger->without_model);
    g_strfreev(tagger->languages);
    g_free(tagger);
}

guint ds_tagger_capacity(const DsTagger *tagger)
{
    guint64 memory = (guint64)sysconf(_SC_PHYS_PAGES) * (guint64)sysconf(_SC_PAGESIZE);
    return tagger->library ? (guint)MAX(memory / 2 / tagger->library->memory, 1) : G_MAXUINT;
}

/* A text too short to show its language is read as English, as in Datashare. */
static const char *model_for(const char *language)
{
    return g_str_equal(ds_language_name(language), "UNKNOWN") ? "en" : ds_language_code(language);
}

static const char *language_of(const Item *item)
{
    return model_for(item->document->language);
}

static gboolean write_item(const Call *call, const Item *item, GError **error)
{
    DsTagger *tagger = call->tagger;
    g_autoptr(GPtrArray) entities = ds_entities_new(item->document, tagger->pipeline, item->mentions);
    ds_fault_point("before-entities");
    if (!call->index->write_entities(call->index, item->document, tagger->pipeline, entities, error))
        return FALSE;
    tagger->tagged++;
    tagger->entities += entities->len;
    ds_fault_point("after-entities");
    return TRUE;
}

static GArray *cut_into_pieces(Item *const *items, guint count, gsize max_characters)
{
    GArray *pieces = g_array_new(FALSE, FALSE, sizeof(DsPiece));
    for (guint i = 0; i < count; i++) {
        DsPiece piece = {items[i]->document->content, 0, 0, g_array_set_size(items[i]->mentions, 0)};
        for (gsize size = strlen(piece.content); piece.start < size; piece.start = piece.end) {
            piece.end += ds_first_piece(piece.content + piece.start, size - piece.start, max_characters);
            g_array_append_val(pieces, piece);
        }
    }
    return pieces;
}

/* Fills in the mentions of items of one language. */
static DsHelperResult find(const Call *call, Item *const *items, guint count, GError **error)
{
    DsTagger *tagger = call->tagger;
    g_autoptr(DsHelper) helper = g_async_queue_try_pop(tagger->idle_helpers);
    if (!helper)
        helper = start_helper(tagger->library, tagger->project, call->run, error);
    if (!helper)
        return DS_HELPER_FAILED;

    g_autoptr(GArray) all = cut_into_pieces(items, count, call->max_characters);
    const DsPiece *pieces = (const DsPiece *)all->data;
    for (guint first = 0, end = 0; first < all->len; first = end) {
        for (gsize bytes = 0; end < all->len && bytes < REQUEST_BYTES; end++)
            bytes += pieces[end].end - pieces[end].start;
        DsHelperResult result = ds_helper_find(helper, language_of(items[0]), pieces + first, end - first,
                                               tagger->project->settings->item_timeout_ms, call->run, error);
        if (result != DS_HELPER_ANSWERED)
            return result;
    }
    g_async_queue_push_front(tagger->idle_helpers, g_steal_pointer(&helper));
    return DS_HELPER_ANSWERED;
}

/* When a helper is lost, each document gets a second try alone, and only one that fails that too is given up. */
static gboolean tag_together(const Call *call, Item *const *items, guint count, gboolean second_try, GError **error)
{
    g_autoptr(GError) failure = NULL;
    DsHelperResult result = find(call, items, count, &failure);
    if (result == DS_HELPER_FAILED) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return FALSE;
    }
    if (result == DS_HELPER_LOST && second_try) {
        const DsDocument *document = items[0]->document;
        g_warning("%s%s%s: %s could not read it: %s", document->path, document->location ? " > " : "",
                  document->location ? document->location : "", call->tagger->pipeline, failure->message);
        call->tagger->failed++;
        return TRUE;
    }
    for (guint i = 0; i < count; i++)
        if (!(result == DS_HELPER_LOST ? tag_together(call, items + i, 1, TRUE, error)
                                       : write_item(call, items[i], error)))
            return FALSE;
    return TRUE;
}

static int by_language(gconstpointer a, gconstpointer b)
{
    return strcmp(language_of(*(Item *const *)a), language_of(*(Item *const *)b));
}

static gboolean tag_waiting(const Call *call, GPtrArray *waiting, GError **error)
{
    g_ptr_array_sort(waiting, by_language);
    Item *const *items = (Item *const *)waiting->pdata;
    for (guint first = 0, end = 0; first < waiting->len; first = end) {
        while (end < waiting->len && by_language(items + first, items + end) == 0)
            end++;
        if (!tag_together(call, items + first, end - first, FALSE, error))
            return FALSE;
    }
    g_ptr_array_set_size(waiting, 0);
    return TRUE;
}

/* INDEX and ENQUEUEIDX may both have queued a document, and its tag shows only after a sync. */
static gboolean is_repeat(DsTagger *tagger, const DsIndex *index, const DsDocument *document)
{
    g_autofree char *prefix = g_strndup(document->id, 2 * sizeof(gsize));
    gsize hash = g_ascii_strtoull(prefix, NULL, 16) + document->version + (gsize)document->extracted +
                 g_str_hash(index->identity);
    DS_HOLD(&tagger->lock);
    if (g_hash_table_size(tagger->seen) == MAX_REMEMBERED)
        g_hash_table_remove_all(tagger->seen);
    return !g_hash_table_add(tagger->seen, GSIZE_TO_POINTER(hash));
}

/* Counts the documents that need no work, or that this pipeline cannot read. */
static gboolean is_to_do(DsTagger *tagger, const DsDocument *document)
{
    if (!document) {
        tagger->gone++;
        return FALSE;
    }
    if (document->ner_tags && g_strv_contains((const char *const *)document->ner_tags, tagger->pipeline)) {
        tagger->tagged_before++;
        return FALSE;
    }
    if (!tagger->library || !*document->content ||
        g_strv_contains((const char *const *)tagger->languages, model_for(document->language)))
        return TRUE;
    DS_HOLD(&tagger->lock);
    char *language = (char *)ds_language_name(document->language);
    gsize count = GPOINTER_TO_SIZE(g_tree_lookup(tagger->without_model, language));
    g_tree_insert(tagger->without_model, language, GSIZE_TO_POINTER(count + 1));
    return FALSE;
}

/* For EMAIL, and for a document without text. */
static gboolean tag_in_place(const Call *call, DsDocument *document, GError **error)
{
    g_autoptr(GArray) mentions = g_array_new(FALSE, FALSE, sizeof(DsMention));
    ds_find_addresses(document->content, strlen(document->content), mentions);
    return write_item(call, &(Item){document, mentions}, error);
}

gboolean ds_tagger_tag(DsTagger *tagger, DsIndex *index, const char *const *references, gsize max_characters,
                       DsRun *run, GError **error)
{
    Call call = {tagger, index, run, MIN(max_characters ? max_characters : G_MAXSIZE, MAX_PIECE_CHARACTERS)};
    g_autoptr(GPtrArray) waiting = g_ptr_array_new_with_free_func((GDestroyNotify)item_free);
    for (gsize bytes = 0; *references; references++) {
        if (ds_run_stopping(run))
            return ds_fail(error, DS_ERROR_INTERRUPTED, "interrupted");
        g_autoptr(DsDocument) document = NULL;
        if (!ds_reference_get(index, *references, &document, error))
            return FALSE;
        if ((document && is_repeat(tagger, index, document)) || !is_to_do(tagger, document))
            continue;
        if (!tagger->library || !*document->content) {
            if (!tag_in_place(&call, document, error))
                return FALSE;
            continue;
        }
        bytes = (waiting->len ? bytes : 0) + strlen(document->content);
        g_ptr_array_add(waiting, item_new(g_steal_pointer(&document)));
        if (bytes >= GROUP_BYTES && !tag_waiting(&call, waiting, error))
            return FALSE;
    }
    return tag_waiting(&call, waiting, error);
}

static gsize report_languages(const DsTagger *tagger)
{
    gsize total = 0;
    g_autoptr(GString) counts = g_string_new(NULL);
    g_autoptr(GString) obtainable = g_string_new(NULL);
    for (GTreeNode *node = g_tree_node_first(tagger->without_model); node; node = g_tree_node_next(node)) {
        const char *language = g_tree_node_key(node);
        gsize count = GPOINTER_TO_SIZE(g_tree_node_value(node));
        g_string_append_printf(counts, "%s%zu %s", total ? ", " : "", count, language);
        if (ds_library_offers(tagger->library, model_for(language)))
            g_string_append_printf(obtainable, " %s", model_for(language));
        total += count;
    }
    if (total == 0)
        return 0;
    g_autofree char *remedy = ds_library_remedy(tagger->library, tagger->project->settings->nlp_dir, obtainable->str);
    g_warning("%s has no model for some documents, which stay untagged: %s; %s", tagger->pipeline, counts->str,
              obtainable->len ? remedy : "`ds nlp fetch` has none for them");
    return total;
}

gsize ds_tagger_report(DsTagger *tagger)
{
    g_message("%s: documents tagged: %zu, entities: %zu, tagged before: %zu, no longer indexed: %zu, failed: %zu",
              tagger->pipeline, (gsize)tagger->tagged, (gsize)tagger->entities, (gsize)tagger->tagged_before,
              (gsize)tagger->gone, (gsize)tagger->failed);
    return tagger->failed + report_languages(tagger);
}
