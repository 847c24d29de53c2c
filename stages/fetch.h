/* Gets an indexed item's original, or an image of one of its pages, straight from its locator through a confined
 * worker. Any copy of its root will do, also one that has moved below --dataDir. */
#pragma once

#include "stages/project.h"

/* For one thread at a time. Items of one root are quickest in the order of their locators. */
typedef struct DsFetcher DsFetcher;

/* The project's job store and index must be open, and outlive the fetcher. */
DsFetcher *ds_fetcher_new(const DsProject *project, GError **error);
void ds_fetcher_free(DsFetcher *fetcher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DsFetcher, ds_fetcher_free)

/* A descriptor, the caller's to close, of a file with the item's bytes and the recorded hash; or -1. An item without
 * bytes of its own, such as a message in a PST, gives a file that stands for it. DS_ERROR_NOT_FOUND says that no copy
 * of its root is left, and a cause (stages/extract/cause.h) that the item cannot be decoded. */
int ds_fetch_original(DsFetcher *fetcher, const DsDocument *document, GError **error);

typedef struct {
    int fd;             /* of an empty file */
    const char *folder; /* that it is in, for an error */
} DsFetchTarget;

/* The same bytes of an embedded item, written to `target`. After a failure that may hold anything. */
gboolean ds_fetch_embedded(DsFetcher *fetcher, const DsDocument *document, const DsFetchTarget *target, GError **error);

/* A PNG file of page `page` (from 0), at most `width` pixels wide. */
GBytes *ds_fetch_page(DsFetcher *fetcher, const DsDocument *document, guint page, guint width, GError **error);
