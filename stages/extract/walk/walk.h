/* What the walker's files share. Private to them. */
#pragma once

#include <sys/stat.h>

#include "stages/extract/detect.h"
#include "stages/extract/gap.h"
#include "stages/extract/identity.h"
#include "stages/extract/walk/spool.h"
#include "stages/extract/walk/walker.h"

typedef struct DsItem DsItem;

/* A root or a child that has been reached. Its container's reader gets no call until it is closed. */
struct DsItem {
    DsWalker *walker;
    DsItem *container; /* NULL for a root, and for an item that came from the spool */
    char *locator;
    DsChild child;
    char *label;
    char *digest;
    GError *decoding_error; /* why its bytes are missing or end early */
    double stored_share;    /* bytes of the root for each byte of this item */
    gboolean spooled;
    gboolean is_decoding; /* so its source is only its start */
    gboolean far;         /* another worker would have to read forward to reach it */
    DsInput input;
    GBytes *head;
    char *type;
    const DsFormat *format;
    DsReader *reader;
};

typedef struct DsLevel DsLevel;

/* A container whose children are being walked. */
struct DsLevel {
    DsLevel *outer;
    DsItem *item;
    DsPart range;         /* what is left after the child in hand; its strings are borrowed */
    DsDocument *document; /* until it has been sent */
    DsGap *gap;           /* the document's own */
    gint64 wanted_since;  /* when idle workers first could have had some of it, during the child in hand */
};

struct DsWalker {
    DsLink *link;
    DsWalkSetup setup;
    DsDigester *digester;
    DsSpool spool;
    DsNamer *namer;
    DsOcrOptions ocr_options;
    DsOcr *ocr;
    GByteArray *frame;
    GString *mark;

    char *root_id;
    char *root_path;
    char *root_name;
    struct stat root_file;
    DsSource *root_source;
    int source_fault;
    GPtrArray *open_items; /* DsItem, outermost first, that the last part was reached through */

    DsRequest *request;
    guint next_part;
    gboolean halted; /* by a fault of the surroundings */
    DsLevel *level;
    GHashTable *descendants; /* their ids, while the whole root may still be this request's */
    GPtrArray *given;        /* DsPart, for the next yield */
    gint64 started;
    gint64 last_yield;
    gint64 next_offer;
    gboolean yield_soon;
    guint yields;
};

/* What a worker can die in. With the item's locator and a number, it makes a mark. */
typedef enum {
    DS_PHASE_DECODE = 'D',
    DS_PHASE_OPEN = 'O',
    DS_PHASE_TEXT = 'T',
    DS_PHASE_PICTURE = 'P',
    DS_PHASE_DESCRIBE = 'M',
    DS_PHASE_LIST = 'L',
    DS_PHASE_SPLIT = 'S',
    DS_PHASE_CLOSE = 'C',
} DsPhase;

/* frames.c. Marks the phase, or fails with the cause if workers have died in it. */
gboolean ds_walk_enter(DsItem *item, DsPhase phase, guint64 number, GError **error);

/* Whether the source or the spool has failed. From then on nothing is sent but that fault. */
gboolean ds_walk_halted(DsWalker *walker);

void ds_walk_send(DsWalker *walker, DsWalkFrame kind, const void *data, gsize size);

/* A record is begun on the walker's own buffer, and ended by sending it. */
void ds_walk_begin_record(DsWalker *walker, DsRecord *record);
void ds_walk_send_record(DsWalker *walker, DsWalkFrame kind, DsRecord *record);

void ds_walk_send_gap(DsWalker *walker, const DsGap *gap);
void ds_walk_send_source(DsWalker *walker, DsSource *source);

/* Sends the item's gap if it has causes, and then its document. `also` is what went wrong with its children. */
void ds_walk_send_document(DsItem *item, DsDocument *document, DsGap *gap, const DsTrouble *also, gboolean open);

/* item.c */
DsItem *ds_item_new_root(DsWalker *walker);

/* The container's first child at or after `from`, not yet decoded. NULL at the end, or with `error` set. */
DsItem *ds_item_list(DsItem *container, guint64 from, GError **error);

/* Finds the item's format and opens a reader, unless it has no bytes. */
gboolean ds_item_open(DsItem *item, GError **error);
void ds_item_free(DsItem *item);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DsItem, ds_item_free)

/* Gives the item its bytes, and reads their head. Takes the reference. */
void ds_item_set_source(DsItem *item, DsSource *source);

/* The item as a walk would have listed it, through containers that stay open. It may already be decoded. */
DsItem *ds_item_reach(DsWalker *walker, const char *locator, GError **error);

/* The same with its reader open, borrowed until the next of these calls. */
DsItem *ds_item_reach_container(DsWalker *walker, const char *locator, GError **error);
void ds_item_close_all(DsWalker *walker);

/* A second reader of the container of `locator`, whose first is `in_use` or NULL. It and any around it that had to be
 * opened are added to `opened`, outermost first. NULL if it cannot be reached. */
DsItem *ds_item_open_container_again(DsWalker *walker, const char *locator, const DsItem *in_use, GPtrArray *opened);

/* A child of such a container, from the spool if it is there; or NULL. */
DsItem *ds_item_reach_child(DsItem *container, const char *locator);

/* siblings.c. DsInput's `open_sibling`. */
DsSource *ds_item_open_sibling(DsInput *input, const char *name);

/* decode.c. Gives a child its source and digest, or its `decoding_error`, or both. A container that is only passed
 * through needs no digest. */
void ds_item_decode(DsItem *item, gboolean with_digest);

/* Restores an item that has only its locator from the spool, if it is there. */
gboolean ds_item_unspool(DsItem *item);

/* Puts a decoded item in the spool, if there is room. */
gboolean ds_item_spool(DsItem *item);

/* Sends the bytes of an item that is not open. */
gboolean ds_item_send_original(DsItem *item, GError **error);

/* DsInput's `spool`. */
DsSource *ds_item_spool_stream(DsInput *input, DsStream *given, GError **error);

/* describe.c. Reads the item's own text and metadata. `part` is an ITEM or TEXT part for it. Returns NULL if that was
 * a TEXT part that gives no document, with causes in `gap` if the item could not be opened. */
DsDocument *ds_item_describe(DsItem *item, const DsPart *part, DsGap *gap);

/* yield.c. Between two children: commits if it is time to, and shares the rest with idle workers. */
void ds_walk_consider_yield(DsWalker *walker, gboolean level_ended);

/* Leaves a decoded child to an idle worker, if that is worth it. */
gboolean ds_walk_hand_over(DsItem *child, const DsPart *part);

/* Between two pictures: the same for what is left of a TEXT part, whose `to` may shrink. */
void ds_walk_consider_text_yield(DsWalker *walker, DsPart *rest);

gint64 ds_walk_spent_ms(const DsWalker *walker);

/* pictures.c. What happens to the pictures of one item. */
typedef struct {
    DsItem *item;
    DsPart range;        /* TEXT: those to recognise; ITEM: they are only counted */
    guint64 count;       /* met so far */
    guint recognised;    /* that held words */
    guint64 confidences; /* their sum */
    gboolean whole;      /* none was left to another job */
    GBytes *last_bytes;
    char *last_hash;
} DsPictures;

void ds_pictures_clear(DsPictures *pictures);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DsPictures, ds_pictures_clear)

/* A DsPictureFunc whose data is a DsPictures. */
void ds_pictures_meet(DsText *text, const DsPicture *picture, gpointer data);
