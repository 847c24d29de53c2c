/* Splits UTF-8 text into rows and cells, as spreadsheets quote them. A stray quote is taken as a letter. */
#pragma once

#include <glib.h>

/* Up to `most` rows that are not blank, each an array of cells. A NUL separator takes each line whole. */
GPtrArray *ds_split_rows(const char *at, char separator, guint most);
