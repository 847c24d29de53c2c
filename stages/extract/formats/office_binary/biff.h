/* The records of an Excel workbook, BIFF 2 to 8 ([MS-XLS]), or of a Microsoft Graph chart ([MS-OGRAPH]). */
#pragma once

#include "stages/extract/formats/office_binary/password.h"
#include "stages/extract/formats/office_xml/workbook.h"

/* 2.3. A number in a name is the version that it belongs to. */
typedef enum {
    BIFF_INTEGER2 = 0x0002,
    BIFF_NUMBER2 = 0x0003,
    BIFF_LABEL2 = 0x0004,
    BIFF_BOOL_ERR2 = 0x0005,
    BIFF_FORMULA = 0x0006,
    BIFF_STRING2 = 0x0007,
    BIFF_BOF2 = 0x0009,
    BIFF_EOF = 0x000a,
    BIFF_HEADER = 0x0014,
    BIFF_FOOTER = 0x0015,
    BIFF_NAME = 0x0018,
    BIFF_NOTE = 0x001c,
    BIFF_FORMAT2 = 0x001e,
    BIFF_DATE_1904 = 0x0022,
    BIFF_FILE_PASS = 0x002f,
    BIFF_CONTINUE = 0x003c,
    BIFF_CODE_PAGE = 0x0042,
    BIFF_CRN = 0x005a,
    BIFF_WRITE_ACCESS = 0x005c,
    BIFF_OBJ = 0x005d,
    BIFF_IM_DATA = 0x007f,
    BIFF_BOUND_SHEET = 0x0085,
    BIFF_MUL_RK = 0x00bd,
    BIFF_SX_FDB = 0x00c7,
    BIFF_SX_DBB = 0x00c8,
    BIFF_SX_NUM = 0x00c9,
    BIFF_SX_STRING = 0x00cd,
    BIFF_SX_DTR = 0x00ce,
    BIFF_RSTRING = 0x00d6,
    BIFF_XF = 0x00e0,
    BIFF_INTERFACE_HDR = 0x00e1,
    BIFF_MSO_DRAWING_GROUP = 0x00eb,
    BIFF_MSO_DRAWING = 0x00ec,
    BIFF_SST = 0x00fc,
    BIFF_LABEL_SST = 0x00fd,
    BIFF_RRD_HEAD = 0x0138,
    BIFF_RRD_CHG_CELL = 0x013b,
    BIFF_USR_EXCL = 0x0194,
    BIFF_FILE_LOCK = 0x0195,
    BIFF_RRD_INFO = 0x0196,
    BIFF_SUP_BOOK = 0x01ae,
    BIFF_TXO = 0x01b6,
    BIFF_HLINK = 0x01b8,
    BIFF_DV = 0x01be,
    BIFF_NUMBER = 0x0203,
    BIFF_LABEL = 0x0204,
    BIFF_BOOL_ERR = 0x0205,
    BIFF_FORMULA3 = 0x0206,
    BIFF_STRING = 0x0207,
    BIFF_BOF3 = 0x0209,
    BIFF_NAME3 = 0x0218,
    BIFF_ARRAY = 0x0221,
    BIFF_XF3 = 0x0243,
    BIFF_RK = 0x027e,
    BIFF_FORMULA4 = 0x0406,
    BIFF_BOF4 = 0x0409,
    BIFF_FORMAT = 0x041e,
    BIFF_XF4 = 0x0443,
    BIFF_SHR_FMLA = 0x04bc,
    BIFF_HLINK_TOOLTIP = 0x0800,
    BIFF_BOF = 0x0809,
    BIFF_HEADER_FOOTER = 0x089c,
    BIFF_SERIES_TEXT = 0x100d,
} DsBiffType;

#define DS_BIFF_HEADER_SIZE 4

typedef struct {
    DsCursor stream;
    guint version;  /* 2, 3, 4, 5 or 8 */
    gboolean graph; /* BIFF 8 with the cell headers of BIFF 2 */
    const char *charset;
    guint type; /* of the current record */
    DsCursor body;
} DsBiff;

/* Its version is 0 unless the stream starts with a BOF record. */
DsBiff ds_biff(DsCursor stream);

gboolean ds_biff_is_bof(guint type);

/* The charset that the body of a CodePage record names. */
const char *ds_biff_charset(DsCursor body);

/* FALSE at the end. A record that is cut short leaves `stream` overrun. */
gboolean ds_biff_next(DsBiff *biff);

/* Moves `body` on to the next record, if that is a Continue. */
gboolean ds_biff_continue(DsBiff *biff);

/* Steps over bytes, into Continue records if need be. */
void ds_biff_skip(DsBiff *biff, guint64 size);

/* Appends `count` characters, after their option byte in BIFF 8 (XLUnicodeRichExtendedString, 2.5.293). */
void ds_biff_characters(DsBiff *biff, guint count, GString *utf8);

/* The same for a string that starts with its length, of `length_size` bytes. */
void ds_biff_string(DsBiff *biff, guint length_size, GString *utf8);

/* What opens the streams of one workbook. */
typedef struct {
    gboolean encrypted, obfuscated;
    DsRc4Key rc4;
    DsXorKey xor_key;
} DsBiffKey;

/* Finds the key for the workbook's FilePass record, if it has one. */
gboolean ds_biff_unlock(DsBiff biff, DsBiffKey *key, GStrv passwords, GError **error);

/* A stream of the workbook in the clear. Takes `stream`, which may be NULL. */
GBytes *ds_biff_decrypt(const DsBiffKey *key, GBytes *stream);

/* Writes the text of the workbook's stream, and then of `caches`: the GBytes of its revision log and pivot caches.
 * What cells do not show is left kept in `shared`. FALSE if a part was damaged. */
gboolean ds_biff_text(DsCursor workbook, const GPtrArray *caches, DsWorkbook *shared);

/* Writes the current record if it is the old value of a changed cell, a cell of another workbook, or a pivot item. */
void ds_biff_read_cached(DsBiff *biff, DsWorkbook *workbook);
