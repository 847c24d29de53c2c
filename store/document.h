/* The document record: what is known of one item, a root file or something inside one. Strings are UTF-8 and owned by
 * the record, except that `path` is the file system's bytes. */
#pragma once

#include "store/metadata.h"

enum {
    DS_SHORT_ID = 12,   /* digits of an id that people are shown */
    DS_SHORTEST_ID = 6, /* and that they must give */
};

typedef enum {
    DS_STATE_READ,
    DS_STATE_PARTIAL,
    DS_STATE_PENDING,
    DS_STATE_LOCKED,
    DS_STATE_UNSUPPORTED,
    DS_STATE_EXCLUDED,
    DS_STATE_FAILED,
    DS_STATE_COUNT,
} DsState;

/* "read", "partial", ... */
const char *ds_state_name(DsState state);

typedef struct {
    char *id;
    char *parent_id; /* NULL on a root */
    char *root_id;   /* its own id on a root */
    char *path;      /* of the root file, at every level */
    guint level;
    char *name;     /* its own file name, undecorated; may be NULL */
    char *location; /* for people: the names from below the root down to this item, joined by " > "; NULL on a root */
    char *locator;  /* for the walker: the steps from the root; NULL on a root. Stored, but not exported */
    char *digest;   /* of its bytes, in hex; NULL when it has none of its own, or they could not be decoded */
    gint64 length;  /* of its bytes, or -1 */
    char *content_type;
    char *encoding; /* as iconv names it; may be NULL */
    char *language; /* Datashare's name: "ENGLISH" */
    char *content;  /* never NULL once it is read whole */
    GArray *pages;  /* guint32: the byte of `content` at which each page starts; NULL without pages */
    DsMetadata *metadata;
    gint64 extracted; /* milliseconds since 1970 */
    gboolean ocr;     /* some of `content` was recognised */
    DsState state;
    char *reason;         /* NULL when read */
    gint64 children;      /* on a root, its descendants; -1 in a write leaves the stored number */
    guint64 version;      /* the writer's fencing token */
    gboolean own_id;      /* Tika would give it another id, or none, so Datashare cannot find it again in its root */
    gboolean provisional; /* this run will write or patch it again; not stored */

    /* Not the extractor's: a write never sets these, except that new content clears `ner_tags`. */
    GStrv tags;
    GStrv ner_tags;
} DsDocument;

/* With empty metadata, and `length` and `children` at -1. */
DsDocument *ds_document_new(void);
DsDocument *ds_document_copy(const DsDocument *document);
void ds_document_free(DsDocument *document);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DsDocument, ds_document_free)

/* Appends the document as one record (engine/pack.h). `content` is left out when it is NULL. */
void ds_document_pack(const DsDocument *document, GByteArray *out);

/* Reads untrusted bytes. Returns NULL unless they are a sound record: hex ids, valid UTF-8, pages inside the text. */
DsDocument *ds_document_unpack(const void *data, gsize size);

/* The first 64 bits of an id, as a key for a GHashTable that holds many. */
gpointer ds_id_as_key(const char *id);

/* Another path that holds the same bytes as a root. */
typedef struct {
    const char *id; /* as Datashare derives it from the path */
    const char *path;
    const char *document_id;
} DsDuplicate;

/* Every mention of one name in one chunk of a document's text. */
typedef struct {
    char *id;
    char *mention;
    char *category;  /* "PERSON" */
    char *extractor; /* the pipeline: "SPACY" */
    GArray *offsets; /* gint32, in UTF-16 units; -1 for each mention in a header */
    char *header;    /* the metadata key that it was found in, or NULL */
} DsEntity;

void ds_entity_free(DsEntity *entity);
