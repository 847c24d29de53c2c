/* The file beside a table that holds its long texts: .dbt for dBase and Clipper, .fpt for FoxPro. */
#pragma once

#include "stages/extract/format.h"

typedef struct {
    DsSource *source; /* NULL if the file is missing */
    char *name;
    gboolean is_foxpro;
    guint block_size;
} DsMemos;

void ds_memos_open(DsMemos *memos, DsInput *table);
void ds_memos_clear(DsMemos *memos);

/* The memo that starts at a block, or NULL. */
GBytes *ds_memos_read(const DsMemos *memos, guint64 block, GError **error);

/* The table that the input's name makes it the memo file of, or NULL. */
DsSource *ds_memos_open_table(DsInput *input);
