/* The parts of a MIME message (RFC 2045, 2046), as views of its bytes. GMime's own parser is not used, because a
 * forwarded message must keep its exact bytes, and must not be parsed once for each message around it. */
#pragma once

#include "stages/extract/formats/mail/headers.h"
#include "stages/extract/source.h"

typedef enum {
    DS_MIME_BODY,       /* text of the message itself */
    DS_MIME_SPARE_BODY, /* an alternative, for when the one that was chosen lacks its words */
    DS_MIME_PICTURE,    /* an image that the body shows */
    DS_MIME_ATTACHMENT,
} DsMimeRole;

typedef struct {
    DsMimeRole role;
    char *type; /* in lower case */
    char *charset, *name;
    char *content_id, *location; /* by which HTML may show it */
    gboolean is_attached;        /* by its disposition */
    gboolean is_flowed;          /* with spaces to delete: RFC 3676 */
    GMimeContentEncoding encoding;
    GBytes *encoded;
} DsMimePart;

typedef struct {
    DsHeaders *headers;
    GPtrArray *parts; /* DsMimePart: the leaves, in order */
    GError *problem;  /* that it is encrypted, or cut short */
    GBytes *bytes;
} DsMime;

DsMime *ds_mime_parse(GBytes *message);
void ds_mime_free(DsMime *mime);

/* A part's bytes without their transfer encoding: decoded as they are read, or whole. */
DsStream *ds_mime_part_open(const DsMimePart *part);
GBytes *ds_mime_part_bytes(const DsMimePart *part);
