/* What the formats that are text at heart have in common. */
#pragma once

#include "stages/extract/format.h"

extern const DsFormat ds_card_format;
extern const DsFormat ds_html_format;
extern const DsFormat ds_json_format;
extern const DsFormat ds_load_file_format;
extern const DsFormat ds_text_format;
extern const DsFormat ds_xml_format;

/* The start of the item as a borrowed string in which ASCII reads as itself, less any byte order mark and leading
 * white space. NULL if the item is not text. */
const char *ds_plain_head(DsInput *input);

typedef struct {
    DsReader reader;
    DsInput *input;
    const char *type;
    DsStream *bytes;
    const char *charset;  /* set by `text` */
    DsMetadata *metadata; /* likewise */
} DsPlainReader;

DsReader *ds_plain_open(DsInput *input, const char *type, GError **error);
void ds_plain_describe(DsReader *reader, DsDescription *description);
void ds_plain_close(DsReader *reader);

#define DS_PLAIN_VERBS .streams = TRUE, .open = ds_plain_open, .describe = ds_plain_describe, .close = ds_plain_close

/* The reader's bytes as UTF-8, for `text` unless that is NULL. */
DsStream *ds_plain_decode(DsPlainReader *reader, DsText *text);

/* Copies a stream of UTF-8 into the text, with every kind of line end as "\n", and without a terminal's colours. */
gboolean ds_plain_copy(DsStream *utf8, DsText *text, GError **error);

/* Copies JSON into the text, with its escapes decoded. */
gboolean ds_json_copy(DsStream *utf8, DsText *text, GError **error);
