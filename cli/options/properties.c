#include "cli/options/properties.h"

#include <string.h>

#include "engine/error.h"
#include "stages/extract/formats/plain/charset.h"

#define BLANKS " \t\f"
#define LINE_ENDS "\r\n"

static gboolean read_code_unit(const char **at, gunichar2 *unit)
{
    if (!g_str_has_prefix(*at, "\\u") || strspn(*at + 2, G_CSET_DIGITS "abcdefABCDEF") < 4)
        return FALSE;
    g_autofree char *digits = g_strndup(*at + 2, 4);
    *unit = (gunichar2)g_ascii_strtoull(digits, NULL, 16);
    *at += 6;
    return TRUE;
}

/* Appends what the backslash at `at` stands for, and returns where that ends. */
static const char *unescape(const char *at, GString *out)
{
    g_autoptr(GArray) units = g_array_new(TRUE, FALSE, sizeof(gunichar2));
    for (gunichar2 unit = 0; read_code_unit(&at, &unit);)
        g_array_append_val(units, unit);
    if (units->len > 0) {
        g_autofree char *text = g_utf16_to_utf8((const gunichar2 *)units->data, -1, NULL, NULL, NULL);
        g_string_append(out, text ? text : "\uFFFD");
        return at;
    }

    at++;
    if (!*at)
        return at;
    if (strchr(LINE_ENDS, *at)) {
        at += g_str_has_prefix(at, "\r\n") ? 2 : 1;
        return at + strspn(at, BLANKS);
    }
    static const char letters[] = "tnrf";
    const char *letter = strchr(letters, *at);
    g_string_append_c(out, letter ? "\t\n\r\f"[letter - letters] : *at);
    return at + 1;
}

static char *read_until(const char **at, const char *stops)
{
    GString *out = g_string_new(NULL);
    while (**at && !strchr(stops, **at)) {
        if (**at == '\\')
            *at = unescape(*at, out);
        else
            g_string_append_c(out, *(*at)++);
    }
    return g_string_free(out, FALSE);
}

GHashTable *ds_properties_parse(const char *text)
{
    GHashTable *properties = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    for (const char *at = text; *(at += strspn(at, BLANKS LINE_ENDS));) {
        if (*at == '#' || *at == '!') {
            at += strcspn(at, LINE_ENDS);
            continue;
        }
        g_autofree char *name = read_until(&at, "=:" BLANKS LINE_ENDS);
        at += strspn(at, BLANKS);
        at += *at == '=' || *at == ':';
        at += strspn(at, BLANKS);
        GPtrArray *values = g_hash_table_lookup(properties, name);
        if (!values)
            g_hash_table_insert(properties, g_steal_pointer(&name), values = g_ptr_array_new_with_free_func(g_free));
        g_ptr_array_add(values, g_strchomp(read_until(&at, LINE_ENDS)));
    }
    return properties;
}

GHashTable *ds_properties_read(const char *path, GError **error)
{
    g_autofree char *bytes = NULL;
    gsize size = 0;
    g_autoptr(GError) cause = NULL;
    if (!g_file_get_contents(path, &bytes, &size, &cause)) {
        ds_fail(error, DS_ERROR_SURROUNDINGS, "--settings: %s", cause->message);
        return NULL;
    }
    g_autofree char *text = ds_charset_to_utf8(bytes, size, NULL);
    return ds_properties_parse(text);
}
