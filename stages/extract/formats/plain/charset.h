/* Text in any charset to UTF-8. A charset is a name that iconv knows, in static storage. Decoding never fails: a byte
 * that has no meaning becomes U+FFFD, or its windows-1252 character where it strays into UTF-8. */
#pragma once

#include "stages/extract/source.h"
#include "stages/extract/text.h"

#define DS_UTF8 "UTF-8"
#define DS_UTF16LE "UTF-16LE"
#define DS_UTF16BE "UTF-16BE"
#define DS_WINDOWS_1252 "windows-1252"

/* The charset of a MIME, HTML or XML label ("latin1", "ks_c_5601-1987"), or of a Windows code page (1251, 1200, 10000).
 * Each gives the superset that writers really use, or NULL if it is unknown. */
const char *ds_charset_from_label(const char *label);
const char *ds_charset_from_code_page(guint code_page);

/* The ANSI code page of a Windows language id (LCID), 1252 by default. */
guint ds_code_page_from_language(guint language_id);

/* The charset that the bytes really are in; never NULL. `declared` is a label or NULL, and is believed unless the bytes
 * contradict it. They may be the start of something longer. */
const char *ds_charset_detect(const void *data, gsize size, const char *declared);

/* The same for bytes whose words go to `text`, which may be NULL. Where they are too few to tell, their other
 * plausible readings are kept for its end. */
const char *ds_charset_detect_for(DsText *text, const void *data, gsize size, const char *declared);

/* Each decodes from exactly `charset`, or from the detected one if that is NULL, and drops a byte order mark. `size` is
 * in bytes. NULs are kept, so a string from ds_charset_to_utf8() ends at the first. */
char *ds_charset_to_utf8(const void *data, gsize size, const char *charset);
void ds_charset_append(GString *utf8, const void *data, gsize size, const char *charset);
void ds_text_append_charset(DsText *text, const void *data, gsize size, const char *charset);

/* A stream of valid UTF-8 from `bytes`, which it borrows, in bounded memory. The charset is detected as above, and
 * again where what began as ASCII or UTF-8 stops being so. `charset`, unless NULL, is kept up to date, and `text`,
 * unless NULL, gets the other readings. */
DsStream *ds_charset_stream(DsStream *bytes, const char *declared, const char **charset, DsText *text);

/* How many are over 127. */
gsize ds_count_high_bytes(const void *data, gsize size);

/* How many come before the first control character that is no tab or line end. */
gsize ds_printable_span(const void *data, gsize size);

/* Whether the bytes, which may be the start of something longer, are text in some charset rather than binary data. */
gboolean ds_charset_is_text(const void *data, gsize size);

/* Whether ASCII characters are their own bytes in the charset, unlike in UTF-16 or EBCDIC. */
gboolean ds_charset_keeps_ascii(const char *charset);
