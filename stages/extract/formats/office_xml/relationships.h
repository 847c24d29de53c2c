/* What a part of an OOXML or XPS package refers to (ECMA-376 part 2, "Relationships"). */
#pragma once

#include "stages/extract/formats/office_xml/package.h"

typedef struct {
    char *id;
    char *type;   /* the last segment of its URI, which the strict and transitional forms share */
    char *target; /* a part's name, or an external address */
    gboolean external;
} DsRelationship;

typedef struct {
    GPtrArray *all; /* DsRelationship */
    GHashTable *by_id;
    GError *damage; /* why some may be missing, or NULL */
} DsRelationships;

/* Those of a part, or of the package if `part` is "": parsed once, and borrowed from the package. Never NULL. */
const DsRelationships *ds_relationships_of(DsPackage *package, const char *part);

/* The first part of this type, or else `usual`. */
const char *ds_relationships_target(const DsRelationships *relationships, const char *type, const char *usual);

/* The part whose relationships the part `name` holds, or NULL if it holds none. */
char *ds_relationships_owner(const char *name);

/* Adds the package's core and extended properties. */
void ds_relationships_describe(DsPackage *package, DsMetadata *metadata);
