/* The text of an OOXML package: its main part, what that refers to, and then whatever was left over. */
#pragma once

#include "stages/extract/formats/office_xml/relationships.h"

typedef enum {
    DS_ROLE_NONE,
    DS_ROLE_MARKUP,
    DS_ROLE_WORKBOOK,
    DS_ROLE_SHEET,
    DS_ROLE_SLIDE,
    DS_ROLE_LAYOUT, /* a template that counts only if a slide uses it */
    DS_ROLE_TEMPLATE,
    DS_ROLE_PICTURE,
    DS_ROLE_WEB_CHUNK, /* HTML or plain text that Word shows as part of the document */
    DS_ROLE_CUSTOM_XML,
    DS_ROLE_CONTROL,
    DS_ROLE_MACROS,
    DS_ROLE_OLE_OBJECT,
    DS_ROLE_EMBEDDED,
} DsRole;

/* The role of the part `name`, by the `type` of a relationship to it, or by its name alone if that is NULL. */
DsRole ds_role_of(const char *type, const char *name);

typedef struct DsWorkbook DsWorkbook;
typedef struct DsNumbering DsNumbering;
typedef struct DsParts DsParts;

/* A part that is being read. */
typedef struct {
    DsParts *parts;
    DsPackage *package;
    DsText *text;
    const char *name;
    DsRole role;
    const DsRelationships *relationships;
    DsWorkbook *workbook;   /* the package's, empty unless it is a spreadsheet */
    DsNumbering *numbering; /* likewise for a text document */
    guint depth;            /* 0 for the main part */
} DsPart;

/* Problems are noted in `text`. */
void ds_parts_read(DsPackage *package, const char *main_part, DsRole role, DsText *text);

/* Reads here the part that a relationship leads to, unless that was read before. `id` may be NULL. */
void ds_part_follow(DsPart *part, const char *id);

/* The external address of a relationship, unless it was given before. `id` may be NULL. */
const char *ds_part_link(DsPart *part, const char *id);
