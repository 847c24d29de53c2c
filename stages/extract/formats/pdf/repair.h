/* Mends a PDF that has lost its end, where the list of its pages is usually kept. */
#pragma once

#include <glib.h>

/* The file without what a download or a recovery tool left after its end, where Poppler looks for the trailer. */
GBytes *ds_pdf_without_padding(GBytes *file);

/* A copy whose trailer leads to its own catalogue, or to a new one of the pages that it still has. NULL if there is
 * nothing to lead to. */
GBytes *ds_pdf_repair(GBytes *file, gboolean new_catalog);
