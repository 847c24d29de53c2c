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

/* Picks the shard. */
gint64 ds_id_hash(const char *id);

/* Documents are indexed by the start of their id, which is what people type. */
#define DS_ID_START(id) "substr(" id ", 1, 10)"

/* SQL for the document that has this id and hash. The hash is what a shard of format 1 indexes. Without
 * the +, SQLite would put the id in place of the column, and so lose the index. */
#define DS_HAS_ID(id, hash) \
    DS_ID_START("documents.id") " = " DS_ID_START(id) " AND id_hash = " hash " AND +documents.id = " id

/* A reader needs only the first. The second makes the tables if there are none, under the writers' lock. */
void ds_schema_teach(DsConnection *connection);
void ds_schema_prepare_writer(DsConnection *connection);

/* A row of the counters table: a state's name for its documents, or "sequence". */
gint64 ds_counter(DsConnection *connection, const char *name);
