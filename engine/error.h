/* Errors that end a command. What is wrong with one document is a cause (stages/extract/cause.h) instead. */
#pragma once

#include <glib.h>

#define DS_ERROR (ds_error_quark())
GQuark ds_error_quark(void);

/* The first five are also the exit codes that Datashare's scripts expect; the others exit 1. */
typedef enum {
    DS_ERROR_FAILED = 1,
    DS_ERROR_USAGE = 2,
    DS_ERROR_NOT_FOUND = 3,
    DS_ERROR_EXISTS = 4,
    DS_ERROR_INVALID_VALUE = 5,
    DS_ERROR_SURROUNDINGS, /* a full disk, an unplugged source, a server that is down: never a document's fault */
    DS_ERROR_INTERRUPTED,
} DsErrorCode;

/* Sets `error` in the DS_ERROR domain and returns FALSE. */
gboolean ds_fail(GError **error, DsErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Sets DS_ERROR_SURROUNDINGS to the message, a colon and errno's text, and returns FALSE. */
gboolean ds_fail_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

gboolean ds_fail_interrupted(GError **error);

/* The message, and what to do if it ends in one of the system's words for a limit that was reached. */
char *ds_error_with_remedy(const GError *error);
