#include "store/json.h"

#include <string.h>

#include "store/utf8.h"

#define REPLACEMENT "\xef\xbf\xbd"

enum {
    DELETE = 0x7f,
    LATIN1_LEAD = 0xc2, /* the first byte of the C1 controls */
    REPLACEMENT_SIZE = sizeof REPLACEMENT - 1,
    LONGEST_ESCAPE = sizeof "\\u0000" - 1,
    CHUNK_SIZE = 4096,
    MAX_DEPTH = 256,
};

typedef guint8 Block __attribute__((vector_size(16)));

/* How many of the block's leading bytes can be copied as they are. */
static inline gsize count_plain(Block block)
{
    Block special =
        (Block)((block < ' ') | (block == '"') | (block == '\\') | (block == DELETE) | (block == LATIN1_LEAD));
    guint64 halves[2];
    memcpy(halves, &special, sizeof halves);
    if (halves[0])
        return __builtin_ctzll(GUINT64_FROM_LE(halves[0])) / 8;
    return halves[1] ? 8 + (gsize)__builtin_ctzll(GUINT64_FROM_LE(halves[1])) / 8 : sizeof block;
}

static inline char *put_byte(char *to, const guint8 **from)
{
    static const char short_forms[] = {['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't', ['"'] = '"', ['\\'] = '\\'};
    guint8 byte = *(*from)++;
    gboolean is_c1 = byte == LATIN1_LEAD && **from < 0xa0;
    if (is_c1)
        byte = *(*from)++;
    if (byte < sizeof short_forms && short_forms[byte]) {
        *to++ = '\\';
        *to++ = short_forms[byte];
    } else if (byte < ' ' || byte == DELETE || is_c1) {
        to = mempcpy(to, "\\u00", 4);
        *to++ = "0123456789abcdef"[byte >> 4];
        *to++ = "0123456789abcdef"[byte & 15];
    } else {
        *to++ = (char)byte;
    }
    return to;
}

void ds_json_valid_string(GString *out, const char *text, gsize size)
{
    const guint8 *from = (const guint8 *)text, *end = from + size;
    g_string_append_c(out, '"');
    while (from < end) {
        const guint8 *stop = from + MIN(end - from, CHUNK_SIZE);
        gsize start = out->len;
        g_string_set_size(out, start + LONGEST_ESCAPE * (stop - from) + 2 * sizeof(Block));
        char *to = out->str + start;
        while (from < stop) {
            if (end - from >= (gssize)sizeof(Block)) {
                Block block;
                memcpy(&block, from, sizeof block);
                memcpy(to, &block, sizeof block);
                gsize plain = count_plain(block);
                from += plain;
                to += plain;
                if (plain == sizeof block)
                    continue;
            }
            to = put_byte(to, &from);
        }
        g_string_truncate(out, to - out->str);
    }
    g_string_append_c(out, '"');
}

void ds_json_string(GString *out, const char *text)
{
    if (!text) {
        g_string_append(out, "null");
    } else if (ds_utf8_is_valid(text)) {
        ds_json_valid_string(out, text, strlen(text));
    } else {
        g_autofree char *valid = g_utf8_make_valid(text, -1);
        ds_json_valid_string(out, valid, strlen(valid));
    }
}

void ds_json_comma(GString *out)
{
    if (out->len && out->str[out->len - 1] != '{' && out->str[out->len - 1] != '[')
        g_string_append_c(out, ',');
}

void ds_json_key(GString *out, const char *key)
{
    ds_json_comma(out);
    g_string_append_c(out, '"');
    g_string_append(out, key);
    g_string_append_c(out, '"');
    g_string_append_c(out, ':');
}

void ds_json_member(GString *out, const char *key, const char *text)
{
    ds_json_key(out, key);
    ds_json_string(out, text);
}

void ds_json_member_int(GString *out, const char *key, gint64 value)
{
    char digits[24];
    ds_json_key(out, key);
    g_string_append_len(out, digits, g_snprintf(digits, sizeof digits, "%" G_GINT64_FORMAT, value));
}

void ds_json_member_strings(GString *out, const char *key, const char *const *texts)
{
    ds_json_key(out, key);
    g_string_append_c(out, '[');
    for (; texts && *texts; texts++) {
        ds_json_comma(out);
        ds_json_string(out, *texts);
    }
    g_string_append_c(out, ']');
}

void ds_json_member_path(GString *out, const char *key, const char *path)
{
    g_autofree char *escaped = path ? ds_path_escape(path) : NULL;
    ds_json_member(out, key, escaped);
}

static gboolean is_escape(const char *text)
{
    return strncmp(text, REPLACEMENT, REPLACEMENT_SIZE) == 0 && strspn(text + REPLACEMENT_SIZE, "89ABCDEF") >= 1 &&
           strspn(text + REPLACEMENT_SIZE, "0123456789ABCDEF") >= 2;
}

char *ds_path_escape(const char *path)
{
    if (g_utf8_validate(path, -1, NULL) && !strstr(path, REPLACEMENT))
        return g_strdup(path);
    GString *escaped = g_string_new(NULL);
    while (*path) {
        gunichar character = g_utf8_get_char_validated(path, -1);
        if (g_unichar_validate(character) && !is_escape(path)) {
            g_string_append_unichar(escaped, character);
            path = g_utf8_next_char(path);
        } else {
            g_string_append_printf(escaped, REPLACEMENT "%02X", (guint8)*path++);
        }
    }
    return g_string_free(escaped, FALSE);
}

char *ds_path_unescape(const char *escaped)
{
    char *path = g_malloc(strlen(escaped) + 1), *to = path;
    while (*escaped) {
        if (is_escape(escaped)) {
            escaped += REPLACEMENT_SIZE;
            *to++ = (char)(g_ascii_xdigit_value(escaped[0]) << 4 | g_ascii_xdigit_value(escaped[1]));
            escaped += 2;
        } else {
            *to++ = *escaped++;
        }
    }
    *to = '\0';
    return path;
}

json_object *ds_json_parse(const char *text, gsize size)
{
    if (!size || size > G_MAXINT)
        return NULL;
    json_tokener *tokener = json_tokener_new_ex(MAX_DEPTH);
    json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
    json_object *value = json_tokener_parse_ex(tokener, text, (int)size);
    json_tokener_free(tokener);
    return value;
}

json_object *ds_json_get(json_object *object, const char *keys)
{
    const char *dot = strchr(keys, '.');
    if (!dot)
        return json_object_object_get(object, keys);
    g_autofree char *first = g_strndup(keys, dot - keys);
    return ds_json_get(json_object_object_get(object, first), dot + 1);
}

const char *ds_json_get_string(json_object *object, const char *keys)
{
    json_object *value = ds_json_get(object, keys);
    return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : NULL;
}

gint64 ds_json_get_int(json_object *object, const char *keys)
{
    return json_object_get_int64(ds_json_get(object, keys));
}

gsize ds_json_length(json_object *array)
{
    return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}
