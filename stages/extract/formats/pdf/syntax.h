/* Objects as they are written (7.3). */
#pragma once

#include "stages/extract/formats/pdf/lexer.h"

typedef struct DsPdf DsPdf;
typedef struct DsPdfObject DsPdfObject;
typedef struct DsPdfDictionary DsPdfDictionary;

typedef enum {
    DS_PDF_NULL,
    DS_PDF_BOOLEAN,
    DS_PDF_NUMBER,
    DS_PDF_NAME,
    DS_PDF_STRING,
    DS_PDF_ARRAY,
    DS_PDF_DICTIONARY,
    DS_PDF_STREAM,
    DS_PDF_REFERENCE,
} DsPdfKind;

struct DsPdfObject {
    guint kind : 4;
    guint count : 28; /* of bytes, members or entries; 1 for true */
    int id;           /* of an indirect object, or of a reference's target */
    union {
        double number;
        const char *bytes; /* with a NUL after them */
        DsPdfObject *members;
        DsPdfDictionary *dictionary; /* a stream's too */
        DsPdf *pdf;                  /* of a reference */
    };
};

typedef struct {
    DsPdfObject key, value;
} DsPdfEntry;

struct DsPdfDictionary {
    DsPdf *pdf;
    const guint8 *written;
    gsize written_size;
    guint64 data_offset; /* of a stream's in the file, or 0 if only Poppler can find it */
    DsPdfEntry entries[];
};

/* Holds the objects that it parses. */
typedef struct DsPdfParser DsPdfParser;

DsPdfParser *ds_pdf_parser_new(DsPdf *pdf);
void ds_pdf_parser_free(DsPdfParser *parser);

/* The bytes that it holds. */
gsize ds_pdf_parser_size(const DsPdfParser *parser);

/* Takes `text` to hold with the objects, which point into what they were parsed from. */
DsCursor ds_pdf_parser_keep(DsPdfParser *parser, GString *text);

/* The next object, or NULL unless it is well formed. Of a stream it reads the keyword, but not the data. */
DsPdfObject *ds_pdf_parse(DsPdfParser *parser, DsCursor *text);

/* A value of a dictionary or a stream, which may be a reference; NULL if it has none or is neither. */
DsPdfObject *ds_pdf_lookup(const DsPdfObject *object, const char *key);
