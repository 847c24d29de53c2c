/* Word documents from Word for Windows 2 on ([MS-DOC]). Older versions lay the same structures out more tightly. */
#pragma once

#include "stages/extract/formats/office_binary/password.h"
#include "stages/extract/formats/office_binary/reader.h"

#define DS_DOC_STORIES 8

/* Places in FibRgFcLcb97, 2.5.6. */
typedef enum {
    DS_DOC_STSHF = 1,
    DS_DOC_PLCF_BTE_CHPX = 12,
    DS_DOC_PLCF_BTE_PAPX = 13,
    DS_DOC_STTBF_FFN = 15,
    DS_DOC_CMDS = 24,
    DS_DOC_STTBF_MCR = 26,
    DS_DOC_CLX = 33,
    DS_DOC_GRP_XST_ATN_OWNERS = 36,
    DS_DOC_DGG_INFO = 50,
    DS_DOC_STTBF_RMARK = 51,
    DS_DOC_STTB_SAVED_BY = 71,
    DS_DOC_PLF_LST = 73,
    DS_DOC_PLF_LFO = 74,
} DsDocPart;

/* FibBase, 2.5.2. */
enum {
    DS_DOC_COMPLEX = 0x0004,
    DS_DOC_ENCRYPTED = 0x0100,
    DS_DOC_SECOND_TABLE = 0x0200,
    DS_DOC_EXTENDED_CHARACTERS = 0x1000,
    DS_DOC_OBFUSCATED = 0x8000,
};

typedef struct {
    DsOfficeReader office;
    guint version; /* 2, 6 or 8 */
    guint flags;
    GBytes *main, *table, *data; /* decrypted; all one stream before version 8 */
    DsRc4Key key;
    GArray *characters; /* DsDocRun, once needed for objects */
} DsDoc;

/* A structure in the table stream; empty if this version has none. */
DsCursor ds_doc_part(const DsDoc *doc, DsDocPart part);

/* Bytes of the main stream that share their properties. */
typedef struct {
    guint32 start, end;
    DsCursor properties; /* Prl; for a paragraph, after its style */
    guint style;
} DsDocRun;

/* DsDocRun, in order, from DS_DOC_PLCF_BTE_CHPX or DS_DOC_PLCF_BTE_PAPX. */
GArray *ds_doc_runs(const DsDoc *doc, DsDocPart bin_table);

/* The run that holds the byte, or one without properties that ends where the next starts. */
DsDocRun ds_doc_run_at(const GArray *runs, guint32 offset);

/* Steps over one Prl (2.2.5), giving its sprm as version 8 numbers it; 0 for an older one that is of no use here. */
gboolean ds_doc_next_sprm(const DsDoc *doc, DsCursor *properties, guint *sprm, DsCursor *operand);

typedef struct {
    gboolean deleted, special, form_data, object;
    guint32 location; /* in the data stream, or G_MAXUINT32 */
    gunichar symbol;
    guint font;
} DsDocCharacter;

DsDocCharacter ds_doc_character(const DsDoc *doc, DsCursor properties);

/* The numbers that Word puts before the paragraphs of lists. */
typedef struct DsDocLists DsDocLists;

DsDocLists *ds_doc_lists_new(const DsDoc *doc);
void ds_doc_lists_free(DsDocLists *lists);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DsDocLists, ds_doc_lists_free)

/* Counts the paragraph, and appends its number and a space if it has one. */
void ds_doc_lists_count(DsDocLists *lists, const DsDocRun *paragraph, GString *label);

/* FALSE if a part was damaged. */
gboolean ds_doc_text(const DsDoc *doc, DsText *text);
