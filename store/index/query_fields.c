#include "store/index/query_fields.h"

#include <string.h>

#include "engine/error.h"
#include "store/fields.h"
#include "store/index/phrase.h"
#include "store/json.h"
#include "store/language.h"

#define METADATA "metadata." DS_METADATA_KEY_PREFIX
#define MS "application/vnd.ms-"
#define OOXML "application/vnd.openxmlformats-officedocument."

enum {
    MD5_DIGITS = 32 /* no hash is shorter */
};

static const char *const categories[] = {"AUDIO",        "DOCUMENT", "EMAIL",       "IMAGE", "OTHER",
                                         "PRESENTATION", "VIDEO",    "SPREADSHEET", NULL};

/* Extensions that are not a part of their type's name, or are a part of other types' too. */
static const struct {
    const char *extension, *type;
} extensions[] = {
    {"accdb", "application/x-msaccess"},
    {"apk", "application/vnd.android.package-archive"},
    {"avi", "video/x-msvideo"},
    {"bz2", "application/x-bzip2"},
    {"c", "text/x-c"},
    {"chm", MS "htmlhelp"},
    {"doc", "application/msword"},
    {"docm", MS "word.document.macroenabled.12"},
    {"docx", OOXML "wordprocessingml.document"},
    {"dotx", OOXML "wordprocessingml.template"},
    {"eml", "message/rfc822"},
    {"fb2", "application/x-fictionbook+xml"},
    {"htm", "text/html"},
    {"ics", "text/calendar"},
    {"jar", "application/java-archive"},
    {"jpg", "image/jpeg"},
    {"js", "text/javascript"},
    {"lzh", "application/x-lha"},
    {"m4a", "audio/mp4"},
    {"md", "text/markdown"},
    {"mdb", "application/x-msaccess"},
    {"mht", "multipart/related"},
    {"mkv", "video/x-matroska"},
    {"mov", "video/quicktime"},
    {"mp3", "audio/mpeg"},
    {"mpg", "video/mpeg"},
    {"mpp", MS "project"},
    {"msg", MS "outlook"},
    {"msi", "application/x-ms-installer"},
    {"odg", "application/vnd.oasis.opendocument.graphics"},
    {"odp", "application/vnd.oasis.opendocument.presentation"},
    {"ods", "application/vnd.oasis.opendocument.spreadsheet"},
    {"odt", "application/vnd.oasis.opendocument.text"},
    {"ost", MS "outlook-pst"},
    {"potx", OOXML "presentationml.template"},
    {"ppsx", OOXML "presentationml.slideshow"},
    {"ppt", MS "powerpoint"},
    {"pptm", MS "powerpoint.presentation.macroenabled.12"},
    {"pptx", OOXML "presentationml.presentation"},
    {"psd", "image/vnd.adobe.photoshop"},
    {"pst", MS "outlook-pst"},
    {"pub", "application/x-mspublisher"},
    {"sh", "application/x-sh"},
    {"sql", "text/x-sql"},
    {"tar", "application/x-*tar"},
    {"tex", "application/x-tex"},
    {"tgz", "application/gzip"},
    {"txt", "text/plain"},
    {"vcf", "text/x-vcard"},
    {"vsd", "application/vnd.visio"},
    {"vsdx", MS "visio.drawing"},
    {"wpd", "application/vnd.wordperfect"},
    {"wps", MS "works"},
    {"wri", "application/x-mswrite"},
    {"xls", MS "excel"},
    {"xlsb", MS "excel.sheet.binary.macroenabled.12"},
    {"xlsm", MS "excel.sheet.macroenabled.12"},
    {"xlsx", OOXML "spreadsheetml.sheet"},
    {"xltx", OOXML "spreadsheetml.template"},
    {"xml", "application/xml"},
    {"yml", "text/x-yaml"},
    {"zip", "application/zip"},
};

static DsQuery *refuse(GError **error, const char *value, const char *expected)
{
    ds_fail(error, DS_ERROR_USAGE, "\"%s\" is not %s", value, expected);
    return NULL;
}

