#include "engine/error.h"

#include <errno.h>

GQuark ds_error_quark(void)
{
    return g_quark_from_static_string("ds-error");
}

gboolean ds_fail(GError **error, DsErrorCode code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(DS_ERROR, code, format, arguments));
    va_end(arguments);
    return FALSE;
}

gboolean ds_fail_errno(GError **error, const char *format, ...)
{
    const char *reason = g_strerror(errno);
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *what = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return ds_fail(error, DS_ERROR_SURROUNDINGS, "%s: %s", what, reason);
}

gboolean ds_fail_interrupted(GError **error)
{
    return ds_fail(error, DS_ERROR_INTERRUPTED, "interrupted");
}

char *ds_error_with_remedy(const GError *error)
{
    static const struct {
        int code;
        const char *remedy;
    } limits[] = {
        {EMFILE, "raise `ulimit -n`, or lower --parallelism"},
        {ENOMEM, "raise `ulimit -v`, or lower --parallelism"},
        {ENOSPC, "make room there, and repeat the command"},
        {EDQUOT, "make room there, and repeat the command"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(limits); i++) {
        /* GLib puts it in brackets. */
        g_autofree char *bracketed = g_strdup_printf("(%s)", g_strerror(limits[i].code));
        if (g_str_has_suffix(error->message, g_strerror(limits[i].code)) || g_str_has_suffix(error->message, bracketed))
            return g_strconcat(error->message, "; ", limits[i].remedy, NULL);
    }
    return g_strdup(error->message);
}
