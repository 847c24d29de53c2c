/* The statistical pipelines: how each is started and fetched. Each has a folder in --nlpDir, and an adapter. */
#pragma once

#include <glib.h>

typedef struct {
    const char *name;    /* "SPACY" */
    const char *folder;  /* in --nlpDir */
    const char *adapter; /* its file in adapters/ */
    gboolean is_java;    /* otherwise Python */
    guint64 memory;      /* roughly what one helper needs */
    const char *models;  /* the codes of the languages that can be fetched; NULL if the user brings the models */
} DsLibrary;

/* Up to one without a name. */
extern const DsLibrary ds_libraries[];

/* Without case. NULL for any other name, such as "EMAIL". */
const DsLibrary *ds_library_named(const char *name);

/* Whether a model for this ISO 639-1 code can be had. */
gboolean ds_library_offers(const DsLibrary *library, const char *language);

/* The command line of a helper, and the files that it needs. An error names the command that installs what is
 * missing. */
GStrv ds_library_command(const DsLibrary *library, const char *nlp_dir, GStrv *readable, GError **error);

/* What to do to get the library with the models of `languages` (" en fr", or ""), as the end of a sentence. */
char *ds_library_remedy(const DsLibrary *library, const char *nlp_dir, const char *languages);

/* Downloads the library and the models of some ISO 639-1 codes, up to a NULL. */
gboolean ds_library_fetch(const DsLibrary *library, const char *nlp_dir, const char *const *languages, GError **error);