static DsQuery *read_lower(DsField field, const char *value, GError **error)
{
    g_autofree char *lower = g_utf8_strdown(value, -1);
    return ds_query_term(field, lower);
}

/* Hits show only the start of an id, and that is what users copy. */
static DsQuery *read_hash(DsField field, const char *value, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(value, -1);
    gsize digits = strspn(lower, "0123456789abcdef");
    if (lower[digits] || digits < DS_SHORTEST_ID || digits >= MD5_DIGITS)
        return ds_query_term(field, lower);
    g_autofree char *pattern = g_strconcat(lower, "*", NULL);
    return ds_query_leaf(DS_QUERY_WILDCARD, field, pattern);
}

static DsQuery *read_upper(DsField field, const char *value, GError **error)
{
    g_autofree char *upper = g_ascii_strup(value, -1);
    return ds_query_term(field, upper);
}

static DsQuery *read_category(DsField field, const char *value, GError **error)
{
    g_autofree char *upper = g_ascii_strup(value, -1);
    if (g_strv_contains(categories, upper))
        return ds_query_term(DS_FIELD_CATEGORY, upper);
    return refuse(error, value, "a category: audio, document, email, image, other, presentation, spreadsheet or video");
}

/* Datashare's `type` is the kind of record; ours is also a short way to name a format. */
static DsQuery *read_type(DsField field, const char *value, GError **error)
{
    if (g_str_equal(value, "Document"))
        return ds_query_branch(DS_QUERY_AND, NULL);
    if (g_str_equal(value, "NamedEntity") || g_str_equal(value, "Duplicate"))
        return refuse(error, value, "searchable: a query finds documents, by their entities with entity:NAME");
    DsQuery *category = read_category(field, value, NULL);
    if (category)
        return category;
    if (strchr(value, '/'))
        return read_lower(field, value, error);
    g_autofree char *lower = g_ascii_strdown(value + (value[0] == '.'), -1);
    for (gsize i = 0; i < G_N_ELEMENTS(extensions); i++)
        if (g_str_equal(lower, extensions[i].extension))
            return ds_query_leaf(strchr(extensions[i].type, '*') ? DS_QUERY_WILDCARD : DS_QUERY_TERM, field,
                                 extensions[i].type);
    g_autofree char *pattern = g_strconcat("*", lower, "*", NULL);
    return ds_query_leaf(DS_QUERY_WILDCARD, field, pattern);
}

static DsQuery *read_language(DsField field, const char *value, GError **error)
{
    const char *name = ds_language_name(value);
    if (g_str_equal(name, "UNKNOWN") && g_ascii_strcasecmp(value, name) != 0)
        return refuse(error, value, "a language: write its English name or its code, as in french or fr");
    return ds_query_term(field, name);
}

static DsQuery *read_state(DsField field, const char *value, GError **error)
{
    for (DsState state = 0; state < DS_STATE_COUNT; state++)
        if (g_ascii_strcasecmp(value, ds_state_name(state)) == 0)
            return ds_query_term(field, ds_state_name(state));
    return refuse(error, value, "a state: read, partial, pending, locked, unsupported, excluded or failed");
}

static DsQuery *read_status(DsField field, const char *value, GError **error)
{
    if (g_ascii_strcasecmp(value, "DONE") == 0)
        return ds_query_exists(field);
    if (g_ascii_strcasecmp(value, "INDEXED") == 0)
        return ds_query_not(ds_query_exists(field));
    return refuse(error, value, "a status: INDEXED or DONE");
}

/* To a user, a file is in every place that has a copy of it. */
static DsQuery *with_copies(DsQuery *leaf)
{
    leaf->with_copies =
        leaf->field == DS_FIELD_PATH || leaf->field == DS_FIELD_DIRNAME || leaf->field == DS_FIELD_PATH_WORDS;
    return leaf;
}

