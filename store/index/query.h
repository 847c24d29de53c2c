/* A query as a tree, which each index backend evaluates or translates. It comes from the constructors below, or from
 * what a user typed (docs/search.md). Only documents match, never duplicates or entities. */
#pragma once

#include <glib.h>

typedef enum {
    /* Text, for PHRASE, WILDCARD, FUZZY and EXISTS: compared word by word, without case or accents. */
    DS_FIELD_ANY, /* the content, and every other text field but METADATA */
    DS_FIELD_CONTENT,
    DS_FIELD_TITLE,      /* dc:title, dc:subject and the file name */
    DS_FIELD_NAME,       /* its own file name, or a duplicate's */
    DS_FIELD_PATH_WORDS, /* its path and location, or a duplicate's path */
    DS_FIELD_FROM,
    DS_FIELD_TO, /* To, Cc and Bcc */
    DS_FIELD_AUTHOR,
    DS_FIELD_METADATA, /* the one named by `key`: "tika_metadata_dc_title" */

    /* Keywords, for TERM, WILDCARD and EXISTS: compared whole. */
    DS_FIELD_ID,
    DS_FIELD_ROOT,
    DS_FIELD_PARENT,
    DS_FIELD_DIGEST,
    DS_FIELD_PATH, /* the file system's bytes; a duplicate's only `with_copies` */
    DS_FIELD_DIRNAME,
    DS_FIELD_STATE, /* "read" */
    DS_FIELD_CONTENT_TYPE,
    DS_FIELD_CATEGORY, /* "EMAIL" */
    DS_FIELD_LANGUAGE, /* "FRENCH" */
    DS_FIELD_ENCODING,
    DS_FIELD_TAGS, /* without case */
    DS_FIELD_NER_TAGS,
    DS_FIELD_MENTION, /* of an entity, without case or accents; `key` is its category, or NULL for any */

    /* Numbers, for RANGE and EXISTS. Times are milliseconds since 1970. */
    DS_FIELD_LEVEL,
    DS_FIELD_LENGTH,
    DS_FIELD_TEXT_LENGTH, /* in UTF-16 units */
    DS_FIELD_CREATED,
    DS_FIELD_MODIFIED,
    DS_FIELD_EXTRACTED,

    DS_FIELD_COUNT,
} DsField;

static inline gboolean ds_field_is_text(DsField field)
{
    return field < DS_FIELD_ID;
}

static inline gboolean ds_field_is_number(DsField field)
{
    return field >= DS_FIELD_LEVEL;
}

typedef enum {
    DS_QUERY_AND,      /* every child; with none, every document */
    DS_QUERY_OR,       /* any child; with none, no document */
    DS_QUERY_NOT,      /* one child */
    DS_QUERY_OPTIONAL, /* every document, but those that match its one child rank higher */
    DS_QUERY_PHRASE,   /* the words of `text` in a row; or, with a `distance`, with up to that many others among them */
    DS_QUERY_WILDCARD, /* `text` with * and ?; a backslash makes the next character plain */
    DS_QUERY_FUZZY,    /* `text` within `distance` edits, 1 or 2 */
    DS_QUERY_TERM,     /* exactly `text` */
    DS_QUERY_RANGE,    /* from `low` to `high`, both included; G_MININT64 and G_MAXINT64 leave an end open */
    DS_QUERY_EXISTS,
} DsQueryKind;

typedef struct DsQuery DsQuery;

struct DsQuery {
    DsQueryKind kind;
    GPtrArray *children; /* DsQuery; NULL on a leaf */
    DsField field;
    char *key;
    char *text;
    guint distance;
    gint64 low, high;
    gboolean with_copies; /* on PATH, DIRNAME or PATH_WORDS: the root may have a duplicate there instead */
    double boost;         /* multiplies the score; 1 by default */
};

/* Parses the search-bar syntax, or one Elasticsearch clause if `text` starts with "{". A mistake is DS_ERROR_USAGE,
 * with a message that may span lines to point at it. */
DsQuery *ds_query_parse(const char *text, GError **error);

void ds_query_free(DsQuery *query);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DsQuery, ds_query_free)

/* NULL gives a query that matches every document. */
DsQuery *ds_query_copy(const DsQuery *query);

/* A leaf of any kind; `text` may be NULL. */
DsQuery *ds_query_leaf(DsQueryKind kind, DsField field, const char *text);
DsQuery *ds_query_term(DsField keyword, const char *value);
DsQuery *ds_query_range(DsField number, gint64 low, gint64 high);
DsQuery *ds_query_exists(DsField field);

/* The documents whose root file was read in `folder` or below it. */
DsQuery *ds_query_below(const char *folder);

/* These take over their arguments, and leave out those that are NULL. */
DsQuery *ds_query_branch(DsQueryKind kind, DsQuery *first_child);
void ds_query_add(DsQuery *branch, DsQuery *child);
DsQuery *ds_query_and(DsQuery *left, DsQuery *right);
DsQuery *ds_query_or(DsQuery *left, DsQuery *right);
DsQuery *ds_query_not(DsQuery *query);
