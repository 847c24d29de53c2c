#include "store/index/elasticsearch/translate.h"

#include "store/document.h"
#include "store/fields.h"
#include "store/index/elasticsearch/words.h"
#include "store/json.h"

enum {
    MOST_TERMS = 65536,
    MOST_LEAVES_IN_FULL = 16, /* each takes some thirty of the server's thousand clauses, or twice that */
};

#define META(key) "metadata." DS_METADATA_KEY_PREFIX key
#define NAME META("resourcename"), "ds.name", "ds.name.parts"
#define TITLE META("dc_title"), META("dc_subject"), NAME
#define PATH_WORDS "path.parts", "ds.location", "ds.location.parts"
#define FROM META("message_from"), META("message_from_email"), META("message_from_name")
#define TO META("message_to"), META("message_cc"), META("message_bcc")
#define AUTHOR META("dc_creator"), META("meta_last_author")
#define NOTES META("dc_description"), META("meta_keyword"), META("meta_user_defined"), META("pst_folderpath")
#define OVERFLOW "metadata.other"
#define FIELDS(...) ((const char *const[]){__VA_ARGS__, NULL})

static const char *const *const stored_fields[DS_FIELD_COUNT] = {
    [DS_FIELD_ANY] = FIELDS("content", "content_translated.content", TITLE, PATH_WORDS, FROM, TO, AUTHOR, NOTES),
    [DS_FIELD_CONTENT] = FIELDS("content"),
    [DS_FIELD_TITLE] = FIELDS(TITLE),
    [DS_FIELD_NAME] = FIELDS(NAME),
    [DS_FIELD_PATH_WORDS] = FIELDS(PATH_WORDS),
    [DS_FIELD_FROM] = FIELDS(FROM),
    [DS_FIELD_TO] = FIELDS(TO),
    [DS_FIELD_AUTHOR] = FIELDS(AUTHOR),
    [DS_FIELD_ID] = FIELDS("id"),
    [DS_FIELD_ROOT] = FIELDS("rootDocument"),
    [DS_FIELD_PARENT] = FIELDS("parentDocument"),
    [DS_FIELD_DIGEST] = FIELDS("ds.digest"),
    [DS_FIELD_PATH] = FIELDS("path"),
    [DS_FIELD_DIRNAME] = FIELDS("dirname"),
    [DS_FIELD_STATE] = FIELDS("ds.state"),
    [DS_FIELD_CONTENT_TYPE] = FIELDS("contentType"),
    [DS_FIELD_CATEGORY] = FIELDS("contentTypeCategory"),
    [DS_FIELD_LANGUAGE] = FIELDS("language"),
    [DS_FIELD_ENCODING] = FIELDS("contentEncoding", "ds.encoding"),
    [DS_FIELD_TAGS] = FIELDS("tags"),
    [DS_FIELD_NER_TAGS] = FIELDS("nerTags"),
    [DS_FIELD_MENTION] = FIELDS("mentionNorm"),
    [DS_FIELD_LEVEL] = FIELDS("extractionLevel"),
    [DS_FIELD_LENGTH] = FIELDS("contentLength"),
    [DS_FIELD_TEXT_LENGTH] = FIELDS("contentTextLength"),
    [DS_FIELD_CREATED] = FIELDS("creationDate"),
    [DS_FIELD_MODIFIED] = FIELDS(META("dcterms_modified")),
    [DS_FIELD_EXTRACTED] = FIELDS("extractionDate"),
};

static void append_bound(GString *out, const char *relation, DsField field, gint64 bound)
{
    if (field != DS_FIELD_MODIFIED && field != DS_FIELD_EXTRACTED) {
        ds_json_member_int(out, relation, field == DS_FIELD_LEVEL ? CLAMP(bound, G_MININT32, G_MAXINT32) : bound);
        return;
    }
    /* As text, because some versions refuse a negative number of milliseconds. */
    const gint64 year_1 = -62135596800000, year_10000 = 253402300800000;
    g_autoptr(GDateTime) epoch = g_date_time_new_from_unix_utc(0);
    g_autoptr(GDateTime) instant = g_date_time_add(epoch, CLAMP(bound, year_1, year_10000 - 1) * 1000);
    g_autofree char *text = g_date_time_format(instant, "%4Y-%m-%dT%H:%M:%S.%fZ");
    ds_json_member(out, relation, g_strdelimit(text, " ", '0'));
}

