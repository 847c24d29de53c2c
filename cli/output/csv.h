/* CSV (RFC 4180) that is safe to open in a spreadsheet and to print on a terminal. */
#pragma once

#include <glib.h>
#include <stdio.h>

/* Writes one row of untrusted cells; NULL is an empty one. A cell that a spreadsheet would run as a formula, or strip
 * of digits, starts with an apostrophe. So does a formula after a semicolon, tab or line break. */
void ds_csv_write(FILE *out, const char *const *cells, gsize count);

#define DS_CSV_ROW(out, ...) \
    ds_csv_write(out, (const char *const[]){__VA_ARGS__}, G_N_ELEMENTS(((const char *const[]){__VA_ARGS__})))
