#include "stages/extract/formats/media/tags.h"

#include <string.h>

#define LONGEST_MARKUP 200

void ds_tags_tell_time(gint64 unix_seconds, DsTagFunc found, gpointer data)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(unix_seconds);
    g_autofree char *value = time ? g_date_time_format_iso8601(time) : NULL;
    if (value)
        found("CREATED", value, data);
}

/* The last character of the markup that starts here, or NULL. An address in angle brackets is none. */
static const char *end_of_markup(const char *at)
{
    size_t size = strnlen(at, LONGEST_MARKUP);
    if (at[0] == '{' && at[1] == '\\')
        return memchr(at, '}', size);
    if (at[0] != '<')
        return NULL;
    const char *name = at + 1 + (at[1] == '/');
    size_t letters = g_ascii_strncasecmp(name, "font", 4) == 0 ? 4 : *name && strchr("biucBIU", *name);
    return letters && name[letters] && strchr("> .", name[letters]) ? memchr(at, '>', size) : NULL;
}

void ds_tags_tell_subtitle(const char *utf8, DsTagFunc found, gpointer data)
{
    g_autoptr(GString) plain = g_string_new(NULL);
    for (const char *at = utf8; *at; at++) {
        const char *end = end_of_markup(at);
        if (end)
            at = end;
        else if (*at != '\r')
            g_string_append_c(plain, *at);
    }
    found("SUBTITLE", plain->str, data);
}
