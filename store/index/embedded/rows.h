/* Turns documents into what a shard stores, and back. */
#pragma once

#include "store/document.h"
#include "store/index/embedded/schema.h"

/* A row of the full-text table. The same document always gives the same row, which is how it is deleted. */
typedef struct {
    GString *words;
    gsize ends[DS_COLUMN_COUNT];
    gsize content_words;
} DsTextRow;

DsTextRow ds_text_row(const DsDocument *document);
DsTextRow ds_duplicate_text_row(const char *path);

/* Appends the word that stands for a keyword's value. Returns FALSE for a field or a length that gets none. */
gboolean ds_keyword_word(GString *out, DsField field, const char *value);

/* NULL for no bytes. */
GBytes *ds_compress(const void *data, gsize size);

/* The document without its content, compressed. */
GBytes *ds_record_of(const DsDocument *document);

/* With a NUL after the bytes; NULL if they are damaged. */
char *ds_decompress(const void *data, gsize size, gsize *result_size);

/* The document as it was written, from a column that holds `record`. NULL after a failure. */
DsDocument *ds_record_read(DsConnection *connection, sqlite3_stmt *row, int column);

/* The document as it stands, or NULL if there is none. */
DsDocument *ds_document_load(DsConnection *connection, gint64 key, gboolean with_content);

/* Only its text, or NULL if there is no such document. */
char *ds_content_load(DsConnection *connection, gint64 key);

/* Reads columns of many documents in the order of their keys, stepping where they are dense and seeking elsewhere. */
typedef struct {
    DsConnection *connection;
    sqlite3_stmt *row; /* the key, then the columns */
    gint64 key;
} DsRowReader;

DsRowReader ds_row_reader(DsConnection *connection, const char *table, const char *columns);

/* Moves to the first row at or after `key`, which must not be below an earlier one. FALSE if there is none. */
gboolean ds_row_reader_seek(DsRowReader *reader, gint64 key);
