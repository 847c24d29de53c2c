/* PowerPoint presentations ([MS-PPT]). */
#pragma once

#include "stages/extract/formats/office_binary/art.h"
#include "stages/extract/formats/office_binary/password.h"
#include "stages/extract/formats/office_binary/reader.h"

#define DS_PPT_STREAM "PowerPoint Document"
#define DS_PPT_DUAL_STORAGE "PP97_DUALSTORAGE"

/* 2.13.24 */
typedef enum {
    RT_DOCUMENT = 0x03e8,
    RT_DOCUMENT_ATOM = 0x03e9,
    RT_SLIDE_ATOM = 0x03ef,
    RT_ENVIRONMENT = 0x03f2,
    RT_SLIDE_PERSIST_ATOM = 0x03f3,
    RT_MAIN_MASTER = 0x03f8,
    RT_VBA_INFO = 0x03ff,
    RT_VBA_INFO_ATOM = 0x0400,
    RT_EXTERNAL_OBJECT_LIST = 0x0409,
    RT_DRAWING_GROUP = 0x040b,
    RT_LIST = 0x07d0,
    RT_SOUND_COLLECTION = 0x07e4,
    RT_SOUND = 0x07e6,
    RT_SOUND_DATA_BLOB = 0x07e7,
    RT_TEXT_HEADER_ATOM = 0x0f9f,
    RT_TEXT_CHARS_ATOM = 0x0fa0,
    RT_TEXT_BYTES_ATOM = 0x0fa8,
    RT_CSTRING = 0x0fba,
    RT_EXTERNAL_OLE_OBJECT_ATOM = 0x0fc3,
    RT_EXTERNAL_OLE_EMBED = 0x0fcc,
    RT_EXTERNAL_HYPERLINK = 0x0fd7,
    RT_HEADERS_FOOTERS = 0x0fd9,
    RT_EXTERNAL_OLE_CONTROL = 0x0fee,
    RT_SLIDE_LIST_WITH_TEXT = 0x0ff0,
    RT_USER_EDIT_ATOM = 0x0ff5,
    RT_EXTERNAL_OLE_OBJECT_STG = 0x1011,
    RT_BINARY_TAG_DATA_BLOB = 0x138b,
    RT_PERSIST_DIRECTORY_ATOM = 0x1772,
    RT_COMMENT10 = 0x2ee0,
    RT_CRYPT_SESSION10_CONTAINER = 0x2f14,
} DsPptType;

typedef struct {
    DsOfficeReader office;
    DsOle *storage;      /* that holds the streams */
    GBytes *stream;      /* decrypted */
    GHashTable *persist; /* persist id to offset */
    DsCursor document;   /* the body of the DocumentContainer; empty if the directory does not lead to it */
    DsRc4Key key;
    GArray *objects; /* guint32: the offsets of embedded objects, once listed */
} DsPpt;

/* The record with a persist id; its type is 0 if there is none. */
DsArtRecord ds_ppt_object(const DsPpt *ppt, guint32 id);

/* The body of the first record of a type among `records`, or nothing. */
DsCursor ds_ppt_find(DsCursor records, DsPptType type);

/* FALSE if a part was damaged. */
gboolean ds_ppt_text(const DsPpt *ppt, DsCursor pictures, DsText *text);
