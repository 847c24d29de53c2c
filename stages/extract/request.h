/* What a supervisor asks of the walker, and the frames that come back. */
#pragma once

#include "engine/pack.h"
#include "stages/extract/format.h"
#include "stages/extract/ocr/ocr.h"

#define DS_WALKER_ROLE "walker"

/* A locator is "" for a root, and then "/" and a child's position for each level. Locators sort in walking order. */
char *ds_locator_child(const char *locator, guint64 position);
guint ds_locator_level(const char *locator);

typedef enum {
    DS_PART_ITEM,     /* an item and all that is inside it */
    DS_PART_CHILDREN, /* the children of a container, from cursor `from` up to `to` */
    DS_PART_TEXT,     /* an item's own text, recognising its pictures from number `from` up to `to` */
    DS_PART_BYTES,    /* an item's original */
    DS_PART_PAGE,     /* an image of page `from` of an item, at most `to` pixels wide */
} DsPartKind;

#define DS_TO_THE_END G_MAXUINT64

/* Some of the work on one root. It holds all that the walker needs to know of the item's ancestors. */
typedef struct {
    DsPartKind kind;
    char *locator;
    char *id;        /* the item's, if it has been a document before */
    char *parent_id; /* not for CHILDREN */
    char *location;  /* the container's for CHILDREN, else the parent's; NULL at the root */
    guint64 from, to;
    guint64 count;        /* CHILDREN: those listed so far. TEXT: its pictures */
    gint64 content_limit; /* TEXT: the limit that it was read under before, if that was higher */
    guint64 extent;       /* CHILDREN: the cursor past the last, if that is known */
} DsPart;

DsPart *ds_part_copy(const DsPart *part);
void ds_part_free(DsPart *part);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DsPart, ds_part_free)

/* An array of DsPart that frees them. */
GPtrArray *ds_parts_new(void);
void ds_parts_pack(DsRecord *record, const char *key, const GPtrArray *parts);

/* NULL if one is not sound. */
GPtrArray *ds_parts_unpack(const msgpack_object *record, const char *key);

/* A request, which is also the payload of a job. */
typedef struct {
    char *root_id;
    char *path; /* where the root is known to be; the descriptor may be of a copy */
    GPtrArray *parts;
    gint64 spent_ms;    /* on this root so far */
    gboolean last_pass; /* a TEXT part whose pictures are in the cache: it does not yield */
    gboolean retry;     /* its items may be in the index already, read under better settings */
    GHashTable *skips;  /* marks at which workers died, to the names of causes; may be NULL */
    GStrv copies;       /* other paths of the root, for --include and --exclude to judge too; may be NULL */
} DsRequest;

DsRequest *ds_request_new(const char *root_id, const char *path);
void ds_request_free(DsRequest *request);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DsRequest, ds_request_free)

void ds_request_skip(DsRequest *request, const char *mark, DsCause cause);
GBytes *ds_request_pack(const DsRequest *request);
DsRequest *ds_request_unpack(GBytes *bytes);

/* A packed request for one part of the same root. */
GBytes *ds_request_of_part(const DsRequest *root, DsPart *part);

/* What holds for every request of a run. Limits are DsSettings'. */
typedef struct {
    char *digest_algorithm;
    char *digest_project;
    char *language;
    GStrv include;
    GStrv exclude;
    DsReadOptions read;
    gboolean ocr;
    char *ocr_language;
    gint64 ocr_timeout_ms;
    gint64 parse_timeout_ms;
    gint64 item_timeout_ms;
    gint64 max_embed_depth;
    gint64 max_content_length;
    gint64 max_expansion;
    gint64 max_entries;
    gint64 spool_size;
    gint64 yield_ms;     /* between yields */
    gint64 share_ms;     /* the same while other workers are idle */
    gboolean send_bytes; /* each embedded document's original is sent too */
} DsWalkSetup;

void ds_walk_setup_clear(DsWalkSetup *setup);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DsWalkSetup, ds_walk_setup_clear)
GBytes *ds_walk_setup_pack(const DsWalkSetup *setup);
void ds_walk_setup_unpack(DsWalkSetup *setup, GBytes *bytes);

typedef enum {
    DS_FRAME_DOCUMENT = 1,
    DS_FRAME_DOCUMENT_BEFORE_OCR, /* this run will write it again */
    DS_FRAME_DOCUMENT_OPEN,       /* a container whose children are not all read; its state is settled later */
    DS_FRAME_GAP,                 /* gap.h; an item's own comes before its document */
    DS_FRAME_YIELD,               /* a record of "kept" and "given" parts, and "spent" */
    DS_FRAME_BYTES,               /* the next piece of an original or a page image */
    DS_FRAME_BYTES_END,           /* with `send_bytes`: the locator of the item whose original has just come */
    DS_FRAME_SOURCE_FAULT,        /* the root could not be read: the text of errno. Nothing follows */
    DS_FRAME_SPOOL_FAULT,         /* likewise, for the spool */
    DS_FRAME_ASK_SIBLING,         /* a file name; the answer lends its descriptor, if it may be read */
    DS_FRAME_ASK_OCR,             /* a key; the answer is the cached record, or empty */
    DS_FRAME_CLAIM_OCR,           /* the same, and after an empty answer others wait for this worker's result */
    DS_FRAME_OCR,                 /* a record of "key" and, unless it is not to be kept, "value" */
} DsWalkFrame;
