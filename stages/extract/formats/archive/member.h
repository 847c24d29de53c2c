/* What all archive formats do alike with a member. */
#pragma once

#include "stages/extract/format.h"

/* The charset of file names that declare none, judged from one or from several with a newline between them. */
const char *ds_member_charset(const void *names, gsize size);

/* A stored name as UTF-8, with '/' between folders. Unless it is UTF-8 already, it is in `charset` (NULL: any). */
char *ds_member_name(const void *name, gsize size, const char *charset);

/* Gives the child its name, which is also its relationship id, and its time unless that is 0. */
void ds_member_describe(DsChild *child, const char *name, gint64 modified);

/* Both set `error` to the cause and return FALSE. */
gboolean ds_member_fail_locked(const DsInput *input, GError **error);
gboolean ds_member_fail_cut_short(GError **error);

/* `size` bytes in place. If the source ends sooner, a stream of what there is and then an error. */
DsStream *ds_member_stream(DsSource *source, guint64 offset, guint64 size);

/* Whether the input starts as a program does, which may have an archive after it. */
gboolean ds_is_program(const DsInput *input);
