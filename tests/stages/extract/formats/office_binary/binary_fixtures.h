/* Makes the binary files that this family's tests read. */
#pragma once

#include "tests/support/reading.h"
#include "tests/support/testing.h"

/* Appends little-endian fields, one for each letter of `layout`:
 *   b h i   an int as 1, 2 or 4 bytes         d   a double
 *   s w     a string as it is, or in UTF-16   z   an int: that many zeros
 *   g       a GString                         G   a GString, which is freed
 *   @       an int: zeros up to that offset
 * `out` may be NULL, for a new string. */
GString *put(GString *out, const char *layout, ...);

/* Overwrites four bytes. */
void patch_u32(GString *bytes, gsize offset, guint32 value);

/* A record of a drawing or a presentation. Takes `body`. */
GString *art_record(guint version, guint instance, guint type, GString *body);

/* A BIFF record, appended to `out` unless that is NULL. Takes `body`. */
GString *biff_record(GString *out, guint type, GString *body);

/* A WMF that draws the text. */
GString *wmf_drawing(const char *text);

/* The native data of a "Package" object that holds a file. */
GString *ole_package(const char *label, const char *content);

typedef struct {
    const char *path; /* with '/' after the name of a storage; a storage's streams must stand together */
    GString *data;    /* taken */
} OleStream;

/* A compound file of the streams, up to one without a path. */
GString *compound_of(const OleStream *streams);

/* The documents in a file, which is taken. `password` may be NULL. */
GPtrArray *read_binary(GString *file, const char *password);

/* Checks the state and the whole text of a file, which is taken. */
void assert_binary_reads(GString *file, DsState state, const char *content);

/* A Word 97 document that holds the text, and a workbook of one sheet with these records, which are taken. */
GString *doc_stream(const char *text, GString **table);
GString *xls_stream(GString *globals, GString *sheet);

/* The streams "dir" and "Module" of a VBA project whose one module has this short source. */
GString *vba_dir(void);
GString *vba_module(const char *source);

/* A text box control that holds the value, behind its class id. */
GString *text_box_control(const char *value);
