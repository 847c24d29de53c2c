/* What a shard stores: its tables, its keys, and what SQLite must be taught to read them. */
#pragma once

#include "store/index/embedded/connection.h"
#include "store/index/query.h"

/* Covers the tables, the words (store/index/words.h) and the choice of shard. */
#define DS_INDEX_FORMAT 2

/* The columns of the full-text table. Each is given as words that end with a NUL. */
typedef enum {
    DS_COLUMN_CONTENT,
    DS_COLUMN_TITLE,
    DS_COLUMN_NAME,
    DS_COLUMN_PATH,
    DS_COLUMN_SENDER,
    DS_COLUMN_RECIPIENTS,
    DS_COLUMN_AUTHOR,
    DS_COLUMN_OTHER,
    DS_COLUMN_KEYWORDS,
    DS_COLUMN_COUNT,
} DsColumn;

#define DS_COLUMNS "content, title, name, path, sender, recipients, author, other, keywords"

/* Starts the word of a keyword, which goes on with a letter for its field and then its value. */
#define DS_KEYWORD_MARK '\1'

/* A document's key is a number that is never used again, followed by a few bits for the length of its text: ranking
 * then needs nothing but the full-text table. Duplicates have keys above those of all documents. */
#define DS_LENGTH_BITS 5
#define DS_FIRST_DUPLICATE_KEY ((gint64)1 << 48)

gint64 ds_document_key(gint64 sequence, gsize words);

/* Roughly the number of words that the key was made with. */
float ds_key_words(gint64 key);

/* Picks the shard, and orders the documents of a short scroll. */
gint64 ds_id_hash(const char *id);

/* For SQL: keys that differ only in these bits are a block. Entities are indexed block by block, since documents are
 * tagged roughly in the order of their keys, and a commit then changes the pages of few blocks. */
#define DS_BLOCK_BITS "18"

/* A reader needs only the first. The second makes the tables, or brings those of format 1 up to date, under the
 * writers' lock. */
void ds_schema_teach(DsConnection *connection);
void ds_schema_prepare_writer(DsConnection *connection);

/* A row of the counters table: a state's name for its documents, or "sequence". */
gint64 ds_counter(DsConnection *connection, const char *name);