static DsQuery *read_bytes(DsField field, const char *value, GError **error)
{
    g_autofree char *path = ds_path_unescape(value);
    /* A shell completes the name of a folder with a slash. */
    if (strlen(path) > 1 && g_str_has_suffix(path, "/"))
        path[strlen(path) - 1] = '\0';
    return with_copies(ds_query_term(field, path));
}

static DsQuery *read_folder(DsField field, const char *value, GError **error)
{
    g_autofree char *folder = ds_path_unescape(value);
    return with_copies(ds_query_below(folder));
}

/* A whole path is a file, a folder or a duplicate; anything else is words. */
static DsQuery *read_path(DsField field, const char *value, GError **error)
{
    if (value[0] != '/')
        return with_copies(ds_query_leaf(DS_QUERY_PHRASE, field, value));
    return ds_query_or(read_bytes(DS_FIELD_PATH, value, error), read_folder(field, value, error));
}

static const DsNamedField named_fields[] = {
    {"content", DS_FIELD_CONTENT},
    {"title", DS_FIELD_TITLE},
    {"subject", DS_FIELD_TITLE},
    {"name", DS_FIELD_NAME},
    {"path", DS_FIELD_PATH_WORDS, .read = read_path},
    {"from", DS_FIELD_FROM},
    {"to", DS_FIELD_TO},
    {"author", DS_FIELD_AUTHOR},
    {"type", DS_FIELD_CONTENT_TYPE, .read = read_type},
    {"language", DS_FIELD_LANGUAGE, .read = read_language},
    {"state", DS_FIELD_STATE, .read = read_state},
    {"date", DS_FIELD_CREATED},
    {"modified", DS_FIELD_MODIFIED},
    {"size", DS_FIELD_LENGTH},
    {"level", DS_FIELD_LEVEL},
    {"id", DS_FIELD_ID, .read = read_hash},
    {"root", DS_FIELD_ROOT, .read = read_hash},
    {"parent", DS_FIELD_PARENT, .read = read_hash},
    {"digest", DS_FIELD_DIGEST, .read = read_hash},
    {"entity", DS_FIELD_MENTION},
    {"person", DS_FIELD_MENTION, "PERSON"},
    {"organization", DS_FIELD_MENTION, "ORGANIZATION"},
    {"location", DS_FIELD_MENTION, "LOCATION"},
    {"email", DS_FIELD_MENTION, "EMAIL"},

    /* Datashare's. */
    {"_id", DS_FIELD_ID, .read = read_hash},
    {"rootDocument", DS_FIELD_ROOT, .read = read_hash},
    {"parentDocument", DS_FIELD_PARENT, .read = read_hash},
    {"titleNorm", DS_FIELD_TITLE},
    {"path.parts", DS_FIELD_PATH_WORDS},
    {"dirname", DS_FIELD_DIRNAME, .read = read_bytes},
    {"dirname.tree", DS_FIELD_DIRNAME, .read = read_folder},
    {"contentType", DS_FIELD_CONTENT_TYPE, .read = read_lower},
    {"contentTypeCategory", DS_FIELD_CATEGORY, .read = read_category},
    {"contentEncoding", DS_FIELD_ENCODING},
    {"contentLength", DS_FIELD_LENGTH},
    {"contentTextLength", DS_FIELD_TEXT_LENGTH},
    {"extractionLevel", DS_FIELD_LEVEL},
    {"extractionDate", DS_FIELD_EXTRACTED},
    {"creationDate", DS_FIELD_CREATED},
    {"tags", DS_FIELD_TAGS, .read = read_lower},
    {"nerTags", DS_FIELD_NER_TAGS, .read = read_upper},
    {"status", DS_FIELD_NER_TAGS, .read = read_status},
    {"mention", DS_FIELD_MENTION},
    {"mentionNorm", DS_FIELD_MENTION},
    {"ds.name", DS_FIELD_NAME},
    {"ds.state", DS_FIELD_STATE, .read = read_state},
    {METADATA "dcterms_created", DS_FIELD_CREATED},
    {METADATA "dcterms_modified", DS_FIELD_MODIFIED},
};