static void append_range(GString *out, const DsQuery *query, const char *field)
{
    g_string_append_printf(out, "{\"range\":{\"%s\":{", field);
    /* An unknown length is stored as -1. */
    append_bound(out, "gte", query->field, query->field == DS_FIELD_LENGTH ? MAX(query->low, 0) : query->low);
    append_bound(out, "lte", query->field, query->high);
    if (query->field == DS_FIELD_EXTRACTED || query->field == DS_FIELD_MODIFIED)
        ds_json_member(out, "format", "strict_date_optional_time");
    g_string_append(out, "}}}");
}

static void append_comparison(GString *out, const DsQuery *query, const char *field)
{
    ds_json_comma(out);
    if (query->kind == DS_QUERY_RANGE) {
        append_range(out, query, field);
    } else if (query->kind == DS_QUERY_EXISTS &&
               (query->field == DS_FIELD_CONTENT || query->field == DS_FIELD_LENGTH)) {
        g_string_append(out, query->field == DS_FIELD_LENGTH ? "{\"range\":{\"contentLength\":{\"gte\":0}}}"
                                                             : "{\"range\":{\"contentTextLength\":{\"gt\":0}}}");
    } else if (query->kind == DS_QUERY_EXISTS) {
        g_string_append(out, "{\"exists\":{");
        ds_json_member(out, "field", field);
        g_string_append(out, "}}");
    } else {
        g_autofree char *text = query->field == DS_FIELD_MENTION ? ds_norm(query->text) : ds_path_escape(query->text);
        g_string_append_printf(out, "{\"%s\":{", query->kind == DS_QUERY_WILDCARD ? "wildcard" : "term");
        ds_json_member(out, field, text);
        g_string_append(out, "}}");
    }
}

static void append_entity_filters(GString *out, const char *category)
{
    g_string_append(out, "{\"bool\":{\"must_not\":{\"term\":{\"isHidden\":true}},"
                         "\"filter\":[{\"term\":{\"type\":\"NamedEntity\"}}");
    if (!category || !*category)
        return;
    g_string_append(out, ",{\"term\":{");
    ds_json_member(out, "category", category);
    g_string_append(out, "}}");
}

static void append_overflow_phrase(GString *out, const char *phrase)
{
    ds_json_member(g_string_append(out, "{\"match_phrase\":{"), OVERFLOW, phrase);
    g_string_append(out, "}}");
}

/* Earlier builds left the prefix off, so that a key there cannot be told from a word. */
static void append_bare_key(GString *out, const char *key, const DsWordsManner *manner)
{
    g_autofree char *field = g_strconcat("metadata.", key, NULL);
    if (manner->text_fields && g_hash_table_contains(manner->text_fields, field))
        return;
    g_string_append(out, ",{\"bool\":{\"must_not\":{\"prefix\":{\"" OVERFLOW "\":\"" DS_METADATA_KEY_PREFIX
                         "\"}},\"must\":");
    append_overflow_phrase(out, key + strlen(DS_METADATA_KEY_PREFIX));
    g_string_append(out, "}}");
}

/* Keys for which the mapping had no room share one field, as lines of "key: value". Even a mapped key can be there, if
 * it was another machine that found room for it. */
static void append_overflow(GString *out, const DsQuery *query, const DsWordsManner *manner)
{
    append_overflow_phrase(g_string_append(out, ",{\"bool\":{\"must\":[{\"bool\":{\"should\":["), query->key);
    append_bare_key(out, query->key, manner);
    g_string_append(out, "]}}");
    if (query->kind != DS_QUERY_EXISTS)
        ds_elastic_append_words(g_string_append_c(out, ','), query, FIELDS(OVERFLOW), manner);
    g_string_append(out, "]}}");
}

/* Appends the clauses of which one must match. */
static void append_leaf(GString *out, const DsQuery *query, const DsWordsManner *manner)
{
    g_autofree char *named = g_strconcat("metadata.", query->key, NULL);
    const char *const only_named[] = {named, NULL};
    const char *const *fields = query->field == DS_FIELD_METADATA ? only_named : stored_fields[query->field];
    if (query->field == DS_FIELD_MENTION) {
        g_string_append(out, "{\"has_child\":{\"type\":\"NamedEntity\",\"query\":");
        append_entity_filters(out, query->key);
        append_comparison(out, query, fields[0]);
        g_string_append(out, "]}}}}");
    } else if (ds_field_is_text(query->field) && query->kind != DS_QUERY_EXISTS) {
        ds_elastic_append_words(out, query, fields, manner);
        gboolean by_name = query->field == DS_FIELD_NAME || query->field == DS_FIELD_TITLE;
        if (!by_name && query->field != DS_FIELD_ANY && query->field != DS_FIELD_PATH_WORDS)
            return;
        g_string_append(out, ",{\"has_child\":{\"type\":\"Duplicate\",\"query\":");
        ds_elastic_append_words(out, query, stored_fields[by_name ? DS_FIELD_NAME : DS_FIELD_PATH_WORDS], manner);
        g_string_append(out, "}}");
    } else {
        for (; *fields; fields++)
            append_comparison(out, query, *fields);
        /* Datashare's own documents have no state. */
        if (query->field == DS_FIELD_STATE && g_strcmp0(query->text, ds_state_name(DS_STATE_READ)) == 0)
            g_string_append(out, ",{\"bool\":{\"must_not\":{\"exists\":{\"field\":\"ds.state\"}}}}");
    }
}

