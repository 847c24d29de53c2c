/* A long-lived process that runs one adapter. It is confined, and dies with the thread that started it.
 *
 *     helper:  "ready", and the ISO 639-1 codes of its models, on one line
 *     ds:      a code in two bytes, a number of texts, and each text's size and UTF-8; numbers are 32-bit big-endian
 *     helper:  a line for each text, with "LABEL START END" for each entity, in its language's string units
 *
 * Words on a line are separated by spaces. One thread at a time may use a helper. */
#pragma once

#include "engine/stage.h"
#include "stages/nlp/library.h"
#include "stages/nlp/mention.h"

typedef struct DsHelper DsHelper;

/* Part of a document's content. */
typedef struct {
    const char *content;
    gsize start, end;
    GArray *mentions; /* DsMention in `content`; what is found is appended */
} DsPiece;

typedef enum {
    DS_HELPER_ANSWERED,
    DS_HELPER_LOST,   /* it died, hung or talked nonsense over these texts, and must be freed */
    DS_HELPER_FAILED, /* no text is to blame: the model does not load, or the run is stopping */
} DsHelperResult;

/* Waits until the helper is ready. `run`, which may be NULL, cuts any wait short when it stops. Its scratch
 * folder is made in `spool`, or with NULL among the temporary files. */
DsHelper *ds_helper_start(const DsLibrary *library, const char *nlp_dir, const char *spool, DsRun *run, GError **error);
void ds_helper_free(DsHelper *helper);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DsHelper, ds_helper_free)

/* The codes that it has models for; at least one. */
const char *const *ds_helper_languages(const DsHelper *helper);

/* Has the helper load a model and try it, unless it has already. After a failure it must be freed. */
gboolean ds_helper_load(DsHelper *helper, const char *language, DsRun *run, GError **error);

/* It has hung when it answers nothing for `timeout_ms`, unless that is 0. Anything but an answer sets `error`. */
DsHelperResult ds_helper_find(DsHelper *helper, const char *language, const DsPiece *pieces, guint count,
                              gint64 timeout_ms, DsRun *run, GError **error);