gboolean ds_named_field(const char *name, DsNamedField *field, GError **error)
{
    *field = (DsNamedField){.name = name, .field = DS_FIELD_ANY};
    if (!name || g_str_equal(name, "*"))
        return TRUE;
    g_autofree char *bare =
        g_strndup(name, strlen(name) - (g_str_has_suffix(name, ".keyword") ? strlen(".keyword") : 0));
    const char *similar = NULL;
    for (gsize i = 0; i < G_N_ELEMENTS(named_fields); i++) {
        if (g_ascii_strcasecmp(bare, named_fields[i].name) == 0) {
            *field = named_fields[i];
            return TRUE;
        }
        if (!similar && strlen(bare) <= DS_MAX_WORD &&
            (ds_within_edits(bare, named_fields[i].name, strlen(bare) > 4 ? 2 : 1) ||
             g_str_has_prefix(named_fields[i].name, bare)))
            similar = named_fields[i].name;
    }
    if (g_str_has_prefix(bare, METADATA)) {
        field->field = DS_FIELD_METADATA;
        field->key = g_intern_string(bare + strlen("metadata."));
        return TRUE;
    }
    return ds_fail(error, DS_ERROR_USAGE, "there is no field \"%s\"; %s%s%sto search for it as text, put it in quotes",
                   name, similar ? "did you mean \"" : "", similar ? similar : "", similar ? "\"? Or, " : "");
}

/* A year, a month, a day or a minute is all the time from its first millisecond to its last. */
static gboolean read_period(const char *text, gint64 *first, gint64 *last)
{
    g_autofree char *date = g_strdelimit(g_strdup(text), "/", '-');
    gsize length = strlen(date);
    static const char earliest[] = "0000-01-01T00:00:00";
    gboolean is_partial = length >= 4 && length <= strlen(earliest) && length % 3 == 1;
    g_autofree char *whole =
        g_strconcat(date, is_partial && (length == 4 || date[4] == '-') ? earliest + length : "", NULL);
    if (!ds_parse_instant(whole, first)) {
        gboolean is_milliseconds =
            length > 8 && g_ascii_string_to_signed(text, 10, G_MININT64 + 1, G_MAXINT64 - 1, first, NULL);
        *last = *first;
        return is_milliseconds;
    }
    g_autoptr(GDateTime) start = g_date_time_new_from_unix_utc(*first / 1000);
    g_autoptr(GDateTime) next = start ? g_date_time_add_full(start, length == 4, length == 7, length == 10,
                                                             length == 13, length == 16, length > 16)
                                      : NULL;
    *last = strchr(date, '.') ? *first : next ? g_date_time_to_unix(next) * 1000 - 1 : G_MAXINT64 - 1;
    return TRUE;
}

static gboolean read_amount(const char *text, gint64 *amount)
{
    static const char units[] = "kmgt";
    char *end;
    double number = g_ascii_strtod(text, &end);
    const char *unit = *end ? strchr(units, g_ascii_tolower(*end)) : NULL;
    if (unit) {
        number *= (double)((gint64)1024 << 10 * (unit - units));
        end++;
    }
    if (end == text || (*end && g_ascii_strcasecmp(end, "b") != 0) || !(ABS(number) < 1e18))
        return FALSE;
    *amount = (gint64)number;
    return g_ascii_isdigit(text[text[0] == '-']);
}

/* Sets the numbers from `first` to `last` that the text stands for. */
static gboolean read_numbers(DsField field, const char *text, gint64 *first, gint64 *last, GError **error)
{
    gboolean is_time = field >= DS_FIELD_CREATED;
    gboolean is_sound = is_time ? read_period(text, first, last) : read_amount(text, first);
    if (!is_time)
        *last = *first;
    if (!is_sound)
        refuse(error, text, is_time ? "a date such as 2019, 2019-04 or 2019-04-30" : "a number such as 2, 500k or 10M");
    return is_sound;
}