static gboolean is_list_of_ids(const DsQuery *query)
{
    const DsQuery *first = query->kind == DS_QUERY_OR ? query->children->pdata[0] : NULL;
    for (guint i = 0; first && i < query->children->len; i++) {
        const DsQuery *child = query->children->pdata[i];
        if (child->kind != DS_QUERY_TERM || child->field != first->field || child->boost != 1)
            return FALSE;
    }
    return first && (first->field == DS_FIELD_ID || first->field == DS_FIELD_ROOT);
}

/* A query may have only about a thousand clauses, but each of these may have MOST_TERMS values. */
static void append_lists(GString *out, const GPtrArray *terms)
{
    const char *field = stored_fields[((const DsQuery *)terms->pdata[0])->field][0];
    for (guint first = 0; first < terms->len; first += MOST_TERMS) {
        ds_json_comma(out);
        g_string_append_printf(out, "{\"terms\":{\"%s\":[", field);
        for (guint i = first; i < MIN(terms->len, first + MOST_TERMS); i++) {
            ds_json_comma(out);
            ds_json_string(out, ((const DsQuery *)terms->pdata[i])->text);
        }
        g_string_append(out, "]}}");
    }
}

static void append_query(GString *out, const DsQuery *query, const DsWordsManner *manner)
{
    static const char *const openings[] = {
        [DS_QUERY_AND] = "\"filter\":{\"match_all\":{}},\"must\":[",
        [DS_QUERY_OR] = "\"minimum_should_match\":1,\"should\":[",
        [DS_QUERY_NOT] = "\"must_not\":[",
        [DS_QUERY_OPTIONAL] = "\"filter\":{\"match_all\":{}},\"should\":[",
    };
    ds_json_comma(out);
    if (query->kind == DS_QUERY_OR && !query->children->len) {
        g_string_append(out, "{\"match_none\":{}}");
        return;
    }
    /* In a long query, what only ranks is not worth its clauses. */
    if (query->kind == DS_QUERY_OPTIONAL && manner->sparing) {
        g_string_append(out, "{\"match_all\":{}}");
        return;
    }
    char boost[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append_printf(out, "{\"bool\":{\"boost\":%s,%s",
                           g_ascii_formatd(boost, sizeof boost, "%g", CLAMP(query->boost, 0, 1e9)),
                           openings[query->children ? query->kind : DS_QUERY_OR]);
    if (!query->children)
        append_leaf(out, query, manner);
    else if (is_list_of_ids(query))
        append_lists(out, query->children);
    else
        for (guint i = 0; i < query->children->len; i++)
            append_query(out, query->children->pdata[i], manner);
    if (query->field == DS_FIELD_METADATA && g_str_has_prefix(query->key, DS_METADATA_KEY_PREFIX))
        append_overflow(out, query, manner);
    g_string_append(out, "]}}");
}

static guint count_word_leaves(const DsQuery *query)
{
    guint count = !query->children && ds_field_is_text(query->field);
    for (guint i = 0; query->children && i < query->children->len; i++)
        count += count_word_leaves(query->children->pdata[i]);
    return count;
}

char *ds_elastic_clause(const DsQuery *query, GHashTable *text_fields)
{
    GString *out = g_string_new("{\"bool\":{\"filter\":{\"term\":{\"type\":\"Document\"}},\"must\":[");
    if (query)
        append_query(out, query, &(DsWordsManner){text_fields, count_word_leaves(query) > MOST_LEAVES_IN_FULL});
    return g_string_free(g_string_append(out, "]}}"), FALSE);
}

char *ds_elastic_words_clause(const DsQuery *leaf, GHashTable *text_fields)
{
    GString *out = g_string_new(NULL);
    ds_elastic_append_words(out, leaf, stored_fields[leaf->field], &(DsWordsManner){text_fields});
    return g_string_free(out, FALSE);
}

char *ds_elastic_entity_clause(const char *documents, const char *category)
{
    GString *out = g_string_new(NULL);
    append_entity_filters(out, category);
    g_string_append_printf(out, ",{\"has_parent\":{\"parent_type\":\"Document\",\"query\":%s}}]}}", documents);
    return g_string_free(out, FALSE);
}
