/* The index: documents, their duplicates and their entities. Any thread may call it, and several processes may have
 * it open. Writes may be buffered: they are durable, and seen by reads, once `sync` has returned. An index that cannot
 * be reached, is full, or has vanished since it was opened gives DS_ERROR_SURROUNDINGS. */
#pragma once

#include "store/document.h"

/* How the reason starts of a document that the backend would not store whole. */
#define DS_REFUSAL "the index refused "

/* store/index/query.h. NULL matches every document. */
typedef struct DsQuery DsQuery;

typedef enum {
    DS_PATCH_STATE = 1 << 0, /* `state` and `reason` */
    DS_PATCH_CHILDREN = 1 << 1,
    DS_PATCH_CATEGORY = 1 << 2, /* derived again from `content_type`, unless another type is stored */
} DsPatchFields;

typedef struct {
    const DsQuery *query;
    gboolean with_content; /* otherwise `content` is NULL */
    gboolean by_language;  /* documents of one language come together; otherwise the order is any */
    gboolean in_parallel;  /* the visitor may be called from several threads at once */
    guint slice, slices; /* one of several disjoint parts, in which a document stays until it is written again; 0 and 0
                            for the whole */
} DsScroll;

typedef struct {
    const DsQuery *query;
    const char *sort; /* NULL for the best first; else "date", "size", "path" or "title", after "-" for descending */
    guint offset;
    guint limit;          /* 0 for all */
    gboolean fold_copies; /* one hit for documents with the same digest */

    /* Unless NULL, a backend may hand the first of many hits (DsHit) to this, some at a time and in their order, and
     * return only the rest. FALSE stops the search. */
    gboolean (*take_early)(const GPtrArray *hits, gpointer data);
    gpointer data;
} DsSearch;

typedef struct {
    guint32 start, end; /* bytes */
} DsSpan;

typedef struct {
    DsDocument *document; /* without content */
    double score;
    char *snippet;
    GArray *highlights; /* DsSpan in `snippet` */
    guint page;         /* of the snippet, from 1; 0 without pages */
    guint copies;       /* other documents and duplicates that have the same bytes */
} DsHit;

typedef struct {
    char *value;
    guint64 count; /* of documents */
} DsBucket;

/* Each returns FALSE to stop. They may call the index, and must copy what they keep. */
typedef gboolean (*DsDocumentFunc)(DsDocument *document, gpointer data);
typedef gboolean (*DsDuplicateFunc)(const DsDuplicate *duplicate, gpointer data);
typedef gboolean (*DsEntityFunc)(const char *document_id, const DsEntity *entity, gpointer data);
typedef void (*DsWordFunc)(const char *word, gpointer data);

typedef struct DsIndex DsIndex;

struct DsIndex {
    /* Stays the same for the life of this index's contents: another index, or this one deleted or emptied, has
     * another. */
    char *identity;

    /* Sets the extractor's fields, unless a higher version is stored. New content drops `ner_tags` and the entities.
     * A document that the backend refuses for good is stored without its text, as `failed` with the reason. */
    gboolean (*write)(DsIndex *index, const DsDocument *document, GError **error);

    /* Copies `fields` from `values`, which also gives `id` and `root_id`. A missing document is no error. */
    gboolean (*patch)(DsIndex *index, const DsDocument *values, DsPatchFields fields, GError **error);

    gboolean (*write_duplicate)(DsIndex *index, const DsDuplicate *duplicate, GError **error);

    /* Stores a pipeline's entities (DsEntity) and adds it to `ner_tags`, unless the stored content is no longer
     * `document`'s. The tag is never stored without its entities. */
    gboolean (*write_entities)(DsIndex *index, const DsDocument *document, const char *pipeline, GPtrArray *entities,
                               GError **error);

    /* Makes all earlier writes durable, and visible to `get`. */
    gboolean (*sync)(DsIndex *index, GError **error);

    /* Sets `*document` to NULL if there is none. `root_id` may be NULL when it is not known, which can be slower. */
    gboolean (*get)(DsIndex *index, const char *id, const char *root_id, DsDocument **document, GError **error);

    /* These see all that was synced before they were called. */
    gboolean (*scroll)(DsIndex *index, const DsScroll *scroll, DsDocumentFunc visit, gpointer data, GError **error);
    gboolean (*count)(DsIndex *index, const DsQuery *query, guint64 *count, GError **error);

    /* DsHit, in an array that frees them. `total`, unless NULL, gets the number of matching documents. */
    GPtrArray *(*search)(DsIndex *index, const DsSearch *search, guint64 *total, GError **error);

    /* The `limit` (0: all) most frequent values among the matching documents, as DsBucket in an array that frees them.
     * Fields: "state", "contentType", "language", "dirname", "month" (of creation, "2019-04"), and "entity:CATEGORY".
     */
    GPtrArray *(*facet)(DsIndex *index, const DsQuery *query, const char *field, guint limit, GError **error);

    /* The duplicates of one root, or with NULL of all. */
    gboolean (*scroll_duplicates)(DsIndex *index, const char *document_id, DsDuplicateFunc visit, gpointer data,
                                  GError **error);
    gboolean (*scroll_entities)(DsIndex *index, const DsQuery *query, DsEntityFunc visit, gpointer data,
                                GError **error);

    /* Every word of the text fields (store/index/words.h), some more than once, from several threads at once. NULL
     * in a backend that cannot list them. */
    gboolean (*scroll_words)(DsIndex *index, DsWordFunc visit, gpointer data, GError **error);

    /* Removes one document with its entities, but not its descendants or duplicates. */
    gboolean (*remove)(DsIndex *index, const char *id, const char *root_id, GError **error);
    gboolean (*remove_duplicate)(DsIndex *index, const DsDuplicate *duplicate, GError **error);

    /* Removes everything, and changes `identity`. */
    gboolean (*clear)(DsIndex *index, GError **error);

    /* Writes that were not synced may be lost. */
    void (*close)(DsIndex *index);
};

void ds_index_close(DsIndex *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DsIndex, ds_index_close)

void ds_hit_free(DsHit *hit);
void ds_bucket_free(DsBucket *bucket);

/* Sorts DsBucket by falling count, then by value, and cuts them to `limit` (0: all). Returns `buckets`. */
GPtrArray *ds_buckets_keep_largest(GPtrArray *buckets, guint limit);