static gboolean is_open(DsBound bound)
{
    return !bound.value || !*bound.value || g_str_equal(bound.value, "*");
}

DsQuery *ds_named_field_range(const DsNamedField *field, DsBound low, DsBound high, GError **error)
{
    if (!ds_field_is_number(field->field)) {
        ds_fail(error, DS_ERROR_USAGE, "a range needs a field of dates or numbers, such as date or size");
        return NULL;
    }
    gint64 from = G_MININT64, to = G_MAXINT64, first = 0, last = 0;
    if (!is_open(low)) {
        if (!read_numbers(field->field, low.value, &first, &last, error))
            return NULL;
        from = low.excluded ? last + 1 : first;
    }
    if (!is_open(high)) {
        if (!read_numbers(field->field, high.value, &first, &last, error))
            return NULL;
        to = high.excluded ? first - 1 : last;
    }
    if (from > to && !low.excluded && !high.excluded) {
        ds_fail(error, DS_ERROR_USAGE, "the range ends before it starts");
        return NULL;
    }
    return ds_query_range(field->field, from, to);
}

static DsQuery *with_key(DsQuery *leaf, const DsNamedField *field)
{
    leaf->key = g_strdup(field->key);
    return leaf;
}

DsQuery *ds_named_field_exists(const DsNamedField *field)
{
    return field->field == DS_FIELD_ANY ? ds_query_branch(DS_QUERY_AND, NULL)
                                        : with_key(ds_query_exists(field->field), field);
}

static DsQuery *wildcard(const DsNamedField *field, const char *pattern)
{
    if (!pattern[strspn(pattern, "*")])
        return ds_named_field_exists(field);
    DsField target =
        field->read == read_path && strchr("/*", pattern[0]) && strchr(pattern, '/') ? DS_FIELD_PATH : field->field;
    gboolean is_upper = target == DS_FIELD_LANGUAGE || target == DS_FIELD_CATEGORY || target == DS_FIELD_NER_TAGS;
    gboolean is_lower =
        field->read == read_lower || field->read == read_hash || field->read == read_type || field->read == read_state;
    g_autofree char *text = is_upper   ? g_ascii_strup(pattern, -1)
                            : is_lower ? g_utf8_strdown(pattern, -1)
                                       : ds_path_unescape(pattern);
    return with_key(with_copies(ds_query_leaf(DS_QUERY_WILDCARD, target, text)), field);
}

DsQuery *ds_named_field_value(const DsNamedField *field, DsQueryKind kind, const char *value, guint distance,
                              GError **error)
{
    gboolean is_text = ds_field_is_text(field->field);
    if (kind == DS_QUERY_WILDCARD && (!ds_field_is_number(field->field) || g_str_equal(value, "*")))
        return wildcard(field, value);
    if (!is_text && (kind == DS_QUERY_FUZZY || distance)) {
        ds_fail(error, DS_ERROR_USAGE, "~ works on text, and %s holds whole values", field->name);
        return NULL;
    }
    if (ds_field_is_number(field->field))
        return ds_named_field_range(field, (DsBound){value}, (DsBound){value}, error);
    if (field->read && kind == DS_QUERY_PHRASE && !distance)
        return field->read(field->field, value, error);
    if (kind == DS_QUERY_FUZZY && distance == G_MAXUINT)
        distance = g_utf8_strlen(value, -1) > 5 ? 2 : g_utf8_strlen(value, -1) > 2;
    if (kind == DS_QUERY_FUZZY && distance > 2) {
        ds_fail(error, DS_ERROR_USAGE, "a word may be 1 or 2 edits away; for words near each other, write \"a b\"~%u",
                distance);
        return NULL;
    }
    DsQuery *leaf = ds_query_leaf(!is_text ? DS_QUERY_TERM : distance ? kind : DS_QUERY_PHRASE, field->field, value);
    leaf->distance = distance;
    return with_key(with_copies(leaf), field);
}
