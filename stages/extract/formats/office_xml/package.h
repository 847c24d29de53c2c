/* The named parts of a document: the members of a zip, or bytes in memory. */
#pragma once

#include "stages/extract/formats/archive/zip.h"

/* The most that is held in memory of one part. */
#define DS_PART_LIMIT ((gsize)512 << 20)

/* For ds_part_named(). */
#define DS_PICTURE_EXTENSIONS ".png .jpg .jpeg .gif .bmp .tif .tiff .webp .heic .svg .emf .wmf .pct .pict"

typedef struct DsPackage DsPackage;

/* An empty one, for ds_package_add(). */
DsPackage *ds_package_new(void);

/* The item as a package, or NULL if it is no zip. */
DsPackage *ds_package_of(DsInput *input);

/* The package of a zip that `outer` wraps. Takes `source`, unless that is NULL: then `error` is left as it is. */
DsPackage *ds_package_new_inner(const DsInput *outer, DsSource *source, GError **error);

void ds_package_free(DsPackage *package);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DsPackage, ds_package_free)

/* Takes the bytes. */
void ds_package_add(DsPackage *package, const char *name, GBytes *bytes);

/* Where relationships.c keeps what it has parsed, by the name of a part. */
GHashTable *ds_package_relationships(DsPackage *package, GDestroyNotify free_value);

/* Passes each part through `filter`, which takes the stream. */
typedef DsStream *(*DsPartFilter)(const char *name, DsStream *stream, gpointer data, GError **error);
void ds_package_set_filter(DsPackage *package, DsPartFilter filter, gpointer data, GDestroyNotify free_data);

/* The name that the package has for a part, borrowed, or NULL. Letter case and %-escapes do not matter. */
const char *ds_package_find(DsPackage *package, const char *name);

/* Every part's name, borrowed, with "sheet2" before "sheet10". */
const GPtrArray *ds_package_names(DsPackage *package);

/* A part that is missing is DS_CAUSE_DAMAGED. */
DsStream *ds_package_open(DsPackage *package, const char *name, GError **error);
GBytes *ds_package_read(DsPackage *package, const char *name, GError **error);

/* What the "mimetype" part of an OpenDocument or EPUB package says, or NULL. */
char *ds_package_declared_type(DsPackage *package);

/* Takes an error, which may be NULL, for ds_package_check() to give. */
void ds_package_set_damage(DsPackage *package, GError *damage);

/* Fails if the file was cut short or damaged, so that parts may be missing. */
gboolean ds_package_check(DsPackage *package, GError **error);

/* Hands a part to OCR. A metafile or an SVG drawing gives its text at once. A PDF is left to be a child. */
void ds_package_picture(DsPackage *package, const char *name, DsText *text);

/* The same for bytes, which may be a gzipped metafile. */
void ds_show_picture(GBytes *picture, DsText *text);

/* The name that `reference` stands for in the part `base`. */
char *ds_part_resolve(const char *base, const char *reference);

/* Whether a name ends in one of the lower-case `extensions` (".htm .html"). */
gboolean ds_part_named(const char *name, const char *extensions);

/* Notes an error of a part, if there is one, and takes it. */
void ds_part_problem(DsText *text, const char *name, GError *error);
