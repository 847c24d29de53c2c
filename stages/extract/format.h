/* A format reads one item from a source. It knows no ids, stores, recursion or OCR engine: the walker does.
 *
 * It runs in a confined worker, on one thread, with no files, programs or network. Its errors are causes (cause.h).
 * The walker calls `open`, then `text`, `describe` and the children's verbs in that order, but a resumed walk leaves
 * out `text` and `describe`, and after a crash it leaves out `text`. Results must depend on the bytes alone. */
#pragma once

#include "stages/extract/cause.h"
#include "stages/extract/source.h"
#include "stages/extract/text.h"

/* Raise this when a reader learns something, so that the gaps it may mend are tried again. */
#define DS_READERS_VERSION 3

#define DS_HEAD_SIZE 8192

typedef enum {
    DS_OCR_AUTO,
    DS_OCR_NO_OCR, /* Datashare's name for: the images drawn on a page, but no rendered pages */
    DS_OCR_AND_TEXT_EXTRACTION,
    DS_OCR_ONLY,
} DsOcrStrategy;

typedef struct {
    GStrv passwords; /* never NULL */
    DsOcrStrategy ocr_strategy;
    gint64 max_image_pixels; /* --maxImagePixels */
} DsReadOptions;

typedef struct DsInput DsInput;

/* An item to read. It outlives its reader. */
struct DsInput {
    DsSource *source;
    const guint8 *head; /* the first DS_HEAD_SIZE bytes or fewer; never empty */
    gsize head_size;
    const char *name;             /* never NULL, may be "". It only breaks ties: content decides the type */
    const char *declared_type;    /* what its container says, in lower case, or NULL */
    const char *declared_charset; /* likewise */
    const DsReadOptions *options;
    GData *shared; /* what several probes and then the reader need parsed only once, such as a zip's directory */

    /* Opens a file beside this one that goes with it (sibling.h), or gives NULL. Only for `probe` and `open`. */
    DsSource *(*open_sibling)(DsInput *input, const char *name);

    /* Makes a stream seekable, in memory or in the spool by its size. Takes the stream. */
    DsSource *(*spool)(DsInput *input, DsStream *stream, GError **error);

    gpointer walker;
};

/* Strings set here are the walker's to free. */
typedef struct {
    DsMetadata *metadata;
    char *type;     /* if reading told more than the probe could */
    char *encoding; /* of a text format, as iconv names it */
    char *id_name;  /* the name that Tika would give it after parsing, if that differs: "<subject>.eml" */
} DsDescription;

/* One entry of a container. It comes zeroed, with empty metadata; strings set here are the walker's to free. */
typedef struct {
    /* Cursors: numbers that grow through the container, such as an offset or an ordinal. They are stored, so they must
     * mean the same at every opening. */
    guint64 position;
    guint64 next; /* more than `position`: where to look for the child after this one */

    char *name;         /* UTF-8, with folders if it has any; may be NULL */
    char *relationship; /* Tika's relationship id; may be NULL */
    char *id_salt;      /* also hashed into the id, where Tika's would collide: a PST node id */
    char *declared_type;
    char *declared_charset;
    guint64 stored_size;  /* bytes that it takes in the container, if known: the base of the expansion limit */
    gboolean nested;      /* has no bytes of its own, so `open_nested` reads it */
    DsMetadata *metadata; /* what the container knows of it. The child's own values win */
} DsChild;

typedef struct DsFormat DsFormat;

/* The first member of each format's own state. */
typedef struct {
    const DsFormat *format; /* the walker sets this after `open`; `open_nested` sets it itself */
    guint64 extent;         /* the cursor past the last child, if known: it shows how far a walk has come */
    gboolean forward_only;  /* children are cheap only in order, as in a solid archive */
} DsReader;

/* Only `name` is needed, with `probe` for a format in a table. One without `open` is known, but unsupported. */
struct DsFormat {
    const char *name;
    gboolean streams; /* reads its source from front to back, so a forward-only source will do */

    /* The media type, as Tika names it and in static storage, or NULL if the item is not of this format. */
    const char *(*probe)(DsInput *input);

    /* Cheap: work belongs in `text` and `next`. */
    DsReader *(*open)(DsInput *input, const char *type, GError **error);

    /* What was written before an error is kept, and makes the item partial. */
    gboolean (*text)(DsReader *reader, DsText *text, GError **error);

    void (*describe)(DsReader *reader, DsDescription *description);

    /* Lists the first child at or after `from` without decoding it, so that a bad one can be stepped over. `from` is
     * 0, a child's `position` or `next`, or a result of `split`; reaching it parses no earlier child. Returns FALSE at
     * the end, and with `error` set if the rest cannot be listed. */
    gboolean (*next)(DsReader *reader, guint64 from, DsChild *child, GError **error);

    /* The bytes of the child that `next` gave last. It may be called again for the same child. The stream is freed
     * before any other call on this reader. Bytes that came before a stream's error are kept and read. For a nested
     * child, only `ds get` calls it, to have a file that stands for the child. */
    DsStream *(*open_child)(DsReader *reader, const DsChild *child, GError **error);

    /* A reader for the nested child that `next` gave last, closed before any other call on this reader. Its
     * `describe` gives the type. */
    DsReader *(*open_nested)(DsReader *reader, const DsChild *child, GError **error);

    /* A cursor about half way between `from` and `to` (G_MAXUINT64: the end), or 0 if there is none. Walking both
     * halves must give exactly the children of the whole. Takes no more than a few hundred milliseconds. */
    guint64 (*split)(DsReader *reader, guint64 from, guint64 to);

    /* Draws page `page` (from 0) for people, at most `width` pixels wide, as a PNG file. */
    GBytes *(*page_image)(DsReader *reader, guint page, guint width, GError **error);

    void (*close)(DsReader *reader);
};

/* Whether the item holds `size` bytes equal to `signature` at `offset` of its head. */
gboolean ds_input_has(const DsInput *input, gsize offset, const void *signature, gsize size);

/* Whether its name ends in `extension` (".csv"), in any letter case. */
gboolean ds_input_named(const DsInput *input, const char *extension);
